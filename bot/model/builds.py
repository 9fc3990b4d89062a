"""What Jenkins shows of a job, and what it answers to a request."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

# An abort by a person or the bot, and a cancellation by a newer build or by the calling pipeline.
_FINAL_INTERRUPTIONS = ("UserInterruption", "CancelledCause")


@dataclass(frozen=True)
class Wait:
    """Something that a build or a queue item waits for, in Jenkins' words."""

    reason: str
    since: float | None = None  # on Jenkins' clock
    is_idle: bool = False  # a running build waits for an agent, and no branch of it has one

    @property
    def is_quiet_down(self) -> bool:
        """Whether Jenkins is preparing to shut down, which its queue says only in words."""
        return self.reason == QUIET_DOWN_WAIT.reason


@dataclass(frozen=True)
class Build:
    """A build as Jenkins shows it."""

    number: int
    started_at: float  # on Jenkins' clock; with the number, it identifies a build even in a re-created job
    building: bool
    result: str | None
    url: str
    queue_id: int | None = None
    duration: float = 0
    commit: str | None = None
    base: str | None = None  # the branch that its revision or parameters name
    base_commit: str | None = None  # what it merged the head into
    abort_causes: tuple[tuple[str, str], ...] = ()  # Jenkins' class name and description
    wait: Wait | None = None
    is_pipeline: bool = True

    @property
    def aborting(self) -> bool:
        """Whether it is on its way out. Other interruptions, such as a `timeout` step's, may be caught."""
        return self.building and any(kind.endswith(_FINAL_INTERRUPTIONS) for kind, _ in self.abort_causes)

    @property
    def timed_out(self) -> bool:
        """Whether a `timeout` step has ended it as aborted, and neither a person nor a newer build has."""
        kinds = [kind for kind, _ in self.abort_causes if not kind.endswith("$FailFastCause")]
        is_aborted = self.result == "ABORTED" and not self.building
        return is_aborted and bool(kinds) and all(kind.endswith("$ExceededTimeout") for kind in kinds)


@dataclass(frozen=True)
class QueueItem:
    """An item in Jenkins' queue, which has no build yet."""

    id: int
    wait: Wait
    commit: str | None = None
    base: str | None = None


@dataclass(frozen=True)
class LogProbe:
    """A look at a running build's log, and at its children's if its own stands still."""

    log_size: int
    awaits_input: bool = False
    child_logs: Mapping[str, int] = field(default_factory=dict)  # sizes by address, those that grew first
    children_work: bool = False  # a child has logged, begun or ended, or cannot be looked at
    child_wait: str = ""  # Jenkins' reason, if every child waits


@dataclass(frozen=True)
class JobFacts:
    """One pull request's job in Jenkins."""

    exists: bool
    buildable: bool = False
    of_another_repository: bool = False  # its pipeline is; the job then counts as not existing
    parameters: frozenset[str] = frozenset()
    session: str = ""  # changes when Jenkins restarts
    builds: tuple[Build, ...] = ()  # oldest first
    queue: tuple[QueueItem, ...] = ()
    left_queue: Mapping[int, Literal["cancelled", "starting"]] = field(default_factory=dict)
    probes: Mapping[int, LogProbe | None] = field(default_factory=dict)  # by build; None where it failed
    last_words: Mapping[int, str] = field(default_factory=dict)  # why a build ended without a revision
    pause_unknown: bool = False  # Jenkins did not say whether it is quieting down
    cutoff: float = float("inf")  # on Jenkins' clock: builds that began by then were there before the bot


@dataclass(frozen=True)
class UnreadableJob:
    """The job could not be asked about, which says nothing about whether it exists."""

    reason: str
    outage: bool  # all of Jenkins, not this job alone


@dataclass(frozen=True)
class Answer:
    """What came of a POST to Jenkins.

    `doubtful` may have taken effect; `unreachable` and `missing` did not; `refused` never will.
    `suspect` marks an error that an outage does not explain, and that therefore is not retried for ever.
    """

    outcome: Literal["done", "doubtful", "unreachable", "missing", "refused"]
    detail: str = ""
    queue_id: int | None = None
    suspect: bool = False


INPUT_WAIT = Wait("Waiting for input from a person")
QUIET_DOWN_WAIT = Wait("Jenkins is about to shut down")  # as its queue words it


def tells_of_conflict(line: str) -> bool:
    """Whether this line of a log says that Jenkins could not merge the pull request into its base."""
    return "not mergeable" in line.lower()
