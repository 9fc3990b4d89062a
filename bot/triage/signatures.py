"""Keys that are equal where two builds fail in the same specific way."""

import re
from collections.abc import Iterable, Sequence

from bot.triage.baseline import Baseline
from bot.triage.contrast import new_passage
from bot.triage.excerpt import distinct
from bot.triage.quoting import Quoter
from bot.triage.result import MOST_COMPLAINTS, MOST_SIGNATURES
from bot.triage.rule import Kind, any_of, matches
from bot.triage.steps import meaningful
from bot.triage.verdict import Verdict
from bot.triage.wording import telling_words, weight

SIGNATURES = MOST_SIGNATURES
_CONSIDERED = 300  # findings
_LENGTH = 400
_LAST_LINES = 5
_NEW_WITHOUT_GREEN_LOGS = 50  # lines; half of a step's ending
_COMPLAINT_LENGTH = 160
# Worded like a diagnostic, but the same whatever went wrong.
_GENERIC = (
    r"(?:warnings being treated as errors|warnings found and -Werror|too many errors|error C1003|error C2220"
    r"|unable to execute command|(?:final link|lto-wrapper) failed|returned \d+ exit status"
    r"|linker command failed|LNK1120|error: (?:no input files|compilation failed|aborting due"
    r"|could not compile)"
    r"|Error (?:fetching|cloning) remote repo|Maximum checkout retry|Segmentation fault|core dumped| Killed  "
    r"|AssertionError:? *$|[Cc]ompilation (?:failure|failed|terminated)|COMPILATION ERROR|Failed to compile"
    r"|subcommand failed|recipe for target|No test report files|Configuring incomplete"
    r"|Execution failed for task|Failed to execute goal [^ ]* *$"
    r"|(?i:\d (?:\w+ )?(?:problems?|errors?|failures?|violations?|offenses?|files?|tests?)\b)|Tests run: "
    r"|\.\.\.\.Failed$|Code style issues|format violations)"
)
# What fails a run of tests without being any named test's failure.
_BESIDE_TESTS = {
    "a crash": r"Fatal Python|Segmentation fault|core dumped|terminate called|A fatal error has been",
    "a sanitizer's report": r"(?:ERROR|WARNING|SUMMARY): \w+Sanitizer",
    "tests that could not be loaded": r"^ERROR \S+\.py(?: - |$)|ERROR collecting |Test suite failed to run",
}
# A test's message is compared with the test, and counts of tests differ between any two runs.
_OF_A_TEST_REPORT = any_of(
    r"^[E>] ",
    r"(?i:\d (?:\w+ )?(?:failed|failing|passed)\b|(?:failed|failures|errors)[:=] *\d)",
)
_PREFIXES = (r"^(?:\s*(?:\[[^\]]*\] |##\[error\]|#\d+ [\d.]+ |\d+\.\d+ |\d+>))+", "")
_QUOTES = (r"[‘’`]", "'")
# A diagnostic keeps its names whole, since `conv2` is not `conv3`.
_IN_A_DIAGNOSTIC = (
    _PREFIXES,
    (r" \[\S+proj\]$", ""),
    (r"\\", "/"),
    (r"(?<![^\s'\"`(‘])(?:[A-Za-z]:|\.{1,2})?/(?:[^\s/:]*/)*", ""),  # the workspace differs between jobs
    (r":?\(\.\w[\w.]*\+0x\w+\)", ""),
    (r"\b0x[0-9a-fA-F]+|\b[0-9a-f]{12,}\b|\bcc\w{6}\.(?:ltrans[\w.]*)?o\b", "#"),
    (r"\d\d:\d\d:\d\d(?:\.\d+)?|(?<=\w)(?::\d+)+|:?[(\[]\d+(?:, ?\d+)*[)\]]|: \d+(?=:)", ""),
    (r"\b(line|column) \d+", r"\1"),
    _QUOTES,
)
_IN_ANY_LINE = (
    _PREFIXES,
    _QUOTES,
    (r"\b[a-z]+://(?:[^\s/@]*@)?([^\s/:'\"]*)[^\s'\"]*", r"\1"),  # an address keeps its host
    (r"(?<![^\s'\"(\[=])[^\s'\"(\[=\d/\\]*+[\d/\\][^\s'\"()\[\]=,;]*+", "#"),
    (r"#(?:[\s,]*#)+", "#"),
)


