"""Recording a trigger or a stop before it is sent to Jenkins, and its outcome afterwards."""

from bot.core import messages
from bot.core.plan.arbiter import hold
from bot.core.plan.wanted_starts import give_up
from bot.core.track.builds import end_in_queue
from bot.core.turn import Turn
from bot.model.attempts import Attempt
from bot.model.builds import Answer
from bot.model.orders import Start, Stop

MOST_TRIGGER_ERRORS = 5


def intend_start(turn: Turn, start: Start) -> Attempt:
    """Adds the attempt for a trigger that is about to be sent, and returns it."""
    memory = turn.memory.job(start.job.name)
    attempt = memory.add("sent", start.origin, turn.now, turn.pull.head)
    attempt.trigger.asked_for = turn.pull.head
    attempt.trigger.retry_of = start.retry_of
    attempt.confirmed = start.job.type == "plain"
    attempt.trigger.actor = memory.wanted.requester.login if memory.wanted else ""
    return attempt


def record_start(turn: Turn, start: Start, attempt: Attempt, answer: Answer) -> None:
    """Records Jenkins' answer to a trigger: the attempt is queued, in doubt, held or given up."""
    job = start.job
    memory = turn.memory.job(start.job.name)
    memory.trigger_errors += answer.suspect
    if answer.outcome == "done":
        memory.end_hold()
        memory.trigger_errors = 0
        attempt.queue_id = answer.queue_id
        attempt.phase = "queued"
        if memory.wanted:
            memory.wanted.count_trigger()
        _log_start(turn, start, attempt)
        return
    hopeless = answer.outcome == "refused" or memory.trigger_errors >= MOST_TRIGGER_ERRORS
    if answer.outcome != "doubtful" or hopeless:
        memory.attempts.remove(attempt)
    if hopeless:
        give_up(turn, job, answer.detail)
    elif answer.outcome == "missing":
        _keep_missing(turn, start)
    else:
        held = hold(turn, job, "job error", answer.detail)
        if turn.now - held.reason_since >= turn.settings.watchdog.give_up_after:
            give_up(turn, job, answer.detail)


def intend_stop(turn: Turn, stop: Stop) -> None:
    """Records that a step of a stop is about to be sent."""
    intent = stop.attempt.stop
    assert intent is not None
    if not intent.steps_taken or stop.step in ("term", "kill"):
        what = f"build {stop.attempt.number}" if stop.attempt.number else "the queued build"
        turn.log("stop", f"Sent {stop.step} for {what} ({intent.reason})", stop.job, intent.actor)
    intent.mark_sent(turn.now)
    stop.attempt.watch.quiet_for = 0
    stop.attempt.watch.probed_at = None


def record_stop(turn: Turn, stop: Stop, answer: Answer) -> None:
    """Records Jenkins' answer to a stop, and reports a refusal. Only an answered step counts."""
    intent = stop.attempt.stop
    assert intent is not None
    if answer.outcome == "refused":
        intent.count_refusal()
        turn.log("problem", f"Could not stop it: {answer.detail}", stop.job)
        cancellation = turn.memory.job(stop.job.name).cancellation
        if cancellation and intent.refusals == 1:
            turn.tell(cancellation.requester, messages.not_stopped(stop.job, answer.detail))
    elif stop.step == "dequeue":
        if answer.outcome == "done":  # otherwise it may have just become a build
            intent.count_step()
            end_in_queue(turn, stop.job, stop.attempt)
    elif answer.outcome not in ("doubtful", "unreachable") or answer.suspect:
        intent.count_step()


def _keep_missing(turn: Turn, start: Start) -> None:
    """Holds a start that Jenkins answered with 404, and gives it up after `start_within`."""
    held = hold(turn, start.job, "missing")
    if turn.now - held.since >= start.job.watchdog.start_within:
        give_up(turn, start.job, messages.job_missing(start.job, turn.pull.number))


def _log_start(turn: Turn, start: Start, attempt: Attempt) -> None:
    """Puts a successful trigger in the timeline."""
    if start.origin == "never started":
        turn.log(
            "stall", "Never started: Jenkins had no build for this head", start.job, case="never started"
        )
    kind = "retry" if start.origin == "retry" else "start"
    why = messages.origin(attempt) if start.retry_of else f" ({start.origin})"
    text = f"Triggered on {turn.pull.head[:7]}{why}"
    turn.log(kind, text, start.job, attempt.trigger.actor, start.retry_of)
