"""Choosing the reader for a file: `_FORMATS` says which file gets which."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from bot.dependencies.pins import LONGEST_TEXT, Pin
from bot.dependencies.readers import (
    bazel,
    cargo,
    ci,
    cmake,
    conan,
    custom,
    deployment,
    docker,
    dotnet,
    go,
    gradle,
    jenkins,
    keys,
    lines,
    locks,
    make,
    maven,
    npm,
    python,
    recipes,
    requirements,
    shell,
    windows,
    workflows,
)
from bot.dependencies.readers.documents import Unreadable, manifest_text, searchable_text
from bot.settings.schema import PinPattern
from bot.text import plain

_MOST_PINS_OF_A_NAME = 2000  # they are sorted to be paired


@dataclass(frozen=True)
class Reader:
    function: Callable[..., Iterable[Pin]] | None = None  # None where only `patterns` apply
    megabytes: int = 1
    ecosystem: str = ""  # of all its pins
    tool: str = ""  # of a file that holds only a version; the function takes it after the text
    sign: str = ""  # where a file's name says little: a pattern without which it is of another kind
    context: tuple[str, ...] = ()  # files beside it, whose text the function takes after its own
    is_lock: bool = False
    manifests: tuple[str, ...] = ()  # beside a lock file: they name the direct dependencies
    patterns: tuple[PinPattern, ...] = ()

    def pins(self, content: bytes, context: str = "") -> list[Pin]:
        """Returns the pins in a file's content. Raises `Unreadable`."""
        found: list[Pin] = []
        if self.function and (not self.sign or re.search(self.sign, searchable_text(content), re.M)):
            extra = [self.tool or context] if self.tool or self.context else []
            found += self.function(manifest_text(content), *extra)
        if self.patterns:
            found += custom.read(manifest_text(content), self.patterns)
        short = (pin for pin in found if 0 < len(pin.name) <= LONGEST_TEXT >= len(pin.version))
        pins = list(map(_printable, short))
        if max(Counter(pin.key for pin in pins).values(), default=0) > _MOST_PINS_OF_A_NAME:
            raise Unreadable(f"it pins one name more than {_MOST_PINS_OF_A_NAME} times")
        return [replace(pin, ecosystem=self.ecosystem) for pin in pins] if self.ecosystem else pins


def _printable(pin: Pin) -> Pin:
    """Returns the pin without characters that cannot be printed.

    JSON and YAML can spell a NUL or half a character, which no database stores.
    """
    if (pin.name + pin.version + pin.literal).isprintable():
        return pin
    name, version, literal = (plain(text, LONGEST_TEXT) for text in (pin.name, pin.version, pin.literal))
    return replace(pin, name=name, version=version, literal=literal)


def _lock(function: Callable[[str], Iterable[Pin]], *manifests: str, ecosystem: str = "") -> Reader:
    return Reader(function, 20, ecosystem, is_lock=True, manifests=manifests)


