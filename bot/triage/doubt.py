"""Reasons not to believe a line that looks like an infrastructure failure. A wrong yes costs a build."""

from collections.abc import Sequence

from bot.triage.parallel import own_output
from bot.triage.rule import Kind, any_of, compiled, matches
from bot.triage.rules.infrastructure import CHECKOUT_FAILED
from bot.triage.rules.network import NETWORK
from bot.triage.rules.tests import FILE_FAILED
from bot.triage.scan import COMMAND, Finding
from bot.triage.servers import CHAINED, IMAGE_STEP_FAILED, is_own_server
from bot.triage.steps import Step, meaningful
from bot.triage.wording import TRANSLATED_FAILURE

NEARBY = 60  # lines
_LINES_TO_THE_END = 30
_LINES_OF_A_MESSAGE = 4
_LINES_OF_A_TEST = 30
_LINES_SINCE_A_FAILURE = 10

_HARMLESS = any_of(
    r"(?i)\b(?:warn(?:ing)?|ignor(?:ed|ing)|retrying|will retry|continuing|falling back|non-?fatal"
    r"|skipping)\b",
    r"^(?:W: |\[?(?:INFO|DEBUG|[Ii]nfo|[Dd]ebug)\b|# [^T])",
    r"(?i)\b(?:assert\w*|expect(?:ed|s|ing)?|should|mock\w*|simulat\w+|inject\w*|fake)\b",
    r"^(?:E  |>  |raise |throw |return |print|if |\x22|')",
)
_ONLY_SOUNDS_HARMLESS = r"(?:Retry\(total=0,|\d more expected\)|message body \(expected: |data than expected)"
_IN_A_TEST = any_of(
    FILE_FAILED,
    r"^File \x22.*\x22, line \d+, in (?:test|setUp)",
    r"^at .*(?:org\.junit|org\.testng|Test\.test|\.(?:test|spec)\.[jt]s|[/\\]test[/\\]test-)",
    r"^(?:=== RUN|\[ RUN +\]|=+ test session starts|-+ Captured |Running \S+Tests?$|# Subtest)",
    r"^(?:● Console$|console\.(?:error|warn|log)\b|std(?:out|err) \| )",
    r"^(?:\S+::test\S+|(?:\w+\.)*test\w+(?: \(\S+\))? \.\.\.)",
)
_TESTS_OVER = r"^(?:=+ .*\d+ passed|OK\b|PASS$|Tests run: |\[  PASSED  \]|\+ )"
_STEP_OVER = any_of(
    r"(?:exited with [1-9]|marked build as failure|script returned exit code|completed with exit code)",
    r"^(?:Finished: |Failed in branch |Post stage$|Performing Post build task|Recording test results)",
    r"^(?:\[Pipeline\] (?:End of Pipeline|\{ \(Declarative: Post)|Stage .* skipped due to earlier failure)",
    r"^(?:ERROR: Job failed|error: Bad exit status|Cancelling nested steps|Post job cleanup)",
)
_OWN_FAULT = any_of(
    r"^(?:[\w.]+\.)?(?:Assertion|Type|Value|Key|Index|Name|Attribute|Syntax|Reference|Import|ModuleNotFound"
    r"|NullPointer|IllegalArgument)(?:Error|Exception)\b",
    r"(?:Segmentation fault|core dumped)",
)
_FAILED_TARGET = r"^g?make\S*: \*\*\* .* Error \d+$"
_CARRIED_ON = any_of(
    COMMAND,
    r"^(?:\[Pipeline\] (?:bat|powershell)$|travis_time:start|##\[group\]Run )",
    r"^(?:Checking out Revision|Successfully (?:installed|built|tagged)|Setting up \S+ \(|Fetched \d"
    r"|added \d+ pack)",
    r"^(?:Status: Downloaded|Step \d+/\d+ : |Resolving deltas: 100|Compiling |Building \w+ object"
    r"|BUILD SUCCESS)",
    r"^(?:ok \d|✓|✔|PASS\b|Ran \d+ tests?|Tests run: |running \d+ tests|\[ +(?:OK|RUN) +\]|=+ test session)",
    r"(?: PASSED\b|\.\.\. ok$|is back online|Ready to run at | saved \[\d|exited with 0\.)",
    r"(?i)\b(?:falling back|fall back to|continuing|using (?:the )?cached?|succeeded)\b",
    r"\b[Ii]gnored\b(?:$|[^,])",  # apt says "ignored, or old ones used instead" as it fails
    r"(?:\.\.\. (?:connected\.|200 OK)$|^100 +[\d.]+[kMG]? +100 |^diff --git )",
    r"(?i)(?:\b(?:no|without) (?:gpus?|cuda)\b.*\bcpu\b|: command not found$|\b(?:broken|dead) links?\b)",
    r"^(?:Submodule path '.*': checked out|gpg: .* imported$|-- Configuring done)",
    r"^Downloading \S+\.(?:whl|gz)\b",
    r"can't open file '",
    _OWN_FAULT,
)
_TIDYING_UP = (
    r"^(?:\++|\$) (?:exit|return|echo|set|trap|rm|kill|sleep|cleanup\w*|docker (?:stop|rm|kill)"
    r"|'?\[|\w+=\S*$|\(\()"
)
_GAVE_UP = any_of(_FAILED_TARGET, IMAGE_STEP_FAILED, r"^(?:ninja: build stopped|BUILD FAIL(?:ED|URE))")
# What an exit trap runs. Before the build tool has given up, these may be the script's real work.
_LOOKING_AROUND = (
    r"^\++ (?:sudo )?(?:docker (?:info|ps|images|rmi|(?:system|image|container|volume|network) "
    r"(?:prune|df|ls|rm))|docker[ -]compose .*\bdown|df|du|free|ps|date|uptime|dmesg|ch(?:own|mod)|cd|popd"
    r"|s?ccache (?:-s|--show-stats)|\w*(?:clean_?up|tear_?down|on_?exit|on_?error)\w*)(?: |$)"
)
_AN_ERROR = r"^(?:[\w.]*Error|ERROR|error|FATAL|[Ff]atal): "
# How tools pass on a failure from further down.
_PASSED_ON = (
    r"(?i)fail|exit|code|status|could ?n[o']t|can ?not|can't|unable|no matching|not recoverable|abort"
    r"|connect|network|download|fetch|clon(?:e|ing)|remote|install|http|time[d ]*out|EOF|disconnect|packet"
    r"|expected|invalid index-pack|exception|no such|resolv|retr(?:y|ies)|giving up|: *$"
    r"|timed? ?out|refused|unreachable|unavailable|certificate|proxy|driver|cuda|nvidia|docker"
    rf"|{TRANSLATED_FAILURE}"
)
# What else a tool prints as it gives up: advice, and the remains of an empty download.
_LAST_WORDS = (
    r"(?i)err(?:or|no|!)|fatal|\b(?:logs?|help|debug|verbose|info|see|try|please|check|make sure|exists)\b"
    r"|^E: |end of file|stop|clean|remov|terminat|elapsed|total time|finished|done|^real\s|^At .*:\d"
)

