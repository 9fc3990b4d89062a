"""Reads the files that a build has archived, and lists the builds of a branch."""

import os
from collections.abc import Generator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from urllib.parse import quote, urljoin, urlsplit

import requests

from bot.bounded import AnswerTooLarge, bounded
from bot.clients import network_trouble, prepare_session
from bot.jenkins import shapes
from bot.jenkins.http import JenkinsError, JenkinsHttp, refusal
from bot.jenkins.shapes import parsing_response
from bot.model.builds import Build
from bot.settings.jobpaths import url_path
from bot.settings.schema import JenkinsSettings
from bot.text import QuotingError

CHUNK = 1 << 16
MOST_REDIRECTS = 5
NEWEST_BUILDS = 100  # all that Jenkins lists without loading older ones
_STORAGE = "The server that holds Jenkins' artifacts"


class BadArchive(QuotingError):
    """Means that what a build archived is missing, too large or unreadable."""


class NotFound(BadArchive):
    """Means that Jenkins shows no such job, build or file. It also answers so while its storage fails."""


@dataclass(frozen=True)
class Branch:
    """Holds what Jenkins shows of the job that builds a branch."""

    builds: tuple[Build, ...] = ()  # its own, newest first
    queued: bool = False
    exists: bool = True
    has_unlisted_builds: bool = False  # they were discarded, or are older than the newest hundred


def read_branch(http: JenkinsHttp, path: str) -> Branch:
    """Reads a branch's job with its newest builds, leaving out any that built a pull request."""
    tree = f"nextBuildNumber,queueItem[id],builds[{shapes.BUILD_TREE}]{{0,{NEWEST_BUILDS}}}"
    document, _ = http.json(f"{url_path(path)}api/json", tree)
    if document is None:
        return Branch(exists=False)
    with parsing_response():
        builds = [shapes.build_from(each, "") for each in document["builds"]]
        return Branch(
            builds=tuple(each for each in builds if each.base is None),
            queued=bool(document.get("queueItem")),
            has_unlisted_builds=int(document["nextBuildNumber"]) - 1 > len(builds),
        )


def list_files(http: JenkinsHttp, path: str, build: int) -> list[str]:
    """Returns the sorted paths of the files that a build has archived."""
    document, _ = http.json(f"{url_path(path)}{build}/api/json", "artifacts[relativePath]")
    if document is None:
        raise NotFound("Jenkins no longer has this build")
    with parsing_response():
        return sorted({str(each["relativePath"]) for each in document["artifacts"]})


def read_file(
    http: JenkinsHttp, path: str, build: int, name: str, room: int, limit: str
) -> Generator[bytes, None, None]:
    """Yields a file in chunks. One of over `room` bytes is refused, in a message that names `limit`."""
    # Such a name could lead the bot's credentials to another of Jenkins' pages.
    if not name.isprintable() or "\\" in name or {"", ".", ".."} & set(name.split("/")):
        raise BadArchive(f"{name!a} is not a plain path")
    too_large = BadArchive(f"{name} takes the files over the limit of {limit}")
    with ExitStack() as stack:
        response = _open(http, f"{url_path(path)}{build}/artifact/{quote(name)}", stack)
        if response.status_code in (404, 410):
            raise NotFound(f"{name} is listed, but no longer there")
        # A compressed answer states the size on the wire, so what arrives is counted too.
        stated = response.headers.get("Content-Length", "")
        if stated.isdecimal() and int(stated) > room:
            raise too_large
        try:
            for chunk in response.iter_content(CHUNK):
                room -= len(chunk)
                if room < 0:
                    raise too_large
                yield chunk
        except AnswerTooLarge:
            raise too_large from None
        except requests.RequestException as error:
            raise JenkinsError(f"Jenkins {network_trouble(error)} during a download") from error


def _open(http: JenkinsHttp, path: str, stack: ExitStack) -> requests.Response:
    """Begins a download, following redirects to wherever the file is stored."""
    response = stack.enter_context(closing(http.get(path, stream=True)))
    if response.status_code not in (200, 404, 410) and not response.is_redirect:
        raise refusal(response)
    for _ in range(MOST_REDIRECTS):
        if not response.is_redirect:
            break
        response = stack.enter_context(closing(_follow(http.settings, response, stack)))
    if response.status_code not in (200, 404, 410):
        raise JenkinsError(f"{_STORAGE} answers {response.status_code}", response.status_code)
    return response


def _follow(settings: JenkinsSettings, redirect: requests.Response, stack: ExitStack) -> requests.Response:
    """Follows one redirect, without credentials or cookies.

    The storage must not learn them, and Jenkins' resource domain refuses them.
    """
    try:
        url = urljoin(redirect.url, redirect.headers["Location"])
        is_web = urlsplit(url).scheme in ("http", "https") and urlsplit(url).hostname
    except ValueError:
        is_web = False
    if not is_web:
        raise JenkinsError("Jenkins redirects a download to what is no web address", redirect.status_code)
    session = stack.enter_context(requests.Session())
    prepare_session(session, url)  # which also keeps .netrc out
    own_bundle = settings.ca_bundle or os.environ.get("REQUESTS_CA_BUNDLE")
    try:
        with bounded(settings.timeout) as allowance:
            try:
                response = session.get(url, stream=True, verify=str(own_bundle) if own_bundle else True)
            except requests.exceptions.SSLError:
                if not own_bundle:
                    raise
                response = session.get(url, stream=True)  # public storage behind a private Jenkins
    except requests.RequestException as error:
        raise JenkinsError(f"{_STORAGE} {network_trouble(error)}") from error
    allowance.extend_for_download()
    return response
