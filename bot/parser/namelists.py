"""Reading the list of jobs or findings that follows a verb."""

import re
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cache

from bot.parser.markdown import BULLET, LINKED, OMITTED
from bot.parser.wordlists import (
    COURTESIES,
    FUNCTION_WORDS,
    PROSE_OPENERS,
    WORD,
    fold,
    has_prose,
    one_slip_apart,
)
from bot.settings.schema import Job

_LEAD_IN = re.compile(rf"(?:[\s,:_{BULLET}-]|please\b)*+", re.IGNORECASE)
_BETWEEN_LISTS = re.compile(rf"(?:[\s,;&+_{BULLET}]|and\b)*+", re.IGNORECASE)
_BETWEEN_NAMES = re.compile(r"""[ ,;&+|"'\[\]]*+(?:/ +)?""")
_BRACKETS = re.compile(r"\[++([^\[\]]*+)\]++")
_OTHER_BRACKETS = re.compile(r"[({]([^(){}\n]*+)[)}]")
_NEXT_LINE_OF_OPEN_LIST = re.compile(r" *, *\n")
_ITEM = re.compile(rf"""[^\s,;&|"'{BULLET}]+""")
_NEXT_VERB = re.compile(r"[a-z]+ +ci(?![\w/-])|allow +[a-z]", re.IGNORECASE)
_LIST_FILLERS = ("and", "please", "+", "/", "-", "")
_LOOK_AHEAD = 400
SPECIAL_LISTS = ("all", "failed")
MOST_GUESSES = 20  # for one list, since each is compared with every name


@dataclass
class Proofread:
    """A list of jobs as it was probably meant."""

    names: list[str] = field(default_factory=list)  # the valid ones and the corrections, in order
    unknown: list[str] = field(default_factory=list)  # as typed
    corrections: list[str] = field(default_factory=list)
    is_whole: bool = True  # every mistake has a correction

    def add_mistake(self, typed: list[str], correction: str | None) -> None:
        """Records words that name nothing, and what they were probably meant to name."""
        self.unknown += typed
        if correction is None:
            self.is_whole = False
        else:
            self.names.append(correction)
            self.corrections.append(correction)


class Names:
    """The names that a list may contain. Any word can be the name of a finding."""

    def knows(self, word: str) -> bool:
        is_person = word.startswith("@") and "/" not in word
        return not (is_person or fold(word) in _LIST_FILLERS or _is_filler(word) or self.opens_prose(word))

    def opens_prose(self, word: str) -> bool:
        return fold(word) in PROSE_OPENERS or fold(word) in FUNCTION_WORDS

    def resembles(self, word: str) -> bool:
        return self.knows(word)

    def split(self, text: str) -> list[str]:
        items = (item.removesuffix("._").rstrip(".!?") or item for item in _ITEM.findall(text))
        return [item for item in items if self.knows(item) or fold(item) not in _LIST_FILLERS]


@cache
def _spellings(jobs: tuple[tuple[str, str, str], ...]) -> tuple[dict[str, str], dict[str, str]]:
    """Returns the jobs by their folded names, and by all that names them."""
    shared = Counter(fold(pipeline) for _, pipeline, _ in jobs)
    names = {fold(name): name for name, _, _ in jobs}
    return names, {
        **{fold(pipeline): name for name, pipeline, _ in jobs if shared[fold(pipeline)] == 1},
        **{fold(context): name for name, _, context in jobs},
        **names,
        "all": "all",
        "failed": "failed",
    }


class JobNames(Names):
    """Every way to name a job: its name, its context, a pipeline that no other job shares, or a group."""

    def __init__(self, jobs: Sequence[Job]) -> None:
        names, aliases = _spellings(tuple((job.name, job.pipeline, job.context) for job in jobs))
        self.beyond_all = {job.name for job in jobs if job.optional or job.paths or job.ignore_paths}
        self.groups: dict[str, list[str]] = {}
        for job in jobs:
            for group in job.groups:
                self.groups.setdefault(group, []).append(job.name)
        groups = {fold(group): group for group in self.groups}
        self._names = groups | names
        self._aliases = groups | aliases

    def expand(self, words: Sequence[str]) -> tuple[str, ...]:
        """Returns the jobs that these words name, each group's among them."""
        names = filter(None, map(self.resolve, words))
        return tuple(dict.fromkeys(job for name in names for job in self.groups.get(name, [name])))

    def stands_for_several(self, word: str) -> bool:
        return self.resolve(word) in (*SPECIAL_LISTS, *self.groups)

    def leading(self, text: str, start: int) -> tuple[list[str], int]:
        """Returns the known names that begin the text: the first, and those that follow a comma."""
        words: list[str] = []
        while (match := WORD.match(text, skip(_BETWEEN_NAMES, text, start))) and self.knows(match[0]):
            if words and "," not in text[start : match.start()]:
                break
            words.append(match[0])
            start = match.end()
        return words, start

    def resolve(self, word: str) -> str | None:
        return self._aliases.get(fold(word.lstrip(OMITTED)))

    def knows(self, word: str) -> bool:
        return self.resolve(word) is not None

    def resembles(self, word: str) -> bool:
        return "-" in fold(word) or self.nearly_knows(word)

    def nearly_knows(self, word: str) -> bool:
        folded = fold(word)
        return self.knows(word) or any(one_slip_apart(folded, name) for name in self._names)

    def opens_prose(self, word: str) -> bool:
        return fold(word) in PROSE_OPENERS

    def split(self, text: str) -> list[str]:
        words = []
        for part in text.split(","):
            whole = " ".join(part.split())  # a status context may contain spaces
            words += [whole] if self.knows(whole) else Names.split(self, part)
        return words

    def closest(self, word: str, special: Sequence[str] = SPECIAL_LISTS) -> str | None:
        """Returns the job, group or special list that an unknown word was most likely meant to name."""
        choices = self._names | {name: name for name in special}
        typed = fold(word).rsplit("/", 1)[-1]
        close = get_close_matches(typed, choices, n=1)
        partial = [name for name in self._names if len(typed) > 2 and typed in name]
        return next((choices[name] for name in close + partial), None)

    def proofread(self, words: Sequence[str], special: Sequence[str] = ()) -> Proofread:
        """Corrects each word that names nothing. Of `all` and `failed`, only the `special` ones may stand."""
        result = Proofread()
        waiting = deque(word.lstrip(OMITTED) for word in words)
        while waiting:
            word = waiting.popleft()
            name = self.resolve(word)
            if name in SPECIAL_LISTS and name not in special:
                result.add_mistake([word], None)
            elif waiting and (joined := self._joined(word, waiting[0])):
                result.add_mistake([word, waiting.popleft()], joined)
            elif name:
                result.names.append(name)
            else:
                is_worth_a_guess = len(result.unknown) < MOST_GUESSES
                result.add_mistake([word], self.closest(word, special) if is_worth_a_guess else None)
        return result

    def _joined(self, first: str, second: str) -> str | None:
        """Returns the job whose name was typed as these two words, unless each is a name by itself."""
        if self.knows(first) and self.knows(second):
            return None
        return self._names.get(fold(f"{first}-{second}"))


