"""Makefiles: version variables, and recipes as shell."""

import re
from collections.abc import Iterator

from bot.dependencies.pins import Pin
from bot.dependencies.readers import shell

_ASSIGNMENT = re.compile(r"(?:(?:export|override) ++)?(\w++)[ \t]*+[:?]{0,2}=([^#]*+)")
_TARGET = re.compile(r"([^\s:=#]++)[^:=#]*+:")
_REFERENCE = re.compile(r"\$\((\w++)\)")


def read(text: str) -> Iterator[Pin]:
    script = shell.Script()
    target = ""
    for line in shell.logical_lines(_REFERENCE.sub(r"${\1}", text)):
        if match := _ASSIGNMENT.match(line.lstrip(" ")):
            yield from script.command([match[1] + "=" + match[2].strip().strip("\"'")], "")
        elif line.startswith("\t"):
            yield from script.run(line.lstrip("\t @+-"), target)
        elif match := _TARGET.match(line):
            target = match[1]
    yield from script.variables.pins()
