"""Finding the tables in a text, with their separator, header and rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from markdown_it import MarkdownIt

from bot.tabular.table import QUANTITY, BadInput, NoTable, Table
from bot.text import Quoted, plain

MAX_ROWS = 1_000_000
MAX_CELLS = 10_000_000
MAX_MARKDOWN_CELLS = 100_000  # markdown-it needs a kilobyte of memory for each
_MAX_MARKDOWN_SIZE = 5_000_000
# Enough to find the separator and the header.
_SAMPLE_ROWS = 200
_SAMPLE_SIZE = 10_000

_ROW = re.compile(r'(?:^|[,;\t]) *+"?[-+−]?(?:\.?\d|(?:nan|inf|true|false)\b)| [-+]?\d[\d.e+-]*+$', re.I)
_CELL_TEXT = re.compile(r'[^,;\t"\n]+')
_ONE_NUMBER_OR_TWO = re.compile(r"(?<![\w.,])\d++,\d++(?:e[-+]?\d++)?(?![\d.,])", re.I)
_TWO_INTEGERS = re.compile(r"(?:0|-?[1-9]\d*),(?:0|-?[1-9]\d*)")
_MARKDOWN_RULE = re.compile(r"(?=.*\|)(?=.*-)[-:| \t]+")
_MARKDOWN_BAR = re.compile(r"(?<!\\)\|")
# Cells stay as they are typed: in a name such as `a*b*c` or `sort<int>`, nothing is markup.
_MARKDOWN = MarkdownIt("zero").enable(["table", "heading"]).disable("inline")

Line = tuple[int, list[str]]  # a line's number and its cells


def read_tables(text: str, max_rows: int = MAX_ROWS, max_cells: int = MAX_CELLS) -> list[Table]:
    """Reads a text's Markdown tables, or else the text as one table.

    That may be separated by commas, semicolons, tabs or spaces.
    Empty rows, `#` comments, and titles above or notes below the table are left out.
    """
    if text.count("\n") > max_rows + _SAMPLE_ROWS:
        raise BadInput(f"more than {max_rows:,} rows")
    gaps = sum(map(text.count, ",;\t|"))
    if max(gaps, text.count(" ") // 8) > 2 * max_cells:  # twice, for decimal commas
        raise BadInput(f"more than {max_cells:,} cells")
    try:
        return list(_markdown_tables(text.split("\n"), max_cells)) or [_separated_table(text, max_cells)]
    except csv.Error as error:
        raise NoTable(f"not a table: {error}") from None


def _markdown_tables(lines: list[str], max_cells: int) -> Iterator[Table]:
    rules = [at for at, line in enumerate(lines[1:]) if "|" in lines[at] and _MARKDOWN_RULE.fullmatch(line)]
    if not rules:
        return
    # Without the prose, a table ends at the first line that has no bar.
    lines = [line if "|" in line or line.startswith("#") else "" for line in lines]
    _check_markdown_size(lines, min(max_cells, MAX_MARKDOWN_CELLS))
    tokens = _MARKDOWN.parse("\n".join(lines))
    title = ""
    rows: list[Line] = []
    lines_read = set()
    for at, token in enumerate(tokens):
        if token.type == "heading_open":
            title = tokens[at + 1].content
        elif token.type == "tr_open" and token.map:
            rows.append((token.map[0] + 1, []))
            lines_read.add(token.map[0])
        elif token.type in ("th_open", "td_open"):
            rows[-1][1].append(_unmarked(tokens[at + 1].content))
        elif token.type == "table_close":
            for number, cells in rows:
                _check_markdown_row(number, lines[number - 1], len(cells))
            header = rows[0][1]
            if body := [row for row in rows[1:] if any(row[1])]:
                yield replace(
                    _table(header, body, len(header), "|", max_cells), title=title, start=rows[0][0]
                )
            rows = []
    for at in rules:
        if at not in lines_read:
            raise BadInput(f"line {at + 2} needs one cell of dashes for each heading above it")


def _check_markdown_size(lines: list[str], max_cells: int) -> None:
    """Refuses what markdown-it would take too long to read. It fills short rows up to their table's width."""
    cells = 0
    width = 0
    for line in lines:
        width = max(width, line.strip().strip("|").count("|") + 1) if "|" in line else 0
        cells += width
    if cells > max_cells or sum(map(len, lines)) > _MAX_MARKDOWN_SIZE:
        raise BadInput(f"more than {max_cells:,} cells or 5 MB in Markdown tables; save them as CSV")


