"""conda recipes and their variants. They are no YAML until they are run, so they are read by line."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from bot.dependencies.pins import Pin
from bot.dependencies.readers import conda, references

_LONGEST = 300
_SET = re.compile(r"""\{%-? *+set ++(\w++) *+= *+["']([^"']*+)["'] *+-?%\}""")
_REFERENCE = re.compile(r"\{\{ *+(\w++) *+\}\}")
_COMPILER = re.compile(r"""\{\{ *+compiler\(["'](\w++)["']\) *+\}\}""")
_OUTPUT = re.compile(r"- ++name: *+(.*)")
_SECTIONS = {"build", "host", "run", "requires"}
# The oldest platform that a build supports, and its settings.
_NO_PACKAGE = re.compile(
    r"(?i)(^|_)(min|max|target|stdlib|arch|archs|level|number|num|count|jobs|std|standard|timeout)(_|$)|^version$"
)


def read(text: str) -> Iterator[Pin]:
    values: dict[str, str] = {}
    output = section = ""
    for line in text.split("\n"):
        code, _, comment = line[:_LONGEST].partition("#")
        code = _COMPILER.sub(r"\1-compiler", code.strip())
        if match := _SET.fullmatch(code):
            if match[1] != "version":  # the recipe's own, which its outputs ask of each other
                values[match[1]] = match[2][:50]
        elif match := _OUTPUT.match(code):
            output = match[1]
            section = ""
        elif match := re.match(r"(\w++):", code):
            section = match[1]
        elif code.startswith("- ") and section in _SECTIONS:
            spec = _REFERENCE.sub(lambda name: values.get(name[1], name[0]), code[2:]).strip("\"' ")
            selector = "".join(re.findall(r"\[[^\[\]]*+\]", comment))
            if "{" not in spec:
                yield from (replace(pin, scope=f"{output} {section} {selector}") for pin in conda.parse(spec))


def read_variants(text: str) -> Iterator[Pin]:
    """Reads conda_build_config.yaml. Several values for one platform are a matrix of builds, and no pin."""
    values: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    key = platform = ""
    for line in text.split("\n"):
        code, _, comment = line[:_LONGEST].partition("#")
        selector = "".join(re.findall(r"\[.*\]", comment))
        if match := re.match(r"([\w.-]++) *+:(.*)", code):
            key = match[1]
            platform = selector
            listed = match[2].strip(" []").split(",")
        else:
            listed = [code.strip()[1:]] if code.strip().startswith("-") else []
        values[key, selector or platform] |= {value.strip("\"' \t") for value in listed} - {
            "",
            "None",
            "undefined",
        }
    for (key, selector), (value, *others) in ((place, each) for place, each in values.items() if each):
        if others or _NO_PACKAGE.search(key):
            continue
        if key.endswith("image"):
            pins = references.in_image(value, guessed=True)
        else:
            pins = conda.parse(f"{key} {value}")
        yield from (replace(pin, scope=selector, guessed=True) for pin in pins)
