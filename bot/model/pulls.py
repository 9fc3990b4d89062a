"""What GitHub shows of a repository and its pull requests."""

import re
from dataclasses import dataclass, field
from typing import Literal

State = Literal["success", "pending", "error", "failure"]
RED: tuple[State, ...] = ("failure", "error")


@dataclass(frozen=True)
class Identity:
    """A repository's id, present name and default branch."""

    id: int
    full_name: str
    default_branch: str


@dataclass(frozen=True)
class PullRequest:
    number: int
    title: str
    author: str
    head: str
    base: str  # the branch that it will be merged into; for a layer of a stack, the stack's base
    is_open: bool
    draft: bool
    created_at: float
    updated_at: float
    url: str
    labels: tuple[str, ...] = ()
    body: str = ""
    merged: bool = False
    # GitHub's own time, in whole seconds, of the answer that showed this. 0 if unknown.
    seen_at: float = field(default=0, compare=False)
    layer_below: str = ""  # in a stack: the branch that GitHub and Jenkins show as its base

    def accepts_base(self, branch: str) -> bool:
        """Whether a build against this branch can count. Empty stands for a build that names none."""
        return branch in ("", self.base, self.layer_below)


@dataclass(frozen=True)
class Comment:
    """An issue comment or a review's body."""

    id: int
    kind: Literal["comment", "review"]
    number: int
    author: str
    author_id: int
    body: str
    created_at: float
    edited: bool = False
    on_issue: bool = False


@dataclass(frozen=True)
class Status:
    state: State
    description: str = ""
    url: str = ""


@dataclass(frozen=True)
class Poster:
    """Who posted a status. GitHub tells an App from a user, but not a machine's account from a person's."""

    id: int
    login: str
    is_person: bool


@dataclass(frozen=True)
class Review:
    id: int
    author: str
    state: str  # approved, changes_requested, commented, dismissed or pending
    commit: str  # empty if GitHub no longer knows it
    submitted_at: float


@dataclass(frozen=True)
class QueueEntry:
    """A merge group: the branch on which GitHub's merge queue has a pull request tested."""

    branch: str
    head: str
    base: str
    number: int | None  # None where the branch's name does not tell


def queued_pull(branch: str) -> int | None:
    """Returns the pull request that a merge group's branch was made for, if its name tells."""
    number = re.match(r"pr-([1-9][0-9]{0,8})(?:-|$)", branch.rpartition("/")[2])
    return int(number[1]) if number else None


@dataclass(frozen=True)
class Removal:
    """GitHub's word that it has taken a pull request out of the merge queue."""

    at: float  # on GitHub's clock
    for_time: bool  # its required checks had not finished within the queue's timeout


# Why a group is over. Where no webhook names the timeout, only the group's age points to it.
MergeGroupEnd = Literal["pull closed", "timed out", "probably timed out", "merged", "replaced", "other"]
UNKNOWN_COMMIT = "0" * 40  # the head of a merge group whose branch was gone when the bot first looked


@dataclass(frozen=True)
class MergeGroup:
    """What the loop knows of a merge group, beyond what it has in common with a pull request."""

    pull: int | None  # the one that it was made for
    ahead: tuple[int, ...] = ()  # the others that its commit contains
    reds: dict[str, Status] = field(default_factory=dict)  # what GitHub showed while it was queued, by job
    pending: dict[str, Status] = field(default_factory=dict)  # what GitHub showed last, by context
    last_reds: dict[str, Status] = field(default_factory=dict)  # likewise
    end: MergeGroupEnd | None = None


@dataclass(frozen=True)
class RequiredCheck:
    context: str
    app_id: int | None = None  # the only App whose status satisfies it


@dataclass(frozen=True)
class BranchRules:
    checks: tuple[RequiredCheck, ...]
    has_merge_queue: bool  # GitHub shows only one that a ruleset requires
    is_complete: bool  # False if the bot may not read the protection or the rulesets
    queue_timeout: float | None = None  # for a group's required checks; likewise only of a ruleset
