"""Collecting the results that a reader finds, and joining those of several files into a run."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from math import isfinite
from operator import mul
from statistics import median
from typing import Any

from bot.slowdowns.names import placed
from bot.slowdowns.run import Better, Run, UnreadLine, unit_direction
from bot.slowdowns.units import normalise
from bot.tabular.table import BadInput
from bot.text import Quoted, plain

MAX_BENCHMARKS = 100_000
MAX_NAME = 1_000
_MAX_UNIT = 60


@dataclass
class Results:
    """What one file or table holds. A name that is added again is another sample of that benchmark."""

    label: str = ""  # tells its benchmarks from those of the same name elsewhere
    run: Run = field(default_factory=Run)
    unread_columns: list[str] = field(default_factory=list)
    _samples: dict[str, list[float]] = field(default_factory=dict)

    def add(self, name: str, value: Any, unit: str, better: Better | None = None) -> None:
        if len(unit) > _MAX_UNIT or not unit.isprintable():
            unit = plain(unit, _MAX_UNIT)
        factor, unit = normalise(unit)
        number = (value if type(value) is float else _number(name, value)) * factor
        run = self.run
        if not isfinite(number) or (number < 0 and unit == "s"):
            self.fail(name, f"its result is {value}")
        elif name in run.values:
            if unit != run.unit(name):
                raise BadInput(
                    Quoted(plain(name)), " has results in both ", Quoted(f"{run.unit(name)!r} and {unit!r}")
                )
            self._samples.setdefault(name, [run.values[name]]).append(number)
        else:
            _check(name, len(run.values))
            run.values[name] = number
            if unit != "s":
                run.units[name] = unit
                if better and better != unit_direction(unit):
                    run.better[name] = better

    def add_all(
        self, names: Sequence[str], values: Sequence[Any], units: Sequence[str], better: Better | None = None
    ) -> None:
        """Does what `add` does for each, but several times faster for a file of distinct times."""
        if not self.run.values and (times := _plain_times(names, values, units)):
            self.run.values.update(times)
            return
        for name, value, unit in zip(names, values, units, strict=True):
            self.add(name, value, unit, better)

    def fail(self, name: str, message: object = "") -> None:
        _check(name, len(self.run.failed))
        self.run.failed[name] = plain(str(message or ""))

    def skip(self, name: str, message: object = "") -> None:
        _check(name, len(self.run.skipped))
        self.run.skipped[name] = plain(str(message or ""))

    def cannot_read(self, number: int, line: str) -> None:
        _check("", len(self.run.unread_lines))
        self.run.unread_lines.append(UnreadLine(number, plain(line, 100)))

    def settle(self) -> None:
        """Reduces samples to their median. One failed sample fails the benchmark."""
        for name, samples in self._samples.items():
            self.run.values[name] = 2 * median(sample / 2 for sample in samples)  # halved, not to overflow
        self._samples.clear()
        for name in self.run.failed:
            self.run.values.pop(name, None)
        for name in [name for name in self.run.skipped if name in self.run.values or name in self.run.failed]:
            del self.run.skipped[name]


def _plain_times(names: Sequence[str], values: Sequence[Any], units: Sequence[str]) -> dict[str, float]:
    """Seconds by name, or nothing if any result needs a closer look."""
    if set(map(type, names)) != {str} or set(map(type, values)) - {float, int} or len(names) > MAX_BENCHMARKS:
        return {}
    factors = {}
    for unit in set(units):
        factors[unit], standard = normalise(unit[:_MAX_UNIT])
        if standard != "s":
            return {}
    seconds = list(map(mul, values, map(factors.__getitem__, units)))
    times = dict(zip(names, seconds, strict=True))
    sound = isfinite(sum(seconds)) and min(seconds) >= 0 and max(map(len, names)) <= MAX_NAME
    return times if sound and len(times) == len(names) else {}


def _number(name: str, value: Any) -> float:
    try:
        return float("nan" if value is None else value)
    except (TypeError, ValueError, OverflowError):
        raise BadInput(
            "the result of ", Quoted(plain(name)), " is not a number: ", Quoted(plain(str(value), 40))
        ) from None


def _check(name: str, count: int) -> None:
    if type(name) is not str:
        raise BadInput("a benchmark's name must be text, not ", Quoted(plain(repr(name), 40)))
    if len(name) > MAX_NAME:
        raise BadInput("the name ", Quoted(plain(name, 40)), f" has more than {MAX_NAME:,} characters")
    if count >= MAX_BENCHMARKS:
        raise BadInput(f"more than {MAX_BENCHMARKS:,} benchmarks")


def join(parts: Iterable[Results], label: str = "") -> Results:
    """Puts a file's tables, or a run's files, together. A name that several hold gains each one's label."""
    kept: list[tuple[Results, set[str]]] = []
    seen: set[str] = set()
    shared: set[str] = set()
    count = 0
    for part in parts:
        part.settle()
        names = part.run.names()
        shared |= seen & names
        seen |= names
        kept.append((part, names))
        count += len(names)
        if count > MAX_BENCHMARKS:
            raise BadInput(f"more than {MAX_BENCHMARKS:,} benchmarks")
    whole = Results(label)
    for part, names in kept:
        run = part.run.renamed({name: placed(name, part.label) for name in names & shared})
        whole.run.values.update(run.values)
        whole.run.units.update(run.units)
        whole.run.better.update(run.better)
        whole.run.versions.update(run.versions)
        whole.run.failed.update(run.failed)
        whole.run.skipped.update(run.skipped)
        whole.run.before.update(run.before)
        whole.run.ignored.extend(run.ignored)
        whole.run.unread_lines.extend(replace(line, file=label or line.file) for line in run.unread_lines)
        for place, held in (*run.places.items(), (part.label, list(part.run.values))):
            whole.run.places.setdefault(place, []).extend(held if place else ())
        whole.unread_columns += part.unread_columns
    return whole


def finished(results: Results) -> Run:
    """Returns the run, with names that can be printed and stored."""
    run = replace(
        results.run,
        ignored=list(map(_printable, results.run.ignored)),
        unread_columns=tuple(sorted({plain(name, 40) for name in results.unread_columns})[:10]),
    )
    names = run.names()
    if "".join(names).isprintable() and "".join(run.places).isprintable():
        return run
    places = {_printable(place): list(map(_printable, held)) for place, held in run.places.items()}
    return replace(run.renamed({name: _printable(name) for name in names}), places=places)


def _printable(name: str) -> str:
    """Escapes what a terminal or a database would choke on."""
    if name.isprintable():
        return name
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in name)
