"""CMake: FetchContent, ExternalProject, CPM, downloads and version variables.

`find_package` and `cmake_minimum_required` state minimums, and `project` the project's own version.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise

from bot.dependencies import ranges
from bot.dependencies.pins import Pin
from bot.dependencies.readers import references, variables
from bot.dependencies.readers.documents import MOST_DEPTH, TOO_DEEP, Unreadable

_TOKEN = re.compile(
    r"""\#?\[(?P<level>={0,20})\[.*?(?:\](?P=level)\]|\Z) | \#[^\n]*+
    | "(?P<quoted>(?:[^"\\]|\\.)*+)"? | (?P<word>[()] | (?:[^\s()#"\\]|\\.)++)""",
    re.X | re.S,
)
_REFERENCE = re.compile(r"\$\{(?P<braced>[\w.+-]{1,100}+)\}")
_SHORTHAND = re.compile(r"(?:gh|gl|bb):([\w./-]++)(?:@([^#]++))?(?:#(.+))?")


def read(text: str) -> Iterator[Pin]:
    known = variables.Variables(_REFERENCE)
    projects = set[str]()
    for command, arguments in _commands(text):
        if command == "project" and len(projects) < 10:
            projects.add(known.expand(arguments[0]))
        elif command in ("set", "set_ifndef") and len(arguments) > 1:
            known.assign(arguments[0], arguments[1])
            if references.is_download(arguments[1]):
                yield from known.read(arguments[1:2], _downloads)
        elif command not in ("message", "if", "elseif", "find_package", "string"):
            yield from known.read(arguments, partial(_declared, command))
    for pin in known.pins():
        own = any(variables.is_named_after(pin.name, project) for project in projects)
        if not own and not pin.name.upper().startswith(("CMAKE_", "CPACK_")):
            yield pin


def _commands(text: str) -> Iterator[tuple[str, list[str]]]:
    command = ""
    depth = 0
    arguments: list[str] = []
    for token in _TOKEN.finditer(text):
        word = token["word"]
        if word in ("(", ")"):
            depth += 1 if word == "(" else -1
            if depth > MOST_DEPTH:
                raise Unreadable(TOO_DEEP)
            if depth < 0:
                break
            if depth == 0 and arguments:
                yield command, arguments
                arguments = []
        elif word and not depth:
            command = word.lower()
        elif depth and (word or token["quoted"] is not None):
            arguments.append(word or token["quoted"])
    if depth:
        raise Unreadable("its parentheses do not match")


def _declared(command: str, arguments: list[str]) -> list[Pin]:
    after = dict(pairwise(arguments))
    name = after.get("NAME") or after.get("PROJ") or arguments[0]
    repository = after.get("GIT_REPOSITORY") or after.get("GITHUB_REPOSITORY") or ""
    version = after.get("GIT_TAG") or (after.get("VERSION") if command.startswith("cpm") else None)
    if command.startswith("cpm") and (short := _SHORTHAND.fullmatch(arguments[0])):
        name = short[1].rpartition("/")[2]
        version = short[2] or short[3]
    if version:
        return [Pin(name, version, ranges.exactly(version), scope=repository)]
    if command == "file" and "DOWNLOAD" in after:
        return references.in_url(after["DOWNLOAD"])
    downloads = _downloads(arguments)
    if "URL" in after and downloads:
        return [replace(downloads[0], name=name, scope="", guessed=False)]
    return downloads


def _downloads(words: list[str]) -> list[Pin]:
    return [pin for word in words if references.is_download(word) for pin in references.in_url(word)]
