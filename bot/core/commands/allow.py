"""`allow downgrade` and its like: a person accepts what a check's comment has shown them."""

from dataclasses import replace
from functools import partial
from typing import Any

from bot.core import messages
from bot.core.checks.check import AllowWords, Check, Finding
from bot.core.commands.permissions import DECIDERS
from bot.core.commands.spec import Call, CommandSpec
from bot.model.checks import Acceptance, ShownSection
from bot.model.commands import Outcome
from bot.model.memory import Memory
from bot.parser.syntax import Syntax


def allow_command(check: Check[Any], words: AllowWords) -> CommandSpec:
    """Builds the `allow` command of a check."""
    verb = f"allow-{words.noun}"
    phrase = f"allow {words.noun}"
    return CommandSpec(
        Syntax(verb, (phrase,), "findings", guesses=(words.noun, verb)),
        help={f"{phrase} [name]": words.help},
        handle=partial(_allow, check, words),
        roles=lambda repository: DECIDERS,
        who="committers, admins",
        action=words.action,
        own_needs_committer=True,
        is_decision=True,
        is_offered=check.applies,
        is_ready=partial(_is_computed, check),
    )


def _is_computed(check: Check[Any], call: Call) -> bool:
    """Whether the check has its result, or has not been asked for one.

    The request waits for a comparison, but not for builds.
    """
    record = check.record(call.turn)
    return record is None or not record.subject or record.result is not None


def _allow(check: Check[Any], words: AllowWords, call: Call) -> Outcome:
    """Accepts the named findings, or all, that the comment had shown, and replies about any others."""
    turn = call.turn
    turn.memory.checks_wanted = True
    record = check.record(turn)
    if record is None:
        call.tell("I had not checked this pull request yet, so I accepted nothing. I am checking it now.")
        return Outcome.NOT_SHOWN
    if record.latest is None:
        return _tell_of_nothing(words, call, [])
    named = check.findings(turn, record.latest, call.command.names)
    if not named:
        return _tell_of_nothing(words, call, check.findings(turn, record.latest))

    section = _shown_section(check, turn.memory)
    chosen = [finding for finding in named if _was_shown(section, finding, call.request.created_at)]
    if unseen := len(named) - len(chosen):
        what = messages.count(unseen, "finding")
        call.tell(
            f"I left out {what} that my comment did not show yet when you wrote. Read it, then ask again."
        )
        _rewrite_if_refused(check, turn.memory)
    login = call.request.actor
    for finding in chosen:
        acceptance = Acceptance(check.name, finding.identity, login, finding.size, finding.name[:100])
        turn.memory.acceptances.append(acceptance)
        turn.log("allowed", f"Accepted: {finding.headline}", actor=login)
    return Outcome.ACCEPTED if chosen else Outcome.NOT_SHOWN


def _shown_section(check: Check[Any], memory: Memory) -> ShownSection:
    """Returns what the check's standing comment has shown of it, which is empty if there is none."""
    comment = memory.standing_comments.get(check.comment_name)
    return comment.sections.get(check.name, ShownSection()) if comment else ShownSection()


def _was_shown(section: ShownSection, finding: Finding, written_at: float | None) -> bool:
    """Whether the comment had this finding, at this size, in an earlier second than the command."""
    since = section.since(finding.identity, finding.size)
    return since is not None and (written_at is None or since < written_at)


def _rewrite_if_refused(check: Check[Any], memory: Memory) -> None:
    """Has the comment written once more if GitHub refused it, or nobody could ever accept its findings."""
    section = _shown_section(check, memory)
    if any(finding.since is None for finding in section.findings):
        memory.standing_comments[check.comment_name].sections[check.name] = replace(section, digest="")


def _tell_of_nothing(words: AllowWords, call: Call, waiting: list[Finding]) -> Outcome:
    """Replies that nothing was accepted, and names what could be."""
    if waiting:
        typed = messages.listing(call.command.names)
        meant = messages.listing([finding.name for finding in waiting])
        call.tell(f"Nothing called {typed} is waiting to be accepted. Did you mean {meant}?")
    else:
        call.tell(f"No {words.item} here is waiting to be accepted, so I did nothing.")
    return Outcome.NOTHING_TO_ALLOW
