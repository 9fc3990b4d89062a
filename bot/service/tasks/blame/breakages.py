"""Following what is broken on one base branch, and waking the pull requests that a change concerns."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection

from bot.core.blame.breakages import follow_failures
from bot.core.blame.flakes import WITNESS_COUNTS_FOR
from bot.core.blame.line import Line
from bot.core.blame.ranges import JobEvidence
from bot.core.quarantine import in_force
from bot.model.breakages import BaseFailure, BranchCommit
from bot.model.diagnosis import BaseBuild
from bot.service.runtime.context import Bot
from bot.service.tasks.blame.announcing import announce_news
from bot.service.tasks.blame.base_builds import watched_on
from bot.service.tasks.blame.branch_reader import BranchReader
from bot.service.tasks.blame.explaining import MOST_TRIES
from bot.store import (
    agents,
    bases,
    breakages,
    builds,
    freezes,
    notes,
    quarantines,
    work,
)
from bot.store.bases import JobBranch
from bot.store.breakages import FollowedBranch
from bot.store.failures import branch_history, of_tests
from bot.store.repositories import Project
from bot.store.work import Key, Lease

# Each commit's pull request costs a request, so only so many are looked up.
MOST_RECENT = 30
MOST_IN_A_RANGE = 50
UNWATCHED_KEPT_FOR = 30 * 86400  # after its last red build, if no pull request is open against a branch
EXPLAINED_BEFORE = 2 * 86400  # how long before the branch's last pass a pull request's failure may matter

Failures = Sequence[BaseFailure]
Histories = dict[str, list[BaseBuild]]  # each job's builds of the branch


def follow_breakages(bot: Bot, lease: Lease) -> float | None:
    """Works out a base branch's failures from the history, stores them, and tells what is new.

    It wakes the pull requests that they concern. Returns when to try again after a failed read of GitHub, or
    when to forget a branch without builds, or else None.
    """
    branch = lease.key.subject
    if (project := bot.project(lease.key.repository_id)) is None:
        return None
    with bot.database.read() as connection:
        histories = {
            name: bases.history(connection, JobBranch(project.id, job.pipeline, branch))
            for name, job in watched_on(connection, project, branch).items()
        }
        stored = breakages.load(connection, project.id, branch)
        tip = notes.read(connection, notes.branch_tip(project.id, branch))
        old = stored or FollowedBranch(bot.now())
        known = [each for each in old.failures if each.job in histories]
        jobs = _evidence(connection, project, branch, histories, known, bot.now())
    if not any(histories.values()):
        return _forget(bot, project, branch, stored) if stored else None

    has_tried_enough = lease.failures >= MOST_TRIES
    reader = BranchReader(bot.repository(project), branch, old.comparisons, tolerates_errors=has_tried_enough)
    commits = _read_commits(reader, old.commits, tip, histories)
    found = follow_failures(known, jobs, Line(commits), reader.changed_paths, bot.now())
    # Only now is it known which older commits are suspects.
    with_pulls = reader.with_pulls(commits, _in_ranges(found, commits))
    if with_pulls != commits:
        commits = with_pulls
        found = follow_failures(known, jobs, Line(commits), reader.changed_paths, bot.now())

    new = replace(old, commits=commits, failures=found, comparisons=list(reader.used.values()))
    with bot.database.write() as connection:
        work.lock_several(connection)
        work.renew_lease(connection, lease, bot.now())
        new = announce_news(connection, project, branch, new, bot.now())
        if new != stored:
            breakages.save(connection, project.id, branch, new)
        _wake_concerned(connection, project, branch, old.failures, found, bot.now())
    return bot.now() + bot.settings.watchdog.interval if reader.has_failed else None


def _read_commits(
    reader: BranchReader, known: list[BranchCommit], tip: str | None, histories: Histories
) -> list[BranchCommit]:
    """Returns the branch's commits up to its tip, the recent ones with their pull requests."""
    commits = known
    is_up_to_date = bool(known) and known[-1].commit == tip and known[-1].is_listed
    if not is_up_to_date:
        built = sorted((build.started_at, build.commit) for each in histories.values() for build in each)
        commits = reader.commits(known, [commit for _, commit in built if commit])
    return reader.with_pulls(commits, {each.commit for each in commits[-MOST_RECENT:]})


