"""The base branches' builds, and the digests of green logs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Table, and_, delete, insert, select, update

from bot.model.builds import Build
from bot.model.diagnosis import BaseBuild
from bot.model.history import BASE
from bot.store.database import upsert
from bot.store.encoding import DIAGNOSIS
from bot.store.schema import builds, green_logs

MOST_BUILDS = 300  # of one job and branch that are weighed
DIGESTS_KEPT = 3
# The cause is Jenkins' word at first, and the log's once that has been read.
TIMED_OUT = (builds.c.number == BASE) & (builds.c.result == "ABORTED") & (builds.c.cause == "timeout")


@dataclass(frozen=True)
class JobBranch:
    """One job's builds of one branch."""

    repository_id: int
    pipeline: str
    branch: str


def _matching(table: Table, **values: object) -> ColumnElement[bool]:
    """Returns the SQL condition that these columns have these values."""
    return and_(*(table.c[name] == value for name, value in values.items()))


def record(
    connection: Connection, line: JobBranch, job: str, listed: Sequence[Build], now: float
) -> set[str]:
    """Stores a branch's listed builds, and returns the commits whose builds have news.

    A running build that Jenkins has lost is forgotten. The caller holds the lock on base builds.
    """
    oldest = min((build.started_at for build in listed), default=0)
    query = select(*builds.c["id", "build", "started_at", "commit", "result"])
    query = query.where(_matching(builds, **vars(line)))
    rows = connection.execute(query.where((builds.c.started_at >= oldest) | (builds.c.result == "")))
    known = {(row.build, row.started_at): row for row in rows}
    news = set()
    for build in listed:
        commit = build.commit or ""
        result = "" if build.building else build.result
        row = known.pop((build.number, build.started_at), None)
        if row and (row.commit, row.result) == (commit, result):
            continue
        values = {"job": job, "commit": commit, "base_commit": commit, "result": result}
        changes = values | {"url": build.url, "duration": build.duration, "seen_at": now}
        if build.timed_out:
            changes["cause"] = "timeout"
        if row:
            connection.execute(update(builds).where(builds.c.id == row.id).values(changes))
        else:
            key = {"number": BASE, "base": line.branch, "started_at": build.started_at, "build": build.number}
            connection.execute(insert(builds).values(vars(line) | key | changes))
        news.add(commit)
    if lost := {row.id: row.commit for row in known.values() if not row.result}:
        connection.execute(delete(builds).where(builds.c.id.in_(lost)))
    return news.union(lost.values())


def history(connection: Connection, line: JobBranch) -> list[BaseBuild]:
    """Returns one job's recent builds of one branch, oldest first."""
    facts = builds.c["build", "started_at", "duration", "commit", "result", "url"]
    query = select(*facts, *builds.c["diagnosis", "bad_agent", "id", "tests_read"], TIMED_OUT)
    query = query.where(_matching(builds, **vars(line)))
    newest_first = query.order_by(builds.c.started_at.desc(), builds.c.build.desc()).limit(MOST_BUILDS)
    return [_base_build(row) for row in reversed(connection.execute(newest_first).all())]


def _base_build(row: Row[*tuple[Any, ...]]) -> BaseBuild:
    number, started_at, duration, commit, result, url, diagnosis, bad_agent, *rest = row
    build_id, tests_read, timed_out = rest
    explanation = DIAGNOSIS.load(diagnosis).explanation if diagnosis else None
    facts = (number, started_at, duration, commit, result, url)
    return BaseBuild(*facts, explanation, bool(bad_agent), build_id, tests_read, bool(timed_out))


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
