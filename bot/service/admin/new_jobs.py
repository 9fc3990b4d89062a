"""Finding the open pull requests on which a job has not run, because it was added after their last push."""

from collections.abc import Collection

from bot.core.track.job_state import counts
from bot.model.memory import Memory
from bot.model.orders import JobRow
from bot.service.admin.orders import NotStored, projects
from bot.settings.schema import Job, LocalSettings
from bot.store import pulls, reports
from bot.store.database import Database
from bot.store.reports import JobReport, PullReport
from bot.store.repositories import Project

REASON = "Not run: the job is newer than the head commit"


def select_unbuilt(database: Database, settings: LocalSettings, names: Collection[str]) -> list[JobReport]:
    """Returns these jobs wherever they are missing, the pull request that was updated last first.

    Raises `NotStored` for a job that no server has been started with.
    """
    found = []
    for project in projects(database, settings):
        not_installed = project.config.jobs.keys() - project.installation.jobs_since.keys()
        if unknown := not_installed.intersection(names):
            raise NotStored(f"no server has {', '.join(sorted(unknown))} yet; restart it first")
        with database.read() as connection:
            for pull in reports.open_pulls(connection, reports.names_of([project]), None).items:
                jobs = [job for job in _lacking_a_result(project, pull) if job.name in names]
                if not jobs:
                    continue
                memory = pulls.memory_of(connection, project.id, pull.number)
                missed = [job for job in jobs if _was_missed(project, pull, memory, job)]
                found += [_report(project, pull, job) for job in missed]
    return found


def _lacking_a_result(project: Project, pull: PullReport) -> list[Job]:
    """Returns the jobs that a push would make due, and that have no result and wait for no approval."""
    if pull.draft and not project.config.drafts:
        return []
    rows = ((job, pull.jobs.get(job.name, JobRow())) for job in project.config.jobs_for(pull.base))
    return [
        job for job, row in rows if row.state in ("", "pending") and not (job.optional or row.awaits_approval)
    ]


def _was_missed(project: Project, pull: PullReport, memory: Memory, job: Job) -> bool:
    """Whether the head is older than the job, and the bot knows of no build or request for it."""
    is_older = (memory.due_since or 0) < project.installation.jobs_since[job.name]
    known = memory.job(job.name)
    return is_older and not known.wanted and not any(counts(each, pull.head) for each in known.attempts)


def _report(project: Project, pull: PullReport, job: Job) -> JobReport:
    """Returns the report of a job that this pull request has missed, dated to when the job was added."""
    row = pull.jobs.get(job.name, JobRow())
    added_at = project.installation.jobs_since[job.name]
    return JobReport(
        repository=pull.repository,
        number=pull.number,
        job=job.name,
        row=row,
        head=pull.head,
        since=added_at,
        reason=REASON,
    )
