"""State labels and label commands."""

import pytest

from bot.github.repository import GitHubRepository
from tests.world import MINUTE


def start(world, **repository):
    world.github.grant(world.repo, "second", "write")
    return world.start({"lint": {}}, repository={"start": "bot", "state_labels": True, **repository})


def labels(world, issue):
    return sorted(world.github.labels(issue))


def label_writes(world):
    return [request for request in world.github_writes() if "/labels" in request.path]


@pytest.mark.parametrize("announced", [True, False])
def test_one_label_follows_builds_and_each_committers_latest_review(world, announced):
    pull = start(world).open_pull()
    world.github.add_label(pull, "pr-other")
    assert labels(world, pull) == ["pr-awaiting-testing", "pr-other"]
    world.finish(pull, "lint")
    world.webhooks = announced
    for reviewer, state, label in [
        ("stranger", "approved", "pr-awaiting-review"),
        ("committer", "changes_requested", "pr-awaiting-response"),
        ("second", "approved", "pr-awaiting-response"),
        ("committer", "commented", "pr-awaiting-response"),
        ("committer", "approved", "pr-awaiting-merge"),
    ]:
        world.github.review(pull, reviewer, None, state)
        world.wait(0 if announced else MINUTE)
        assert labels(world, pull) == [label, "pr-other"]
    assert len(label_writes(world)) == 1 + 3 * 2


def test_a_dismissed_review_leaves_no_opinion(world):
    pull = start(world).open_pull()
    world.finish(pull, "lint")
    world.github.review(pull, "committer", None, "approved")
    world.github.dismiss_review(pull, world.github.review(pull, "committer", None, "changes_requested"))
    world.settle()
    assert labels(world, pull) == ["pr-awaiting-review"]


@pytest.mark.parametrize("pull", [{"draft": True}, {"title": "[WIP] Faster"}, {}])
def test_work_in_progress(world, pull):
    opened = start(world, state_labels={"pr-work-in-progress": "in work"}).open_pull(**pull)
    world.finish(opened, "lint", "SUCCESS" if pull else "FAILURE")
    assert labels(world, opened) == ["in work"]


def test_a_crash_between_removing_and_adding_is_repaired(world):
    pull = start(world).open_pull()
    with world.crashing(GitHubRepository, "add_labels"):
        world.finish(pull, "lint")
    assert labels(world, pull) == ["pr-awaiting-review"]


def test_turning_them_on_labels_an_old_pull_request_only_when_something_happens(world):
    pull = start(world, state_labels=False).open_pull()
    world.restart(repositories={"org/project": {"state_labels": True}}).wait(5 * MINUTE)
    assert label_writes(world) == []
    world.finish(pull, "lint")
    assert labels(world, pull) == ["pr-awaiting-review"]


@pytest.mark.parametrize("unknown", ["builds", "paths"])
def test_finding_out_an_old_pull_requests_state_is_nothing_happening(world, unknown):
    if unknown == "builds":
        world.jenkins.add_multibranch("ci/lint", world.repo, build_on_push=True)
        pull = world.github.open_pull(world.repo, "author")
        world.clock.now += MINUTE
        world.jenkins.finish(world.build(pull, "lint"), "SUCCESS")
        world.jenkins.fail("GET", "/PR-1/", 500, times=None)
        start(world).say(pull, "status")
    else:
        pull = start(world, state_labels=False, start="comment").open_pull()
        world.github.fail("GET", "/(files|compare|git/)", 502, times=None)
        world.config["repositories"]["org/project"]["state_labels"] = True
        world.edit_jobs(lint={"paths": ["nowhere/**"]})
    world.wait(10)
    world.jenkins.clear_faults()
    world.github.clear_faults()
    world.wait(3 * MINUTE)
    assert label_writes(world) == []
    world.github.review(pull, "committer", None, "approved")
    world.settle()
    assert labels(world, pull) == ["pr-awaiting-merge"]


@pytest.fixture
def issue(world):
    for name in ("Bug", "Good First Issue", "C++"):
        world.github.create_label(world.repo, name)
    start(world, label_commands=["author", "committer"])
    issue = world.github.open_issue(world.repo)
    world.github.add_label(issue, "Bug")
    return issue


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("add [good first issue, c++]", ["Bug", "C++", "Good First Issue"]),
        ("Remove[BUG]", []),
        ("update [c++]", ["C++"]),
        ("replace [bug, C++]", ["C++"]),
        ("add [c++] and remove [c++, bug]", []),
    ],
)
def test_label_commands_work_on_issues(world, issue, command, expected):
    comment = world.say(issue, command)
    world.wait(5)
    assert labels(world, issue) == expected and world.github.reactions(comment) == ["+1"]


@pytest.mark.parametrize(
    ("by", "command", "reply"),
    [
        ("committer", "add [c++, good frist isue]", "Did you mean `Good First Issue`?"),
        ("committer", "add [pr-awaiting-merge]", "by itself"),
        ("committer", "replace [c++]", "two labels"),
        ("stranger", "add [c++]", "Sorry"),
        ("committer", "add c++", "such as `@mxnet-bot add [label]`"),
    ],
)
def test_a_label_command_that_cannot_be_followed_changes_nothing(world, issue, by, command, reply):
    world.say(issue, command, by)
    assert label_writes(world) == [] and reply in world.replies(issue)[0]


def test_update_leaves_the_state_label(world, issue):
    pull = world.open_pull()
    world.say(pull, "update [bug]")
    assert labels(world, pull) == ["Bug", "pr-awaiting-testing"]


def test_a_pull_request_that_waits_for_approval_says_so(world):
    pull = start(world, approval="outsiders").open_pull()
    assert labels(world, pull) == ["pr-awaiting-approval"]
    world.decide(pull, "approve ci")
    assert labels(world, pull) == ["pr-awaiting-testing"]
    world.push(pull)
    assert labels(world, pull) == ["pr-awaiting-approval"]
    world.restart(repositories={"org/project": {"approval": "nobody"}})
    assert labels(world, pull) == ["pr-awaiting-testing"]


def test_without_approval_its_label_is_an_ordinary_one(world):
    pull = start(world, label_commands=["author"]).open_pull()
    world.github.add_label(pull, "pr-awaiting-approval")
    world.finish(pull, "lint")
    assert labels(world, pull) == ["pr-awaiting-approval", "pr-awaiting-review"]
    world.say(pull, "remove [pr-awaiting-approval]")
    assert labels(world, pull) == ["pr-awaiting-review"]


@pytest.mark.parametrize(
    "renamed",
    [{"pr-awaiting-approval": "pr-awaiting-testing"}, {"pr-awaiting-review": "pr-awaiting-approval"}],
)
def test_the_wait_for_approval_need_not_have_a_label_of_its_own(world, renamed):
    pull = start(world, approval="outsiders", state_labels=renamed).open_pull()
    world.decide(pull, "approve ci")
    assert labels(world, pull) == ["pr-awaiting-testing"] and len(label_writes(world)) == 1
