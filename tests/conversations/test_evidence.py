"""A green stands only while its evidence does, through edited job files, shadow mode and restores."""

import shutil

import pytest

from tests.world import MINUTE


def green(world, jobs=None, **options):
    pull = world.start(jobs, **options).open_pull()
    world.say(pull, "run ci [unit]")
    world.finish(pull, "unit")
    assert world.states(pull)["unit"] == "success"
    return pull


def test_a_new_pipeline_does_not_inherit_the_old_ones_green(world):
    pull = green(world)
    world.edit_jobs(unit={"pipeline": "ci/other"}).wait(10 * MINUTE)
    assert "other" not in world.states(pull) and len(world.triggers()) == 1


@pytest.mark.parametrize("by_the_pipeline", [False, True])
def test_a_context_that_moves_to_another_pipeline_loses_its_green(world, by_the_pipeline):
    pull = green(world, {"unit": {"context": "unit"}})
    if by_the_pipeline:
        world.github.set_status(
            world.repo, pull.head, "unit", "success", "Good", world.github.statuses(pull)["unit"].target_url
        )
        world.settle()
    world.edit_jobs(unit={"pipeline": "ci/other", "context": "unit"})
    assert world.states(pull) == {"unit": "pending"}
    world.edit_jobs(unit={"context": "unit"})
    assert world.states(pull) == {"unit": "success"}


@pytest.mark.both_databases
def test_a_voided_green_stays_void_under_a_new_name(world):
    pull = green(world)
    world.github.change_base(pull, "v1.x")
    world.settle()
    world.github.change_base(pull, "master")
    world.settle()
    world.edit_jobs(unit=None, tests={"pipeline": "ci/unit"}).wait(5 * MINUTE)
    assert world.states(pull) == {"unit": "pending"}


def test_a_renamed_job_keeps_its_build_and_its_history(world):
    pull = green(world)
    world.say(pull, "run ci [unit]")
    world.edit_jobs(unit=None, tests={"pipeline": "ci/unit"})
    assert world.status(pull, "unit").description == "Running"
    world.finish(pull, "unit", "FAILURE")
    assert (
        world.states(pull) == {"unit": "failure"}
        and [row.job for row in world.rows("builds")] == ["tests"] * 2
    )


@pytest.mark.parametrize("edit", [None, {"branches": ["v1.x"]}, {"context": "renamed"}])
@pytest.mark.parametrize("result", [None, "FAILURE"])
def test_a_context_that_no_longer_applies_says_so(world, edit, result):
    pull = world.start().open_pull()
    world.say(pull, "run ci [unit]")
    if result:
        world.finish(pull, "unit", result)
    world.edit_jobs(unit=edit).wait(MINUTE)
    status, writes = world.status(pull, "unit"), len(world.github_writes())
    assert status.state == "error" and "longer applies" in status.description
    world.wait(10 * MINUTE)
    assert len(world.github_writes()) == writes


def test_a_green_of_a_job_that_does_not_run_for_the_new_base_is_withdrawn(world):
    pull = green(world, {"unit": {"branches": ["master"]}, "lint": {}})
    world.github.change_base(pull, "v1.x")
    world.settle()
    assert world.states(pull) == {"unit": "error"}


@pytest.mark.both_databases
def test_a_check_that_is_turned_off_leaves_no_green(world):
    pull = world.start().open_pull()
    world.restart(dependencies={"enabled": False})
    assert world.status(pull, "dependencies").state == "error"


@pytest.mark.parametrize("draft", [False, True])
def test_a_closed_pull_requests_green_does_not_pass_for_another_base(world, draft):
    first = green(world, repository={"start": "jenkins", "drafts": False} if draft else {})
    world.github.close(first)
    second = world.open_pull(head=first.head, base="v1.x", draft=draft)
    assert world.states(second)["unit"] == "pending"


