"""Reading one pull request's jobs from Jenkins, all at once."""

from collections.abc import Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal

from bot.github.http import GitHubError
from bot.jenkins import logs, polling, probing, reading
from bot.jenkins.addresses import BuildRef
from bot.jenkins.http import JenkinsError
from bot.jenkins.reading import JobReading
from bot.jenkins.shapes import Queue
from bot.model.attempts import Attempt, Watch
from bot.model.builds import Build, JobFacts, LogProbe, UnreadableJob
from bot.model.job_memory import JobMemory
from bot.model.memory import Memory
from bot.service.runtime.context import Bot
from bot.service.tasks.agent_waits import with_builds_at_work
from bot.service.tasks.sweep_jenkins import cutoff_key, read_cutoffs
from bot.settings.jobpaths import job_path
from bot.settings.schema import Job
from bot.store.turns import Stored
from bot.store.work import Lease, Priority
from bot.triage.quoting import Quoter

STRAGGLER_SECONDS = 2
SHARED_FOR_INTERVALS = 1.5  # the sweep renews the shared readings once an interval

Shared = Literal["nothing", "queue", "all"]


def is_probing(bot: Bot, lease: Lease, memory: Memory, now: float) -> bool:
    """Whether this look may measure logs: at most once an interval, and never while somebody waits."""
    return lease.priority == Priority.BACKGROUND and now >= memory.polled_at + bot.settings.watchdog.interval


