"""What may be said about a failure to people who may not read its log.

Each function builds its result from parts that are known to be harmless, so a new field stays withheld until
it is added here. Masking is no substitute: a secret can look like any other word.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from bot.model.breakages import BaseFailure
from bot.model.builds import tells_of_conflict
from bot.model.diagnosis import BadAgent, Diagnosis
from bot.triage.result import BranchFailure, Explanation

UNNAMED_TEST = "a test"
_FOLDERS_SHOWN = 3

_IDENTIFIER = re.compile(r"(?://)?[\w$.+#-]+(?:(?:::|[/\\:>])[\w$.+#-]+)*(?![\w$.+#-]*(?:[=@]|://))")
# Go and GoogleTest put a test's parameters after a slash.
_SUBTEST = re.compile(r"(?:(?:^|\.)(?:Test|Fuzz|Benchmark|Example)\w+|[A-Z]\w*(?:/\d+)?\.\w+)(?=/)")
_ITS_CLASS = re.compile(r" \(\w+(?:\.\w+)+\)|\((?:[a-z]\w*\.)+[A-Z][\w$]*\)")  # as unittest and JUnit add it
_PLAIN_WORD = re.compile(r"[A-Za-z][a-z]{0,14}(?:[A-Z][a-z]{2,14}){0,4}|test\w+|[A-Z]{1,5}|\d{1,3}|[›>#-]|::")

_SOURCE_FILE = (
    r"[\w./\\+-]{1,300}\.(?:c|cc|cpp|cxx|cu|cuh|h|hh|hpp|hxx|m|mm|py|pyi|pyx|java|kt|kts|scala|groovy|gradle|clj"
    r"|go|rs|js|jsx|mjs|cjs|ts|tsx|vue|css|scss|cs|fs|vb|swift|rb|php|pl|pm|t|lua|R|jl|ex|exs|erl|hs|ml|dart|zig"
    r"|f|f90|F90|sh|ps1|cmake|mk|bzl|proto|sql|tex|md|rst|txt|xml|json|toml|ya?ml)"
)
_PLACE = re.compile(
    rf"""(?:^|(?<=[\s("']))(?:[A-Z]:)?(?P<file>{_SOURCE_FILE})(?::\[?|\(|"?,? line )(?P<line>\d{{1,5}})"""
    r"(?=$|[\s:,.)\]])"
)
_ERROR_TYPE = re.compile(
    r"(?:^|(?<=[\s(]))(?:\w+(?:\.|::))*(?P<type>(?:[A-Z]{1,4}[a-z]*){1,8}?(?:Error|Exception|Failure|Sanitizer))"
    r"(?=$|[:(),]| \[| thrown| at )"
    r"|\b(?P<code>error (?:C|CS|TS|LNK|MSB|NU)\d{4}\b|error\[E\d{4}\])"
    r"|\[(?P<flag>-W(?:error[=,])?[A-Za-z+-]{3,50})=?\]"
)
_KIND_OF_ERROR = re.compile(
    r"\b(?:undefined reference|multiple definition|cannot find symbol|Segmentation fault|syntax error"
    r"|No such file or directory|Permission denied|command not found|fatal error|error(?=: )|warning(?=: ))"
)

# Where the bot's own sentences go on to quote a log.
_QUOTATION = re.compile(
    r"((?:Test|Build|Infrastructure) failure|Timeout|Jenkins built no commit|Aborted|Not built"
    r"|^The same failure hits [^:]*): .*?"
    r"(?=(?:; (?:also fails on [\w./-]+|known to be flaky|also hits other pull requests))?$)"
)
_BAD_AGENT = re.compile(r"^Agent .*(?= failed \d+ builds in a row)")
# The endings of Jenkins' class names. Other causes of an abort may repeat an exception's message.
_ABORTS_IN_FIXED_WORDS = (
    "UserInterruption",
    ".Rejection",
    "CancelledCause",
    "$ExceededTimeout",
    "$FailFastCause",
    "$RemovedNodeCause",
    "$RemovedNodeTimeoutCause",
)


def public_diagnosis(diagnosis: Diagnosis) -> Diagnosis:
    """Returns the same judgement without any free text from the log."""
    explanation = diagnosis.explanation
    tests = public_test_names(explanation.tests)
    agent = diagnosis.bad_agent
    if agent:
        agent = BadAgent(_if_from_jenkins(agent.name, explanation) or "", agent.in_use)
    labels = _signature_labels(explanation.signatures) | tests
    shared = tuple(labels.get(part, "an error") for part in diagnosis.base.shared)
    base = replace(
        diagnosis.base,
        shared=shared,
        differently=tuple(tests.get(name, UNNAMED_TEST) for name in diagnosis.base.differently),
        added_errors=tuple(dict.fromkeys(_fact(line) or "an error" for line in diagnosis.base.added_errors)),
    )
    return Diagnosis(
        explanation=public_explanation(explanation),
        base=base,
        flaky=tuple(replace(test, name=tests.get(test.name, UNNAMED_TEST)) for test in diagnosis.flaky),
        only_flakes=diagnosis.only_flakes,
        touched=diagnosis.touched and tuple(tests.get(name, UNNAMED_TEST) for name in diagnosis.touched),
        bad_agent=agent,
        elsewhere=diagnosis.elsewhere,
        all_elsewhere=diagnosis.all_elsewhere,
    )


def public_explanation(explanation: Explanation) -> Explanation:
    """Returns an explanation whose key lines give only a file, a line and the type of the error."""
    tests = public_test_names(explanation.tests)
    branches = [
        BranchFailure(
            name=_if_from_jenkins(branch.name, explanation) or "",
            cause=branch.cause,
            reason=public_reason(branch.cause, branch.reason),
            key_lines=_facts(branch.key_lines),
            tests=tuple(tests[name] for name in branch.tests if name in tests),
            agent=_if_from_jenkins(branch.agent, explanation),
            log_url=branch.log_url,
        )
        for branch in explanation.branches
    ]
    return Explanation(
        cause=explanation.cause,
        reason=public_reason(explanation.cause, explanation.reason),
        key_lines=_facts([explanation.origin, *_without_frames(explanation)]),
        tests=tuple(tests.values()),
        stage=_if_from_jenkins(explanation.stage, explanation),
        signatures=tuple(_signature_labels(explanation.signatures).values()),
        situation=explanation.situation,
        branches=tuple(branches),
        agent=_if_from_jenkins(explanation.agent, explanation),
        log_url=explanation.log_url,
        seeds=explanation.seeds,
    )


def public_base_failure(failure: BaseFailure) -> BaseFailure:
    """Returns a base branch's failure with a test's public name, or with the reason in place of an error."""
    reason = public_reason(failure.cause, failure.reason)
    name = (without_parameters(failure.name) or UNNAMED_TEST) if failure.kind == "test" else reason
    return replace(failure, name=name, reason=reason, error=public_error(failure.error))


def public_reason(cause: str, reason: str) -> str:
    """Returns the reason if a rule gave it. An unknown cause may have it from whatever aborted the build."""
    return "cause unknown" if cause == "unknown" else reason


def public_test_names(names: Sequence[str]) -> dict[str, str]:
    """Maps each name to its public form. Cases of one test are numbered, since each is judged by itself."""
    return _numbered({name: without_parameters(name) or UNNAMED_TEST for name in names}, "case ")


def without_parameters(test: str) -> str:
    """Returns the start of a test's name. A sentence ends before the first word that is not plain."""
    identifier = _IDENTIFIER.match(test)
    if identifier is None or test[identifier.end() :].startswith(("=", "@")):
        return ""
    if subtest := _SUBTEST.search(identifier[0]):
        return test[: subtest.end()]
    name = identifier[0]
    rest = test[identifier.end() :]
    if its_class := _ITS_CLASS.match(rest):
        return name + its_class[0]
    if rest.startswith(" "):
        for word in rest[1:].split(" "):
            method, bracket, _ = word.partition("(")
            if not _PLAIN_WORD.fullmatch(method):
                break
            name += f" {method}"
            if bracket:
                break
    return name.rstrip(" ›>#-.:")


def public_abort(kind: str, description: str) -> str:
    """Returns Jenkins' words for an abort if they cannot contain any of the build's own."""
    return description if kind.endswith(_ABORTS_IN_FIXED_WORDS) else ""


def public_last_words(line: str) -> str:
    """Says why a build has no revision, given the line of its log that tells."""
    if tells_of_conflict(line):
        return "the pull request is not mergeable"
    return _fact(line)


def public_error(message: str) -> str:
    """Returns the file, the line and the type of a test's error."""
    return _fact(message)


def public_sentence(text: str) -> str:
    """Cuts what a log said out of a status description, an event or an incident that is stored as text."""
    return _BAD_AGENT.sub("An agent", _QUOTATION.sub(r"\1", text))


def _without_frames(explanation: Explanation) -> list[str]:
    """Returns the key lines without a traceback's frames, for which the origin stands."""
    return [line for line in explanation.key_lines if not (explanation.origin and line.startswith('File "'))]


def _if_from_jenkins(name: str | None, explanation: Explanation) -> str | None:
    return name if name in explanation.jenkins_names else None


def _signature_labels(signatures: Sequence[str]) -> dict[str, str]:
    return _numbered(dict.fromkeys(signatures, "an error"), "number ")


def _numbered(labels: Mapping[str, str], noun: str) -> dict[str, str]:
    """Adds a number to each label that several keys have."""
    uses = Counter(labels.values())
    seen: Counter[str] = Counter()
    numbered = {}
    for key, label in labels.items():
        seen[label] += 1
        numbered[key] = f"{label} ({noun}{seen[label]})" if uses[label] > 1 else label
    return numbered


def _facts(lines: Iterable[str]) -> tuple[str, ...]:
    """Returns what the lines give away safely, without any that a fuller one repeats."""
    facts = list(dict.fromkeys(filter(None, map(_fact, lines))))
    parts = {part for fact in facts if ": " in fact for part in fact.split(": ")}
    return tuple(fact for fact in facts if fact not in parts and fact not in ("error", "warning"))


def _fact(line: str) -> str:
    """Returns the first file and line that a log's line names, and the type of its error."""
    parts = []
    if place := _PLACE.search(line):
        path = re.split(r"[/\\]+", place["file"])[-_FOLDERS_SHOWN - 1 :]
        parts.append(f"{'/'.join(filter(None, path))}:{place['line']}")
    if error := _ERROR_TYPE.search(line):
        parts.append(error["type"] or error["code"] or error["flag"])
    elif kind := _KIND_OF_ERROR.search(line):
        parts.append(kind[0])
    return ": ".join(parts)
