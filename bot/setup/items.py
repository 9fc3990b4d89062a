"""Jenkins' folders and projects, as `init` and `doctor` see them."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from bot.jenkins import sources
from bot.jenkins.http import JenkinsHttp
from bot.jenkins.shapes import parameter_names, parsing_response
from bot.settings.jobpaths import url_path

DEFAULT_CHILD = "PR-{number}"
_TREE = f"buildable,disabled,property[parameterDefinitions[name]],jobs[name],{sources.PROJECT_TREE}"
_PULL_CHILD = re.compile(r"PR-\d+(-head|-merge|)")


@dataclass(frozen=True)
class Item:
    path: str
    kind: Literal["folder", "multibranch", "plain"]
    enabled: bool = True
    children: tuple[str, ...] = ()
    parameters: frozenset[str] = frozenset()
    repositories: tuple[str, ...] = ()  # that it builds, where Jenkins says so

    @property
    def child_pattern(self) -> str | None:
        """Returns how most of its pull requests' jobs are named, or None while it has none."""
        endings = Counter(match[1] for name in self.children if (match := _PULL_CHILD.fullmatch(name)))
        if not endings:
            return None
        return DEFAULT_CHILD + max(("", "-merge", "-head"), key=endings.__getitem__)


def read_item(http: JenkinsHttp, path: str) -> Item | None:
    """Reads an item, or returns None if it is absent or hidden. The empty path is Jenkins' top level."""
    document, _ = http.json(f"{url_path(path) if path else ''}api/json", _TREE)
    if document is None:
        return None
    with parsing_response():
        if "jobs" not in document:
            return Item(path, "plain", document.get("buildable", True), (), parameter_names(document))
        children = tuple(str(child["name"]) for child in document["jobs"])
        if "MultiBranch" not in document.get("_class", ""):
            return Item(path, "folder", children=children)
        enabled = document.get("buildable", True) and not document.get("disabled")
        return Item(path, "multibranch", enabled, children, repositories=sources.of_project(document))


def upstream_pipelines(http: JenkinsHttp, item: Item) -> set[str]:
    """Returns the multibranch projects that started recent builds of a few of its pull requests."""
    found: set[str] = set()
    newest = sorted(filter(_PULL_CHILD.fullmatch, item.children), key=lambda name: (len(name), name))[-3:]
    for child in newest:
        tree = "builds[actions[causes[upstreamProject]]]{0,5}"
        job = http.json(f"{url_path(f'{item.path}/{child}')}api/json", tree)[0] or {}
        with parsing_response():
            actions = (action or {} for build in job.get("builds") or () for action in build["actions"])
            causes = (cause for action in actions for cause in action.get("causes") or ())
            found |= {(cause.get("upstreamProject") or "").rpartition("/")[0] for cause in causes}
    return found - {"", item.path}
