"""Matching what Jenkins shows to the attempts that the bot knows, and adopting the rest."""

from bot.core.track.stalls import count_idle_time, discount_gap, follow_wait, pause_timers, watch_running
from bot.core.turn import Turn
from bot.model.attempts import Attempt, Phase
from bot.model.builds import Build, JobFacts, QueueItem, UnreadableJob, tells_of_conflict
from bot.model.job_memory import JobMemory
from bot.model.withholding import public_abort, public_last_words
from bot.settings.jobpaths import names_its_base
from bot.settings.schema import Job

# The queue and the builds are read apart, so an item on its way between them can be missed once.
SECOND_LOOK_SECONDS = 3
ENDED_ATTEMPTS_KEPT = 20
# Somebody else's build this soon after a change of base may not know of it, and two clocks are compared.
BASE_DOUBT_SECONDS = 60


def track_jobs(turn: Turn) -> None:
    """Brings each job's attempts up to date with what this look at Jenkins found."""
    for job in turn.watched:
        facts = turn.look.jobs.get(job.name)
        if isinstance(facts, JobFacts):
            _track(turn, job, turn.memory.job(job.name), facts)
        elif isinstance(facts, UnreadableJob):
            turn.memory.job(job.name).unread = True
            for attempt in turn.memory.job(job.name).live:
                attempt.watch.missing_since = None
                pause_timers(attempt)


def _track(turn: Turn, job: Job, memory: JobMemory, facts: JobFacts) -> None:
    """Matches one job's builds and queue items to its attempts, and follows up on those that are missing."""
    if facts.exists and facts.session != memory.session:
        memory.session = facts.session
        for attempt in memory.live:
            pause_timers(attempt)
    for attempt in memory.live:
        discount_gap(attempt, turn.now - (memory.looked_at or turn.now), turn.settings.watchdog.interval)
    seen = set()
    for build in facts.builds:
        if found := _attempt_for_build(turn, job, memory, facts, build):
            seen.add(found.id)
            _follow_base(turn, found, build)
            _follow_build(turn, job, found, facts, build)
    for item in facts.queue:
        if found := _attempt_for_item(turn, job, memory, item):
            seen.add(found.id)
            found.watch.missing_since = None
            found.trigger.queued_at = found.trigger.queued_at or item.wait.since
            follow_wait(found, item.wait, turn.now, memory.looked_at or 0)
    for attempt in memory.live:
        if attempt.id not in seen:
            _miss(turn, job, memory, attempt, facts)
    if not names_its_base(job):
        _void_builds_from_before_the_base(turn, memory)
    memory.looked_at = turn.now
    memory.base_changed_at = None
    memory.unread = False
    _forget_old_attempts(turn, memory)


def _attempt_for_build(
    turn: Turn, job: Job, memory: JobMemory, facts: JobFacts, build: Build
) -> Attempt | None:
    """Finds or adopts this build's attempt, updates it and returns it. Old history gives None."""
    for attempt in memory.attempts:
        # A re-created job numbers from 1 again, so the number alone does not identify a build.
        if attempt.number == build.number and (
            attempt.started_at == build.started_at or _same_run(attempt, build)
        ):
            return attempt
    newest = max((attempt.started_at for attempt in memory.attempts), default=0)
    numbered = max((attempt.number or 0 for attempt in memory.attempts), default=0)
    if build.started_at < newest and build.number < numbered and not build.building:
        return None  # history that was forgotten on purpose
    attempt = _unstarted_match(job, memory, facts, build) or _adopt(turn, job, memory, facts, build)
    memory.attempts.remove(attempt)
    memory.attempts.append(attempt)
    attempt.number = build.number
    attempt.started_at = build.started_at
    attempt.url = build.url
    attempt.wait.waiting_since = None
    attempt.wait.long_wait = ""
    if attempt.origin != "foreign" and turn.now - attempt.seen_at <= turn.settings.watchdog.interval:
        attempt.trigger.queued_at = (
            attempt.trigger.queued_at or build.started_at
        )  # it left the queue before any look
    attempt.base_in_doubt |= memory.base_changed_at is not None
    return attempt


def _follow_base(turn: Turn, attempt: Attempt, build: Build) -> None:
    """Voids a build that names another base, or that began around a change of base and names none."""
    attempt.base = build.base or attempt.base
    if not build.base or build.base != turn.pull.layer_below:
        attempt.base_commit = build.base_commit or attempt.base_commit
    if attempt.base_in_doubt and (build.commit or not build.building):
        attempt.void |= not attempt.base
        attempt.base_in_doubt = False
    attempt.void |= not turn.pull.accepts_base(attempt.base)


