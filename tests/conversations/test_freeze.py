"""`freeze_on_broken_base`: what it holds, what gets past it, and what it costs."""

import pytest

from bot.core import decide
from bot.service import worker
from bot.service.admin.unfreezing import unfreeze
from bot.service.loop import reconcile
from bot.service.loop.writes import SetStatus
from bot.store import freezes
from tests.conversations.blame import end, failed_tests, on_master
from tests.conversations.queueing import enqueue, finish, states
from tests.conversations.test_write_order import leave_of_the_quota, written
from tests.world import HOUR, MINUTE

FREEZE = {"overall_context": "all", "freeze_on_broken_base": True, "override": ["committer"], "start": "bot"}
BROKEN = failed_tests("test_a")
COMPILE_ERROR = "src/widget.cc:12:5: error: 'gear' was not declared in this scope\n"
REPAIR = {"files": {"src/widget.cc": "int gear;\n"}}
FROZEN = ("pending", "Frozen until master is repaired: it is broken in gpu")


def start(world, jobs=None, repository=None, **config):
    jobs = jobs or {"gpu": {}}
    world.start(jobs, repository=FREEZE | (repository or {}), **config)
    for job in jobs:
        on_master(world, job=job)
    return world


def move_master(world):
    world.github.push_branch(world.repo, "master", {"moved": f"{world.clock.now}\n"})


def break_master(world, *jobs, log=COMPILE_ERROR):
    move_master(world)
    for job in jobs or ["gpu"]:
        on_master(world, log, job)


def repair_master(world, job="gpu"):
    move_master(world)
    on_master(world, job=job)


def passed(world, **options):
    pull = world.open_pull(**options)
    world.wait(10)
    for job in world.running(pull):
        end(world, world.build(pull, job))
    return pull


def overall(world, pull):
    status = world.github.statuses(pull)["all"]
    return status.state, status.description


def is_green(world, pull):
    return overall(world, pull)[0] == "success"


@pytest.mark.both_databases
def test_a_green_is_frozen_from_the_breakage_to_the_repair(world):
    pull = passed(start(world, repository={"state_labels": True, "retry_after_base_fix": True}))
    world.github.requests.clear()
    break_master(world)
    assert overall(world, pull) == FROZEN and world.states(pull)["gpu"] == "success"
    repair_master(world)
    assert written(world) == [(pull.head, "all", "pending"), (pull.head, "all", "success")]
    assert len(world.triggers()) == 1


@pytest.mark.parametrize("step", ["send", "record"])
def test_a_freeze_begins_and_ends_despite_a_crash_before_or_after_its_status(world, step):
    pull = passed(start(world))
    with world.crashing(SetStatus, step):
        break_master(world)
    world.wait(MINUTE)
    assert overall(world, pull) == FROZEN
    with world.crashing(SetStatus, step):
        repair_master(world)
    world.wait(MINUTE)
    assert is_green(world, pull)


def test_nothing_is_frozen_unless_it_is_configured(world):
    pull = passed(start(world, repository={"freeze_on_broken_base": False}))
    break_master(world)
    assert is_green(world, pull)
    world.restart(repositories={"org/project": {"freeze_on_broken_base": True}})
    assert overall(world, pull) == FROZEN
    world.restart(repositories={"org/project": {"freeze_on_broken_base": False}})
    assert is_green(world, pull)


def test_a_failure_freezes_only_once_it_is_confirmed(world):
    pull = passed(start(world))
    break_master(world, log=BROKEN)
    assert is_green(world, pull)
    victim = world.open_pull("bob")
    end(world, world.build(victim, "gpu"), BROKEN)
    assert overall(world, pull) == FROZEN and overall(world, victim) == ("failure", "Not passed: gpu")


def test_neither_an_optional_job_nor_another_branch_freezes(world):
    start(world, {"gpu": {}, "nightly": {"optional": True}})
    world.github.push_branch(world.repo, "stable", sha=world.repo.git.branches["master"])
    to_master = passed(world)
    to_stable = passed(world, base="stable")
    break_master(world, "nightly")
    assert is_green(world, to_master)
    break_master(world)
    assert overall(world, to_master) == FROZEN and is_green(world, to_stable)