class JenkinsLook:
    """One reading of a pull request's jobs. It sends its requests when made, so GitHub is read meanwhile.

    It reuses recent readings of what `shared` names. Nothing may be started or stopped on such a look.
    """

    def __init__(
        self, bot: Bot, lease: Lease, stored: Stored, memory: Memory, jobs: Sequence[Job], shared: Shared
    ) -> None:
        self._bot = bot
        self._pool = bot.pool(lease.priority)
        self._jobs = jobs
        self._project = stored.project
        self._number = stored.number
        self._now = bot.now()
        self._is_group = bool(stored.records.queue_branch)  # the shared listings have only pull requests
        self._hurried = lease.priority == Priority.COMMAND
        self._probing = is_probing(bot, lease, memory, self._now)
        self._known = {job.name: memory.jobs.get(job.name, JobMemory()) for job in jobs}
        self._oldest = self._now - SHARED_FOR_INTERVALS * bot.settings.watchdog.interval
        # A shared reading must not be older than what the last full look has shown.
        since = None if shared == "nothing" else max(self._oldest, memory.checked_at)
        self._since = since if shared == "all" else None
        self._queue = self._pool.submit(bot.readings.queue, since) if jobs else None
        busy = any(known.live for known in self._known.values())
        self._paused = self._pool.submit(self._is_paused) if busy else None
        self._readings = {job.name: self._pool.submit(self._read, job) for job in jobs}

    def result(self) -> dict[str, JobFacts | UnreadableJob]:
        """Waits for the answers, and returns each job's facts or why it could not be read.

        For a command, a job that is far slower than the queue is left for the next look.
        """
        try:
            queue = self._queue.result() if self._queue else Queue()
        except JenkinsError as error:
            self.cancel()
            return {job.name: UnreadableJob(str(error), outage=True) for job in self._jobs}
        queue = with_builds_at_work(self._bot, queue)
        pending: list[Future[Any]] = [*self._readings.values(), *filter(None, [self._paused])]
        done, _ = wait(pending, STRAGGLER_SECONDS if self._hurried else None)
        paused = self._paused.result() if self._paused and self._paused in done else None
        cutoffs = self._cutoffs()
        found: dict[str, JobFacts | UnreadableJob] = {}
        details: dict[str, Future[JobFacts]] = {}
        for job in self._jobs:
            future = self._readings[job.name]
            if future not in done:
                found[job.name] = UnreadableJob("Jenkins is slow to answer for this job", outage=False)
                continue
            try:
                facts = reading.combine(job, self._number, future.result(), queue, paused)
            except JenkinsError as error:
                found[job.name] = UnreadableJob(str(error), outage=False)
                continue
            cutoff = cutoffs.get(cutoff_key(self._project, job), facts.cutoff)
            facts = found[job.name] = replace(facts, cutoff=cutoff)
            if self._lacks_details(job, facts):
                details[job.name] = self._pool.submit(self._with_details, job, facts, queue)
        for name, detailed in details.items():
            try:
                found[name] = detailed.result()
            except JenkinsError as error:
                found[name] = UnreadableJob(str(error), outage=False)
        return found

    def cancel(self) -> None:
        """Drops the requests that have not been sent yet."""
        for future in self._readings.values():
            future.cancel()

    def _is_paused(self) -> bool | None:
        """Whether Jenkins is quieting down; None if it does not say."""
        with suppress(JenkinsError):
            return self._bot.readings.is_quieting_down(self._since)
        return None

    def _cutoffs(self) -> dict[str, float]:
        """Returns up to when each pipeline's builds predate the bot, if a job is read for the first time."""
        installed = self._project.installation.jobs_since
        if all((known.looked_at or -1) >= installed.get(name, 0) for name, known in self._known.items()):
            return {}
        with self._bot.database.read() as connection:
            return read_cutoffs(connection)

    def _read(self, job: Job) -> JobReading:
        """Reads one job from Jenkins, unless the shared readings show that it is unchanged."""
        known = self._known[job.name]
        if unchanged := self._unchanged(job, known):
            return unchanged
        found = reading.read_job(self._bot.jenkins, job, self._number, known)
        if self._builds_another_repository(job, found):
            return JobReading(JobFacts(exists=False, of_another_repository=True))
        return found

    def _builds_another_repository(self, job: Job, found: JobReading) -> bool:
        """Whether the job, or else its pipeline, names only other repositories. It may ask GitHub."""
        if job.type == "plain":
            return False
        names = [found.repository] if found.repository else self._bot.readings.repositories(job, self._oldest)
        try:
            return bool(names) and not any(self._bot.names.leads_to(name, self._project) for name in names)
        except GitHubError as error:
            raise JenkinsError(f"Cannot tell which repository {job.pipeline} builds: {error}") from error

    def _unchanged(self, job: Job, known: JobMemory) -> JobReading | None:
        """Returns the job as it is remembered, if the shared readings show no change to it."""
        path = job_path(job, self._number)
        readings = self._bot.readings
        if self._since is None or self._is_group or not polling.is_steady(job, path, known, self._now):
            return None
        with suppress(JenkinsError):
            queue = readings.queue(self._since)
            listing = readings.listing(job, self._oldest)
            if readings.last_listing(job)[0] >= self._since:
                return polling.as_remembered(path, known, listing.get(self._number), queue)
        return None

    def _lacks_details(self, job: Job, facts: JobFacts) -> bool:
        """Whether the job needs further requests, for a missing queue item or for a log."""
        if facts.of_another_repository:
            return False
        missed = reading.missed_items(facts, self._known[job.name])
        return bool(missed or self._to_probe(job, facts) or self._unexplained(job, facts))

    def _with_details(self, job: Job, facts: JobFacts, queue: Queue) -> JobFacts:
        """Adds to a job's facts where missing items went, the logs' sizes, and why a build has no commit."""
        http = self._bot.jenkins
        path = job_path(job, self._number)
        known = self._known[job.name]
        facts = reading.trace_missed_items(http, job, self._number, facts, known)
        probes = {build.number: self._probe(job, build, queue) for build in self._to_probe(job, facts)}
        quote = Quoter(self._bot.settings.secrets())
        last_words = {}
        for build in self._unexplained(job, facts):
            is_open = logs.is_log_open(http, path, build.number)
            last_words[build.number] = quote(logs.last_words(http, path, build).encode())
            if is_open and not last_words[build.number]:  # the reason is still to come
                facts = replace(facts, builds=(*facts.builds[:-1], replace(build, building=True)))
        return replace(facts, probes=probes, last_words=last_words)

    def _attempt(self, job: Job, build: Build) -> Attempt | None:
        """Returns the live attempt that this build is, if the bot knows it."""
        return next((each for each in self._known[job.name].live if each.number == build.number), None)

    def _probe(self, job: Job, build: Build, queue: Queue) -> LogProbe | None:
        """Measures a running build's log."""
        attempt = self._attempt(job, build)
        may_wait = queue.unnamed_agent_waits and not (attempt and attempt.stop)
        ref = BuildRef(job_path(job, self._number), build.number)
        return probing.probe(self._bot.jenkins, ref, attempt.watch if attempt else Watch(), queue, may_wait)

    def _to_probe(self, job: Job, facts: JobFacts) -> list[Build]:
        """Returns the running builds whose logs are to be measured in this look."""
        return [build for build in facts.builds if build.building and self._needs_probe(job, build)]

    def _needs_probe(self, job: Job, build: Build) -> bool:
        """Whether it is time to measure this build's log."""
        attempt = self._attempt(job, build)
        if attempt and attempt.stop:  # its log tells whether the clean-up still works
            return not self._hurried and not attempt.stop.abandoned
        if not self._probing or job.is_umbrella or build.wait:
            return False
        return not attempt or polling.is_probe_due(job, job_path(job, self._number), attempt, self._now)

    def _unexplained(self, job: Job, facts: JobFacts) -> list[Build]:
        """Returns the newest build, if it has just been found to have ended without a revision."""
        ended = {attempt.started_at for attempt in self._known[job.name].attempts if not attempt.live}
        return [
            build
            for build in facts.builds[-1:]
            if not (build.building or build.commit or build.started_at in ended or job.is_umbrella)
        ]
