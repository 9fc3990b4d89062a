"""Keeping up with a branch's benchmarks, and one alert for each lasting step for the worse."""

import logging
from collections import defaultdict
from typing import TypedDict

from bot.jenkins.http import JenkinsError
from bot.service.checks.archived.base_search import BaseSearch
from bot.service.checks.archived.files import PATIENCE
from bot.service.checks.archived.history import History
from bot.service.checks.archived.renames import follow_rename
from bot.service.checks.benchmarks.runs import KIND, base_runs, options_of, reading_rules
from bot.service.runtime.context import Bot
from bot.settings.jobpaths import page_url
from bot.settings.schema import Benchmarks, Job
from bot.slowdowns.comment import amount
from bot.slowdowns.run import Run
from bot.store import incidents, notes, work
from bot.store.archives import ArchivedBuild
from bot.store.repositories import Project
from bot.store.work import Lease
from bot.text import plain

Told = dict[str, list[str]]  # the benchmarks that have had their alert, by the commit of their step

log = logging.getLogger(__name__)


class _Note(TypedDict):
    """What is stored about one job's steps on one branch."""

    read: list[object] | None  # the rules and the newest builds' starts at the last complete reading
    told: Told


def follow_benchmarks(bot: Bot, lease: Lease, project: Project) -> None:
    """Stores the main branches' new runs, and alerts operators to lasting steps for the worse."""
    follow_rename(bot, project, project.default_branch)
    for job in project.config.jobs.values():
        if job.benchmarks and job.type != "plain":
            for branch in job.main_branches(project.default_branch):
                try:
                    _follow(bot, lease, project, job, job.benchmarks, branch)
                except JenkinsError as error:
                    log.warning("The benchmarks of %s on %s: %s", job.name, branch, error)


def _follow(bot: Bot, lease: Lease, project: Project, job: Job, settings: Benchmarks, branch: str) -> None:
    """Stores a branch's new runs and alerts on new steps. Without a new build, it only lists the builds."""
    rules = reading_rules(settings)
    history = History(bot, project, job, branch, KIND, rules)
    note_keys = [f"steps of {project.id} {key.path}" for key in history.keys.values()]
    with bot.database.read() as connection:
        stored = [notes.read(connection, key) for key in note_keys]
    note: _Note = next(filter(None, stored), _Note(read=None, told={}))
    newest: list[object] = [rules, *sorted(build.started_at for build in history.builds)[-3:]]
    if note["read"] == newest:
        return

    search = BaseSearch(bot, "", history.builds[::-1])
    runs = base_runs(search, settings, {}).runs
    builds = list(runs)
    told = note["told"]
    steps = _new_steps(runs, settings, told)
    absences = [*search.missing, *filter(None, [history.missing_job])]
    asks_again = any(bot.now() - each.since < PATIENCE for each in absences)
    with bot.database.write() as connection:
        now = bot.now()
        work.lock_several(connection)
        work.renew_lease(connection, lease, now)
        for at, moved in steps.items():
            if builds[at].commit not in told:
                url = page_url(bot.settings.jenkins, builds[at].key.path, builds[at].number)
                step = _wording(moved, builds[at - 1], builds[at])
                text = f"{project.full_name} {branch}, {job.name}: {step} {url}"
                incidents.alert(connection, text, now, project.id)
            told.setdefault(builds[at].commit, []).extend(moved)
        told = {build.commit: told[build.commit] for build in history.builds if build.commit in told}
        note = _Note(read=None if asks_again else newest, told=told)
        notes.write(connection, note_keys[0], note, now + bot.settings.keep_history)


def _new_steps(runs: dict[ArchivedBuild, Run], settings: Benchmarks, told: Told) -> dict[int, dict[str, str]]:
    """Returns the steps for the worse that have had no alert: by run, how each benchmark changed."""
    steps: dict[int, dict[str, str]] = defaultdict(dict)
    if not runs:
        return steps
    from bot.slowdowns.trend import LASTING, trends  # only now, since it loads numpy

    builds = list(runs)
    for name, trend in trends(list(runs.values()), options=options_of(settings), only_stepped=True).items():
        for step in trend.steps:
            # As runs arrive, a step may be placed a little earlier or later.
            near = builds[max(0, step.run - LASTING + 1) : step.run + LASTING]
            if step.worse and not any(name in told.get(build.commit, ()) for build in near):
                before = amount(step.before, trend.unit)
                steps[step.run][name] = f"from {before} to {amount(step.after, trend.unit)}"
    return steps


def _wording(moved: dict[str, str], before: ArchivedBuild, after: ArchivedBuild) -> str:
    """Words a step between two builds for its alert."""
    name, change = next(iter(moved.items()))
    more = f", and {len(moved) - 1:,} more got worse" if len(moved) > 1 else ""
    commits = f"{before.commit[:7]}..{after.commit[:7]}"
    return f"a lasting step in {commits}. {plain(name, 100)} went {change}{more}."
