"""Following what is broken on one base branch, and telling operators, the culprit and those held up."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection

from bot.core.blame.breakage_news import breakage_news, caused_by, follow_namings
from bot.core.blame.breakages import follow_failures
from bot.core.blame.flakes import WITNESS_COUNTS_FOR
from bot.core.blame.line import Line
from bot.core.blame.parts import parts
from bot.core.blame.ranges import JobEvidence
from bot.core.quarantine import in_force
from bot.core.render import breakages as wording
from bot.model.breakages import BaseFailure, BranchCommit, Naming
from bot.model.comments import CULPRIT, CULPRIT_CLEARED
from bot.model.diagnosis import BaseBuild
from bot.model.orders import Event
from bot.service.runtime.context import Bot
from bot.service.tasks.blame.base_builds import watched
from bot.service.tasks.blame.branch_reader import BranchReader
from bot.service.tasks.blame.explaining import MOST_TRIES
from bot.store import (
    agents,
    announcements,
    bases,
    breakages,
    builds,
    freezes,
    incidents,
    notes,
    quarantines,
    schema,
    turns,
    work,
)
from bot.store.bases import JobBranch
from bot.store.breakages import FollowedBranch
from bot.store.encoding import DIAGNOSIS
from bot.store.failures import branch_history, of_tests
from bot.store.repositories import Project
from bot.store.work import Key, Lease

# Each commit's pull request costs a request, so only so many are looked up.
MOST_RECENT = 30
MOST_IN_A_RANGE = 50
UNWATCHED_KEPT_FOR = 30 * 86400  # after its last red build, if no pull request is open against a branch
EXPLAINED_BEFORE = 2 * 86400  # how long before the branch's last pass a pull request's failure may matter

Failures = Sequence[BaseFailure]


def follow_breakages(bot: Bot, lease: Lease) -> float | None:
    """Works out a base branch's failures from the history, stores them, and tells what is new."""
    branch = lease.key.subject
    if (project := bot.project(lease.key.repository_id)) is None:
        return None
    with bot.database.read() as connection:
        histories = {
            job.name: bases.history(connection, JobBranch(project.id, job.pipeline, branch))
            for name, job in watched(connection, project)
            if name == branch
        }
        stored = breakages.load(connection, project.id, branch)
        tip = notes.read(connection, notes.branch_tip(project.id, branch))
        old = stored or FollowedBranch(bot.now())
        known = [each for each in old.failures if each.job in histories]
        jobs = _evidence(connection, project, branch, histories, known, bot.now())
    if not any(histories.values()):
        return _forget(bot, project, branch, stored) if stored else None

    reader = BranchReader(bot.repository(project), branch, old.comparisons, lease.failures >= MOST_TRIES)
    commits = old.commits
    if not commits or commits[-1].commit != tip or not commits[-1].is_listed:
        built = sorted((build.started_at, build.commit) for each in histories.values() for build in each)
        commits = reader.commits(commits, [commit for _, commit in built if commit])
    commits = reader.with_pulls(commits, {each.commit for each in commits[-MOST_RECENT:]})
    found = follow_failures(known, jobs, Line(commits), reader.changed_paths, bot.now())
    if (completed := reader.with_pulls(commits, _in_ranges(found, commits))) != commits:
        commits = completed
        found = follow_failures(known, jobs, Line(commits), reader.changed_paths, bot.now())

    new = replace(old, commits=commits, failures=found, comparisons=list(reader.used.values()))
    with bot.database.write() as connection:
        work.lock_several(connection)
        work.renew_lease(connection, lease, bot.now())
        new = _tell(connection, project, branch, new, bot.now())
        if new != stored:
            breakages.save(connection, project.id, branch, new)
        _wake_concerned(connection, project, branch, old.failures, found, bot.now())
    return bot.now() + bot.settings.watchdog.interval if reader.has_failed else None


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
    connection: Connection,
    project: Project,
    branch: str,
    histories: dict[str, list[BaseBuild]],
    known: Failures,
    now: float,
) -> list[JobEvidence]:
    """Reads the history of each job that is red on the branch, or has a failure that is not settled."""
    found = []
    for job, history in histories.items():
        last_pass = max((build.started_at for build in history if build.passed), default=0)
        starts = [build.started_at for build in history if build.failed and build.started_at > last_pass]
        starts += [each.failed[0].started_at for each in known if each.job == job and not each.is_settled]
        if not starts:
            continue
        before = [build.started_at for build in history if build.passed and build.started_at < min(starts)]
        since = max(before, default=0) - EXPLAINED_BEFORE
        recorded = branch_history(connection, project.id, job, branch, since)
        tests = {
            name
            for build in history
            if build.explanation and build.started_at >= min(starts)
            for name in build.explanation.tests
        }
        past = of_tests(connection, project.id, tests, now - WITNESS_COUNTS_FOR)
        witnesses = {name: [each for each in failures if each.is_witness] for name, failures in past.items()}
        recent = sum(build.started_at >= now - WITNESS_COUNTS_FOR for build in recorded)
        has_several = len(agents.used_by(connection, project.id, job, now - WITNESS_COUNTS_FOR)) > 1
        decisions = in_force(quarantines.load(connection, project.id), project.config, now)
        quarantined = frozenset(name for name in tests if any(each.covers(name) for each in decisions))
        found.append(JobEvidence(job, recorded, witnesses, recent, has_several, quarantined))
    return found


