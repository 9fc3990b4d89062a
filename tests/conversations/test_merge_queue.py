"""GitHub's merge queue: each group's commit is checked, built and reported like a pull request's head."""

import pytest

from bot.github.repository import GitHubRepository
from bot.jenkins import control
from bot.sandbox.wire import json_response
from bot.service.admin import selection
from bot.service.loop import writes
from bot.settings.merge_queue import for_merge_group
from bot.settings.schema import Repository
from bot.store import reports
from tests.conversations.queueing import (
    TEST_FAILED,
    builds,
    enqueue,
    explanations,
    finish,
    pins,
    start,
    states,
    was_ever_red,
)
from tests.world import MINUTE


@pytest.mark.parametrize("events", [["merge_group"], ["push"], ["merge_group", "push"], []])
def test_a_group_is_built_reported_and_stopped_however_the_bot_hears_of_it(world, events):
    pull = start(world, {"lint": {}, "gpu": {"needs": ["lint"]}}).open_pull()
    world.repo.hooks[0].events, world.callbacks = events, bool(events)
    group = world.github.enqueue(pull)
    world.wait(5 if events else 40)
    assert states(world, group) == {
        "lint": "pending",
        "gpu": "pending",
        "all": "pending",
        "dependencies": "success",
    }
    assert len(builds(world, group, "lint")) == 1 and builds(world, group) == []
    finish(world, group, job="lint")
    assert states(world, group)["lint"] == "success" and len(builds(world, group, live=True)) == 1
    world.github.dequeue(pull)
    world.wait(5 if events else 40)
    assert world.jenkins.builds(live=True) == [] and len(world.triggers()) == 2
    world.wait(2 * MINUTE)
    assert not was_ever_red(world, group) and explanations(world, group) == []
    assert [row for row in world.rows("work") if row.number > pull.number] == []


def test_it_is_off_until_configured(world):
    group = enqueue(world.start({"gpu": {}}))
    world.wait(2 * MINUTE)
    assert states(world, group) == {} and world.triggers() == []
    assert not any("matching-refs" in request.path for request in world.github.requests)


def test_turning_it_off_follows_a_group_to_its_end_and_takes_no_other(world):
    old = enqueue(start(world))
    world.restart(repositories={"org/project": {"merge_queue": False}})
    new = enqueue(world)
    assert len(builds(world, old, live=True)) == 1 and builds(world, new) == []
    world.github.dequeue(old.pull)
    world.wait(MINUTE)
    assert world.jenkins.builds(live=True) == []


def test_a_merged_group_leaves_its_commit_green_and_nobody_is_told(world):
    group = enqueue(start(world, {"gpu": {}, "docs": {"paths": ["docs/**"]}}))
    finish(world, group)
    assert set(states(world, group).values()) == {"success"} and len(states(world, group)) == 4
    written = len(world.repo.statuses[group.head])
    world.github.push_branch(world.repo, "master", sha=group.head)  # the branch is deleted a moment later
    world.wait(MINUTE)
    assert len(world.repo.statuses[group.head]) == written and len(world.triggers()) == 1
    assert explanations(world, group) == []
    assert not any("/90000" in request.path for request in world.github.requests)


def test_jenkins_own_build_is_adopted(world):
    group = enqueue(start(world, repository={"start": "jenkins"}, build_on_push=True))
    finish(world, group)
    assert states(world, group)["all"] == "success" and world.triggers() == []


def test_an_umbrella_is_left_to_start_the_jobs_and_is_stopped_with_them(world):
    world.jenkins.add_umbrella("ci/everything", world.repo, "ci/lint", ["ci/gpu"])
    jobs = {"lint": {}, "gpu": {"needs": ["lint"]}}
    group = enqueue(start(world, jobs, {"start": "jenkins", "umbrella": "ci/everything"}))
    world.wait(MINUTE)
    finish(world, group, job="lint")
    assert len(builds(world, group, live=True)) == 1 and world.triggers() == []
    world.github.dequeue(group.pull)
    world.wait(MINUTE)
    assert builds(world, group, live=True) == builds(world, group, "everything", live=True) == []


def test_a_group_waits_for_no_person_and_inherits_no_override(world):
    jobs = {"gpu": {}, "slow": {"optional": True, "labels": ["slow"]}}
    pull = start(world, jobs, {"approval": "outsiders", "override": ["committer"]}).open_pull()
    world.github.add_label(pull, "slow")
    world.decide(pull, "override [gpu] the runner is broken")
    assert world.status(pull, "gpu").state == "success"
    group = enqueue(world, pull)
    assert states(world, group) == {"gpu": "pending", "all": "pending", "dependencies": "success"}
    assert len(builds(world, group, live=True)) == 1


