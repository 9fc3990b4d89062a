"""The one gate that every start passes: the limit on tries, pauses, incidents, pacing and shadow mode."""

from bot.core.plan import tries
from bot.core.plan.arbiter import hold, start_occasion
from bot.core.plan.wanted_starts import give_up
from bot.core.track.job_state import derive
from bot.core.turn import Turn
from bot.model.job_memory import HoldReason
from bot.model.orders import Start

# A command older than this was delayed somewhere, so it belongs to a backlog.
FRESH_SECONDS = 5


def pass_starts(turn: Turn) -> None:
    """Keeps the starts that may go ahead, and holds the rest or gives them up with an alert."""
    passed = []
    for start in turn.out.starts:
        wasted = tries.wasted_tries(turn, start.job)
        if len(wasted) >= tries.MOST_TRIES:
            problem = tries.what_went_wrong(turn, wasted[-1])
            give_up(turn, start.job, problem)
            turn.log("alert", f"Gave up after {len(wasted)} tries: {problem}", start.job)
        elif reason := _reason_to_wait(turn, start):
            hold(turn, start.job, reason)
        else:
            passed.append(start)
    turn.out.starts = passed


def paced_starts(turn: Turn) -> list[Start]:
    """Returns the starts that count against the drain cap: all but fresh commands."""
    return [start for start in turn.out.starts if not _is_fresh_command(turn, start)]


def hold_beyond(turn: Turn, allowed: int) -> None:
    """Holds the paced starts that exceed this number."""
    for start in paced_starts(turn)[allowed:]:
        hold(turn, start.job, "drain")
        turn.out.starts.remove(start)


def record_instead(turn: Turn) -> None:
    """Logs what would be done to Jenkins in place of doing it, for shadow mode."""
    for start in turn.out.starts:
        state = derive(turn)[start.job.name]
        state.memory.drop_wanted_start()
        state.memory.end_hold()
        state.memory.shadow_start = start_occasion(state)
        turn.log("shadow", f"Would start it ({start.retry_of or start.origin})", start.job)
    for stop in turn.out.stops:
        assert stop.attempt.stop is not None
        stop.attempt.stop.abandon()
        turn.log("shadow", f"Would stop {stop.attempt.url or 'it'} ({stop.attempt.stop.reason})", stop.job)
    turn.out.starts = []
    turn.out.stops = []
    turn.out.scans = []


def _reason_to_wait(turn: Turn, start: Start) -> HoldReason | None:
    """Returns why the start may not go ahead now, or None if it may."""
    if start.job.name in turn.records.paused:
        return "paused"
    if start.origin in ("retry", "confirm") and turn.records.incident:
        return "incident"
    if start.origin == "retry" and _awaits_agent(turn, start):
        return "agent"
    if turn.now < tries.jenkins_knows_base_at(turn, start.job):
        return "new base"
    if turn.now < tries.next_try_at(tries.wasted_tries(turn, start.job)):
        return "wasted try"
    return None


def _awaits_agent(turn: Turn, start: Start) -> bool:
    """Whether a re-run should wait because it might land on the same bad agent."""
    state = derive(turn)[start.job.name]
    agent = state.diagnosis and state.diagnosis.bad_agent
    held = state.memory.hold
    waited = turn.now - held.since if held else 0
    return bool(agent and agent.in_use) and waited < start.job.watchdog.queued_for


def _is_fresh_command(turn: Turn, start: Start) -> bool:
    """Whether somebody has only just asked for this start, and is waiting for it."""
    memory = turn.memory.job(start.job.name)
    if memory.wanted is None or memory.wanted.bulk or memory.hold:
        return False
    return turn.now - memory.wanted.since < FRESH_SECONDS
