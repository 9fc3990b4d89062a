"""When a build that failed only in quarantined tests counts as passed, and when that ends."""

import pytest

from bot.github.http import GitHubError
from bot.github.source import RangeSource
from bot.jenkins import completeness, flow
from bot.jenkins.addresses import BuildRef
from bot.jenkins.http import JenkinsError
from bot.model.quarantine import DAY, name_covers
from bot.sandbox.jenkins import Case, Step
from bot.service.tasks import quarantine as tasks
from bot.store import pulls
from tests.conversations import queueing
from tests.conversations.blame import failed_tests, started
from tests.conversations.quarantining import (
    COMPLETE,
    FLAKY,
    GREEN,
    GREEN_BY_QUARANTINE,
    SUITE,
    end,
    flaked,
    quarantine,
    report,
    shown,
    start,
    was_ever_green,
)
from tests.sandbox.test_jenkins_2_532 import recorded
from tests.world import HOUR, MINUTE

UNSTABLE, PACKAGE = COMPLETE
CAUGHT = Step("error: no\n", stage="Package", catch_error="UNSTABLE")
COMPILE_ERROR = "a.cc:1:2: error: 'x' was not declared in this scope\n"
SKIPPED = [*report("test_conv[fp16]")[:2], Case("tests.test_io", "test_read", "SKIPPED")]


def jump(world, seconds):
    """Lets time pass in one step."""
    world.clock.now += seconds
    world.wait(MINUTE)


@pytest.mark.both_databases
def test_a_complete_build_passes_until_the_quarantine_is_ended(world):
    start(world, repository={"overall_context": "all", "retry_flaky": True})
    quarantine(world)
    pull = flaked(world, log=failed_tests("test_conv[fp16]"))
    assert shown(world, pull) == ("success", GREEN_BY_QUARANTINE)
    assert world.states(pull)["all"] == "success"
    assert "races on the GPU" in world.summary(pull).body

    quarantine(world, verb="unquarantine")

    assert world.states(pull) == {"gpu": "failure", "all": "failure"}
    world.wait(HOUR)
    assert len(world.builds(pull, "gpu")) == 1
    assert "counts as passed" not in world.summary(pull).body


def test_a_quarantine_reaches_earlier_failures_warns_and_runs_out(world, alerts):
    start(world, alerts={"webhook_url": alerts.url})
    pull = flaked(world)
    assert shown(world, pull)[0] == "failure"
    assert world.rows("inspections") == []

    quarantine(world, "tests/test_net.py::test_conv")
    assert shown(world, pull)[0] == "success"

    jump(world, 12 * DAY - HOUR)
    assert alerts.texts == []
    jump(world, HOUR)
    world.restart()
    jump(world, 2 * DAY - HOUR)
    (alert,) = alerts.texts
    assert "tests/test_net.py::test_conv in org/project ends in" in alert
    assert shown(world, pull)[0] == "success"
    jump(world, HOUR)
    assert shown(world, pull)[0] == "failure"
    assert [row.kind for row in world.rows("events")].count("quarantine expired") == 1


@pytest.mark.parametrize(
    ("ending", "objection"),
    [
        ({"result": "FAILURE"}, "later steps may not have run"),
        ({"steps": [UNSTABLE]}, "stage `Package` was skipped"),
        ({"steps": [UNSTABLE, CAUGHT]}, "a step other than `junit`"),
        ({"steps": [*COMPLETE, Step(caught=True, stage="Lint")]}, "a step other than `junit`"),
        ({"steps": GREEN}, "a step other than `junit`"),
        ({"steps": ()}, "does not show its steps"),
        ({"tests": [], "log": failed_tests("test_conv[fp16]")}, "no JUnit report"),
        ({"tests": report("test_conv[fp16]")[:2]}, "did not run 1 of the tests"),
        ({"log": failed_tests("test_conv[fp16]", "test_unreported")}, "its log shows a failure"),
        ({"log": COMPILE_ERROR + failed_tests("test_conv[fp16]")}, "its log shows a failure"),
        ({"tests": SKIPPED}, "did not run 1 of the tests"),
    ],
)
def test_an_incomplete_build_is_only_re_run_and_within_retries(world, ending, objection):
    start(world)
    quarantine(world)
    pull = flaked(world, **ending)
    assert shown(world, pull) == ("pending", "Running again after a quarantined test's failure")

    end(world, world.build(pull, "gpu"), **ending)
    world.wait(10 * MINUTE)

    assert len(world.builds(pull, "gpu")) == 2
    assert shown(world, pull)[1].endswith("no automatic re-run left")
    assert objection in world.summary(pull).body
    assert "Push a fix" not in world.summary(pull).body
    assert not was_ever_green(world, pull)


