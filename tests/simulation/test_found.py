"""What the simulation has found, each as the shortest conversation that shows it."""

import pytest

from bot.jenkins import control
from bot.sandbox.jenkins import Script
from bot.service.loop import reconcile
from bot.store import pulls
from tests.conversations.queueing import builds, enqueue
from tests.world import MINUTE


def test_a_build_that_has_just_vanished_does_not_answer_a_command(world):
    pull = world.start(watchdog={"retries": 0}).open_pull()
    world.say(pull, "run ci [unit]")
    world.wait(MINUTE)
    world.jenkins.vanish(world.build(pull, "unit"))
    world.say(pull, "run ci [unit]")
    world.wait(MINUTE)
    assert world.running(pull) == ["unit"] and world.replies(pull) == []


def test_a_reply_survives_a_crash_just_after_a_trigger(world):
    pull = world.start().open_pull()
    world.github.comment(pull, "stranger", "@mxnet-bot run ci [gpu]")
    with world.crashing(reconcile, "conclude"):
        world.say(pull, "run ci [unit]")
    (reply,) = world.replies(pull)
    assert "@stranger Sorry" in reply and world.running(pull) == ["unit"]


def test_an_unannounced_review_is_answered_though_the_pull_request_has_closed(world):
    pull = world.start().open_pull()
    world.webhooks = False
    world.github.review(pull, "committer", "@mxnet-bot run ci [unit]")
    world.github.close(pull)
    world.wait(MINUTE)
    (reply,) = world.replies(pull)
    assert "closed" in reply


def test_a_due_job_is_not_green_by_a_build_of_another_pull_request(world):
    world.start({"lint": {}, "unit": {"needs": ["lint"]}}, repository={"start": "bot"})
    first = world.open_pull()
    world.finish(first, "lint")
    world.finish(first, "unit")
    world.github.close(first)
    second = world.open_pull(head=first.head, base="stable")
    assert world.states(second) == {"lint": "pending", "unit": "pending"}


def test_a_plain_build_of_a_closed_twin_does_not_hide_the_result(world):
    world.jenkins.add_job("ci/plain", {"PULL": "", "SHA": ""})
    world.start({"plain": {"type": "plain", "parameters": {"PULL": "{number}", "SHA": "{commit}"}}})
    first = world.open_pull()
    second = world.open_pull(head=first.head, base="stable")
    for pull in (first, second):
        world.say(pull, "run ci [plain]")
    for build, result in zip(world.jenkins.builds("ci/plain"), ("SUCCESS", "FAILURE"), strict=True):
        world.jenkins.finish(build, result)
        world.wait(MINUTE)
    world.github.close(second)
    world.wait(MINUTE)
    assert world.states(first) == {"plain": "success"}


@pytest.mark.parametrize(("lost", "newer", "running"), [("cancel", "run", ["unit"]), ("run", "cancel", [])])
def test_a_comment_found_late_does_not_undo_a_newer_one(world, lost, newer, running):
    pull = world.start().open_pull()
    world.webhooks = False
    world.say(pull, f"{lost} ci [unit]")
    world.webhooks = True
    world.say(pull, f"{newer} ci [unit]")
    world.wait(MINUTE)
    assert world.running(pull) == running and "overrules" in world.replies(pull)[-1]


@pytest.mark.parametrize("leave", ["push", "close"])
def test_a_twin_that_leaves_does_not_leave_its_build_pending(world, leave):
    first = world.start().open_pull()
    second = world.open_pull(head=first.head, base="stable")
    world.say(first, "run ci [unit]")
    world.wait(MINUTE)
    getattr(world.github, leave)(first)
    world.wait(MINUTE)
    assert world.status(second, "unit").description == "Not started"


