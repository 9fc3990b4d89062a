"""`quarantine` and `unquarantine`."""

from dataclasses import replace

from bot.core import messages, quarantine
from bot.core.commands.spec import Call, CommandSpec
from bot.core.naming_tests import hint_for, why_no_name
from bot.model.commands import Outcome
from bot.model.quarantine import MOST_AT_ONCE, USUAL_LENGTH, Quarantine, identity
from bot.parser.syntax import Syntax
from bot.text import code


def _quarantine(call: Call) -> Outcome:
    """Quarantines the named tests, or replies why not. One that is quarantined already is renewed."""
    turn = call.turn
    names = list({identity(name): name for name in call.command.names}.values())
    active = quarantine.in_force(turn.records.quarantines, turn.repository, turn.now)
    if problem := next(filter(None, map(why_no_name, names)), ""):
        call.tell(f"{problem} I did nothing.")
        return Outcome.WRONG_TEST
    if overruled := [name for name in names if _was_decided_since(call, name)]:
        call.tell(
            f"Somebody has decided about {messages.listing(overruled)} since you wrote, so I did nothing."
        )
        return Outcome.OVERRULED
    if len(active) + sum(quarantine.named(active, name) is None for name in names) > MOST_AT_ONCE:
        limit = f"A repository may have {MOST_AT_ONCE} quarantines at once, and this one has {len(active)}"
        call.tell(f"{limit}, so I did nothing. End one with {_typed(call, 'unquarantine [test]')}.")
        return Outcome.TOO_MANY_QUARANTINES
    ends_at = turn.now + USUAL_LENGTH
    for name in names:
        earlier = quarantine.named(active, name)
        if earlier and earlier.ends_at > ends_at:
            call.tell(f"An operator has quarantined {code(name)} for longer, so I left that as it is.")
            continue
        decision = Quarantine(name, call.request.actor, call.command.reason, _written_at(call), ends_at)
        quarantine.record(turn, decision)
        if hint := hint_for(name, turn.records.known_tests, turn.repository.quote_logs):
            call.tell(f"I quarantined {code(name)}. {hint}")
    return Outcome.ACCEPTED


def _unquarantine(call: Call) -> Outcome:
    """Ends the quarantines that the names cover, and replies about each test that is not free of one."""
    turn = call.turn
    outcome = Outcome.NOT_QUARANTINED
    for name in call.command.names:
        active = quarantine.in_force(turn.records.quarantines, turn.repository, turn.now)
        ended, wider = quarantine.ended_by(active, name)
        for each in ended:
            quarantine.record(turn, replace(each, decided_at=_written_at(call), ends_at=0))
            outcome = Outcome.ACCEPTED
        if wider:
            whole = _typed(call, f"unquarantine [{quarantine.shown_name(turn, wider)}]")
            call.tell(f"{code(name)} is quarantined with all of its test's cases. {whole} ends that.")
        elif not ended:
            # The comment that this one takes back may still be on its way.
            if not _was_decided_since(call, name):
                ending = Quarantine(name, call.request.actor, "", _written_at(call), ends_at=0)
                quarantine.record(turn, ending)
            call.tell(f"{code(name)} is not quarantined, so I did nothing about it.")
    return outcome


def _written_at(call: Call) -> float:
    """Returns when the comment was written, or else the present time."""
    return call.request.created_at or call.turn.now


def _was_decided_since(call: Call, name: str) -> bool:
    """Whether a later decision about the test has overtaken this comment, as after a lost webhook."""
    surely_later = _written_at(call) + 1  # GitHub counts whole seconds
    later = [each for each in call.turn.records.quarantines if each.decided_at >= surely_later]
    was_ended_with_others = any(not each.ends_at and each.covers(name) for each in later)
    return was_ended_with_others or quarantine.named(later, name) is not None


def _typed(call: Call, command: str) -> str:
    """Words a command as somebody would type it in a comment."""
    return messages.typed(call.turn.settings, command)


QUARANTINE = CommandSpec(
    Syntax("quarantine", ("quarantine",), "tests and reason"),
    help={"quarantine [test, test] REASON": "quarantines those tests in this repository for 14 days"},
    handle=_quarantine,
    roles=lambda repository: repository.quarantine,
    who="the roles in `quarantine`",
    action="quarantine a test",
    on_issues=True,
    is_offered=lambda settings, repository: bool(repository.quarantine),
)
UNQUARANTINE = replace(
    QUARANTINE,
    syntax=Syntax("unquarantine", ("unquarantine",), "tests", guesses=("un-quarantine", "dequarantine")),
    help={"unquarantine [test]": "ends that"},
    handle=_unquarantine,
    action="end a quarantine",
)
