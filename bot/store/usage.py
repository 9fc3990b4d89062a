"""What the builds of a period cost, and what was spared."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import median

from sqlalchemy import Connection, func, select

from bot.store.builds import HAS_OWN_RESULT, IS_OF_PULL, OF_ITS_PULL, RUN_TIME
from bot.store.reports import Names
from bot.store.schema import builds, events, pulls

# A build that Jenkins started by itself is nearly always a push's.
_CAUSES = {"foreign": "push", "never started": "push", "confirm": "confirmation", "": "unknown"}
_SECONDS = RUN_TIME.label("seconds")
SAVINGS = ("paths", "approval", "outdated")


@dataclass(frozen=True)
class Cost:
    repository: str
    number: int
    job: str
    cause: str
    hours: float


@dataclass(frozen=True)
class Saving:
    builds: int
    hours: float  # an estimate


def costs(connection: Connection, names: Names, since: float) -> list[Cost]:
    """Returns the hours that each build ran since then. A merge group's builds count for its pull request."""
    query = (
        select(*builds.c["repository_id", "number", "job", "origin"], _SECONDS, pulls.c.queued_pull)
        .select_from(builds.outerjoin(pulls, OF_ITS_PULL))
        .where(builds.c.repository_id.in_(names), builds.c.started_at >= since, IS_OF_PULL)
    )
    return [
        Cost(
            names[row.repository_id],
            row.queued_pull or row.number,
            row.job,
            _CAUSES.get(row.origin, row.origin),
            row.seconds / 3600,
        )
        for row in connection.execute(query)
    ]


def savings(connection: Connection, names: Names, since: float) -> dict[str, Saving]:
    """Estimates the builds and hours that were spared, for each reason.

    A build that did not run, or not to its end, would have taken its job's usual time.
    """
    usual = _usual_seconds(connection, names)
    spared = defaultdict[str, list[float]](list)
    counts = Counter[tuple[str, int, str]]()
    columns = events.c["kind", "case", "repository_id", "job"]
    logged = (
        events.c.kind.in_(("spared", "not spared")),
        events.c.at >= since,
        events.c.repository_id.in_(names),
    )
    for row in connection.execute(
        select(*columns, func.count().label("n")).where(*logged).group_by(*columns)
    ):
        counts[row.case, row.repository_id, row.job] += row.n if row.kind == "spared" else -row.n
    for (cause, repository_id, job), count in counts.items():
        spared[cause] += [usual.get((repository_id, job), 0)] * count
    stopped = (builds.c.stopped.in_(("outdated", "closed")), builds.c.started_at >= since)
    query = select(*builds.c["repository_id", "job"], _SECONDS).where(
        *stopped, builds.c.repository_id.in_(names)
    )
    for row in connection.execute(query):
        spared["outdated"].append(max(0, usual.get((row.repository_id, row.job), 0) - row.seconds))
    return {cause: Saving(len(spared[cause]), sum(spared[cause]) / 3600) for cause in SAVINGS}


def _usual_seconds(connection: Connection, names: Names) -> dict[tuple[int, str], float]:
    """Returns the median run time of each job's builds that ran to a result of their own."""
    query = select(*builds.c["repository_id", "job"], _SECONDS).where(
        IS_OF_PULL, builds.c.repository_id.in_(names), HAS_OWN_RESULT
    )
    durations = defaultdict(list)
    for row in connection.execute(query):
        durations[row.repository_id, row.job].append(row.seconds)
    return {job: median(seconds) for job, seconds in durations.items()}
