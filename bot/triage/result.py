"""What goes into an explanation and what comes out of it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Cause = Literal["infrastructure", "test", "build", "timeout", "unknown"]
# What calls for other advice than the cause alone would. `aborted` is a person's doing.
# `no_agent` is a time limit that was reached while a step waited for an agent.
Situation = Literal["merge_conflict", "aborted", "superseded", "no_agent"]
MOST_TESTS = 100  # in one explanation, like the next
MOST_SIGNATURES = 20
# The reasons that a compiler or a linker gives.
COMPILE = "the code does not compile"
LINK = "the code does not link"
MOST_COMPLAINTS = 200


@dataclass(frozen=True)
class BranchFailure:
    """Why one of several parallel branches failed."""

    name: str
    cause: Cause
    reason: str
    key_lines: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()
    agent: str | None = None
    log_url: str = ""


@dataclass(frozen=True)
class Explanation:
    cause: Cause
    reason: str  # a few plain words, fit for a status description; never a log's own
    key_lines: tuple[str, ...] = ()  # short and masked; escape them for wherever they are written
    tests: tuple[str, ...] = ()
    stage: str | None = None
    signatures: tuple[str, ...] = ()  # equal where two builds fail in the same specific way
    situation: Situation | None = None
    branches: tuple[BranchFailure, ...] = ()  # those that failed by themselves, and not through failFast
    agent: str | None = None  # that ran the failed step, where that is known
    agents: tuple[str, ...] = ()  # all that the build used. A pull request can forge those of the console
    other_errors: tuple[str, ...] = ()  # keys of what else may have failed, beside its tests and signatures
    origin: str = ""  # the line of a stack trace that says where it failed
    log_url: str = ""  # of the failed step's own log, where Jenkins keeps one
    jenkins_names: tuple[str, ...] = ()  # the stages, branches and agents that Jenkins named, and not the log
    errors: tuple[tuple[str, str], ...] = ()  # a failed test's name and its own message, where it has one
    seeds: tuple[str, ...] = ()  # random seeds, as they are passed to the tests; fixed words and digits
    # Keys of the failed step's alarming lines that no rule knows. They tell one red log from another.
    new_complaints: tuple[str, ...] = ()  # no green log has them; without green logs, the step's last ones
    other_complaints: tuple[str, ...] = ()  # the rest of those near the step's end


@dataclass(frozen=True)
class BuildEvidence:
    """What Jenkins says about a build apart from its log. Any part may be absent."""

    result: str | None = None
    abort_causes: tuple[tuple[str, str], ...] = ()  # Jenkins' `_class`, description
    stage: str | None = None  # the first that failed
    stage_error: str | None = None
    failed_tests: tuple[tuple[str, str], ...] = ()  # name, error details; from the JUnit report
    passed_tests: frozenset[str] = frozenset()  # that no case of the same name failed
    retried_tests: tuple[tuple[str, str], ...] = ()  # those of them that failed first, with that error


@dataclass(frozen=True)
class FailedStep:
    """A red step of a pipeline, with the log that Jenkins keeps for that step alone."""

    chunks: Iterable[bytes]
    branch: str | None = None
    agent: str | None = None
    stage: str | None = None
    error: str | None = None  # Jenkins' words for it, such as `script returned exit code 1`
    aborted: bool = False  # by failFast, if Jenkins says so. Otherwise the logs tell
    url: str = ""  # where people read that log
