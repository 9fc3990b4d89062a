"""Variables that one changed file sets and another uses."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from bot.dependencies import moves
from bot.dependencies.moves import Move
from bot.dependencies.pins import Pin


class Bindings:
    """What the changed files, at one commit, give to each variable and fetch with it."""

    def __init__(self, pins: Iterable[Pin]) -> None:
        self._values: defaultdict[tuple[str, str], set[Pin]] = defaultdict(set)
        self._groups: defaultdict[str, set[str]] = defaultdict(set)
        for pin in pins:
            if not pin.is_awaiting:
                self._values[pin.name, pin.scheme].add(replace(pin, scope=""))
            for variable in re.findall(r"[\w.-]++", pin.variable) if ":" in pin.name else ():
                self._groups[variable].add(pin.name.partition(":")[0])

    def resolved(self, pin: Pin) -> Pin:
        """Returns the pin with its variable's version, if that has just one."""
        values = self._values[pin.variable, pin.scheme] if pin.is_awaiting else set()
        if len(values) != 1:
            return pin
        [value] = values
        return replace(pin, version=value.version, admits=value.admits)

    def groups(self, variable: str) -> set[str]:
        """Returns the Maven groups whose artifacts take their version from it."""
        return self._groups[variable]


def depends_on_bindings(move: Move) -> bool:
    lowers_variable = move.verdict == "downgrade" and move.new.scheme == "maven" and ":" not in move.new.name
    return lowers_variable or move.old.is_awaiting or move.new.is_awaiting


def rejudged(move: Move, before: Bindings, after: Bindings) -> Move | None:
    if move.old.is_awaiting or move.new.is_awaiting:
        return next(moves.between([before.resolved(move.old)], [after.resolved(move.new)]), None)
    old = before.groups(move.old.name)
    new = after.groups(move.new.name)
    if old and new and old.isdisjoint(new):  # a library gave way to its successor, and the variable stayed
        return Move(move.old, replace(move.new, source=min(new)), "unknown")
    return move
