"""The operator's own patterns."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import re2  # type: ignore[import-untyped]

from bot.dependencies import ranges
from bot.dependencies.pins import Pin
from bot.settings.schema import PinPattern


def read(text: str, patterns: Iterable[PinPattern]) -> Iterator[Pin]:
    for pattern in patterns:
        for match in _compiled(pattern.regex).finditer(text):
            groups = match.groupdict()
            name = groups.get("name") or pattern.name
            version = groups["version"]
            if name and version:
                yield Pin(name, version, ranges.exactly(version))


@cache
def _compiled(regex: str) -> Any:
    """Compiles an operator's pattern, with RE2 if it can.

    RE2 never backtracks over a pull request's text, but has no look-around or back-references.
    """
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(f"(?m){regex}", options)
    except re2.error:
        return re.compile(regex, re.M)
