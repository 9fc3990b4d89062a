"""What the bot remembers of a pull request between looks.

This is stored as JSON, so it is part of the database's format: a new field needs a default, and a renamed
or removed one needs a migration. So does a changed default, because defaults are not written.
"""

from dataclasses import dataclass, field
from typing import Literal

from bot.model.checks import Acceptance
from bot.model.comments import OnceAHead, Reply, ReplyPart, StandingComment
from bot.model.concerns import Whose
from bot.model.consents import Consents
from bot.model.job_memory import JobMemory
from bot.model.labels import LabelMemory
from bot.model.pulls import MergeGroup, PullRequest, Status

Saving = Literal["paths", "approval"]


@dataclass
class ContextMemory:
    """One status context on the head commit."""

    shown: Status | None = None
    ours: bool = False
    reported: bool = False  # the bot has answered for it on this head, whoever posted it
    set_by: str = ""  # the person who set what is shown, by hand
    sending: Status | None = None
    refused: Status | None = None  # by GitHub, or only logged by shadow mode
    refusals: int = 0  # GitHub's, since it last took one
    retry_at: float = 0
    refusal_told: bool = False

    def needs(self, status: Status, now: float) -> bool:
        """Whether this status is to be sent. A change of state does not wait out an earlier refusal."""
        if self.refused and self.refusals:
            return status != self.shown and (status.state != self.refused.state or now >= self.retry_at)
        return status not in (self.shown, self.refused)


@dataclass
class Memory:
    pull: PullRequest | None = None
    merge_group: MergeGroup | None = None  # where `pull` stands for a group of the merge queue
    checked_at: float = 0  # when GitHub was last read
    head_since: float = 0
    head_known_at: float | None = None  # on GitHub's clock: by then it had this head and base
    former_head_at: float = 0  # on GitHub's clock: until then it had another
    former_heads: list[str] = field(default_factory=list)
    optional_jobs_of: dict[str, list[str]] = field(default_factory=dict)  # those asked for, by former head
    due_since: float | None = None  # None for a head that was there before the bot
    noticed_at: float = 0
    base_changed: bool = False
    base_since: float = 0  # when the bot last saw the base change, on any head; 0 if it never has
    reopened: bool = False
    welcome: bool = False
    jobs: dict[str, JobMemory] = field(default_factory=dict)
    former_jobs: list[JobMemory] = field(default_factory=list)  # those whose name another job has taken
    contexts: dict[str, ContextMemory] = field(default_factory=dict)
    left_pending: dict[str, list[str]] = field(default_factory=dict)  # jobs, by former head
    reply_parts: list[ReplyPart] = field(default_factory=list)
    replies: list[Reply] = field(default_factory=list)
    replies_made: int = 0
    reactions: list[int] = field(default_factory=list)  # comments whose command was accepted
    confused_reactions: list[int] = field(default_factory=list)  # comments whose reply was past the caps
    standing_comments: dict[str, StandingComment] = field(default_factory=dict)
    checks_wanted: bool = False  # a command asked for them, although the pull request is older than the bot
    has_shared_statuses: bool = False  # with a judged pull request that has its head and its base
    acceptances: list[Acceptance] = field(default_factory=list)  # of the checks' findings
    labels: LabelMemory = field(default_factory=LabelMemory)
    consents: Consents = field(default_factory=Consents)
    # The runs that count against `runs_per_commit`, by commit and job.
    runs: dict[str, dict[str, int]] = field(default_factory=dict)
    told: list[OnceAHead] = field(default_factory=list)
    notified: dict[str, Whose] = field(default_factory=dict)  # the failures that the author was told of
    spared: dict[str, Saving] = field(default_factory=dict)  # why a job needs no build on this head
    delay_told: bool = False
    last_activity_at: float = 0
    polled_at: float = 0
    verify_at: float | None = None  # when GitHub must be read again, whatever a poll finds

    @property
    def head_and_base_since(self) -> float:
        """Returns when the bot first saw this head together with this base."""
        return max(self.head_since, self.base_since)

    @property
    def is_judged(self) -> bool:
        """Whether the bot answers for it.

        It does not for one from before the bot, until something happens.
        """
        return self.due_since is not None or self.checks_wanted

    def job(self, name: str) -> JobMemory:
        """Returns a job's memory. Each turn begins by giving every configured job one."""
        return self.jobs.get(name) or JobMemory()

    @property
    def every_job(self) -> list[JobMemory]:
        """Returns the memory of each job, and of each former job."""
        return [*self.jobs.values(), *self.former_jobs]

    def context(self, name: str) -> ContextMemory:
        """Returns the memory of a status context, and creates it if there is none."""
        return self.contexts.setdefault(name.lower(), ContextMemory())

    def known_context(self, name: str) -> ContextMemory:
        """Returns the memory of a status context, or a blank one that is not kept."""
        return self.contexts.get(name.lower(), ContextMemory())

    def known_comment(self, name: str) -> StandingComment:
        """Returns the memory of a standing comment, or a blank one that is not kept."""
        return self.standing_comments.get(name, StandingComment())

    @property
    def has_written(self) -> bool:
        """Whether GitHub shows anything of the bot's on this pull request, or a stop is half done."""
        if any(each.stop and each.stop.steps_taken for job in self.jobs.values() for each in job.live):
            return True
        comments = any(comment.id for comment in self.standing_comments.values())
        return comments or bool(self.left_pending) or any(c.ours or c.sending for c in self.contexts.values())

    def forget_shadow(self) -> None:
        """Forgets what shadow mode only recorded, since none of it has happened."""
        self.welcome = False
        self.labels.refused = ""
        self.standing_comments = {
            name: StandingComment(comment.id, table=comment.table)  # a change to that calls for an edit
            for name, comment in self.standing_comments.items()
            if comment.id
        }
        for context in self.contexts.values():
            context.refused = None
        for job in self.jobs.values():
            job.shadow_start = ""
            for attempt in job.live:
                if attempt.stop and not attempt.stop.steps_taken:
                    attempt.withdraw_stop()
                elif attempt.stop:
                    attempt.stop.resume()
