"""The scaled error, max |a - b| / (|a| + rms(a)), measured a block at a time."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from bot.drift.arrays import Values
from bot.drift.limits import LARGEST_ERROR

# What masks and padding are filled with. One of these in the rms would hide any change of the real values.
_FILLS = np.array(
    [
        *(-(10.0**power) for power in range(4, 39)),
        *(10.0**power for power in range(9, 39)),
        *(sign * largest for sign in (1, -1) for largest in (65504, 3.3895314e38, 3.4028235e38, math.inf)),
        -9984,  # -1e4 as bfloat16
        -998244352,  # -1e9 as bfloat16
    ],
    np.float32,
)
_FILL_SET = frozenset(_FILLS.tolist())


@dataclass(frozen=True)
class Place:
    position: int
    reference: Values
    candidate: Values


def rms(blocks: Iterable[Values]) -> float:
    """Returns the root mean square of the values that are finite and no fill."""
    parts = [part for block in blocks if (part := _block_rms(block))[1]]
    total = sum(count for _, count in parts)
    return min(math.hypot(*(value * math.sqrt(count / total) for value, count in parts)), 1.79e308)


def _block_rms(block: Values) -> tuple[float, int]:
    values = np.abs(_wide(block)) if block.dtype.kind == "c" else _wide(block)
    squares = _sum_of_squares(values)
    if 1e-200 < squares < 9e7:  # so there is no NaN, fill, overflow or underflow
        return math.sqrt(squares / values.size), values.size
    if not math.isfinite(squares):
        values = values[np.isfinite(values)]
    if values.size and _FILL_SET & {float(np.float32(values.min())), float(np.float32(values.max()))}:
        narrow = values.astype(np.float32)
        # Beyond float32, only float64's own greatest value is a fill.
        values = values[np.where(np.isinf(narrow), np.abs(values) < 1.797e308, ~np.isin(narrow, _FILLS))]
    if not values.size or not (peak := max(-float(values.min()), float(values.max()))):
        return 0.0, values.size
    return peak * math.sqrt(_sum_of_squares(values / peak) / values.size), values.size


def _sum_of_squares(values: Values) -> float:
    return float(np.einsum("i,i", values, values))  # numpy.dot would start BLAS threads


def _wide(values: Values) -> Values:
    return values.astype(np.complex128 if values.dtype.kind == "c" else np.float64)


class Errors:
    """The worst finite error, and the places where NaN or an infinity does not match."""

    def __init__(self, scale: float) -> None:
        self._scale = scale
        self.error = 0.0
        self.worst: Place | None = None  # None while all finite values are equal
        self.misplaced = 0
        self.first_misplaced: Place | None = None

    def add(self, start: int, reference: Values, candidate: Values) -> None:
        if self._is_no_worse(reference, candidate):
            return
        errors = self._scaled(reference, candidate)
        at = int(errors.argmax())  # the first NaN, if there is one
        if not math.isfinite(errors[at]):
            finite = np.isfinite(reference) & np.isfinite(candidate)
            self._add_misplaced(start, reference, candidate, ~finite & ~equal(reference, candidate))
            errors = np.where(finite, np.nan_to_num(errors, nan=LARGEST_ERROR), 0)
            at = int(errors.argmax())
        error = min(float(errors[at]), LARGEST_ERROR)
        if not error and not self.worst:
            # A difference can be too small for its error to be a float. It is a difference still.
            differing = (reference != candidate) & np.isfinite(reference) & np.isfinite(candidate)
            at = int(differing.argmax())
            error = math.ulp(0) if differing[at] else 0
        if error > self.error:
            self.error = error
            self.worst = Place(start + at, reference[at], candidate[at])

    def _is_no_worse(self, reference: Values, candidate: Values) -> bool:
        """Rules out most blocks in float32, where that cannot overflow or underflow. NaN gives False."""
        if not (reference.dtype == candidate.dtype == np.float32 and 1e-20 < self._scale < 1e20):
            return False
        gap = _magnitude(reference - candidate)
        size = np.abs(reference)
        size += self._scale
        gap /= size
        return self.error > 1e-20 and float(gap.max()) < self.error * (1 - 1e-5)

    def _scaled(self, reference: Values, candidate: Values) -> Values:
        a = _wide(reference)
        scale = self._scale
        if reference.dtype.kind in "iu" and reference.dtype == candidate.dtype:
            # float64 cannot tell large integers apart.
            low = np.minimum(reference, candidate)
            high = np.maximum(reference, candidate)
            gap = (high.astype(np.uint64) - low.astype(np.uint64)).astype(np.float64)
        else:
            b = _wide(candidate)
            if scale > 1e280:  # or the sums below could overflow
                a = a / 8
                b = b / 8
                scale = scale / 8
            gap = _magnitude(np.subtract(a, b, out=b))
        size = _magnitude(a)
        size += scale
        if not scale:  # any step away from a reference of zeros is an error of 1
            size = np.where(size == 0, np.where(gap == 0, 1, gap), size)
        gap /= size
        return gap

    def _add_misplaced(self, start: int, reference: Values, candidate: Values, misplaced: Values) -> None:
        self.misplaced += int(np.count_nonzero(misplaced))
        if self.misplaced and not self.first_misplaced:
            at = int(misplaced.argmax())
            self.first_misplaced = Place(start + at, reference[at], candidate[at])


def _magnitude(values: Values) -> Values:
    """Overwrites real values."""
    result: Values = np.abs(values, out=None if values.dtype.kind == "c" else values)
    return result


def equal(reference: Values, candidate: Values) -> Values:
    """Compares element by element, with NaN equal to NaN."""
    if reference.dtype.kind == "c":
        return equal(reference.real, candidate.real) & equal(reference.imag, candidate.imag)
    same: Values = reference == candidate
    return same if same.all() else same | ((reference != reference) & (candidate != candidate))
