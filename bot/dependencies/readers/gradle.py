"""Gradle: coordinates, plugins and the variables that hold their versions. A script is never run."""

import re
from collections.abc import Iterator
from dataclasses import replace

from bot.dependencies import ranges
from bot.dependencies.pins import Pin
from bot.dependencies.readers import references, variables
from bot.dependencies.readers.documents import load_toml, string, table

_STRING = r"""(?:"(?:\$\{[^{}\n]{0,100}+\}|[^"\n]){0,300}+"|'[^'\n]{0,300}+')"""
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*+|/\*.*?(?:\*/|\Z)", re.S)
# A string, or a way to a variable: `versions.lib`, `property("lib")`, `versions['lib']`.
_VALUE = rf"""(?:{_STRING}|[A-Za-z_][\w.]{{0,99}}+(?:[\[(]{_STRING}[\])])?)"""
_ARTIFACT = r"[a-zA-Z][\w.-]*+:[a-zA-Z][\w.${}-]*+"
_COORDINATES = re.compile(rf"({_ARTIFACT}):([\w$\[(+][^:@]*+)(?:[:@][\w@${{}}.-]++)?")
_DECLARATION = re.compile(
    rf"""\b(?P<kind>id|kotlin)[ (]*+["'](?P<plugin>[\w.-]++)["'][ )]*+\.?version[ (]*+(?P<of_plugin>{_VALUE})
    | \bgroup\ *+[:=]\ *+["'](?P<named>[\w.-]++["'],\s*+name\ *+[:=]\ *+["'][\w.-]++)["']
      ,\s*+version\ *+[:=]\ *+(?P<of_named>{_VALUE})
    | ["'](?P<artifact>{_ARTIFACT})
      (?: :["']\ *+\+\ *+ | ["']\)?\s*+\{{\s*+version\s*+\{{\s*+(?:strictly|require|prefer)[ (]*+ )
      (?P<of_artifact>{_VALUE})
    | \(["'](?P<listed>[a-z]++\.[\w.-]++["'],\ *+["'][\w.-]++)["'],\ *+(?P<of_listed>"[\d$][^"\n]{{0,99}}+")\)
    | \b(?P<formatter>\w++(?<=JavaFormat)|ktlint|ktfmt|scalafmt)\((?P<of_formatter>{_VALUE})\)
    | (?P<string>{_STRING})""",
    re.X,
)
_SEPARATOR = re.compile(r"""["'][^"']*+["']""")  # between a group and a name that are quoted apart
_STATEMENT = re.compile(
    rf"""(?<![\w.])(?P<block>[\w.]++)\s*+(?:\{{|\+?[=:]\s*+(?:\[|\w*Of\())
    | (?P<open>[{{\[(]) | (?P<close>[}}\])])
    | (?: (?:\b(?:set|version)\(|\bext(?:ra)?\[)["'](?P<key>[\w.-]++)["'](?:\]\ *+=|,)
        | ["'](?P<entry>[\w.-]++)["']\ *+(?::|to\b)
        | (?<![\w.])(?P<name>[\w.]++)(?:\ *+:\ *+String\b)?(?:\ *+[=:]|\ by\ extra(?:\(|\ ?\{{)|\ (?=["'])) )
      \s*+(?:[^\n?=]{{1,80}}+\?:\ *+)?["'](?P<value>[\w.+\[\](),-]{{1,100}}+)["'](?!\ *+\+)
    | {_STRING}""",
    re.X,
)
_OWN_VERSION = re.compile(
    r"(?m)(?:^|[{;])[ \t]*+(?:project\.)?version(?:Name)?(?>[ \t]*+=| )(?! *+.\d)(.{1,200})"
)
_PROJECT_NAME = re.compile(r"""\brootProject\.name *+= *+["']([\w.-]++)""")
_URL = re.compile(r"""["'](https?://[^\s"'$]++)["']""")
_PROPERTY = re.compile(r"(?m)^[ \t]*+([\w.-]++)[ \t]*+[=: ][ \t]*+(\S++)[ \t]*+$")
_LIST_OF_VERSIONS = re.compile(r"(?i)(?:^|\.)(?:ext|extra|vers?|deps|libs)\b|versions|versionCatalogs")
_CATALOG_SETTING = re.compile(
    r"^(min|max|target)(?![a-z])|(?i:(min|target|compile).?sdk|^(android.?)?sdk|^(jvm|jdk|version)"
    r"|^(java|app|project|release)(.?(version|target|toolchain|language).*)?$)"
)
_TOOLS = {"checkstyle", "codenarc", "detekt", "findbugs", "jacoco", "ktlint", "node", "pmd", "spotbugs"}
_TOOL_BLOCK = re.compile(rf"\b(?:{'|'.join(_TOOLS)})\s*+\{{[^{{}}]*+")
_REFERENCE = re.compile(r"\$\{([^{}]++)\}|\$([\w.]*\w)")


class _Script:
    def __init__(self, text: str) -> None:
        self.code = _COMMENT.sub(lambda match: match[1] or "", text)
        self.declared = list(_declarations(self.code))
        self.used = {name for _, written in self.declared for name in _references(written)}
        rest = _TOOL_BLOCK.sub("", _DECLARATION.sub(lambda match: match["string"] or "", self.code))
        self._own = {word for line in _OWN_VERSION.findall(rest) for word in re.findall(r"\w+", line)}
        self._projects = _PROJECT_NAME.findall(self.code)[:1]

    def is_pin(self, name: str, value: str, *, listed: bool) -> bool:
        """Does this variable hold a dependency's version?"""
        if name in self._own or any(variables.is_named_after(name, each) for each in self._projects):
            return False
        if name in self.used and name != "version":
            return True
        return variables.is_revision(name, value) and variables.names_a_library(name, value, listed=listed)


