"""Which variables hold a dependency's version, and following them to where they are used."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from bot.dependencies import ranges, versions
from bot.dependencies.pins import Pin
from bot.dependencies.readers.documents import Unreadable


def _word_set(text: str) -> set[str]:
    return set(text.split())


_LONGEST = 300
_MOST_GROWTH = 500_000  # characters that expanding may add to one file
_VERSION_WORDS = {"version", "ver", "vers", "rev", "revision", "tag", "release", "branch", "ref", "commit"}
# A name made only of these says nothing of whose version it is, and so is most likely the project's.
_ANONYMOUS = _VERSION_WORDS | _word_set("""
    app application project package pkg product build image docker lib library module plugin chart doc
    docs git default base full short major minor patch micro tweak rc string str number num name id code
    my our this the main stable dev nightly snapshot dist wheel artifact bundle cpack so file rpm deb
    model data dataset config test script http tls ip c cxx cpp osx macos macosx ios service
""")
# One of these makes it a bound or a step in a release.
_BOUNDS = _word_set("""
    min minimum minimal max maximum oldest lowest least required require requires supported compatible
    compatibility old new next prev previous last current cur from to since until baseline expected target
    deployment upgrade lower upper msrv pretend
""")
# And one of these a language level or a format.
_LEVELS = _word_set("""
    compat source api abi soversion schema format protocol cache policy standard language arch sm capability
    opset winnt
""")
# Build files have more words for the project's own version and for its platform.
_BUILD_WORDS = _word_set("""
    archive assembly file informational implementation specification spec manifest pom mod publish
    publication prefix sdk compile java jdk jre jvm android lang framework tools visual studio platform
    runtime net dotnet db database display marketing
""")
_SETTINGS = _word_set("""
    threshold ratio scale coverage limit factor rate timeout percent percentage size weight
    host ip address notes
