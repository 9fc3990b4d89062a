"""MSBuild projects, their `.props` files and packages.config. NuGet takes the lowest version that fits."""

import re
from collections.abc import Iterator
from dataclasses import replace
from xml.etree.ElementTree import Element

from bot.dependencies import ranges
from bot.dependencies.pins import Pin
from bot.dependencies.readers import variables
from bot.dependencies.readers.xml_documents import load_xml

_PACKAGES = {
    "packagereference",
    "packageversion",
    "globalpackagereference",
    "packagedownload",
    "package",
    "sdk",
}
_PROPERTY = re.compile(r"\$\(([\w.-]{1,100}+)\)")
_OWN = {"Version", "VersionPrefix", "PackageVersion"}


def read(text: str) -> Iterator[Pin]:
    project = load_xml(text)
    properties = [
        (element.tag, (element.text or "").strip()[:300], _condition(group) + _condition(element))
        for group in project.iter("PropertyGroup")
        for element in group
    ]
    values = {name: value for name, value, _ in properties if "$" not in value}
    own = _OWN.union(*(_PROPERTY.findall(value) for name, value, _ in properties if name in _OWN))
    used: set[str] = set()
    for name, written, scope in _packages(project):
        names = _PROPERTY.findall(written)
        if not own.isdisjoint(names):
            continue
        used.update(names)
        version = _PROPERTY.sub(lambda match: values.get(match[1], match[0]), written)
        if "$" not in version:
            yield replace(_pin(name, version, scope), variable=" ".join(names))
        elif _PROPERTY.fullmatch(written):
            yield Pin.awaiting(name, names[0], "semver", scope)
    for name, value, scope in properties:
        is_named = variables.is_revision(name, value) and variables.names_a_library(name, value)
        if name in values and name not in own and (name in used or is_named):
            yield replace(_pin(name, value, scope), guessed=True)


def _packages(project: Element) -> Iterator[tuple[str, str, str]]:
    """Yields the name, the version as written, and the condition of each."""
    sdk, _, version = project.get("Sdk", "").partition("/")
    if version:
        yield sdk, version, ""
    for group in project.iter():
        for element in group:
            if element.tag.lower() in _PACKAGES:
                given = {child.tag.lower(): child.text or "" for child in element}
                given |= {key.lower(): value for key, value in element.items()}
                name = next((given[key] for key in ("include", "update", "id", "name") if key in given), "")
                if version := (given.get("versionoverride") or given.get("version") or "").strip()[:300]:
                    yield name, version, _condition(group) + _condition(element)


def _condition(element: Element) -> str:
    return element.get("Condition", "")[:200]


def _pin(name: str, version: str, scope: str) -> Pin:
    return Pin(name, version, ranges.interval(version), "semver", scope)
