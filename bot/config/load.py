"""Reading config.yaml and the job files that it names."""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, TypeVar, overload

from bot.config import locations
from bot.config.document import Document, Key
from bot.config.jobs import job_paths, load_jobs
from bot.config.problems import ConfigError, Problem, key_name, nearest
from bot.config.validation import report_unknown, tidy, validate
from bot.settings.jobpaths import watched_jobs
from bot.settings.schema import (
    DependencySettings,
    JobLimits,
    LocalSettings,
    Repository,
    Settings,
    TriageSettings,
    Watchdog,
)
from bot.settings.values import as_words, github_name
from bot.triage.rule import BadRule, check_pattern

__all__ = ["ConfigError", "Problem", "load_local_settings", "load_section", "load_settings"]

AnySettings = TypeVar("AnySettings", bound=LocalSettings)


def load_settings(path: Path, environ: Mapping[str, str] = os.environ) -> Settings:
    """Loads the whole configuration. Raises ConfigError with every problem in every file."""
    document, written = _open(path, environ)
    data = tidy(document, (), Settings, {"dependencies": None, **written})
    locations.locate_database(document, data)
    for name in ("github", "jenkins"):
        if isinstance(data.get(name), dict):
            locations.locate_ca_bundle(document, name, data[name])
    if isinstance(data.get("github"), dict):
        _check_credentials(document, data["github"])
        locations.read_private_key(document, data["github"])
    if isinstance(data["dependencies"], dict):
        locations.locate_dependencies(document, data["dependencies"])
    _check_triage_patterns(document, data.get("triage"))
    return _with_repositories(document, data, environ, Settings)


def load_local_settings(path: Path, environ: Mapping[str, str] = os.environ) -> LocalSettings:
    """Reads the configuration without the sections that can hold a service's secret. Raises ConfigError."""
    document, written = _open(path, environ, only=LocalSettings.model_fields)
    known = tidy(document, (), Settings, written)  # a mistyped `database` must not open another one
    data = {key: value for key, value in known.items() if key in LocalSettings.model_fields}
    locations.locate_database(document, data)
    return _with_repositories(document, data, environ, LocalSettings)


def _with_repositories(
    document: Document, data: dict[str, Any], environ: Mapping[str, str], model: type[AnySettings]
) -> AnySettings:
    """Reads the repositories' job files, and returns the settings if no file has a problem."""
    repositories = _repositories(document, data, environ)
    settings = validate(document, (), model, {**data, "repositories": repositories})
    if document.problems or not settings:
        raise ConfigError(document.problems)
    if settings.shadow:
        shadowed = {name: each.model_copy(update={"shadow": True}) for name, each in repositories.items()}
        return settings.model_copy(update={"repositories": shadowed})
    return settings


@overload
def load_section(
    path: Path, name: Literal["dependencies"], environ: Mapping[str, str] = ...
) -> DependencySettings: ...
@overload
def load_section(path: Path, name: Literal["triage"], environ: Mapping[str, str] = ...) -> TriageSettings: ...
def load_section(
    path: Path, name: Literal["dependencies", "triage"], environ: Mapping[str, str] = os.environ
) -> DependencySettings | TriageSettings:
    """Loads one section, for commands that need no server. The rest of the file may be missing or wrong."""
    document, written = _open(path, environ, only=[name])
    for key in written:
        if key != name and nearest(key, Settings.model_fields) == name:
            report_unknown(document, (key,), [name])
    data = tidy(document, (), Settings, {name: written.get(name)})[name]
    section: DependencySettings | TriageSettings | None
    if name == "triage":
        _check_triage_patterns(document, data)
        section = validate(document, (name,), TriageSettings, data)
    else:
        if isinstance(data, dict):
            locations.locate_dependencies(document, data)
        section = validate(document, (name,), DependencySettings, data)
    if document.problems or not section:
        raise ConfigError(document.problems)
    return section


def _open(
    path: Path, environ: Mapping[str, str], only: Collection[str] | None = None
) -> tuple[Document, dict[str, Any]]:
    spellings = [path, path.with_suffix(".yml")] if path.suffix == ".yaml" else [path]
    found = next((each for each in spellings if os.path.lexists(each)), None)
    if not found:
        fix = "name the configuration with --config, or write one with `mxnet-bot init`"
        raise ConfigError([Problem(path, None, "", f"there is no such file; {fix}")])
    document = Document(found, environ, only)
    if document.data is None:
        raise ConfigError(document.problems)
    return document, document.data


def _check_credentials(document: Document, github: dict[str, Any]) -> None:
    keys = ("token", "app_id", "private_key")
    given = [key for key in keys if key in github]
    if any(("github", key) in document.mistyped for key in keys):
        return
    if not given:
        document.add(("github", "token"), "this is required; add it, or `app_id` and `private_key`")
    elif "token" in given and len(given) > 1:
        document.add(("github", given[1]), "there is also a `token`; keep either it or the App's two keys")
    elif given in (["app_id"], ["private_key"]):
        missing = "private_key" if given == ["app_id"] else "app_id"
        document.add(("github", missing), f"a GitHub App needs this beside `{given[0]}`; add it")


