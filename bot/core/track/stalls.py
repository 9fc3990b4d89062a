"""Timing live attempts on the bot's own clock, and telling when one has stalled."""

from bot.core.track.job_state import JobState, derive, umbrella_attempts
from bot.core.turn import Situation, Turn
from bot.model.attempts import Attempt, Waiting
from bot.model.builds import INPUT_WAIT, Build, JobFacts, Wait
from bot.settings.jobpaths import build_in, job_path
from bot.settings.schema import Job

# Looks that are further apart than both of these mean that the bot was down, or that its clock stepped.
LONGEST_GAP_INTERVALS = 5
LONGEST_GAP_SECONDS = 60


def pause_timers(attempt: Attempt) -> None:
    """Keeps the time until the next look from counting as run time or silence."""
    attempt.watch.watched_at = attempt.watch.probed_at = None


def discount_gap(attempt: Attempt, gap: float, interval: float) -> None:
    """Makes an implausibly long time since the last look count as one interval."""
    if gap <= max(LONGEST_GAP_INTERVALS * interval, LONGEST_GAP_SECONDS):
        return
    skipped = gap - interval
    attempt.watch.watched_at = attempt.watch.watched_at and attempt.watch.watched_at + skipped
    attempt.watch.probed_at = attempt.watch.probed_at and attempt.watch.probed_at + skipped
    attempt.wait.waiting_since = attempt.wait.waiting_since and attempt.wait.waiting_since + skipped
    if attempt.stop and attempt.stop.last_step_at:
        attempt.stop.mark_sent(attempt.stop.last_step_at + skipped)


def follow_wait(attempt: Attempt, wait: Wait | None, now: float, last_look: float) -> None:
    """Records what the attempt waits for. For its limit, a wait is timed from the first look to show it."""
    attempt.wait.age_from = _start_of_wait(attempt.wait, wait, now, last_look) if wait else None
    earlier = attempt.wait.wait_began_at
    attempt.wait.wait_began_at = wait.since if wait else None
    attempt.wait.is_paused = wait is not None and wait.is_quiet_down
    if wait is None:
        attempt.wait.waiting_since = None
        attempt.wait.waiting_for = ""
        attempt.wait.long_wait = ""
        return
    attempt.wait.waiting_for = wait.reason
    if attempt.wait.waiting_since is None:
        attempt.wait.waiting_since = now
    elif earlier is not None and wait.since is not None:
        attempt.wait.waiting_since = min(now, attempt.wait.waiting_since + (wait.since - earlier))


def _start_of_wait(known: Waiting, wait: Wait, now: float, last_look: float) -> float:
    """Returns when a wait began, on the bot's clock.

    Jenkins' clock may be wrong, so its time counts only if it lies between this look and the last one.
    """
    if known.waiting_since is None or known.age_from is None:
        return min(known.waiting_since or now, max(wait.since or now, last_look))
    if wait.since is None or known.wait_began_at is None:
        return known.age_from
    return min(now, known.age_from + (wait.since - known.wait_began_at))


def count_idle_time(attempt: Attempt, is_idle: bool, now: float, last_look: float, interval: float) -> None:
    """Adds up the time in which a build did nothing but wait for an agent.

    Jenkins does not say when a wait ended, so it counts until halfway between the two looks around its end.
    """
    wait = attempt.wait
    began_at = wait.age_from if is_idle and wait.age_from is not None else now
    if wait.is_idle and began_at > last_look:
        wait.idle_for += min(began_at - last_look, interval) / 2
    if is_idle:
        wait.idle_for += max(0, now - max(began_at, last_look))
    wait.is_idle = is_idle


def is_paused(attempt: Attempt) -> bool:
    """Whether Jenkins' quiet-down keeps it from going on."""
    return attempt.wait.waiting_since is not None and attempt.wait.is_paused


