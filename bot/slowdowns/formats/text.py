"""Choosing the reader for a file that is not JSON."""

import re
from bisect import bisect
from collections import Counter

from bot.slowdowns.formats import console, tables
from bot.slowdowns.formats.columns import NoSuchColumn
from bot.slowdowns.formats.unknown import advice_for, unknown_format
from bot.slowdowns.results import MAX_BENCHMARKS, Results
from bot.slowdowns.run import Options
from bot.tabular.reading import read_tables
from bot.tabular.table import BadInput, NoTable, Table
from bot.text import plain

_MAX_CELLS = 1_000_000
_MAX_TABLES = 2_000
_SAMPLE_LINES = 200
_MARKDOWN_RULE = re.compile(r"^(?=.*\|)(?=.*-)[-:| \t]++$", re.M)
_QUOTED_OR_GROUPED = re.compile(r'"[^"]*+"| \d{1,3}(?:,\d{3})++')  # their commas separate nothing
_NAME_AND_TIME = re.compile(r"(?!.* \d{1,3},\d{3})[^,]+,[\d.]+ ?[mnuµ]?s")  # but not `took 1,500 ms`


def read(text: str, options: Options) -> list[Results]:
    """Returns the results of each table, or of each part of a tool's output."""
    if not text or text.isspace():
        raise BadInput("the file is empty")
    if parts := console.read(text):
        return parts
    is_markdown = "|" in text and _MARKDOWN_RULE.search(text) is not None
    advice = advice_for(text)
    if advice and not is_markdown:
        raise unknown_format(advice)
    try:
        parts = _tables(text, options)
    except NoTable:
        raise unknown_format(advice) from None
    except BadInput:
        # A complaint about cells or columns would mislead where the text was never meant as a table.
        if advice or not (is_markdown or _has_even_rows(text)):
            raise unknown_format(advice) from None
        raise
    if not any(part.run.names() for part in parts):
        raise unknown_format(advice)
    return parts


def _tables(text: str, options: Options) -> list[Results]:
    found = read_tables(text, MAX_BENCHMARKS, _MAX_CELLS)
    if len(found) > _MAX_TABLES:
        raise BadInput(f"more than {_MAX_TABLES:,} tables")
    lines = text.split("\n")
    sections = [(0, "")]
    sections += [(at, line[3:]) for at, line in enumerate(lines) if line.startswith("## ")]
    parts: dict[str, Results] = {}
    lacking = []
    for number, table in enumerate(found, 1):
        _check_is_table(table, options)
        title = plain(table.title)
        if not title or title in parts:
            title = f"table {number}"
        section = sections[bisect(sections, (table.lines[0], "")) - 1][1]
        parts[title] = Results(title)
        try:
            tables.read(table, plain(section), parts[title], options)
        except NoSuchColumn as error:  # the options may be meant for the other tables of a report
            lacking.append(error)
            parts[title].cannot_read(table.start, lines[table.start - 1])
        except BadInput as error:
            if len(found) == 1:
                raise
            raise BadInput(f"the table at line {table.start}: ", error) from None
    if lacking and not any(part.run.names() for part in parts.values()):
        raise lacking[0]
    return list(parts.values())


def _check_is_table(table: Table, options: Options) -> None:
    """Refuses prose and logs, which also fall into columns at their spaces or commas."""
    if table.separator == "|" or (options.key and (options.value or options.after)):
        return
    filled = sum(1 for row in table.rows if any(row[1:]))
    if table.separator == " " or 2 * filled < len(table.rows):
        raise NoTable
    if not table.header and not all(_NAME_AND_TIME.fullmatch(",".join(row)) for row in table.rows):
        raise BadInput("the table has no header; add one, or give the columns' numbers as --key and --value")


def _has_even_rows(text: str) -> bool:
    """Whether most of the first lines have the same number of one separator, as a table's do."""
    lines = [line for line in text.split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES] if line.strip()]
    lines = [_QUOTED_OR_GROUPED.sub("", line) for line in lines if not line.startswith("#")]
    counts = Counter((mark, line.count(mark)) for line in lines for mark in ",;\t" if mark in line)
    return 2 * max(counts.values(), default=0) >= len(lines)
