"""What the Jenkins stand-in holds. Tests may read and change it, under the stand-in's lock."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import quote, unquote

from bot.sandbox.github import Pull, Repository
from bot.sandbox.jenkins.flow import Flow

RESULTS = ("SUCCESS", "UNSTABLE", "FAILURE", "NOT_BUILT", "ABORTED")  # a result can only move right


@dataclass
class Account:
    token: str
    password: str
    permissions: set[str] = field(default_factory=lambda: {"Read", "Build", "Cancel"})


@dataclass
class Agent:
    labels: set[str] = field(default_factory=set)
    connected: bool = True
    offline_reason: str | None = None  # set while somebody has marked it offline

    @property
    def offline(self) -> bool:
        return not self.connected or self.offline_reason is not None


@dataclass(frozen=True)
class Cause:
    java_class: str
    text: str
    user: str | None = None
    upstream: "Build | None" = field(default=None, repr=False)


@dataclass(frozen=True)
class Case:
    """A test in a JUnit report."""

    class_name: str
    name: str
    status: str = "FAILED"
    details: str | None = None
    flaky_failures: tuple[str, ...] = ()  # the messages of its failed tries, from JUnit plugin 1380 on


@dataclass(frozen=True)
class Stage:
    name: str
    status: str = "SUCCESS"
    error: str | None = None


@dataclass(frozen=True)
class Outcome:
    """How a build ends by itself, `duration` seconds after it read its Jenkinsfile."""

    duration: float
    result: str = "SUCCESS"
    log: str | bytes = ""
    tests: Sequence[Case] | None = None
    stages: Sequence[Stage] = ()
    artifacts: Mapping[str, str | bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class Umbrella:
    """Builds `first` until it is green, then starts `then`. All are full names of multibranch projects."""

    first: str
    then: Sequence[str]
    retry_after: float = 5
    timeout: float = 1800


@dataclass
class Script:
    """A Jenkinsfile, in effect. Each build takes a copy when it starts."""

    revision_after: float | None = 0  # how long fetching from GitHub takes; None: for ever
    fetch_fails: bool = False
    names_revision: bool = True  # False: it builds without one, as when its branch source has a new id
    outcome: Outcome | Callable[["Build"], Outcome | None] | None = None  # None: runs until finish()
    on_start: Callable[["Build"], object] | None = None
    log_every: float = 30
    cleanup: float = 0  # seconds between setting the result and ending
    post_statuses: bool = False  # pending at the start, and the result before the clean-up
    callbacks: Literal["notification", "snippet"] | None = None
    parameters: dict[str, str] = field(default_factory=dict)  # with their defaults
    concurrent: bool = True
    abort_previous: bool = False
    stop_takes: float = 0  # its `finally` blocks: it is `building`, with no result, and logs as before
    ignores: Sequence[str] = ()  # "stop", "term"
    cleanup_waits_for_agent: bool = False  # after a stop or a term
    kill_leaks_executor: bool = False  # until Jenkins restarts
    log_closes_after: float = 0  # from the end of the build
    umbrella: Umbrella | None = None


@dataclass(eq=False)
class Item:
    name: str
    parent: "Folder | None" = field(repr=False)
    disabled: bool = False
    hidden: bool = False  # from the user who asks

    @property
    def lineage(self) -> list[str]:
        return [*self.parent.lineage, self.name] if self.parent else []

    @property
    def full_name(self) -> str:
        return "/".join(self.lineage)

    @property
    def display_name(self) -> str:
        return " » ".join(map(unquote, self.lineage))

    @property
    def path(self) -> str:
        return "".join(f"job/{quote(name, safe='')}/" for name in self.lineage)


@dataclass(eq=False)
class Folder(Item):
    children: dict[str, Item] = field(default_factory=dict, repr=False)
    is_organization: bool = False  # each of its projects builds another repository


@dataclass(eq=False, kw_only=True)
class Multibranch(Folder):
    repository: Repository = field(repr=False)
    sources: list[str]  # each repository's full name as it was typed in, which a renaming leaves as it is
    script: Script = field(repr=False)
    index_after: float | None = 0  # how late its webhooks arrive; None: only a scan tells it
    build_on_push: bool = False
    suffix: str = ""  # "-merge" or "-head", where both strategies are discovered
    merge: bool = True  # the strategy: build the head merged into the base
    scan_takes: float = 0
    scan_builds: bool = True
    scans: int = 0


@dataclass(eq=False, kw_only=True)
class Job(Item):
    script: Script = field(repr=False)
    pull: Pull | None = field(default=None, repr=False)
    branch: str | None = None
    object_url: str | None = None  # its pull request's or branch's page on GitHub
    indexed: tuple[str, ...] = ()  # the commits at which indexing last saw it
    orphaned: bool = False
    configured: bool = False  # a child has its Jenkinsfile's properties only once a build has run it
    parameters: dict[str, str] = field(default_factory=dict)
    vetoed: bool = False  # a plugin refuses to schedule it
    held: str | None = None  # why its items cannot leave the queue
    builds: dict[int, "Build"] = field(default_factory=dict, repr=False)
    queued: list["QueueItem"] = field(default_factory=list, repr=False)
    next_number: int = 1
    configurations: dict[str, "Configuration"] = field(default_factory=dict, repr=False)  # of a matrix job

    @property
    def is_pipeline(self) -> bool:
        return not self.configurations

    @property
    def live_builds(self) -> list["Build"]:
        return [build for build in self.builds.values() if build.building]


@dataclass(eq=False, kw_only=True)
class Configuration(Job):
    """One combination of a matrix job's axes, with a name such as `CC=gcc,label=misc`."""

    matrix: Job = field(repr=False)

    @property
    def is_pipeline(self) -> bool:
        return False

    @property
    def lineage(self) -> list[str]:
        return [*self.matrix.lineage, self.name]

    @property
    def display_name(self) -> str:
        values = (axis.partition("=")[2] for axis in self.name.split(","))
        return f"{self.matrix.display_name} » {','.join(values)}"

    @property
    def path(self) -> str:
        return f"{self.matrix.path}{quote(self.name, safe='=,+')}/"