def signatures(verdict: Verdict, baseline: Baseline | None, quote: Quoter) -> tuple[str, ...]:
    findings = [f for f in verdict.findings[:_CONSIDERED] if not matches(_GENERIC, f.line)]
    if specific := [[f.line, *f.shown] for f in findings if f.rule.specific]:
        return distinct((_signature(lines, _IN_A_DIAGNOSTIC, quote) for lines in specific), SIGNATURES)
    if verdict.cause == "timeout" or any(f.names or f.rule.situation for f in verdict.findings):
        return ()  # a test's name says more, and all time limits, aborts and conflicts read alike
    if any(f.rule.stops_the_build for f in verdict.findings):
        return ()
    named = [f for f in findings if f.rule.cause != "test" and f.rule.kind is not Kind.EFFECT]
    lines = next(([f.line, *f.shown] for f in named if len(telling_words(f.line)) > 1), None)
    lines = lines or _unknown_words(verdict, baseline)
    return (_signature(lines, _IN_ANY_LINE, quote),) if lines else ()


def other_errors(verdict: Verdict, quote: Quoter) -> tuple[str, ...]:
    """Returns what the step reports beside its cause.

    That is too vague to match builds by, but enough to tell them apart.
    """
    step = verdict.step
    variable_parts: Sequence[tuple[str, str]]
    kinds = []
    if verdict.cause == "test":  # a failed test's own report varies too much
        lines = [f.line for f in step.findings[:_CONSIDERED] if f.rule.cause == "build" and f.rule.specific]
        variable_parts = _IN_A_DIAGNOSTIC
        seen = [*(f.line for f in step.findings[:_CONSIDERED]), *step.ending]
        kinds = [kind for kind, pattern in _BESIDE_TESTS.items() if any(matches(pattern, x) for x in seen)]
    elif verdict.cause in ("build", "unknown"):
        if step.new is None:
            found = [line for line in step.ending if weight(line) > 2]
        else:
            found = [line for at, line in step.new.items() if at >= step.stage_start and weight(line) > 1]
        named = {line for f in verdict.findings if f.rule.specific for line in (f.line, *f.shown)}
        lines = [line for line in found if line not in named and len(telling_words(line)) > 1]
        variable_parts = _IN_ANY_LINE
    else:
        return ()
    keys = (_signature([line], variable_parts, quote) for line in lines if not matches(_GENERIC, line))
    return distinct([*kinds, *keys], SIGNATURES)


def complaints(verdict: Verdict, quote: Quoter) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Returns the keys of the step's alarming lines that no rule knows: the new ones, and the others.

    Without green logs, only the step's last lines count as new. Another log's ending then reaches further
    back than they do, even if it is somewhat longer.
    """
    step = verdict.step
    if verdict.cause not in ("test", "build", "unknown"):
        return (), ()
    known = {
        line
        for f in verdict.findings
        if f.rule.specific or f.rule.cause == "test"
        for line in (f.line, *f.shown)
    }

    def keys(lines: Iterable[bytes]) -> tuple[str, ...]:
        unknown = [line for line in lines if line not in known and _is_complaint(line)]
        found = (_signature([line], _IN_ANY_LINE, quote)[:_COMPLAINT_LENGTH] for line in unknown)
        return distinct(found, MOST_COMPLAINTS)

    if step.new is None:
        new = keys(step.ending[-_NEW_WITHOUT_GREEN_LOGS:])
    else:
        new = keys(line for at, line in step.all_new if at >= step.stage_start)
    return new, tuple(key for key in keys(step.ending) if key not in new)


def _is_complaint(line: bytes) -> bool:
    """Whether the line says that something particular went wrong, and is no part of a test's own report."""
    if weight(line) < 2 or len(telling_words(line)) < 2 or not meaningful(line):
        return False
    return not matches(_GENERIC, line) and not matches(_OF_A_TEST_REPORT, line)


def _unknown_words(verdict: Verdict, baseline: Baseline | None) -> list[bytes]:
    """Returns the lines of a message that no rule knows.

    All of them go into one key, so that a closing line that many failures share is not enough.
    """
    if baseline:
        lines = new_passage(verdict.step, baseline)
    elif verdict.cause == "test":
        lines = []
    else:  # an error further up may be one that every build prints
        lines = [line for line in verdict.step.ending[-_LAST_LINES:] if weight(line) > 1]
    lines = [line for line in lines if not matches(_GENERIC, line)]
    return lines if len({word for line in lines for word in telling_words(line)}) > 1 else []


def _signature(lines: Sequence[bytes], variable_parts: Iterable[tuple[str, str]], quote: Quoter) -> str:
    texts = [quote.masked(line) for line in lines]
    for pattern, replacement in variable_parts:
        texts = [re.sub(pattern, replacement, text) for text in texts]
    return " ".join(" ".join(texts).split())[:_LENGTH]
