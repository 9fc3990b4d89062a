"""The verdict on one pair of arrays."""

import unicodedata
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

import numpy as np

from bot.drift import argmax, measure, mismatch
from bot.drift.arrays import INTEGER, NUMBER, TEXT, Array, Values, index_of
from bot.drift.limits import BY_TYPE, Limits
from bot.drift.report import Element, Finding
from bot.text import plain, visible

BLOCK_BYTES = 2**17  # with its float64 copies, a block stays in the processor's cache
_MAX_ROWS_BY_COLUMN = 4_000_000  # each costs 32 bytes in the search for the argmax


def compare_arrays(file: str, name: str, reference: Array, candidate: Array, limits: Limits) -> Finding:
    dtype = _common_type(reference, candidate)
    finding = Finding(file, name, "mismatch", dtype=dtype or reference.dtype, shape=reference.shape)
    if dtype is None or not _same_shape(reference, candidate):
        with np.errstate(all="ignore"):
            return _mismatch(finding, reference, candidate, limits)
    default = BY_TYPE.get("float32" if dtype == NUMBER else dtype, 0.0)
    if default and (reference.printed or candidate.printed):
        default = max(default, BY_TYPE["float32"])
    limit = limits.limit(file, name, default)
    finding = replace(finding, limit=limit)
    both = _InStep(reference, candidate)
    with np.errstate(all="ignore"):
        if dtype == TEXT:
            return _compare_text(finding, both)
        if not both.transposes and (remark := _remark_if_same(both)) is not None:
            return replace(finding, verdict="same", error=0.0, detail=remark)
        return _measure(finding, both, limit)


def _mismatch(finding: Finding, reference: Array, candidate: Array, limits: Limits) -> Finding:
    """Describes a change of shape or type, and what has become of the values."""
    has_same_shape = _same_shape(reference, candidate)
    changes = [] if has_same_shape else [f"shape {candidate.shape}, not {reference.shape}"]
    if _common_type(reference, candidate) is None:
        changes.append(f"type {candidate.dtype}, not {reference.dtype}")
    old = None if reference.dtype == TEXT else mismatch.profile(reference)
    new = None if candidate.dtype == TEXT else mismatch.profile(candidate)
    changes += mismatch.remarks(old, new) if new else []
    finding = replace(finding, detail="; ".join(changes))
    if candidate.dtype != NUMBER and not BY_TYPE.get(candidate.dtype):  # no rounding excuses another value
        finding = replace(finding, checksum=mismatch.checksum(candidate))
    if old is None or new is None:
        return finding
    if has_same_shape:
        error = mismatch.error_of_elements(reference, candidate, old.rms)
    else:
        error = mismatch.error_of_profiles(old, new)
    types = ["float32" if array.dtype == NUMBER else array.dtype for array in (reference, candidate)]
    rounding = max(BY_TYPE.get(name, 0.0) for name in types)
    return replace(finding, error=error, limit=limits.limit(finding.file, finding.array, rounding))


def _same_shape(reference: Array, candidate: Array) -> bool:
    if reference.table == candidate.table:
        return reference.shape == candidate.shape
    return [n for n in reference.shape if n != 1] == [n for n in candidate.shape if n != 1]


def _common_type(reference: Array, candidate: Array) -> str | None:
    """Returns the type of both arrays, or None if they differ. Text that names none takes the other's."""
    types = {reference.dtype, candidate.dtype}
    if types == {INTEGER, NUMBER}:
        return INTEGER if reference.whole or candidate.whole else NUMBER
    if len(types) == 2 and not any(name == TEXT or name.startswith("complex") for name in types):
        types -= {INTEGER, NUMBER}
    return types.pop() if len(types) == 1 else None


