"""By default, no free text from a log reaches GitHub or a public dashboard."""

import json

import pytest
from sqlalchemy import update

from bot.sandbox.jenkins import Case, Step
from bot.store import schema
from tests.conversations.blame import GPU, on_master, open_incidents, ran, rerun, said, started
from tests.world import MINUTE

SECRET = "swordfish"  # no masker can tell it from a word
PYTEST = f"""\
_______________________ test_login[{SECRET}] _______________________
>       assert login(word)
E       PermissionError: {SECRET} was not accepted
tests/test_auth.py:41: PermissionError
FAILED tests/test_auth.py::test_login[{SECRET}] - PermissionError: {SECRET} was not accepted
"""
COMPILER = f"src/keys.cc:12:3: error: '{SECRET}' was not declared in this scope\n"
PAGES = ("/", "/stalls", "/jobs", "/builds", "/flaky", "/attention", "/branches", "/metrics")


def in_public(world):
    """All that the bot has sent to GitHub, and every page of its dashboard."""
    pulls = [f"/pulls/org/project/{row.number}" for row in world.rows("pulls")]
    answers = [world.client.get(page) for page in (*PAGES, *pulls)]
    assert {answer.status_code for answer in answers} == {200}
    return "\n".join([*(repr(each) for each in world.github_writes()), *(each.text for each in answers)])


def fail_without_steps(world, log, **details):
    pull = started(world)
    world.finish(pull, "gpu", "FAILURE", log=log, **details)
    world.wait(MINUTE)
    return pull


def a_test_with_parameters(world):
    ran(world, PYTEST)


def a_test_report(world):
    fail_without_steps(world, "", tests=[Case("org.AuthTest", f"login[{SECRET}]", details=f"no {SECRET}")])


def an_unknown_error(world):
    ran(world, f"deploy: the server did not accept {SECRET}\n")


def names_in_a_console(world):
    fail_without_steps(world, f"Running on {SECRET} in /w\n[Pipeline] {{ (Use {SECRET})\n{COMPILER}")


def branches_in_a_console(world):
    fail_without_steps(world, f"{COMPILER}Failed in branch {SECRET}\n{PYTEST}Failed in branch other\n")


def a_red_base_with_part_of_the_failure(world):
    on_master(world, COMPILER)
    ran(world, f"{COMPILER}src/new.cc:1:1: error: unknown type name 'Tensor'\n")
    on_master(world, PYTEST)


def a_flaky_test(world):
    rerun(world, ran(world, PYTEST, "ann"))
    ran(world, PYTEST)


def a_failure_that_goes_round(world):
    for author in ("ann", "bob", "cy"):
        ran(world, COMPILER, author)


def a_bad_agent_in_a_console(world):
    ran(world)
    for number in range(5):
        pull = started(world, f"author-{number}")
        log = f"Running on {SECRET} in /w\nFAILED tests/test_gpu.py::test_{number} - RuntimeError\n"
        world.finish(pull, "gpu", "FAILURE", log=log)
    world.wait(5 * MINUTE)
    assert open_incidents(world, "bad agent")


def a_build_without_a_revision(world):
    pull = started(world)
    world.build(pull, "gpu").revision = None
    world.finish(pull, "gpu", "FAILURE", log=f"ERROR: could not log in as {SECRET}\n")
    assert "built no commit" in said(world, pull)


@pytest.mark.parametrize("quote_logs", [None, True])
@pytest.mark.parametrize(
    "story",
    [
        a_test_with_parameters,
        a_test_report,
        an_unknown_error,
        names_in_a_console,
        branches_in_a_console,
        a_red_base_with_part_of_the_failure,
        a_flaky_test,
        a_failure_that_goes_round,
        a_bad_agent_in_a_console,
        a_build_without_a_revision,
    ],
)
def test_a_log_is_quoted_only_with_quote_logs(world, story, quote_logs):
    world.start(GPU, repository={"quote_logs": True} if quote_logs else {}, dashboard={"public": True})
    story(world)
    assert (SECRET in in_public(world)) == bool(quote_logs)


def test_the_summary_gives_the_facts_and_links_the_step(world):
    pull = started(world.start(GPU, dashboard={"public": True}))
    build = world.build(pull, "gpu")
    world.jenkins.run_steps(build, Step(PYTEST, "FAILURE", "agent-1", stage="Unit tests"))
    world.finish(pull, "gpu", "FAILURE")
    world.wait(MINUTE)
    body = world.summary(pull).body
    assert "failed in stage `Unit tests`" in body
    assert "```text\ntests/test_auth.py:41: PermissionError\n```" in body
    assert "- `tests/test_auth.py::test_login`\n" in body
    for text in (body, world.client.get("/pulls/org/project/1").text):
        assert "/job/PR-1/1/execution/node/" in text
    assert said(world, pull) == "Test failure: tests/test_auth.py::test_login"


def test_the_cases_of_one_test_are_still_judged_apart(world):
    on_master(world.start(GPU), "FAILED t.py::test_a[old] - OSError\n")
    pull = ran(world, "FAILED t.py::test_a[old] - OSError\nFAILED t.py::test_a[fresh] - OSError\n")
    world.wait(5 * MINUTE)
    body = world.summary(pull).body
    assert "`t.py::test_a (case 1)` is broken on master too" in body
    assert "`t.py::test_a (case 2)` is new" in body
    assert "also fails" not in said(world, pull)


def test_a_dashboard_with_a_password_shows_the_lines(world):
    pull = ran(world.start(GPU, dashboard={"password": "open sesame"}), COMPILER)
    page = world.client.get("/builds", headers={"Authorization": "Bearer open sesame"})
    assert SECRET in page.text
    assert SECRET not in world.summary(pull).body


@pytest.mark.both_databases
def test_a_public_dashboard_confirms_no_guess_at_a_parameter(world):
    ran(world.start(GPU, dashboard={"public": True}), PYTEST)
    for guess in (f"[{SECRET}]", "[trout]", " (case 2)", ""):
        page = world.client.get("/builds", query_string={"test": f"tests/test_auth.py::test_login{guess}"})
        assert "Build 1" in page.text
    assert "Build 1" not in world.client.get("/builds?test=tests/test_auth.py::test_log").text


@pytest.mark.parametrize("shadow", [False, True])
@pytest.mark.both_databases
def test_what_was_stored_with_quotations_is_withheld_and_no_comment_is_edited(world, shadow):
    world.start(GPU, repository={"quote_logs": True}, dashboard={"public": True}, shadow=shadow)
    pull = world.open_pull()
    world.jenkins.start_build(world.path(pull, "gpu"))
    world.wait(MINUTE)
    world.finish(pull, "gpu", "FAILURE", log=PYTEST)
    world.wait(5 * MINUTE)
    assert SECRET in in_public(world)
    (build,) = world.rows("builds")
    stored = json.loads(build.diagnosis)
    for newer in ("origin", "log_url", "jenkins_names"):
        stored["explanation"].pop(newer, None)
    with world.database.write() as connection:
        connection.execute(update(schema.builds).values(diagnosis=json.dumps(stored)))
    world.github.requests.clear()
    world.restart(repositories={"org/project": {"quote_logs": False}})
    assert SECRET not in in_public(world)
    world.wait(30 * MINUTE)
    assert not [each for each in world.github_writes() if "comments" in each.path]
