"""Comments that a task wants on a pull request. The loop posts them, within its budgets."""

from collections.abc import Mapping

from sqlalchemy import Connection, bindparam, delete, select

from bot.store import work
from bot.store.database import upsert
from bot.store.pulls import of_pull
from bot.store.schema import announcements

_WAITING = select(announcements.c.key, announcements.c.text).where(
    announcements.c.repository_id == bindparam("id"), announcements.c.number == bindparam("number")
)


def add(connection: Connection, repository_id: int, number: int, key: str, text: str, now: float) -> None:
    """Stores a comment for the loop to post, and wakes the pull request.

    The key goes into its marker, and is unique on a pull request: a new text replaces the earlier one.
    """
    work.wake(connection, work.Key("pull", repository_id, number), now)
    values = {"repository_id": repository_id, "number": number, "key": key, "text": text}
    statement = upsert(connection.dialect.name, announcements).values(values)
    connection.execute(
        statement.on_conflict_do_update(index_elements=announcements.primary_key, set_={"text": text})
    )


def waiting(connection: Connection, repository_id: int, number: int) -> dict[str, str]:
    """Returns the text of each comment that the loop has not taken yet, by its key."""
    return {
        row.key: row.text for row in connection.execute(_WAITING, {"id": repository_id, "number": number})
    }


def remove(connection: Connection, repository_id: int, number: int, taken: Mapping[str, str]) -> None:
    """Deletes the comments that the loop has taken into its memory, unless their text has changed since."""
    for key, text in taken.items():
        chosen = (announcements.c.key == key, announcements.c.text == text)
        connection.execute(
            delete(announcements).where(of_pull(announcements, repository_id, number), *chosen)
        )
