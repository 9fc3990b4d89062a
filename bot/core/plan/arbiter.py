"""The one place that picks among the rules' proposals, and the only one that spends retries."""

from collections.abc import Sequence

from bot.core import messages
from bot.core.plan.rules import START_RULES, STOP_RULES, StopRule, umbrella_is_dying
from bot.core.plan.stopping import take_next_step
from bot.core.plan.wanted_starts import give_up, put_off
from bot.core.track.job_state import JobState, blocks_a_start, derive, umbrella_is_live
from bot.core.turn import Turn
from bot.model.builds import JobFacts, UnreadableJob
from bot.model.job_memory import Hold, HoldReason, JobMemory
from bot.model.orders import Start
from bot.settings.jobpaths import UMBRELLA
from bot.settings.schema import Job


def arbitrate(turn: Turn) -> None:
    """Decides which attempts to stop and which jobs to start, from the rules' proposals."""
    pick_stops(turn, STOP_RULES)
    for state in derive(turn).values():
        if start := _pick_start(turn, state):
            _start_if_possible(turn, state, start)
        else:
            state.memory.end_hold()


def pick_stops(turn: Turn, rules: Sequence[StopRule]) -> None:
    """Applies these rules to every job that could be read, and takes each stop one step further."""
    states = derive(turn)
    for job in turn.watched:
        if turn.readable(job):
            _pick_stops(turn, job, states.get(job.name), rules)


def hold(turn: Turn, job: Job, reason: HoldReason, detail: str = "") -> Hold:
    """Makes the job's start wait, and puts each new reason in the timeline."""
    memory = turn.memory.job(job.name)
    earlier = memory.hold
    held = memory.hold_start(reason, turn.now, detail)
    if held is not earlier:
        turn.log("held", messages.hold_reason(held), job)
    return held


def _pick_stops(turn: Turn, job: Job, state: JobState | None, rules: Sequence[StopRule]) -> None:
    """Marks the attempts of one job that the rules want stopped, and orders each stop's next step."""
    memory = turn.memory.job(job.name)
    for rule in rules:
        for attempt, intent in rule(turn, job, state):
            is_new = attempt.ask_to_stop(intent.reason, intent.at, intent.actor)
            if is_new and attempt.stopped_as("silent", "overdue"):
                turn.log("stall", messages.stall_evidence(attempt, job), job, case=intent.reason)
    _renew_stops(turn, memory)
    if memory.cancellation and not umbrella_is_dying(turn):
        memory.cancellation.applied = True
    for attempt in memory.live:
        if attempt.stop and not attempt.stop.abandoned and attempt.watch.missing_since is None:
            take_next_step(turn, job, attempt, attempt.stop)


def _renew_stops(turn: Turn, memory: JobMemory) -> None:
    """Tries refused or abandoned stops again after a new cancel, or the closing of the pull request."""
    if memory.cancellation and memory.is_cancelling and turn.pull.is_open:
        occasion = f"request {memory.cancellation.requester.request_id}"
    elif not turn.pull.is_open:
        occasion = "closing"
    else:
        return
    for attempt in memory.live:
        if attempt.stop:
            attempt.stop.renew(occasion)


def _pick_start(turn: Turn, state: JobState) -> Start | None:
    """Returns the first start that a rule proposes, unless the umbrella or the limit on retries bars it."""
    if not turn.pull.is_open or state.awaits_approval:
        return None
    for rule in START_RULES:
        start = rule(turn, state)
        if start is None:
            continue
        if start.origin != "command" and (
            umbrella_is_live(turn) or state.memory.shadow_start == start_occasion(state)
        ):
            return None
        return None if start.origin == "retry" and state.retries_left <= 0 else start
    return None


def start_occasion(state: JobState) -> str:
    """Names the occasion for a start, so that shadow mode records it once."""
    return f"after attempt {state.current.id if state.current else 0}"


def _start_if_possible(turn: Turn, state: JobState, start: Start) -> None:
    """Orders the start, or holds it while Jenkins cannot be read, lacks the job or is still busy."""
    job = state.job
    memory = state.memory
    facts = turn.look.jobs.get(job.name)
    umbrella = turn.look.jobs.get(UMBRELLA) if start.origin != "command" else None
    if isinstance(facts, UnreadableJob):
        _hold_unreadable(turn, job, facts)
    elif any(blocks_a_start(turn, attempt) for attempt in memory.attempts):
        if not any(attempt.phase == "sent" for attempt in memory.attempts):
            memory.end_hold()
    elif isinstance(umbrella, UnreadableJob):
        _hold_unreadable(turn, job, umbrella)
    elif facts is not None and not (facts.exists and facts.buildable):
        _await_job(turn, job, facts)
    elif memory.hold and memory.hold.reason == "missing":
        hold(turn, job, "indexed")  # look once more: indexing usually starts a build of its own
    else:
        turn.out.starts.append(start)


def _hold_unreadable(turn: Turn, job: Job, facts: UnreadableJob) -> None:
    """Holds a start whose job cannot be read, and gives it up in the end unless Jenkins is down."""
    held = hold(turn, job, "outage" if facts.outage else "job error", facts.reason)
    if not facts.outage and turn.now - held.reason_since >= turn.settings.watchdog.give_up_after:
        give_up(turn, job, facts.reason)


def _await_job(turn: Turn, job: Job, facts: JobFacts) -> None:
    """Holds a start until Jenkins has the job and has enabled it, and asks for a scan meanwhile."""
    if facts.of_another_repository:
        return give_up(turn, job, f"{job.pipeline} builds another repository")
    # A job stays disabled until Jenkins has heard that its pull request or queue branch is back.
    if facts.exists and not (turn.memory.reopened or turn.memory.merge_group):
        return give_up(turn, job, messages.JOB_DISABLED)
    held = hold(turn, job, "missing")
    if turn.now - held.reason_since >= job.watchdog.start_within:
        problem = messages.JOB_DISABLED if facts.exists else messages.job_missing(job, turn.pull.number)
        put_off(turn, job, problem)
    elif turn.settings.jenkins.scan and job.type == "multibranch":
        turn.out.scans.append(job)
    return None
