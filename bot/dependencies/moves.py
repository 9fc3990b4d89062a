"""Pairing the pins of two versions of a file. Names and scopes pair them, never positions."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from bot.dependencies import platforms, ranges, versions
from bot.dependencies.pins import Pin
from bot.dependencies.report import Verdict


@dataclass(frozen=True)
class Move:
    old: Pin
    new: Pin
    verdict: Verdict
    base_moved: bool = False

    @property
    def labels(self) -> tuple[str, str]:
        if self.old.version == self.new.version:
            return self.old.literal or self.old.version, self.new.literal or self.new.version
        return self.old.version, self.new.version

    @property
    def evidence(self) -> str:
        old, new = self.labels
        if self.old.source != self.new.source:
            return f"it now comes from {self.new.source or 'its usual source'}, which counts its own versions"
        if self.verdict == "unknown":
            return f"{old} and {new} have no known order"
        if self.verdict == "upgrade":
            return f"{new} is higher than {old}"
        admits = self.new.admits
        exact = new == self.new.literal or (admits and admits.low == admits.high == new)
        return f"{new} is lower than {old}" if exact else f"all that {new} admits is lower than {old}"


def merged(forked: Sequence[Pin], base: Sequence[Pin], head: Sequence[Pin]) -> list[Move]:
    """Returns how a merge would move the base's pins. Those that the head left as they were stay."""
    at_fork = _group(forked, _name)
    at_base = _group(base, _name)
    found = list(_changed_sources(forked, base, head))
    for name, pins in _group(head, _name).items():
        dropped, added = _difference(at_fork[name], pins)
        if not added:
            continue
        superseded, arrived = _difference(at_fork[name], at_base[name])
        if not superseded and not arrived:
            found += between(at_base[name], pins)
            continue
        # Both sides changed this name: leave out what only the base changed, and what only it added.
        outdated = {(pin.scope, pin.value) for pin in superseded}
        ours = {(pin.scope, pin.value) for pin in added}
        kept = [
            pin for pin in pins if (pin.scope, pin.value) in ours or (pin.scope, pin.value) not in outdated
        ]
        scopes = {pin.scope for pin in (*dropped, *added)}
        theirs = at_base[name]
        if len(theirs) > 1:
            theirs = [pin for pin in theirs if pin.scope in scopes]
        contested = {pin.value for pin in arrived}
        found += (replace(move, base_moved=move.old.value in contested) for move in between(theirs, kept))
    return found


def _changed_sources(forked: Sequence[Pin], base: Sequence[Pin], head: Sequence[Pin]) -> Iterator[Move]:
    """Yields a move for each name that a fork or an alias takes over."""
    if not any(pin.source for pin in (*base, *head)):
        return
    known = {pin.key for pin in (*forked, *base)}
    kept = {pin.key for pin in head}
    replaced = {pin.plain_name: pin for pin in base if pin.key not in kept}
    for pin in head:
        if pin.key not in known and (old := replaced.pop(pin.plain_name, None)):
            yield Move(old, pin, "unknown")


def between(old: Sequence[Pin], new: Sequence[Pin]) -> Iterator[Move]:
    """Yields the moves among the pins of one name."""
    for before, after in _pairs(old, new):
        scheme = after.scheme if after.scheme == before.scheme else "generic"
        if order := platforms.compare(before.literal, after.literal):
            yield Move(before, after, "downgrade" if order > 0 else "upgrade")
        elif before.variable and before.variable == after.variable:
            continue
        elif verdict := ranges.direction(before.admits, after.admits, scheme):
            yield Move(before, after, verdict)


def _pairs(old: Sequence[Pin], new: Sequence[Pin]) -> Iterator[tuple[Pin, Pin]]:
    dropped, added = _difference(old, new)
    if not dropped or not added:
        return
    height = _height(added[0].scheme)
    dropped_in = _group(dropped, _scope)
    added_in = _group(added, _scope)
    for scope in [scope for scope in added_in if scope in dropped_in]:
        before = sorted(dropped_in.pop(scope), key=height)
        after = sorted(added_in.pop(scope), key=height)
        if len(before) == len(after):
            yield from zip(before, after, strict=True)
        elif height(after[-1]) >= height(before[-1]):
            yield before[-1], after[-1]
        else:  # pins were split or merged: a downgrade only if it is one however they pair
            yield before[0], after[-1]
    # Across scopes, only the highest version of all is sure to be the same dependency.
    highest_old = max(old, key=height)
    highest_new = max(new, key=height)
    if highest_old in dropped_in[highest_old.scope] and highest_new in added_in[highest_new.scope]:
        unpaired = [pin for pins in dropped_in.values() for pin in pins]
        went_down = height(highest_new) < height(highest_old)
        yield (min(unpaired, key=height) if went_down else highest_old), highest_new


def _difference(old: Sequence[Pin], new: Sequence[Pin]) -> tuple[list[Pin], list[Pin]]:
    """Returns what only `old` has and what only `new` has.

    A pin that changed its scope alone is in neither.
    """
    keys: tuple[Callable[[Pin], Hashable], ...] = (lambda pin: (pin.scope, pin.value), lambda pin: pin.value)
    for key in keys:
        only_old = _without(old, new, key)
        new = _without(new, old, key)
        old = only_old
    return list(old), list(new)


def _without(pins: Sequence[Pin], others: Sequence[Pin], key: Callable[[Pin], Hashable]) -> list[Pin]:
    unmatched = Counter(map(key, others))
    left = []
    for pin in pins:
        unmatched[key(pin)] -= 1
        if unmatched[key(pin)] < 0:
            left.append(pin)
    return left


def _height(scheme: versions.Scheme) -> Callable[[Pin], Any]:
    key = versions.sort_key(scheme)

    def height(pin: Pin) -> Any:
        version = (pin.admits.low or pin.admits.high or "") if pin.admits else ""
        return key(version if versions.parse(version) else "")

    return height


def _group(pins: Iterable[Pin], key: Callable[[Pin], str]) -> defaultdict[str, list[Pin]]:
    groups = defaultdict(list)
    for pin in pins:
        groups[key(pin)].append(pin)
    return groups


def _name(pin: Pin) -> str:
    return pin.key


def _scope(pin: Pin) -> str:
    return pin.scope
