"""Pull requests' finished builds, and why they failed."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, and_, bindparam, case, delete, exists, select, update

from bot.model.attempts import Attempt
from bot.model.diagnosis import Diagnosis
from bot.model.history import BASE
from bot.store import breakages, work
from bot.store.database import upsert
from bot.store.encoding import DIAGNOSIS
from bot.store.pulls import IS_MERGE_GROUP, of_pull
from bot.store.schema import builds, failed_tests, pull_jobs, pulls

MOST_FAILURES = 3000
IS_OF_BASE = builds.c.number == BASE
IS_OF_PULL = builds.c.number != BASE
# A base branch's waits are counted in whole intervals, so they can exceed its duration.
RUN_TIME = case((builds.c.duration > builds.c.waited_for, builds.c.duration - builds.c.waited_for), else_=0.0)
HAS_OWN_RESULT = builds.c.result.in_(("SUCCESS", "FAILURE", "UNSTABLE"))
LOST = "LOST"  # in place of a result
OF_ITS_PULL = and_(pulls.c.repository_id == builds.c.repository_id, pulls.c.number == builds.c.number)
IN_ITS_BUILD = builds.c.id == failed_tests.c.build_id
IS_SHOWN_BY_JOB = and_(
    *(pull_jobs.c[name] == builds.c[name] for name in ("repository_id", "number", "job", "url"))
)
_IS_ON_A_HEAD = and_(pulls.c.is_open, pulls.c.head == builds.c.commit)
_DIAGNOSED = select(builds.c.job, builds.c.build, builds.c.started_at, builds.c.diagnosis).where(
    builds.c.repository_id == bindparam("repository_id"),
    builds.c.number == bindparam("number"),
    builds.c.commit == bindparam("head"),
    builds.c.diagnosis != "",
)


def add(
    connection: Connection, repository_id: int, number: int, base: str, job: str, attempt: Attempt
) -> None:
    """Stores a finished build once. A pass after a failure of the same head is something to learn from."""
    queued_at = attempt.trigger.queued_at
    queued_for = None if queued_at is None else max(0, attempt.started_at - queued_at)
    values = {
        "repository_id": repository_id,
        "number": number,
        "job": job,
        "build": attempt.number,
        "started_at": attempt.started_at,
        "commit": attempt.commit if attempt.confirmed else "",
        "base": "" if attempt.void else base,
        "result": attempt.result or "",
        "url": attempt.url,
        "duration": attempt.end.duration,
        "waited_for": attempt.waited_for_agent,
        "queued_for": queued_for,
        "base_commit": attempt.base_commit,
        "origin": attempt.origin,
        "stopped": attempt.stop.reason if attempt.stop else "",
        "seen_at": 0 if attempt.predates_bot else attempt.end.ended_at,
    }
    if attempt.end.was_lost:
        same = (builds.c.job == job, builds.c.build == attempt.number, builds.c.result == LOST)
        connection.execute(delete(builds).where(of_pull(builds, repository_id, number), *same))
    connection.execute(upsert(connection.dialect.name, builds).on_conflict_do_nothing(), values)
    failed_before = select(builds.c.id).where(
        of_pull(builds, repository_id, number),
        builds.c.job == job,
        builds.c.commit == attempt.commit,
        builds.c.result != "SUCCESS",
    )
    if attempt.passed and connection.execute(failed_before.limit(1)).first():
        ask_to_learn(connection, repository_id, job, attempt.end.ended_at)
    if attempt.passed and attempt.base_commit:
        breakages.ask_to_follow(connection, repository_id, base, attempt.end.ended_at)


def add_lost(connection: Connection, repository_id: int, number: int, job: str, attempt: Attempt) -> None:
    """Stores a build that Jenkins has lost, for the lists. It has no base, so no rule takes it as evidence.

    One that was lost in the queue has the build number 0.
    """
    values = {
        "repository_id": repository_id,
        "number": number,
        "job": job,
        "build": attempt.number or 0,
        "started_at": attempt.started_at or attempt.seen_at,
        "commit": attempt.commit if attempt.confirmed else "",
        "result": LOST,
        "url": attempt.url,
        "duration": attempt.end.duration,
        "waited_for": attempt.waited_for_agent,
        "origin": attempt.origin,
        "stopped": attempt.stop.reason if attempt.stop else "lost",
    }
    connection.execute(upsert(connection.dialect.name, builds).on_conflict_do_nothing(), values)


def ask_to_learn(connection: Connection, repository_id: int, job: str, now: float) -> None:
    """Has the job's history searched for flakes, since it has changed."""
    work.wake(connection, work.Key("flakes", repository_id, subject=job), now)


