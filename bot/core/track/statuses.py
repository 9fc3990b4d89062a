"""Following each status context: what GitHub shows, what the bot has sent, and what GitHub has refused."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from bot.core import messages
from bot.core.turn import Turn
from bot.model.comments import OnceAHead
from bot.model.orders import StatusWrite
from bot.text import code

# An unknown commit is usual for some seconds after a push to a fork. A full context, "invalid", stays so.
RefusalKind = Literal["unknown commit", "forbidden", "invalid"]
LONGEST_PAUSE = 1800
FIRST_PAUSES: dict[RefusalKind, int] = {"unknown commit": 2, "forbidden": 30, "invalid": LONGEST_PAUSE}
TRIES_FOR_A_NEW_COMMIT = 8  # about four minutes


class Refusal(NamedTuple):
    write: StatusWrite
    reason: str
    kind: RefusalKind


def follow_statuses(turn: Turn, other_contexts: Sequence[str]) -> None:
    """Records what GitHub shows for each context that is or was configured, and whether it is ours."""
    memory = turn.memory
    statuses = turn.look.statuses
    if statuses is None:
        return
    configured = [*(job.context for job in turn.repository.jobs.values()), *other_contexts]
    applicable = {job.context.lower() for job in turn.jobs}
    for context in {*map(str.lower, configured), *memory.contexts}:
        shown = statuses.get(context)
        is_new = context not in memory.contexts
        if is_new and shown is None:
            continue
        known = memory.context(context)
        ours = shown == known.sending or (known.ours and shown == known.shown)
        if context in applicable or (is_new and memory.base_changed):
            known.reported |= memory.due_since is not None
        elif known.ours and known.shown and known.shown.state == "error":
            known.reported = False  # it has been retired, so whatever comes next is its pipeline's business
        if shown != known.shown:
            known.set_by = turn.look.set_by_hand.get(context, "")
        known.shown = shown
        known.ours = shown is not None and ours


def answer_for(turn: Turn, contexts: Sequence[str]) -> None:
    """Records that the bot answers for these contexts, even where a sibling's turn wrote what they show."""
    for context in contexts:
        if known := turn.memory.contexts.get(context.lower()):
            known.reported = True


def drop_settled_heads(turn: Turn) -> None:
    """Forgets a former head's pending status if there is no build to report, or somebody else reports it."""
    memory = turn.memory
    if turn.repository.shadow:
        return  # nobody reports anything yet

    def is_owed(commit: str, name: str) -> bool:
        applies = any(job.name == name for job in turn.jobs)
        built = applies and any(attempt.commit == commit for attempt in memory.job(name).attempts)
        return built and (commit, name) not in turn.records.reported_by_others

    owed = {commit: [n for n in names if is_owed(commit, n)] for commit, names in memory.left_pending.items()}
    memory.left_pending = {commit: names for commit, names in owed.items() if names}


def record_status(turn: Turn, write: StatusWrite, refused: bool = False) -> None:
    """Records that GitHub has taken a status, or has refused it."""
    if write.commit != turn.pull.head:
        turn.memory.left_pending[write.commit].remove(write.job)
        if not turn.memory.left_pending[write.commit]:
            del turn.memory.left_pending[write.commit]
        return
    known = turn.memory.context(write.context)
    if refused:
        known.refused = write.status
    else:
        known.shown = write.status
        known.ours = True
        known.refused = None
        known.refusals = 0
        known.retry_at = 0
        known.refusal_told = False
    known.sending = None


def intend_status(turn: Turn, write: StatusWrite) -> None:
    """Records that a status is about to be sent, and says so if it corrects one that was set by hand."""
    if write.commit == turn.pull.head:
        known = turn.memory.context(write.context)
        if known.set_by and known.shown and known.shown.state != write.status.state:
            _tell_of_correction(turn, write, known.set_by)
        known.sending = write.status
        known.set_by = ""


def _tell_of_correction(turn: Turn, write: StatusWrite, login: str) -> None:
    """Tells a person why the bot has changed a status that they set, once for a head."""
    if OnceAHead.CORRECTION in turn.memory.told:
        return
    turn.memory.told.append(OnceAHead.CORRECTION)
    job = write.job if write.job in turn.repository.jobs else "job"
    override = messages.typed(turn.settings, f"override [{job}] REASON")
    text = (
        f"I set {code(write.context)} back to {write.status.state}, because I keep each status equal to its "
        f"evidence. To make a job count as passed, write {override}."
    )
    turn.queue_comment("corrected", messages.reply(login, text))


def record_refusals(turn: Turn, refusals: Sequence[Refusal]) -> None:
    """Schedules each refused status to be tried again, and reports the refusals that last.

    The pause doubles. Trying goes on, since a permission or an archiving can be undone.
    """
    lasting = []
    for refusal in refusals:
        record_status(turn, refusal.write, refused=True)
        if refusal.write.commit != turn.pull.head:
            continue
        known = turn.memory.context(refusal.write.context)
        known.retry_at = turn.now + min(LONGEST_PAUSE, FIRST_PAUSES[refusal.kind] << min(known.refusals, 10))
        known.refusals += 1
        if not known.refusal_told and (
            refusal.kind != "unknown commit" or known.refusals >= TRIES_FOR_A_NEW_COMMIT
        ):
            lasting.append(refusal)
    # Once for a head, and again only for a green that can no longer be taken back.
    is_first = not any(known.refusal_told for known in turn.memory.contexts.values())
    if turn.pull.is_open and any(is_first or each.write.revokes_success for each in lasting):
        _tell_of_refusals(turn, lasting)


def schedule_retry(turn: Turn) -> None:
    """Asks for a full look when the next refused status may be tried again."""
    memory = turn.memory
    times = [known.retry_at for known in memory.contexts.values() if known.retry_at > turn.now]
    if times and turn.pull.is_open:
        memory.verify_at = min(*times, memory.verify_at or times[0])


def _tell_of_refusals(turn: Turn, refusals: Sequence[Refusal]) -> None:
    """Raises an alert and queues a comment about statuses that GitHub keeps refusing."""
    lines = []
    facts = []
    for write, reason, _ in refusals:
        known = turn.memory.context(write.context)
        known.refusal_told = True
        shows = f"still shows {known.shown.state}" if known.shown else "is missing"
        fact = f"{shows}, but should be {write.status.state}"
        facts.append(f"{write.context} {fact} ({reason})")
        lines.append(f"- {code(write.context)} {fact}: {code(reason)}")
    opening = f"GitHub refuses my statuses on {turn.pull.head[:7]}"
    turn.log("alert", f"{opening}: {'; '.join(facts)}")
    advice = "I will keep trying. If a status has reached GitHub's limit, only a new commit helps."
    body = "\n".join([f"{opening}, so do not rely on these:", "", *lines, "", advice])
    turn.queue_comment("refused", body, to=turn.pull.author)
