"""`approve ci` and `approve ci always`."""

from dataclasses import replace

from bot.core import approval
from bot.core.commands.permissions import DECIDERS
from bot.core.commands.spec import Call, CommandSpec
from bot.model.commands import Outcome
from bot.parser.syntax import Syntax

NOT_NEEDED = "This author's builds need no approval, so I did nothing."
OVERRULED = "That comment reached me after a newer `cancel ci`, so later pushes still need approval."


def _approve(call: Call) -> Outcome:
    """Approves CI on the head and makes its jobs due, or replies that the author needs no approval."""
    memory = call.turn.memory
    if approval.is_author_trusted(call.turn):
        call.tell(NOT_NEEDED)
        return Outcome.NOTHING_TO_APPROVE
    approval.approve(call.turn, call.request)
    memory.due_since = memory.due_since or call.turn.now
    return Outcome.ACCEPTED


def _approve_always(call: Call) -> Outcome:
    """Approves CI on the head as `approve ci` does, and on later pushes too."""
    outcome = _approve(call)
    if outcome is Outcome.ACCEPTED and not approval.approve_later_pushes(call.turn, call.request):
        call.tell(OVERRULED)
        return Outcome.OVERRULED
    return outcome


APPROVE = CommandSpec(
    Syntax("approve-ci", ("approve ci", "ok to test"), guesses=("ok-to-test",), unconditional=True),
    help={"approve ci": "lets this commit's jobs start; any push ends that"},
    handle=_approve,
    roles=lambda repository: DECIDERS,
    who="committers, admins",
    action="approve CI",
    is_decision=True,
    is_offered=lambda settings, repository: approval.is_turned_on(repository),
)
APPROVE_ALWAYS = replace(
    APPROVE,
    syntax=Syntax(
        "approve-ci-always",
        ("approve ci always", "approve ci, always", "always approve ci", "ok to test always"),
        unconditional=True,
        on_one_line=True,
    ),
    help={"approve ci always": "approves later pushes too, until a committer's `cancel ci`"},
    handle=_approve_always,
)
