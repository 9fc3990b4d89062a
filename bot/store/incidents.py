"""Incidents, the alerts that announce them, and operators' pauses."""

from collections.abc import Collection

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from bot.store import work
from bot.store.database import upsert
from bot.store.schema import events, incidents, pauses
from bot.text import plain

MASS_STALL = "mass stall"
ALL_JOBS = "*"

_PAUSED = select(pauses.c.job)
_IS_OPEN = select(incidents.c.id).where(incidents.c.open_key == bindparam("key"))
_OPEN_KEYS = select(incidents.c.open_key).where(
    incidents.c.open_key.is_not(None), incidents.c.kind == bindparam("kind")
)
_END = (
    update(incidents)
    .where(incidents.c.open_key == bindparam("key"))
    .values(open_key=None, ended_at=bindparam("now"))
    .returning(incidents.c.id, incidents.c.text)
)


def alert(connection: Connection, text: str, now: float, repository_id: int = 0) -> None:
    """Queues a message for the operators."""
    work.wake(connection, work.Key("alert", repository_id, subject=plain(text, 500)), now)


def begin(
    connection: Connection,
    kind: str,
    text: str,
    now: float,
    key: str = "",
    repository_id: int = 0,
    since: float = 0,
) -> None:
    """Opens an incident and alerts operators, unless it is open already. `since` dates it back."""
    values = {"kind": kind, "open_key": key or kind, "text": plain(text, 400), "started_at": since or now}
    statement = upsert(connection.dialect.name, incidents).values(values).on_conflict_do_nothing()
    if number := connection.execute(statement.returning(incidents.c.id)).scalar():
        alert(connection, f"Incident {number} began: {text}", now, repository_id)


def end(connection: Connection, key: str, now: float, repository_id: int = 0) -> None:
    """Closes the incident with this key and alerts operators, if it is open."""
    if ended := connection.execute(_END, {"key": key, "now": now}).first():
        alert(connection, f"Incident {ended.id} is over. It was: {ended.text}", now, repository_id)


def is_open(connection: Connection, key: str) -> bool:
    return connection.execute(_IS_OPEN, {"key": key}).first() is not None


def open_keys(connection: Connection, kind: str) -> set[str]:
    """Returns the keys of the open incidents of this kind."""
    return set(connection.execute(_OPEN_KEYS, {"kind": kind}).scalars())


def stalls_since(connection: Connection, since: float, repository_ids: Collection[int]) -> int:
    """Counts the builds that were found silent, overdue or lost since then."""
    stalls = (events.c.kind == "stall", events.c.at > since, events.c.case.in_(("silent", "overdue", "lost")))
    query = select(func.count()).where(*stalls, events.c.repository_id.in_(repository_ids))
    return connection.execute(query).scalar_one()


def paused(connection: Connection) -> frozenset[str]:
    """Returns the names of the paused jobs, or `ALL_JOBS`."""
    return frozenset(connection.execute(_PAUSED).scalars())


def put_pauses(connection: Connection, jobs: Collection[str], actor: str, at: float, reason: str) -> None:
    """Pauses these jobs. Those that are paused already keep their actor and time, and take a new reason."""
    for job in set(jobs) - paused(connection):
        connection.execute(insert(pauses).values(job=job, actor=actor, at=at))
    if reason:
        connection.execute(update(pauses).where(pauses.c.job.in_(jobs)).values(reason=reason))


def end_pauses(connection: Connection, jobs: Collection[str]) -> None:
    connection.execute(delete(pauses).where(pauses.c.job.in_(jobs)))
