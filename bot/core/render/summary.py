"""The wording of the summary comment: first a welcome, and then the answer and the results behind it.

Edits are rationed. So a sentence here either stays true for good, or rests on a field of `ShownTable`, whose
change causes an edit. What is queued, running or awaiting approval is left to the statuses.
"""

from collections.abc import Sequence

from bot.core import approval, messages, quarantine
from bot.core.commands.inform import manual
from bot.core.commands.spec import CommandSpec
from bot.core.render.answer import opening
from bot.core.render.concerns import Results, was_called_off
from bot.core.render.expectations import expectation
from bot.core.render.failures import failure_sections
from bot.core.render.job_table import bases_tested
from bot.core.render.past import past_events
from bot.core.track.job_state import JobState, derive
from bot.core.turn import Situation
from bot.model.comments import ShownTable
from bot.text import code, link

_STARTS = {
    "jenkins": "Jenkins starts its CI, and I report the results.",
    "bot": "I run its CI.",
}


def welcome(turn: Situation, specs: Sequence[CommandSpec]) -> str:
    """Words the summary of a pull request that has had no news yet."""
    how_it_starts = _start_rule(turn) or _STARTS[turn.repository.start]
    sentences = ["Thanks for the pull request.", how_it_starts, _approval_rule(turn)]
    return f"{' '.join(filter(None, sentences))}\n\n{manual(turn, specs)}"


def summary(
    turn: Situation, results: Results, specs: Sequence[CommandSpec], earlier: ShownTable | None
) -> str:
    """Words the summary. `earlier` is what the comment has shown so far."""
    closing = [
        f"This is about commit {turn.pull.head[:7]}.",
        bases_tested(turn, [state for state in _jobs_with_a_result(turn, results) if _ran_to_its_end(state)]),
        _what_is_gone(turn, results, earlier),
    ]
    paragraphs = [
        f"**{opening(turn, results)}**",
        expectation(turn),
        *failure_sections(turn, results.concerns),
        *_checks_red_through_jobs(results),
        *_greens(turn, results),
        _without_result(turn, results),
        _past(turn, results),
        " ".join(filter(None, closing)),
        messages.folded("Commands", manual(turn, specs)),
    ]
    return messages.paragraphs(paragraphs)


def _jobs_with_a_result(turn: Situation, results: Results) -> list[JobState]:
    """Returns the jobs whose status is green or red."""
    verdicts = results.verdicts
    states = derive(turn)
    return [states[name] for name, verdict in verdicts.items() if verdict.status.state != "pending"]


def _ran_to_its_end(state: JobState) -> bool:
    """Whether the job's result comes from a build that the bot did not stop."""
    return state.current is not None and state.current.stop is None and not state.override


def _unstarted(turn: Situation) -> list[JobState]:
    """Returns the jobs that have to run, and have had no build."""
    states = [state for state in derive(turn).values() if state.counts_overall]
    return [state for state in states if not (state.attempts or state.skipped or state.override)]


def _start_rule(turn: Situation) -> str:
    """Words the rule, if any, that keeps jobs from starting by themselves. It stays true once they start."""
    if turn.repository.start == "comment":
        return f"CI runs only on request here: {messages.typed(turn.settings, 'run ci [all]')} starts it."
    if turn.pull.draft and not turn.repository.drafts:
        return "CI does not start by itself on a draft, but when a pull request is ready for review."
    return ""


def _approval_rule(turn: Situation) -> str:
    """Words which jobs need approval, if any do, as a rule that stays true after they have got it."""
    waiting = [state for state in _unstarted(turn) if state.awaits_approval]
    if not waiting:
        return ""
    names = messages.joined([code(state.job.name) for state in waiting])
    verb = "run" if len(waiting) > 1 else "runs"
    scope = "Unless its author is trusted" if approval.is_trust_unknown(turn) else "On this pull request"
    command = messages.typed(turn.settings, "approve ci")
    return f"{scope}, {names} {verb} only with a committer's approval, which {command} gives."


