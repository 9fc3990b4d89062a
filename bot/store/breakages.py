"""Each base branch's commits, the failures that the history shows on it, and who has been named for them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from sqlalchemy import ColumnElement, Connection, and_, delete, exists, select, update

from bot.model.breakages import BaseFailure, BranchCommit, Comparison, Naming
from bot.store import work
from bot.store.database import upsert
from bot.store.encoding import Codec
from bot.store.schema import base_branches, pulls, repositories

_COMMITS = Codec(list[BranchCommit])
_FAILURES = Codec(list[BaseFailure])
_NAMINGS = Codec(list[Naming])
_COMPARISONS = Codec(list[Comparison])


@dataclass(frozen=True)
class FollowedBranch:
    """All that is stored about one base branch."""

    since: float  # when the bot first read its commits
    commits: list[BranchCommit] = field(default_factory=list)
    failures: list[BaseFailure] = field(default_factory=list)
    namings: list[Naming] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)  # those that its failures rest on


def key(repository_id: int, branch: str) -> work.Key:
    """Returns the key of the work that follows this branch's failures."""
    return work.Key("breakages", repository_id, subject=branch)


def _of_branch(repository_id: int, branch: str) -> ColumnElement[bool]:
    return and_(base_branches.c.repository_id == repository_id, base_branches.c.branch == branch)


def branches(connection: Connection, repository_ids: Collection[int]) -> list[tuple[int, str]]:
    """Returns the repository and the name of each base branch that Jenkins builds and that is in use."""
    repository_id = base_branches.c.repository_id
    branch = base_branches.c.branch
    is_default = exists().where(repositories.c.id == repository_id, repositories.c.default_branch == branch)
    has_pulls = exists().where(
        pulls.c.repository_id == repository_id, pulls.c.is_open, pulls.c.base == branch
    )
    query = select(*base_branches.primary_key).where(
        repository_id.in_(repository_ids), is_default | has_pulls
    )
    return [
        (row.repository_id, row.branch) for row in connection.execute(query.order_by(*query.selected_columns))
    ]


def failures(connection: Connection, repository_id: int, branch: str) -> list[BaseFailure]:
    """Returns the branch's open failures, and the confirmed ones that ended lately, oldest first."""
    query = select(base_branches.c.failures).where(_of_branch(repository_id, branch))
    return _FAILURES.load(connection.execute(query).scalar() or "[]")


def commits(connection: Connection, repository_id: int, branch: str) -> list[BranchCommit]:
    """Returns the branch's recent first parents, oldest first."""
    query = select(base_branches.c.commits).where(_of_branch(repository_id, branch))
    return _COMMITS.load(connection.execute(query).scalar() or "[]")


def load(connection: Connection, repository_id: int, branch: str) -> FollowedBranch | None:
    """Returns what is stored about the branch, or None if it is not followed yet."""
    row = connection.execute(select(base_branches).where(_of_branch(repository_id, branch))).first()
    if row is None:
        return None
    return FollowedBranch(
        row.since,
        _COMMITS.load(row.commits),
        _FAILURES.load(row.failures),
        _NAMINGS.load(row.namings),
        _COMPARISONS.load(row.comparisons),
    )


def save(connection: Connection, repository_id: int, branch: str, followed: FollowedBranch) -> None:
    """Replaces what is stored about the branch."""
    values = {
        "since": followed.since,
        "commits": _COMMITS.dump(followed.commits),
        "failures": _FAILURES.dump(followed.failures),
        "namings": _NAMINGS.dump(followed.namings),
        "comparisons": _COMPARISONS.dump(followed.comparisons),
    }
    statement = upsert(connection.dialect.name, base_branches)
    statement = statement.values(repository_id=repository_id, branch=branch, **values)
    connection.execute(statement.on_conflict_do_update(index_elements=base_branches.primary_key, set_=values))


def rename_jobs(connection: Connection, repository_id: int, names: Mapping[str, str]) -> None:
    """Keeps the failures of renamed jobs. `names` has each new name, by the old one."""
    stored = select(base_branches.c.branch).where(base_branches.c.repository_id == repository_id)
    for branch in connection.execute(stored).scalars().all():
        known = failures(connection, repository_id, branch)
        renamed = [replace(each, job=names.get(each.job, each.job)) for each in known]
        statement = update(base_branches).where(_of_branch(repository_id, branch))
        connection.execute(statement.values(failures=_FAILURES.dump(renamed)))


def forget(connection: Connection, repository_id: int, branch: str) -> None:
    """Deletes what is stored about a branch that is no longer a base."""
    connection.execute(delete(base_branches).where(_of_branch(repository_id, branch)))


def ask_to_follow(connection: Connection, repository_id: int, branch: str, now: float) -> None:
    """Has the branch's failures worked out again, since it has moved or a build has tried one of its commits.

    Ask even if no failure is stored: the task may be about to store one, without having seen this build.
    """
    work.wake(connection, key(repository_id, branch), now)
