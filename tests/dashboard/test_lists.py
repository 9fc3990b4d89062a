"""The lists agree with what the bot has done: in the merge queue, with skipped jobs and with approval."""

import pytest

from tests.conversations import queueing
from tests.conversations.blame import GPU, failed_tests, on_master, ran
from tests.dashboard.sample import follow, listed, words
from tests.world import MINUTE

PUBLIC = {"public": True}
LISTS = ("/", "/attention", "/stalls", "/builds", "/jobs", "/pulls/org/project/1")


def in_state(world, state):
    return listed(world.client.get(f"/?state={state}"))


def page(world, path):
    return words(world.client.get(path))


def passed_and_queued(world, **options):
    pull = queueing.start(world, dashboard=PUBLIC, **options).open_pull()
    world.say(pull, "run ci [gpu]")
    world.finish(pull, "gpu")
    return pull, queueing.enqueue(world, pull)


@pytest.mark.both_databases
def test_passed_takes_a_job_that_ran(world):
    repository = {"start": "bot", "override": ["committer"]}
    world.start({"gpu": {"paths": ["src/**"]}}, repository=repository, dashboard=PUBLIC)
    built, overridden = (world.open_pull(files={"src/net.py": name}) for name in ("a", "b"))
    skipped = world.open_pull(files={"README": "text"})
    world.wait(10)
    world.finish(built, "gpu")
    world.finish(overridden, "gpu", "FAILURE")
    world.decide(overridden, "override [gpu] the agent is broken")
    found = [in_state(world, state) for state in ("passed", "passed&job=gpu", "overridden", "skipped")]
    assert found == [[built.number], [built.number], [overridden.number], [skipped.number]]
    assert 'aria-label="gpu: Skipped"' in world.client.get("/").text


def test_a_green_check_alone_is_no_pass(world):
    world.start(dashboard=PUBLIC).open_pull()
    assert 'aria-label="(dependencies): Passed"' in world.client.get("/").text
    assert in_state(world, "passed") == []


@pytest.mark.both_databases
def test_a_failure_in_the_merge_queue_stays_with_its_pull_request_until_it_is_queued_again(world):
    pull, group = passed_and_queued(world)
    assert in_state(world, "live") == in_state(world, "queue") == in_state(world, "passed") == [1]
    assert "1 Pull requests building" in page(world, "/")
    queueing.finish(world, group, "FAILURE", log=queueing.TEST_FAILED)
    world.github.dequeue(pull)
    world.wait(MINUTE)
    assert in_state(world, "failed&job=gpu&cause=test") == [1] and in_state(world, "passed") == []
    its_page = world.client.get("/pulls/org/project/1")
    assert f"Failed in the merge queue on {group.head[:7]}" in words(its_page)
    assert "gpu Test failure Details tests/test_conv.py::test_padding" in words(its_page)
    assert "#1 gpu Test failure" in page(world, "/attention")
    assert "#1 gpu merge queue test Failed" in page(world, "/builds?number=1")
    assert not any("#900000001" in page(world, path) for path in LISTS)
    assert "Build 1 ended FAILURE" in words(follow(world.client, its_page, "The group's timeline"))

    world.github.push_branch(world.repo, "master", {"other": "change"})
    queueing.enqueue(world, pull)
    assert in_state(world, "failed") == [] and "In the merge queue" in page(world, "/pulls/org/project/1")
    world.github.dequeue(pull)
    world.wait(MINUTE)
    assert in_state(world, "failed") == in_state(world, "queue") == []
    assert "Nothing needs attention" in page(world, "/attention")


def test_a_stall_in_the_merge_queue_and_the_ejection_for_time_are_named_by_the_pull_request(world):
    pull, group = passed_and_queued(world, watchdog={"queued_for": "1m"})
    world.jenkins.wait_for_agent(world.jenkins.last_build(queueing.path(group)), "no GPU is free")
    world.wait(3 * MINUTE)
    assert in_state(world, "stalled") == [1]
    assert "#1 gpu waiting Merge queue for #1: Waiting in Jenkins: no GPU is free" in page(world, "/stalls")
    assert "gpu Waiting in Jenkins: no GPU is free" in page(world, "/pulls/org/project/1")
    assert not any("#900000001" in page(world, path) for path in LISTS)
    world.github.dequeue(pull, reason="CI_TIMEOUT")
    world.wait(MINUTE)
    assert in_state(world, "failed") == [1] and "CI took too long" in page(world, "/pulls/org/project/1")
    world.push(pull)
    assert in_state(world, "failed") == []


def test_a_check_that_ejects_a_group_is_shown(world):
    world.github.push_branch(world.repo, "master", queueing.pins("1.26.4"))
    pull = queueing.start(world, dashboard=PUBLIC).open_pull(files=queueing.pins("1.24.0"))
    queueing.enqueue(world, pull)
    world.github.dequeue(pull)
    world.wait(MINUTE)
    in_queue = page(world, "/pulls/org/project/1").partition("Failed in the merge queue")[2]
    assert "dependencies" in in_queue.partition("Jobs and checks")[0]


@pytest.mark.both_databases
def test_one_page_has_all_that_needs_attention(world):
    world.start(repository={"start": "bot", "approval": "outsiders"}, dashboard=PUBLIC)
    world.open_pull("newcomer", title="A first patch")
    pull = world.open_pull("committer")
    world.wait(MINUTE)
    world.jenkins.vanish(world.build(pull, "gpu"))
    world.finish(pull, "unit", "FAILURE", log=queueing.TEST_FAILED)
    world.say(pull, "cancel ci [lint]", by="committer")
    world.wait(2 * MINUTE)
    response = world.client.get("/attention")
    for line in (
        "#1 newcomer A first patch",
        "#2 lint Cancelled by",
        "#2 unit test Test failure",
        "#2 gpu lost",
    ):
        assert line in words(response)
    assert listed(follow(world.client, response, "Show all")) == [1]
    assert "1 Need approval" in page(world, "/") and "#2 gpu lost Lost after" in page(world, "/stalls")


@pytest.mark.parametrize("quote_logs", [True, False])
def test_a_partly_inherited_failure_says_which_test_is_the_authors(world, quote_logs):
    world.start(GPU, repository={"quote_logs": quote_logs}, dashboard=PUBLIC)
    on_master(world, failed_tests("test_base", "test_both"))
    own_error = "FAILED tests/test_net.py::test_both - NameError: name 'pad' is not defined\n"
    pull = ran(world, failed_tests("test_base", "test_own[hunter2]") + own_error)
    shown = page(world, "/pulls/org/project/1").replace("tests/test_net.py::", "")
    own = "test_own[hunter2]" if quote_logs else "test_own"
    others = "test_both fails on master with another error test_base also fails on master"
    assert f"{own} new here: not on master {others}" in shown
    assert "test_base" not in world.status(pull, "gpu").description
    assert ("hunter2" in shown) == quote_logs