def read_script(text: str) -> Iterator[Pin]:
    script = _Script(text)
    values: dict[str, str] = {}
    for name, value, block in _assignments(script.code):
        if name in ("toolVersion", "version") and block in _TOOLS:
            yield _pin(block, value)
        elif script.is_pin(name, value, listed=bool(_LIST_OF_VERSIONS.search(block))):
            values[name] = value
            yield replace(_pin(name, value), guessed=True)
    for artifact, written in script.declared:
        names = _references(written)
        version = _REFERENCE.sub(lambda match: values.get(_variable(match), match[0]), written)
        if "$" not in version:
            yield replace(_pin(artifact, version), variable=" ".join(names))
        elif _REFERENCE.fullmatch(written) and names != ["version"]:
            yield Pin.awaiting(artifact, names[0], "maven")
    for url in filter(references.is_download, _URL.findall(script.code)):
        yield from references.in_url(url)


def _declarations(code: str) -> Iterator[tuple[str, str]]:
    """Yields each artifact and plugin, with its version as a string would spell it."""
    for match in _DECLARATION.finditer(code):
        if match["string"]:
            if (coordinates := _COORDINATES.fullmatch(match["string"][1:-1])) and _is_artifact(coordinates):
                yield coordinates[1], coordinates[2]
            continue
        form = match.lastgroup or ""  # each form ends with its version, in the group `of_` and its name
        name = _SEPARATOR.sub(":", match[form.removeprefix("of_")])
        value = match[form]
        name = f"org.jetbrains.kotlin.{name}" if match["kind"] == "kotlin" else name
        yield name, value[1:-1] if value[0] in "\"'" else f"${{{value}}}"


def _is_artifact(coordinates: re.Match[str]) -> bool:
    """Whether the coordinates name an artifact, and not a task's path such as `app:core:test`."""
    artifact, version = coordinates.groups()
    return "." in artifact.partition(":")[0] or bool(re.search(r"^(\d{8}|[$\[])|\.", version))


def _assignments(code: str) -> Iterator[tuple[str, str, str]]:
    """Yields the name, the value and the enclosing block of each variable that is given a plain string."""
    blocks = [""]
    for match in _STATEMENT.finditer(code):
        if match["block"] or match["open"]:
            blocks.append(match["block"] or blocks[-1])
        elif match["close"] and len(blocks) > 1:
            blocks.pop()
        elif match["value"]:
            owner, _, name = (match["name"] or "").rpartition(".")
            yield match["key"] or match["entry"] or name, match["value"], owner or blocks[-1]
            if re.search(r"^(set|version)\(| by extra", match[0]):  # it has opened a bracket
                blocks.append(blocks[-1])


def _references(written: str) -> list[str]:
    return [_variable(match) for match in _REFERENCE.finditer(written)]


def _variable(reference: re.Match[str]) -> str:
    """Returns the name `lib` from `$lib`, `${rootProject.ext.lib}` or `${property("lib")}`."""
    path = reference[1] or reference[2]
    quoted = re.search(r"""["']([\w.-]++)["']""", path)
    return quoted[1] if quoted else path.removesuffix(".get()").removesuffix(".get").rpartition(".")[2]


def read_properties(text: str, scripts: str) -> Iterator[Pin]:
    """Reads gradle.properties.

    The `scripts` beside the file show which property is in use, and which is the project's version.
    """
    script = _Script(scripts)
    for name, written in _PROPERTY.findall(text):
        value = written.strip("\"'")
        if (match := _COORDINATES.fullmatch(value.replace("\\:", ":"))) and match[2][0].isdigit():
            yield _pin(match[1], match[2])
        elif script.is_pin(name, value, listed=value.count(".") > 1):
            yield replace(_pin(name, value), guessed=True)


def read_catalog(text: str) -> Iterator[Pin]:
    catalog = load_toml(text)
    entries = [*table(catalog, "libraries").items(), *table(catalog, "plugins").items()]
    used = {string(table(entry, "version").get("ref")) for _, entry in entries}
    values = {name: _rich_version(version) for name, version in table(catalog, "versions").items()}
    for name, version in values.items():
        if version and (name in used or not _CATALOG_SETTING.search(name)):
            yield replace(_pin(name, version), guessed=name not in used)
    for alias, entry in entries:
        details = table(entry)
        name = string(details.get("module") or details.get("id")) or alias
        if "group" in details:
            name = f"{string(details['group'])}:{string(details.get('name'))}"
        if match := re.fullmatch(r"([\w.-]++(?::[\w.-]++)?):([^:]++)", string(entry)):
            if ":" in match[1] or match[2][0].isdigit():  # otherwise a library without a version
                yield _pin(match[1], match[2])
        elif values.get(reference := string(table(details, "version").get("ref"))):
            yield replace(_pin(name, values[reference]), variable=reference)
        elif version := _rich_version(details.get("version")):
            yield _pin(name, version)


def _rich_version(version: object) -> str:
    rich = table(version)
    return string(rich.get("prefer") or rich.get("strictly") or rich.get("require") or version)


def _pin(name: str, version: str) -> Pin:
    return Pin(name, version, ranges.interval(version), "maven")
