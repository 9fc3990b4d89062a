"""Timing the waits for an agent inside builds, from readings of Jenkins that the sweep makes anyway."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from sqlalchemy import Connection

from bot.jenkins.shapes import Queue
from bot.service.runtime.context import Bot
from bot.service.tasks.blame import base_builds
from bot.settings.jobpaths import branch_path
from bot.store import builds, notes
from bot.store.repositories import Project

AT_WORK = "builds that work while they wait"


def record_builds_at_work(connection: Connection, queue: Queue, busy: Iterable[tuple[str, str, int]]) -> None:
    """Remembers the builds that wait for an agent in one parallel branch, and hold one in another."""
    holding = {(path.lower(), number) for _, path, number in busy}
    notes.write(connection, AT_WORK, sorted(holding & queue.agent_waits.keys()))


def with_builds_at_work(bot: Bot, queue: Queue) -> Queue:
    """Returns the queue in which those builds are not idle, since their time is run time."""
    if not queue.agent_waits:
        return queue
    with bot.database.read() as connection:
        at_work = {(path, number) for path, number in notes.read(connection, AT_WORK) or ()}
    waits = {build: replace(wait, is_idle=build not in at_work) for build, wait in queue.agent_waits.items()}
    return replace(queue, agent_waits=waits)


def count_waits_of_bases(bot: Bot, projects: Sequence[Project], queue: Queue) -> None:
    """Adds one interval to the wait of each base branch's build that is idle in this sweep.

    A pull request's builds are timed by its own looks.
    """
    idle = [build for build, wait in with_builds_at_work(bot, queue).agent_waits.items() if wait.is_idle]
    if not idle:
        return
    with bot.database.read() as connection:
        lines = {
            branch_path(job, branch).lower(): (project.id, job.pipeline, branch)
            for project in projects
            for branch, job in base_builds.watched(connection, project)
        }
    for path, number in idle:
        if path in lines:
            with bot.database.write() as connection:
                builds.add_wait_of_base(connection, *lines[path], number, bot.settings.watchdog.interval)
