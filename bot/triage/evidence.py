"""What Jenkins says about a build apart from its log. It overrides what was read there."""

import re
from collections.abc import Sequence
from dataclasses import replace

from bot.triage import excerpt
from bot.triage.console import printed_result
from bot.triage.doubt import is_harmless
from bot.triage.quoting import Quoter
from bot.triage.reader import CUT, LogReader
from bot.triage.result import BuildEvidence, Explanation, Situation
from bot.triage.rule import Kind, compiled
from bot.triage.rules.tests import TESTS_FAILED
from bot.triage.scan import BUILT_IN, Scan, clip
from bot.triage.verdict import is_machine_at_fault

_ANY_INFRASTRUCTURE = frozenset({Kind.TRANSIENT, Kind.FATAL, Kind.AGENT, Kind.DISK, Kind.KILLED})
# The endings of Jenkins' class names.
_TIMEOUT = ("$ExceededTimeout",)
_AGENT_REMOVED = ("$RemovedNodeCause", "$RemovedNodeTimeoutCause")
_NOT_MEANT = (*_TIMEOUT, *_AGENT_REMOVED, "$FailFastCause")  # any other abort may be a person's
_SITUATIONS: dict[str, Situation] = {
    "UserInterruption": "aborted",
    ".Rejection": "aborted",
    "CancelledCause": "superseded",
}


def is_unfinished(log: Scan) -> bool:
    return bool(log.of_kind(Kind.OPENING)) and not log.of_kind(Kind.CLOSING)


def blamable_kinds(evidence: BuildEvidence, log: Scan) -> frozenset[Kind]:
    """Returns the kinds of infrastructure failure that are still possible."""
    overlooked = any(
        r.cause != "infrastructure" and r.kind not in (Kind.DETAIL, Kind.NODE) for r in log.saturated
    )
    if log.cut_off or is_unfinished(log) or overlooked:
        return frozenset()  # what was not read may hold the real cause
    result = evidence.result or printed_result(log)
    if result in ("SUCCESS", "NOT_BUILT") or log.of_kind(Kind.STOPPED, Kind.VETO):
        return frozenset()
    if any(not name.endswith(_NOT_MEANT) for name, _ in evidence.abort_causes):
        return frozenset()
    if result == "UNSTABLE":  # the build ran to its end
        return frozenset({Kind.DISK} if evidence.failed_tests else ())
    timed_out = any(name.endswith(_TIMEOUT) for name, _ in evidence.abort_causes)
    return frozenset({Kind.AGENT}) if result == "ABORTED" or timed_out else _ANY_INFRASTRUCTURE


def from_jenkins(
    evidence: BuildEvidence, read: Explanation, log: Scan, blamable: frozenset[Kind], quote: Quoter
) -> Explanation:
    tests = excerpt.distinct((quoted(name, quote) for name, _ in evidence.failed_tests), excerpt.TESTS)
    aborts = {name: quoted(description, quote) for name, description in evidence.abort_causes}
    said = excerpt.distinct([*aborts.values(), *read.key_lines], excerpt.KEY_LINES)
    others = [name for name in aborts if not name.endswith(_NOT_MEANT)]
    meant = (situation for end, situation in _SITUATIONS.items() if any(x.endswith(end) for x in others))
    read = replace(read, situation=next(meant, read.situation))
    stopped = replace(read, key_lines=said, signatures=())
    if any(name.endswith(_TIMEOUT) for name in aborts) and (tests or read.cause != "infrastructure"):
        reason = read.reason if read.cause == "timeout" else "the build reached its time limit"
        return replace(stopped, cause="timeout", reason=reason, tests=tests or read.tests)
    if tests:
        others_failed = (*read.other_errors, *_unreported(read, tests))
        read = replace(read, tests=tests, other_errors=tuple(dict.fromkeys(others_failed)))
        return _from_report(evidence, read, log, bool(blamable), quote)
    if read.cause in ("test", "build"):
        return read
    if others:
        return replace(stopped, cause="unknown", reason=aborts[others[0]] or "the build was aborted")
    unexplained = len(read.branches) > 1 and read.cause != "infrastructure"  # the agent ran only one of them
    if blamable and not unexplained and any(name.endswith(_AGENT_REMOVED) for name in aborts):
        return replace(read, cause="infrastructure", reason="the agent was lost", key_lines=said)
    return read


def quoted(text: str | None, quote: Quoter) -> str:
    return quote(_cleaned(text))


def start_of(text: str | None, size: int) -> bytes:
    return (text or "")[:size].encode(errors="replace") + (CUT if len(text or "") > size else b"")


def reported_errors(tests: Sequence[tuple[str, str]], quote: Quoter) -> tuple[tuple[str, str], ...]:
    """Makes the names and errors of a report's tests fit to show."""
    errors = ((quoted(name, quote), quote(_cleaned(text))) for name, text in tests[: excerpt.TESTS])
    return tuple(dict.fromkeys(errors))


def _unreported(read: Explanation, reported: Sequence[str]) -> list[str]:
    """Returns the log's failed tests that the report lacks; of branches, those that it lacks altogether.

    The log and the report spell names differently.
    """
    words = {word for name in reported for word in last_word(name)}
    if len(read.branches) < 2:
        return [name for name in read.tests if words.isdisjoint(last_word(name))]
    unreported: list[str] = []
    for branch in read.branches:
        if not any(words.intersection(last_word(name)) for name in branch.tests):
            unreported += branch.tests
    return unreported


def last_word(test: str) -> list[str]:
    """Returns the word of a test's name that a log and a report agree on, if it has any."""
    return re.findall(r"\w+", re.split(r"[\[(]", test)[0])[-1:]


def _from_report(
    evidence: BuildEvidence, read: Explanation, log: Scan, may_blame: bool, quote: Quoter
) -> Explanation:
    failures = [(_cleaned(name), _cleaned(details)) for name, details in evidence.failed_tests]
    lines = excerpt.distinct((quote(clip(name + b": " + text)[0]) for name, text in failures if text), 3)
    from_log = read.key_lines if read.cause == "test" or len(read.branches) > 1 else ()
    others = [line for branch in read.branches if branch.cause != "test" for line in branch.key_lines[:1]]
    read = replace(read, errors=reported_errors(evidence.failed_tests, quote))
    read = replace(read, key_lines=excerpt.distinct([*lines, *others, *from_log], excerpt.KEY_LINES))
    if may_blame and (read.cause == "infrastructure" or (read.cause == "unknown" and len(read.branches) < 2)):
        for rule in (*log.custom, *BUILT_IN):
            if (
                rule.fails_tests
                and all(compiled(rule.pattern, rule.custom).search(text) for _, text in failures)
                and (rule.custom or not any(is_harmless(text) for _, text in failures))
                and is_machine_at_fault(rule, [name for name, _ in failures])
            ):
                return replace(read, cause="infrastructure", reason=quoted(rule.reason, quote))
    if read.cause == "build" and len(read.branches) > 1:
        return read  # the report's tests failed in another branch or a later stage
    return replace(read, cause="test", reason=TESTS_FAILED)


def _cleaned(text: str | None) -> bytes:
    """Cleans Jenkins' words like a log's, since a pull request writes most of them."""
    cleaned = b"".join(block.text for block in LogReader([start_of(text, 2000)]))
    return clip(cleaned.replace(b"\n", b" ").strip())[0]
