"""Finding bad agents, following them until they are well or gone, and taking them offline where allowed."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, Row

from bot.core.blame.agents import FAILURES, Suspicion, last_of_its_label, passes_since, suspicions
from bot.jenkins import steps
from bot.jenkins.computers import read_computers, take_offline
from bot.jenkins.http import JenkinsError
from bot.model.agents import AgentState, Computer, PlacedBuild, Placement
from bot.service.runtime.context import Bot
from bot.service.tasks.blame import base_builds
from bot.service.tasks.blame.explaining import take_spare_read
from bot.settings.jobpaths import build_in
from bot.store import agents, builds, incidents, repositories, work
from bot.store.work import Key, Lease
from bot.triage.result import Explanation

BAD_AGENT = "bad agent"
REMEMBERED_FOR = 7 * 86400
POLL_EVERY_INTERVALS = 2
PAUSE_AFTER_REFUSAL = 15 * 60  # an operator may grant the permission meanwhile

log = logging.getLogger(__name__)


def consider_failure(bot: Bot, agent: str, unstored: Mapping[int, Explanation]) -> None:
    """Marks proven bad agents and wakes their task, if this agent has failed often enough."""
    with bot.database.read() as connection:
        if agents.failures_on(connection, agent, bot.now() - REMEMBERED_FOR) < FAILURES:
            return
    _, suspected = _investigate(bot, unstored)
    if suspected:
        with bot.database.write() as connection:
            work.wake(connection, Key("agents"), bot.now())


def watch_agents(bot: Bot, lease: Lease) -> float | None:
    """Marks, clears and takes offline bad agents. Returns when to run again, or None if none is left."""
    with bot.database.read() as connection:
        were_bad = {row.name for row in agents.known(connection).values() if row.state}
    runs, suspected = _investigate(bot, {})
    # One that a diagnosis has marked meanwhile would seem well by these builds. It waits for the next round.
    weighed = were_bad | suspected
    with bot.database.read() as connection:
        bad = [row for row in agents.known(connection).values() if row.state and row.name in weighed]
    if bad:
        computers = _computers(bot)
        for row in bad:
            state = row.state if computers is None else _state(row.state, computers.get(row.name))
            _follow(bot, row, state, runs, row.name in suspected)
        _take_offline(bot, lease, computers or {})
    return bot.now() + POLL_EVERY_INTERVALS * bot.settings.watchdog.interval if bad or suspected else None


def _computers(bot: Bot) -> dict[str, Computer] | None:
    """Reads the agents from Jenkins. None means that it did not say, and not that they are gone."""
    try:
        return read_computers(bot.jenkins)
    except JenkinsError as error:
        log.warning("The agents cannot be read: %s", error)
        return None


def _investigate(bot: Bot, unstored: Mapping[int, Explanation]) -> tuple[list[PlacedBuild], set[str]]:
    """Marks the agents that are proven bad. Returns the recent builds, and the agents under suspicion.

    A pass's agents cost requests, so they are looked up only where they can settle something.
    """
    projects = bot.projects()
    while True:
        with bot.database.read() as connection:
            runs = agents.runs(connection, projects, bot.now() - REMEMBERED_FOR, unstored)
            known = agents.known(connection)
        found = list(suspicions(runs, {name: row.cleared_at for name, row in known.items()}))
        wanted = [run for suspicion in found for run in suspicion.to_look_up]
        for row in known.values():
            if row.state == "online":
                wanted += [run for run in _recoveries(row, runs) if not run.is_looked_up]
        if not (wanted and take_spare_read(bot) and _look_up(bot, wanted[0])):
            break
    for suspicion in found:
        is_bad_already = suspicion.agent in known and known[suspicion.agent].state
        if suspicion.is_proven or (is_bad_already and _fails_as_before(known[suspicion.agent], suspicion)):
            with bot.database.write() as connection:
                _mark_bad(bot, connection, suspicion)
    return runs, {suspicion.agent for suspicion in found}


def _recoveries(agent: Row[Any], runs: Sequence[PlacedBuild]) -> list[PlacedBuild]:
    """Returns the later passes that would show a bad agent to be well, if they ran on it."""
    return passes_since(runs, agent.jobs.splitlines(), agent.failed_at)


def _fails_as_before(agent: Row[Any], suspicion: Suspicion) -> bool:
    """Whether these failures continue those for which the agent was marked bad."""
    return suspicion.failures[0].ended_at <= agent.failed_at and all(
        run.job in agent.jobs.splitlines() for run in suspicion.failures
    )


def _look_up(bot: Bot, run: PlacedBuild) -> bool:
    """Reads and stores where a build ran. Returns False if Jenkins cannot be asked now."""
    placement = Placement((), "console")
    try:
        if build := build_in(run.url):
            placement = steps.read_placement(bot.jenkins, *build)
    except JenkinsError as error:
        log.warning("The agents of %s cannot be read: %s", run.url, error)
        if error.is_outage:
            return False
    with bot.database.write() as connection:
        agents.place(connection, run.id, placement)
    return True


def _mark_bad(bot: Bot, connection: Connection, suspicion: Suspicion) -> None:
    """Stores the agent as bad, begins its incident, and has its victims judged again."""
    work.lock_several(connection)
    name = suspicion.agent
    victims = suspicion.victims
    last = suspicion.failures[-1]
    row = agents.known(connection).get(name)
    if row and row.cleared_at >= last.seen_at:
        return
    earlier = row if row and row.state else None
    live = {project.id for project in bot.live_repositories(connection)}
    is_live = all(run.repository_id in live for run in suspicion.failures)
    jobs = {run.job for run in victims}.union(earlier.jobs.splitlines() if earlier else ())
    agents.put(
        connection,
        name,
        earlier.repository_id if earlier else last.repository_id,
        state=earlier.state if earlier else "online",
        jobs="\n".join(sorted(jobs)),
        failed_at=max(last.ended_at, earlier.failed_at if earlier else 0),
        seen_at=max(last.seen_at, earlier.seen_at if earlier else 0),
        verified=(suspicion.is_verified and is_live) or bool(earlier and earlier.verified),
    )
    if earlier is None:
        authors = len({run.author for run in suspicion.failures})
        text = (
            f"Agent {name} failed {len(suspicion.failures)} builds in a row, of {authors} authors, "
            f"while {', '.join(sorted(jobs)[:3])} passed elsewhere ({last.url})"
        )
        incidents.begin(connection, BAD_AGENT, text, bot.now(), f"{BAD_AGENT} {name}", last.repository_id)
    if agents.mark_victims(connection, name, victims):
        _ask_to_judge_again(bot, connection)
        for project in repositories.projects(connection, bot.settings.repositories):
            for job in project.config.jobs.values():
                if project.id and job.pipeline in jobs:
                    builds.ask_to_learn(connection, project.id, job.name, bot.now())
            for branch, job in base_builds.watched(connection, project):
                if job.pipeline in jobs:
                    work.wake(connection, base_builds.key(project.id, branch, job.name), bot.now())


def _ask_to_judge_again(bot: Bot, connection: Connection) -> None:
    """Has every repository's failures judged again."""
    for project in repositories.projects(connection, bot.settings.repositories):
        if project.id:
            builds.ask_to_judge_again(connection, project.id, bot.now())