def test_the_repair_is_not_frozen_and_frees_nobody_before_it_is_merged(world):
    bystander = passed(start(world))
    break_master(world)
    repair = passed(world, **REPAIR)
    assert is_green(world, repair) and overall(world, bystander) == FROZEN


def test_a_pass_that_ends_during_the_freeze_but_merged_a_sound_commit_is_no_repair(world):
    pull = start(world).open_pull()
    world.wait(10)
    break_master(world)
    end(world, world.build(pull, "gpu"))
    assert overall(world, pull) == FROZEN


def test_a_pass_between_two_breakages_of_one_job_repairs_only_the_first(world):
    break_master(start(world))
    repair = passed(world, **REPAIR)
    break_master(world, log=COMPILE_ERROR + COMPILE_ERROR.replace("gear", "lever"))
    assert overall(world, repair) == FROZEN


def test_a_repair_of_only_some_broken_jobs_needs_an_override_of_the_others(world):
    start(world, {"gpu": {"paths": ["kernels/**"]}, "unit": {}})
    break_master(world, "gpu", "unit")
    pull = passed(world, **REPAIR)
    assert world.status(pull, "gpu").description.startswith("Skipped") and overall(world, pull) == FROZEN
    world.decide(pull, "override [gpu] another pull request repairs it")
    assert is_green(world, pull)


def test_a_new_pull_request_that_needs_no_build_is_never_green(world):
    break_master(start(world, {"gpu": {"paths": ["kernels/**"]}}))
    pull = passed(world)
    assert overall(world, pull) == FROZEN and (pull.head, "all", "success") not in written(world)


def test_a_merge_group_is_not_frozen(world):
    break_master(start(world, repository={"merge_queue": True}))
    group = enqueue(world, passed(world, **REPAIR))
    finish(world, group)
    assert states(world, group)["all"] == "success"


@pytest.mark.both_databases
def test_a_replica_that_read_the_base_before_the_breakage_looks_again(world, monkeypatch):
    pull = start(world).open_pull()
    world.wait(10)
    move_master(world)

    def conclude_while_another_replica_confirms_it(turn, checks):
        rendering = decide.conclude(turn, checks)
        is_full_look = turn.look.pull is not None
        if is_full_look and any(write.status.state == "success" for write in rendering.statuses):
            monkeypatch.undo()
            world.jenkins.finish(world.jenkins.start_build("ci/gpu/master"), "FAILURE", log=COMPILE_ERROR)
            worker.install(world.bot)
            world.settle()
        return rendering

    monkeypatch.setattr(reconcile, "conclude", conclude_while_another_replica_confirms_it)
    world.finish(pull, "gpu")
    history = [status.state for status in world.repo.statuses[pull.head] if status.context == "all"]
    assert history[-2:] == ["success", "pending"] and overall(world, pull) == FROZEN


def test_many_greens_are_frozen_at_the_allowed_rate_and_a_false_one_does_not_wait_for_them(world):
    start(world, {"gpu": {"paths": ["kernels/**"]}})
    pulls = [world.open_pull() for _ in range(14)]
    world.wait(2 * MINUTE)
    world.hurried = False
    world.restart(github={"writes_per_minute": 6})
    world.github.writes_per_minute = 6
    world.wait(2 * MINUTE)
    world.github.requests.clear()
    break_master(world)
    rebuilt = next(pull for pull in pulls if is_green(world, pull))
    world.jenkins.start_build(world.path(rebuilt, "gpu"))
    world.wait(35)
    assert not is_green(world, rebuilt) and any(is_green(world, pull) for pull in pulls)
    world.wait(4 * MINUTE)
    assert all(overall(world, pull) == FROZEN for pull in pulls if pull is not rebuilt)
    repair_master(world)
    world.wait(5 * MINUTE)
    assert all(is_green(world, pull) for pull in pulls if pull is not rebuilt)
    assert sum(write[0] != rebuilt.head for write in written(world)) == 2 * 13
    assert not world.triggers() and all(request.status < 400 for request in world.github_writes())


