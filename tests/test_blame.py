"""The rules for whose a failure is, on cases that would take long to tell as stories."""

from dataclasses import replace

import pytest

from bot.core.blame.advice import description
from bot.core.blame.agents import suspicions
from bot.core.blame.flakes import touched_tests
from bot.core.blame.inheritance import compare_with_base
from bot.model.agents import PlacedBuild
from bot.model.diagnosis import BaseBuild, BaseComparison, Diagnosis
from bot.triage.explain import digest, explain
from bot.triage.result import BranchFailure, Explanation, FailedStep

A, B = Explanation("test", "", tests=("a",)), Explanation("test", "", tests=("b",))
LOST = Explanation("infrastructure", "the agent was lost")


def history(*builds):
    """Each is a commit with its failure, None for a pass, or "" while it runs. They begin at 10, 20..."""
    results = {None: "SUCCESS", "": ""}
    return [
        BaseBuild(
            number, number * 10, 1, commit, results.get(failure, "FAILURE"), f"u{number}", failure or None
        )
        for number, (commit, failure) in enumerate(builds, 1)
    ]


@pytest.mark.parametrize(
    ("builds", "outcome"),
    [
        ([("old", A), ("merged", None)], "green"),
        ([("old", None), ("merged", B), ("new", A)], "different"),
        ([("old", None), ("merged", "")], "pending"),
        ([("old", A), ("merged", "")], "same"),
        ([("old", None), ("merged", LOST)], "unknown"),
        ([("old", None), ("old", None), ("new", A)], "same"),
        ([("old", None), ("old", None), ("new", None)], "green"),
        ([("merged", A), ("merged", None)], "green"),
        ([("old", None), ("merged", A), ("merged", None)], "same"),
    ],
)
def test_which_build_of_the_base_counts(builds, outcome):
    assert compare_with_base(A, "merged", 25, history(*builds)).outcome == outcome


@pytest.mark.parametrize(
    "more",
    [
        {"tests": ("a", "b")},
        {"signatures": ("a.cc: error: no x",)},
        {"cause": "timeout"},
        {"branches": (BranchFailure("x", "test", "", tests=("a",)), BranchFailure("y", "unknown", ""))},
    ],
)
def test_anything_more_is_not_wholly_inherited(more):
    builds = history(("merged", A))
    assert compare_with_base(A, "merged", 25, builds).is_whole
    assert not compare_with_base(replace(A, **more), "merged", 25, builds).is_whole


DIAGNOSTIC = "src/a.cc:3:5: error: 'x' was not declared in this scope\n"
FAILED_TEST = "FAILED tests/test_net.py::test_a - AssertionError: 1 != 2\n"


def explained(*logs, green=True):
    """Several logs are those of parallel branches."""
    texts = [f"+ make -k\n{log}".encode() for log in logs]
    steps = [FailedStep([text], f"branch{at}") for at, text in enumerate(texts)] if logs[1:] else []
    return explain(texts, baseline=[digest([b"+ make -k\nall done\n"])] * green, steps=steps)


@pytest.mark.parametrize(
    ("inherited", "own", "green"),
    [
        (DIAGNOSTIC, "schemagen: widget table rejected, its primary key is missing\n", True),
        (DIAGNOSTIC, "schemagen: FATAL widget table has no primary key\n", False),
        ("linkcheck: cannot reach the handbook\n", "schemagen: widget table rejected\n+ a\n+ b\n+ c\n", True),
        (FAILED_TEST, DIAGNOSTIC, True),
    ],
)
def test_an_error_of_its_own_beside_an_inherited_one(inherited, own, green):
    def is_whole(ours, theirs):
        builds = history(("merged", explained(theirs, green=green)))
        return compare_with_base(explained(ours, green=green), "merged", 25, builds).is_whole

    assert is_whole(inherited.replace(":3:", ":9:"), inherited) and is_whole(own + inherited, own + inherited)
    assert not is_whole(own + inherited, inherited)


