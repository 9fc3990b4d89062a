"""Formats in which a pattern finds each pin on a line of its own."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from bot.dependencies import ranges
from bot.dependencies.pins import Pin
from bot.dependencies.ranges import Range
from bot.dependencies.readers import variables
from bot.dependencies.versions import Scheme

_LONGEST = 500


@dataclass(frozen=True)
class Lines:
    """`pattern` matches from a line's first word on, and has the groups `name` and `version`."""

    pattern: str
    admits: Callable[[str], Range | None] = ranges.floating
    scheme: Scheme = "generic"
    transitive: bool = False

    def __call__(self, text: str) -> Iterator[Pin]:
        for line in _code(text):
            if match := re.match(self.pattern, line):
                pin = Pin(match["name"], match["version"], self.admits(match["version"]), self.scheme)
                yield replace(pin, transitive=self.transitive)


def _code(text: str) -> list[str]:
    return [code for line in text.split("\n") if (code := re.sub(r"(?<!\S)#.*", "", line[:_LONGEST]).strip())]


# The first version of a tool is the one in use.
tool_versions = Lines(r"(?P<name>[^\s=]++)[\s=]++(?P<version>\S++)")
wrapper = Lines(
    r"(?:distribution|wrapper)Url\b.*/(?:apache-)?(?P<name>[a-z-]+?)-(?P<version>\d[\w.+-]*?)"
    r"(?:-bin|-all)?\.(?:zip|jar|tar\.gz)\b",
    ranges.exactly,
    "maven",
)
gradle_lock = Lines(r"(?P<name>[\w.-]++:[\w.-]++):(?P<version>[^=\s]++)", ranges.exactly, "maven", True)


def one_version(text: str, tool: str) -> Iterator[Pin]:
    """Reads a file such as `.nvmrc`, whose name says what the version on its first line is of."""
    for line in _code(text)[:1]:
        version = line.split()[0].removeprefix(f"{tool}-")
        number = version.removesuffix(".x")
        if lts := re.match("lts/([a-z])", version.lower()):  # Node's are alphabetical: argon is 4, boron 6
            number = str(4 + 2 * (ord(lts[1]) - ord("a")))
        yield Pin(tool, version, ranges.floating(number))


_ANT_PROPERTY = re.compile(r"""<property\s++name=["']([\w.-]++)["']\s++value=["']([^"'$]++)["']""")


def ant(text: str) -> Iterator[Pin]:
    for name, value in _ANT_PROPERTY.findall(re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", text)):
        if variables.names_a_library(name, value):
            yield from variables.version_pin(name, value)


_GEM = re.compile(r"""(?:gem|\w++\.add_\w*dependency)[ (]++["']([\w.-]++)["'](.*)|(ruby)([ (]++["'].*)""")
_GEM_REQUIREMENT = re.compile(r"""[ ,(\[]*+["']([<>=~! ]*+\d[\w.]*+)["'](?:\.freeze)?""")
_GEM_REVISION = re.compile(r"""\b(?:tag|ref|branch)(?::| *+=>) *+["']([^"']++)""")


def gems(text: str) -> Iterator[Pin]:
    """Reads a Gemfile or a gemspec. RubyGems orders versions as pip does."""
    for line in _code(re.sub(r",[ \t]*+(?:#.*)?\n", ", ", text)):
        if not (match := _GEM.match(line)):
            continue
        name = match[1] or match[3]
        rest = match[2] or match[4] or ""
        clauses = []
        while clause := _GEM_REQUIREMENT.match(rest):
            clauses.append(re.sub(r"^= *", "", clause[1].strip()))
            rest = rest[clause.end() :]
        if revision := _GEM_REVISION.search(rest):
            yield Pin(name, revision[1], ranges.exactly(revision[1]), "python")
        elif spec := ", ".join(clauses):
            yield Pin(name, spec, ranges.parse(spec, "python"), "python")
