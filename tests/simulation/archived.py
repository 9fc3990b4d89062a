"""The numbers that the first job archives. They are bad in every build of a commit that has one file."""

from functools import cache

from tests.conversations.archiving import logits, timings

BAD_FILE = "src/kernel.txt"
FILES = {"benchmarks": ["bench/*.json"], "outputs": ["out/*.npy"]}
ALLOW = {"benchmarks": "allow slowdown", "outputs": "allow drift"}
BASE_BUILDS = {"benchmarks": 10, "outputs": 1}  # that a verdict takes
BUILT_BASE = "master"  # no other branch has a past, so no other has a right verdict


def is_bad(commit):
    return BAD_FILE in commit.files


@cache
def artifacts(check, bad=False, wobble=0):
    if check == "benchmarks":
        return timings(wobble, conv=3 if bad else 1)
    return logits(0.01 if bad else 0) if check else {}


def build_base(world, check, seconds=0):
    """Starts a build of the base's tip, which passes after so many seconds."""
    pass_base(world.jenkins, world.jenkins.start_build(f"ci/lint/{BUILT_BASE}"), check, seconds)


def pass_base(jenkins, build, check, seconds):
    """Has a build of a base branch pass with good numbers, after so many seconds."""
    files = artifacts(check, wobble=build.number % 5)
    if seconds:
        jenkins.during(build, seconds, lambda: jenkins.finish(build, artifacts=files))
    else:
        jenkins.finish(build, artifacts=files, cleanup=0)
