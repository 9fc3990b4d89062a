"""Recording and explaining one job's builds of one base branch."""

from collections.abc import Sequence

from sqlalchemy import Connection

from bot.core.blame.base import History, is_unexplained, since_last_green, to_explain, to_learn_from
from bot.jenkins import logs
from bot.jenkins.addresses import BuildRef
from bot.model.agents import Placement
from bot.model.diagnosis import BaseBuild, Diagnosis
from bot.model.history import ReportedTests
from bot.service.checks.archived.check import ArchiveCheck
from bot.service.checks.listing import CHECKS
from bot.service.runtime.context import Bot
from bot.service.tasks.blame.explaining import explain_build, take_spare_read
from bot.settings.jobpaths import branch_path
from bot.settings.schema import Job
from bot.store import agents, bases, breakages, builds, failures, pulls, work
from bot.store.bases import JobBranch
from bot.store.database import lock
from bot.store.repositories import Project
from bot.store.subjects import BaseJob
from bot.store.work import Key, Lease
from bot.triage.evidence import reported_errors
from bot.triage.quoting import Quoter

POLL_EVERY_INTERVALS = 2


def key(repository_id: int, branch: str, job: str) -> Key:
    """Returns the key of the work that watches this job on this base branch."""
    return Key("base", repository_id, subject=BaseJob(branch, job).subject)


def watched(connection: Connection, project: Project) -> list[tuple[str, Job]]:
    """Returns the branches and jobs to watch: on the default branch, and on each open pull request's base."""
    branches = {project.default_branch, *pulls.base_branches(connection, project.id)} - {""}
    return [
        (branch, job)
        for branch in sorted(branches)
        for job in project.config.jobs_for(branch)
        if job.type != "plain"
    ]


def watched_on(connection: Connection, project: Project, branch: str) -> dict[str, Job]:
    """Returns the jobs to watch on this branch, by name."""
    return {job.name: job for base, job in watched(connection, project) if base == branch}


def watch_base(bot: Bot, lease: Lease) -> float | None:
    """Records and explains one job's builds of a base branch, and has its failures followed.

    Returns when it is next due, or None unless builds are left to read or an older one still runs. The sweep
    of Jenkins wakes it when the newest build changes, so only older ones have to be polled.
    """
    branch, name = BaseJob.from_subject(lease.key.subject)
    if (project := bot.project(lease.key.repository_id)) is None:
        return None
    with bot.database.read() as connection:
        job = watched_on(connection, project, branch).get(name)
        failed = builds.open_failures_against(connection, project.id, branch, [name])
    if job is None:
        with bot.database.write() as connection:
            breakages.ask_to_follow(connection, project.id, branch, bot.now())
        return None
    merged = [
        (row.base_commit, row.started_at) for row in failed if row.seen_at and row.cause != "infrastructure"
    ]
    history = read_builds(bot, lease, project, job, branch, merged)
    unread = [build for build in since_last_green(history) if is_unexplained(build)]
    while unread and take_spare_read(bot):
        history = _explain(bot, lease, job, branch, unread.pop())
    instructive = to_learn_from(history)
    while instructive and not unread and take_spare_read(bot):
        build = instructive.pop()
        if build.passed:
            _read_retries(bot, project, job, branch, build)
        else:
            _explain(bot, lease, job, branch, build)
    with bot.database.write() as connection:
        breakages.ask_to_follow(connection, project.id, branch, bot.now())
    has_older_running_build = any(not build.result for build in history[:-1])
    if unread or instructive or has_older_running_build:
        return bot.now() + POLL_EVERY_INTERVALS * bot.settings.watchdog.interval
    return None


