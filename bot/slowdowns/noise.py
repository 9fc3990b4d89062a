"""How much worse than the base a result may look by chance.

Everything here is a cost, so that higher is worse: a row for each run, oldest first, a column for each
benchmark, and NaN where a run lacks it. Costs are logarithms unless a column holds zeros or negative values.
"""

from dataclasses import dataclass, replace
from math import log1p, sqrt
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from bot.slowdowns.run import RECENT

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

SMALLEST_CHANGE = log1p(0.05)
LEAST_NOISE = 0.01
STRICT_SIGMAS = 7.0  # where no re-run will check the finding
_SIGMAS = 2.75
_CHANCE_FLAGS = 0.1  # expected in a run, however large the suite
_SMALLEST_SUITE = 5  # fewer timings cannot tell a slow machine from slow code
_PULL_TO_AVERAGE = 0.05  # as strong as the evidence of one machine that was 25% slower
_BROAD_SPEEDUP = 0.1
_MOST_ROUGHNESS = 2.0


def sigmas_for(benchmarks: int) -> float:
    return max(_SIGMAS, NormalDist().inv_cdf(1 - _CHANCE_FLAGS / max(benchmarks, 1)))


def median(values: Floats) -> Floats:
    """Returns each column's median, without its NaNs.

    It is much faster than `numpy.nanmedian`, and silent on empty columns.
    """
    ordered = np.sort(values, axis=0)
    count = (~np.isnan(values)).sum(axis=0)
    columns = np.arange(values.shape[1])
    middle: Floats = ordered[(count - 1) // 2, columns] / 2 + ordered[count // 2, columns] / 2
    return middle


def without_gaps(values: Floats) -> Floats:
    """Moves each column's NaNs to the top, so that its last rows are its latest results."""
    return np.take_along_axis(values, np.argsort(~np.isnan(values), axis=0, kind="stable"), axis=0)


def recent(values: Floats) -> Floats:
    """Returns the median of each column's latest results."""
    return median(without_gaps(values)[-RECENT:])


def spread(costs: Floats) -> Floats:
    """Estimates each column's standard deviation from one of its largest jumps between runs.

    The very largest are passed over, so that a step or a lone spike does not blind the rule.
    """
    jumps = np.sort(abs(np.diff(costs, axis=0)), axis=0)
    counts = np.maximum((~np.isnan(jumps)).sum(axis=0), 2)
    ranks = counts - np.maximum(1, (counts + 5) // 12)
    expected = np.ones(len(counts))
    for count, rank in set(zip(counts.tolist(), ranks.tolist(), strict=True)):
        expected[counts == count] = sqrt(2) * NormalDist().inv_cdf((1 + rank / (count + 1)) / 2)
    deviation: Floats = jumps[ranks - 1, np.arange(len(counts))] / expected
    return deviation


def machines(costs: Floats, timed: Flags) -> tuple[Floats, Floats]:
    """Estimates how slow each run's machine was, and how much of that shows in each timed benchmark."""
    if timed.sum() < _SMALLEST_SUITE:
        return np.zeros(len(costs)), np.zeros(len(timed))
    slowness = np.nan_to_num(median((costs[:, timed] - median(costs[:, timed])).T))
    # A regression on jumps, not on values, so that a step in the code counts only once.
    jumps = np.diff(costs, axis=0)
    machine_jumps = np.diff(slowness)
    sensitivity = (machine_jumps @ np.nan_to_num(jumps) + _PULL_TO_AVERAGE) / (
        machine_jumps**2 @ ~np.isnan(jumps) + _PULL_TO_AVERAGE
    )
    return slowness, np.where(timed, np.clip(sensitivity, 0, 2), 0)


@dataclass(frozen=True)
class Baseline:
    """What the base's runs say about each benchmark, and about the machines that ran them."""

    recent: Floats  # the median as measured
    usual: Floats  # the median on an average machine
    last: Floats  # the latest result on an average machine
    noise: Floats
    scale: Floats  # what a change of 100% is in cost
    sensitivity: Floats  # how much of a machine's slowness shows in this benchmark
    timed: Flags  # the benchmarks that measure the machine
    fastest: float
    slowest: float

    @classmethod
    def of(cls, past: Floats, logarithmic: Flags, timed: Flags) -> "Baseline":
        slowness, sensitivity = machines(past, timed)
        timed = timed & (timed.sum() >= _SMALLEST_SUITE)
        even = without_gaps(past - slowness[:, None] * sensitivity)
        measured = recent(past)
        scale = np.where(logarithmic, 1, abs(measured))
        noise = np.maximum(spread(even), LEAST_NOISE * scale)
        return cls(
            measured, recent(even), even[-1], noise, scale, sensitivity, timed, slowness.min(), slowness.max()
        )

    def mirrored(self) -> "Baseline":
        """Returns the same for negated costs, so that a search for slowdowns finds improvements."""
        return replace(
            self,
            recent=-self.recent,
            usual=-self.usual,
            last=-self.last,
            fastest=-self.slowest,
            slowest=-self.fastest,
        )

    def stepped(self, sigmas: float) -> Flags:
        """Returns where the base's latest run stands apart from those before it."""
        return abs(self.last - self.usual) > np.maximum(sigmas * self.noise, SMALLEST_CHANGE * self.scale)

    def limits(self, now: Floats, sigmas: float) -> Floats:
        """Returns the cost above which each result of this run is flagged."""
        slowness, roughness = self._machine(now)
        least = SMALLEST_CHANGE * self.scale
        level = np.maximum(self.usual, self.last)  # never blame a step that the base has just taken
        margin = np.maximum(sigmas * self.noise * np.where(self.timed, roughness, 1), least)
        return np.maximum(level + slowness * self.sensitivity + margin, self.recent + least)

    def _machine(self, now: Floats) -> tuple[float, float]:
        """Estimates how slow this run's machine is, and how much more than usual its results scatter."""
        seen = self.timed & np.isfinite(now)
        if not self.timed.any():
            return 0.0, 1.0
        if seen.sum() < _SMALLEST_SUITE:
            return self.slowest, 1.0
        distance = (now - self.usual)[seen]
        slowness = float(np.median(distance))
        scatter = 1.48 * np.median(abs(distance - slowness * self.sensitivity[seen]) / self.noise[seen])
        # Forgive only as slow a machine as the base has seen. A broad speed-up hides it: assume the slowest.
        if slowness < self.fastest - _BROAD_SPEEDUP:
            slowness = self.slowest
        return min(max(slowness, self.fastest), self.slowest), min(max(float(scatter), 1), _MOST_ROUGHNESS)
