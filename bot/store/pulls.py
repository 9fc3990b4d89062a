"""Pull requests as webhooks, sweeps and slow work see them, without their lease."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from sqlalchemy import (
    BindParameter,
    ColumnElement,
    Connection,
    Executable,
    Row,
    Table,
    and_,
    bindparam,
    delete,
    func,
    select,
    update,
)

from bot.core.track.pull import memory_from_before_the_bot
from bot.model.commands import Outcome
from bot.model.memory import Memory
from bot.model.pulls import PullRequest
from bot.store import notes
from bot.store.database import upsert
from bot.store.encoding import MEMORY, PULL
from bot.store.schema import announcements, checks, pull_jobs, pulls, requests, work

_SNAPSHOT = ("is_open", "head", "base", "title", "author", "url", "draft", "labels", "updated_at")
_CHUNK = 500
IS_MERGE_GROUP = pulls.c.queue_branch > ""
_OPENED_KEPT_FOR = 86400
IS_FOLLOWED = pulls.c.is_open | pulls.c.in_queue  # an open pull request, or a group in the merge queue

# The queries of every sweep. Building one costs more than running it.
_IN_REPOSITORY = pulls.c.repository_id == bindparam("id")
_NUMBERS: BindParameter[list[int]] = bindparam("numbers", expanding=True)
_LISTED = select(*pulls.c["number", *_SNAPSHOT, "reviews_at"]).where(
    _IN_REPOSITORY, pulls.c.number.in_(_NUMBERS)
)
_FOLLOWED = select(pulls.c.number).where(_IN_REPOSITORY, IS_FOLLOWED)
_WITH_HEAD = _FOLLOWED.where(pulls.c.head == bindparam("head"))
_LOOKED_AT = _FOLLOWED.where(pulls.c.looked_head != "")
_LONGEST_UNCHECKED = _LOOKED_AT.order_by(pulls.c.checked_at).limit(1)
_BASES = select(pulls.c.base).where(_IN_REPOSITORY, pulls.c.is_open).distinct()
_JOB_ROWS = select(pull_jobs).where(
    pull_jobs.c.repository_id == bindparam("id"),
    pull_jobs.c.number.in_(_NUMBERS),
    pull_jobs.c.job == bindparam("job"),
)
_ITS_PULL = and_(pulls.c.repository_id == pull_jobs.c.repository_id, pulls.c.number == pull_jobs.c.number)
_STALLED = (
    select(pull_jobs, pulls.c.queued_pull)
    .outerjoin_from(pull_jobs, pulls, _ITS_PULL)
    .where(pull_jobs.c.stall != "", pull_jobs.c.stall == bindparam("case"))
)
_MISSING_JOBS = select(pull_jobs.c.number, pull_jobs.c.job).where(
    pull_jobs.c.hold != "", pull_jobs.c.hold == "missing", pull_jobs.c.repository_id == bindparam("id")
)


def of_pull(table: Table, repository_id: int, number: int) -> ColumnElement[bool]:
    """Returns the SQL condition that a row belongs to this pull request."""
    return and_(table.c.repository_id == repository_id, table.c.number == number)


def snapshot(pull: PullRequest) -> dict[str, object]:
    """Returns the columns that are copied from a pull request for queries."""
    return {name: getattr(pull, name) for name in _SNAPSHOT} | {"labels": "\n".join(sorted(pull.labels))}


def put(connection: Connection, repository_id: int, number: int, **values: object) -> None:
    """Sets these columns, and adds the row if need be."""
    statement = _put(connection.dialect.name, tuple(values))
    connection.execute(statement, {"repository_id": repository_id, "number": number, **values})


def record_webhook(
    connection: Connection, repository_id: int, pull: PullRequest, now: float, notices: Mapping[str, object]
) -> None:
    """Stores what a webhook showed, with the earliest time that is known for its head and base."""
    columns = pulls.c["announced_head", "announced_base", "announced_head_at"]
    shown_at = pull.updated_at
    known = connection.execute(select(*columns).where(of_pull(pulls, repository_id, pull.number))).first()
    if known and tuple(known[:2]) == (pull.head, pull.base) and not notices.get("due_at"):
        shown_at = min(shown_at, known.announced_head_at)
    values = {"announced_head": pull.head, "announced_base": pull.base, "announced_head_at": shown_at}
    put(connection, repository_id, pull.number, announced_at=now, **values, **notices)


def keep_as_opened(connection: Connection, repository_id: int, pull: PullRequest, now: float) -> None:
    """Keeps what the webhook of a new pull request showed, in case GitHub cannot be read."""
    shown = PULL.dump(replace(pull, body=""))
    notes.write(connection, _opened_key(repository_id, pull.number), shown, now + _OPENED_KEPT_FOR)


def as_opened(connection: Connection, repository_id: int, number: int) -> PullRequest | None:
    """Returns the pull request as its opening webhook showed it, if that was kept."""
    shown = notes.read(connection, _opened_key(repository_id, number))
    return PULL.load(shown) if shown else None


def add_from_before_the_bot(
    connection: Connection, repository_id: int, found: Sequence[PullRequest], now: float
) -> None:
    """Stores the pull requests that were open at installation, unless the loop has met them."""
    rows = [
        {"repository_id": repository_id, "number": pull.number, "reviews_at": pull.updated_at}
        | {"memory": MEMORY.dump(memory_from_before_the_bot(pull, now)), **snapshot(pull)}
        for pull in found
    ]
    statement = upsert(connection.dialect.name, pulls)
    changes = {name: statement.excluded[name] for name in (*_SNAPSHOT, "memory")}
    unmet = pulls.c.memory == ""
    if rows:
        connection.execute(
            statement.on_conflict_do_update(index_elements=pulls.primary_key, set_=changes, where=unmet), rows
        )


def forget_shadow(connection: Connection, repository_id: int) -> None:
    """Deletes what shadow mode left, so that the repository is installed anew.

    The history stays, as does the memory of what GitHub still shows.
    """
    kept = []
    for row in connection.execute(
        select(pulls.c.number, pulls.c.memory).where(pulls.c.repository_id == repository_id)
    ).all():
        if row.memory and (memory := MEMORY.load(row.memory)).has_written:
            memory.forget_shadow()
            put(connection, repository_id, row.number, memory=MEMORY.dump(memory))
            kept.append(row.number)
    for table in (work, pulls, pull_jobs, checks, announcements):
        connection.execute(
            delete(table).where(table.c.repository_id == repository_id, table.c.number.not_in(kept))
        )
    unanswered = (requests.c.repository_id == repository_id, requests.c.outcome.is_(None))
    connection.execute(update(requests).where(*unanswered).values(outcome=Outcome.IN_SHADOW_MODE))


def listed(connection: Connection, repository_id: int, numbers: Collection[int]) -> dict[int, Row[Any]]:
    """Returns the rows of those of these pull requests that are stored, by number."""
    ordered = list(numbers)
    found: dict[int, Row[Any]] = {}
    for start in range(0, len(ordered), _CHUNK):
        chosen = {"id": repository_id, "numbers": ordered[start : start + _CHUNK]}
        found |= {row.number: row for row in connection.execute(_LISTED, chosen)}
    return found


def differs(row: Row[Any] | None, pull: PullRequest) -> bool:
    """Whether the loop has yet to learn something. A comment changes only the time of the update."""
    if row is None or not row.head:
        return pull.is_open
    shown = snapshot(pull)
    return any(
        getattr(row, name) != shown[name] for name in ("is_open", "head", "base", "title", "draft", "labels")
    )


def has_other_layer_below(
    connection: Connection, repository_id: int, row: Row[Any], pull: PullRequest
) -> bool:
    """Whether it has moved within its stack, or into or out of one, which can leave its base the same."""
    if not pull.is_open or pull.updated_at == row.updated_at:
        return False
    known = memory_of(connection, repository_id, pull.number).pull
    return known is not None and known.layer_below != pull.layer_below


def open_numbers(connection: Connection, repository_id: int, *conditions: ColumnElement[bool]) -> list[int]:
    """Returns the numbers of the open pull requests that meet these conditions."""
    query = select(pulls.c.number).where(pulls.c.repository_id == repository_id, pulls.c.is_open, *conditions)
    return list(connection.execute(query).scalars())


def never_looked_at(connection: Connection, repository_id: int) -> list[int]:
    """Returns the open pull requests whose jobs the loop has never read."""
    return open_numbers(connection, repository_id, pulls.c.looked_head == "")


def looked_at(connection: Connection, repository_id: int) -> list[int]:
    """Returns the open pull requests and merge groups whose jobs the loop has read."""
    return list(connection.execute(_LOOKED_AT, {"id": repository_id}).scalars())


def with_head(connection: Connection, repository_id: int, head: str) -> list[int]:
    """Returns the open pull requests and merge groups that have this head commit."""
    return list(connection.execute(_WITH_HEAD, {"id": repository_id, "head": head}).scalars())


def green_since_before(
    connection: Connection, repository_id: int, base: str, jobs: Collection[str], time: float
) -> list[int]:
    """Returns the open pull requests against this base with a green that is at least that old."""
    old = (
        pull_jobs.c.repository_id == repository_id,
        pull_jobs.c.state == "success",
        pull_jobs.c.changed_at <= time,
    )
    numbers = select(pull_jobs.c.number).where(*old, pull_jobs.c.job.in_(jobs))
    return open_numbers(connection, repository_id, pulls.c.base == base, pulls.c.number.in_(numbers))


def base_branches(connection: Connection, repository_id: int) -> set[str]:
    """Returns the branches that open pull requests are against."""
    return set(connection.execute(_BASES, {"id": repository_id}).scalars())


def is_base_branch(connection: Connection, repository_id: int, branch: str) -> bool:
    """Whether any stored pull request, open or closed, is against this branch."""
    query = select(pulls.c.number).where(pulls.c.repository_id == repository_id, pulls.c.base == branch)
    return connection.execute(query.limit(1)).first() is not None


def longest_unchecked(connection: Connection, repository_id: int) -> int | None:
    """Returns the open pull request that the loop has read, but least recently."""
    return connection.execute(_LONGEST_UNCHECKED, {"id": repository_id}).scalar()


def memory_of(connection: Connection, repository_id: int, number: int) -> Memory:
    """Returns a pull request's stored memory, or an empty one."""
    stored = connection.execute(select(pulls.c.memory).where(of_pull(pulls, repository_id, number))).scalar()
    return MEMORY.load(stored) if stored else Memory()