def _check_triage_patterns(document: Document, triage: Any) -> None:
    """Logs are searched with RE2, which refuses some patterns that the model's check lets through."""
    rules = triage.get("rules") if isinstance(triage, dict) else None
    for index, rule in enumerate(rules if isinstance(rules, list) else []):
        if isinstance(rule, dict) and isinstance(rule.get("pattern"), str):
            try:
                check_pattern(rule["pattern"])
            except BadRule:
                key = ("triage", "rules", index, "pattern")
                fix = "write an RE2 pattern (no look-around or back-references) that matches no empty line"
                document.report(key, f"cannot use {document.quote(key, rule['pattern'])}; {fix}")


def _repositories(
    document: Document, data: dict[str, Any], environ: Mapping[str, str]
) -> dict[str, Repository]:
    written = data.get("repositories")
    if not written or not isinstance(written, dict):
        if ("repositories",) not in document.mistyped:
            document.report(
                ("repositories",), "name at least one, as `owner/name:` with `jobs: FOLDER` below"
            )
        return {}
    spellings: dict[str, str] = {}
    repositories: dict[str, Repository] = {}
    for name, section in written.items():
        key = ("repositories", name)
        if spellings.setdefault(github_name(name), name) != name:
            document.report(key, f"duplicate of {key_name((spellings[github_name(name)],))}; keep one")
        if not isinstance(section := section or {}, dict):
            document.report(key, "write a section, with `jobs: FOLDER` indented below this line")
            continue
        section = tidy(document, key, Repository, section, filled=["name"])
        _qualify_teams(section, owner=github_name(name).partition("/")[0])
        paths = _job_paths(document, (*key, "jobs"), section.get("jobs"))
        umbrella = section.get("umbrella")
        reserved = _reserved_contexts(document, key, data, section)
        jobs, problems = load_jobs(paths, environ, _limits(document, data), umbrella, reserved)
        document.problems += problems
        if repository := validate(document, key, Repository, {**section, "name": name, "jobs": jobs}):
            _check_own_pipelines(document, key, repository, repositories)
            repositories[repository.name] = repository
            _check_approval(document, key, repository)
            _check_freeze(document, key, repository)
    return repositories


def _qualify_teams(section: dict[str, Any], owner: str) -> None:
    teams = as_words(section.get("committer_teams"))
    if isinstance(teams, list):
        section["committer_teams"] = [
            f"{owner}/{github_name(team)}" if isinstance(team, str) and "/" not in team else team
            for team in teams
        ]


def _job_paths(document: Document, key: Key, written: object) -> list[Path]:
    if not isinstance(written, str) or not written.strip():
        if key not in document.mistyped:
            document.report(key, "name the folder that holds one YAML file per job, such as `jobs: jobs`")
        return []
    try:
        paths = job_paths(locations.beside(document, written))
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", "it is not a path")
        document.report(key, f"cannot read this folder ({cause}); give its path, relative to this file")
        return []
    paths = [path for path in paths if path != locations.beside(document, document.path.name)]
    if not paths:
        document.report(key, "this folder has no job file; add NAME.yaml with a `pipeline:` line")
    return paths


def _limits(document: Document, data: dict[str, Any]) -> JobLimits:
    watchdog = validate(document, ("watchdog",), Watchdog, data.get("watchdog", {})) or Watchdog()
    return JobLimits(**watchdog.model_dump(include=set(JobLimits.model_fields)))


def _check_freeze(document: Document, key: Key, repository: Repository) -> None:
    if repository.freeze_on_broken_base and repository.overall_context is None:
        fix = "set `overall_context`, and require it in branch protection"
        document.report((*key, "freeze_on_broken_base"), f"there is no overall status to freeze; {fix}")


def _check_approval(document: Document, key: Key, repository: Repository) -> None:
    if repository.approval != "nobody" and repository.start == "jenkins":
        fix = "set `start: bot` or `comment`, and stop Jenkins building pull requests by itself"
        document.report((*key, "approval"), f"with `start: jenkins` no build would wait for it; {fix}")


def _check_own_pipelines(
    document: Document, key: Key, repository: Repository, earlier: Mapping[str, Repository]
) -> None:
    """Refuses a pipeline that another repository has, since a build's number would not say whose it is."""
    others = (other for other in earlier.values() if other.name != repository.name and other.jobs)
    users = {job.pipeline.lower(): other.name for other in others for job in watched_jobs(other)}
    for job in watched_jobs(repository) if repository.jobs else ():
        user = users.get(job.pipeline.lower())
        if user is None:
            continue
        fix = "give each repository its own pipelines"
        if job.is_umbrella:
            document.report((*key, "umbrella"), f"{user} uses this pipeline too; {fix}")
        else:
            document.report((*key, "jobs"), f"{user} uses the pipeline of `{job.name}` too; {fix}")


def _reserved_contexts(
    document: Document, key: Key, data: dict[str, Any], repository: dict[str, Any]
) -> dict[str, str]:
    """Returns the contexts that no job may have, and what uses each."""
    reserved = {}
    with suppress(ValueError):  # reported with the rest of the file
        dependencies = DependencySettings.model_validate(data.get("dependencies", {"enabled": False}))
        reserved = {dependencies.context.lower(): "the dependency check"} if dependencies.enabled else {}
    if isinstance(overall := repository.get("overall_context"), str):
        user = reserved.setdefault(overall.strip().lower(), "`overall_context`")
        if user != "`overall_context`":
            document.report((*key, "overall_context"), f"{user} reports under this context; choose another")
    return reserved
