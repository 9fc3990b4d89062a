"""A green rests on the base branch that the pull request will really be merged into."""

import pytest

from bot.sandbox.github import Submodule
from tests.conversations.test_dependencies import pins
from tests.world import MINUTE

GATE = {"start": "bot", "overall_context": "ci/all"}
JOBS = {"lint": {}, "unit": {"branches": ["master"]}}
PARAMETERS = {"PULL": "{number}", "SHA": "{commit}"}


def open_layer(world, below=None):
    layer = world.github.push_branch(world.repo, "layer", below or {"src/below.c": ""})
    pull = world.open_pull(base="layer")
    world.wait(MINUTE)
    return pull, layer


@pytest.mark.parametrize("announced", [True, False])
def test_a_layer_of_a_stack_gets_the_jobs_of_the_stacks_base(world, announced):
    world.start(JOBS, repository=GATE)
    pull, _ = open_layer(world)
    world.finish(pull, "lint")
    assert world.states(pull) == {"lint": "success", "all": "success"}
    world.webhooks = announced
    world.github.stack(pull, "master")
    world.wait(MINUTE)
    assert world.states(pull) == {"lint": "pending", "unit": "pending", "all": "pending"}
    world.finish(pull, "lint")
    world.finish(pull, "unit")
    assert world.states(pull) == {"lint": "success", "unit": "success", "all": "success"}
    assert len(world.builds(pull, "unit")) == 1


def test_a_layer_that_moves_onto_the_stacks_base_is_found_without_its_webhook(world):
    world.start({"lint": {}}, repository=GATE)
    pull, _ = open_layer(world)
    world.github.stack(pull, "master")
    world.wait(MINUTE)
    world.finish(pull, "lint")
    for _ in range(3):  # the sweep also looks at each pull request in turn, the longest unchecked first
        world.open_pull(draft=True)
    world.wait(MINUTE)
    world.say(pull, "status")
    world.wait(2)
    world.webhooks = False
    world.github.change_base(pull, "master")
    world.wait(world.settings.watchdog.interval + 2)
    assert world.states(pull) == {"lint": "pending", "all": "pending"}


def test_a_layer_is_judged_with_what_the_layers_below_it_change(world):
    world.github.push_branch(world.repo, "master", pins("1.26.4"))
    world.start({"lint": {"paths": ["lib/**"]}}, repository=GATE)
    pull, _ = open_layer(world, pins("1.24.0") | {"lib/a.c": ""})
    assert world.states(pull)["all"] == "success"
    world.github.stack(pull, "master")
    world.wait(MINUTE)
    assert world.status(pull, "dependencies").state == "failure" and world.running(pull) == ["lint"]


def test_a_layers_green_is_not_stale_because_it_merged_the_layer_below(world):
    world.start({"lint": {}}, repository=GATE | {"stale_after": "10m"})
    pull, _ = open_layer(world)
    world.github.stack(pull, "master")
    world.wait(MINUTE)
    world.finish(pull, "lint")
    world.wait(12 * MINUTE)
    assert world.states(pull)["lint"] == "success"


@pytest.mark.parametrize("looked_at", [False, True])
def test_an_older_pull_request_does_not_borrow_the_greens_of_another_base(world, looked_at):
    world.github.push_branch(world.repo, "master", pins("1.24.0"))
    old = world.github.open_pull(world.repo, "author", files=pins("1.25.0"), base="release")
    world.github.push_branch(world.repo, "release", pins("1.26.4"))
    world.start({"lint": {}}, repository=GATE)
    if looked_at:
        world.say(old, "status")
    new = world.open_pull(head=old.head)
    world.finish(new, "lint")
    assert "success" not in {status.state for status in world.repo.statuses[old.head]}
    assert "pull request 1" in world.status(old, "lint").description and world.running(old) == []
    world.github.close(old)
    world.wait(MINUTE)
    assert world.states(new) == {"lint": "success", "all": "success"}


