"""What a freeze costs with 500 green pull requests. It counts requests, so it runs on a manual clock."""

import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks.figures import show
from bot.sandbox.jenkins import Step
from bot.service.runtime.write_limits import GITHUB_WRITES_PER_MINUTE
from tests.world import HOUR, MINUTE, World

PULLS = 500
OVERALL = "ci/all"
COMPILE_ERROR = "src/widget.cc:12:5: error: 'gear' was not declared in this scope\n"
REPOSITORY = {
    "overall_context": OVERALL,
    "freeze_on_broken_base": True,
    "retry_after_base_fix": True,
    "state_labels": True,
}


def prepare(world: World) -> None:
    """Opens the pull requests and lets them pass, without any limit on writes."""
    world.github.writes_per_minute = None
    world.github.writes_per_hour = None
    world.github.rate_limit = None
    unlimited = {"writes_per_minute": 100_000, "comments_per_hour": 100_000}
    world.start({"unit": {}}, repository=REPOSITORY, github=unlimited)
    build_master(world, "")
    for _ in range(PULLS):
        pull = world.github.open_pull(world.repo)
        world.jenkins.finish(world.jenkins.start_build(world.path(pull, "unit")))
        world.settle()
    wait_for(world, "success")
    world.clock.now += HOUR
    for name in unlimited:
        del world.config["github"][name]
    world.restart().wait(2 * MINUTE)
    world.github.writes_per_minute = GITHUB_WRITES_PER_MINUTE
    world.github.rate_limit = 5000


def build_master(world: World, error: str) -> None:
    """Pushes a commit to master, whose build fails with this error or else passes."""
    world.github.push_branch(world.repo, "master", {"src/widget.cc": f"{world.clock.now}\n"})
    build = world.jenkins.start_build("ci/unit/master")
    result = "FAILURE" if error else "SUCCESS"
    world.jenkins.run_steps(build, Step(error or "+ make\n", result))
    world.jenkins.finish(build, result)


def wait_for(world: World, state: str) -> float:
    """Waits until every overall status has this state, and returns how long that took."""
    began_at = world.clock.now
    while any(world.github.statuses(pull)[OVERALL].state != state for pull in world.repo.pulls.values()):
        if world.clock.now > began_at + HOUR:
            raise SystemExit(f"Not every overall status is {state} after an hour")
        world.wait(10)
    return world.clock.now - began_at


def measure(world: World, title: str, error: str, state: str) -> None:
    """Breaks or repairs master, and prints what the bot spent until every pull request showed it."""
    world.github.requests.clear()
    world.jenkins.requests.clear()
    spent_before = sum(quota.used for quota in world.github.quotas.values())
    build_master(world, error)
    took = wait_for(world, state)
    writes = world.github_writes()
    refused = sum(request.status in (403, 429) for request in world.github.requests)
    spent = sum(quota.used for quota in world.github.quotas.values()) - spent_before
    print(f"{title}, with {PULLS} pull requests that have passed")
    show("minutes until the last one shows it", f"{took / MINUTE:.1f}")
    show("builds started", f"{len(world.triggers())}", "none", not world.triggers())
    show("writes to GitHub", f"{len(writes)}", "one each", len(writes) == PULLS)
    show("requests that met a rate limit", f"{refused}", "none", not refused)
    show("of the hour's quota of 5,000 requests", f"{spent}")
    show("requests to Jenkins", f"{len(world.jenkins.requests)}")


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(World(Path(folder), f"sqlite:///{folder}/bot.db")) as world,
    ):
        prepare(world)
        measure(world, "The freeze begins", COMPILE_ERROR, "pending")
        measure(world, "The freeze ends", "", "success")


if __name__ == "__main__":
    main()
