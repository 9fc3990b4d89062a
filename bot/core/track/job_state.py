"""Each job's state on the head commit, derived from its attempts."""

from dataclasses import dataclass

from bot.core.approval import Approval, approval_for
from bot.core.blame.advice import BASE_FIX, INFRASTRUCTURE, MOST_REFUNDS, retry_reason
from bot.core.quarantine import QUARANTINE, Ruling, ruling_for
from bot.core.turn import Situation
from bot.model.attempts import Attempt
from bot.model.checks import SKIPS
from bot.model.consents import Override
from bot.model.diagnosis import Diagnosis
from bot.model.job_memory import Hold, JobMemory
from bot.settings.jobpaths import UMBRELLA
from bot.settings.schema import Job


@dataclass(frozen=True)
class JobState:
    """One job on the head commit, as all rules and all rendering see it."""

    job: Job
    memory: JobMemory
    attempts: list[Attempt]  # those that count for the head and base, oldest first
    starts_automatically: bool  # it should run on this head without anybody asking
    is_managed: bool  # False for what was there before the bot
    unmet: list["JobState"]  # the needs that are not green
    ready_since: float  # when it became due and its needs turned green
    diagnosis: Diagnosis | None
    approval: Approval
    undecided: bool  # the changed files are still being compared with its paths
    skipped: str  # why the changed files do not concern it
    override: Override | None
    ruling: Ruling | None  # if all that failed in its newest attempt is quarantined
    counts_overall: bool  # False for an optional job that nobody has asked for
    retry_for: str  # why its diagnosis calls for a re-run
    refunds: int  # re-runs that a bad agent wasted

    @property
    def current(self) -> Attempt | None:
        """Returns the attempt whose result is the job's result."""
        return self.attempts[-1] if self.attempts else None

    @property
    def awaits_approval(self) -> bool:
        """Whether approval is missing, or it is not yet known whether the job needs any."""
        return self.approval is not Approval.GRANTED

    @property
    def passed(self) -> bool:
        """Whether its newest attempt passed, and nobody has asked for another."""
        return self.counts_as_passed and self.memory.wanted is None

    @property
    def passed_by_quarantine(self) -> bool:
        """Whether its newest attempt counts as passed, although quarantined tests failed in it."""
        return self.ruling is not None and self.ruling.outcome == "passed"

    @property
    def awaits_inspection(self) -> bool:
        """Whether it is still being found out if its newest attempt passes by quarantine."""
        return self.ruling is not None and self.ruling.outcome == "inspect"

    @property
    def counts_as_passed(self) -> bool:
        """Whether its newest attempt passed, by itself or by a quarantine."""
        return self.current is not None and (self.current.passed or self.passed_by_quarantine)

    @property
    def lets_others_start(self) -> bool:
        """Whether the jobs that need this one may start.

        They may if it has passed, is skipped or overridden, or does not count for the overall status.
        """
        return self.passed or bool(self.skipped or self.override) or not self.counts_overall

    @property
    def failed(self) -> bool:
        """Whether it could not be started, or its newest attempt ended without passing.

        An override says no.
        """
        if self.override:
            return False
        if self.memory.problem:
            return True
        return self.current is not None and not self.current.live and not self.counts_as_passed

    @property
    def awaits_diagnosis(self) -> bool:
        """Whether its newest attempt has failed and the log is still being read."""
        return self.current is not None and self.current.end.triage_asked and self.diagnosis is None

    @property
    def expected(self) -> bool:
        """Whether it should start by itself, has no attempt yet, and nothing has ruled one out."""
        ruled_out = self.memory.problem or self.memory.cancellation or self.skipped or self.override
        return self.starts_automatically and not (
            self.attempts or ruled_out or self.awaits_approval or self.undecided
        )

    @property
    def contenders(self) -> list[Attempt]:
        """Returns the live attempts that can still become the result: neither stopped nor overtaken."""
        ended = [index for index, attempt in enumerate(self.attempts) if not attempt.live]
        newer = self.attempts[ended[-1] + 1 :] if ended else self.attempts
        return [attempt for attempt in newer if attempt.stop is None]

    @property
    def is_start_owed(self) -> bool:
        """Whether somebody has asked for a start. A conditional request counts only after a failure."""
        wanted = self.memory.wanted
        return wanted is not None and (self.failed or not wanted.only_if_failed)

    @property
    def held(self) -> Hold | None:
        """Returns why its start is delayed; None if a build is under way or the request is conditional."""
        wanted = self.memory.wanted
        is_conditional = wanted is not None and not self.is_start_owed
        is_forced = wanted is not None and wanted.force
        is_under_way = any(attempt.phase != "sent" for attempt in self.contenders)
        return None if is_conditional or (is_under_way and not is_forced) else self.memory.hold

    @property
    def retries_left(self) -> int:
        """Returns how many automatic re-runs it may still have.

        The one after a base's repair counts apart.
        """
        causes = [attempt.trigger.retry_of for attempt in self.attempts if attempt.origin == "retry"]
        if self.retry_for == BASE_FIX:
            return 1 - causes.count(BASE_FIX)
        return self.job.watchdog.retries + self.refunds - sum(cause != BASE_FIX for cause in causes)

    def confirmations(self, head: str) -> int:
        """Counts the re-runs that checks have had on this head, even if Jenkins built another commit."""
        asked = (each for each in self.memory.attempts if each.trigger.asked_for == head and not each.void)
        return sum(attempt.origin == "confirm" for attempt in asked)


