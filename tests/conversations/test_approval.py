"""Under `approval`, costly jobs start only on a commit that a committer has seen."""

import pytest

from bot.github.rate_limits import BackOff
from tests.world import MINUTE

JOBS = {"lint": {"needs_approval": False}, "gpu": {}}


def start(world, **repository):
    return world.start(JOBS, repository={"start": "bot", "approval": "outsiders", **repository})


def test_cheap_jobs_run_and_the_others_wait(world):
    pull = start(world).open_pull()
    world.wait(10 * MINUTE)
    assert (
        world.running(pull) == ["lint"] and "waiting for a committer" in world.status(pull, "gpu").description
    )
    assert "a committer's approval" in world.summary(pull).body


@pytest.mark.parametrize("command", ["approve ci", "ok to test", "run ci [gpu]", "run ci [failed]"])
def test_an_approval_covers_one_commit(world, command):
    pull = start(world).open_pull()
    world.decide(pull, command)
    assert world.running(pull) == ["gpu", "lint"]
    world.push(pull)
    world.wait(2 * MINUTE)
    assert world.running(pull) == ["lint"] and "waiting" in world.status(pull, "gpu").description


def test_an_unapproved_command_gets_a_reply_and_is_not_kept(world):
    pull = start(world, start="comment").open_pull()
    world.say(pull, "run ci [all]")
    world.decide(pull, "approve ci", by="author")
    assert world.running(pull) == ["lint"]
    assert "not approved" in world.replies(pull)[0] and "Sorry" in world.replies(pull)[1]
    world.decide(pull, "approve ci")
    assert world.running(pull) == ["lint"]
    world.say(pull, "run ci [gpu]")
    assert world.running(pull) == ["gpu", "lint"]


@pytest.mark.parametrize("command", ["approve ci", "run ci [gpu]"])
@pytest.mark.parametrize("announced", [True, False])
def test_a_push_that_races_an_approval_is_not_approved(world, announced, command):
    pull = start(world).open_pull()
    world.wait(5)
    world.webhooks = announced
    world.github.comment(pull, "committer", f"@mxnet-bot {command}")
    world.github.push(pull)
    world.wait(2 * MINUTE)
    assert world.builds(pull, "gpu") == [] and "ask again" in world.replies(pull)[0]


def test_a_push_cancels_what_is_queued(world):
    pull = start(world).open_pull()
    world.jenkins.hold("ci/gpu")
    world.decide(pull, "approve ci")
    world.push(pull)
    world.jenkins.release("ci/gpu")
    world.wait(MINUTE)
    assert world.builds(pull, "gpu") == []
    world.decide(pull, "approve ci")
    assert "gpu" in world.running(pull)


def test_a_build_that_somebody_else_starts_is_stopped(world):
    pull = start(world).open_pull()
    world.jenkins.start_build(world.path(pull, "gpu"))
    world.wait(2 * MINUTE)
    assert world.running(pull) == ["lint"] and "waiting" in world.status(pull, "gpu").description


def test_a_committers_cancel_withdraws_the_approval(world):
    pull = start(world).open_pull()
    world.decide(pull, "approve ci")
    world.say(pull, "cancel ci [gpu]", by="committer")
    world.wait(MINUTE)
    world.say(pull, "run ci [gpu]")
    assert world.running(pull) == ["lint"]


@pytest.mark.parametrize(
    ("approval", "author", "waits"),
    [
        ("outsiders", "committer", False),
        ("outsiders", "boss", False),
        ("outsiders", "regular", True),
        ("newcomers", "regular", False),
        ("newcomers", "author", True),
    ],
)
def test_whose_pull_requests_wait(world, approval, author, waits):
    world.github.merge(world.github.open_pull(world.repo, "regular"))
    pull = start(world, approval=approval, admins=["boss"]).open_pull(author)
    assert world.running(pull) == (["lint"] if waits else ["gpu", "lint"])


