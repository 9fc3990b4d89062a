"""When writes to GitHub have to wait: what goes first, what is dropped, and who hears of it."""

import json

import pytest

from bot.github.rate_limits import BackOff
from bot.service.loop import publish
from bot.service.runtime import write_limits
from bot.store import budgets
from tests.world import HOUR, MINUTE

GATE = {"overall_context": "all"}


def green_pulls(world, count, **config):
    world.hurried = False
    world.start({"lint": {}, "unit": {}}, repository=GATE, **config)
    pulls = [world.open_pull() for _ in range(count)]
    for pull in pulls:
        world.say(pull, "run ci [all]")
    world.wait(10)
    for build in world.jenkins.builds(live=True):
        world.jenkins.finish(build)
    while any(world.states(pull).get("all") != "success" for pull in pulls) or world.rows("owed_writes"):
        world.wait(MINUTE)
    world.wait(2 * MINUTE)
    world.github.requests.clear()
    return pulls


def spend_the_minute(world):
    """As another replica would."""
    with world.database.write() as connection:
        rate = write_limits.per_minute(world.settings)
        budgets.spend(connection, rate, rate.limit, world.clock.now)


def leave_of_the_quota(world, requests):
    """Another program with the same token has spent the rest, early in the quota's hour."""
    (quota,) = world.github.quotas.values()
    quota.used = world.github.rate_limit - requests
    quota.reset = world.clock.now + 50 * MINUTE


def written(world):
    """Each write in turn: a status as its commit, context and state, and anything else as its last word."""
    found = []
    for request in world.github_writes():
        last_word = request.path.rpartition("/")[2]
        body = json.loads(request.body or "{}")
        is_status = "/statuses/" in request.path
        found.append(
            (last_word, body["context"].rpartition("/")[2], body["state"]) if is_status else last_word
        )
    return found


def met_a_limit(world):
    return any(request.status in (403, 429) for request in world.github.requests)


def test_statuses_have_no_hourly_budget_but_comments_and_reactions_do(world, monkeypatch):
    monkeypatch.setattr(write_limits, "GITHUB_CONTENT_PER_HOUR", 4)
    world.github.writes_per_hour = 4
    world.start()
    pulls = [world.open_pull() for _ in range(3)]
    commands = [world.say(pull, "run ci [all]") for pull in pulls]
    assert all(len(world.states(pull)) == 3 for pull in pulls)
    assert [world.github.reactions(command) for command in commands] == [["+1"], [], []]
    world.wait(HOUR + 10 * MINUTE)
    assert all(world.github.reactions(command) for command in commands) and not met_a_limit(world)


def test_failed_writes_do_not_spend_the_hour(world):
    pull = world.start(github={"comments_per_hour": 3}).open_pull()
    world.github.fail("POST", "/comments$", 500, times=None)
    world.say(pull, "help")
    world.wait(5 * MINUTE)
    world.github.clear_faults()
    world.wait(2 * MINUTE)
    assert len(world.replies(pull)) == 1


def test_waiting_writes_go_in_order_across_pull_requests(world):
    (green,) = green_pulls(world, 1)
    world.restart(repositories={"org/project": {"merge_queue": True}})
    progressing, asking, ending, queued = (world.open_pull() for _ in range(4))
    world.say(ending, "run ci [unit]")
    group = world.github.enqueue(queued)
    world.wait(3 * MINUTE)
    world.restart(github={"writes_per_minute": 2})
    spend_the_minute(world)
    world.github.requests.clear()

    world.jenkins.start_build(world.path(progressing, "unit"))
    world.wait(31)
    spend_the_minute(world)
    world.say(asking, "help")
    world.jenkins.finish(world.build(ending, "unit"))
    world.jenkins.finish(world.jenkins.last_build(f"ci/unit/{group.branch.replace('/', '%2F')}"))
    world.wait(31)
    spend_the_minute(world)
    world.github.change_base(green, "v1.x")
    world.github.requests.clear()
    world.wait(10 * MINUTE)

    expected = [
        (green.head, "all", "pending"),
        (green.head, "lint", "pending"),
        (green.head, "unit", "pending"),
        (group.head, "unit", "success"),
        (ending.head, "unit", "success"),
        "comments",
        (progressing.head, "unit", "pending"),
    ]
    assert written(world)[0] == expected[0]
    assert list(dict.fromkeys(each for each in written(world) if each in expected))[3:] == expected[3:]
    assert not world.rows("owed_writes")


def test_overall_greens_go_at_once_however_much_else_has_just_been_written(world):
    world.github.writes_per_minute = 20
    pulls = green_pulls(world, 7, github={"writes_per_minute": 20})
    for _ in range(6):
        world.say(world.open_pull(), "run ci [all]")
    assert world.rows("owed_writes")
    for pull in pulls:
        world.github.change_base(pull, "v1.x")
    world.wait(8)
    assert [world.states(pull)["all"] for pull in pulls] == ["pending"] * 7
    world.wait(3 * MINUTE)
    assert all("success" not in world.states(pull).values() for pull in pulls) and not met_a_limit(world)


@pytest.mark.both_databases
def test_progress_that_is_overtaken_is_never_written(world):
    world.hurried = False
    pull = world.start({"unit": {}}).open_pull()
    spend_the_minute(world)
    world.say(pull, "run ci [unit]")
    world.wait(10)
    world.finish(pull, "unit")
    world.wait(2 * MINUTE)
    assert [each[2] for each in written(world) if each[1] == "unit"] == ["success"]


def test_progress_leaves_the_quota_to_results(world):
    pull = world.start({"lint": {}, "unit": {}}).open_pull()
    leave_of_the_quota(world, 1000)
    world.say(pull, "run ci [all]")
    world.finish(pull, "unit")
    assert world.states(pull) == {"unit": "success"}
    world.wait(51 * MINUTE)
    assert world.states(pull) == {"unit": "success", "lint": "pending"}


