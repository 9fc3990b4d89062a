"""Who starts builds after a push, and living beside an umbrella pipeline."""

import pytest

from bot.sandbox.jenkins import Script
from tests.world import HOUR, MINUTE

GATED = {"lint": {}, "unit": {"needs": ["lint"]}, "gpu": {"needs": ["lint"]}}


def test_the_bot_starts_each_job_when_its_needs_are_green(world):
    pull = world.start(GATED, repository={"start": "bot"}).open_pull()
    assert world.running(pull) == ["lint"]
    world.finish(pull, "lint")
    assert world.running(pull) == ["gpu", "unit"]
    assert world.states(pull) == {"lint": "success", "unit": "pending", "gpu": "pending"}


def test_a_red_need_holds_the_others_but_a_command_does_not_wait(world):
    pull = world.start(GATED, repository={"start": "bot"}).open_pull()
    world.finish(pull, "lint", "FAILURE")
    world.wait(30 * MINUTE)
    held = world.status(pull, "gpu")
    assert (held.state, held.description) == ("pending", "Held: needs lint, which did not pass")
    world.say(pull, "run ci [gpu]")
    assert world.running(pull) == ["gpu"]


def test_where_jenkins_starts_builds_the_bot_starts_none(world):
    pull = world.start(build_on_push=True, repository={"start": "jenkins"}).open_pull()
    world.wait(30 * MINUTE)
    assert world.running(pull) == ["gpu", "lint", "unit"] and world.triggers() == []


def test_in_comment_mode_nobody_starts_them(world):
    pull = world.start().open_pull()
    world.push(pull)
    world.wait(30 * MINUTE)
    assert world.triggers() == [] and world.states(pull) == {}


def test_drafts_can_be_left_out(world):
    pull = world.start(repository={"start": "bot", "drafts": False}).open_pull(draft=True)
    world.wait(10 * MINUTE)
    assert world.triggers() == []
    world.github.mark_ready(pull)
    world.settle()
    assert world.running(pull) == ["gpu", "lint", "unit"]


def test_a_push_stops_the_older_commits_builds(world):
    pull = world.start(repository={"start": "bot"}).open_pull()
    world.wait(MINUTE)
    old, new = pull.head, world.push(pull)
    world.wait(MINUTE)
    assert [build.head for build in world.jenkins.builds(live=True)] == [new] * 3
    assert set(world.states(pull, old).values()) == {"error"}


def test_closing_stops_everything_and_reopening_starts_afresh(world):
    world.start(repository={"start": "bot"})
    pull = world.github.open_pull(world.repo)
    world.jenkins.hold("ci/gpu")
    world.wait(MINUTE)
    world.github.close(pull)
    world.wait(10 * MINUTE)
    assert world.running(pull) == [] and world.jenkins.queued() == []
    world.jenkins.release("ci/gpu")
    world.github.reopen(pull)
    world.wait(MINUTE)
    assert world.running(pull) == ["gpu", "lint", "unit"]


def test_two_pull_requests_from_one_branch_name_keep_apart(world):
    first = world.start().open_pull()
    world.say(first, "run ci [lint]")
    world.finish(first, "lint")
    world.github.close(first)
    second = world.github.open_pull(world.repo)
    second.head_ref = first.head_ref
    world.settle()
    assert world.summary(second) and world.states(second) == {}


@pytest.fixture
def under_umbrella(world):
    script = Script(post_statuses=True, cleanup=2)
    world.start(GATED, script=script, repository={"start": "jenkins", "umbrella": "ci/all"})
    world.jenkins.add_umbrella("ci/all", world.repo, "ci/lint", ["ci/unit", "ci/gpu"])
    pull = world.open_pull()
    world.wait(2 * MINUTE)
    assert world.running(pull) == ["all", "lint"]
    return pull


def assert_settled(world):
    activity = len(world.jenkins.history), len(world.github_writes())
    world.wait(20 * MINUTE)
    assert (len(world.jenkins.history), len(world.github_writes())) == activity


def test_the_umbrella_is_watched_but_never_reported_or_helped(world, under_umbrella):
    pull = under_umbrella
    world.wait(15 * MINUTE)
    world.finish(pull, "lint")
    assert world.running(pull) == ["gpu", "unit"] and world.triggers() == []
    assert world.states(pull) == {"lint": "success", "unit": "pending", "gpu": "pending"}
    assert_settled(world)


def test_a_push_under_the_umbrella(world, under_umbrella):
    head = world.push(under_umbrella)
    world.wait(2 * MINUTE)
    assert world.running(under_umbrella) == ["all", "lint"]
    assert {build.head for build in world.jenkins.builds(live=True)} == {head}
    assert_settled(world)


def test_two_umbrellas_on_one_head_do_not_take_turns_to_restart_its_job(world, under_umbrella):
    world.hurried = False
    pull = under_umbrella
    first = world.build(pull, "lint")
    world.jenkins.start_build(world.path(pull, "all"))
    world.wait(5 * MINUTE)
    assert world.running(pull) == ["all", "lint"] and world.builds(pull, "lint") == [first]
    assert_settled(world)


def test_a_cancel_under_the_umbrella(world, under_umbrella):
    world.say(under_umbrella, "cancel ci [all]")
    world.wait(2 * MINUTE)
    assert_settled(world)
    assert world.running(under_umbrella) == []


def test_run_all_under_the_umbrella(world, under_umbrella):
    pull = under_umbrella
    world.say(pull, "run ci [all]")
    world.wait(MINUTE)
    world.finish(pull, "lint")
    world.wait(2 * MINUTE)
    assert world.running(pull) == ["gpu", "unit"]
    assert world.states(pull) == {"lint": "success", "unit": "pending", "gpu": "pending"}
    assert_settled(world)
    world.jenkins.finish(world.builds(pull, "gpu", live=True)[0])
    world.wait(HOUR)
    assert world.states(pull)["gpu"] == "success"
