"""Finding executors that a finished build still occupies, as one that was hard-killed can."""

import logging
from collections.abc import Iterator

from bot.jenkins import logs, reading
from bot.jenkins.addresses import BuildRef
from bot.jenkins.http import JenkinsError
from bot.jenkins.shapes import BusyExecutor, Queue
from bot.service.runtime.context import Bot
from bot.service.tasks import agent_waits
from bot.settings.jobpaths import pull_number, watched_jobs
from bot.settings.schema import Job
from bot.store import incidents, notes
from bot.store.repositories import Project

INCIDENT = "held executor"
LAST_READING = "held executors"  # a note of its time, and of the incidents that the next one may begin
READ_EVERY_INTERVALS = 4

log = logging.getLogger(__name__)


def watch_executors(bot: Bot, projects: list[Project], queue: Queue) -> None:
    """Keeps an incident open for each executor that a finished build still occupies.

    It takes two readings, since a build frees its agent a moment late. The same reading tells which of the
    builds that wait for an agent have another.
    """
    with bot.database.read() as connection:
        read_at, suspected = notes.read(connection, LAST_READING) or (0, [])
    intervals = 1 if suspected else READ_EVERY_INTERVALS
    if bot.now() < read_at + intervals * bot.settings.watchdog.interval:
        return
    jobs = [job for project in projects if not project.config.shadow for job in watched_jobs(project.config)]
    busy: list[BusyExecutor] = []
    try:
        busy = sorted(set(reading.busy_executors(bot.jenkins))) if jobs else []
        stuck = dict(_stuck_executors(bot, jobs, busy))
    except JenkinsError as error:
        log.warning("The executors cannot be read: %s", error)
        stuck = None
    with bot.database.write() as connection:
        agent_waits.record_builds_at_work(connection, queue, busy)
        announced = incidents.open_keys(connection, INCIDENT)
        unannounced = [key for key in stuck or () if key not in announced]
        notes.write(connection, LAST_READING, [bot.now(), sorted(unannounced)])
        if stuck is not None:
            for key in announced - stuck.keys():
                incidents.end(connection, key, bot.now())
            for key in stuck.keys() & suspected:
                incidents.begin(connection, INCIDENT, stuck[key], bot.now(), key)


def _stuck_executors(bot: Bot, jobs: list[Job], busy: list[BusyExecutor]) -> Iterator[tuple[str, str]]:
    """Yields an incident's key and text for each executor that a finished build still occupies."""
    for executor in busy:
        path = executor.path
        number = executor.build
        if not any(_may_have_ended(bot, job, path, number) for job in jobs):
            continue
        build = logs.read_build(bot.jenkins, BuildRef(path, number))
        if build and not build.building:
            text = f"{path} #{number} has ended but still holds an executor of {executor.agent}"
            yield f"{INCIDENT} {executor.agent} {path} {number}", f"{text}; restarting Jenkins frees it"


def _may_have_ended(bot: Bot, job: Job, path: str, number: int) -> bool:
    """Whether it is a build of this job that the pipeline's listing does not show as running."""
    parent, _, child = path.rpartition("/")
    _, listing = bot.readings.last_listing(job)
    if job.type == "plain":
        is_ours = path.lower() == job.pipeline.lower()
        shown = list(listing.values())
    else:
        pull = pull_number(job, child) if parent.lower() == job.pipeline.lower() else None
        is_ours = pull is not None
        shown = [listing[pull]] if pull and pull in listing else []
    return is_ours and not any(build.building and build.number == number for build in shown)
