"""Steps that the stories about failures share."""

from bot.sandbox.jenkins import Step
from bot.store import breakages
from tests.world import MINUTE

GPU = {"gpu": {}}
QUOTING = {"quote_logs": True}


def failed_tests(*names):
    return "".join(f"FAILED tests/test_net.py::{name} - AssertionError: 1 != 2\n" for name in names)


def started(world, author="author", **options):
    pull = world.open_pull(author, **options)
    world.say(pull, "run ci [gpu]", by=author)
    return pull


def end(world, build, log=None, agent="agent-1"):
    """It passes unless there is a log."""
    result = "SUCCESS" if log is None else "FAILURE"
    world.jenkins.run_steps(build, Step(log or "+ make test\n", result, agent))
    world.jenkins.finish(build, result)
    world.wait(MINUTE + 5)
    return build


def ran(world, log=None, author="author", agent="agent-1", **options):
    pull = started(world, author, **options)
    end(world, world.build(pull, "gpu"), log, agent)
    return pull


def rerun(world, pull, log=None, agent="agent-1"):
    world.say(pull, "run ci [gpu]", by="committer")
    end(world, world.build(pull, "gpu"), log, agent)


def on_master(world, log=None, job="gpu", **options):
    return end(world, world.jenkins.start_build(f"ci/{job}/master"), log, **options)


def said(world, pull):
    return world.status(pull, "gpu").description


def open_incidents(world, kind):
    return [row.text for row in world.rows("incidents") if row.open_key and row.kind == kind]


def base_failures(world):
    with world.database.read() as connection:
        return breakages.failures(connection, world.repo.id, "master")


def open_failures(world):
    return [each for each in base_failures(world) if each.is_open]
