"""The last resort: a class from what the failed command was for. It never says `infrastructure`."""

from collections.abc import Iterator, Sequence
from typing import Literal

from bot.triage.result import Cause
from bot.triage.rule import Kind, any_of, compiled, matches
from bot.triage.rules.network import NETWORK
from bot.triage.scan import COMMAND, QUOTED
from bot.triage.steps import Step
from bot.triage.wording import is_alarming, weight

_Job = Literal["test", "build", "install", "other"]
_LAST_LINES = 25

# How a wrapper names the command, script, target or phase that failed under it.
_WRAPPERS = (
    r"^(?:g?make\S*: )?\*\*\* \[(?:\S+:\d+: )?(?P<name>.+)\] \S+ \d+$",
    r"(?i)(?:command|process|script|task|target|recipe|step) +[\x22'`\[](?P<name>.+)[\x22'`\]] "
    r"(?:failed|exited|errored|returned|did not complete|was [1-9])",
    r"(?i)(?:command failed(?: with exit code \d+)?:|InvocationError(?::| for command)"
    r"|command finished with error: command \S+|error running) (?P<name>.+)",
    r"(?:Failed at the \S+|Lifecycle script|^Error: .* exited with .* running) (?P<name>\S+) "
    r"(?:script|failed)",
    r"(?i)(?:failure|error) (?:occurred )?(?:in|during)(?: the)? (?P<name>\w+)(?:\(\)| phase| step)",
    r"^(?P<name>dh_\w+): .* returned exit code",
    r"(?:Execution failed for task|^Task failed:|errored after .* in) (?P<name>\S+)",
    r"^(?:\S+: exit \d+ \(.*\) \S+>|Tasks: TOP =>|npm (?:ERR!|error) command sh -c) (?P<name>.+)",
    r"^(?:Command +)?(?P<name>\S+) (?:failed with (?:a nonzero )?exit|exited with (?:exit )?(?:code|status))",
    r"^Build step 'Invoke (?P<name>Ant|Gradle|top-level Maven)",
)
_SCRIPT = r"^> (?:\S+@\S* )(?P<name>\S+)"  # npm and pnpm, as they start one


def _words(words: str) -> str:
    return rf"(?i)(?:^|[^a-z])(?:{words})(?:$|[^a-z])"


_CHECKS_THE_CODE = _words(
    r"[a-z]*lint[a-z]*|fmt|gofmt|rustfmt|format|prettier|clippy|vet|tidy|flake|black|ruff|mypy|isort|pyright"
    r"|rubocop|shellcheck|checkstyle|spotless|typecheck|pre-commit|codespell|validate|cargo check"
)
_RUNS_TESTS = _words(
    r"(?:py|c|unit|nose|run|vi|doc|next|self|smoke)?tests?|testsuite|r?spec|e2e|jest|mocha|karma|phpunit"
    r"|prove|cucumber|behave|cypress|(?:make|ninja) (?:\S+ )*check"
)
_BUILDS = _words(
    r"(?:re|ms|xcode|rpm|sphinx-)?build|compile|assemble|configure|prepare|package|dist|docs?|html|all"
    r"|[gcnq]?make|ninja|meson|scons|bazel|mvnw?|maven|gradlew?|ant|sbt|cargo|cabal|dune|rebar|tsc|webpack"
    r"|rollup|gcc|g\+\+|clang|javac|swiftc|rustc|nvcc|doxygen|mkdocs|hugo|jekyll|(?:pdf|xe)?latex(?:mk)?"
)
_INSTALLS = _words(r"(?:pip3?|npm|yarn|pnpm|bundle|gem|conda|composer|poetry|go) (?:install|ci|add|get)")
# `npm test` may also lint, and `make test` compile.
_TESTS_WERE_RUNNING = (
    r"(?i)\b(?:pass(?:ed|ing)?|assert\w*|expected|executed \d+|running \d+ tests?|segmentation fault"
    r"|core dumped|panic\w*|test ?(?:case|suite))\b|^ok \d|✓|✔"
)
_DOES_SOMETHING_ELSE = _words(
    r"deploy\w*|publish|upload|push|release|clean\w*|login|download|fetch|bench\w*|serve|start|up"
)
_SHELL_TOOL = r"^(?:sudo )?(?:test|\[+|cd|cp|mv|rm|ls|cat|mkdir|tar|git|curl|wget|grep|diff|echo|export) "
_SAYS_NOTHING_OF_ITS_OWN = r"^(?:\++|\$) (?:exit|return|set|echo|'?\[|\w+=\S*$)"

