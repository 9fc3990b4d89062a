"""An `allow` covers only what the person was shown. Nothing but an `allow` or a repair clears a finding."""

import io

import numpy as np
import pytest

from tests.conversations import queueing
from tests.conversations.archiving import (
    OUTPUTS,
    build_base,
    comment,
    finish,
    logits,
    open_pull,
    shown,
    timings,
    with_history,
)
from tests.conversations.test_dependencies import pins
from tests.world import MINUTE

STRICT = {"benchmarks": {"files": "bench/*.json", "confirm": 0}}
QUEUE = {"merge_queue": True, "overall_context": "all"}
VALUES = np.linspace(1, 2, 50, dtype=np.float32)


def saved(values):
    np.save(file := io.BytesIO(), values)
    return {"out/logits.npy": file.getvalue()}


def with_outputs(world, **repository):
    world.jenkins.add_multibranch("ci/perf", world.repo)
    build_base(world, "perf", logits())
    world.start({"perf": OUTPUTS}, repository={"start": "bot", **repository})


def with_pins(world, **config):
    world.github.push_branch(world.repo, "master", pins("1.26.4", six="1.16.0"))
    return world.start(**config)


def push_and_finish(world, pull, artifacts):
    world.push(pull)
    world.wait(10)
    finish(world, pull, artifacts)


def accepted_pull(world, artifacts, noun="slowdown"):
    pull = open_pull(world)
    finish(world, pull, artifacts)
    world.decide(pull, f"allow {noun}")
    return pull


def test_an_admin_may_not_accept_their_own_downgrade(world):
    with_pins(world, repository={"admins": ["boss"]})
    own = world.open_pull("boss", files=pins("1.24.0", six="1.16.0"))
    other = world.open_pull(files=pins("1.23.0", six="1.16.0"))
    for pull in (own, other):
        world.decide(pull, "allow downgrade", by="boss")
    assert world.status(own, "dependencies").state == "failure" and "Sorry" in world.replies(own)[0]
    assert world.status(other, "dependencies").state == "success"


def test_a_downgrade_that_a_move_of_the_base_reveals_after_the_command_is_left_out(world):
    pull = with_pins(world).open_pull(files=pins("1.24.0", six="1.17.0"))
    world.wait(5)
    world.github.comment(pull, "committer", "@mxnet-bot allow downgrade")
    (late,) = world.github.take_deliveries()
    world.github.push_branch(world.repo, "master", pins("1.26.4", six="1.18.0"))
    world.settle()
    world.deliver(late)
    world.settle()
    assert shown(world, pull, "dependencies").startswith("failure: six is downgraded")
    assert "I left out 1 finding" in world.replies(pull)[0]
    world.decide(pull, "allow downgrade")
    assert world.status(pull, "dependencies").state == "success"


@pytest.mark.parametrize("status", [502, 403])
def test_a_finding_whose_comment_github_has_not_taken_is_left_out(world, status):
    with_pins(world).github.fail("POST", "/comments$", status, times=None)
    pull = world.open_pull(files=pins("1.24.0", six="1.16.0"))
    world.wait(10)
    world.github.clear_faults()
    world.say(pull, "allow downgrade", by="committer")
    world.wait(MINUTE)
    assert world.status(pull, "dependencies").state == "failure" and world.comments(pull, "(dependencies)")
    world.decide(pull, "allow downgrade")
    assert world.status(pull, "dependencies").state == "success"


def test_downgrades_that_do_not_fit_in_the_comment_wait_for_their_turn(world):
    def many(version):
        return {"requirements.txt": "".join(f"package-{'x' * 40}-{n}=={version}\n" for n in range(600))}

    world.github.push_branch(world.repo, "master", many("2.0"))
    pull = world.start().open_pull(files=many("1.0"))
    (written,) = world.comments(pull, "(dependencies)")
    listed = written.body
    world.decide(pull, "allow downgrade")
    accepted = [row.text.split()[1] for row in world.rows("events") if row.kind == "allowed"]
    assert 300 < len(accepted) < 600 and all(name in listed for name in accepted)
    world.decide(pull, "allow downgrade")
    assert world.status(pull, "dependencies").state == "success"