def test_while_trust_is_unknown_nothing_is_started_or_stopped(world):
    start(world).github.fail("GET", "/permission", 502, times=None)
    pull = world.open_pull("committer")
    assert world.running(pull) == ["lint"]
    world.jenkins.start_build(world.path(pull, "gpu"))
    world.wait(2 * MINUTE)
    world.github.clear_faults()
    world.wait(2 * MINUTE)
    assert world.running(pull) == ["gpu", "lint"] and len(world.builds(pull, "gpu")) == 1


def test_repeats_are_capped_but_not_for_committers(world):
    pull = world.start(repository={"runs_per_commit": 2}).open_pull()
    for _ in range(3):
        world.say(pull, "run ci [gpu]")
        if world.running(pull):
            world.finish(pull, "gpu")
    assert len(world.builds(pull, "gpu")) == 2 and "2 runs" in world.replies(pull)[-1]
    assert world.states(pull) == {"gpu": "success"}
    world.say(pull, "run ci [gpu]", by="committer")
    world.finish(pull, "gpu")
    world.push(pull)
    world.say(pull, "run ci [gpu]")
    assert len(world.builds(pull, "gpu")) == 4


def test_an_approval_that_arrives_late_does_not_undo_a_newer_cancel(world):
    pull = start(world, start="comment").open_pull()
    world.wait(2)
    world.github.comment(pull, "committer", "@mxnet-bot approve ci")
    late = world.github.take_deliveries()
    world.clock.now += 2
    world.say(pull, "cancel ci [gpu]", by="committer")
    world.deliver(late[0])
    world.say(pull, "run ci [gpu]")
    assert world.running(pull) == []


def test_a_build_is_stopped_once_trust_has_been_unknown_for_long(world):
    start(world).github.fail("GET", "/permission", 502, times=None)
    pull = world.open_pull()
    world.jenkins.start_build(world.path(pull, "gpu"))
    world.wait(7 * MINUTE)
    assert world.running(pull) == ["lint"]


def test_an_umbrella_that_keeps_starting_an_unapproved_job_is_stopped(world):
    world.jenkins.add_umbrella("ci/umbrella", world.repo, "ci/gpu", ["ci/lint"])
    pull = start(world, umbrella="ci/umbrella").open_pull()
    world.wait(30 * MINUTE)
    assert len(world.builds(pull, "gpu")) <= 2 and world.running(pull) == ["lint"]
    world.decide(pull, "approve ci")
    assert world.running(pull) == ["gpu", "lint"]


@pytest.mark.parametrize("approved_before", [False, True])
def test_a_build_of_an_unapproved_head_is_stopped_while_github_cannot_be_read(world, approved_before):
    pull = start(world).open_pull()
    if approved_before:
        world.decide(pull, "approve ci")
        world.finish(pull, "gpu")
    world.github.fail("GET", "", 502, times=None)
    world.push(pull)
    build = world.jenkins.start_build(world.path(pull, "gpu"))
    world.wait(2 * MINUTE)
    assert build.result == "ABORTED"


def test_a_new_pull_request_that_cannot_be_read_is_not_built_for_long(world):
    start(world).github.fail("GET", "", 502, times=None)
    pull = world.open_pull()
    world.jenkins.start_build(world.path(pull, "gpu"))
    world.wait(7 * MINUTE)
    assert world.running(pull) == []
    world.github.faults.clear()
    world.wait(2 * MINUTE)
    assert world.running(pull) == ["lint"] and "a committer's approval" in world.summary(pull).body


def test_an_unapproved_build_does_not_outlast_a_rate_limit(world):
    until = world.clock.now + 50 * MINUTE
    start(world).bot.github.rate_limits.merge({"": BackOff(until, until)})
    pull = world.open_pull()
    world.jenkins.start_build(world.path(pull, "gpu"))
    world.wait(2 * MINUTE)
    world.jenkins.start_build(world.path(world.open_pull(), "gpu"))
    world.wait(5 * MINUTE)
    assert world.running(pull) == []


@pytest.mark.parametrize("author", ["author", "committer"])
def test_an_outage_of_github_stops_no_approved_build(world, author):
    pull = start(world).open_pull(author)
    world.decide(pull, "run ci [gpu]")
    world.github.fail("GET", "", 502, times=None)
    world.say(pull, "status")
    world.wait(10 * MINUTE)
    assert world.running(pull) == ["gpu", "lint"]


