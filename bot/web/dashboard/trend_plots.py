"""A benchmark over a branch's builds, with a pull request's runs beside it. Positions are percentages."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from math import isfinite

from bot.slowdowns.comment import amount
from bot.slowdowns.trend import Trend
from bot.store.archives import ArchivedBuild

_BESIDE = 12  # the width that a pull request's runs take
_DATE_WIDTH = 14


@dataclass(frozen=True)
class Dot:
    build: ArchivedBuild
    amount: str
    x: float
    y: float


@dataclass(frozen=True)
class Band:
    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True)
class Shift:
    """A lasting step between two builds."""

    x: float
    last: ArchivedBuild
    first: ArchivedBuild
    change: str
    worse: bool
    has_room: bool  # for its date above the plot


@dataclass(frozen=True)
class TrendPlot:
    name: str
    better: str
    top: str
    bottom: str
    edge: float  # where the branch ends
    bands: list[Band]
    dots: list[Dot]
    shifts: list[Shift]
    own: list[Dot]  # the pull request's
    compared: Dot | None  # the branch's result that the pull request was compared with


def trend_plot(
    name: str,
    trend: Trend,
    builds: Sequence[ArchivedBuild],
    own: Sequence[tuple[ArchivedBuild, float]],
    compared_run: int | None,
) -> TrendPlot:
    """Lays out one benchmark. A pull request's runs get the band of the base that they were compared with."""
    low, high = _scale(trend, [value for _, value in own])
    edge = 100 - _BESIDE if own else 100
    slot = edge / len(builds)

    def y(value: float) -> float:
        if high <= low:
            return 50
        share = (high / 2 - value / 2) / (high / 2 - low / 2)  # halves cannot overflow
        return round(100 * share, 2)

    bands = []
    for (under, over), alike in groupby(trend.points, lambda point: (point.low, point.high)):
        runs = [point.run for point in alike]
        if under is not None and over is not None and isfinite(under) and isfinite(over):
            bands.append(Band(runs[0] * slot, y(over), (runs[-1] - runs[0] + 1) * slot, y(under) - y(over)))
    dots = {
        point.run: Dot(
            builds[point.run],
            amount(point.value, trend.unit),
            round((point.run + 0.5) * slot, 2),
            y(point.value),
        )
        for point in trend.points
    }
    earlier = [run for run in dots if own and compared_run is not None and run <= compared_run]
    compared = dots[earlier[-1]] if earlier else None
    if compared:
        around = [band for band in bands if band.x < compared.x < band.x + band.width]
        bands += [Band(edge, band.y, _BESIDE, band.height) for band in around]
    own_dots = [
        Dot(build, amount(value, trend.unit), edge + _BESIDE * (at + 1) / (len(own) + 1), y(value))
        for at, (build, value) in enumerate(own)
    ]
    return TrendPlot(
        name=name,
        better=trend.better or "",
        top=amount(high, trend.unit),
        bottom=amount(low, trend.unit),
        edge=edge,
        bands=bands,
        dots=list(dots.values()),
        shifts=_shifts(trend, builds, slot),
        own=own_dots,
        compared=compared,
    )


def _scale(trend: Trend, own: Sequence[float]) -> tuple[float, float]:
    """Returns the values at the plot's bottom and top. They leave a margin, or the band would fill it."""
    drawn = (each for point in trend.points for each in (point.value, point.low, point.high))
    values = [each for each in drawn if each is not None and isfinite(each)]
    values += own
    low = min(values)
    high = max(values)
    margin = high / 8 - low / 8
    if isfinite(low - margin) and isfinite(high + margin):
        low -= margin
        high += margin
    if min(values) >= 0:
        low = max(low, 0)
    return low, high


def _shifts(trend: Trend, builds: Sequence[ArchivedBuild], slot: float) -> list[Shift]:
    """Places the trend's steps. Where their dates would overlap, only the first has room for one."""
    before = {point.run: earlier.run for earlier, point in pairwise(trend.points)}
    shifts = []
    free_from = 0.0
    for step in trend.steps:
        x = step.run * slot
        has_room = x >= free_from
        if has_room:
            free_from = x + _DATE_WIDTH
        change = f"{amount(step.before, trend.unit)} → {amount(step.after, trend.unit)}"
        shifts.append(Shift(x, builds[before[step.run]], builds[step.run], change, step.worse, has_room))
    return shifts
