"""The writes that pull requests owe to GitHub, counted by rank. All replicas order their writes by this.

What is to be written is never stored: each look works it out again, so an overtaken write disappears.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, delete, exists, func, insert, select

from bot.model.ranks import KIND_NAMES, Rank
from bot.store.database import upsert
from bot.store.schema import owed_writes, work

_IS_MINE = (owed_writes.c.repository_id == bindparam("id")) & (owed_writes.c.number == bindparam("pull"))
_IS_QUEUED = (
    (owed_writes.c.queued > 0)
    & (owed_writes.c.queued_from <= bindparam("now"))
    & (owed_writes.c.queued_until > bindparam("now"))
)
_OWN_AND_QUEUED = select(owed_writes).where(_IS_MINE | _IS_QUEUED)
_CLEAR = delete(owed_writes).where(_IS_MINE)
_ADD = insert(owed_writes)
_IS_DUE = exists().where(
    work.c.kind == "pull",
    work.c.repository_id == owed_writes.c.repository_id,
    work.c.number == owed_writes.c.number,
)
_DROP_ABANDONED = delete(owed_writes).where(~_IS_DUE)


@dataclass(frozen=True)
class Owed:
    """One pull request's writes of one rank."""

    repository_id: int
    number: int
    rank: int
    amount: int
    since: float
    queued: int = 0  # the requests that they need, where they wait for their turn in the rate per minute
    queued_from: float = 0  # until then GitHub's quota or a rate limit delays them, and others may pass
    queued_until: float = 0  # they lose their place then, unless the pull request is looked at again

    @property
    def place(self) -> tuple[int, float, int, int]:
        """Returns its sort key in the queue: by rank, and then the oldest first."""
        return self.rank, self.since, self.repository_id, self.number


@dataclass(frozen=True)
class Debt:
    """A sum of owed writes."""

    total: int
    since: float | None  # of the oldest
    kinds: dict[str, int]  # the most urgent first

    @property
    def listed(self) -> str:
        """Words how many of each kind are owed."""
        return ", ".join(f"{kind}: {amount}" for kind, amount in self.kinds.items())


def own_and_queued(
    connection: Connection, repository_id: int, number: int, now: float
) -> tuple[list[Owed], list[Owed]]:
    """Returns what this pull request owes, and what the others have in the queue."""
    own: list[Owed] = []
    others: list[Owed] = []
    for row in connection.execute(_OWN_AND_QUEUED, {"id": repository_id, "pull": number, "now": now}):
        is_own = (row.repository_id, row.number) == (repository_id, number)
        owed = Owed(**row._mapping)
        if is_own:
            own.append(owed)
        else:
            others.append(owed)
    return own, others


def replace(connection: Connection, repository_id: int, number: int, owed: Sequence[Owed]) -> None:
    """Replaces all that this pull request is recorded to owe."""
    connection.execute(_CLEAR, {"id": repository_id, "pull": number})
    if owed:
        connection.execute(_ADD, [vars(each) for each in owed])


def debt(connection: Connection, repository_ids: Collection[int], number: int | None = None) -> Debt:
    """Sums up what is owed in these repositories, or on one pull request."""
    query = select(owed_writes.c.rank, func.sum(owed_writes.c.amount), func.min(owed_writes.c.since))
    query = query.where(owed_writes.c.repository_id.in_(repository_ids))
    if number is not None:
        query = query.where(owed_writes.c.number == number)
    rows = connection.execute(query.group_by(owed_writes.c.rank).order_by(owed_writes.c.rank)).all()
    kinds = {KIND_NAMES[Rank(rank)]: amount for rank, amount, _ in rows}
    return Debt(sum(kinds.values()), min((since for _, _, since in rows), default=None), kinds)


def record_unread(connection: Connection, repository_id: int, number: int, now: float) -> None:
    """Counts a pull request that stays unread as one owed write, until a look finds out what it owes."""
    unread = Owed(repository_id, number, Rank.UNREAD, 1, now)
    connection.execute(upsert(connection.dialect.name, owed_writes).on_conflict_do_nothing(), vars(unread))


def drop_abandoned(connection: Connection) -> None:
    """Deletes the rows of pull requests that will not be looked at again, as when a repository is removed."""
    connection.execute(_DROP_ABANDONED)
