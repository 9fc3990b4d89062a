"""Reads the failed tests, the place in the source, the stage and the agent from a verdict."""

from collections.abc import Iterable
from itertools import islice

from bot.triage.quoting import Quoter
from bot.triage.result import MOST_TESTS
from bot.triage.rule import Kind, matches
from bot.triage.scan import Finding, Scan, clip
from bot.triage.verdict import Verdict, short_name

KEY_LINES = 6  # as many as the summary shows
TESTS = MOST_TESTS
AGENTS = 50
_CONSIDERED = 300  # findings
_LINES_OF_A_TRACE = 20

# What TAP producers print for an assertion without a name. Two unrelated failures would share it.
_NO_NAME = (
    r"^(?:should (?:not )?be (?:\w+ )?(?:equal|equivalent|truthy|falsy)|should (?:not )?throw"
    r"|\(unnamed \w+\)|plan != count|test exited without ending)$"
)
_PLACE = r"\w\.[A-Za-z]\w*(?::\d+|\x22, line \d+| line \d+)"
_PYTHON_FRAME = r"^File \x22.*\x22, line \d"
_IN_A_LIBRARY = (
    r"://|-packages[/\\]|node_modules|/usr/|/lib/python|/gems/|\bat (?:java|jdk|sun|org\.junit|junit)\."
)


def failed_tests(findings: Iterable[Finding], quote: Quoter) -> tuple[str, ...]:
    names: dict[bytes, bytes] = {}
    for finding in findings:
        if finding.rule.cause == "test":
            names.update((name.strip(), short_name(name)) for name in finding.names)
    qualified = {short for name, short in names.items() if name != short}
    named = (name for name in names if name not in qualified and not matches(_NO_NAME, name))
    return distinct(map(quote, named), TESTS)


def origin(verdict: Verdict, quote: Quoter) -> str:
    """Returns the line of a stack trace that says where the project's own code failed, if there is one."""
    if verdict.cause == "test":
        below = b"".join(finding.after or b"" for finding in verdict.findings[:4])
        lines = [clip(line)[0] for line in below.split(b"\n")]
    else:
        lines = [line for line in verdict.step.ending[-_LINES_OF_A_TRACE:] if matches(_PYTHON_FRAME, line)]
    found = b""
    for line in lines:
        is_frame = matches(_PYTHON_FRAME, line)
        if found and not line.startswith(b" "):
            break
        if matches(_PLACE, line) and not matches(_IN_A_LIBRARY, line) and (is_frame or not found):
            found = line
            if not is_frame:  # Python lists the innermost frame last, and others list it first
                break
    return quote(found)


def stage(log: Scan, verdict: Verdict, quote: Quoter) -> str | None:
    """Returns the stage in which the cause was printed, unless parallel branches make that a guess."""
    if not verdict.findings or _is_parallel(log):
        return None
    first = verdict.findings[0]
    if first.rule.kind in (Kind.AGENT, Kind.HINT, Kind.EFFECT):  # printed at the end, or placed only roughly
        return None
    return next(
        (quote(f.names[0]) for f in reversed(log.of_kind(Kind.STAGE)) if f.number < first.number), None
    )


def agents(log: Scan, quote: Quoter) -> tuple[str, ...]:
    return distinct((quote(f.names[0]) for f in log.of_kind(Kind.NODE) if f.names), AGENTS)


def agent(log: Scan, verdict: Verdict, quote: Quoter) -> str | None:
    """Returns the agent in use when the cause was printed, unless parallel branches make that a guess."""
    if len(names := agents(log, quote)) < 2:
        return next(iter(names), None)
    if _is_parallel(log):
        return None
    placed = [f.number for f in verdict.findings[:1] if f.rule.kind not in (Kind.HINT, Kind.EFFECT)]
    position = min([*placed, verdict.step.last_number])
    in_use: list[bytes] = []
    given_back: list[bytes] = []
    for finding in log.of_kind(Kind.NODE):
        if finding.number < position and finding.names:
            in_use = [*in_use, *finding.names]
            given_back = []
        elif finding.number < position and in_use:
            given_back.append(in_use.pop())
    # A failure unwinds every block before Jenkins reports it.
    return next(map(quote, in_use[-1:] or given_back), None)


def distinct(lines: Iterable[str], limit: int) -> tuple[str, ...]:
    """Returns the first few different lines. Reads no further than it must."""
    seen: dict[str, None] = {}
    for line in filter(None, islice(lines, _CONSIDERED)):
        seen[line] = None
        if len(seen) == limit:
            break
    return tuple(seen)


def _is_parallel(log: Scan) -> bool:
    return any(finding.names[0].startswith(b"Branch: ") for finding in log.of_kind(Kind.STAGE))
