"""What 100 running builds cost Jenkins. It counts requests, so it runs on a manual clock."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from benchmarks.figures import show
from benchmarks.project import JOBS
from bot.sandbox.jenkins import Step
from tests.world import MINUTE, World

BUILDS, MOST_REQUESTS, MOST_QUEUE_READS = 100, 120, 2
MINUTES = 8


@contextmanager
def running(pulls: int) -> Iterator[World]:
    """Eleven pipelines, with the builds spread over this many pull requests."""
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(World(Path(folder), f"sqlite:///{folder}/bot.db")) as world,
    ):
        opened = [world.github.open_pull(world.repo) for _ in range(pulls)]
        world.start({name: {} for name in JOBS})
        for pull in opened:
            world.say(pull, f"run ci [{', '.join(JOBS[: BUILDS // pulls])}]")
        world.jenkins.requests.clear()
        minutes = 0
        while minutes < 4 or world.rows("owed_writes"):  # each write that had to wait reads the jobs again
            world.wait(MINUTE)
            minutes += 1
        rate = len(world.jenkins.requests) / minutes
        print(f"{pulls} commands at once: {rate:.0f} Jenkins requests a minute in the next {minutes} minutes")
        yield world
        if sum(bool(build.job.pull) for build in world.jenkins.builds(live=True)) != BUILDS:
            raise SystemExit("The builds did not keep running")


def build_master(world: World) -> None:
    """A commit lands, and its builds overlap the last one's. Any older ones fail."""
    for build in world.jenkins.builds(live=True):
        if build.job.branch and build.number < build.job.next_number - 1:
            world.jenkins.run_steps(build, Step("FAILED test_a.py::test_b - assert False\n"))
            world.jenkins.finish(build, "FAILURE")
    world.github.push_branch(world.repo, "master")
    for name in JOBS:
        world.jenkins.start_build(f"ci/{name}/master")


def main() -> None:
    for pulls, master_is_red in ((10, False), (100, False), (100, True)):
        with running(pulls) as world:
            interval, requests = world.settings.watchdog.interval, world.jenkins.requests
            totals, queue_reads = [], []
            for name in JOBS if master_is_red else ():
                world.jenkins.finish(world.jenkins.start_build(f"ci/{name}/master"), log="all is well\n")
            for _ in range(2 if master_is_red else 0):
                build_master(world)
                world.wait(interval)
            for turn in range(int(MINUTES * MINUTE // interval)):
                requests.clear()
                if master_is_red and not turn:
                    build_master(world)
                world.wait(interval)
                totals.append(len(requests))
                queue_reads.append(sum(each.path.endswith("/queue/api/json") for each in requests))
        print(f"{BUILDS} running builds on {pulls} pull requests, for {MINUTES} minutes")
        if master_is_red:
            print("Meanwhile master's builds overlap, and one fails in every job")
        rate, most = sum(totals) / MINUTES, max(queue_reads)
        show("Jenkins requests a minute", f"{rate:.0f}", f"at most {MOST_REQUESTS}", rate <= MOST_REQUESTS)
        figure = f"{sum(queue_reads) / len(queue_reads):.1f}, and {most} at the most"
        show(
            "reads of the queue an interval", figure, f"at most {MOST_QUEUE_READS}", most <= MOST_QUEUE_READS
        )


if __name__ == "__main__":
    main()
