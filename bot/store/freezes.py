"""What a turn needs to know of a broken base branch, and operators' decisions to end a freeze."""

from dataclasses import dataclass

from sqlalchemy import Connection, select, union

from bot.core.freeze import freezing_failures
from bot.core.render.overall import OVERALL
from bot.model.facts import BrokenBase
from bot.store import breakages, notes, schema
from bot.store.repositories import Project
from bot.store.work import Key


@dataclass(frozen=True)
class FrozenBranch:
    """A base branch that is frozen, and why."""

    repository: str
    branch: str
    jobs: list[str]  # that are broken there
    breakage: int  # the latest of those that freeze it


def key(repository_id: int, branch: str) -> Key:
    """Returns the key of the work that brings a change of a branch's freeze to its pull requests."""
    return Key("freeze", repository_id, subject=branch)


def broken_base(connection: Connection, repository_id: int, branch: str) -> BrokenBase:
    """Returns the branch's confirmed and unrepaired failures, with its commits if it has any."""
    failures = tuple(
        each for each in breakages.failures(connection, repository_id, branch) if each.breaks_branch
    )
    if not failures:
        return BrokenBase()
    commits = tuple(each.commit for each in breakages.commits(connection, repository_id, branch))
    unfrozen_through = notes.read(connection, _unfreezing_key(repository_id, branch)) or 0
    return BrokenBase(failures, commits, unfrozen_through)


def frozen_branches(connection: Connection, project: Project) -> list[FrozenBranch]:
    """Returns the project's base branches that are frozen now."""
    found = []
    for _, branch in breakages.branches(connection, [project.id]):
        base = broken_base(connection, project.id, branch)
        if failures := freezing_failures(project.config, branch, base):
            jobs = sorted({failure.job for failure in failures})
            latest = max(failure.breakage for failure in failures)
            found.append(FrozenBranch(project.config.name, branch, jobs, latest))
    return found


def unfreeze(connection: Connection, repository_id: int, frozen: FrozenBranch) -> None:
    """Records that the breakages so far freeze the branch no longer."""
    notes.write(connection, _unfreezing_key(repository_id, frozen.branch), frozen.breakage)


def pulls_at_stake(connection: Connection, repository_id: int, branch: str) -> list[int]:
    """Returns the pull requests whose overall status a freeze may change, the latest to change first.

    Those that a worker has leased are among them, since it may have read the failures before they changed.
    One statement reads both kinds, so a turn that ends meanwhile is found as one or the other.
    """
    pulls = schema.pulls.c
    jobs = schema.pull_jobs.c
    work = schema.work.c
    not_red = (
        select(jobs.number, jobs.changed_at)
        .join(schema.pulls, (pulls.repository_id == jobs.repository_id) & (pulls.number == jobs.number))
        .where(jobs.repository_id == repository_id, jobs.job == OVERALL, jobs.state != "failure")
        .where(pulls.is_open, pulls.base == branch)
    )
    leased = select(work.number, work.due_at).where(
        work.kind == "pull", work.repository_id == repository_id, work.owner != ""
    )
    rows = connection.execute(union(not_red, leased)).all()
    latest_first = sorted(rows, key=lambda row: -row.changed_at)
    return list(dict.fromkeys(row.number for row in latest_first))


def _unfreezing_key(repository_id: int, branch: str) -> str:
    """Returns the key of the note with the latest breakage for which an operator ended the freeze."""
    return f"unfreezing of {repository_id} {branch}"
