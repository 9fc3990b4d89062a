"""From a comment to the commands in it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from bot.model.commands import Command
from bot.parser.markdown import LINKED, OMITTED, TooIntricate, own_words
from bot.parser.namelists import JobNames, rest_of_line
from bot.parser.phrases import read_phrase
from bot.parser.syntax import Grammar, Syntax
from bot.parser.wordlists import has_prose
from bot.settings.schema import Job
from bot.text import plain

MAX_LENGTH = 65_536  # GitHub's own limit
MAX_COMMANDS = 20
MAX_NAMES = 100  # of findings, labels and tests, which are stored as typed
MAX_NAME_LENGTH = 300
HINT_NAMES = 5
HINT_NAME_LENGTH = 60

_PLAIN_FORMS = (
    {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}  # full-width ASCII
    | str.maketrans("【〔「】〕」、。‐‑‒–—−“”‘’", "[[[]]],.------\"\"''")
    | dict.fromkeys(map(ord, "\t\v\x85\xa0\u1680\u2028\u2029\u202f\u205f\u2060\u3000\ufeff"), " ")
    | dict.fromkeys(range(0x2000, 0x2010), " ")
)
_EMPHASIS = re.compile(r"(?<![\s\[,])\*+|\*++(?![\s\],]|$)")  # a star that stands alone is a word
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\beg)[.!?…][)_]*(?= |$)", re.IGNORECASE)
_NEW_SENTENCE = re.compile(r"""[\s_)\]"']*[.!?…]""")
_CLAUSE_END = tuple(",;:-)")
_LOOK_BEHIND = 400


@dataclass
class _Passage:
    """Commands with no prose between them, and the text around them on their line."""

    before: str
    commands: list[Command]
    after: str
    doubtful: bool


def mentions(body: str, bot_names: Sequence[str]) -> bool:
    """False if `parse` is sure to find nothing."""
    lowered = body.lower()
    return any(f"{at}{name.lower()}" in lowered for name in bot_names for at in "@＠")


def parse(
    body: str, bot_names: Sequence[str], jobs: Sequence[Job], syntaxes: Sequence[Syntax]
) -> list[Command]:
    """The comment's commands in order, then at most one hint. Nothing means that it is to be ignored."""
    if not mentions(body, bot_names):
        return []
    if len(body) > MAX_LENGTH:
        return [Command("hint", mistake="too-long")]
    try:
        text = _EMPHASIS.sub("", own_words(body).translate(_PLAIN_FORMS))
    except TooIntricate:
        return [Command("hint", mistake="too-long")]
    grammar = Grammar(syntaxes, JobNames(jobs))
    arguments = {syntax.verb: syntax.argument for syntax in syntaxes}
    found = [command for passage in _passages(text, bot_names, grammar) for command in _meaning(passage)]
    hints = [command for command in found if command.verb == "hint"]
    commands = [command for command in found if command.verb != "hint"]
    if any(hint.mistake == "unknown-job" for hint in hints):
        commands = [command for command in commands if not arguments[command.verb].startswith("jobs")]
        hints = [_one_correction(found, arguments, grammar.jobs)]
    commands = _merged(commands, arguments, grammar.jobs)
    as_typed = [
        name for each in commands if not arguments[each.verb].startswith("jobs") for name in each.names
    ]
    too_long = any(len(name) > MAX_NAME_LENGTH for name in as_typed)
    if len(commands) > MAX_COMMANDS or len(as_typed) > MAX_NAMES or too_long:
        return [Command("hint", mistake="too-many")]
    return commands + [replace(hint, names=_short(hint.names)) for hint in hints[:1]]


