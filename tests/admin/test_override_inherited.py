"""`mxnet-bot override --inherited`."""

import click
import pytest

from bot.cli import bulk
from tests.conversations.blame import GPU, end, failed_tests, on_master, ran, rerun, said

BROKEN = failed_tests("test_a")
OVERRIDE = "override --inherited --reason 'master is being repaired'"


@pytest.fixture
def victim(world):
    on_master(world.start(GPU), BROKEN)
    return ran(world, BROKEN)


@pytest.mark.both_databases
def test_it_overrides_what_is_wholly_inherited_and_nothing_else(world, admin, victim):
    partly = ran(world, failed_tests("test_a", "test_own"), "bob")
    report = admin.json(f"{OVERRIDE} --yes --repo org/project")
    assert [job["number"] for job in report["jobs"]] == [victim.number]
    assert report["outcomes"] == {"accepted": 1}
    assert said(world, victim) == "Overridden by operator:ops: master is being repaired"
    assert world.states(partly) == {"gpu": "failure"} and len(world.triggers()) == 2
    assert "override [gpu] where inherited master is being repaired" in admin.text("audit")
    assert "nothing to override" in admin.text(f"{OVERRIDE} --yes")


def test_it_previews_and_asks(world, admin, victim, monkeypatch):
    assert "also fails on master" in admin.text(f"{OVERRIDE} --dry-run")
    assert "nothing was overridden" in admin.text(OVERRIDE, 2)
    monkeypatch.setattr(bulk, "at_a_terminal", lambda: True)
    assert admin.json(OVERRIDE, 2)["stored"] is False
    assert "Override 1 job on 1 pull request?" in admin.text(OVERRIDE, 1, answer="n\n")
    world.wait(5)
    assert world.states(victim) == {"gpu": "failure"}
    admin(OVERRIDE, answer="y\n")
    assert world.states(victim) == {"gpu": "success"}


def test_the_preview_leaves_no_job_out(world, admin, victim, monkeypatch):
    monkeypatch.setattr(bulk.Bulk, "preview_rows", 1)
    ran(world, BROKEN, "bob")
    assert "... and 1 more" in admin.text("requeue --inherited", 2)
    assert admin.text(OVERRIDE, 2).count("also fails on master") == 2


@pytest.mark.parametrize("line", ["override", "override 1", "override 1 gpu --inherited"])
def test_it_needs_either_jobs_or_inherited(world, admin, line):
    world.start(GPU)
    admin(f"{line} --reason why", 2)
    assert world.rows("requests") == []


def test_what_fails_during_the_question_is_not_covered(world, admin, victim, monkeypatch):
    later = []

    def think_it_over(*arguments, **options):
        rerun(world, victim, BROKEN)
        later.append(ran(world, BROKEN, "bob"))

    monkeypatch.setattr(bulk, "at_a_terminal", lambda: True)
    monkeypatch.setattr(click, "confirm", think_it_over)
    assert "Left out 1 job" in admin.text(OVERRIDE)
    world.wait(5)
    assert world.states(victim) == world.states(later[0]) == {"gpu": "failure"}


def test_a_build_that_came_while_the_server_was_down_is_not_covered(world, admin, victim):
    admin.server_runs = False
    admin(f"{OVERRIDE} --yes")
    end(world, world.jenkins.start_build(world.path(victim, "gpu")), failed_tests("test_own"))
    assert world.states(victim) == {"gpu": "failure"} and world.rows("requests")[-1].outcome == "built again"


def test_a_failure_that_is_no_longer_inherited_is_not_covered(world, admin, monkeypatch):
    on_master(world.start(GPU, watchdog={"interval": "20s"}), BROKEN)
    world.github.merge(world.open_pull("repairer"))
    pull = ran(world, BROKEN)
    store = bulk.Override._store

    def store_late(*arguments):
        world.jenkins.finish(world.jenkins.start_build("ci/gpu/master"), "SUCCESS")
        world.wait(45)
        return store(*arguments)

    monkeypatch.setattr(bulk.Override, "_store", store_late)
    assert admin.json(f"{OVERRIDE} --yes", 1)["outcomes"] == {"no longer inherited": 1}
    assert world.states(pull) == {"gpu": "failure"}