def _check_markdown_row(number: int, line: str, width: int) -> None:
    """Refuses a row with more cells than headings.

    Markdown drops the cells that have no heading, which would hide that the others have shifted.
    """
    cells = _MARKDOWN_BAR.split(line.strip().removeprefix("|").rstrip("| \t"))
    if len(cells) > width:
        raise _too_many_cells(number, len(cells), width, "|")


def _unmarked(cell: str) -> str:
    for mark in ("**", "`"):
        if cell.startswith(mark) and cell.endswith(mark):
            cell = cell[len(mark) : -len(mark)].strip()
    return cell


def _separated_table(text: str, max_cells: int) -> Table:
    source = text.split("\n")
    separator = _separator(source[:_SAMPLE_ROWS])
    lines = list(_split(text, separator))
    width, first = _find_rows(lines[:_SAMPLE_ROWS])
    header: list[str] = []
    body = lines[first:]
    if (at := _find_header(lines[:first], width, source, separator)) is not None:
        header = lines[at][1] if width > 1 else [" ".join(lines[at][1]).strip()]
        body = lines[at + 1 :]
    while len(body) > 1 and _is_note(body[-1], body[-2], width):
        body.pop()
    if separator == "," and len(header) < max(width, 2):
        _check_commas([source[number - 1].strip() for number, _ in body], has_title=first > 0)
    body = [line for line in body if line[1] != header]  # files that were joined repeat their header
    return _table(header, body, max(width, len(header)), separator, max_cells)


def _separator(lines: list[str]) -> str:
    """Returns the separator that CleverCSV finds in the rows of numbers, or a space if they have none."""
    from clevercsv import Detector  # slow to import, and most commands read no table

    rows = [line.strip(" ") for line in lines if not line.startswith("#") and _ROW.search(line)]
    # Only the punctuation matters, and apostrophes or backslashes would pass for a dialect's quoting.
    sample = _CELL_TEXT.sub("0", "\n".join(rows))[:_SAMPLE_SIZE]
    dialect = Detector().detect(sample or "0", delimiters=["\t", ";", ","])
    if dialect is None:
        raise NoTable("it is not clear what separates its columns; remove all but the header and the rows")
    return dialect.delimiter or " "


def _check_commas(rows: list[str], has_title: bool) -> None:
    """Refuses rows without a header, such as `1,5`, in which every comma could be a decimal mark."""
    if any("," in _ONE_NUMBER_OR_TWO.sub("", row) for row in rows):
        return
    if not has_title and all(map(_TWO_INTEGERS.fullmatch, rows)):
        return  # read as two columns, no two such rows are equal unless their text is
    if example := next((row for row in rows if "," in row), ""):
        raise BadInput(
            "the comma in ",
            Quoted(plain(example, 40)),
            " could separate columns or be a decimal mark; "
            "give each column a heading, or write numbers with a decimal point",
        )


def _split(text: str, separator: str) -> Iterator[Line]:
    if separator == " ":
        text = "\n".join(" ".join(line.split()) for line in text.split("\n"))
    comment = "#" if separator == " " else "# "
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    for row in reader:
        cells = list(map(str.strip, row))
        if any(cells) and cells[0][:2] != comment:
            yield reader.line_num, cells