def _one_correction(found: list[Command], arguments: Mapping[str, str], jobs: JobNames) -> Command:
    """The hint for a comment with unknown jobs. Its example has all the commands that were rejected."""
    hints = [each for each in found if each.mistake == "unknown-job"]
    rejected = [
        each
        for each in found
        if each.mistake == "unknown-job" or (each.verb != "hint" and arguments[each.verb].startswith("jobs"))
    ]
    examples = []
    for are_hints, neighbours in groupby(rejected, lambda each: each.verb == "hint"):
        if are_hints:
            examples += [hint.example for hint in neighbours]
        else:
            valid = _merged(list(neighbours), arguments, jobs)
            examples += [str(replace(each, reason=each.reason and "REASON")) for each in valid]
    # A reason takes the rest of the line, so only one command can have one, and it goes last.
    with_reason = [each for each in examples if each.endswith("REASON")]
    examples = [each for each in dict.fromkeys(examples) if each not in with_reason][:MAX_COMMANDS]
    corrections = tuple(dict.fromkeys(name for hint in hints for name in hint.corrections))
    return Command(
        "hint",
        names=tuple(name for hint in hints for name in hint.names),
        mistake="unknown-job",
        suggestion=next(iter(corrections), None),
        corrections=corrections,
        example=" and ".join(examples + with_reason[:1]),
    )


def _mention(bot_names: Sequence[str]) -> re.Pattern[str]:
    name = rf"@(?:{'|'.join(map(re.escape, bot_names))})(?:\[bot\]{LINKED}?)?+"
    return re.compile(
        rf"\[{name}\]{LINKED}|(?<![a-z0-9/@=`{OMITTED}]){name}(?![a-z0-9@-]|[_/.][a-z0-9])",
        re.IGNORECASE | re.ASCII,
    )


def _passages(text: str, bot_names: Sequence[str], grammar: Grammar) -> list[_Passage]:
    before, *segments = _mention(bot_names).split(text)
    passages: list[_Passage] = []
    adjoining = False
    for segment in segments:
        phrase = read_phrase(segment, grammar)
        if not phrase:
            before = (before + segment)[-_LOOK_BEHIND:]
            adjoining = False
            continue
        # A reason is prose too: "Just write @bot override [a] and say why" is an explanation.
        after = rest_of_line(segment, phrase.end) or phrase.commands[-1].reason
        if adjoining:
            passages[-1].commands += phrase.commands
            passages[-1].after = after
        else:
            line = before[-_LOOK_BEHIND:].rpartition("\n")[2]
            passages.append(_Passage(line, phrase.commands, after, phrase.doubtful))
        before = segment[phrase.end :]
        adjoining = "\n" not in before and not has_prose(after)
    return passages


def _meaning(passage: _Passage) -> list[Command]:
    if not _in_mid_sentence(passage.before, passage.after):
        return passage.commands
    first = passage.commands[0]
    meant = first.example if first.verb == "hint" else str(replace(first, reason=first.reason and "REASON"))
    return [] if passage.doubtful else [Command("hint", mistake="mid-sentence", example=meant)]


def _in_mid_sentence(before: str, after: str) -> bool:
    if not has_prose(after):
        return False
    lead = _SENTENCE_END.split(before)[-1]
    if not has_prose(lead):
        return False
    # "Flaky, @bot run ci [a]. Sorry." is a request. "Just say @bot run ci [a]. It works." is not.
    return not (lead.rstrip(" _").endswith(_CLAUSE_END) and _NEW_SENTENCE.match(after))


def _merged(commands: list[Command], arguments: Mapping[str, str], jobs: JobNames) -> list[Command]:
    """Neighbours that differ only in their lists become one. The order of labels has a meaning."""
    merged: list[Command] = []
    for _, alike in groupby(commands, lambda command: (command.verb, command.excluded, command.reason)):
        group = list(alike)
        merged += group if arguments[group[0].verb] == "labels" else _merged_group(group, jobs)
    return merged


def _merged_group(group: list[Command], jobs: JobNames) -> Iterator[Command]:
    scopes = dict.fromkeys(command.scope for command in group)
    names = tuple(dict.fromkeys(name for command in group for name in command.names))
    groups = tuple(dict.fromkeys(name for command in group for name in command.groups))
    for scope in scopes:
        if scope == "named":
            # `all` leaves out optional and skipped jobs, so those that are named beside it still count.
            if "all" not in scopes or jobs.beyond_all.intersection(jobs.expand([*names, *groups])):
                yield replace(group[0], scope=scope, names=names, groups=groups)
        elif scope == "all" or "all" not in scopes:
            yield replace(group[0], scope=scope, names=(), groups=())


def _short(names: Sequence[str]) -> tuple[str, ...]:
    return tuple(plain(name, HINT_NAME_LENGTH) or "…" for name in list(dict.fromkeys(names))[:HINT_NAMES])