@pytest.mark.parametrize("leaves_by", ["closing", "a push"])
@pytest.mark.parametrize("has_passed", [False, True])
def test_an_older_pull_request_gets_no_green_when_the_newer_one_has_left(world, leaves_by, has_passed):
    old = world.github.open_pull(world.repo, "author", base="release")
    new = world.start({"lint": {}}, repository={"start": "bot"}).open_pull(head=old.head)
    if has_passed:
        world.finish(new, "lint")
    if leaves_by == "closing":
        world.github.close(new)
    else:
        world.github.push(new)
    world.wait(MINUTE)
    world.say(new, "status")
    assert "success" not in {each.state for each in world.repo.statuses[old.head] if "lint" in each.context}
    url = f"{world.jenkins.url.rstrip('/')}/job/ci/job/lint/job/PR-{new.number}/1/"
    world.github.set_status(world.repo, old.head, "ci/jenkins/ci/lint", "success", "Passed", url)
    world.wait(MINUTE)
    assert world.states(old) == {"lint": "pending"}


def test_an_older_pull_request_with_the_same_base_holds_up_nothing(world):
    old = world.github.open_pull(world.repo, "author")
    new = world.start({"lint": {}}, repository=GATE).open_pull(head=old.head)
    world.finish(new, "lint")
    assert world.states(new) == {"lint": "success", "all": "success"}


@pytest.mark.parametrize(("paths", "runs"), [("3rdparty/tvm/**", True), ("**/*.cu", True), ("src/**", False)])
def test_a_submodule_that_moves_concerns_the_jobs_for_its_files(world, paths, runs):
    world.github.push_branch(world.repo, "master", {"3rdparty/tvm": Submodule("1" * 40)})
    world.start({"unit": {"paths": [paths]}}, repository={"start": "bot"}, dependencies={"enabled": False})
    pull = world.open_pull(files={"3rdparty/tvm": Submodule("2" * 40)})
    assert world.running(pull) == ["unit"] * runs


def test_a_move_of_the_base_is_found_within_an_interval_without_its_webhook(world):
    world.github.push_branch(world.repo, "master", pins("1.24.0"))
    pull = world.start().open_pull(files=pins("1.25.0"))
    world.wait(MINUTE)
    world.webhooks = False
    world.github.push_branch(world.repo, "master", pins("1.26.4"))
    world.wait(world.settings.watchdog.interval + 2)
    assert world.status(pull, "dependencies").state == "failure"


def start_plain(world):
    world.jenkins.add_job("ci/plain", dict.fromkeys(PARAMETERS, ""))
    world.start({"plain": {"type": "plain", "parameters": PARAMETERS}}, repository={"start": "jenkins"})
    world.webhooks = False


def build_plain(world, pull):
    world.jenkins.finish(world.jenkins.start_build("ci/plain", {"PULL": str(pull.number), "SHA": pull.head}))
    world.clock.now += 5


@pytest.mark.parametrize("change", ["before the first look", "undone before the next"])
def test_a_plain_build_that_names_no_base_does_not_count_across_an_unseen_change(world, change):
    start_plain(world)
    pull = world.github.open_pull(world.repo, "author")
    if change == "undone before the next":
        world.wait(MINUTE)
        world.github.change_base(pull, "v1.x")
    build_plain(world, pull)
    world.github.change_base(pull, "v1.x" if change == "before the first look" else "master")
    world.wait(2 * MINUTE)
    assert world.states(pull) == {"plain": "pending"}
    world.wait(5 * MINUTE)
    world.jenkins.finish(world.jenkins.last_build("ci/plain"))
    world.wait(MINUTE)
    assert world.states(pull) == {"plain": "success"} and len(world.triggers()) == 1


def test_a_plain_build_that_names_no_base_counts_if_it_began_after_the_change(world):
    start_plain(world)
    pull = world.github.open_pull(world.repo, "author")
    world.github.change_base(pull, "v1.x")
    world.clock.now += 2 * MINUTE
    build_plain(world, pull)
    world.wait(MINUTE)
    assert world.states(pull) == {"plain": "success"} and world.triggers() == []


def test_a_queued_build_that_was_cancelled_just_before_a_new_base_is_no_result_for_it(world):
    world.start({"lint": {}}, repository={"start": "bot"})
    world.jenkins.quiet_down()
    pull = world.open_pull()
    world.wait(10)
    (item,) = world.jenkins.queued()
    world.jenkins.cancel(item)
    world.jenkins.quiet_down(False)
    world.github.change_base(pull, "v2")
    world.wait(60)
    assert world.running(pull) == ["lint"] and world.states(pull) == {"lint": "pending"}
