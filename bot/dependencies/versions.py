"""Ordering two versions the way their ecosystem does. None means that nobody can tell."""

import re
from collections.abc import Callable
from functools import cmp_to_key, lru_cache
from typing import Any, Literal, NamedTuple

from packaging.version import InvalidVersion, Version

from bot.dependencies import suffixes

Scheme = Literal["python", "semver", "go", "maven", "generic"]

_LONGEST = 100
_VERSION = re.compile(
    r"(?P<series>(?:[a-z][a-z0-9+]*[-_/@])*?[a-z]*?)(?:v\.?)?"
    r"(?P<release>\d{4}-\d\d-\d\d|\d+(?:\.\d+)+|\d+(?:_\d+)*(?![\da-z]*[-_/]v?\d+[._]\d))(?P<suffix>[\w.+~-]*)"
)
_HASH = re.compile(r"(?=\d*[a-f])[0-9a-f]{6,64}|\d{7}|\d{15,}")
_PLAIN_SERIES = {"", "release", "releases", "rel", "version", "ver", "tags", "refs/tags"}
_PSEUDO_VERSION = re.compile(r"[-.](\d{14})-[0-9a-f]{12}")


class Parts(NamedTuple):
    series: str  # the words before the number, such as `llvmorg`
    release: tuple[int, ...]
    suffix: str


@lru_cache(maxsize=4096)
def _parse(text: str) -> Parts | None:
    match = None if _HASH.fullmatch(text) else _VERSION.fullmatch(text)
    if not match:
        return None
    series = match["series"].strip("-_/@")
    return Parts("" if series in _PLAIN_SERIES else series, _numbers(match["release"]), match["suffix"])


def parse(text: str) -> Parts | None:
    return _parse(text.lower()) if len(text) <= _LONGEST else None


@lru_cache(maxsize=4096)
def _python_version(text: str) -> Version | None:
    try:
        return Version(Version(text).public)  # +cpu or +cu118 names a build, not a later release
    except InvalidVersion:
        return None


def is_commit_id(text: str) -> bool:
    return bool(_HASH.fullmatch(text))


def is_release_tag(tag: str) -> bool:
    """Whether the tag names a release, as `v2` and `lib-1.4` do and `issue-123` does not."""
    parts = parse(tag)
    return parts is not None and (len(parts.release) > 1 or not parts.series)


def compare(left: str, right: str, scheme: Scheme = "generic") -> int | None:
    """Orders two versions: negative where `left` is lower, positive where higher, and None if unknown."""
    is_python = scheme == "python" and max(len(left), len(right)) <= _LONGEST
    if is_python and (ours := _python_version(left)) and (theirs := _python_version(right)):
        return _sign(ours, theirs)
    first = parse(left)
    second = parse(right)
    if not first or not second:
        return None
    if _restarts_count(first, second, scheme):
        return None
    order = compare_releases(first, second)
    if order == 0:
        order = suffixes.compare(first.suffix, second.suffix, scheme)
    if scheme == "go" and (old := _PSEUDO_VERSION.search(left)) and (new := _PSEUDO_VERSION.search(right)):
        return order if order == _sign(old[1], new[1]) else None  # the tag they build on may mislead
    return order


def _restarts_count(old: Parts, new: Parts, scheme: Scheme) -> bool:
    if scheme == "go":  # a library may start again from v0 when it adopts modules
        return old.suffix.endswith("+incompatible") and new.release[0] == 0
    if old.release == (1, 0, 0) and old.suffix in ("-dev", "-nightly"):  # a placeholder before any release
        return new.release[0] == 0
    return new.release == (0, 0, 0) != old.release and bool(new.suffix)  # 0.0.0-... names a nightly


def compare_releases(left: Parts, right: Parts, length: int | None = None) -> int | None:
    """Compares the numbers alone, or the first `length` of them."""
    if left.series != right.series or _changes_numbering(left, right) or _is_undotted(left, right):
        return None
    length = length or max(len(left.release), len(right.release))
    return _sign((left.release + (0,) * length)[:length], (right.release + (0,) * length)[:length])


def _is_undotted(left: Parts, right: Parts) -> bool:
    """Whether one version may lack its dot. Beside 12.1 or 3.10, a lone 118 or 39 is 11.8 or 3.9."""
    short, long = sorted((left.release, right.release), key=len)
    if len(short) > 1 or len(long) == 1:
        return False
    if long[:2] in ((1, 6), (1, 7), (1, 8)) and short[0] < 100:  # Java's 1.8 is 8, and older than 11
        return short[0] == long[1]
    lone = str(short[0])
    major = str(long[0])
    return len(major) < len(lone) < 4 and (len(lone) == 3 or lone.startswith(major))


def _changes_numbering(old: Parts, new: Parts) -> bool:
    """Whether the versions are numbered in ways that cannot be compared.

    Only a move to a year, as from 3.2 to 2024.1, is a known step on: 20040616 may well precede 3.2.2.
    """
    before = _numbering(old)
    after = _numbering(new)
    return before != after and (before, after) != ("count", "year")


def _numbering(parts: Parts) -> Literal["date", "year", "count"]:
    first = parts.release[0]  # in 2050.v1a2b3c it counts commits
    if first > 190000:
        return "date"
    return "year" if 1990 <= first <= 2100 and not parts.suffix.startswith(".v") else "count"


def sort_key(scheme: Scheme) -> Callable[[str], Any]:
    def order(left: str, right: str) -> int:
        found = compare(left, right, scheme)
        return _sign(_numbers(left[:_LONGEST]), _numbers(right[:_LONGEST])) if found is None else found

    return cmp_to_key(order)


def _numbers(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", text)))


def _sign(left: Any, right: Any) -> int:
    return int(left > right) - int(left < right)