_GIT_SAYS = r"^(?:std(?:err|out): )?(?:fatal|error|remote): \S|Cannot run program .*error=2,"
_GIT_PROGRESS = r"remote: (?:Enumerating|Counting|Compressing|Total|Finding)|died of signal|index-pack"
_BROUGHT_IT_ABOUT = (
    r"^\++ .*(?:CUDA_VISIBLE_DEVICES=(?:-1|''|\x22\x22)?(?: |$)|--tmpfs \S+size=|ulimit -[uvm] \d)"
)
_ORDINARY_EXIT = r"script returned exit code (?:[1-9]\d?|1[01]\d|12[0-7])$"
_MISSING_CLASS = (
    r"java\.lang\.(?:ClassNotFoundException|NoClassDefFoundError: \S+$|(?:NoSuchMethod|Linkage"
    r"|UnsupportedClassVersion)Error)"
)
_JENKINS_EXCEPTION = r"^(?:(?:Caused|Caused by|Also): +)?(?:java|hudson|jenkins)\."
_CONTINUATION = any_of(
    r"(?:^[ \t]|^\[INFO\] .* (?:SUCCESS|SKIPPED)\b)",
    r"^(?:\(JENKINS-\d+: |\(running Jenkins temporarily with "
    r"|This may occur if the durable task)",  # its advice
)


