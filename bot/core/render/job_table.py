"""Words the reply to `status`: how each job and check stands at this moment."""

from bot.core import messages
from bot.core.render.answer import opening
from bot.core.render.concerns import Results
from bot.core.track.job_state import JobState, derive
from bot.core.turn import Situation
from bot.model.concerns import Step
from bot.text import code, link

_STATES = {"success": "✅ passed", "failure": "❌ failed", "error": "⚠️ error", "pending": "⏳ pending"}
_COUNTS_AS_PASSED = "☑️ counts as passed"


def job_table(turn: Situation, results: Results) -> str:
    """Words the answer, and below it a table of the jobs and checks on the head commit."""
    states = derive(turn)
    rows = [["Job or check", "State", "Details"], ["---"] * 3]
    for name, state in states.items():
        if verdict := results.verdicts.get(name):
            status = verdict.status
            rows.append([link(code(name), status.url), _label(state, results), code(status.description)])
        else:
            label = "not run" if turn.readable(state.job) else "unknown"
            rows.append([code(name), label, "optional" if state.job.optional else ""])
    for check in results.checks:
        label = _COUNTS_AS_PASSED if check.is_accepted else _STATES[check.status.state]
        rows.append([code(check.context), label, code(check.status.description)])
    table = "\n".join(f"| {' | '.join(cells)} |" for cells in rows)
    bases = bases_tested(turn, list(states.values()))
    return messages.paragraphs([opening(turn, results), f"CI for {turn.pull.head[:7]}:", table, bases])


def bases_tested(turn: Situation, states: list[JobState]) -> str:
    """Words which commit of the base branch each of these jobs' builds merged."""
    merged: dict[str, list[str]] = {}
    for state in states:
        if state.current and state.current.confirmed:
            merged.setdefault(state.current.base_commit[:7], []).append(code(state.job.name))
    base = messages.branch(turn.pull.base)
    sentences = []
    for commit, names in merged.items():
        tested = f"Tested against {base} at {commit}"
        unknown = f"Jenkins names no commit of {base} that was merged"
        jobs = f": {', '.join(names)}" if len(merged) > 1 else ""
        sentences.append(f"{tested if commit else unknown}{jobs}.")
    return " ".join(sentences)


def _label(state: JobState, results: Results) -> str:
    """Words the state of a job that has a verdict. Only a build that passed is called passed."""
    status = results.verdicts[state.job.name].status
    if any(each.name == state.job.name and each.step == Step.RUN_AFTER_ALL for each in results.concerns):
        return "🚫 cancelled"
    if status.state == "success" and (state.override or state.passed_by_quarantine):
        return _COUNTS_AS_PASSED
    if status.state == "success" and state.skipped:
        return "⏭️ skipped"
    return _STATES[status.state]
