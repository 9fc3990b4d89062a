"""The tests that failed in each build, what became of each failure, and a job's history for the rules."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from sqlalchemy import Connection, Row, case, exists, func, select, update

from bot.core.blame.history import JobHistory
from bot.model.history import FailedTest, RecordedBuild, ReportedTests, Sequel, TestFailure
from bot.store.bases import TIMED_OUT
from bot.store.builds import HAS_OWN_RESULT, IN_ITS_BUILD, OF_ITS_PULL, RUN_TIME
from bot.store.database import upsert
from bot.store.encoding import explanation_in
from bot.store.merge_groups import FIRST_NUMBER
from bot.store.pulls import IS_MERGE_GROUP
from bot.store.schema import builds, failed_tests
from bot.triage.result import Explanation

MOST_BUILDS = 3000  # of one job that are weighed
MOST_FAILURES_OF_A_TEST = 300
# A report's passes are kept only for the tests that failed in the job so recently, and only so many.
PASSES_MATTER_FOR = 7 * 86400
MOST_PASSES = 100
_CHUNK = 500
_IS_OF_MERGE_GROUP = exists().where(OF_ITS_PULL, IS_MERGE_GROUP)


def add_tests(
    connection: Connection,
    build_id: int,
    explanation: Explanation | None,
    reported: ReportedTests,
    touched: Collection[str] | None,
) -> None:
    """Stores which tests failed in a build and how, and which of those that failed lately passed in it.

    `touched` has the tests whose files the pull request changes, and is None where that is unknown.
    """
    tests = explanation.tests if explanation and explanation.cause != "infrastructure" else ()
    own_errors = dict(explanation.errors) if explanation else {}
    errors = reported.retried | {name: own_errors.get(name, "") for name in tests}
    rows = [
        {
            "build_id": build_id,
            "name": name,
            "error": error,
            "touched": None if touched is None else name in touched,
            "retried": name not in tests,
        }
        for name, error in errors.items()
    ]
    if rows:
        connection.execute(upsert(connection.dialect.name, failed_tests).on_conflict_do_nothing(), rows)
    passed = []
    if explanation and has_reliable_passes(explanation):
        passed = [name for name in _failed_lately(connection, build_id) if name in reported.passed]
    values = {"passed_tests": "\n".join(passed[:MOST_PASSES]), "tests_read": True}
    connection.execute(update(builds).where(builds.c.id == build_id).values(values))


def has_reliable_passes(explanation: Explanation) -> bool:
    """Whether a pass in a red build's report counts.

    A branch that broke off may be the very one in which the test fails, while it passes in the others.
    """
    return {explanation.cause, *(each.cause for each in explanation.branches[1:])} == {"test"}


def add_passes(connection: Connection, build_id: int, tests: Sequence[str]) -> None:
    """Adds to the tests that are known to have passed in a red build."""
    this = builds.c.id == build_id
    known = connection.execute(select(builds.c.passed_tests).where(this)).scalar() or ""
    passed = dict.fromkeys([*known.splitlines(), *tests])
    connection.execute(update(builds).where(this).values(passed_tests="\n".join(passed)))


def _failed_lately(connection: Connection, build_id: int) -> list[str]:
    """Returns the tests that have lately failed in this build's job, the latest first."""
    build = connection.execute(select(builds).where(builds.c.id == build_id)).first()
    if build is None:
        return []
    query = (
        select(failed_tests.c.name)
        .join(builds, IN_ITS_BUILD)
        .where(builds.c.repository_id == build.repository_id, builds.c.job == build.job)
        .where(builds.c.started_at > build.started_at - PASSES_MATTER_FOR)
        .group_by(failed_tests.c.name)
        .order_by(func.max(builds.c.started_at).desc(), failed_tests.c.name)
    )
    return list(connection.execute(query).scalars())


def job_history(connection: Connection, repository_id: int, job: str) -> JobHistory:
    """Returns the job's newest builds that ran to a result of their own on a known commit."""
    of_job = (builds.c.repository_id == repository_id, builds.c.job == job)
    columns = builds.c["id", "number", "commit", "base", "base_commit", "started_at", "url"]
    query = select(*columns, *builds.c["result", "passed_tests", "bad_agent"]).where(
        *of_job,
        HAS_OWN_RESULT | TIMED_OUT,
        (builds.c.stopped == "") | (builds.c.result == "SUCCESS"),
        builds.c.commit != "",
        builds.c.base != "",
    )
    rows = connection.execute(query.order_by(builds.c.started_at.desc()).limit(MOST_BUILDS)).all()
    tests = defaultdict[int, dict[str, FailedTest]](dict)
    failed = select(*failed_tests.c["build_id", "name", "error", "touched", "retried"])
    failed = failed.join(builds, IN_ITS_BUILD)
    since = rows[-1].started_at if rows else 0
    for test in connection.execute(failed.where(*of_job, builds.c.started_at >= since)):
        tests[test.build_id][test.name] = FailedTest(test.error, test.touched, test.retried)
    return JobHistory(_recorded(row, tests[row.id]) for row in rows)