def test_a_status_held_back_by_a_twin_does_not_call_a_finished_build_running(world):
    first = world.start().open_pull()
    world.say(first, "run ci [unit]")
    second = world.open_pull(head=first.head, base="stable")
    world.jenkins.hold(world.path(second, "unit"))
    world.say(second, "run ci [unit]")
    world.say(first, "status")
    world.finish(first, "unit")
    assert world.status(first, "unit").description == "Queued"


def test_a_stop_that_a_crash_kept_from_jenkins_is_not_counted(world):
    pull = world.start().open_pull()
    world.say(pull, "run ci [unit]")
    with world.crashing(control, "stop"):
        world.say(pull, "cancel ci [unit]")
    world.wait(MINUTE)
    assert world.build(pull, "unit").signals == ["stop"]


def test_a_duplicate_that_fails_before_it_can_be_stopped_is_the_newest_attempt(world):
    pull = world.start().open_pull()
    world.say(pull, "run ci [unit]")
    world.jenkins.fail("POST", "/stop", times=None)
    older, newer = world.build(pull, "unit"), world.jenkins.start_build(world.path(pull, "unit"))
    world.wait(MINUTE)
    world.jenkins.finish(newer, "FAILURE")
    world.jenkins.finish(older)
    world.wait(MINUTE)
    assert world.states(pull) == {"unit": "failure"}


def test_a_build_is_no_duplicate_of_one_that_has_vanished(world):
    pull = world.start(watchdog={"retries": 0}).open_pull()
    world.say(pull, "run ci [unit]")
    world.wait(MINUTE)
    world.jenkins.vanish(world.build(pull, "unit"))
    other = world.jenkins.start_build(world.path(pull, "unit"))
    world.wait(MINUTE)
    assert other.building and world.states(pull) == {"unit": "pending"}


def test_a_cancel_on_a_closed_twin_does_not_stand_for_a_due_job(world):
    first = world.start({"lint": {}, "unit": {"needs": ["lint"]}}, repository={"start": "bot"}).open_pull()
    world.say(first, "cancel ci [unit]")
    world.github.close(first)
    assert world.states(world.open_pull(head=first.head, base="stable"))["unit"] == "pending"


def test_a_push_with_a_new_base_leaves_nothing_running_on_the_former_head(world):
    pull = world.start().open_pull()
    former = pull.head
    world.say(pull, "run ci [unit]")
    world.wait(MINUTE)
    world.github.change_base(pull, "stable")
    world.push(pull)
    world.wait(MINUTE)
    assert world.states(pull, former) == {"unit": "error"}


def test_a_change_of_base_before_the_first_look_voids_earlier_builds(world):
    pull = world.start().github.open_pull(world.repo)
    world.jenkins.finish(world.jenkins.start_build(world.path(pull, "unit")))
    world.clock.now += 1
    world.github.change_base(pull, "stable")
    world.wait(MINUTE)
    assert world.states(pull) == {}


def test_a_build_that_fails_before_a_cancel_reaches_it_shows_its_failure(world):
    pull = world.start().open_pull()
    world.say(pull, "run ci [unit]")
    world.wait(MINUTE)
    world.jenkins.fail("POST", "/stop", 502, times=10)
    world.say(pull, "cancel ci [unit]")
    world.finish(pull, "unit", "FAILURE", log="java.io.IOException: No space left on device\n")
    world.wait(5 * MINUTE)
    assert world.status(pull, "unit").state == "failure" and len(world.triggers()) == 1


def test_a_stopped_builds_own_status_does_not_stand_when_its_commit_is_the_head_again(world):
    pull = world.start(script=Script(post_statuses=True)).open_pull()
    first = pull.head
    world.say(pull, "run ci [unit]")
    world.wait(MINUTE)
    with world.crashing(reconcile, "conclude"):
        world.push(pull)
    world.github.push(pull, sha=first)
    world.wait(2 * MINUTE)
    assert world.running(pull) == [] and world.status(pull, "unit").description == "Not started"


