"""Finds each failed test's own message, which runners print below its name or in another part of the log."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile

from bot.triage.baseline import Baseline
from bot.triage.quoting import Quoter
from bot.triage.result import MOST_TESTS
from bot.triage.rule import any_of, matches
from bot.triage.scan import PASSED, Finding, clip
from bot.triage.verdict import short_name
from bot.triage.wording import is_alarming, is_chatter, says_nothing, weight

_MOST_TESTS = 8
_MOST_MENTIONS = 8
_LINES_OF_A_REPORT = 150
_LINES_AFTER_A_MENTION = 25
_SHORTEST_NAME = 6  # a shorter one stands in other lines by chance
_MESSAGE_LINES = 2
_MARKED_BY_PYTEST = r"^E  +\S"
_SAYS_WHY = any_of(
    _MARKED_BY_PYTEST,
    r"(?i)(?:error|exception|panic(?:ked)?|assert\w*)\b.*: \S",
    r"(?i)\bexpect(?:ed|ing)\b|panicked at",
    r"(?i)^(?:actual|received|got)\b",
    r"_test\.go:\d+: ",
)
_WITH_ITS_MESSAGE = r"^(?:FAILED|ERROR) \S+::.* - \S"


@dataclass(frozen=True)
class Report:
    """What a log says about one failed test."""

    heading: Finding
    message: Sequence[bytes] = ()
    is_apart: bool = False  # the message stands in another part of the log than the heading


def reports(findings: Sequence[Finding], baseline: Baseline | None, most: int = _MOST_TESTS) -> list[Report]:
    """Returns a report for each of the first few failed tests. Those with a message come first."""
    by_test: dict[bytes, list[Finding]] = {}
    for finding in findings:
        if finding.names:
            by_test.setdefault(short_name(finding.names[0]), []).append(finding)
        elif finding.shown or finding.rule.specific:
            by_test.setdefault(finding.line, []).append(finding)
    reader = _Reader({finding.line for finding in findings}, baseline)
    found = [reader.report(headings) for headings in islice(by_test.values(), most)]
    return sorted(found, key=lambda report: not report.message)


def own_errors(
    findings: Sequence[Finding], tests: Sequence[str], baseline: Baseline | None, quote: Quoter
) -> tuple[tuple[str, str], ...]:
    """Returns these tests, each with its message or else the line that names it."""
    errors = {}
    for report in reports([each for each in findings if each.rule.cause == "test"], baseline, MOST_TESTS):
        if not report.heading.names:
            continue
        name = report.heading.names[0].strip()
        lines = [_without_name(line, name) for line in report.message or [report.heading.line]]
        summary = _without_name(report.heading.line, name).strip()
        if (
            matches(_WITH_ITS_MESSAGE, report.heading.line)
            and summary.endswith(b":")
            and summary not in lines[0]
        ):
            lines.insert(0, summary)  # the error's type, which stands on a line of its own
        errors[quote(short_name(name))] = quote(b" ".join(filter(None, lines)))
    named = ((test, errors.get(short_name(test.encode()).decode())) for test in tests)
    return tuple((test, error) for test, error in named if error)


def _without_name(line: bytes, name: bytes) -> bytes:
    """Returns a line's message, without the test's name or the mark that pytest puts before it."""
    if matches(_WITH_ITS_MESSAGE, line):
        return line.partition(name)[2].partition(b" - ")[2] or line.partition(b" - ")[2]
    return line.replace(name, b"").strip().removeprefix(b"E  ").strip()


def messages_below(findings: Sequence[Finding], baseline: Baseline | None) -> Iterator[bytes]:
    """Yields the messages below lines that name no test, such as the heading of all failures."""
    reader = _Reader(set(), baseline)
    for finding in findings:
        yield from reader.message(_lines(finding.after)[:_LINES_OF_A_REPORT])


@dataclass(frozen=True)
class _Reader:
    headings: set[bytes]  # the lines that report a failure
    baseline: Baseline | None

    def report(self, headings: Sequence[Finding]) -> Report:
        """Takes the lines that name one test, in order."""
        complete = next((each for each in headings if matches(_WITH_ITS_MESSAGE, each.line)), None)
        for heading in headings:
            if message := self._below(heading):
                names_it_again = bool(heading.names) and heading.names[0] in message[0]
                return Report(complete or heading, message, is_apart=names_it_again and not heading.shown)
        if complete:
            return Report(complete, [complete.line])
        for heading in headings:
            if message := self._at_a_mention(heading):
                return Report(heading, message, is_apart=True)
        return Report(headings[0], self._indented_below(headings[0]))

    def message(self, lines: Iterable[bytes]) -> list[bytes]:
        """Returns the first lines that say why a test failed, up to the next report.

        Above the error, which it marks, pytest prints the test's source. That says nothing of the failure.
        """
        own = list(takewhile(self._is_no_verdict, lines))
        marked = [line for line in own if matches(_MARKED_BY_PYTEST, line) and self._says_why(line)]
        return list(islice(marked or filter(self._says_why, own), _MESSAGE_LINES))

    def _below(self, heading: Finding) -> list[bytes]:
        shown = [line for line in heading.shown if not is_chatter(line)]
        below = _lines(heading.after)[:_LINES_OF_A_REPORT]
        return list(dict.fromkeys([*shown, *self.message(below)]))

    def _indented_below(self, heading: Finding) -> list[bytes]:
        """Returns the next line if it belongs to the heading, whatever its words."""
        below = [line for line in _lines(heading.after)[:1] if self._is_no_verdict(line)]
        deeper = [line for line in below if _indentation(line) > _indentation(heading.line)]
        return [line for line in deeper if not says_nothing(line)]

    def _at_a_mention(self, heading: Finding) -> list[bytes]:
        """Looks where the test's name stands without a verdict, as where it starts or its output is shown."""
        name = heading.names[0].rpartition(b" # ")[2].strip() if heading.names else b""
        if len(name) < _SHORTEST_NAME:
            return []
        lines = [*_lines(heading.before), heading.line, *_lines(heading.after)]
        mentions = [at for at, line in enumerate(lines) if name in line and line not in self.headings]
        for at in mentions[:_MOST_MENTIONS]:
            if message := self.message(lines[at : at + _LINES_AFTER_A_MENTION]):
                return message
        return [lines[at] for at in mentions if is_alarming(lines[at].replace(name, b""))][:1]

    def _is_no_verdict(self, line: bytes) -> bool:
        """Whether the line gives no verdict on a test. One that does ends the report above it."""
        return line not in self.headings and not matches(PASSED, line)

    def _says_why(self, line: bytes) -> bool:
        if not matches(_SAYS_WHY, line) or says_nothing(line):
            return False
        return weight(line) > 0 and not (self.baseline and self.baseline.holds(line))


def _lines(text: bytes | None) -> list[bytes]:
    return [clip(line)[0] for line in (text or b"").split(b"\n") if line]


def _indentation(line: bytes) -> int:
    return len(line) - len(line.lstrip())
