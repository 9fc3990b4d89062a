"""Telling parallel branches apart in a console, where their lines are mixed and carry no name."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.triage.rule import Kind, compiled, matches
from bot.triage.scan import COMMAND, Finding, Scan
from bot.triage.shapes import shape

_BRANCH_FAILED = r"^Failed in branch "
_JOINED = r"^\[Pipeline\] (?:// parallel|End of Pipeline)"
_MARKER = r"^(?:\[Pipeline\] |Failed in branch |Running on |Stage .* skipped due to )"
_SKIPPED = r"^Stage .* skipped due to earlier failure"
_INTERRUPTED = r"(?:Sending interrupt signal to process|^Terminated|script returned exit code 143)$"


@dataclass(frozen=True)
class FailedBranches:
    """Branches that failed with no output between them, so that the same lines must explain them all."""

    names: list[bytes]
    start: int  # the line after which their causes may stand
    mark: Finding  # the first `Failed in branch`


def failed_branches(log: Scan) -> list[FailedBranches]:
    """Returns the parallel branches that failed.

    It leaves out those that were skipped, those that failFast stopped, and those that only contain others.
    """
    marks = log.of_kind(Kind.BRANCH_FAILED)
    stop = fail_fast(log)
    groups: list[FailedBranches] = []
    for previous, mark in zip([None, *marks], marks, strict=False):
        if stop and mark.number > stop.number:
            break
        start = previous.number if previous else -1
        between = mark.before.split(b"\n")[-(mark.number - start) : -1]
        silent = all(matches(_MARKER, line) for line in between)
        if previous is None or not silent or not groups:
            groups.append(FailedBranches([*mark.names], start, mark))
        elif not any(matches(_JOINED, line) for line in between) and not _was_skipped(mark):
            groups[-1].names.extend(mark.names)
    return [group for group in groups if not _was_skipped(group.mark)]


def fail_fast(log: Scan) -> Finding | None:
    """Returns the interrupt that a failed branch brought on the others."""
    stop = next((finding for finding in log.findings if finding.rule.stops_the_build), None)
    first = next(iter(log.of_kind(Kind.BRANCH_FAILED)), None)
    if stop and first and stop.rule.kind is Kind.INTERRUPT and first.number < stop.number:
        return stop
    return None


def without_survivors(lines: Sequence[bytes], after: bytes) -> list[bytes]:
    """Drops what other branches printed: lines like those that go on after the branch has failed.

    `after` is the console from `Failed in branch` on.
    """
    joined = compiled(_JOINED).search(after)
    later = after[: joined.start()] if joined else after
    if later.count(b"Failed in branch ") > 1 and not matches(_INTERRUPTED, later):
        return list(lines)  # two branches may well fail in the same words
    theirs = {shape(line) for line in later.split(b"\n") if not matches(_MARKER, line)} - {shape(b"")}
    dropped = [shape(line) in theirs for line in lines]
    if any(dropped):  # the command that started that output
        first = dropped.index(True)
        if first and matches(COMMAND, lines[first - 1]):
            dropped[first - 1] = True
    return [line for line, drop in zip(lines, dropped, strict=True) if not drop]


def own_output(after: bytes) -> bytes:
    """Returns what follows a line, without what the branches that outlived its branch printed meanwhile."""
    mark = compiled(_BRANCH_FAILED).search(after)
    if mark is None:
        return after
    rest = after[mark.start() :]
    return b"\n".join([*without_survivors(after[: mark.start()].split(b"\n")[:-1], rest), rest])


def _was_skipped(mark: Finding) -> bool:
    name = b'"' + mark.names[0] + b'"'
    return any(name in line and matches(_SKIPPED, line) for line in mark.before.split(b"\n"))
