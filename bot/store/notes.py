"""Small facts that belong to no pull request, as JSON under a key."""

import json
from functools import cache
from typing import Any

from sqlalchemy import Connection, Executable, bindparam, delete, func, select

from bot.store.database import upsert
from bot.store.schema import notes

ACCOUNT = "github account"
GITHUB_BACK_OFFS = "github back-offs"
SERVER = "server "  # followed by its id

_READ = select(notes.c.value).where(notes.c.key == bindparam("key"))


def branch_tip(repository_id: int, branch: str) -> str:
    """Returns the key of the last commit of a base branch that was judged."""
    return f"tip of {repository_id} {branch}"


def branch_move(repository_id: int, branch: str) -> str:
    """Returns the key of the time at which a base branch was last seen to move."""
    return f"move of {repository_id} {branch}"


def read(connection: Connection, key: str) -> Any:
    """Returns the value under this key, or None if there is none."""
    return json.loads(connection.execute(_READ, {"key": key}).scalar() or "null")


def write(connection: Connection, key: str, value: object, expires_at: float | None = None) -> None:
    """Stores the value under this key, in place of any other."""
    values = {"key": key, "value": json.dumps(value), "expires_at": expires_at}
    connection.execute(_write(connection.dialect.name), values)


def erase(connection: Connection, key: str) -> None:
    connection.execute(delete(notes).where(notes.c.key == key))


def running_servers(connection: Connection, now: float) -> int:
    """Counts the servers whose heartbeat is recent."""
    alive = (notes.c.key.startswith(SERVER), notes.c.expires_at > now)
    return connection.execute(select(func.count()).where(*alive)).scalar_one()


@cache
def _write(dialect: str) -> Executable:
    statement = upsert(dialect, notes)
    changes = {name: statement.excluded[name] for name in ("value", "expires_at")}
    return statement.on_conflict_do_update(index_elements=["key"], set_=changes)