def test_a_head_shared_with_a_pull_request_that_has_not_run_is_not_green(world):
    first = world.start().open_pull()
    second = world.open_pull(head=first.head, base="v1.x")
    world.say(first, "run ci [unit]")
    world.finish(first, "unit")
    assert world.states(second) == {"unit": "pending"}
    assert all(each.state != "success" for each in world.repo.statuses[first.head] if "unit" in each.context)


def test_what_was_written_before_shadow_mode_is_kept_true_afterwards(world):
    world.github.push_branch(world.repo, "master", {"requirements.txt": "numpy==1.0\n"})
    pull = world.start().open_pull(files={"requirements.txt": "numpy==2.0\n"})
    world.say(pull, "run ci [unit]")
    world.restart(shadow=True)
    writes = len(world.github_writes())
    world.github.push_branch(world.repo, "master", {"requirements.txt": "numpy==3.0\n"})
    world.finish(pull, "unit", "FAILURE")
    assert len(world.github_writes()) == writes
    world.restart(shadow=False).wait(MINUTE)
    assert world.states(pull) == {"unit": "failure"} and world.status(pull, "dependencies").state == "failure"
    assert len(world.triggers()) == 1


def test_commands_that_were_answered_do_not_run_again_after_a_restore(world):
    pull = world.start().open_pull()
    world.wait(MINUTE)
    world.database.close()
    shutil.copy(world.folder / "bot.db", world.folder / "back-up")
    world.restart().say(pull, "run ci [unit]")
    world.say(pull, "run ci [lint]", by="stranger")
    world.finish(pull, "unit")
    world.webhooks = False
    world.github.comment(pull, "author", "@mxnet-bot run ci [gpu]")
    world.database.close()
    shutil.copy(world.folder / "back-up", world.folder / "bot.db")
    world.restart().wait(2 * MINUTE)
    assert world.running(pull) == ["gpu"] and len(world.replies(pull)) == 1


def hide_a_newer_build(world, pull):
    world.finish(pull, "unit")
    world.jenkins.fail("GET", "/job/unit/", 500, times=None)
    world.jenkins.start_build(world.path(pull, "unit"))


def test_no_green_is_written_while_its_job_cannot_be_read(world):
    pull = world.start().open_pull()
    world.say(pull, "run ci [unit]")
    hide_a_newer_build(world, pull)
    page = f"{world.jenkins.url}/job/ci/job/unit/job/PR-{pull.number}/"
    world.github.set_status(world.repo, pull.head, "ci/jenkins/ci/unit", "pending", "Queued", page)
    world.wait(5)
    assert world.states(pull)["unit"] == "pending"


def test_no_overall_green_is_written_while_a_job_cannot_be_read(world):
    pull = world.start({"lint": {}, "unit": {}}, repository={"overall_context": "all"}).open_pull()
    world.say(pull, "run ci [all]")
    hide_a_newer_build(world, pull)
    world.finish(pull, "lint")
    assert world.states(pull)["all"] == "pending"


@pytest.mark.parametrize("leaves_by", ["closing", "a push"])
def test_an_old_pull_request_does_not_keep_the_greens_of_a_newer_one_with_its_head_and_base(world, leaves_by):
    world.github.push_branch(world.repo, "master", {"requirements.txt": "numpy==2.0\n"})
    old = world.github.open_pull(world.repo, files={"requirements.txt": "numpy==1.0\n"})
    world.start({"unit": {}}, repository={"overall_context": "all", "override": ["committer"]})
    new = world.open_pull(head=old.head)
    world.decide(new, "allow downgrade")
    world.decide(new, "override [unit] no agents")
    assert {status.state for status in world.github.statuses(old).values()} == {"success"}
    assert world.github.comments(old, "ci-bot") == []
    if leaves_by == "closing":
        world.github.close(new)
    else:
        world.push(new)
    world.wait(10)
    assert world.states(old) == {"unit": "pending", "all": "failure"}
    assert world.status(old, "dependencies").state == "failure" and world.triggers() == []
