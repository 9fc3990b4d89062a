"""What the bot remembers of one build. Stored as JSON: see memory.py.

A stop changes only through the methods here.
"""

from dataclasses import dataclass, field
from typing import Literal

Phase = Literal["sent", "queued", "running", "finished", "lost"]
Origin = Literal["foreign", "command", "push", "never started", "retry", "confirm"]
StopReason = Literal[
    "closed",
    "cancelled",
    "replaced",
    "moved",
    "outdated",
    "duplicate",
    "silent",
    "overdue",
    "unapproved",
    "restarting",
]


@dataclass
class StopIntent:
    """The bot's decision to stop an attempt. It is saved before it is sent, unlike a person's abort."""

    reason: StopReason
    at: float
    actor: str = ""
    steps_taken: int = 0  # of stop, term and kill
    last_step_at: float = 0
    refusals: int = 0
    abandoned: bool = False  # the build outlived `kill`, or Jenkins kept refusing
    renewed_for: str = ""

    @property
    def is_only_recorded(self) -> bool:
        """Whether it was given up without ever being sent, as shadow mode does."""
        return self.abandoned and not self.last_step_at

    def mark_sent(self, now: float) -> None:
        """Records that a step of the stop was sent now."""
        self.last_step_at = now

    def count_step(self) -> None:
        """Records that Jenkins has taken one of stop, term and kill."""
        self.steps_taken += 1

    def count_refusal(self) -> None:
        self.refusals += 1

    def abandon(self) -> None:
        """Gives up on the stop, which Jenkins did not carry out."""
        self.abandoned = True

    def resume(self) -> None:
        """Takes up a stop that was given up."""
        self.abandoned = False

    def renew(self, occasion: str) -> None:
        """Begins the stop again if it was refused or abandoned, at most once for each occasion."""
        if occasion != self.renewed_for and (self.abandoned or self.refusals):
            self.steps_taken = 0
            self.last_step_at = 0
            self.refusals = 0
            self.abandoned = False
        self.renewed_for = occasion


@dataclass
class Trigger:
    """How an attempt was asked for."""

    asked_for: str | None = None  # the head when the bot triggered it
    actor: str = ""
    retry_of: str = ""  # the cause that this is a re-run for
    queued_at: float | None = None  # on Jenkins' clock


@dataclass
class Watch:
    """How long a live attempt has run, been quiet or been missing."""

    missing_since: float | None = None
    watched_at: float | None = None  # None after a gap in which Jenkins could not be watched
    ran_for: float = 0
    probed_at: float | None = None
    log_size: int = 0
    child_logs: dict[str, int] = field(default_factory=dict)  # the sizes of its children's, by address
    quiet_for: float = 0


@dataclass
class Waiting:
    """What a live attempt waits for: the queue, an agent, input, or the end of a quiet-down."""

    awaits_input: bool = False
    is_paused: bool = False  # by Jenkins' quiet-down
    child_wait: str = ""  # Jenkins' reason, if all the builds that it waits for are waiting themselves
    child_wait_seen_at: float = 0
    waiting_since: float | None = None
    waiting_for: str = ""
    wait_began_at: float | None = None  # on Jenkins' clock; it tells one wait from the next
    age_from: float | None = None  # when the wait began, as nearly as the bot's clock can tell
    long_wait: str = ""  # Jenkins' reason when the wait became a stall, so that the status stays the same
    is_idle: bool = False  # at the last look, the running build did nothing but wait for an agent
    idle_for: float = 0  # in all such waits


@dataclass
class Ending:
    """How an attempt ended, and what the bot has done about that."""

    ended_at: float = 0
    duration: float = 0
    reason: str = ""  # why it was aborted, or built no commit
    public_reason: str = ""  # the same without any text from the log
    has_conflict: bool = False  # Jenkins could not merge the pull request
    abort_causes: tuple[tuple[str, str], ...] = ()
    triage_asked: bool = False
    was_lost: bool = False  # Jenkins may show such a build again
    unreported: bool = False  # its pipeline posted `pending` and then no result


@dataclass
class Attempt:
    """One try at a job, from the intent to trigger it to its result. `sent` means the outcome is in doubt."""

    id: int
    phase: Phase
    origin: Origin
    seen_at: float
    commit: str | None  # presumed until `confirmed`
    confirmed: bool = False
    base: str = ""  # the branch that its revision or parameters name; empty where unknown
    base_commit: str = ""  # the commit of that branch that it merged; empty where unknown or none
    base_in_doubt: bool = False  # it began around a change of base, and has not named its base yet
    predates_bot: bool = False  # its build began before the bot was installed
    void: bool = False  # built against another base, or stopped because its commit was no longer wanted
    queue_id: int | None = None
    number: int | None = None
    started_at: float = 0  # on Jenkins' clock
    url: str = ""
    result: str | None = None
    aborting: bool = False  # Jenkins is ending it, and its clean-up still runs
    stop: StopIntent | None = None
    trigger: Trigger = field(default_factory=Trigger)
    watch: Watch = field(default_factory=Watch)
    wait: Waiting = field(default_factory=Waiting)
    end: Ending = field(default_factory=Ending)

    @property
    def live(self) -> bool:
        """Whether it has been triggered, is queued or is running."""
        return self.phase in ("sent", "queued", "running")

    @property
    def passed(self) -> bool:
        """Whether it ended in success, on a commit that Jenkins has named."""
        return self.phase == "finished" and self.confirmed and self.result == "SUCCESS"

    @property
    def failing(self) -> bool:
        """Whether Jenkins has given it a result other than success, which it can do before the end."""
        return self.result not in (None, "SUCCESS")

    @property
    def healthy(self) -> bool:
        """Whether it can still pass."""
        return not self.failing and not self.aborting

    @property
    def finished_at(self) -> float:
        """Returns when the bot saw it end, or Jenkins' time for a build from before the bot."""
        return self.started_at + self.end.duration if self.predates_bot else self.end.ended_at

    @property
    def waited_for_agent(self) -> float:
        """Returns the part of a finished build's duration in which it did nothing but wait for an agent."""
        return min(self.wait.idle_for, self.end.duration)

    def stopped_as(self, *reasons: StopReason) -> bool:
        """Whether the bot has decided to stop it for one of these reasons."""
        return self.stop is not None and self.stop.reason in reasons

    def ask_to_stop(self, reason: StopReason, now: float, actor: str = "") -> bool:
        """Marks it to be stopped, and returns False if it is marked already. The first reason stands."""
        if self.stop is not None:
            return False
        self.stop = StopIntent(reason, now, actor)
        return True

    def withdraw_stop(self) -> None:
        self.stop = None
