"""Reading CSV and its kin: one matrix, or, where the columns have names, one array for each."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal, InvalidOperation
from itertools import chain

from bot.drift.arrays import NUMBER, Array, Unreadable, by_name
from bot.drift.cells import TRUNCATED, Cell, array_of, parse
from bot.drift.prints import read_printed
from bot.tabular.reading import read_tables
from bot.tabular.table import Table
from bot.text import Quoted, plain

_NUMBERS_ONLY = re.compile(r"(?:[-+\d.,;e\s]|nan|inf)*+", re.I)
_NUMBERED = re.compile(r"(\D*)([01])(\D*)")


def read_csv(text: str) -> dict[str, Array]:
    tables = read_tables(text)
    notes = read_printed("\n".join(_notes(text, tables)))
    arrays = (
        (f"table {number} {name}".strip() if len(tables) > 1 else name, array)
        for number, table in enumerate(tables, 1)
        for name, array in _arrays(table)
    )
    results = ((f"note {name}".strip(), array) for name, array in notes.items() if array.dtype == NUMBER)
    return by_name(chain(arrays, results))


def _notes(text: str, tables: list[Table]) -> Iterator[str]:
    """Yields the lines outside the tables that may have results, such as `final loss 0.25` at the end."""
    first = tables[0]
    rows = set(chain.from_iterable(table.lines for table in tables))
    is_log = first.separator == " " and isinstance(parse(first.rows[0][0]), str)  # and so has no title
    for number, line in enumerate(text.split("\n"), 1):
        if number in rows or line.startswith("#"):
            continue
        if line.strip() in ("...", "…"):
            raise Unreadable(f"line {number}: {TRUNCATED}")
        # A short first row would pass for a title.
        if _NUMBERS_ONLY.fullmatch(line) and re.search(r"\d", line) and not _is_header(line, first):
            raise Unreadable(f"line {number} holds numbers, but not as many as the rows of the table")
        if is_log or number > first.lines[0]:
            yield line


def _is_header(line: str, table: Table) -> bool:
    names = [name for name in table.header if name]
    return _count_up(names) and re.findall(r"\d+", line) == names


def _arrays(table: Table) -> Iterator[tuple[str, Array]]:
    if not table.header and _starts_with_column_numbers(table):
        table = replace(table, header=table.rows[0], rows=table.rows[1:], lines=table.lines[1:])
    columns = [_column(table, at) for at in range(table.width)]
    names = table.header or [""] * table.width
    if table.header and not names[0] and table.width > 1:
        names = ["index", *names[1:]]  # as pandas writes it
    numeric = [at for at, column in enumerate(columns) if str not in map(type, column)]
    # Columns with names of their own have scales of their own: a step count must not hide a loss.
    matrix = [at for at in numeric if not table.header or re.search(r"\d", names[at])]
    matrix.sort(key=lambda at: (len(names[at]), names[at]))
    if table.header and not _count_up([names[at] for at in matrix]):
        matrix = []
    if matrix:
        cells = list(chain.from_iterable(zip(*(columns[at] for at in matrix), strict=True)))
        words = (row[at] for row in table.rows for at in matrix)
        shape = (len(table.rows), len(matrix))[: min(len(matrix), 2)]
        yield "", array_of(_restore_integers(cells, words), shape, table=True)
    for at in sorted(set(range(table.width)) - set(matrix)):
        cells = _restore_integers(columns[at], (row[at] for row in table.rows))
        yield names[at] or f"column {at + 1}", array_of(cells, (len(cells),), table=True)


def _count_up(names: list[str]) -> bool:
    """Whether these are such as c0, c1, c2."""
    first = _NUMBERED.fullmatch(names[0]) if len(names) > 1 else None
    return first is not None and all(
        name == f"{first[1]}{number}{first[3]}" for number, name in enumerate(names, int(first[2]))
    )


def _starts_with_column_numbers(table: Table) -> bool:
    """Whether the first row numbers the columns, as pandas does above a matrix of floats."""
    first, *rest = table.rows[:2]
    numbers = list(map(str, range(len(first))))
    if len(first) > 1 and first == ["", *numbers[:-1]]:  # above an index
        return bool(rest)
    return (
        len(first) > 1
        and first == numbers
        and bool(rest)
        and not any(c.lstrip("-").isdigit() for c in rest[0])
    )


def _column(table: Table, at: int) -> list[Cell]:
    words = [row[at] for row in table.rows]
    cells = list(map(_cell, words, table.numbers(at)))
    texts = [row for row, cell in enumerate(cells) if isinstance(cell, str)]
    if not texts:
        return cells
    if cut := [row for row in texts if words[row] in ("...", "…")]:
        raise Unreadable(f"line {table.lines[cut[0]]}: {TRUNCATED}")
    if any(isinstance(cell, float) and math.isfinite(cell) for cell in cells):
        word = Quoted(repr(plain(words[texts[0]], 40)))
        raise Unreadable(f"line {table.lines[texts[0]]}: ", word, " is not a number")
    return list(words)


def _cell(word: str, number: float | None) -> Cell:
    if number is None or word.lstrip("+-").isdigit():
        return parse(word)
    if number.is_integer() and re.sub(r"\D", "", word) == f"{abs(number):.0f}" and word[-1].isdigit():
        return int(number)  # written with thousands separators
    return number


def _restore_integers(cells: list[Cell], words: Iterator[str]) -> list[Cell]:
    """Turns a column of floats back into the integers that they were.

    numpy.savetxt writes 50001 as 5.000100000000000000e+04, and 50002 would pass for rounding.

    Smaller integers cannot, and from 2**23 on every float32 is whole.
    """
    if not all(isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**23 for cell in cells):
        return cells
    whole = [int(cell) for cell in cells if isinstance(cell, float)]
    if max(map(abs, whole)) < 10_000 or not all(map(_shows_a_fraction, words)):
        return cells
    return list(whole)


def _shows_a_fraction(word: str) -> bool:
    try:
        return int(Decimal(word.replace(",", ".")).as_tuple().exponent) < 0
    except InvalidOperation:
        return False
