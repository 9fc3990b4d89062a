"""Finding out why a build failed. Logs are long, so this runs outside the pull request's lease."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from sqlalchemy import Row

from bot.core.blame.flakes import touched_tests
from bot.github.http import GitHubError
from bot.github.source import PullSource
from bot.jenkins.http import JenkinsError
from bot.model.diagnosis import Diagnosis
from bot.service.runtime.context import Bot
from bot.service.tasks.blame import bad_agents, base_builds
from bot.service.tasks.blame.explaining import explain_build
from bot.service.tasks.blame.judging import judge_one
from bot.settings.jobpaths import job_path
from bot.store import agents, breakages, builds, failures, pulls, work
from bot.store.repositories import Project
from bot.store.subjects import JobBuild
from bot.store.work import Key, Lease, Priority, TryLater


def diagnose(bot: Bot, lease: Lease) -> None:
    """Stores why a build failed and whose failure it is, and wakes the pull request and blame tasks.

    It stores no diagnosis before it has judged, so the first status is right and no retry starts too soon.
    """
    repository_id = lease.key.repository_id
    number = lease.key.number
    name, build_number = JobBuild.from_subject(lease.key.subject)
    project = bot.project(repository_id, number)
    with bot.database.read() as connection:
        row = builds.find(connection, repository_id, number, name, build_number)
    if project is None or row is None or (job := project.config.jobs.get(name)) is None:
        return
    has_base = job.type != "plain" and bool(row.base)
    if has_base and not lease.failures:
        with suppress(JenkinsError, TryLater):  # the branch's own task makes up for it
            base_builds.read_builds(bot, lease, project, job, row.base, [(row.base_commit, row.started_at)])
    explanation, placement, reported = explain_build(
        bot, lease, job, row.base, job_path(job, number), row.build
    )
    paths = _changed_paths(bot, project, row) if explanation.cause == "test" and explanation.tests else None
    diagnosis = Diagnosis(explanation, touched=_touched(explanation.tests, paths))
    with bot.database.write() as connection:
        agents.place(connection, row.id, placement)
    if placement.agents:
        with bot.database.read() as connection:
            is_inherited = judge_one(connection, project, row.id, diagnosis).inherited
        if not is_inherited:
            bad_agents.consider_failure(bot, placement.agents[0], {row.id: explanation})
    with bot.database.read() as connection:
        diagnosis = judge_one(connection, project, row.id, diagnosis)
    with bot.database.write() as connection:
        work.lock_several(connection)
        work.wake(connection, Key("pull", repository_id, number), bot.now(), Priority.EVENT)
        work.renew_lease(connection, lease, bot.now())
        builds.store_diagnosis(connection, row.id, diagnosis)
        touched = _touched([*explanation.tests, *reported.retried], paths)
        failures.add_tests(connection, row.id, explanation, reported, touched)
        builds.ask_to_learn(connection, repository_id, name, bot.now())
        builds.ask_to_judge_again(connection, repository_id, bot.now())
        if has_base:
            breakages.ask_to_follow(connection, repository_id, row.base, bot.now())
        if has_base and diagnosis.cause != "infrastructure" and not diagnosis.base.is_exact:
            work.wake(connection, base_builds.key(repository_id, row.base, job.name), bot.now())


def _touched(tests: Sequence[str], paths: set[str] | None) -> tuple[str, ...] | None:
    """Returns the tests whose files are among the changed ones, or None if those are unknown."""
    return None if paths is None else touched_tests(tests, paths)


def _changed_paths(bot: Bot, project: Project, build: Row[Any]) -> set[str] | None:
    """Returns the files that the build's pull request changes, or None where GitHub cannot tell."""
    with bot.database.read() as connection:
        memory = pulls.memory_of(connection, project.id, build.number)
    if memory.merge_group or (pull := memory.pull) is None or pull.head != build.commit:
        return None
    with suppress(GitHubError):
        if not (changes := PullSource(bot.repository(project), pull).changes()).truncated:
            return {path for file in changes.files for path in file.paths}
    return None
