"""Results in CSV, TSV and Markdown tables: some tools' own, and anyone's."""

import re
from dataclasses import replace
from itertools import pairwise

from bot.slowdowns.formats.columns import (
    BLANK,
    FAILURE,
    FIGURE,
    SKIP,
    Column,
    Layout,
    cell_unit,
    columns_of,
    layout,
    named,
    unit_column,
)
from bot.slowdowns.formats.documents import google, refuse_repeated_commands
from bot.slowdowns.formats.headings import NO_CELL, Heading
from bot.slowdowns.names import full_name, without_point_zero
from bot.slowdowns.results import Results
from bot.slowdowns.run import Options
from bot.slowdowns.units import is_known
from bot.tabular.table import BadInput, Table
from bot.text import Quoted, plain

_OPPERF_METRICS = {"forward": "forward", "backward": "backward", "p50": "p50", "mem": "memory"}
_PREFIXES = {"k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}
_NVBENCH_DEVICE = re.compile(r"\[(\d+)\] ")
_DOTNET_RANDOM_JOB = re.compile(r"Job-[A-Z]{6}")


def read(table: Table, section: str, results: Results, options: Options) -> None:
    """Adds a table's results, or nothing if it has no numbers. `section` is the last `##` heading above it.

    The options do not apply to the tables of Google Benchmark, hyperfine and opperf.
    """
    table = _with_units_in_header(table)
    columns = columns_of(table)

    def find(*headings: str) -> list[Column]:
        found = [column for heading in headings if (column := named(columns, heading))]
        return found if len(found) == len(headings) else []

    def starting(prefix: str) -> list[Column]:
        return [column for column in columns if column.heading.text.startswith(prefix)]

    keys = None
    tools_name = ""
    if found := find("name", "real_time", "time_unit", "error_occurred", "error_message"):
        _google(table, found, results)
        return
    if found := find("command", "median", "user", "system"):
        chosen = Layout([found[0], *starting("parameter_")], {"": found[1]})
        refuse_repeated_commands(_names(table, chosen.keys))
        _rows(table, columns, chosen, results, "s")
        return
    if (found := find("operator", "inputs")) and any(map(_opperf_words, columns)):
        _opperf(table, columns, found, results)
        return
    if found := find("Benchmark", "Mode", "Threads", "Score", "Unit"):  # JMH
        keys = found[:3] + starting("Param: ")
    elif found := find("Samples", "CPU Time", "Noise"):  # nvbench
        keys = columns[: found[0].index]
        tools_name = _nvbench_name(section, table.title)
    elif (found := find("Method", "Mean")) and _has_benchmarkdotnets_marks(table):
        table = _benchmarkdotnet_cells(table)
        columns = _benchmarkdotnet_columns(columns_of(table))
        keys = [column for column in columns if column.index < found[1].index]
    elif not any(_holds_numbers(table, column) for column in columns):
        return
    _rows(table, columns, layout(table, columns, options, keys), results, options.unit, tools_name)


def _holds_numbers(table: Table, column: Column) -> bool:
    if column.figures > column.texts or column.heading.unit:
        return True
    return all(FIGURE.fullmatch(table.without_emphasis(cell)) for cell in column.cells)


def _with_units_in_header(table: Table) -> Table:
    """Moves up a first row that holds units and no name."""
    units = [cell.strip("()[]") for cell in table.rows[0]]
    if not table.header or len(table.rows) < 2 or units[0] or any(map(str.isdigit, "".join(units))):
        return table
    header = [
        f"{text} ({unit})" if is_known(unit) and unit != Heading.of(text).unit else text
        for text, unit in zip(table.header, units, strict=True)
    ]
    return replace(table, header=header, rows=table.rows[1:], lines=table.lines[1:])


def _nvbench_name(section: str, title: str) -> str:
    """Returns the name of a table of nvbench.

    nvbench heads each benchmark with its name, and each device with such as `[0] Tesla T4`.
    """
    device = _NVBENCH_DEVICE.match(title)
    return f"{section}, device {device[1]}" if section and device else section


def _has_benchmarkdotnets_marks(table: Table) -> bool:
    """Whether `Error` follows `Mean`, or allocations are listed. Without any result it has no `StdDev`."""
    return ("Mean", "Error") in pairwise(table.header) or "Allocated" in table.header


def _benchmarkdotnet_cells(table: Table) -> Table:
    """Spells out BenchmarkDotNet's signs for a failure and for no allocation. Drops random job names."""
    meanings = {("Mean", "NA"): "failed", ("Allocated", "-"): "0 B"}
    rows = [
        [
            "" if _DOTNET_RANDOM_JOB.fullmatch(cell) else meanings.get((heading, cell), cell)
            for heading, cell in zip(table.header, row, strict=True)
        ]
        for row in table.rows
    ]
    return replace(table, rows=rows)


def _benchmarkdotnet_columns(columns: list[Column]) -> list[Column]:
    """Leaves out the median, which only some runs have, and the forty settings that a CSV report lists."""
    first = named(columns, "AnalyzeLaunchVariance")
    last = named(columns, "WarmupCount")
    if first and last:
        columns = columns[: first.index] + columns[last.index + 1 :]
    return [column for column in columns if column.heading.text != "Median"]


def _google(table: Table, columns: list[Column], results: Results) -> None:
    name, time, unit, error, message = (column.index for column in columns)
    rows = (
        {
            "name": row[name],
            "real_time": number,
            "time_unit": row[unit],
            "error_occurred": row[error].lower() == "true",
            "error_message": row[message],
            "skipped": not row[time],
            "skip_message": row[message],
        }
        for row, number in zip(table.rows, table.numbers(time), strict=True)
    )
    google(rows, results)


def _opperf_words(column: Column) -> frozenset[str]:
    return column.heading.words.intersection(_OPPERF_METRICS)


def _opperf(table: Table, columns: list[Column], keys: list[Column], results: Results) -> None:
    for column in columns:
        for word in _opperf_words(column):
            unit = "kB" if word == "mem" else column.heading.unit  # whatever the heading says
            for row, found in zip(table.rows, table.quantities(column.index), strict=True):
                name = full_name(" ".join(row[key.index] for key in keys), metric=_OPPERF_METRICS[word])
                if found:
                    results.add(name, found[0], unit, "lower")
                elif not SKIP.fullmatch(row[column.index]):
                    results.fail(name, row[column.index])


def _rows(
    table: Table, columns: list[Column], chosen: Layout, results: Results, unit: str, tools_name: str = ""
) -> None:
    results.unread_columns += chosen.unread
    names = _names(table, chosen.keys, tools_name)
    units = unit_column(columns)
    row_units = [cell or unit for cell in units.cells] if units else [unit] * len(names)
    status = named(columns, "status")
    outcomes = list(status.cells) if status else [""] * len(names)
    for metric, column in chosen.values.items():
        with_metric = [full_name(name, metric=metric) for name in names]
        _column(table, column, with_metric, row_units, outcomes, results)
    if chosen.before:
        before = Results()
        _column(table, chosen.before, names, row_units, outcomes, before)
        before.settle()
        for name, value in before.run.values.items():
            if name in results.run.values and before.run.unit(name) != results.run.unit(name):
                raise BadInput(
                    Quoted(plain(name)),
                    " has different units before and after; --unit gives one to bare numbers",
                )
            results.run.before[name] = value


def _column(
    table: Table, column: Column, names: list[str], units: list[str], outcomes: list[str], results: Results
) -> None:
    """Adds one column's results. A blank cell adds nothing, because it is no explicit skip."""
    heading = column.heading
    quantities = table.quantities(column.index)
    if column.texts and not (column.figures or any(quantities) or heading.unit):
        raise BadInput("the column ", Quoted(repr(heading.text)), " holds no numbers")
    rows = zip(names, column.cells, quantities, units, outcomes, strict=True)
    for name, cell, found, row_unit, outcome in rows:
        if outcome and FAILURE.fullmatch(outcome):
            results.fail(name, outcome)
        elif outcome.lower().startswith("skip"):
            results.skip(name)
        elif found:
            value = found[0]
            own_unit = cell_unit(found[1])
            if own_unit in _PREFIXES:
                value *= _PREFIXES[own_unit]
                own_unit = ""
            results.add(name, value, own_unit or heading.unit or row_unit, heading.better)
        elif BLANK.fullmatch(cell):
            continue
        elif SKIP.fullmatch(cell):
            results.skip(name)
        else:
            results.fail(name, cell)


def _names(table: Table, keys: list[Column], tools_name: str = "") -> list[str]:
    """Names each row by its first key if that is text, with the others as parameters."""
    headings = [key.heading.text for key in keys]
    if len(set(headings)) < len(headings):
        headings = [str(key.index + 1) for key in keys]
    names = []
    for row, line in zip(table.rows, table.lines, strict=True):
        cells = [without_point_zero(" ".join(row[key.index].split())) for key in keys]
        parameters = {
            heading: cell
            for heading, cell in zip(headings, cells, strict=True)
            if not NO_CELL.fullmatch(cell)
        }
        if tools_name:
            names.append(full_name(tools_name, parameters))
        elif not any(cells):
            where = (" in the column ", Quoted(repr(headings[0]))) if keys else ()
            raise BadInput(f"line {line} has no name", *where)
        elif cells[0] and not _is_number(cells[0]):
            parameters.pop(headings[0], None)
            names.append(full_name(cells[0], parameters))
        else:
            names.append(", ".join(map("=".join, parameters.items())))
    return names


def _is_number(cell: str) -> bool:
    figure = FIGURE.fullmatch(cell)
    return figure is not None and (not figure["rest"] or is_known(figure["rest"]))
