"""Read-only queries for the command line and the dashboard.

Each takes `names`, the repositories to cover by their ids; see `names_of`. A `limit` of None means all.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Generic, TypeVar, cast

from sqlalchemy import (
    ColumnElement,
    Connection,
    FromClause,
    Row,
    Select,
    Table,
    case,
    func,
    literal_column,
    select,
    tuple_,
)

from bot.core import messages
from bot.model.job_memory import Hold, HoldReason
from bot.model.orders import JobRow
from bot.model.pulls import queued_pull
from bot.store import schema
from bot.store.pulls import IS_FOLLOWED, of_pull
from bot.store.repositories import Project
from bot.store.schema import events, pull_jobs, pulls, requests

Names = Mapping[int, str]
Item = TypeVar("Item")
Condition = ColumnElement[bool]

_EMPTY: ColumnElement[str] = literal_column("''")  # a partial index is not matched against a parameter
_PULL_FIELDS = ("number", "title", "author", "url", "head", "base", "draft", "updated_at")
_PULLS = select(*pulls.c["repository_id", "looked_head", "is_open", "in_queue", *_PULL_FIELDS])
_NEWEST_FIRST = (pulls.c.updated_at.desc(), pulls.c.number.desc(), pulls.c.repository_id)
_CHUNK = 500

IS_STALLED = pull_jobs.c.stall != _EMPTY
IS_HELD = pull_jobs.c.hold != _EMPTY
SINCE = case((IS_STALLED, pull_jobs.c.stalled_since), else_=pull_jobs.c.changed_at)


@dataclass(frozen=True)
class Page(Generic[Item]):
    items: list[Item]
    total: int  # without the limit and offset


@dataclass(frozen=True)
class PullReport:
    repository: str
    number: int
    title: str
    author: str
    url: str
    head: str
    base: str
    draft: bool
    is_open: bool
    updated_at: float
    jobs: dict[str, JobRow]  # those with a state on the head, the checks among them


@dataclass(frozen=True)
class JobReport:
    repository: str
    number: int
    job: str
    row: JobRow
    head: str
    since: float  # of whatever it is listed for
    reason: str
    queue_branch: str = ""  # of a merge group, whose number is its own


@dataclass(frozen=True)
class Incident:
    id: int
    kind: str
    text: str
    started_at: float
    ended_at: float | None


@dataclass(frozen=True)
class Pause:
    job: str  # or `incidents.ALL_JOBS`
    actor: str
    at: float
    reason: str


@dataclass(frozen=True)
class TimelineEntry:
    id: int
    at: float
    kind: str
    job: str
    actor: str
    case: str
    text: str


def names_of(projects: Iterable[Project]) -> dict[int, str]:
    """Returns the configured name of each repository, by its id."""
    return {each.id: each.config.name for each in projects if each.id}


def present_reason(row: JobRow) -> str:
    """Returns a job's description, or Jenkins' present reason where it is stalled in a wait.

    The status itself keeps the first reason, so that it is not rewritten again and again.
    """
    return f"Waiting in Jenkins: {row.waiting_for}" if row.stall and row.waiting_for else row.description


def with_a_job(*conditions: Condition) -> Condition:
    """Returns the condition on pull requests that one job or check on the head meets all of these."""
    jobs = select(pull_jobs.c.repository_id, pull_jobs.c.number).where(*conditions)
    return (pulls.c.looked_head == pulls.c.head) & tuple_(pulls.c.repository_id, pulls.c.number).in_(jobs)


def count_with_a_job(connection: Connection, names: Names, *conditions: Condition) -> int:
    """Counts the open pull requests with such a job, on the head or in the merge queue."""
    keys = select(*pull_jobs.c["repository_id", "number"]).where(*conditions, among(pull_jobs, names))
    found = keys.distinct().subquery()
    its_pull = func.coalesce(func.nullif(pulls.c.queued_pull, 0), pulls.c.number)
    number = _open_head(found, IS_FOLLOWED).with_only_columns(its_pull).scalar_subquery().label("number")
    counted = select(found.c.repository_id, number).distinct().subquery()
    return connection.execute(select(func.count(counted.c.number))).scalar_one()


def open_pulls(
    connection: Connection, names: Names, limit: int | None, *conditions: Condition, offset: int = 0
) -> Page[PullReport]:
    """Returns a page of the open pull requests with their jobs, most recently updated first."""
    query = _PULLS.where(pulls.c.is_open, among(pulls, names), *conditions).order_by(*_NEWEST_FIRST)
    page = read_page(connection, query, limit, offset, lambda row: row)
    return Page(_with_jobs(connection, names, page.items), page.total)


def titles(connection: Connection, names: Names, *conditions: Condition) -> list[Row[Any]]:
    """Returns what a search looks at of each open pull request, most recently updated first."""
    query = select(*pulls.c["repository_id", "number", "title", "author"]).order_by(*_NEWEST_FIRST)
    return list(connection.execute(query.where(pulls.c.is_open, among(pulls, names), *conditions)).all())


def pulls_by_key(connection: Connection, names: Names, keys: Collection[tuple[int, int]]) -> list[PullReport]:
    """Returns these pull requests, open or closed. Those that the bot has never read are left out."""
    query = _PULLS.where(
        pulls.c.repository_id.in_({key[0] for key in keys}),
        pulls.c.number.in_({key[1] for key in keys}),
        pulls.c.head != "",
    )
    rows = connection.execute(query.order_by(*_NEWEST_FIRST))
    return _with_jobs(connection, names, [row for row in rows if (row.repository_id, row.number) in keys])


def pull(connection: Connection, names: Names, repository_id: int, number: int) -> PullReport | None:
    """Returns one pull request, open or closed, or None if the bot has never read it."""
    return next(iter(pulls_by_key(connection, names, [(repository_id, number)])), None)


def stalls(
    connection: Connection, names: Names, limit: int | None, *conditions: Condition, offset: int = 0
) -> Page[JobReport]:
    """Returns a page of the stalled jobs, oldest first. A wait's age counts from its beginning."""
    since = case((pull_jobs.c.waiting_since > 0, pull_jobs.c.waiting_since), else_=pull_jobs.c.stalled_since)
    return jobs_where(connection, names, limit, IS_STALLED, *conditions, offset=offset, since=since)