def derive(turn: Situation) -> dict[str, JobState]:
    """Works out the state of every job that runs for the base branch. Jobs come after their needs."""
    states: dict[str, JobState] = {}
    for job in turn.jobs:
        states[job.name] = _state(turn, job, [states[name] for name in job.needs if name in states])
    return states


def counts(attempt: Attempt, commit: str) -> bool:
    """Whether the attempt can be the job's result on this commit.

    It must be of that commit, not void, and not stopped as a duplicate, as moved or as unapproved.
    """
    return (
        attempt.commit == commit
        and not attempt.void
        and not attempt.stopped_as("duplicate", "moved", "unapproved")
    )


def stale_at(turn: Situation, state: JobState) -> float | None:
    """Returns when the job's green turns pending under `stale_after`, if the base has moved by then."""
    if turn.repository.stale_after is None or not turn.pull.is_open:
        return None
    if state.override:
        return state.override.at + turn.repository.stale_after
    if state.current is None or not state.counts_as_passed or state.is_start_owed:
        return None
    return state.current.finished_at + turn.repository.stale_after


def is_stale(turn: Situation, state: JobState) -> bool:
    """Whether the job's green is older than `stale_after`, and the base branch has moved since."""
    at = stale_at(turn, state)
    base = turn.records.bases.get(turn.pull.base)
    attempt = state.current
    if at is None or turn.now < at or base is None:
        return False
    if state.override or attempt is None:
        return state.override is not None and base.moved_at > state.override.at
    if attempt.base_commit:
        return attempt.base_commit != base.tip
    return base.moved_at > attempt.finished_at - attempt.end.duration


def needs_a_run(turn: Situation, state: JobState) -> bool:
    """Whether `run ci [failed]` starts the job: it failed, is stale, or the overall status waits in vain."""
    if state.failed or is_stale(turn, state):
        return True
    is_settled = state.attempts or state.skipped or state.override
    is_coming = state.expected or state.undecided or state.memory.wanted
    return turn.repository.overall_context is not None and not (is_settled or is_coming)


def umbrella_attempts(turn: Situation) -> list[Attempt]:
    """Returns the umbrella's attempts, or none if the repository has no umbrella."""
    umbrella = turn.memory.jobs.get(UMBRELLA)
    return umbrella.attempts if umbrella and turn.repository.umbrella else []


def umbrella_is_live(turn: Situation) -> bool:
    """Whether the umbrella is queued or running, and may therefore start jobs."""
    return any(attempt.live and not _abandoned(attempt) for attempt in umbrella_attempts(turn))


def blocks_a_start(turn: Situation, attempt: Attempt) -> bool:
    """Whether a new build beside this attempt could be a second live one for the head.

    That is so while it is live and its commit is the head or unconfirmed, unless the bot has given up
    stopping it.
    """
    return (
        attempt.live
        and not _abandoned(attempt)
        and (attempt.commit == turn.pull.head or not attempt.confirmed)
    )