def test_a_crash_as_one_pull_request_leaves_a_shared_head_does_not_strand_the_other(world, monkeypatch):
    monkeypatch.setattr(pulls, "longest_unchecked", lambda *given: None)  # as among hundreds of them
    first = world.start({"unit": {}}, repository={"start": "bot"}).open_pull()
    world.finish(first, "unit")
    second = world.open_pull(head=first.head, base="stable")
    world.wait(5 * MINUTE)
    assert world.states(first) == {"unit": "pending"}
    with world.crashing(control, "stop"):
        world.push(second)
    world.wait(2 * MINUTE)
    assert world.states(first) == {"unit": "success"}


def test_a_label_that_shadow_mode_only_logged_is_set_afterwards(world):
    pull = world.start({"unit": {}}, repository={"start": "bot", "state_labels": True}).open_pull()
    world.restart(repositories={"org/project": {"shadow": True}})
    world.finish(pull, "unit", "FAILURE")
    world.restart(repositories={"org/project": {"shadow": False}})
    world.wait(5 * MINUTE)
    assert world.github.labels(pull) == ["pr-work-in-progress"]


def test_an_overall_green_that_a_former_sibling_wrote_is_withdrawn_when_it_is_turned_off(world):
    first = world.start({"unit": {}}, repository={"start": "bot", "overall_context": "all"}).open_pull()
    second = world.open_pull(head=first.head, base="stable")
    for pull in (first, second):
        world.finish(pull, "unit")
    world.wait(MINUTE)
    world.github.close(second)
    world.wait(MINUTE)
    assert world.github.statuses(first)["all"].state == "success"
    world.restart(repositories={"org/project": {"overall_context": None}})
    world.wait(5 * MINUTE)
    assert world.github.statuses(first)["all"].state == "error"


def test_a_summary_from_before_shadow_mode_is_corrected_afterwards(world):
    pull = world.start({"unit": {}}).open_pull()
    world.say(pull, "run ci [unit]")
    world.finish(pull, "unit", "FAILURE")
    world.restart(repositories={"org/project": {"shadow": True}})
    world.push(pull)
    world.wait(MINUTE)
    world.restart(repositories={"org/project": {"shadow": False}})
    head = world.push(pull)
    world.wait(5 * MINUTE)
    assert head[:7] in world.summary(pull).body


def test_a_pending_status_that_a_push_left_in_shadow_mode_is_settled_afterwards(world):
    pull = world.start({"unit": {}}, repository={"start": "bot"}).open_pull()
    old_head = pull.head
    build = world.build(pull, "unit")
    world.restart(repositories={"org/project": {"shadow": True}})
    world.push(pull)
    world.jenkins.finish(build, "FAILURE")
    world.wait(5 * MINUTE)
    world.restart(repositories={"org/project": {"shadow": False}})
    world.wait(5 * MINUTE)
    assert world.states(pull, old_head)["unit"] != "pending"


def test_a_merge_group_is_built_although_shadow_mode_has_logged_its_start(world):
    world.start({"unit": {}}, repository={"start": "bot", "merge_queue": True})
    world.jenkins.down = 503
    group = enqueue(world)
    world.restart(repositories={"org/project": {"shadow": True}})
    world.jenkins.down = False
    world.wait(2 * MINUTE)
    world.restart(repositories={"org/project": {"shadow": False}})
    world.wait(2 * MINUTE)
    assert len(builds(world, group, "unit", live=True)) == 1


def test_a_queued_build_that_was_superseded_leaves_no_red_for_the_next_pull_request(world):
    world.start({"unit": {}}, repository={"start": "bot", "approval": "outsiders"})
    first = world.open_pull()
    old_head = first.head
    world.jenkins.quiet_down()
    world.jenkins.trigger(world.path(first, "unit"))
    world.wait(MINUTE)
    world.push(first)
    world.wait(MINUTE)
    assert world.states(first, old_head) == {"unit": "error"}
    second = world.open_pull(head=old_head)
    world.wait(MINUTE)
    assert world.states(second) == {"unit": "pending"}