def _follow(
    bot: Bot, agent: Row[Any], state: AgentState, runs: Sequence[PlacedBuild], is_suspect: bool
) -> None:
    """Stores a bad agent's new state or ends its incident, alerts, and has failures judged again.

    The incident stays open while it is offline, so that somebody repairs it.
    """
    is_over = (
        (state == "gone" and bot.now() - agent.seen_at >= bot.settings.watchdog.queued_for)
        or (state == "online" and agent.state in ("taken", "marked"))  # a person has brought it back
        or (state == "online" and not is_suspect)
        or (state == "online" and any(agent.name in run.agents for run in _recoveries(agent, runs)))
    )
    if is_over or state != agent.state:
        with bot.database.write() as connection:
            work.lock_several(connection)
            if is_over:
                cleared = {"state": "", "kept_online": "", "refused_at": 0, "cleared_at": bot.now()}
                agents.put(connection, agent.name, agent.repository_id, **cleared)
                incidents.end(connection, f"{BAD_AGENT} {agent.name}", bot.now(), agent.repository_id)
            else:
                agents.put(connection, agent.name, agent.repository_id, state=state)
            if agent.state == "sending" and state == "taken":
                _announce_offline(bot, connection, agent)
            _ask_to_judge_again(bot, connection)


def _state(earlier: AgentState, computer: Computer | None) -> AgentState:
    """Returns a bad agent's state from what Jenkins shows, and from what the bot has done to it."""
    if computer is None:
        return "gone"
    if computer.marked_offline:
        return "taken" if earlier in ("sending", "taken") else "marked"
    return "offline" if computer.offline else "online"


