"""Telling which columns of a table name a benchmark, and which hold its results.

A column's part follows from its heading and from the kind of its cells. Whether rows repeat never changes it:
a table that these rules cannot settle is refused.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from bot.slowdowns.formats.headings import NO_CELL, STATISTICS, Heading
from bot.slowdowns.run import Options
from bot.slowdowns.units import is_known, normalise
from bot.tabular.table import BadInput, Table
from bot.text import Quoted, plain

MAX_COLUMNS = 200
BLANK = re.compile(r"|none|null", re.I)
SKIP = re.compile(rf"{NO_CELL.pattern}|skip.*|ignored", re.I)
FAILURE = re.compile(r"fail.*|error.*|crash.*|time(d )?out|oom|#[a-z/0]+[!?]?", re.I)
# A number, perhaps with a unit and a spread. `2x3` and `2^10 = 1024` are text.
FIGURE = re.compile(
    r"[-+−]?(?:[.,]?\d[\d.,'’ \u00a0\u202f]*+(?:e[-+]?\d++)?|nan\b|inf\b)"
    r"(?P<rest>\s*+(?:[^\W\d_]|[ %×/.])*+(?:(?:[±(]|\+/?-).*)?)",
    re.I,
)
_SIDES = (("before", "after"), ("old", "new"), ("base", "head"), ("baseline", "candidate"), ("master", "pr"))


class NoSuchColumn(BadInput):
    """An option names a column that the table lacks."""


@dataclass(frozen=True, eq=False)
class Column:
    index: int
    heading: Heading
    cells: Sequence[str]
    figures: int  # how many cells hold a number
    texts: int  # how many hold anything else but a skip or a failure
    cell_units: frozenset[str]  # the known ones, in their standard form

    @property
    def is_result(self) -> bool:
        heading = self.heading
        if heading.varies_by_run or heading.is_count or heading.words & {"param", "parameter"}:
            return False
        if heading.unit:
            return True
        if self.texts > self.figures or (heading.announces_names and self.cell_units - {"B"}):
            return False
        return heading.announces_results or bool(self.cell_units)

    @property
    def is_unknown_number(self) -> bool:
        heading = self.heading
        return self.figures > self.texts and not (self.is_result or heading.varies_by_run or heading.is_count)

    @property
    def may_be_an_input_size(self) -> bool:
        units = self.cell_units | {normalise(self.heading.unit)[1]}
        return "B" in units and not self.heading.better


@dataclass(frozen=True)
class Layout:
    keys: list[Column]
    values: dict[str, Column]  # by the metric that ends their benchmarks' names
    before: Column | None = None
    unread: list[str] = field(default_factory=list)


def columns_of(table: Table) -> list[Column]:
    """Describes each column. One without a heading goes by its number, from 1."""
    if table.width > MAX_COLUMNS:
        raise BadInput(f"a table of more than {MAX_COLUMNS} columns")
    headings = table.header or [""] * table.width
    return [
        _column(index, plain(headings[index]) or str(index + 1), cells)
        for index, cells in enumerate(zip(*table.rows, strict=True))
    ]


def _column(index: int, heading: str, cells: Sequence[str]) -> Column:
    figures = 0
    texts = 0
    rests = set()
    for cell, count in Counter(cells).items():
        if figure := FIGURE.fullmatch(cell):
            figures += count
            rests.add(figure["rest"])
        elif not (BLANK.fullmatch(cell) or SKIP.fullmatch(cell) or FAILURE.fullmatch(cell)):
            texts += count
    units = {normalise(unit)[1] for unit in map(cell_unit, rests) if is_known(unit)}
    return Column(index, Heading.of(heading), cells, figures, texts, frozenset(units))


@lru_cache(maxsize=256)
def cell_unit(rest: str) -> str:
    """Returns the unit in what follows a number: `ms`, `ms ± 2 ms`, `± 2 ms` or `ms (3%)`."""
    unit, *spread = re.split(r"±|\+/?-|\(", rest[:100], maxsplit=1)
    after_spread = "".join(spread).lstrip(" 0123456789.,")
    return unit.strip() or (after_spread if is_known(after_spread) else "")


def named(columns: list[Column], heading: str) -> Column | None:
    wanted = plain(heading).lower()
    return next((column for column in columns if column.heading.text.lower() == wanted), None)


def unit_column(columns: list[Column]) -> Column | None:
    return next((each for each in columns if each.heading.words & {"unit", "units"} and each.texts), None)


def layout(table: Table, columns: list[Column], options: Options, tools_keys: list[Column] | None) -> Layout:
    """Follows the options, then the keys of the tool that wrote the table, then the headings."""
    keys = _chosen(columns, options.key) if options.key else tools_keys
    others = [column for column in columns if column not in (keys or ())]
    sides = _chosen(columns, (options.before, options.after)) if options.after else []
    if options.value:
        chosen = _chosen(columns, options.value)
        values = {column.heading.text if len(chosen) > 1 else "": column for column in chosen}
    elif sides := sides or _sides(others):
        values = {"": sides[1]}
    else:
        values = _values(others, columns)
    read = [*sides, *values.values()]
    others = [column for column in others if column not in read]
    if keys is None:
        first_result = min(column.index for column in (*read, *others) if column in read or column.is_result)
        keys = _keys(others, first_result, columns)
    others = [column for column in others if column not in keys]
    if not options.key:
        _check_repeats(table, keys, others, read, columns)
    unread = [column.heading.text for column in others if column.is_unknown_number]
    return Layout(keys, values, sides[0] if sides else None, [] if options.value or options.after else unread)


def _values(candidates: list[Column], columns: list[Column]) -> dict[str, Column]:
    """Chooses the most typical statistic of each quantity, or else the table's only numbers."""
    results = [column for column in candidates if column.is_result]
    if not results:
        results = [column for column in candidates if column.is_unknown_number]
        results = [column for column in results if not column.heading.announces_names]
        if len(results) != 1:
            raise ambiguous("hold the results", columns)
    has_unit_column = unit_column(columns) is not None
    quantities: dict[object, list[Column]] = defaultdict(list)
    for column in results:
        heading = column.heading
        is_plain = heading.is_plain_value if has_unit_column else heading.is_plain_time
        quantities[None if is_plain else (heading.quantity, normalise(heading.unit)[1])].append(column)
    values = {}
    for quantity, statistics in quantities.items():
        best, *others = sorted(statistics, key=lambda column: STATISTICS.index(column.heading.statistic))
        if others and others[0].heading.statistic == best.heading.statistic:
            raise ambiguous("hold the results", columns)
        values[best.heading.without_statistic if quantity else ""] = best
    return values