_VERSION_FILES = {
    r"\.nvmrc": "node",
    r"\.bazelversion": "bazel",
    **{rf"\.{tool}-version": tool for tool in ("node", "python", "ruby", "java", "go", "terraform")},
}
_KUBERNETES = "apiVersion|containers:"
_GRADLE_SCRIPTS = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
_NOT_A_DOCUMENT = r"(?!.*\.(md|rst|txt|html|py|go|js|ts|rs|java|rb|json|ya?ml|sh|png|dockerignore)$)"
# Each pattern is matched, in any letter case, against the end of the path from a slash on. The first wins.
_FORMATS = {
    r"package\.json": Reader(npm.read_package_json),
    r"(package-lock|npm-shrinkwrap)\.json": _lock(locks.read_npm, "package.json"),
    r"yarn\.lock": _lock(locks.read_yarn, "package.json"),
    r"pnpm-lock\.yaml": _lock(locks.read_pnpm, "package.json"),
    r"(poetry|uv|pdm)\.lock|pylock(\.\w+)?\.toml": _lock(locks.read_python, "pyproject.toml"),
    r"pipfile\.lock": _lock(locks.read_pipenv, "Pipfile"),
    r"cargo\.lock": _lock(locks.read_cargo, "Cargo.toml", ecosystem="cargo"),
    r"gemfile\.lock": _lock(locks.read_bundler, ecosystem="gem"),
    r"composer\.lock": _lock(locks.read_composer, "composer.json"),
    r"composer\.json": Reader(npm.read_composer_json),
    r"pyproject\.toml": Reader(python.read_pyproject),
    r"pipfile": Reader(python.read_pipfile),
    r"setup\.py": Reader(python.read_setup_py),
    r"setup\.cfg": Reader(python.read_setup_cfg),
    r"tox\.ini": Reader(python.read_tox),
    r"cargo\.toml": Reader(cargo.read, ecosystem="cargo"),
    r"go\.(mod|work)": Reader(go.read),
    r"pom\.xml": Reader(maven.read, 2),
    r"[^/]+\.gradle(\.kts)?|(versions|dependencies|deps|libs)\.kt": Reader(gradle.read_script),
    r"(gradle|versions|dependencies)\.properties": Reader(gradle.read_properties, context=_GRADLE_SCRIPTS),
    r"build\.xml": Reader(lines.ant),
    r"(gradle|maven)-wrapper\.properties": Reader(lines.wrapper),
    r"[^/]*gradle\.lockfile": _lock(lines.gradle_lock, *_GRADLE_SCRIPTS[:2]),
    r"gemfile|gems\.rb|[^/]+\.gemspec": Reader(lines.gems, ecosystem="gem"),
    r"[^/]+\.(cs|fs|vb)proj|packages\.config": Reader(dotnet.read, ecosystem="nuget"),
    r"[^/]+\.(props|targets)": Reader(dotnet.read, 20, ecosystem="nuget", sign="<Project"),
    r"global\.json": Reader(keys.dotnet_sdk, sign='"sdk"'),
    r"dotnet-tools\.json": Reader(keys.dotnet_tools, ecosystem="nuget"),
    r"conanfile[^/]*\.txt": Reader(conan.read_text, ecosystem="conan"),
    r"conanfile\.py": Reader(conan.read_recipe, ecosystem="conan"),
    r"conan\.lock": _lock(conan.read_lock, "conanfile.py", "conanfile.txt", ecosystem="conan"),
    r"vcpkg(-configuration)?\.json": Reader(keys.vcpkg, ecosystem="vcpkg"),
    r"([^/]+\.)?module\.bazel|(?-i:WORKSPACE)(\.bazel)?": Reader(bazel.read),
    r"\.tool-versions|\.sdkmanrc": Reader(lines.tool_versions),
    r"\.?mise\.toml": Reader(keys.mise),
    r"rust-toolchain(\.toml)?": Reader(keys.rust_toolchain),
    **{name: Reader(lines.one_version, tool=tool) for name, tool in _VERSION_FILES.items()},
    r"[^/]+\.versions\.toml": Reader(gradle.read_catalog),
    r"cmakelists\.txt(\.in)?|[^/]+\.cmake(\.in)?": Reader(cmake.read),
    r"\.github/workflows/[^/]+\.ya?ml|action\.ya?ml": Reader(workflows.read_workflow),
    r"\.pre-commit-config\.ya?ml": Reader(workflows.read_pre_commit),
    r"(docker-)?compose([-.][^/]+)?\.ya?ml": Reader(docker.read_compose),
    r"(\.travis|\.?appveyor|\.gitlab-ci|\.vsts-ci|\.?azure-pipelines[^/]*|\.azure-pipelines/[^/]+"
    r"|\.circleci/[^/]+)\.ya?ml": Reader(ci.read),
    r"meta\.yaml": Reader(recipes.read),
    r"conda_build_config\.ya?ml": Reader(recipes.read_variants),
    r"chart\.(yaml|lock)": Reader(deployment.read_chart, sign="dependencies"),
    r"([^/]*[-.])?values([-.][^/]*)?\.ya?ml|kustomization\.ya?ml": Reader(
        deployment.read_values, 20, sign=r"[iI]mages?:"
    ),
    r"(?=.*(conda|env|requirements|deps))[^/]+(/[^/]+){0,2}\.ya?ml|ci/[^/]+\.ya?ml": Reader(
        deployment.read_environment, 20, sign=f"dependencies|{_KUBERNETES}"
    ),
    r"[^/]+\.ya?ml(\.(erb|j2|tmpl|tpl|in))?": Reader(deployment.read_manifests, 20, sign=_KUBERNETES),
    r"(gnu)?makefile(\.(common|inc|am|in))?|[^/]+\.mk": Reader(make.read),
    r"[^/]+\.(sh|bash|zsh)": Reader(shell.read),
    r"[^/]+\.(ps1|bat|cmd)": Reader(windows.read),
    _NOT_A_DOCUMENT + r"([^/]*[-._])?jenkinsfile([-._][^/]*)?": Reader(jenkins.read),
    _NOT_A_DOCUMENT + r"([^/]*[-._])?(docker|container)file([-._][^/]*)?": Reader(docker.read_dockerfile),
    r"(?=[^/]*(requirements|constraints))[^/]+\.(txt|in|pip|lock)|([\w-]+[-_])?requirements"
    r"|([^/]*[-_.])?(pip|reqs)([-_.][^/]*)?\.txt"
    r"|(requirements|constraints|reqs|conda-envs)/([^/]+/)?[^/]+\.(txt|in|pip)": Reader(requirements.read, 2),
    _NOT_A_DOCUMENT + r"([^/]*\.env(\.[^/]+)?|env|\.envrc)": Reader(shell.read_env, 20, sign=r"^[\w ]++="),
}
# Installed packages, Go's vendored modules and a test's samples do not say what the project depends on.
_FOREIGN = re.compile(r"/(node_modules|vendor/[\w-]++\.[\w.-]++|testdata|(test-)?fixtures|__fixtures__)/")
_COMPILED = [(re.compile(f"/(?:{pattern})$", re.I), reader) for pattern, reader in _FORMATS.items()]


def for_path(path: str, patterns: Sequence[PinPattern] = ()) -> Reader | None:
    """Returns the reader for a file, with the operator's `patterns` added to it."""
    folders = path.split("/")
    ending = "/" + "/".join(folder[-255:] for folder in folders[-3:])
    foreign = _FOREIGN.search(f"/{path}")
    reader = None if foreign else next((each for name, each in _COMPILED if name.search(ending)), None)
    if patterns:
        return replace(reader or Reader(), patterns=tuple(patterns))
    return reader
