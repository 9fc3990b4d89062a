"""A merge group's failure is retried where it may be, and otherwise explained on its pull request."""

import pytest

from bot.sandbox.github.state import Requirements
from bot.sandbox.jenkins import Script
from tests.conversations.queueing import (
    AGENT_LOST,
    GPU,
    TEST_FAILED,
    builds,
    enqueue,
    explanations,
    finish,
    path,
    start,
    states,
    was_ever_red,
)
from tests.world import MINUTE


def test_an_infrastructure_failure_is_retried_without_a_red(world):
    group = enqueue(start(world))
    world.jenkins.fail("GET", "/(consoleText|logText)", 503, times=None)
    finish(world, group, "FAILURE", log=AGENT_LOST)
    assert len(builds(world, group)) == 1 and not was_ever_red(world, group)
    world.jenkins.clear_faults()
    world.wait(2 * MINUTE)
    assert len(builds(world, group)) == 2 and not was_ever_red(world, group)
    assert explanations(world, group) == []
    finish(world, group, "FAILURE", log=AGENT_LOST)
    assert states(world, group)["gpu"] == states(world, group)["all"] == "failure"
    assert "the infrastructure failed" in explanations(world, group)[0]


@pytest.mark.parametrize("recovers", [True, False])
def test_a_build_that_could_not_fetch_its_commit_is_retried_without_a_red(world, recovers):
    group = enqueue(start(world, script=Script(fetch_fails=True, revision_after=20)))
    world.jenkins.job(path(group)).script.fetch_fails = not recovers
    world.wait(3 * MINUTE)
    assert len(builds(world, group)) == 2 and was_ever_red(world, group) != recovers
    if recovers:
        finish(world, group)
        assert states(world, group)["all"] == "success"
    else:
        assert "Jenkins built no commit" in explanations(world, group)[0]


@pytest.mark.parametrize("fault", ["hang", "vanish"])
def test_a_stall_is_retried_without_a_red(world, fault):
    group = enqueue(start(world, watchdog={"silent_for": "2m"}))
    getattr(world.jenkins, fault)(builds(world, group)[0])
    world.wait(5 * MINUTE if fault == "hang" else 2 * MINUTE)
    finish(world, group)
    assert states(world, group)["all"] == "success" and len(world.triggers()) == 2
    assert not was_ever_red(world, group)


def test_a_failure_is_explained_once_on_its_own_pull_request(world):
    ahead = enqueue(start(world))
    group = enqueue(world)
    finish(world, group, "FAILURE", log=TEST_FAILED)
    assert states(world, group)["gpu"] == "failure" and states(world, ahead)["gpu"] == "pending"
    world.github.dequeue(group.pull, "CI_FAILURE")
    world.restart().wait(2 * MINUTE)
    (text,) = explanations(world, group)
    assert "test_padding" in text and "also holds #1" in text and "run ci" not in text
    assert explanations(world, ahead) == [] and len(builds(world, ahead, live=True)) == 1
    assert world.status(group.pull, "gpu") is None


@pytest.mark.parametrize(("has_ended", "shown"), [(True, "test_padding"), (False, "Tests failed")])
def test_an_ejection_by_the_pipelines_own_red_is_explained(world, has_ended, shown):
    group = enqueue(start(world))
    world.github.set_status(world.repo, group.head, GPU, "failure", description="Tests failed", by="jenkins")
    if has_ended:
        world.jenkins.finish(builds(world, group)[0], "FAILURE", log=TEST_FAILED)
    world.github.dequeue(group.pull, "CI_FAILURE")
    world.wait(2 * MINUTE)
    (text,) = explanations(world, group)
    assert shown in text


def test_an_ejection_is_explained_although_a_later_build_has_covered_its_red(world):
    group = enqueue(start(world, script=Script(post_statuses=True)))
    (failed,) = builds(world, group)
    world.jenkins.finish(failed, "FAILURE", log=TEST_FAILED)
    world.github.leaves_queue_branches = True
    world.github.dequeue(group.pull, "CI_FAILURE")
    world.jenkins.start_build(path(group))
    world.wait(2 * MINUTE)
    (text,) = explanations(world, group)
    assert failed.path in text


def fail_and_pass_unseen(world, group):
    """The pipeline posts a red and, in a second build, a green. Returns the first build."""
    (failed,) = builds(world, group)
    world.jenkins.finish(failed, "FAILURE", log=TEST_FAILED)
    world.clock.now += 5
    world.jenkins.start_build(path(group))
    world.clock.now += 30
    world.jenkins.finish(builds(world, group)[-1], "SUCCESS")
    return failed


@pytest.mark.parametrize("webhooks", [True, False])
def test_an_ejection_is_explained_although_a_later_build_has_passed(world, webhooks):
    group = enqueue(start(world, script=Script(post_statuses=True)))
    failed = fail_and_pass_unseen(world, group)
    world.github.dequeue(group.pull, "CI_FAILURE")
    world.webhooks = webhooks
    world.wait(2 * MINUTE)
    (text,) = explanations(world, group)
    assert failed.path in text and "later build" in text


