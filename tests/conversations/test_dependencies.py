"""The dependency check on pull requests and base branches."""

import re

import pytest

from bot.dependencies.fetching import Outage
from bot.dependencies.upstreams import Upstreams
from bot.sandbox.github import Submodule
from tests.world import HOUR, MINUTE


def pins(numpy, **others):
    return {"requirements.txt": "".join(f"{name}=={at}\n" for name, at in {"numpy": numpy, **others}.items())}


@pytest.fixture(autouse=True)
def pinned(world):
    world.github.push_branch(world.repo, "master", pins("1.26.4", six="1.16.0"))


def state(world, pull):
    return world.status(pull, "dependencies").state


def test_a_pull_request_without_dependencies_costs_one_comparison_and_one_status(world):
    pull = world.start().open_pull()
    reads = [
        each.path for each in world.github.requests if re.search("/(files|compare|contents|git)", each.path)
    ]
    assert reads == [f"/repos/org/project/compare/master...{pull.head}"]
    assert [status.state for status in world.repo.statuses[pull.head]] == ["success"]


def test_a_downgrade_fails_until_it_is_repaired(world):
    pull = world.start().open_pull(files=pins("1.24.0", six="1.16.0"))
    (comment,) = world.comments(pull, "(dependencies)")
    assert state(world, pull) == "failure" and "1.26.4" in comment.body and "1.24.0" in comment.body
    world.push(pull, pins("1.26.4", six="1.17.0"))
    assert state(world, pull) == "success" and "Resolved" in comment.body


def test_a_pull_request_that_is_only_behind_is_not_flagged(world):
    pull = world.start().open_pull(files=pins("1.26.4", six="1.17.0"))
    world.github.push_branch(world.repo, "master", pins("2.0.0", six="1.16.0"))
    world.push(pull)
    assert state(world, pull) == "success"


def test_a_committer_accepts_one_move_for_good(world):
    pull = world.start().open_pull(files=pins("1.24.0", six="1.16.0"))
    world.say(pull, "allow downgrade [numpy]")
    assert state(world, pull) == "failure" and "Sorry" in world.replies(pull)[0]
    world.decide(pull, "allow downgrade [numpy]")
    world.push(pull)
    assert world.status(pull, "dependencies").description.startswith("Accepted by committer: numpy")
    assert "Accepted by `committer`" in world.comments(pull, "(dependencies)")[0].body
    world.push(pull, pins("1.23.0", six="1.16.0"))
    assert state(world, pull) == "failure"


def test_it_is_judged_again_when_the_base_moves_that_dependency(world):
    pull = world.start().open_pull(files=pins("2.0.0", six="1.16.0"))
    assert state(world, pull) == "success"
    world.github.push_branch(world.repo, "master", pins("2.2.0", six="1.16.0"))
    world.settle()
    assert state(world, pull) == "failure"


def test_an_outage_is_pending_and_never_fine(world):
    world.start().github.fail("GET", "/contents/", 502, times=None)
    pull = world.open_pull(files=pins("1.24.0", six="1.16.0"))
    world.wait(5 * MINUTE)
    assert state(world, pull) == "pending"
    world.github.clear_faults()
    world.wait(6 * MINUTE)
    assert state(world, pull) == "failure"


def test_an_upstream_that_never_answers_becomes_an_error_that_can_be_accepted(world, monkeypatch):
    world.hurried = False
    asked = []

    def unreachable(self, url, commits):
        asked.append(url)
        raise Outage("the upstream " + ("could not be reached", "did not answer in time")[len(asked) % 2])

    monkeypatch.setattr(Upstreams, "open", unreachable)
    modules = '[submodule "lib"]\npath = lib\nurl = https://upstream.invalid/lib.git\n'
    world.github.push_branch(world.repo, "master", {".gitmodules": modules, "lib": Submodule("a" * 40)})
    pull = world.start(watchdog={"give_up_after": "2h"}).open_pull(files={"lib": Submodule("b" * 40)})
    world.wait(30 * MINUTE)
    assert state(world, pull) == "pending" and not world.comments(pull, "(dependencies)")
    world.wait(HOUR)
    assert state(world, pull) == "error" and len(world.repo.statuses[pull.head]) <= 3
    assert [each.method for each in world.github_writes() if "/issues/comments/" in each.path] == []
    world.decide(pull, "allow downgrade")
    assert state(world, pull) == "success"

    world.wait(HOUR + 10 * MINUTE)
    asked.clear()
    world.wait(20 * MINUTE)
    assert not asked and state(world, pull) == "success"


def test_an_unreadable_manifest_is_an_error_that_can_be_accepted(world):
    world.github.push_branch(world.repo, "master", {"package.json": '{"dependencies": {"a": "1.0.0"}}'})
    pull = world.start().open_pull(files={"package.json": "{"})
    assert state(world, pull) == "error"
    world.decide(pull, "allow downgrade")
    assert state(world, pull) == "success"


def test_a_repair_is_compared_with_the_last_readable_version(world):
    for six in ("1.16.0", "1.17.0"):
        world.github.push_branch(world.repo, "master", pins("", six=six))
    pull = world.start().open_pull(files=pins("1.24.0", six="1.16.0"))
    assert "downgraded from 1.26.4 to 1.24.0" in world.status(pull, "dependencies").description
    world.push(pull, pins("1.26.4", six="1.16.0"))
    assert state(world, pull) == "success" and "repaired" in world.status(pull, "dependencies").description