class _InStep:
    """Two arrays of one size, read together: by row, or by column where both are stored that way."""

    def __init__(self, reference: Array, candidate: Array) -> None:
        self.shape = reference.shape
        self.size = reference.size
        self._most = max(1, BLOCK_BYTES // max(4, reference.itemsize, candidate.itemsize))
        self.by_column = False
        line = self.shape[-1] if self.shape and self.size else 1
        if reference.by_column and candidate.by_column and self.size // line <= _MAX_ROWS_BY_COLUMN:
            self.by_column = True
            line = self.size // line
            reference = replace(reference, open=reference.by_column)
            candidate = replace(candidate, open=candidate.by_column)
        # Transposing is too slow to do twice.
        self.transposes = not self.by_column and bool(reference.by_column or candidate.by_column)
        self._span = line * max(1, self._most // line)
        self._reference = reference
        self._candidate = candidate

    def __iter__(self) -> Iterator[tuple[int, Values, Values]]:
        """Blocks of whole lines or of a part of one, each with its position."""
        theirs = self._candidate.blocks(self._span, self._most)
        with closing(self._reference.blocks(self._span, self._most)) as ours, closing(theirs):
            start = 0
            for a, b in zip(ours, theirs, strict=True):
                yield start, a, b
                start += a.size

    def reference_rms(self) -> float:
        as_stored = replace(self._reference, open=self._reference.by_column or self._reference.open)
        return measure.rms(as_stored.blocks(self.size, self._most))

    def element(self, place: measure.Place | None) -> Element | None:
        if place is None:
            return None
        old = str(place.reference)
        new = str(place.candidate)
        start = _common_length(old, new) - 30  # long labels are shown where they differ
        if start > 0:
            old = f"…{old[start:]}"
            new = f"…{new[start:]}"
        old = plain(visible(old[:200]), 60)
        new = plain(visible(new[:200]), 60)
        return Element(index_of(place.position, self.shape, "F" if self.by_column else "C"), old, new)


def _remark_if_same(both: _InStep) -> str | None:
    """Returns None if any value differs. Otherwise it returns a warning if being the same says little."""
    finite = False
    for _, a, b in both:
        if not measure.equal(a, b).all():
            return None
        finite = finite or bool(np.isfinite(a).any())
    if finite:
        return ""
    return "no finite value on either side" if both.size else "empty on both sides"


def _measure(finding: Finding, both: _InStep, limit: float) -> Finding:
    errors = measure.Errors(both.reference_rms())
    greatest = None
    if both.shape and both.shape[-1] > 1 and finding.dtype.startswith(("float", "bfloat", NUMBER)):
        greatest = (argmax.ByColumn if both.by_column else argmax.ByRow)(both.shape)
    is_all_zeros = True
    for start, reference, candidate in both:
        errors.add(start, reference, candidate)
        is_all_zeros = is_all_zeros and not candidate.any()
        if greatest:
            greatest.add(start, reference, candidate)
    finding = replace(finding, error=errors.error, worst=both.element(errors.first_misplaced or errors.worst))
    if errors.misplaced:
        return replace(finding, detail=f"NaN or infinity differs in {errors.misplaced:,} of {both.size:,}")
    if not errors.worst:
        return replace(finding, verdict="same")
    change = greatest.change() if greatest else None
    if errors.error <= limit:
        return replace(finding, verdict="rounding", argmax=change)
    # No error is much above that of zeros, so a large one that was accepted would cover them.
    detail = "all zeros" if is_all_zeros and both.size > 1 else ""
    return replace(finding, verdict="drift", argmax=change, detail=detail)


def _compare_text(finding: Finding, both: _InStep) -> Finding:
    count = 0
    first = None
    for start, *sides in both:
        a, b = (np.char.decode(s, "utf-8", "backslashreplace") if s.dtype.kind == "S" else s for s in sides)
        differing = np.flatnonzero(a != b)
        count += differing.size
        if count and not first:
            at = int(differing[0])
            first = measure.Place(start + at, a[at], b[at])
    if not first:
        return replace(finding, verdict="same", error=0.0)
    detail = f"text differs in {count:,} of {both.size:,}"
    detail += _unusual_characters(str(first.reference), str(first.candidate))
    return replace(finding, detail=detail, worst=both.element(first))


def _common_length(old: str, new: str) -> int:
    differences = (at for at, (ours, theirs) in enumerate(zip(old, new, strict=False)) if ours != theirs)
    return next(differences, min(len(old), len(new)))


def _unusual_characters(old: str, new: str) -> str:
    """Names the first characters that differ, unless both are ASCII: others may look alike."""
    at = _common_length(old, new)
    characters = [old[at : at + 1], new[at : at + 1]]
    if "".join(characters).isascii():
        return ""
    names = [
        f"U+{ord(each):04X} {unicodedata.name(each, '')}".strip() if each else "the end"
        for each in characters
    ]
    return f", first by {names[1]} for {names[0]}"
