"""Looking after the whole: incidents that span pull requests, and old rows."""

import re

from sqlalchemy import Connection

from bot.service.runtime.context import Bot
from bot.store import incidents, notes, owed_writes, pruning, pulls
from bot.store.work import Lease
from bot.text import duration

WAITING = "waiting"
DELAYED_WRITES = "delayed writes"
PRUNED = "pruned"
PRUNE_EVERY = 3600


def monitor(bot: Bot, lease: Lease) -> float:
    """Begins and ends the incidents that span pull requests, and prunes old rows.

    Returns when it is next due, which is an interval later.
    """
    now = bot.now()
    with bot.database.write() as connection:
        if incidents.is_open(connection, incidents.MASS_STALL) and not bot.is_mass_stall(connection):
            incidents.end(connection, incidents.MASS_STALL, now)
        _follow_waits(bot, connection, now)
        _follow_owed_writes(bot, connection, now)
    _prune(bot, min(now, bot.github.latest_date))
    return now + bot.settings.watchdog.interval


def _prune(bot: Bot, confirmed: float) -> None:
    """Deletes what is old by a time that both our clock and GitHub's have reached."""
    with bot.database.write() as connection:
        pruning.drop_expired(connection, confirmed)
        if notes.read(connection, PRUNED):
            return
        has_more = pruning.prune(connection, confirmed, bot.settings.keep_history)
        if not has_more:
            notes.write(connection, PRUNED, True, confirmed + PRUNE_EVERY)


def _follow_owed_writes(bot: Bot, connection: Connection, now: float) -> None:
    """Begins an incident when a write or a look has waited for `delay_notice`, and ends it afterwards."""
    owed_writes.drop_abandoned(connection)
    owed = owed_writes.debt(connection, [project.id for project in bot.live_repositories(connection)])
    waited = 0 if owed.since is None else now - owed.since
    limit = bot.settings.watchdog.delay_notice
    if waited >= limit:
        text = f"writes to GitHub have waited for up to {duration(waited)} ({owed.listed})"
        incidents.begin(connection, DELAYED_WRITES, text, now)
    elif waited < limit / 2:  # or a queue near the limit would alert again and again
        incidents.end(connection, DELAYED_WRITES, now)


def _follow_waits(bot: Bot, connection: Connection, now: float) -> None:
    """Keeps one incident open for each reason for a long wait, however many builds wait for it."""
    names = {project.id: project.full_name for project in bot.live_repositories(connection)}
    reasons = {}
    began_at: dict[str, float] = {}
    for row in pulls.stalled(connection, WAITING):
        if row.repository_id in names:
            pull = f"{names[row.repository_id]}#{row.queued_pull or row.number}"
            place = f"{pull} in the merge queue" if row.queued_pull else pull
            text = f"{row.description} (first seen on {place}, {row.job})"
            key = WAITING + " " + re.sub(r"\d+", "", row.waiting_for)
            reasons[key] = text
            began_at[key] = min(began_at.get(key, now), row.waiting_since or now)
    announced = incidents.open_keys(connection, WAITING)
    for key in announced - reasons.keys():
        incidents.end(connection, key, now)
    for key in reasons.keys() - announced:
        incidents.begin(connection, WAITING, reasons[key], now, key, since=began_at[key])
