"""One pass over a log that collects the lines that rules match, each with its surroundings."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, islice, pairwise

from bot.triage.baseline import Baseline
from bot.triage.reader import CUT, Block
from bot.triage.rule import Kind, Rule, RuleSet, any_of, compiled, matches
from bot.triage.rules import builds, infrastructure, linters, network, structure, tests

BUILT_IN = [
    *structure.RULES,
    *infrastructure.RULES,
    *network.RULES,
    *tests.RULES,
    *linters.RULES,
    *builds.RULES,
]
MATCHES_PER_RULE = 2_000
MATCHES_IN_ALL = 20_000
_FAMILIAR_MATCHES = 50_000  # that green logs hold too; these do not count towards the limits above
_NEW_LINES = 3_000
_BRANCHES = 50
_ALWAYS_PER_RULE = 5  # even when other rules have used up MATCHES_IN_ALL
_WITH_SURROUNDINGS = 4  # matches per rule
_BEFORE = 12 << 10
_AFTER = 24 << 10
_LINE_REACH = 600  # bytes kept on each side of a match's start
_LISTED_TESTS = 50
_HINT_KINDS = (Kind.HINT, Kind.EFFECT)
_CLOCK = re.compile(rb"^\[?(?:[\d-]{10}[T ])?(\d\d):(\d\d):(\d\d)")

COMMAND = r"^(?:\++|\$) \S"  # as a shell echoes it
PASSED = any_of(  # a test has, or the next one starts
    r"^(?:ok \d|✓|✔|√|\[\+\] |PASS\b|--- PASS|=== RUN|\[ +(?:OK|RUN) +\])",
    r"(?: PASSED(?:$|[^\w:])|\.\.\. ok$|:  +OK\b)",
)
_SKIPPED_ABOVE = r"^(?:\d+\) )?(?:Skipped|Pending):$"
# Lines that talk about a message without being one: echoed commands, quoted source, passing tests.
QUOTED = any_of(
    r"^(?:\++ |\$ |echo |printf |grep |// |Commit message: |> git |Step \d+/\d+ : |#\d+ \[.*\] RUN )",
    r"^\d* +\| +[^E ]",
    PASSED,
)


@dataclass
class Finding:
    rule: Rule
    number: int  # of the line, not counting empty ones
    line: bytes
    column: int = 0
    shown: Sequence[bytes] = ()  # the rest of the message
    names: Sequence[bytes] = ()
    before: bytes = b""
    after: bytes | None = None  # None once the surroundings have been dropped
    reaches_end: bool = False  # `after` runs to the end of the log
    silence: int = 0  # seconds since the line before, for an interrupt or a timeout


@dataclass
class Scan:
    findings: list[Finding] = field(default_factory=list)
    tail: bytes = b""
    lines: int = 0
    cut_off: bool = False
    saturated: set[Rule] = field(default_factory=set)  # these matched more lines than were looked at
    custom: Sequence[Rule] = ()
    baseline: Baseline | None = None
    # The latest lines that the baseline does not hold, each after its number.
    new_lines: deque[tuple[int, bytes]] = field(default_factory=lambda: deque(maxlen=_NEW_LINES))

    def of_kind(self, *kinds: Kind) -> list[Finding]:
        return [finding for finding in self.findings if finding.rule.kind in kinds]


def scan(blocks: Iterable[Block], custom: Sequence[Rule] = (), baseline: Baseline | None = None) -> Scan:
    operators = [RuleSet(custom, custom=True)] if custom else []
    scanner = _Scanner([*operators, *_streamed_rules()], Scan(custom=custom, baseline=baseline))
    previous = Block(b"", b"")
    ahead = chain(blocks, [None, None])
    for (block, following), (_, last) in pairwise(pairwise(ahead)):
        assert block is not None
        scanner.read(_Window(previous, block, following, is_last=last is None))
        previous = block
    scanner.result.findings.sort(key=lambda finding: finding.number)
    return scanner.result


def hints(lines: Sequence[bytes], last_number: int) -> list[Finding]:
    """Returns what the weaker rules make of a step's last lines.

    They match too much to run on a whole log.
    """
    scanner = _Scanner([_hint_rules()], Scan(lines=last_number - len(lines)))
    text = b"".join(line + b"\n" for line in lines)
    scanner.read(_Window(Block(b"", b""), Block(text, text), None, is_last=True))
    return sorted(scanner.result.findings, key=lambda finding: finding.number)


@cache
def _streamed_rules() -> list[RuleSet]:
    """Returns the rules that run on a whole log, the anchored ones apart from the others.

    In one automaton, anchored and floating patterns multiply their states beyond RE2's cache.
    """
    alike: dict[bool, list[Rule]] = defaultdict(list)
    for rule in BUILT_IN:
        if rule.kind not in _HINT_KINDS:
            alike[rule.pattern.removeprefix("(?i)").startswith("^")].append(rule)
    return [RuleSet(members) for members in alike.values()]


@cache
def _hint_rules() -> RuleSet:
    return RuleSet([rule for rule in BUILT_IN if rule.kind in _HINT_KINDS])


class _Window:
    """A block between its neighbours."""

    def __init__(self, previous: Block, block: Block, following: Block | None, is_last: bool) -> None:
        self.previous = previous
        self.block = block
        self.is_last = is_last
        self.text = previous.text + block.text + (following.text if following else b"")
        self.start = len(previous.text)
        self.end = self.start + len(block.text)

    def before(self, position: int) -> bytes:
        return (CUT if position > _BEFORE else b"") + self.text[max(0, position - _BEFORE) : position]

    def after(self, position: int, size: int = _AFTER) -> bytes:
        return self.text[position : position + size] + (CUT if position + size < len(self.text) else b"")

    def silence_before(self, index: int) -> int:
        """Seconds between the block's line `index` and the last stamped line before it."""
        lines = self.block.stamped.split(b"\n", index + 1)[: index + 1]
        recent = (self.previous.stamped.rsplit(b"\n", 6)[1:] + lines)[-6:]
        clocks = [_CLOCK.match(line) for line in recent]
        seconds = [int(c[1]) * 3600 + int(c[2]) * 60 + int(c[3]) for c in clocks if c]
        if not clocks[-1] or len(seconds) < 2:
            return 0
        gap = (seconds[-1] - seconds[-2]) % 86400
        return gap if gap < 20 * 3600 else 0  # parallel branches are stamped slightly out of order


