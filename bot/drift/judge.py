"""One report from several comparisons: what is blamed, what the base already has, who is the odd one."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from bot.drift.limits import LARGEST_ERROR
from bot.drift.report import Against, Comparison, Finding, Problem, Report, Uncompared

INHERITED_FACTOR = 8  # one pair's error varies this much with the order of its sums


@dataclass(frozen=True)
class Pair:
    """A job's outputs against the base branch's, another job's on the same head, or an earlier attempt's."""

    source: str  # the job
    against: Against
    reference: str  # the base branch, the other job, or words such as "build 41"
    comparison: Comparison
    on_base: Comparison | None = None  # the same two jobs, or two attempts, on the base branch


def judge(pairs: Sequence[Pair], peers: Sequence[Pair] = ()) -> Report:
    """Judges the comparisons, and returns the report.

    `peers` compare jobs that share a reference with each other, and serve only to name the odd one.
    """
    findings = [finding for pair in pairs for finding in _findings(pair)]
    odd = _odd_ones([*findings, *(finding for pair in peers for finding in _findings(pair))])
    for at, finding in enumerate(findings):
        if finding.against == "reference" and not finding.agrees:
            findings[at] = replace(finding, odd_one=odd.get((finding.file, finding.array), ""))
    problems = [
        Problem(_side(pair, problem.side), problem.file, problem.reason)
        for pair in pairs
        for problem in pair.comparison.problems
    ]
    uncompared = [
        Uncompared(_side(pair, each.side), each.name, each.why)
        for pair in pairs
        for each in pair.comparison.uncompared
    ]
    if not (findings or problems or uncompared):
        problems.append(Problem("", "", "no outputs were compared"))
    findings.sort(key=_gravity)
    return Report(tuple(findings), tuple(dict.fromkeys(problems)), tuple(dict.fromkeys(uncompared)))


def _side(pair: Pair, side: str) -> str:
    return pair.source if side == "candidate" else pair.reference


def fingerprint(finding: Finding) -> tuple[object, ...]:
    """Returns a key that is equal for findings that differ only in the size of their error."""
    # An earlier attempt's name changes from one re-run to the next.
    reference = finding.reference if finding.against == "reference" else ""
    parts = (finding.source, finding.against, reference, finding.file, finding.array, *_kind(finding))
    return (*parts, finding.checksum) if finding.checksum else parts


def _findings(pair: Pair) -> Iterable[Finding]:
    on_base = {(each.file, each.array): each for each in pair.on_base.findings} if pair.on_base else {}
    for finding in pair.comparison.findings:
        finding = replace(finding, source=pair.source, reference=pair.reference, against=pair.against)
        yield _beside_base(finding, on_base.get((finding.file, finding.array)))


def _beside_base(finding: Finding, old: Finding | None) -> Finding:
    """Raises the limit to a multiple of the base's error, and excuses what the base has too."""
    if old is None or (old.dtype, old.shape) != (finding.dtype, finding.shape):
        return finding
    finding = replace(finding, base_error=old.error)
    if finding.agrees:
        return finding
    if not old.agrees and _covers(old, finding):
        return replace(finding, excuse="inherited")
    if finding.verdict == "drift" and finding.limit and old.error:
        limit = max(finding.limit, min(INHERITED_FACTOR * old.error, LARGEST_ERROR))
        within = old.agrees and (finding.error or 0) <= limit
        if within or (finding.error or 0) > limit:
            return replace(finding, limit=limit, verdict="rounding" if within else "drift")
    return finding


def _covers(old: Finding, new: Finding) -> bool:
    """Whether the new finding is the old one again, with an error that is not much larger."""
    largest = max(new.limit or 0, INHERITED_FACTOR * (old.error or 0))
    return _kind(old) == _kind(new) and (new.error or 0) <= largest


def _kind(finding: Finding) -> tuple[object, ...]:
    is_exact = finding.verdict == "mismatch" or not finding.limit  # other NaNs, text or integers are news
    return finding.verdict, finding.detail, finding.dtype, finding.shape, finding.worst if is_exact else None


def _odd_ones(findings: Iterable[Finding]) -> dict[tuple[str, str], str]:
    by_output = defaultdict(list)
    for finding in findings:
        if finding.against == "reference":
            by_output[finding.file, finding.array].append(finding)
    return {output: _odd_one(each) for output, each in by_output.items()}


def _odd_one(findings: list[Finding]) -> str:
    """Returns the platform that agrees with none, if two or more others are all shown to agree."""
    agreeing = [{each.source, each.reference} for each in findings if each.agrees]
    differing = [{each.source, each.reference} for each in findings if not each.agrees]
    if not agreeing or not differing:
        return ""
    group = set(agreeing[0])
    while joining := [pair for pair in agreeing if len(pair & group) == 1]:
        group.update(*joining)
    outside = set().union(*agreeing, *differing) - group
    return outside.pop() if len(outside) == 1 and all(outside <= pair for pair in differing) else ""


def _gravity(finding: Finding) -> tuple[object, ...]:
    order = ("missing", "mismatch", "drift", "rounding", "same").index(finding.verdict)
    return not finding.blamed, order, not finding.not_deterministic, not finding.argmax, -(finding.error or 0)
