"""pyproject.toml, Pipfile, tox.ini, setup.cfg and setup.py. The last is parsed, never run."""

import ast
import configparser
import re
import warnings
from collections.abc import Iterator
from typing import Any

from bot.dependencies import ranges
from bot.dependencies.pins import Pin
from bot.dependencies.readers import requirements
from bot.dependencies.readers.documents import TOO_DEEP, Unreadable, items, load_toml, string, strings, table

_FILENAME = "<a checked setup.py>"
_LOOKS_PINNED = re.compile(r"[A-Za-z][\w.-]*+ ?(\[[\w, -]*+\])? ?(\(?([=<>~!]=|[<>])=? ?\d|@ ?\S+://)")
_TOKEN = re.compile(
    r"""\#[^\n]*+ | ("{3}|'{3}).*?(?:\1|\Z) | "(?:[^"\\\n]|\\.)*+"? | '(?:[^'\\\n]|\\.)*+'?""", re.X | re.S
)
_PYTHON_2 = re.compile("Missing parentheses|must be parenthesized|leading zeros")

warnings.filterwarnings("ignore", module=_FILENAME)  # its odd escapes are not our operator's concern


def read_pyproject(text: str) -> Iterator[Pin]:
    document = load_toml(text)
    tool = table(document, "tool")
    groups = [
        ("", table(document, "project").get("dependencies")),
        ("build", table(document, "build-system").get("requires")),
        *table(document, "project", "optional-dependencies").items(),
        *table(document, "dependency-groups").items(),
        *table(tool, "pdm", "dev-dependencies").items(),
        *((key, value) for key, value in table(tool, "uv").items() if key.endswith("-dependencies")),
        *((key, value) for key, value in table(tool, "rye").items() if key.endswith("-dependencies")),
        *((name, table(env).get("dependencies")) for name, env in table(tool, "hatch", "envs").items()),
    ]
    for scope, group in groups:
        yield from requirements.parse_all(strings(group), scope[:100])
    poetry = table(tool, "poetry")
    yield from _named(table(poetry, "dependencies"), "")
    yield from _named(table(poetry, "dev-dependencies"), "dev")
    for scope, group in table(poetry, "group").items():
        yield from _named(table(group, "dependencies"), scope[:100])


def read_pipfile(text: str) -> Iterator[Pin]:
    document = load_toml(text)
    for section in ("packages", "dev-packages"):
        yield from _named(table(document, section), section)


def _named(dependencies: dict[str, Any], scope: str) -> Iterator[Pin]:
    for name, value in dependencies.items():
        if name == "python":  # the interpreters that the project supports
            continue
        for option in items(value) or [value]:
            details = table(option)
            where = scope + string(details.get("python")) + string(details.get("markers"))
            if tag := string(details.get("tag") or details.get("rev") or details.get("ref")):
                yield Pin(name, tag, ranges.exactly(tag), "python", where)
            else:
                yield requirements.pin(name, string(details.get("version", option)), where)


class _IniParser(configparser.RawConfigParser):
    # The standard pattern takes quadratic time over a long run of spaces.
    OPTCRE = re.compile(r"(?P<option>[^=:]*+)(?P<vi>[=:]|$)\s*+(?P<value>.*)")


def _load_ini(text: str) -> configparser.RawConfigParser:
    parser = _IniParser(strict=False, default_section="\0")
    if len(re.findall(r"^[ \t]*+[=:]", text, re.M)) > 1000:  # and so does its list of errors
        raise Unreadable("it is not a valid INI file")
    try:
        parser.read_string(text)
    except (configparser.Error, AttributeError) as error:
        raise Unreadable("it is not a valid INI file") from error
    return parser


def read_tox(text: str) -> Iterator[Pin]:
    """Reads the `deps` in tox.ini.

    A line with a factor before it, as in `old: lib==1`, is part of a matrix and no requirement.
    """
    parser = _load_ini(text)
    for section in parser.sections():
        for line in (parser.get(section, "deps", fallback="") or "").split("\n"):
            yield from requirements.parse(line.partition("#")[0], section[:100])


def read_setup_cfg(text: str) -> Iterator[Pin]:
    parser = _load_ini(text)
    for section in {"options", "options.extras_require", "metadata"} & set(parser.sections()):
        for key, value in parser.items(section):
            if section.endswith("require") or ("require" in key and "python" not in key):
                for line in (value or "").split("\n"):
                    line = line.partition("#")[0]
                    yield from requirements.parse(line, key[:100]) or requirements.parse_all(line.split(";"))


def read_setup_py(text: str) -> Iterator[Pin]:
    for literal, scope in literals(text):
        lines = [line for line in map(str.strip, literal.split("\n")) if line and not line.startswith("#")]
        for line in lines:
            if _LOOKS_PINNED.match(line) and not re.match(r"python\W", line, re.I):
                yield from (pin for pin in requirements.parse(line, scope) if pin.admits)


def literals(text: str) -> Iterator[tuple[str, str]]:
    """Yields each string that is not documentation, with the keyword or variable that it is given to."""
    if text.count("{") > 5000:  # parsing an f-string takes quadratic time
        raise Unreadable("it is too complex")
    try:
        tree = ast.parse(text, _FILENAME)
    except (RecursionError, MemoryError) as error:
        raise Unreadable(TOO_DEEP) from error
    except (SyntaxError, ValueError) as error:
        if not _PYTHON_2.search(str(error)):
            raise Unreadable(f"it is not valid Python: {str(error).replace(f'{_FILENAME}, ', '')}") from error
        yield from _string_tokens(text)
        return
    pending: list[tuple[ast.AST, str]] = [(tree, "")]
    while pending:
        node, scope = pending.pop()
        if isinstance(node, ast.keyword):
            scope = node.arg or scope
        elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            scope = node.targets[0].id
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value, scope[:100]
        elif not _is_prose(node, scope):
            pending += ((child, scope) for child in ast.iter_child_nodes(node))


def _is_prose(node: ast.AST, scope: str) -> bool:
    docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return docstring or isinstance(node, ast.Raise | ast.JoinedStr) or scope.endswith("description")


def _string_tokens(text: str) -> Iterator[tuple[str, str]]:
    """Yields the strings in code that cannot be parsed, such as Python 2.

    The `tokenize` module takes quadratic time over a line of unclosed quotes.
    """
    return ((token[0].strip("'\""), "") for token in _TOKEN.finditer(text) if token[0][0] != "#")
