"""The versions that a requirement admits. A move is a downgrade only if none of the old ones is left."""

import re
from dataclasses import dataclass
from typing import Literal

from bot.dependencies import versions
from bot.dependencies.report import Verdict
from bot.dependencies.versions import Scheme

_CLAUSE = re.compile(r"(===|==|~=|~>|>=|<=|!=|[=<>^~])?\s*+([\w*][\w.*+!-]*+)[\s,]*+")
_WILDCARD = re.compile(r"(?:\.[xX*]|\*)+$")
_INTERVAL = re.compile(r"[\[(]([^,]*+),([^,]*)([\])])")
_LONGEST = 200


@dataclass(frozen=True, slots=True)
class Range:
    low: str | None = None
    high: str | None = None
    # `series` admits whatever begins with the first `length` numbers of `high`.
    # `baseline` takes `low`, unless a baseline that the guard cannot read is higher.
    end: Literal["closed", "open", "series", "baseline"] = "closed"
    length: int = 0


def exactly(version: str) -> Range:
    return Range(version, version)


def floating(version: str) -> Range:
    """Reads a tag such as `v4` or `3.12`, which stands for the newest release that begins so."""
    parts = versions.parse(version)
    return (
        Range(version, version, "series", len(parts.release))
        if parts and not parts.suffix
        else exactly(version)
    )


def interval(version: str) -> Range:
    """Reads Maven's, Gradle's and NuGet's notation: a plain version, `[1.0,2.0)`, `1.+` or `1.*`."""
    if match := _INTERVAL.fullmatch(version.replace(" ", "")):
        return Range(match[1] or None, match[2] or None, "open" if match[3] == ")" else "closed")
    return floating(version[:-2]) if version.endswith((".+", ".*")) else exactly(version.strip("[]!"))


def parse(spec: str, scheme: Scheme, bare: str = "==") -> Range | None:
    """Reads a requirement of pip, Poetry, conda, npm or Cargo. `bare` is the implied operator."""
    if len(spec) > _LONGEST:
        return None
    options = [_all_of(option.strip(), scheme, bare) for option in re.split(r"\|\|?", spec)]
    known = [option for option in options if option]
    if len(known) < len(options):
        return None
    key = versions.sort_key(scheme)
    low = min((each.low or "" for each in known), key=key) if all(each.low for each in known) else None
    top = max(known, key=lambda each: (not each.high, key(each.high or "")))
    return Range(low, top.high, top.end, top.length)


def _all_of(spec: str, scheme: Scheme, bare: str) -> Range | None:
    if " - " in spec:
        spec = ">=" + spec.replace(" - ", " <=", 1)
    if _CLAUSE.sub("", spec):
        return None
    written = _CLAUSE.findall(spec)
    if scheme == "python" and not all(operator for operator, _ in written[1:]):
        return None  # `>=1.0,2.0` has lost an operator
    clauses = [_clause(operator or bare, version, scheme) for operator, version in written]
    if len(clauses) == 1:
        return clauses[0]
    key = versions.sort_key(scheme)
    low = max((each.low for each in clauses if each.low), key=key, default=None)
    capped = [each for each in clauses if each.high]
    top = min(capped, key=lambda each: (each.end == "series", key(each.high or "")), default=Range())
    return Range(low, top.high, top.end, top.length)


def _clause(operator: str, written: str, scheme: Scheme) -> Range:
    version = _WILDCARD.sub("", written)
    if operator == "!=" or version in ("", "x", "X"):
        return Range()
    if operator in (">=", ">"):
        return Range(low=version)
    if operator == "<":
        return Range(high=version, end="open")
    parts = versions.parse(version)
    if operator == "<=":
        partial = parts and scheme == "semver" and len(parts.release) < 3
        return (
            Range(None, version, "series", len(parts.release)) if parts and partial else Range(high=version)
        )
    if not parts or (operator in ("==", "===") and version == written):
        return exactly(version)
    if version != written or operator == "=":
        return floating(version)
    count = len(parts.release)
    first_nonzero = next((index for index, number in enumerate(parts.release, 1) if number), count)
    length = {"^": first_nonzero, "~": min(2, count)}.get(operator, max(1, count - 1))
    return Range(version, version, "series", length)


def direction(old: Range | None, new: Range | None, scheme: Scheme) -> Verdict | None:
    """Returns which way a requirement moved, or None if it was only rewritten, loosened or capped."""
    if old is None or new is None:
        return "unknown"
    if old.low and new.high and _lies_above(old.low, new, scheme):
        return "downgrade"
    if old.low and new.low:
        order = versions.compare(old.low, new.low, scheme)
        if order is None or (order > 0 and new.end == "baseline"):
            return "unknown"
        return "upgrade" if order < 0 else None
    return None


def lies_below(lower: Range | None, higher: Range | None, scheme: Scheme) -> bool:
    return direction(higher, lower, scheme) == "downgrade"


def _lies_above(version: str, admitted: Range, scheme: Scheme) -> bool:
    high = admitted.high or ""
    if admitted.end == "series":
        ours = versions.parse(version)
        theirs = versions.parse(high)
        return bool(ours and theirs and versions.compare_releases(ours, theirs, admitted.length) == 1)
    order = versions.compare(version, high, scheme)
    return order == 1 or (order == 0 and admitted.end == "open")
