"""One YAML file as dictionaries, lists and text, with the line of every key."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import yaml

from bot.config.environment import Unreadable, read_text, substitute
from bot.config.problems import Problem, key_name, looks_random
from bot.config.syntax import compose, is_lone_word, text_of

Key = tuple[str | int, ...]
_NULLS = ("", "~", "null", "Null", "NULL")
_MAX_VALUES = 50_000
_MAX_DEPTH = 20


class _Endless(Exception):
    pass


class Document:
    """`data` is None if the file could not be read. With `only`, other sections' values are not read."""

    def __init__(self, path: Path, environ: Mapping[str, str], only: Collection[str] | None = None) -> None:
        self.path = path
        self.problems: list[Problem] = []
        self.mistyped: set[Key] = set()  # keys that seem to be there, under a wrong spelling
        self._environ = environ
        self._only = only
        self._lines: dict[Key, int] = {}
        self._explained: set[Key] = set()
        self._from_environment: set[Key] = set()
        self._values = 0
        self.data = self._read()

    def report(self, key: Key, message: str) -> None:
        """Records a problem, unless it follows from one that this key already has."""
        if key not in self._explained:
            self.add(key, message)
            self.excuse(key)

    def add(self, key: Key, message: str) -> None:
        known = (key[:length] for length in range(len(key), 0, -1) if key[:length] in self._lines)
        self.problems.append(Problem(self.path, self._lines.get(next(known, ()), 1), key_name(key), message))

    def excuse(self, key: Key) -> None:
        self._explained.add(key)

    def is_explained(self, key: Key) -> bool:
        return key in self._explained

    def quote(self, key: Key, value: str) -> str:
        """Returns the key's value for a message, unless it could be a secret."""
        hidden = self._from_environment & {key, key[:-1]} or looks_random(value)
        return "`…`" if hidden else f"`{value}`"

    def alias(self, key: Key, written_as: Key) -> None:
        if written_as in self._lines:
            self._lines[key] = self._lines[written_as]

    def _at_line(self, line: int | None, message: str, key: Key = ()) -> None:
        self.problems.append(Problem(self.path, line, key_name(key), message))

    def _read(self) -> dict[str, Any] | None:
        try:
            root = compose(read_text(self.path), self._at_line)
            if isinstance(root, yaml.MappingNode):
                return self._mapping(root, (), 0)
            if root:
                self._at_line(root.start_mark.line + 1, "these are not settings; write `key: value` lines")
        except Unreadable as error:
            self._at_line(None, f"cannot read this file ({error}); check its path, permissions and encoding")
        except _Endless:
            self._at_line(1, "this nests too deeply or repeats itself without end; check its * aliases")
        return None

    def _value(self, node: yaml.Node, key: Key, depth: int) -> Any:
        self._values += 1
        if self._values > _MAX_VALUES or depth > _MAX_DEPTH:
            raise _Endless
        if not node.tag.startswith("tag:yaml.org,2002:") or "python" in node.tag:
            self.report(key, "YAML reads a leading ! as a tag; put the value in single quotes")
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, key, depth)
        if isinstance(node, yaml.ScalarNode):
            return self._scalar(node, key)
        items = [item for item in node.value if item.value != "" or item.style]
        self._lines.update({(*key, index): item.start_mark.line + 1 for index, item in enumerate(items)})
        return [self._value(item, (*key, index), depth + 1) for index, item in enumerate(items)]

    def _scalar(self, node: yaml.ScalarNode, key: Key) -> str | None:
        always_text = isinstance(key[-1], int) or key[:-1] == ("parameters",)
        if not node.style and node.value in _NULLS and not always_text:
            return None
        if not node.style and re.fullmatch("[“”„‘’].*[“”‘’]", node.value):
            self.report(key, "these curly quotes would be part of the value; use straight ones")
        text, faults = substitute(text_of(node), self._environ)
        if text != text_of(node):
            self._from_environment.add(key)
        for fault in faults:
            self.add(key, fault)
            self.excuse(key)
        return text

    def _mapping(self, node: yaml.MappingNode, key: Key, depth: int) -> dict[str, Any]:
        result: dict[str, Any] = {}
        seen: dict[str, int] = {}
        # What `<<` merges in comes first, so that the mapping's own keys replace it.
        for name_node, value in sorted(node.value, key=lambda pair: pair[0].value != "<<"):
            line = name_node.start_mark.line + 1
            if not isinstance(name_node, yaml.ScalarNode):
                self._at_line(line, "a key must be a word; put a value with braces in single quotes", key)
                continue
            if node.flow_style and is_lone_word(name_node, value):  # perhaps the rest of a password
                self._at_line(line, "braces hold `key: value` pairs; put other text in single quotes", key)
                continue
            name = text_of(name_node).strip()
            if not key and self._only is not None and name not in (*self._only, "<<"):
                result[name] = None
                self._lines[(name,)] = line
            elif name in seen:
                self._at_line(line, f"duplicate key, first set on line {seen[name]}; keep one", (*key, name))
            elif name == "<<":
                result.update(self._merged(value, key, depth))
            else:
                seen[name] = self._lines[(*key, name)] = line
                result[name] = self._value(value, (*key, name), depth + 1)
        return result

    def _merged(self, node: yaml.Node, key: Key, depth: int) -> dict[str, Any]:
        result: dict[str, Any] = {}
        for source in reversed(node.value) if isinstance(node, yaml.SequenceNode) else [node]:
            if isinstance(source, yaml.MappingNode):
                result.update(self._value(source, key, depth + 1))
            else:
                self._at_line(source.start_mark.line + 1, "`<<` merges a section; give it a *alias", key)
        return result
