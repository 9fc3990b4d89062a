"""The one label that shows whose turn it is on a pull request."""

import re

from bot.core.render.concerns import Results
from bot.core.render.job_status import Verdict
from bot.core.render.overall import overall_status
from bot.core.render.status_writes import check_statuses
from bot.core.turn import Situation, Turn
from bot.model.concerns import Whose
from bot.model.labels import LabelEdit
from bot.model.pulls import State as CheckState
from bot.settings.labels import State


def follow_state(turn: Turn, results: Results) -> None:
    """Works out which state label applies, and whether to show it."""
    if not turn.repository.state_labels:
        return
    memory = turn.memory
    labels = turn.memory.labels
    if turn.look.opinions is not None:
        labels.opinions = dict(turn.look.opinions)
    if not turn.pull.is_open or labels.opinions is None:
        return
    state = _state(turn, results)
    since = turn.records.installation.state_labels_since or turn.now
    times = [memory.due_since or 0, *(opinion.submitted_at + 1 for opinion in labels.opinions.values())]
    is_asked = any(job.wanted for job in memory.jobs.values())
    labels.is_shown |= labels.state not in ("", state) or max(times) >= since or is_asked
    if labels.is_shown or labels.state or _is_known(turn):  # finding out the first state is no change
        labels.state = state
    labels.has_awaited_approval |= state == "awaiting-approval"


def _state_of_ci(turn: Situation, results: Results) -> CheckState:
    """Returns the state of all jobs and checks together, as far as it bears on whose turn it is."""
    # A check that is red only because of a job leaves the label to that job.
    checks = [check for check in results.checks if not check.jobs_at_fault]
    return overall_status(turn, _without_excused_reds(turn, results), check_statuses(checks)).state


def _without_excused_reds(turn: Situation, results: Results) -> dict[str, Verdict]:
    """Returns the jobs' verdicts without the reds that are not the author's, which count as untested.

    While a failure's log is being read, the label stays as it is. It would otherwise change twice.
    """
    was_authors_turn = turn.memory.labels.state == "work-in-progress"
    excused = set()
    for concern in results.concerns:
        if (state := concern.state) is None:
            continue
        is_undecided = state.awaits_diagnosis or state.awaits_inspection
        if concern.whose == Whose.OTHERS or (is_undecided and not was_authors_turn):
            excused.add(concern.name)
    return {name: verdict for name, verdict in results.verdicts.items() if name not in excused}


def state_label_edit(turn: Situation) -> LabelEdit | None:
    """Returns the edit that leaves only the right state label, or None if none is needed."""
    labels = turn.memory.labels
    # Once approval is turned off, its label is the bot's business only where the bot may have put it.
    repository = turn.repository
    names = repository.state_labels if labels.has_awaited_approval else repository.state_labels_in_use
    if not (names and turn.pull.is_open and labels.is_shown) or labels.refused == labels.state:
        return None
    wanted = next(name for state, name in names.items() if state == labels.state)
    others = {name.casefold() for name in names.values()} - {wanted.casefold()}
    remove = tuple(name for name in turn.pull.labels if name.casefold() in others)
    add = () if wanted.casefold() in map(str.casefold, turn.pull.labels) else (wanted,)
    return LabelEdit(remove, add) if remove or add else None


def _is_known(turn: Situation) -> bool:
    """Whether every job has been read and every check has its result."""
    unread = any(turn.memory.job(job.name).unread for job in turn.jobs)
    return not unread and all(record.result is not None for record in turn.checks.values() if record.subject)


def _state(turn: Situation, results: Results) -> State:
    """Returns whose turn it is, from the draft flag, the title, the builds and the committers' reviews."""
    builds = _state_of_ci(turn, results)
    if turn.pull.draft or re.search(r"(?<![A-Za-z])WIP(?![A-Za-z])", turn.pull.title) or builds == "failure":
        return "work-in-progress"
    if any(verdict.awaits_approval for verdict in results.verdicts.values()):
        return "awaiting-approval"
    if builds != "success":
        return "awaiting-testing"
    approvals = [each.approves for each in (turn.memory.labels.opinions or {}).values() if each.by_committer]
    if not approvals:
        return "awaiting-review"
    return "awaiting-merge" if all(approvals) else "awaiting-response"
