"""A table's cells, and the numbers in them as people and spreadsheets write numbers."""

import re
from dataclasses import dataclass
from functools import cached_property

from bot.text import Quoted, QuotingError, plain

_DIGITS = r"\d{1,3}(?:[ \u00a0\u202f'’_]\d{3}){1,9}(?:[.,]\d+)?|\d++(?:[.,]\d++){0,9}[.,]?|[.,]\d+"
_REST = r"(?:[^\W\d_]|[%±×(/]|\+/?-).*"
# A number and, perhaps, a unit or a spread after it. A date or a time of day does not match.
QUANTITY = re.compile(rf"([-+−]?)(?:({_DIGITS})(e[-+]?\d+)?|((?a:nan|inf(?:inity)?))\b)\s*({_REST})?", re.I)
# A number whose point cannot group thousands, as that of 1.234 could. Outputs hold millions of them.
_PLAIN_NUMBER = re.compile(r"-?(?![1-9]\d{0,2}\.\d{3}$)\d++(?:\.\d++)?(?:e[-+]?\d++)?", re.I | re.A)
_GROUPED = {mark: re.compile(rf"[1-9]\d{{0,2}}(?:\{mark}\d{{2,3}})*\{mark}\d{{3}}") for mark in ".,"}
_SPACING = re.compile(r"[^\d.,]")
_EMPHASIS = re.compile(r"(?<!\S)(\*\*?|`)([^*`]++)\1(?!\S)")  # around whole words, so not in `2*3*4`


class BadInput(QuotingError, ValueError):
    """A file cannot be read. The message names the cause, for the person who made the file."""


class NoTable(BadInput):
    """The text is no damaged table, but something else."""


@dataclass(frozen=True)
class Table:
    """Cells as text, stripped. Every row has `width` cells; `header` is empty if the table has none."""

    header: list[str]
    rows: list[list[str]]
    lines: list[int]  # of each row in the file, from 1
    separator: str  # "|" for Markdown, and " " for spaces or a single column
    title: str = ""  # the last heading above a Markdown table
    start: int = 1  # the line of a Markdown table's header

    @property
    def width(self) -> int:
        return len(self.header or self.rows[0])

    def numbers(self, column: int) -> list[float | None]:
        """Returns a column's numbers, with None for a cell that has anything else or nothing."""
        return [found[0] if found and not found[1] else None for found in self.quantities(column)]

    def quantities(self, column: int) -> list[tuple[float, str] | None]:
        """Splits each cell of a column into its number and the rest: `3.7 sec` is (3.7, "sec")."""
        rows = zip(self.rows, self.lines, strict=True)
        return [self._quantity(row[column], column, line) for row, line in rows]

    def without_emphasis(self, cell: str) -> str:
        """Removes Markdown's marks from a cell such as `**1.5** ms`. Names keep theirs."""
        return _EMPHASIS.sub(r"\2", cell) if self.separator == "|" else cell

    def _quantity(self, cell: str, column: int, line: int) -> tuple[float, str] | None:
        if _PLAIN_NUMBER.fullmatch(cell):
            return float(cell), ""
        match = QUANTITY.fullmatch(self.without_emphasis(cell))
        if not match:
            return None
        sign, digits, exponent, word, rest = match.groups("")
        if digits:
            digits = _SPACING.sub("", digits)
            mark = _decimal_mark(digits, exponent) or self._usual_mark(column, digits, line)
            whole, _, fraction = digits.partition(mark)
            other = "," if mark == "." else "."
            if not (fraction or "0").isdigit() or (other in whole and not _GROUPED[other].fullmatch(whole)):
                return None  # such as a version or a list
            word = f"{whole.replace(other, '')}.{fraction}{exponent}"
        return float(sign.replace("−", "-") + word), rest

    def _usual_mark(self, column: int, digits: str, line: int) -> str:
        """Returns the decimal mark for a number such as 1,234, from its column or else from the table."""
        if digits.isdigit():
            return "."
        marks = self._marks[column]
        if len(marks) == 1:
            return next(iter(marks))
        if not marks and "," not in digits:
            return "."
        if not marks and self.separator == ";":
            return ","  # which is why spreadsheets separate with semicolons
        raise BadInput(
            f"line {line}: ",
            Quoted(plain(digits)),
            " could hold a decimal mark or a thousands separator; "
            "write numbers with a decimal point and no separators",
        )

    @cached_property
    def _marks(self) -> list[set[str]]:
        """Returns the decimal marks that each column's numbers prove, or else those of the whole table."""
        by_column = [_proven_marks(set(cells)) for cells in zip(*self.rows, strict=True)]
        in_table = set().union(*by_column)
        return [marks or in_table for marks in by_column]


def _proven_marks(cells: set[str]) -> set[str]:
    numbers = (match for match in map(QUANTITY.fullmatch, cells) if match and match[2])
    return {_decimal_mark(_SPACING.sub("", number[2]), number[3]) for number in numbers} - {""}


def _decimal_mark(digits: str, exponent: str | None) -> str:
    """Returns the decimal mark that these digits prove. One that could group thousands proves nothing."""
    if digits.isdigit():
        return ""
    last, other = ".," if digits.rfind(".") > digits.rfind(",") else ",."
    if digits.count(last) > 1:
        return other if _GROUPED[last].fullmatch(digits) else ""
    return last if other in digits or exponent or not _GROUPED[last].fullmatch(digits) else ""
