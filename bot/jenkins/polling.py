"""Decides which jobs a background look need not ask about, and which logs it must measure."""

from dataclasses import replace
from zlib import crc32

from bot.jenkins.reading import JobReading
from bot.jenkins.shapes import ListedBuild, Queue
from bot.model.attempts import Attempt
from bot.model.builds import INPUT_WAIT, Build, JobFacts
from bot.model.job_memory import JobMemory
from bot.settings.schema import Job

LONGEST_PROBE_PERIOD = 240
PROBES_PER_LIMIT = 3


def is_probe_due(job: Job, path: str, attempt: Attempt, now: float) -> bool:
    """Says whether to measure a build's log now.

    That is done a few times within the job's shortest limit, and when the build may have become silent.
    """
    limits = (job.watchdog.silent_for, job.watchdog.queued_for, job.timeout or job.watchdog.silent_for)
    period = min(LONGEST_PROBE_PERIOD, min(limits) / PROBES_PER_LIMIT)
    if attempt.wait.child_wait:  # no limit runs out meanwhile, and finding the children costs more
        return now >= attempt.wait.child_wait_seen_at + 2 * period
    if attempt.watch.probed_at is None or attempt.wait.awaits_input:
        return True
    silence = attempt.watch.quiet_for + now - attempt.watch.probed_at
    if silence >= job.watchdog.silent_for:
        return True
    offset = crc32(f"{path} {attempt.number}".encode())  # builds that began together are probed apart
    this_period = (now + offset) // period
    last_probed_period = (attempt.watch.probed_at + offset) // period
    return this_period != last_probed_period


def is_steady(job: Job, path: str, known: JobMemory, now: float) -> bool:
    """Says whether the job only waits or runs, with nothing owed, in doubt or due to be probed."""
    if len(known.live) != 1 or known.hold or known.unread or known.is_cancelling:
        return False
    attempt = known.live[0]
    if attempt.stop or attempt.aborting or attempt.watch.missing_since is not None:
        return False
    if attempt.phase != "running":
        return attempt.phase == "queued"
    if not attempt.confirmed or known.wanted or attempt.wait.waiting_for == INPUT_WAIT.reason:
        return False
    waits = attempt.wait.waiting_since is not None
    return job.is_umbrella or waits or not is_probe_due(job, path, attempt, now)


def as_remembered(path: str, known: JobMemory, newest: ListedBuild | None, queue: Queue) -> JobReading | None:
    """Makes a steady job's reading from memory, if the shared readings show that it has not changed."""
    (attempt,) = known.live
    facts = JobFacts(exists=True, buildable=True, session=known.session)
    if queue.session != known.session:
        return None
    if attempt.phase == "queued":
        is_in_queue = any(item.id == attempt.queue_id for item in queue.items.get(path.lower(), ()))
        has_new_build = newest and all(each.started_at != newest.started_at for each in known.attempts)
        return JobReading(facts) if is_in_queue and not has_new_build else None
    if not (newest and newest.building and attempt.number):
        return None
    if newest.started_at != attempt.started_at or newest.result != attempt.result:
        return None
    build = Build(
        number=attempt.number,
        started_at=attempt.started_at,
        building=True,
        result=attempt.result,
        url=attempt.url,
        queue_id=attempt.queue_id,
        commit=attempt.commit,
    )
    return JobReading(replace(facts, builds=(build,)))