def test_the_last_of_the_quota_is_kept_for_withdrawing_overall_greens(world):
    (green,) = green_pulls(world, 1)
    busy = world.open_pull()
    leave_of_the_quota(world, 40)
    for _ in range(20):
        world.push(busy)
    world.github.change_base(green, "v1.x")
    world.wait(1)
    assert world.states(green)["all"] == "pending" and not met_a_limit(world)
    world.wait(55 * MINUTE)
    assert "success" not in world.states(green).values() and world.states(busy)["all"] == "pending"


@pytest.mark.parametrize("arrives_by", ["a new pull request", "a force-push back"])
def test_the_last_of_the_quota_also_withdraws_a_green_that_came_with_the_commit(world, arrives_by):
    (pull,) = green_pulls(world, 1)
    head = pull.head
    if arrives_by == "a force-push back":
        world.push(pull)
        world.github.change_base(pull, "v1.x")
        world.wait(MINUTE)
    leave_of_the_quota(world, 140)
    world.github.comment(pull, "author", "Thanks")
    world.wait(MINUTE)
    if arrives_by == "a force-push back":
        world.push(pull, sha=head)
    else:
        world.open_pull(head=head, base="v1.x")
    world.wait(5)
    assert world.states(pull)["all"] == "pending"


def test_after_a_rate_limit_on_writes_the_withdrawal_is_first(world):
    (green,) = green_pulls(world, 1)
    others = [world.open_pull() for _ in range(3)]
    world.wait(2 * MINUTE)
    world.restart(github={"writes_per_minute": 2})
    world.bot.github.rate_limits.merge({"": BackOff(writes_until=world.clock.now + 2 * MINUTE)})
    world.github.requests.clear()
    for pull in others:
        world.say(pull, "help")
    world.github.change_base(green, "v1.x")
    world.wait(2 * MINUTE + 1)
    assert written(world)[0] == (green.head, "all", "pending")


def test_one_alert_when_writes_wait_and_one_when_they_have_gone(world, alerts):
    pull = world.start({"unit": {}}, alerts={"webhook_url": alerts.url}).open_pull()
    world.say(pull, "run ci [unit]")
    world.github.fail("POST", "/statuses/", 500, times=None)
    world.finish(pull, "unit")
    world.wait(4 * MINUTE)
    assert alerts.texts == []
    world.wait(10 * MINUTE)
    (began,) = alerts.texts
    assert "writes to GitHub have waited" in began and "results: 1" in began
    world.github.clear_faults()
    world.wait(3 * MINUTE)
    assert len(alerts.texts) == 2 and "is over" in alerts.texts[1]


def test_an_alert_and_the_metrics_show_that_the_quota_keeps_pull_requests_from_being_read(world, alerts):
    config = {"alerts": {"webhook_url": alerts.url}, "dashboard": {"public": True}}
    pull = world.start({"unit": {}}, repository=GATE, **config).open_pull()
    world.say(pull, "run ci [unit]")
    world.wait(MINUTE)
    leave_of_the_quota(world, 140)
    world.github.comment(pull, "author", "Thanks")
    world.wait(MINUTE)
    world.finish(pull, "unit")
    world.wait(7 * MINUTE)
    assert world.states(pull)["unit"] == "pending"
    (began,) = alerts.texts
    assert "quota" in began
    assert 'backlog_size{queue="writes"} 1.0' in world.client.get("/metrics").text
    world.wait(45 * MINUTE)
    assert 'backlog_size{queue="writes"} 0.0' in world.client.get("/metrics").text
    assert world.states(pull)["unit"] == "success"
    assert len(alerts.texts) == 2 and "is over" in alerts.texts[1]


def test_a_pull_request_that_cannot_be_read_gives_up_its_place(world):
    stuck, other = green_pulls(world, 2)
    world.restart(github={"writes_per_minute": 2})
    spend_the_minute(world)
    world.github.change_base(stuck, "v1.x")
    world.settle()
    world.github.fail("GET", f"/pulls/{stuck.number}$", 500, times=None)
    world.say(other, "help")
    world.wait(3 * MINUTE)
    assert len(world.replies(other)) == 1


def test_a_withdrawal_survives_a_crash_after_it_was_admitted(world):
    (pull,) = green_pulls(world, 1)
    with world.crashing(publish, "_send_all"):
        world.github.change_base(pull, "v1.x")
        world.settle()
    assert "success" not in world.states(pull).values() and not world.rows("owed_writes")


def test_a_closed_pull_request_gets_what_it_is_owed_and_comes_to_rest(world):
    pull = world.start({"unit": {}}).open_pull()
    world.say(pull, "run ci [unit]")
    world.wait(2 * MINUTE)
    spend_the_minute(world)
    world.say(pull, "help")
    world.finish(pull, "unit")
    world.github.close(pull)
    world.wait(5 * MINUTE)
    assert world.states(pull) == {"unit": "success"} and len(world.replies(pull)) == 1
    assert not world.rows("owed_writes") and "pull" not in {row.kind for row in world.rows("work")}


@pytest.mark.parametrize("change", ["shadow mode", "removal"])
def test_nothing_stays_owed_in_a_repository_that_the_bot_has_left(world, change):
    pull = world.start().open_pull()
    spend_the_minute(world)
    world.say(pull, "run ci [all]")
    assert world.rows("owed_writes")
    if change == "removal":
        world.github.add_repository("org/other")
        world.config["repositories"] = {"org/other": {"jobs": "jobs"}}
    world.restart(shadow=change == "shadow mode")
    world.wait(10 * MINUTE)
    assert not world.rows("owed_writes") and not world.rows("incidents")
