"""Runs as a matrix: a row for each run, a column for each benchmark."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat
from math import nan

import numpy as np

from bot.slowdowns.names import matches
from bot.slowdowns.noise import Flags, Floats
from bot.slowdowns.run import Better, Options, Run, direction


@dataclass(frozen=True)
class Series:
    names: list[str]
    units: list[str]
    better: list[Better | None]
    values: Floats  # NaN where a run lacks a benchmark, or has it in another unit or version

    @classmethod
    def of(cls, runs: Sequence[Run], source: dict[str, Run], options: Options) -> "Series":
        """Lays the runs' values out as one table.

        `source` lists the benchmarks, each with the run that decides its unit, version and direction.
        """
        names = [name for name in source if not matches(name, options.ignore, source)]
        special = {name: run.units[name] for name, run in source.items() if name in run.units}
        versions = {name: run.versions[name] for name, run in source.items() if name in run.versions}
        values = np.empty((len(runs), len(names)))
        for row, run in zip(values, runs, strict=True):
            row[:] = list(map(run.values.get, names, repeat(nan)))
            for theirs, ours in ((run.units, special), (run.versions, versions)):
                if names and theirs != ours:
                    row[[theirs.get(name) != ours.get(name) for name in names]] = nan
        units = [source[name].unit(name) for name in names]
        values[(values == 0) & (np.array(units, str) == "s")] = nan  # no time means not measured
        return cls(names, units, [direction(name, source[name], options) for name in names], values)

    def only(self, columns: list[int]) -> "Series":
        return Series(
            [self.names[column] for column in columns],
            [self.units[column] for column in columns],
            [self.better[column] for column in columns],
            self.values[:, columns],
        )


class Costs:
    """Turns values into costs and back: higher is worse, and a logarithm if the history allows one."""

    def __init__(self, series: Series, past: Floats) -> None:
        lowest = np.nanmin(past, axis=0)
        highest = np.nanmax(past, axis=0)
        self.sign = np.array([-1.0 if better == "higher" else 1.0 for better in series.better])
        self.directed = np.array([better is not None for better in series.better])
        self.logarithmic: Flags = lowest > 0
        # Bare numbers are taken for timings unless they never vary.
        bare = np.array([not unit for unit in series.units]) & self.directed & (highest > lowest)
        timings = np.array([unit == "s" or unit.endswith("/s") for unit in series.units])
        self.timed: Flags = (timings | bare) & self.logarithmic

    def of(self, values: Floats) -> Floats:
        return np.asarray(self.sign * np.where(self.logarithmic, np.log(np.maximum(values, 0)), values))

    def values(self, costs: Floats) -> Floats:
        return np.asarray(np.where(self.logarithmic, np.exp(self.sign * costs), self.sign * costs))
