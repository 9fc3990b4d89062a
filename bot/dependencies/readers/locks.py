"""Lock files. Each gives the set of versions per name; where a copy is installed does not matter."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import Any

from bot.dependencies import ranges
from bot.dependencies.pins import LONGEST_TEXT, Pin
from bot.dependencies.readers.documents import (
    Unreadable,
    items,
    load_json,
    load_toml,
    string,
    strings,
    table,
)
from bot.dependencies.readers.yaml_documents import load_yaml
from bot.dependencies.versions import Scheme

_NPM_SECTIONS = ("dependencies", "devDependencies", "optionalDependencies")
_PNPM_KEY = re.compile(r"/?((?:@[^/@]++/)?[^/@]++)[@/](\d[^(_/]*+)")
_YARN_VERSION = re.compile(r"""  "?version"?:? "?([^"\s]++)""")
_GEM = re.compile(r"    ([\w.-]++) \((\d[\w.]*+)")


def _pins(locked: Iterable[tuple[str, str]], scheme: Scheme, direct: Collection[str] = ()) -> Iterator[Pin]:
    direct_keys = {Pin(name, "", None, scheme).key for name in direct}
    for name, version in dict.fromkeys(locked):
        if version and len(name) <= LONGEST_TEXT:
            # Copies of different major versions serve different dependants.
            series = ".".join(version.split(".")[: 2 if version.startswith("0.") else 1])
            pin = Pin(name, version, ranges.exactly(version), scheme, series)
            yield replace(pin, transitive=pin.key not in direct_keys)


def _name_and_version(package: dict[str, Any]) -> tuple[str, str]:
    return string(package.get("name")), string(package.get("version"))


def read_npm(text: str) -> Iterator[Pin]:
    document = load_json(text)
    outer: list[tuple[str, str]] = []
    inner: list[tuple[str, str]] = []
    direct = set[str]()
    for path, package in table(document, "packages").items():
        owner, installed, name = path.rpartition("node_modules/")
        if installed:
            real_name, version = _name_and_version(table(package))
            (inner if "node_modules/" in owner else outer).append((real_name or name, version))
        else:  # the project, or one of its workspaces
            direct.update(name for section in _NPM_SECTIONS for name in table(package, section))
    pending = [] if "packages" in document else [document]
    while pending:
        parent = pending.pop()
        for name, package in table(parent, "dependencies").items():
            (outer if parent is document else inner).append((name, string(table(package).get("version"))))
            pending.append(package)
    yield from _pins(outer, "semver", direct)
    nested = sorted(set(inner) - set(outer))
    yield from (replace(pin, nested=True) for pin in _pins(nested, "semver"))


def read_yarn(text: str) -> Iterator[Pin]:
    """Reads yarn.lock, in the classic format, which is not YAML, or in the later one."""
    locked = []
    name = ""
    for line in text.split("\n"):
        if line[:1] not in ("", " ", "#"):
            if not line.rstrip().endswith(":") and not line.startswith((":", "? ")):
                raise Unreadable(f"{line[:60]!r} does not begin an entry")
            if not line.startswith(":"):
                descriptor = line.lstrip('?" ')
                name, at, request = descriptor[1:].partition("@")
                ours = request.startswith(("workspace:", "link:", "portal:", "file:"))
                name = descriptor[0] + name if at and not ours else ""
        elif name and (match := _YARN_VERSION.match(line)):
            locked.append((name, match[1]))
    return _pins(locked, "semver")


def read_pnpm(text: str) -> Iterator[Pin]:
    document = load_yaml(text)
    projects = [document, *table(document, "importers").values()]
    direct = {name for project in projects for section in _NPM_SECTIONS for name in table(project, section)}
    keys = map(_PNPM_KEY.match, table(document, "packages"))
    return _pins(((key[1], key[2]) for key in keys if key), "semver", direct)


def read_python(text: str) -> Iterator[Pin]:
    """Reads the lock file of Poetry, PDM or uv, or pylock.toml."""
    document = load_toml(text)
    locked = []
    direct = set[str]()
    for package in map(table, items(document.get("package") or document.get("packages"))):
        source = table(package, "source")
        if (
            "editable" in source
            or "virtual" in source
            or "directory" in (*source, *package, source.get("type"))
        ):
            groups = table(package, "optional-dependencies") | table(package, "dev-dependencies")
            for group in (package.get("dependencies"), *groups.values()):
                direct.update(string(table(dependency).get("name")) for dependency in items(group))
        else:
            locked.append(_name_and_version(package))
    return _pins(locked, "python", direct)


def read_pipenv(text: str) -> Iterator[Pin]:
    groups = (table(group) for name, group in load_json(text).items() if name != "_meta")
    entries = ((name, table(entry)) for group in groups for name, entry in group.items())
    return _pins(((name, string(entry.get("version")).lstrip("=")) for name, entry in entries), "python")


def read_cargo(text: str) -> Iterator[Pin]:
    packages = [table(package) for package in items(load_toml(text).get("package"))]
    ours = [package for package in packages if "source" not in package]
    direct = {each.partition(" ")[0] for package in ours for each in strings(package.get("dependencies"))}
    return _pins((_name_and_version(each) for each in packages if "source" in each), "semver", direct)


def read_bundler(text: str) -> Iterator[Pin]:
    locked = []
    direct = set[str]()
    section = ""
    for line in filter(str.strip, text.split("\n")):
        if not line.startswith(" "):
            section = line.strip()
        elif section == "DEPENDENCIES":
            direct.add(line.split()[0].rstrip("!"))
        elif section in ("GEM", "GIT") and (match := _GEM.match(line)):
            locked.append((match[1], match[2]))
    return _pins(locked, "python", direct)  # RubyGems orders 1.0.0.rc1 as pip does


def read_composer(text: str) -> Iterator[Pin]:
    document = load_json(text)
    packages = (*items(document.get("packages")), *items(document.get("packages-dev")))
    return _pins((_name_and_version(table(package)) for package in packages), "semver")
