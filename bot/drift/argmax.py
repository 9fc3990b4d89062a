"""Finding the rows whose greatest value has moved along the last axis, a block at a time."""

import math

import numpy as np

from bot.drift.arrays import Values, index_of
from bot.drift.report import ArgmaxChange


class ByRow:
    """For values in row order. A block is whole rows, or a part of one."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._shape = shape
        self._best: list[tuple[float, int]] = []  # value and column on each side, in a row under way
        self._changed = 0
        self._first: tuple[int, int, int] | None = None  # the row, and each side's column

    def add(self, start: int, reference: Values, candidate: Values) -> None:
        width = self._shape[-1]
        row, column = divmod(start, width)
        if reference.size >= width:
            self._count(row, *(side.reshape(-1, width).argmax(1) for side in (reference, candidate)))
            return
        best = [(side[at := int(side.argmax())], column + at) for side in (reference, candidate)]
        if column:
            best = [new if new[0] > old[0] else old for old, new in zip(self._best, best, strict=True)]
        self._best = best
        if column + reference.size == width:
            self._count(row, *(np.array([at]) for _, at in best))

    def change(self) -> ArgmaxChange | None:
        if not self._first:
            return None
        row, old, new = self._first
        rows = self._shape[:-1]
        return ArgmaxChange(self._changed, math.prod(rows), index_of(row, rows), old, new)

    def _count(self, row: int, reference: Values, candidate: Values) -> None:
        moved = np.flatnonzero(reference != candidate)
        self._changed += moved.size
        if moved.size and not self._first:
            self._first = row + int(moved[0]), int(reference[moved[0]]), int(candidate[moved[0]])


class ByColumn(ByRow):
    """For values in column order. A block is whole columns, or a part of one. Holds two numbers a row."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        super().__init__(shape)
        self._rows = math.prod(shape[:-1])
        self._greatest = np.full((2, self._rows), -np.inf)
        self._columns = np.zeros((2, self._rows), np.int64)

    def add(self, start: int, reference: Values, candidate: Values) -> None:
        column, row = divmod(start, self._rows)
        rows = slice(row, row + min(reference.size, self._rows))
        for side, values in enumerate((reference, candidate)):
            block = values.reshape(-1, rows.stop - row)
            greatest = block.max(0)
            higher = np.flatnonzero(greatest > self._greatest[side, rows])
            self._greatest[side, row + higher] = greatest[higher]
            self._columns[side, row + higher] = column + block[:, higher].argmax(0)

    def change(self) -> ArgmaxChange | None:
        self._count(0, *(side.reshape(self._shape[:-1], order="F").ravel() for side in self._columns))
        return super().change()