@pytest.mark.parametrize(
    "change", [lambda values: values.astype(np.float16), lambda values: values[:-1]], ids=["type", "shape"]
)
def test_an_accepted_change_of_type_or_shape_does_not_cover_other_values(world, change):
    with_outputs(world)
    pull = accepted_pull(world, saved(change(VALUES)), "drift")
    for values, state in (
        (VALUES * np.float32(1 + 1e-6), "success"),
        (VALUES * 0, "failure"),
        (VALUES * np.float32("nan"), "failure"),
        (-VALUES, "failure"),
    ):
        push_and_finish(world, pull, saved(change(values)))
        assert shown(world, pull, "outputs").startswith(state)


@pytest.mark.parametrize("labels", [["cat", "dog", "fox"], [3, 1, 2]], ids=["text", "integers"])
def test_an_accepted_change_of_shape_does_not_cover_other_labels(world, labels):
    world.jenkins.add_multibranch("ci/perf", world.repo)
    build_base(world, "perf", saved(np.array(labels[:2])))
    world.start({"perf": OUTPUTS}, repository={"start": "bot"})
    pull = accepted_pull(world, saved(np.array(labels)), "drift")
    for order, state in ((labels, "success"), (labels[::-1], "failure")):
        push_and_finish(world, pull, saved(np.array(order)))
        assert shown(world, pull, "outputs").startswith(state)


def test_a_large_accepted_drift_does_not_cover_zeros(world):
    with_outputs(world)
    pull = accepted_pull(world, logits(1), "drift")
    push_and_finish(world, pull, saved(VALUES * 0))
    assert shown(world, pull, "outputs").startswith("failure") and "all zeros" in comment(world, pull)


@pytest.mark.parametrize(("error", "state"), [(4, "failure"), (0, "success")])
def test_an_override_excuses_the_outputs_that_a_failed_build_lacks_but_not_its_drift(world, error, state):
    world.jenkins.add_multibranch("ci/perf", world.repo)
    build_base(world, "perf", logits() | logits(name="out/later.npy"))
    world.start({"perf": OUTPUTS}, repository={"start": "bot", "override": ["committer"]})
    pull = open_pull(world)
    finish(world, pull, logits(error), result="FAILURE")
    world.decide(pull, "override [perf] a flaky test")
    assert shown(world, pull, "outputs").startswith(state) and "overridden" in shown(world, pull, "outputs")


def close_and_reopen(world, pull):
    world.github.close(pull)
    world.wait(MINUTE)
    world.github.reopen(pull)


def push_and_go_back(world, pull):
    head = pull.head
    push_and_finish(world, pull, logits() | timings())
    world.github.push(pull, sha=head)


def retarget_and_go_back(world, pull):
    world.github.push_branch(world.repo, "release", {"a": "b"})
    world.github.change_base(pull, "release")
    world.wait(MINUTE)
    finish(world, pull, logits() | timings())
    world.github.change_base(pull, "master")


@pytest.mark.parametrize("detour", [close_and_reopen, push_and_go_back, retarget_and_go_back])
def test_no_detour_clears_a_confirmed_finding(world, detour):
    with_history(world, job=STRICT | OUTPUTS)
    build_base(world, "perf", logits() | timings())
    pull = open_pull(world)
    finish(world, pull, logits(1e-2) | timings(conv=2))
    for _ in range(2):
        world.say(pull, "run ci [perf]")
        world.wait(10)
        finish(world, pull, logits() | timings())
        build_base(world, "perf", logits() | timings())  # later attempts merge another commit
    detour(world, pull)
    world.wait(2 * MINUTE)
    if world.running(pull):
        finish(world, pull, logits() | timings())
    assert shown(world, pull, "outputs").startswith("failure: Found in an earlier build")
    assert shown(world, pull).startswith("failure")
    world.decide(pull, "allow drift")
    assert shown(world, pull, "outputs").startswith("success: Accepted")


