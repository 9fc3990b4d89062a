"""Making an array of the values that a text file spells out."""

import math
import re
from collections.abc import Sequence

import numpy as np

from bot.drift.arrays import INTEGER, NUMBER, TEXT, Array, from_text

Cell = bool | int | float | complex | str

TRUNCATED = (
    "the print is truncated: values were left out where ... stands; "
    "use numpy.save, or numpy.set_printoptions(threshold=sys.maxsize)"
)
REAL = r"(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|nan|inf(?:inity)?)"
_NUMBER = re.compile(rf"[-+]?{REAL}", re.I | re.A)
_COMPLEX = re.compile(rf"(?:[-+]?{REAL}(?=[-+]))?[-+]?{REAL}j", re.I | re.A)
_WORDS: dict[str, Cell] = {
    "true": True,
    "false": False,
    **dict.fromkeys(("", "na", "n/a", "#n/a", "<na>", "null", "none", "-nan(ind)"), math.nan),
}


def parse(word: str) -> Cell:
    """Returns the value that a word spells, or else the word."""
    if len(word) > 400:
        return word
    if _NUMBER.fullmatch(word):
        return int(word) if word.lstrip("+-").isdigit() else float(word)
    if _COMPLEX.fullmatch(word):
        return complex(word)
    return _WORDS.get(word.lower(), word)


def array_of(cells: Sequence[Cell], shape: tuple[int, ...], *, table: bool = False) -> Array:
    """Makes an array of the cells. Integers that no numpy type can store are compared as text."""
    kinds = set(map(type, cells))
    dtype = NUMBER
    storage = ["float64"]
    if str in kinds:
        storage = []
    elif complex in kinds:
        dtype = "complex64"
        storage = ["complex128"]
    elif kinds == {bool}:
        dtype = "bool"
        storage = ["bool"]
    elif kinds and float not in kinds:
        dtype = INTEGER
        storage = ["int64", "uint64"]
    elif int in kinds and not any(type(cell) is float and math.isfinite(cell) for cell in cells):
        # Integers with gaps.
        exact = all(abs(cell) <= 2**53 for cell in cells if type(cell) is int)
        dtype = INTEGER
        storage = ["float64"] if exact else []
    for name in storage:
        try:
            return from_text(np.array(cells, name).reshape(shape), dtype, table=table)
        except OverflowError:
            continue
    return from_text(np.array(list(map(str, cells)), object).reshape(shape), TEXT, table=table)