def _find_rows(lines: list[Line]) -> tuple[int, int]:
    """Returns the width of the rows of numbers, and the index of the first one."""
    with_numbers = [cells for _, cells in lines if any(map(QUANTITY.fullmatch, cells))]
    if not with_numbers:
        raise BadInput("no table of numbers found")
    widths = Counter(map(len, with_numbers))
    width = max(widths, key=lambda each: (widths[each], each))
    full = [cells for cells in with_numbers if len(cells) == width]
    kinds = _kinds_by_column(full[len(full) // 2 :])  # the later rows are surely no header
    first = next((at for at, (_, cells) in enumerate(lines) if _is_row(cells, width, kinds)), None)
    if first is None:
        raise NoTable("no table of numbers found")
    return width, first


def _find_header(above: list[Line], width: int, source: list[str], separator: str) -> int | None:
    """Returns the index of the header among the lines above the numbers. What precedes it is a title."""

    def rank(at: int) -> tuple[int, bool, int]:
        number, cells = above[at]
        misfit = abs(_filled_width(cells) - width)
        is_prose = f"{separator} " in source[number - 1] and separator != " "
        follows_gap = at > 0 and number > above[at - 1][0] + 1
        # Of two equal lines the first is the header: the other may be a row such as `add,FAILED`.
        return -misfit, not is_prose, at if follows_gap else 0

    if width == 1:
        return len(above) - 1 if above else None
    # One that is a little short still counts, so that its rows are refused and not misread.
    candidates = [at for at, (_, cells) in enumerate(above) if any(cells[width // 2 :])]
    return max(candidates, key=rank, default=None)


def _is_note(line: Line, previous: Line, width: int) -> bool:
    """Tells a remark below a table from a last row that has no values."""
    number, cells = line
    follows_gap = number > previous[0] + 1
    if any(map(QUANTITY.fullmatch, cells)):
        return False
    if any(cells[1:]):
        return follows_gap and len(cells) != width
    return width > 1 and (follows_gap or len(cells) != width)


def _kind(cell: str) -> str:
    """Tells a heading such as `50%` or `1st` from the numbers below it. Empty for what is no number."""
    match = QUANTITY.fullmatch(cell)
    if not match:
        return ""
    if not match[5]:
        return "number"
    return "percentage" if match[5].startswith("%") else "number with a unit"


def _kinds_by_column(rows: list[list[str]]) -> dict[int, set[str]]:
    """Returns the kinds of number in each column that mostly holds numbers."""
    columns = [list(filter(None, map(_kind, cells))) for cells in zip(*rows, strict=True)]
    most = max(map(len, columns))
    return {at: set(kinds) for at, kinds in enumerate(columns) if 2 * len(kinds) > most}


def _is_row(cells: list[str], width: int, kinds: dict[int, set[str]]) -> bool:
    if len(cells) < width:
        return False
    fitting = [_kind(cells[column]) in kinds[column] for column in kinds if cells[column]]
    return 2 * sum(fitting) > len(fitting)


def _table(header: list[str], body: list[Line], width: int, separator: str, max_cells: int) -> Table:
    if width * len(body) > max_cells:
        raise BadInput(f"too many cells in {len(body):,} rows of {width:,}")
    named = len(header) or width
    for line, cells in body:
        if len(cells) > named and any(cells[named:]):
            raise _too_many_cells(line, len(cells), named, separator)
    # A separator at the end of every line adds no column.
    if not any(header[-1:]):
        named = max(map(_filled_width, (header, *(cells for _, cells in body))))
    rows = [cells if len(cells) == named else (cells + [""] * named)[:named] for _, cells in body]
    return Table(header[:named], rows, [line for line, _ in body], separator)


def _too_many_cells(line: int, count: int, width: int, separator: str) -> BadInput:
    return BadInput(
        f"line {line} has {count} cells where the table has {width}; "
        f"quote or escape any {separator!r} inside a cell"
    )


def _filled_width(cells: list[str]) -> int:
    return next((width for width in range(len(cells), 0, -1) if cells[width - 1]), 0)