def job_rows(
    connection: Connection, repository_id: int, job: str, numbers: Collection[int]
) -> dict[int, Row[Any]]:
    """Returns this job's row of each of these pull requests that has one."""
    if not numbers:
        return {}
    chosen = {"id": repository_id, "numbers": list(numbers), "job": job}
    return {row.number: row for row in connection.execute(_JOB_ROWS, chosen)}


def with_live_job(connection: Connection, repository_id: int, job: str) -> list[int]:
    """Returns the pull requests on which this job is queued or running."""
    live = (pull_jobs.c.live, pull_jobs.c.repository_id == repository_id, pull_jobs.c.job == job)
    return list(connection.execute(select(pull_jobs.c.number).where(*live)).scalars())


def stalled(connection: Connection, case: str) -> Sequence[Row[Any]]:
    """Returns the rows of the jobs that are in this kind of stall, each with its `queued_pull`."""
    return connection.execute(_STALLED, {"case": case}).all()


def held(connection: Connection, reason: str) -> Sequence[tuple[int, int, float]]:
    """Returns the pull requests with a start that is held for this reason, and since when."""
    key = (pull_jobs.c.repository_id, pull_jobs.c.number)
    query = select(*key, func.min(pull_jobs.c.changed_at).label("since")).group_by(*key)
    rows = connection.execute(query.where(pull_jobs.c.hold != "", pull_jobs.c.hold == reason))
    return [(row.repository_id, row.number, row.since) for row in rows]


def missing_jobs(connection: Connection, repository_id: int) -> list[tuple[int, str]]:
    """Returns the pull request and the job of each start that waits for Jenkins to have that job."""
    return [(row.number, row.job) for row in connection.execute(_MISSING_JOBS, {"id": repository_id})]


def starts_waiting_before(connection: Connection, since: float, asking: int) -> int:
    """Counts other pull requests' starts that have been in the backlog for longer."""
    older = (pulls.c.waiting_starts > 0, pulls.c.waiting_since < since, pulls.c.number != asking)
    return connection.execute(select(func.sum(pulls.c.waiting_starts)).where(*older)).scalar() or 0


@cache
def _put(dialect: str, columns: tuple[str, ...]) -> Executable:
    """Returns the statement that sets these columns of a pull request's row."""
    statement = upsert(dialect, pulls)
    changes = {name: statement.excluded[name] for name in columns}
    return statement.on_conflict_do_update(index_elements=pulls.primary_key, set_=changes)


def _opened_key(repository_id: int, number: int) -> str:
    """Returns the key of the note with what a webhook showed of a new pull request."""
    return f"opened {repository_id} {number}"
