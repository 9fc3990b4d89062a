"""What a rule is, and how its pattern runs. RE2 takes linear time whatever the pattern and the log."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from typing import Any

import re2  # type: ignore[import-untyped]

from bot.settings.schema import TriageRule
from bot.triage.result import Cause, Situation

# What a leading `^` skips: indentation, `[branch]` and `[ERROR]` tags, and the prefixes of BuildKit and
# its recap, Compose, CTest, MSBuild, an outer npm, Turborepo, Nix, Cloud Build, Mock, BitBake and boxes.
LINE_START = (
    r"^[ \t]*(?:(?:\[[^\]\n]*\] |##\[error\]|#\d+ (?:[\d.]+ )?|\d+\.\d+ |[\w.-]+[_-]\d+ +\| |\d+: |\d+>"
    r"|npm (?:ERR!|error) |[\w@/.-]+:(?:build|test|lint|check|typecheck)[\w:-]*: |[a-z][\w.+-]*> "
    r"|Step #\d+(?: - \x22[\w -]+\x22)?: |DEBUG: |│ |\| )[ \t]*)*"
)


class Kind(Enum):
    """How far a matching line is believed."""

    FIRM = auto()  # wherever it stands
    HINT = auto()  # only at the end of the failed step, and only if nothing firm was found
    EFFECT = auto()  # a hint that is also printed after an infrastructure failure, so it rules none out
    DETAIL = auto()  # no cause, but worth showing beside one

    # Infrastructure, which is believed only if it ended the step.
    TRANSIENT = auto()  # builds often survive it, so the step must end soon after
    FATAL = auto()  # it fails the step, though much clean-up may follow
    AGENT = auto()  # fatal, and Jenkins itself says so
    DISK = auto()  # fatal, and it explains an error on the same line
    KILLED = auto()  # like DISK, and other compilers carry on after it

    # The shape of the log.
    STEP_START = auto()
    STEP_FAILED = auto()
    INTERRUPT = auto()  # what follows it is an effect
    STOPPED = auto()  # an interrupt that somebody meant
    AFTERMATH = auto()  # something has failed by now
    BRANCH_FAILED = auto()  # an aftermath that names a parallel branch
    STAGE = auto()
    NODE = auto()  # an agent is taken, or given back
    OPENING = auto()  # of a whole console, which must then have a closing too
    CLOSING = auto()
    VETO = auto()  # rules out infrastructure, and says nothing else


@dataclass(frozen=True, eq=False)
class Rule:
    cause: Cause
    reason: str
    pattern: str  # a group `name` captures the failing test, or the stage
    kind: Kind = Kind.FIRM
    unless: str = ""  # a pattern that makes the line harmless
    then: str = ""  # a pattern that one of the next few lines must match
    unless_then: str = ""  # a pattern that none of them may match
    beside: str = ""  # a pattern that the line or one of the few before it must match
    shows: int = 0  # how many of the next lines belong to the message
    lists: str = ""  # a pattern for the tests that are named below the line
    wraps: bool = False  # a listed name runs on to the line that ends with a colon
    specific: bool = False  # the message tells one failure from another
    fails_tests: bool = False  # a fault of the machine that explains failed tests, if they all report it
    subject: str = ""  # a pattern for the names of tests that may bring that fault about on purpose
    needs_runner: bool = False  # it counts only where a test runner shows
    situation: Situation | None = None
    custom: bool = False

    @property
    def names_a_cause(self) -> bool:
        """Whether it matches a cause, and not the shape of the log or what stops a build from outside."""
        return not self.stops_the_build and (self.cause != "unknown" or self.kind is Kind.FIRM)

    @property
    def winds_up(self) -> bool:
        return self.kind in (Kind.AFTERMATH, Kind.BRANCH_FAILED)

    @property
    def stops_the_build(self) -> bool:
        return self.cause == "timeout" or self.kind in (Kind.INTERRUPT, Kind.STOPPED)

    @property
    def ends_a_step(self) -> bool:
        return self.stops_the_build or self.kind is Kind.STEP_FAILED


class BadRule(ValueError):
    """An operator's pattern cannot be used."""


def rules(cause: Cause, reason: str, *patterns: str, **options: Any) -> list[Rule]:
    return [Rule(cause, reason, pattern, **options) for pattern in patterns]


def custom_rule(rule: TriageRule) -> Rule:
    check_pattern(rule.pattern)
    of_machine = rule.cause == "infrastructure"
    kind = Kind.KILLED if of_machine else Kind.FIRM
    return Rule(rule.cause, rule.reason, rule.pattern, kind, fails_tests=of_machine, custom=True)


def check_pattern(pattern: str) -> None:
    """Raises BadRule, a ValueError, unless an operator's pattern can be used."""
    try:
        matches_anything = compiled(pattern, custom=True).search(b"")
    except re2.error as error:
        detail = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
        raise BadRule(
            f"{pattern!r} is not an RE2 pattern (no look-around or back-references): {detail}"
        ) from None
    if matches_anything:
        raise BadRule(f"{pattern!r} matches an empty line, so it would match every log")


@cache
def compiled(pattern: str, custom: bool = False) -> Any:
    """Compiles a pattern for bytes that never matches across lines."""
    return re2.compile(_source(pattern, custom), _options(custom, megabytes=1))


def matches(pattern: str, text: bytes) -> bool:
    return compiled(pattern).search(text) is not None


def any_of(*patterns: str) -> str:
    return "|".join(f"(?:{_anchored(pattern)})" for pattern in patterns)


class RuleSet:
    """Tells in one pass which of many rules match a text."""

    def __init__(self, members: Sequence[Rule], custom: bool = False) -> None:
        self._members = members
        self._set = re2.Set.SearchSet(_options(custom, megabytes=32))
        for rule in members:
            self._set.Add(_source(rule.pattern, custom))
        self._set.Compile()

    def matching(self, text: bytes) -> list[Rule]:
        return [self._members[index] for index in sorted(self._set.Match(text) or ())]


def _anchored(pattern: str) -> str:
    flags, caret, rest = pattern.partition("^")
    return flags + LINE_START + rest if caret and flags in ("", "(?i)") else pattern


def _source(pattern: str, custom: bool) -> bytes:
    return f"(?m){pattern if custom else _anchored(pattern)}".encode(errors="replace")


def _options(custom: bool, megabytes: int) -> Any:
    options = re2.Options()
    options.log_errors = False
    options.never_nl = True
    options.max_mem = megabytes << 20
    if not custom:
        options.encoding = re2.Options.Encoding.LATIN1  # `.` then matches invalid bytes too
    return options