def test_without_a_green_base_build_nothing_passes(world):
    start(world, green=(), watchdog={"retries": 0})
    quarantine(world)
    pull = flaked(world)
    assert "no green build with a report" in world.summary(pull).body
    assert not was_ever_green(world, pull)


def test_a_stage_that_only_the_base_runs_can_be_optional(world):
    start(world, watchdog={"retries": 0})
    quarantine(world)
    pull = flaked(world, steps=[UNSTABLE])
    world.edit_jobs(gpu={"optional_stages": ["Package"]})
    assert shown(world, pull)[0] == "success"
    world.edit_jobs(gpu={})
    assert shown(world, pull)[0] == "failure"


def test_a_stage_that_only_pull_requests_run_must_not_be_skipped(world):
    skipped = Step(result="NOT_BUILT", stage="Review")
    start(world, green=(*GREEN, skipped), watchdog={"retries": 0})
    quarantine(world)
    pull = flaked(world, steps=[*COMPLETE, skipped])
    assert not was_ever_green(world, pull)
    assert "stage `Review` was skipped" in world.summary(pull).body


def test_another_build_with_the_same_number_is_no_evidence(world):
    start(world, watchdog={"retries": 0})
    pull = flaked(world, steps=[UNSTABLE])
    build = world.build(pull, "gpu")
    world.jenkins.run_steps(build, *COMPLETE)
    build.started_at -= HOUR  # as after Jenkins was restored from a back-up
    with world.database.read() as connection:
        memory = pulls.memory_of(connection, world.repo.id, pull.number)
    ref = BuildRef(world.path(pull, "gpu"), build.number)
    (attempt,) = memory.job("gpu").attempts
    found = completeness.inspect(world.bot.jenkins, ref, attempt, "ci/gpu/master", world.settings)
    assert found.doubt == "Jenkins no longer has it"


def test_a_test_that_the_base_got_later_is_not_missed(world):
    start(world)
    pull = flaked(world)
    world.github.push_branch(world.repo, "master", {"tests/test_new.py": "def test_new(): pass"})
    more = report(suite=[*SUITE, ("tests.test_new", "test_new")])
    end(world, world.jenkins.start_build("ci/gpu/master"), "SUCCESS", GREEN, more)
    quarantine(world)
    assert shown(world, pull)[0] == "success"


@pytest.mark.parametrize(
    ("name", "failed"),
    [
        (FLAKY, ["test_conv[fp16]", "test_pool"]),
        (f"{FLAKY}[fp32]", ["test_conv[fp16]"]),
        ("tests.test_net.test_con", ["test_conv[fp16]"]),
        ("tests.test_net", ["test_conv[fp16]"]),
    ],
)
def test_any_other_failed_test_keeps_it_red(world, name, failed):
    start(world)
    quarantine(world, name)
    pull = flaked(world, tests=report(*failed))
    assert shown(world, pull)[0] == "failure"
    assert len(world.builds(pull, "gpu")) == 1


def test_a_list_of_failures_that_is_cut_short_keeps_it_red(world):
    cases = [Case("tests.test_net", f"test_conv[{number}]") for number in range(250)]
    start(world)
    quarantine(world)
    pull = flaked(world, tests=[*cases, *report("test_read")])
    assert shown(world, pull)[0] == "failure"


