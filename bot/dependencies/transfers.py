"""Following a pin that leaves one file and arrives in another."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from bot.dependencies import moves
from bot.dependencies.moves import Move
from bot.dependencies.pins import Pin

# Each pin of a name that leaves is compared with each file in which that name arrives.
_MOST_FILES = 50
_MOST_PINS = 20  # of one name in one file


@dataclass(frozen=True, eq=False)
class Exchange:
    """The pins that a change takes out of one file, or those that it brings in."""

    path: str
    pins: Sequence[Pin]
    whole_file: bool  # the file is removed, or new
    is_lock: bool

    @property
    def folder(self) -> str:
        return posixpath.join(posixpath.dirname(self.path), "")


def only_in(pins: Sequence[Pin], others: Sequence[Pin]) -> list[Pin]:
    """Returns the pins whose names have no upper limit in `others`, the same file at another commit."""
    held = {pin.key for pin in others if not pin.admits or pin.admits.high}
    same = {(pin.key, pin.value) for pin in others}
    return [
        pin
        for pin in pins
        if pin.key not in held
        and (pin.key, pin.value) not in same
        and pin.version != "*"
        and not pin.is_awaiting
    ]


def follow(departures: Sequence[Exchange], arrivals: Sequence[Exchange]) -> Iterator[tuple[str, str, Move]]:
    """Yields each move between files, after the path that the pin left and the one at which it arrived."""
    left = _by_name(departures)
    came = _by_name(arrivals)
    for name, destinations in came.items():
        sources = list(left[name].items())[:_MOST_FILES]
        # A version that arrives somewhere as it was has not moved, whatever else is new.
        kept = {pin.value for pins in destinations.values() for pin in pins}
        for destination, new in destinations.items():
            related = [
                (source, pins[:_MOST_PINS]) for source, pins in sources if _are_related(source, destination)
            ]
            old = {replace(pin, scope=""): exchange.path for exchange, pins in related for pin in pins}
            if kept.isdisjoint(pin.value for pin in old):
                for move in moves.between(list(old), [replace(pin, scope="") for pin in new]):
                    yield old[move.old], destination.path, move


def _by_name(exchanges: Sequence[Exchange]) -> defaultdict[tuple[str, ...], dict[Exchange, list[Pin]]]:
    found: defaultdict[tuple[str, ...], dict[Exchange, list[Pin]]] = defaultdict(dict)
    for exchange in exchanges:
        for pin in exchange.pins:
            found[pin.key, pin.scheme, pin.ecosystem].setdefault(exchange, []).append(pin)
    return found


def _are_related(source: Exchange, destination: Exchange) -> bool:
    """Whether the second file could be taking over from the first, and not just use the same thing."""
    if source.path == destination.path:
        return False
    if source.is_lock or destination.is_lock:
        return source.folder == destination.folder
    if source.folder.startswith(destination.folder) or destination.folder.startswith(source.folder):
        return True
    # One package or example is retired and another begun.
    namesakes = posixpath.basename(source.path) == posixpath.basename(destination.path)
    return not (namesakes and source.whole_file and destination.whole_file)
