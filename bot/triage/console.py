"""What one log says: a whole console, or a step's own log."""

from collections import Counter
from dataclasses import replace

from bot.triage import excerpt
from bot.triage.branches import MOST_BRANCHES, combine
from bot.triage.failed_tests import own_errors
from bot.triage.key_lines import key_lines
from bot.triage.parallel import FailedBranches, failed_branches
from bot.triage.quoting import Quoter
from bot.triage.result import Explanation, Situation
from bot.triage.rule import Kind, matches
from bot.triage.scan import Scan
from bot.triage.signatures import complaints, other_errors, signatures
from bot.triage.steps import branch_step
from bot.triage.verdict import Verdict, judge, judge_step

_PASSED = r"^(?:Finished: SUCCESS|Done\. Your build exited with 0\.)$"


def printed_result(log: Scan) -> str | None:
    last = log.tail.rstrip().rpartition(b"\n")[2]
    if matches(_PASSED, last):
        return "SUCCESS"
    return last.split()[-1].decode() if matches(r"^Finished: [A-Z_]+$", last) else None


def from_console(log: Scan, blamable: frozenset[Kind], quote: Quoter) -> Explanation:
    """Explains a failure from a whole console.

    `blamable` holds the kinds of infrastructure failure that the rest of the evidence leaves possible.
    """
    if not log.tail.strip():
        return Explanation("unknown", "the log is empty")
    if printed_result(log) == "SUCCESS":
        return Explanation("unknown", "the log says that the build passed")
    verdict = judge(log, blamable)
    whole = from_verdict(log, verdict, quote)
    groups = failed_branches(log)
    if not groups or log.of_kind(Kind.STOPPED):
        return whole
    if len(groups) == len(groups[0].names) == 1:
        return combine([(quote(groups[0].names[0]), whole)])
    parts = [part for group in groups[:MOST_BRANCHES] for part in _of_branches(log, group, blamable, quote)]
    if all(part.cause in ("unknown", "infrastructure") for _, part in parts):
        # Jenkins reports a time limit or a lost agent once, however many branches it ends.
        if whole.cause not in ("unknown", "infrastructure") or is_jenkins_own(verdict):
            return combine([(name, whole) for name, _ in parts])
        if len(groups) > MOST_BRANCHES or whole.cause != "infrastructure":
            parts.append((None, replace(whole, cause="unknown", reason=_doubt(whole))))
    return combine(parts)


def from_verdict(log: Scan, verdict: Verdict, quote: Quoter) -> Explanation:
    tests = excerpt.failed_tests(verdict.findings, quote)
    new_complaints, other_complaints = complaints(verdict, quote)
    return Explanation(
        verdict.cause,
        quote(verdict.reason.encode(errors="replace")),
        key_lines(log, verdict, quote),
        tests,
        excerpt.stage(log, verdict, quote),
        signatures(verdict, log.baseline, quote),
        _situation(log, verdict),
        agent=excerpt.agent(log, verdict, quote),
        other_errors=other_errors(verdict, quote),
        origin=excerpt.origin(verdict, quote),
        errors=own_errors(verdict.findings, tests, log.baseline, quote),
        new_complaints=new_complaints,
        other_complaints=other_complaints,
    )


def is_jenkins_own(verdict: Verdict) -> bool:
    return verdict.cause == "infrastructure" and any(f.rule.kind is Kind.AGENT for f in verdict.findings)


def _of_branches(
    log: Scan, group: FailedBranches, blamable: frozenset[Kind], quote: Quoter
) -> list[tuple[str | None, Explanation]]:
    step = branch_step(log, group)
    verdict = judge_step(step, blamable)
    repeats = Counter(finding.rule for finding in verdict.findings)
    if verdict.cause == "infrastructure" and max(repeats.values()) < len(group.names):
        verdict = judge_step(step, frozenset())  # it explains only one of them
    part = from_verdict(log, verdict, quote)
    return [(quote(name), part) for name in group.names]


def _doubt(whole: Explanation) -> str:
    return whole.reason if whole.cause == "unknown" else "too many branches failed to read them all"


def _situation(log: Scan, verdict: Verdict) -> Situation | None:
    found = [*log.of_kind(Kind.STOPPED, Kind.VETO), *verdict.findings]
    return next((finding.rule.situation for finding in found if finding.rule.situation), None)
