"""Sorts the results that are not green: whose each one is, on what grounds, and what is to be done."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bot.core import messages
from bot.core.blame.advice import BASE_FIX
from bot.core.blame.parts import parts
from bot.core.checks.check import Check
from bot.core.plan.rules import may_rerun, will_be_rerun
from bot.core.render.job_status import Verdict
from bot.core.track.job_state import JobState, derive, diagnosis_of, is_stale
from bot.core.track.stalls import stall_case
from bot.core.turn import Situation
from bot.model.attempts import Attempt
from bot.model.concerns import Step, Whose
from bot.model.diagnosis import Diagnosis
from bot.model.pulls import RED, Status
from bot.settings.schema import Job

CAUSES = {
    "infrastructure": "the infrastructure failed",
    "test": "a test failed",
    "build": "the build failed",
    "timeout": "it ran out of time",
    "unknown": "I could not find the cause",
}
_STALLS = {
    "silent": "its log fell silent",
    "overdue": "it ran past its timeout",
}
_NOT_THE_AUTHORS_STEPS = (Step.AWAIT_RERUN, Step.AWAIT_INSPECTION, Step.ASK_OPERATOR)


@dataclass(frozen=True)
class Concern:
    """A job or a check that somebody has to do something about."""

    name: str  # of the job, or the check's context
    status: Status
    whose: Whose
    step: Step
    cause: str  # a clause such as "a test failed"; for a failure that is not the author's, the grounds
    state: JobState | None = None  # None for a check
    findings: tuple[str, ...] = ()  # of a check
    comment_name: str = ""  # of the comment that has a check's evidence

    @property
    def needs_author(self) -> bool:
        """Whether the author has to look at it, because it is or may be theirs to fix."""
        return needs_author(self.whose, self.step)


@dataclass(frozen=True)
class CheckResult:
    """What a check says about the head commit."""

    name: str
    row: str
    context: str
    comment_name: str
    status: Status
    in_doubt: bool  # this look may have missed a change to its subject
    is_accepted: bool  # it is green, and that rests on a person's acceptance
    findings: tuple[str, ...]  # the names of those that make it red
    jobs_at_fault: tuple[str, ...]  # if it is red only because these did not run to their end


@dataclass(frozen=True)
class Results:
    """All that a comment can report about the head commit."""

    verdicts: Mapping[str, Verdict]  # by job
    checks: Sequence[CheckResult]
    concerns: Sequence[Concern]  # the author's first

    @property
    def needs_author(self) -> bool:
        """Whether anything is, or may be, the author's to fix."""
        return any(concern.needs_author for concern in self.concerns)


def gather_results(turn: Situation, checks: Sequence[Check[Any]], verdicts: Mapping[str, Verdict]) -> Results:
    """Adds the checks' results to the jobs' verdicts, and judges each that is red or too old."""
    concerns = []
    for name, state in derive(turn).items():
        verdict = verdicts.get(name)
        if verdict and (verdict.status.state in RED or is_stale(turn, state)):
            concerns.append(job_concern(turn, state, verdict.status))
    of_checks = [result for check in checks if (result := _check_result(turn, check))]
    red_checks = [result for result in of_checks if result.status.state in RED]
    concerns += [_check_concern(result) for result in red_checks if not result.jobs_at_fault]
    concerns.sort(key=lambda concern: list(Whose).index(concern.whose))
    return Results(verdicts, of_checks, concerns)


