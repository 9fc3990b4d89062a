"""Operators' quarantines."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection

from bot.core import quarantine
from bot.model.orders import Event
from bot.model.quarantine import MOST_AT_ONCE, Quarantine, identity
from bot.settings.schema import Repository
from bot.store import quarantines, turns
from bot.store.database import Database
from bot.text import duration


class Refused(Exception):
    """Nothing was changed. The message says why."""


def active(
    connection: Connection, repository: Repository, repository_id: int, now: float
) -> list[Quarantine]:
    """Returns the quarantines that are in force, by name."""
    return quarantine.in_force(quarantines.load(connection, repository_id), repository, now)


def begin(
    database: Database,
    repository: Repository,
    repository_id: int,
    tests: Sequence[str],
    *,
    actor: str,
    reason: str,
    length: float,
) -> list[Quarantine]:
    """Quarantines these tests from now on, in place of any earlier quarantine of the same name.

    Logs and returns the new quarantines. Raises `Refused` if the repository would have too many.
    """
    names = list({identity(test): test for test in tests}.values())
    with database.write() as connection:
        quarantines.lock_all(connection)
        now = database.now()
        before = active(connection, repository, repository_id, now)
        if len(before) + sum(quarantine.named(before, name) is None for name in names) > MOST_AT_ONCE:
            raise Refused(
                f"a repository may have {MOST_AT_ONCE} quarantines at once, and this one has {len(before)}"
            )
        made = [Quarantine(name, actor, reason, now, now + length, by_operator=True) for name in names]
        quarantines.put(connection, repository_id, made, now, bool(repository.quarantine))
        texts = [f"quarantine [{name}] for {duration(length)}: {reason}" for name in names]
        _log(connection, repository_id, texts, actor, now)
    return made


def end(
    database: Database, repository: Repository, repository_id: int, tests: Sequence[str], actor: str
) -> list[Quarantine]:
    """Ends the quarantines that these names cover, and returns them. Each name must free its test."""
    with database.write() as connection:
        quarantines.lock_all(connection)
        now = database.now()
        # Also those that the setting has suspended, which would come back with it.
        before = [each for each in quarantines.load(connection, repository_id) if now < each.ends_at]
        ended = list(dict.fromkeys(each for name in tests for each in quarantine.ended_by(before, name)[0]))
        for name in tests:
            covered, wider = quarantine.ended_by(before, name)
            if wider and wider not in ended:
                raise Refused(f"{name} is quarantined with all of its test's cases, as {wider.test}")
            if not covered and not wider:
                raise Refused(f"{name} is not quarantined; `mxnet-bot quarantine` lists those that are")
        decisions = [replace(each, decided_at=now, ends_at=0) for each in ended]
        quarantines.put(connection, repository_id, decisions, now, bool(repository.quarantine))
        _log(connection, repository_id, [f"unquarantine [{each.test}]" for each in ended], actor, now)
    return ended


def _log(connection: Connection, repository_id: int, texts: Sequence[str], actor: str, now: float) -> None:
    """Adds these texts to the audit log, as events of the repository and of no pull request."""
    turns.add_events(
        connection, repository_id, 0, [Event("quarantine", text, actor=actor) for text in texts], now
    )
