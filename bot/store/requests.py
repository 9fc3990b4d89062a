"""Who asked for what."""

from functools import cache

from sqlalchemy import Connection, Executable, and_, bindparam, case, func, select, update

from bot.model.facts import Request
from bot.store.database import upsert
from bot.store.encoding import COMMANDS
from bot.store.schema import pulls, requests

_OF_PULL = and_(
    requests.c.repository_id == bindparam("repository_id"), requests.c.number == bindparam("number")
)
_OPEN = select(requests).where(_OF_PULL, requests.c.outcome.is_(None)).order_by(requests.c.id)
_BEFORE = select(
    select(func.count()).where(requests.c.key == bindparam("key")).scalar_subquery(),
    select(func.count())
    .where(_OF_PULL, requests.c.actor == bindparam("actor"), requests.c.received_at > bindparam("since"))
    .scalar_subquery(),
    select(case((pulls.c.announced_at > pulls.c.checked_at, pulls.c.announced_head), else_=pulls.c.head))
    .where(pulls.c.repository_id == bindparam("repository_id"), pulls.c.number == bindparam("number"))
    .scalar_subquery(),
)
_WITH_KEY = select(requests.c.id).where(requests.c.key == bindparam("key"))
_END = update(requests).where(requests.c.id == bindparam("request")).values(outcome=bindparam("result"))


def precedents(
    connection: Connection, key: str, repository_id: int, number: int, actor: str, since: float
) -> tuple[bool, int, str | None]:
    """Returns whether the key is on record, how often the actor has asked here lately, and the known head."""
    values = {"key": key, "repository_id": repository_id, "number": number, "actor": actor, "since": since}
    seen, recent, head = connection.execute(_BEFORE, values).one()
    return bool(seen), recent, head or None


def is_recorded(connection: Connection, key: str) -> bool:
    return connection.execute(_WITH_KEY, {"key": key}).first() is not None


def add(connection: Connection, key: str, repository_id: int, number: int, request: Request) -> int | None:
    """Stores a request and returns its id, or None if its key is on record already."""
    values = vars(request) | {"commands": COMMANDS.dump(request.commands)}
    del values["id"]
    values |= {"key": key, "repository_id": repository_id, "number": number}
    added: int | None = connection.execute(_add(connection.dialect.name), values).scalar()
    return added


def unanswered(connection: Connection, repository_id: int, number: int) -> tuple[Request, ...]:
    """Returns the pull request's requests that have no outcome yet, oldest first."""
    return tuple(
        Request(
            id=row.id,
            source=row.source,
            actor=row.actor,
            commands=COMMANDS.load(row.commands),
            received_at=row.received_at,
            head=row.head,
            comment_id=row.comment_id,
            on_issue=row.on_issue,
            swept=row.swept,
            bulk=row.bulk,
            created_at=row.created_at,
        )
        for row in connection.execute(_OPEN, {"repository_id": repository_id, "number": number})
    )


def end(connection: Connection, request_id: int, outcome: str) -> None:
    """Stores a request's outcome."""
    connection.execute(_END, {"request": request_id, "result": outcome})


@cache
def _add(dialect: str) -> Executable:
    return upsert(dialect, requests).on_conflict_do_nothing(index_elements=["key"]).returning(requests.c.id)
