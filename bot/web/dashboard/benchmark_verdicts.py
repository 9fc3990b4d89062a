"""What the `benchmarks` check has found for a pull request. The plots show this, and judge nothing."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

from sqlalchemy import Connection

from bot.service.checks.archived.outcome import MOST_ITEMS, OUTCOME, Outcome
from bot.service.checks.archived.selection import SELECTION
from bot.service.checks.benchmarks.runs import KIND
from bot.store import checks, pulls
from bot.store.reports import PullReport

# The gravest first. The first four are a finding's standings.
Verdict = Literal["confirmed", "present", "unverified", "suspect", "accepted", "undecided", "clear"]
_RANKS = {verdict: rank for rank, verdict in enumerate(get_args(Verdict))}


class Finding(NamedTuple):
    """What the check has found for one benchmark."""

    verdict: Verdict
    size: float


@dataclass(frozen=True)
class JobVerdicts:
    """The check's verdict on each benchmark of one job."""

    findings: dict[str, Finding] = field(default_factory=dict)
    of_the_rest: Verdict = "undecided"
    base_commit: str = ""  # that the head's last run was compared with

    def of(self, name: str) -> Finding:
        """Returns the finding for the benchmark of this name, or else the verdict on all others."""
        return self.findings.get(name, Finding(self.of_the_rest, 0))

    def rank(self, name: str) -> tuple[int, float]:
        """Returns a key that sorts the gravest benchmark first, and then the largest change."""
        finding = self.of(name)
        return _RANKS[finding.verdict], -finding.size

    @property
    def gravest(self) -> tuple[int, float]:
        """Returns the rank of its gravest finding. A job without any comes after all others."""
        return min(map(self.rank, self.findings), default=(len(_RANKS), 0))


def read_verdicts(connection: Connection, repository_id: int, pull: PullReport) -> dict[str, JobVerdicts]:
    """Returns the verdicts on the pull request's head, for each job whose builds have been compared."""
    record = checks.load(connection, repository_id, pull.number, {KIND: OUTCOME}).get(KIND)
    outcome: Outcome | None = record.latest if record else None
    if outcome is None or not outcome.subject:
        return {}
    selection = SELECTION.load(outcome.subject)
    if (selection.head, selection.base) != (pull.head, pull.base):
        return {}
    memory = pulls.memory_of(connection, repository_id, pull.number)
    acceptances = [each for each in memory.acceptances if each.check == KIND]
    verdicts = {}
    for part in selection.jobs:
        items = [item for item in outcome.items if item.job == part.job]
        is_whole = outcome.has_verdict and len(items) <= MOST_ITEMS
        verdicts[part.job] = JobVerdicts(
            findings={
                item.names[0]: Finding(
                    "accepted" if item.is_covered(acceptances) else item.standing, item.size
                )
                for item in items
            },
            of_the_rest="clear" if is_whole and part.builds else "undecided",
            base_commit=outcome.base_commits.get(part.job, ""),
        )
    return verdicts
