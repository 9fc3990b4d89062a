"""Builds that wait for other builds: `build` steps and matrix jobs."""

import pytest

from bot.sandbox.jenkins import Case, Step
from bot.sandbox.jenkins.notes import link
from tests.conversations.blame import GPU, failed_tests, said, started
from tests.world import MINUTE

LIMITS = {"silent_for": "6m", "queued_for": "10m"}
COMPILE_ERROR = "+ gcc -c a.c\na.c:3:3: error: expected ';' before 'return'\n"
DISK_FULL = "+ cp a b\ncp: error writing 'b': No space left on device\n"
GCC, CLANG = "CC=gcc,label=linux", "CC=clang++,label=linux"


def waiting_for(world, *names, job=None, beside=()):
    """Returns a pull request, and its build, which waits for these jobs."""
    world.start({"gpu": job or {}}, watchdog=LIMITS)
    pull = started(world)
    for name in names:
        if not world.jenkins.find(name):
            world.jenkins.add_job(name)
    world.jenkins.build_jobs(world.build(pull, "gpu"), *names, beside=beside)
    return pull, world.build(pull, "gpu")


def nested(world, name, below):
    """The running build of one job starts another job, and waits for it."""
    if not world.jenkins.find(below):
        world.jenkins.add_job(below)
    world.jenkins.build_jobs(world.jenkins.last_build(name), below)


def fail(world, build, log, result="FAILURE", **details):
    if build.job.is_pipeline:
        world.jenkins.run_steps(build, Step(log, result, stage="Work", agent="agent-7"))
        log = ""
    world.jenkins.finish(build, result, log=log, **details)
    world.wait(MINUTE)


def matrix(world, held=()):
    job = world.jenkins.add_matrix("ci/gpu", [GCC, CLANG], {"PR": "", "SHA": ""})
    for name in held:
        job.configurations[name].held = "Waiting for next available executor"
    world.start({"gpu": {"parameters": {"PR": "{number}", "SHA": "{commit}"}}}, watchdog=LIMITS)
    pull = started(world)
    runs = {name: each.builds.get(1) for name, each in job.configurations.items()}
    return pull, job.builds[1], runs


# Silence


@pytest.mark.parametrize("depth", [1, 3])
def test_a_parent_is_not_silent_until_its_child_is(world, depth):
    pull, parent = waiting_for(world, "lab/1")
    for level in range(1, depth):
        nested(world, f"lab/{level}", f"lab/{level + 1}")
    world.wait(20 * MINUTE)
    assert parent.signals == [] and said(world, pull) == "Running"
    world.jenkins.hang(world.jenkins.last_build(f"lab/{depth}"))
    world.wait(6 * MINUTE - 5)
    assert parent.signals == []
    world.wait(5 * MINUTE)
    assert parent.signals == ["stop"] and "silent" in world.summary(pull).body


def test_one_child_that_logs_is_enough(world):
    _, parent = waiting_for(world, "lab/a", "lab/b")
    world.wait(5 * MINUTE)
    world.jenkins.hang(world.jenkins.last_build("lab/a"))
    world.wait(15 * MINUTE)
    assert parent.signals == []


@pytest.mark.parametrize("wait", ["queued", "nested and queued", "agent", "input"])
def test_a_child_that_waits_is_neither_silence_nor_run_time(world, wait):
    late = world.jenkins.add_job("lab/late")
    late.held = "All nodes of label 'gpu' are offline" if "queued" in wait else None
    pull, parent = waiting_for(world, "lab/first" if "nested" in wait else "lab/late", job={"timeout": "15m"})
    if "nested" in wait:
        nested(world, "lab/first", "lab/late")
    elif wait != "queued":
        getattr(world.jenkins, f"wait_for_{wait}")(world.jenkins.last_build("lab/late"))
    world.wait(25 * MINUTE)
    assert parent.signals == []
    assert {"agent": "executor", "input": "input"}.get(wait, "are offline") in said(world, pull)
    world.jenkins.release("lab/late")
    world.jenkins.resume(world.jenkins.last_build("lab/late"))
    world.wait(5 * MINUTE)
    assert parent.signals == [] and said(world, pull) == "Running"


def test_a_parent_whose_queued_child_has_vanished_is_silent(world):
    world.jenkins.add_job("lab/late").held = "Waiting for next available executor"
    _, parent = waiting_for(world, "lab/late")
    world.wait(5 * MINUTE)
    world.jenkins.vanish(parent.children.pop())
    world.wait(12 * MINUTE)
    assert parent.signals == ["stop"]


@pytest.mark.parametrize("trouble", ["hidden", "hidden and queued", 403, 404, 500])
def test_a_child_that_cannot_be_seen_is_not_taken_for_silent(world, trouble):
    job = world.jenkins.add_job("lab/secret")
    job.hidden = isinstance(trouble, str)
    job.held = "Waiting for next available executor" if trouble == "hidden and queued" else None
    if not job.hidden:
        world.jenkins.fail("GET", "progressiveHtml", trouble, times=None)
    pull, parent = waiting_for(world, "lab/secret", job={"timeout": "15m"})
    world.wait(14 * MINUTE)
    assert parent.signals == []
    world.wait(3 * MINUTE)
    assert "overdue" in said(world, pull)


def test_a_shell_step_with_the_label_of_a_build_step_can_be_silent(world):
    world.start(GPU, watchdog=LIMITS)
    build = world.build(started(world), "gpu")
    world.jenkins.run_steps(build, Step("+ make html\n", "RUNNING", builds="the docs"))
    world.jenkins.hang(build)
    world.wait(9 * MINUTE)
    assert build.signals == ["stop"]


