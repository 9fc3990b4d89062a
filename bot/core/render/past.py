"""Words what has happened to the jobs on the head commit: stalls, late starts and re-runs.

All of it is in the past tense, so none of it goes stale.
"""

from bot.core import messages
from bot.core.blame.advice import BASE_FIX, FLAKY, INFRASTRUCTURE
from bot.core.plan.rules import will_be_rerun
from bot.core.quarantine import QUARANTINE
from bot.core.track.job_state import JobState, derive, diagnosis_of
from bot.core.track.stalls import stall_case
from bot.core.turn import Situation
from bot.model.attempts import Attempt
from bot.model.diagnosis import Diagnosis
from bot.settings.schema import Job
from bot.text import code, duration, link

MOST_EVENTS = 30


def past_events(turn: Situation, waiting_for: dict[str, str]) -> list[str]:
    """Returns a sentence for each event. `waiting_for` has Jenkins' reason for each job that waits long."""
    events = []
    for name, state in derive(turn).items():
        if state.is_managed:
            events += _events_of(turn, state)
        if reason := waiting_for.get(name):
            patience = duration(state.job.watchdog.queued_for)
            events.append(f"{code(name)} had to wait for over {patience}. Jenkins said: {code(reason)}.")
    return events[-MOST_EVENTS:]


def stall_words(job: Job, attempt: Attempt) -> str:
    """Words how an attempt stalled, to follow its name. It is empty unless the stall ended the attempt."""
    return {
        "silent": f"was silent for {duration(job.watchdog.silent_for)}",
        "overdue": f"was overdue after its timeout of {duration(job.timeout or 0)}",
        "lost": "was lost by Jenkins",
    }.get(stall_case(attempt), "")


def _events_of(turn: Situation, state: JobState) -> list[str]:
    """Words each late start, re-run and stop of one job."""
    name = code(state.job.name)
    events = []
    for earlier, attempt in zip([None, *state.attempts], state.attempts, strict=False):
        if attempt.origin == "never started":
            events.append(f"{name} never started, so I started it.")
        elif attempt.origin == "retry" and earlier:
            why = _why_rerun(turn, state.job, earlier, attempt.trigger.retry_of)
            events.append(f"{link(name, earlier.url)} {why}, so I ran it again.")
        elif attempt.origin == "confirm":
            events.append(f"I ran {name} again to confirm a suspected {attempt.trigger.retry_of}.")
    current = state.current
    if current and current.live and (stall := stall_words(state.job, current)):
        purpose = ", in order to run it again" if will_be_rerun(state) else ""
        events.append(f"{link(name, current.url)} {stall}, so I told Jenkins to stop it{purpose}.")
    if current and current.end.unreported:
        events.append(f"{link(name, current.url)} left its result unreported, so I posted it.")
    return events


def _why_rerun(turn: Situation, job: Job, failed: Attempt, cause: str) -> str:
    """Words why the bot ran a job again, to follow the job's name."""
    base = messages.branch(turn.pull.base)
    reasons = {
        BASE_FIX: f"failed as {base} did, and {base} was then repaired",
        FLAKY: "failed only in tests that were known to be flaky",
        QUARANTINE: "failed only in quarantined tests, without counting as passed",
        INFRASTRUCTURE: _infrastructure_failure(diagnosis_of(turn, job, failed)),
    }
    return stall_words(job, failed) or reasons.get(cause, "did not pass")


def _infrastructure_failure(diagnosis: Diagnosis | None) -> str:
    """Words a failure of the infrastructure, to follow the job's name."""
    if diagnosis and diagnosis.bad_agent:
        name = diagnosis.bad_agent.name
        return f"failed on {code(name, 80)}, a bad agent" if name else "failed on a bad agent"
    reason = f" ({code(diagnosis.explanation.reason)})" if diagnosis else ""
    return f"met with a failure of the infrastructure{reason}"
