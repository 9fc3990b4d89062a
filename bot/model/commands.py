"""What a comment or an operator asks for. Stored as JSON: see memory.py."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from bot.settings.schema import Job

Scope = Literal["named", "all", "failed", "unbuilt"]
Mistake = Literal[
    "unknown-job",
    "no-jobs",
    "no-reason",
    "conditional",
    "unknown-verb",
    "mid-sentence",
    "in-description",
    "edited",
    "too-long",
    "too-many",
]


class Outcome(StrEnum):
    """What came of a command, as the audit log words it."""

    ACCEPTED = "accepted"
    ANSWERED = "answered"
    HINT = "hint"
    REFUSED = "refused"
    NOT_TURNED_ON = "not turned on"
    PERMISSION_UNKNOWN = "permission unknown"
    NOT_A_PULL_REQUEST = "not a pull request"
    NO_SUCH_PULL_REQUEST = "no such pull request"
    CLOSED = "closed"
    HEAD_MOVED = "head moved"
    OVERRULED = "overruled"
    NOT_FOR_BASE = "no such job for this base"
    NOT_APPROVED = "not approved"
    NOTHING_FAILED = "nothing failed"
    NOT_NEEDED = "not needed"
    NOTHING_TO_RUN = "nothing to run"
    NOTHING_TO_APPROVE = "nothing to approve"
    NOTHING_TO_ALLOW = "nothing to allow"
    NOT_SHOWN = "not shown yet"
    BUILT_AGAIN = "built again"
    NOT_INHERITED = "no longer inherited"
    WRONG_LABEL = "wrong label"
    WRONG_TEST = "wrong test"
    NOT_QUARANTINED = "not quarantined"
    TOO_MANY_QUARANTINES = "too many quarantines"
    OVER_THE_CAP = "over the hourly cap"
    ANSWERED_EARLIER = "answered before the database was restored"
    IN_SHADOW_MODE = "asked in shadow mode"


@dataclass(frozen=True)
class Command:
    """One command of a comment or an operator, as the parser understood it."""

    verb: str  # `run`, `cancel`, `hint`, or the command's words joined by hyphens
    scope: Scope = "named"  # `failed` or `unbuilt` with names: those of them that are so
    names: tuple[str, ...] = ()  # jobs as configured; anything else as typed
    mistake: Mistake | None = None  # of a hint, whose `names` are the words it did not know
    suggestion: str | None = None  # of a hint: the closest job or command
    force: bool = False  # operators only: replace a build that is running well
    groups: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()  # the jobs after `except`
    reason: str = ""
    example: str = ""  # of a hint: the command that was probably meant
    corrections: tuple[str, ...] = ()  # of a hint: the job for each of its unknown words that resembles one
    inherited_builds: tuple[str, ...] = ()  # of `override --inherited`: the addresses in its preview

    def __str__(self) -> str:
        if self.verb == "hint":
            return "an unclear command"
        text = f"{self.verb} ci" if self.verb in ("run", "cancel") else self.verb.replace("-", " ")
        if listed := ", ".join((*self.names, *self.groups)) or (self.scope if self.scope != "named" else ""):
            text += f" [{listed}]"
        text += f" where {self.scope}" if self.scope in ("failed", "unbuilt") and self.names else ""
        text += " where inherited" if self.inherited_builds else ""
        text += f" except [{', '.join(self.excluded)}]" if self.excluded else ""
        return text + (" by force" if self.force else "") + (f" {self.reason}" if self.reason else "")

    def names_job(self, job: Job) -> bool:
        """Whether the command names this job, or a group that it is in."""
        return job.name in self.names or any(group in self.groups for group in job.groups)

    def covers(self, job: Job) -> bool:
        """Whether the command applies to this job, by name or as one of `all` or `failed`."""
        every_job = self.scope != "named" and not self.names
        return (every_job or self.names_job(job)) and job.name not in self.excluded