@pytest.mark.parametrize("diff_failure", [None, 500])
def test_a_stacked_group_is_judged_against_the_base_with_all_its_acceptances(world, diff_failure):
    world.github.push_branch(world.repo, "master", pins("2.0.0"))
    first = start(world, {"gpu": {"paths": ["*.txt"]}}).open_pull(files=pins("1.0.0"))
    world.decide(first, "allow downgrade [numpy]")
    world.repo.diff_failure, ahead = diff_failure, enqueue(world, first)
    group = enqueue(world, world.open_pull(files={"docs/a.md": "text"}))
    assert "Accepted" in world.status(group.pull, "dependencies", group.head).description
    assert len(builds(world, ahead, live=True)) == len(builds(world, group, live=True)) == 1
    world.github.dequeue(first)
    world.wait(10)
    rebuilt = world.github.group_of(group.pull)
    assert world.jenkins.builds(live=True) == [] and states(world, rebuilt)["all"] == "success"


def test_a_downgrade_that_only_the_queue_shows_is_found_when_the_entry_ahead_merges(world):
    world.github.push_branch(world.repo, "master", pins("1.0.0"))
    first, second = start(world).open_pull(files=pins("3.0.0")), world.open_pull(files=pins("2.0.0"))
    enqueue(world, first)
    group = enqueue(world, second)
    assert states(world, group)["dependencies"] == "success"
    world.github.merge_group(first)
    world.wait(10)
    assert states(world, group)["dependencies"] == "failure"
    assert "numpy is downgraded" in explanations(world, group)[0]


def test_queuing_again_reuses_the_branch_and_builds_the_new_commit(world):
    old = enqueue(start(world))
    finish(world, old, "FAILURE", log=TEST_FAILED)
    world.github.dequeue(old.pull, "CI_FAILURE")
    world.wait(10)
    group = enqueue(world, old.pull)
    assert group.branch == old.branch and group.head != old.head
    finish(world, group)
    assert states(world, group)["all"] == "success" and not was_ever_red(world, group)


def test_a_groups_abandoned_commit_gets_no_red(world):
    old = enqueue(start(world))
    world.github.dequeue(old.pull, "MANUAL")
    world.wait(10)
    finish(world, enqueue(world, old.pull))
    assert not was_ever_red(world, old)


def test_a_commit_that_is_queued_again_gets_a_new_try(world):
    group = enqueue(start(world))
    finish(world, group, "FAILURE", log=TEST_FAILED)
    world.github.delete_branch(world.repo, group.branch)
    world.wait(10)
    world.github.push_branch(world.repo, group.branch, sha=group.head)
    world.wait(10)
    assert states(world, group)["gpu"] == "pending" and len(builds(world, group, live=True)) == 1
    assert len(explanations(world, group)) == 1


def test_a_pull_request_with_the_groups_commit_cannot_turn_it_green(world):
    group = enqueue(start(world))
    pull = world.open_pull()
    world.push(pull, sha=group.head)
    world.say(pull, "run ci [gpu]")
    world.finish(pull, "gpu")
    assert states(world, group)["gpu"] == states(world, group)["all"] == "pending"
    finish(world, group)
    assert states(world, group)["all"] == "success"


def test_a_group_gets_no_label(world):
    finish(world, enqueue(start(world, repository={"state_labels": True, "notify_author": True})))
    assert {
        request.path.split("/")[5] for request in world.github_writes() if "/issues/" in request.path
    } == {"1"}


def test_a_webhook_may_come_before_the_api_shows_the_branch(world):
    pull = start(world).open_pull()
    world.github.fail("GET", "/matching-refs/", json_response([]), times=2)
    assert len(builds(world, enqueue(world, pull), live=True)) == 1


def test_an_unreadable_queue_stops_no_build_and_holds_no_command(world):
    group = enqueue(start(world))
    world.github.fail("GET", "/matching-refs/", 404, times=None)
    world.webhooks = False
    world.say(group.pull, "run ci [gpu]")
    world.restart().wait(2 * MINUTE)
    assert len(builds(world, group, live=True)) == 1 and world.running(group.pull) == ["gpu"]


def test_what_happened_while_the_bot_was_down_is_caught_up(world):
    old = enqueue(start(world))
    world.github.push_branch(world.repo, "master", {"hotfix": "1"})
    world.github.rebuild_queue(world.repo, "master")
    world.github.take_deliveries()
    world.restart().wait(10)
    group = world.github.group_of(old.pull)
    assert builds(world, old, live=True) == [] and len(builds(world, group, live=True)) == 1


def test_crashes_leave_one_build_and_one_explanation(world):
    pull = start(world).open_pull()
    with world.crashing(control, "_answer_to_trigger"):
        enqueue(world, pull)
    group = world.github.group_of(pull)
    world.wait(MINUTE)
    with world.crashing(GitHubRepository, "post_comment"):
        world.jenkins.finish(builds(world, group)[0], "FAILURE", log=TEST_FAILED)
        world.wait(MINUTE)
    world.wait(MINUTE)
    assert len(builds(world, group)) == len(explanations(world, group)) == 1


