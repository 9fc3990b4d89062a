"""Reading JSON. Each list of numbers, and each lone number, is an array named by its path."""

import json
import math
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from bot.drift.arrays import Array, Unreadable, by_name
from bot.drift.cells import TRUNCATED, array_of, parse
from bot.drift.limits import MAX_NAME_LENGTH

_SPACE = re.compile(r"\s*")


def read_json(text: str) -> dict[str, Array]:
    """Reads the arrays in JSON, and raises ValueError if the text is none.

    Several documents in a row, as in JSON Lines, are a list.
    """
    decoder = json.JSONDecoder(object_pairs_hook=by_name)
    documents = []
    at = 0
    try:
        while (space := _SPACE.match(text, at)) and space.end() < len(text):
            document, at = decoder.raw_decode(text, space.end())
            documents.append(document)
        return by_name(_arrays("", documents[0] if len(documents) == 1 else documents))
    except RecursionError:
        raise Unreadable("it is nested too deeply") from None


def _arrays(name: str, value: Any) -> Iterator[tuple[str, Array]]:
    if len(name) > MAX_NAME_LENGTH:
        raise Unreadable(f"it has a path longer than {MAX_NAME_LENGTH} characters")
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _arrays(f"{name}.{key}" if name else key, member)
        return
    shape, cells = _flatten(value)
    kinds = set(map(type, cells))
    if kinds == {dict} and len(shape) == 1 and all(cell.keys() == value[0].keys() for cell in value):
        yield from _arrays(name, {key: [record[key] for record in value] for key in value[0]})
    elif kinds & {dict, list}:
        for number, member in enumerate(value):
            yield from _arrays(f"{name}[{number}]", member)
    else:
        if kinds & {str, type(None)}:
            cells = [parse(c) if isinstance(c, str) and c else math.nan if c is None else c for c in cells]
            if shape and "..." in cells and any(isinstance(cell, float) for cell in cells):
                raise Unreadable(TRUNCATED)
        if shape or not isinstance(cells[0], str):  # a lone string describes the run
            yield name, array_of(cells, shape)


def _flatten(value: Any) -> tuple[tuple[int, ...], list[Any]]:
    """Returns the shape as far as the lists are rectangular, and what lies at that depth."""
    shape = []
    cells = [value]
    while cells and all(type(cell) is list and len(cell) == len(cells[0]) for cell in cells):
        shape.append(len(cells[0]))
        cells = list(chain.from_iterable(cells))
    if len(shape) > 32:
        raise Unreadable("it is nested too deeply")
    return tuple(shape), cells
