"""Matching the names in runs that release 1.1 stored with those that the same files give today.

That release added a parameter or a metric to a name only where the rest of the file called for it, and could
take a result for a parameter. So two names match if they agree on all the parts that both have.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from bot.slowdowns.formats.headings import NO_CELL, Heading, words_in
from bot.slowdowns.names import metric_in, without_cpus, without_metric, without_point_zero
from bot.slowdowns.run import Run
from bot.slowdowns.units import normalise

_BETWEEN_PARTS = re.compile(r" \(|\)|, | \[|\]| in ")
_MOST_CANDIDATES = 200  # for one stored name


class StoredNames:
    def __init__(self, current: Mapping[str, Run]) -> None:
        """Indexes today's names. `current` has each with a run that has it."""
        self._current = current
        self._by_part: dict[str, set[str]] = defaultdict(set)
        self._parameters: set[str] = set()
        self._moves: dict[frozenset[str], dict[str, str]] = {}  # most runs have the same names
        for name in current:
            first, *others = _parts(name)
            self._by_part[without_cpus(first)].add(name)
            for part in (first, *others):
                self._by_part[part].add(name)
                if "=" in part:
                    key, _, value = part.partition("=")
                    self._parameters.add(key)
                    self._by_part[value].add(name)

    def updated(self, run: Run) -> Run:
        """Returns a stored run with today's names."""
        run = _with_units_of_headings(run)
        names = frozenset(run.names())
        if names not in self._moves:
            self._moves[names] = self._pair(run, names)
        run = run.renamed(self._moves[names])
        values = {name: value for name, value in run.values.items() if not self._is_second_statistic(name)}
        return replace(run, values=values)

    def _pair(self, run: Run, names: frozenset[str]) -> dict[str, str]:
        """Gives each stored name the most similar of today's that is still free."""
        pairs = [
            (self._distance(run, old, new), old, new)
            for old in names - self._current.keys()
            for new in sorted(self._same_row(old) - names)[:_MOST_CANDIDATES]
            if self._same_quantity(run, old, new)
        ]
        moves: dict[str, str] = {}
        taken = set()
        for _, old, new in sorted(pairs):
            if old not in moves and new not in taken:
                moves[old] = new
                taken.add(new)
        return moves

    def _same_row(self, old: str) -> set[str]:
        first, *others = _parts(without_metric(old).partition(" in ")[0])
        groups = [self._by_part.get(first) or self._by_part.get(without_cpus(first), set())]
        for part in others:
            key, equals, value = part.partition("=")
            if equals and key in self._parameters and not NO_CELL.fullmatch(value):
                groups.append(self._by_part.get(part, set()))
        return set.intersection(*sorted(groups, key=len))

    def _same_quantity(self, run: Run, old: str, new: str) -> bool:
        old_metric = words_in(metric_in(old))
        new_metric = words_in(metric_in(new))
        if not (old_metric <= new_metric or new_metric <= old_metric):
            return False
        later = self._current[new]
        return old not in run.values or new not in later.values or run.unit(old) in ("", later.unit(new))

    def _distance(self, run: Run, old: str, new: str) -> tuple[bool, int, float]:
        """Orders the candidates. The results count only where the names leave a choice."""
        starts_otherwise = not new.startswith(_parts(old)[0])
        shared_words = len(words_in(old) & words_in(new))
        gap = abs(run.values.get(old, 0) - self._current[new].values.get(new, 0))
        return starts_otherwise, -shared_words, gap

    def _is_second_statistic(self, name: str) -> bool:
        """Whether this is such as `a [min_ms]`, which is not read beside a more typical time."""
        if name in self._current or not metric_in(name):
            return False
        return Heading.of(metric_in(name)).is_plain_time and bool(self._same_row(name))


def _with_units_of_headings(run: Run) -> Run:
    """Converts the bare numbers that were stored for a heading such as `Time(ms)`."""
    values = dict(run.values)
    units = dict(run.units)
    for name in run.values:
        if not run.unit(name) and (unit := Heading.of(metric_in(name)).unit):
            factor, units[name] = normalise(unit)
            values[name] *= factor
    return replace(run, values=values, units={name: unit for name, unit in units.items() if unit != "s"})


def _parts(name: str) -> list[str]:
    return [without_point_zero(part) for part in _BETWEEN_PARTS.split(name) if part] or [name]
