"""Files that Jenkins does not show are doubt, and never evidence that nothing has changed."""

import pytest

from tests.conversations import queueing
from tests.conversations.archiving import (
    BENCHMARKS,
    OUTPUTS,
    build_base,
    comment,
    finish,
    logits,
    move_base,
    open_pull,
    shown,
    timings,
    with_history,
)
from tests.world import HOUR, MINUTE

STRICT = {"benchmarks": {"files": "bench/*.json", "confirm": 0}}
QUEUE = {"merge_queue": True, "overall_context": "all"}
WRONG = logits(4)
EXTRA = "out/extra.npy"


def start(world, *base_artifacts, job=OUTPUTS, **repository):
    """Returns the base's builds, which ended before the bot came."""
    world.jenkins.add_multibranch("ci/perf", world.repo)
    builds = [build_base(world, "perf", artifacts) for artifacts in base_artifacts]
    world.start({"perf": job}, repository={"start": "bot", **repository})
    return builds


def outputs(world, pull):
    return shown(world, pull, "outputs")


def was_ever_green(world, pull, context):
    return any((each.context, each.state) == (context, "success") for each in world.repo.statuses[pull.head])


@pytest.mark.parametrize("loss", ["discard_artifacts", "vanish"])
@pytest.mark.parametrize(
    ("job", "check", "noun"), [(OUTPUTS, "outputs", "drift"), (STRICT, "benchmarks", "slowdown")]
)
def test_a_base_whose_files_are_gone_is_an_error_that_can_be_accepted_for_one_head(
    world, loss, job, check, noun
):
    world.jenkins.add_multibranch("ci/perf", world.repo)
    getattr(world.jenkins, loss)(build_base(world, "perf", logits() | timings()))
    pull = open_pull(world.start({"perf": job}, repository={"start": "bot", **QUEUE}))
    finish(world, pull, WRONG | timings(conv=3))
    world.wait(4 * MINUTE)
    assert shown(world, pull, check) == "error: Cannot judge perf: results of master are missing"
    assert not was_ever_green(world, pull, check) and "has results to compare" in comment(world, pull)

    world.decide(pull, f"allow {noun}")
    assert shown(world, pull, check) == "success: Accepted by committer: perf"
    group = queueing.enqueue(world, pull)
    queueing.finish(world, group, job="perf", artifacts=WRONG | timings(conv=3))
    world.wait(10 * MINUTE)
    assert queueing.states(world, group)[check] == "success" and not queueing.was_ever_red(world, group)

    world.github.dequeue(pull)
    world.push(pull)
    world.wait(10)
    finish(world, pull, WRONG | timings(conv=3))
    assert shown(world, pull, check).startswith("error")


@pytest.mark.parametrize("route", ["/job/master/1/artifact/", "/job/master/1/api/", "/job/master/api/"])
def test_one_404_is_asked_again(world, route):
    start(world, logits())
    pull = open_pull(world)
    world.jenkins.fail("GET", route, 404, times=None)
    finish(world, pull, WRONG)
    assert outputs(world, pull).startswith("pending: Asking Jenkins again")
    world.jenkins.clear_faults()
    world.wait(MINUTE)
    assert outputs(world, pull).startswith("failure") and not was_ever_green(world, pull, "outputs")


@pytest.mark.parametrize("kept", [0, 3])
def test_the_nearest_build_with_files_is_used_and_named(world, kept):
    builds = start(world, logits(), logits(), logits())
    pull = open_pull(world)
    builds += [build_base(world, "perf", logits()) for _ in range(2)]
    for build in builds[:3] if kept else builds[1:4]:
        world.jenkins.discard_artifacts(build)
    finish(world, pull, WRONG)
    world.wait(4 * MINUTE)
    used = builds[kept].head[:7]
    assert outputs(world, pull).startswith("failure")
    assert f"against {'the later ' * bool(kept)}{used}, since {builds[2].head[:7]} has no" in outputs(
        world, pull
    )
    assert f"[{used}](" in comment(world, pull)

    second = open_pull(world)  # what is known to be gone delays nobody again
    finish(world, second, logits())
    assert outputs(world, second).startswith("success")


def test_only_what_the_base_never_had_is_new(world):
    start(world, {"log.txt": "no outputs yet"})
    first = open_pull(world)
    finish(world, first, logits())
    assert outputs(world, first) == "success: Nothing to compare with: 1 new"

    build_base(world, "perf", logits() | logits(name=EXTRA))
    build_base(world, "perf", logits())
    second = open_pull(world)
    finish(world, second, logits() | logits(4, EXTRA))
    assert outputs(world, second).startswith("failure") and "partly against" in outputs(world, second)


def test_a_file_that_only_a_lost_build_may_have_had_is_not_new(world):
    _, latest = start(world, logits(), logits() | logits(name=EXTRA))
    world.jenkins.vanish(latest)
    pull = open_pull(world)
    finish(world, pull, logits() | logits(4, EXTRA))
    assert outputs(world, pull).startswith("error") and EXTRA in comment(world, pull)


def test_a_damaged_file_of_the_base_is_taken_from_the_nearest_build(world):
    start(world, logits(), {"out/logits.npy": b"\x93NUMPY"})
    pull = open_pull(world)
    finish(world, pull, WRONG)
    assert outputs(world, pull).startswith("failure") and "Passed over" in comment(world, pull)


def test_a_failing_store_drops_no_base_build_from_history(world):
    world.jenkins.artifact_store_down = True
    with_history(world, job=STRICT)
    world.wait(10 * MINUTE)
    world.jenkins.artifact_store_down = False
    pull = open_pull(world)
    finish(world, pull, timings(conv=3))
    assert shown(world, pull) == "failure: 1 worse, 5 unchanged"


