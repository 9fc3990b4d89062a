"""Benchmarks over the base branch's runs: their noise bands and lasting steps."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import exp, log
from statistics import median

import numpy as np

from bot.slowdowns import noise
from bot.slowdowns.noise import Flags, Floats
from bot.slowdowns.renames import with_same_names
from bot.slowdowns.run import LEAST_HISTORY, Better, Options, Run
from bot.slowdowns.series import Costs, Series

LASTING = 5  # runs on each side of a step
_BAND_SIGMAS = 3.0
_STEP_SIGMAS = 4.0
_SMALLEST_STEP = log(1.1)


@dataclass(frozen=True)
class Point:
    run: int  # an index into the runs given
    value: float
    low: float | None = None  # the noise band, once there is enough history
    high: float | None = None


@dataclass(frozen=True)
class Step:
    run: int  # the first at the new level
    before: float
    after: float
    worse: bool  # false too where the direction is not known


@dataclass(frozen=True)
class Trend:
    unit: str
    better: Better | None
    points: tuple[Point, ...]
    steps: tuple[Step, ...] = ()


def trends(
    runs: Sequence[Run],
    names: Collection[str] | None = None,
    options: Options | None = None,
    only_stepped: bool = False,
) -> dict[str, Trend]:
    """Returns the trends of these benchmarks, of all, or of those with a step.

    One without results is left out.

    Points and bands are as measured. Steps are also sought with each machine's slowness taken out. A step
    is reported `LASTING` runs after it, and keeps its run as more arrive, so that run can identify an alert.
    """
    runs = with_same_names(runs)
    series = Series.of(runs, {name: run for run in runs for name in run.values}, options or Options())
    series = series.only(np.flatnonzero(~np.isnan(series.values).all(axis=0)).tolist())
    if not series.names:
        return {}
    with np.errstate(all="ignore"):
        cost = Costs(series, series.values)
        measured = cost.of(series.values)
        slowness, sensitivity = noise.machines(measured, cost.timed)
        even = measured - slowness[:, None] * sensitivity
        scale = np.where(cost.logarithmic, 1, abs(noise.median(measured)))
        starts = np.zeros(measured.shape, bool)
        margins = np.full(len(scale), np.nan)
        if len(runs) >= LEAST_HISTORY:
            starts = _step_starts(measured, even, scale)
            deviation = noise.spread(noise.without_gaps(measured))
            margins = np.maximum(_BAND_SIGMAS * deviation, noise.SMALLEST_CHANGE * scale)
    return {
        name: _trend(series, column, starts[:, column], float(margins[column]), cost.logarithmic[column])
        for column, name in enumerate(series.names)
        if (names is None or name in names) and (not only_stepped or starts[:, column].any())
    }


def _step_starts(measured: Floats, even: Floats, scale: Floats) -> Flags:
    """Finds where the runs before and after are far apart, and none of them strays to the other side."""
    order = np.argsort(~np.isnan(measured), axis=0, kind="stable")  # gaps first
    measured, even = (np.take_along_axis(costs, order, axis=0) for costs in (measured, even))
    views = [(costs, _STEP_SIGMAS * noise.spread(costs)) for costs in (measured, even)]
    starts = np.zeros(measured.shape, bool)
    for at in range(LASTING, len(measured) - LASTING + 1):
        rise = noise.median(measured[at : at + LASTING]) - noise.median(measured[at - LASTING : at])
        for costs, least in views:
            before, after = (
                np.sign(rise) * part for part in (costs[at - LASTING : at], costs[at : at + LASTING])
            )
            height = noise.median(after) - noise.median(before)
            apart = after.min(axis=0) - before.max(axis=0) > height / 4
            starts[at] |= apart & (height > np.maximum(least, _SMALLEST_STEP * scale))
        starts[at] &= (abs(rise) > _SMALLEST_STEP * scale) & ~starts[at - LASTING + 1 : at].any(axis=0)
    return np.take_along_axis(starts, np.argsort(order, axis=0), axis=0)


def _trend(series: Series, column: int, is_start: Flags, margin: float, logarithmic: bool) -> Trend:
    unit = series.units[column]
    better = series.better[column]
    runs = np.flatnonzero(~np.isnan(series.values[:, column])).tolist()
    values = series.values[runs, column].tolist()
    if len(values) < LEAST_HISTORY:
        return Trend(unit, better, tuple(map(Point, runs, values)))
    starts = np.flatnonzero(is_start[runs]).tolist()
    points: list[Point] = []
    for start, end in pairwise([0, *starts, len(values)]):
        level = median(values[start:end])
        factor = exp(min(margin, 100))
        band = (level / factor, level * factor) if logarithmic else (level - margin, level + margin)
        points += (Point(runs[at], values[at], *band) for at in range(start, end))
    steps = []
    for at in starts:
        before = median(values[at - LASTING : at])
        after = median(values[at : at + LASTING])
        steps.append(Step(runs[at], before, after, better == ("lower" if after > before else "higher")))
    return Trend(unit, better, tuple(points), tuple(steps))
