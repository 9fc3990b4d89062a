"""What one build says about one test or error, and which files a failure points at."""

import re
from collections.abc import Collection
from typing import NamedTuple

from bot.core.blame.flakes import touched_tests
from bot.core.blame.sameness import compare_errors
from bot.model.breakages import FailureKind
from bot.model.history import BASE, RecordedBuild
from bot.triage.result import COMPILE, LINK, Explanation

_FILE_NAME = re.compile(r"[\w+-]+(?:\.\w+)+")
_WORD = re.compile(r"[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])")
_COMMON_WORDS = {"test", "tests", "spec", "src", "main", "init", "index", "py"}


class Symptom(NamedTuple):
    """One thing that can fail in a job."""

    kind: FailureKind
    name: str


def symptoms(build: RecordedBuild) -> list[Symptom]:
    """Returns what failed in a build, and nothing if a machine was at fault or its log is unread."""
    explanation = build.explanation
    if explanation is None or build.passed or build.on_bad_agent:
        return []
    if explanation.cause == "infrastructure" or explanation.situation:
        return []
    found = [Symptom("test", name) for name in explanation.tests]
    if explanation.cause != "test" or not found:  # otherwise they only describe the tests' failures
        found += [Symptom("error", name) for name in explanation.signatures]
    # The reason for a timeout can say how long the log was silent, which differs from build to build.
    name = "the build ran out of time" if explanation.cause == "timeout" else explanation.reason
    return found or [Symptom("job", name)]


def is_compile_error(symptom: Symptom, explanation: Explanation) -> bool:
    """Whether a compiler or linker reported it. Those do not fail by chance."""
    return symptom.kind == "error" and explanation.reason in (COMPILE, LINK)


def has_failed(build: RecordedBuild, symptom: Symptom) -> bool:
    """Whether the build shows the symptom, and its pull request is not known to have caused that."""
    if build.passed:
        return False
    if symptom.kind == "test":
        is_unrelated = build.number == BASE or (
            symptom.name in build.failed_tests and build.failed_tests[symptom.name].touched is False
        )
        return is_unrelated and build.outcome_of(symptom.name) is False
    # Without a name, nothing says that a pull request's failure is the branch's.
    return (symptom.kind == "error" or build.number == BASE) and symptom in symptoms(build)


def has_passed(build: RecordedBuild, symptom: Symptom, is_from_compiler: bool) -> bool:
    """Whether the build shows that the symptom is absent. What did not run has not passed."""
    if symptom.kind == "test":
        return build.outcome_of(symptom.name) is True
    explanation = build.explanation
    if build.passed or not is_from_compiler or explanation is None:
        return build.passed
    # A build that got as far as its tests has compiled.
    causes = {explanation.cause, *(branch.cause for branch in explanation.branches[1:])}
    only_tests_failed = causes == {"test"} and bool(explanation.tests) and not build.on_bad_agent
    return only_tests_failed and symptom.name not in (*explanation.signatures, *explanation.other_errors)


def error_in(build: RecordedBuild, symptom: Symptom) -> str:
    """Returns a test's own message in this build. Other symptoms have none."""
    failure = build.failed_tests.get(symptom.name) if symptom.kind == "test" else None
    return failure.error if failure else ""


def is_alike(one: RecordedBuild, other: RecordedBuild, symptom: Symptom) -> bool:
    """Whether the symptom showed in the same way in both builds."""
    return compare_errors(error_in(one, symptom), error_in(other, symptom)) == "same"


def named_paths(build: RecordedBuild, symptom: Symptom, paths: Collection[str]) -> list[str]:
    """Returns those of the paths that contain the failed test, or that its failure in this build mentions."""
    lines = [symptom.name, error_in(build, symptom)]
    if build.explanation and len(symptoms(build)) == 1:  # otherwise they may be another failure's
        lines += [build.explanation.origin, *build.explanation.key_lines]
    mentioned = set(_FILE_NAME.findall(" ".join(lines)))
    return sorted(
        path
        for path in paths
        if path.rpartition("/")[2] in mentioned
        or (symptom.kind == "test" and touched_tests([symptom.name], [path]))
    )


def has_related_path(symptom: Symptom, paths: Collection[str]) -> bool:
    """Whether a file is called like a part of the symptom's name, as `conv.cc` is like `test_conv`."""
    words = _words(symptom.name)
    stems = (_words(path.rpartition("/")[2].partition(".")[0]) for path in paths)
    return any(stem and stem <= words for stem in stems)


def _words(name: str) -> set[str]:
    """Returns the words of a name in lower case, without those that many names have."""
    return {word.lower() for word in _WORD.findall(name)} - _COMMON_WORDS
