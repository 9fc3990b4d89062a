"""Telling whoever has asked for a run that it will meet a known breakage of the base branch."""

from bot.core import messages
from bot.core.render.breakages import shown_name
from bot.core.track.job_state import JobState, derive
from bot.core.turn import Situation
from bot.model.breakages import BaseFailure
from bot.text import code, link

MOST_NAMED = 3


def expected_failures(turn: Situation) -> dict[str, list[BaseFailure]]:
    """Returns the base's failures that a commanded run is going to meet, by job."""
    expected: dict[str, list[BaseFailure]] = {}
    states = derive(turn)
    for failure in turn.records.broken_base.failures:
        if failure.job in states and _will_meet(turn, states[failure.job], failure):
            expected.setdefault(failure.job, []).append(failure)
    return expected


def expectation(turn: Situation) -> str:
    """Words what to expect of the commanded runs. It is empty unless one of them will meet a breakage."""
    expected = expected_failures(turn)
    if not expected:
        return ""
    jobs = [
        f"{link(code(job), failures[0].url)} ({_names(turn, failures)})" for job, failures in expected.items()
    ]
    which = "those jobs" if jobs[1:] else "that job"
    return (
        f"{messages.branch(turn.pull.base)} is known to be broken in {messages.joined(jobs)}. "
        f"Expect {which} to fail here in the same way, unless this pull request is the repair."
    )


def _will_meet(turn: Situation, state: JobState, failure: BaseFailure) -> bool:
    """Whether a command's build of the job is owed or under way, and nothing shows it to miss the failure."""
    attempt = state.current
    if attempt is None or not attempt.live or attempt.stop or attempt.origin != "command":
        return state.is_start_owed
    if not attempt.confirmed:
        return True
    return turn.records.broken_base.has_failure(failure, attempt.base_commit, attempt.started_at)


def _names(turn: Situation, failures: list[BaseFailure]) -> str:
    """Names one job's first few failures, as everybody who can read the repository may see them."""
    names = dict.fromkeys(code(shown_name(each, turn.repository.quote_logs), 120) for each in failures)
    return messages.joined(list(names), MOST_NAMED)
