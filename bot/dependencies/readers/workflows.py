"""GitHub workflows and actions, and pre-commit's configuration. A matrix lists what is tested, not pins."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from bot.dependencies import ranges
from bot.dependencies.pins import Pin
from bot.dependencies.readers import npm, references, requirements, shell, variables
from bot.dependencies.readers.documents import items, string, strings, table
from bot.dependencies.readers.yaml_documents import load_yaml

_LABELLED_COMMIT = re.compile(
    r"""\b([0-9a-f]{40})["']?[ \t]++#[ \t]*+"""
    r"(?:.{0,100}?(?:[@=]|(?:\b|pin|tag)(?=v\d|\d++\.\d)))??(v?\d[\w.-]*+)"
)
_EXPRESSION = re.compile(r"\$\{\{ *+(env\.)?([\w.-]++) *+\}\}")


def read_workflow(text: str) -> Iterator[Pin]:
    document = load_yaml(text)
    labels = dict(_LABELLED_COMMIT.findall(text))
    script = shell.Script()
    _assign(script, document, "")
    inputs = table(document, "on", "workflow_call", "inputs") | table(document, "inputs")
    for name, details in inputs.items():
        if variables.names_a_dependency(name):
            yield from variables.version_pin(name, string(table(details).get("default")), "inputs")
    for name, job in (*table(document, "jobs").items(), ("", table(document, "runs"))):
        name = name[:100]
        job = table(job)
        for container in (job.get("container"), job.get("image"), *table(job, "services").values()):
            image = string(table(container).get("image", container)).removeprefix("docker://")
            yield from (replace(pin, scope=name) for pin in references.in_image(image))
        for step in (job, *map(table, items(job.get("steps")))):
            _assign(script, step, name)
            yield from (replace(pin, scope=name) for pin in _action(step, labels))
            yield from script.run(_EXPRESSION.sub(_as_variable, string(step.get("run"))), name)
    yield from script.variables.pins()


def _as_variable(expression: re.Match[str]) -> str:
    return f"${{{expression[2]}}}" if expression[1] else "${_}"


def _assign(script: shell.Script, owner: dict[str, Any], scope: str) -> None:
    for name, value in table(owner, "env").items():
        script.variables.assign(name, string(value), scope)


def _action(step: dict[str, Any], labels: dict[str, str]) -> Iterator[Pin]:
    uses = string(step.get("uses"))[:300]
    action, _, ref = uses.partition("@")
    if uses.startswith("docker://"):
        yield from references.in_image(uses.removeprefix("docker://"))
    elif ref:
        yield _revision(action, ref, labels)
    inputs = {key: string(value) for key, value in table(step, "with").items()}
    if action == "actions/checkout" and inputs.get("repository"):
        yield from references.in_tag(inputs["repository"], inputs.get("ref", "").removeprefix("refs/tags/"))
    for key, value in inputs.items():
        if key.endswith("image"):
            yield from references.in_image(value, guessed=True)
    # Only an action that installs a tool is sure to mean that tool's version.
    if re.search("setup|install|toolchain|lint", action, re.I):
        for key, value in inputs.items():
            name = f"{action} {key}" if key in ("version", "toolchain") else key
            if key in ("version", "toolchain") or variables.names_a_dependency(key):
                yield from variables.version_pin(name.replace(" ", ":"), value)


def _revision(name: str, ref: str, labels: dict[str, str]) -> Pin:
    """Returns the pin for an action's revision.

    A commit id takes its version from the comment beside it, which counts only when the id changes.
    """
    version = labels.get(ref, ref)
    return Pin(name, version, ranges.floating(version), literal=ref)


def read_pre_commit(text: str) -> Iterator[Pin]:
    labels = dict(_LABELLED_COMMIT.findall(text))
    for entry in map(table, items(load_yaml(text).get("repos"))):
        if revision := string(entry.get("rev") or entry.get("sha")):
            pin = _revision(references.repository_name(string(entry.get("repo"))), revision, labels)
            yield replace(pin, admits=ranges.exactly(pin.version))
        for hook in map(table, items(entry.get("hooks"))):
            scope = string(hook.get("id"))[:100]
            if hook.get("language") == "docker_image":
                yield from references.in_image(string(hook.get("entry")).partition(" ")[0])
            for extra in strings(hook.get("additional_dependencies")):
                name, _, version = extra.rpartition("@")
                is_npm = name and "://" not in extra
                yield from [npm.pin(name, version, scope)] if is_npm else requirements.parse(extra, scope)