@pytest.mark.parametrize(
    ("test", "files", "passes"),
    [
        (("tests.test_net", "test_conv[fp16]"), {"tests/test_net.py": "x"}, False),
        (("ConvTest", "Fp16"), {"tests/cpp/operator_test.cc": "TEST(ConvTest, Fp16) {}"}, False),
        (("example.org/net/ops", "TestConv/fp16"), {"ops/all_test.go": "func TestConv(t *T) {}"}, False),
        (("net", "ops::tests::conv"), {"src/ops/mod.rs": "#[test] fn conv() {}"}, False),
        (("ConvTest", "Fp16"), {"tests/cpp/engine_test.cc": "TEST(Engine, Start) {}"}, True),
    ],
)
def test_a_change_to_the_file_of_the_test_gets_nothing(world, test, files, passes):
    start(world, suite=[test])
    quarantine(world, ".".join(test))
    pull = flaked(world, tests=report(test[1], suite=[test]), files=files)
    assert was_ever_green(world, pull) == passes
    assert len(world.builds(pull, "gpu")) == 1
    assert ("includes the test's file" in world.summary(pull).body) != passes


@pytest.mark.parametrize(
    ("owner", "name", "error", "objection"),
    [
        (RangeSource, "read", GitHubError("broken", 500), "GitHub did not give the changed files"),
        (completeness, "_read_work", JenkinsError("broken", 500), "Jenkins did not give its steps"),
    ],
)
def test_what_cannot_be_read_does_not_pass(world, monkeypatch, owner, name, error, objection):
    def fail(*arguments):
        raise error

    start(world, watchdog={"retries": 0})
    quarantine(world)
    monkeypatch.setattr(owner, name, fail)
    pull = flaked(world, files={"tests/test_other.py": "x"})
    world.wait(5 * MINUTE)
    assert objection in world.summary(pull).body
    assert not was_ever_green(world, pull)
    assert "inspect" not in [row.kind for row in world.rows("work")]


def test_too_many_changed_files_of_tests_do_not_pass(world):
    start(world, watchdog={"retries": 0})
    quarantine(world)
    pull = flaked(world, files={f"tests/test_{n}.py": "x" for n in range(tasks.MOST_FILES_READ + 1)})
    assert "cannot tell whether this change includes" in world.summary(pull).body
    assert not was_ever_green(world, pull)


def test_no_parameter_reaches_github(world):
    suite = [("tests.test_net", "test_conv[purple-walrus]")]
    start(world, suite=suite)
    pull = flaked(world, tests=report(suite[0][1], suite=suite))
    issue = quarantine(world, "tests.test_net.test_konv")
    assert f"Did you mean `{FLAKY}`?" in world.replies(issue)[0]
    quarantine(world)
    world.wait(MINUTE)
    assert shown(world, pull)[0] == "success"
    assert not [request for request in world.github_writes() if b"walrus" in request.body]


def test_the_green_goes_with_the_setting_and_with_its_job(world):
    start(world, {"gpu": {}, "lint": {}})
    quarantine(world)
    pull = flaked(world)
    world.restart(repositories={"org/project": {"quarantine": []}})
    assert shown(world, pull)[0] == "failure"
    world.restart(repositories={"org/project": {"quarantine": ["committer"]}})
    assert shown(world, pull)[0] == "success"
    world.edit_jobs(gpu=None)
    assert shown(world, pull)[0] == "error"


def test_a_pull_request_with_the_same_head_shares_the_withdrawal(world):
    start(world)
    quarantine(world)
    pull = flaked(world)
    twin = started(world, head=pull.head)
    end(world, world.build(twin, "gpu"), "SUCCESS", GREEN, report())
    assert shown(world, twin)[0] == "success"
    quarantine(world, verb="unquarantine")
    world.wait(5 * MINUTE)
    assert shown(world, twin)[0] == "failure"


def test_a_green_that_ended_while_it_was_closed_is_withdrawn_on_reopening(world):
    start(world)
    quarantine(world)
    pull = flaked(world)
    world.github.close(pull)
    quarantine(world, verb="unquarantine")
    world.github.reopen(pull)
    world.settle()
    assert shown(world, pull)[0] != "success"


def test_the_green_grows_stale_like_any_other(world):
    start(world, repository={"stale_after": "2h", "overall_context": "all"})
    quarantine(world)
    pull = flaked(world)
    world.github.push_branch(world.repo, "master", {"moved": "1"})
    jump(world, HOUR)
    assert world.states(pull) == {"gpu": "success", "all": "success"}
    jump(world, HOUR)
    assert world.states(pull) == {"gpu": "pending", "all": "pending"}
    world.say(pull, "run ci [failed]")
    assert world.running(pull) == ["gpu"]


