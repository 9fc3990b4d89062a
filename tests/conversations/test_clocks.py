"""Clocks that differ or step, and which base branch a build counts for."""

import pytest

from bot.sandbox.jenkins import Script
from bot.service import worker
from bot.service.dispatcher import LANES
from bot.store import work
from bot.store.encoding import MEMORY
from tests.world import HOUR, MINUTE

LIMITS = {"silent_for": "5m", "queued_for": "20m"}


def running(world, job=None, script=None, **config):
    world.hurried = False
    pull = world.start({"gpu": job or {}}, script=script, watchdog=LIMITS, **config).open_pull()
    world.say(pull, "run ci [gpu]")
    world.wait(MINUTE)
    return pull, world.build(pull, "gpu")


def attempts(world, job):
    (row,) = world.rows("pulls")
    return MEMORY.load(row.memory).job(job).attempts


@pytest.mark.parametrize("skew", [20, -20])
@pytest.mark.parametrize(("order", "green"), [("build first", False), ("base first", True)])
def test_the_revision_says_which_base_a_build_counts_for(world, skew, order, green):
    world.jenkins.clock_skew = skew
    pull = world.start({"gpu": {}}).open_pull()
    steps = [
        lambda: world.jenkins.finish(world.jenkins.start_build(world.path(pull, "gpu"))),
        lambda: world.github.change_base(pull, "v1.x"),
    ]
    for step in steps if order == "build first" else reversed(steps):
        step()
        world.clock.now += 5
    world.wait(MINUTE)
    assert (world.states(pull).get("gpu") == "success") == green


def test_a_build_against_a_base_that_the_bot_never_saw_does_not_count(world):
    pull = world.start({"gpu": {}}).open_pull()
    world.webhooks = False
    world.github.change_base(pull, "v1.x")
    world.clock.now += 6
    world.jenkins.finish(world.jenkins.start_build(world.path(pull, "gpu")))
    world.github.change_base(pull, "master")
    world.wait(MINUTE)
    assert world.states(pull) == {}


@pytest.mark.parametrize("merge", [True, False])
def test_an_attempt_remembers_its_base(world, merge):
    world.jenkins.add_multibranch("ci/gpu", world.repo).merge = merge
    _, build = running(world)
    (attempt,) = attempts(world, "gpu")
    assert (attempt.base, attempt.base_commit) == ("master", build.target if merge else "")


@pytest.mark.parametrize("skew", [HOUR, -HOUR])
def test_only_builds_since_the_bot_came_are_reported(world, skew):
    world.jenkins.clock_skew = skew
    old, new = (world.github.open_pull(world.repo) for _ in range(2))
    world.jenkins.add_multibranch("ci/gpu", world.repo)
    world.jenkins.finish(world.jenkins.start_build(world.path(old, "gpu")))
    world.start({"gpu": {}})
    world.jenkins.finish(world.jenkins.start_build(world.path(new, "gpu")))
    world.say(old, "status")
    world.wait(MINUTE)
    assert (world.states(old), world.states(new)) == ({}, {"gpu": "success"})


@pytest.mark.parametrize("skew", [HOUR, -HOUR])
def test_waits_and_run_time_do_not_depend_on_jenkins_clock(world, skew):
    world.jenkins.clock_skew = skew
    pull = world.start({"gpu": {"timeout": "10m"}, "lint": {}}, watchdog={"queued_for": "3m"}).open_pull()
    world.jenkins.hold("ci/lint")
    world.say(pull, "run ci [all]")
    world.wait(2 * MINUTE)
    assert [world.status(pull, job).description for job in ("gpu", "lint")] == ["Running", "Queued"]
    world.wait(2 * MINUTE)
    assert "waiting over" in world.status(pull, "lint").description


def step_the_bots_clock(world, seconds, monkeypatch):
    """GitHub's and Jenkins' clocks go on as before."""
    world.database.clock._source = lambda: world.clock.now + seconds
    real = type(world.database)
    monkeypatch.setattr("tests.world.QuickDatabase", lambda url, clock: real(url, lambda: clock() + seconds))


def live_through(world, seconds):
    """As `world.wait`, but asking the bot what time it is."""
    for _ in range(seconds // 10):
        world.clock.now += 10
        world.deliver_all()
        for lane in LANES:
            with world.database.write() as connection:
                leases = work.claim(connection, lane.kinds, lane.priority, 9, world.bot.now())
            for lease in leases:
                worker.perform(world.bot, lease)


def test_a_step_forward_makes_no_build_overdue_or_silent(world, monkeypatch):
    _, build = running(world, {"timeout": "6m"}, Script(log_every=4 * MINUTE))
    step_the_bots_clock(world, 2 * HOUR, monkeypatch)
    live_through(world, 2 * MINUTE)
    assert build.signals == []
    live_through(world, 4 * MINUTE)
    assert build.signals == ["stop"]


@pytest.mark.parametrize("restart", [False, True])
def test_the_bot_goes_on_after_a_step_back(world, monkeypatch, restart):
    pull, build = running(world)
    before = world.restart().bot.now()
    step_the_bots_clock(world, -2 * HOUR, monkeypatch)
    if restart:
        monkeypatch.setattr(world, "settle", lambda: None)
        world.restart()
    world.jenkins.finish(build)
    live_through(world, MINUTE)
    assert world.states(pull) == {"gpu": "success"} and world.bot.now() > before