def branch_history(
    connection: Connection, repository_id: int, job: str, branch: str, explained_since: float
) -> list[RecordedBuild]:
    """Returns the job's builds of a base branch and of its pull requests, oldest first.

    Those that failed since then come with their explanations.
    """
    query = select(builds.c.id, builds.c.diagnosis).where(
        builds.c.repository_id == repository_id,
        builds.c.job == job,
        builds.c.base == branch,
        builds.c.started_at >= explained_since,
        builds.c.diagnosis != "",
    )
    rows = connection.execute(query.order_by(builds.c.started_at.desc()).limit(MOST_BUILDS))
    explanations = {row.id: explanation_in(row.diagnosis) for row in rows}
    return [
        replace(build, explanation=explanations[build.id]) if build.id in explanations else build
        for build in job_history(connection, repository_id, job).builds
        if build.base == branch and build.number < FIRST_NUMBER  # a merge group has others' changes in it
    ]


def _recorded(row: Row[*tuple[Any, ...]], tests: Mapping[str, FailedTest]) -> RecordedBuild:
    return RecordedBuild(
        id=row.id,
        number=row.number,
        head=row.commit,
        base=row.base,
        base_commit=row.base_commit,
        started_at=row.started_at,
        url=row.url,
        passed=row.result == "SUCCESS",
        failed_tests=tests,
        passed_tests=frozenset(row.passed_tests.splitlines()),
        on_bad_agent=bool(row.bad_agent),
    )


def store_sequels(
    connection: Connection, of_builds: Mapping[int, Sequel], of_tests: Mapping[tuple[int, str], Sequel]
) -> bool:
    """Stores what became of these failed builds and tests, for queries. Returns whether a test's changed."""
    ids = sorted({*of_builds, *(build_id for build_id, _ in of_tests)})
    has_news = False
    for start in range(0, len(ids), _CHUNK):
        chunk = ids[start : start + _CHUNK]
        query = select(*builds.c["id", "passed_url", "flaky"]).where(builds.c.id.in_(chunk))
        for row in connection.execute(query).all():
            if (sequel := of_builds.get(row.id)) and sequel != Sequel(row.passed_url, row.flaky):
                connection.execute(update(builds).where(builds.c.id == row.id).values(_columns(sequel)))
        query = select(*failed_tests.c["build_id", "name", "passed_url", "flaky"])
        for row in connection.execute(query.where(failed_tests.c.build_id.in_(chunk))).all():
            sequel = of_tests.get((row.build_id, row.name))
            if sequel and sequel != Sequel(row.passed_url, row.flaky):
                this = (failed_tests.c.build_id == row.build_id, failed_tests.c.name == row.name)
                connection.execute(update(failed_tests).where(*this).values(_columns(sequel)))
                has_news = True
    return has_news


def _columns(sequel: Sequel) -> dict[str, object]:
    return {"passed_url": sequel.passed_url, "flaky": sequel.is_witness}


def of_tests(
    connection: Connection, repository_id: int, tests: Collection[str], since: float
) -> dict[str, list[TestFailure]]:
    """Returns each test's failures since then, newest first, without bad agents' and merge groups'."""
    is_witness = failed_tests.c.flaky & (failed_tests.c.passed_url != "")  # without a pass there is no proof
    diagnosis_of_witness = case(
        (failed_tests.c.flaky & ~failed_tests.c.retried, builds.c.diagnosis), else_=""
    )
    query = (
        select(
            *builds.c["id", "number", "job", "base", "commit", "url", "started_at", "agents", "result"],
            *failed_tests.c["name", "error", "passed_url", "retried"],
            RUN_TIME.label("run_time"),
            is_witness.label("is_witness"),
            diagnosis_of_witness.label("diagnosis"),
        )
        # The sums have SQLite start from the tests' names, and not read every build of the repository.
        .join_from(failed_tests, builds, builds.c.id == failed_tests.c.build_id + 0)
        .where(builds.c.repository_id + 0 == repository_id, builds.c.started_at + 0 >= since)
        .where(builds.c.bad_agent == "", ~_IS_OF_MERGE_GROUP)
        .order_by(builds.c.started_at.desc(), builds.c.id.desc())
    )
    found = defaultdict[str, list[TestFailure]](list)
    names = sorted(tests)
    shown_beside = cache(_shown_beside)
    for start in range(0, len(names), _CHUNK):
        rows = connection.execute(query.where(failed_tests.c.name.in_(names[start : start + _CHUNK])))
        for row in rows:
            if len(found[row.name]) < MOST_FAILURES_OF_A_TEST:
                found[row.name].append(_test_failure(row, shown_beside(row.diagnosis)))
    return dict(found)


def _test_failure(row: Row[*tuple[Any, ...]], beside: tuple[str, ...]) -> TestFailure:
    return TestFailure(
        build_id=row.id,
        number=row.number,
        job=row.job,
        base=row.base,
        head=row.commit,
        url=row.url,
        started_at=row.started_at,
        duration=row.run_time,
        agent=row.agents,
        error=row.error,
        passed_url=row.passed_url,
        is_witness=row.is_witness,
        was_retried=row.retried,
        result=row.result,
        beside=beside,
    )


def _shown_beside(diagnosis: str) -> tuple[str, ...]:
    """Returns the signatures and other errors in a stored diagnosis."""
    explanation = explanation_in(diagnosis)
    return (*explanation.signatures, *explanation.other_errors) if explanation else ()
