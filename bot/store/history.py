"""Read-only queries about finished builds: lists, periods, and what is flaky."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, Select, case, false, func, or_, select

from bot.core.blame.flakes import WITNESS_COUNTS_FOR, is_known_flaky
from bot.model.diagnosis import Diagnosis
from bot.store import failures, merge_groups
from bot.store.builds import IS_OF_PULL, OF_ITS_PULL, RUN_TIME
from bot.store.encoding import DIAGNOSIS
from bot.store.reports import Condition, Names, Page, among, read_page
from bot.store.schema import builds, failed_tests, pulls
from bot.triage.result import Explanation

Ranking = Literal["flakes", "hours"]
OUTCOMES = ("passed", "failed", "aborted")
STALL_CAUSES = ("silent", "overdue", "lost")

STALLED = builds.c.stopped.in_(STALL_CAUSES)
# Jenkins calls a build that ran out of time, or that the bot stopped as stalled, aborted. Those did not pass.
# Any other stop says nothing about the job, whatever result the pipeline made of it.
OUTCOME = case(
    (builds.c.result == "SUCCESS", "passed"),
    (STALLED, "failed"),
    (builds.c.stopped != "", "aborted"),
    (builds.c.result.in_(("FAILURE", "UNSTABLE")) | (builds.c.cause == "timeout"), "failed"),
    else_="aborted",
)
CAUSE = case(
    (OUTCOME != "failed", ""),
    (STALLED, builds.c.stopped),
    (builds.c.cause == "", "unknown"),
    else_=builds.c.cause,
)
_IS_OF_MERGE_GROUP = builds.c.number >= merge_groups.FIRST_NUMBER
_QUEUED_PULL = select(func.nullif(pulls.c.queued_pull, 0)).where(OF_ITS_PULL).scalar_subquery()
# The pull request that a build counts for. For a merge group's, it is the one that was queued.
_PULL = case((_IS_OF_MERGE_GROUP, func.coalesce(_QUEUED_PULL, builds.c.number)), else_=builds.c.number)
_QUEUE_TIME = case(
    (builds.c.waited_for > 0, func.coalesce(builds.c.queued_for, 0.0) + builds.c.waited_for),
    else_=builds.c.queued_for,
)
# The fields of `PastBuild`, in their order.
_PAST_BUILD = (
    builds.c.repository_id,
    _PULL,
    _IS_OF_MERGE_GROUP,
    *builds.c["job", "build", "url", "started_at"],
    RUN_TIME,
    _QUEUE_TIME,
    OUTCOME,
    CAUSE,
)


class PastBuild(NamedTuple):
    """The figures of a pull request's finished build."""

    repository_id: int
    number: int  # of the pull request, also for a build of its merge group
    in_merge_queue: bool
    job: str
    build: int  # 0 if it was lost in the queue
    url: str
    started_at: float
    duration: float  # without its waits for an agent
    queued_for: float | None  # with them
    outcome: str
    cause: str  # of a failure


@dataclass(frozen=True)
class BuildReport:
    """A finished build, with why it failed."""

    repository: str
    past: PastBuild
    commit: str
    stopped: str  # the bot's reason, if it did
    flaky: bool
    diagnosis: Diagnosis | None

    @property
    def explanation(self) -> Explanation | None:
        return self.diagnosis.explanation if self.diagnosis else None


@dataclass(frozen=True)
class Flaky:
    """A test or a job that has failed by chance."""

    repository: str
    name: str
    flakes: int
    pulls: int
    hours: float  # that those failed builds ran
    last_at: float
    builds: int | None = None  # of a job: all its builds in the same period
    known: bool | None = None  # of a test: it has enough recent witnesses to be called flaky
    quarantine_ends_at: float | None = None  # of a test that is quarantined
    quiet: bool | None = None  # of a test: it has not failed for 14 days


def builds_since(connection: Connection, names: Names, since: float) -> list[PastBuild]:
    """Returns the pull requests' builds that began since then, oldest first."""
    query = select(*_PAST_BUILD).where(among(builds, names), builds.c.started_at >= since, IS_OF_PULL)
    return list(map(PastBuild._make, connection.execute(query.order_by(builds.c.started_at)).all()))


def builds_where(
    connection: Connection, names: Names, limit: int, *conditions: Condition, offset: int = 0
) -> Page[BuildReport]:
    """Returns a page of the pull requests' builds that meet these conditions, newest first."""
    details = builds.c["commit", "stopped", "flaky", "diagnosis"]
    query = select(*_PAST_BUILD, *details).where(among(builds, names), IS_OF_PULL, *conditions)

    def report(row: Row[Any]) -> BuildReport:
        past = PastBuild._make(row[: len(_PAST_BUILD)])
        diagnosis = DIAGNOSIS.load(row.diagnosis) if row.diagnosis else None
        return BuildReport(names[row.repository_id], past, row.commit, row.stopped, row.flaky, diagnosis)

    query = query.order_by(builds.c.started_at.desc(), builds.c.id.desc())
    return read_page(connection, query, limit, offset, report)


