"""pom.xml: the parent, dependencies, plugins and the properties that hold their versions."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from bot.dependencies import ranges
from bot.dependencies.pins import Pin
from bot.dependencies.readers import variables
from bot.dependencies.readers.documents import Unreadable
from bot.dependencies.readers.xml_documents import load_xml

_ARTIFACTS = ("dependency", "plugin", "extension", "path", "annotationProcessorPath", "artifactItem")
_PROPERTY = re.compile(r"\$\{([^${}]{1,100}+)\}")
# The oldest platform that the project runs on, not something that it fetches.
_PLATFORM = re.compile(r"(^|[._])(java|jdk|jre|jvm|maven|mvn)[._-]?version$|^version\.(java|jdk)$", re.I)


def read(text: str) -> Iterator[Pin]:
    project = load_xml(text)
    if project.tag != "project":
        raise Unreadable("it has no <project>")
    yield from _Pom(project).pins()


def _text(element: Element, path: str) -> str:
    return (element.findtext(path) or "").strip()[:300]


class _Pom:
    def __init__(self, project: Element) -> None:
        self._project = project
        self._properties = {each.tag: _text(each, ".") for each in project.iterfind("properties/*")}
        self._group = _text(project, "groupId") or _text(project, "parent/groupId")
        self._name = re.sub(r"[-_.](parent|root|pom|project)$", "", _text(project, "artifactId"))
        self._version = _text(project, "version") or _text(project, "parent/version")
        self._sets_version = _text(project, "version") not in ("", _text(project, "parent/version"))
        self._used: set[str] = set()
        self._own = set(_PROPERTY.findall(self._version))

    def pins(self) -> Iterator[Pin]:
        profiles = self._project.findall("profiles/profile")
        sections = [([child for child in self._project if child.tag != "profiles"], "")]
        sections += [(list(profile), _text(profile, "id")) for profile in profiles]
        for children, scope in sections:
            for child in children:
                for element in child.iter():
                    if element.tag in _ARTIFACTS or (element is child and element.tag == "parent"):
                        yield from self._artifact(element, scope)
        for owner in (self._project, *profiles):
            scope = _text(owner, "id")
            for element in owner.iterfind("properties/*"):
                yield from self._property(element.tag, _text(element, "."), scope)

    def _property(self, name: str, written: str, scope: str) -> Iterator[Pin]:
        value = self._resolve(written)
        variable = self._variable(written)
        if self._is_pin(name, value):
            # Scala's binary version 2.12 stands for every 2.12.x.
            admits = ranges.floating(value) if "binary" in name.lower() else ranges.interval(value)
            yield Pin(name, value, admits, "maven", scope, variable=variable, guessed=True)

    def _variable(self, written: str) -> str:
        """Returns the version as written if all of its properties are pins, and otherwise "".

        While a version is written the same with properties that are pins, a move is theirs to report.
        """
        names = _PROPERTY.findall(written)
        pinned = all(self._is_pin(name, self._resolve(f"${{{name}}}")) for name in names)
        return written if names and pinned else ""

    def _resolve(self, text: str) -> str:
        for _ in range(5):
            if "$" in text:
                text = _PROPERTY.sub(lambda match: self._properties.get(match[1], match[0]), text)[:300]
        return text

    def _artifact(self, element: Element, scope: str) -> Iterator[Pin]:
        group = _text(element, "groupId") or ("org.apache.maven.plugins" if element.tag == "plugin" else "")
        written = _text(element, "version")
        version = self._resolve(written)
        properties = _PROPERTY.findall(written)
        if self._is_own(element.tag, group, version):
            self._own.update(properties)
            return
        self._used.update(name for name in properties if written == f"${{{name}}}")
        name = f"{group}:{_text(element, 'artifactId')}"
        if (inherited := _PROPERTY.fullmatch(version)) and not inherited[1].startswith("project."):
            yield Pin.awaiting(name, inherited[1], "maven", scope)
        elif version and "$" not in version:
            yield Pin(
                name, version, ranges.interval(version), "maven", scope, variable=self._variable(written)
            )

    def _is_own(self, tag: str, group: str, version: str) -> bool:
        """Modules of one project share a group, and move together."""
        shorter, longer = sorted((f"{group}.", f"{self._group}."), key=len)
        related = longer.startswith(shorter) or "groupId}" in group
        in_step = version == self._resolve(self._version)
        return (related and (in_step or version.endswith("-SNAPSHOT"))) or (tag == "parent" and in_step)

    def _is_pin(self, name: str, value: str) -> bool:
        if name in self._own or not (value.startswith(("[", "(")) or variables.is_revision(name, value)):
            return False
        if name in self._used:
            return True
        # A module that inherits its version is often named after what it depends on.
        named_after = self._sets_version and variables.is_named_after(name, self._name)
        own = named_after or value == self._resolve(self._version)
        subject = name.replace("-api", "")  # servlet-api is an artifact, not a level of an interface
        return variables.names_a_dependency(subject) and not own and not _PLATFORM.search(name[-100:])
