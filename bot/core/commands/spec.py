"""What a command is, and what its handler is given."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from bot.core.commands.permissions import DECIDERS, has_role
from bot.core.turn import Turn
from bot.model.commands import Command, Outcome
from bot.model.facts import Request
from bot.model.job_memory import Requester
from bot.parser.syntax import Syntax
from bot.settings.schema import Repository, Role, Settings

Roles = Callable[[Repository], tuple[Role, ...]]


@dataclass(frozen=True)
class CommandSpec:
    """A command's syntax, help, permissions and handler."""

    syntax: Syntax
    help: Mapping[str, str]  # each form, and what it does
    handle: Callable[["Call"], Outcome]
    roles: Roles | None = None  # None: anyone may
    who: str = "anyone"  # the roles, as the manual words them
    privileged: Roles = lambda repository: ()  # roles that its handler treats differently
    action: str = ""  # only those roles may ACTION
    own_needs_committer: bool = False  # being an admin is not enough on one's own pull request
    is_decision: bool = False  # it covers only a head that its writer could have seen
    on_issues: bool = False
    needs_checks: bool = False  # it has them computed, even on a pull request from before the bot
    is_offered: Callable[[Settings, Repository], bool] = lambda settings, repository: True
    is_ready: Callable[["Call"], bool] = lambda call: True  # until it is, the request waits

    def roles_for(self, repository: Repository, login: str, author: str) -> tuple[Role, ...] | None:
        """Returns the roles that let this login give the command, or None if anybody may."""
        if self.roles is None:
            return None
        is_own = self.own_needs_committer and login.lower() == author.lower()
        return ("committer",) if is_own else self.roles(repository)


@dataclass(frozen=True)
class Call:
    """One command of one request."""

    turn: Turn
    request: Request
    command: Command
    specs: Sequence[CommandSpec]

    @property
    def requester(self) -> Requester:
        return requester_of(self.request)

    def tell(self, text: str) -> None:
        """Adds this text to the reply to the requester."""
        self.turn.tell(self.requester, text)

    def has_role(self, login: str, roles: Sequence[Role]) -> bool | None:
        """Whether the login has one of these roles; None while GitHub has not said."""
        turn = self.turn
        return has_role(login, roles, turn.repository, turn.author, turn.look.committers)

    @property
    def is_by_a_decider(self) -> bool:
        """Whether the requester is an operator, a committer or an admin."""
        return self.request.source == "operator" or bool(self.has_role(self.request.actor, DECIDERS))

    @property
    def head(self) -> str:
        """Returns the commit that the request was most likely about."""
        memory = self.turn.memory
        written_at = self.request.created_at if self.request.swept else None
        if written_at is not None and written_at + 1 < memory.head_since and memory.former_heads:
            return memory.former_heads[-1]
        return self.request.head or self.turn.pull.head

    @property
    def saw_the_head(self) -> bool:
        """Whether the head is known to have been there before the request. A tie counts as no."""
        known_at = self.turn.memory.head_known_at
        written_at = self.request.created_at
        if self.request.source == "operator":
            return self.turn.memory.head_and_base_since <= self.request.received_at
        return known_at is not None and written_at is not None and known_at < written_at


def requester_of(request: Request) -> Requester:
    """Returns who made the request, whether they wrote it on GitHub, and in which comment."""
    comment_id = request.comment_id if request.source == "comment" else None
    return Requester(request.id, request.actor, request.source != "operator", comment_id)
