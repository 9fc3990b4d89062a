"""A report in words: one line for a status, and Markdown that fits in a GitHub comment."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from bot.drift.report import Finding, Problem, Report
from bot.text import code, plain, visible

Quote = Callable[[str], str]

MAX_LENGTH = 30_000  # under half a comment's 65,536 characters, so that benchmarks fit beside it
HEADINGS = ("Verdict", "Output", "Of", "Against", "Error", "Limit", "Worst element", "Notes")
_SHOWN_ROWS = 20


def summary(report: Report, quote: Quote = plain) -> str:
    """Words the report in one line. Other people's text goes through `quote`."""
    if report.problems:
        more = len(report.problems) - 1
        return problem_line(report.problems[0], quote) + (f" (and {more:,} more)" if more else "")
    total = len(report.findings)
    if blamed := [finding for finding in report.findings if finding.blamed]:
        first = blamed[0]
        odd = {finding.odd_one for finding in blamed if finding.against == "reference"}
        line = f"{len(blamed):,} of {total:,} comparisons failed" if total > 1 else "The output differs"
        line += f"; {quote(min(odd))} is the odd one" if len(odd) == 1 and all(odd) else ""
        what = (
            f"{_number(first.error)} over {_number(first.limit)}"
            if first.verdict == "drift"
            else first.verdict
        )
        return f"{line}: {quote(visible(first.name))}, {what}"
    counts = Counter(map(_outcome, report.findings)) + Counter(each.why for each in report.uncompared)
    listed = ", ".join(f"{count:,} {outcome}" for outcome, count in counts.items())
    return f"{'No new drift' if total else 'Nothing to compare with'}: {listed}"


def _outcome(finding: Finding) -> str:
    if finding.excuse:
        return "already on the base"
    if finding.not_deterministic:
        return "not deterministic"
    return "the same" if finding.verdict == "same" else "within rounding"


def problem_line(problem: Problem, quote: Quote = plain) -> str:
    where = " of ".join(map(quote, filter(None, (problem.file, problem.side))))
    return f"Cannot compare {where or 'outputs'}: {quote(problem.reason)}"


def worth_saying(report: Report) -> bool:
    """Whether to start a comment. What the base already has, and rounding, are left to the status."""
    return report.state != "success" or any(
        finding.not_deterministic and not finding.excuse and not finding.base_error
        for finding in report.findings
    )


def cells(finding: Finding, quote: Quote = plain) -> tuple[str, ...]:
    """Returns a finding's cells, one for each of `HEADINGS`."""
    worst = ""
    if element := finding.worst:
        worst = f"{_index(element.index)} {quote(element.reference)} -> {quote(element.candidate)}".strip()
    return (
        finding.verdict,
        quote(visible(finding.name)),
        quote(finding.source),
        quote(finding.reference),
        _number(finding.error),
        _number(finding.limit),
        worst,
        "; ".join(_notes(finding, quote)),
    )


def _notes(finding: Finding, quote: Quote) -> Iterable[str]:
    if finding.detail:
        yield quote(finding.detail)
    if finding.not_deterministic:
        yield "not deterministic"
    if finding.excuse:
        yield _outcome(finding)
    if finding.base_error:
        yield f"error on the base {_number(finding.base_error)}"
    if finding.odd_one:
        yield f"{quote(finding.odd_one)} is the odd one"
    if change := finding.argmax:
        rows = (
            f" in row {_index(change.row)} ({change.changed:,} of {change.rows:,} rows)" if change.row else ""
        )
        yield f"argmax {change.reference} -> {change.candidate}{rows}"


def _index(index: tuple[int, ...]) -> str:
    return str(list(index)) if index else ""


def _number(value: float | None) -> str:
    if not value:
        return "" if value is None else "0"
    return f"{value:.1e}".replace("e-0", "e-").replace("e+00", "")


def markdown(report: Report, max_length: int = MAX_LENGTH) -> str:
    """Words what fails, or else what is worth knowing, and folds the rest.

    Rows that do not fit are counted.
    """
    shown = [each for each in report.findings if each.blamed] or [
        each for each in report.findings if each.excuse or each.not_deterministic
    ]
    shown = shown[:_SHOWN_ROWS]
    taken = set(map(id, shown))
    rest = [each for each in report.findings if id(each) not in taken]
    parts = [f"**Outputs.** {summary(report, code)}"]

    def add(lines: Iterable[str], count: int, head: Sequence[str] = (), fold: str = "") -> None:
        if not count:
            return
        room = max_length - sum(len(part) + 2 for part in parts) - 400  # for the counts of later sections
        text = _fitting(lines, count, head, room - len(fold))
        parts.append(f"<details><summary>{fold}</summary>\n\n{text}\n\n</details>" if fold else text)

    if len(report.problems) > 1:
        add((f"- {problem_line(each, code)}" for each in report.problems[:_SHOWN_ROWS]), len(report.problems))
    head = (_row(HEADINGS), _row(["---"] * len(HEADINGS)))
    add((_row(cells(each, _cell)) for each in shown), len(shown), head)
    failing = sum(each.blamed for each in rest)
    fold = f"{len(rest):,} {'more' if shown else 'compared'}" + (
        f", {failing:,} of them failed" if failing else ""
    )
    add((_row(cells(each, _cell)) for each in rest), len(rest), head, fold)
    lines = (f"- {code(visible(each.name))} of {code(each.side)}: {each.why}" for each in report.uncompared)
    add(lines, len(report.uncompared), fold=f"{len(report.uncompared):,} not compared")
    return "\n\n".join(parts)


def _fitting(lines: Iterable[str], count: int, head: Sequence[str], room: int) -> str:
    kept = []
    room -= sum(len(line) + 1 for line in head)
    for line in lines:
        room -= len(line) + 1
        if room < 0:
            break
        kept.append(line)
    table = "\n".join([*head, *kept]) if kept else ""
    return table if len(kept) == count else f"{table}\n\n{count - len(kept):,} not shown.".lstrip()


def _cell(text: str) -> str:
    """Returns a name as a table's cell. A long one keeps its end, which tells it from the others."""
    return code(text if len(text) <= 100 else f"{text[:30]}…{text[-69:]}")


def _row(values: Sequence[str]) -> str:
    return f"| {' | '.join(values)} |"
