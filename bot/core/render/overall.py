"""The one status to require: green only when every check and every job that counts is."""

from collections.abc import Mapping

from bot.core import messages
from bot.core.freeze import frozen_status
from bot.core.render.job_status import Verdict
from bot.core.render.status_writes import ComputedStatus
from bot.core.track.job_state import derive
from bot.core.turn import Situation
from bot.model.pulls import RED, State, Status
from bot.text import status_description

OVERALL = "(overall)"  # the key of its row, which no job file can have
MOST_NAMED = 4


def with_overall(
    turn: Situation, verdicts: Mapping[str, Verdict], checks: dict[str, ComputedStatus]
) -> dict[str, ComputedStatus]:
    """Returns the checks' statuses, and the overall one if it is configured."""
    context = turn.repository.overall_context
    if context is None or not turn.pull.is_open or not turn.wants_checks:
        return checks
    states = [state for state in derive(turn).values() if state.counts_overall and not state.override]
    # A newer attempt may exist in a job that could not be read.
    in_doubt = turn.look.pull is not None and not all(turn.readable(state.job) for state in states)
    status = overall_status(turn, verdicts, checks)
    if status.state == "success" and (frozen := frozen_status(turn)):
        return checks | {OVERALL: ComputedStatus("overall", context, frozen, is_freeze=True)}
    return checks | {OVERALL: ComputedStatus("overall", context, status, in_doubt)}


def overall_status(
    turn: Situation, verdicts: Mapping[str, Verdict], checks: Mapping[str, ComputedStatus]
) -> Status:
    """Returns a green if every check and every job that counts has one, or names those that have not."""
    # Not by name: a job may be called like a check.
    states: list[tuple[str, State | None]] = [(each.context, each.status.state) for each in checks.values()]
    for name, state in derive(turn).items():
        if state.counts_overall:
            states.append((name, verdicts[name].status.state if name in verdicts else None))
    kinds: dict[str, tuple[State | None, ...]] = {
        "Not passed": RED,
        "Waiting for": ("pending",),
        "Not run": (None,),
    }
    missing = {kind: [name for name, each in states if each in among] for kind, among in kinds.items()}
    if not any(missing.values()):
        return Status("success", "Every job and check has passed, or need not run", turn.pull.url)
    sentences = [
        f"{kind}: {messages.first_few(names, MOST_NAMED)}" for kind, names in missing.items() if names
    ]
    description = status_description(". ".join(sentences))
    return Status("failure" if missing["Not passed"] else "pending", description, turn.pull.url)