def _keys(candidates: list[Column], first_result: int, columns: list[Column]) -> list[Column]:
    """Chooses the columns whose headings announce names, and any other text left of the results."""
    keys = []
    for column in candidates:
        heading = column.heading
        is_left = column.index < first_result
        if heading.announces_names and not column.is_result:
            if is_left or column.texts or heading.words & {"param", "parameter"}:
                keys.append(column)
        elif is_left and column.texts and not (heading.varies_by_run or heading.is_remark):
            if column.figures and keys:
                raise ambiguous("name a benchmark", columns)
            keys.append(column)
    if not keys and columns[0] in candidates and columns[0].is_unknown_number:
        keys = columns[:1]
    if not keys:
        raise ambiguous("name a benchmark", columns)
    return keys


def _check_repeats(
    table: Table, keys: list[Column], others: list[Column], read: list[Column], columns: list[Column]
) -> None:
    """Refuses rows of one name that may be different benchmarks, and not repetitions of one."""
    distinct = _distinct_rows(keys)
    if distinct == len(table.rows):
        return
    counters = [column for column in others if column.heading.counts_repetitions]
    if counters and _distinct_rows(keys + counters) == len(table.rows):
        return
    doubtful = [column for column in others if not (column.heading.varies_by_run or column.is_result)]
    doubtful += [column for column in (*read, *others) if column.may_be_an_input_size]
    is_report = table.separator == "|"  # Markdown holds summaries, not samples
    if is_report or _distinct_rows(keys + doubtful) > distinct:
        raise ambiguous("name a benchmark", columns)


def _distinct_rows(columns: list[Column]) -> int:
    return len(set(zip(*(column.cells for column in columns), strict=True))) if columns else 1


def _chosen(columns: list[Column], headings: Iterable[str]) -> list[Column]:
    found = []
    for heading in headings:
        if not (column := named(columns, heading)):
            raise NoSuchColumn(f"no column is called {plain(heading)!r}; there are ", _listed(columns))
        found.append(column)
    return found


def _sides(columns: list[Column]) -> list[Column]:
    """Finds a pair such as `before` and `after`."""
    numeric = [column for column in columns if column.is_result or column.is_unknown_number]
    for words in _SIDES:
        before, after = ([column for column in numeric if word in column.heading.words] for word in words)
        if len(before) == len(after) == 1 and before != after:
            return before + after
    return []


def _listed(columns: list[Column]) -> Quoted:
    return Quoted(plain(", ".join(column.heading.text for column in columns), 300))


def ambiguous(what: str, columns: list[Column]) -> BadInput:
    return BadInput(
        f"it is ambiguous which columns {what}: ",
        _listed(columns),
        ". Name them with --key and --value, "
        "or with --before and --after for results side by side (in a job file: key, value, before, after)",
    )
