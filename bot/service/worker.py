"""The kinds of work, and how one piece of it is run and given back."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from bot.github.http import GitHubError, RateLimited
from bot.jenkins.http import JenkinsError
from bot.service.checks.computing import compute_check
from bot.service.checks.listing import CHECKS
from bot.service.loop.reconcile import reconcile
from bot.service.runtime import server_log
from bot.service.runtime.context import Bot
from bot.service.tasks.alerts import send_alert
from bot.service.tasks.blame.bad_agents import watch_agents
from bot.service.tasks.blame.base_builds import watch_base
from bot.service.tasks.blame.breakages import follow_breakages
from bot.service.tasks.blame.diagnose import diagnose
from bot.service.tasks.blame.judging import judge_again
from bot.service.tasks.blame.learning import learn_flakes
from bot.service.tasks.branches import follow_branch
from bot.service.tasks.freeze import follow_freeze
from bot.service.tasks.monitor import monitor
from bot.service.tasks.quarantine import follow_quarantines, inspect_build
from bot.service.tasks.sweep_github import sweep
from bot.service.tasks.sweep_jenkins import discover
from bot.service.tasks.upkeep import upkeep, upkeep_keys
from bot.store import quarantines, repositories, times, work
from bot.store.database import StoreError
from bot.store.work import Key, Kind, Lease, LeaseLost, TryLater, doubling

LONGEST_PAUSE = 60

# Each returns when it is next due, or None to rest until it is woken.
TASKS: dict[Kind, Callable[[Bot, Lease], float | None]] = {
    "pull": reconcile,
    "sweep": sweep,
    "discover": discover,
    "monitor": monitor,
    "alert": send_alert,
    "diagnose": diagnose,
    "blame": judge_again,
    "flakes": learn_flakes,
    "base": watch_base,
    "breakages": follow_breakages,
    "agents": watch_agents,
    "branch": follow_branch,
    "inspect": inspect_build,
    "quarantine": follow_quarantines,
    "freeze": follow_freeze,
    "upkeep": upkeep,
    **{check.name: partial(compute_check, check) for check in CHECKS},
}

log = logging.getLogger(__name__)


def install(bot: Bot) -> None:
    """Records what is configured, and makes the periodic work due."""
    with bot.database.write() as connection:
        work.lock_several(connection)
        times.share(connection, bot.database.clock)
        now = bot.now()
        names = bot.settings.repositories
        repositories.install(connection, names, now)
        for project in repositories.projects(connection, names):
            parts = (project.config, bot.settings.dependencies)
            written = " ".join(part.model_dump_json(exclude_defaults=True) for part in parts)
            repositories.wake_after_edits(connection, project, written, now)
            if quarantines.followed(connection, project.id):  # its task rests while it is not configured
                work.wake(connection, quarantines.key(project.id), now)
        periodic = [*(Key("sweep", subject=name) for name in names), Key("discover"), Key("monitor")]
        work.wake_all(connection, [*periodic, *upkeep_keys(bot)], now)


def perform(bot: Bot, lease: Lease) -> None:
    """Runs the leased task and schedules its next run. If the database fails, the lease runs out."""
    with server_log.about(bot.describe(lease.key)), suppress(StoreError):
        try:
            next_at = TASKS[lease.key.kind](bot, lease)
            failed = False
        except LeaseLost:
            log.warning("The lease ran out; leaving the rest to its next holder")
            with bot.database.write() as connection:
                work.wake(connection, lease.key, bot.now(), lease.priority)
            next_at = bot.now()
            failed = True
        except Exception as error:
            expected = isinstance(error, GitHubError | JenkinsError | StoreError | TryLater)
            log.warning("%s; will try again", error, exc_info=not expected)
            next_at = _retry_time(bot, lease, error)
            failed = True
        with bot.database.write() as connection:
            work.end_lease(connection, lease, next_at, failed)


def _retry_time(bot: Bot, lease: Lease, error: Exception) -> float:
    """Returns when to run a task again after this error."""
    if isinstance(error, TryLater):
        return bot.now() + error.pause
    longest = min(LONGEST_PAUSE, bot.settings.watchdog.interval)
    soon = bot.now() + doubling(lease.failures, 1, longest)
    return max(soon, error.until) if isinstance(error, RateLimited) else soon
