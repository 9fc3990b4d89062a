"""What is due, and who has it leased.

An expired lease is simply due again, so nothing has to reap the dead.
"""

import uuid
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from sqlalchemy import Connection, Executable, and_, bindparam, case, delete, func, select, tuple_, update

from bot.store.database import announce_work, lock, upsert
from bot.store.schema import work

LEASE_SECONDS = 20

Kind = str  # a key of `service.worker.TASKS`


class Priority(IntEnum):
    COMMAND = 0  # somebody is waiting
    EVENT = 1
    BACKGROUND = 2


class Key(NamedTuple):
    """Names a piece of work."""

    kind: Kind
    repository_id: int = 0
    number: int = 0
    subject: str = ""


@dataclass(eq=False)
class Lease:
    """A worker's right to do a piece of work, until it runs out or is renewed."""

    key: Key
    owner: str
    until: float
    priority: Priority
    wakes: int  # those that this lease answers; none where only the time has come
    failures: int


class LeaseLost(Exception):
    """Another worker may have taken over."""


class TryLater(Exception):
    """A task has failed, and names the pause after which it is to run again."""

    def __init__(self, reason: object, pause: float) -> None:
        super().__init__(str(reason))
        self.pause = pause


def doubling(failures: int, first: float, longest: float) -> float:
    """Returns a pause that doubles with each failure, up to the longest."""
    return min(longest, first * (1 << min(failures, 20)))


_KEY = (work.c.kind, work.c.repository_id, work.c.number, work.c.subject)
_THIS = and_(*(column == bindparam(f"key_{column.name}") for column in _KEY))
_MINE = and_(_THIS, work.c.owner == bindparam("worker"))
_IS_DUE = and_(work.c.due_at <= bindparam("now"), work.c.lease_until <= bindparam("now"))
_DUE = (
    select(*_KEY)
    .where(work.c.kind.in_(bindparam("kinds", expanding=True)), work.c.priority == bindparam("lane"), _IS_DUE)
    .order_by(work.c.due_at)
    .limit(bindparam("most"))
    .with_for_update(skip_locked=True)
    .cte("due")
    .prefix_with("MATERIALIZED")
)
_CLAIM = (
    update(work)
    .where(tuple_(*_KEY).in_(select(_DUE)))
    .values(
        owner=bindparam("worker"),
        lease_until=bindparam("until"),
        wakes=work.c.wakes + case((work.c.owner != "", 1), else_=0),  # its last owner died
    )
    .returning(*_KEY, work.c.wakes, work.c.failures)
)
_EXTEND = update(work).where(_MINE).values(lease_until=bindparam("until"))
_UNWOKEN = work.c.wakes == bindparam("answered")
_FORGET = delete(work).where(_MINE, _UNWOKEN)
_END = (
    update(work)
    .where(_MINE)
    .values(
        owner="",
        lease_until=0,
        failures=bindparam("failed"),
        wakes=work.c.wakes - bindparam("answered") + bindparam("unanswered"),
        due_at=case((_UNWOKEN, bindparam("next_at")), else_=work.c.due_at),
        priority=case((_UNWOKEN, int(Priority.BACKGROUND)), else_=work.c.priority),
    )
)
_READY_AT = case((work.c.due_at > work.c.lease_until, work.c.due_at), else_=work.c.lease_until)
_NEXT = select(work.c.kind, work.c.priority, func.min(_READY_AT)).group_by(work.c.kind, work.c.priority)


def wake(connection: Connection, key: Key, at: float, priority: Priority = Priority.BACKGROUND) -> None:
    """Makes the work due by `at`. A wake-up during a lease leaves it due afterwards."""
    values = key._asdict() | {"due_at": at, "priority": int(priority), "wakes": 1}
    connection.execute(_wake(connection.dialect.name), values)
    announce_work(connection)


def remind(connection: Connection, key: Key, at: float) -> None:
    """Makes the work due by `at` as if its time had come, which tells it of no change outside the database.

    During a lease it is a wake-up, since the owner may have read the database already.
    """
    values = key._asdict() | {"due_at": at, "priority": int(Priority.BACKGROUND), "wakes": 0}
    connection.execute(_wake(connection.dialect.name, only_if_leased=True), values)
    announce_work(connection)


def wake_all(
    connection: Connection, keys: Iterable[Key], at: float, priority: Priority = Priority.BACKGROUND
) -> None:
    """Makes all of this work due by `at`."""
    if keys := list(keys):
        lock_several(connection)
    for key in keys:
        wake(connection, key, at, priority)


def lock_several(connection: Connection) -> None:
    """Takes the lock that prevents deadlocks. Call it first where several rows of work will change."""
    lock(connection, "several")


def claim(
    connection: Connection, kinds: Collection[Kind], priority: Priority, most: int, now: float
) -> list[Lease]:
    """Leases up to `most` pieces of due work, the longest due first."""
    owner = uuid.uuid4().hex
    until = now + LEASE_SECONDS
    values = {"kinds": list(kinds), "lane": int(priority), "most": most, "now": now}
    rows = connection.execute(_CLAIM, values | {"worker": owner, "until": until}).all()
    return [Lease(Key(*row[:4]), owner, until, priority, row.wakes, row.failures) for row in rows]


def renew_lease(connection: Connection, lease: Lease, now: float) -> None:
    """Extends the lease. Every save starts with this, so that a former owner can store nothing."""
    if not connection.execute(_EXTEND, _mine(lease) | {"until": now + LEASE_SECONDS}).rowcount:
        raise LeaseLost
    lease.until = now + LEASE_SECONDS


def end_lease(connection: Connection, lease: Lease, next_at: float | None, failed: bool = False) -> None:
    """Ends the lease. With no `next_at` the work rests until woken; after a failure it stays woken."""
    values = _mine(lease) | {"answered": lease.wakes}
    if next_at is None and connection.execute(_FORGET, values).rowcount:
        return
    values |= {
        "next_at": next_at or 0,
        "failed": lease.failures + 1 if failed else 0,
        "unanswered": int(failed),
    }
    connection.execute(_END, values)


def expire_leases(connection: Connection) -> None:
    """Makes every lease run out at once."""
    connection.execute(update(work).values(lease_until=0))


def leased_pulls(connection: Connection, repository_id: int) -> list[int]:
    """Returns the pull requests that are in a turn, and so may store what a query of their rows misses."""
    query = select(work.c.number).where(work.c.kind == "pull", work.c.repository_id == repository_id)
    return list(connection.execute(query.where(work.c.owner != "")).scalars())


def ready_times(connection: Connection) -> dict[tuple[str, int], float]:
    """Returns when work of each kind and priority can next be claimed."""
    return {(kind, priority): at for kind, priority, at in connection.execute(_NEXT)}


def _mine(lease: Lease) -> dict[str, object]:
    """Returns the parameters that match this lease's row, as long as it is still its owner's."""
    return {f"key_{name}": value for name, value in lease.key._asdict().items()} | {"worker": lease.owner}


@cache
def _wake(dialect: str, only_if_leased: bool = False) -> Executable:
    statement = upsert(dialect, work)
    least = func.min if dialect == "sqlite" else func.least
    changes = {name: least(work.c[name], statement.excluded[name]) for name in ("due_at", "priority")}
    wakes = work.c.wakes + (case((work.c.owner != "", 1), else_=0) if only_if_leased else 1)
    return statement.on_conflict_do_update(index_elements=_KEY, set_=changes | {"wakes": wakes})
