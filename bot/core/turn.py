"""One turn of the loop for one pull request: what the rules are given, and what they have decided."""

from dataclasses import dataclass, field
from typing import Any

from bot.model.attempts import Attempt
from bot.model.builds import JobFacts
from bot.model.checks import CheckRecord
from bot.model.comments import Reply, ReplyPart, signed
from bot.model.facts import Look, Records, Request
from bot.model.job_memory import Requester
from bot.model.memory import Memory
from bot.model.orders import Event, Start, Stop
from bot.model.pulls import PullRequest
from bot.model.quarantine import Quarantine
from bot.settings.jobpaths import watched_jobs
from bot.settings.schema import Job, Repository, Settings


@dataclass
class Situation:
    """What is known of the pull request. A function that takes only this changes nothing."""

    settings: Settings
    repository: Repository
    records: Records
    look: Look
    memory: Memory
    checks: dict[str, CheckRecord[Any]]  # by name
    waiting_requests: list[Request]  # those that have no outcome yet
    reruns: dict[str, str] = field(default_factory=dict, kw_only=True)  # what checks want confirmed, by job

    @property
    def now(self) -> float:
        return self.look.now

    @property
    def pull(self) -> PullRequest:
        assert self.memory.pull is not None
        return self.memory.pull

    @property
    def author(self) -> str:
        """Returns the author of the pull request or the issue, or "" if unknown."""
        known = self.memory.pull or self.look.labels
        return known.author if known else ""

    @property
    def thread(self) -> int | None:
        """Returns the number that its comments go to. A merge group's go to its pull request."""
        return self.memory.merge_group.pull if self.memory.merge_group else self.records.number

    @property
    def jobs(self) -> list[Job]:
        """Returns the jobs that run for this pull request's base branch."""
        return self.repository.jobs_for(self.pull.base)

    @property
    def watched(self) -> list[Job]:
        """Returns the umbrella, if there is one, and then every job."""
        return watched_jobs(self.repository)

    @property
    def wants_checks(self) -> bool:
        """Whether checks are computed for it. One from before the bot gets them with its first command."""
        return self.memory.is_judged or bool(self.checks)

    def head_came_after_install(self, job: Job) -> bool:
        """Whether the head came after the bot had begun to look after this job."""
        due_since = self.memory.due_since
        return due_since is not None and due_since >= self.records.installation.jobs_since.get(
            job.name, self.now
        )

    def readable(self, job: Job) -> JobFacts | None:
        """Returns what this look found of the job in Jenkins, or None if it was not or could not be read."""
        facts = self.look.jobs.get(job.name)
        return facts if isinstance(facts, JobFacts) else None


@dataclass
class Decisions:
    """What a turn has decided, apart from the changes to its memory."""

    starts: list[Start] = field(default_factory=list)
    stops: list[Stop] = field(default_factory=list)
    scans: list[Job] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    outcomes: dict[int, str] = field(default_factory=dict)  # by request
    ended: list[tuple[Job, Attempt]] = field(default_factory=list)
    lost: list[tuple[Job, Attempt]] = field(default_factory=list)
    to_diagnose: list[tuple[Job, Attempt]] = field(default_factory=list)
    to_inspect: list[tuple[Job, Attempt]] = field(default_factory=list)
    quarantines: list[Quarantine] = field(default_factory=list)  # new, renewed and ended ones
    progressed: bool = False  # an attempt changed phase


@dataclass
class Turn(Situation):
    """A situation that is being decided. A function that takes one may change the memory and the outputs."""

    out: Decisions = field(default_factory=Decisions)

    def answer(self, request: Request, outcome: str) -> None:
        """Gives a waiting request its outcome."""
        self.out.outcomes[request.id] = outcome
        self.waiting_requests.remove(request)

    def log(self, kind: str, text: str, job: Job | None = None, actor: str = "", case: str = "") -> None:
        """Adds a line to the pull request's timeline."""
        self.out.events.append(Event(kind, text, job.name if job else "", actor, case))

    def tell(self, requester: Requester, text: str) -> None:
        """Adds this text to the requester's reply."""
        self.add_to_reply(ReplyPart(requester, text))

    def add_to_reply(self, part: ReplyPart) -> None:
        """Remembers a part for a reply that is yet to be posted, unless it is there already."""
        if part not in self.memory.reply_parts:
            self.memory.reply_parts.append(part)

    def queue_comment(self, kind: str, text: str, to: str = "") -> Reply:
        """Queues a comment about the head that answers no request. It counts against the caps of `to`."""
        key = f"{kind}-{self.pull.head[:7]}-{self.now:.0f}"
        comment = Reply(key, signed(text, key), to)
        self.memory.replies.append(comment)
        return comment
