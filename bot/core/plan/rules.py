"""Rules that propose a start or a stop. Each stands alone; the arbiter picks among their proposals."""

from collections.abc import Callable, Iterator
from itertools import dropwhile

from bot.core import approval
from bot.core.track.job_state import JobState, umbrella_attempts
from bot.core.track.stalls import is_overdue, is_silent, stall_case, start_deadline
from bot.core.turn import Situation
from bot.model.attempts import Attempt, StopIntent
from bot.model.orders import Start
from bot.settings.jobpaths import UMBRELLA
from bot.settings.schema import Job

# A job that does not run for this base, and the umbrella, have attempts but no state.
StopRule = Callable[[Situation, Job, JobState | None], Iterator[tuple[Attempt, StopIntent]]]
StartRule = Callable[[Situation, JobState], Start | None]
Stops = Iterator[tuple[Attempt, StopIntent]]

MOST_STOPS = 2  # of one job's builds while an umbrella runs


def stop_on_close(turn: Situation, job: Job, state: JobState | None) -> Stops:
    """Proposes stopping every live build of a pull request that has been closed."""
    if not turn.pull.is_open:
        for attempt in turn.memory.job(job.name).live:
            yield attempt, StopIntent("closed", turn.now)


def stop_on_cancel(turn: Situation, job: Job, state: JobState | None) -> Stops:
    """Proposes stopping a cancelled job's builds, also any that the dying umbrella still starts."""
    memory = turn.memory.job(job.name)
    if memory.cancellation and not memory.cancellation.applied:
        for attempt in memory.live:
            yield attempt, StopIntent("cancelled", turn.now, memory.cancellation.requester.login)


def stop_outdated(turn: Situation, job: Job, state: JobState | None) -> Stops:
    """Proposes stopping the builds that are void, or surely of another commit than the head."""
    for attempt in turn.memory.job(job.name).live:
        elsewhere = attempt.confirmed and attempt.commit != turn.pull.head
        # An unknown commit may be a push that GitHub's API does not show yet.
        surely_old = attempt.commit in turn.memory.former_heads
        surely_old |= turn.now - attempt.seen_at >= turn.settings.watchdog.interval
        if attempt.void or (elsewhere and surely_old):
            yield attempt, StopIntent("outdated", turn.now)


def stop_unapproved(turn: Situation, job: Job, state: JobState | None) -> Stops:
    """Proposes stopping the builds and queued items of a commit that needs approval and lacks it."""
    if state is None:
        return
    for attempt in state.memory.live:
        if approval.forbids(turn, job, attempt):
            yield attempt, StopIntent("unapproved", turn.now)


def stop_restarting_umbrella(turn: Situation, job: Job, state: JobState | None) -> Stops:
    """Proposes stopping an umbrella that keeps restarting a job that the bot stops."""
    if not job.is_umbrella:
        return
    for umbrella in turn.memory.job(UMBRELLA).live:
        if any(_stops_since(turn, each, umbrella.seen_at) >= MOST_STOPS for each in turn.jobs):
            yield umbrella, StopIntent("restarting", turn.now)


def stop_rival_umbrellas(turn: Situation, job: Job, state: JobState | None) -> Stops:
    """Proposes stopping all umbrellas but the oldest, once they keep starting duplicates of a job."""
    if job.name != UMBRELLA:
        return
    for umbrella in _working_umbrellas(turn)[1:]:
        if any(_duplicates_since(turn, each, umbrella.seen_at) >= MOST_STOPS for each in turn.jobs):
            yield umbrella, StopIntent("restarting", turn.now)


def _working_umbrellas(turn: Situation) -> list[Attempt]:
    """Returns the umbrella's running builds that are not being stopped, the oldest first."""
    return [each for each in umbrella_attempts(turn) if each.phase == "running" and each.stop is None]


def _duplicates_since(turn: Situation, job: Job, since: float) -> int:
    """Counts the builds that others started since then, and that the bot stopped as duplicates."""
    return sum(
        attempt.origin == "foreign" and attempt.seen_at >= since and attempt.stopped_as("duplicate")
        for attempt in turn.memory.job(job.name).attempts
    )


def _stops_since(turn: Situation, job: Job, since: float) -> int:
    """Counts the unwanted builds that others started since then, leaving out those that a push overtook."""
    return sum(
        attempt.origin == "foreign"
        and attempt.seen_at >= max(since, turn.memory.head_and_base_since)
        and attempt.stopped_as("unapproved", "outdated")
        and attempt.commit not in turn.memory.former_heads
        for attempt in turn.memory.job(job.name).attempts
    )


