"""What the bot remembers of one job of a pull request. Stored as JSON: see memory.py.

Holds and wanted starts change only through the methods here.
"""

from dataclasses import dataclass, field
from typing import Literal

from bot.model.attempts import Attempt, Origin, Phase

HoldReason = Literal[
    "outage",
    "job error",
    "missing",
    "indexed",
    "paused",
    "incident",
    "agent",
    "drain",
    "new base",
    "wasted try",
]


@dataclass(frozen=True)
class Requester:
    """Whoever made a request, and can be told what came of it."""

    request_id: int
    login: str
    commented: bool  # False for an operator, who reads the timeline instead of replies
    comment_id: int | None = None  # None where there is nothing to react to, as for a review


@dataclass
class WantedStart:
    """A start that somebody is owed. It is kept until a build is known to be on their commit."""

    requester: Requester
    head: str
    carries_over: bool
    since: float
    force: bool = False
    only_if_failed: bool = False
    bulk: bool = False
    met_from: int | None = None  # attempts from this id on fulfil it; None until Jenkins has been read
    triggers: int = 0
    capped: bool = False  # it counts against `runs_per_commit`

    def await_attempt(self, first_id: int) -> None:
        """Lets the attempt with this id, or any later one, fulfil the request."""
        self.met_from = first_id

    def count_trigger(self) -> None:
        self.triggers += 1

    def carry_over(self, head: str) -> None:
        """Moves the request to a new head commit."""
        self.head = head
        self.triggers = 0


@dataclass
class Hold:
    """Why a start is waiting."""

    reason: HoldReason
    since: float  # when it first had to wait, for any reason
    reason_since: float
    detail: str = ""


@dataclass
class PutOff:
    """A start that has been reported as failed, and that goes on when Jenkins has its job."""

    wanted: WantedStart | None = None  # None if nobody asked for it
    since: float = 0  # when it was first held


@dataclass
class Cancellation:
    """A person's `cancel ci` for a job on the head commit."""

    requester: Requester
    applied: bool = False


@dataclass
class JobMemory:
    """The attempts of one job on one pull request, and what is owed or ruled out for it."""

    attempts: list[Attempt] = field(default_factory=list)  # builds in Jenkins' order
    path: str = ""  # of the job in Jenkins, in lower case; empty until a turn has seen the configuration
    next_id: int = 1
    session: str = ""
    looked_at: float | None = None
    unread: bool = False  # the last look at it failed
    wanted: WantedStart | None = None
    hold: Hold | None = None
    cancellation: Cancellation | None = None
    last_said: dict[str, tuple[float, int]] = field(default_factory=dict)  # a comment's time and id, by verb
    problem: str = ""  # why it cannot be started on this head
    put_off: PutOff | None = None
    trigger_errors: int = 0
    tries_from: int = 0  # attempts from this id on count towards the limit on wasted tries
    base_change_applied: float = 0  # on GitHub's clock: the last one that GitHub's list of events showed
    commanded: bool = False  # named by a command on this head
    shadow_start: str = ""  # the start that shadow mode last recorded
    # A change of base that the next look at Jenkins must apply.
    base_changed_at: float | None = None

    def add(self, phase: Phase, origin: Origin, now: float, commit: str | None) -> Attempt:
        """Creates an attempt with the next id, and returns it."""
        attempt = Attempt(self.next_id, phase, origin, now, commit)
        self.next_id += 1
        self.attempts.append(attempt)
        return attempt

    def want_start(self, wanted: WantedStart) -> None:
        self.wanted = wanted

    def drop_wanted_start(self) -> None:
        self.wanted = None

    def hold_start(self, reason: HoldReason, now: float, detail: str = "") -> Hold:
        """Makes the job's start wait for this reason, and returns the hold. One with this reason is kept."""
        if self.hold is None or self.hold.reason != reason:
            self.hold = Hold(reason, self.hold.since if self.hold else now, now, detail)
        return self.hold

    def end_hold(self) -> None:
        self.hold = None

    def give_up_start(self, problem: str) -> None:
        """Drops the start that is owed, and records the problem that rules it out."""
        self.wanted = None
        self.hold = None
        self.problem = problem
        self.commanded = True
        self.tries_from = self.next_id

    def put_off_start(self, problem: str) -> None:
        """Reports the start as failed, but keeps it for when Jenkins has the job."""
        self.put_off = PutOff(self.wanted, self.hold.since if self.hold else 0)
        self.give_up_start(problem)

    def drop_put_off_start(self) -> None:
        self.put_off = None

    def forget_problem(self) -> None:
        """Lets the job be started again, and takes up a start that was put off."""
        if self.put_off:
            self.wanted = self.wanted or self.put_off.wanted
        self.put_off = None
        self.problem = ""
        self.trigger_errors = 0
        self.tries_from = self.next_id

    def allow_new_tries(self) -> None:
        """Forgets all that ruled out a start, because a command, a push or the like asks anew."""
        self.forget_problem()
        self.cancellation = None
        self.shadow_start = ""

    def cancel(self, requester: Requester, now: float) -> None:
        """Drops the wanted start, and asks for every live attempt to be stopped."""
        self.wanted = None
        self.put_off = None
        self.cancellation = Cancellation(requester)
        for attempt in self.live:
            attempt.ask_to_stop("cancelled", now, requester.login)

    @property
    def is_cancelling(self) -> bool:
        """Whether a cancellation has yet to be applied to what Jenkins shows."""
        return self.cancellation is not None and not self.cancellation.applied

    @property
    def live(self) -> list[Attempt]:
        """Returns the attempts that have not ended."""
        return [attempt for attempt in self.attempts if attempt.live]