def _void_builds_from_before_the_base(turn: Turn, memory: JobMemory) -> None:
    """Voids what began before GitHub's last change of base, which the bot may not have seen happen."""
    changed_at = turn.look.base_changed_at
    if changed_at <= memory.base_change_applied:
        return
    memory.base_change_applied = changed_at
    for attempt in memory.attempts:
        doubt = BASE_DOUBT_SECONDS if attempt.origin == "foreign" else 0
        attempt.void |= (attempt.trigger.queued_at or attempt.started_at) < changed_at + doubt


def _same_run(attempt: Attempt, build: Build) -> bool:
    """Whether the build has the attempt's queue id and commit, so that it is the same despite its time."""
    return (
        build.queue_id is not None and attempt.queue_id == build.queue_id and attempt.commit == build.commit
    )


def _unstarted_match(job: Job, memory: JobMemory, facts: JobFacts, build: Build) -> Attempt | None:
    """Returns the triggered or queued attempt that has become this build, if any."""
    waiting = [
        attempt
        for attempt in memory.live
        if attempt.number is None and (job.type != "plain" or attempt.commit == build.commit)
    ]
    exact = [
        attempt for attempt in waiting if attempt.queue_id is not None and attempt.queue_id == build.queue_id
    ]
    # A lost reply leaves no queue id, and a restart can issue new ones.
    elsewhere = {item.id for item in facts.queue} | {
        other.queue_id for other in facts.builds if other.queue_id
    }
    unplaced = [attempt for attempt in waiting if attempt.queue_id not in elsewhere and not attempt.stop]
    unplaced += [attempt for attempt in waiting if attempt.queue_id is None]
    return next(iter(exact + unplaced), None)


def _adopt(turn: Turn, job: Job, memory: JobMemory, facts: JobFacts, build: Build) -> Attempt:
    """Adds an attempt for a build that somebody else started."""
    # One that an earlier look at this head did not show began on this head.
    on_this_head = build.building or (memory.looked_at or 0) >= turn.memory.head_since > 0
    attempt = memory.add("sent", "foreign", turn.now, turn.pull.head if on_this_head else None)
    installed = turn.records.installation.jobs_since.get(job.name, 0)
    is_first_look = (memory.looked_at or -1) < installed
    attempt.predates_bot = is_first_look and build.started_at <= facts.cutoff
    if build.building:
        turn.log("adopted", f"Build {build.number} was started by somebody else", job)
    return attempt


def _follow_build(turn: Turn, job: Job, attempt: Attempt, facts: JobFacts, build: Build) -> None:
    """Copies a build's progress into its attempt, and ends the attempt when the build has ended."""
    if attempt.phase == "finished" and not build.building and attempt.result == build.result:
        return
    turn.out.progressed |= build.commit is not None and not attempt.confirmed
    if build.commit:
        attempt.commit = build.commit
        attempt.confirmed = True
    attempt.queue_id = build.queue_id or attempt.queue_id
    attempt.result = build.result
    attempt.aborting = build.aborting
    attempt.watch.missing_since = None
    last_look = turn.memory.job(job.name).looked_at or 0
    if build.building:
        _enter(turn, attempt, "running")
        watch_running(turn, attempt, build, facts, last_look)
        return
    count_idle_time(attempt, False, turn.now, last_look, turn.settings.watchdog.interval)
    attempt.end.duration = build.duration
    attempt.end.abort_causes = build.abort_causes
    unwanted = attempt.stopped_as("duplicate", "cancelled", "closed", "outdated", "unapproved")
    if unwanted and build.result != "ABORTED" and not build.abort_causes:
        attempt.withdraw_stop()  # it ended before the stop reached it, so its result is a real one
    if not attempt.confirmed:
        attempt.commit = attempt.trigger.asked_for or attempt.commit
    _end(turn, attempt, "finished")
    attempt.end.reason, attempt.end.public_reason = _why_it_ended(build, facts)
    attempt.end.has_conflict = not attempt.confirmed and tells_of_conflict(attempt.end.reason)
    if not job.is_umbrella and attempt.commit:
        turn.out.ended.append((job, attempt))
    if attempt.commit == turn.pull.head or attempt.seen_at < turn.now:
        turn.log("result", f"Build {build.number} ended {build.result} on {(attempt.commit or '')[:7]}", job)


def _why_it_ended(build: Build, facts: JobFacts) -> tuple[str, str]:
    """Returns why a build was aborted or built no commit: in full, and as anybody may read it."""
    if build.abort_causes:
        kind, description = build.abort_causes[0]
        return description, public_abort(kind, description)
    words = facts.last_words.get(build.number, "")
    is_from_the_log = build.result != "SUCCESS"
    return words, public_last_words(words) if is_from_the_log else words


