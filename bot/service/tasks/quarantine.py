"""The tasks of quarantine: inspecting an unstable build, and following each quarantine to its end."""

import re
from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection

from bot.core.blame.flakes import touched_tests
from bot.core.quarantine import in_force
from bot.dependencies.source import TooLarge
from bot.github.http import GitHubError, RateLimited
from bot.github.source import PullSource, RangeSource
from bot.jenkins import completeness
from bot.jenkins.addresses import BuildRef
from bot.jenkins.http import JenkinsError
from bot.model.attempts import Attempt
from bot.model.memory import Memory
from bot.model.orders import Event
from bot.model.quarantine import WARNING_BEFORE, Inspection, Quarantine, identity, public_name
from bot.model.withholding import without_parameters
from bot.service.runtime.context import Bot
from bot.settings.jobpaths import branch_path, job_path
from bot.settings.schema import Job
from bot.store import breakages, builds, incidents, pulls, quarantines, turns, work
from bot.store.repositories import Project
from bot.store.subjects import JobBuild
from bot.store.work import Key, Lease, Priority
from bot.text import duration

MOST_TRIES = 5  # where a service answers with an error; an outage of Jenkins and a rate limit are waited out
MOST_FILES_READ = 30
LARGEST_FILE = 2 << 20
_MAY_HAVE_TESTS = re.compile(r"test|spec|\.(?:rs|zig|d|t)$", re.IGNORECASE)  # some stand beside the code


def inspect_build(bot: Bot, lease: Lease) -> None:
    """Stores whether a build is complete and its failed tests are untouched, and wakes its pull request."""
    repository_id = lease.key.repository_id
    number = lease.key.number
    name, build_number = JobBuild.from_subject(lease.key.subject)
    project = bot.project(repository_id, number)
    with bot.database.read() as connection:
        memory = pulls.memory_of(connection, repository_id, number)
        known = quarantines.inspections_of(connection, repository_id, number)
    attempts = [each for each in memory.job(name).attempts if each.number == build_number]
    if project is None or (job := project.config.jobs.get(name)) is None or not attempts:
        return
    attempt = attempts[-1]
    build = (name, build_number, attempt.started_at)
    if build in known or memory.pull is None or memory.pull.head != attempt.commit or attempt.void:
        return
    try:
        found = _inspect(bot, project, memory, job, attempt)
    except JenkinsError as error:
        if (error.is_outage and not error.may_be_slow) or lease.failures < MOST_TRIES:
            raise
        found = Inspection("Jenkins did not give its steps and its report, or those of the base branch")
    except GitHubError as error:
        if isinstance(error, RateLimited) or lease.failures < MOST_TRIES:
            raise
        found = Inspection("GitHub did not give the changed files")
    with bot.database.write() as connection:
        work.lock_several(connection)
        work.wake(connection, Key("pull", repository_id, number), bot.now(), Priority.EVENT)
        work.renew_lease(connection, lease, bot.now())
        quarantines.add_inspection(connection, repository_id, number, build, found)


def _inspect(bot: Bot, project: Project, memory: Memory, job: Job, attempt: Attempt) -> Inspection:
    """Asks Jenkins about the build, and GitHub about the files of its failed tests."""
    pull = memory.pull
    assert pull is not None and attempt.number is not None
    build = BuildRef(job_path(job, pull.number), attempt.number)
    base_job = None if job.type == "plain" else branch_path(job, pull.base)
    found = completeness.inspect(bot.jenkins, build, attempt, base_job, bot.settings)
    if not found.failed:
        return found
    github = bot.repository(project)
    source = RangeSource(github, pull.base, pull.head) if memory.merge_group else PullSource(github, pull)
    is_touched = _changes_a_file_of(source, found.failed)
    if is_touched is None:
        return replace(
            found, doubt=found.doubt or "I cannot tell whether this change includes the test's file"
        )
    return replace(found, touched=is_touched)


