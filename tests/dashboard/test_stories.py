"""The dashboard of the real bot, at work between the stand-ins."""

import re

import pytest

from tests.dashboard.sample import scrape, words


@pytest.fixture
def pull(world):
    watchdog = {"silent_for": "2m", "queued_for": "1m"}
    world.start(dashboard={"public": True}, repository={"quote_logs": True}, watchdog=watchdog)
    return world.open_pull()


def page_of(world, pull):
    return words(world.client.get(f"/pulls/org/project/{pull.number}"))


def test_a_flaky_test_from_its_command_to_the_ranking(world, pull):
    world.say(pull, "run ci [unit]")
    assert 'aria-label="unit: Queued or running"' in world.client.get("/").text
    world.wait(10)
    world.finish(pull, "unit", "FAILURE", log="FAILED tests/test_a.py::test_b - assert 1 == 2\n")
    assert 'aria-label="unit: Failed"' in world.client.get("/").text
    assert "assert 1 == 2" in page_of(world, pull)

    world.say(pull, "run ci [failed]")
    world.wait(10)
    world.finish(pull, "unit")
    assert "unit Build 2 ended SUCCESS" in page_of(world, pull)
    assert "tests/test_a.py::test_b 1 1" in words(world.client.get("/flaky"))
    assert "unit 50% pass 1 passed · 1 failed" in words(world.client.get("/jobs"))
    assert scrape(world.client)["command_latency_seconds_count"] == 2


def test_stalls_are_shown_and_counted(world, pull):
    world.hurried = False
    world.say(pull, "run ci [unit, gpu]")
    world.wait(10)
    world.jenkins.hang(world.build(pull, "unit"))
    world.jenkins.wait_for_agent(world.build(pull, "gpu"), "no GPU is free")
    world.wait(240)
    assert "gpu waiting Waiting in Jenkins: no GPU is free" in words(world.client.get("/stalls"))
    assert "stall unit Stalled, silent for 2 min" in page_of(world, pull)
    assert "unit 0% pass 0 passed · 1 failed" in words(world.client.get("/jobs"))
    metrics = scrape(world.client)
    assert metrics["stalled_jobs waiting"] == metrics["stalls_total silent"] == 1
    assert metrics["retries_total silent"] == 1


def test_a_stall_keeps_its_age_through_an_outage_and_follows_jenkins_reason(world, pull):
    world.say(pull, "run ci [gpu]")
    world.wait(10)
    wait = world.jenkins.wait_for_agent(world.build(pull, "gpu"), "no GPU is free")
    world.wait(20 * 60)
    world.jenkins.restart(downtime=40)
    wait.why = "gpu-3 is offline"
    world.wait(10 * 60)
    assert re.search("gpu-3 is offline (29|30) min ago", words(world.client.get("/stalls")))


def test_an_outage_is_shown_without_asking_either_service(world, pull):
    world.jenkins.restart(downtime=3600)
    world.say(pull, "run ci [all]")
    world.wait(120)
    asked = len(world.github.requests), len(world.jenkins.requests)
    for path in ("/", "/jobs", "/flaky", f"/pulls/org/project/{pull.number}"):
        assert "Incident 1" in words(world.client.get(path))
    assert "Held starts 3" in words(world.client.get("/stalls"))
    metrics = scrape(world.client)
    assert metrics["backlog_age_seconds starts"] == pytest.approx(120, abs=1)
    assert (metrics["backlog_size starts"], metrics["open_incidents"]) == (3, 1)
    assert metrics["github_quota_remaining org"] > 0
    assert (len(world.github.requests), len(world.jenkins.requests)) == asked