""")
_SWITCHES = _word_set("true false on off yes no none null unknown")
_SHELL_REFERENCE = re.compile(
    r"\$(?:\{(?P<braced>\w{1,100}+)(?::?[-=](?P<default>[^${}]{0,200}+))?\}|(?P<bare>\w{1,100}+))"
)
_NEXT_PACKAGE = re.compile(r" (?=[A-Za-z])")
_NEXT_URL = re.compile(r"[,;](?=https?://)")


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*", name[:100])]


def names_a_dependency(name: str) -> bool:
    words = _words(name)
    says_version = bool(_VERSION_WORDS.intersection(words)) or name.lower().endswith("version")
    # Alone, a minor or patch number goes down whenever the one before it goes up.
    partial = {"minor", "patch", "micro", "tweak", "build", "code", "suffix", "rc"}.intersection(words[1:])
    return says_version and not partial and not is_bound_or_level(name) and not _ANONYMOUS.issuperset(words)


def is_bound_or_level(name: str) -> bool:
    words = _words(re.sub(r"(?i)(clang|cmake)[-_]format", r"\1", name))
    return not (_BOUNDS.isdisjoint(words) and _LEVELS.isdisjoint(words))


def names_a_library(name: str, value: str, *, listed: bool = False) -> bool:
    """Whether a property of a Gradle or .NET build has a library's version.

    One that is `listed` among versions need not say so.
    """
    words = _words(re.sub(r"(?i)(app)[-_.]?(compat)|(build)[-_.]?(tools)", "library-x", name))
    subject = set(words) - _ANONYMOUS - _BUILD_WORDS - _LEVELS
    if not subject or not _BOUNDS.isdisjoint(words) or words[-1] in _SETTINGS:
        return False
    if re.match(r"v?\d++\.\d++\.\d++(?!\.\d)", value):  # no level or plain setting has three numbers
        return listed or not _VERSION_WORDS.isdisjoint(words)
    return (listed and "." in value) or names_a_dependency("-".join(words))


def is_named_after(name: str, project: str) -> bool:
    """Whether the name is the project's own, as `FOO_VERSION`, `fooVersion` and `acme/foo` are foo's."""
    own = "".join(_words(project))
    words = _words(name.rpartition("/")[2])
    subject = [word for word in words if word not in _ANONYMOUS]
    return bool(own) and own in ("".join(subject), "".join(word for word in words if word != "version"))


def is_revision(name: str, value: str) -> bool:
    """Whether the value is a version, a commit id, or a branch in a variable that is meant for one."""
    if parts := versions.parse(value):
        if not parts.series or len(parts.release) > 1 or parts.series == "r":
            return True
    elif versions.is_commit_id(value):
        return True
    is_word = bool(re.fullmatch(r"[A-Za-z][\w./-]{0,99}", value)) and value.lower() not in _SWITCHES
    return is_word and not _VERSION_WORDS.isdisjoint(_words(name)[-1:])


def version_pin(name: str, value: str, scope: str = "") -> list[Pin]:
    value = value.removesuffix(".x").removesuffix("*").removesuffix(".")
    if not is_revision(name, value):
        return []
    return [Pin(name, value, ranges.floating(value), scope=scope, guessed=True)]


def _name(reference: re.Match[str]) -> str:
    return reference["braced"] or reference["bare"]


class Variables:
    """A script's variables. One counts as a pin for its name, or because a pin takes its version from it."""

    def __init__(self, reference: re.Pattern[str] = _SHELL_REFERENCE) -> None:
        self._reference = reference
        self._values: dict[str, str] = {}
        self._pins: list[Pin] = []
        self._used: set[str] = set()
        self._aliases: set[tuple[str, str]] = set()
        self._growth = 0

    def assign(self, name: str, written: str, scope: str = "", *, conditional: bool = False) -> None:
        value = self.expand(written)[:_LONGEST]
        is_fallback = conditional and versions.compare(value, self._values.get(name, "")) == -1
        if not is_fallback:  # an older version for some platforms does not replace the usual one
            self._values[name] = value
        if value in written:  # otherwise it is the other variable that is the pin
            self._pins += version_pin(name, value, scope)
        elif (other := self._reference.fullmatch(written)) and names_a_dependency(name):
            self._aliases.add((name, _name(other)))

    def expand(self, text: str) -> str:
        if "$" not in text or text.count("$") > 20:
            return text
        expanded = self._reference.sub(
            lambda match: match.groupdict().get("default") or self._values.get(_name(match), match[0]), text
        )
        self._growth += len(expanded) - len(text)
        if self._growth > _MOST_GROWTH:
            raise Unreadable("its variables repeat too much")
        return expanded

    def _expand_list(self, word: str) -> list[str]:
        """Expands one word, which may become several packages, or several URLs joined by commas."""
        expanded = self.expand(word)
        parts = [expanded] if " " in word else _NEXT_PACKAGE.split(expanded)
        return [url for part in parts for url in _NEXT_URL.split(part)]

    def read(self, words: Sequence[str], find: Callable[[list[str]], Iterable[Pin]]) -> Iterator[Pin]:
        """Yields the pins that `find` sees in the expanded words, each marked with its variable."""
        names = [_name(match) for word in words for match in self._reference.finditer(word)][:50]
        values = {name: value for name in names if (value := self._values.get(name))}
        for pin in find([part for word in words for part in self._expand_list(word)]):
            givers = [name for name, value in values.items() if value in pin.version or pin.version in value]
            if givers:
                pin = replace(pin, variable=max(givers, key=lambda name: values[name] == pin.version))
                if values[pin.variable].lstrip("v") in pin.version and "." in values[pin.variable]:
                    self._used.add(pin.variable)
                elif not names_a_dependency(pin.variable):
                    pin = replace(pin, variable="")
            if "$" not in pin.version:
                yield pin

    def pins(self) -> Iterator[Pin]:
        # `PYTHON_VERSION=$python` says whose version `python` holds.
        used = self._used | {other for name, other in self._aliases if is_named_after(name, other)}
        return (pin for pin in self._pins if pin.name in used or names_a_dependency(pin.name))
