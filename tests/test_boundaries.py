"""What may import what."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PURE_LIBRARIES = [
    *("abc", "bisect", "collections", "dataclasses", "difflib", "enum", "fnmatch", "functools", "hashlib"),
    *("html", "itertools", "json", "math", "re", "shlex", "statistics", "typing", "unicodedata"),
    *("urllib.parse", "markdown_it", "pydantic", "wcmatch", "webencodings"),
]
PATHS_AS_VALUES = ("bot.settings.schema", "pathlib.Path")

# A package may import those on earlier lines, and none on its own line.
ORDER = {
    "bot": [
        "text clock bounded",
        "settings clients tabular",
        "dependencies triage slowdowns drift",
        "model",
        "parser",
        "core config",
        "store github jenkins sandbox",
        "service",
        "web setup",
        "demo",
        "cli",
        "__main__",
    ],
    "bot.core": [
        "turn messages blame",
        "approval quarantine naming_tests",
        "track checks",
        "plan",
        "commands schedule freeze",
        "render",
        "notices replies state_labels",
        "decide",
    ],
    "bot.service": ["runtime", "checks admin", "intake", "tasks", "loop", "worker", "dispatcher"],
}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


IMPORTS = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): set(imports(path))
    for path in (ROOT / "bot").rglob("*.py")
}


def within(name, *packages):
    return any(f"{name}.".startswith(f"{package}.") for package in packages)


def importers(*packages):
    return {module for module, names in IMPORTS.items() if any(within(name, *packages) for name in names)}


def test_the_core_imports_no_io_even_through_other_modules():
    reached = [module for module in IMPORTS if within(module, "bot.core")]
    for module in reached:
        for name in IMPORTS[module]:
            if within(name, "bot"):
                target = name if name in IMPORTS else name.rpartition(".")[0]
                reached += [target] if target not in reached else []
            else:
                assert within(name, *PURE_LIBRARIES) or (module, name) == PATHS_AS_VALUES, f"{module}: {name}"
    assert "bot.model.memory" in reached


@pytest.mark.parametrize("parent", ORDER)
def test_the_packages_keep_their_order(parent):
    rank = {f"{parent}.{name}": at for at, line in enumerate(ORDER[parent]) for name in line.split()}

    def package(name):
        return ".".join(name.split(".")[: parent.count(".") + 2])

    inside = {module for module in IMPORTS if within(module, parent) and module != f"{parent}.__init__"}
    assert set(map(package, inside)) == rank.keys()
    upwards = {
        f"{module} imports {name}"
        for module in inside
        for name in IMPORTS[module]
        if within(name, parent) and package(name) != package(module)
        if rank[package(name)] >= rank[package(module)]
    }
    assert not upwards


def test_only_the_demo_imports_the_sandbox():
    outside = {
        name for name in importers("bot.sandbox", "bot.demo") if not within(name, "bot.sandbox", "bot.demo")
    }
    assert outside == {"bot.cli.demo"}
