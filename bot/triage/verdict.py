"""Weighing the findings of a failed step against each other."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.text import duration
from bot.triage.doubt import NEARBY, believed, is_harmless
from bot.triage.result import Cause
from bot.triage.rule import Kind, Rule, matches
from bot.triage.rules.network import NO_MERGE, REFUSED
from bot.triage.scan import Finding, Scan, hints
from bot.triage.steps import Step, failed_steps

_LONG_SILENCE = 30 * 60
_LINES_OF_A_REPORT = 300
_OWN_ASSERTION = r"(?:^E +| - )(?:AssertionError|assert )"
_FROM_THE_SOURCE = r"(?i)#error|static.assert|[\x22'](?:no space|disk quota|there is not enough)"
NO_CAUSE = "no known cause"


@dataclass(frozen=True)
class Verdict:
    cause: Cause
    reason: str
    findings: Sequence[Finding]  # the first one gave the reason
    step: Step
    others: Sequence["Verdict"] = ()  # on other steps that failed


def judge(log: Scan, blamable: frozenset[Kind]) -> Verdict:
    """Judges each failed step, and returns the verdict that decides.

    `blamable` holds the kinds of infrastructure failure that the rest of the evidence leaves possible.
    """
    verdicts = [judge_step(step, blamable) for step in failed_steps(log)]
    chosen = _decisive(*verdicts)
    return replace(chosen, others=[verdict for verdict in verdicts if verdict is not chosen])


def _decisive(first: Verdict, *later: Verdict) -> Verdict:
    if first.cause == "infrastructure":
        # Travis runs on after a failed command: a re-run helps only if it would mend them all.
        return next((verdict for verdict in later if verdict.cause in ("test", "build")), first)
    if first.cause == "unknown" and not first.findings:
        return next(
            (verdict for verdict in later if verdict.cause not in ("unknown", "infrastructure")), first
        )
    return first


def is_machine_at_fault(rule: Rule, tests: Sequence[bytes]) -> bool:
    """Whether a fault that every one of these failed tests reports is more than what they were testing."""
    return len(set(tests)) > 1 and not (rule.subject and any(matches(rule.subject, name) for name in tests))


def judge_step(step: Step, blamable: frozenset[Kind]) -> Verdict:
    stop = next((f for f in step.findings if f.rule.stops_the_build), None)
    # What fails after an interrupt fails because of it.
    findings = [f for f in step.findings if stop is None or f.number <= stop.number]
    weak = [
        f for f in hints(step.suspect_lines, step.last_number) if step.ran_tests or not f.rule.needs_runner
    ]
    failures = _failures(findings)
    if stop and stop.rule.kind is Kind.STOPPED and step.end is not stop:
        return _interrupted(stop, step)  # the build had carried on after whatever failed before
    if failures:
        broken = _machine_behind_tests(findings, failures) if Kind.DISK in blamable else []
    else:
        broken = believed([f for f in step.findings if f.rule.kind in blamable], step, weak)
    timeouts = [f for f in step.findings if f.rule.cause == "timeout"]
    if broken and (not timeouts or _lost_agent(broken)):
        return _verdict(broken, step)
    if timeouts and not (failures and step.end and step.end.rule.kind is Kind.STEP_FAILED):
        return _verdict(timeouts, step)
    for cause in ("test", "build"):
        if found := [f for f in failures if f.rule.cause == cause]:
            return _verdict(found, step)
    branch = step.first(Kind.BRANCH_FAILED)
    if stop and not (branch and branch.number < stop.number and stop.rule.kind is Kind.INTERRUPT):  # failFast
        return _interrupted(stop, step)
    return _guess(step, weak)


def _lost_agent(findings: Sequence[Finding]) -> bool:
    """Whether the findings show that the step's agent was lost.

    A step on a lost agent hangs until its time limit, and Jenkins then fails to interrupt it.
    """
    return any(matches(r"to send interrupt signal", finding.line) for finding in findings)


def _failures(findings: Sequence[Finding]) -> list[Finding]:
    """Returns the failed tests and diagnostics, without those that only pass on a failure of the machine."""
    excused = {
        f.number
        for f in findings
        if f.rule.kind is Kind.KILLED or (f.rule.kind is Kind.DISK and not matches(_FROM_THE_SOURCE, f.line))
    }
    claimed = {f.number for f in findings if f.rule.custom}  # an operator's rule wins its line
    overruled = {"test": claimed, "build": claimed | excused}
    return [
        f
        for f in findings
        if f.rule.cause in overruled
        and f.rule.kind is not Kind.DETAIL
        and (f.rule.custom or f.number not in overruled[f.rule.cause])
    ]


def _machine_behind_tests(findings: Sequence[Finding], failures: Sequence[Finding]) -> list[Finding]:
    """Finds a full disk or a missing device, if each failed test reports it before the next is named."""
    faults = [
        f for f in findings if f.rule.fails_tests and (f.rule.custom or not is_harmless(f.line.lstrip(b"E ")))
    ]
    named = [f for f in failures if f.names]
    if not (faults and named) or any(f.rule.cause == "build" or len(f.names) > 1 for f in failures):
        return []
    if any(matches(_OWN_ASSERTION, f.line + b"\n" + (f.after or b"")) for f in named):
        return []  # the fault is only in what the test printed on its way
    numbers = {f.number for f in faults}
    ends = [f.number for f in named[1:]] + [named[-1].number + NEARBY]
    struck = {
        short_name(f.names[0])
        for f, end in zip(named, ends, strict=True)
        if not numbers.isdisjoint(range(f.number, min(end, f.number + _LINES_OF_A_REPORT)))
    }
    every = {short_name(f.names[0]) for f in named}
    at_fault = struck == every and all(
        is_machine_at_fault(rule, [*every]) for rule in {f.rule for f in faults}
    )
    return sorted(faults, key=lambda f: not f.line.startswith(b"E ")) if at_fault else []


def short_name(test: bytes) -> bytes:
    """Returns one spelling of a test that pytest calls both `a.py::Suite::test_b` and `Suite.test_b`."""
    return test.split(b"::", 1)[-1].replace(b"::", b".").strip()


def _interrupted(stop: Finding, step: Step) -> Verdict:
    meant = [f for f in step.findings if f.rule.kind is Kind.STOPPED]
    if not meant and stop.silence >= _LONG_SILENCE:
        return Verdict("timeout", f"stopped after {duration(stop.silence)} of silence", [stop], step)
    return _verdict([*meant, stop], step)


def _guess(step: Step, weak: Sequence[Finding]) -> Verdict:
    """Judges a step by how it ended, where nothing firm was found."""
    permanent = step.permanent_errors()
    recent = [f for f in permanent if f.number > step.last_number - NEARBY]
    if step.end:
        weak = [*weak, *hints([step.end.line], step.end.number + 1)]
    telling = [f for f in weak if f.rule.kind is Kind.HINT]
    if not telling and not any(f.rule.reason in (REFUSED, NO_MERGE) for f in recent):
        telling = [*weak]  # a build tool fails over those too, and it is not the code's fault
    for cause in ("timeout", "test", "build"):
        if any(f.rule.cause == cause for f in telling):
            found = [f for f in weak if f.rule.cause == cause]
            return _verdict(found + recent, step)
    if permanent and (recent or step.end is None):
        return _verdict(recent or permanent, step)
    return Verdict("unknown", NO_CAUSE, [], step)


def _verdict(findings: Sequence[Finding], step: Step) -> Verdict:
    ordered = sorted(findings, key=lambda finding: not finding.rule.custom)
    first = ordered[0]
    reason = first.rule.reason
    if first.rule.cause == "timeout" and first.silence >= 300:
        reason += f" after {duration(first.silence)} of silence"
    return Verdict(first.rule.cause, reason, ordered, step)
