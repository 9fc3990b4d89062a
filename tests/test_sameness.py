"""Whether a pull request's failure is the very one that its base branch has."""

import pytest

from bot.core.blame.inheritance import compare_with_base
from bot.core.blame.sameness import compare_errors
from bot.model.diagnosis import BaseBuild, Diagnosis
from bot.model.withholding import public_diagnosis
from bot.triage.explain import digest, explain
from bot.triage.result import BuildEvidence, FailedStep

TOLERANCE = "AssertionError: Error 1.23 exceeds tolerance rtol=1e-05"
NAME_ERROR = "NameError: name 'padding' is not defined"
UNKNOWN_ERROR = "schemagen: widget table rejected, its primary key is missing\n"
ALWAYS_PRINTED = "cache: cannot reach the mirror, building locally\n"


def failed(error=TOLERANCE, test="test_conv"):
    return f"FAILED tests/test_net.py::{test} - {error}\n"


def explained(log, green=True, **options):
    baseline = [digest([f"+ make -k\n{ALWAYS_PRINTED}all done\n".encode()])] if green else []
    return explain([f"+ make -k\n{ALWAYS_PRINTED}{log}".encode()], baseline=baseline, **options)


def compared(ours, theirs):
    return compare_with_base(ours, "merged", 25, [BaseBuild(1, 10, 1, "merged", "FAILURE", "url", theirs)])


@pytest.mark.parametrize(
    ("one", "other", "likeness"),
    [
        (TOLERANCE, "AssertionError: Error 7.5 exceeds tolerance rtol=1e-05", "same"),
        ("OSError: no file /ws/PR-1/a.bin", "OSError: no file /ws/master/a.bin", "same"),
        (TOLERANCE, "AssertionError: Error 1.23 exce...", "same"),
        (TOLERANCE, "AssertionError:", "same"),
        ("assert 0 == 7 +  where 0 = conv(0)", "assert 1 == 7", "same"),
        ("", "--- FAIL: (0.03s)", "same"),
        (TOLERANCE, NAME_ERROR, "different"),
        (TOLERANCE, "AssertionError: shapes differ", "different"),
        (TOLERANCE, "AssertionError", "different"),
        (TOLERANCE, "NameError: name 'padd...", "different"),
        (TOLERANCE, "", "unknown"),
        (TOLERANCE, "FAILED", "unknown"),
        (TOLERANCE, "Asser...", "unknown"),
    ],
)
def test_two_messages_of_one_test(one, other, likeness):
    assert compare_errors(one, other) == compare_errors(other, one) == likeness


def test_the_same_test_with_another_error_is_not_inherited():
    found = compared(explained(failed(NAME_ERROR)), explained(failed()))
    assert (found.outcome, found.shared, found.is_whole) == ("different", (), False)
    assert found.differently == ("tests/test_net.py::test_conv",)


def test_the_source_that_pytest_prints_above_the_error_is_not_the_error():
    def report(error):
        source = "    def test_conv():\n        expected = ones(3)\n>       check(conv(), expected)\n"
        return explained(f"=== FAILURES ===\n____ test_conv ____\n{source}E       {error}\n{failed(error)}")

    assert report(NAME_ERROR).errors == (("tests/test_net.py::test_conv", NAME_ERROR),)
    assert compared(report(NAME_ERROR), report(TOLERANCE)).outcome == "different"


def test_a_report_is_compared_like_a_log():
    def reported(error):
        return explained("", evidence=BuildEvidence("UNSTABLE", failed_tests=(("net.test_conv", error),)))

    assert compared(reported(TOLERANCE), reported(TOLERANCE.replace("1.23", "4"))).is_whole
    assert compared(reported(NAME_ERROR), reported(TOLERANCE)).differently == ("net.test_conv",)


def test_every_failed_test_is_compared_however_many_there_are():
    many = [failed(test=f"test_{number}") for number in range(30)]
    on_master = explained("".join(many))
    assert compared(explained("".join(reversed(many))), on_master).is_whole
    found = compared(explained("".join([*many[:-1], failed(NAME_ERROR, "test_29")])), on_master)
    assert found.differently == ("tests/test_net.py::test_29",) and not found.is_whole


def test_each_parallel_branch_must_fail_like_the_base():
    def in_branches(*errors):
        steps = [FailedStep([failed(error).encode()], f"branch{at}") for at, error in enumerate(errors)]
        return explain([b""], steps=steps)

    assert compared(in_branches(TOLERANCE, TOLERANCE), explained(failed())).is_whole
    assert not compared(in_branches(TOLERANCE, NAME_ERROR), explained(failed())).is_whole


@pytest.mark.parametrize("green", [True, False])
@pytest.mark.parametrize("log", [UNKNOWN_ERROR + failed(), failed() + UNKNOWN_ERROR])
def test_an_error_that_no_rule_knows_beside_an_inherited_test(log, green):
    found = compared(explained(log, green), explained(failed(), green))
    assert found.shared and not found.is_whole and found.added_errors == (UNKNOWN_ERROR.strip(),)
    assert compared(explained(log, green), explained(log, green)).is_whole


def test_such_an_error_is_found_above_a_long_report():
    report = "".join(f"frame {'abcdefghij'[n % 10]}{'x' * (n // 10)}\n" for n in range(300)) + failed()
    assert not compared(explained(UNKNOWN_ERROR + report), explained(report)).is_whole


@pytest.mark.parametrize("ours_has_green_logs", [True, False])
def test_what_every_build_prints_is_no_error_of_its_own(ours_has_green_logs):
    ours = explained(failed() + "=== 1 failed, 80 passed, 2 skipped in 3s ===\n", ours_has_green_logs)
    theirs = explained(failed() + "=== 1 failed, 79 passed in 4s ===\n", not ours_has_green_logs)
    assert compared(ours, theirs).is_whole


def test_an_added_error_is_withheld_like_the_rest_of_the_log():
    ours = explained("login rejected for the password hunter\n" + failed())
    diagnosis = Diagnosis(ours, compared(ours, explained(failed())))
    assert "hunter" in diagnosis.base.added_errors[0] and "hunter" not in repr(public_diagnosis(diagnosis))