@pytest.mark.parametrize("then", ["merged", "rebuilt", "removed later", "timed out"])
def test_a_red_that_ejected_nobody_is_not_explained_once_a_later_build_has_passed(world, then):
    group = enqueue(start(world, script=Script(post_statuses=True)))
    if then in ("removed later", "timed out"):
        world.github.set_status(world.repo, group.head, GPU, "failure", by="jenkins")
        world.settle()
        finish(world, group)
        world.github.dequeue(group.pull, "CI_TIMEOUT" if then == "timed out" else "MANUAL")
    elif then == "merged":
        fail_and_pass_unseen(world, group)
        world.github.push_branch(world.repo, "master", sha=group.head)
    else:
        fail_and_pass_unseen(world, group)
        world.github.push_branch(world.repo, "master", {"hotfix": "1"})
        world.github.rebuild_queue(world.repo, "master")
    world.wait(2 * MINUTE)
    assert ["took too long" in text for text in explanations(world, group)] == [True] * (then == "timed out")


@pytest.mark.parametrize(("webhooks", "branch_stays"), [(True, False), (True, True), (False, False)])
def test_an_ejection_for_time_is_explained_once(world, webhooks, branch_stays):
    world.repo.rulesets["master"] = [Requirements(merge_queue=True, queue_timeout_minutes=3)]
    group = enqueue(start(world, {"lint": {}, "gpu": {}}))
    behind = enqueue(world)
    finish(world, group, job="lint")
    world.wait(2 * MINUTE)
    world.webhooks = webhooks
    world.github.leaves_queue_branches = branch_stays
    world.github.dequeue(group.pull, "CI_TIMEOUT")
    world.wait(MINUTE)
    world.restart().wait(MINUTE)
    (text,) = explanations(world, group)
    assert "took too long" in text and ("probably" in text) != webhooks
    assert f"`{GPU}`: `Running`" in text and "lint" not in text
    assert builds(world, group, live=True) == [] and explanations(world, behind) == []


@pytest.mark.parametrize(("webhooks", "minutes"), [(True, 1), (False, 60)])
def test_a_removal_by_hand_is_not_called_a_timeout(world, webhooks, minutes):
    world.repo.rulesets["master"] = [Requirements(merge_queue=True, queue_timeout_minutes=minutes)]
    group = enqueue(start(world))
    world.wait(2 * MINUTE)
    world.webhooks = webhooks
    world.github.dequeue(group.pull)
    world.wait(2 * MINUTE)
    assert builds(world, group, live=True) == [] and explanations(world, group) == []


def test_an_ejection_for_time_with_nothing_pending_points_at_the_required_checks(world):
    group = enqueue(start(world))
    finish(world, group)
    world.github.dequeue(group.pull, "CI_TIMEOUT")
    world.wait(MINUTE)
    (text,) = explanations(world, group)
    assert "a check that nothing posts" in text


def fail_unread(world, group, log):
    world.jenkins.fail("GET", "/(consoleText|logText)", 503, times=None)
    finish(world, group, "FAILURE", log=log)
    assert states(world, group)["gpu"] == "pending"


@pytest.mark.parametrize("is_read", [False, True])
def test_a_failure_is_reported_although_its_job_is_renamed(world, is_read):
    group = enqueue(start(world))
    if is_read:
        finish(world, group, "FAILURE", log=TEST_FAILED)
    else:
        fail_unread(world, group, TEST_FAILED)
    world.edit_jobs(gpu=None, cuda={"pipeline": "ci/gpu"})
    world.jenkins.clear_faults()
    world.wait(5 * MINUTE)
    assert states(world, group)["gpu"] == states(world, group)["all"] == "failure"
    (text,) = explanations(world, group)
    assert "test_padding" in text and len(builds(world, group)) == 1


@pytest.mark.parametrize("name", ["gpu", "cuda"])
def test_a_failure_is_read_when_its_job_comes_back(world, name):
    group = enqueue(start(world, {"gpu": {}, "lint": {}}))
    fail_unread(world, group, TEST_FAILED)
    world.edit_jobs(gpu=None)
    world.jenkins.clear_faults()
    world.wait(5 * MINUTE)
    world.edit_jobs(**{name: {"pipeline": "ci/gpu"}}).wait(MINUTE)
    assert states(world, group)["gpu"] == "failure"


@pytest.mark.parametrize(
    ("log", "answer"), [(AGENT_LOST, "**Nothing here is yours to fix"), ("no clue\n", "**You may have")]
)
def test_an_ejection_opens_with_whose_it_is(world, log, answer):
    enqueue(start(world, watchdog={"retries": 0}))
    group = enqueue(world)
    finish(world, group, "FAILURE", log=log)
    (text,) = explanations(world, group)
    assert text.splitlines()[1].startswith(answer) and ("may be the cause" in text) == (log != AGENT_LOST)