def _in_ranges(failures: Failures, commits: Sequence[BranchCommit]) -> set[str]:
    """Returns the commits whose pull requests are needed to name the confirmed failures' suspects."""
    line = Line(commits)
    ranges = (line.between(each.last_good, each.first_bad) for each in failures if each.breaks_branch)
    return {each.commit for between in ranges for each in between[-MOST_IN_A_RANGE:]}


def _tell(
    connection: Connection, project: Project, branch: str, followed: FollowedBranch, now: float
) -> FollowedBranch:
    """Queues the alerts and comments that are due, and returns the branch with those marked as told."""
    where = f"{branch} of {project.full_name}"
    news = breakage_news(followed.failures, Line(followed.commits))
    remaining = len({each.name for each in news.failures if each.breaks_branch})
    alerts = [wording.repaired_alert(where, group, remaining) for group in news.repaired]
    for group in news.broken:
        alerts.append(wording.broken_alert(where, group, _held_up(connection, project, branch, group)))
    just_announced = {group[0].breakage for group in news.broken}
    before = {naming.suspect.label: naming for naming in followed.namings}
    since = max(followed.since, project.installation.since)
    namings = []
    for naming in follow_namings(followed.namings, news.failures):
        earlier = before.get(naming.suspect.label)
        caused = caused_by(naming.suspect, news.failures)
        if earlier is None and naming.breakage not in just_announced:
            alerts.append(wording.culprit_alert(where, naming.suspect, caused))
        if earlier and naming.is_cleared and not earlier.is_cleared:
            alerts.append(wording.cleared_alert(where, naming.suspect))
            if naming.has_comment:
                _comment(connection, project, naming, wording.cleared_comment(branch), now)
        if project.config.notify_culprit and _is_owed_a_comment(naming, caused, since):
            text = wording.culprit_comment(branch, naming.suspect, caused, project.config.quote_logs)
            _comment(connection, project, naming, text, now)
            naming = replace(naming, has_comment=True)
        namings.append(naming)
    for text in alerts:
        incidents.alert(connection, text, now, project.id)
    return replace(followed, failures=list(news.failures), namings=namings)


def _is_owed_a_comment(naming: Naming, caused: Failures, followed_since: float) -> bool:
    """Whether a culprit is owed a comment. Builds from before an upgrade or in shadow mode cause none."""
    if naming.has_comment or naming.is_cleared or not naming.suspect.pull:
        return False
    return any(probe.started_at >= followed_since for each in caused if each.is_open for probe in each.failed)


def _comment(connection: Connection, project: Project, naming: Naming, text: str, now: float) -> None:
    """Queues the culprit's one comment, or its correction, and logs that."""
    number = naming.suspect.pull
    event = "Cleared of breaking its base" if naming.is_cleared else "Named as having broken its base"
    turns.add_events(connection, project.id, number, [Event("culprit", event)], now)
    key = CULPRIT_CLEARED if naming.is_cleared else CULPRIT
    announcements.add(connection, project.id, number, key, text, now)


def _held_up(connection: Connection, project: Project, branch: str, failures: Failures) -> int:
    """Counts the open pull requests whose status shows one of these failures."""
    names = {(each.job, each.name) for each in failures}
    in_jobs = schema.builds.c.job.in_({each.job for each in failures})
    numbers = set()
    for row in builds.open_failures(connection, project.id, schema.builds.c.base == branch, in_jobs):
        shown = parts(DIAGNOSIS.load(row.diagnosis).explanation) if row.diagnosis else ()
        if any((row.job, name) in names for name in shown):
            numbers.add(row.number)
    return len(numbers)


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
    if not (jobs := {job for job, _, _ in broken(old) ^ broken(new)}):
        return
    red = (schema.builds.c.base == branch, schema.builds.c.job.in_(jobs))
    numbers = sorted({row.number for row in builds.open_failures(connection, project.id, *red)})
    work.wake_all(connection, [Key("pull", project.id, number) for number in numbers], now)
