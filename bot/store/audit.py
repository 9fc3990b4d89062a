"""Who asked for what, and what came of it."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, Table, exists, func, select

from bot.model.commands import Outcome
from bot.store.encoding import COMMANDS
from bot.store.pulls import of_pull
from bot.store.schema import events, repositories, requests, work

OPERATOR = "operator:"  # before an operator's name, which must not pass for a GitHub login
_EVENT_SOURCES = {"pause": "operator", "resume": "operator", "allowed": "comment", "approved": "comment"}
_EVENT_SOURCES |= {"quarantine": "operator", "quarantine expired": "bot", "unfreeze": "operator"}
_CHUNK = 500


@dataclass(frozen=True)
class Entry:
    at: float
    repository: str  # empty, with number 0, for a pause or a resumption; a repository's entry has number 0
    number: int
    actor: str
    source: str
    action: str
    outcome: str | None  # None while the request waits


@dataclass(frozen=True)
class Scope:
    since: float = 0
    actor: str = ""
    pull: tuple[int, int] | None = None


def entries(connection: Connection, scope: Scope, limit: int | None) -> list[Entry]:
    """Returns the newest `limit` entries, oldest first, including those of removed repositories."""
    names = {row.id: row.name for row in connection.execute(select(repositories.c.id, repositories.c.name))}
    asked = select(requests).where(requests.c.received_at >= scope.since, *_within(requests, scope))
    done = select(events).where(
        events.c.kind.in_(_EVENT_SOURCES), events.c.at >= scope.since, *_within(events, scope)
    )
    found = [
        Entry(
            at=row.at,
            repository=names.get(row.repository_id, ""),
            number=row.number,
            actor=row.actor,
            source=_EVENT_SOURCES[row.kind],
            action=row.text,
            outcome="done",
        )
        for row in connection.execute(done.order_by(events.c.id.desc()).limit(limit))
    ]
    found += [
        Entry(
            at=row.received_at,
            repository=names.get(row.repository_id, ""),
            number=row.number,
            actor=row.actor,
            source=row.source,
            action="; ".join(map(str, COMMANDS.load(row.commands))) + (" (bulk)" if row.bulk else ""),
            outcome=row.outcome,
        )
        for row in connection.execute(asked.order_by(requests.c.id.desc()).limit(limit))
    ]
    return sorted(found, key=lambda entry: -entry.at)[:limit][::-1]


def outcomes(connection: Connection, request_ids: Collection[int]) -> dict[int, Outcome]:
    """Returns the outcomes of those operators' requests that have one. Each has a single command."""
    ids = list(request_ids)
    query = select(requests.c.id, requests.c.outcome).where(requests.c.outcome.is_not(None))
    return {
        row.id: Outcome(row.outcome)
        for start in range(0, len(ids), _CHUNK)
        for row in connection.execute(query.where(requests.c.id.in_(ids[start : start + _CHUNK])))
    }


def is_in_a_turn(connection: Connection, repository_id: int, number: int) -> bool:
    """Whether a worker has this pull request leased."""
    leased = exists().where(work.c.kind == "pull", of_pull(work, repository_id, number), work.c.owner != "")
    return bool(connection.execute(select(leased)).scalar())


def last_event_id(connection: Connection, repository_id: int, number: int) -> int:
    """Returns the id of the newest line in the pull request's timeline, or 0."""
    query = select(func.max(events.c.id)).where(of_pull(events, repository_id, number))
    return connection.execute(query).scalar() or 0


def _within(table: Table, scope: Scope) -> list[ColumnElement[bool]]:
    """Returns the SQL conditions for the scope's pull request and actor."""
    conditions = [of_pull(table, *scope.pull)] if scope.pull else []
    if actor := scope.actor.lower():
        conditions.append(func.lower(table.c.actor).in_((actor, OPERATOR + actor)))
    return conditions
