"""What the GitHub stand-in holds. Tests may read and change it, under the stand-in's lock."""

import time
from dataclasses import dataclass, field

from bot.clock import Clock
from bot.sandbox.github.git import Change, Commit, History, diff, merge_base

ROLES = ("none", "read", "triage", "write", "maintain", "admin")
EVENTS = ("issue_comment", "pull_request", "pull_request_review", "push", "repository", "status")


@dataclass(eq=False)
class User:
    id: int
    login: str
    type: str = "User"
    owners: set[str] = field(default_factory=set, repr=False)  # of an organization, by login in lower case
    hooks: list["Hook"] = field(default_factory=list, repr=False)  # likewise an organization's


@dataclass(eq=False)
class Reaction:
    id: int
    user: User
    content: str
    created_at: float


@dataclass(eq=False)
class Comment:
    id: int
    issue: "Issue" = field(repr=False)
    user: User
    body: str
    created_at: float
    updated_at: float
    edits: int = 0
    reactions: list[Reaction] = field(default_factory=list)


@dataclass(eq=False)
class Review:
    id: int
    user: User
    body: str | None
    state: str
    commit: str
    submitted_at: float


@dataclass(eq=False)
class Label:
    id: int
    name: str
    archived_at: float | None = None


@dataclass(eq=False)
class Status:
    id: int
    sha: str
    context: str
    state: str
    description: str | None
    target_url: str | None
    creator: User
    created_at: float


@dataclass(eq=False, kw_only=True)
class Issue:
    id: int
    repository: "Repository" = field(repr=False)
    number: int
    title: str
    body: str | None = None
    user: User
    created_at: float
    updated_at: float
    closed_at: float | None = None
    locked: bool = False
    labels: list[Label] = field(default_factory=list)
    comments: list[Comment] = field(default_factory=list, repr=False)

    @property
    def state(self) -> str:
        return "open" if self.closed_at is None else "closed"


@dataclass(eq=False, kw_only=True)
class Pull(Issue):
    head: str
    head_ref: str
    base: str  # the branch
    base_sha: str  # its tip at the last push to the pull request, which goes stale
    draft: bool = False
    mergeable: bool | None = True  # False makes Jenkins fail it as "Not mergeable"
    fork_deleted: bool = False
    merge_commit: str | None = None  # set once merged
    rebased: list[str] = field(default_factory=list)  # its commits on the base, after a rebase and merge
    reviews: list[Review] = field(default_factory=list, repr=False)
    stack_base: str | None = None  # set once it is a layer of a stack
    base_changes: list[float] = field(default_factory=list)  # their times

    def ends(self) -> tuple[Commit, Commit]:
        """The base and head commits."""
        git = self.repository.git
        base = git.branches[self.base] if self.closed_at is None else self.base_sha
        return git.commits[base], git.commits[self.head]

    def changes(self) -> list[Change]:
        base, head = self.ends()
        return diff(merge_base(base, head), head)


@dataclass(eq=False)
class MergeGroup:
    """A pull request's entry in the merge queue."""

    pull: Pull
    branch: str
    head: str
    parent: str  # the base branch's tip, or the head of the entry ahead


@dataclass
class Requirements:
    """What a branch's protection, or one ruleset, asks for."""

    checks: dict[str, int | None] = field(default_factory=dict)  # the App, if any, that each is tied to
    merge_queue: bool = False  # which the REST API shows only for a ruleset
    queue_timeout_minutes: int = 60


@dataclass(eq=False)
class Hook:
    id: int
    url: str = "https://bot.example.org/webhooks/github"
    events: list[str] = field(default_factory=lambda: list(EVENTS))
    active: bool = True
    last_status: int | None = None  # the answer to its last delivery


@dataclass(eq=False)
class Repository:
    id: int
    owner: User
    name: str
    default_branch: str
    private: bool
    created_at: float
    git: History = field(repr=False)
    hooks: list[Hook] = field(repr=False)
    roles: dict[str, str] = field(default_factory=dict, repr=False)  # by login in lower case
    issues: dict[int, Issue] = field(default_factory=dict, repr=False)  # pull requests too
    pulls: dict[int, Pull] = field(default_factory=dict, repr=False)
    comments: dict[int, Comment] = field(default_factory=dict, repr=False)
    statuses: dict[str, list[Status]] = field(default_factory=dict, repr=False)  # by commit, oldest first
    last_number: int = 0
    labels: dict[str, Label] = field(default_factory=dict, repr=False)  # by name in lower case
    queues: dict[str, list[MergeGroup]] = field(default_factory=dict, repr=False)  # these three by branch
    protections: dict[str, Requirements] = field(default_factory=dict, repr=False)
    rulesets: dict[str, list[Requirements]] = field(default_factory=dict, repr=False)
    archived: bool = False
    unknown_until: dict[str, float] = field(default_factory=dict, repr=False)  # commits just pushed to a fork
    diff_failure: int | None = None  # 422 or 500: the answer of each route that has to produce a diff

    @property
    def full_name(self) -> str:
        return f"{self.owner.login}/{self.name}"

    def role_of(self, user: User | None) -> str:
        granted = self.roles.get(user.login.lower(), "none") if user else "none"
        return "read" if granted == "none" and not self.private else granted

    def allows(self, user: User | None, role: str) -> bool:
        return ROLES.index(self.role_of(user)) >= ROLES.index(role)

    def latest_statuses(self, sha: str) -> list[Status]:
        return list({status.context.lower(): status for status in self.statuses.get(sha, [])}.values())


@dataclass(eq=False)
class Team:
    id: int
    organization: User
    slug: str
    members: dict[str, str] = field(default_factory=dict)  # login in lower case: active or pending


@dataclass(eq=False)
class Installation:
    id: int
    account: User
    permissions: dict[str, str]
    repositories: list[Repository] | None = None  # None: all of the account's

    def covers(self, repository: Repository) -> bool:
        if self.repositories is None:
            return repository.owner is self.account
        return repository in self.repositories


@dataclass(eq=False)
class App:
    id: int
    slug: str
    user: User
    private_key: str = field(repr=False)
    public_key: str = field(repr=False)
    permissions: dict[str, str]
    hook: Hook
    installations: list[Installation] = field(default_factory=list)
    token_lifetime: float = 3600
    # PyGithub dates its JWTs and renews its tokens by the wall clock, whatever clock the bot has.
    clock: Clock = time.time


@dataclass(eq=False)
class Credential:
    user: User
    installation: Installation | None = None
    expires_at: float = float("inf")
    scopes: str | None = None  # a classic token's, which are reported but not enforced


@dataclass
class Quota:
    used: int = 0
    reset: float = 0


@dataclass
class Throttle:
    """A secondary rate limit that is in force."""

    until: float
    status: int = 403
    retry_after: bool = True
    writes_only: bool = False
