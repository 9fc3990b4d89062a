"""The many ways to write one repository's address."""

import posixpath
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

_WITH_SCHEME = re.compile(
    r"(?P<scheme>https?|git|ssh|git\+ssh|ssh\+git|git\+https)://(?:[^/@\s\\?#]*@)?"
    r"(?P<host>[a-z0-9][a-z0-9.-]*)(?::(?P<port>\d{1,5}))?/(?P<path>[\w.~%+/-]+)",
    re.I,
)
_SCP_LIKE = re.compile(r"(?:\w[\w.-]*@)?(?P<host>[a-z0-9][a-z0-9.-]+):(?!//)(?P<path>[\w.~%+/-]+)", re.I)
_CASE_BLIND_HOSTS = ("github.com", "gitlab.com", "bitbucket.org")


def https_url(url: str) -> str | None:
    """Returns the same repository over https and without credentials; None if the address names no host."""
    port = ""
    if match := _WITH_SCHEME.fullmatch(url):
        if "http" in match["scheme"].lower() and match["port"] not in (None, "80", "443"):
            port = f":{match['port']}"
    elif not (match := _SCP_LIKE.fullmatch(url)):
        return None
    if "%2e" in match["path"].lower():  # an encoded `..` could step out of an allowed folder
        return None
    return f"https://{match['host'].lower()}{port}{posixpath.normpath('/' + match['path'].strip('/'))}"


def resolve(url: str, project_url: str) -> str:
    """Resolves a submodule's URL as git does: `../lib.git` lies beside the project."""
    if not url.startswith(("./", "../")):
        return url
    if project := https_url(project_url):
        return https_url(f"{project}/{url}") or url
    return posixpath.normpath(f"{project_url.removeprefix('file://')}/{url}")


def identity(url: str) -> str:
    """Returns a key that is equal for all spellings of one repository."""
    address = (https_url(url) or url).removeprefix("https://").removeprefix("file://")
    address = address.rstrip("/").removesuffix(".git").rstrip("/")
    if address.removeprefix("www.").partition("/")[0] in _CASE_BLIND_HOSTS:
        return address.removeprefix("www.").lower()
    return address


def without_credentials(url: str) -> str:
    return re.sub(r"(?<=://)[^/@]*:[^/@]*@|(?<=https://)[^/@]*@", "", url, count=1)


def is_allowed(url: str, patterns: Iterable[str]) -> bool:
    """Whether the URL matches a pattern.

    A pattern is a host, an owner or a repository, with or without a scheme, and may contain `*`.
    """
    if not https_url(url):
        return False
    address = identity(url).lower().split("/")
    for pattern in patterns:
        parts = identity(pattern).lower().split("/")
        if len(parts) <= len(address) and all(map(fnmatchcase, address, parts)):
            return True
    return False
