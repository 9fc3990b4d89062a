"""Operators' pauses. Naming no job means all."""

from collections.abc import Collection

from bot.model.orders import Event
from bot.settings.schema import LocalSettings
from bot.store import incidents, pulls, reports, turns, work
from bot.store.database import Database, lock
from bot.store.incidents import ALL_JOBS
from bot.store.reports import Pause
from bot.store.work import Key


def pause(database: Database, actor: str, jobs: Collection[str], reason: str) -> tuple[bool, list[Pause]]:
    """Pauses the starts of these jobs. Returns whether anything changed, and all that is paused now."""
    with database.write() as connection:
        lock(connection, "pauses")
        before = reports.pauses(connection)
        now = database.now()
        paused = {each.job for each in before}
        if not jobs:
            incidents.end_pauses(connection, paused - {ALL_JOBS})
            incidents.put_pauses(connection, [ALL_JOBS], actor, now, reason)
        elif ALL_JOBS not in paused:
            incidents.put_pauses(connection, jobs, actor, now, reason)
        after = reports.pauses(connection)
        if after != before:
            text = f"pause {_listed(jobs)}" + (f": {reason}" if reason else "")
            turns.add_events(connection, 0, 0, [Event("pause", text, actor=actor)], now)
    return after != before, after


def resume(
    database: Database, settings: LocalSettings, actor: str, jobs: Collection[str]
) -> tuple[bool, list[Pause]]:
    """Resumes these jobs or all, and wakes held starts. Returns whether any changed, and the pauses.

    Resuming some jobs while all are paused leaves the others paused by name.
    """
    every_job = {job for repository in settings.repositories.values() for job in repository.jobs}
    with database.write() as connection:
        lock(connection, "pauses")
        before = reports.pauses(connection)
        now = database.now()
        for each in before:
            if jobs and each.job == ALL_JOBS:
                incidents.put_pauses(connection, every_job, each.actor, each.at, each.reason)
        incidents.end_pauses(connection, [ALL_JOBS, *(jobs or (each.job for each in before))])
        after = reports.pauses(connection)
        if after != before:
            turns.add_events(connection, 0, 0, [Event("resume", f"resume {_listed(jobs)}", actor=actor)], now)
            work.lock_several(connection)
            for repository_id, number, since in pulls.held(connection, "paused"):
                work.wake(connection, Key("pull", repository_id, number), min(since, now))  # oldest first
    return after != before, after


def _listed(jobs: Collection[str]) -> str:
    """Words the jobs for the audit log."""
    return f"[{', '.join(jobs) or 'all'}]"
