"""Words the answer that an author looks for: whether anything is theirs to fix, and what to do."""

from collections.abc import Sequence

from bot.core import messages
from bot.core.render.concerns import Concern, Results
from bot.core.render.progress import is_finished
from bot.core.track.job_state import derive
from bot.core.turn import Situation
from bot.model.concerns import Step, Whose
from bot.text import code, link

MOST_NAMED = 4
MOST_ACTIONS = 3

_OPENINGS = {
    Whose.AUTHOR: "You have something to fix",
    Whose.PROBABLY_AUTHOR: "You probably have something to fix",
    Whose.UNKNOWN: "You may have something to fix",
}
_WHOSE = {
    Whose.AUTHOR: "is yours to fix",
    Whose.PROBABLY_AUTHOR: "is probably yours to fix",
    Whose.UNKNOWN: "may be yours to fix",
    Whose.OTHERS: "is not yours to fix",
    Whose.NOBODY: "has no result",
}
_READ_WHY = "read why {names} failed"
# For the opening sentence. {run} is "write" and the command that runs the jobs.
_ACTIONS = {
    Step.FIX: "push a fix for {names}",
    Step.FIX_OR_RERUN: "push a fix for {names}",
    Step.RESOLVE_CONFLICT: "resolve the conflict with {base}",
    Step.FIX_OR_ACCEPT: "deal with what {names} found, or ask a committer to accept it",
    Step.READ_CHECK: "read what {names} could not verify",
    Step.RERUN: "{run} to try again",
    Step.RERUN_LATER: "{run} once the trouble is over",
    Step.RERUN_WITH_REPAIR: "{run} to build with the repair of {base}",
    Step.AWAIT_REPAIR: "wait for {base} to be repaired, then {run}",
    Step.AWAIT_REPAIR_AND_RERUN: "wait for {base} to be repaired, after which I will run {names} again",
    Step.REBASE_AFTER_REPAIR: "merge or rebase {base} once it is repaired",
    Step.AWAIT_RERUN: "wait for me to run {names} again",
    Step.AWAIT_INSPECTION: "wait for me to check the rest of {names}",
    Step.ASK_OPERATOR: "ask whoever runs this project's CI why {names} could not start",
    Step.RUN_AFTER_ALL: "{run} to run what was cancelled",
    Step.RENEW: "{run} to renew what passed too long ago",
}
# For the end of one failure's section.
_ADVICE = {
    Step.FIX: "Push a fix.",
    Step.FIX_OR_RERUN: "Push a fix, or if your change cannot be the cause, {run}.",
    Step.RESOLVE_CONFLICT: "To resolve it, merge or rebase {base}.",
    Step.FIX_OR_ACCEPT: "My comment on the check has the details, and says how a committer can accept it.",
    Step.READ_CHECK: "It stays red until the cause is gone, or a committer accepts what it reports.",
    Step.RERUN: "To try again, {run}.",
    Step.RERUN_LATER: "Once that is over, {run}.",
    Step.RERUN_WITH_REPAIR: "To build it with the repair, {run}.",
    Step.AWAIT_REPAIR: "Wait for {base} to be repaired, then {run}.",
    Step.AWAIT_REPAIR_AND_RERUN: "Wait for {base} to be repaired; I will then run it again.",
    Step.REBASE_AFTER_REPAIR: "Once {base} is repaired, merge or rebase it.",
    Step.AWAIT_RERUN: "I will re-run it.",
    Step.AWAIT_INSPECTION: "Only quarantined tests failed. It counts as passed if the rest of the build ran.",
    Step.ASK_OPERATOR: "Whoever runs this project's CI may have to look at it.",
    Step.RUN_AFTER_ALL: "To run what is missing, {run}.",
    Step.RENEW: "To renew that, {run}.",
}


def opening(turn: Situation, results: Results) -> str:
    """Words the sentence that a comment opens with. It stays true while further jobs start and pass."""
    concerns = results.concerns
    if own := [concern for concern in concerns if concern.needs_author]:
        return f"{_OPENINGS[own[0].whose]}: {_actions(turn, own)}."
    subject = "Nothing here" if _has_all_results(turn, results) else "Nothing so far"
    if _has_unexcused_failure(turn, results):
        action = _actions(turn, concerns) if concerns else "a build stalled, and I stepped in"
        return f"{subject} is known to be yours to fix: {action}."
    if not concerns:
        return f"{subject} is yours to fix{_good_news(turn, results)}."
    grounds = {concern.cause for concern in concerns if concern.whose == Whose.OTHERS}
    since = f", since {grounds.pop()}" if len(grounds) == 1 else ""
    return f"{subject} is yours to fix{since}: {_actions(turn, concerns)}."


