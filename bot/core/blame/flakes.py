"""Whether failed tests are known to fail by chance, and whether that can excuse this failure of theirs."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from bot.core.blame.history import JobHistory, first_telling
from bot.core.blame.parts import is_fully_named
from bot.core.blame.sameness import compare_errors
from bot.model.diagnosis import Doubt, Flake, FlakyTest
from bot.model.history import BASE, TestFailure
from bot.triage.result import Explanation

WITNESS_COUNTS_FOR = 30 * 86400
WITNESSES_APART = 12 * 3600  # so that one outage or one short breakage makes no test flaky
WEEK = 7 * 86400
MOST_LINKED = 3
MOST_WEIGHED = 20  # of one build's failed tests; more than that do not fail by chance
_FILE = re.compile(r"(?:\./)?(\S*?[\w-]\.[a-z]{1,4})(::|:\d| |$)")
_TEST_WORD = re.compile(r"(?:unit)?tests?|specs?")

Failures = Mapping[str, Sequence[TestFailure]]  # by test, newest first


def is_known_flaky(failures: Iterable[TestFailure]) -> bool:
    """Whether two of these are witnesses from different pull requests or base commits, far enough apart."""
    witnesses = [each for each in failures if each.is_witness]
    return any(
        one.started_at - other.started_at >= WITNESSES_APART
        and one.head != other.head
        and (one.number != other.number or one.number == BASE)
        for one in witnesses
        for other in witnesses
    )


def flaky_tests(
    explanation: Explanation, ours: TestFailure, failures: Failures, history: Callable[[], JobHistory]
) -> tuple[FlakyTest, ...]:
    """Returns what is known of each failed test that has failed elsewhere too.

    `ours` describes the build. The job's history is asked for only where the verdict rests on it.
    """
    found = []
    for name in explanation.tests[:MOST_WEIGHED]:
        past = failures.get(name, ())
        others = _of_others(ours, past)
        witnesses = [each for each in others if each.is_witness]
        of_week = [
            each for each in others if each.number != BASE and each.started_at > ours.started_at - WEEK
        ]
        if not (witnesses or of_week):
            continue
        linked = [*witnesses, *(each for each in of_week if not each.is_witness)][:MOST_LINKED]
        is_known = is_known_flaky(witnesses)
        test = FlakyTest(
            name=name,
            flakes=len(witnesses),
            latest=tuple(Flake(each.number, each.url, each.passed_url) for each in linked),
            is_known=is_known,
            doubt=_doubt(name, explanation, ours, past, history) if is_known else "",
            failed_on=len({each.number for each in of_week}),
            passed_on=len({each.number for each in of_week if each.passed_url}),
        )
        found.append(test)
    return tuple(found)


def _of_others(ours: TestFailure, failures: Iterable[TestFailure]) -> list[TestFailure]:
    """Keeps the failures of other pull requests and of base branches that are recent enough to count."""
    since = ours.started_at - WITNESS_COUNTS_FOR
    return [
        each
        for each in failures
        if each.number != ours.number and each.head != ours.head and each.started_at > since
    ]


def _doubt(
    test: str,
    explanation: Explanation,
    ours: TestFailure,
    past: Sequence[TestFailure],
    history: Callable[[], JobHistory],
) -> Doubt:
    """Returns why a known flaky test may have failed for a reason this time, or "" if nothing says so."""
    if not _fails_as_usual(test, explanation, ours, [w for w in _of_others(ours, past) if w.is_witness]):
        return "new error"
    of_head = (each for each in past if each.head == ours.head and not each.passed_url)
    if any((each.job, each.number) != (ours.job, ours.number) for each in of_head):
        return "same commit"
    if sum(test in branch.tests for branch in explanation.branches) > 1:
        return "same commit"
    builds = history()
    if (build := builds.by_id.get(ours.build_id)) is None:
        return "no history"
    previous = first_telling(builds.before(build), test)
    if previous and not previous.outcome_of(test):
        return "repeated"
    return "broken" if builds.is_broken_near(build, test) else ""


def _fails_as_usual(
    test: str, explanation: Explanation, ours: TestFailure, witnesses: Sequence[TestFailure]
) -> bool:
    """Whether the test's errors are like its witnesses', and its build ended no worse than theirs."""
    results = {each.result for each in witnesses}
    if ours.result == "FAILURE" and "UNSTABLE" in results and "FAILURE" not in results:
        return False
    errors = [error for name, error in explanation.errors if name == test]  # one for each branch that ran it
    return all(
        any(compare_errors(error, each.error) == "same" for each in witnesses) for error in errors or [""]
    )


def are_only_flakes(explanation: Explanation, flaky: Sequence[FlakyTest], failures: Failures) -> bool:
    """Whether all that failed is a flaky test beyond doubt. A diagnostic that no flake showed is not."""
    known = {test.name for test in flaky if test.is_known and not test.doubt}
    usual = {signature for name in known for past in failures[name] for signature in past.beside}
    return (
        explanation.cause == "test"
        and not explanation.situation
        and bool(known)
        and is_fully_named(explanation)
        and all(branch.cause == "test" for branch in explanation.branches if len(explanation.branches) > 1)
        and known.issuperset(explanation.tests)
        and usual.issuperset((*explanation.signatures, *explanation.other_errors))
    )


def touched_tests(tests: Sequence[str], paths: Collection[str]) -> tuple[str, ...]:
    """Returns the tests that may be defined in one of these changed files."""
    return tuple(name for name in tests if any(_may_contain(path, name) for path in paths))


def _may_contain(path: str, test: str) -> bool:
    """Whether the file may define the test. Runners name a test by file, module, class or neither."""
    file = _FILE.match(test.replace("\\", "/"))
    if file and ("/" in file[1] or file[2].startswith(":")):
        return f"/{path}".endswith(f"/{file[1]}") or file[1].endswith(f"/{path}")
    stem = path.rpartition("/")[2].partition(".")[0]
    words = [_squeezed(word) for word in re.split(r"[^\w-]+", test.partition("[")[0])]
    if not _TEST_WORD.search(path.lower()):
        return _squeezed(stem) in words  # tests that stand beside the code, as in Rust
    names_no_module = len(words) < 2 or " " in test
    return names_no_module or _TEST_WORD.sub("", _squeezed(stem)) in {_TEST_WORD.sub("", w) for w in words}


def _squeezed(name: str) -> str:
    """Returns the name in lower case, without hyphens and underscores."""
    return re.sub(r"[_-]", "", name).lower()
