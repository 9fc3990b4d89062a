"""Turns Jenkins' JSON into typed values, and holds the `tree` expression that each needs."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from bot.jenkins.http import JenkinsError
from bot.model.builds import INPUT_WAIT, Build, Wait
from bot.settings.jobpaths import build_in, path_in
from bot.text import plain

Json = Mapping[str, Any]

_PARAMETERS = "parameters[name,value]"
_REVISION = "revision[hash,pullHash,merge,target[hash,head[name]]]"
BUILD_TREE = (
    "number,queueId,building,result,timestamp,duration,"
    f"actions[{_REVISION},causes[shortDescription],waitingForInput,{_PARAMETERS}]"
)
LISTED_BUILD_TREE = "number,building,timestamp,duration,result"
ITEM_TREE = f"id,why,inQueueSince,task[name,url],actions[{_PARAMETERS}]"
_JOB_URL = re.compile(r"(?:^|/)job/[^/]+/?$")


@dataclass(frozen=True)
class ListedItem:
    """Describes an item as the queue lists it."""

    id: int
    wait: Wait
    parameters: Mapping[str, str]


@dataclass
class Queue:
    """Holds the queue by each job's full name in lower case, since Jenkins ignores the case of names."""

    items: dict[str, list[ListedItem]] = field(default_factory=dict)
    agent_waits: dict[tuple[str, int], Wait] = field(default_factory=dict)  # by job and build
    unnamed_agent_waits: bool = False  # before release 2.38, the `node` step does not name its build
    session: str = ""


@dataclass(frozen=True)
class ListedBuild:
    """Describes a build as a whole pipeline's listing shows it. Its times are on Jenkins' clock."""

    number: int
    started_at: float
    ended_at: float
    result: str | None
    building: bool

    @property
    def failed(self) -> bool:
        return self.result not in (None, "SUCCESS")


class Listing(dict[int, ListedBuild]):
    """Maps each pull request's number to its newest build of one job."""

    def __init__(self) -> None:
        super().__init__()
        self.branches: dict[str, ListedBuild] = {}  # and each branch's
        self.buildable: set[str] = set()  # the full names, in lower case, of the jobs that can be started


@contextmanager
def parsing_response() -> Iterator[None]:
    """Raises `JenkinsError` for an answer of the wrong shape, which must not pass for an empty one."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise JenkinsError(f"Jenkins' answer lacks what the bot needs ({error!r})", 200) from error


def listed_build(build: Json) -> ListedBuild:
    start = build["timestamp"]
    duration = build.get("duration") or 0
    return ListedBuild(
        number=build["number"],
        started_at=start / 1000,
        ended_at=(start + duration) / 1000,
        result=build.get("result"),
        building=bool(build.get("building")),
    )


def queue_from(document: Json, session: str = "") -> Queue:
    """Sorts the queue's items into builds that wait to start and running ones that wait for an agent."""
    queue = Queue(session=session)
    for entry in sorted(document["items"], key=lambda entry: entry["id"]):
        item = listed_item(entry)
        task = entry.get("task") or {}
        url = task.get("url") or ""
        if build := build_in(url):
            path, number = build
            queue.agent_waits.setdefault((path.lower(), number), replace(item.wait, is_idle=True))
        elif _JOB_URL.search(url):  # not job/name/axis=value/, which is part of a running matrix build
            queue.items.setdefault(path_in(url).lower(), []).append(item)
        elif not url and task.get("_class", "").endswith("PlaceholderTask"):
            queue.unnamed_agent_waits = True
    return queue


def listed_item(item: Json) -> ListedItem:
    since = item.get("inQueueSince")
    wait = Wait(plain(item.get("why") or ""), since / 1000 if since else None)
    return ListedItem(int(item["id"]), wait, parameters_of(item))


def parameters_of(document: Json) -> dict[str, str]:
    """Returns the parameters of a build or a queue item."""
    given = (each for action in actions_of(document) for each in action.get("parameters") or ())
    return {each["name"]: str(each["value"]) for each in given if each and each.get("value") is not None}


def parameter_names(job: Json) -> frozenset[str]:
    """Returns the names of the parameters that a job declares."""
    names = set()
    for job_property in filter(None, job.get("property") or ()):
        for definition in job_property.get("parameterDefinitions") or ():
            names.add(definition["name"])
    return frozenset(names)


