"""Following the other open pull requests with the same head, which share its statuses."""

from bot.core.track.job_state import derive
from bot.core.turn import Situation, Turn
from bot.model.facts import Sibling
from bot.model.pulls import Status


def follow_siblings(turn: Turn) -> None:
    """Starts judging an older pull request as soon as another's results could wrongly pass for its own.

    Those for another base could at once. Those for the same base could when nobody keeps them true any more.
    """
    memory = turn.memory
    if not turn.pull.is_open:
        return
    is_kept_true = any(other.is_judged for other in _on_same_base(turn))
    memory.has_shared_statuses |= is_kept_true
    is_left_alone = memory.has_shared_statuses and not is_kept_true and not memory.is_judged
    if is_left_alone or _could_show_another_bases_results(turn):
        memory.checks_wanted = True
        # The other's results can still arrive on this commit after it has been closed or pushed to.
        for state in derive(turn).values():
            if state.counts_overall:
                memory.context(state.job.context).reported = True


def _could_show_another_bases_results(turn: Situation) -> bool:
    """Whether it shares its head with a pull request for another base, and the bot reports on either."""
    others = on_other_bases(turn)
    if not others:
        return False
    is_reported = any(state.is_managed for state in derive(turn).values())
    return is_reported or turn.wants_checks or any(other.is_judged for other in others)


def _on_same_base(turn: Situation) -> list[Sibling]:
    """Returns the pull requests that share the head and the base."""
    return [sibling for sibling in turn.records.siblings if sibling.base == turn.pull.base]


def on_other_bases(turn: Situation) -> list[Sibling]:
    """Returns the pull requests that share the head, but not the base."""
    return [sibling for sibling in turn.records.siblings if sibling.base != turn.pull.base]


def awaited(turn: Situation) -> list[Sibling]:
    """Returns the siblings whose verdicts are still to come, or that have yet to learn of this one."""
    return [sibling for sibling in turn.records.siblings if _is_awaited(turn, sibling)]


def _is_awaited(turn: Situation, sibling: Sibling) -> bool:
    """Whether the sibling has to take a turn before its verdicts can be relied on."""
    if sibling.verdicts is None:
        return True
    if sibling.is_judged:
        return False
    if sibling.base != turn.pull.base:
        return turn.wants_checks
    return turn.memory.is_judged and not sibling.has_shared_statuses


def statuses_of(turn: Situation, name: str) -> list[Status]:
    """Returns what the siblings would show for this job or check."""
    statuses = []
    for sibling in turn.records.siblings:
        if _is_awaited(turn, sibling):
            statuses.append(
                Status("pending", f"Checking pull request {sibling.number}, which has the same head")
            )
        elif sibling.verdicts and name in sibling.verdicts:
            statuses.append(sibling.verdicts[name])
    return statuses
