"""Builds as bars. Positions and sizes are percentages of the plot."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from bot.store.history import PastBuild

MOST_BARS = 100
_WIDEST_SLOT = 4  # or a job's first build would fill the plot
_SHORTEST_BAR = 2
_OUTLIER = 3  # times the upper quartile
_ROUND_TIMES = (1, 5, 10, 30, *(60 * minutes for minutes in (1, 2, 5, 10, 15, 20, 30, 45, 60, 90)))


@dataclass(frozen=True)
class Bar:
    build: PastBuild
    seconds: float
    x: float
    height: float
    is_cut: bool  # it is longer than the scale


@dataclass(frozen=True)
class Plot:
    bars: list[Bar]
    slot: float  # each bar's width with its gap
    top: float  # seconds


def plot(points: Sequence[tuple[PastBuild, float]]) -> Plot | None:
    """Lays out the newest builds, on a scale that leaves out the few that are far longer."""
    if not (points := points[-MOST_BARS:]):
        return None
    ordered = sorted(seconds for _, seconds in points)
    fence = _OUTLIER * max(ordered[(len(ordered) - 1) * 3 // 4], 1)
    top = _round_up(max(seconds for seconds in ordered if seconds <= fence))
    slot = min(100 / len(points), _WIDEST_SLOT)
    step = (100 - slot) / max(len(points) - 1, 1)
    bars = [
        Bar(build, seconds, place * step, min(100, max(_SHORTEST_BAR, 100 * seconds / top)), seconds > top)
        for place, (build, seconds) in enumerate(points)
    ]
    return Plot(bars, slot, top)


def _round_up(seconds: float) -> float:
    return next((time for time in _ROUND_TIMES if time >= seconds), math.ceil(seconds / 3600) * 3600)
