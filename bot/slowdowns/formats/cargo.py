"""The output of `cargo bench`, with Rust's own harness or with criterion."""

import re
from collections import Counter

from bot.slowdowns.results import Results
from bot.tabular.table import BadInput

_MAX_RUNS = 1_000
_NUMBER = r"(?:[-+]?\d++(?:\.\d++)?(?:[eE][-+]?\d++)?)"
_TEST = re.compile(r"test (.+?) \.\.\.(.*)")
_WARMING_UP = re.compile(r"Benchmarking (.+?): Warming up")
_TEST_RESULT = re.compile(r"bench:\s++(\d++(?:,\d{3})*+(?:\.\d++)?) ([^\s\d(]\S*+)")
_CRITERION_RESULT = re.compile(rf"time:\s++\[{_NUMBER} \S++ ({_NUMBER}) (\S++) {_NUMBER} \S+\]")
# criterion's `change:` lines have this form too, but hold percentages.
_LIKE_A_RESULT = re.compile(r"\.\.\. bench:|^bench:|time:\s++\[[^%]*+$")
_PANIC = re.compile(r"thread '[^']*+'(?: \(\d++\))? panicked at .*")
_ERROR = re.compile(r"error: (?:bench failed|could not compile|\d++ targets? failed)")


def is_mark(line: str) -> bool:
    """Whether only cargo or criterion would print this line."""
    if test := _TEST.match(line):
        return test[2].lstrip().startswith(("bench:", "FAILED"))
    if line.startswith("bench:"):
        return bool(_TEST_RESULT.match(line)) and "(+/-" in line
    return bool(_WARMING_UP.match(line) or _ERROR.match(line) or _CRITERION_RESULT.search(line))


def read(lines: list[str]) -> list[Results]:
    """Returns each result, each benchmark that failed, and a crash outside of any benchmark.

    cargo never repeats a benchmark. A name that comes again is from another target or other features, so
    it goes into a further part.
    """
    results = Results("run 1")
    parts = [results]
    seen: Counter[str] = Counter()

    def add(name: str, value: str, unit: str) -> None:
        if seen[name] == _MAX_RUNS:
            raise BadInput(f"more than {_MAX_RUNS:,} results of one name")
        if seen[name] == len(parts):
            parts.append(Results(f"run {len(parts) + 1}"))
        parts[seen[name]].add(name, value, unit)
        seen[name] += 1

    running = ""  # a benchmark's own output may come between its name and its result
    crash = ""
    numbers = [number for number, line in enumerate(lines, 1) if line]
    lines = [line for line in lines if line]
    for number, previous, line, following in zip(
        numbers, ["", *lines], lines, [*lines[1:], ""], strict=False
    ):
        if test := _TEST.match(line):
            running = test[1].strip()
            outcome = test[2].strip()
            if outcome.startswith("ignored"):
                results.run.ignored.append(running)
            if outcome.startswith(("ok", "ignored")):
                running = ""
        elif warming_up := _WARMING_UP.match(line):
            running = warming_up[1]

        if running and (found := _TEST_RESULT.search(line)):
            add(running, found[1].replace(",", ""), found[2])
        elif found := _CRITERION_RESULT.search(line):
            add(line[: found.start()].strip() or previous, found[1], found[2])
        elif _LIKE_A_RESULT.search(line):
            results.cannot_read(number, line)
        elif running and line.endswith("FAILED"):
            results.fail(running)
        elif problem := _problem(line, following):
            if running:
                results.fail(running, problem)
            crash = crash or problem
        else:
            continue
        running = ""
    if crash and not results.run.failed:
        results.fail("cargo bench", crash)
    return parts


def _problem(line: str, following: str) -> str:
    """Returns the panic or the error that a line shows.

    A panic's own message may be on the following line.
    """
    if " panicked at " in line and (panic := _PANIC.search(line)):
        return f"{panic[0]} {following}" if line.endswith(":") else panic[0]
    return line if _ERROR.match(line) else ""
