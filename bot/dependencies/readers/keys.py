"""JSON and TOML files in which each pin stands under a known key."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from bot.dependencies import ranges
from bot.dependencies.pins import Pin, overridden
from bot.dependencies.readers import lines
from bot.dependencies.readers.documents import items, load_json, load_toml, string, table

_JSON_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*+"?)|//[^\n]*+|/\*.*?(?:\*/|\Z)', re.S)


@dataclass(frozen=True)
class Keys:
    """The version at the dotted `path`. Where it has no `name`, that path holds a table of names."""

    load: Callable[[str], dict[str, Any]]
    path: str
    name: str = ""

    def __call__(self, text: str) -> Iterator[Pin]:
        *above, last = self.path.split(".")
        found = table(self.load(text), *above).get(last)
        for name, entry in ({self.name: found} if self.name else table(found)).items():
            first = (items(entry) or [entry])[0]
            if version := string(table(first).get("version", first)):
                yield Pin(name, version, ranges.floating(version))


def _load_commented_json(text: str) -> dict[str, Any]:
    return load_json(_JSON_COMMENT.sub(lambda match: match[1] or " ", text))


mise = Keys(load_toml, "tools")
dotnet_sdk = Keys(_load_commented_json, "sdk.version", "dotnet")
dotnet_tools = Keys(load_json, "tools")


def rust_toolchain(text: str) -> Iterator[Pin]:
    if "=" not in text and "[" not in text:  # the older form
        return lines.one_version(text, "rust")
    return Keys(load_toml, "toolchain.channel", "rust")(text)


def vcpkg(text: str) -> Iterator[Pin]:
    """Reads vcpkg.json or vcpkg-configuration.json."""
    document = load_json(text)
    owners = (document, *table(document, "features").values())
    minimums = [
        Pin(string(entry.get("name")), f">={version}", ranges.Range(_port(version), end="baseline"))
        for owner in owners
        for entry in map(table, items(table(owner).get("dependencies")))
        if (version := string(entry.get("version>=")))
    ]
    overrides = []
    for entry in map(table, items(document.get("overrides"))):
        version = next((string(value) for key, value in entry.items() if key.startswith("version")), "")
        version += f"#{entry['port-version']}" if entry.get("port-version") else ""
        overrides.append(Pin(string(entry.get("name")), version, ranges.exactly(_port(version)), scope="!"))
    yield from overridden(minimums, overrides)
    configuration = table(document, "vcpkg-configuration") or document
    baselines = [("builtin-baseline", document.get("builtin-baseline"))]
    for registry in map(
        table, (configuration.get("default-registry"), *items(configuration.get("registries")))
    ):
        baselines.append((string(registry.get("repository")) or "baseline", registry.get("baseline")))
    yield from (Pin(name, string(commit), None) for name, commit in baselines if string(commit))


def _port(version: str) -> str:
    """Respells a port's version so that it can be ordered. `1.2#3` is the third revision of 1.2."""
    return version.replace("#", "-r")
