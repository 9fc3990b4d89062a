"""A red base branch, and the failures that pull requests inherit from it."""

import pytest

from tests.conversations.blame import (
    GPU,
    end,
    failed_tests,
    on_master,
    open_failures,
    ran,
    rerun,
    said,
    started,
)
from tests.world import MINUTE

BROKEN = failed_tests("test_a")


def land(world):
    pull = world.open_pull("merger")
    world.github.merge(pull)
    return pull


def test_a_failure_is_judged_again_when_the_merged_commit_has_been_built(world):
    on_master(world.start(GPU))
    land(world)
    master = world.jenkins.start_build("ci/gpu/master")
    pull = ran(world, BROKEN)
    assert "has not ended" in world.summary(pull).body and "master" not in said(world, pull)
    land(world)
    world.jenkins.start_build("ci/gpu/master")  # so that it is no longer the newest
    world.wait(MINUTE)
    end(world, master, BROKEN)
    world.wait(MINUTE)
    assert "also fails on master" in said(world, pull) and world.states(pull) == {"gpu": "failure"}
    body = world.summary(pull).body
    assert "/job/master/2/" in body and "Wait for master" in body and "Re-run it" not in body


def test_a_pass_after_the_repair_is_no_flake(world):
    world.start(GPU)
    pulls = [ran(world, BROKEN, author) for author in ("ann", "bob")]
    land(world)
    for pull in pulls:
        rerun(world, pull)
    assert not any(row.flaky for row in world.rows("builds"))
    assert "flak" not in world.summary(ran(world, BROKEN, "cy")).body


def test_a_failure_of_its_own_beside_an_inherited_one(world):
    on_master(world.start(GPU, repository={"retry_after_base_fix": True}), BROKEN)
    pull = ran(world, failed_tests("test_a", "test_own"))
    body = world.summary(pull).body
    assert "also fails" not in body + said(world, pull)
    assert "test_own` is new" in body and "test_a` is broken on master too" in body
    land(world)
    on_master(world)
    assert len(world.triggers()) == 1


def test_a_later_break_is_no_excuse(world):
    on_master(world.start(GPU))
    pull = started(world)
    land(world)
    on_master(world, BROKEN)
    end(world, world.build(pull, "gpu"), BROKEN)
    assert "master" not in said(world, pull) and "merged commit passed" in world.summary(pull).body


def test_one_alert_for_a_break_and_one_for_the_repair(world, alerts):
    world.start({"gpu": {}, "unit": {}}, alerts={"webhook_url": alerts.url})
    good, _ = (on_master(world, job=job).head for job in ("gpu", "unit"))
    merged = [land(world), land(world)]
    bad, _ = (on_master(world, BROKEN, job).head for job in ("gpu", "unit"))
    land(world)
    on_master(world, BROKEN)
    world.restart().wait(MINUTE)
    (text,) = alerts.texts
    assert f"is broken in gpu, unit since {good[:7]}..{bad[:7]}" in text
    assert f"Suspects: #{merged[1].number} by merger, #{merged[0].number} by merger." in text
    assert "test_a" in text
    land(world)
    on_master(world)
    assert len(alerts.texts) == 1 and [each.job for each in open_failures(world)] == ["unit"]
    on_master(world, job="unit")
    assert len(alerts.texts) == 2 and "is repaired" in alerts.texts[1] and open_failures(world) == []


def test_the_repair_earns_one_run_apart_from_the_retries(world):
    world.start(GPU, repository={"retry_after_base_fix": True}, watchdog={"retries": 0})
    on_master(world, BROKEN)
    pull = ran(world, BROKEN)
    for _ in range(2):
        land(world)
        on_master(world)
        assert len(world.triggers()) == 2 and world.states(pull)["gpu"] != "success"
        if world.running(pull):
            assert "after the base's repair" in said(world, pull)
            on_master(world, BROKEN)
            end(world, world.build(pull, "gpu"), BROKEN)


@pytest.mark.both_databases
def test_the_repair_starts_nothing_unless_configured(world):
    on_master(world.start(GPU), BROKEN)
    pull = ran(world, BROKEN)
    land(world)
    on_master(world)
    assert len(world.triggers()) == 1 and "with the repair" in world.summary(pull).body


def test_a_quiet_base_costs_no_request_of_its_own(world):
    on_master(world.start(GPU), BROKEN)
    world.jenkins.start_build("ci/gpu/master")
    world.wait(MINUTE)
    world.jenkins.requests.clear()
    world.wait(10 * MINUTE)
    assert not any("/master" in request.path for request in world.jenkins.requests)
