"""A compile error that lands on master, the builds that meet it, and the freeze that it must cause."""

import math
from dataclasses import dataclass

from bot.sandbox.github.git import merge_base
from bot.sandbox.jenkins import Step

JOB = "lint"
BASE = "master"
FILE = "src/widget.cc"  # it holds the number of the breakage, or nothing
CLAIM = "Frozen until"
NOTICED_WITHIN = 60  # seconds: a sweep of Jenkins has to find the red build


@dataclass
class Breakage:
    number: int
    commit: object
    built_at: float
    is_in_doubt: bool = False  # a force push has removed its commit, or its job has got another pipeline
    ended_at: float = math.inf  # by a green build of master, or by an operator
    is_repaired: bool = False


def repair_of(number):
    """Returns the files of a pull request that passes on the broken base."""
    return {f"src/repair-{number}.txt": "mended\n"}


def error_in(*commits):
    """Returns the log of a build that merges these commits, the base first, or "" if it compiles."""
    number = commits[0].files.get(FILE, b"").decode()
    is_mended = any(repair_of(number).keys() <= commit.files.keys() for commit in commits)
    return (
        f"{FILE}:3:5: error: 'gear{number}' was not declared in this scope\n"
        if number and not is_mended
        else ""
    )


def error_of(truth, attempt):
    commits = truth.world.repo.git.commits
    built = [commits[sha] for sha in (attempt.build.target, attempt.commit) if sha in commits]
    return error_in(*built) if attempt.job == JOB and built else ""


def build_base(world, pipeline=f"ci/{JOB}"):
    """Builds master's tip at once. Whatever Jenkins has started there by itself makes way."""
    path = f"{pipeline}/{BASE}"
    while live := world.jenkins.builds(path, live=True):
        world.jenkins.finish(live[0], "ABORTED", cleanup=0)
    build = world.jenkins.start_build(path)
    error = error_in(world.repo.git.resolve(BASE))
    result = "FAILURE" if error else "SUCCESS"
    world.jenkins.run_steps(build, Step(error or "+ make\n", result))
    world.jenkins.finish(build, result, cleanup=0)


def may_be_frozen(truth, pull):
    """Whether its base has a breakage that nobody has ended. A merge group is never frozen."""
    has_breakage = truth.breakage is not None and truth.breakage.ended_at == math.inf
    return has_breakage and pull in truth.pulls and pull.base == BASE


def is_surely_frozen(truth, pull):
    """Whether the bot has had time to see the breakage, and nothing can excuse this pull request."""
    if not may_be_frozen(truth, pull):
        return False
    breakage = truth.breakage
    if breakage.is_in_doubt or truth.world.clock.now < breakage.built_at + NOTICED_WITHIN:
        return False
    passes = [each for each in truth.attempts.values() if _passed_on_the_breakage(truth, each)]
    may_show_repair = any(each.build.target != breakage.commit.sha for each in passes)
    may_be_the_repair = any(each.pull is pull and each.commit == pull.head for each in passes)
    return not (may_show_repair or may_be_the_repair or truth.commands(pull, JOB, "override"))


def is_surely_the_repair(truth, pull):
    """Whether every build that can be its newest has passed on the broken base."""
    newest = list(truth.newest(pull, JOB, pull.head))
    return (
        all(each and _passed_on_the_breakage(truth, each) for each in newest)
        and not truth.breakage.is_in_doubt
    )


def holds_the_breakage(truth, sha):
    return merge_base(truth.world.repo.git.commits[sha], truth.breakage.commit) is truth.breakage.commit


def _passed_on_the_breakage(truth, attempt):
    if attempt.job != JOB or not attempt.build or attempt.build.result != "SUCCESS":
        return False
    return bool(attempt.build.target) and holds_the_breakage(truth, attempt.build.target)
