"""What a check is, and when it is asked for. `service/checks` lists the checks, since they need I/O."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic

from bot.core.turn import Situation, Turn
from bot.model.checks import Acceptance, CheckRecord, Result
from bot.model.pulls import Status
from bot.settings.schema import Repository, Settings


@dataclass(frozen=True)
class Finding:
    """Something that blocks the merge until it is repaired or accepted."""

    identity: str  # the same for the same finding, whatever its size
    name: str
    headline: str
    size: float = 0


@dataclass(frozen=True)
class Section:
    """A check's part of a comment."""

    text: str
    facts: object  # what the text reports, as JSON values. Other facts cause an edit; other words do not.
    findings: Sequence[Finding] = ()  # those that the text shows as waiting for a decision


@dataclass(frozen=True)
class AllowWords:
    """The words of a check's `allow` command."""

    noun: str  # allow NOUN
    help: str
    action: str  # only committers may ACTION
    item: str  # no ITEM is waiting to be accepted


class Check(ABC, Generic[Result]):
    """A judgement of a pull request that is computed outside its lease. These methods are pure."""

    name: str  # also its kind of work
    allow: AllowWords | None = None
    shared_comment = ""  # the marker of a comment in which several checks have a section each

    @property
    def row(self) -> str:
        """Returns its key among the jobs, which also marks its comment. No job can have this name."""
        return f"({self.name})"

    @property
    def comment_name(self) -> str:
        """Returns the name in the marker of the comment that has its section."""
        return self.shared_comment or self.row

    @abstractmethod
    def applies(self, settings: Settings, repository: Repository) -> bool:
        """Whether the check is turned on for this repository."""

    @abstractmethod
    def context(self, settings: Settings) -> str:
        """Returns the context of its status, which is empty for a check that posts none."""

    @abstractmethod
    def subject(self, turn: Situation) -> str | None:
        """Names all that the result depends on, or returns None if it is too early to compute one.

        The check is computed again whenever this changes.
        """

    def status(self, turn: Situation, record: CheckRecord[Result]) -> Status | None:
        """Returns what its status should say, or None to post none."""
        return None

    def in_doubt(self, turn: Situation) -> bool:
        """Whether this look missed something that could have changed its subject."""
        return False

    def reruns(self, turn: Situation, result: Result) -> Mapping[str, str]:
        """Returns the jobs to run again, each with what that would confirm. The check limits their number."""
        return {}

    def section(self, turn: Situation, result: Result) -> Section | None:
        """Returns its part of the comment. None leaves the comment as it is, or unwritten."""
        return None

    def findings(self, turn: Situation, result: Result, names: Sequence[str] = ()) -> list[Finding]:
        """Returns the findings that are not yet accepted: all, or those that answer to one of the names."""
        return []

    def identities(self, result: Result) -> set[str]:
        """Returns the identities of all the result's findings, accepted or not."""
        return set()

    def jobs_at_fault(self, turn: Situation, result: Result) -> list[str]:
        """Returns the jobs that did not run to their end, if that is all that keeps it from passing."""
        return []

    def acceptances(self, turn: Situation) -> list[Acceptance]:
        """Returns what people have accepted of this check's findings, oldest first."""
        return [each for each in turn.memory.acceptances if each.check == self.name]

    def record(self, turn: Situation) -> CheckRecord[Result] | None:
        """Returns its record, if it has been asked about the open pull request as that is now."""
        record = turn.checks.get(self.name)
        if record is None or not turn.pull.is_open:
            return None
        return record if record.subject == (self.subject(turn) or "") else None


def ask_for_checks(turn: Turn, checks: Sequence[Check[Any]]) -> None:
    """Asks for each check once for each subject, and gathers the re-runs that the results call for."""
    turn.reruns = {}
    for check in checks:
        last = turn.checks.get(check.name)
        earlier = last.latest if last else None
        if not check.applies(turn.settings, turn.repository):
            turn.checks.pop(check.name, None)
        elif not turn.pull.is_open:
            if last and last.subject:  # the groups behind a merged one still need its last result
                turn.checks[check.name] = CheckRecord("", earlier=earlier)
        elif record := check.record(turn):
            if record.result is not None:
                turn.reruns |= check.reruns(turn, record.result)
        elif turn.wants_checks or _has_posted(turn, check):
            turn.checks[check.name] = CheckRecord(check.subject(turn) or "", earlier=earlier)


def _has_posted(turn: Situation, check: Check[Any]) -> bool:
    """Whether the head shows a status of this check, which must then be kept true."""
    context = turn.memory.contexts.get(check.context(turn.settings).lower())
    return context is not None and context.ours
