"""Narrowing a log to the step that failed. The rest is set-up that passed, or clean-up."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bot.triage.parallel import FailedBranches, without_survivors
from bot.triage.rule import Kind, any_of, compiled, matches
from bot.triage.scan import Finding, Scan, clip
from bot.triage.wording import is_alarming

_ENDING_LINES = 100
_LAST_WORDS = 15  # lines
_NOISE = any_of(
    r"^[\s.=*_~^+#-]*$",
    r"^(?:\[Pipeline\] |travis_(?:time|fold):|##\[(?:end)?group\]|at \S.*[)\d]$|\.\.\. \d+ more$)",
    r"^(?:Finished: [A-Z_]+$|Done\. Your build exited|Stage .* skipped due to |Failed in branch )",
    r"(?:^GitHub has been notified of this commit|ErrorAction\$ErrorId: )",
)
_STEP_START = r"(?:travis_time:start:|^##\[group\]Run )"
_POST_ACTIONS = b"Declarative: Post Actions"
# Only its number tells such a line from the one in a green log.
_COUNTS_A_FAILURE = (
    r"(?i)\b(?:(?:exit\w*|code|status|returned|errors?|fail\w*)\W{1,3}[1-9]|[1-9]\d* (?:error|fail))"
)
_TEST_RUNNER = (
    r"(?:\btest_\w|_test\b|\wTests?\b|\.(?:test|spec)\.|[/\\](?:tests?|spec)[/\\]|\btests?\.py"
    r"|(?i:junit|testng|jtreg|pytest|unittest|nosetests|mocha|jest|karma|\b(?:run|npm|make|yarn"
    r"|running) tests?\b))"
)


@dataclass(frozen=True)
class Step:
    findings: list[Finding]
    end: Finding | None  # the line that reports its failure
    ending: list[bytes]  # its last lines
    last_number: int
    ran_tests: bool = False
    new: dict[int, bytes] | None = None  # by number, its last lines that no green log holds
    stage_start: int = -1  # the number of the line on which the last stage before the clean-up starts
    all_new: Sequence[tuple[int, bytes]] = ()  # like `new`, but not only the last ones

    @property
    def suspect_lines(self) -> list[bytes]:
        return self.ending if self.new is None else list(self.new.values())

    def first(self, *kinds: Kind) -> Finding | None:
        return next((finding for finding in self.findings if finding.rule.kind in kinds), None)

    def permanent_errors(self) -> list[Finding]:
        """Returns the errors of git and of downloads that a re-run would repeat."""
        return [f for f in self.findings if f.rule.cause == "unknown" and f.rule.kind is Kind.FIRM]


def failed_steps(log: Scan) -> Iterator[Step]:
    """Yields the steps that failed, in order. A log that does not mark its steps is one step."""
    starts = log.of_kind(Kind.STEP_START)
    if not starts or any(rule.kind is Kind.STEP_START for rule in log.saturated):
        yield _step(log, log.findings)
        return
    groups: list[list[Finding]] = [[]]
    for finding in log.findings:
        if finding.rule.kind is Kind.STEP_START:
            groups.append([])
        groups[-1].append(finding)
    failed = [group for group in groups if any(finding.rule.ends_a_step for finding in group)]
    for group in failed[:4] or [groups[-1] if _ends_inside_a_step(log) else log.findings]:
        yield _step(log, group)


def branch_step(log: Scan, branches: FailedBranches) -> Step:
    """Returns the part of a console between the failure of one branch and that of the next."""
    findings = [f for f in log.findings if branches.start < f.number <= branches.mark.number]
    return _step(log, findings, branches.start)


def meaningful(text: bytes) -> list[bytes]:
    """Returns the lines without stack frames, rulers and the CI system's own markers."""
    noise = compiled(_NOISE)
    return [line for line in text.split(b"\n") if not noise.search(line)]


def _ends_inside_a_step(log: Scan) -> bool:
    if log.tail.rfind(b"travis_time:end:") > log.tail.rfind(b"travis_time:start:"):
        return False
    return not matches(r"^(?:Done\. Your build exited|Cleaning up orphan processes)", log.tail)


def _step(log: Scan, findings: list[Finding], start: int = -1) -> Step:
    end = next((finding for finding in findings if finding.rule.ends_a_step), None)
    last = _winding_up(findings, end) or end
    last_number = last.number if last else log.lines
    text = last.before if last else b"" if log.cut_off else log.tail
    if findings and findings[0].rule.kind is Kind.STEP_START:
        start = findings[0].number
    for marker in list(compiled(_STEP_START).finditer(text))[-1:]:
        text = text[marker.start() :]
    if end and b'" exited with' in end.line and b'The command "' not in end.line:
        text = text.rpartition(b'The command "')[0] or text  # Travis repeats a command of many lines
    text = b"\n".join(text.split(b"\n")[-min(last_number - start, 20 * _ENDING_LINES) :])
    lines = meaningful(text)
    others: set[bytes] = set()
    if last and last.rule.kind is Kind.BRANCH_FAILED:
        others = set(lines) - set(without_survivors(lines, last.line + b"\n" + (last.after or b"")))
    ending = [clip(line)[0] for line in lines if line not in others][-_ENDING_LINES:]
    all_new = [(n, line) for n, line in log.new_lines if start < n < last_number and line not in others]
    new = None if log.baseline is None else _last_new_lines(all_new, ending, last_number)
    stages = [f.number for f in findings if f.rule.kind is Kind.STAGE and _POST_ACTIONS not in f.line]
    stage_start = max((number for number in stages if number < last_number - 1), default=-1)
    return Step(findings, end, ending, last_number, matches(_TEST_RUNNER, text), new, stage_start, all_new)


def _winding_up(findings: list[Finding], end: Finding | None) -> Finding | None:
    """Returns where the clean-up starts. A pipeline reports the exit code only after it."""
    for finding in findings:
        if end and finding.number >= end.number:
            return None
        # Post actions also run after stages that passed, and may be what failed.
        if finding.rule.winds_up and (
            _POST_ACTIONS not in finding.line
            or any(map(is_alarming, meaningful(finding.before)[-_LAST_WORDS:]))
        ):
            return finding if finding.before else None
    return None


def _last_new_lines(
    all_new: list[tuple[int, bytes]], ending: list[bytes], last_number: int
) -> dict[int, bytes]:
    new = dict([(n, line) for n, line in all_new if meaningful(line)][-_ENDING_LINES:])
    counts = [x for x in ending[-_LAST_WORDS:] if matches(_COUNTS_A_FAILURE, x) and x not in new.values()]
    return new | dict(enumerate(counts[-2:], last_number))
