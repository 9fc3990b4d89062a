"""Chooses the few lines of a log that say why it failed, with the cause first."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from bot.triage.contrast import ranked
from bot.triage.excerpt import KEY_LINES, distinct
from bot.triage.failed_tests import Report, messages_below, reports
from bot.triage.quoting import Quoter
from bot.triage.rule import Kind, matches
from bot.triage.scan import COMMAND, QUOTED, Finding, Scan, clip
from bot.triage.steps import Step
from bot.triage.verdict import Verdict, short_name
from bot.triage.wording import is_alarming, is_chatter, is_vague, says_nothing, weight

_KNOCK_ON_LINES = 20  # a step can fail for want of what the one before it did not download
_NOTE_BEFORE = 3  # lines from a compiler's error to its note on where that arose
_NOTE_AFTER = 40
_FOR_OTHER_STEPS = 2  # of the key lines
_WARNINGS_FAIL = r"(?:-Werror(?: specified|\.$)|error C2220|warnings being treated as errors)"
_A_WARNING = r"\d[)\]]? ?: [Ww]arning\b|^warning: "
_GOES_ON_BELOW = r":(?: \[[^\]]*\])? *$"
_PASSES_ON = r"(?i)fail|error|exit|non-zero"
_BANNER = r"^(?:[=_+]{3,} .* [=_+]{3,}|COMPILATION ERROR.*|Failures: *|Errors: *)$"
_COUNTS = r"(?i)\b\d+ (?:\w+ )?(?:fail|err)|(?:fail|err)\w*[:=]? *\d"
_NAMES_THE_COMMAND = r'^The command "'


def key_lines(log: Scan, verdict: Verdict, quote: Quoter) -> tuple[str, ...]:
    """Returns the lines that show why the build failed.

    Where the build went on and failed again, the last places go to those other failures.
    """
    own = _of_one_step(log, verdict, quote)
    others = [_of_one_step(log, each, quote) for each in verdict.others if each.findings]
    leading = chain((lines[0] for lines in others if lines), *others)
    further = distinct((line for line in leading if line not in own), _FOR_OTHER_STEPS)
    return (*own[: KEY_LINES - len(further)], *further)


def _of_one_step(log: Scan, verdict: Verdict, quote: Quoter) -> tuple[str, ...]:
    findings = verdict.findings
    is_firm = bool(findings) and findings[0].rule.kind not in (Kind.HINT, Kind.EFFECT)
    if verdict.cause == "timeout" or (is_firm and findings[0].rule.stops_the_build):
        lines = _of_a_stop(verdict, quote)
    elif not is_firm:
        lines = _without_a_firm_cause(log, verdict, quote)
    elif verdict.cause == "test":
        lines = _of_tests(log, verdict, quote)
    else:
        lines = _of_diagnostics(log, verdict, quote)
    return distinct(lines, KEY_LINES)


def _of_a_stop(verdict: Verdict, quote: Quoter) -> Iterator[str]:
    """Yields what stopped the build, and then what was running."""
    yield from _own_lines(verdict.findings[:2], quote)
    found = {finding.line for finding in verdict.findings}
    for line in verdict.step.ending[-4:]:
        if line not in found and not says_nothing(line):
            yield quote(line)


def _of_tests(log: Scan, verdict: Verdict, quote: Quoter) -> Iterator[str]:
    """Yields each test with its message. Counts of failures take only the places that are left."""
    found = reports(verdict.findings, log.baseline)
    unnamed = [each for each in verdict.findings if not (each.names or each.shown or each.rule.specific)]
    for report in found[:1]:
        yield from _of_a_report(report, KEY_LINES, quote)
    yield from map(quote, islice(_notes_on_tests(verdict.step), 3))
    for report in found[1:3]:
        yield from _of_a_report(report, 1, quote)
    if not any(report.message for report in found):
        yield from _without_a_message(log, verdict.step, unnamed, quote)
    for report in found[3:]:
        yield from _of_a_report(report, 1, quote)
    first_test = {short_name(name) for report in found[:1] for name in report.heading.names[:1]}
    again = [each for each in verdict.findings if each.names and short_name(each.names[0]) in first_test]
    for finding in (*again, *unnamed):
        if not matches(_BANNER, finding.line):
            yield quote(finding.line, finding.column)


def _without_a_message(log: Scan, step: Step, unnamed: Sequence[Finding], quote: Quoter) -> Iterator[str]:
    """Yields the likeliest messages where none is known to be a test's own."""
    in_words = [
        each for each in unnamed if not matches(_BANNER, each.line) and not matches(_COUNTS, each.line)
    ]
    yield from _own_lines(in_words[:1], quote)
    yield from distinct(map(quote, messages_below(unnamed, log.baseline)), 3)
    yield from _own_lines(_varied(unnamed)[0][:1], quote)
    yield from map(quote, _complaints(log, step))


