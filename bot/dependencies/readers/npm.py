"""package.json, and Composer's close relative of it."""

import re
from collections.abc import Iterator
from typing import Any

from bot.dependencies import ranges
from bot.dependencies.pins import Pin, overridden
from bot.dependencies.readers import references
from bot.dependencies.readers.documents import load_json, string, table

# peerDependencies and engines say what the project tolerates, not what it installs.
_SECTIONS = ("dependencies", "devDependencies", "optionalDependencies")
_OVERRIDES = (("resolutions",), ("overrides",), ("pnpm", "overrides"))
_SELECTOR = re.compile(r"(@?[^@]++)@(?:npm:)?(.+)")


def read_package_json(text: str) -> Iterator[Pin]:
    document = load_json(text)
    own_version = string(document.get("version"))
    own_scope, slash, _ = string(document.get("name"))[:300].partition("/")

    def is_sibling(name: str, spec: str) -> bool:
        """Packages of one workspace are released together, at the project's own version."""
        return bool(slash) and name.startswith(own_scope + slash) and spec.lstrip("^~") == own_version

    direct = [
        pin(name, spec, section)
        for section in _SECTIONS
        for name, spec in table(document, section).items()
        if isinstance(spec, str) and not is_sibling(name, spec)
    ]
    asked = {each.name: each for each in direct}
    overrides = [
        pin(_target(selector, asked), spec, keys[0])
        for keys in _OVERRIDES
        for selector, spec in _overrides(table(document, *keys))
        if not is_sibling(selector, spec) and not spec.startswith("$")  # `$lib` repeats the direct version
    ]
    yield from overridden(direct, overrides)
    for tool, version in table(document, "volta").items():
        if tool != "extends":
            yield Pin(tool, string(version), ranges.floating(string(version)))
    manager, _, version = string(document.get("packageManager")).partition("@")
    if version:
        yield pin(manager, version.partition("+")[0], "packageManager")


def _overrides(entries: dict[str, Any], parent: str = "") -> Iterator[tuple[str, str]]:
    """Yields each override's selector and value. A nested one is named as pnpm would: `parent>lib`."""
    for key, value in entries.items():
        selector = parent if key == "." else f"{parent}>{key}".removeprefix(">").removeprefix("**/")
        if isinstance(value, str):
            yield selector, value
        elif len(selector) < 200:
            yield from _overrides(table(value), selector or ">")


def _target(selector: str, direct: dict[str, Pin]) -> str:
    """Returns the dependency that an override is about.

    `lib@^2` is about the project's own `lib` if that may be a version 2.
    """
    match = _SELECTOR.fullmatch(selector)
    if not match or match[1] not in direct:
        return selector
    chosen = ranges.parse(match[2], "semver", bare="=")
    asked = direct[match[1]].admits
    apart = ranges.lies_below(chosen, asked, "semver") or ranges.lies_below(asked, chosen, "semver")
    return selector if apart or not chosen else match[1]


def pin(name: str, spec: str, scope: str = "") -> Pin:
    source = ""
    if spec.startswith("npm:") and "@" in spec[5:]:  # an alias for another package
        source, _, spec = spec[4:].rpartition("@")
        source = "" if source == name else source
    elif spec.startswith("npm:") and spec[4:].lstrip("^~<>=")[:1].isdigit():  # Yarn's spelling of a version
        spec = spec[4:]
    elif "#" in spec:
        source, _, spec = spec.partition("#")
        source = references.repository_name(source)
        spec = spec.removeprefix("semver:")
    elif found := references.in_url(spec):
        spec = found[0].version
    return Pin(name, spec, ranges.parse(spec, "semver", bare="="), "semver", scope, source)


def read_composer_json(text: str) -> Iterator[Pin]:
    document = load_json(text)
    for section in ("require", "require-dev"):
        for name, spec in table(document, section).items():
            if "/" in name:  # the rest is the platform
                admits = ranges.parse(re.sub(r"~(?!=)", "~=", string(spec)), "semver")
                yield Pin(name, string(spec), admits, "semver", section)