def test_renaming_the_broken_job_does_not_lift_the_freeze(world):
    pull = passed(start(world))
    break_master(world)
    world.github.requests.clear()
    world.edit_jobs(gpu=None, cuda={"pipeline": "ci/gpu"}).wait(MINUTE)
    assert overall(world, pull) == ("pending", "Frozen until master is repaired: it is broken in cuda")
    assert (pull.head, "all", "success") not in written(world)


def test_it_says_why_in_a_busy_hour_too(world):
    pull = start(world).open_pull()
    world.wait(10)
    break_master(world)
    leave_of_the_quota(world, 1000)
    end(world, world.build(pull, "gpu"))
    assert overall(world, pull) == FROZEN


def test_it_says_why_on_a_head_that_returns(world):
    pull = start(world).open_pull()
    world.wait(10)
    head = pull.head
    world.jenkins.finish(world.build(pull, "gpu"))
    world.push(pull)
    break_master(world)
    world.push(pull, sha=head)
    world.wait(MINUTE)
    assert overall(world, pull) == FROZEN


def leave_stable_broken(world, is_unfrozen=False):
    """Breaks a release branch, and then closes the only pull request against it."""
    world.github.push_branch(world.repo, "stable", sha=world.repo.git.branches["master"])
    pull = passed(world, base="stable")
    end(world, world.jenkins.start_build("ci/gpu/stable"), COMPILE_ERROR)
    (project,) = world.bot.projects()
    if is_unfrozen:
        assert unfreeze(world.database, "operator", project, "stable")
    world.github.close(pull)
    world.wait(2 * MINUTE)
    with world.database.read() as connection:
        assert freezes.frozen_branches(connection, project) == []


@pytest.mark.both_databases
@pytest.mark.parametrize(("is_unfrozen", "state"), [(False, "pending"), (True, "success")])
def test_a_breakage_outlasts_a_time_without_pull_requests(world, alerts, is_unfrozen, state):
    start(world, {"gpu": {"paths": ["kernels/**"]}}, alerts={"webhook_url": alerts.url})
    leave_stable_broken(world, is_unfrozen)
    pull = world.open_pull(base="stable", files={"README": "new"})
    world.wait(2 * MINUTE)
    assert overall(world, pull)[0] == state and len(alerts.texts) == 1
    assert is_unfrozen or (pull.head, "all", "success") not in written(world)


def test_a_broken_branch_without_pull_requests_is_forgotten_after_a_month(world):
    leave_stable_broken(start(world))
    assert [row.branch for row in world.rows("base_branches")] == ["master", "stable"]
    world.clock.now += 30 * 24 * HOUR
    world.settle()
    assert [row.branch for row in world.rows("base_branches")] == ["master"]


def test_a_force_push_that_keeps_the_bad_commit_does_not_end_the_freeze(world):
    pull = passed(start(world))
    break_master(world, log=BROKEN)
    bad = world.repo.git.branches["master"]
    break_master(world, log=BROKEN)
    world.github.force_push(world.repo, "master", {"src/other.cc": "1"}, onto=bad)
    world.wait(MINUTE)
    assert overall(world, pull) == FROZEN


def test_removing_the_broken_job_ends_the_freeze(world):
    pull = passed(start(world, {"gpu": {}, "unit": {}}))
    break_master(world)
    world.edit_jobs(gpu=None).wait(2 * MINUTE)
    assert is_green(world, pull)


def test_a_commit_that_returns_after_the_repair_no_longer_says_that_it_is_frozen(world):
    pull = passed(start(world))
    frozen_head = pull.head
    break_master(world)
    assert overall(world, pull) == FROZEN
    world.push(pull)
    repair_master(world)
    other = world.open_pull(head=frozen_head)
    world.wait(MINUTE)
    assert overall(world, other) == ("pending", "Waiting for: gpu")