def held_starts(
    connection: Connection, names: Names, limit: int | None, *conditions: Condition, offset: int = 0
) -> Page[JobReport]:
    """Returns a page of the held starts, each with the age and the reason of its hold."""
    page = jobs_where(
        connection, names, limit, IS_HELD, *conditions, offset=offset, since=pull_jobs.c.changed_at
    )
    return Page(
        [replace(job, reason=_with_queue_prefix(job.queue_branch, _why_held(job))) for job in page.items],
        page.total,
    )


def _why_held(job: JobReport) -> str:
    """Words a hold's reason. A start that has been reported as failed is listed as its status says."""
    if job.row.state == "error" and not job.row.stall:
        return job.row.description
    return messages.hold_reason(Hold(cast(HoldReason, job.row.hold), job.since, job.since))


def jobs_where(
    connection: Connection,
    names: Names,
    limit: int | None,
    *conditions: Condition,
    offset: int = 0,
    since: ColumnElement[float] = SINCE,
    with_groups: bool = True,
    newest_first: bool = False,
) -> Page[JobReport]:
    """Returns a page of the jobs on the heads of open pull requests and merge groups, oldest first."""
    head = _open_head(pull_jobs, IS_FOLLOWED if with_groups else pulls.c.is_open)
    branch = head.with_only_columns(pulls.c.queue_branch).scalar_subquery().label("queue_branch")
    query = select(pull_jobs, head.scalar_subquery().label("head"), branch, since.label("since"))
    query = query.where(*conditions, among(pull_jobs, names), head.exists())

    def report(row: Row[Any]) -> JobReport:
        job = _read(JobRow, row)
        name = names[row.repository_id]
        reason = _with_queue_prefix(row.queue_branch, present_reason(job))
        return JobReport(
            repository=name,
            number=row.number,
            job=row.job,
            row=job,
            head=row.head,
            since=row.since,
            reason=reason,
            queue_branch=row.queue_branch,
        )

    query = query.order_by(since.desc() if newest_first else since, *pull_jobs.primary_key)
    return read_page(connection, query, limit, offset, report)


def waiting_requests(connection: Connection, names: Names) -> int:
    """Counts the requests that have no outcome yet."""
    query = select(func.count()).where(requests.c.outcome.is_(None), among(requests, names))
    return connection.execute(query).scalar_one()


