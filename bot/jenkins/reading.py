"""Reads the queue, jobs and builds."""

from dataclasses import dataclass, replace
from typing import Literal
from urllib.parse import unquote

from bot.jenkins import shapes, sources
from bot.jenkins.http import JenkinsError, JenkinsHttp
from bot.jenkins.shapes import (
    BUILD_TREE,
    ITEM_TREE,
    LISTED_BUILD_TREE,
    Json,
    Listing,
    Queue,
    parsing_response,
)
from bot.model.builds import QUIET_DOWN_WAIT, Build, JobFacts, QueueItem, Wait
from bot.model.job_memory import JobMemory
from bot.settings.jobpaths import job_path, page_url, path_in, pull_number, read_parameters, url_path
from bot.settings.schema import Job

# A plain job holds the builds of every pull request. Live builds beyond these are read one by one.
NEWEST_BUILDS = {"multibranch": 15, "plain": 100}


@dataclass(frozen=True)
class JobReading:
    """Holds what a job says of itself. `combine` adds what the queue says of it."""

    facts: JobFacts
    next_in_queue: shapes.ListedItem | None = None
    repository: str | None = None  # whose pull request or branch it builds, if it says so


def read_queue(http: JenkinsHttp) -> Queue:
    """Returns all that waits in Jenkins' queue."""
    document, session = http.json("queue/api/json", f"items[{ITEM_TREE}]")
    if document is None:
        raise JenkinsError("Jenkins is not at the configured address (404)", 404)
    with parsing_response():
        return shapes.queue_from(document, session)


def is_quieting_down(http: JenkinsHttp) -> bool:
    """Says whether Jenkins is preparing to shut down, which pauses its pipelines."""
    document, _ = http.json("api/json", "quietingDown")
    return bool(document and document.get("quietingDown"))


def busy_executors(http: JenkinsHttp) -> list[shapes.BusyExecutor]:
    """Returns each executor that is in use."""
    document, _ = http.json("computer/api/json", "computer[displayName,executors[currentExecutable[url]]]")
    with parsing_response():
        return list(shapes.busy_executors(document)) if document else []


def read_job(http: JenkinsHttp, job: Job, number: int, known: JobMemory) -> JobReading:
    """Reads a pull request's job with its newest builds, and any older build that the bot thinks is live."""
    path = job_path(job, number)
    tree = (
        f"buildable,property[parameterDefinitions[name]],queueItem[{ITEM_TREE}],"
        f"{sources.JOB_TREE},builds[{BUILD_TREE}]{{0,{NEWEST_BUILDS[job.type]}}}"
    )
    document, session = http.json(f"{url_path(path)}api/json", tree)
    if document is None:
        return JobReading(JobFacts(exists=False))
    with parsing_response():
        listed: list[Json] = document["builds"]
        oldest = min((each["number"] for each in listed), default=0)
        if len(listed) >= NEWEST_BUILDS[job.type]:
            older = [attempt.number for attempt in known.live if attempt.number and attempt.number < oldest]
            listed += filter(None, (_read_build_document(http, path, each) for each in older))
        facts = JobFacts(
            exists=True,
            buildable=document.get("buildable", True),
            parameters=shapes.parameter_names(document),
            session=session,
            builds=_builds(http, job, number, listed),
        )
        item = document.get("queueItem")
        return JobReading(facts, shapes.listed_item(item) if item else None, sources.of_job(document))


def combine(job: Job, number: int, reading: JobReading, queue: Queue, paused: bool | None) -> JobFacts:
    """Adds to a job's reading what waits in the queue, and the pause of a quiet-down.

    `paused` is None if Jenkins did not say whether it is quieting down.
    """
    if reading.facts.of_another_repository:
        return reading.facts
    path = job_path(job, number).lower()
    listed = {item.id: item for item in (reading.next_in_queue, *queue.items.get(path, ())) if item}
    items = []
    for item in listed.values():
        asked = _asked_for(job, number, item.parameters)
        if asked is not None:
            items.append(QueueItem(item.id, item.wait, asked.get("commit"), asked.get("base")))
    builds = []
    for build in reading.facts.builds:
        if paused and build.building and build.is_pipeline:
            wait: Wait | None = QUIET_DOWN_WAIT
        else:
            wait = queue.agent_waits.get((path, build.number), build.wait)
        builds.append(replace(build, wait=wait))
    return replace(reading.facts, builds=tuple(builds), queue=tuple(items), pause_unknown=paused is None)


def missed_items(facts: JobFacts, known: JobMemory) -> list[int]:
    """Returns the queue ids that the bot waits for, and that neither the queue nor the builds show."""
    shown = {item.id for item in facts.queue} | {build.queue_id for build in facts.builds}
    waiting = (attempt.queue_id for attempt in known.live if attempt.number is None)
    return [queue_id for queue_id in waiting if queue_id and queue_id not in shown]


