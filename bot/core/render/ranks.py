"""How urgent a status is, for when writes to GitHub have to wait."""

from bot.core.turn import Situation
from bot.model.labels import LabelEdit
from bot.model.memory import ContextMemory
from bot.model.orders import JobRow, StatusWrite
from bot.model.pulls import RED
from bot.model.ranks import Rank


def status_rank(turn: Situation, write: StatusWrite, row: JobRow | None) -> Rank:
    """Ranks a status by what it changes on GitHub. `row` is that of its job, if it has one."""
    if write.commit != turn.pull.head:
        return Rank.PROGRESS
    known = turn.memory.known_context(write.context)
    old_state = known.shown.state if known.shown else None
    new_state = write.status.state
    is_overall = write.context.lower() == (turn.repository.overall_context or "").lower()
    if _may_be_green(known) and new_state != "success":
        # A freeze takes back hundreds of greens, and a false one must not wait behind them.
        return Rank.OVERALL_WITHDRAWAL if is_overall and not write.is_freeze else Rank.WITHDRAWAL
    if write.is_freeze and not (known.shown and known.shown.description == write.status.description):
        return Rank.RESULT  # nothing else tells why a pull request that has passed cannot merge
    is_under_way = row is not None and row.live and not row.stall and new_state == "pending"
    if old_state == new_state and (is_overall or is_under_way):
        return Rank.REWORDING
    if turn.memory.merge_group:
        return Rank.MERGE_GROUP
    if is_overall or new_state != "pending":
        return Rank.RESULT
    if old_state in RED:
        return Rank.REPLY
    return Rank.PROGRESS


def label_rank(turn: Situation, edit: LabelEdit) -> Rank:
    """Ranks an edit of labels. Saying that builds are awaited is progress, unless it ends a call to merge."""
    names = turn.repository.state_labels
    says_testing = edit.requester is None and turn.memory.labels.state == "awaiting-testing"
    ends_call_to_merge = names.get("awaiting-merge", "").casefold() in map(str.casefold, edit.remove)
    return Rank.PROGRESS if says_testing and not ends_call_to_merge else Rank.REPLY


def shows_deciding_green(turn: Situation) -> bool:
    """Whether GitHub shows a green that can let it merge: the overall one, or any where there is none."""
    overall = turn.repository.overall_context
    contexts = [overall.lower()] if overall else turn.memory.contexts
    return any(_may_be_green(turn.memory.known_context(name)) for name in contexts)


def _may_be_green(known: ContextMemory) -> bool:
    """Whether GitHub shows a green, or may show one because its write had no answer."""
    return any(status is not None and status.state == "success" for status in (known.shown, known.sending))
