"""A wait for an agent inside a build is queue time, and neither run time nor build hours."""

import re

import pytest

from bot.store import history, usage
from tests.conversations.blame import GPU, end, failed_tests, on_master, rerun, started
from tests.dashboard.sample import words
from tests.world import HOUR, MINUTE

INTERVAL = 60


@pytest.fixture(autouse=True)
def public(world):
    world.start(GPU, dashboard={"public": True}, watchdog={"interval": f"{INTERVAL}s"})


def wait_and_run(world, build, waits=10 * MINUTE, **options):
    world.jenkins.wait_for_agent(build, **options)
    world.wait(waits)
    world.jenkins.resume(build)
    world.wait(5 * MINUTE)


def minutes_of_usage(world):
    with world.database.read() as connection:
        return 60 * sum(cost.hours for cost in usage.costs(connection, {world.repo.id: "org/project"}, 0))


@pytest.mark.both_databases
def test_a_job_that_waited_an_hour_and_ran_five_minutes(world):
    pull = started(world)
    world.wait(10)
    build = world.build(pull, "gpu")
    wait_and_run(world, build, HOUR)
    end(world, build)
    page = words(world.client.get("/jobs"))
    assert re.search("Duration median [345] min", page) and re.search("Queue time median (59 min|1 h)", page)
    assert minutes_of_usage(world) == pytest.approx(5, abs=1.5)
    assert re.match("Passed in [345] min.*, and waited (59 min|1 h)", world.status(pull, "gpu").description)


@pytest.mark.parametrize("skew", [HOUR, -HOUR])
def test_waits_add_up_whatever_jenkins_clock_says(world, skew):
    world.jenkins.clock_skew = skew
    pull = started(world)
    world.wait(10)
    build = world.build(pull, "gpu")
    wait_and_run(world, build)
    wait_and_run(world, build)
    end(world, build)
    assert minutes_of_usage(world) == pytest.approx(10, abs=3)


def test_a_build_runs_while_one_of_its_parallel_branches_has_an_agent(world):
    pull = started(world)
    world.wait(10)
    build = world.build(pull, "gpu")
    wait_and_run(world, build, 20 * MINUTE, keeps_logging=True)
    end(world, build)
    assert minutes_of_usage(world) >= 25 - 5 * INTERVAL / 60


def test_a_wait_that_began_while_the_bot_was_down_has_its_whole_age(world):
    pull = started(world)
    world.wait(10)
    world.jenkins.wait_for_agent(world.build(pull, "gpu"), "no GPU is free")
    world.clock.now += HOUR
    world.wait(35 * MINUTE)
    page = words(world.client.get("/stalls"))
    assert re.search("Began 1 h 3[45] min ago .* no GPU is free 1 h 3[45] min ago", page)


@pytest.mark.both_databases
def test_a_flake_costs_only_the_time_that_its_build_ran(world):
    on_master(world)
    pull = started(world)
    world.wait(10)
    for build in (world.build(pull, "gpu"), world.jenkins.start_build("ci/gpu/master")):
        wait_and_run(world, build)
        end(world, build, failed_tests("test_conv"))
        world.wait(INTERVAL)
    on_master(world)
    rerun(world, pull)
    world.wait(2 * INTERVAL)
    names = {world.repo.id: "org/project"}
    with world.database.read() as connection:
        (test,) = history.flaky_tests(connection, names, 0, None, now=world.clock.now)
        (job,) = history.flaky_jobs(connection, names, 0, None)
    assert test.flakes == 2 and test.hours == job.hours
    waited = [row.waited_for for row in world.rows("builds") if row.result == "FAILURE"]
    ran = sum(row.duration for row in world.rows("builds") if row.result == "FAILURE") - sum(waited)
    assert waited == pytest.approx([10 * MINUTE] * 2, abs=1.5 * INTERVAL)
    assert test.hours == pytest.approx(ran / HOUR)
    assert f"ran for {test.hours:.1f} h" in words(world.client.get(f"/tests/org/project?test={test.name}"))


def test_a_lost_build_is_listed_until_jenkins_shows_it_again(world):
    pull = started(world)
    world.wait(2 * MINUTE)
    lost = world.build(pull, "gpu")
    world.jenkins.vanish(lost)
    world.wait(6 * INTERVAL)  # two to be sure of it, and up to three more until the re-run
    assert "#1 gpu lost Lost after" in words(world.client.get("/builds?cause=lost"))
    assert "gpu 0% pass 0 passed · 1 failed" in words(world.client.get("/jobs"))
    lost.result = "SUCCESS"
    lost.job.builds = {lost.number: lost} | lost.job.builds
    end(world, world.build(pull, "gpu"))
    assert "gpu 100% pass 2 passed · 0 failed" in words(world.client.get("/jobs"))
