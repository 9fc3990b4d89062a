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
    """Whether the text has the bot's name after an @. Without that, `parse` finds nothing."""
    lowered = body.lower()
    return any(f"{at}{name.lower()}" in lowered for name in bot_names for at in "@＠")


def parse(
    body: str, bot_names: Sequence[str], jobs: Sequence[Job], syntaxes: Sequence[Syntax]
) -> list[Command]:
    """Returns the comment's commands in order, then at most one hint. With neither, it is ignored."""
    if not mentions(body, bot_names):
        return []
    if len(body) > MAX_LENGTH:
        return [Command("hint", mistake="too-long")]
    try:
        text = _EMPHASIS.sub("", own_words(body).translate(_PLAIN_FORMS))
    except TooIntricate:
        return [Command("hint", mistake="too-long")]
    grammar = Grammar(syntaxes, JobNames(jobs))
    syntax_of = {syntax.verb: syntax for syntax in syntaxes}
    found = [command for passage in _passages(text, bot_names, grammar) for command in _meaning(passage)]
    hints = [command for command in found if command.verb == "hint"]
    commands = [command for command in found if command.verb != "hint"]
    if any(hint.mistake == "unknown-job" for hint in hints):
        commands = [command for command in commands if not syntax_of[command.verb].takes_jobs]
        hints = [_one_correction(found, syntax_of, grammar.jobs)]
    commands = _merged(commands, syntax_of, grammar.jobs)
    as_typed = [name for each in commands if not syntax_of[each.verb].takes_jobs for name in each.names]
    too_long = any(len(name) > MAX_NAME_LENGTH for name in as_typed)
    if len(commands) > MAX_COMMANDS or len(as_typed) > MAX_NAMES or too_long:
        return [Command("hint", mistake="too-many")]
    return commands + [replace(hint, names=_short(hint.names)) for hint in hints[:1]]


def _one_correction(found: list[Command], syntax_of: Mapping[str, Syntax], jobs: JobNames) -> Command:
    """Returns the hint for a comment with unknown jobs. Its example has all the rejected commands."""
    hints = [each for each in found if each.mistake == "unknown-job"]
    rejected = [
        each
        for each in found
        if each.mistake == "unknown-job" or (each.verb != "hint" and syntax_of[each.verb].takes_jobs)
    ]
    examples = []
    for are_hints, neighbours in groupby(rejected, lambda each: each.verb == "hint"):
        if are_hints:
            examples += [hint.example for hint in neighbours]
        else:
            valid = _merged(list(neighbours), syntax_of, jobs)
            examples += map(_as_example, valid)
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


def _as_example(command: Command) -> str:
    """Writes a command for a hint, with a placeholder for its reason."""
    return str(replace(command, reason="REASON" if command.reason else ""))


def _mention(bot_names: Sequence[str]) -> re.Pattern[str]:
    """Returns the pattern of a mention of the bot."""
    name = rf"@(?:{'|'.join(map(re.escape, bot_names))})(?:\[bot\]{LINKED}?)?+"
    return re.compile(
        rf"\[{name}\]{LINKED}|(?<![a-z0-9/@=`{OMITTED}]){name}(?![a-z0-9@-]|[_/.][a-z0-9])",
        re.IGNORECASE | re.ASCII,
    )


def _passages(text: str, bot_names: Sequence[str], grammar: Grammar) -> list[_Passage]:
    """Reads what follows each mention, and joins the commands that no prose divides."""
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
    """Returns a passage's commands. In the middle of a sentence they get at most a hint."""
    if not _in_mid_sentence(passage.before, passage.after):
        return passage.commands
    first = passage.commands[0]
    meant = first.example if first.verb == "hint" else _as_example(first)
    return [] if passage.doubtful else [Command("hint", mistake="mid-sentence", example=meant)]


def _in_mid_sentence(before: str, after: str) -> bool:
    """Whether a command with this text around it is being talked about, and not given."""
    if not has_prose(after):
        return False
    lead = _SENTENCE_END.split(before)[-1]
    if not has_prose(lead):
        return False
    # "Flaky, @bot run ci [a]. Sorry." is a request. "Just say @bot run ci [a]. It works." is not.
    return not (lead.rstrip(" _").endswith(_CLAUSE_END) and _NEW_SENTENCE.match(after))


def _merged(commands: list[Command], syntax_of: Mapping[str, Syntax], jobs: JobNames) -> list[Command]:
    """Joins neighbours that differ only in their lists. Label commands stay apart: their order matters."""
    merged: list[Command] = []
    for _, neighbours in groupby(commands, lambda command: (command.verb, command.excluded, command.reason)):
        alike = list(neighbours)
        is_about_labels = syntax_of[alike[0].verb].argument == "labels"
        merged += alike if is_about_labels else _one_for_each_scope(alike, jobs)
    return merged


def _one_for_each_scope(alike: list[Command], jobs: JobNames) -> Iterator[Command]:
    """Joins commands of one verb into one for each scope, without those that `all` covers."""
    scopes = dict.fromkeys(command.scope for command in alike)
    names = tuple(dict.fromkeys(name for command in alike for name in command.names))
    groups = tuple(dict.fromkeys(name for command in alike for name in command.groups))
    for scope in scopes:
        if scope == "named":
            # `all` leaves out optional and skipped jobs, so those that are named beside it still count.
            if "all" not in scopes or jobs.beyond_all.intersection(jobs.expand([*names, *groups])):
                yield replace(alike[0], scope=scope, names=names, groups=groups)
        elif scope == "all" or "all" not in scopes:
            yield replace(alike[0], scope=scope, names=(), groups=())


def _short(names: Sequence[str]) -> tuple[str, ...]:
    """Returns the first few names, cut to a length that suits a hint."""
    return tuple(plain(name, HINT_NAME_LENGTH) or "…" for name in list(dict.fromkeys(names))[:HINT_NAMES])
