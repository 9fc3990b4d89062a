"""The base branches' builds, and the digests of green logs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Table, and_, delete, insert, select, update

from bot.model.builds import Build
from bot.model.diagnosis import BaseBuild
from bot.model.history import BASE
from bot.store.builds import IS_OF_BASE
from bot.store.database import upsert
from bot.store.encoding import explanation_in
from bot.store.schema import builds, green_logs

MOST_BUILDS = 300  # of one job and branch that are weighed
DIGESTS_KEPT = 3
# Jenkins calls a build that ran out of time aborted. `record` gives it the cause "timeout", so that its log
# is read as a failure's is. The diagnosis then replaces that cause: if the log shows another one, such as a
# lost agent, or cannot be read, the build is merely aborted again.
TIMED_OUT = IS_OF_BASE & (builds.c.result == "ABORTED") & (builds.c.cause == "timeout")
_BASE_BUILDS = select(
    *builds.c["id", "build", "started_at", "duration", "commit", "result", "url"],
    *builds.c["diagnosis", "bad_agent", "tests_read"],
    TIMED_OUT.label("timed_out"),
)


@dataclass(frozen=True)
class JobBranch:
    """Names one pipeline's builds of one base branch. Its fields are columns of `builds`."""

    repository_id: int
    pipeline: str
    branch: str


def _matching(table: Table, **values: object) -> ColumnElement[bool]:
    """Returns the SQL condition that these columns have these values."""
    return and_(*(table.c[name] == value for name, value in values.items()))


def _is_of(job_branch: JobBranch) -> ColumnElement[bool]:
    """Returns the condition that a build is of this pipeline and branch."""
    return _matching(builds, **vars(job_branch))


def record(
    connection: Connection, job_branch: JobBranch, job: str, listed: Sequence[Build], now: float
) -> set[str]:
    """Stores a branch's listed builds, and returns the commits whose builds have news.

    A running build that Jenkins has lost is forgotten. The caller has taken the lock on base builds.
    """
    oldest = min((build.started_at for build in listed), default=0)
    is_listed_or_running = (builds.c.started_at >= oldest) | (builds.c.result == "")
    query = select(*builds.c["id", "build", "started_at", "commit", "result"])
    rows = connection.execute(query.where(_is_of(job_branch), is_listed_or_running))
    known = {(row.build, row.started_at): row for row in rows}
    news = set()
    for build in listed:
        commit = build.commit or ""
        result = "" if build.building else build.result
        row = known.pop((build.number, build.started_at), None)
        if row and row.commit == commit and row.result == result:
            continue
        if row and row.result and not result:
            continue  # another task has stored a newer list meanwhile
        values = {
            "job": job,
            "commit": commit,
            "base_commit": commit,
            "result": result,
            "url": build.url,
            "duration": build.duration,
            "seen_at": now,
        }
        if build.timed_out:
            values["cause"] = "timeout"
        if row:
            connection.execute(update(builds).where(builds.c.id == row.id).values(values))
        else:
            key = {
                "number": BASE,
                "base": job_branch.branch,
                "started_at": build.started_at,
                "build": build.number,
            }
            connection.execute(insert(builds).values(vars(job_branch) | key | values))
        news.add(commit)
    if lost := {row.id: row.commit for row in known.values() if not row.result}:
        connection.execute(delete(builds).where(builds.c.id.in_(lost)))
    return news.union(lost.values())


def add_wait(connection: Connection, job_branch: JobBranch, build: int, seconds: float) -> None:
    """Adds to the time that a running build has waited for an agent."""
    running = update(builds).where(_is_of(job_branch), builds.c.build == build, builds.c.result == "")
    connection.execute(running.values(waited_for=builds.c.waited_for + seconds))


def history(connection: Connection, job_branch: JobBranch) -> list[BaseBuild]:
    """Returns one job's recent builds of one branch, oldest first."""
    query = _BASE_BUILDS.where(_is_of(job_branch))
    newest_first = query.order_by(builds.c.started_at.desc(), builds.c.build.desc()).limit(MOST_BUILDS)
    return [_base_build(row) for row in reversed(connection.execute(newest_first).all())]


def _base_build(row: Row[*tuple[Any, ...]]) -> BaseBuild:
    return BaseBuild(
        number=row.build,
        started_at=row.started_at,
        duration=row.duration,
        commit=row.commit,
        result=row.result,
        url=row.url,
        explanation=explanation_in(row.diagnosis),
        on_bad_agent=bool(row.bad_agent),
        id=row.id,
        tests_read=row.tests_read,
        timed_out=bool(row.timed_out),
    )


def digests(connection: Connection, repository_id: int, pipeline: str) -> Sequence[Row[Any]]:
    """Returns the digests of the pipeline's green logs, newest first."""
    query = select(green_logs).where(_matching(green_logs, repository_id=repository_id, pipeline=pipeline))
    return connection.execute(query.order_by(green_logs.c.read_at.desc())).all()


def add_digest(
    connection: Connection, repository_id: int, pipeline: str, url: str, digest: bytes, now: float
) -> None:
    """Stores the digest of a green log, and drops the oldest beyond the few that are kept."""
    key = {"repository_id": repository_id, "pipeline": pipeline}
    statement = upsert(connection.dialect.name, green_logs).on_conflict_do_nothing()
    connection.execute(statement, key | {"url": url, "digest": digest, "read_at": now})
    old = [row.url for row in digests(connection, repository_id, pipeline)[DIGESTS_KEPT:]]
    connection.execute(delete(green_logs).where(_matching(green_logs, **key), green_logs.c.url.in_(old)))