@pytest.mark.parametrize("command", ["approve ci always", "Approve CI, always. Thanks!", "always approve ci"])
def test_approve_ci_always_covers_later_pushes_of_that_pull_request(world, command):
    pull = start(world).open_pull()
    world.decide(pull, command)
    world.finish(pull, "gpu")
    world.github.fail("GET", "/permission", 502, times=None)
    world.push(pull)
    world.wait(7 * MINUTE)
    assert world.running(pull) == ["gpu", "lint"] and world.replies(pull) == []
    world.github.clear_faults()
    assert world.running(world.open_pull()) == ["lint"]


@pytest.mark.parametrize(
    ("command", "by"),
    [
        ("approve ci always", "author"),
        ("approve ci\nAlways run the linter first.", "committer"),
        ("approve ci always if it compiles", "committer"),
    ],
)
def test_what_approves_no_later_push(world, command, by):
    pull = start(world).open_pull()
    world.decide(pull, command, by)
    world.push(pull)
    world.wait(MINUTE)
    assert world.running(pull) == ["lint"]


def test_only_a_committers_cancel_ends_approve_ci_always(world):
    pull = start(world).open_pull()
    world.decide(pull, "approve ci always")
    world.decide(pull, "approve ci")
    world.say(pull, "cancel ci [gpu]")
    world.push(pull)
    world.wait(MINUTE)
    assert world.running(pull) == ["gpu", "lint"]
    world.say(pull, "cancel ci [lint]", by="committer")
    world.wait(MINUTE)
    assert world.running(pull) == ["gpu"] and "need approval again" in world.replies(pull)[0]
    world.push(pull)
    world.wait(MINUTE)
    assert world.running(pull) == ["lint"] and "Needs approval" in world.status(pull, "gpu").description


def test_approve_ci_always_covers_no_push_after_a_cancel_that_arrives_with_it(world):
    pull = start(world).open_pull()
    world.decide(pull, "approve ci always")
    world.wait(2)
    world.github.comment(pull, "committer", "@mxnet-bot cancel ci [lint]")
    world.clock.now += 5
    world.push(pull)
    world.wait(MINUTE)
    assert not world.builds(pull, "gpu", live=True)
    assert "Needs approval" in world.status(pull, "gpu").description


def test_approve_ci_always_that_arrives_late_does_not_undo_a_newer_cancel(world):
    pull = start(world).open_pull()
    world.wait(2)
    world.github.comment(pull, "committer", "@mxnet-bot approve ci always")
    late = world.github.take_deliveries()
    world.clock.now += 2
    world.say(pull, "cancel ci [gpu]", by="committer")
    world.deliver(late[0])
    world.settle()
    world.push(pull)
    world.wait(MINUTE)
    assert world.running(pull) == ["lint"] and "still need approval" in world.replies(pull)[-1]


@pytest.mark.parametrize(
    ("listed", "author", "waits"),
    [
        ("@Regular", "reGular", False),
        ("Dependabot[bot]", "dependabot[bot]", False),
        ("dependabot", "dependabot[bot]", False),
        ("dependabot[bot]", "dependabot", True),
    ],
)
def test_trusted_authors_never_wait(world, listed, author, waits):
    start(world, trusted_authors=[listed]).github.fail("GET", "/permission", 502, times=None)
    pull = world.open_pull(author)
    world.wait(7 * MINUTE)
    assert world.running(pull) == (["lint"] if waits else ["gpu", "lint"])


def test_an_edit_of_trusted_authors_holds_for_open_pull_requests(world):
    pull = start(world).open_pull()
    world.restart(repositories={"org/project": {"trusted_authors": ["author"]}}).wait(10)
    assert world.running(pull) == ["gpu", "lint"]
    world.restart(repositories={"org/project": {"trusted_authors": []}}).wait(MINUTE)
    assert world.running(pull) == ["lint"]
