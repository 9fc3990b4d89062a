"""Taking each request to its commands' handlers, once it is known who may give them."""

from collections.abc import Sequence

from bot.core import messages
from bot.core.commands.permissions import has_role
from bot.core.commands.spec import Call, CommandSpec, requester_of
from bot.core.turn import Turn
from bot.model.commands import Command, Outcome
from bot.model.facts import Request
from bot.settings.schema import Repository, Role

ONLY_PULL_REQUESTS = "I run CI on pull requests only, and this is an issue."
CLOSED = "This pull request is closed, so I start nothing on it."
PERMISSION_GIVEN_UP = (
    "I could not find out from GitHub whether you may do that, and have stopped trying. "
    "An operator should check my token's permissions; then please ask again."
)


def handle_requests(turn: Turn, specs: Sequence[CommandSpec]) -> None:
    """Carries out each waiting request that can be decided now, and logs its outcome."""
    for request in turn.records.requests:
        _handle(turn, request, specs)
        if request.id in turn.out.outcomes and request.source != "operator":
            asked = "; ".join(map(str, request.commands))
            turn.log("request", f"{asked}: {turn.out.outcomes[request.id]}", actor=request.actor)


def _handle(turn: Turn, request: Request, specs: Sequence[CommandSpec]) -> None:
    """Carries out all of the request's commands, or leaves all of them waiting."""
    by_verb = {spec.syntax.verb: spec for spec in specs}
    calls = [(by_verb[each.verb], Call(turn, request, each, specs)) for each in request.commands]
    on_issue = turn.look.is_issue or request.on_issue
    if on_issue or not turn.pull.is_open:
        calls = [(spec, call) for spec, call in calls if _works_on_issues(spec, call)]
    if any(spec.needs_checks and _is_permitted(spec, call) for spec, call in calls):
        turn.memory.checks_wanted = True

    if not calls and on_issue:
        _end(turn, request, Outcome.NOT_A_PULL_REQUEST, ONLY_PULL_REQUESTS)
    elif not calls:
        _end(turn, request, Outcome.CLOSED, CLOSED)
    elif all(_is_decidable(spec, call) for spec, call in calls):
        outcomes = [(_carry_out(spec, call), call.command) for spec, call in calls]
        turn.answer(request, "; ".join(dict.fromkeys(_worded(*each) for each in outcomes)))
        is_accepted = any(outcome is Outcome.ACCEPTED for outcome, _ in outcomes)
        if is_accepted and request.source == "comment" and request.comment_id:
            turn.memory.reactions.append(request.comment_id)
    elif turn.now - request.received_at >= turn.settings.watchdog.give_up_after:
        _end(turn, request, Outcome.PERMISSION_UNKNOWN, PERMISSION_GIVEN_UP)


def _worded(outcome: Outcome, command: Command) -> str:
    """Words a command's outcome for the audit log."""
    return f"{outcome}: {command.mistake}" if outcome is Outcome.HINT else outcome


def logins_to_look_up(
    requests: Sequence[Request], specs: Sequence[CommandSpec], repository: Repository, author: str
) -> set[str]:
    """Returns the logins of whom GitHub must say whether they are committers.

    The author is among them where that decides whether a command outlasts a push.
    """
    logins = set()
    for request in requests:
        for spec in specs:
            asked = any(command.verb == spec.syntax.verb for command in request.commands)
            if asked and (roles := _roles_needed(spec, request, repository, author)) is not None:
                questions = [(request.actor, roles), (request.actor, spec.privileged(repository))]
                for login, needed in (*questions, (author, repository.allow)):
                    if login and has_role(login, needed, repository, author, {}) is None:
                        logins.add(login.lower())
    return logins


def _roles_needed(
    spec: CommandSpec, request: Request, repository: Repository, author: str
) -> tuple[Role, ...] | None:
    """Returns the roles that may give the command, or None if the requester needs none."""
    return None if request.source == "operator" else spec.roles_for(repository, request.actor, author)


def _roles(spec: CommandSpec, call: Call) -> tuple[Role, ...] | None:
    """Returns the roles that may give this call's command, or None if the requester needs none."""
    return _roles_needed(spec, call.request, call.turn.repository, call.turn.author)


def _is_offered(spec: CommandSpec, call: Call) -> bool:
    """Whether the command is turned on for this requester. For an operator every command is."""
    return call.request.source == "operator" or spec.is_offered(call.turn.settings, call.turn.repository)


def _works_on_issues(spec: CommandSpec, call: Call) -> bool:
    """Whether the command works on an issue or a closed pull request. A hint follows its command."""
    meant = next((each for each in call.specs if call.command.suggestion in each.syntax.phrases), spec)
    return meant.on_issues and _is_offered(meant, call)


def _is_permitted(spec: CommandSpec, call: Call) -> bool | None:
    """Whether the requester may give this command; None while GitHub has not said."""
    roles = _roles(spec, call)
    return True if roles is None else call.has_role(call.request.actor, roles)


def _is_decidable(spec: CommandSpec, call: Call) -> bool:
    """Whether enough is known to carry the command out, or to refuse it."""
    if not _is_offered(spec, call):
        return True
    if (roles := _roles(spec, call)) is None:
        return spec.is_ready(call)
    if "author" in roles and call.turn.look.is_issue and not call.turn.author:
        return False
    is_permitted = _is_permitted(spec, call)
    if not is_permitted:
        return is_permitted is False
    is_privileged = call.has_role(call.request.actor, spec.privileged(call.turn.repository))
    return is_privileged is not None and spec.is_ready(call)


def _carry_out(spec: CommandSpec, call: Call) -> Outcome:
    """Runs the command's handler, or tells the requester why not."""
    turn = call.turn
    roles = _roles(spec, call)
    if not _is_offered(spec, call):
        call.tell(f"`{spec.syntax.phrase}` is not turned on for this repository, so I did nothing.")
        return Outcome.NOT_TURNED_ON
    if roles is not None and not call.has_role(call.request.actor, roles):
        call.tell(_refusal(spec, call))
        return Outcome.REFUSED
    if spec.is_decision and not call.saw_the_head:
        call.tell(messages.head_unseen(turn.pull.head))
        return Outcome.HEAD_MOVED
    return spec.handle(call)


def _refusal(spec: CommandSpec, call: Call) -> str:
    """Words a refusal. It names everybody who may give the command, whoever it was that asked."""
    turn = call.turn
    roles = spec.roles(turn.repository) if spec.roles else ()
    people = messages.whom_to_ask(turn.repository, roles, "issue" if turn.look.is_issue else "pull request")
    is_admin = "admin" in roles and call.has_role(call.request.actor, ("admin",))
    exception = " On their own pull request, an admin has to be a committer too." if is_admin else ""
    return f"Sorry, only {people} may {spec.action}.{exception} Please ask one of them."


def _end(turn: Turn, request: Request, outcome: Outcome, text: str) -> None:
    """Ends the request with this outcome, and replies with this text."""
    turn.answer(request, outcome)
    turn.tell(requester_of(request), text)