def believed(candidates: Sequence[Finding], step: Step, hints: Sequence[Finding]) -> list[Finding]:
    """Returns the candidates that ended the step, in which no test or compiler failed."""
    failed = step.first(Kind.STEP_FAILED)
    aftermath = step.first(Kind.AFTERMATH, Kind.BRANCH_FAILED)
    stop = next((f for f in step.findings if f.rule.stops_the_build), None)
    permanent = max((f.number for f in step.permanent_errors()), default=None)
    own = [f.number for f in candidates if f.rule.kind is Kind.TRANSIENT and is_own_server(f)]
    return [
        finding
        for finding in candidates
        if (finding.after is not None or finding.rule.custom)
        and not _is_about_own_server(finding, own)
        and not (finding.rule.reason == CHECKOUT_FAILED and _git_gave_another_reason(finding, candidates))
        and _came_first(finding, failed, aftermath, stop)
        and not (b"Remote call on" in finding.line and matches(_MISSING_CLASS, (finding.after or b"")[:8000]))
        and (permanent is None or permanent <= finding.number - NEARBY)
        and (finding.rule.custom or (not _is_outweighed(finding, hints) and _reads_as_fatal(finding)))
    ]


def _is_about_own_server(finding: Finding, own: Sequence[int]) -> bool:
    """Whether a network error is near a line that names the build's own server.

    Only one line of a message may name the server.
    """
    near = any(abs(finding.number - number) <= _LINES_OF_A_MESSAGE for number in own)
    return near and finding.rule.kind is Kind.TRANSIENT


def _git_gave_another_reason(finding: Finding, candidates: Sequence[Finding]) -> bool:
    """Whether git names a cause of a failed checkout that is not the network.

    Jenkins reports every failed checkout in the same words, whether or not it would fail again.
    """
    if any(f.rule.reason != CHECKOUT_FAILED and abs(f.number - finding.number) < 200 for f in candidates):
        return False
    around = meaningful(finding.before)[-_LINES_TO_THE_END:] + meaningful(finding.after or b"")[:NEARBY]
    if any(matches(rf"{NETWORK}|Timeout after \d|status code (?:143|137|-1)\b", line) for line in around):
        return False
    return any(matches(_GIT_SAYS, line) and not matches(_GIT_PROGRESS, line) for line in around)


def _came_first(
    finding: Finding, failed: Finding | None, aftermath: Finding | None, stop: Finding | None
) -> bool:
    """Whether the finding came before the step's failure and its clean-up.

    Clean-up fails often, and mostly because something else has.
    """
    kind = finding.rule.kind
    if failed and failed.number < finding.number:
        return False
    from_jenkins = kind is Kind.AGENT or (
        kind is Kind.FATAL and matches(r"^(?:ERROR: |hudson\.)", finding.line)
    )
    if from_jenkins and failed and matches(_ORDINARY_EXIT, failed.line):
        return False  # a script's own exit code failed the build
    if kind is Kind.AGENT:  # the exception is printed last, after the other branches have been stopped
        return not (stop and stop.number < finding.number and matches(r"^Build was aborted", stop.line))
    if stop and not (aftermath and finding.number < aftermath.number < stop.number):
        return False  # the step was still running when it was stopped
    if aftermath and aftermath.number < finding.number:
        return failed is None and matches(_JENKINS_EXCEPTION, finding.line)
    return True