def _changes_a_file_of(source: RangeSource, tests: Sequence[str]) -> bool | None:
    """Whether a changed file may define one of the tests; None if that cannot be told.

    Many runners do not name a test's file, so the changed files of tests are also searched for its name.
    """
    changes = source.changes()
    paths = {path for file in changes.files for path in file.paths}
    if touched_tests(tests, paths):
        return True
    candidates = [each for each in changes.files if _MAY_HAVE_TESTS.search(each.path)]
    candidates = [each for each in candidates if each.status != "removed"]
    if changes.truncated or not paths or len(candidates) > MOST_FILES_READ:
        return None
    names = [_own_name(test) for test in tests]
    for file in candidates:
        try:
            content = source.read("head", file.path, LARGEST_FILE)
        except TooLarge:
            return None
        if content is None:  # such as a submodule of tests
            return None
        text = content.decode(errors="replace")
        if any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) for name in names):
            return True
    return False


def _own_name(test: str) -> str:
    """Returns the last word of a test's name, without its parameters: what its file is sure to contain."""
    name = without_parameters(identity(test)) or test
    words = re.findall(r"\w+", name.partition("(")[0])
    return words[-1] if words else ""


def follow_quarantines(bot: Bot, lease: Lease) -> float | None:
    """Wakes the pull requests and branches that a changed or ended quarantine concerns, and warns of ends.

    Returns the time of the next warning or end, or None if no quarantine is in force.
    """
    if (project := bot.project(lease.key.repository_id)) is None:
        return None
    now = bot.now()
    with bot.database.read() as connection:
        rows = [(row, quarantines.from_row(row)) for row in quarantines.followed(connection, project.id)]
        changed = [each for row, each in rows if row.stage == "new" or each.ends_at <= now]
        numbers = _pulls_concerned(connection, project.id, changed) if changed else []
        branches = breakages.branches(connection, [project.id]) if changed else []
    with bot.database.write() as connection:
        # In the order in which a turn locks these rows.
        work.lock_several(connection)
        work.wake_all(
            connection, [Key("pull", project.id, number) for number in numbers], now, Priority.EVENT
        )
        for _, branch in branches:  # a quarantined test takes more failures to confirm a breakage
            breakages.ask_to_follow(connection, project.id, branch, now)
        quarantines.lock_all(connection)
        for row, each in rows:
            stage = quarantines.stage_at(each, now)
            if stage != row.stage and quarantines.set_stage(connection, row, stage):
                _announce(connection, project, each, stage, now)
        work.renew_lease(connection, lease, now)
    times = (time for _, each in rows for time in (each.ends_at - WARNING_BEFORE, each.ends_at))
    return min((time for time in times if time > now), default=None)


def _pulls_concerned(connection: Connection, repository_id: int, changed: Sequence[Quarantine]) -> list[int]:
    """Returns the open pull requests and merge groups on whose head one of these tests has failed.

    Those in a turn are among them, since the turn may bring such a head back. They are read first, so that
    a turn that ends meanwhile is found by its head.
    """
    numbers = set(work.leased_pulls(connection, repository_id))
    for number, head in quarantines.heads_at_stake(connection, repository_id):
        diagnoses = builds.diagnoses(connection, repository_id, number, head).values()
        tests = {test for diagnosis in diagnoses for test in diagnosis.explanation.tests}
        inspections = quarantines.inspections_of(connection, repository_id, number) if tests else {}
        tests.update(test for inspection in inspections.values() for test in inspection.failed)
        if any(each.covers(test) for each in changed for test in tests):
            numbers.add(number)
    return sorted(numbers)


def _announce(
    connection: Connection, project: Project, quarantine: Quarantine, stage: str, now: float
) -> None:
    """Alerts operators to a quarantine that ends soon, and puts one that has run out in the audit log."""
    if stage == "ending" and in_force([quarantine], project.config, now):
        name = quarantine.test if project.config.quote_logs else public_name(quarantine)
        text = (
            f"The quarantine of {name} in {project.full_name} ends in {duration(quarantine.ends_at - now)}. "
            f"{quarantine.actor} gave the reason: {quarantine.reason}"
        )
        incidents.alert(connection, text, now, project.id)
    elif stage == "over" and quarantine.ends_at:
        event = Event("quarantine expired", f"the quarantine of {quarantine.test} ran out")
        turns.add_events(connection, project.id, 0, [event], now)
