"""When to look at a pull request again, and at which of its jobs."""

from bot.core import approval
from bot.core.plan.rules import will_be_rerun
from bot.core.track.job_state import JobState, derive, stale_at, umbrella_is_live
from bot.core.track.stalls import start_deadline
from bot.core.turn import Turn
from bot.settings.jobpaths import UMBRELLA

FIRST_PAUSE = 1
LONGEST_PAUSE_IN_DEBT = 60  # while somebody waits for the bot, however long the interval


def active_jobs(turn: Turn) -> set[str]:
    """Returns the jobs in which something can happen without a callback or a sweep announcing it."""
    if turn.memory.pull is None:
        return set()
    if turn.memory.merge_group and turn.pull.is_open:  # the sweep of Jenkins lists only pull requests
        return {job.name for job in turn.watched}
    names = {
        job.name
        for job in turn.watched
        if (memory := turn.memory.jobs.get(job.name))
        and (memory.live or memory.wanted or memory.hold or memory.unread or memory.is_cancelling)
    }
    waiting = {name for name, state in derive(turn).items() if _will_start(turn, state)}
    return names | waiting | ({UMBRELLA} if waiting and turn.repository.umbrella else set())


def record_look(turn: Turn, polled: bool, announced: bool) -> None:
    """Records this look's times, and asks for another full look if a build ended or a read failed."""
    memory = turn.memory
    now = turn.now
    if polled:
        memory.polled_at = now
    if announced or turn.out.progressed or turn.out.starts or turn.out.stops:
        memory.last_activity_at = now
    if turn.look.pull is None:
        return
    if memory.verify_at is not None and now >= memory.verify_at:
        memory.verify_at = None
    # A pipeline's own last status can arrive after the bot's, and its webhook can be lost.
    reviews_unknown = bool(turn.repository.state_labels) and turn.look.opinions is None
    trust_unknown = approval.is_trust_unknown(turn)
    if turn.pull.is_open and (
        turn.out.ended or turn.look.statuses is None or trust_unknown or reviews_unknown
    ):
        memory.verify_at = now + turn.settings.watchdog.interval


def next_look(turn: Turn, next_write_at: float | None, summary_waits: bool) -> float | None:
    """Returns when to look again: 1, 2, 4... seconds after activity, then once an interval, or None."""
    memory = turn.memory
    interval = turn.settings.watchdog.interval
    in_debt = bool(memory.replies or memory.labels.edits or memory.reply_parts or turn.waiting_requests)
    in_debt |= bool(memory.reactions or memory.confused_reactions)
    in_debt |= any(job.wanted for job in memory.jobs.values())
    times = [time for time in (memory.verify_at, next_write_at) if time is not None]
    if in_debt or summary_waits or active_jobs(turn):
        times.append(after_pause(turn, in_debt))
        times.append(max(turn.now, memory.polled_at + interval))
    if memory.pull is not None:
        states = derive(turn).values()
        deadlines = [start_deadline(turn, state) for state in states if _will_start(turn, state)]
        deadlines += filter(None, (stale_at(turn, state) for state in states))
        times += [deadline for deadline in deadlines if deadline > turn.now]
    return min(times, default=None)


def after_pause(turn: Turn, in_debt: bool) -> float:
    """Returns the end of a pause that is as long as the time since the last activity, up to an interval."""
    interval = turn.settings.watchdog.interval
    longest = min(interval, LONGEST_PAUSE_IN_DEBT) if in_debt else interval
    return turn.now + min(longest, max(FIRST_PAUSE, turn.now - turn.memory.last_activity_at))


def _will_start(turn: Turn, state: JobState) -> bool:
    """Whether the bot expects to start the job, or to see it start, without any further event."""
    if not turn.pull.is_open or state.memory.shadow_start:
        return False
    return will_be_rerun(state) or (state.expected and not state.unmet and not umbrella_is_live(turn))