# A runner's own markers and stack frames.
_INSIDE_A_TEST = any_of(
    r"^(?:=== (?:RUN|NAME|CONT) |\[(?:FAILED|TIMEDOUT|PANICKED)\] |In \[\w+\] at: |Error Trace:\s)",
    r"\b(?:TestFail\w*|Assert(?:ion)?Fail\w*|ExpectationNotMet\w*|ExpectationFail\w*)(?:Exception|Error)\b",
    r"^File \x22.*/(?:nose|_pytest|unittest)/(?:loader|case|runner|python)\.py",
)
# A tool's own verdict, in whatever words.
_TESTS_FAILED = any_of(
    r"(?i)\btests? (?:errors|failures?|did not pass)\b|\b(?:errored|failed) during test",
    r"(?i)\bfailed [1-9]\d*(?:/| of | out of )\d+ (?:sub)?test|\berrors? (?:running|during|in)(?: the)? test",
    r"(?i)^\S+ ?\.{3,} ?\[?fail(?:ed)?\b",  # a row in a list of results
    r"(?i)\b(?:pass\w*|tests?|checks|total|success\w*)\b.*\b(?:fail(?:ed|ures?|s|ing)?[:=] *[1-9]"
    r"|[1-9]\d* fail(?:ed|ures?|s|ing)?\b)",
    r"(?i)\b[1-9]\d* (?:\w+ )?fail(?:ed|ures?|s|ing)?\b.*\b(?:pass\w*|tests?|total)\b",
    r"(?i)\b(?:test|spec|scenario|assertion)s?\b[^:]*: FAILED\b|\bfail(?:ed|ing) (?:tests?|specs?)\b",
)
_BUILD_FAILED = any_of(
    r"(?i)\b(?:failed to|could ?n[o']t|cannot|unable to|error(?: while| when)?) "
    r"(?:(?:pre)?compil|build|link|bundl|configur|transpil)(?:e|ing)?\b",
    r"(?i)\b(?:(?:pre)?compil(?:e|ing|ation|er)|(?:module|docs?|package) build|link(?:ing|er))"
    r" (?:\S+ )?(?:failed|errors?|failure|aborted)\b",
    r"(?i)\bwarnings? (?:\w+ )?treated as errors?|\bwhile building package\b",
    r"(?i)^(?:error: )?(?:builder for .* failed|hash mismatch in )",
    r"^(?:ERROR: )?(?:failed to build: )?failed to solve\b|^The command '/bin/\w+ -c .* returned a non-zero",
    r"^FAILED: Build did NOT complete|^ERROR: Task \S+ failed with exit code",
    r"(?i)\b[1-9]\d* (?:\w+ )?(?:violations?|offenses?|lint\w* errors?|errors? generated)\b",
    r"(?i)^(?:\w+:? )?\S+\.[a-z]\w*(?::\d+(?::\d+)?|\(\d+(?:,\d+)?\)):? +(?:- )?(?:fatal )?error\b",
    r"^(?:%Error|[Ee]rror|ERROR)[\w-]*:? +\x22?\S+\.[a-z]\w*\x22?(?::\d+|\(\d+| line \d+)",
)
# The command may have failed for a reason that is neither the code's nor the tests'.
_FROM_OUTSIDE = any_of(
    NETWORK,
    r"(?i)command not found|: not found$|is not recognized as|cannot run program|permission denied"
    r"|access (?:is )?denied|unauthorized|forbidden|credential|certificate|\b(?:killed|terminated)\b"
    r"|out ?of ?memory|cannot allocate|heap space|no space|timed? ?out\b"
    r"|daemon (?:disappeared|running)|from daemon|broken pipe|\bproxy\b"
    r"|(?:failed to|could not|unable to) (?:download|fetch|transfer|retrieve|connect)",
    r"(?i)(?:code|status|error|with):? (?:12[4-7]|137|143|-\d+)\b",
    r"(?i)(?:HTTP\S*|status|code|error):? 4\d\d\b",
)
_OWN_TIME_LIMIT = r"^\++ (?:sudo )?timeout "


def purpose(step: Step) -> tuple[Cause, str] | None:
    """Returns a cause and a reason from what the failed command is for.

    It returns None if something beside the command may have failed it.
    """
    last = step.suspect_lines[-_LAST_LINES:] + ([step.end.line] if step.end else [])
    echoed = [x for x in step.ending if matches(COMMAND, x) and not matches(_SAYS_NOTHING_OF_ITS_OWN, x)][-1:]
    said = [line for line in last if not matches(QUOTED, line)]
    if echoed and matches(_OWN_TIME_LIMIT, echoed[0]) and step.end and step.end.line.endswith(b" 137"):
        return ("timeout", "a command reached its time limit") if b"KILL" in echoed[0] else None
    if any(f.rule.cause == "infrastructure" for f in step.findings) or step.permanent_errors():
        return None
    if _any_says(last, _INSIDE_A_TEST) and any(map(is_alarming, said)):
        return "test", "the test command failed"
    if _any_says(said, _FROM_OUTSIDE):
        return None
    commands = list(_named_by_wrappers(said))
    if step.end and step.end.rule.kind is Kind.STEP_FAILED:
        scripts = [found[b"name"] for line in step.ending if (found := compiled(_SCRIPT).search(line))]
        commands += [*scripts[-1:], *(line.partition(b" ")[2] for line in echoed)]
    job = _of_commands(commands)
    if _any_says(said, _TESTS_FAILED) or (job == "test" and _any_says(last, _TESTS_WERE_RUNNING)):
        return "test", "the test command failed"
    if job == "install" and any(weight(line) == 3 for line in said):
        return "build", "a dependency cannot be installed"
    if job == "build" or _any_says(said, _BUILD_FAILED):
        return "build", "the build command failed"
    return None


def runs_tests(command: bytes) -> bool:
    return _of_commands([command]) == "test"


def _any_says(lines: Sequence[bytes], pattern: str) -> bool:
    return any(matches(pattern, line) for line in lines)


def _named_by_wrappers(lines: Sequence[bytes]) -> Iterator[bytes]:
    """Yields the commands that their wrappers name as failed, the innermost first."""
    for line in lines:
        for wrapper in _WRAPPERS:
            if found := compiled(wrapper).search(line):
                yield b"make check" if found[b"name"] == b"check" else found[b"name"]


def _of_commands(commands: Sequence[bytes]) -> _Job | None:
    for command in commands:
        # Folders and options say little: `build/run -DskipTests`.
        words = b" ".join(word.rpartition(b"/")[2] for word in command.split() if not word.startswith(b"-"))
        if matches(_SHELL_TOOL, words + b" "):
            return None
        if matches(_DOES_SOMETHING_ELSE, words):
            return "other"
        if matches(_INSTALLS, words):
            return "install"
        if matches(_CHECKS_THE_CODE, words):
            return "build"
        if matches(_RUNS_TESTS, words):
            return "test"
        if matches(_BUILDS, words):
            return "build"
    return None