def _of_a_report(report: Report, most: int, quote: Quoter) -> list[str]:
    heading = quote(report.heading.line, report.heading.column)
    message = [quote(line) for line in report.message[:most]]
    if message and report.heading.rule.lists and is_vague(report.heading.line):
        return message
    return [*message, heading] if report.is_apart else [heading, *message]


def _notes_on_tests(step: Step) -> Iterator[bytes]:
    """Yields the first note of each kind, such as how far a number is from its tolerance."""
    notes = [each for each in step.findings if each.rule.kind is Kind.DETAIL and each.rule.cause == "test"]
    first_of_each = {note.rule: note for note in reversed(notes)}
    for note in sorted(first_of_each.values(), key=lambda note: note.number):
        yield note.line
        yield from (line for line in note.shown if not says_nothing(line))


def _of_diagnostics(log: Scan, verdict: Verdict, quote: Quoter) -> Iterator[str]:
    first = verdict.findings[0]
    if matches(_WARNINGS_FAIL, first.line):
        yield from map(quote, _fatal_warnings(first, verdict.step))
    varied, idle = _varied(verdict.findings)
    own = distinct(_own_lines(varied, quote), KEY_LINES)
    details = [line for line in distinct(map(quote, _details(verdict)), KEY_LINES) if line not in own]
    head = max(1 + len(first.shown), KEY_LINES - min(len(details), 2))
    yield from (*own[:head], *details, *own[head:])
    yield from _own_lines([each for each in idle if not matches(_BANNER, each.line)], quote)
    if verdict.cause == "unknown":  # a download that failed may not be what ended the step
        yield from map(quote, _complaints(log, verdict.step))


def _fatal_warnings(verdict_line: Finding, step: Step) -> list[bytes]:
    """Returns the warnings nearest to the line that makes them an error, with the rest of the first."""
    above = verdict_line.before.split(b"\n")
    lines = [clip(line)[0] for line in (*above, *(verdict_line.after or b"").split(b"\n")) if line]
    warnings = [at for at, line in enumerate(lines) if matches(_A_WARNING, line)]
    if not warnings:
        return [line for line in step.suspect_lines if matches(_A_WARNING, line)][-2:]
    nearest, *others = sorted(warnings, key=lambda at: abs(at - len(above) + 1))
    length = 3 if matches(_GOES_ON_BELOW, lines[nearest]) else 1
    return [*lines[nearest : nearest + length], *(lines[at] for at in others[:1])]


def _details(verdict: Verdict) -> Iterator[bytes]:
    """Yields the lines next to the cause that say more about it."""
    first = verdict.findings[0]
    step = verdict.step
    if verdict.cause == "infrastructure":
        near = (first.after or b"").split(b"\n")[:6] + first.before.split(b"\n")[-7:]
        yield from filter(_is_a_complaint, (clip(line)[0] for line in near))
        return
    near_it = range(first.number - _NOTE_BEFORE, first.number + _NOTE_AFTER)
    notes = [each for each in step.findings if each.rule.kind is Kind.DETAIL and each.rule.cause == "build"]
    yield from islice((note.line for note in notes if note.number in near_it), 1)
    if not first.rule.specific and step.last_number - first.number < len(step.ending) * 2:
        yield from filter(_is_a_complaint, step.suspect_lines)