def build_from(document: Json, url: str) -> Build:
    """Makes a build from its JSON, which must have been read with `BUILD_TREE`."""
    actions = list(actions_of(document))
    revision = _built_revision(actions)
    target = revision.get("target") or {}
    queue_id = document.get("queueId") or 0
    return Build(
        number=int(document["number"]),
        started_at=document["timestamp"] / 1000,
        # For a moment between the two, a build can have stopped building and have no result yet.
        building=bool(document["building"]) or document.get("result") is None,
        result=document.get("result"),
        url=url,
        queue_id=queue_id if queue_id > 0 else None,
        duration=(document.get("duration") or 0) / 1000,
        commit=revision.get("pullHash") or revision.get("hash"),
        base=(target.get("head") or {}).get("name"),
        base_commit=target.get("hash") if revision.get("merge") else None,
        is_pipeline=not document.get("_class", "").startswith("hudson."),
        abort_causes=tuple(_abort_causes(actions)),
        wait=INPUT_WAIT if any(action.get("waitingForInput") for action in actions) else None,
    )


@dataclass(frozen=True, order=True)
class BusyExecutor:
    """Describes an executor that a build occupies."""

    agent: str
    path: str  # the job's full name
    build: int


def busy_executors(document: Json) -> Iterator[BusyExecutor]:
    """Yields each executor that is in use."""
    for computer in document["computer"]:
        for executor in computer.get("executors") or ():
            executable = executor.get("currentExecutable") or {}
            if build := build_in(executable.get("url") or ""):
                path, number = build
                yield BusyExecutor(plain(computer.get("displayName") or ""), path, number)


def first_failed_stage(description: Json) -> tuple[str | None, str | None]:
    """Returns the first failed stage's name and error. Stages skipped after it can carry that error too."""
    for stage in description.get("stages") or ():
        if stage.get("status") in ("FAILED", "UNSTABLE", "ABORTED"):
            return stage.get("name"), (stage.get("error") or {}).get("message")
    return None, None


def failed_tests(report: Json) -> Iterator[tuple[str, str]]:
    """Yields each failed test's name and details."""
    for name, case in _named_cases(report):
        if case.get("status") in ("FAILED", "REGRESSION"):
            yield name, case.get("errorDetails") or ""


def passed_tests(report: Json) -> frozenset[str]:
    """Returns the tests that passed. Any case of the same name that failed or was skipped vetoes that."""
    passed = set()
    vetoed = set()
    for name, case in _named_cases(report):
        if case.get("status") in ("PASSED", "FIXED"):
            passed.add(name)
        else:
            vetoed.add(name)
    return frozenset(passed - vetoed)


def retried_tests(report: Json) -> Iterator[tuple[str, str]]:
    """Yields each test that failed and then passed on a retry, with its first error."""
    passed = passed_tests(report)
    for name, case in _named_cases(report):
        if name in passed and case.get("flakyFailures"):
            yield name, case["flakyFailures"][0].get("message") or ""


def _named_cases(report: Json) -> Iterator[tuple[str, Json]]:
    """Yields each case with its test's name. A matrix build has a report for each configuration."""
    reports = [report, *(child.get("result") or {} for child in report.get("childReports") or ())]
    suites = (suite for each in reports for suite in each.get("suites") or ())
    for suite in suites:
        for case in suite.get("cases") or ():
            yield case_name(case), case


def case_name(case: Json) -> str:
    """Returns the name of a test in a JUnit report."""
    return ".".join(filter(None, (case.get("className"), case.get("name"))))


def actions_of(document: Json) -> Iterator[Json]:
    """Yields a job's, build's or item's actions, without the empty ones that Jenkins lists."""
    return (action for action in document.get("actions") or () if action)


def _built_revision(actions: list[Json]) -> Json:
    """Returns the revision that a build builds, or an empty one.

    A pull request's comes before a branch's. A replay lists the one that it copied, then the present one.
    """
    revisions: list[Json] = [action["revision"] for action in actions if action.get("revision")]
    for name in ("pullHash", "hash"):
        for revision in revisions:
            if revision.get(name):
                return revision
    return {}


def _abort_causes(actions: list[Json]) -> Iterator[tuple[str, str]]:
    """Yields the class and the description of each cause that interrupted a build."""
    for action in actions:
        if action.get("_class", "").endswith("InterruptedBuildAction"):
            for cause in action.get("causes") or ():
                yield cause.get("_class", ""), plain(cause.get("shortDescription") or "")