def job_concern(turn: Situation, state: JobState, status: Status) -> Concern:
    """Says whose a job's red or outdated green is, and what is to be done. The first case decides."""

    def concern(whose: Whose, step: Step, cause: str) -> Concern:
        return Concern(state.job.name, status, whose, step, cause, state)

    if is_stale(turn, state):
        return concern(Whose.NOBODY, Step.RENEW, "its pass is too old")
    if state.memory.problem:
        return concern(Whose.UNKNOWN, Step.ASK_OPERATOR, "I could not start it")
    if _has_conflict(state):
        cause = f"the pull request conflicts with {messages.branch(turn.pull.base)}"
        return concern(Whose.AUTHOR, Step.RESOLVE_CONFLICT, cause)
    if _was_cancelled(turn, state):
        return concern(Whose.NOBODY, Step.RUN_AFTER_ALL, "it was cancelled or aborted")
    if grounds := _excuse(turn, state):
        return concern(Whose.OTHERS, _step(turn, state), grounds)
    return concern(_whose(turn, state), _step(turn, state), _cause(state))


def was_called_off(turn: Situation, job: Job, attempt: Attempt) -> bool:
    """Whether a person, a newer build or the pull request's closing ended it before anything had failed."""
    if attempt.stop:
        return not stall_case(attempt)
    if diagnosis := diagnosis_of(turn, job, attempt):
        return diagnosis.cause == "unknown" and diagnosis.explanation.situation in ("aborted", "superseded")
    left_the_queue = attempt.number is None and attempt.result == "ABORTED"
    return left_the_queue or any(kind.endswith("UserInterruption") for kind, _ in attempt.end.abort_causes)


def needs_author(whose: Whose, step: Step) -> bool:
    """Whether a failure is or may be the author's, and neither the bot nor an operator goes first."""
    return whose not in (Whose.OTHERS, Whose.NOBODY) and step not in _NOT_THE_AUTHORS_STEPS


def new_parts(diagnosis: Diagnosis) -> set[str]:
    """Returns the tests and diagnostics that do not fail on the base branch."""
    return set(parts(diagnosis.explanation)) - set(diagnosis.base.shared)


def _check_result(turn: Situation, check: Check[Any]) -> CheckResult | None:
    """Returns what the check says about the head, or None if it posts no status."""
    record = check.record(turn)
    status = check.status(turn, record) if record else None
    if record is None or status is None:
        return None
    result = record.result
    identities = set() if result is None else check.identities(result)
    has_acceptance = any(each.identity in identities for each in check.acceptances(turn))
    has_red_result = result is not None and status.state in RED
    findings = check.findings(turn, result) if has_red_result else []
    return CheckResult(
        name=check.name,
        row=check.row,
        context=check.context(turn.settings),
        comment_name=check.comment_name,
        status=status,
        in_doubt=check.in_doubt(turn),
        is_accepted=has_acceptance and status.state == "success",
        findings=tuple(dict.fromkeys(finding.name for finding in findings)),
        jobs_at_fault=tuple(check.jobs_at_fault(turn, result)) if has_red_result else (),
    )


def _check_concern(result: CheckResult) -> Concern:
    """Judges a red check. A failure is a confirmed finding about the change, and an error is doubt."""
    is_failure = result.status.state == "failure"
    return Concern(
        result.context,
        result.status,
        Whose.AUTHOR if is_failure else Whose.UNKNOWN,
        Step.FIX_OR_ACCEPT if is_failure else Step.READ_CHECK,
        "the check failed" if is_failure else "the check could not verify this change",
        findings=result.findings,
        comment_name=result.comment_name,
    )


def _was_cancelled(turn: Situation, state: JobState) -> bool:
    """Whether the job is red only because it was called off, before or after it had a build."""
    attempt = state.current
    if attempt is None or attempt.stopped_as("closed"):
        # A pipeline's own red ends a merge group, and the bot then stops the build that has failed.
        return turn.memory.merge_group is None
    return was_called_off(turn, state.job, attempt)


def _has_conflict(state: JobState) -> bool:
    """Whether the job failed because the pull request does not merge."""
    if state.diagnosis:
        return state.diagnosis.explanation.situation == "merge_conflict"
    return state.current is not None and state.current.end.has_conflict


