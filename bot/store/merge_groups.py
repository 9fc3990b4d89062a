"""The groups of GitHub's merge queue. Each has a row among the pull requests, so that one loop serves both.

A group is its branch, since that is what names its jobs in Jenkins. A pull request that is queued again on
the same parent gets the same branch, and the loop sees that as a push.
"""

from collections.abc import Collection, Sequence
from dataclasses import asdict, replace
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, bindparam, case, func, select, update

from bot.model.orders import Event
from bot.model.pulls import PullRequest, QueueEntry, Removal, queued_pull
from bot.settings.merge_queue import for_merge_group
from bot.store import notes, work
from bot.store.pulls import IS_MERGE_GROUP, listed, of_pull, put
from bot.store.repositories import Project
from bot.store.schema import events, pulls
from bot.store.work import Key, Priority

FIRST_NUMBER = 900_000_001  # beyond any pull request's, and short enough for a plain job's {number}
NOTES_KEPT_FOR = 7 * 86400  # by then a commit's age alone shows that its group is over

_IN_QUEUE = (
    select(*pulls.c["queue_branch", "number", "head", "checked_at"])
    .where(pulls.c.in_queue, pulls.c.repository_id == bindparam("id"))
    .order_by(pulls.c.number)
)


def wake(connection: Connection, repository_id: int, entries: Collection[QueueEntry], now: float) -> None:
    """Makes these groups due, and numbers those that are new.

    The groups that a new one replaces are due too, since their branches may stay.
    """
    work.lock_several(connection)  # also keeps two replicas from taking the same number
    for entry in entries:
        known = number_of(connection, repository_id, entry.branch)
        number = known or _next_number(connection, repository_id)
        work.wake(connection, Key("pull", repository_id, number), now, Priority.EVENT)
        if known:
            continue
        put(connection, repository_id, number, queue_branch=entry.branch, queued_pull=entry.number or 0)
        for row in in_queue(connection, repository_id):
            if entry.number and queued_pull(row.queue_branch) == entry.number:
                work.wake(connection, Key("pull", repository_id, row.number), now, Priority.EVENT)


def show_number(connection: Connection, repository_id: int, pull: int, number: int, now: float) -> None:
    """Puts a group's number on its pull request's timeline, once."""
    event = Event("queue", f"In the merge queue; its group has the number {number}")
    shown = select(events.c.at).where(of_pull(events, repository_id, pull), events.c.text == event.text)
    if connection.execute(shown).first() is None:
        values = {"repository_id": repository_id, "number": pull, "at": now}
        connection.execute(events.insert(), values | vars(event))


def record_newest(connection: Connection, repository_id: int, pull: PullRequest, number: int) -> None:
    """Makes this group the one that is shown with its pull request, until that is pushed or queued again."""
    head = case((pulls.c.number == number, pull.head), else_="")
    connection.execute(update(pulls).where(_made_for(repository_id, pull.number)).values(queued_head=head))


def numbers_for(connection: Connection, repository_id: int, pull: int) -> list[int]:
    """Returns the numbers of all groups that were made for this pull request."""
    return list(connection.execute(select(pulls.c.number).where(_made_for(repository_id, pull))).scalars())


def pull_of(connection: Connection, repository_id: int, number: int) -> int:
    """Returns the pull request that this group was made for, or 0 if it is no group or names none."""
    query = select(pulls.c.queued_pull).where(of_pull(pulls, repository_id, number))
    return connection.execute(query).scalar() or 0


def number_of(connection: Connection, repository_id: int, branch: str) -> int | None:
    """Returns the number of the group on this branch, or None if it has none yet."""
    chosen = (pulls.c.repository_id == repository_id, pulls.c.queue_branch == branch)
    return connection.execute(select(pulls.c.number).where(*chosen)).scalar() if branch else None


def in_queue(connection: Connection, repository_id: int) -> Sequence[Row[Any]]:
    """Returns the groups that the loop last found in the queue."""
    return connection.execute(_IN_QUEUE, {"id": repository_id}).all()


def record_removal(
    connection: Connection, repository_id: int, pull: int, removal: Removal, now: float
) -> None:
    """Remembers the pull request's latest removal from the queue, and makes its groups due."""
    key = _removal_key(repository_id, pull)
    work.lock_several(connection)
    known = notes.read(connection, key)
    if known and known["at"] > removal.at:
        return
    query = select(pulls.c.number, pulls.c.head, pulls.c.in_queue).where(
        _made_for(repository_id, pull), pulls.c.head != ""
    )
    rows = connection.execute(query.order_by(pulls.c.updated_at.desc(), pulls.c.number.desc())).all()
    newest = rows[0].head if rows else ""
    for row in rows:
        if row.in_queue or row.head == newest:
            work.wake(connection, Key("pull", repository_id, row.number), now, Priority.EVENT)
    notes.write(connection, key, asdict(removal) | {"commit": newest}, now + NOTES_KEPT_FOR)


def removal_of(connection: Connection, repository_id: int, entry: QueueEntry) -> Removal | None:
    """Returns the latest removal of the group's pull request. Only its newest group can have timed out."""
    stored = notes.read(connection, _removal_key(repository_id, entry.number)) if entry.number else None
    if not stored:
        return None
    return Removal(stored["at"], stored["for_time"] and stored["commit"] == entry.head)


def record_left_over(connection: Connection, repository_id: int, entry: QueueEntry, now: float) -> None:
    """Remembers that this branch has outlived its group, so that no sweep asks about it again."""
    notes.write(connection, _left_over_key(repository_id, entry), True, now + NOTES_KEPT_FOR)


def is_left_over(connection: Connection, repository_id: int, entry: QueueEntry) -> bool:
    """Whether this branch is known to have outlived its group."""
    return bool(notes.read(connection, _left_over_key(repository_id, entry)))


def without_left_overs(
    connection: Connection, repository_id: int, entries: Collection[QueueEntry]
) -> list[QueueEntry]:
    """Drops the branches that are known to be left over, and those of pull requests not known to be open."""
    rows = listed(connection, repository_id, {entry.number for entry in entries if entry.number})
    open_pulls = {number for number, row in rows.items() if row.is_open}
    return [
        entry
        for entry in entries
        if entry.number is None or entry.number in open_pulls
        if not is_left_over(connection, repository_id, entry)
    ]


def as_seen_by(connection: Connection, project: Project, number: int) -> Project:
    """Returns the project with the settings that apply to this pull request or group."""
    query = select(pulls.c.queue_branch).where(of_pull(pulls, project.id, number))
    branch = connection.execute(query).scalar()
    return on_branch(project, branch) if branch else project


def on_branch(project: Project, branch: str) -> Project:
    """Returns the project with the settings of the group on this branch."""
    return replace(project, config=for_merge_group(project.config, branch))


def _made_for(repository_id: int, pull: int) -> ColumnElement[bool]:
    """Returns the condition that a group was made for this pull request."""
    return (pulls.c.repository_id == repository_id) & (pulls.c.queued_pull == pull)


def _next_number(connection: Connection, repository_id: int) -> int:
    query = select(func.max(pulls.c.number)).where(pulls.c.repository_id == repository_id, IS_MERGE_GROUP)
    return (connection.execute(query).scalar() or FIRST_NUMBER - 1) + 1


def _removal_key(repository_id: int, pull: int) -> str:
    return f"removal from the queue of {repository_id} {pull}"


def _left_over_key(repository_id: int, entry: QueueEntry) -> str:
    return f"left over in {repository_id} {entry.branch} {entry.head}"
