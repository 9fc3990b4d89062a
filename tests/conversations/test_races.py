"""One task runs in the middle of another, as it can on a server's threads and replicas."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from threading import Barrier, BrokenBarrierError
from unittest import mock

import pytest

from bot.jenkins import logs
from bot.sandbox.jenkins import Agent, Step
from bot.service import worker
from bot.service.loop import publish, reconcile
from bot.service.tasks.blame import bad_agents, judging
from bot.store import pulls, work
from tests.conversations import quarantining
from tests.conversations.blame import (
    GPU,
    end,
    failed_tests,
    on_master,
    open_failures,
    open_incidents,
    ran,
    said,
    started,
)
from tests.world import MINUTE

UNCOMPILED = "src/pool.cc:88:7: error: 'resize_hint' was not declared in this scope\n"


@contextmanager
def meanwhile(module, name, happening):
    """Lets something happen once, just after the bot's next call of this function."""
    original = getattr(module, name)
    waiting = [happening]

    def interrupted(*arguments, **options):
        result = original(*arguments, **options)
        if waiting:
            waiting.pop()()
        return result

    with mock.patch.object(module, name, interrupted):
        yield
    assert not waiting, f"{name} was never called"


@pytest.mark.both_databases
def test_a_quarantine_that_ends_while_a_head_returns_leaves_no_green(world):
    quarantining.start(world, dependencies={"enabled": False})  # whose result would bring another look about
    quarantining.quarantine(world)
    pull = quarantining.flaked(world)
    first = pull.head
    world.push(pull)
    world.wait(2 * MINUTE)
    with meanwhile(reconcile, "conclude", lambda: quarantining.quarantine(world, verb="unquarantine")):
        world.push(pull, sha=first)
    assert world.states(pull) == {"gpu": "failure"}


def test_a_pull_request_learns_of_another_that_came_to_its_head_during_its_first_turn(world):
    world.github.push_branch(world.repo, "master", {"requirements.txt": "numpy==2.0\n"})
    world.github.push_branch(world.repo, "stable", sha=world.repo.git.branches["master"])
    world.github.push_branch(world.repo, "master", {"requirements.txt": "numpy==1.0\n"})
    harmless = world.start(GPU).github.open_pull(world.repo)

    def open_a_downgrade():
        world.open_pull(head=harmless.head, base="stable")
        assert world.status(harmless, "dependencies").state == "failure"
        # The other's next turn, which this one's save brings about, comes before this one's writes.
        later.enter_context(meanwhile(publish, "_batches", world.settle))

    with ExitStack() as later, meanwhile(reconcile, "conclude", open_a_downgrade):
        world.settle()
    assert world.status(harmless, "dependencies").state == "failure"


@pytest.mark.both_databases
def test_of_two_pull_requests_that_come_to_one_head_at_once_one_finds_the_other(world):
    first = world.start(GPU).github.open_pull(world.repo)
    world.github.push_branch(world.repo, "stable", sha=world.repo.git.branches["master"])
    world.github.open_pull(world.repo, head=first.head, base="stable")
    world.deliver_all()
    with world.database.write() as connection:
        leases = work.claim(connection, ["pull"], work.Priority.EVENT, 2, world.clock.now)
    both_have_asked = Barrier(len(leases), timeout=1)
    answers = []

    def ask_together(*arguments, ask=pulls.with_head):
        answers.append(ask(*arguments))
        with suppress(BrokenBarrierError):
            both_have_asked.wait()
        return answers[-1]

    with mock.patch.object(pulls, "with_head", ask_together), ThreadPoolExecutor() as threads:
        list(threads.map(lambda lease: worker.perform(world.bot, lease), leases))
    assert len(leases) == 2 and sorted(map(len, answers[:2])) == [0, 1]


def test_a_head_that_returns_while_its_failure_is_judged_again_shows_the_new_verdict(world):
    on_master(world.start(GPU, dependencies={"enabled": False}))
    world.github.push_branch(world.repo, "master")
    master = world.jenkins.start_build("ci/gpu/master")
    pull = ran(world, failed_tests("test_pool"))
    first = pull.head
    world.push(pull)
    world.wait(2 * MINUTE)
    with meanwhile(judging, "_judge", lambda: world.push(pull, sha=first)):
        end(world, master, failed_tests("test_pool"))
    assert "also fails on master" in said(world, pull)


def test_an_older_list_of_masters_builds_does_not_undo_a_breakage(world):
    on_master(world.start(GPU))
    pull = started(world)
    world.github.push_branch(world.repo, "master")
    master = world.jenkins.start_build("ci/gpu/master")
    world.wait(MINUTE)

    def break_master():
        world.jenkins.finish(master, "FAILURE", log=UNCOMPILED)
        worker.install(world.bot)  # which sweeps Jenkins at once
        world.settle()
        assert open_failures(world)

    with meanwhile(logs, "branch_builds", break_master):
        end(world, world.build(pull, "gpu"), failed_tests("test_own"))
    assert [failure.confirmed for failure in open_failures(world)] == [True]


def test_an_agent_that_is_found_bad_while_the_agents_are_watched_stays_so(world):
    world.jenkins.agents = {"gpu-1": Agent({"gpu"}), "gpu-2": Agent({"gpu"})}
    dead = failed_tests("test_cuda")
    ran(world.start(GPU), agent="gpu-2")
    for author in ("ann", "bob", "cy", "ann"):
        ran(world, dead, author, "gpu-1")
    last = started(world, "bob")

    def fail_once_more():
        world.jenkins.run_steps(world.build(last, "gpu"), Step(dead, "FAILURE", "gpu-1"))
        world.jenkins.finish(world.build(last, "gpu"), "FAILURE")
        world.say(last, "status")
        assert open_incidents(world, "bad agent")

    with world.database.write() as connection:
        work.wake(connection, work.Key("agents"), world.clock.now)  # as another agent's trouble would
    with meanwhile(bad_agents, "_investigate", fail_once_more):
        world.settle()
    assert open_incidents(world, "bad agent")


def test_a_comment_that_a_task_leaves_while_github_is_down_is_not_lost(world):
    world.start(GPU, repository={"approval": "outsiders", "notify_culprit": True})
    on_master(world)
    culprit = world.open_pull("ann")
    world.github.merge(culprit)
    world.github.fail("GET", f"/pulls/{culprit.number}$", times=None)
    on_master(world, UNCOMPILED)
    assert not world.comments(culprit, "culprit")
    world.github.clear_faults()
    world.wait(2 * MINUTE)
    assert len(world.comments(culprit, "culprit")) == 1
