"""Following the pull request itself: pushes, changes of base, closing and reopening."""

from dataclasses import replace

from bot.core import approval
from bot.core.turn import Turn
from bot.model.memory import ContextMemory, Memory
from bot.model.pulls import PullRequest

FORMER_HEADS_KEPT = 20


def memory_from_before_the_bot(pull: PullRequest, now: float) -> Memory:
    """Returns the memory of a pull request that was open at installation. Nothing is due."""
    return Memory(pull=replace(pull, body=""), checked_at=now)


def follow_pull(turn: Turn) -> None:
    """Takes the pull request that was read into the memory, with all that its changes imply."""
    memory = turn.memory
    pull = turn.look.pull
    known = turn.memory.pull
    if pull is None:
        return
    memory.pull = replace(pull, body="")  # it can be long, and only the intake reads it
    if known is None:
        _first_seen(turn, pull)
    else:
        _compare(turn, known, pull)
    webhooks = turn.records.webhooks
    memory.welcome |= webhooks.opened
    if webhooks.due_at > memory.noticed_at:
        memory.noticed_at = webhooks.due_at
        memory.due_since = memory.due_since or turn.now
    memory.checked_at = turn.now


def _first_seen(turn: Turn, pull: PullRequest) -> None:
    """Sets up the memory of a pull request that the bot reads for the first time."""
    installation = turn.records.installation
    turn.memory.head_since = turn.now
    if (installation.surveyed and pull.is_open) or pull.created_at > installation.since:
        turn.memory.due_since = turn.now
        turn.memory.welcome = pull.created_at >= int(installation.since)  # GitHub counts whole seconds
    turn.log("pull", f"First seen at {pull.head[:7]}, against {pull.base}")
    if turn.records.webhooks.base_changed_at:
        _change_base(turn)


def _compare(turn: Turn, known: PullRequest, pull: PullRequest) -> None:
    """Applies a push, a change of base, a closing, a reopening or the end of a draft."""
    memory = turn.memory
    if pull.head != known.head:
        turn.log("pull", f"Pushed {pull.head[:7]}")
        _move_head(turn, known.head, pull.head)
    if (pull.base, pull.layer_below) != (known.base, known.layer_below):
        turn.log("pull", f"Base changed from {_target(known)} to {_target(pull)}")
        _change_base(turn)
    if pull.is_open != known.is_open:
        turn.log("pull", "Reopened" if pull.is_open else "Closed")
        if pull.is_open:
            _start_afresh(turn)
            memory.reopened = True
        else:
            for job in memory.every_job:
                job.drop_put_off_start()
    if known.draft and not pull.draft:
        turn.log("pull", "Ready for review")
        memory.due_since = turn.now


def _target(pull: PullRequest) -> str:
    """Words the branch that the pull request is against, for the timeline."""
    return f"{pull.layer_below}, stacked on {pull.base}" if pull.layer_below else pull.base


def _move_head(turn: Turn, old: str, new: str) -> None:
    """Resets all that belonged to the old head commit, and remembers what is still owed on it."""
    memory = turn.memory
    pending = [
        job.name
        for job in turn.repository.jobs.values()
        if (known := memory.contexts.get(job.context.lower())) and _is_our_pending(known)
    ]
    if pending and not memory.merge_group:  # nobody reads a group's abandoned commit
        memory.left_pending[old] = pending
    memory.left_pending.pop(new, None)
    has_returned = new in memory.former_heads
    memory.former_heads = [*(head for head in memory.former_heads if head != new), old][-FORMER_HEADS_KEPT:]
    _keep_optional_jobs(memory, old)
    memory.consents = approval.consents_after_push(memory.consents)
    memory.consents.named = memory.optional_jobs_of.pop(new, [])
    memory.contexts = {}
    memory.told = []
    memory.notified = {}
    memory.spared = {}
    memory.head_since = turn.now
    memory.base_changed = has_returned and bool(memory.base_since)
    memory.reopened = False
    for job in memory.every_job:
        job.commanded = job.wanted is not None
        for attempt in job.live:
            if attempt.number is None and not attempt.confirmed:
                attempt.commit = new  # it will build whatever the head is when it starts
    _start_afresh(turn)


def _keep_optional_jobs(memory: Memory, head: str) -> None:
    """Remembers which optional jobs counted for a head, so that they count again if the head comes back."""
    if jobs := sorted({*memory.consents.named, *memory.consents.asked_for}):
        memory.optional_jobs_of[head] = jobs


def _is_our_pending(known: ContextMemory) -> bool:
    """Whether the bot has written, or is writing, a pending status to this context."""
    statuses = (known.shown if known.ours else None, known.sending)
    return any(status and status.state == "pending" for status in statuses)


def _change_base(turn: Turn) -> None:
    """Applies a change of base: voids every attempt, except those that will still name their base."""
    memory = turn.memory
    for job_memory in memory.every_job:
        job_memory.base_changed_at = turn.now
        for attempt in job_memory.attempts:
            attempt.void |= attempt.confirmed or not attempt.live
            attempt.base_in_doubt = attempt.number is not None and not attempt.void
    memory.base_changed = True
    memory.base_since = turn.now
    _start_afresh(turn)


def _start_afresh(turn: Turn) -> None:
    """Makes the jobs due again, and forgets the problems and cancellations that ruled them out."""
    turn.memory.due_since = turn.now
    for job in turn.memory.every_job:
        job.allow_new_tries()
        if job.wanted is None:
            job.end_hold()
        for attempt in job.attempts:
            # The bot ended these only because nobody wanted them any more; they are no verdict.
            attempt.void |= attempt.stopped_as("closed", "outdated") and not attempt.passed


def follow_head_time(turn: Turn) -> None:
    """Records since when GitHub has had this head and base, going by GitHub's own times alone.

    It must run before the memory takes in the pull request that was read.
    """
    memory = turn.memory
    pull = turn.look.pull
    known = turn.memory.pull
    webhooks = turn.records.webhooks
    if pull is None:
        return
    announced = (webhooks.head, webhooks.base) == (pull.head, pull.base)
    if known and (known.head, known.base) == (pull.head, pull.base):
        since = memory.head_known_at or known.updated_at
        if announced and webhooks.due_at > memory.noticed_at:  # it may have left and come back unseen
            since = max(since, webhooks.head_at)
    elif known is None or pull.updated_at > known.updated_at:
        since = pull.updated_at
    else:  # the new head shows before its time does
        since = max(pull.seen_at, pull.updated_at)
    if known is None or (known.head, known.base) != (pull.head, pull.base):
        memory.former_head_at = (known.seen_at or known.updated_at) if known else 0
    if announced and webhooks.head_at >= memory.former_head_at:
        since = min(since, webhooks.head_at)
    memory.head_known_at = since