def _take_offline(bot: Bot, lease: Lease, computers: Mapping[str, Computer]) -> None:
    """Takes at most one bad agent offline, if allowed, and alerts to those that must stay online."""
    if not (computers and (most := bot.settings.watchdog.take_agents_offline)):
        return
    with bot.database.write() as connection:
        work.lock_several(connection)
        work.renew_lease(connection, lease, bot.now())
        known = agents.known(connection).values()
        has_room = sum(row.state == "taken" for row in known) < most
        chosen = None
        live = {project.id for project in bot.live_repositories(connection)}
        for row in known:
            if (
                row.state != "online"
                or row.name not in computers
                or row.repository_id not in live
                or bot.now() < row.refused_at + PAUSE_AFTER_REFUSAL
            ):
                continue
            if not row.verified:
                _keep_online(bot, connection, row, "only logs name it, and a pull request can forge those")
            elif label := last_of_its_label(row.name, computers):
                _keep_online(bot, connection, row, f"it is the last agent of the label {label}")
            elif not has_room:
                _keep_online(bot, connection, row, "watchdog.take_agents_offline allows no more")
            else:
                chosen = chosen or row
        if chosen is None:
            return
        agents.put(connection, chosen.name, chosen.repository_id, state="sending")
    _send(bot, chosen)


def _send(bot: Bot, agent: Row[Any]) -> None:
    """Asks Jenkins to take the agent offline, stores the outcome and alerts operators.

    An outcome in doubt stays `sending`, and the next round looks.
    """
    reason = f"{bot.settings.bot_name}: builds of several authors failed here in a row, and passed elsewhere"
    try:
        take_offline(bot.jenkins, agent.name, reason)
    except JenkinsError as error:
        if error.status not in (400, 403, 404, 405):
            raise
        hint = "; it needs Agent/Disconnect" if error.status == 403 else ""
        with bot.database.write() as connection:
            agents.put(connection, agent.name, agent.repository_id, state="online", refused_at=bot.now())
            _keep_online(bot, connection, agent, f"{error}{hint}")
        return
    with bot.database.write() as connection:
        work.lock_several(connection)
        agents.put(connection, agent.name, agent.repository_id, state="taken")
        _announce_offline(bot, connection, agent)
        _ask_to_judge_again(bot, connection)


def _announce_offline(bot: Bot, connection: Connection, agent: Row[Any]) -> None:
    """Alerts operators that the bot has taken this agent offline."""
    text = f"Took the bad agent {agent.name} offline. Bring it back in Jenkins when it is repaired"
    incidents.alert(connection, text, bot.now(), agent.repository_id)


def _keep_online(bot: Bot, connection: Connection, agent: Row[Any], reason: str) -> None:
    """Alerts operators that a bad agent stays online, once for each reason."""
    if reason != agent.kept_online:
        agents.put(connection, agent.name, agent.repository_id, kept_online=reason)
        incidents.alert(
            connection, f"The bad agent {agent.name} stays online: {reason}", bot.now(), agent.repository_id
        )
