"""Finds out whether an unstable build did all that a green build of its base branch does."""

from collections import Counter
from dataclasses import dataclass

from bot.jenkins import flow, logs, shapes
from bot.jenkins.addresses import BuildRef
from bot.jenkins.http import JenkinsHttp
from bot.jenkins.shapes import Json, parsing_response
from bot.model.attempts import Attempt
from bot.model.quarantine import Inspection
from bot.model.withholding import without_parameters
from bot.settings.jobpaths import url_path
from bot.settings.schema import Settings
from bot.triage.evidence import last_word, quoted
from bot.triage.explain import explain
from bot.triage.quoting import Quoter
from bot.triage.result import MOST_TESTS, BuildEvidence

_REPORT_TREE = "failCount,suites[cases[className,name,status]]"
_JUNIT = "Archive JUnit-formatted test results"


@dataclass(frozen=True)
class _Work:
    """What a build did."""

    steps: dict[tuple[str, ...], int]  # how many, by stage; empty if Jenkins shows no flow graph
    is_only_junit_unwell: bool
    tests_run: Counter[str]  # how many cases, by test
    failed: list[str]
    is_report_whole: bool


def inspect(
    http: JenkinsHttp, build: BuildRef, attempt: Attempt, base_job: str | None, settings: Settings
) -> Inspection:
    """Compares the build with a green one of `base_job`. Raises `JenkinsError` if it cannot ask."""
    present = logs.read_build(http, build)
    if present is None or (present.started_at, present.result) != (attempt.started_at, attempt.result):
        return Inspection("Jenkins no longer has it")
    own = _read_work(http, build)
    if not own.is_report_whole or not 0 < len(own.failed) < MOST_TESTS:
        return Inspection("it has no JUnit report that lists all of its failures")
    quote = Quoter(settings.secrets())
    failed = tuple(dict.fromkeys(quoted(name, quote) for name in own.failed))
    if not own.steps:
        return Inspection("Jenkins does not show its steps", failed)
    if not own.is_only_junit_unwell:
        return Inspection("a step other than `junit` failed or made it unstable", failed)
    if _logged_another_failure(http, build, failed, settings):
        return Inspection("its log shows a failure that its report lacks", failed)
    if not base_job:
        return Inspection("a plain job has no builds of the base branch to compare it with", failed)
    reference = _green_build(http, base_job, attempt)
    green = _read_work(http, reference) if reference else None
    if green is None or not green.steps or not green.tests_run:
        return Inspection("the base branch has no green build with a report to compare it with", failed)
    if missing := (green.tests_run - own.tests_run).total():
        return Inspection(f"it did not run {missing} of the tests that the base branch runs", failed)
    short = [stage for stage, count in green.steps.items() if own.steps.get(stage, 0) < count]
    # The base skips the stages that are only for pull requests, so its build cannot vouch for those.
    short += [stage for stage in own.steps if stage not in short and _was_skipped(own, stage)]
    return Inspection(failed=failed, stages_cut_short=tuple(short))


def _logged_another_failure(
    http: JenkinsHttp, build: BuildRef, reported: tuple[str, ...], settings: Settings
) -> bool:
    """Whether the log shows more than the reported tests, as where `|| true` hid a second failure."""
    log = logs.read_log(http, build)
    logged = explain(log, BuildEvidence("UNSTABLE"), settings.triage.rules, settings.secrets())
    if logged.cause != "test":
        return logged.cause == "build"
    words = {word for name in reported for word in last_word(name)}
    return bool(logged.other_errors) or not all(words.issuperset(last_word(name)) for name in logged.tests)


def _was_skipped(work: _Work, stage: tuple[str, ...]) -> bool:
    """Whether the Jenkinsfile has this stage, and no step ran in it or in any within it."""
    if not stage or stage[-1].startswith("Declarative: "):
        return False
    return not any(count for other, count in work.steps.items() if other[: len(stage)] == stage)


def _green_build(http: JenkinsHttp, job: str, attempt: Attempt) -> BuildRef | None:
    """Returns the green build of the merged commit, or else the last from before the attempt, or any."""
    green = [each for each in logs.branch_builds(http, job) if each.result == "SUCCESS" and not each.building]
    of_commit = [each for each in green if attempt.base_commit and each.commit == attempt.base_commit]
    earlier = [each for each in green if each.started_at <= attempt.started_at]
    if best_first := [*of_commit, *earlier, *reversed(green)]:
        return BuildRef(job, best_first[0].number)
    document, _ = http.json(f"{url_path(job)}api/json", "lastStableBuild[number]")
    with parsing_response():
        last = (document or {}).get("lastStableBuild")
        return BuildRef(job, int(last["number"])) if last else None


def _read_work(http: JenkinsHttp, build: BuildRef) -> _Work:
    graph, _ = http.json(f"{build.address}api/json", flow.TREE)
    report, _ = http.json(f"{build.address}testReport/api/json", _REPORT_TREE)
    with parsing_response():
        failed = [name for name, _ in shapes.failed_tests(report or {})]
        unwell = {
            (node.get("displayName"), node.get("iconColor"))
            for node in flow.nodes(graph or {})
            if node.get("iconColor") != "blue"
        }
        return _Work(
            steps=flow.steps_by_stage(graph or {}),
            is_only_junit_unwell=unwell == {(_JUNIT, "yellow")},
            tests_run=_tests_run(report or {}),
            failed=failed,
            is_report_whole=report is not None and report.get("failCount") == len(failed),
        )


def _tests_run(report: Json) -> Counter[str]:
    """Counts each test's cases that were not skipped. Parameters are left out, since some are random."""
    cases = (case for suite in report.get("suites") or () for case in suite.get("cases") or ())
    names = (shapes.case_name(case) for case in cases if case["status"] != "SKIPPED")
    return Counter(without_parameters(name) for name in names)
