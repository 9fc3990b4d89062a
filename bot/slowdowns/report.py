"""What a comparison found, as data that can be stored."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Literal

from bot.slowdowns.run import LEAST_HISTORY, Better, UnreadLine

Verdict = Literal["failed", "worse", "suspect", "better", "missing", "unjudged", "new", "same"]
State = Literal["success", "pending", "failure"]

# In the order in which rows are listed.
WORDS: dict[Verdict, str] = {
    "worse": "worse",
    "failed": "failed",
    "suspect": "suspect",
    "better": "better",
    "missing": "missing",
    "unjudged": "not judged",
    "new": "new",
    "same": "unchanged",
}


@dataclass(frozen=True)
class Row:
    name: str
    base: float | None
    head: float | None
    unit: str
    better: Better | None
    verdict: Verdict
    change: float | None = None  # of head against base: 0.25 is 25% higher
    detectable: float | None = None  # the smallest change for the worse that would have been flagged
    history: int = 0  # base runs that have this benchmark
    note: str = ""  # may quote the file, so it is not safe as Markdown
    vanished: bool = False  # the base's recent runs all have it, and the head neither reports nor skips it

    @property
    def fails(self) -> bool:
        """Whether this row fails the check until someone accepts it."""
        return self.vanished or self.verdict in ("worse", "failed")

    @property
    def factor(self) -> float:
        """Returns the larger of base and head over the smaller, which suits both directions."""
        if self.change is None:
            return 1.0 if self.base is None or self.head is None else float("inf")
        return 1 + self.change if self.change >= 0 else 1 / max(1 + self.change, 1e-300)


@dataclass(frozen=True)
class Shift:
    """Timings that moved together, as they do on another machine."""

    moved: int
    timings: int  # that could be compared
    slowdown: float  # their median: 1.5 takes 50% longer, 0.5 half as long


@dataclass(frozen=True)
class Report:
    rows: tuple[Row, ...] = ()  # by verdict, then the largest change first
    base_runs: int = 0
    head_runs: int = 1
    unread_columns: tuple[str, ...] = ()
    unread_lines: tuple[UnreadLine, ...] = ()
    base_unread_lines: int = 0  # how many the base's latest run has
    shift: Shift | None = None
    agents: tuple[str, ...] = ()  # that ran the head; the files do not tell, so the caller fills them in

    def having(self, *verdicts: Verdict) -> list[Row]:
        return [row for row in self.rows if row.verdict in verdicts]

    def without_quotations(self) -> "Report":
        """Returns the report without the free text of its files: tools' messages, and lines not read."""
        rows = [replace(row, note="") if row.verdict in ("failed", "missing") else row for row in self.rows]
        lines = [replace(line, text="") for line in self.unread_lines]
        return replace(self, rows=tuple(rows), unread_lines=tuple(lines))

    @property
    def state(self) -> State:
        """Returns the state of its status. `pending` means that a re-run would decide."""
        if any(row.fails for row in self.rows):
            return "failure"
        return "pending" if self.having("suspect") else "success"

    @property
    def worth_a_comment(self) -> bool:
        """Whether it has anything to tell in a comment.

        A suspicion most often clears, so it does not count. Nor does what the base skips or cannot read.
        """
        if len(self.unread_lines) > self.base_unread_lines:
            return True
        lacking = any(row.base is not None for row in self.having("missing"))
        return lacking or bool(self.having("worse", "failed", "better"))

    @property
    def description(self) -> str:
        """Words it in one line without anyone else's text, such as `2 worse, 1 better, 40 unchanged`."""
        counts = Counter(row.verdict for row in self.rows)
        text = ", ".join(f"{counts[verdict]:,} {word}" for verdict, word in WORDS.items() if counts[verdict])
        text = text or "no benchmarks"
        if unread := len(self.unread_lines):
            text += f", {unread:,} {'line' if unread == 1 else 'lines'} not read"
        if self.base_runs < LEAST_HISTORY:
            return f"{text}; too little history ({self.base_runs} of {LEAST_HISTORY} base runs)"
        return f"{text}; a re-run will decide" if self.state == "pending" else text