def test_two_inherited_diagnostics_do_not_name_another_branch():
    both = DIAGNOSTIC + DIAGNOSTIC.replace("'x'", "'y'")
    builds = history(("merged", explained(both)))
    assert compare_with_base(explained(both, both), "merged", 25, builds).is_whole
    assert not compare_with_base(explained(both, "Failed\n"), "merged", 25, builds).is_whole


@pytest.mark.parametrize(
    ("test", "its_file", "another"),
    [
        ("tests/test_a.py::T::test_b[x/y.z]", "python/tests/test_a.py", "other/test_a.py"),
        ("test_a.py::test_b", "tests/test_a.py", "tests/test_b.py"),
        ("tests.unit.test_conv.test_padding", "tests/unit/test_conv.py", "src/conv.py"),
        ("org.x.ConvTest.padding", "src/test/java/org/x/ConvTest.java", "src/main/java/org/x/Conv.java"),
        ("ConvTest.Padding", "cpp/conv_test.cc", "cpp/pool_test.cc"),
        ("TestPadding", "conv/conv_test.go", "conv/conv.go"),
        ("parser::tests::empty", "src/parser.rs", "src/lexer.rs"),
    ],
)
def test_the_file_of_a_test(test, its_file, another):
    assert touched_tests([test], [its_file]) == (test,) and touched_tests([test], [another]) == ()


def test_a_long_name_gives_way_to_whose_it_is():
    long = Diagnosis(replace(A, tests=("x" * 300, "y")), BaseComparison("same", is_whole=True))
    text = description(long, "release-candidate-2", "; no automatic re-run left")
    assert len(text) <= 140 and "and 1 more; also fails on release-candidate-2; no automatic" in text


def convicted(story):
    """Each word is a build: its agents, then `+` for a pass, `:` and a symptom, and perhaps `/` and a job."""
    runs = []
    for at, word in enumerate(story.split()):
        what, _, job = word.partition("/")
        agents, _, symptom = what.rstrip("+").partition(":")
        ran = (f"author{at}", what.endswith("+"), at, at + 0.5, at + 1, tuple(agents), "jenkins")
        runs.append(
            PlacedBuild(at, 1, job, "", *ran, frozenset(symptom), "build" if symptom.isupper() else "test")
        )
    return {(each.agent, len(each.victims)) for each in suspicions(runs, {}) if each.is_proven}


@pytest.mark.parametrize(
    ("story", "found"),
    [
        ("b+ a:x a:x a:x a:x a:x", {("a", 5)}),
        ("a:v a:w a:x a:y a:z b+", {("a", 5)}),
        ("b+ a:y a:x a:x a:x a:x a:x", {("a", 5)}),  # the first was from before it broke
        ("b+ a:U a:v a:w a:x a:y a:z", {("a", 5)}),  # a compile error, before all kinds of tests
        ("b+ a:x a:x a:U a:x a:x a:x", {("a", 5)}),  # a compile error in their midst
        ("b+ a:U a:U a:V a:U a:U", {("a", 5)}),  # a broken compiler
        ("b+ a:x a:x a+/cpu a:x a:x a:x", {("a", 5)}),  # it fails only one job
        ("b+ a:x a:x/cpu a:x a:x/cpu a:x", {("a", 5)}),
        ("b+ a:x a:x a:x a:x", set()),
        ("ab+ a:x a:x a:x a:x a:x", set()),
        ("b+ a:x b:x a:x a:x a:x a:x b+", set()),  # an outage
        ("a:x b:x a:x c+ a:x a:x a:x", {("a", 5)}),
        ("b+ a:v a:w + a:x a:y a:z", set()),  # a discarded pass
        ("b+ a:x a:x + a:x a:x a:x", {("a", 5)}),
    ],
)
def test_what_shows_an_agent_to_be_bad(story, found):
    assert convicted(story) == found
