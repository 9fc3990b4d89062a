"""One check: what would merging the head into the base do to the project's dependencies?"""

from bot.dependencies import gitmodules
from bot.dependencies.manifests import check_manifests, reader_for
from bot.dependencies.project import Project
from bot.dependencies.report import Finding, Report
from bot.dependencies.source import ChangedFile, Source
from bot.dependencies.submodules import SubmoduleCheck
from bot.dependencies.upstreams import Upstreams
from bot.settings.globs import matches_loosely
from bot.settings.schema import DependencySettings

_TRUNCATED = Finding(
    file="",
    name="the file list",
    old="",
    new="",
    verdict="unknown",
    kind="file-list",
    evidence="more files changed than GitHub lists, and the rest were not checked",
    problem="truncated",
)


def is_relevant(file: ChangedFile, settings: DependencySettings) -> bool:
    """Whether this change could move a dependency. It reads nothing."""
    if matches_loosely(file.path, settings.ignore_paths):
        return False
    return _concerns_submodules(file) or reader_for(file.path, settings) is not None


def _concerns_submodules(file: ChangedFile) -> bool:
    return file.maybe_submodule or gitmodules.PATH in (file.path, file.old_path)


def check(source: Source, settings: DependencySettings, *, offline: bool = False) -> Report:
    """Reports how a change moves the project's dependencies.

    It may clone an upstream, and so take as long as `settings.clone_timeout` for each submodule.
    """
    changes = source.changes()
    findings = [_TRUNCATED] if changes.truncated else []
    relevant = [file for file in changes.files if is_relevant(file, settings)]
    if not relevant:
        return Report(tuple(findings))
    project = Project(source, settings)
    touched = {path for file in relevant for path in file.paths}
    if any(map(_concerns_submodules, relevant)):
        submodules = SubmoduleCheck(project, changes.files, Upstreams(settings, offline=offline))
        findings += submodules.findings()
        touched |= submodules.touched | {gitmodules.PATH}
    findings += check_manifests(project, relevant)
    commits = source.commit("merge_base"), source.commit("base"), source.commit("head")
    return Report(tuple(findings), tuple(sorted(touched)), *commits)
