"""Reading the words after one mention: a command, an attempt at one, or neither."""

import re
from dataclasses import dataclass

from bot.model.commands import Command
from bot.parser.arguments import READERS, example
from bot.parser.markdown import BULLET, LINKED, OMITTED
from bot.parser.namelists import rest_of_line, skip
from bot.parser.syntax import Grammar, Syntax
from bot.parser.wordlists import FOREIGN_VERBS, STATEMENTS, WORD, fold, has_prose

_ADDRESS = re.compile(
    rf"(?:[\s,:;.!_{BULLET}-]|(?:please|pls|plz|kindly|(?:can|could|would) +you)\b)*+", re.IGNORECASE
)
_CONJUNCTION = re.compile(rf"(?:[\s,;.&_{BULLET}]|(?:and|then|also|please)\b)*+", re.IGNORECASE)
_LIST = re.compile(rf" *\[[^\[\]]{{0,400}}+(?!\]{LINKED})")
_CI_THEN_LIST = re.compile(r"(?:[\w'-]+ +){0,3}ci *\[", re.IGNORECASE)
_STATEMENT = re.compile(r" +(?:is|was|are|were|has|had|does|did|seems|looks|keeps)(?:n't)?\b", re.IGNORECASE)


@dataclass(frozen=True)
class Phrase:
    commands: list[Command]
    end: int  # where the text after them begins
    doubtful: bool = False  # it may not be meant as a command, so in mid-sentence this is plain prose


def read_phrase(text: str, grammar: Grammar) -> Phrase | None:
    """Returns what `text`, which follows a mention, begins with."""
    start = skip(_ADDRESS, text, 0)
    detached = any(mark in text[:start] for mark in "\n.!")
    phrase = _command(text, start, grammar) or _attempt(text, start, grammar)
    if not phrase:
        return None
    asks_little = phrase.doubtful or _argument(phrase, grammar) == "none"
    if asks_little and detached and has_prose(rest_of_line(text, phrase.end)):
        return None  # "Thanks @bot! Status looks good."
    commands = phrase.commands
    end = phrase.end
    while more := _further_command(text, end, grammar):
        commands += more.commands
        end = more.end
    return Phrase(commands, end, phrase.doubtful)


def _argument(phrase: Phrase, grammar: Grammar) -> str:
    syntax = grammar.of_verb(phrase.commands[0].verb)
    return syntax.argument if syntax else ""


def _further_command(text: str, end: int, grammar: Grammar) -> Phrase | None:
    """Returns a command that shares the mention of the one before it. It must not read as prose."""
    start = skip(_CONJUNCTION, text, end)
    match = grammar.match(text, start)
    more = _command(text, start, grammar)
    if not match or not more or more.commands[0].mistake in ("no-jobs", "conditional"):
        return None
    if match[0].argument in ("jobs and reason", "tests and reason") and not _LIST.match(text, match[1]):
        return None  # its reason would swallow any sentence that begins like it
    last = not has_prose(rest_of_line(text, more.end)) or grammar.match(
        text, skip(_CONJUNCTION, text, more.end)
    )
    same_sentence = not any(mark in text[end:start] for mark in "\n.")
    return more if last or (same_sentence and _argument(more, grammar) == "jobs") else None


def _command(text: str, start: int, grammar: Grammar) -> Phrase | None:
    if not (match := grammar.match(text, start)):
        return None
    syntax, end = match
    if syntax.argument in ("none", "jobs and reason", "tests", "tests and reason") and _STATEMENT.match(
        text, end
    ):
        return None
    commands, end = READERS[syntax.argument](syntax, text, end, grammar.jobs)
    return Phrase(commands, end, doubtful=commands[0].mistake == "conditional")


def _attempt(text: str, start: int, grammar: Grammar) -> Phrase | None:
    """Words that are no command, but were meant as one."""
    jobs = grammar.jobs
    run = grammar.of_verb("run")
    typed = WORD.findall(rest_of_line(text, start))
    named = tuple(dict.fromkeys(filter(None, map(jobs.resolve, typed))))
    if listed := _LIST.match(text, start):
        return Phrase([_unknown_verb(None, run, named)], listed.end(), doubtful=True)
    word = WORD.match(text, start)
    if not word or word[0].startswith((OMITTED, "@")) or _STATEMENT.match(text, word.end()):
        return None
    verb = fold(word[0].lstrip("/"))
    meant = grammar.guess(verb)
    if _LIST.match(text, word.end()) or _CI_THEN_LIST.match(text, start):
        return Phrase([_unknown_verb(word[0], meant, named)], word.end())
    following = WORD.findall(rest_of_line(text, word.end()))
    if verb in STATEMENTS:
        return None
    if not meant and (jobs.knows(verb) or verb == "ci" or following[:1] == ["ci"]):
        only_jobs = all(jobs.knows(name) or fold(name) in ("ci", "run", "please") for name in following)
        meant = run if only_jobs and (following or verb != "failed") else None
    if meant or verb in FOREIGN_VERBS or word[0].startswith("/"):
        return Phrase([_unknown_verb(word[0], meant, named)], word.end(), doubtful=True)
    return None


def _unknown_verb(word: str | None, meant: Syntax | None, jobs: tuple[str, ...]) -> Command:
    if meant and not meant.takes_failed:
        jobs = tuple(job for job in jobs if job != "failed")
    return Command(
        "hint",
        names=(word,) if word else (),
        mistake="unknown-verb",
        suggestion=meant.phrase if meant else None,
        example=example(meant, jobs) if meant else "",
    )