class _Scanner:
    def __init__(self, sets: Sequence[RuleSet], result: Scan) -> None:
        self.result = result
        self._sets = sets
        self._seen: Counter[Rule] = Counter()
        self._total = 0
        self._familiar = 0
        self._surrounded: dict[Rule, deque[Finding]] = defaultdict(deque)

    def read(self, window: _Window) -> None:
        text = window.block.text
        for rule_set in self._sets:
            for rule in rule_set.matching(text):
                self.result.findings.extend(self._findings(rule, window))
        if self.result.baseline:
            new = self.result.baseline.new_lines(text)
            first = self.result.lines
            self.result.new_lines.extend(
                [(first + n, line if len(line) <= _LINE_REACH else clip(line)[0]) for n, line in new]
            )
        self.result.lines += text.count(b"\n")
        self.result.tail = window.before(window.end)

    def _findings(self, rule: Rule, window: _Window) -> Iterator[Finding]:
        text = window.text
        pattern = compiled(rule.pattern, rule.custom)
        position = counted = window.start
        index = 0
        while position < window.end and self._has_room(rule):
            match = pattern.search(text, position, window.end - 1)
            if match is None:
                return
            self._seen[rule] += 1
            self._total += 1
            start = text.rfind(b"\n", 0, match.start()) + 1
            position = text.index(b"\n", match.end()) + 1
            index += text.count(b"\n", counted, start)
            counted = start
            line, column = clip(text[start : position - 1], match.start() - start)
            below = window.after(position, _LINE_REACH)
            above = text[max(0, start - _LINE_REACH // 2) : start] + line
            if not _counts(rule, line, below) or (rule.beside and not matches(rule.beside, above)):
                continue
            if rule.cause == "test" and matches(
                _SKIPPED_ABOVE, above.rpartition(b"\n")[0].rpartition(b"\n")[2]
            ):
                continue
            finding = Finding(rule, self.result.lines + index, line, column)
            if rule.shows:
                finding.shown = [x for x in below.split(b"\n") if x.strip()][: rule.shows]
            if name := b"name" in pattern.groupindex and match[b"name"]:
                finding.names = [clip(name)[0]]
            if rule.lists:
                _add_listed(finding, window.after(position, _AFTER // 2))
                self._total += len(finding.names)
            if (finding.names or not rule.lists) and not self._is_familiar(finding):
                self._surround(finding, window, start, position, index)
                yield finding

    def _is_familiar(self, finding: Finding) -> bool:
        """Whether green logs hold it too. If so it is not counted, so that noise cannot crowd out a cause."""
        baseline = self.result.baseline
        rule = finding.rule
        if baseline is None or not rule.names_a_cause:
            return False
        if not (
            baseline.holds(finding.line) if rule.custom else baseline.holds_match(finding.line, finding.names)
        ):
            return False
        if not all(map(baseline.holds, finding.shown if rule.specific else ())):
            return False  # a heading that many messages share
        if self._familiar < _FAMILIAR_MATCHES:
            self._familiar += 1
            self._seen[rule] -= 1
            self._total -= 1
        return True

    def _has_room(self, rule: Rule) -> bool:
        seen = self._seen[rule]
        if seen < _ALWAYS_PER_RULE or (seen < MATCHES_PER_RULE and self._total < MATCHES_IN_ALL):
            return True
        self.result.saturated.add(rule)
        return False

    def _surround(self, finding: Finding, window: _Window, start: int, end: int, index: int) -> None:
        """Adds what later decisions need from around the line."""
        rule = finding.rule
        kept = self._surrounded[rule]
        if rule.cause == "infrastructure":  # the last occurrences matter
            finding.before = window.before(start)
            finding.after = window.after(end)
            finding.reaches_end = window.is_last and end + _AFTER >= len(window.text)
            kept.append(finding)
            if len(kept) > _WITH_SURROUNDINGS:
                oldest = kept.popleft()
                oldest.before = b""
                oldest.after = None
        elif rule.ends_a_step and len(kept) < _WITH_SURROUNDINGS:  # the first ones matter
            finding.before = window.before(start)
            finding.silence = window.silence_before(index)
            kept.append(finding)
        elif rule.winds_up and len(kept) < _BRANCHES:
            finding.before = window.before(start)
            finding.after = window.after(end, _AFTER // 2)
            kept.append(finding)
        elif rule.cause in ("test", "build") and len(kept) < _WITH_SURROUNDINGS:
            finding.before = window.before(start)
            finding.after = window.after(end, _AFTER // 4)
            kept.append(finding)


def _counts(rule: Rule, line: bytes, below: bytes) -> bool:
    even_quoted = rule.custom or rule.kind in (Kind.VETO, Kind.NODE) or rule is tests.CRASHED
    if (not even_quoted and matches(QUOTED, line)) or (rule.unless and matches(rule.unless, line)):
        return False
    if rule.unless_then and matches(rule.unless_then, below):
        return False
    return not rule.then or matches(rule.then, below)


def _add_listed(finding: Finding, below: bytes) -> None:
    finding.names = list(islice(_listed(finding.rule, below), _LISTED_TESTS))
    if finding.names and not finding.shown:
        finding.shown = [clip(line)[0] for line in below.split(b"\n") if finding.names[0] in line][:1]


def _listed(rule: Rule, text: bytes) -> Iterator[bytes]:
    for match in compiled(rule.lists).finditer(text):
        name = match[b"name"]
        if rule.wraps:
            lines = [line.strip() for line in (name + text[match.end() :]).split(b"\n", 8)[:8]]
            last = next((index for index, line in enumerate(lines) if line.endswith(b":")), 0)
            name = b" ".join(filter(None, lines[: last + 1])).removesuffix(b":")
        yield clip(name)[0]


def clip(line: bytes, column: int = 0) -> tuple[bytes, int]:
    """Returns the part of a long line around a column and its end, and where that column now is."""
    if len(line) > column + 2 * _LINE_REACH:
        line = line[: column + _LINE_REACH] + CUT + line[-_LINE_REACH // 2 :]
    if column > _LINE_REACH:
        return CUT + line[column - _LINE_REACH :], _LINE_REACH + 1
    return line, column
