"""`requeue --new-job` starts a job that was added after the last push."""

import pytest

from tests.world import MINUTE


def start(world, **repository):
    return world.start({"lint": {}}, repository={"start": "bot", **repository})


def chosen(admin, job="gpu"):
    return sorted(each["number"] for each in admin.json(f"requeue --new-job {job} --dry-run")["jobs"])


def test_it_starts_the_job_once_where_a_push_would_have(world, admin):
    start(world, drafts=False, overall_context="all")
    old, built = world.open_pull(), world.open_pull()
    world.open_pull(draft=True)
    world.open_pull(base="v1.x")
    world.open_pull(files={"docs/a.md": "text"})
    world.wait(10)
    world.edit_jobs(gpu={"branches": ["master"], "ignore_paths": ["docs"]}, slow={"optional": True})
    world.say(built, "run ci [gpu]")
    world.finish(built, "gpu")
    new = world.open_pull()
    assert chosen(admin) == [old.number] and chosen(admin, "slow") == []

    assert "1 accepted" in admin.text("requeue --new-job gpu --yes")

    assert [len(world.builds(pull, "gpu")) for pull in (old, built, new)] == [1, 1, 1]
    assert chosen(admin) == [] and world.replies(old) == []
    assert "run ci [gpu] where unbuilt" in admin.text("audit")


def test_the_server_leaves_out_what_the_database_could_not_know(world, admin):
    built, skipped, plain = (world.github.open_pull(world.repo, files={name: "1"}) for name in "aba")
    start(world).edit_jobs(gpu={"paths": ["a"]})
    world.callbacks = False
    world.jenkins.finish(world.jenkins.start_build(world.path(built, "gpu")), "SUCCESS")
    assert admin.json("requeue --new-job gpu --yes")["outcomes"] == {"accepted": 1, "not needed": 2}
    world.wait(MINUTE)
    assert [len(world.builds(pull, "gpu")) for pull in (built, skipped, plain)] == [1, 0, 1]


def test_it_approves_nothing(world, admin):
    pull = start(world, approval="outsiders").open_pull()
    world.wait(10)
    world.edit_jobs(gpu={})
    assert admin.json("requeue --new-job gpu --yes", exit_code=1)["outcomes"] == {"not approved": 1}
    assert world.running(pull) == []


def test_it_asks_for_a_restart_first(world, admin):
    start(world).open_pull()
    (world.folder / "jobs/gpu.yaml").write_text("pipeline: ci/gpu")
    assert "no server has gpu yet; restart it first" in admin.text("requeue --new-job gpu --yes", exit_code=1)


@pytest.mark.parametrize("options", ["1 --new-job lint", "--failed --new-job lint", "--new-job all"])
def test_bad_usage(world, admin, options):
    start(world).open_pull()
    admin(f"requeue {options} --yes", exit_code=2)
    assert world.rows("requests") == []
