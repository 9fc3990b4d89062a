"""`add`, `remove`, `update` and `replace`, for labels. None of them creates one."""

from collections.abc import Callable, Sequence
from difflib import get_close_matches
from functools import partial

from bot.core import messages
from bot.core.commands.spec import Call, CommandSpec
from bot.model.commands import Outcome
from bot.model.labels import LabelEdit
from bot.parser.syntax import Syntax
from bot.text import code

# From the labels that are there and those that are named, to those that are to be there.
Rule = Callable[[list[str], list[str]], list[str]]


def _edit(rule: Rule, call: Call) -> Outcome:
    """Queues the edit that the rule makes of the named labels, or replies why it cannot."""
    facts = call.turn.look.labels
    memory = call.turn.memory.labels
    assert facts is not None
    present = list(facts.present)
    for edit in memory.edits:
        present = [*(name for name in present if name not in (*edit.remove, *edit.add)), *edit.add]
    known = {name.casefold(): name for name in (*facts.available, *present)}
    reserved = {name.casefold() for name in call.turn.repository.state_labels_in_use.values()}
    if problem := _problem(call, known, reserved, present):
        call.tell(problem)
        return Outcome.WRONG_LABEL
    wanted = rule(present, [known[name.casefold()] for name in call.command.names])
    remove = tuple(name for name in present if name not in wanted and name.casefold() not in reserved)
    add = tuple(dict.fromkeys(name for name in wanted if name not in present))
    if remove or add:
        memory.edits.append(LabelEdit(remove, add, call.requester))
    return Outcome.ACCEPTED


def _problem(call: Call, known: dict[str, str], reserved: set[str], present: Sequence[str]) -> str:
    """Words why the label command cannot be carried out, or returns "" if it can."""
    names = call.command.names
    if own := [name for name in names if name.casefold() in reserved]:
        return f"{messages.listing(own)} follows the builds and reviews by itself, so I did nothing."
    if unknown := [name for name in names if name.casefold() not in known]:
        nearest = get_close_matches(unknown[0].casefold(), known.keys() - reserved, n=1, cutoff=0.3)
        guess = f" Did you mean {code(known[nearest[0]])}?" if nearest else ""
        return f"This repository has no label {messages.listing(unknown)}, so I did nothing.{guess}"
    if call.command.verb == "replace" and len(names) != 2:
        form = messages.typed(call.turn.settings, "replace [old, new]")
        return f"That takes two labels, so I did nothing. Write {form}."
    if call.command.verb == "replace" and known[names[0].casefold()] not in present:
        return f"The label {code(names[0])} is not here, so I did nothing."
    return ""


def _spec(form: str, effect: str, rule: Rule, guesses: tuple[str, ...] = ()) -> CommandSpec:
    """Builds a label command from its form in the help, its effect and its rule."""
    verb = form.split()[0]
    return CommandSpec(
        Syntax(verb, (verb,), "labels", guesses),
        help={form: effect},
        handle=partial(_edit, rule),
        roles=lambda repository: repository.label_commands,
        who="the roles in `label_commands`",
        action="change labels",
        on_issues=True,
        is_offered=lambda settings, repository: bool(repository.label_commands),
        is_ready=lambda call: call.turn.look.labels is not None,
    )


LABEL_COMMANDS = (
    _spec("add [label, label]", "adds those labels", lambda present, named: present + named, ("label",)),
    _spec(
        "remove [label]", "removes it", lambda present, named: [name for name in present if name not in named]
    ),
    _spec("update [label, label]", "leaves exactly those labels", lambda present, named: named),
    _spec(
        "replace [old, new]",
        "swaps one label for another",
        lambda present, named: [named[1] if name == named[0] else name for name in present],
    ),
)
