"""Results as tools print them: Go, cargo, criterion and Google Benchmark."""

import re
from collections.abc import Iterator

from bot.slowdowns.formats import cargo, go
from bot.slowdowns.formats.documents import google
from bot.slowdowns.results import Results
from bot.tabular.table import BadInput

MAX_LINES = 500_000
_LONGEST_LINE = 4_000  # what goes beyond is the program's own output
_NUMBER = r"(?:[-+]?\d++(?:\.\d++)?(?:[eE][-+]?\d++)?)"

_GOOGLE_HEADER = re.compile(r"Benchmark\s++Time\s++CPU\s++Iterations")
_GOOGLE_RESULT = re.compile(
    rf"\s({_NUMBER}) (ns|us|ms|s)\s++{_NUMBER} \2\s++\d|\s(ERROR OCCURRED|SKIPPED): (.*)"
)
_LIKE_A_GOOGLE_RESULT = re.compile(r"BM_\S*+\s|\S++\s{2,}+\S++ (?:ns|us|ms|s)\b")
_GOOGLE_STATISTIC = re.compile(r"_(?:BigO|RMS|cv)\s")  # its row holds no time
_TIMESTAMP = re.compile(r"^\[?\d{4}-\d\d-\d\dT[\d:.]++Z\]? ", re.M)  # as CI systems begin a line
_CRASH = re.compile(r"Segmentation fault|\(core dumped\)|^terminate called |^Aborted$|^Killed$")


def read(text: str) -> list[Results]:
    """Returns what these tools printed in the text, or an empty list if it shows none of their marks."""
    if text.count("\n") > MAX_LINES:
        raise BadInput(f"more than {MAX_LINES:,} lines")
    lines = [line[:_LONGEST_LINE].strip() for line in _TIMESTAMP.sub("", text).split("\n")]
    parts = []
    if any(map(_GOOGLE_HEADER.match, lines)):
        parts.append(Results())
        google(_google_rows(lines, parts[0]), parts[0])
    elif any(map(go.MARK.match, lines)):
        parts += go.read(lines)
    if any(map(cargo.is_mark, lines)):
        parts += cargo.read(lines)
    crash = next(filter(_CRASH.search, lines), "") if parts else ""
    if crash and not any(part.run.failed for part in parts):
        parts[0].fail("the benchmark program", crash)
    return parts


def _google_rows(lines: list[str], results: Results) -> Iterator[dict[str, object]]:
    for number, line in enumerate(lines, 1):
        if found := _GOOGLE_RESULT.search(line):
            time, unit, problem, message = found.groups()
            yield {
                "name": line[: found.start()].strip(),
                "real_time": time,
                "time_unit": unit,
                "error_occurred": problem == "ERROR OCCURRED",
                "skipped": problem == "SKIPPED",
                "error_message": message,
                "skip_message": message,
            }
        elif _LIKE_A_GOOGLE_RESULT.match(line) and not _GOOGLE_STATISTIC.search(line):
            results.cannot_read(number, line)
