"""The read-only report on a base branch: its open failures, and its recent commits by job."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

from sqlalchemy import Connection, Row, case, select

from bot.core.blame.flakes import WITNESS_COUNTS_FOR, is_known_flaky
from bot.model.breakages import BaseFailure, BranchCommit
from bot.settings.schema import Job
from bot.store import breakages, failures, freezes
from bot.store.bases import TIMED_OUT
from bot.store.encoding import explanation_in
from bot.store.repositories import Project
from bot.store.schema import builds, failed_tests

MOST_COMMITS = 30
MOST_BUILDS = 100  # of one job, among which those of these commits are sought

# What a commit's builds of one job show. Of several, the first in this order is the commit's.
Mark = Literal["broken", "live", "unconfirmed", "flaky", "passed", "error"]
_MARKS = get_args(Mark)
Blame = Literal["", "suspect", "culprit"]
_Build = Row[*tuple[Any, ...]]


@dataclass(frozen=True)
class Range:
    """Open failures that began between the same commits, and have the same suspects."""

    repository: str
    failures: tuple[BaseFailure, ...]

    @property
    def first(self) -> BaseFailure:
        """Returns the failure that was seen first. Its range and suspects are those of all."""
        return self.failures[0]


@dataclass(frozen=True)
class BranchReport:
    """What fails on a base branch now."""

    repository: str
    name: str
    ranges: list[Range]  # the confirmed ones first
    broken_jobs: list[str]
    is_frozen: bool


@dataclass(frozen=True)
class Cell:
    """What one job's builds of one commit show."""

    mark: Mark
    build: int  # that shows it
    url: str


@dataclass(frozen=True)
class CommitReport:
    """A commit of a base branch, with what each job's builds of it show."""

    commit: BranchCommit
    cells: dict[str, Cell]  # by job
    blame: Blame  # for a failure that is open


def branches(connection: Connection, projects: Sequence[Project]) -> list[BranchReport]:
    """Reports on each base branch that Jenkins builds. A repository's default branch is its first."""
    found = []
    for project in projects:
        names = [name for _, name in breakages.branches(connection, [project.id])]
        frozen = {each.branch for each in freezes.frozen_branches(connection, project)}
        for name in sorted(names, key=lambda name: name != project.default_branch):
            found.append(_branch(connection, project, name, name in frozen))
    return found


def _branch(connection: Connection, project: Project, name: str, is_frozen: bool) -> BranchReport:
    """Reports on one branch's open failures, and joins those that share a range."""
    open_failures = [each for each in breakages.failures(connection, project.id, name) if each.is_open]
    by_range = defaultdict[object, list[BaseFailure]](list)
    for each in sorted(open_failures, key=lambda each: not each.confirmed):
        suspects = tuple(suspect.label for suspect in each.suspects)
        by_range[each.confirmed, each.last_good, each.first_bad, suspects, each.more_suspects].append(each)
    return BranchReport(
        repository=project.config.name,
        name=name,
        ranges=[Range(project.config.name, tuple(alike)) for alike in by_range.values()],
        broken_jobs=sorted({each.job for each in open_failures if each.confirmed}),
        is_frozen=is_frozen,
    )


def recent_commits(
    connection: Connection, project: Project, branch: str, jobs: Sequence[Job], now: float
) -> list[CommitReport]:
    """Reports on the branch's newest commits, newest first."""
    known = breakages.failures(connection, project.id, branch)
    commits = breakages.commits(connection, project.id, branch)[::-1][:MOST_COMMITS]
    hashes = {each.commit for each in commits}
    rows = [
        (job.name, row)
        for job in jobs
        for row in _newest_builds(connection, project.id, job, branch)
        if row.commit in hashes
    ]
    broken = _broken_builds(known)
    unconfirmed = [row.id for _, row in rows if _mark(row, broken, ()) == "unconfirmed"]
    known_flakes = _with_only_known_flakes(connection, project.id, unconfirmed, now)
    cells = defaultdict[str, dict[str, Cell]](dict)
    for job, row in rows:
        cell = Cell(_mark(row, broken, known_flakes), row.build, row.url)
        newer = cells[row.commit].get(job)
        if newer is None or _MARKS.index(cell.mark) < _MARKS.index(newer.mark):
            cells[row.commit][job] = cell
    blame = _blame_by_commit([each for each in known if each.is_open])
    return [CommitReport(each, cells[each.commit], blame.get(each.commit, "")) for each in commits]


def _broken_builds(known: Sequence[BaseFailure]) -> set[int]:
    """Returns the ids of the builds that show a confirmed failure, unless that was retracted."""
    found = set[int]()
    for failure in known:
        is_retracted = failure.repair is not None and failure.repair.reason == "retracted"
        if failure.confirmed and not is_retracted:
            found.update(probe.build_id for probe in failure.failed)
    return found


def _blame_by_commit(open_failures: Sequence[BaseFailure]) -> dict[str, Blame]:
    """Returns the commits of the suspects. One that is the culprit of any failure counts as that."""
    suspects = [suspect for each in open_failures for suspect in each.suspects]
    culprits = [each.culprit for each in open_failures if each.culprit]
    blame: dict[str, Blame] = {commit: "suspect" for each in suspects for commit in each.commits}
    return blame | {commit: "culprit" for each in culprits for commit in each.commits}


def _newest_builds(connection: Connection, repository_id: int, job: Job, branch: str) -> Sequence[_Build]:
    """Returns the job's newest builds of the branch, newest first."""
    columns = builds.c["id", "build", "commit", "url", "result", "flaky", "cause", "bad_agent"]
    diagnosis_of_timeout = case((TIMED_OUT, builds.c.diagnosis), else_="").label("diagnosis_of_timeout")
    query = select(*columns, diagnosis_of_timeout).where(
        builds.c.repository_id == repository_id, builds.c.pipeline == job.pipeline, builds.c.branch == branch
    )
    return connection.execute(query.order_by(builds.c.started_at.desc()).limit(MOST_BUILDS)).all()


def _with_only_known_flakes(
    connection: Connection, repository_id: int, build_ids: Collection[int], now: float
) -> set[int]:
    """Returns those of the builds in which tests failed, and all of them are known to be flaky."""
    query = select(failed_tests.c.build_id, failed_tests.c.name).where(failed_tests.c.build_id.in_(build_ids))
    by_build = defaultdict[int, set[str]](set)
    for build_id, name in connection.execute(query.where(~failed_tests.c.retried)):
        by_build[build_id].add(name)
    names = set[str]().union(*by_build.values())
    history = failures.of_tests(connection, repository_id, names, now - WITNESS_COUNTS_FOR)
    flaky = {name for name, its_failures in history.items() if is_known_flaky(its_failures)}
    return {build_id for build_id, tests in by_build.items() if tests <= flaky}


def _mark(build: _Build, broken: Collection[int], known_flakes: Collection[int]) -> Mark:
    """Says what one build shows. A red that is no confirmed breakage and no flake is unconfirmed."""
    if not build.result:
        return "live"
    if build.result == "SUCCESS":
        return "passed"
    if build.id in broken:
        return "broken"
    timeout = explanation_in(build.diagnosis_of_timeout)
    has_hung = timeout is not None and not timeout.situation
    has_failed = build.result in ("FAILURE", "UNSTABLE") or has_hung
    if not has_failed or build.bad_agent or build.cause == "infrastructure":
        return "error"
    return "flaky" if build.flaky or build.id in known_flakes else "unconfirmed"
