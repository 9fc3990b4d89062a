"""How a command is written. The commands themselves are listed in `core/commands`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

from bot.parser.markdown import LINKED
from bot.parser.namelists import JobNames
from bot.parser.wordlists import one_slip_apart

Argument = Literal["none", "jobs", "jobs and reason", "findings", "labels", "tests", "tests and reason"]


@dataclass(frozen=True)
class Syntax:
    verb: str
    phrases: tuple[str, ...]  # the first is the one that the bot teaches
    argument: Argument = "none"
    guesses: tuple[str, ...] = ()  # what people write instead, or tell other bots; these get a hint
    takes_failed: bool = False  # `[failed]` is a list of jobs
    unconditional: bool = False  # with a condition, a list or a question mark it gets a hint
    on_one_line: bool = False  # its last word on the next line begins a new sentence

    @property
    def phrase(self) -> str:
        return self.phrases[0]

    @property
    def takes_jobs(self) -> bool:
        return self.argument in ("jobs", "jobs and reason")


class Grammar:
    """The commands and jobs of one repository."""

    def __init__(self, syntaxes: Sequence[Syntax], jobs: JobNames) -> None:
        self.syntaxes = [syntax for syntax in syntaxes if syntax.phrases]
        self.jobs = jobs
        # One phrase may begin with another.
        self._longest_first = sorted(self.syntaxes, key=lambda syntax: -len(syntax.phrase))
        groups = "|".join(f"({_pattern(syntax)})" for syntax in self._longest_first)
        self._phrases = re.compile(rf"(?:{groups})(?![^\W_]|[-/']\w)", re.IGNORECASE)

    def match(self, text: str, start: int) -> tuple[Syntax, int] | None:
        """Returns the command whose phrase stands here, and where the phrase ends."""
        found = self._phrases.match(text, start)
        return (self._longest_first[found.lastindex - 1], found.end()) if found and found.lastindex else None

    def of_verb(self, verb: str) -> Syntax | None:
        return next((syntax for syntax in self.syntaxes if syntax.verb == verb), None)

    def guess(self, word: str) -> Syntax | None:
        """Returns the command that somebody who began with this word is probably after."""
        guessed = [syntax for syntax in self.syntaxes if word in syntax.guesses]
        # One slip from a short label verb is an everyday word: "and", "ad", "updated".
        slipped = [
            syntax
            for syntax in self.syntaxes
            if (first := syntax.phrase.split()[0]) == word
            or (syntax.argument != "labels" and one_slip_apart(word, first))
        ]
        return next(iter(guessed + slipped), None)


@cache
def _pattern(syntax: Syntax) -> str:
    gap = "[ _]+" if syntax.on_one_line else r"[\s_]+"
    spellings = "|".join(gap.join(map(re.escape, phrase.split())) for phrase in syntax.phrases)
    return f"(?:{spellings})" + {
        "findings": r"s?(?: +(?:of|for))?",
        "labels": rf"(?: +labels?)?(?= *\[(?![^\[\]]{{0,400}}+\]{LINKED}))",
    }.get(syntax.argument, "")
