"""What is broken on a base branch, since when and through whom. Stored as JSON: new fields need defaults."""

from dataclasses import dataclass
from typing import Literal

from bot.model.history import BASE
from bot.triage.result import Cause

# A named test, a specific error (one of an explanation's signatures), or a job that fails with neither.
FailureKind = Literal["test", "error", "job"]


@dataclass(frozen=True)
class BranchCommit:
    """A commit on a base branch's line of first parents."""

    commit: str
    parent: str = ""  # empty if it is unknown
    title: str = ""  # of its pull request, or else the first line of its message
    author: str = ""  # of its pull request, or else of the commit
    made_at: float = 0  # on GitHub's clock
    is_merge: bool = False
    pull: int | None = None  # that brought it; 0 for a direct push, and None until GitHub has been asked

    @property
    def is_listed(self) -> bool:
        """Whether GitHub has listed it. Otherwise it is known only from a build."""
        return bool(self.made_at)


@dataclass(frozen=True)
class Probe:
    """A build as evidence about a commit of the base branch: one of that commit, or one that merged it."""

    build_id: int
    number: int  # of the pull request, or BASE
    commit: str  # of the base branch
    url: str
    started_at: float  # on Jenkins' clock


@dataclass(frozen=True)
class Suspect:
    """A pull request, or a directly pushed commit, that may have caused a failure."""

    pull: int  # 0 for a direct push
    author: str
    title: str
    commits: tuple[str, ...]  # oldest first; several for a pull request that was rebased
    is_merge: bool = False
    named_files: tuple[str, ...] = ()  # those that it changes and the failure names
    failed_url: str = ""  # of its own last build, if that had the same failure

    @property
    def label(self) -> str:
        """Returns the pull request's number as GitHub writes it, or else the short commit."""
        return f"#{self.pull}" if self.pull else self.commits[-1][:7]


@dataclass(frozen=True)
class Repair:
    """Why a failure is over."""

    # "passed": a build of the branch passed it, or one of an unrelated pull request on a later commit.
    # "rewritten": a force push removed the commits that failed. "retracted": its builds count no longer.
    reason: Literal["passed", "rewritten", "retracted"]
    proof: Probe | None = None  # the build that passed
    seen_at: float = 0

    @property
    def is_final(self) -> bool:
        """Whether it stands for good. A pull request's pass is overruled if the failure shows again."""
        return self.proof is None or self.proof.number == BASE


@dataclass(frozen=True)
class BaseFailure:
    """One test or error that fails in one job on a base branch, or did until it was repaired."""

    job: str
    kind: FailureKind
    name: str  # the test or the signature; for a whole job, the reason
    cause: Cause
    reason: str
    error: str  # a test's own message in the newest build of the branch that it failed in
    url: str  # of that build
    failed: tuple[Probe, ...]  # the builds that show it, in the order of their commits
    first_bad: str
    passed: Probe | None = None  # the last build before those in which it passed
    confirmed: bool = False
    suspects: tuple[Suspect, ...] = ()  # the likeliest first; none until it is confirmed
    more_suspects: bool = False  # the cause may be another change, or none
    repair: Repair | None = None
    # Given when it is confirmed, and greater for each new breakage of the branch. Failures share one if they
    # have the same name or the same first bad commit.
    breakage: int = 0
    since: float = 0  # when the bot first saw it
    is_announced: bool = False  # operators have been told of it, and not yet of its end
    was_reopened: bool = False  # it has shown again after a pull request's pass

    @property
    def last_good(self) -> str:
        """Returns the last commit on which it passed, or "" if none is known."""
        return self.passed.commit if self.passed else ""

    @property
    def last_bad(self) -> str:
        """Returns the newest commit on which it is known to have failed."""
        return self.failed[-1].commit

    @property
    def is_open(self) -> bool:
        return self.repair is None

    @property
    def is_settled(self) -> bool:
        """Whether it is over, and no later build can change that."""
        return self.repair is not None and self.repair.is_final

    @property
    def breaks_branch(self) -> bool:
        """Whether it is confirmed and not repaired."""
        return self.confirmed and self.is_open

    @property
    def culprit(self) -> Suspect | None:
        """Returns the only suspect, once no other is left."""
        return self.suspects[0] if len(self.suspects) == 1 and not self.more_suspects else None

    @property
    def commits(self) -> str:
        """Words the range of commits in which it broke."""
        if not self.last_good:
            return f"{self.first_bad[:7]} or earlier"
        if self.last_good == self.first_bad:
            return f"{self.first_bad[:7]}, which had passed"
        return f"{self.last_good[:7]}..{self.first_bad[:7]}"


@dataclass(frozen=True)
class Naming:
    """A change that has been named as the culprit of a breakage."""

    suspect: Suspect
    breakage: int
    has_comment: bool = False
    is_cleared: bool = False  # later builds have spoken against it


@dataclass(frozen=True)
class Comparison:
    """The paths that one commit changes since it left another."""

    old: str
    new: str
    paths: tuple[str, ...] | None  # None if GitHub does not list them all