@pytest.mark.parametrize("detour", [close_and_reopen, push_and_go_back])
def test_a_detour_between_two_attempts_does_not_hide_that_they_differ(world, detour):
    with_outputs(world)
    pull = open_pull(world)
    finish(world, pull, logits(1e-2))
    detour(world, pull)
    world.wait(2 * MINUTE)
    world.say(pull, "run ci [perf]")
    world.wait(10)
    finish(world, pull, logits())
    assert shown(world, pull, "outputs").startswith("failure") and "not deterministic" in comment(world, pull)


@pytest.mark.parametrize(
    ("own", "measured", "state"),
    [(None, 3.0, "success"), (None, 3.45, "failure"), (1.25, 3.75, "success"), (1.25, 4.6, "failure")],
)
def test_a_group_answers_for_what_it_adds_to_a_slowdown_that_was_accepted_ahead(world, own, measured, state):
    with_history(world, job=STRICT, repository=QUEUE)
    first = accepted_pull(world, timings(conv=3))
    second = accepted_pull(world, timings(conv=own)) if own else None
    ahead = queueing.enqueue(world, first)
    behind = queueing.enqueue(world, second)
    queueing.finish(world, behind, job="perf", artifacts=timings(conv=measured))
    assert queueing.states(world, behind)["benchmarks"] == "pending"
    queueing.finish(world, ahead, job="perf", artifacts=timings(conv=3))
    assert queueing.states(world, ahead)["all"] == "success"
    assert queueing.states(world, behind)["benchmarks"] == state


@pytest.mark.both_databases
def test_drift_that_was_accepted_ahead_does_not_cover_as_much_elsewhere(world):
    with_outputs(world, **QUEUE)
    ahead = queueing.enqueue(world, accepted_pull(world, logits(0.1), "drift"))
    behind = queueing.enqueue(world)
    queueing.finish(world, ahead, job="perf", artifacts=logits(0.1))
    both = VALUES.copy()
    both[[7, 30]] += 0.3
    queueing.finish(world, behind, job="perf", artifacts=saved(both))
    assert queueing.states(world, behind)["outputs"] == "failure"


def test_the_group_ahead_still_counts_once_it_is_merged(world):
    with_outputs(world, **QUEUE)
    first = accepted_pull(world, logits(0.1), "drift")
    ahead = queueing.enqueue(world, first)
    behind = queueing.enqueue(world)
    queueing.finish(world, ahead, job="perf", artifacts=logits(0.1))
    world.github.merge_group(first)
    world.wait(MINUTE)
    queueing.finish(world, behind, job="perf", artifacts=logits(0.1))
    assert queueing.states(world, behind)["all"] == "success" and not queueing.was_ever_red(world, behind)


@pytest.mark.parametrize("finding", [timings(conv=2), timings(conv=float("nan"))], ids=["slower", "failed"])
@pytest.mark.parametrize("repaired", [True, False])
def test_what_was_accepted_ahead_covers_the_group_behind_only_while_it_is_there(world, finding, repaired):
    with_history(world, job=STRICT, repository=QUEUE)
    first = accepted_pull(world, finding)
    if repaired:
        push_and_finish(world, first, timings())
    ahead = queueing.enqueue(world, first)
    behind = queueing.enqueue(world)
    queueing.finish(world, ahead, job="perf", artifacts=timings() if repaired else finding)
    queueing.finish(world, behind, job="perf", artifacts=finding)
    assert queueing.states(world, behind)["benchmarks"] == ("failure" if repaired else "success")


def test_a_slowdown_that_fails_the_group_ahead_is_not_hidden_behind_it(world):
    with_history(world, job=STRICT, repository=QUEUE)
    ahead = queueing.enqueue(world, accepted_pull(world, timings(conv=2)))
    behind = queueing.enqueue(world)
    for group in (ahead, behind):
        queueing.finish(world, group, job="perf", artifacts=timings(conv=2, pool=2))
    assert queueing.states(world, behind)["benchmarks"] == "failure"