def ask_to_judge_again(connection: Connection, repository_id: int, now: float) -> None:
    """Has the repository's failures judged again, since something new is known."""
    work.wake(connection, work.Key("blame", repository_id), now)


def find(connection: Connection, repository_id: int, number: int, job: str, build: int) -> Row[Any] | None:
    """Returns the row of a pull request's build, and the newest one if its number was used again."""
    query = select(builds).where(
        of_pull(builds, repository_id, number), builds.c.job == job, builds.c.build == build
    )
    return connection.execute(query.order_by(builds.c.started_at.desc()).limit(1)).first()


def diagnoses(
    connection: Connection, repository_id: int, number: int, head: str
) -> dict[tuple[str, int, float], Diagnosis]:
    """Returns the diagnoses of the head's builds, by job, number and start."""
    rows = connection.execute(_DIAGNOSED, {"repository_id": repository_id, "number": number, "head": head})
    return {(row.job, row.build, row.started_at): DIAGNOSIS.load(row.diagnosis) for row in rows}


def store_diagnosis(connection: Connection, build_id: int, diagnosis: Diagnosis) -> None:
    """Stores a build's diagnosis."""
    values = {
        "diagnosis": DIAGNOSIS.dump(diagnosis),
        "cause": diagnosis.cause,
        "inherited": diagnosis.inherited,
    }
    connection.execute(update(builds).where(builds.c.id == build_id).values(values))


def failures(connection: Connection, repository_id: int, *conditions: ColumnElement[bool]) -> list[Row[Any]]:
    """Returns builds, newest first, with `author`, `is_merge_group` and `is_current` (on an open head)."""
    facts = (pulls.c.author, IS_MERGE_GROUP.label("is_merge_group"), _IS_ON_A_HEAD.label("is_current"))
    query = select(builds, *facts).join(pulls, OF_ITS_PULL)
    query = query.where(builds.c.repository_id == repository_id, *conditions)
    return list(connection.execute(query.order_by(builds.c.seen_at.desc()).limit(MOST_FAILURES)))


def open_failures(
    connection: Connection, repository_id: int, *conditions: ColumnElement[bool]
) -> list[Row[Any]]:
    """Returns the failed builds that a job's status now shows."""
    shown = select(pull_jobs.c.number).where(pull_jobs.c.repository_id == repository_id, pull_jobs.c.failed)
    still_red = exists().where(IS_SHOWN_BY_JOB, pull_jobs.c.failed)
    return failures(
        connection, repository_id, builds.c.number.in_(shown), still_red, _IS_ON_A_HEAD, *conditions
    )


def open_failures_against(
    connection: Connection, repository_id: int, branch: str, jobs: Collection[str]
) -> list[Row[Any]]:
    """Returns the failed builds that these jobs' statuses now show on the branch's pull requests."""
    return open_failures(connection, repository_id, builds.c.base == branch, builds.c.job.in_(jobs))


def pulls_merged_with(
    connection: Connection, repository_id: int, job: str, commits: Collection[str]
) -> list[int]:
    """Returns the open pull requests whose head this job has built on top of one of these commits."""
    query = select(builds.c.number).distinct().join(pulls, OF_ITS_PULL).order_by(builds.c.number)
    merged = (builds.c.job == job, builds.c.base_commit.in_(commits), builds.c.base_commit != "")
    query = query.where(builds.c.repository_id == repository_id, _IS_ON_A_HEAD, *merged)
    return list(connection.execute(query).scalars())


def shows(*conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    """Returns the condition on `pull_jobs` that its status is that of such a build."""
    return exists().where(IS_SHOWN_BY_JOB, *conditions).correlate(pull_jobs)


def known_tests(connection: Connection, repository_id: int) -> frozenset[str]:
    """Returns the names of the tests that have been seen to fail."""
    query = select(failed_tests.c.name).distinct().join(builds, IN_ITS_BUILD)
    return frozenset(connection.execute(query.where(builds.c.repository_id == repository_id)).scalars())


def last_green(connection: Connection, repository_id: int, job: str) -> str | None:
    """Returns the address of the job's newest green build of any pull request."""
    green = (builds.c.repository_id == repository_id, builds.c.job == job, builds.c.result == "SUCCESS")
    return connection.execute(
        select(builds.c.url).where(*green, IS_OF_PULL).order_by(builds.c.started_at.desc()).limit(1)
    ).scalar()