def test_a_crash_after_the_explanation_does_not_repeat_it(world):
    group = enqueue(start(world))
    with world.crashing(writes.PostReply, "record"):
        finish(world, group, "FAILURE", log=TEST_FAILED)
    world.wait(MINUTE)
    assert len(explanations(world, group)) == 1


def test_a_plain_job_gets_the_commit_and_a_number_of_the_groups_own(world):
    world.jenkins.add_job("ci/gpu", {"PR": "", "SHA": ""})
    job = {"type": "plain", "parameters": {"PR": "{number}", "SHA": "{commit}"}}
    group = enqueue(start(world, {"gpu": job}))
    world.say(group.pull, "run ci [gpu]")
    world.wait(MINUTE)
    ours, theirs = world.jenkins.builds("ci/gpu", live=True)
    assert ours.parameters == {"PR": "900000001", "SHA": group.head} and theirs.parameters["PR"] == "1"
    world.jenkins.finish(ours, "SUCCESS")
    world.wait(MINUTE)
    assert states(world, group)["gpu"] == "success" and world.status(group.pull, "gpu").state == "pending"


def test_a_job_that_is_added_meanwhile_is_built_too(world):
    group = enqueue(start(world))
    world.edit_jobs(lint={}).wait(10)
    assert len(builds(world, group, "lint", live=True)) == 1


def test_a_job_that_is_removed_meanwhile_ejects_nobody(world):
    group = enqueue(start(world, {"gpu": {}, "lint": {}}))
    world.edit_jobs(lint=None).wait(10)
    finish(world, group)
    assert not was_ever_red(world, group)
    assert states(world, group)["all"] == "success" and states(world, group)["lint"] == "pending"


def test_an_overall_green_that_is_turned_off_is_withdrawn_without_a_red(world):
    group = enqueue(start(world))
    finish(world, group)
    world.restart(repositories={"org/project": {"overall_context": None}}).wait(10)
    assert states(world, group)["all"] == "pending" and not was_ever_red(world, group)


def test_shadow_mode_writes_nothing(world):
    enqueue(start(world, shadow=True))
    assert world.triggers() == world.github_writes() == []
    assert any(row.kind == "shadow" and "Would start" in row.text for row in world.rows("events"))


def test_a_group_is_in_no_list_of_pull_requests_and_is_pruned_once_it_is_gone(world):
    group = enqueue(start(world, keep_history="1d"))
    finish(world, group, "FAILURE", log=TEST_FAILED)
    with world.database.read() as connection:
        listed = reports.open_pulls(connection, {world.repo.id: "org/project"}, None)
    assert [each.number for each in listed.items] == [1]
    assert selection.select_jobs(world.database, world.settings, selection.Selection(failed=True)) == []
    world.github.dequeue(group.pull)
    world.wait(2 * MINUTE)
    world.clock.now += 2 * 86400
    world.wait(2 * MINUTE)
    assert {
        row.number for table in ("pulls", "pull_jobs", "checks", "builds") for row in world.rows(table)
    } == {1}


def test_a_new_setting_holds_in_a_group_unless_it_is_left_out():
    class Later(Repository):
        title_check: bool = False

    configured = Later(name="org/project", jobs={}, title_check=True, retry_flaky=True, approval="outsiders")
    in_group = for_merge_group(configured, "gh-readonly-queue/master/pr-1-abc")
    assert in_group.title_check and in_group.retry_flaky and in_group.approval == "nobody"


def many_files(folder, count):
    return {f"{folder}/{number}.c": "" for number in range(count)}


def test_an_accepted_pull_request_with_too_many_files_to_list_passes_and_so_does_the_one_behind(world):
    large = start(world).open_pull(files=many_files("vendor", 3001))
    assert world.status(large, "dependencies").state == "error"
    world.decide(large, "allow downgrade")
    for group in (enqueue(world, large), enqueue(world)):
        assert states(world, group)["dependencies"] == "success" and not was_ever_red(world, group)


@pytest.mark.parametrize("unaccepted", ["a later push", "another large one", "a downgrade behind"])
def test_accepting_a_long_list_of_files_covers_nothing_else_in_the_queue(world, unaccepted):
    world.github.push_branch(world.repo, "master", {"z/requirements.txt": "numpy==2.0.0\n"})
    pull = start(world).open_pull(files=many_files("vendor", 3001))
    world.decide(pull, "allow downgrade")
    if unaccepted == "a later push":
        world.push(pull, {"vendor/more.c": ""})
    else:
        enqueue(world, pull)
        is_large = unaccepted == "another large one"
        files = many_files("x", 3001) if is_large else {"z/requirements.txt": "numpy==1.0.0\n"}
        pull = world.open_pull(files=files)
    assert states(world, enqueue(world, pull))["dependencies"] in ("error", "failure")


def test_pull_requests_that_are_too_many_files_only_together_pass(world):
    enqueue(start(world), world.open_pull(files=many_files("a", 1600)))
    group = enqueue(world, world.open_pull(files=many_files("b", 1600)))
    assert states(world, group)["dependencies"] == "success"