def diagnosis_of(turn: Situation, job: Job, attempt: Attempt | None) -> Diagnosis | None:
    """Returns why this attempt failed, or None if it has not, or that is not known yet."""
    if attempt is None or attempt.number is None or attempt.live or attempt.passed:
        return None
    return turn.records.diagnoses.get((job.name, attempt.number, attempt.started_at))


def _began_since(attempt: Attempt, installed: float) -> bool:
    """Whether the attempt began after the job's latest installation, which leaving shadow mode renews."""
    return not attempt.predates_bot and attempt.seen_at >= installed


def _abandoned(attempt: Attempt) -> bool:
    """Whether the bot has given up trying to stop the attempt."""
    return attempt.stop is not None and attempt.stop.abandoned


def _could_not_fetch(turn: Situation, attempts: list[Attempt]) -> bool:
    """Whether a merge group's build failed before its checkout, which no conflict can explain."""
    return turn.memory.merge_group is not None and any(
        not last.live and not last.confirmed and last.result == "FAILURE" for last in attempts[-1:]
    )


def _retry_for(
    turn: Situation, attempts: list[Attempt], diagnosis: Diagnosis | None, ruling: Ruling | None
) -> str:
    """Returns why the newest attempt's failure deserves an automatic re-run, or "" if it does not."""
    if _could_not_fetch(turn, attempts):
        return INFRASTRUCTURE
    if ruling and ruling.outcome in ("passed", "inspect"):
        return ""
    reason = retry_reason(diagnosis, turn.repository)
    return reason or (QUARANTINE if ruling and ruling.outcome == "re-run" else "")


def _judge_paths(turn: Situation, job: Job) -> tuple[str, bool]:
    """Returns why the changed files skip the job, and whether that is still unknown.

    A list of files that cannot be read skips nothing.
    """
    if not (job.paths or job.ignore_paths) or not turn.pull.is_open:
        return "", False
    record = turn.checks.get(SKIPS)
    if record and record.result:
        return record.result.reasons.get(job.name, ""), False
    return "", turn.wants_checks and not (record and record.delayed)


def _state(turn: Situation, job: Job, needs: list[JobState]) -> JobState:
    """Works out one job's state, given the states of the jobs that it needs."""
    memory = turn.memory.job(job.name)
    consents = turn.memory.consents
    pull = turn.pull
    repository = turn.repository
    attempts = [attempt for attempt in memory.attempts if counts(attempt, pull.head)]
    attempts.sort(key=lambda attempt: attempt.live and attempt.number is None)  # not yet started is newest

    has_new_head = turn.head_came_after_install(job)
    labelled = job.name in consents.asked_for
    by_itself = labelled if job.optional else has_new_head and repository.start != "comment"
    counts_overall = not job.optional or labelled or job.name in consents.named or memory.wanted is not None
    has_no_build = counts_overall and not (attempts or memory.wanted or memory.commanded)
    skipped, undecided = _judge_paths(turn, job) if has_no_build else ("", False)
    override = None if memory.wanted else consents.overrides.get(job.name)

    installed = turn.records.installation.jobs_since.get(job.name, turn.now)
    has_new_build = any(_began_since(attempt, installed) for attempt in attempts)
    was_asked_about = memory.commanded or labelled or override is not None
    needs_ended_at = [need.current.end.ended_at for need in needs if need.current]
    diagnosis = diagnosis_of(turn, job, attempts[-1] if attempts else None)
    ruling = ruling_for(turn, job, attempts[-1] if attempts else None)
    retries = [attempt for attempt in attempts if attempt.trigger.retry_of not in ("", BASE_FIX)]
    of_retries = [diagnosis_of(turn, job, attempt) for attempt in retries]
    return JobState(
        job=job,
        memory=memory,
        attempts=attempts,
        starts_automatically=by_itself and pull.is_open and (repository.drafts or not pull.draft),
        is_managed=has_new_head or has_new_build or was_asked_about or bool(skipped),
        unmet=[need for need in needs if not need.lets_others_start],
        ready_since=max([turn.memory.due_since or 0, *needs_ended_at]),
        diagnosis=diagnosis,
        retry_for=_retry_for(turn, attempts, diagnosis, ruling),
        refunds=min(MOST_REFUNDS, sum(bool(each and each.bad_agent) for each in of_retries)),
        approval=approval_for(turn, job),
        undecided=undecided,
        skipped=skipped,
        override=override,
        ruling=ruling,
        counts_overall=counts_overall,
    )
