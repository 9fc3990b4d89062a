"""Reading what operators type: pull requests, jobs, durations, limits and their own name."""

import getpass
import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import TypeVar

import click

from bot.cli.output import BadUsage
from bot.parser.namelists import JobNames
from bot.settings.schema import LocalSettings, Repository, parse_duration
from bot.store.audit import OPERATOR
from bot.text import plain

Function = TypeVar("Function", bound=Callable[..., object])
AnySettings = TypeVar("AnySettings", bound=LocalSettings)
LARGEST_NUMBER = 2**31 - 1
_PULL = re.compile(r"(?:https?://[^/]+/)?(?:([^/#\s]+/[^/#\s]+)(?:#|/pull/)|#)?([0-9]{1,20})(?:[/?#].*)?")


@dataclass(frozen=True)
class Target:
    repository: Repository
    number: int


def narrowed(settings: AnySettings, typed: Sequence[str]) -> AnySettings:
    """Returns the settings with only the repositories that `--repo` names, for reading and selecting."""
    chosen = {name: settings.repositories[name] for name in (_repository(settings, each) for each in typed)}
    return settings.model_copy(update={"repositories": chosen}) if chosen else settings


def _repository(settings: LocalSettings, typed: str) -> str:
    """Returns the configured name for `owner/repo`, or for `repo` if only one has that name."""
    name = typed.strip().lower()
    configured = list(settings.repositories)
    found = [each for each in configured if name in (each, each.partition("/")[2])]
    if len(found) > 1:
        raise BadUsage(f"several repositories are called {name}; write {' or '.join(found)}")
    if not found:
        raise BadUsage(f"{plain(name, 80) or 'an empty name'} is not configured.{_advice(name, configured)}")
    return found[0]


def target(settings: LocalSettings, text: str, repos: Sequence[str] = ()) -> Target:
    """Reads a pull request from `7`, `#7`, `owner/repo#7` or its address."""
    match = _PULL.fullmatch(text.strip())
    configured = narrowed(settings, repos).repositories
    is_address = "://" in text
    if (
        not match
        or not 0 < int(match[2]) <= LARGEST_NUMBER
        or not (is_address or match.end(2) == match.end())
    ):
        raise BadUsage(f"'{plain(text, 80)}' is not a pull request; write its number, or owner/repo#NUMBER")
    name = (match[1] or "").lower()
    number = int(match[2])
    if not name and len(configured) > 1:
        choices = " or ".join(f"{each}#{number}" for each in configured)
        raise BadUsage(f"several repositories are configured; write {choices}")
    if name and _repository(settings, name) not in configured:
        raise BadUsage(f"{name}#{number} is not in the repository that --repo names")
    return Target(configured[name or next(iter(configured))], number)


def job_names(
    repositories: Iterable[Repository], typed: Sequence[str], scopes: Sequence[str] = ("all",)
) -> tuple[str, ...]:
    """Returns the typed jobs as they are configured, a group's among them, and any of `scopes`.

    It is as forgiving as a comment.
    """
    repositories = list(repositories)
    jobs = [job for repository in repositories for job in repository.jobs.values()]
    everything = JobNames(jobs)
    each_list = [JobNames(list(repository.jobs.values())) for repository in repositories]
    known = list(dict.fromkeys(job.name for job in jobs))
    found: list[str] = []
    for word in everything.split(re.sub(r"[\[\]【】，、]", ",", ",".join(typed))):
        meant = [name for names in each_list for name in names.expand([word]) if name in (*known, *scopes)]
        if not meant:
            closest = everything.closest(word)
            guess = f" Did you mean {closest}?" if closest in (*known, *scopes) else ""
            raise BadUsage(f"there is no job called '{plain(word, 60)}'.{guess} Jobs: {', '.join(known)}")
        found += meant
    if typed and not found:
        # An unset shell variable must not come to mean every job.
        raise BadUsage(f"the list of jobs is empty. Jobs: {', '.join(known)}")
    return tuple(dict.fromkeys(found))


def jobs_or_all(settings: LocalSettings, typed: Sequence[str]) -> tuple[str, ...]:
    """Returns the typed jobs of any repository. None stands for all."""
    names = job_names(settings.repositories.values(), typed)
    return () if "all" in names else names


def duration_option(*names: str, help: str, default: str | None = None) -> Callable[[Function], Function]:
    return click.option(
        *names, type=_seconds, metavar="DURATION", default=default, show_default=bool(default), help=help
    )


def limit_options(default: int) -> Callable[[Function], Function]:
    limit = click.option(
        "--limit",
        type=click.IntRange(1, LARGEST_NUMBER),
        metavar="N",
        default=default,
        help=f"The most rows in each list.  [default: {default}]",
    )
    everything = click.option("--all", "everything", is_flag=True, help="List every row.")
    return lambda function: limit(everything(function))


def _seconds(value: str) -> float:
    return 0 if value == "0" else parse_duration(value)


def _actor(context: click.Context, parameter: click.Parameter, name: str | None) -> str:
    if name is None:
        return OPERATOR + _account_name()
    if not re.fullmatch(r"\w[\w.@ -]{0,39}", name):
        raise click.BadParameter("write up to 40 letters, digits, spaces and . @ _ -")
    return OPERATOR + name


def _account_name() -> str:
    try:
        return plain(os.environ.get("SUDO_USER") or getpass.getuser(), 40)
    except (KeyError, OSError):  # a container's user may have no name
        return "unknown"


def _advice(typed: str, choices: list[str]) -> str:
    close = get_close_matches(typed, choices, n=1)
    return f" Did you mean {close[0]}?" if close else f" Configured: {', '.join(choices)}"


repo_option = click.option(
    "--repo", "repos", multiple=True, metavar="OWNER/NAME", help="Only this repository; may be repeated."
)
actor_option = click.option(
    "--as",
    "actor",
    metavar="NAME",
    envvar="MXNET_BOT_OPERATOR",
    callback=_actor,
    help="Your name, for the audit log.  [default: your account's]",
)
