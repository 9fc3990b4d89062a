"""pip's requirements and constraints files, and single requirements wherever they stand."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from packaging.requirements import InvalidRequirement, Requirement

from bot.dependencies import ranges
from bot.dependencies.pins import Pin
from bot.dependencies.readers import references
from bot.dependencies.readers.documents import Unreadable

_LONGEST = 1000
_LOOSE = re.compile(r"([A-Za-z0-9][\w.-]*+)\s*+(?:\[[^\]]*+\])?\s*+([=<>~!][^;]*+)(?:;(.*))?")
_PINNED = re.compile(r"(?:===?|~=|=)\s*([^,\s*=]+?)\.?\*?(?:=\S+)?")
_BROKEN = re.compile(r"[=<>!~\[\]]|[\w.-]++\s*+[=<>~!]++\s*+$|[\w.-]++\s*+\[[^\]]*+$")


def read(text: str) -> Iterator[Pin]:
    for line in re.sub(r"(?<!\S)#.*", "", text).replace("\\\n", " ").split("\n"):
        line = re.split(r"\s--?[a-zA-Z]", line.strip(), maxsplit=1)[0].strip()
        if _BROKEN.match(line) and not re.fullmatch(r"=+|~+|\[[^\]]*\]", line):
            raise Unreadable(f"{line[:60]!r} is not a requirement")
        yield from parse(re.sub(r"^(-e|--editable)[ =]+", "", line))


def parse_all(requirements: Iterable[str], scope: str = "") -> Iterator[Pin]:
    for requirement in requirements:
        yield from parse(requirement, scope)


def parse(text: str, scope: str = "") -> list[Pin]:
    """Returns the pin in one requirement, if it is one."""
    text = text.strip()
    if len(text) > _LONGEST or text.count("(") > 20:
        return []
    if "://" in text:
        return [replace(pin, scope=scope) for pin in references.in_url(text[text.find("://") :].split()[0])]
    try:
        requirement = Requirement(text)
    except InvalidRequirement:  # older pips took more, and `conda list` writes name=version=build
        loose = _LOOSE.fullmatch(text)
        return [pin(loose[1], loose[2].strip(), scope + (loose[3] or ""))] if loose else []
    return [pin(requirement.name, str(requirement.specifier), scope + str(requirement.marker or ""))]


def pin(name: str, spec: str, scope: str = "", bare: str = "==") -> Pin:
    """Returns a Python package's pin. It shows the bare version where the requirement names only one."""
    single = _PINNED.fullmatch(spec) if len(spec) < 200 else None
    if single:
        spec = re.sub(r"(?<=[\w*])=.*", "", spec)
    return Pin(
        name, single[1] if single else spec or "*", ranges.parse(spec, "python", bare), "python", scope
    )
