"""YAML without a fixed name (conda environments, Kubernetes manifests), and Helm's and Kustomize's."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from bot.dependencies import ranges
from bot.dependencies.pins import Pin
from bot.dependencies.readers import conda, references, requirements
from bot.dependencies.readers.documents import items, string, strings, table
from bot.dependencies.readers.yaml_documents import load_yaml

_IMAGE = re.compile(r"""(?:^|[{,])[ \t-]*+["']?image["']?[ \t]*+:\s++(?:&\w++ )?["']?([^\s"',}]++)""", re.M)
_PLACEHOLDER = re.compile(r"\{\{[^{}\n]*+\}\}|\$\{[^{}\n]*+\}|<%=[^<>\n]*+>")
_IDENTITY = re.compile(r"^(?:kind|[ \t]{1,4}name):[ \t]*+(.{1,100})", re.M)


def read_manifests(text: str) -> Iterator[Pin]:
    """Yields the images of Kubernetes objects.

    Many are templates and no YAML yet, so they are read by line.
    """
    for document in re.split(r"(?m)^---", re.sub(r"(?<!\S)#.*", "", _PLACEHOLDER.sub("$_", text))):
        if "apiVersion" in document or "containers:" in document:  # a patch may have only the latter
            scope = " ".join(sorted(_IDENTITY.findall(document)[:2]))
            for image in _IMAGE.findall(document):
                yield from _image(image.removeprefix("$_/"), scope)


def read_environment(text: str) -> Iterator[Pin]:
    """Reads a conda environment, or one of the other files that have such names."""
    if not re.search(r"""^ {0,8}["']?dependencies["']? *:""", text, re.M):
        yield from read_manifests(text)
        return
    document = load_yaml(text)
    yield from _charts(document)  # Helm 2 listed them in requirements.yaml
    for entry in items(document.get("dependencies")):
        if isinstance(entry, str):
            yield from conda.parse(entry)
        for line in strings(table(entry).get("pip")):
            yield from requirements.parse(line.removeprefix("-e "))
    yield from read_manifests(text)


def read_chart(text: str) -> Iterator[Pin]:
    return _charts(load_yaml(text))


def _charts(document: dict[str, Any]) -> Iterator[Pin]:
    for entry in map(table, items(document.get("dependencies"))):
        name, spec, alias = (string(entry.get(key)) for key in ("name", "version", "alias"))
        repository = string(entry.get("repository"))
        is_own = repository.startswith("file:") or (not repository and spec == document.get("version"))
        if spec and not is_own:
            yield Pin(name, spec, ranges.parse(spec, "semver", bare="="), "semver", alias, ecosystem="helm")


def read_values(text: str) -> Iterator[Pin]:
    """Reads Helm's values and Kustomize's `images`, where a name and its tag may stand apart."""
    # Some tools fill a template in first, which makes it YAML only then.
    return _images(load_yaml(re.sub(r"(?m)^[ \t]*+\{[{%].*|\{\{[^{}\n]*+\}\}", "", text)), "")


def _images(node: Any, path: str) -> Iterator[Pin]:
    for item in items(node):
        yield from _images(item, path)
    mapping = table(node)
    names = (string(mapping.get(key)) for key in ("newName", "repository", "repo", "image", "name"))
    name = next(filter(None, names), "")
    tag = string(mapping.get("newTag") or mapping.get("tag"))
    if name and tag and ("image" in mapping or "image" in path.lower()):
        yield from _image(f"{name}:{tag}", path)
    elif ":" in (image := string(mapping.get("image"))):
        yield from _image(image, path)
    for key, value in mapping.items():
        yield from _images(value, f"{path} {key}"[-200:])


def _image(reference: str, scope: str) -> Iterator[Pin]:
    pins = references.in_image(reference, guessed=True)
    return (replace(pin, scope=scope) for pin in pins if "$" not in pin.version)