def incidents(
    connection: Connection, limit: int | None, only_open: bool = False, offset: int = 0
) -> Page[Incident]:
    """Returns a page of the incidents: the open ones first, then the newest."""
    table = schema.incidents
    query = select(table).order_by(table.c.open_key.is_(None), table.c.id.desc())
    query = query.where(table.c.open_key.is_not(None)) if only_open else query
    return read_page(connection, query, limit, offset, lambda row: _read(Incident, row))


def pauses(connection: Connection) -> list[Pause]:
    return [_read(Pause, row) for row in connection.execute(select(schema.pauses).order_by("job"))]


def timeline(
    connection: Connection, repository_id: int, number: int, limit: int | None, offset: int = 0
) -> Page[TimelineEntry]:
    """Returns the newest `limit` events of a pull request, oldest first."""
    query = select(events).where(of_pull(events, repository_id, number)).order_by(events.c.id.desc())
    page = read_page(connection, query, limit, offset, lambda row: _read(TimelineEntry, row))
    return Page(page.items[::-1], page.total)


def among(table: Table, names: Names) -> Condition:
    """Returns the condition that a row belongs to one of these repositories.

    The sum keeps SQLite from preferring the primary key, which would have it read a whole repository.
    """
    return (table.c.repository_id + 0).in_(names)


def read_page(
    connection: Connection,
    query: Select[*tuple[Any, ...]],
    limit: int | None,
    offset: int,
    convert: Callable[[Row[Any]], Item],
) -> Page[Item]:
    """Runs the query for one page, and counts all its rows."""
    counting = query.with_only_columns(func.count(), maintain_column_froms=True).order_by(None)
    total = connection.execute(counting).scalar_one() if offset else None
    if total is not None and total <= offset:
        return Page([], total)
    items = [convert(row) for row in connection.execute(query.limit(limit).offset(offset))]
    if total is None:
        is_whole = limit is None or len(items) < limit
        total = len(items) if is_whole else connection.execute(counting).scalar_one()
    return Page(items, total)


def _with_queue_prefix(queue_branch: str, reason: str) -> str:
    """Prefixes a job's reason with the merge queue and its pull request, if it is a merge group's."""
    if not queue_branch:
        return reason
    number = queued_pull(queue_branch)
    return f"Merge queue for #{number}: {reason}" if number else f"Merge queue: {reason}"


def _open_head(jobs: FromClause, is_open: Condition = pulls.c.is_open) -> Select[str]:
    """Selects the head that a job's row describes, if its pull request is open and still at that head."""
    return select(pulls.c.head).where(
        pulls.c.repository_id == jobs.c.repository_id,
        pulls.c.number == jobs.c.number,
        is_open,
        pulls.c.looked_head == pulls.c.head,
    )


def _with_jobs(connection: Connection, names: Names, rows: list[Row[Any]]) -> list[PullReport]:
    """Turns pull requests' rows into reports, each with the jobs on its head."""
    jobs: dict[tuple[int, int], dict[str, JobRow]] = {(row.repository_id, row.number): {} for row in rows}
    for repository_id in names:
        # Just after a push, the job rows still describe the former head.
        numbers = [r.number for r in rows if r.repository_id == repository_id and r.looked_head == r.head]
        for start in range(0, len(numbers), _CHUNK):
            query = select(pull_jobs).where(
                pull_jobs.c.repository_id == repository_id,
                pull_jobs.c.number.in_(numbers[start : start + _CHUNK]),
                pull_jobs.c.state != "",
            )
            for job in connection.execute(query.order_by(*pull_jobs.primary_key)):
                jobs[repository_id, job.number][job.job] = _read(JobRow, job)
    return [
        PullReport(
            repository=names[row.repository_id],
            is_open=row.is_open or row.in_queue,
            jobs=jobs[row.repository_id, row.number],
            **{name: getattr(row, name) for name in _PULL_FIELDS},
        )
        for row in rows
    ]


def _read(kind: type[Item], row: Row[Any]) -> Item:
    """Builds a dataclass from the row's columns of the same names."""
    values = row._mapping
    return kind(*(values[field.name] for field in fields(kind)))  # type: ignore[arg-type]