def _is_outweighed(finding: Finding, hints: Sequence[Finding]) -> bool:
    """Whether a sign that the change is at fault outweighs the finding.

    That a test was running when its agent went is no such sign.
    """
    return any(
        hint.rule.kind is Kind.HINT
        and hint.line != finding.line
        and not (finding.rule.kind is Kind.AGENT and (hint.names or hint.rule.cause == "timeout"))
        for hint in hints
    )


def _reads_as_fatal(finding: Finding) -> bool:
    kind = finding.rule.kind
    if kind is not Kind.AGENT and is_harmless(finding.line):
        return False
    if kind is Kind.TRANSIENT and _follows_a_failure(finding):
        return False
    if kind is not Kind.AGENT and matches(_BROUGHT_IT_ABOUT, finding.before.rpartition(b"[Pipeline] ")[2]):
        return False
    if kind in (Kind.TRANSIENT, Kind.FATAL, Kind.DISK) and _is_inside_a_test(finding):
        return False
    return _ended_the_step(finding, own_output(finding.after or b""))


def _follows_a_failure(finding: Finding) -> bool:
    """Scripts upload reports and remove containers after a failure, and that can fail too."""
    for line in reversed(meaningful(finding.before)[-_LINES_SINCE_A_FAILURE:]):
        if matches(CHAINED, line):
            return False
        if matches(_OWN_FAULT, line) or matches(_FAILED_TARGET, line):
            return True
    return False


def is_harmless(line: bytes) -> bool:
    """Whether the line is a warning, or somebody's words about the failure."""
    return matches(_HARMLESS, line) and not matches(_ONLY_SOUNDS_HARMLESS, line)


def _is_inside_a_test(finding: Finding) -> bool:
    if matches(r"^(?:Cannot contact|wrapper script|.* seems to be removed)", finding.line):
        return False  # Jenkins writes these into whatever the step is printing
    below = (finding.after or b"").split(b"\n", _LINES_OF_A_TEST)[:-1]
    if any(matches(_IN_A_TEST, line) for line in below):
        return True
    for line in reversed(finding.before.rsplit(b"\n", 4 * _LINES_OF_A_TEST)):
        if matches(_TESTS_OVER, line):
            return False
        if matches(_IN_A_TEST, line):
            return True
    return False


def _carried_on(rest: bytes, signs: str) -> bool:
    gave_up = compiled(_GAVE_UP).search(rest)
    for sign in compiled(signs).finditer(rest):
        line = rest[rest.rfind(b"\n", 0, sign.start()) + 1 :].partition(b"\n")[0]
        in_a_trap = gave_up and gave_up.start() < sign.start() and matches(_LOOKING_AROUND, line)
        if not (in_a_trap or matches(_TIDYING_UP, line)):
            return True
    return False


def _ended_the_step(finding: Finding, after: bytes) -> bool:
    over = compiled(_STEP_OVER).search(after)
    rest = after[: after.rfind(b"\n", 0, over.start()) + 1] if over else after
    killed = finding.rule.kind is Kind.KILLED  # the compilers beside it carry on, for any length of time
    if _carried_on(rest, any_of(COMMAND) if killed else _CARRIED_ON):
        return False
    if not (killed or over or finding.reaches_end):
        return False
    if finding.rule.kind is not Kind.TRANSIENT:
        return True
    lines = meaningful(rest)
    if any(matches(_AN_ERROR, line) and not matches(_PASSED_ON, line) for line in lines):
        return False  # the step went on, to an error of its own
    said = [line for line in lines if not matches(_CONTINUATION, line) and not matches(_TIDYING_UP, line)]
    if said and not any(matches(_PASSED_ON, line) or matches(_LAST_WORDS, line) for line in said):
        return False  # the step went on, to talk of other things
    return len(said) <= _LINES_TO_THE_END
