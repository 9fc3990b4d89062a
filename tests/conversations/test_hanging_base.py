"""A base branch whose builds run out of time, which Jenkins marks as aborted."""

import pytest

from bot.sandbox.jenkins import causes
from tests.conversations.blame import GPU, on_master, open_failures, ran, said, started
from tests.world import MINUTE

WAITING = "Still waiting to schedule task\nWaiting for next available executor\n"
WORKING = "Running on agent-1 in /work\n+ make test\n"


def merge(world):
    world.github.merge(world.open_pull("merger"))


def time_out(world, build=None, log=WORKING):
    build = build or world.jenkins.start_build("ci/gpu/master")
    world.wait(5)
    world.jenkins.write_log(build, log)
    world.jenkins.time_out(build)
    world.wait(2 * MINUTE)
    assert build.result == "ABORTED"


def test_a_hang_is_confirmed_announced_frozen_and_repaired(world, alerts):
    freezing = {"overall_context": "all", "freeze_on_broken_base": True, "notify_culprit": True}
    on_master(world.start(GPU, repository=freezing, alerts={"webhook_url": alerts.url}))
    green = ran(world)
    assert world.github.statuses(green)["all"].state == "success"
    merge(world)
    time_out(world)
    assert [each.confirmed for each in open_failures(world)] == [False] and alerts.texts == []
    time_out(world, log=WAITING + WORKING)
    (text,) = alerts.texts
    assert "is broken in gpu" in text and "ran out of time" in text
    assert open_failures(world)[0].culprit is None  # nothing but its time ties it to the change
    assert "Frozen" in world.github.statuses(green)["all"].description
    merge(world)
    on_master(world)
    assert "is repaired" in alerts.texts[1] and world.github.statuses(green)["all"].state == "success"


def test_a_pull_request_that_hangs_too_is_told_but_not_excused(world):
    on_master(world.start(GPU))
    merge(world)
    time_out(world)
    pull = started(world)
    time_out(world, world.build(pull, "gpu"))
    assert "of master at the merged commit ran out of time too" in world.summary(pull).body
    assert "also fails" not in said(world, pull)


def test_the_length_of_the_silence_makes_no_other_failure(world):
    on_master(world.start(GPU))
    merge(world)
    for minute in (20, 40):
        stop = f"[2026-01-01T10:{minute}:00.000Z] Cancelling nested steps due to timeout\n"
        time_out(world, log=f"[2026-01-01T10:00:00.000Z] + make test\n{stop}")
    assert [each.confirmed for each in open_failures(world)] == [True]


@pytest.mark.parametrize("ending", ["aborted", "superseded", "waiting", "one branch waiting"])
def test_other_endings_neither_break_nor_repair(world, ending):
    def end_a_build():
        build = world.jenkins.start_build("ci/gpu/master")
        world.wait(5)
        if "waiting" in ending:
            time_out(world, build, WORKING + WAITING if ending == "waiting" else WAITING * 2 + WORKING)
            return
        world.jenkins.time_out(build, caught=True)
        if ending == "aborted":
            world.jenkins.abort(build)
        else:
            world.jenkins.interrupt(build, causes.superseded_by(build), "NOT_BUILT")
        world.wait(2 * MINUTE)

    on_master(world.start(GPU))
    merge(world)
    end_a_build()
    assert open_failures(world) == []
    time_out(world)
    end_a_build()
    assert [each.confirmed for each in open_failures(world)] == [False]
