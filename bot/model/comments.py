"""The bot's own comments: how it finds them again, and what it remembers of them (see memory.py)."""

from dataclasses import dataclass, field
from enum import StrEnum

from bot.model.checks import ShownSection
from bot.model.concerns import ShownAdvice
from bot.model.diagnosis import BlameDigest
from bot.model.job_memory import Requester
from bot.model.pulls import State

MARKER_PREFIX = "<!-- mxnet-bot:"
LONGEST_COMMENT = 60_000

CULPRIT = "culprit"
CULPRIT_CLEARED = "culprit cleared"
# The announcements that only replace an earlier comment's text, with the key of that comment.
CORRECTIONS = {CULPRIT_CLEARED: CULPRIT}


def marker(key: str) -> str:
    """Returns the hidden mark by which the bot finds its comment with this key."""
    return f"{MARKER_PREFIX}{key} -->"


def signed(body: str, key: str) -> str:
    """Puts the key's marker before a comment's text, and cuts the text to what GitHub takes."""
    return f"{marker(key)}\n{body[:LONGEST_COMMENT]}"


def answer_marker(kind: str, comment_id: int) -> str:
    """Returns a mark that shows a comment to be answered, even to a database that has forgotten it."""
    return marker(f"answers {kind} {comment_id}")


class OnceAHead(StrEnum):
    """The comments that a head commit gets at most once."""

    QUEUE_FAILURE = "queue failure"
    FINISHED = "finished"
    CORRECTION = "correction"  # of a status that a person had set by hand


@dataclass(frozen=True)
class ReplyPart:
    """Something that a requester is to be told. All that one turn has for a request becomes one reply."""

    requester: Requester
    text: str = ""
    is_job_table: bool = False  # which is worded once this turn's triggers are known


@dataclass
class Reply:
    """A comment that is still to be posted."""

    key: str  # in its marker, so that it can be found after a doubtful post
    body: str
    to: str  # whose caps it counts against; empty if nobody asked for it
    sent_at: float | None = None
    comment_id: int | None = None  # the comment that gets a reaction instead, past the caps
    corrects: bool = False  # it replaces the text of an earlier comment with its key
    only_corrects: bool = False  # without such a comment, nothing is posted
    links: dict[str, str] = field(default_factory=dict)  # the name of the comment to link to, by check


@dataclass(frozen=True)
class ShownResult:
    """A job's result as the summary shows it."""

    state: State
    attempt_id: int = 0  # 0 for a result that no attempt gave


@dataclass(frozen=True)
class ShownCheck:
    """A check's result as the summary shows it."""

    state: State
    description: str = ""  # empty for a plain pass, of which the summary gives only the name
    findings: tuple[str, ...] = ()


@dataclass(frozen=True)
class ShownTable:
    """All that the summary says that can stop being true. Its other sentences must stay true for good."""

    head: str
    base: str
    results: dict[str, ShownResult] = field(default_factory=dict)  # by job
    blame: dict[str, BlameDigest] = field(default_factory=dict)  # by job
    advice: dict[str, ShownAdvice] = field(default_factory=dict)  # by job
    checks: dict[str, ShownCheck] = field(default_factory=dict)  # by name
    has_nothing_to_fix: bool = False
    is_final: bool = False  # all jobs had ended, so no later edit will add a red check anyway
    expected: dict[str, list[int]] = field(default_factory=dict)  # the breakages that a run will meet, by job

    def is_true_of(self, present: "ShownTable") -> bool:
        """Whether all that it shows is still true. A pass that it does not show makes no difference."""
        red_checks = {name for name, check in present.checks.items() if check.state != "success"}
        hides_a_red_check = self.is_final and not red_checks <= self.checks.keys()
        wrongly_reassures = self.has_nothing_to_fix and not present.has_nothing_to_fix
        return (
            (self.head, self.base) == (present.head, present.base)
            and self.results.items() <= present.results.items()
            and self.blame.items() <= present.blame.items()
            and self.advice.items() <= present.advice.items()
            and self.checks.items() <= present.checks.items()
            and self.expected.items() <= present.expected.items()
            and not wrongly_reassures
            and not hides_a_red_check
        )


@dataclass
class StandingComment:
    """A comment that is edited in place."""

    id: int | None = None
    written_at: float | None = None
    topics: list[str] = field(default_factory=list)  # of the summary: labels for the news that it has told
    table: ShownTable | None = None  # of the summary
    sections: dict[str, ShownSection] = field(default_factory=dict)  # of the checks' comments, by check
