"""Which of a pull request's builds are compared, and which are still owed."""

from dataclasses import dataclass

from bot.core.plan.rules import retry_cause
from bot.core.track.job_state import JobState
from bot.model.attempts import Attempt
from bot.store.encoding import Codec

COMPLETE = ("SUCCESS", "UNSTABLE")  # the results of builds that ran to their end


@dataclass(frozen=True)
class SelectedBuild:
    """One of the head's builds that has ended."""

    number: int
    started_at: float
    base_commit: str  # empty if it merged none
    complete: bool = True


@dataclass(frozen=True)
class JobBuilds:
    """A job's builds of the head, oldest first. Only the last can be one that failed."""

    job: str
    rules: str  # changes with the job file
    builds: tuple[SelectedBuild, ...] = ()
    broken: bool = False  # its newest attempt did not run to the end
    overridden_by: str = ""

    @property
    def complete(self) -> list[SelectedBuild]:
        return [build for build in self.builds if build.complete]


@dataclass(frozen=True)
class Selection:
    """All that a comparison depends on. As JSON, it is the check's subject."""

    head: str
    base: str
    jobs: tuple[JobBuilds, ...] = ()
    left_out: tuple[str, ...] = ()  # skipped by their paths, or optional and not asked for
    has_acceptances_ahead: bool = False  # in a merge group: on a pull request ahead of its own


SELECTION = Codec(Selection)


def takes_part(state: JobState) -> bool:
    """Whether the job is to run on this head."""
    return state.counts_overall and not state.skipped


def is_owed(state: JobState) -> bool:
    """Whether the build that will count has yet to end."""
    if state.override:
        return False
    if state.current is None or state.current.live or state.memory.wanted:
        return True
    undiagnosed = state.current.end.triage_asked and state.diagnosis is None
    return (undiagnosed or bool(retry_cause(state))) and state.retries_left > 0


def builds_of(state: JobState, rules: str) -> JobBuilds:
    """Returns the job's complete builds of the head, and its last one if that failed."""
    ended = [attempt for attempt in state.attempts if not attempt.live]
    builds = [
        SelectedBuild(attempt.number, attempt.started_at, attempt.base_commit, _is_complete(attempt))
        for attempt in ended
        if attempt.number and attempt.confirmed
        if _is_complete(attempt) or (attempt is ended[-1] and attempt.result == "FAILURE")
    ]
    builds = list({build.number: build for build in builds}.values())  # a re-created job numbers anew
    broken = bool(ended) and not _is_complete(ended[-1])
    return JobBuilds(
        state.job.name, rules, tuple(builds), broken, state.override.login if state.override else ""
    )


def _is_complete(attempt: Attempt) -> bool:
    """Whether the attempt has finished on a confirmed commit, with one of the results in `COMPLETE`."""
    return attempt.phase == "finished" and attempt.confirmed and attempt.result in COMPLETE
