"""Parsing YAML that anyone may have written."""

from typing import Any

import yaml

from bot.dependencies.readers.documents import MOST_DEPTH, TOO_DEEP, Unreadable, items, table

_YAML_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_MOST_ALIASED = 1_000_000  # characters and nodes that aliases may repeat


def load_yaml(text: str) -> dict[str, Any]:
    """Parses YAML, and merges its documents. Every scalar stays a string, so that 3.10 is not 3.1."""
    builder = _YamlBuilder()
    try:
        for event in yaml.parse(text, _YAML_LOADER):
            builder.take(event)
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        raise Unreadable("it is not valid YAML" + (f" at line {mark.line + 1}" if mark else "")) from error
    return {key: value for document in builder.open[0] for key, value in table(document).items()}


class _YamlBuilder:
    """PyYAML's own builder overflows the C stack on deep nesting, and lets aliases multiply a file."""

    def __init__(self) -> None:
        self.open: list[list[Any]] = [[]]
        self._starts: list[tuple[str | None, int]] = []
        self._anchors: dict[str | None, tuple[Any, int]] = {}
        self._size = 0
        self._aliased = 0

    def take(self, event: yaml.Event) -> None:
        self._size += 1
        if isinstance(event, yaml.ScalarEvent):
            self._size += len(event.value)
            self._add(event.value, event.anchor, len(event.value) + 1)
        elif isinstance(event, yaml.CollectionStartEvent):
            if len(self.open) > MOST_DEPTH:
                raise Unreadable(TOO_DEEP)
            self.open.append([])
            self._starts.append((event.anchor, self._size))
        elif isinstance(event, yaml.CollectionEndEvent):
            values = self.open.pop()
            anchor, start = self._starts.pop()
            is_mapping = isinstance(event, yaml.MappingEndEvent)
            self._add(_mapping(values) if is_mapping else values, anchor, self._size - start)
        elif isinstance(event, yaml.AliasEvent):
            value, size = self._anchors.get(event.anchor, (None, 1))
            self._size += size
            self._aliased += size
            if self._aliased > _MOST_ALIASED:
                raise Unreadable("its aliases repeat too much")
            self.open[-1].append(value)

    def _add(self, value: Any, anchor: str | None, size: int) -> None:
        self.open[-1].append(value)
        if anchor:
            self._anchors[anchor] = value, size


def _mapping(values: list[Any]) -> dict[str, Any]:
    mapping = {
        key: value for key, value in zip(values[::2], values[1::2], strict=True) if isinstance(key, str)
    }
    merged = mapping.pop("<<", None)
    for other in items(merged) or [merged]:
        for key, value in table(other).items():
            mapping.setdefault(key, value)
    return mapping