def watch_running(turn: Turn, attempt: Attempt, build: Build, facts: JobFacts, last_look: float) -> None:
    """Adds the time since the last look to its run time or wait, and since the last probe to its silence."""
    now = turn.now
    if facts.pause_unknown:
        return pause_timers(attempt)
    was_waiting = attempt.wait.waiting_since is not None
    was_paused = is_paused(attempt)
    probe = facts.probes.get(build.number)
    if probe:
        attempt.wait.awaits_input = probe.awaits_input
        attempt.wait.child_wait = probe.child_wait
        attempt.wait.child_wait_seen_at = now if probe.child_wait else 0
    wait = build.wait or _probed_wait(attempt)
    follow_wait(attempt, wait, now, last_look)
    is_idle = wait is not None and wait.is_idle
    count_idle_time(attempt, is_idle, now, last_look, turn.settings.watchdog.interval)
    waited = was_waiting or attempt.wait.waiting_since is not None
    if attempt.watch.watched_at is not None and not waited:
        attempt.watch.ran_for += now - attempt.watch.watched_at
    attempt.watch.watched_at = now

    paused = was_paused or is_paused(attempt)
    if paused and attempt.stop and attempt.stop.steps_taken:
        attempt.stop.mark_sent(now)  # its clean-up is paused too
    if paused or (waited and not attempt.stop):  # a clean-up that waits for an agent is stuck
        attempt.watch.quiet_for = 0
        attempt.watch.probed_at = None
    if probe:
        if probe.log_size != attempt.watch.log_size or probe.children_work:
            attempt.watch.quiet_for = 0
        elif attempt.watch.probed_at is not None:
            attempt.watch.quiet_for += now - attempt.watch.probed_at
        attempt.watch.log_size = probe.log_size
        attempt.watch.probed_at = now
        attempt.watch.child_logs = dict(probe.child_logs)
    elif build.number in facts.probes:
        attempt.watch.probed_at = None
    return None


def _probed_wait(attempt: Attempt) -> Wait | None:
    """Returns the wait that the last probe found."""
    if attempt.wait.awaits_input:
        return INPUT_WAIT
    reason = attempt.wait.child_wait
    return Wait(reason, is_idle=reason != INPUT_WAIT.reason) if reason else None


def start_deadline(turn: Situation, state: JobState) -> float:
    """Returns when a job that Jenkins should have started counts as never started."""
    umbrella_ended = [attempt.end.ended_at for attempt in umbrella_attempts(turn)]
    return max([state.ready_since, *umbrella_ended]) + state.job.watchdog.start_within


def waits_too_long(attempt: Attempt, job: Job, now: float) -> bool:
    """Whether the attempt has waited for longer than `queued_for`."""
    return (
        attempt.wait.waiting_since is not None and now - attempt.wait.waiting_since >= job.watchdog.queued_for
    )


def is_silent(attempt: Attempt, job: Job) -> bool:
    """Whether the running attempt's log has not grown for `silent_for`."""
    return (
        _is_working(attempt)
        and attempt.watch.probed_at is not None
        and attempt.watch.quiet_for >= job.watchdog.silent_for
    )


def is_overdue(attempt: Attempt, job: Job) -> bool:
    """Whether the running attempt has run for longer than its job's timeout."""
    return _is_working(attempt) and job.timeout is not None and attempt.watch.ran_for >= job.timeout


def stall_case(attempt: Attempt | None) -> str:
    """Returns the kind of stall that this attempt is in or ended by, or ""."""
    if attempt is None or attempt.passed:
        return ""
    if attempt.stop:
        return attempt.stop.reason if attempt.stopped_as("silent", "overdue") else ""
    if attempt.phase == "lost":
        return "lost"
    return "waiting" if attempt.wait.long_wait else ""


def find_long_waits(turn: Turn) -> None:
    """Marks and logs the attempts whose wait has just become a stall."""
    for job in turn.watched:
        for attempt in turn.memory.job(job.name).live if turn.readable(job) else ():
            if not attempt.wait.long_wait and not attempt.stop and waits_too_long(attempt, job, turn.now):
                attempt.wait.long_wait = attempt.wait.waiting_for or "Jenkins gives no reason"
                turn.log("stall", f"Waiting: {attempt.wait.long_wait}", job, case="waiting")


def find_unreported(turn: Turn) -> None:
    """Marks and logs the builds that have ended while their pipeline's status still says pending."""
    for state in derive(turn).values() if turn.look.statuses is not None else ():
        attempt = state.current
        known = turn.memory.contexts.get(state.job.context.lower())
        if attempt is None or attempt.phase != "finished" or attempt.end.unreported or not state.is_managed:
            continue
        if known and known.shown and known.shown.state == "pending" and not known.ours and not attempt.stop:
            path, number = build_in(known.shown.url) or ("", 0)
            if (path.lower(), number) == (job_path(state.job, turn.pull.number).lower(), attempt.number):
                attempt.end.unreported = True
                turn.log("stall", f"Unreported: build {number} is over", state.job, case="unreported")


def _is_working(attempt: Attempt) -> bool:
    """Whether the attempt is running, waits for nothing, and is being watched."""
    return (
        attempt.phase == "running"
        and attempt.wait.waiting_since is None
        and attempt.watch.watched_at is not None
    )
