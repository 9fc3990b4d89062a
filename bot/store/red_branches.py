"""The jobs that are red on a base branch, as `status` and the dashboard's overview list them."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from bot.core.blame.line import Line
from bot.core.render.breakages import suspects_phrase
from bot.model.breakages import BaseFailure
from bot.store import breakages
from bot.store.reports import Names


@dataclass(frozen=True)
class OpenFailure:
    """One test or error that fails in a job on a base branch."""

    name: str
    confirmed: bool
    last_good: str
    first_bad: str
    suspects: tuple[int, ...]  # pull requests, the likeliest first
    commits: str  # the range in words
    verdict: str  # the suspects in words, with their authors and with direct pushes


@dataclass(frozen=True)
class RedBranch:
    """One job's open failures on a base branch. The range is that of the oldest, a confirmed one first."""

    repository: str
    branch: str
    job: str
    since: float
    commits: str
    url: str
    cause: str
    reason: str
    tests: tuple[str, ...]
    last_good: str
    first_bad: str
    pulls: tuple[int, ...]  # that were merged in the range
    more_pulls: bool
    confirmed: bool
    failures: tuple[OpenFailure, ...]


def red_branches(connection: Connection, names: Names) -> list[RedBranch]:
    """Returns an entry for each job that has an open failure on a base branch."""
    found = []
    for repository_id, branch in breakages.branches(connection, names):
        failures = [each for each in breakages.failures(connection, repository_id, branch) if each.is_open]
        line = Line(breakages.commits(connection, repository_id, branch) if failures else [])
        for job in sorted({each.job for each in failures}):
            of_job = [each for each in failures if each.job == job]
            found.append(_red_branch(names[repository_id], branch, of_job, line))
    return found


def _red_branch(repository: str, branch: str, failures: Sequence[BaseFailure], line: Line) -> RedBranch:
    """Sums up one job's open failures."""
    ordered = sorted(failures, key=lambda each: (not each.confirmed, line.place(each.first_bad)))
    oldest = ordered[0]
    newest = max(ordered, key=lambda each: line.place(each.last_bad))
    between = line.between(oldest.last_good, oldest.first_bad)
    return RedBranch(
        repository=repository,
        branch=branch,
        job=oldest.job,
        since=min(each.since for each in failures),
        commits=oldest.commits,
        url=newest.url,
        cause=newest.cause,
        reason=newest.reason,
        tests=tuple(each.name for each in ordered if each.kind == "test"),
        last_good=oldest.last_good,
        first_bad=oldest.first_bad,
        pulls=tuple(dict.fromkeys(each.pull for each in between if each.pull)),
        more_pulls=any(each.pull is None for each in between),
        confirmed=oldest.confirmed,
        failures=tuple(map(_open_failure, ordered)),
    )


def _open_failure(failure: BaseFailure) -> OpenFailure:
    verdict = suspects_phrase(failure.suspects, failure.more_suspects) if failure.confirmed else "Unconfirmed"
    return OpenFailure(
        name=failure.name,
        confirmed=failure.confirmed,
        last_good=failure.last_good,
        first_bad=failure.first_bad,
        suspects=tuple(each.pull for each in failure.suspects if each.pull),
        commits=failure.commits,
        verdict=verdict,
    )
