"""Loading and saving a pull request's turn. Only the owner of its lease may save."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cache
from typing import Any

from sqlalchemy import Connection, Executable, Row, Select, Table, bindparam, delete, insert, select

from bot.core.quarantine import only_failed_tests
from bot.core.render.rows import backlog
from bot.core.turn import Turn
from bot.model.diagnosis import Diagnosis
from bot.model.facts import BaseBranch, BuildKey, Records, Sibling, WebhookFacts
from bot.model.memory import Memory
from bot.model.orders import Event, JobRow
from bot.model.pulls import Status
from bot.model.withholding import public_diagnosis
from bot.store import (
    announcements,
    builds,
    checks,
    incidents,
    merge_groups,
    notes,
    pulls,
    quarantines,
    requests,
    schema,
    work,
)
from bot.store.database import upsert
from bot.store.encoding import MEMORY
from bot.store.repositories import Project
from bot.store.subjects import JobBuild
from bot.text import plain


def _rows_of(table: Table) -> Select[Any]:
    """Selects one pull request's rows of this table."""
    return select(table).where(
        table.c.repository_id == bindparam("id"), table.c.number == bindparam("number")
    )


_PULL = _rows_of(schema.pulls)
_JOBS = _rows_of(schema.pull_jobs)
_SHARING = select(*schema.pulls.c["number", "head", "base", "looked_head"]).where(
    schema.pulls.c.repository_id == bindparam("id"),
    schema.pulls.c.head.in_(bindparam("heads", expanding=True)),
    pulls.IS_FOLLOWED,
    schema.pulls.c.number != bindparam("number"),
)
_ADD_EVENTS = insert(schema.events)
_JOB_COLUMNS = [each.name for each in fields(JobRow)]


@dataclass
class Stored:
    """A pull request's rows as they are in the database, so that only changes are written."""

    project: Project
    number: int
    records: Records
    codecs: checks.Codecs
    memory: str = ""  # as JSON
    likely_head: str = ""  # the last that a look or a webhook showed
    looked_head: str = ""  # that `rows` describe
    rows: dict[str, JobRow] = field(default_factory=dict)
    check_records: checks.CheckRecords = field(default_factory=dict)

    def recall(self) -> Memory:
        """Returns a fresh copy of the stored memory."""
        return MEMORY.load(self.memory) if self.memory else Memory()


def load(connection: Connection, project: Project, number: int, codecs: checks.Codecs) -> Stored:
    """Reads all that the database has for one pull request's turn."""
    key = {"id": project.id, "number": number}
    row = connection.execute(_PULL, key).first()
    if row and row.queue_branch:
        project = merge_groups.on_branch(project, row.queue_branch)
    paused = incidents.paused(connection)
    records = Records(
        number,
        project.installation,
        _webhook_facts(row) if row else WebhookFacts(),
        requests.unanswered(connection, project.id, number),
        paused=frozenset(project.config.jobs) if incidents.ALL_JOBS in paused else paused,
        announcements=announcements.waiting(connection, project.id, number),
        bases=_bases(connection, project.id, row.base) if row and project.config.stale_after else {},
        incident=incidents.is_open(connection, incidents.MASS_STALL),
        queue_branch=row.queue_branch if row else "",
    )
    records = with_failures_of(connection, project, records, row.head if row else "")
    if row is None:
        return Stored(project, number, records, codecs)
    head = row.announced_head if row.announced_at > row.checked_at else row.head
    rows = {job.job: _job_row(job) for job in connection.execute(_JOBS, key)}
    results = checks.load(connection, project.id, number, codecs)
    return Stored(
        project,
        number,
        records,
        codecs,
        memory=row.memory,
        likely_head=head,
        looked_head=row.looked_head,
        rows=rows,
        check_records=results,
    )


def with_failures_of(connection: Connection, project: Project, records: Records, head: str) -> Records:
    """Returns the records with what is known of this head's failed builds."""
    diagnoses = builds.diagnoses(connection, project.id, records.number, head) if head else {}
    records = replace(records, diagnoses=_as_shown(project, diagnoses))
    return _with_quarantines(connection, project.id, records, diagnoses)


def _with_quarantines(
    connection: Connection, repository_id: int, records: Records, diagnoses: Mapping[BuildKey, Diagnosis]
) -> Records:
    """Adds the repository's quarantines, and what it takes to rule on them if there are any."""
    verbs = {command.verb for request in records.requests for command in request.commands}
    is_asked = bool(verbs & {"quarantine", "unquarantine"})
    known = quarantines.load(connection, repository_id, with_ended=is_asked)
    if not known and not is_asked:
        return records
    return replace(
        records,
        quarantines=known,
        inspections=quarantines.inspections_of(connection, repository_id, records.number),
        failed_tests={key: only_failed_tests(each.explanation) for key, each in diagnoses.items()},
        known_tests=builds.known_tests(connection, repository_id) if "quarantine" in verbs else frozenset(),
    )


def _as_shown(project: Project, found: dict[BuildKey, Diagnosis]) -> dict[BuildKey, Diagnosis]:
    """Returns the diagnoses without any text of a log, unless that may be quoted."""
    if project.config.quote_logs:
        return found
    return {key: public_diagnosis(diagnosis) for key, diagnosis in found.items()}


def _bases(connection: Connection, repository_id: int, branch: str) -> dict[str, BaseBranch]:
    """Returns the base branch's last known tip and when it moved, by its name."""
    tip = notes.read(connection, notes.branch_tip(repository_id, branch))
    moved_at = notes.read(connection, notes.branch_move(repository_id, branch)) or 0
    return {branch: BaseBranch(tip, moved_at)} if tip else {}


