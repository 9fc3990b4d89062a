"""What every reader returns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from bot.dependencies.ranges import Range, lies_below
from bot.dependencies.versions import Scheme

LONGEST_TEXT = 300  # of a name or a version; what is longer is no pin
_SYNONYMS = {"nodejs": "node", "golang": "go"}


@dataclass(frozen=True, slots=True)
class Pin:
    name: str
    version: str  # as it is shown
    admits: Range | None  # None for a branch, a URL or whatever else has no order
    scheme: Scheme = "generic"
    scope: str = ""  # tells one name's pins apart: a marker, a section, a job, a build stage
    source: str = ""  # where the version counts: the same name from elsewhere is another dependency
    literal: str = ""  # what is really pinned, where `version` only describes it: a digest, a whole tag
    variable: str = ""  # the variable that gave the version; it is a pin of its own
    transitive: bool = False
    nested: bool = False  # another package's own copy, even if the project also asks for that name
    guessed: bool = False  # found by its look and not its place, so it could be the project's own version
    ecosystem: str = ""  # where `scheme` does not tell: the image `redis` is not the chart `redis`

    @classmethod
    def awaiting(cls, name: str, variable: str, scheme: Scheme, scope: str = "") -> "Pin":
        """Returns a pin whose version is in a variable that another file sets."""
        return cls(name, f"${variable}", None, scheme, scope, variable=variable)

    @property
    def is_awaiting(self) -> bool:
        return bool(self.variable) and self.version == f"${self.variable}"

    @property
    def key(self) -> str:
        """Returns a key that is equal for all spellings of the name, within one source."""
        return f"{self.plain_name} {self.source}"

    @property
    def plain_name(self) -> str:
        name = self.name.lower()
        if self.scheme == "python":
            name = re.sub(r"[-_.]+", "-", name)
        elif self.scheme == "go":
            name = re.sub(r"[/.]v\d{1,4}$", "", name)  # lib/v3 follows lib/v2
        return _SYNONYMS.get(name, name)

    @property
    def value(self) -> tuple[str, Range | None]:
        return (self.literal, None) if self.literal else (self.version, self.admits)


def overridden(direct: Sequence[Pin], overrides: Sequence[Pin]) -> list[Pin]:
    """Returns both lists, without the direct pins that an override lowers or takes from another source."""
    forced = {pin.name: pin for pin in overrides}

    def is_replaced(pin: Pin) -> bool:
        other = forced.get(pin.name, pin)
        return other.source != pin.source or lies_below(other.admits, pin.admits, pin.scheme)

    return [*(pin for pin in direct if not is_replaced(pin)), *overrides]
