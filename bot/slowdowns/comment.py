"""A report in words: Markdown for a comment, and the cells and notes that the terminal shows too."""

from dataclasses import dataclass

from bot.slowdowns.report import WORDS, Report, Row, Shift
from bot.slowdowns.run import LEAST_HISTORY, UnreadLine
from bot.text import code

COMMENT_SIZE = 60_000  # GitHub takes 65,536 characters
HEADINGS = ("Benchmark", "Base", "Head", "Change", "Detectable", "Verdict")
_SHOWN_REGRESSIONS = 20
_SHOWN_OTHERS = 5
_SCALES = {
    "s": ((1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns"), (1e-12, "ps")),
    "B": ((1e9, "GB"), (1e6, "MB"), (1e3, "kB")),
}
_COUNTS = ((1e9, "G"), (1e6, "M"))


def amount(value: float | None, unit: str) -> str:
    """Words a value with its unit, such as `1.25 ms` or `2.678 GB/s`."""
    if value is None:
        return ""
    top, slash, bottom = unit.partition("/")
    for size, name in _SCALES.get(top, ()):
        if abs(value) >= size * 0.99995:
            return f"{value / size:.4g} {name}{slash}{bottom}"
    size, prefix = next((scale for scale in _COUNTS if abs(value) >= scale[0]), (1, ""))
    digits = f"{value / size:,.0f}" if 1000 <= abs(value / size) < 1e6 else f"{value / size:.4g}"
    return f"{digits}{prefix} {unit}".strip()


def _times(factor: float) -> str:
    return f"{factor:,.0f}×" if 100 <= factor < 1e12 else f"{factor:.3g}×"


def _change(row: Row) -> str:
    if row.change is None:
        return "from 0" if row.base == 0 and row.head else ""
    if 2 <= row.factor < 1e300:
        return f"{_times(row.factor)} {'higher' if row.change > 0 else 'lower'}"
    return f"{row.change:+.1%}"


def cells(row: Row) -> tuple[str, ...]:
    """Returns one cell for each of `HEADINGS`. The name, base and head have text from the file."""
    reach = row.detectable
    detectable = "" if reach is None else f"{reach:.0%}" if reach < 10 else _times(reach + 1)
    base = amount(row.base, row.unit)
    head = amount(row.head, row.unit)
    return row.name, base, head, _change(row), detectable, WORDS[row.verdict]


def _unjudged_changes(report: Report) -> list[Row]:
    return [row for row in report.having("unjudged") if row.change is not None]


def notes(report: Report) -> list[str]:
    """Sentences that explain the verdicts, safe as Markdown."""
    said = [_moved_together(report.shift, report.agents)] if report.shift else []
    if any(row.vanished for row in report.rows):
        said.append(
            "A benchmark that the base's recent runs all have must be reported, or skipped explicitly."
        )
    if compared := sorted(_unjudged_changes(report), key=lambda row: row.change or 0):
        higher = sum(1 for row in compared if (row.change or 0) > 0)
        lower = sum(1 for row in compared if (row.change or 0) < 0)
        counts = [f"{lower:,} lower (at most {_change(compared[0])})"] if lower else []
        counts += [f"{higher:,} higher (at most {_change(compared[-1])})"] if higher else []
        middle = f"the median is {_change(compared[len(compared) // 2])}"
        said.append(f"Without a verdict: {', '.join([*counts, middle])}.")
    if any(row.history < LEAST_HISTORY for row in report.having("unjudged")):
        said.append(
            f"Telling a change from noise takes {LEAST_HISTORY} runs of a benchmark on the base branch."
        )
    if any(row.better is None for row in report.having("unjudged")):
        said.append("Set the direction with `--lower-is-better` or `--higher-is-better` (`_` in a job file).")
    if report.having("suspect"):
        said.append("A suspect is worse only if a re-run shows it again.")
    if report.unread_columns:
        said.append(f"Columns not read: {', '.join(map(code, report.unread_columns))}. See `--value`.")
    if report.unread_lines:
        quoted = ", ".join(map(_unread, report.unread_lines[:_SHOWN_OTHERS]))
        more = len(report.unread_lines) - _SHOWN_OTHERS
        said.append(f"Lines not read: {quoted}" + (f" and {more:,} more." if more > 0 else "."))
    return said


def _unread(line: UnreadLine) -> str:
    where = f"line {line.number:,} of {code(line.file)}"
    return f"{where} ({code(line.text)})" if line.text else where


def _moved_together(shift: Shift, agents: tuple[str, ...]) -> str:
    which = "Every benchmark" if shift.moved == shift.timings else "Nearly every benchmark"
    factor = max(shift.slowdown, 1 / shift.slowdown)
    size = _times(factor) if factor >= 2 else f"{factor - 1:.0%}"
    direction = "slower" if shift.slowdown > 1 else "faster"
    machine = f"the agent ({', '.join(map(code, agents))})" if agents else "the machine"
    return (
        f"{which} moved together: {shift.moved:,} of {shift.timings:,} timings are about {size} {direction}. "
        f"The cause may be {machine}, or code that they all use."
    )


@dataclass(frozen=True)
class _Section:
    title: str
    rows: list[Row]
    folded: bool = False

    def text(self, lines: list[str]) -> str:
        left = len(self.rows) - len(lines)
        table = (
            "\n".join([f"| {' | '.join(HEADINGS)} |", "|---|--:|--:|--:|--:|---|", *lines]) if lines else ""
        )
        body = "\n\n".join(filter(None, (table, f"{left:,} more did not fit." if left else "")))
        if self.folded:
            return f"<details><summary>{self.title} ({len(self.rows):,})</summary>\n\n{body}\n\n</details>"
        return f"**{self.title}**\n\n{body}"


def _sections(report: Report) -> list[_Section]:
    """Regressions, improvements and what vanished are in view, up to a screenful; the rest is folded."""
    regressions = report.having("worse", "failed", "suspect")
    unjudged = _unjudged_changes(report)
    rises, falls = ([row for row in unjudged if sign * (row.change or 0) > 0] for sign in (1, -1))
    vanished = [row for row in report.rows if row.vanished]
    lacking = [row for row in report.having("missing") if row.base is not None and not row.vanished]
    in_view = [
        _Section("Regressions", regressions[:_SHOWN_REGRESSIONS]),
        _Section("More regressions", regressions[_SHOWN_REGRESSIONS:], folded=True),
        _Section("Vanished", vanished[:_SHOWN_REGRESSIONS]),
        _Section("More that vanished", vanished[_SHOWN_REGRESSIONS:], folded=True),
        _Section("Improvements", report.having("better")[: 2 * _SHOWN_OTHERS]),
        _Section("Missing", lacking[:_SHOWN_OTHERS]),
        _Section("Largest rises", rises[:_SHOWN_OTHERS]),
        _Section("Largest falls", falls[:_SHOWN_OTHERS]),
    ]
    shown = {row.name for section in in_view for row in section.rows}
    rest = _Section("Other benchmarks", [row for row in report.rows if row.name not in shown], folded=True)
    return [section for section in (*in_view, rest) if section.rows]


def _line(row: Row) -> str:
    name, base, head, change, detectable, verdict = cells(row)
    if row.unit not in ("", "s", "B", "B/s", "B/op", "ops/s", "allocs/op"):
        base, head = (code(cell) if cell else "" for cell in (base, head))
    if len(name) > 160:  # parameters come last, and are what tells rows apart
        name = f"{name[:79]}…{name[-80:]}"
    note = f" {code(row.note, 100)}" if row.note else ""
    return f"| {code(name)} | {base} | {head} | {change} | {detectable} | {verdict}{note} |"


def markdown(report: Report, size: int = COMMENT_SIZE, title: str = "Benchmarks") -> str:
    """Words the report in at most `size` bytes of UTF-8. Rows that do not fit are only counted."""
    headline = f"**{title}: {report.description}.**"
    opening = [headline, " ".join(notes(report))]
    legend = "*Detectable* is the smallest change for the worse that this comparison could have seen."
    closing = [legend] if any(row.detectable is not None for row in report.rows) else []
    sections = _sections(report)

    def whole(parts: list[str]) -> str:
        return "\n\n".join(filter(None, (*opening, *parts, *closing))) + "\n"

    parts = [section.text([]) for section in sections]
    room = size - len(whole(parts).encode())
    if room < 0:
        return headline if len(headline) <= size else ""
    for index, section in sorted(enumerate(sections), key=lambda pair: pair[1].folded):
        lines: list[str] = []
        spare = room - (len(section.text([""])) - len(section.text([])) + 30)  # the table's own headings
        for line in map(_line, section.rows):
            if (spare := spare - len(line.encode()) - 1) < 0:
                break
            lines.append(line)
        room -= len(section.text(lines).encode()) - len(parts[index].encode())
        parts[index] = section.text(lines)
    return whole(parts)
