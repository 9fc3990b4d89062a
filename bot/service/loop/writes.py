"""The kinds of write to GitHub. Each is intended, saved, sent, and only then recorded."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from bot.core.notices import with_links
from bot.core.render.comments import CommentEdit
from bot.core.track import statuses
from bot.core.turn import Turn
from bot.github.http import GitHubError
from bot.github.repository import GitHubRepository, WrittenComment
from bot.model.comments import Reply, StandingComment, marker
from bot.model.orders import StatusWrite
from bot.model.ranks import Rank


class Write(ABC):
    """One write to GitHub."""

    rank = Rank.REPLY
    requests = 1  # how many of GitHub's writes it takes
    is_content = True  # it counts against GitHub's hourly limit on content
    is_comment = False
    can_wait = False  # it leaves a part of the hourly budgets to replies and first comments

    def __init__(self, turn: Turn, description: str) -> None:
        self.turn = turn
        self.description = description

    def intend(self) -> None:  # noqa: B027  (a write that is safe to repeat needs no intent)
        """Leaves in the memory whatever a successor needs if the outcome is never recorded."""

    @abstractmethod
    def send(self, github: GitHubRepository, account_id: Callable[[], int]) -> None:
        """Sends the write. It runs on another thread, so it leaves the turn alone."""

    @abstractmethod
    def record(self, written: bool) -> None:
        """Records whether the write succeeded, and takes it off the queue."""


class SetStatus(Write):
    is_content = False

    def __init__(self, turn: Turn, write: StatusWrite, rank: Rank) -> None:
        status = write.status
        super().__init__(turn, f"set {write.context} to {status.state}: {status.description}")
        self.order = write
        self.rank = rank

    def intend(self) -> None:
        statuses.intend_status(self.turn, self.order)

    def send(self, github: GitHubRepository, account_id: Callable[[], int]) -> None:
        github.set_status(self.order.commit, self.order.context, self.order.status)

    def record(self, written: bool) -> None:
        statuses.record_status(self.turn, self.order, refused=not written)


class React(Write):
    def __init__(self, turn: Turn, comment_id: int) -> None:
        super().__init__(turn, f"react to comment {comment_id}")
        self._comment_id = comment_id

    def send(self, github: GitHubRepository, account_id: Callable[[], int]) -> None:
        github.react(self._comment_id, "+1")

    def record(self, written: bool) -> None:
        self.turn.memory.reactions.remove(self._comment_id)


class ReactConfused(React):
    """Stands in for a reply that is past the caps."""

    can_wait = True  # anybody can cause these, so they must not use up other people's replies

    def send(self, github: GitHubRepository, account_id: Callable[[], int]) -> None:
        github.react(self._comment_id, "confused")

    def record(self, written: bool) -> None:
        self.turn.memory.confused_reactions.remove(self._comment_id)


class PostReply(Write):
    is_comment = True

    def __init__(self, turn: Turn, reply: Reply) -> None:
        super().__init__(turn, "reply: " + reply.body.partition("\n")[2])
        self._reply = reply
        self._tried = reply.sent_at is not None

    def intend(self) -> None:
        self._reply.sent_at = self._reply.sent_at or self.turn.now

    def send(self, github: GitHubRepository, account_id: Callable[[], int]) -> None:
        number = self.turn.thread
        author = account_id()
        if not number:
            return
        found = github.find_comment(number, author, marker(self._reply.key)) if self._tried else None
        if found is None and not self._reply.only_corrects:
            github.post_comment(number, with_links(self.turn, self._reply))
        elif found and self._reply.corrects and found.body != self._reply.body:
            github.edit_comment(found.id, self._reply.body)

    def record(self, written: bool) -> None:
        self.turn.memory.replies.remove(self._reply)


class EditComment(Write):
    is_comment = True

    def __init__(self, turn: Turn, write: CommentEdit) -> None:
        super().__init__(turn, f"write the {write.name.strip('()')} comment")
        self._write = write
        self._id = turn.memory.standing_comments.get(write.name, StandingComment()).id
        self._shown_at = turn.pull.seen_at  # on GitHub's clock, until its answer gives the exact time
        self.can_wait = self._id is not None

    def intend(self) -> None:
        self.turn.memory.standing_comments.setdefault(self._write.name, StandingComment())

    def send(self, github: GitHubRepository, account_id: Callable[[], int]) -> None:
        self._id, self._shown_at = self._write_comment(github, account_id)

    def _write_comment(self, github: GitHubRepository, account_id: Callable[[], int]) -> WrittenComment:
        """Edits the comment. If its id is unknown or it was deleted, finds it by its marker or posts it."""
        number = self.turn.records.number
        body = self._write.body
        if self._id is not None:
            try:
                return github.edit_comment(self._id, body)
            except GitHubError as error:
                if error.status != 404:
                    raise
        found = github.find_comment(number, account_id(), marker(self._write.name))
        if found is None:
            return github.post_comment(number, body)
        if found.body != body:
            return github.edit_comment(found.id, body)
        return WrittenComment(found.id, self._shown_at if found.edited else found.created_at)

    def record(self, written: bool) -> None:
        sections = self._write.sections
        if written:
            sections = {name: section.written(self._shown_at) for name, section in sections.items()}
        self.turn.memory.standing_comments[self._write.name] = StandingComment(
            self._id, self.turn.now, self._write.topics, self._write.table, sections
        )
