"""The checks' results. The loop asks, under the pull request's lease; the check's own task answers."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, bindparam, delete, select, update

from bot.model.checks import Basis, CheckRecord
from bot.model.memory import Memory
from bot.store import notes, work
from bot.store.database import upsert
from bot.store.encoding import BASIS, MEMORY, Codec
from bot.store.pulls import IS_FOLLOWED, of_pull
from bot.store.schema import checks, pulls

Codecs = Mapping[str, Codec[Any]]  # for each check's result, by the check's name
CheckRecords = Mapping[str, CheckRecord[Any]]

_OF_PULL = select(checks).where(
    checks.c.repository_id == bindparam("id"), checks.c.number == bindparam("number")
)
_PULLS_AGAINST = select(pulls.c.number).where(
    pulls.c.repository_id == bindparam("id"), IS_FOLLOWED, pulls.c.base == bindparam("branch")
)
_ON_OTHER_TIPS = select(*checks.c["name", "number", "base_tip", "basis"]).where(
    checks.c.base_tip != "",
    checks.c.base_tip != bindparam("tip"),
    checks.c.repository_id == bindparam("id"),
    checks.c.number.in_(_PULLS_AGAINST),
)


def load(
    connection: Connection, repository_id: int, number: int, codecs: Codecs
) -> dict[str, CheckRecord[Any]]:
    return {
        row.name: CheckRecord(
            row.subject,
            codecs[row.name].load(row.result) if row.result and not row.outdated else None,
            replace(BASIS.load(row.basis), tip=row.base_tip) if row.basis else None,
            row.delayed,
            codecs[row.name].load(row.result) if row.outdated else None,
        )
        for row in connection.execute(_OF_PULL, {"id": repository_id, "number": number})
        if row.name in codecs
    }


def save_changes(
    connection: Connection,
    pull: tuple[int, int],
    base: str,
    before: CheckRecords,
    after: CheckRecords,
    codecs: Codecs,
    now: float,
) -> None:
    """Stores the loop's new questions, and wakes the tasks that answer them."""
    if gone := before.keys() - after.keys():
        connection.execute(delete(checks).where(of_pull(checks, *pull), checks.c.name.in_(gone)))
    for name, record in after.items():
        if record is before.get(name):
            continue
        values = _values(record, codecs[name])
        statement = upsert(connection.dialect.name, checks).values(
            repository_id=pull[0], number=pull[1], name=name, **values
        )
        connection.execute(statement.on_conflict_do_update(index_elements=checks.primary_key, set_=values))
        if record.subject and record.result is None:
            work.wake(connection, work.Key(name, *pull), now)
        compare_tips(connection, pull[0], base, record, now)


def question(connection: Connection, key: work.Key) -> tuple[str, Memory, str]:
    """Returns the subject asked about, the pull request's memory, and the last result, encoded."""
    asked = (of_pull(checks, key.repository_id, key.number), checks.c.name == key.kind)
    query = select(checks.c.subject, checks.c.result, pulls.c.memory).join(
        pulls, of_pull(pulls, key.repository_id, key.number)
    )
    row = connection.execute(query.where(*asked)).first()
    return (row.subject, MEMORY.load(row.memory), row.result) if row else ("", Memory(), "")


def answer(connection: Connection, key: work.Key, record: CheckRecord[Any], codec: Codec[Any]) -> None:
    """Stores a check's record, unless another subject has been asked about meanwhile."""
    asked = (of_pull(checks, key.repository_id, key.number), checks.c.subject == record.subject)
    connection.execute(update(checks).where(*asked, checks.c.name == key.kind).values(_values(record, codec)))


def groups_with_heads(connection: Connection, repository_id: int, commits: Collection[str]) -> list[int]:
    """Returns the numbers of the merge groups, queued or over, that test one of these commits."""
    query = select(pulls.c.number).where(
        pulls.c.repository_id == repository_id, pulls.c.queue_branch > "", pulls.c.head.in_(commits)
    )
    return list(connection.execute(query).scalars())


def compare_tips(
    connection: Connection, repository_id: int, branch: str, record: CheckRecord[Any], now: float
) -> None:
    """Wakes the branch's task if the result rests on another tip than the one last followed."""
    if record.basis and record.basis.tip != notes.read(connection, notes.branch_tip(repository_id, branch)):
        work.wake(connection, work.Key("branch", repository_id, subject=branch), now)


def resting_on_other_tips(
    connection: Connection, repository_id: int, branch: str, tip: str
) -> dict[work.Key, Basis]:
    """Returns the basis of each result on this branch that is not yet known to be valid for this tip."""
    return {
        work.Key(row.name, repository_id, row.number): replace(BASIS.load(row.basis), tip=row.base_tip)
        for row in connection.execute(_ON_OTHER_TIPS, {"id": repository_id, "branch": branch, "tip": tip})
    }


def carry_over(connection: Connection, unharmed: Mapping[work.Key, Basis], tip: str) -> None:
    """Records that these results are valid for this tip too, unless their tip has changed meanwhile."""
    for key, basis in unharmed.items():
        same = (checks.c.name == key.kind, checks.c.base_tip == basis.tip, checks.c.basis != "")
        connection.execute(
            update(checks).where(of_pull(checks, key.repository_id, key.number), *same).values(base_tip=tip)
        )


def _values(record: CheckRecord[Any], codec: Codec[Any]) -> dict[str, object]:
    return {
        "subject": record.subject,
        "result": "" if record.latest is None else codec.dump(record.latest),
        "outdated": record.result is None and record.earlier is not None,
        "delayed": record.delayed,
        "base_tip": record.basis.tip if record.basis else "",
        "basis": BASIS.dump(record.basis) if record.basis else "",
    }
