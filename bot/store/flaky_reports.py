"""Reports on single tests: each one's failures, and the quarantines with how long their tests were quiet."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection, func, select

from bot.core.blame.flakes import WITNESS_COUNTS_FOR, is_known_flaky
from bot.core.quarantine import in_force
from bot.model.history import TestFailure
from bot.model.quarantine import DAY, Quarantine, identity, name_covers
from bot.model.withholding import without_parameters
from bot.store import failures, quarantines
from bot.store.builds import IN_ITS_BUILD
from bot.store.history import Flaky
from bot.store.repositories import Project
from bot.store.schema import builds, failed_tests

QUIET_AFTER = 14 * DAY
MOST_CASES = 200  # of one test, the latest to fail first


@dataclass(frozen=True)
class QuarantineReport:
    """A quarantine that is in force."""

    repository: str
    quarantine: Quarantine
    last_failed_at: float  # 0 if the history has no failure of its test
    quiet: bool  # its test has not failed for `QUIET_AFTER`


@dataclass(frozen=True)
class FailureReport:
    """One failure of one case of a test."""

    repository: str
    test: str
    failure: TestFailure
    is_agent_from_jenkins: bool  # and not from the log


@dataclass(frozen=True)
class TestReport:
    """All that is known of one test, or of all cases of one."""

    failures: list[FailureReport]  # newest first
    quarantines: list[QuarantineReport]  # of it, or of any of its cases
    hours: float  # that the builds ran which it failed by chance
    known: bool  # it is known flaky
    last_failed_at: float
    quiet: bool


def last_failures(connection: Connection, repository_id: int) -> dict[str, float]:
    """Returns when each test last failed, in any build of the history."""
    query = select(failed_tests.c.name, func.max(builds.c.started_at).label("at"))
    query = query.join_from(failed_tests, builds, IN_ITS_BUILD)
    query = query.where(builds.c.repository_id == repository_id).group_by(failed_tests.c.name)
    return {row.name: row.at for row in connection.execute(query)}


def with_quarantines(
    connection: Connection, projects: Sequence[Project], ranking: Sequence[Flaky], now: float
) -> tuple[list[Flaky], list[QuarantineReport]]:
    """Returns the tests with their quarantine and quiet, and all quarantines, the next to end first."""
    last = {project.config.name: _by_identity(last_failures(connection, project.id)) for project in projects}
    active = [
        each for project in projects for each in _active(connection, project, last[project.config.name], now)
    ]

    def completed(test: Flaky) -> Flaky:
        own = (each.quarantine for each in active if each.repository == test.repository)
        ends_at = max((each.ends_at for each in own if each.covers(test.name)), default=None)
        failed_at = _latest(last[test.repository], test.name)
        return replace(test, quarantine_ends_at=ends_at, quiet=_is_quiet(failed_at, now))

    return list(map(completed, ranking)), sorted(active, key=lambda each: each.quarantine.ends_at)


def of_test(
    connection: Connection, project: Project, name: str, since: float, now: float, *, whole: bool
) -> TestReport:
    """Reports on the tests that the name covers. `whole` adds all whose public name it is."""

    def is_meant(test: str) -> bool:
        return name_covers(name, test) or (whole and without_parameters(test) == name)

    last = last_failures(connection, project.id)
    cases = sorted(filter(is_meant, last), key=lambda test: -last[test])[:MOST_CASES]
    by_case = failures.of_tests(connection, project.id, cases, since)
    named = _with_agents_from_jenkins(connection, project.id, cases, since)
    found = [
        FailureReport(project.config.name, test, failure, failure.build_id in named)
        for test, each in by_case.items()
        for failure in each
    ]
    wasted = (each.failure for each in found if each.failure.is_witness and not each.failure.was_retried)
    recent = (
        [each for each in case if each.started_at >= now - WITNESS_COUNTS_FOR] for case in by_case.values()
    )
    failed_at = last[cases[0]] if cases else 0
    return TestReport(
        failures=sorted(found, key=lambda each: -each.failure.started_at),
        quarantines=[
            each
            for each in _active(connection, project, _by_identity(last), now)
            if each.quarantine.covers(name) or is_meant(each.quarantine.test)
        ],
        hours=sum({each.build_id: each.duration for each in wasted}.values()) / 3600,
        known=any(map(is_known_flaky, recent)),
        last_failed_at=failed_at,
        quiet=_is_quiet(failed_at, now),
    )


def _active(
    connection: Connection, project: Project, last: Mapping[str, float], now: float
) -> list[QuarantineReport]:
    reports = []
    for each in in_force(quarantines.load(connection, project.id), project.config, now):
        failed_at = _latest(last, each.test)
        reports.append(QuarantineReport(project.config.name, each, failed_at, _is_quiet(failed_at, now)))
    return reports


def _by_identity(last: Mapping[str, float]) -> dict[str, float]:
    """Joins the spellings of each test, and keeps the later time."""
    return {identity(test): last[test] for test in sorted(last, key=lambda test: last[test])}


def _latest(last: Mapping[str, float], name: str) -> float:
    """Returns when any test that the name covers last failed, or 0. `last` is by identity."""
    start = identity(name)
    return max(
        (at for test, at in last.items() if test.startswith(start) and name_covers(name, test)), default=0
    )


def _is_quiet(failed_at: float, now: float) -> bool:
    return 0 < failed_at <= now - QUIET_AFTER


def _with_agents_from_jenkins(
    connection: Connection, repository_id: int, tests: Sequence[str], since: float
) -> set[int]:
    """Returns the builds in which these tests failed, and whose agent Jenkins itself has named."""
    query = select(builds.c.id).join_from(failed_tests, builds, IN_ITS_BUILD)
    query = query.where(builds.c.repository_id == repository_id, builds.c.started_at >= since)
    query = query.where(builds.c.agent_source == "jenkins", failed_tests.c.name.in_(tests))
    return set(connection.execute(query).scalars())
