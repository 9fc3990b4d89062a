"""Reads a build's logs, stages and test report."""

import re
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice

import requests

from bot.clients import network_trouble
from bot.jenkins import shapes
from bot.jenkins.addresses import BuildRef
from bot.jenkins.http import OUTAGE_STATUSES, JenkinsError, JenkinsHttp, refusal
from bot.jenkins.shapes import parsing_response
from bot.model.builds import Build
from bot.settings.jobpaths import page_url, url_path
from bot.triage.result import BuildEvidence

CHUNK = 1 << 16
# Before 2.509, Jenkins sends at most this many lines at once, and states their end as the log's size.
# So a log that grew by fewer bytes than this has been measured to its end.
MOST_LINES_SENT = 10_000
MOST_CATCH_UPS = 20
MOST_FAILED_TESTS = 200
MOST_BRANCH_BUILDS = 25
_CASES = "suites[cases[className,name,status,errorDetails,flakyFailures[message]]]"
_REPORT_TREE = f"{_CASES},childReports[result[{_CASES}]]"
_AGENT_WAIT = "Still waiting to schedule task"
_REASON = re.compile(r"not mergeable|^ERROR|Exception", re.IGNORECASE)


def log_size(http: JenkinsHttp, address: str, known_size: int) -> int:
    """Measures the log of the build at this address, without downloading it."""
    size = known_size
    for _ in range(MOST_CATCH_UPS):
        start = size
        size = _size_from(http, address, start)
        if size - start < MOST_LINES_SENT:
            break
    return size


def ends_in_wait_for_agent(http: JenkinsHttp, build: BuildRef, size: int) -> bool:
    """Says whether the last lines of a log of this size tell of a wait for an agent."""
    response = http.get(f"{build.address}logText/progressiveText", {"start": max(0, size - 2048)})
    if response.status_code != 200:
        raise refusal(response)
    return _AGENT_WAIT in response.text


def last_words(http: JenkinsHttp, path: str, build: Build) -> str:
    """Returns the line of a build's log that says why it has no revision. Such a log is short."""
    if build.result == "SUCCESS":
        return "it passed, but names no revision; is the job in a GitHub Branch Source project?"
    start = ""
    with suppress(JenkinsError):
        start = beginning(read_log(http, BuildRef(path, build.number)), CHUNK)
    reasons = [line for line in start.splitlines() if _REASON.search(line)]
    conflicts = [line for line in reasons if "mergeable" in line]
    best_first = conflicts + reasons
    return best_first[0].removeprefix("ERROR: ") if best_first else ""


def is_log_open(http: JenkinsHttp, path: str, build: int) -> bool:
    """Says whether Jenkins still writes the log, as it does for a while after the build has ended."""
    address = f"{url_path(path)}{build}/logText/progressiveText"
    with closing(http.get(address, stream=True, brief=True)) as response:
        if response.status_code in OUTAGE_STATUSES:
            raise refusal(response)
        return response.headers.get("X-More-Data") == "true"


def read_log(http: JenkinsHttp, build: BuildRef) -> Iterator[bytes]:
    """Yields the console log in chunks, or nothing if Jenkins no longer has it."""
    try:
        yield from download(http, f"{build.address}consoleText")
    except JenkinsError as error:
        if error.status != 404:
            raise


def read_step_log(http: JenkinsHttp, build: BuildRef, step: str) -> Iterator[bytes]:
    """Yields one step's own log in chunks, or nothing if Jenkins does not give it."""
    try:
        yield from download(http, f"{build.address}execution/node/{step}/log/logText/progressiveText")
    except JenkinsError as error:
        if error.is_outage:
            raise


def beginning(chunks: Iterator[bytes], size: int) -> str:
    """Returns the first chunks as text, reading no more once they reach this size."""
    start = bytearray()
    for chunk in chunks:
        start += chunk
        if len(start) >= size:
            break
    return start.decode(errors="replace")


def download(http: JenkinsHttp, address: str) -> Iterator[bytes]:
    """Yields a text in chunks."""
    with closing(http.get(address, stream=True)) as response:
        if response.status_code != 200:
            raise refusal(response)
        try:
            yield from response.iter_content(CHUNK)
        except requests.RequestException as error:
            raise JenkinsError(f"Jenkins {network_trouble(error)}") from error


def read_build(http: JenkinsHttp, build: BuildRef) -> Build | None:
    """Returns the build, or None if Jenkins does not have it."""
    document, _ = http.json(f"{build.address}api/json", shapes.BUILD_TREE)
    with parsing_response():
        return shapes.build_from(document, "") if document else None


def branch_builds(http: JenkinsHttp, path: str) -> list[Build]:
    """Returns a branch's recent builds, running ones too, newest first."""
    tree = f"builds[{shapes.BUILD_TREE}]{{0,{MOST_BRANCH_BUILDS}}}"
    document, _ = http.json(f"{url_path(path)}api/json", tree)
    with parsing_response():
        listed = (document or {}).get("builds", ())
        return [shapes.build_from(each, page_url(http.settings, path, each["number"])) for each in listed]


def read_evidence(http: JenkinsHttp, ref: BuildRef, build: Build) -> tuple[BuildEvidence, dict[str, str]]:
    """Returns what Jenkins says of a build apart from its log, and each failed stage's error."""
    stages = from_plugin(http, f"{ref.address}wfapi/describe")
    report = from_plugin(http, f"{ref.address}testReport/api/json", _REPORT_TREE)
    with parsing_response():
        tests = tuple(islice(shapes.failed_tests(report), MOST_FAILED_TESTS))
        passed = shapes.passed_tests(report)
        retried = tuple(islice(shapes.retried_tests(report), MOST_FAILED_TESTS))
        stage, stage_error = shapes.first_failed_stage(stages)
        with_errors = (each for each in stages.get("stages") or () if each.get("error"))
        errors = {each.get("name"): each["error"].get("message") for each in with_errors}
    return BuildEvidence(build.result, build.abort_causes, stage, stage_error, tests, passed, retried), errors


def read_retried_tests(http: JenkinsHttp, ref: BuildRef) -> tuple[tuple[str, str], ...]:
    """Returns the tests that passed only on a retry, by the build's report, each with its first error."""
    report = from_plugin(http, f"{ref.address}testReport/api/json", _REPORT_TREE)
    with parsing_response():
        return tuple(islice(shapes.retried_tests(report), MOST_FAILED_TESTS))


def read_passed_tests(http: JenkinsHttp, ref: BuildRef) -> frozenset[str]:
    """Returns the tests that passed, by the build's report."""
    report = from_plugin(http, f"{ref.address}testReport/api/json", _REPORT_TREE)
    with parsing_response():
        return shapes.passed_tests(report)


def from_plugin(http: JenkinsHttp, path: str, tree: str | None = None) -> shapes.Json:
    """Returns a plugin's object, which is empty if the plugin is missing, broken or too slow.

    Only an outage of Jenkins is raised.
    """
    try:
        document, _ = http.json(path, tree)
    except JenkinsError as error:
        if error.is_outage and not error.may_be_slow:
            raise
        return {}
    return document or {}


def _size_from(http: JenkinsHttp, address: str, start: int) -> int:
    """Asks for the log from `start` on, and returns the size that the answer's headers state."""
    response = http.get(f"{address}logText/progressiveText", {"start": start}, stream=True, brief=True)
    with closing(response):
        size = response.headers.get("X-Text-Size", "")
        if response.status_code != 200 or not size.isdecimal():
            raise refusal(response)
        if 0 <= int(size) - start <= 4096:
            with suppress(requests.RequestException):
                _ = response.content  # cheaper than a new connection
        return int(size)