def read_builds(
    bot: Bot, lease: Lease, project: Project, job: Job, branch: str, merged: Sequence[tuple[str, float]]
) -> History:
    """Stores a branch's builds, explains the red ones that are needed, and returns the history.

    If the builds have news, it has flakes learned, failures judged and archive checks computed again.
    `merged` has the base commit and the start of each failed build that is to be compared with them.
    """
    job_branch = JobBranch(lease.key.repository_id, job.pipeline, branch)
    listed = logs.branch_builds(bot.jenkins, branch_path(job, branch))
    with bot.database.write() as connection:
        work.lock_several(connection)
        lock(connection, "base builds")
        if news := bases.record(connection, job_branch, job.name, listed, bot.now()):
            builds.ask_to_learn(connection, lease.key.repository_id, job.name, bot.now())
            builds.ask_to_judge_again(connection, lease.key.repository_id, bot.now())
            _compare_again(bot, connection, project, job, news)
        history: History = bases.history(connection, job_branch)
    while wanted := to_explain(history, merged):
        history = _explain(bot, lease, job, branch, wanted[0])
    return history


def _compare_again(bot: Bot, connection: Connection, project: Project, job: Job, commits: set[str]) -> None:
    """Wakes the archive checks of pull requests that merged these commits, whose builds have news."""
    jobs = list(project.config.jobs.values())
    names = [each.name for each in CHECKS if isinstance(each, ArchiveCheck) and job.name in each.needs(jobs)]
    if names:
        numbers = builds.pulls_merged_with(connection, project.id, job.name, commits)
        keys = [Key(name, project.id, number) for name in names for number in numbers]
        work.wake_all(connection, keys, bot.now())


def _explain(bot: Bot, lease: Lease, job: Job, branch: str, build: BaseBuild) -> History:
    """Stores why a base build failed, has failures judged again, and returns the branch's history."""
    job_branch = JobBranch(lease.key.repository_id, job.pipeline, branch)
    explanation, _, reported = explain_build(bot, lease, job, branch, branch_path(job, branch), build.number)
    _look_up_earlier_passes(bot, job_branch, branch_path(job, branch), build, explanation.tests)
    with bot.database.write() as connection:
        work.lock_several(connection)
        builds.store_diagnosis(connection, build.id, Diagnosis(explanation))
        agents.place(connection, build.id, Placement((explanation.agent,) if explanation.agent else (), ""))
        touched = () if explanation.cause == "test" else None  # beside a graver failure, no test is a witness
        failures.add_tests(connection, build.id, explanation, reported, touched)
        builds.ask_to_learn(connection, lease.key.repository_id, job.name, bot.now())
        builds.ask_to_judge_again(connection, lease.key.repository_id, bot.now())
        return bases.history(connection, job_branch)


def _look_up_earlier_passes(
    bot: Bot, job_branch: JobBranch, path: str, build: BaseBuild, tests: Sequence[str]
) -> None:
    """Stores which newly failing tests had passed in the red build before, so that their range begins there.

    When that build was read, only the passes of tests that had already failed were kept.
    """
    with bot.database.read() as connection:
        earlier = [
            each for each in bases.history(connection, job_branch) if each.started_at < build.started_at
        ]
    before = next((each for each in reversed(earlier) if each.tells_about_commit), None)
    if before is None or before.explanation is None or not failures.has_reliable_passes(before.explanation):
        return
    if fresh := [name for name in tests if name not in before.explanation.tests]:
        passed = logs.read_passed_tests(bot.jenkins, BuildRef(path, before.number))
        with bot.database.write() as connection:
            failures.add_passes(connection, before.id, [name for name in fresh if name in passed])


def _read_retries(bot: Bot, project: Project, job: Job, branch: str, build: BaseBuild) -> None:
    """Stores the tests that passed only on a retry in a green build of a base branch."""
    retried = logs.read_retried_tests(bot.jenkins, BuildRef(branch_path(job, branch), build.number))
    reported = ReportedTests(retried=dict(reported_errors(retried, Quoter(bot.settings.secrets()))))
    with bot.database.write() as connection:
        failures.add_tests(connection, build.id, None, reported, touched=())
        if retried:
            builds.ask_to_learn(connection, project.id, job.name, bot.now())
