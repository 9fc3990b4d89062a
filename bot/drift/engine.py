"""Comparing two sets of files. A file's name is only ever text; its path is the caller's."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from bot.drift import files
from bot.drift.arrays import Array, NotAnOutput, Opening, Take, Unreadable, storable
from bot.drift.limits import MAX_ARRAYS, MAX_BYTES, MAX_FILES, MAX_TEXT_TOTAL, Limits, full_name
from bot.drift.report import Comparison, Finding, Problem, Uncompared
from bot.drift.rule import BLOCK_BYTES, compare_arrays
from bot.text import visible

Files = Mapping[str, Path]

_OUTPUT_SUFFIXES = (".npy", ".npz", ".safetensors", ".json", ".jsonl", ".csv", ".tsv")


def compare(
    reference: Files,
    candidate: Files,
    limits: Limits | None = None,
    *,
    shared_only: bool = False,
    skip_other_files: bool = False,
    may_quote: bool = True,
) -> Comparison:
    """Compares files of the same name. Bad input raises nothing: it is among the result's `problems`.

    What only the reference has is `missing`, and what only the candidate has is checked and listed as new.
    With `shared_only`, files that only one side has are passed over. With `skip_other_files`, so are
    pictures and prose; otherwise they are problems. Unless it `may_quote`, no problem has a file's own text.
    """
    limits = limits or Limits()
    names = reference.keys() & candidate.keys() if shared_only else reference.keys() | candidate.keys()
    wanted = sorted(name for name in names if not limits.ignores(name))
    old, new = (
        _Side(side, {name: paths[name] for name in wanted if name in paths}, skip_other_files, may_quote)
        for side, paths in (("reference", reference), ("candidate", candidate))
    )
    findings: list[Finding] = []
    problems: list[Problem] = []
    uncompared: list[Uncompared] = []
    try:
        old.check_sizes()
        new.check_sizes()
    except _Refused as refusal:
        return Comparison(problems=(refusal.problem,))
    for name in wanted:
        try:
            for result in _compare_file(name, old, new, limits):
                findings.append(result) if isinstance(result, Finding) else uncompared.append(result)
        except _Refused as refusal:
            problems.append(refusal.problem)
            if not refusal.problem.file:
                break
    if not (findings or problems or any(each.why == "new" for each in uncompared)):
        reason = (
            "no file has the same name on both sides"
            if shared_only and not names
            else "no numbers to compare"
        )
        problems.append(Problem("candidate", "", reason))
    return Comparison(tuple(findings), tuple(problems), tuple(uncompared))


def _compare_file(name: str, old: "_Side", new: "_Side", limits: Limits) -> Iterator[Finding | Uncompared]:
    file = storable(name)
    with ExitStack() as stack:
        before = old.read(name, stack)
        after = new.read(name, stack)
        if not before and not after:
            yield Uncompared("candidate" if name in new.paths else "reference", file, "not an output")
        captions = ""
        if _are_one_output(before, after):
            if all(before) and all(after) and before.keys() != after.keys():
                captions = f"captioned {visible(min(after))}"
            array = min(before) or min(after)
            before = {array: before[min(before)]}
            after = {array: after[min(after)]}
        for array in before | after:
            if limits.ignores(name, array):
                continue
            if array not in before:
                for _ in after[array].blocks(after[array].size or 1, BLOCK_BYTES // after[array].itemsize):
                    pass  # damage must show now, not once the base branch has the file
                yield Uncompared("candidate", full_name(file, array), "new")
            elif array not in after:
                detail = "not in the file" if name in new.paths else "no such file"
                yield Finding(
                    file, array, "missing", None, None, before[array].dtype, before[array].shape, detail
                )
            else:
                finding = compare_arrays(file, array, before[array], after[array], limits)
                yield replace(finding, detail=finding.detail or captions)


def _are_one_output(before: dict[str, Array], after: dict[str, Array]) -> bool:
    """Tells whether each file has one array, and a name is lacking or is only a caption."""
    if len(before) != 1 or len(after) != 1:
        return False
    return "" in before | after or all(array.captioned for array in (*before.values(), *after.values()))


class _Refused(Exception):
    def __init__(self, problem: Problem) -> None:
        self.problem = problem


@dataclass
class _Side:
    """Reads one side's files within its limits, and names the side and the file in every failure."""

    side: str
    paths: Files
    skip_other_files: bool
    may_quote: bool
    arrays: int = 0
    unpacked: int = 0

    def check_sizes(self) -> None:
        self._at_most(len(self.paths), MAX_FILES, "files")
        total = text = 0
        for name, path in self.paths.items():
            with self._blaming(name):
                total += (size := path.stat().st_size)
                text += size if files.format_of(path) == "text" else 0
        self._at_most(total, MAX_BYTES, "bytes")
        self._at_most(text, MAX_TEXT_TOTAL, "bytes of text")

    def read(self, name: str, stack: ExitStack) -> dict[str, Array]:
        if name not in self.paths:
            return {}
        with self._blaming(name):
            try:
                arrays = files.read(self.paths[name], stack)
            except NotAnOutput:
                if self.skip_other_files and not name.lower().endswith(_OUTPUT_SUFFIXES):
                    return {}
                raise
        self.arrays += len(arrays)
        self.unpacked += sum(array.size * array.itemsize for array in arrays.values())
        self._at_most(self.arrays, MAX_ARRAYS, "arrays")
        self._at_most(self.unpacked, MAX_BYTES, "bytes when unpacked")
        return {key: self._watched(name, array) for key, array in arrays.items()}

    def _watched(self, name: str, array: Array) -> Array:
        @contextmanager
        def opened(open_: Opening) -> Iterator[Take]:
            with self._blaming(name), open_() as take:
                yield take

        by_column = array.by_column and partial(opened, array.by_column)
        return replace(array, open=partial(opened, array.open), by_column=by_column)

    def _at_most(self, count: int, limit: int, what: str) -> None:
        if count > limit:
            raise _Refused(Problem(self.side, "", f"{count:,} {what} are over the limit of {limit:,}"))

    @contextmanager
    def _blaming(self, name: str) -> Iterator[None]:
        try:
            yield
        except Unreadable as error:
            reason = storable(error.worded(self.may_quote))
            raise _Refused(Problem(self.side, storable(name), reason)) from None
        except OSError as error:
            reason = storable(error.strerror or str(error))
            raise _Refused(Problem(self.side, storable(name), reason)) from None