def _attempt_for_item(turn: Turn, job: Job, memory: JobMemory, item: QueueItem) -> Attempt | None:
    """Finds or adopts this queue item's attempt, updates it and returns it. A stale item gives None."""
    same_id = [attempt for attempt in memory.attempts if attempt.queue_id == item.id]
    if known := next((attempt for attempt in same_id if attempt.live), None):
        return known if known.number is None else None  # it started between the two reads
    if any(attempt.end.ended_at == turn.now for attempt in same_id):
        return None
    doubtful = (a for a in memory.live if a.phase == "sent" and item.commit in (None, a.commit))
    attempt = next(doubtful, None) or memory.add("sent", "foreign", turn.now, item.commit or turn.pull.head)
    attempt.queue_id = item.id
    attempt.confirmed = item.commit is not None
    attempt.base = item.base or attempt.base
    attempt.void |= not turn.pull.accepts_base(attempt.base)
    _enter(turn, attempt, "queued")
    return attempt


def _miss(turn: Turn, job: Job, memory: JobMemory, attempt: Attempt, facts: JobFacts) -> None:
    """Follows a live attempt that Jenkins does not show, and ends it once a second look agrees."""
    pause_timers(attempt)
    left = facts.left_queue.get(attempt.queue_id or 0) if attempt.number is None else None
    if left == "cancelled":
        return end_in_queue(turn, job, attempt)
    if attempt.watch.missing_since is None:
        attempt.watch.missing_since = turn.now
        return None
    second_look = min(SECOND_LOOK_SECONDS, turn.settings.watchdog.interval)
    patience = second_look if facts.exists or attempt.phase == "sent" else job.watchdog.start_within
    if left == "starting" or turn.now - attempt.watch.missing_since < patience:
        return None
    if attempt.phase == "sent":
        memory.attempts.remove(attempt)
        turn.out.progressed = True
        turn.log("trigger", "The trigger that got no answer had no effect", job)
    elif (attempt.stop and not attempt.stopped_as("silent")) or not facts.exists:
        attempt.result = "ABORTED"
        _end(turn, attempt, "finished", "" if facts.exists else "its job no longer exists in Jenkins")
    else:
        _end(turn, attempt, "lost")
        attempt.end.was_lost = True
        attempt.end.duration = attempt.watch.ran_for + attempt.wait.idle_for
        if not job.is_umbrella:
            turn.out.lost.append((job, attempt))
            turn.log("stall", "Lost: neither Jenkins' queue nor its builds hold it", job, case="lost")
    return None


def end_in_queue(turn: Turn, job: Job, attempt: Attempt) -> None:
    """Ends an attempt that was cancelled before it became a build.

    If this look also finds a new base, the cancel may have come first, and the new base is owed a build.
    """
    attempt.void |= turn.memory.job(job.name).base_changed_at is not None
    attempt.result = "ABORTED"
    _end(turn, attempt, "finished", "cancelled in Jenkins' queue")
    turn.log("result", "Cancelled in the queue", job)


def _end(turn: Turn, attempt: Attempt, phase: Phase, reason: str = "") -> None:
    """Ends the attempt in this phase."""
    _enter(turn, attempt, phase)
    turn.out.progressed = True
    attempt.end.ended_at = turn.now
    attempt.end.reason = reason
    attempt.end.public_reason = reason
    if attempt.stop and attempt.stop.is_only_recorded:
        attempt.withdraw_stop()
    attempt.void |= attempt.base_in_doubt
    attempt.wait.waiting_since = None
    attempt.wait.long_wait = ""


def _enter(turn: Turn, attempt: Attempt, phase: Phase) -> None:
    """Moves the attempt to this phase, which counts as progress if it is another."""
    turn.out.progressed |= attempt.phase != phase
    attempt.phase = phase


def _forget_old_attempts(turn: Turn, memory: JobMemory) -> None:
    """Drops the oldest ended attempts, except those that count towards a limit on the head."""
    ended = [attempt for attempt in memory.attempts if not attempt.live]
    for attempt in ended[:-ENDED_ATTEMPTS_KEPT]:
        spent_a_retry = attempt.origin in ("retry", "confirm") and attempt.commit == turn.pull.head
        is_a_try = attempt.id >= memory.tries_from and attempt.trigger.asked_for == turn.pull.head
        if not (spent_a_retry or is_a_try):
            memory.attempts.remove(attempt)
