"""Text from outside a configuration file: the environment and the files that it names."""

import re
from collections.abc import Mapping
from pathlib import Path

from bot.config.problems import looks_random
from bot.text import NotText, decode

_MAX_BYTES = 1 << 20
_REFERENCE = re.compile(r"\$\$\{|\$\{(?:([A-Za-z_][A-Za-z0-9_]*)\})?")


class Unreadable(Exception):
    """Says why, without the file's name or content."""


def read_text(path: Path) -> str:
    """Returns the text of a small file, with Unix line ends."""
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_BYTES + 1)
        if len(data) > _MAX_BYTES:
            raise Unreadable("it is larger than 1 MB")
        return decode(data)
    except OSError as error:
        raise Unreadable(error.strerror) from None
    except NotText as error:
        raise Unreadable(str(error)) from None
    except ValueError:
        raise Unreadable("its path holds a character that no path can have") from None


def substitute(text: str, environ: Mapping[str, str]) -> tuple[str, list[str]]:
    """Returns `text` with each ${NAME} filled in, and a message for each that could not be."""
    if re.fullmatch(r"\$[A-Z]+(?:_[A-Z0-9]+)+", text) or (text.startswith("$") and text[1:] in environ):
        return text, ["a variable needs braces; write ${NAME}"]
    faults = []

    def value_of(reference: re.Match[str]) -> str:
        if reference[0] == "$${":
            return "${"
        try:
            return _look_up(reference[1], environ)
        except Unreadable as error:
            faults.append(str(error))
            return ""

    return _REFERENCE.sub(value_of, text), faults


def _look_up(name: str | None, environ: Mapping[str, str]) -> str:
    if not name:
        raise Unreadable("a variable is written ${NAME}, with no default; for a literal ${ write $${")
    if value := environ.get(name, "").strip():
        return value
    if not (file := environ.get(f"{name}_FILE", "").strip()):
        if looks_random(name) and not name.isupper():
            raise Unreadable("this variable is not set; write its name between the braces, not its value")
        state = "empty" if name in environ else "not set"
        raise Unreadable(f"{name} is {state}; set it, or set {name}_FILE to a file that holds the value")
    try:
        value = read_text(Path(file)).strip()
    except Unreadable as error:
        raise Unreadable(f"cannot read the file that {name}_FILE names ({error}); check its path") from None
    if not value:
        raise Unreadable(f"the file that {name}_FILE names is empty; write the value into it")
    return value
