"""A merge group that is over is not built, whatever GitHub leaves of it."""

import pytest

from bot.sandbox.jenkins import Script
from tests.conversations.queueing import (
    GPU,
    builds,
    enqueue,
    explanations,
    finish,
    path,
    start,
    states,
)
from tests.world import HOUR, MINUTE


def leave_branch(world, pull):
    """Makes the branch of a group that GitHub forgot to delete, and announces nothing."""
    world.github.leaves_queue_branches = True
    group = world.github.enqueue(pull)
    world.github.dequeue(pull)
    world.github.take_deliveries()
    return group


@pytest.mark.parametrize("because", ["closed", "old"])
def test_a_branch_that_was_left_over_before_the_bot_came_is_left_alone(world, because):
    group = leave_branch(world, world.github.open_pull(world.repo))
    if because == "closed":
        world.github.close(group.pull)
    else:
        world.clock.now += 7 * HOUR
    start(world, script=Script(fetch_fails=True)).wait(2 * MINUTE)
    assert world.triggers() == world.github_writes() == []
    assert not any(row.kind == "queue" for row in world.rows("events"))
    asked = len(world.github.requests)
    world.wait(10 * MINUTE)
    assert not any(group.head in f"{each.path} {each.query}" for each in world.github.requests[asked:])


def test_a_late_webhook_builds_no_branch_of_a_closed_pull_request(world):
    pull = start(world).open_pull()
    world.github.leaves_queue_branches = True
    group = world.github.enqueue(pull)
    world.github.close(pull)
    world.wait(MINUTE)
    assert builds(world, group) == [] and states(world, group) == {}


@pytest.mark.parametrize(
    ("how", "webhooks"),
    [("dequeued", True), ("closed", True), ("closed", False), ("rebuilt", True), ("rebuilt", False)],
)
def test_a_group_ends_although_its_branch_stays(world, how, webhooks):
    group = enqueue(start(world))
    world.github.leaves_queue_branches = True
    world.webhooks = webhooks
    if how == "rebuilt":
        world.github.push_branch(world.repo, "master", {"hotfix": "1"})
        world.github.rebuild_queue(world.repo, "master")
    else:
        world.github.dequeue(group.pull)
    if how == "closed":
        world.github.close(group.pull)
    world.wait(2 * MINUTE)
    assert builds(world, group, live=True) == [] and explanations(world, group) == []
    assert len(world.jenkins.builds(live=True)) == (how == "rebuilt")
    assert len(world.triggers()) == 1 + (how == "rebuilt")


@pytest.mark.both_databases
def test_a_group_that_came_and_went_before_the_first_look_is_not_built(world):
    pull = start(world).open_pull()
    world.github.leaves_queue_branches = True
    group = world.github.enqueue(pull)
    world.clock.now += 5
    world.github.dequeue(pull)
    world.wait(MINUTE)
    assert builds(world, group) == [] and states(world, group) == {}


def test_jenkins_own_build_of_a_group_that_came_and_went_unseen_is_stopped(world):
    pull = start(world, repository={"start": "jenkins"}, build_on_push=True).open_pull()
    world.github.leaves_queue_branches = True
    world.clock.now += 5
    group = world.github.enqueue(pull)
    world.clock.now += 30
    world.github.dequeue(pull, "CI_TIMEOUT")
    world.wait(2 * MINUTE)
    assert [build.result for build in builds(world, group)] == ["ABORTED"]
    assert states(world, group) == {} and explanations(world, group) == []


@pytest.mark.parametrize(("webhooks", "was_queued_before"), [(True, False), (False, False), (False, True)])
def test_the_build_of_a_group_whose_branch_was_gone_at_first_sight_is_stopped(
    world, webhooks, was_queued_before
):
    pull = start(world, repository={"start": "jenkins"}, build_on_push=True).open_pull()
    if was_queued_before:
        enqueue(world, pull)
        world.github.dequeue(pull)
        world.wait(10 * MINUTE)
    world.webhooks = world.callbacks = webhooks
    group = world.github.enqueue(pull)
    world.clock.now += 30
    build = builds(world, group, live=True)[0]
    world.github.dequeue(pull)
    world.wait(3 * MINUTE)
    assert build.result == "ABORTED" and world.running(pull) == ["gpu"]
    assert states(world, group) == {} and explanations(world, group) == []
    world.wait(10 * MINUTE)
    assert [row for row in world.rows("work") if row.number > pull.number] == []
    again = enqueue(world, pull)
    world.wait(MINUTE)
    finish(world, again)
    assert states(world, again)["all"] == "success"


@pytest.mark.parametrize("was_queued_before", [False, True])
def test_a_build_that_jenkins_starts_just_after_its_group_has_ended_is_stopped(world, was_queued_before):
    pull = start(world, repository={"start": "jenkins"}).open_pull()
    world.github.leaves_queue_branches = True
    world.callbacks = False
    for _ in range(1 + was_queued_before):
        world.wait(20 * MINUTE)
        group = world.github.enqueue(pull)
        world.clock.now += 2
        world.github.dequeue(pull)
    world.wait(3)
    world.jenkins.index("ci/gpu")
    build = world.jenkins.start_build(path(group))
    world.wait(15 * MINUTE)
    assert build.result == "ABORTED" and build.signals == ["stop"]


def test_a_group_whose_end_nothing_shows_is_given_up_after_the_longest_stay(world):
    group = enqueue(start(world))
    finish(world, group)
    world.github.leaves_queue_branches = True
    world.github.dequeue(group.pull)
    world.github.take_deliveries()
    for hours, is_followed in ((11, True), (2, False)):
        world.clock.now += hours * HOUR
        world.wait(2 * MINUTE)
        assert any(row.in_queue for row in world.rows("pulls")) == is_followed


def test_a_closed_pull_request_is_not_told_of_its_groups_red(world):
    group = enqueue(start(world))
    world.github.set_status(world.repo, group.head, GPU, "failure", by="jenkins")
    world.github.dequeue(group.pull, "CI_FAILURE")
    world.github.close(group.pull)
    world.wait(2 * MINUTE)
    assert explanations(world, group) == []


def test_late_word_of_an_earlier_ejection_does_not_end_the_new_group(world):
    old = enqueue(start(world))
    world.github.dequeue(old.pull, "CI_TIMEOUT")
    late = world.github.take_deliveries()
    world.wait(MINUTE)
    group = enqueue(world, old.pull)
    for delivery in late:
        world.deliver(delivery)
    world.wait(MINUTE)
    assert len(builds(world, group, live=True)) == 1 and explanations(world, group) == []