def test_no_red_is_shown_before_the_green(world):
    start(world, repository={"overall_context": "all", "state_labels": True})
    quarantine(world)
    pull = flaked(world)
    assert shown(world, pull)[0] == "success"
    assert {status.state for status in world.repo.statuses[pull.head]} == {"pending", "success"}
    assert not any(b"work-in-progress" in request.body for request in world.github_writes())


def test_an_unstable_build_whose_log_cannot_be_read_does_not_stay_pending(world):
    start(world)
    quarantine(world)
    world.jenkins.fail("GET", "/(consoleText|logText|testReport)", 500, times=None)
    pull = flaked(world)
    world.wait(5 * MINUTE)
    assert shown(world, pull)[0] == "failure" and not was_ever_green(world, pull)


@pytest.mark.parametrize("has_ended", [False, True])
def test_a_head_that_comes_back_is_ruled_on_again(world, has_ended):
    start(world, dependencies={"enabled": False})  # whose result would bring another look about
    quarantine(world)
    pull = flaked(world)
    first = pull.head
    world.push(pull)
    world.wait(2 * MINUTE)
    if has_ended:
        quarantine(world, verb="unquarantine")
    world.push(pull, sha=first)
    assert shown(world, pull)[0] == ("failure" if has_ended else "success")


def test_re_runs_end_whatever_is_quarantined_or_pushed_to_the_base_meanwhile(world):
    start(world, repository={"retry_flaky": True, "retry_after_base_fix": True})
    quarantine(world)
    pull = flaked(world, "FAILURE")
    for _ in range(3):
        for build in world.builds(pull, "gpu", live=True):
            end(world, build, "FAILURE")
        quarantine(world, verb="unquarantine")
        world.github.push_branch(world.repo, "master", {"moved": str(world.clock.now)})
        quarantine(world)
        world.restart()
    assert len(world.builds(pull, "gpu")) == 2 and shown(world, pull)[0] == "failure"


def test_the_jobs_that_need_it_start(world):
    start(world, {"gpu": {}, "deploy": {"needs": ["gpu"]}}, repository={"start": "bot"})
    quarantine(world)
    pull = world.open_pull()
    world.wait(10)
    end(world, world.build(pull, "gpu"))
    assert world.running(pull) == ["deploy"]


def test_a_merge_group_passes_without_a_moment_of_red(world):
    start(world, repository={"merge_queue": True, "overall_context": "all"})
    quarantine(world)
    group = queueing.enqueue(world)
    end(world, queueing.builds(world, group)[-1])
    assert queueing.states(world, group)["all"] == "success"
    assert not queueing.was_ever_red(world, group)
    quarantine(world, verb="unquarantine")
    assert queueing.states(world, group)["all"] == "failure"


def test_a_merge_group_that_holds_a_change_to_the_file_of_the_test_fails(world):
    start(world, repository={"merge_queue": True})
    quarantine(world)
    queueing.enqueue(world, world.open_pull(files={"tests/test_net.py": "x"}))
    behind = queueing.enqueue(world)
    end(world, queueing.builds(world, behind)[-1])
    assert queueing.states(world, behind)["gpu"] == "failure"
    assert "includes the test's file" in queueing.explanations(world, behind)[0]


@pytest.mark.parametrize(
    ("name", "test", "covers"),
    [
        ("test_conv.py::test_conv", "test_conv.test_conv", True),
        ("test_conv.test_conv", "test_conv.test_conv[1]", True),
        ("tests.test_net.TestA.test_b", "tests/test_net.py::TestA::test_b[a/b.py::c]", True),
        ("conv", "conv.conv", True),
        ("example.org/ops.TestConv", "example.org/ops.TestConv/fp16", True),
        ("example.org", "example.org/ops.TestConv", False),
        ("Cart adds", "Cart adds an item", False),
        ("a.b[1]", "a.b[10]", False),
    ],
)
def test_which_tests_a_name_covers(name, test, covers):
    assert name_covers(name, test) == covers


def test_a_stage_that_a_real_jenkins_skipped_has_no_steps():
    steps = flow.steps_by_stage(recorded("flow-graph-declarative-failfast")["json"])
    assert steps["All", "GPU", "GPU", "Compile"] == 1
    assert steps["All", "GPU", "GPU", "Run"] == 0
