"""Approval: whether a job may run a pull request's code before a committer has looked at it.

Everything that depends on the author's trust, or on a committer's approval, asks this module.
"""

import math
from collections.abc import Iterable
from enum import Enum, auto

from bot.core.turn import Situation, Turn
from bot.model.attempts import Attempt
from bot.model.consents import Consents
from bot.model.facts import Request
from bot.model.memory import Memory
from bot.settings.schema import Job, Repository


class Approval(Enum):
    GRANTED = auto()  # or not needed
    MISSING = auto()
    UNKNOWN = auto()  # GitHub has not said yet whether the author is trusted


def is_turned_on(repository: Repository) -> bool:
    """Whether the repository requires approval of CI for any authors."""
    return repository.approval != "nobody"


def approval_for(turn: Situation, job: Job) -> Approval:
    """Says whether the job may run on the head commit."""
    consents = turn.memory.consents
    if not _is_needed(turn, job):
        return Approval.GRANTED
    if consents.approved_by and job.name not in consents.withdrawn:
        return Approval.GRANTED
    return Approval.UNKNOWN if consents.author_trusted is None else Approval.MISSING


def forbids(turn: Situation, job: Job, attempt: Attempt) -> bool:
    """Whether this live attempt runs, or is about to run, a commit that nobody has approved."""
    if not _is_needed(turn, job) or _has_benefit_of_the_doubt(turn):
        return False
    if approval_for(turn, job) is not Approval.GRANTED:
        return True
    if attempt.confirmed:
        return attempt.commit != turn.pull.head
    return _has_unread_push(turn)  # Jenkins builds whichever head it finds


def may_forbid_builds(repository: Repository, memory: Memory) -> bool:
    """Whether the pull request's builds need watching while GitHub cannot be read."""
    consents = memory.consents
    return _rests_on_trust(repository, memory) and not consents.author_trusted and not consents.was_trusted


def is_author_trusted(turn: Situation) -> bool:
    """Whether the configuration or GitHub says that the author's builds need no approval."""
    return _is_listed(turn.repository, turn.author) or bool(turn.memory.consents.author_trusted)


def is_trust_unknown(turn: Situation) -> bool:
    """Whether it matters if the author is trusted, and GitHub has not said yet."""
    return _rests_on_trust(turn.repository, turn.memory) and turn.memory.consents.author_trusted is None


def must_ask_about_trust(repository: Repository, memory: Memory, head: str, has_command: bool) -> bool:
    """Whether to ask GitHub: once for each head, and with each command while the answer is no."""
    if not _rests_on_trust(repository, memory):
        return False
    if memory.pull is None or memory.pull.head != head or memory.consents.author_trusted is None:
        return True
    return has_command and not memory.consents.author_trusted


def follow_trust(turn: Turn) -> None:
    """Remembers what GitHub said about the author in this look, if it was asked."""
    if turn.look.author_trusted is not None:
        turn.memory.consents.author_trusted = turn.look.author_trusted
        turn.memory.consents.was_trusted = False


def consents_after_push(earlier: Consents) -> Consents:
    """Returns the consents of a new head: no approval unless for always, and trust to be confirmed again.

    Distrust outlasts a push, so that what is queued is cancelled even if GitHub cannot be asked.
    """
    consents = Consents(approved_by=earlier.always_approved_by, always_approved_by=earlier.always_approved_by)
    if earlier.author_trusted is False:
        consents.author_trusted = False
    else:
        consents.was_trusted = earlier.was_trusted or bool(earlier.author_trusted)
    return consents


def approve(turn: Turn, request: Request) -> None:
    """Approves the head. Jobs stay withdrawn if a committer cancelled them after this was written."""
    consents = turn.memory.consents
    is_newer_than_cancel = _is_newer_than_cancel(request, consents)
    if not consents.approved_by or (consents.withdrawn and is_newer_than_cancel):
        turn.log("approved", f"Approved CI on {turn.pull.head[:7]}", actor=request.actor)
    consents.approved_by = request.actor
    if is_newer_than_cancel:
        consents.withdrawn = []


def approve_later_pushes(turn: Turn, request: Request) -> bool:
    """Lets the head's approval outlast pushes. Returns False if a newer cancel overrules that."""
    consents = turn.memory.consents
    if not _is_newer_than_cancel(request, consents):
        return False
    if not consents.always_approved_by:
        turn.log("approved", "Approved CI on later pushes too", actor=request.actor)
        consents.always_approved_by = request.actor
    return True


def withdraw_from_later_pushes(turn: Turn, request: Request, saw_the_head: bool) -> bool:
    """Makes later pushes wait for approval again. Returns whether they had been approved.

    The head is one of them unless it was there when the request was written.
    """
    consents = turn.memory.consents
    if not consents.always_approved_by:
        return False
    consents.always_approved_by = ""
    if not saw_the_head:
        consents.approved_by = ""
    turn.log("approval ended", "Later pushes need approval again", actor=request.actor)
    return True


def withdraw(turn: Turn, request: Request, jobs: Iterable[Job]) -> None:
    """Takes the approval back for these jobs, so that the author cannot start them again."""
    if not is_turned_on(turn.repository):
        return
    consents = turn.memory.consents
    consents.withdrawn_at = max(consents.withdrawn_at, request.created_at or 0)
    consents.withdrawn = sorted({*consents.withdrawn, *(job.name for job in jobs)})


def _is_needed(turn: Situation, job: Job) -> bool:
    """Whether this job needs a committer's approval for this author."""
    return (
        _rests_on_trust(turn.repository, turn.memory) and job.needs_approval and not is_author_trusted(turn)
    )


def _rests_on_trust(repository: Repository, memory: Memory) -> bool:
    """Whether approval is on, and neither `trusted_authors` nor `approve ci always` makes an exception."""
    is_listed = memory.pull is not None and _is_listed(repository, memory.pull.author)
    return is_turned_on(repository) and not is_listed and not memory.consents.always_approved_by


def _is_listed(repository: Repository, author: str) -> bool:
    """Whether the author is in `trusted_authors`. An App may be there as GitHub shows it, without `[bot]`."""
    login = author.lower()
    return login in repository.trusted_authors or login.removesuffix("[bot]") in repository.trusted_authors


def _is_newer_than_cancel(request: Request, consents: Consents) -> bool:
    """Whether the request was written after a committer's last cancel on this head."""
    return (request.created_at or math.inf) >= consents.withdrawn_at


def _has_benefit_of_the_doubt(turn: Situation) -> bool:
    """Whether builds may go on while trust is unknown: for a while, or if it was there before the push."""
    if not is_trust_unknown(turn):
        return False
    unknown_for = turn.now - turn.memory.head_since
    return turn.memory.consents.was_trusted or unknown_for < turn.settings.watchdog.delay_notice


def _has_unread_push(turn: Situation) -> bool:
    """Whether a webhook has announced another head, which could not be read from GitHub since."""
    webhooks = turn.records.webhooks
    return webhooks.due_at > turn.memory.noticed_at and webhooks.head != turn.pull.head