def of_pull_or_its_groups(connection: Connection, names: Names, number: int) -> Condition:
    """Returns the condition on builds that they are of a pull request of this number, or of its groups."""
    numbers = {each: [number, *merge_groups.numbers_for(connection, each, number)] for each in names}
    in_each = ((builds.c.repository_id == each) & builds.c.number.in_(numbers[each]) for each in names)
    return or_(false(), *in_each)


def failed_in(test: str, with_any_parameters: bool = False) -> Condition:
    """Returns the condition on builds that this test failed in them."""
    is_named = failed_tests.c.name == test
    if with_any_parameters:
        is_named |= func.substr(failed_tests.c.name, 1, len(test) + 1).in_([test + each for each in "[(/ .:"])
    return builds.c.id.in_(select(failed_tests.c.build_id).where(is_named))


def failed_in_any(tests: Collection[str]) -> Condition:
    """Returns the condition on builds that a test with exactly one of these names failed in them."""
    return builds.c.id.in_(select(failed_tests.c.build_id).where(failed_tests.c.name.in_(tests)))


def horizon(connection: Connection, names: Names, since: float, most: int, *conditions: Condition) -> int:
    """Returns `since`, or the later second from which there are only about `most` such builds."""
    query = select(builds.c.started_at).where(among(builds, names), builds.c.started_at >= since, *conditions)
    query = query.where(IS_OF_PULL)
    oldest = connection.execute(query.order_by(builds.c.started_at.desc()).offset(most - 1).limit(1)).scalar()
    return int(oldest or since)


def flaky_tests(
    connection: Connection,
    names: Names,
    since: float,
    limit: int | None,
    by: Ranking = "hours",
    *,
    now: float,
) -> list[Flaky]:
    """Ranks the tests that have a witness. A build in which several failed counts in full for each."""
    seconds = case((failed_tests.c.retried, 0.0), else_=RUN_TIME)
    query = _ranking(failed_tests.c.name, seconds, names, since, by)
    query = query.where(failed_tests.c.build_id == builds.c.id, failed_tests.c.flaky)
    rows = connection.execute(query.limit(limit)).all()
    recent = {
        repository_id: failures.of_tests(
            connection,
            repository_id,
            [row.name for row in rows if row.repository_id == repository_id],
            now - WITNESS_COUNTS_FOR,
        )
        for repository_id in {row.repository_id for row in rows}
    }
    return [
        replace(_flaky(row, names), known=is_known_flaky(recent[row.repository_id].get(row.name, ())))
        for row in rows
    ]


def flaky_jobs(
    connection: Connection, names: Names, since: float, limit: int | None, by: Ranking = "hours"
) -> list[Flaky]:
    """Ranks the jobs that flaked, each with the number of all its builds."""
    found = []
    query = _ranking(builds.c.job, RUN_TIME, names, since, by).where(builds.c.flaky)
    for row in connection.execute(query.limit(limit)).all():
        of_job = (
            builds.c.repository_id == row.repository_id,
            builds.c.job == row.name,
            builds.c.started_at >= since,
        )
        total = connection.execute(select(func.count()).where(*of_job)).scalar_one()
        found.append(replace(_flaky(row, names), builds=total))
    return found


def _flaky(row: Row[*tuple[Any, ...]], names: Names) -> Flaky:
    return Flaky(names[row.repository_id], row.name, row.flakes, row.pulls, row.hours, row.last_at)


def _ranking(
    name: ColumnElement[str], seconds: ColumnElement[float], names: Names, since: float, by: Ranking
) -> Select[*tuple[Any, ...]]:
    """Returns the query that counts and ranks flakes by this column."""
    flakes = func.count().label("flakes")
    hours = (func.sum(seconds) / 3600).label("hours")
    pulls_hit = func.count(case((IS_OF_PULL, _PULL)).distinct()).label("pulls")
    order = (flakes.desc(), hours.desc()) if by == "flakes" else (hours.desc(), flakes.desc())
    return (
        select(builds.c.repository_id, name.label("name"), flakes, pulls_hit, hours)
        .add_columns(func.max(builds.c.started_at).label("last_at"))
        .where(builds.c.started_at >= since, among(builds, names))
        .group_by(builds.c.repository_id, name)
        .order_by(*order, name)
    )
