"""Why a build failed, and whose failure it is. Stored as JSON, so a new field needs a default."""

from dataclasses import dataclass
from typing import Literal

from bot.triage.result import Cause, Explanation

BaseOutcome = Literal["same", "different", "green", "pending", "unknown"]
# Why a known flaky test's failure is not put down to chance.
Doubt = Literal["", "new error", "same commit", "repeated", "broken", "no history"]


@dataclass(frozen=True)
class BaseComparison:
    """How a failure compares with the base branch's build of the same job."""

    outcome: BaseOutcome
    url: str = ""
    shared: tuple[str, ...] = ()  # the tests or diagnostics that fail on both, in the same way
    is_whole: bool = False  # nothing else failed
    is_exact: bool = False  # that build is of the very commit that was merged
    repaired: str = ""  # the address of the build that shows the repair, while nothing else breaks the job
    differently: tuple[str, ...] = ()  # the tests that fail on both, but with different errors
    added_errors: tuple[str, ...] = ()  # lines that only our log has, where it has no part of its own
    both_timed_out: bool = False


@dataclass(frozen=True)
class Flake:
    """A failure and the pass that followed it."""

    number: int  # of the pull request; 0 for a base branch
    failed_url: str
    passed_url: str  # empty if no pass has followed


@dataclass(frozen=True)
class FlakyTest:
    """What the history says of a failed test that has also failed elsewhere."""

    name: str
    flakes: int  # its witnesses, on other pull requests and base branches
    latest: tuple[Flake, ...]  # its witnesses first, then its other failures of the week
    is_known: bool = False  # it has enough witnesses to be called flaky
    doubt: Doubt = ""
    failed_on: int = 0  # other pull requests, in the week up to this failure or since
    passed_on: int = 0  # those of them on which a re-run then passed


@dataclass(frozen=True)
class BadAgent:
    name: str
    in_use: bool  # a re-run might land on it


@dataclass(frozen=True)
class Sighting:
    """Another pull request's build that failed in the same way."""

    number: int
    url: str


@dataclass(frozen=True)
class Diagnosis:
    """Why a build failed, and what the project's other builds say about whose failure it is."""

    explanation: Explanation
    base: BaseComparison = BaseComparison("unknown")
    flaky: tuple[FlakyTest, ...] = ()
    only_flakes: bool = False  # every failure is a known flake, beyond doubt and in an unchanged file
    touched: tuple[str, ...] | None = None  # the failed tests whose files were changed; None if unknown
    bad_agent: BadAgent | None = None
    elsewhere: tuple[Sighting, ...] = ()
    all_elsewhere: bool = False  # no failure is this pull request's alone

    @property
    def inherited(self) -> bool:
        """Whether all that failed fails on the base branch too."""
        return self.base.is_whole

    @property
    def cause(self) -> Cause:
        """Returns the log's cause, or "infrastructure" if the build ran on a bad agent."""
        return "infrastructure" if self.bad_agent else self.explanation.cause


@dataclass(frozen=True)
class BlameDigest:
    """The part of a diagnosis whose change is worth an edit of the summary."""

    base_outcome: BaseOutcome
    shared_with_base: int
    inherited: bool
    base_repaired: bool
    known_flakes: int
    bad_agent: bool
    seen_elsewhere: bool
    all_elsewhere: bool


@dataclass(frozen=True)
class BaseBuild:
    """A job's build of a base branch."""

    number: int
    started_at: float  # on Jenkins' clock
    duration: float
    commit: str
    result: str  # empty while it runs
    url: str
    explanation: Explanation | None = None
    on_bad_agent: bool = False
    id: int = 0  # in the history
    tests_read: bool = False
    timed_out: bool = False  # which Jenkins calls aborted

    @property
    def passed(self) -> bool:
        return self.result == "SUCCESS"

    @property
    def failed(self) -> bool:
        return self.result in ("FAILURE", "UNSTABLE") or self.timed_out

    @property
    def tells_about_commit(self) -> bool:
        """Whether it says anything about its commit: it passed, or failed with no machine at fault."""
        if not self.failed or self.explanation is None:
            return self.passed
        return not (
            self.explanation.cause == "infrastructure" or self.explanation.situation or self.on_bad_agent
        )