@dataclass(eq=False)
class QueueItem:
    id: int
    job: Job
    since: float
    due: float
    parameters: dict[str, str] = field(default_factory=dict)
    causes: list[Cause] = field(default_factory=list)
    part_of: "Build | None" = field(default=None, repr=False)  # set on a running build's wait for an agent
    why: str = ""  # likewise
    replays: "Build | None" = field(default=None, repr=False)  # whose revision it builds again
    left_at: float | None = None
    build: "Build | None" = field(default=None, repr=False)
    number: int = 0  # a matrix job's configuration is built under the number of its parent
    on_start: list[Callable[["Build"], object]] = field(default_factory=list, repr=False)
    on_end: list[Callable[[str], object]] = field(default_factory=list, repr=False)  # told the result


@dataclass(eq=False)
class Build:
    job: Job
    number: int
    item: QueueItem = field(repr=False)
    started_at: float
    script: Script = field(repr=False)
    head: str | None  # what it is building, whether or not the API shows that yet
    target: str | None  # the base branch's tip
    base: str | None
    revision: str | None = None  # the head, once the API shows it
    present: tuple[str | None, ...] = ()  # of a replay: the head, target and base when it began
    in_progress: bool = False
    result: str | None = None
    ended_at: float | None = None
    interruptions: list[Cause] = field(default_factory=list)
    signals: list[str] = field(default_factory=list)  # each stop, term and kill that it was sent
    agent_waits: list[QueueItem] = field(default_factory=list, repr=False)
    input: str | None = None  # the question that it waits on
    asked_for_input: bool = False
    downstream: QueueItem | None = field(default=None, repr=False)  # what an umbrella waits for
    children: list[QueueItem] = field(default_factory=list, repr=False)  # of `build` steps, or matrix runs
    winding_up: bool = False  # its work is over, and only the clean-up is left
    tests: Sequence[Case] | None = field(default=None, repr=False)
    stages: Sequence[Stage] = field(default=(), repr=False)
    artifacts: dict[str, bytes] = field(default_factory=dict, repr=False)  # by path
    flow: Flow | None = field(default=None, repr=False)
    built_on: str = "agent-1"  # where it is no pipeline
    log: bytearray = field(default_factory=bytearray, repr=False)
    next_line_at: float | None = None  # None while it is silent
    log_open: bool = True
    last_lines: str = ""  # written after the build has ended, just before the log closes
    paused: bool = False  # by a quiet-down
    holds_executor: bool = False  # although it has ended

    @property
    def building(self) -> bool:
        return self.ended_at is None

    @property
    def has_agent(self) -> bool:
        """Whether it runs and waits for no agent, or a parallel branch logs while another waits."""
        return self.building and (not self.agent_waits or self.next_line_at is not None)

    @property
    def path(self) -> str:
        return f"{self.job.path}{self.number}/"

    @property
    def parameters(self) -> dict[str, str]:
        return self.item.parameters

    @property
    def causes(self) -> list[Cause]:
        return self.item.causes

    def worsen(self, result: str) -> None:
        self.result = max(result, self.result or result, key=RESULTS.index)

    def log_until(self, now: float) -> bytearray:
        """The log, with the routine lines that are due. They are written only when somebody looks."""
        while self.next_line_at is not None and self.next_line_at <= now:
            if not self.paused:
                self.log += b"Still working after %d s\n" % (self.next_line_at - self.started_at)
            self.next_line_at += self.script.log_every
        return self.log
