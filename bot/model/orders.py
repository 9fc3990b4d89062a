"""What a turn has decided: orders for Jenkins and GitHub, and rows for others to query."""

from dataclasses import dataclass, field
from typing import Literal

from bot.model.attempts import Attempt, Origin
from bot.model.pulls import Status
from bot.settings.schema import Job


@dataclass(frozen=True)
class Start:
    """An order to trigger a job."""

    job: Job
    origin: Origin
    retry_of: str = ""


@dataclass(frozen=True)
class Stop:
    """An order to take one step in stopping an attempt."""

    job: Job
    attempt: Attempt
    step: Literal["dequeue", "stop", "term", "kill"]


@dataclass(frozen=True)
class StatusWrite:
    """An order to set a status on a commit."""

    commit: str
    context: str
    status: Status
    job: str = ""
    revokes_success: bool = False
    is_freeze: bool = False  # the green that it may replace is true, and only the base branch is broken


@dataclass(frozen=True)
class Event:
    """A line of the timeline."""

    kind: str
    text: str
    job: str = ""
    actor: str = ""
    case: str = ""  # of a stall or a retry


@dataclass(frozen=True)
class JobRow:
    """A job's or check's state on the head commit, as the command line and the dashboard query it."""

    state: str = ""
    description: str = ""
    url: str = ""
    stall: str = ""
    cause: str = ""
    hold: str = ""
    failed: bool = False
    live: bool = False
    last_build_at: float = 0
    changed_at: float = field(default=0, compare=False)
    stalled_since: float = field(default=0, compare=False)
    waiting_for: str = ""
    check_name: str = ""  # where the row is a check's, or that of the overall status
    awaits_approval: bool = False  # it does not start until a committer approves the head
    waiting_since: float = 0  # where the stall is a wait: when that began
    skipped: bool = False  # it is green because the changed files do not concern it
    overridden: bool = False  # it is green by a person's decision
