"""Parsing files that anyone may have written: each parser ends soon, with a value or `Unreadable`."""

import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from bot.text import NotText, decode, decode_stream

MOST_DEPTH = 100
TOO_DEEP = "it is nested too deeply"
_CONFLICT = re.compile(r"^<{7} ", re.M)
_KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
_DEEP_TOML_KEY = re.compile(rf"(?:^|[{{,])[ \t]*+\[{{0,2}}(?:[ \t]*+{_KEY_PART}[ \t]*+\.){{30}}", re.M)


class Unreadable(Exception):
    """The message completes "could not verify this file:"."""


def searchable_text(content: bytes) -> str:
    """Returns text in which to look for ASCII words, even if the file is binary or in another encoding."""
    return "".join(decode_stream([content])).replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")


def manifest_text(content: bytes) -> str:
    """Returns the text for a reader. Raises `Unreadable` for a binary file or a merge conflict."""
    try:
        text = decode(content, "replace")  # names and versions are ASCII, whatever the comments are in
    except NotText as error:
        raise Unreadable(str(error)) from None
    text = text.replace("\xa0", " ").removesuffix("\x1a")
    if _CONFLICT.search(text) and "\n>>>>>>> " in text:
        raise Unreadable("it holds an unresolved merge conflict")
    return text


def load_json(text: str) -> dict[str, Any]:
    try:
        document = json.loads(text)
    except RecursionError as error:
        raise Unreadable(TOO_DEEP) from error
    except ValueError as error:
        raise Unreadable(f"it is not valid JSON: {error}") from error
    if not isinstance(document, dict):
        raise Unreadable("it is not a JSON object")
    return document


def load_toml(text: str) -> dict[str, Any]:
    if _DEEP_TOML_KEY.search(text):  # tomllib takes quadratic time and memory over a long dotted key
        raise Unreadable(TOO_DEEP)
    try:
        return tomllib.loads(text)
    except RecursionError as error:
        raise Unreadable(TOO_DEEP) from error
    except ValueError as error:
        raise Unreadable(f"it is not valid TOML: {error}") from error


def table(value: Any, *keys: str) -> dict[str, Any]:
    """Returns the mapping at `keys`, or an empty one: a valid document can have any shape."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def string(value: Any) -> str:
    return value if isinstance(value, str) else ""


def strings(value: Any) -> Iterator[str]:
    return (item for item in items(value) if isinstance(item, str))