def stop_duplicates(turn: Situation, job: Job, state: JobState | None) -> Stops:
    """Proposes stopping the head's rival builds. The oldest healthy or an umbrella's restart stays."""
    if state is None:
        return
    present = [attempt for attempt in state.contenders if attempt.watch.missing_since is None]
    rivals = [a for a in present if a.phase == "queued" or (a.phase == "running" and a.confirmed)]
    rivals = list(dropwhile(lambda attempt: attempt.aborting, rivals))
    if len(rivals) < 2:
        return
    keep = next((attempt for attempt in rivals if attempt.healthy), rivals[0])
    # An umbrella restarts what it waits for as often as it is stopped, so the second time its build stays.
    restarted = any(
        a.stopped_as("duplicate") and a.id > keep.id and not a.live for a in state.memory.attempts
    )
    has_one_umbrella = len(_working_umbrellas(turn)) == 1
    if restarted and has_one_umbrella and rivals[-1].origin == "foreign" and rivals[-1].healthy:
        keep = rivals[-1]
    for attempt in rivals:
        if attempt is not keep:
            yield attempt, StopIntent("duplicate", turn.now)


def stop_stalled(turn: Situation, job: Job, state: JobState | None) -> Stops:
    """Proposes stopping a managed job's silent or overdue builds, but never an umbrella's."""
    if state is None or not state.is_managed or job.is_umbrella:
        return
    for attempt in state.memory.live:
        if is_overdue(attempt, job):
            yield attempt, StopIntent("overdue", turn.now)
        elif is_silent(attempt, job):
            yield attempt, StopIntent("silent", turn.now)


def start_on_command(turn: Situation, state: JobState) -> Start | None:
    """Proposes starting a job that somebody has asked for."""
    return Start(state.job, "command") if state.memory.wanted else None


def start_on_push(turn: Situation, state: JobState) -> Start | None:
    """Proposes starting a job that is due on a new head, where the bot and not Jenkins starts it."""
    is_ours_to_start = turn.repository.start == "bot" or state.job.optional
    ready = is_ours_to_start and state.expected and not state.unmet
    return Start(state.job, "push") if ready else None


def start_never_started(turn: Situation, state: JobState) -> Start | None:
    """Proposes starting a job that Jenkins should have started by now, and has not."""
    late = state.expected and not state.unmet and turn.now >= start_deadline(turn, state)
    return Start(state.job, "never started") if late else None


def start_retry(turn: Situation, state: JobState) -> Start | None:
    """Proposes a re-run after a silent or lost build, or a failure that was not the change's own."""
    cause = retry_cause(state)
    attempt = state.current
    if not cause or attempt is None or attempt.live:
        return None
    # Two intervals let the other victims of the same fault be found, so that an incident is seen as one.
    noticed_at = attempt.stop.at if attempt.stop else attempt.end.ended_at
    if cause in ("silent", "lost") and turn.now < noticed_at + 2 * turn.settings.watchdog.interval:
        return None
    return Start(state.job, "retry", cause)


def start_confirmation(turn: Situation, state: JobState) -> Start | None:
    """Proposes a re-run because a check wants to see whether a finding repeats."""
    cause = turn.reruns.get(state.job.name)
    attempt = state.current
    ready = attempt is not None and not attempt.live and may_rerun(state)
    return Start(state.job, "confirm", cause) if cause and ready else None


def may_rerun(state: JobState) -> bool:
    """Whether the bot may run the job again without being asked.

    It may if it manages the job, and no cancel, problem, override or missing approval rules that out.
    """
    ruled_out = state.memory.cancellation or state.memory.problem or state.override or state.awaits_approval
    return state.is_managed and not ruled_out


def retry_cause(state: JobState) -> str:
    """Returns why the job's newest attempt deserves an automatic re-run, or "" if it does not."""
    if not may_rerun(state):
        return ""
    if (case := stall_case(state.current)) in ("silent", "lost"):
        return case
    return state.retry_for if state.current and not state.current.stop else ""


def will_be_rerun(state: JobState) -> bool:
    """Whether the bot is going to run the job again by itself."""
    return bool(retry_cause(state)) and state.retries_left > 0


def umbrella_is_dying(turn: Situation) -> bool:
    """Whether a cancelled umbrella may still start builds."""
    return any(
        a.stopped_as("cancelled") and (a.live or a.end.ended_at == turn.now) for a in umbrella_attempts(turn)
    )


# In order of precedence.
STOP_RULES: list[StopRule] = [
    stop_on_close,
    stop_on_cancel,
    stop_outdated,
    stop_unapproved,
    stop_restarting_umbrella,
    stop_rival_umbrellas,
    stop_duplicates,
    stop_stalled,
]
# These need nothing that only GitHub could tell.
BLIND_STOP_RULES: list[StopRule] = [stop_on_cancel, stop_unapproved, stop_restarting_umbrella]
START_RULES: list[StartRule] = [
    start_on_command,
    start_on_push,
    start_never_started,
    start_retry,
    start_confirmation,
]
