"""Why a build failed, whose fault it is, and what is retried."""

import pytest

from bot.sandbox.jenkins import Case, Stage, Step
from tests.conversations.blame import (
    GPU,
    QUOTING,
    on_master,
    open_incidents,
    ran,
    said,
    started,
)
from tests.world import HOUR, MINUTE

AGENT_LOST = 'hudson.remoting.ChannelClosedException: Channel "agent-7": Remote call on agent-7 failed.\n'
TEST_FAILED = "FAILED tests/test_conv.py::test_padding - AssertionError: 1 != 2\n"
OTHER_TEST_FAILED = "FAILED tests/test_io.py::test_read - OSError\n"


def failing(world, log, **details):
    pull = world.open_pull()
    world.say(pull, "run ci [gpu]")
    world.finish(pull, "gpu", "FAILURE", log=log, **details)
    world.wait(MINUTE)
    return pull


def test_infrastructure_is_retried_once(world):
    pull = failing(world.start(), AGENT_LOST)
    assert world.running(pull) == ["gpu"] and "infrastructure" in world.status(pull, "gpu").description
    world.finish(pull, "gpu", "FAILURE", log=AGENT_LOST)
    world.wait(5 * MINUTE)
    assert world.states(pull) == {"gpu": "failure"} and len(world.triggers()) == 2


def test_retries_are_shared_by_all_causes(world):
    pull = failing(world.start(), AGENT_LOST)
    world.jenkins.vanish(world.build(pull, "gpu"))
    world.wait(5 * MINUTE)
    assert len(world.triggers()) == 2


def test_a_failing_test_is_named_and_never_retried(world):
    stages = [Stage("Build"), Stage("Unit tests", "FAILED", "script returned exit code 1")]
    pull = failing(world.start(repository=QUOTING), TEST_FAILED, stages=stages)
    assert "test_padding" in world.status(pull, "gpu").description and len(world.triggers()) == 1
    body = world.summary(pull).body
    assert all(text in body for text in ("Unit tests", "1 != 2", "/PR-1/1/", "run ci [gpu]", "is unknown"))
    assert len(world.github.comments(pull, "ci-bot")) == 1


def test_the_junit_report_comes_before_the_log(world):
    pull = failing(world.start(), AGENT_LOST, tests=[Case("org.ConvTest", "padding", details="expected 2")])
    assert "ConvTest.padding" in world.status(pull, "gpu").description and len(world.triggers()) == 1


def test_a_failure_that_master_has_too_is_still_a_failure(world):
    on_master(world.start(), TEST_FAILED)
    on_master(world, AGENT_LOST)
    pull = failing(world, TEST_FAILED)
    assert "also fails on master" in world.summary(pull).body and "/job/master/1/" in world.summary(pull).body
    assert world.states(pull) == {"gpu": "failure"}


def test_another_or_a_generic_failure_on_master_is_no_excuse(world):
    generic = "make: *** [all] Error 2\nERROR: script returned exit code 2\n"
    on_master(world.start(), OTHER_TEST_FAILED + generic)
    for log in (TEST_FAILED + generic, generic):
        assert "also fails" not in world.summary(failing(world, log)).body


@pytest.mark.both_databases
def test_the_same_unknown_failure_on_unrelated_changes_is_one_incident(world):
    on_master(world.start(GPU))
    log = "+ make test\nquota broker declined seat {} for toolchain\n"
    pulls = [ran(world, log.format(seat), author) for seat, author in enumerate(("ann", "ann", "bob"))]
    other = ran(world, "+ make test\nwidget lacks its flange\n", "dee")
    assert not open_incidents(world, "shared failure")
    pulls += [ran(world, log.format(9), author) for author in ("cy", "eve")]
    (text,) = open_incidents(world, "shared failure")
    assert "quota broker" in text and "other pull requests" not in said(world, other)
    assert all("also hits other pull requests" in said(world, pull) for pull in pulls)
    assert f"/PR-{pulls[3].number}/1/" in world.summary(pulls[0]).body
    world.wait(2 * HOUR)
    assert not open_incidents(world, "shared failure") and len(world.rows("incidents")) == 1
    world.wait(6 * HOUR)
    assert "other pull requests" not in said(world, ran(world, log.format(1), "fay"))
    assert "also hits other pull requests" in said(world, pulls[0])


def test_what_a_green_log_holds_is_no_cause(world):
    usual = "".join(f"error: optional probe {name} failed\n" for name in "abcdefgh")
    world.start(GPU, repository=QUOTING).finish(started(world), "gpu", log=usual)
    body = world.summary(ran(world, f"widget lacks its flange\n{usual}")).body
    assert "widget lacks its flange" in body and "optional probe" not in body
    assert b"probe" not in world.rows("green_logs")[0].digest


def in_steps(world, *steps):
    pull = started(world)
    world.jenkins.run_steps(world.build(pull, "gpu"), *steps)
    world.finish(pull, "gpu", "FAILURE")
    return pull


def test_each_branch_is_judged_by_its_own_log(world):
    disk = Step("cp: error writing 'x': No space left on device\n", branch="gpu", agent="b", stage="GPU")
    chatter = "".join(f"compiling {number}\n" for number in range(300))
    pull = in_steps(world.start(GPU), Step(chatter, "ABORTED", branch="cpu", stage="CPU"), disk)
    assert "after an infrastructure failure" in said(world, pull)
    assert (world.rows("builds")[0].agents, world.rows("builds")[0].agent_source) == ("b", "jenkins")
    body = world.summary(in_steps(world, Step(TEST_FAILED, branch="cpu"), disk)).body
    assert "/log/) on `agent-1`: a test failed" in body.partition("Branch [`cpu`](")[2]
    assert "/log/) on `b`: the infrastructure failed" in body.partition("Branch [`gpu`](")[2]


def test_a_step_that_was_caught_is_no_cause(world):
    pull = in_steps(world.start(GPU), Step(OTHER_TEST_FAILED, caught=True), Step(TEST_FAILED))
    assert "test_padding" in said(world, pull) and "test_read" not in world.summary(pull).body


def test_a_compile_error_is_not_to_be_re_run(world):
    body = world.summary(ran(world.start(GPU), "src/a.cc:3:1: error: 'x' was not declared\n")).body
    assert "Push a fix" in body and "run ci [gpu]" not in body


def test_a_conflict_is_told_once(world):
    pull = world.start().open_pull()
    pull.mergeable = False
    world.say(pull, "run ci [all]")
    world.wait(2 * MINUTE)
    body = world.summary(pull).body
    assert body.count("merge or rebase master") == 1 and "Re-run" not in body and "####" not in body


def test_cancelled_and_aborted_jobs_are_one_line(world):
    pull = world.start().open_pull()
    world.say(pull, "run ci [all]")
    world.jenkins.abort(world.build(pull, "gpu"))
    world.wait(MINUTE)
    world.say(pull, "cancel ci [all]")
    world.wait(2 * MINUTE)
    body = world.summary(pull).body
    (line,) = [line for line in body.splitlines() if line.startswith("Cancelled or aborted")]
    assert (
        all(job in line for job in ("lint", "unit", "gpu")) and "####" not in body and "unknown" not in body
    )


def test_secrets_and_markup_in_a_log_stay_inert(world):
    log = f"FAILED t.py::test_a - ``` @everyone <img src=x> {world.jenkins.token}\n"
    body = world.summary(failing(world.start(repository=QUOTING), log)).body
    assert world.jenkins.token not in body and "````text\nFAILED" in body