@pytest.mark.parametrize("announced", [True, False])
@pytest.mark.both_databases
def test_a_downgrade_that_lands_raises_one_alert_and_one_comment(world, alerts, announced):
    pull = world.start(alerts={"webhook_url": alerts.url}).open_pull(files=pins("1.24.0", six="1.16.0"))
    world.webhooks = announced
    world.github.merge(pull)
    world.wait(15 * MINUTE)
    (alert,) = alerts.texts
    assert "numpy" in alert and "pull request 1" in alert and len(world.comments(pull, "landed")) == 1


def test_an_accepted_downgrade_lands_quietly(world, alerts):
    pull = world.start(alerts={"webhook_url": alerts.url}).open_pull(files=pins("1.24.0", six="1.16.0"))
    world.decide(pull, "allow downgrade [numpy]")
    world.github.merge(pull, squash=True)
    world.wait(MINUTE)
    assert alerts.texts == [] and world.comments(pull, "landed") == []


@pytest.mark.parametrize("announced", [True, False])
def test_a_stacked_pull_request_is_judged_again_when_the_one_below_is_merged(world, announced):
    lower = world.start().open_pull(files=pins("2.0.0", six="1.16.0"))
    head = world.github.commit(world.repo, pins("1.26.4", six="1.16.0"), parents=[lower.head])
    upper = world.open_pull(head=head)
    assert state(world, upper) == "success"
    world.webhooks = announced
    world.github.merge(lower)
    world.wait(MINUTE)
    assert state(world, upper) == "failure"


def test_a_downgrade_that_the_base_drops_is_the_pull_requests_own(world):
    world.github.push_branch(world.repo, "master", pins("1.0.0", six="1.16.0"))
    pull = world.start().open_pull()
    assert state(world, pull) == "success"
    world.github.rewind(world.repo, "master")
    world.settle()
    assert state(world, pull) == "failure"


def test_the_first_move_of_a_release_branch_needs_no_webhook(world):
    pull = world.start().open_pull(base="v1.x", files=pins("2.0.0", six="1.16.0"))
    world.webhooks = world.hurried = False
    world.github.push_branch(world.repo, "v1.x", pins("2.2.0", six="1.16.0"))
    world.wait(11 * MINUTE)
    assert state(world, pull) == "failure"


def test_a_move_of_the_base_that_concerns_nobody_costs_one_comparison(world):
    for _ in range(3):
        world.start().open_pull()
    before = len(world.github.requests)
    world.github.push_branch(world.repo, "master", pins("2.0.0", six="1.16.0"))
    world.settle()
    compared = {each.path for each in world.github.requests[before:] if "/compare/" in each.path}
    assert len(compared) == 1


def test_a_downgrade_that_lands_by_force_is_announced(world, alerts):
    world.github.push_branch(world.repo, "master", pins("2.0.0", six="1.16.0"))
    world.start(alerts={"webhook_url": alerts.url})
    world.github.rewind(world.repo, "master")
    world.wait(MINUTE)
    (alert,) = alerts.texts
    assert "from 2.0.0 to 1.26.4" in alert


@pytest.mark.parametrize("pause", [0, 5])
@pytest.mark.parametrize("seen_before", [True, False])
def test_a_late_acceptance_does_not_cover_a_later_push(world, seen_before, pause):
    world.start()
    pull = world.github.open_pull(world.repo, files=pins("1.26.3", six="1.16.0"))
    if seen_before:
        world.settle()
    world.clock.now += 5
    world.github.comment(pull, "committer", "@mxnet-bot allow downgrade")
    late = world.github.take_deliveries()
    world.clock.now += pause
    world.push(pull, pins("1.0.0", six="1.16.0"))
    world.clock.now += 20
    for delivery in late:
        world.deliver(delivery)
    world.wait(MINUTE)
    assert state(world, pull) == "failure" and "ask again" in world.replies(pull)[0]
    world.decide(pull, "allow downgrade")
    assert state(world, pull) == "success"


def test_an_acceptance_that_comes_before_the_first_look_covers_nothing(world):
    world.start()
    pull = world.github.open_pull(world.repo, files=pins("1.26.3", six="1.16.0"))
    world.clock.now += 5
    world.say(pull, "allow downgrade", by="committer")
    assert state(world, pull) == "failure" and "did not show yet" in world.replies(pull)[0]


def test_an_acceptance_on_a_pull_request_from_before_the_bot_brings_the_check(world):
    pull = world.github.open_pull(world.repo, files=pins("1.26.3", six="1.16.0"))
    world.start().decide(pull, "allow downgrade")
    assert state(world, pull) == "failure" and "accepted nothing" in world.replies(pull)[0]
    world.decide(pull, "allow downgrade")
    assert state(world, pull) == "success"


def test_accepting_too_many_files_covers_one_head(world, monkeypatch):
    monkeypatch.setattr("bot.github.source.MOST_COMPARED_FILES", 2)
    monkeypatch.setattr("bot.github.source.MOST_LISTED_FILES", 3)
    pull = world.start().open_pull(files={f"{n}.c": "" for n in range(4)})
    assert state(world, pull) == "error"
    world.decide(pull, "allow downgrade")
    assert state(world, pull) == "success"
    world.push(pull)
    assert state(world, pull) == "error"


@pytest.mark.parametrize("command", ["run ci [lint]", "run ci [failed]"])
def test_a_pull_request_from_before_the_bot_gets_the_check_with_a_command(world, command):
    pull = world.github.open_pull(world.repo)
    world.start().wait(5 * MINUTE)
    assert world.status(pull, "dependencies") is None
    world.say(pull, command)
    assert state(world, pull) == "success"


def test_an_edit_of_what_is_ignored_withdraws_the_green(world):
    pull = world.start(dependencies={"ignore_names": ["numpy"]}).open_pull(files=pins("1.0.0", six="1.16.0"))
    assert state(world, pull) == "success"
    world.restart(dependencies={"ignore_names": []})
    assert state(world, pull) == "failure"
