"""GitHub refuses, throttles or cannot answer, or something else answers in its place."""

from contextlib import closing

import pytest

from bot.sandbox.wire import Response, html_response, json_response
from bot.service.dispatcher import share_back_offs
from bot.service.runtime.context import Bot
from tests.world import HOUR, MINUTE

NOT_GITHUB = [html_response(200, "Please sign in"), json_response({"ok": True}), Response(204), Response(304)]
NOT_GITHUB += [html_response(403, "Blocked"), html_response(404, "No such upstream")]


def green_pull(world, **config):
    pull = world.start({"unit": {}}, **config).open_pull()
    world.say(pull, "run ci [unit]")
    world.finish(pull, "unit")
    return pull


def raised(world):
    return [event.text for event in world.rows("events") if event.kind == "alert"]


def status_posts(world):
    return [request for request in world.github_writes() if "/statuses/" in request.path]


@pytest.mark.parametrize("answer", NOT_GITHUB, ids=lambda answer: str(answer.status))
def test_no_write_is_settled_by_an_answer_that_is_not_githubs(world, answer):
    pull = green_pull(world)
    world.wait(2 * MINUTE)
    for method, path in (
        ("POST", "/statuses/"),
        ("POST", "/reactions"),
        ("POST", "/comments$"),
        ("PATCH", ""),
    ):
        world.github.fail(method, path, answer)
    command = world.say(pull, "run ci [unit]")
    world.say(pull, "help")
    world.wait(20)
    assert world.states(pull) == {"unit": "pending"}
    assert world.github.reactions(command) == ["+1"] and len(world.replies(pull)) == 1
    edits = world.summary(pull).edits
    world.github.fail("PATCH", "", answer, times=None)
    world.finish(pull, "unit", "FAILURE")
    world.wait(3 * MINUTE)
    world.github.clear_faults()
    world.wait(2 * MINUTE)
    assert world.summary(pull).edits == edits + 1


@pytest.mark.parametrize("how", ["redirect", "page"])
def test_an_alert_that_reaches_a_page_is_sent_again(world, alerts, how):
    world.start(alerts={"webhook_url": alerts.url})
    alerts.fail("GET", "", Response(200, b"Welcome"), times=None)
    redirect = Response(302, headers={"Location": f"{alerts.origin}/welcome"})
    alerts.fail("POST", "", redirect if how == "redirect" else html_response(200, "Sign in"))
    world.jenkins.down = True
    world.wait(3 * MINUTE)
    assert len(alerts.texts) == 1


def test_a_full_context_is_told_once_and_asked_less_and_less(world):
    pull = green_pull(world)
    world.repo.statuses[pull.head] += [world.status(pull, "unit")] * 1000
    world.github.requests.clear()
    world.say(pull, "run ci [unit]")
    world.finish(pull, "unit", "FAILURE")
    world.restart().wait(3 * HOUR)
    (comment,), (alert,) = world.comments(pull, "refused"), raised(world)
    assert all(
        "ci/jenkins/ci/unit" in text and "still shows success" in text for text in (comment.body, alert)
    )
    assert "maximum number of statuses" in alert and 3 < len(status_posts(world)) < 15


def test_an_archived_repository_is_one_alert_and_is_put_right_afterwards(world):
    pull = world.start().open_pull()
    world.say(pull, "run ci [all]")
    world.repo.archived = True
    for job in ("lint", "unit", "gpu"):
        world.finish(pull, job)
    world.wait(HOUR)
    assert len(raised(world)) == 1 and "archived" in raised(world)[0] and len(status_posts(world)) < 40
    world.repo.archived = False
    world.wait(HOUR)
    assert set(world.states(pull).values()) == {"success"}


@pytest.mark.parametrize(("lag", "told"), [(20, 0), (20 * MINUTE, 1)])
def test_a_status_waits_for_github_to_find_a_forks_commit(world, lag, told):
    world.hurried = False
    pull = world.start().open_pull()
    world.repo.unknown_until[world.github.push(pull)] = world.clock.now + lag
    world.wait(3 * lag)
    assert world.status(pull, "dependencies").state == "success"
    assert len(world.comments(pull, "refused")) == told


@pytest.mark.parametrize("status", [422, 500])
@pytest.mark.parametrize(("pin", "state"), [("1.0", "failure"), ("3.0", "success")])
def test_dependencies_are_judged_without_a_diff(world, status, pin, state):
    world.github.push_branch(world.repo, "master", {"requirements.txt": "a==2.0\n"})
    world.start().repo.diff_failure = status
    pull = world.github.open_pull(world.repo, files={"requirements.txt": f"a=={pin}\n"})
    world.github.push_branch(world.repo, "master", {"docs/requirements.txt": "b==5\n"})
    world.wait(10)
    assert world.status(pull, "dependencies").state == state


def test_a_rate_limit_is_shared_through_the_database(world):
    pull = world.start().open_pull()
    world.github.throttle(2 * MINUTE)
    world.say(pull, "run ci [unit]")
    with closing(Bot(world.settings, world.database)) as replica, world.database.write() as connection:
        share_back_offs(world.bot, connection)
        share_back_offs(replica, connection)
        reads_until = replica.github.rate_limited_until("org/project")
        assert reads_until == pytest.approx(world.clock.now + 2 * MINUTE, abs=1)
        assert replica.github.rate_limited_until("org/project", is_write=True) > reads_until


def test_a_limit_on_writes_lets_builds_start_and_is_pressed_less_and_less(world):
    world.start({"unit": {}})
    first, second = world.open_pull(), world.open_pull()
    world.github.throttle(10 * MINUTE, retry_after=False, writes_only=True)
    world.github.requests.clear()
    world.say(first, "help")
    world.wait(5)
    world.say(second, "run ci [unit]", by="committer")
    world.wait(MINUTE)
    assert world.running(second) == ["unit"]
    world.wait(9 * MINUTE)
    assert len(world.github_writes()) <= 8
    world.wait(10 * MINUTE)
    assert len(world.replies(first)) == 1 and world.states(second) == {"unit": "pending"}