def _without_a_firm_cause(log: Scan, verdict: Verdict, quote: Quoter) -> Iterator[str]:
    step = verdict.step
    lines = step.suspect_lines
    hinted = [*chain(*_varied(verdict.findings))] or _doubted(log, step)
    telling = [
        each for each in hinted if each.rule.kind is not Kind.EFFECT or weight(each.line) or each.shown
    ]
    best = list(dict.fromkeys([*_beside(hinted, telling, lines)[:3], *ranked(step, log.baseline)]))
    if not telling and not any(map(is_alarming, best[:1])):
        best = [*_errors_further_up(log, step), *best]
    own = distinct(_own_lines(telling, quote), 4 if best else KEY_LINES)
    command = [step.end.line] if step.end and matches(_NAMES_THE_COMMAND, step.end.line) else []
    chosen = [line for line in best if quote(line) not in own][: KEY_LINES - len(own)]
    if command and not own and len(chosen) == KEY_LINES and weight(chosen[-1]) < 3:
        chosen.pop()
    if step.new is None:
        chosen[1:] = sorted(chosen[1:], key=lambda line: lines.index(line) if line in lines else -1)
    if chosen and telling and is_alarming(chosen[0]) and _only_announces(telling[0]):
        yield quote(chosen[0])
    # What only passes the failure on still names the command.
    last = [line for line in lines[-2:] if matches(_PASSES_ON, line) and not matches(QUOTED, line)]
    if not chosen:
        last += [line for line in step.ending if matches(COMMAND, line)][-2:]
    passed_on = [*(each.line for each in hinted), *command, *last, *([step.end.line] if step.end else [])]
    yield from own
    yield from map(quote, [*chosen, *passed_on] or step.ending[-KEY_LINES:])


def _beside(hinted: Sequence[Finding], telling: Sequence[Finding], lines: list[bytes]) -> list[bytes]:
    """Returns the complaints around the first hint."""
    near = next((lines.index(each.line) for each in hinted if each.line in lines), None)
    if near is None:
        return []
    beside = list(filter(_is_a_complaint, lines[max(0, near - 6) : near + 7]))
    if not telling:  # the tool that `make` ran has spoken just above
        beside += [line for line in lines[max(0, near - 2) : near] if weight(line) and not says_nothing(line)]
    return sorted(beside, key=is_vague)


def _only_announces(hint: Finding) -> bool:
    """Whether the line says that something failed, and leaves the reason to another."""
    return not hint.shown and (hint.rule.kind is Kind.EFFECT or is_vague(hint.line))


def _complaints(log: Scan, step: Step) -> list[bytes]:
    """Returns the likeliest causes among the lines that no rule knows."""
    near = [line for line in ranked(step, log.baseline) if is_alarming(line)]
    return [*near[:2], *_errors_further_up(log, step), *near[2:]]


def _errors_further_up(log: Scan, step: Step) -> list[bytes]:
    """Returns the last errors that the failed stage states above its ending, which may be all clean-up."""
    if log.baseline:
        return []  # its new lines reach that far
    lines = [
        each.line
        for each in step.findings
        if each.rule.kind is Kind.DETAIL
        and each.rule.cause == "unknown"
        and step.stage_start < each.number < step.last_number - len(step.ending)
    ]
    latest = dict.fromkeys(reversed(lines))
    return list(islice(filter(_is_a_complaint, latest), 2))


def _is_a_complaint(line: bytes) -> bool:
    return is_alarming(line) and not says_nothing(line)


def _varied(findings: Sequence[Finding]) -> tuple[list[Finding], list[Finding]]:
    """Returns those worth showing, two of each rule first so that none hides another; then the others."""
    of_rule: Counter[object] = Counter()
    seen: set[bytes] = set()
    first: list[Finding] = []
    further: list[Finding] = []
    idle: list[Finding] = []
    for finding in findings:
        message = finding.line.translate(None, b"0123456789")
        if message in seen or (not finding.shown and matches(_BANNER, finding.line)):
            idle.append(finding)
        else:
            of_rule[finding.rule] += 1
            (first if of_rule[finding.rule] <= 2 else further).append(finding)
        seen.add(message)
    return (first + further, idle) if first else (idle[:1], idle[1:])


def _doubted(log: Scan, step: Step) -> list[Finding]:
    """Returns what looked like infrastructure near the end: no ground for a re-run, but worth a look."""
    reach = max(len(step.ending), _KNOCK_ON_LINES)
    near = range(step.last_number - reach, step.last_number)
    return [each for each in log.findings if each.rule.cause == "infrastructure" and each.number in near][-2:]


def _own_lines(findings: Iterable[Finding], quote: Quoter) -> Iterator[str]:
    for finding in findings:
        shown = [line for line in finding.shown if not is_chatter(line)]
        if finding.rule.kind is Kind.EFFECT and shown:  # a heading, and advice may follow the message
            yield from map(quote, filter(weight, shown))
        else:
            yield from (quote(finding.line, finding.column), *map(quote, shown))