def trace_missed_items(
    http: JenkinsHttp, job: Job, number: int, facts: JobFacts, known: JobMemory
) -> JobFacts:
    """Asks Jenkins what became of each missed item, and adds that to the facts."""
    path = job_path(job, number)
    found = []
    left: dict[int, Literal["cancelled", "starting"]] = {}
    for queue_id in missed_items(facts, known):
        item, _ = http.json(f"queue/item/{queue_id}/api/json", "cancelled,task[url],executable[number]")
        if item is None:
            continue
        with parsing_response():
            task = item.get("task") or {}
            if path_in(task.get("url") or "").lower() != path.lower():
                continue  # after a crash, the id may have been issued again
            started = (item.get("executable") or {}).get("number")
        if started is None:
            left[queue_id] = "cancelled" if item.get("cancelled") else "starting"
        elif build := _read_build_document(http, path, started):
            found.append(build)
    with parsing_response():
        builds = {build.number: build for build in (*facts.builds, *_builds(http, job, number, found))}
    return replace(facts, builds=tuple(builds[each] for each in sorted(builds)), left_queue=left)


def newest_builds(http: JenkinsHttp, job: Job) -> Listing:
    """Returns each pull request's newest build of the job, with one request."""
    if job.type == "plain":
        return _list_plain_job(http, job)
    return _list_multibranch_project(http, job)


def queued_pulls(job: Job, queue: Queue) -> set[int]:
    """Returns the numbers of the pull requests that have a build of the job in the queue."""
    pipeline = job.pipeline.lower()
    numbers = set()
    if job.type == "plain":
        for item in queue.items.get(pipeline, ()):
            if asked := read_parameters(job, item.parameters):
                numbers.add(int(asked["number"]))
        return numbers
    for path in queue.items:
        parent, _, child = path.rpartition("/")
        if parent == pipeline and (number := pull_number(job, child)):
            numbers.add(number)
    return numbers


def _list_plain_job(http: JenkinsHttp, job: Job) -> Listing:
    builds = f"builds[{LISTED_BUILD_TREE},actions[parameters[name,value]]]{{0,{NEWEST_BUILDS['plain']}}}"
    document, _ = http.json(f"{url_path(job.pipeline)}api/json", f"buildable,{builds}")
    listing = Listing()
    if document is None:
        return listing
    with parsing_response():
        for build in reversed(document.get("builds") or ()):
            if asked := read_parameters(job, shapes.parameters_of(build)):
                listing[int(asked["number"])] = shapes.listed_build(build)
    if document.get("buildable"):
        listing.buildable.add(job.pipeline.lower())
    return listing


def _list_multibranch_project(http: JenkinsHttp, job: Job) -> Listing:
    tree = f"jobs[name,buildable,builds[{LISTED_BUILD_TREE}]{{0,1}}]"
    document, _ = http.json(f"{url_path(job.pipeline)}api/json", tree)
    listing = Listing()
    with parsing_response():
        for child in (document or {}).get("jobs") or ():
            if child.get("buildable"):
                listing.buildable.add(f"{job.pipeline}/{child['name']}".lower())
            if not child.get("builds"):
                continue
            newest = shapes.listed_build(child["builds"][0])
            if number := pull_number(job, child["name"]):
                listing[number] = newest
            else:
                listing.branches[unquote(child["name"])] = newest
    return listing


def _read_build_document(http: JenkinsHttp, path: str, build: int) -> Json | None:
    document, _ = http.json(f"{url_path(path)}{build}/api/json", BUILD_TREE)
    return document


def _builds(http: JenkinsHttp, job: Job, number: int, documents: list[Json]) -> tuple[Build, ...]:
    """Returns those of these builds that are this pull request's, oldest first."""
    builds = []
    for document in sorted(documents, key=lambda each: each["number"]):
        asked = _asked_for(job, number, shapes.parameters_of(document))
        if asked is None:
            continue
        url = page_url(http.settings, job_path(job, number), document["number"])
        build = shapes.build_from(document, url)
        if job.type == "plain":
            build = replace(build, commit=asked["commit"], base=asked.get("base"))
        builds.append(build)
    return tuple(builds)


def _asked_for(job: Job, number: int, parameters: Json) -> dict[str, str] | None:
    """Returns the commit and base that a plain job's parameters ask for.

    It is None if they name another pull request, and empty for a multibranch job.
    """
    if job.type != "plain":
        return {}
    asked = read_parameters(job, parameters)
    return asked if asked and int(asked["number"]) == number else None
