"""Jenkins' exported objects for folders, jobs, builds and the queue."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from urllib.parse import unquote

from bot.sandbox.jenkins.controller import Controller
from bot.sandbox.jenkins.export import Bean
from bot.sandbox.jenkins.reports import case_counts
from bot.sandbox.jenkins.state import Build, Cause, Folder, Item, Job, Multibranch, QueueItem
from bot.sandbox.wire import Json

WORKFLOW = "org.jenkinsci.plugins.workflow"
GITHUB = "org.jenkinsci.plugins.github_branch_source"
ALWAYS = 999
UNEXPORTED = Bean(None, {})
COLORS = {"SUCCESS": "blue", "UNSTABLE": "yellow", "FAILURE": "red", "ABORTED": "aborted"}
ITEM_VISIBILITY = {"name": ALWAYS, "url": ALWAYS, "color": 2, "allBuilds": -2}
BUILD_VISIBILITY = {"number": ALWAYS, "url": ALWAYS}
PERMALINKS: dict[str, Callable[[Build], bool]] = {
    "lastBuild": lambda build: True,
    "lastCompletedBuild": lambda build: not build.building,
    "lastFailedBuild": lambda build: not build.building and build.result == "FAILURE",
    "lastStableBuild": lambda build: not build.building and build.result == "SUCCESS",
    "lastSuccessfulBuild": lambda build: not build.building and build.result in ("SUCCESS", "UNSTABLE"),
    "lastUnstableBuild": lambda build: not build.building and build.result == "UNSTABLE",
    "lastUnsuccessfulBuild": lambda build: not build.building and build.result != "SUCCESS",
}


def newest_first(job: Job) -> Iterator[Build]:
    return reversed(job.builds.values())


def permalink(job: Job, name: str) -> Build | None:
    return next(filter(PERMALINKS[name], newest_first(job)), None)


def _color(job: Job) -> str:
    last = permalink(job, "lastCompletedBuild")
    color = COLORS.get(last.result or "", "notbuilt") if last else "notbuilt"
    return ("disabled" if job.disabled or job.orphaned else color) + ("_anime" if job.live_builds else "")


def _estimate(job: Job) -> int:
    ended = [(build, build.ended_at) for build in islice(newest_first(job), 6) if build.ended_at is not None]
    ended.sort(key=lambda pair: pair[0].result not in ("SUCCESS", "UNSTABLE"))
    seconds = [end - build.started_at for build, end in ended[:3]]
    return int(sum(seconds) / len(seconds) * 1000) if any(seconds) else -1


def _cause(cause: Cause) -> Bean:
    fields: Json = {"shortDescription": cause.text}
    if cause.user:
        fields |= {"userId": cause.user, "userName": cause.user}
    if build := cause.upstream:
        fields |= {
            "upstreamBuild": build.number,
            "upstreamProject": build.job.full_name,
            "upstreamUrl": build.job.path,
        }
    return Bean(cause.java_class, fields, 3)


def _parameter(name: str, value: str) -> Bean:
    return Bean("hudson.model.StringParameterValue", {"name": name, "value": value}, 3)


def _request_actions(item: QueueItem) -> Iterator[Bean]:
    if item.parameters:
        values = [_parameter(name, value) for name, value in item.parameters.items()]
        yield Bean("hudson.model.ParametersAction", {"parameters": values}, 2)
    if item.causes:
        yield Bean("hudson.model.CauseAction", {"causes": map(_cause, dict.fromkeys(item.causes))}, 2)


def _properties(job: Job) -> Iterator[Bean]:
    if isinstance(job.parent, Multibranch):
        yield Bean(f"{WORKFLOW}.multibranch.BranchJobProperty", {"branch": UNEXPORTED})
    if job.parameters:
        definitions = [_definition(name, default) for name, default in job.parameters.items()]
        yield Bean("hudson.model.ParametersDefinitionProperty", {"parameterDefinitions": definitions}, 2)


def _java_classes(job: Job) -> tuple[str, str]:
    """Returns the class of the job, and that of its builds."""
    if job.configurations:
        return "hudson.matrix.MatrixProject", "hudson.matrix.MatrixBuild"
    if not job.is_pipeline:
        return "hudson.matrix.MatrixConfiguration", "hudson.matrix.MatrixRun"
    return f"{WORKFLOW}.job.WorkflowJob", f"{WORKFLOW}.job.WorkflowRun"


def _source(full_name: str) -> Bean:
    owner, _, name = full_name.partition("/")
    return Bean(None, {"source": Bean(f"{GITHUB}.GitHubSCMSource", {"repoOwner": owner, "repository": name})})


def _definition(name: str, default: str) -> Bean:
    fields = {
        "name": name,
        "type": "StringParameterDefinition",
        "description": None,
        "defaultParameterValue": _parameter(name, default),
    }
    return Bean("hudson.model.StringParameterDefinition", fields, 3)


def _revision(build: Build, head: str | None, target: str | None, base: str | None) -> Bean:
    branch = "jenkins.plugins.git.AbstractGitSCMSource$SCMRevisionImpl"
    project = build.job.parent
    if build.job.pull is None:
        return Bean(branch, {"hash": head, "head": UNEXPORTED})
    fields = {
        "head": UNEXPORTED,
        "merge": isinstance(project, Multibranch) and project.merge,
        "pullHash": head,
        "target": Bean(branch, {"hash": target, "head": Bean(f"{GITHUB}.BranchSCMHead", {"name": base})}),
    }
    return Bean(f"{GITHUB}.PullRequestSCMRevision", fields)


def _input_action(build: Build) -> Bean:
    """The action stays on the build after the input is given."""
    package = f"{WORKFLOW}.support.steps.input"
    step = Bean(f"{package}.InputStep", {"id": "Approval", "message": build.input, "ok": "Proceed"}, 2)
    execution = Bean(None, {"id": "Approval", "input": step, "settled": False}, 2)
    fields = {"executions": [execution] if build.input else [], "waitingForInput": build.input is not None}
    return Bean(f"{package}.InputAction", fields)


def _build_actions(build: Build) -> Iterator[Bean]:
    yield from _request_actions(build.item)
    yield UNEXPORTED
    if build.revision and build.script.names_revision:
        # A shared library's checkout: its commit is not the one being built.
        library = Bean(None, {"SHA1": "11b0" * 10}, ALWAYS)
        yield Bean("hudson.plugins.git.util.BuildData", {"lastBuiltRevision": library}, ALWAYS)
        for commits in filter(None, [(build.revision, build.target, build.base), build.present]):
            yield Bean("jenkins.scm.api.SCMRevisionAction", {"revision": _revision(build, *commits)})
    if build.interruptions:
        yield Bean("jenkins.model.InterruptedBuildAction", {"causes": map(_cause, build.interruptions)})
    if build.flow:
        yield build.flow.action()
    if build.asked_for_input:
        yield _input_action(build)
    if build.tests is not None:
        counts = case_counts(build.tests)
        totals = {
            "failCount": counts["failCount"],
            "skipCount": counts["skipCount"],
            "totalCount": len(build.tests),
        }
        yield Bean("hudson.tasks.junit.TestResultAction", totals | {"urlName": "testReport"}, 2)
    yield UNEXPORTED


class Shapes:
    def __init__(self, jenkins: Controller) -> None:
        self.jenkins = jenkins

    def item(self, item: Item) -> Bean:
        fields: Json = {
            "actions": [],
            "description": None,
            "displayName": unquote(item.name),
            "displayNameOrNull": None,
            "fullDisplayName": item.display_name,
            "fullName": lambda: item.full_name,
            "name": item.name,
            "url": lambda: self.jenkins.root_url + item.path,
            "healthReport": [],
        }
        if isinstance(item, Job):
            return Bean(_java_classes(item)[0], fields | self._job(item), 1, ITEM_VISIBILITY, "property")
        children = sorted(item.children.items()) if isinstance(item, Folder) else []
        jobs = (self.item(child) for _, child in children if not child.hidden)
        fields |= {"jobs": jobs, "primaryView": UNEXPORTED, "views": []}
        if item.parent is None:
            state = {
                "quietingDown": self.jenkins.quieting_down,
                "quietDownReason": None,
                "useCrumbs": self.jenkins.use_crumbs,
            }
            return Bean(
                "hudson.model.Hudson",
                {"jobs": jobs, "url": self.jenkins.root_url, "useSecurity": True, **state},
            )
        if isinstance(item, Multibranch):
            fields |= {"buildable": not item.disabled, "sources": map(_source, item.sources)}
            return Bean(f"{WORKFLOW}.multibranch.WorkflowMultiBranchProject", fields, 1, ITEM_VISIBILITY)
        if isinstance(item, Folder) and item.is_organization:
            return Bean("jenkins.branch.OrganizationFolder", fields, 1, ITEM_VISIBILITY)
        return Bean("com.cloudbees.hudson.plugins.folder.Folder", fields, 1, ITEM_VISIBILITY)

    def _job(self, job: Job) -> Json:
        metadata = Bean("jenkins.scm.api.metadata.ObjectMetadataAction", {"objectUrl": job.object_url})
        configurations = [self.item(each) for each in job.configurations.values()]
        return {
            **({"activeConfigurations": configurations} if configurations else {}),
            "actions": [UNEXPORTED, metadata] if job.object_url else [],
            "buildable": self.jenkins.is_buildable(job),
            "color": lambda: _color(job),
            "allBuilds": map(self.build, newest_first(job)),
            "builds": map(self.build, islice(newest_first(job), 100)),
            "firstBuild": lambda: self.build(next(iter(job.builds.values()), None)),
            **{name: partial(self._permalink, job, name) for name in PERMALINKS},
            "inQueue": bool(job.queued),
            "queueItem": lambda: self.queue_item(job.queued[0]) if job.queued else None,
            "nextBuildNumber": job.next_number,
            "property": _properties(job),
            "concurrentBuild": job.script.concurrent,
            "keepDependencies": False,
            "resumeBlocked": False,
        }

    def _permalink(self, job: Job, name: str) -> Bean | None:
        return self.build(permalink(job, name))

    def _listed_artifacts(self, build: Build) -> list[str]:
        return [] if self.jenkins.artifact_store_down else sorted(build.artifacts)

    def build(self, build: Build | None) -> Bean | None:
        if build is None:
            return None
        job = build.job
        number = build.number
        fields = {
            "actions": _build_actions(build),
            "artifacts": lambda: [_artifact(path) for path in self._listed_artifacts(build)],
            "building": build.building,
            "description": None,
            "displayName": f"#{number}",
            "fullDisplayName": lambda: f"{job.display_name} #{number}",
            "duration": 0 if build.ended_at is None else int((build.ended_at - build.started_at) * 1000),
            "estimatedDuration": lambda: _estimate(job),
            "id": str(number),
            "keepLog": False,
            "number": number,
            "executor": Bean("hudson.model.OneOffExecutor", {}) if build.building else None,
            "queueId": build.item.id,
            "result": build.result,
            "timestamp": self.jenkins.millis(build.started_at),
            "url": lambda: self.jenkins.root_url + build.path,
            "changeSets": [],
            "culprits": [],
            "nextBuild": lambda: self.build(job.builds.get(number + 1)),
            "previousBuild": lambda: self.build(job.builds.get(number - 1)),
        }
        if self.jenkins.at_least(369):
            fields["inProgress"] = build.in_progress
        if not job.is_pipeline:
            fields["builtOn"] = build.built_on
        if job.configurations:
            fields["runs"] = [self.build(item.build) for item in build.children if item.build]
        return Bean(_java_classes(job)[1], fields, 1, BUILD_VISIBILITY)

    def computers(self) -> Bean:
        """The first agent has an executor for each build that holds one."""
        builds = (b for b in self.jenkins.history if b.holds_executor or b.has_agent)
        java_class = f"{WORKFLOW}.support.steps.ExecutorStepExecution$PlaceholderTask$PlaceholderExecutable"
        held = [Bean(java_class, {"url": self.jenkins.root_url + build.path}) for build in builds]
        executors = [Bean(None, {"currentExecutable": each}) for each in (*held, None)]
        agents = [
            self.computer(name, executors[-1:] if index else executors)
            for index, name in enumerate(self.jenkins.agents)
        ]
        total = len(held) + len(agents)
        return Bean(
            "hudson.model.ComputerSet",
            {"busyExecutors": len(held), "computer": agents, "totalExecutors": total},
        )

    def computer(self, name: str, executors: list[Bean]) -> Bean:
        agent = self.jenkins.agents[name]
        fields = {
            "assignedLabels": [Bean(None, {"name": label}) for label in sorted({name, *agent.labels})],
            "displayName": name,
            "executors": executors,
            "idle": len(executors) == 1,
            "numExecutors": len(executors),
            "offline": agent.offline,
            "offlineCauseReason": agent.offline_reason or "",
            "temporarilyOffline": agent.offline_reason is not None,
        }
        return Bean("hudson.slaves.SlaveComputer", fields)

    def queue(self) -> Bean:
        items = (
            self.queue_item(item) for item in reversed(self.jenkins.queue.values()) if not item.job.hidden
        )
        return Bean("hudson.model.Queue", {"discoverableItems": [], "items": items}, inline="items")

    def queue_item(self, item: QueueItem) -> Bean:
        kind, state = self._queue_state(item)
        fields = {
            "actions": _request_actions(item),
            "blocked": kind == "Blocked",
            "buildable": kind == "Buildable",
            "id": item.id,
            "inQueueSince": self.jenkins.millis(item.since),
            "stuck": False,
            "params": "".join(f"\n{name}={value}" for name, value in item.parameters.items()),
            "task": lambda: self._task(item),
            "url": f"queue/item/{item.id}/",
        }
        return Bean(f"hudson.model.Queue${kind}Item", fields | state, ALWAYS)

    def _task(self, item: QueueItem) -> Bean:
        if (build := item.part_of) is None:
            return self.item(item.job)
        fields = {"name": f"part of {build.job.display_name} #{build.number}", "url": build.path}
        java_class = f"{WORKFLOW}.support.steps.ExecutorStepExecution$PlaceholderTask"
        return Bean(java_class, fields if self.jenkins.names_agent_waits else {})

    def _queue_state(self, item: QueueItem) -> tuple[str, Json]:
        jenkins = self.jenkins
        now = self.jenkins.timeline.now()
        if item.left_at is not None:
            shown = item.build if now >= item.left_at + jenkins.executable_after else None
            return "Left", {"why": None, "cancelled": item.build is None, "executable": self.build(shown)}
        if now < item.due:
            why = f"In the quiet period. Expires in {item.due - now:.2g} sec"
            return "Waiting", {"why": why, "timestamp": jenkins.millis(item.due)}
        since = {"buildableStartMilliseconds": jenkins.millis(item.due)}
        if item.part_of is None and (blocker := jenkins.blocker(item.job)):
            return "Blocked", {"why": f"Build #{blocker.number} is already in progress (ETA: N/A)", **since}
        why = item.why or item.job.held or "Jenkins is about to shut down"
        stuck = "no nodes" in why or "offline" in why or now - item.due > 24 * 3600
        return "Buildable", {"why": why, "stuck": stuck, "pending": False, **since}


def _artifact(path: str) -> Bean:
    name = path.rpartition("/")[2]
    return Bean(None, {"displayPath": name, "fileName": name, "relativePath": path}, 2)