def _webhook_facts(row: Row[Any]) -> WebhookFacts:
    announced = (row.announced_head, row.announced_base, row.announced_head_at)
    return WebhookFacts(row.opened, row.due_at, row.base_changed_at, *announced)


def others_on(
    connection: Connection, stored: Stored, memory: Memory
) -> tuple[tuple[Sibling, ...], frozenset[tuple[str, str]]]:
    """Returns the open pull requests that share its head, and the jobs others report on its former heads."""
    assert memory.pull is not None
    key = {"id": stored.project.id, "number": stored.number}
    sharing = connection.execute(_SHARING, key | {"heads": [memory.pull.head, *memory.left_pending]}).all()
    siblings = []
    reported = set[tuple[str, str]]()
    for other in sharing:
        rows = connection.execute(_JOBS, key | {"number": other.number})
        verdicts = {row.job: Status(row.state, row.description, row.url) for row in rows if row.state}
        looked = other.looked_head == other.head
        reported |= {(other.head, job) for job in (verdicts if looked else stored.project.config.jobs)}
        if other.head == memory.pull.head:
            its = pulls.memory_of(connection, stored.project.id, other.number)
            shown = verdicts if looked else None
            siblings.append(Sibling(other.number, other.base, shown, its.is_judged, its.has_shared_statuses))
    return tuple(siblings), frozenset(reported)


def save(connection: Connection, stored: Stored, turn: Turn) -> None:
    """Stores the memory, outcomes, events, builds and checks, and wakes the tasks that they ask for."""
    repository_id = stored.project.id
    number = stored.number
    memory = turn.memory
    values: dict[str, object] = {"memory": MEMORY.dump(memory), "checked_at": memory.checked_at}
    if memory.pull is not None:
        waiting = backlog(turn)
        values |= pulls.snapshot(memory.pull)
        values |= {"is_open": False, "in_queue": memory.pull.is_open} if memory.merge_group else {}
        values |= {"waiting_starts": len(waiting), "waiting_since": min(waiting, default=0)}
    if values["memory"] != stored.memory:
        pulls.put(connection, repository_id, number, **values)
        stored.memory = str(values["memory"])
    announcements.remove(connection, repository_id, number, turn.records.announcements)
    for request_id, outcome in turn.out.outcomes.items():
        requests.end(connection, request_id, outcome)
    add_events(connection, repository_id, number, turn.out.events, turn.now)
    # A job that returns under a new name has no row yet for the build that is to be diagnosed.
    for job, attempt in (*turn.out.ended, *turn.out.to_diagnose):
        builds.add(connection, repository_id, number, turn.pull.base, job.name, attempt)
    for job, attempt in turn.out.lost:
        builds.add_lost(connection, repository_id, number, job.name, attempt)
    for kind, attempts in (("diagnose", turn.out.to_diagnose), ("inspect", turn.out.to_inspect)):
        for job, attempt in attempts:
            build = JobBuild(job.name, attempt.number or 0)
            work.wake(connection, work.Key(kind, repository_id, number, build.subject), turn.now)
    if turn.out.quarantines:
        quarantines.put(connection, repository_id, turn.out.quarantines, turn.now, with_comments=True)
    pull = (repository_id, number)
    base = memory.pull.base if memory.pull else ""
    checks.save_changes(connection, pull, base, stored.check_records, turn.checks, stored.codecs, turn.now)
    stored.check_records = dict(turn.checks)
    turn.out.events = []
    turn.out.ended = []
    turn.out.lost = []
    turn.out.to_diagnose = []
    turn.out.to_inspect = []
    turn.out.quarantines = []


def save_rows(connection: Connection, stored: Stored, rows: Mapping[str, JobRow], looked_head: str) -> None:
    """Stores the job rows that have changed, and which head they describe."""
    key = {"repository_id": stored.project.id, "number": stored.number}
    rows = {job: _with_start_of_stall(row, stored.rows.get(job)) for job, row in rows.items()}
    changed = [key | {"job": job} | vars(row) for job, row in rows.items() if stored.rows.get(job) != row]
    if changed:
        connection.execute(_put_job(connection.dialect.name), changed)
    if gone := stored.rows.keys() - rows.keys():
        table = schema.pull_jobs
        connection.execute(delete(table).where(pulls.of_pull(table, **key), table.c.job.in_(gone)))
    if looked_head != stored.looked_head:
        pulls.put(connection, stored.project.id, stored.number, looked_head=looked_head)
    stored.rows = dict(rows)
    stored.looked_head = looked_head


def _with_start_of_stall(row: JobRow, old: JobRow | None) -> JobRow:
    """Returns the row with the time at which its stall was first seen, if that is the same stall."""
    return replace(row, stalled_since=old.stalled_since) if old and old.stall == row.stall else row


def add_events(
    connection: Connection, repository_id: int, number: int, events: list[Event], at: float
) -> None:
    """Adds these events to a pull request's timeline."""
    common = {"repository_id": repository_id, "number": number, "at": at}
    if events:
        connection.execute(
            _ADD_EVENTS, [common | vars(event) | {"text": plain(event.text, 500)} for event in events]
        )


def _job_row(row: Row[Any]) -> JobRow:
    return JobRow(*(getattr(row, name) for name in _JOB_COLUMNS))


@cache
def _put_job(dialect: str) -> Executable:
    statement = upsert(dialect, schema.pull_jobs)
    changes = {name: statement.excluded[name] for name in _JOB_COLUMNS}
    return statement.on_conflict_do_update(index_elements=schema.pull_jobs.primary_key, set_=changes)
