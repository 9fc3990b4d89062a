"""Finding the builds that others started, in one request per pipeline. It also tells when Jenkins is down."""

import logging
from copy import deepcopy
from dataclasses import dataclass

from sqlalchemy import Connection

from bot.github.shapes import queue_entry
from bot.jenkins import reading
from bot.jenkins.http import JenkinsError
from bot.jenkins.shapes import Listing, Queue
from bot.model.orders import JobRow
from bot.model.pulls import UNKNOWN_COMMIT
from bot.service.runtime.context import Bot
from bot.service.tasks.agent_waits import count_waits_of_bases
from bot.service.tasks.blame import base_builds
from bot.service.tasks.executors import watch_executors
from bot.settings.jobpaths import job_path, watched_jobs
from bot.settings.schema import Job
from bot.store import incidents, merge_groups, notes, pulls, work
from bot.store.repositories import Project
from bot.store.subjects import BaseJob
from bot.store.work import Key, Lease, TryLater

OUTAGE = "Jenkins outage"
WATERMARKS = "newest builds"
CUTOFFS = "builds before the bot"
BRANCHES = "newest builds of base branches"
OVERLAP_SECONDS = 60

log = logging.getLogger(__name__)


@dataclass
class _Marks:
    """When each pipeline's newest build began, on Jenkins' clock."""

    cutoffs: dict[str, float]  # at the bot's first reading of it
    watermarks: dict[str, float]  # at the last one
    branches: dict[str, str]  # what each job's newest build of each base branch showed


def discover(bot: Bot, lease: Lease) -> float:
    """Sweeps Jenkins, wakes what has news, reports outages and stuck executors. Returns the next time."""
    interval = bot.settings.watchdog.interval
    try:
        queue = bot.readings.queue()
    except JenkinsError as error:
        if lease.failures:
            with bot.database.write() as connection:
                incidents.begin(connection, OUTAGE, f"{error}; requests are held", bot.now())
        raise TryLater(error, interval) from error
    with bot.database.read() as connection:
        marks = _Marks(
            read_cutoffs(connection),
            notes.read(connection, WATERMARKS) or {},
            notes.read(connection, BRANCHES) or {},
        )
    earlier = deepcopy(marks)
    due = set[Key]()
    projects = bot.projects()
    for project in projects:
        for job in watched_jobs(project.config):
            try:
                due |= _with_news(bot, project, job, queue, marks)
            except JenkinsError as error:
                log.warning("%s: %s", job.pipeline, error)
    due |= _moved_bases(bot, projects, marks)
    due |= _with_new_jobs(bot, projects)
    if due or lease.failures or marks != earlier:
        with bot.database.write() as connection:
            work.wake_all(connection, sorted(due), bot.now())
            incidents.end(connection, OUTAGE, bot.now())
            notes.write(connection, WATERMARKS, marks.watermarks)
            notes.write(connection, CUTOFFS, marks.cutoffs)
            notes.write(connection, BRANCHES, marks.branches)
    watch_executors(bot, projects, queue)
    count_waits_of_bases(bot, projects, queue)
    return bot.now() + interval


def _with_new_jobs(bot: Bot, projects: list[Project]) -> set[Key]:
    """Returns the pull requests that wait for a job which the listings show by now. Asks nothing."""
    due = set()
    for project in projects:
        with bot.database.read() as connection:
            waiting = pulls.missing_jobs(connection, project.id)
        for number, name in waiting:
            if (job := project.config.jobs.get(name)) is None:
                continue
            _, listing = bot.readings.last_listing(job)
            if job_path(job, number).lower() in listing.buildable:
                due.add(Key("pull", project.id, number))
    return due


def _moved_bases(bot: Bot, projects: list[Project], marks: _Marks) -> set[Key]:
    """Updates `marks`, and returns the work for each base branch that has news or is watched no more."""
    earlier = marks.branches
    marks.branches = {}
    for project in projects:
        with bot.database.read() as connection:
            watched = base_builds.watched(connection, project) if project.id else []
        for branch, job in watched:
            read_at, listing = bot.readings.last_listing(job)
            name = f"{project.id} {BaseJob(branch, job.name).subject}"
            build = listing.branches.get(branch)
            if build:
                marks.branches[name] = f"{job.pipeline} {build.number} {build.started_at} {build.building}"
            elif name in earlier and not read_at:
                marks.branches[name] = earlier[name]
    due = set()
    for name, _ in earlier.items() ^ marks.branches.items():
        repository_id, _, subject = name.partition(" ")
        due.add(base_builds.key(int(repository_id), *BaseJob.from_subject(subject)))
    return due


def cutoff_key(project: Project, job: Job) -> str:
    """Returns the key of a pipeline's cutoff, which changes when the job is installed anew."""
    return f"{project.config.name} {job.pipeline} {project.installation.jobs_since.get(job.name, 0)}"


def read_cutoffs(connection: Connection) -> dict[str, float]:
    """Returns the time on Jenkins' clock up to which each pipeline's builds predate the bot."""
    return notes.read(connection, CUTOFFS) or {}


def _with_news(bot: Bot, project: Project, job: Job, queue: Queue, marks: _Marks) -> set[Key]:
    """Reads the job's listing, updates `marks`, wakes merge groups, and returns what else is due."""
    _, before = bot.readings.last_listing(job)
    listing = bot.readings.listing(job)
    mark = f"{project.id} {job.pipeline}"
    newest = max((build.started_at for build in listing.values()), default=0)
    cutoff = marks.cutoffs.setdefault(cutoff_key(project, job), newest)
    if not project.installation.surveyed:
        return set()
    if project.config.merge_queue:
        of_branches = f"{mark} branches"
        _wake_unfollowed_groups(bot, project, listing, marks.watermarks.get(of_branches, cutoff))
        marks.watermarks[of_branches] = max(
            (each.started_at for each in listing.branches.values()), default=0
        )
    earliest = max(cutoff, marks.watermarks.get(mark, 0) - OVERLAP_SECONDS)
    marks.watermarks[mark] = newest
    recent = {number: build.started_at for number, build in listing.items() if build.started_at > earliest}
    changed = {
        number for number in listing.keys() | before.keys() if listing.get(number) != before.get(number)
    }
    ended = {number for number in changed if number not in listing or not listing[number].building}
    queued = reading.queued_pulls(job, queue)
    with bot.database.read() as connection:
        known = pulls.listed(connection, project.id, recent.keys() | queued | ended)
        rows = pulls.job_rows(connection, project.id, job.name, known.keys())
    due = set()
    for number in known:
        row = rows.get(number, JobRow())
        is_unmet = recent.get(number, 0) > row.last_build_at or (number in queued and not row.live)
        if is_unmet or (number in ended and row.live):
            due.add(Key("pull", project.id, number))
    return due


def _wake_unfollowed_groups(bot: Bot, project: Project, listing: Listing, since: float) -> None:
    """Wakes the merge groups that Jenkins has begun to build since then, and that the loop does not follow.

    GitHub may have deleted such a group's branch already, and then nothing else tells of it.
    """
    entries = [
        entry
        for branch, build in listing.branches.items()
        if build.building and build.started_at > since
        if (entry := queue_entry(branch, UNKNOWN_COMMIT))
    ]
    if not entries:
        return
    with bot.database.read() as connection:
        followed = {row.queue_branch for row in merge_groups.in_queue(connection, project.id)}
    if unfollowed := [entry for entry in entries if entry.branch not in followed]:
        with bot.database.write() as connection:
            merge_groups.wake(connection, project.id, unfollowed, bot.now())