def test_a_matrix_build_is_not_silent_until_its_runs_are(world):
    _, parent, runs = matrix(world)
    world.jenkins.hang(runs[GCC])
    world.wait(20 * MINUTE)
    assert parent.signals == []
    world.jenkins.finish(runs[CLANG])
    world.wait(11 * MINUTE)
    assert parent.signals == ["stop"]


def test_a_matrix_build_whose_runs_are_queued_waits(world):
    pull, parent, _ = matrix(world, held=[GCC, CLANG])
    world.wait(20 * MINUTE)
    assert parent.signals == [] and "executor" in said(world, pull)


def test_a_silent_run_is_found_while_another_waits_for_its_executor(world):
    _, parent, runs = matrix(world, held=[CLANG])
    world.jenkins.hang(runs[GCC])
    world.wait(11 * MINUTE)
    assert parent.signals == ["stop"]


def test_following_children_that_log_costs_one_request_a_probe(world):
    waiting_for(world, "lab/a", "lab/b", "lab/c")
    nested(world, "lab/a", "lab/d")
    world.wait(6 * MINUTE)
    world.jenkins.requests.clear()
    world.wait(10 * MINUTE)
    paths = [request.path for request in world.jenkins.requests]
    probes = sum("/PR-1/1/" in path for path in paths)
    assert probes == sum("/lab/" in path for path in paths) >= 4


# The cause of a failure


@pytest.mark.parametrize("depth", [1, 2])
def test_the_cause_is_found_in_the_child(world, depth):
    pull, _ = waiting_for(world, "lab/1")
    if depth == 2:
        nested(world, "lab/1", "lab/2")
    fail(world, world.jenkins.last_build(f"lab/{depth}"), COMPILE_ERROR)
    assert said(world, pull) == "Build failure: the code does not compile"
    summary = world.summary(pull).body
    assert "a.c:3" in summary and f"/job/lab/job/{depth}/1/execution/node/" in summary
    assert [row.agents for row in world.rows("builds")] == [""]


def test_an_unstable_child_names_its_tests(world):
    pull, _ = waiting_for(world, "lab/tests")
    fail(world, world.jenkins.last_build("lab/tests"), "", "UNSTABLE", tests=[Case("sums", "test_carry")])
    assert said(world, pull) == "Test failure: sums.test_carry"


def test_a_child_that_reaches_its_time_limit(world):
    pull, _ = waiting_for(world, "lab/slow")
    world.jenkins.time_out(world.jenkins.last_build("lab/slow"))
    world.wait(MINUTE)
    assert "it ran out of time" in world.summary(pull).body


def test_a_childs_infrastructure_failure_earns_a_re_run(world):
    pull, _ = waiting_for(world, "lab/a")
    fail(world, world.jenkins.last_build("lab/a"), DISK_FULL)
    assert len(world.builds(pull, "gpu")) == 2


@pytest.mark.parametrize("other", ["a child", "a hidden child", "a branch", "a caught step"])
def test_but_not_beside_another_failure(world, other):
    own = {"a branch": {"branch": "cpu"}, "a caught step": {"catch_error": "FAILURE"}}.get(other)
    names = ["lab/a"] if own else ["lab/a", "lab/b"]
    pull, _ = waiting_for(world, *names, beside=[Step(COMPILE_ERROR, **own)] if own else [])
    if not own:
        world.jenkins.job("lab/b").hidden = "hidden" in other
        fail(world, world.jenkins.last_build("lab/b"), COMPILE_ERROR)
    fail(world, world.jenkins.last_build("lab/a"), DISK_FULL)
    assert len(world.builds(pull, "gpu")) == 1
    assert said(world, pull) == (
        "Failed" if "hidden" in other else "Build failure: the code does not compile"
    )


@pytest.mark.parametrize("hidden", [False, True])
def test_a_childs_failure_is_inherited_only_if_all_of_it_was_read(world, hidden):
    pull, _ = waiting_for(world, "lab/a", "lab/b")
    world.jenkins.job("lab/b").hidden = hidden
    world.jenkins.build_jobs(world.jenkins.start_build("ci/gpu/master"), "lab/a", "lab/b")
    for build in reversed(world.jenkins.builds("lab")):
        fail(world, build, failed_tests(f"test_{build.job.name}") if not build.job.hidden else COMPILE_ERROR)
    assert said(world, pull).startswith("Test failure")
    assert ("also fails on master" in said(world, pull)) is not hidden


def test_a_link_that_the_script_prints_does_not_open_another_jobs_log(world):
    world.start(GPU, repository={"quote_logs": True})
    world.jenkins.add_job("private")
    private = world.jenkins.start_build("private")
    fail(world, private, failed_tests("test_secret"))
    pull = started(world)
    forged = Step(f"Starting building: {link(private.path, 'private #1')}\n", builds="private")
    world.jenkins.run_steps(world.build(pull, "gpu"), forged)
    world.finish(pull, "gpu", "FAILURE")
    assert said(world, pull) == "Failed" and "test_secret" not in world.summary(pull).body


def test_a_matrix_builds_cause_is_found_in_its_run(world):
    pull, _, runs = matrix(world)
    world.jenkins.finish(runs[GCC])
    fail(world, runs[CLANG], COMPILE_ERROR)
    assert said(world, pull) == "Build failure: the code does not compile"
    assert f"`{CLANG}`" in world.summary(pull).body and "a.c:3" in world.summary(pull).body


@pytest.mark.parametrize(("log", "builds"), [(DISK_FULL, 2), (COMPILE_ERROR, 1)])
def test_a_matrix_build_is_re_run_only_if_that_can_mend_every_run(world, log, builds):
    _, _, runs = matrix(world)
    fail(world, runs[GCC], DISK_FULL)
    fail(world, runs[CLANG], log)
    assert len(world.jenkins.builds("ci/gpu")) == builds