def test_an_error_for_missing_files_heals_and_the_asking_ends(world):
    start(world, logits())
    healed = open_pull(world)
    world.jenkins.artifact_store_down = True
    finish(world, healed, logits())
    world.wait(5 * MINUTE)
    assert outputs(world, healed) == "error: perf build 1: no archived file matches out/*.npy"
    world.jenkins.artifact_store_down = False
    world.wait(5 * MINUTE)
    assert outputs(world, healed) == "success: No new drift: 1 the same"

    world.restart(watchdog={"give_up_after": "1h"})
    empty = open_pull(world)
    finish(world, empty, {})
    world.wait(2 * HOUR)
    assert outputs(world, empty).startswith("error")
    assert not [row for row in world.rows("work") if row.kind == "outputs"]


@pytest.mark.parametrize("minutes", [1, 8])
def test_empty_listings_eject_no_merge_group(world, minutes):
    with_history(world, job=BENCHMARKS | OUTPUTS, repository=QUEUE)
    build_base(world, "perf", timings() | logits())
    group = queueing.enqueue(world)
    world.jenkins.artifact_store_down = True
    queueing.finish(world, group, job="perf", artifacts=timings() | logits())
    world.wait((minutes - 1) * MINUTE)
    world.jenkins.artifact_store_down = False
    world.wait(4 * MINUTE)
    assert queueing.states(world, group)["all"] == "success" and not queueing.was_ever_red(world, group)


@pytest.mark.parametrize(("factor", "state"), [(3, "error"), (1, "success")])
def test_a_history_cut_short_by_rotation_lets_no_slowdown_pass(world, factor, state):
    world.jenkins.add_multibranch("ci/perf", world.repo)
    builds = [build_base(world, "perf", timings(at)) for at in range(12)]
    for build in builds[:-3]:
        world.jenkins.discard_artifacts(build)
    pull = open_pull(world.start({"perf": STRICT}, repository={"start": "bot"}))
    finish(world, pull, timings(conv=factor))
    world.wait(4 * MINUTE)
    assert shown(world, pull).startswith(state)
    assert ("only 3 of 10 base runs left" in comment(world, pull)) == (state == "error")


def test_later_runs_make_up_for_earlier_ones_that_are_lost(world):
    world.jenkins.add_multibranch("ci/perf", world.repo)
    world.jenkins.vanish(build_base(world, "perf", timings()))
    pull = open_pull(world.start({"perf": STRICT}, repository={"start": "bot"}))
    for at in range(10):
        build_base(world, "perf", timings(at))
    finish(world, pull, timings(conv=3))
    assert shown(world, pull).startswith("failure: 1 worse, 5 unchanged; against the later")


def test_a_missing_earlier_attempt_is_asked_for_again(world, monkeypatch):
    monkeypatch.setattr("bot.service.checks.outputs.downloads.MOST_KEPT_BYTES", 0)
    start(world, logits())
    pull = open_pull(world)
    finish(world, pull, WRONG)
    world.say(pull, "run ci [perf]")
    world.wait(10)
    world.jenkins.fail("GET", "/job/PR-1/1/artifact/", 404, times=1)
    finish(world, pull, logits())
    world.wait(MINUTE)
    assert "not deterministic" in comment(world, pull) and not was_ever_green(world, pull, "outputs")


@pytest.mark.parametrize("renamed", [True, False])
@pytest.mark.both_databases
def test_history_follows_a_renamed_default_branch_but_not_another(world, renamed):
    with_history(world, job=STRICT)
    world.github.push_branch(world.repo, "main", sha=world.repo.git.branches["master"])
    world.repo.default_branch = "main"
    if renamed:
        world.github.delete_branch(world.repo, "master", "committer")
        world.jenkins.delete("ci/perf/master")
    move_base(world)
    pull = open_pull(world, base="main")
    finish(world, pull, timings(conv=3))
    assert shown(world, pull).startswith("failure: 1 worse" if renamed else "success: 6 new")
    assert ("/job/master/12/" in comment(world, pull)) == renamed


@pytest.mark.parametrize("cause", ["hidden", "red"])
@pytest.mark.parametrize(("job", "check"), [(OUTPUTS, "outputs"), (STRICT, "benchmarks")])
def test_a_base_job_that_is_hidden_or_has_only_failed_shows_nothing_to_be_new(world, cause, job, check):
    world.jenkins.add_multibranch("ci/perf", world.repo)
    build_base(world, "perf", logits() | timings(), "FAILURE" if cause == "red" else "SUCCESS")
    if cause == "hidden":  # Jenkins answers so to a user who may not read the job
        world.jenkins.fail("GET", "/job/master/", 404, times=None)
    pull = open_pull(world.start({"perf": job}, repository={"start": "bot"}))
    finish(world, pull, WRONG | timings(conv=3))
    world.wait(4 * MINUTE)
    assert shown(world, pull, check).startswith("error: Cannot judge")
    assert not was_ever_green(world, pull, check)


def test_a_first_base_build_that_never_ends_shows_nothing_to_be_new(world):
    world.jenkins.add_multibranch("ci/perf", world.repo)
    build_base(world, "perf", None)
    world.start({"perf": OUTPUTS}, repository={"start": "bot"}, watchdog={"give_up_after": "10m"})
    pull = open_pull(world)
    finish(world, pull, WRONG)
    world.wait(16 * MINUTE)
    assert outputs(world, pull).startswith("error: Cannot judge")
