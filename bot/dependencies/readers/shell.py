"""Shell scripts, and the shell inside Dockerfiles and workflows.

Lines are split one by one and not by `shlex`, which gives up at the first apostrophe in a here-document.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from bot.dependencies.pins import Pin
from bot.dependencies.readers import commands, references
from bot.dependencies.readers.variables import Variables

_QUOTED = r""""(?:[^"\\]|\\.)*+"|'[^']*+'"""
_TOKEN = re.compile(rf"""(#.*)|([;&|()`])|((?:{_QUOTED}|\\.|[^\s;&|()`"'\\])++)""")
_QUOTES = re.compile(rf"{_QUOTED}|\\.")
_COMMENTS = re.compile(r"^[ \t]*+#.*\n|`#[^`\n]*+`", re.M)
# Such as $(pwd): it holds no version, and must not end the command around it.
_PLAIN_SUBSTITUTION = re.compile(r"\$\([A-Za-z_. -]{1,40}+\)|`[a-z -]{1,40}+`")
_ASSIGNMENT = re.compile(r"(?:-D)?([A-Za-z_]\w{0,99}+)\+?=(?!=)(.*)")
_NUMBERS = re.compile(r"\d[\d.]*+(?: ++\d[\d.]*+)++ *+")  # a list, whose first item is no pin
_DEFAULT = re.compile(r"\$\{(\w{1,100}+):?=([^${}]*+)\}")
_FUNCTION = re.compile(r"\s*+(?:function\s++([\w-]++)|([\w-]++)\s*+\(\))")
_CONDITION = re.compile(r"""\s*+(?:(?:el)?if\s.*|else\b|[\w"'*.| -]++\))""")
_END = re.compile(r"\s*+(?:fi|esac)\b")


def read(text: str) -> Iterator[Pin]:
    script = Script()
    yield from script.run(text)
    yield from script.variables.pins()


def read_env(text: str) -> Iterator[Pin]:
    """Reads an env file. Unlike a script, it may have spaces around `=`."""
    text = re.sub(r"(?m)^([ \t]*+(?:export )?\w++)[ \t]*+=[ \t]*+", r"\1=", text)
    script = Script()
    pins = [*script.run(text), *script.variables.pins()]
    known = {pin.key for pin in pins}
    for image in re.findall(r"""(?m)^(?:export )?\w{1,99}_IMAGE=["']?([^\s"'$]++)(?!\$)""", text):
        pins += (pin for pin in references.in_image(image, guessed=True) if pin.key not in known)
    return iter(pins)


def logical_lines(text: str) -> list[str]:
    return re.sub(r"\\[ \t]*+\n", "", _COMMENTS.sub("", text)).split("\n")


def split(line: str) -> Iterator[list[str]]:
    """Yields the words of each simple command on a line, unquoted."""
    words: list[str] = []
    for _, separator, word in _TOKEN.findall(_PLAIN_SUBSTITUTION.sub("$_", line)):
        if word:
            words.append(
                _QUOTES.sub(lambda match: match[0][1:-1] if match[0][0] != "\\" else match[0][1], word)
            )
        elif separator and words:
            yield words
            words = []
    if words:
        yield words


class Script:
    def __init__(self) -> None:
        self.variables = Variables()
        self._checkouts = commands.Checkouts()
        self._conditional = False

    def run(self, text: str, scope: str = "") -> Iterator[Pin]:
        """Yields the pins in commands. Those in variables are known only at the end, from `variables`."""
        function = condition = ""
        for line in logical_lines(text):
            if match := _FUNCTION.match(line):
                function = (match[1] or match[2])[:100]
                condition = ""
            elif match := _CONDITION.match(line):
                condition = match[0].strip()[:100]
            elif _END.match(line):
                condition = ""
            self._conditional = bool(condition)
            for words in split(line):
                yield from self.command(words, f"{scope[:100]} {function} {condition}")

    def command(self, words: list[str], scope: str, nested: bool = False) -> Iterator[Pin]:
        arguments = []
        is_message = commands.is_message(words)
        for word in words:
            if match := _ASSIGNMENT.fullmatch(word) or _DEFAULT.fullmatch(word):
                if not is_message or "$GITHUB_ENV" in words:
                    self.variables.assign(match[1], match[2], scope, conditional=self._conditional)
                if _NUMBERS.fullmatch(match[2]):
                    continue
                if not match[2][:1].isdigit():
                    word = match[2]
            if (
                " " in word
                and not nested
                and not is_message
                and not re.match(r"[\w.-]++ ?[=<>~!]=? \d|[^ ;]++;", word)
            ):
                for inner in split(word):  # as in bash -c "..." and PACKAGES="..."
                    yield from self.command(inner, scope, nested=True)
            else:
                arguments.append(word)
        for pin in self.variables.read(arguments, self._find):
            yield replace(pin, scope=f"{scope} {pin.scope}")

    def _find(self, words: list[str]) -> list[Pin]:
        return [*commands.read(words), *self._checkouts.read(words)]
