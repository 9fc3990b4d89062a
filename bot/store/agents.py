"""Which agents ran which builds, and the agents that were found bad."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, Row, func, select, update

from bot.core.blame.parts import parts
from bot.model.agents import PlacedBuild, Placement
from bot.store.builds import IS_OF_BASE, IS_OF_PULL, OF_ITS_PULL
from bot.store.database import upsert
from bot.store.encoding import explanation_in
from bot.store.repositories import Project
from bot.store.schema import bad_agents, builds, pulls
from bot.triage.result import Explanation

MOST_RUNS = 1500
IN_USE = ("online", "sending")
_RUN = ("id", "repository_id", "url", "result", "started_at", "duration", "seen_at", "agents", "agent_source")


def place(connection: Connection, build_id: int, placement: Placement) -> None:
    """Stores on which agents a build ran."""
    values = {"agents": "\n".join(placement.agents), "agent_source": placement.source}
    connection.execute(update(builds).where(builds.c.id == build_id).values(values))


def failures_on(connection: Connection, agent: str, since: float) -> int:
    """Counts the pull requests' builds that have failed on this agent since then."""
    failed = (builds.c.seen_at > since, builds.c.agents == agent, builds.c.result != "SUCCESS")
    return connection.execute(select(func.count()).where(*failed, IS_OF_PULL)).scalar_one()


def runs(
    connection: Connection, projects: Sequence[Project], since: float, unstored: Mapping[int, Explanation]
) -> list[PlacedBuild]:
    """Returns the recent passes, and the failures that the base does not account for, oldest first.

    `unstored` has the explanations of builds that are being diagnosed, by their ids.
    """
    pipelines = {(each.id, job.name): job.pipeline for each in projects for job in each.config.jobs.values()}
    counts = (builds.c.result == "SUCCESS") | ((builds.c.agents != "") & ~builds.c.inherited)
    of_pulls = select(*builds.c[(*_RUN, "job", "diagnosis")], pulls.c.author).join(pulls, OF_ITS_PULL)
    of_pulls = of_pulls.where(builds.c.seen_at > since, counts).order_by(builds.c.seen_at.desc())
    found = []
    for row in connection.execute(of_pulls.limit(MOST_RUNS)):
        explanation = explanation_in(row.diagnosis) or unstored.get(row.id)
        if pipeline := pipelines.get((row.repository_id, row.job)):
            found.append(_run(row, pipeline, row.author, explanation))
    green = (IS_OF_BASE, builds.c.seen_at > since, builds.c.result == "SUCCESS")
    of_bases = select(*builds.c[(*_RUN, "pipeline")]).where(*green).order_by(builds.c.seen_at.desc())
    found += [_run(row, row.pipeline, "", None) for row in connection.execute(of_bases.limit(MOST_RUNS))]
    return sorted(found, key=lambda run: run.ended_at)


def _run(
    row: Row[*tuple[Any, ...]], pipeline: str, author: str, explanation: Explanation | None
) -> PlacedBuild:
    """Builds the evidence about agents from a build's row."""
    symptoms = set(parts(explanation)) if explanation else set()
    if explanation and explanation.cause == "infrastructure":
        symptoms.add(explanation.reason)
    return PlacedBuild(
        id=row.id,
        repository_id=row.repository_id,
        job=pipeline,
        url=row.url,
        author=author,
        passed=row.result == "SUCCESS",
        started_at=row.started_at,
        ended_at=row.started_at + row.duration,
        seen_at=row.seen_at,
        agents=tuple(row.agents.splitlines()),
        source=row.agent_source,
        symptoms=frozenset(symptoms),
        cause=explanation.cause if explanation else "",
    )


def mark_victims(connection: Connection, agent: str, victims: Collection[PlacedBuild]) -> int:
    """Marks these builds as failed through the agent, and returns how many were not marked yet.

    Such a failure says nothing of its tests or of the base.
    """
    new = (builds.c.id.in_([run.id for run in victims]), builds.c.bad_agent == "")
    marked = connection.execute(update(builds).where(*new).values(bad_agent=agent)).rowcount
    of_bases = update(builds).where(
        IS_OF_BASE,
        builds.c.agents == agent,
        builds.c.pipeline.in_({run.job for run in victims}),
        builds.c.started_at + builds.c.duration >= min(run.ended_at for run in victims),
        builds.c.result != "SUCCESS",
        builds.c.bad_agent == "",
    )
    return marked + connection.execute(of_bases.values(bad_agent=agent)).rowcount


def known(connection: Connection) -> dict[str, Row[Any]]:
    """Returns every agent that was ever found bad, by name. Its `state` is empty once that is over."""
    return {row.name: row for row in connection.execute(select(bad_agents).order_by(bad_agents.c.name))}


def put(connection: Connection, name: str, repository_id: int, **values: object) -> None:
    """Sets these columns of a bad agent's row, and adds the row if need be."""
    values["repository_id"] = repository_id
    statement = upsert(connection.dialect.name, bad_agents).values(name=name, **values)
    connection.execute(statement.on_conflict_do_update(index_elements=["name"], set_=values))


def used_by(connection: Connection, repository_id: int, job: str, since: float) -> set[str]:
    """Returns the agents on which the job's builds are known to have failed since then."""
    query = select(builds.c.agents).where(builds.c.repository_id == repository_id, builds.c.job == job)
    query = query.where(builds.c.started_at >= since, builds.c.result != "SUCCESS", builds.c.agents != "")
    return {listed.partition("\n")[0] for listed in connection.execute(query.distinct()).scalars()}