def read_list(text: str, start: int, names: Names) -> tuple[list[str], int]:
    """Returns the words listed from `start` on, known or not, and where the list ends."""
    words, end = _first_list(text, start, names)
    bulleted = BULLET in text[start : skip(_LEAD_IN, text, start)]
    while words and (more := _further_list(text, end, names, bulleted)):
        words += more[0]
        end = more[1]
    return words, end


def rest_of_line(text: str, start: int) -> str:
    return text[start : start + _LOOK_AHEAD].partition("\n")[0]


def skip(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start


def _is_filler(word: str) -> bool:
    return fold(word) in COURTESIES


def _first_list(text: str, start: int, names: Names) -> tuple[list[str], int]:
    at = skip(_LEAD_IN, text, start)
    on_later_line = "\n" in text[start:at]
    if match := _BRACKETS.match(text, at):
        words = names.split(match[1])
        end = match.end()
        if on_later_line and text.startswith(LINKED, end):
            return [], start
        return words, end
    match = _OTHER_BRACKETS.match(text, at)
    if match and any(map(names.knows, words := names.split(match[1]))):
        return words, match.end()
    if text[at - 1 : at] == "_" and text[at - 2 : at - 1] == " ":
        at -= 1  # a finding's name may begin with one
    words, end = _bare_list(text, at, names)
    if on_later_line and not text.startswith("[", at) and not _fills_line(text, words, end, names):
        return [], start
    return (words, end) if words else ([], start)


def _further_list(text: str, start: int, names: Names, bulleted: bool) -> tuple[list[str], int] | None:
    at = skip(_BETWEEN_LISTS, text, start)
    gap = text[start:at]
    if match := _BRACKETS.match(text, at):
        words = names.split(match[1])
        end = match.end()
        if text.startswith((LINKED, ":"), end):
            return None
        alone = not has_prose(rest_of_line(text, end).partition("[")[0])
        return (words, end) if "\n" not in gap or (alone and any(map(names.resembles, words))) else None
    if bulleted and BULLET in gap:
        words, end = _bare_list(text, at, names)
        return (words, end) if words and not has_prose(rest_of_line(text, end)) else None
    if "\n" not in gap and isinstance(names, JobNames):
        words, end = _bare_list(text, at, names)
        if _fills_line(text, words, end, names) and (
            text.startswith("[", at) or names.nearly_knows(words[0])
        ):
            return words, end
    return None


def _fills_line(text: str, words: list[str], end: int, names: Names) -> bool:
    return bool(words) and all(map(names.resembles, words)) and not has_prose(rest_of_line(text, end))


def _bare_list(text: str, start: int, names: Names) -> tuple[list[str], int]:
    """Returns a list that no bracket closes. It ends with its line, its sentence, or where prose begins."""
    words: list[str] = []
    at = end = start
    while match := WORD.match(text, skip(_BETWEEN_NAMES, text, at)):
        word = match[0]
        if _NEXT_VERB.match(text, match.start()) or (words and "[" in text[at : match.start()]):
            break
        if not names.knows(word) and (names.opens_prose(word) or word.startswith("@")):
            break
        at = match.end()
        if names.knows(word) or not _is_filler(word):
            words.append(word)
            end = at
            if not names.resembles(word) and not names.knows(f"{word}-{_next_word(text, at)}"):
                break
        elif fold(word) != "and" and not names.knows(_next_word(text, at)):
            break
        if text.startswith("[", start):
            at = skip(_NEXT_LINE_OF_OPEN_LIST, text, at)
    return words, end


def _next_word(text: str, start: int) -> str:
    match = WORD.match(text, skip(_BETWEEN_NAMES, text, start))
    return match[0] if match else ""
