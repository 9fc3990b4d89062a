"""Finds out whether a running build still works: its own log grows, or that of one of its children."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from bot.jenkins import children, flow, logs, shapes
from bot.jenkins.addresses import BuildRef
from bot.jenkins.http import JenkinsError, JenkinsHttp
from bot.jenkins.shapes import Json, Queue, parsing_response
from bot.model.attempts import Watch
from bot.model.builds import INPUT_WAIT, LogProbe

MOST_CHILDREN = 100  # in one probe, at any depth
_TREE = f"building,{children.RUNS_TREE},actions[waitingForInput,nodes[id,displayName,running]]"
_INPUT_STEP = "Wait for interactive input"


class _OutOfSight(Exception):
    """Means that a child cannot be looked at, so nothing shows that the build is silent."""


def probe(http: JenkinsHttp, build: BuildRef, watch: Watch, queue: Queue, may_wait: bool) -> LogProbe | None:
    """Measures a running build's log, and its children's if that stands still.

    Returns None if Jenkins cannot say. `may_wait` means that the queue holds a request for an agent that
    names no build.
    """
    try:
        size = logs.log_size(http, build.address, watch.log_size)
        if size != watch.log_size:
            return LogProbe(size)
        if may_wait and logs.ends_in_wait_for_agent(http, build, size):
            return None
        return _probe_children(http, build, watch, queue)
    except JenkinsError:
        return None


def _probe_children(http: JenkinsHttp, build: BuildRef, watch: Watch, queue: Queue) -> LogProbe:
    """Finds out what a build whose log stands still is waiting for."""
    if grown := _first_if_grown(http, watch.child_logs):
        return LogProbe(watch.log_size, child_logs=watch.child_logs | grown, children_work=True)
    document = _read(http, build)
    if _awaits_input(http, build, document):
        return LogProbe(watch.log_size, awaits_input=True)
    family = _Family(http, queue, watch.child_logs)
    try:
        family.add_children_of(build, document)
    except (_OutOfSight, JenkinsError) as error:
        if isinstance(error, JenkinsError) and error.is_outage:
            raise
        return LogProbe(watch.log_size, children_work=True)
    # A child that hangs may hold the very executor that another waits for.
    wait = family.waits[0] if family.waits and not family.is_at_work else ""
    growing_first = sorted(family.sizes.items(), key=lambda log: watch.child_logs.get(log[0]) == log[1])
    return LogProbe(
        watch.log_size,
        child_logs=dict(growing_first),
        children_work=family.sizes != watch.child_logs,
        child_wait=wait,
    )


def _first_if_grown(http: JenkinsHttp, sizes: Mapping[str, int]) -> dict[str, int]:
    """Measures the log that grew last time. While it goes on growing, no other child needs to be found."""
    if not sizes:
        return {}
    address, known = next(iter(sizes.items()))
    try:
        size = logs.log_size(http, address, known)
    except JenkinsError as error:
        if error.is_outage:
            raise
        return {}
    return {address: size} if size != known else {}


@dataclass
class _Family:
    """Collects the state of a build's running and queued children, and of theirs."""

    http: JenkinsHttp
    queue: Queue
    known: Mapping[str, int]
    sizes: dict[str, int] = field(default_factory=dict)  # of the logs, by the build's address
    waits: list[str] = field(default_factory=list)  # Jenkins' reasons
    is_at_work: bool = False  # one of them runs and waits for nothing

    def add_children_of(self, build: BuildRef, document: Json) -> bool:
        """Adds the build's children, and says whether it waits for any."""
        with parsing_response():
            is_matrix = "runs" in document
            runs = [run for run, state in children.runs_of(build, document) if state["building"]]
            steps = [node["id"] for node in _running(document) if children.may_be_build_step(_label(node))]
        for run in runs:
            self._measure(run)
            self.is_at_work = True
        if is_matrix:
            return bool(runs) or self._add_queued(build.job)
        found = [self._add_downstream(build, step) for step in steps]
        return any(found)

    def _add_downstream(self, parent: BuildRef, step: str) -> bool:
        """Adds the build that this step waits for, and says whether there is one."""
        downstream = children.read_downstream(self.http, parent, step)
        if downstream is None:
            return False
        if (child := downstream.build) is None:
            return self._add_queued(downstream.job)
        if child.address in self.sizes:
            return True
        document = _read(self.http, child)
        if not document.get("building"):
            return False
        size = self._measure(child)
        if agent_wait := self.queue.agent_waits.get((child.job.lower(), child.number)):
            self.waits.append(agent_wait.reason)
        elif _shows_input(document):
            self.waits.append(INPUT_WAIT.reason)
        elif self.queue.unnamed_agent_waits and logs.ends_in_wait_for_agent(self.http, child, size):
            raise _OutOfSight
        elif not self.add_children_of(child, document):
            self.is_at_work = True
        return True

    def _add_queued(self, job: str) -> bool:
        """Adds the reasons why the job's items wait in the queue, and says whether it has any."""
        items = children.read_queue_items(self.http, job)
        if items is None:
            raise _OutOfSight
        with parsing_response():
            self.waits += [shapes.listed_item(item).wait.reason or "Queued" for item in items]
        return bool(items)

    def _measure(self, child: BuildRef) -> int:
        """Records the size of a child's log, and returns it."""
        if len(self.sizes) >= MOST_CHILDREN:
            raise _OutOfSight
        size = logs.log_size(self.http, child.address, self.known.get(child.address, 0))
        self.sizes[child.address] = size
        return size


def _read(http: JenkinsHttp, build: BuildRef) -> Json:
    document, _ = http.json(f"{build.address}api/json", _TREE)
    if document is None:
        raise JenkinsError(f"Jenkins does not show {build.job} #{build.number}", 404)
    return document


def _awaits_input(http: JenkinsHttp, build: BuildRef, document: Json) -> bool:
    """Says whether the build waits for `input`. Without a flow graph, it asks the Stage View."""
    if _running(document) or "runs" in document:
        return _shows_input(document)
    return logs.from_plugin(http, f"{build.address}wfapi/describe").get("status") == "PAUSED_PENDING_INPUT"


def _shows_input(document: Json) -> bool:
    """Says whether the build's actions or its running steps show a wait for `input`."""
    with parsing_response():
        is_announced = any(action.get("waitingForInput") for action in shapes.actions_of(document))
    return is_announced or any(_label(node) == _INPUT_STEP for node in _running(document))


def _running(document: Json) -> list[Json]:
    """Returns the steps that run now, without the blocks around them."""
    with parsing_response():
        return [node for node in flow.nodes(document) if node.get("running") and flow.is_step(node)]


def _label(node: Json) -> str:
    return node.get("displayName") or ""
