"""A folder of job files."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from bot.config.document import Document
from bot.config.problems import Problem, nearest
from bot.config.validation import report_unknown, tidy, validate
from bot.parser.wordlists import fold
from bot.settings.schema import Job, JobLimits
from bot.settings.values import as_words

_NAME = re.compile(r"[^\W_](?:[\w.+-]*[^\W_]|[\w.+-]*\+)?")
_ARCHIVED = ("benchmarks", "outputs")  # each is also the context of a status
_KEYS = [key for key in (*Job.model_fields, *JobLimits.model_fields) if key != "name"]


@dataclass
class JobFile:
    """Checks between files read the written values, so that one mistake does not hide the next."""

    name: str
    document: Document
    data: dict[str, Any]
    job: Job | None


def job_paths(folder: Path) -> list[Path]:
    paths = (path for path in folder.iterdir() if path.suffix.lower() in (".yaml", ".yml"))
    return sorted(path for path in paths if not path.name.startswith("."))


def load_jobs(
    paths: list[Path],
    environ: Mapping[str, str],
    limits: JobLimits,
    umbrella: str | None,
    reserved: Mapping[str, str],
) -> tuple[dict[str, Job], list[Problem]]:
    """Returns the jobs, each after those it needs, and their problems.

    `reserved` says what uses a context.
    """
    files = [_read(path, environ, limits) for path in paths]
    _check_names(files)
    _check_groups(files)
    _check_references(files)
    checks = {key: f"the `{key}` check" for key in _ARCHIVED if any(file.data.get(key) for file in files)}
    _check_clashes(files, umbrella, {**checks, **reserved})
    _check_own_contexts(files, reserved)
    needs = _resolve_needs(files)
    jobs = {file.name: file.job for file in files if file.job}
    ordered = [name for name in _in_order(needs, files) if name in jobs]
    return (
        {name: jobs[name].model_copy(update={"needs": needs[name]}) for name in ordered},
        [problem for file in files for problem in file.document.problems],
    )


def _read(path: Path, environ: Mapping[str, str], limits: JobLimits) -> JobFile:
    document = Document(path, environ)
    if document.data is None:
        return JobFile(path.stem, document, {}, None)
    for key in document.data.keys() - set(_KEYS):
        report_unknown(document, (key,), _KEYS)
    data = tidy(
        document,
        (),
        Job,
        {key: document.data[key] for key in Job.model_fields if key in _KEYS and key in document.data},
    )
    data["watchdog"] = _limits(document, data.get("watchdog", {}), limits)
    _settle_type(document, data)
    if data.get("labels") and "optional" not in data:
        document.report(("labels",), "a label asks only for an optional job; add `optional: true`")
    if "context" not in data:
        data["context"] = f"ci/jenkins/{_path(data.get('pipeline'))}"
        document.alias(("context",), ("pipeline",))
    return JobFile(path.stem, document, data, validate(document, (), Job, {**data, "name": path.stem}))


def _path(written: object) -> str:
    return written.strip().strip("/") if isinstance(written, str) and written.strip().isprintable() else ""


def _limits(document: Document, section: Any, inherited: JobLimits) -> JobLimits:
    written = document.data or {}
    on_top = {key: written[key] for key in JobLimits.model_fields if written.get(key) is not None}
    layers = validate(document, (), JobLimits, on_top), validate(document, ("watchdog",), JobLimits, section)
    for key in on_top:
        if isinstance(section, dict) and key in section:
            document.report((key,), "this is also set under `watchdog:`; keep one")
    for layer in filter(None, layers):
        inherited = inherited.model_copy(update=layer.model_dump(exclude_unset=True))
    return inherited


def _settle_type(document: Document, data: dict[str, Any]) -> None:
    parameters = data.get("parameters")
    text = " ".join(map(str, parameters.values())) if isinstance(parameters, dict) else ""
    identifies_build = "{number}" in text and "{commit}" in text
    if identifies_build and "child" not in data:
        data.setdefault("type", "plain")
    if _path(data.get("type")).lower() != "plain":
        return
    if "child" in data:
        document.report(("child",), "a plain job has no children; remove this, or `type`")
    if not identifies_build:
        if "parameters" not in data:
            document.alias(("parameters",), ("type",))
        document.add(
            ("parameters",),
            "a plain job's builds are told apart by their parameters; pass both {number} and {commit}",
        )


def _check_names(files: list[JobFile]) -> None:
    taken: dict[str, Path] = {}
    for file in files:
        name = fold(file.name)
        path = file.document.path
        if name in ("all", "failed"):
            file.document.add((), f"`{name}` means several jobs in a command; rename this file")
        elif not _NAME.fullmatch(file.name):
            file.document.add(
                (), "nobody could name this job in a command; rename it with letters, digits, -"
            )
        elif taken.setdefault(name, path) != path:
            file.document.add((), f"a command cannot tell this job from {taken[name].name}; rename one")


def _check_groups(files: list[JobFile]) -> None:
    """Reports a group that is named like a job, or spelt in two ways.

    A group is written like a job in a command, and in one spelling in all files.
    """
    taken = {"all", "failed", *(fold(file.name) for file in files)}
    spellings = dict[str, str]()
    for file in files:
        for index, group in enumerate(file.job.groups if file.job else ()):
            if fold(group) in taken or not _NAME.fullmatch(group):
                fix = "give it a name of letters, digits and - that no job has, and not `all` or `failed`"
                file.document.report(("groups", index), f"a command could not name this group; {fix}")
            elif spellings.setdefault(fold(group), group) != group:
                file.document.report(
                    ("groups", index), f"another file writes `{spellings[fold(group)]}`; do so here"
                )


def _check_references(files: list[JobFile]) -> None:
    key = ("outputs", "reference")
    for file in files:
        reference = file.job.outputs.reference if file.job and file.job.outputs else None
        others = [each.name for each in files if each is not file]
        if reference and reference not in others:
            meant = nearest(reference, others)
            fix = f"did you mean `{meant}`?" if meant else "name another job file in this folder"
            file.document.report(key, f"there is no other job {file.document.quote(key, reference)}; {fix}")


def _check_own_contexts(files: list[JobFile], reserved: Mapping[str, str]) -> None:
    for file in files:
        for key in _ARCHIVED:
            if file.data.get(key) and key in reserved:
                file.document.report(
                    (key,), f"{reserved[key]} reports under this check's context; change that"
                )


def _check_clashes(files: list[JobFile], umbrella: str | None, reserved: Mapping[str, str]) -> None:
    """Reports the jobs that share their builds or their context.

    GitHub ignores the case of a context, and Jenkins that of a job's name.
    """
    contexts = {context.lower(): user for context, user in reserved.items()}
    builds: dict[tuple[str, str], str] = {}
    for file in files:
        pipeline = _path(file.data.get("pipeline")).lower()
        own = file.document.path.name
        if not pipeline or file.document.is_explained(("pipeline",)):
            continue
        child = _path(file.data.get("child", Job.model_fields["child"].default)).lower()
        if pipeline == _path(umbrella).lower():
            file.document.report(
                ("pipeline",), "this is the umbrella, which is never a job; remove this file"
            )
        elif (other := builds.setdefault((pipeline, child), own)) != own:
            file.document.report(("pipeline",), f"{other} has the same pipeline and child; remove one")
        elif (other := contexts.setdefault(str(file.data["context"]).strip().lower(), own)) != own:
            file.document.report(("context",), f"{other} reports under the same context; give each its own")


def _resolve_needs(files: list[JobFile]) -> dict[str, tuple[str, ...]]:
    names = {fold(file.name): file.name for file in files}
    needs = {}
    for file in files:
        written = as_words(file.data.get("needs", []))
        found = []
        for index, need in enumerate(written if isinstance(written, list) else []):
            key = ("needs", index)
            if not _path(need) or file.document.is_explained(key[:1]):
                continue
            if name := names.get(fold(need.strip())):
                found.append(name)
            else:
                meant = nearest(need, names.values())
                fix = f"did you mean `{meant}`?" if meant else "name a job file in this folder"
                file.document.report(key, f"there is no job {file.document.quote(key, need)}; {fix}")
        needs[file.name] = tuple(dict.fromkeys(found))
    return needs


def _in_order(needs: dict[str, tuple[str, ...]], files: list[JobFile]) -> list[str]:
    sorter = TopologicalSorter(needs)
    try:
        sorter.prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        document = next(file.document for file in files if file.name == cycle[0])
        document.add(("needs",), f"the needs form a cycle ({' -> '.join(cycle)}); remove one of them")
        return _in_order({**needs, cycle[0]: tuple(set(needs[cycle[0]]) - {cycle[1]})}, files)
    order: list[str] = []
    while ready := sorted(sorter.get_ready()):
        order += ready
        sorter.done(*ready)
    return order
