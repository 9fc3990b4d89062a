"""Versions inside the names of things: image tags, download URLs and git tags."""

import re
from urllib.parse import unquote

from bot.dependencies import ranges, versions
from bot.dependencies.pins import Pin

_LONGEST = 500
_DEFAULT_REGISTRY = re.compile(r"^(?:docker\.\w+/)?(?:library/)?")
_IMAGE = re.compile(r"((?:[\w.${}-]++(?::\d++)?/)*+[a-z0-9][\w.-]*+)(?::(\w[\w.${}-]*+))?(?:@sha256:(\w++))?")
_STAGE = r"(?:alpha|beta|rc|cr|dev|preview|pre|post|eap?|milestone|snapshot|m(?=\d))(?![a-z])"
_PRERELEASE = rf"(?:[-._]?{_STAGE}(?:[-.]?\d++(?:\.\d++)*+)?|[ab]\d++|[a-z](?![a-z\d]))?"
# In a tag, any word before a dot and a number is a series of pre-releases, such as `-next.2`.
_TAG_VERSION = rf"v?\d++(?:\.\d++)*+(?:-[a-z]++(?:\.\d++)++|{_PRERELEASE})"
_TAG = re.compile(rf"((?>{_TAG_VERSION}))-([a-z].*)", re.I)
_NUMBER = rf"(?:\d++(?:\.\d++)++|\d++_\d++_\d++){_PRERELEASE}"
_AFTER_SEPARATOR = re.compile(rf"(?<![a-z\d])(?<!\d\.)(?<!x86_)v?{_NUMBER}", re.I)
_AFTER_NAME = re.compile(rf"^[a-z]++({_NUMBER})", re.I)
_ARCHIVE = re.compile(
    r"\.(?:tar(?:\.\w+)?|tgz|tbz2?|txz|zip|7z|gz|xz|deb|rpm|whl|jar|sh|run|exe|msi|dmg|pkg|appimage|git)$",
    re.I,
)
_FORGE = re.compile(
    r"(?:codeload\.)?github\.com/([^/]+/[^/]+)/"
    r"(?:releases/download/(.+)/[^/]+|(?:archive|tarball|zipball|tar\.gz|zip)/(?:refs/\w+/)?([^/]+).*)"
)
_RAW = re.compile(r"raw\.githubusercontent\.com/([^/]+/[^/]+)/([^/]+)/.*")


def in_image(reference: str, *, guessed: bool = False) -> list[Pin]:
    """Reads an image's pin. `nvidia/cuda:11.2.1-runtime` is version 11.2.1 of the variant `runtime`."""
    match = _IMAGE.fullmatch(reference) if len(reference) <= _LONGEST else None
    if not match:
        return []
    name = _DEFAULT_REGISTRY.sub("", match[1])
    tag = match[2] or (match[3] or "latest")[:12]
    split = None if re.fullmatch(_TAG_VERSION, tag, re.I) else _TAG.fullmatch(tag)
    version, variant = (split[1], split[2]) if split else (tag, "")
    version = version.removesuffix("-dev")  # the same release with its build tools
    admits = ranges.floating(version) if match[2] else None
    return [Pin(name, version, admits, scope=variant, literal=tag, guessed=guessed, ecosystem="image")]


def is_download(url: str) -> bool:
    return bool(_ARCHIVE.search(url.partition("?")[0])) or "/releases/download/" in url or "git+" in url


def in_url(url: str) -> list[Pin]:
    if len(url) > _LONGEST or "://" not in url:
        return []
    address = unquote(re.split("[?#]", url.partition("://")[2])[0])
    host, _, path = address.partition("/")
    if "@" in path and not path.startswith("@") and "/@" not in path:
        repository, _, tag = path.partition("@")
        return in_tag(repository, tag.partition("/")[0])
    if match := _FORGE.fullmatch(address) or _RAW.fullmatch(address):
        tag = _ARCHIVE.sub("", match[2] or match[3])
        if versions.is_release_tag(tag) or not match[2]:
            return in_tag(match[1], tag)
    *folders, filename = path.removesuffix("/download").split("/")
    stem = _ARCHIVE.sub("", filename)
    if found := _AFTER_NAME.match(stem) or _AFTER_SEPARATOR.search(stem):
        version = found[found.lastindex or 0]
        name, _, rest = stem.partition(version)
        return [_download(name.rstrip("-_.") or f"{host}/{'/'.join(folders[:2])}", version, rest)]
    for folder in folders:
        if _AFTER_SEPARATOR.fullmatch(folder) and "api" not in (*folders, *host.split(".")):
            return [_download(stem, folder, host)]
    return []


def _download(name: str, version: str, scope: str) -> Pin:
    return Pin(name, version, ranges.exactly(version), scope=scope, guessed=True)


def in_tag(repository: str, tag: str) -> list[Pin]:
    """Returns the pin for a tag of a git repository, which is named `owner/name`."""
    if not tag or "$" in tag:
        return []
    return [Pin(repository_name(repository), tag, ranges.exactly(tag), guessed=True)]


def repository_name(url: str) -> str:
    return "/".join(url.rstrip("/").removesuffix(".git").replace(":", "/").split("/")[-2:])
