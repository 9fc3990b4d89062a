"""How far CI has come on the head commit, and whether a comment should wait for something that is near."""

from bot.core.track.job_state import JobState, derive, umbrella_is_live
from bot.core.turn import Situation

LONGEST_WAIT_FOR_FLAKE = 600  # for the diagnosis that says whether a failure will be re-run


def is_finished(turn: Situation) -> bool:
    """Whether some job has run on this head, and no other is about to."""
    states = [state for state in derive(turn).values() if state.is_managed]
    return any(state.current for state in states) and not any(_is_unfinished(turn, state) for state in states)


def _is_unfinished(turn: Situation, state: JobState) -> bool:
    """Whether the job is running, or will still start without anybody asking again."""
    if state.memory.wanted or state.memory.hold or (state.current and state.current.live):
        return True
    if state.job.name in turn.reruns and not state.memory.shadow_start:
        return True
    return state.expected and (not state.unmet or umbrella_is_live(turn))


def is_diagnosis_near(turn: Situation, state: JobState) -> bool:
    """Whether the cause of the job's failure will soon be known, so that waiting saves a false alarm."""
    attempt = state.current
    if attempt is None or not attempt.end.triage_asked:
        return False
    patience = turn.settings.watchdog.interval
    if turn.repository.retry_flaky:
        patience = max(patience, LONGEST_WAIT_FOR_FLAKE)
    is_undecided = state.awaits_diagnosis or state.awaits_inspection
    return is_undecided and turn.now - attempt.end.ended_at < patience


def checks_being_computed(turn: Situation) -> set[str]:
    """Returns the names of the checks whose result is on its way, and has met with no trouble."""
    return {
        name
        for name, record in turn.checks.items()
        if record.subject and record.result is None and not record.delayed
    }
