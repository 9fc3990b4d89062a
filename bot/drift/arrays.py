"""An array that is read a piece at a time, whatever file holds it."""

import math
from collections.abc import Callable, Generator, Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from bot.drift.limits import MAX_ARRAYS, MAX_NAME_LENGTH
from bot.text import Quoted, QuotingError, plain

Values = NDArray[Any]
Take = Callable[[int], Values]  # gives the next so many values, in row order and native byte order
Opening = Callable[[], AbstractContextManager[Take]]
T = TypeVar("T")

# The types of text that names none.
NUMBER = "number"
INTEGER = "integer"
TEXT = "text"


class Unreadable(QuotingError):
    """The message says why, without naming the file."""


class NotAnOutput(Unreadable):
    """The file is no damaged output, but something else, such as a picture or prose."""


@dataclass(frozen=True)
class Array:
    dtype: str
    shape: tuple[int, ...]
    itemsize: int
    open: Opening
    printed: bool = False  # read from text, which may have dropped digits
    whole: bool = False  # printed, and without a fraction, as integers may be: 3.0
    table: bool = False  # which cannot show axes of length 1
    captioned: bool = False  # named by a caption, which may only say where it was printed
    by_column: Opening | None = None  # in column order, if that is faster

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def blocks(self, span: int, most: int) -> Generator[Values, None, None]:
        """Yields all values, at most `most` at a time. No block crosses a multiple of `span`."""
        size = self.size
        with self.open() as take:
            for start in range(0, size, span):
                end = min(start + span, size)
                for at in range(start, end, most):
                    yield take(min(most, end - at))


def index_of(position: int, shape: tuple[int, ...], order: Literal["C", "F"] = "C") -> tuple[int, ...]:
    return tuple(map(int, np.unravel_index(position, shape, order)))


def taking_from(pieces: Iterable[Values]) -> Take:
    """Hands out the values of one-dimensional pieces, in whatever amounts are asked for."""
    remaining = iter(pieces)
    rest: Values = np.empty(0)

    def take(count: int) -> Values:
        nonlocal rest
        while rest.size < count:
            piece = next(remaining)
            rest = np.concatenate([rest, piece]) if rest.size else piece
        taken = rest[:count]
        rest = rest[count:]
        return taken

    return take


def from_text(values: Values, dtype: str, *, table: bool = False) -> Array:
    whole = dtype == NUMBER and not (np.trunc(values) != values)[np.isfinite(values)].any()
    return Array(
        dtype,
        values.shape,
        values.itemsize,
        lambda: nullcontext(taking_from([values.reshape(-1)])),
        printed=True,
        whole=whole,
        table=table,
    )


def storable(name: str) -> str:
    """Returns the name without what JSON libraries and databases refuse: NUL and lone surrogates."""
    return name.encode(errors="backslashreplace").decode().replace("\0", "\\x00")


def by_name(entries: Iterable[tuple[str, T]]) -> dict[str, T]:
    """Refuses a repeated name, since one entry would hide the other."""
    found: dict[str, T] = {}
    for name, entry in entries:
        if len(name) > MAX_NAME_LENGTH:
            raise Unreadable(
                "the name ", Quoted(plain(name, 40)), f" is longer than {MAX_NAME_LENGTH} characters"
            )
        if (name := storable(name)) in found:
            raise Unreadable("the name ", Quoted(repr(plain(name, 80))), " appears twice")
        if len(found) == MAX_ARRAYS:
            raise Unreadable(f"it has more than {MAX_ARRAYS:,} names")
        found[name] = entry
    return found
