"""Jenkinsfiles: images, variables and shell steps. Only their strings are read, not the Groovy around."""

import re
from collections.abc import Iterator

from bot.dependencies.pins import Pin
from bot.dependencies.readers import references, shell

_TOKEN = re.compile(
    r"""//[^\n]*+ | /\*.*?(?:\*/|\Z) | (?P<word>\w++)(?P<assigned>[ \t]*+=(?![=~]))?
    | (?P<quotes>"{3}|'{3})(?P<long>.*?)(?:(?P=quotes)|\Z)
    | "(?P<double>(?:[^"\\\n]|\\.)*+)"? | '(?P<single>(?:[^'\\\n]|\\.)*+)'?""",
    re.X | re.S,
)
_STEPS = {"sh", "bat", "script"}


def read(text: str) -> Iterator[Pin]:
    script = shell.Script()
    word = ""
    assigned = False
    stage = ""
    for token in _TOKEN.finditer(text):
        value = token["long"] or token["double"] or token["single"] or ""
        if value and assigned:
            yield from script.command([f"{word}={value}"], stage)
        elif value and word in _STEPS:
            yield from script.run(value.replace("\\$", "$"), stage)
        elif word == "image":
            yield from references.in_image(value, guessed=True)
        elif word == "stage":
            stage = value[:100]
        word = token["word"] or ""
        assigned = bool(token["assigned"])
    yield from script.variables.pins()