def _forget(bot: Bot, project: Project, branch: str, stored: FollowedBranch) -> float | None:
    """Forgets a branch that has no builds to follow, or returns when to.

    A broken one that only lacks pull requests is kept, so that the next one meets the same breakage.
    """
    reds = [probe.started_at for each in stored.failures if each.breaks_branch for probe in each.failed]
    with bot.database.write() as connection:
        work.lock_several(connection)
        is_base = (project.id, branch) in breakages.branches(connection, [project.id])
        if reds and not is_base and bot.now() < max(reds) + UNWATCHED_KEPT_FOR:
            return max(reds) + UNWATCHED_KEPT_FOR
        breakages.forget(connection, project.id, branch)
        _wake_concerned(connection, project, branch, stored.failures, [], bot.now())
    return None


def _evidence(
    connection: Connection, project: Project, branch: str, histories: Histories, known: Failures, now: float
) -> list[JobEvidence]:
    """Reads the history of each job that is red on the branch, or has a failure that is not settled."""
    found = []
    for job, history in histories.items():
        last_pass = max((build.started_at for build in history if build.passed), default=0)
        starts = [build.started_at for build in history if build.failed and build.started_at > last_pass]
        starts += [each.failed[0].started_at for each in known if each.job == job and not each.is_settled]
        if starts:
            found.append(
                _job_evidence(connection, project, branch, job, history, red_since=min(starts), now=now)
            )
    return found


def _job_evidence(
    connection: Connection,
    project: Project,
    branch: str,
    job: str,
    history: Sequence[BaseBuild],
    *,
    red_since: float,
    now: float,
) -> JobEvidence:
    """Reads one job's builds, and what is known of the tests that have failed since it turned red."""
    passes = [build.started_at for build in history if build.passed and build.started_at < red_since]
    recorded = branch_history(connection, project.id, job, branch, max(passes, default=0) - EXPLAINED_BEFORE)
    tests = {
        name
        for build in history
        if build.explanation and build.started_at >= red_since
        for name in build.explanation.tests
    }
    lately = now - WITNESS_COUNTS_FOR
    past = of_tests(connection, project.id, tests, lately)
    witnesses = {name: [each for each in failures if each.is_witness] for name, failures in past.items()}
    recent_builds = sum(build.started_at >= lately for build in recorded)
    has_several_agents = len(agents.used_by(connection, project.id, job, lately)) > 1
    active = in_force(quarantines.load(connection, project.id), project.config, now)
    quarantined = frozenset(name for name in tests if any(each.covers(name) for each in active))
    return JobEvidence(job, recorded, witnesses, recent_builds, has_several_agents, quarantined)


def _in_ranges(failures: Failures, commits: Sequence[BranchCommit]) -> set[str]:
    """Returns the commits whose pull requests are needed to name the confirmed failures' suspects."""
    line = Line(commits)
    ranges = (line.between(each.last_good, each.first_bad) for each in failures if each.breaks_branch)
    return {each.commit for between in ranges for each in between[-MOST_IN_A_RANGE:]}


def _wake_concerned(
    connection: Connection, project: Project, branch: str, old: Failures, new: Failures, now: float
) -> None:
    """Has failures judged again and wakes pull requests, if a failure has been confirmed or repaired."""

    def broken(failures: Failures) -> set[tuple[str, str, int]]:
        return {(each.job, each.name, each.breakage) for each in failures if each.breaks_branch}

    def freezing(failures: Failures) -> set[tuple[str, int, str]]:
        return {(each.job, each.breakage, each.first_bad) for each in failures if each.breaks_branch}

    if old != new:
        builds.ask_to_judge_again(connection, project.id, now)
    if project.config.freeze_on_broken_base and freezing(old) != freezing(new):
        work.wake(connection, freezes.key(project.id, branch), now)
    changed_jobs = {job for job, _, _ in broken(old) ^ broken(new)}
    if not changed_jobs:
        return
    red_builds = builds.open_failures_against(connection, project.id, branch, changed_jobs)
    numbers = sorted({row.number for row in red_builds})
    work.wake_all(connection, [Key("pull", project.id, number) for number in numbers], now)
