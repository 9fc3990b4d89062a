"""The one history of failures, as the rules read it: builds of pull requests and of base branches alike."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from bot.triage.result import Explanation

BASE = 0  # in place of a pull request's number, for a build of a base branch


@dataclass(frozen=True)
class FailedTest:
    """How a test failed in one build."""

    error: str = ""
    touched: bool | None = False  # the pull request changes its file; None if that is unknown
    was_retried: bool = False  # it passed on a retry within the build


@dataclass(frozen=True)
class RecordedBuild:
    """A finished build of one job, with what is known to have failed and passed in it."""

    id: int
    number: int  # of the pull request, or BASE
    head: str
    base: str
    base_commit: str  # that it merged, if known; a base branch's build has its own commit here
    started_at: float
    url: str
    passed: bool
    failed_tests: Mapping[str, FailedTest] = field(default_factory=dict)
    passed_tests: frozenset[str] = frozenset()  # in a red build's report, of those that had failed lately
    on_bad_agent: bool = False
    explanation: Explanation | None = None  # of a red build; read only for the failures of a base branch

    def outcome_of(self, test: str) -> bool | None:
        """Returns whether the test passed, or None if the build does not tell. Absence proves nothing."""
        if self.passed:
            return True
        if self.on_bad_agent:
            return None
        if test in self.failed_tests:
            return self.failed_tests[test].was_retried
        return True if test in self.passed_tests else None


@dataclass(frozen=True)
class Sequel:
    """What became of a test's failure, or of a whole build's."""

    passed_url: str = ""  # of the build in which it passed next, on the same head or base branch
    is_witness: bool = False  # it failed by chance


@dataclass(frozen=True)
class TestFailure:
    """One failure of a test, with its build and what became of it."""

    build_id: int
    number: int  # of the pull request, or BASE
    job: str
    base: str
    head: str
    url: str
    started_at: float
    duration: float = 0  # without its waits for an agent
    agent: str = ""
    error: str = ""
    passed_url: str = ""
    is_witness: bool = False
    was_retried: bool = False
    result: str = ""  # of its build
    beside: tuple[str, ...] = ()  # of a witness: the signatures and other errors that its build showed


@dataclass
class ReportedTests:
    """What a build's JUnit reports say beside its failures."""

    passed: set[str] = field(default_factory=set)
    retried: dict[str, str] = field(default_factory=dict)  # the first error of each that passed on a retry
