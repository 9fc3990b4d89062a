"""GitHub's merge queue: each group's commit is checked, built and reported like a pull request's head."""

import pytest

from bot.github.repository import GitHubRepository
from bot.jenkins import control
from bot.sandbox.github.state import Requirements
from bot.sandbox.jenkins import Script
from bot.sandbox.wire import json_response
from bot.service.admin import selection
from bot.service.loop import writes
from bot.settings.merge_queue import for_merge_group
from bot.settings.schema import Repository
from bot.store import reports
from tests.world import HOUR, MINUTE

AGENT_LOST = 'hudson.remoting.ChannelClosedException: Channel "agent-7": Remote call on agent-7 failed.\n'
TEST_FAILED = "FAILED tests/test_conv.py::test_padding - AssertionError: 1 != 2\n"
GPU = "ci/jenkins/ci/gpu"


def start(world, jobs=None, repository=None, **options):
    repository = {"merge_queue": True, "overall_context": "all", **(repository or {})}
    return world.start(jobs or {"gpu": {}}, repository=repository, **options)


def enqueue(world, pull=None):
    group = world.github.enqueue(pull or world.open_pull())
    world.wait(10)
    return group


def path(group, job="gpu"):
    return f"ci/{job}/{group.branch.replace('/', '%2F')}"


def builds(world, group, job="gpu", live=False):
    return world.jenkins.builds(path(group, job), live=live)


def finish(world, group, result="SUCCESS", job="gpu", **details):
    world.jenkins.finish(world.jenkins.last_build(path(group, job)), result, **details)
    world.wait(MINUTE)


def states(world, group):
    shown = world.github.statuses(group.pull, group.head)
    return {context.rpartition("/")[2]: status.state for context, status in shown.items()}


def was_ever_red(world, group):
    return any(status.state in ("failure", "error") for status in world.repo.statuses[group.head])


def explanations(world, group):
    return [comment.body for comment in world.comments(group.pull, "queue")]


def pins(numpy):
    return {"requirements.txt": f"numpy=={numpy}\n"}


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
