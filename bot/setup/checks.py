"""All of `doctor`'s checks, in order."""

import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

from bot.github.http import GitHubHttp
from bot.jenkins.http import JenkinsHttp
from bot.settings.schema import Settings
from bot.setup.check_archives import check_archives
from bot.setup.check_github import check_github
from bot.setup.check_jenkins import check_jenkins
from bot.setup.check_local import check_configuration, check_database, check_dependency_tools, check_paths
from bot.setup.check_queue_time import check_queue_time
from bot.setup.results import Check
from bot.text import plain

_SHORTEST_MASKED = 8  # masking a password such as `bot` would garble every line, and give it away


def run_checks(settings: Settings) -> Iterator[Check]:
    """Yields each result as soon as it is known, made safe to print: services may answer anything."""
    secrets = [secret for secret in settings.secrets() if len(secret) >= _SHORTEST_MASKED]

    def printable(text: str) -> str:
        for secret in secrets:
            text = text.replace(secret, "***")
        return plain(text, 500)

    for check in _all_checks(settings):
        yield replace(
            check, name=plain(check.name), detail=printable(check.detail), fix=plain(check.fix, 500)
        )


def _all_checks(settings: Settings) -> Iterator[Check]:
    yield check_configuration(settings)
    yield from check_paths(settings)
    yield check_database(settings)
    yield from check_dependency_tools(settings)
    with closing(GitHubHttp(settings.github, time.time)) as github:
        yield from check_github(settings, github)
        with closing(JenkinsHttp(settings.jenkins)) as jenkins:
            yield from check_jenkins(settings, jenkins, github)
    yield from check_archives(settings)
    yield from check_queue_time(settings)