def _excuse(turn: Situation, state: JobState) -> str:
    """Words the evidence that none of the failure is the change's own. It is empty if there is none."""
    diagnosis = state.diagnosis
    if stall_case(state.current) == "lost":
        return "Jenkins lost the build"
    if diagnosis is None:
        return ""
    if diagnosis.inherited:
        verb = "had" if diagnosis.base.repaired else "has"
        return f"{messages.branch(turn.pull.base)} {verb} the same failure"
    if diagnosis.bad_agent:
        return "a bad agent ran the build"
    if diagnosis.cause == "infrastructure":
        return CAUSES["infrastructure"]
    if diagnosis.only_flakes:
        return "only tests that are known to be flaky failed"
    if state.ruling and state.ruling.outcome == "re-run" and diagnosis.touched == ():
        return "only quarantined tests failed"
    return "the same failure hit unrelated pull requests" if diagnosis.all_elsewhere else ""


def _whose(turn: Situation, state: JobState) -> Whose:
    """Says how far the evidence points at the author, for a failure that nothing excuses.

    That takes a build of the base without this failure, and no sign of it anywhere else.
    """
    diagnosis = state.diagnosis
    has_others_changes = turn.memory.merge_group is not None and bool(turn.memory.merge_group.ahead)
    if diagnosis is None or diagnosis.elsewhere or state.ruling or has_others_changes:
        return Whose.UNKNOWN
    new = new_parts(diagnosis) - set(diagnosis.base.differently)
    is_new_against_base = diagnosis.base.outcome == "green" or bool(diagnosis.base.shared and new)
    may_be_chance = bool(new) and new <= {test.name for test in diagnosis.flaky}
    if not is_new_against_base or may_be_chance or diagnosis.cause not in ("build", "test"):
        return Whose.UNKNOWN
    is_certain = diagnosis.cause == "build" and diagnosis.base.outcome == "green" and diagnosis.base.is_exact
    return Whose.AUTHOR if is_certain else Whose.PROBABLY_AUTHOR


def _cause(state: JobState) -> str:
    """Words why a job failed, in a clause."""
    if stall := _STALLS.get(stall_case(state.current)):
        return stall
    if state.diagnosis is None:
        return "it did not pass"
    if state.diagnosis.cause == "test" and state.diagnosis.explanation.tests[1:]:
        return "several tests failed"
    return CAUSES[state.diagnosis.cause]


def _step(turn: Situation, state: JobState) -> Step:
    """Returns what is to be done about a job that has failed."""
    diagnosis = state.diagnosis
    if state.awaits_inspection:
        return Step.AWAIT_INSPECTION
    if will_be_rerun(state):
        return Step.AWAIT_RERUN
    if diagnosis is None:
        return Step.RERUN if stall_case(state.current) == "lost" else Step.FIX_OR_RERUN
    if diagnosis.inherited:
        return _step_for_inherited(turn, state, diagnosis)
    is_quarantined = state.ruling is not None and state.ruling.outcome == "re-run"
    if diagnosis.cause == "infrastructure" or diagnosis.only_flakes or is_quarantined:
        return Step.RERUN
    if diagnosis.all_elsewhere:
        return Step.RERUN_LATER
    adds_to_the_base = diagnosis.base.differently or (diagnosis.base.shared and new_parts(diagnosis))
    return Step.FIX if diagnosis.cause == "build" or adds_to_the_base else Step.FIX_OR_RERUN


def _step_for_inherited(turn: Situation, state: JobState, diagnosis: Diagnosis) -> Step:
    """Returns what is to be done about a failure that the base branch has too."""
    if state.current and not state.current.base_commit:
        return Step.REBASE_AFTER_REPAIR
    if diagnosis.base.repaired:
        return Step.RERUN_WITH_REPAIR
    has_run = any(attempt.trigger.retry_of == BASE_FIX for attempt in state.attempts)
    is_promised = turn.repository.retry_after_base_fix and may_rerun(state) and not has_run
    return Step.AWAIT_REPAIR_AND_RERUN if is_promised else Step.AWAIT_REPAIR