def _checks_red_through_jobs(results: Results) -> list[str]:
    """Words each check that is red only because of a job, and so needs nothing of its own."""
    lines = []
    for check in results.checks:
        if jobs := [code(name) for name in check.jobs_at_fault]:
            names = messages.joined(jobs)
            lines.append(f"{code(check.context)} is red only because {names} did not run to the end.")
    return lines


def _greens(turn: Situation, results: Results) -> list[str]:
    """Words the passes in one line, the skipped jobs in another, and each green that a person decided."""
    passed = []
    skipped = []
    decided = []
    for state in _jobs_with_a_result(turn, results):
        name = code(state.job.name)
        status = results.verdicts[state.job.name].status
        if status.state != "success":
            continue
        if override := state.override:
            why = f"{code(override.login)} overrode it: {code(override.reason)}"
            decided.append(f"{name} counts as passed, because {why}.")
        elif state.ruling and state.current and state.passed_by_quarantine:
            decided.append(quarantine.summary_line(turn, state.job, state.current, state.ruling))
        elif state.skipped:
            skipped.append(name)
        else:
            passed.append(link(name, status.url))
    for check in results.checks:
        if check.is_accepted:
            decided.append(f"{code(check.context)} counts as passed: {code(check.status.description)}.")
        elif check.status.state == "success":
            passed.append(code(check.context))
    return [
        f"Passed: {', '.join(passed)}." if passed else "",
        f"Skipped as not needed for the changed files: {', '.join(skipped)}." if skipped else "",
        *decided,
    ]


def _without_result(turn: Situation, results: Results) -> str:
    """Names the jobs and checks that the comment does not report on, if any, and what they wait for."""
    reported = {state.job.name for state in _jobs_with_a_result(turn, results)}
    reported |= {concern.name for concern in results.concerns if concern.state}
    names = [
        name
        for name, state in derive(turn).items()
        if name not in reported and (state.counts_overall or name in results.verdicts)
    ]
    names += [check.context for check in results.checks if check.status.state == "pending"]
    if not names:
        return ""
    listed = messages.joined([code(name) for name in names])
    has_begun = any(state.attempts for state in derive(turn).values())
    is_said_in_the_opening = turn.repository.start == "comment" and not (has_begun or results.concerns)
    sentences = [
        f"This summary does not cover {listed}: see the pull request's checks.",
        _start_rule(turn) if _unstarted(turn) and not is_said_in_the_opening else "",
        _approval_rule(turn),
    ]
    return " ".join(filter(None, sentences))


def _past(turn: Situation, results: Results) -> str:
    """Lists the stalls, late starts and re-runs on the head commit, or returns "" if there were none."""
    waiting_for = {name: verdict.waiting_for for name, verdict in results.verdicts.items()}
    events = "\n".join(f"- {event}" for event in past_events(turn, waiting_for))
    return f"Along the way:\n\n{events}" if events else ""


def _what_is_gone(turn: Situation, results: Results, earlier: ShownTable | None) -> str:
    """Says why results that the comment showed are gone from it, or returns "" if none is."""
    if earlier is None or not earlier.results:
        return ""
    if earlier.head != turn.pull.head:
        return f"The results for {earlier.head[:7]} are gone from here, because of the push."
    if earlier.base != turn.pull.base:
        return f"The earlier results are gone from here: the base is now {messages.branch(turn.pull.base)}."
    again = [
        code(name)
        for name, state in derive(turn).items()
        if name in results.verdicts and results.verdicts[name].status.state == "pending"
        if _showed_a_failure(turn, state, earlier)
    ]
    if not again:
        return ""
    names = messages.joined(again)
    return f"The earlier failure of {names} is gone from here, to make way for a new run."


def _showed_a_failure(turn: Situation, state: JobState, earlier: ShownTable) -> bool:
    """Whether the comment showed a build of this job that failed, and was not merely cancelled."""
    shown = earlier.results.get(state.job.name)
    if shown is None or shown.state == "success":
        return False
    attempts = [attempt for attempt in state.attempts if attempt.id == shown.attempt_id]
    return any(not was_called_off(turn, state.job, attempt) for attempt in attempts)