def judgement(concern: Concern, check_url: str = "") -> str:
    """Words whose one failure is and why, as a sentence without its full stop.

    A job's name links to its build, and a check's to `check_url`.
    """
    name = link(code(concern.name), concern.status.url if concern.state else check_url)
    if concern.step == Step.ASK_OPERATOR:
        return f"{name} could not be started"
    return f"{name} {_WHOSE[concern.whose]}: {concern.cause}"


def advice(turn: Situation, concerns: Sequence[Concern]) -> str:
    """Words what to do about these concerns, which all have the same next step."""
    first = concerns[0]
    diagnosis = first.state.diagnosis if first.state else None
    if first.step == Step.AWAIT_RERUN and diagnosis and diagnosis.bad_agent and diagnosis.bad_agent.in_use:
        return "I will re-run it, when it is less likely to get that agent again."
    if first.step == Step.FIX and first.whose == Whose.UNKNOWN:
        return "Push a fix if your change is the cause. A re-run alone is unlikely to help."
    return _filled(turn, _ADVICE[first.step], concerns)


def _has_all_results(turn: Situation, results: Results) -> bool:
    """Whether every job that counts, and every check, has a result."""
    for name, state in derive(turn).items():
        verdict = results.verdicts.get(name)
        if state.counts_overall and (verdict is None or verdict.status.state == "pending"):
            return False
    return all(check.status.state != "pending" for check in results.checks)


def _has_unexcused_failure(turn: Situation, results: Results) -> bool:
    """Whether something failed or hung without any evidence that the change is not the cause."""
    attempts = [state.current for state in derive(turn).values() if state.current]
    is_hung = any(attempt.live and attempt.stopped_as("silent", "overdue") for attempt in attempts)
    return is_hung or any(each.whose not in (Whose.OTHERS, Whose.NOBODY) for each in results.concerns)


def _good_news(turn: Situation, results: Results) -> str:
    """Words the end of the opening sentence when nothing is red."""
    states = derive(turn).values()
    if any(state.override or state.passed_by_quarantine for state in states) and is_finished(turn):
        return ": every job that ran has passed, or counts as passed"
    if is_finished(turn):
        return ": every job that ran has passed"
    if _has_all_results(turn, results):
        return ": no job had to run"
    if turn.repository.start == "comment" and not any(state.attempts for state in states):
        return f", and CI runs only on request: {messages.typed(turn.settings, 'run ci [all]')} starts it"
    return ", and I will edit the summary if that changes"


def _actions(turn: Situation, concerns: Sequence[Concern]) -> str:
    """Words what to do about the concerns, with one clause for those that call for the same.

    With more than `MOST_ACTIONS` clauses, the last one points to the details in place of the rest.
    """
    by_wording: dict[str, list[Concern]] = {}
    for concern in concerns:
        is_in_doubt = concern.state and concern.needs_author and concern.whose == Whose.UNKNOWN
        wording = _READ_WHY if is_in_doubt else _ACTIONS[concern.step]
        by_wording.setdefault(wording, []).append(concern)
    clauses = [_filled(turn, wording, alike) for wording, alike in by_wording.items()]
    if len(clauses) > MOST_ACTIONS:
        clauses[MOST_ACTIONS - 1 :] = ["read below about the rest"]
    has_commas = any(", " in clause for clause in clauses)
    separator = "; also " if has_commas or len(clauses) > 2 else ", and "
    return separator.join(clauses)


def _filled(turn: Situation, wording: str, concerns: Sequence[Concern]) -> str:
    """Puts the concerns' names, the command that runs them and the base branch into a wording."""
    names = [concern.name for concern in concerns]
    command = messages.typed(turn.settings, f"run ci [{', '.join(names)}]")
    is_approved = not any(concern.state and concern.state.awaits_approval for concern in concerns)
    may_run = "author" in turn.repository.allow and is_approved
    helper = "a committer" if "committer" in turn.repository.allow else "a CI admin"
    return wording.format(
        names=messages.joined([code(name) for name in names], MOST_NAMED),
        base=messages.branch(turn.pull.base),
        run=f"write {command}" if may_run else f"have {helper} write {command}",
    )
