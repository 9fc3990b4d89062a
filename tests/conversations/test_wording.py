"""What people read fits what they did."""

import pytest

from tests.world import MINUTE

FAILED = "FAILED test_a.py::test_b - assert False\n"


@pytest.mark.parametrize("then", ["run", "push"])
def test_one_edit_removes_an_old_failure_and_says_why(world, then):
    pull = world.start().open_pull()
    world.say(pull, "run ci [unit]")
    world.finish(pull, "unit", "FAILURE", log=FAILED)
    world.wait(MINUTE)
    edits = world.summary(pull).edits
    assert "test_b" in world.summary(pull).body
    world.say(pull, "run ci [failed]") if then == "run" else world.push(pull)
    world.wait(5 * MINUTE)
    summary = world.summary(pull)
    assert summary.edits == edits + 1 and "test_b" not in summary.body and "gone from here" in summary.body


@pytest.mark.parametrize(
    ("typed", "example"),
    [
        ("run ci", "run ci [failed]"),
        ("stop", "cancel ci [all]"),
        ("run unit", "run ci [unit]"),
        ("cancel ci [unti]", "cancel ci [unit]"),
        ("run ci [all] except gpuu", "run ci [all] except [gpu]"),
    ],
)
def test_a_hints_example_is_what_was_meant(world, typed, example):
    pull = world.start().open_pull()
    world.say(pull, typed)
    (reply,) = world.replies(pull)
    assert f"`@mxnet-bot {example}`" in reply and f"mean `{typed}`" not in reply and world.triggers() == []


@pytest.mark.parametrize("announced", [True, False])
def test_a_command_in_the_description_gets_a_hint(world, announced):
    world.start().webhooks = announced
    pull = world.open_pull(body="Fixes it.\n\n@mxnet-bot run ci [unit]")
    world.wait(2 * MINUTE)
    (reply,) = world.replies(pull)
    assert "description" in reply and "run ci [unit]" in reply and world.triggers() == []


def test_the_welcome_does_not_promise_builds_that_need_a_command(world):
    welcome = world.summary(world.start().open_pull()).body
    assert "only on request" in welcome and "approve ci" not in welcome


def test_it_answers_to_an_alias(world):
    pull = world.start(bot_aliases=["old-bot"]).open_pull()
    world.github.comment(pull, "author", "@old-bot run ci [unit]")
    world.settle()
    assert world.running(pull) == ["unit"]


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("run ci [lint, gpuu, unti]", "Did you mean `gpu` and `unit`?"),
        ("cancel ci [failed]", "`failed` cannot stand for jobs in that list, so I did nothing.\n"),
    ],
)
def test_a_hint_says_what_is_wrong_with_the_list(world, typed, words):
    pull = world.start().open_pull()
    world.say(pull, typed)
    assert words in world.replies(pull)[0]


@pytest.mark.parametrize("command", ["allow downgrade", "run ci [gpu]", "approve ci"])
def test_a_refusal_names_everybody_who_may(world, command):
    repository = {"admins": ["ada"], "committer_teams": ["org/core"], "approval": "outsiders"}
    pull = world.start(repository=repository).open_pull()
    world.say(pull, command)
    (reply,) = world.replies(pull)
    assert "committers (with write access or in `org/core`) and the CI admins (`ada`)" in reply


def test_an_admin_is_told_why_their_own_pull_request_is_an_exception(world):
    pull = world.start(repository={"admins": ["author"]}).open_pull()
    world.say(pull, "allow downgrade")
    assert "On their own pull request, an admin has to be a committer too." in world.replies(pull)[0]
