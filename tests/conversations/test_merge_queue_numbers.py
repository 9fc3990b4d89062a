"""Benchmarks and outputs on the commits of GitHub's merge queue."""

import pytest

from tests.conversations import archiving
from tests.conversations.archiving import OUTPUTS, build_base, logits, open_pull, timings, with_history
from tests.conversations.queueing import builds, enqueue, explanations, finish, states, was_ever_red
from tests.world import MINUTE

QUEUE = {"merge_queue": True, "overall_context": "all"}
SLOW = timings(conv=2)


@pytest.mark.parametrize("repeats", [True, False])
def test_a_suspected_slowdown_ejects_only_once_it_is_confirmed(world, repeats):
    with_history(world, repository=QUEUE)
    group = enqueue(world)
    finish(world, group, job="perf", artifacts=SLOW)
    assert len(builds(world, group, "perf", live=True)) == 1 and not was_ever_red(world, group)
    finish(world, group, job="perf", artifacts=SLOW if repeats else timings())
    assert states(world, group)["all"] == ("failure" if repeats else "success")
    assert ["conv" in text for text in explanations(world, group)] == [True] * repeats


def test_trouble_with_the_archived_files_is_waited_out(world):
    with_history(world, repository=QUEUE)
    group = enqueue(world)
    world.jenkins.fail("GET", "/artifact/", 500, times=None)
    finish(world, group, job="perf", artifacts=timings())
    world.jenkins.clear_faults()
    world.wait(2 * MINUTE)
    assert states(world, group)["all"] == "success" and not was_ever_red(world, group)


def test_an_accepted_slowdown_carries_over_to_the_entries_behind(world):
    with_history(world, repository=QUEUE)
    pull = open_pull(world)
    for _ in range(2):
        archiving.finish(world, pull, SLOW)
    world.decide(pull, "allow slowdown")
    for group in (enqueue(world, pull), enqueue(world)):
        finish(world, group, job="perf", artifacts=SLOW)
        assert states(world, group)["all"] == "success" and not was_ever_red(world, group)


@pytest.mark.parametrize(("error", "state"), [(0.1, "success"), (0.5, "failure")])
def test_accepted_drift_carries_over_at_its_size(world, error, state):
    world.jenkins.add_multibranch("ci/perf", world.repo)
    build_base(world, "perf", logits())
    pull = open_pull(world.start({"perf": OUTPUTS}, repository={"start": "bot", **QUEUE}))
    archiving.finish(world, pull, logits(0.1))
    world.decide(pull, "allow drift")
    group = enqueue(world, pull)
    finish(world, group, job="perf", artifacts=logits(error))
    assert states(world, group)["outputs"] == states(world, group)["all"] == state
