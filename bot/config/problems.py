"""What is wrong with a configuration."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from bot.text import plain


@dataclass(frozen=True)
class Problem:
    file: Path
    line: int | None  # None where the file as a whole is at fault
    key: str
    message: str  # what is wrong; how to fix it

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else str(self.file)
        return plain(": ".join(part for part in (place, self.key, self.message) if part), 1000)


class ConfigError(Exception):
    """Every problem that was found, one a line."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = sorted(dict.fromkeys(problems), key=lambda each: (str(each.file), each.line or 0))
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


def nearest(word: str, choices: Iterable[str]) -> str | None:
    return next(iter(get_close_matches(word.lower(), list(choices), n=1)), None)


def key_name(key: tuple[str | int, ...]) -> str:
    """Words a key, such as `github.token` or `triage.rules[0].cause`."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{_without_secret(step)}" for step in key)
    return "".join(steps).removeprefix(".")


def looks_random(word: str) -> bool:
    """Whether the word is more like a token than like a name that somebody chose."""
    runs = re.findall(r"[A-Za-z0-9]{8,}", word)
    return any(len(run) >= 24 or not (run.isalpha() or run.isdigit()) for run in runs)


def _without_secret(step: str) -> str:
    if "://" in step:
        return re.sub(r"(?s)(?<=://).*@|[?#].*", "", step)
    if re.fullmatch(r"@?[\w.-]{1,39}/[\w.-]+", step):  # a repository
        return step
    name = re.sub(r"(?s)([:=\s]).+", r"\1…", step)  # `token:value`, with its space forgotten, is one key
    return "…" if looks_random(name) else name
