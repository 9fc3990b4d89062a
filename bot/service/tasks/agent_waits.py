"""Timing the waits for an agent inside builds, from readings of Jenkins that the sweep makes anyway."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from sqlalchemy import Connection

from bot.jenkins.shapes import BusyExecutor, Queue
from bot.service.runtime.context import Bot
from bot.service.tasks.blame import base_builds
from bot.settings.jobpaths import branch_path
from bot.store import bases, notes
from bot.store.bases import JobBranch
from bot.store.repositories import Project

AT_WORK = "builds that work while they wait"


def record_builds_at_work(connection: Connection, queue: Queue, busy: Iterable[BusyExecutor]) -> None:
    """Remembers the builds that wait for an agent in one parallel branch, and have one in another."""
    with_an_agent = {(executor.path.lower(), executor.build) for executor in busy}
    notes.write(connection, AT_WORK, sorted(with_an_agent & queue.agent_waits.keys()))


def with_builds_at_work(bot: Bot, queue: Queue) -> Queue:
    """Returns the queue, in which a build that works while it waits is not idle. Its time is run time."""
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
        by_path = {
            branch_path(job, branch).lower(): JobBranch(project.id, job.pipeline, branch)
            for project in projects
            for branch, job in base_builds.watched(connection, project)
        }
    for path, number in idle:
        if path in by_path:
            with bot.database.write() as connection:
                bases.add_wait(connection, by_path[path], number, bot.settings.watchdog.interval)
