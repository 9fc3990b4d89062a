"""Computing a check outside the pull request's lease, and storing its result."""

from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic

from bot.core.checks.check import Check
from bot.core.turn import Turn
from bot.github.http import GitHubError
from bot.github.source import PullSource, RangeSource
from bot.jenkins.http import JenkinsError
from bot.model.checks import Basis, CheckRecord, Result
from bot.model.memory import Memory
from bot.model.pulls import PullRequest
from bot.service.runtime.context import Bot
from bot.store import checks, work
from bot.store.encoding import Codec
from bot.store.repositories import Project
from bot.store.turns import Stored
from bot.store.work import Key, Lease, Priority, TryLater, doubling

LONGEST_PAUSE = 10  # intervals between two tries


@dataclass(frozen=True)
class Question:
    """The pull request as it was when the check was asked for."""

    bot: Bot
    project: Project
    pull: PullRequest
    memory: Memory
    failures: int = 0  # of earlier tries
    subject: str = ""
    earlier: Any = None  # the last result, if there was one

    @cached_property
    def changes(self) -> RangeSource:
        """Reads from GitHub what the pull request or the merge group changes."""
        github = self.bot.repository(self.project)
        if self.memory.merge_group:
            return RangeSource(github, self.pull.base, self.pull.head)
        return PullSource(github, self.pull)

    @property
    def is_last_try(self) -> bool:
        """Whether the failed tries have taken about `give_up_after`, so that an error is to stand."""
        watchdog = self.bot.settings.watchdog
        return self.failures * LONGEST_PAUSE * watchdog.interval >= watchdog.give_up_after

    def basis(self, paths: tuple[str, ...] = ()) -> Basis:
        """Returns the basis of a result that has read these paths at the base branch's present tip."""
        return Basis(self.changes.commit("base"), paths, self.changes.commits())


@dataclass(frozen=True)
class Computed(Generic[Result]):
    """A check's result, and how long it is valid."""

    result: Result
    basis: Basis | None = None  # set if it is valid only for the base branch's present tip
    provisional: str = ""  # why it must be computed again, every few intervals
    again_at: float | None = None  # when to compute it once more


class ComputedCheck(Check[Result]):
    """A check with its I/O."""

    codec: Codec[Result]
    is_slow = False  # if so it has other workers, so that it delays no quick check

    @abstractmethod
    def compute(self, question: Question) -> Computed[Result]:
        """Computes the result. If a service cannot be asked, the check is delayed and tried again."""

    def compute_at_once(self, question: Question) -> Computed[Result] | None:
        """Returns the result, if a single request can give it. That saves a pending status."""
        return None


def compute_at_once(listed: Sequence[ComputedCheck[Any]], bot: Bot, stored: Stored, turn: Turn) -> None:
    """Answers what the turn has just asked, where that is quick."""
    question = Question(bot, stored.project, turn.pull, turn.memory)
    for check in listed:
        record = turn.checks.get(check.name)
        is_just_asked = record is not stored.check_records.get(check.name)
        if record and record.subject and is_just_asked:
            with suppress(GitHubError, JenkinsError):
                if computed := check.compute_at_once(question):
                    turn.checks[check.name] = CheckRecord(record.subject, computed.result, computed.basis)


def compute_check(check: ComputedCheck[Any], bot: Bot, lease: Lease) -> float | None:
    """Computes the check for one pull request and stores the result. Returns when to do so again."""
    project = bot.project(lease.key.repository_id, lease.key.number)
    with bot.database.read() as connection:
        subject, memory, last = checks.question(connection, lease.key)
    pull = memory.pull
    if project is None or pull is None or not pull.is_open or not subject:
        return None
    earlier = check.codec.load(last) if last else None
    try:
        computed = check.compute(
            Question(
                bot=bot,
                project=project,
                pull=pull,
                memory=memory,
                failures=lease.failures,
                subject=subject,
                earlier=earlier,
            )
        )
    except Exception as error:
        # Without this record, an earlier green would stay.
        _store(bot, lease, check, CheckRecord(subject, delayed=True, earlier=earlier), pull)
        if isinstance(error, GitHubError | JenkinsError):
            raise TryLater(error, _pause(bot, lease)) from error
        raise
    _store(bot, lease, check, CheckRecord(subject, computed.result, computed.basis), pull)
    if computed.provisional:
        raise TryLater(computed.provisional, _pause(bot, lease))
    return computed.again_at


def _pause(bot: Bot, lease: Lease) -> float:
    """Returns the seconds until the next try. They double with each failure, up to a limit."""
    interval = bot.settings.watchdog.interval
    return doubling(lease.failures, min(5, interval), LONGEST_PAUSE * interval)


def _store(
    bot: Bot, lease: Lease, check: ComputedCheck[Any], record: CheckRecord[Any], pull: PullRequest
) -> None:
    """Stores the check's answer, and wakes the pull request, and the base's task if the tip differs."""
    key = lease.key
    now = bot.now()
    with bot.database.write() as connection:
        work.lock_several(connection)
        work.wake(connection, Key("pull", key.repository_id, key.number), now, Priority.EVENT)
        work.renew_lease(connection, lease, now)
        checks.answer(connection, key, record, check.codec)
        checks.compare_tips(connection, key.repository_id, pull.base, record, now)
