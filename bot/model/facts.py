"""What one look at GitHub, Jenkins and the database found."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from bot.model.breakages import BaseFailure
from bot.model.builds import JobFacts, UnreadableJob
from bot.model.checks import Acceptance
from bot.model.commands import Command
from bot.model.diagnosis import Diagnosis
from bot.model.labels import LabelFacts, Opinion
from bot.model.pulls import MergeGroup, PullRequest, Status
from bot.model.quarantine import Inspection, Quarantine

BuildKey = tuple[str, int, float]  # the job, the number and the start


@dataclass(frozen=True)
class Look:
    """What was read from outside. A poll reads only the active jobs and nothing from GitHub."""

    now: float
    jobs: Mapping[str, JobFacts | UnreadableJob] = field(default_factory=dict)
    pull: PullRequest | None = None
    is_issue: bool = False
    statuses: Mapping[str, Status] | None = None  # on the head, by lower-case context
    committers: Mapping[str, bool] = field(default_factory=dict)  # a failed look-up leaves the login out
    author_trusted: bool | None = None  # under `approval`; None if it was not looked up, or that failed
    base_changed_at: float = 0  # on GitHub's clock; read only where a job's builds name no base
    labels: LabelFacts | None = None  # read only for a label command
    opinions: Mapping[str, Opinion] | None = None  # read only for the state label
    set_by_hand: Mapping[str, str] = field(default_factory=dict)  # the person's login, by context
    merge_group: MergeGroup | None = None  # where `pull` stands for a group of the merge queue
    acceptances: tuple[Acceptance, ...] = ()  # of the pull requests in that group


@dataclass(frozen=True)
class Request:
    """The commands of one comment, or one operator's command, and who gave them."""

    id: int
    source: Literal["comment", "review", "operator"]
    actor: str
    commands: tuple[Command, ...]
    received_at: float
    head: str | None = None  # as known when it arrived
    comment_id: int | None = None
    on_issue: bool = False
    swept: bool = False  # a sweep found its comment, perhaps long after it was written
    bulk: bool = False
    created_at: float | None = None  # of its comment, on GitHub's clock


@dataclass(frozen=True)
class Sibling:
    """Another open pull request with the same head."""

    number: int
    base: str
    verdicts: Mapping[str, Status] | None  # by job; None until its builds have been looked at
    is_judged: bool = True  # False for one from before the bot on which nothing has been asked
    has_shared_statuses: bool = False  # it knows that it has to take over those that a sibling leaves


@dataclass(frozen=True)
class WebhookFacts:
    """What webhooks announced. They are hints: the pull request itself is always read again."""

    opened: bool = False
    due_at: float = 0  # the last opening, push, reopening, ready-for-review or new base
    base_changed_at: float = 0
    head: str = ""
    base: str = ""
    head_at: float = 0  # on GitHub's clock: when a webhook first showed that head and base


@dataclass(frozen=True)
class Installation:
    """Since when the bot serves a repository and each of its jobs."""

    since: float
    jobs_since: Mapping[str, float]
    surveyed: bool  # the pull requests that were open at the time are on record
    state_labels_since: float = 0  # 0 while they are off


@dataclass(frozen=True)
class BaseBranch:
    tip: str
    moved_at: float  # when the bot last saw it move


@dataclass(frozen=True)
class BrokenBase:
    """What is confirmed broken on a base branch. Names are as logs give them, and not to be shown so."""

    failures: tuple[BaseFailure, ...] = ()
    commits: tuple[str, ...] = ()  # the branch's latest, oldest first
    unfrozen_through: int = 0  # the latest breakage for which an operator has ended the freeze

    def has_failure(self, failure: BaseFailure, commit: str, merged_at: float) -> bool:
        """Whether a commit that a build merged at that time, on Jenkins' clock, is known to be broken so.

        A commit that is not listed is either older than the list or newer, and the time tells which.
        """
        if not commit:
            return False
        if commit not in self.commits:
            return merged_at >= min(probe.started_at for probe in failure.failed)
        later = self.commits[self.commits.index(commit) + 1 :]
        return failure.first_bad not in later


@dataclass(frozen=True)
class Records:
    """What the database has for one pull request, besides the bot's memory of it."""

    number: int
    installation: Installation
    webhooks: WebhookFacts = WebhookFacts()
    requests: tuple[Request, ...] = ()
    siblings: tuple[Sibling, ...] = ()
    reported_by_others: frozenset[tuple[str, str]] = frozenset()  # by head and job, on its former heads
    diagnoses: Mapping[tuple[str, int, float], Diagnosis] = field(default_factory=dict)  # job, number, start
    paused: frozenset[str] = frozenset()
    incident: bool = False
    queue_branch: str = ""  # set for a group of the merge queue
    bases: Mapping[str, BaseBranch] = field(default_factory=dict)  # read only under `stale_after`
    broken_base: BrokenBase = BrokenBase()  # read only where the freeze or a commanded run needs it
    announcements: Mapping[str, str] = field(default_factory=dict)  # comments that tasks left, by their keys
    quarantines: tuple[Quarantine, ...] = ()  # while a command about them waits, also those that have ended
    inspections: Mapping[BuildKey, Inspection] = field(default_factory=dict)
    # These two have names as logs give them. They are for comparing, and never to be shown as they are.
    failed_tests: Mapping[BuildKey, tuple[str, ...]] = field(default_factory=dict)  # if that is all
    known_tests: frozenset[str] = frozenset()  # read only for the command `quarantine`
