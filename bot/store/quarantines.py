"""Quarantines, and the inspections of builds that failed only in quarantined tests."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from sqlalchemy import Connection, Row, and_, bindparam, func, select, update

from bot.model.facts import BuildKey
from bot.model.quarantine import MOST_AT_ONCE, WARNING_BEFORE, Inspection, Quarantine, identity
from bot.store import work
from bot.store.database import lock, upsert
from bot.store.encoding import Codec
from bot.store.pulls import IS_FOLLOWED, of_pull
from bot.store.schema import inspections, pulls, quarantines
from bot.store.work import Key, TryLater

_INSPECTION = Codec(Inspection)
_FIELDS = [field.name for field in fields(Quarantine)]
_ALL = (
    select(quarantines).where(quarantines.c.repository_id == bindparam("id")).order_by(quarantines.c.identity)
)
_NOT_OVER = _ALL.where(quarantines.c.stage != "over")


def key(repository_id: int) -> Key:
    """Names the task that follows a repository's quarantines."""
    return Key("quarantine", repository_id)


def load(connection: Connection, repository_id: int, with_ended: bool = False) -> tuple[Quarantine, ...]:
    """Returns the repository's quarantines by name. One that has just ended can be among them."""
    return tuple(map(from_row, connection.execute(_ALL if with_ended else _NOT_OVER, {"id": repository_id})))


def from_row(row: Row[Any]) -> Quarantine:
    return Quarantine(*(getattr(row, name) for name in _FIELDS))


def lock_all(connection: Connection) -> None:
    """Keeps others from changing any quarantine until this transaction ends."""
    lock(connection, "quarantines")


def put(
    connection: Connection,
    repository_id: int,
    decisions: Sequence[Quarantine],
    now: float,
    with_comments: bool,
) -> None:
    """Stores new, renewed and ended quarantines, and wakes the task that follows them.

    `with_comments` means that those of comments count. Raises `TryLater` if somebody else has taken the
    last free places meanwhile, so that the request is decided again.
    """
    lock_all(connection)
    before = _count(connection, repository_id, now, with_comments)
    for decision in decisions:
        name = {"repository_id": repository_id, "identity": identity(decision.test)}
        values = vars(decision) | {"stage": "new", "changed_at": now}
        statement = upsert(connection.dialect.name, quarantines).values(name | values)
        connection.execute(statement.on_conflict_do_update(index_elements=list(name), set_=values))
    if _count(connection, repository_id, now, with_comments) > max(before, MOST_AT_ONCE):
        raise TryLater("Others have quarantined tests meanwhile", 0)
    work.wake(connection, key(repository_id), now)


def _count(connection: Connection, repository_id: int, now: float, with_comments: bool) -> int:
    query = select(func.count()).where(
        quarantines.c.repository_id == repository_id, quarantines.c.ends_at > now
    )
    return connection.execute(query if with_comments else query.where(quarantines.c.by_operator)).scalar_one()


def followed(connection: Connection, repository_id: int) -> Sequence[Row[Any]]:
    """Returns the rows of the quarantines whose end has not been dealt with."""
    query = select(quarantines).where(quarantines.c.repository_id == repository_id)
    return connection.execute(query.where(quarantines.c.stage != "over")).all()


def stage_at(quarantine: Quarantine, now: float) -> str:
    """Returns `running`, `ending` or `over`. A row is `new` until its task has seen the last change."""
    if now >= quarantine.ends_at:
        return "over"
    return "ending" if now >= quarantine.ends_at - WARNING_BEFORE else "running"


def set_stage(connection: Connection, row: Row[Any], stage: str) -> bool:
    """Records how far a quarantine has been followed. Returns False if it has changed since it was read."""
    same = and_(*(column == getattr(row, column.name) for column in quarantines.c))
    return bool(connection.execute(update(quarantines).where(same).values(stage=stage)).rowcount)


def heads_at_stake(connection: Connection, repository_id: int) -> list[tuple[int, str]]:
    """Returns each open pull request and merge group with its head."""
    query = select(pulls.c.number, pulls.c.head).where(pulls.c.repository_id == repository_id)
    rows = connection.execute(query.where(IS_FOLLOWED))
    return [(row.number, row.head) for row in rows]


def inspections_of(connection: Connection, repository_id: int, number: int) -> dict[BuildKey, Inspection]:
    rows = connection.execute(select(inspections).where(of_pull(inspections, repository_id, number)))
    return {(row.job, row.build, row.started_at): _INSPECTION.load(row.found) for row in rows}


def add_inspection(
    connection: Connection, repository_id: int, number: int, build: BuildKey, found: Inspection
) -> None:
    values = dict(zip(("job", "build", "started_at"), build, strict=True))
    values |= {"repository_id": repository_id, "number": number, "found": _INSPECTION.dump(found)}
    connection.execute(upsert(connection.dialect.name, inspections).on_conflict_do_nothing(), values)
