"""Parsing YAML text to nodes, and saying why a text is not valid YAML."""

import re
from collections.abc import Callable

import yaml

# Unquoted, `${NAME}` and `{number}` would open a mapping. Their braces pass the parser in disguise.
_PLACEHOLDER = re.compile(r"(?<=\$)\{(\w+)\}|\{(number|commit|base)\}")
# So do the brackets that end an App's login, which would otherwise open a list inside a list.
_APP_SUFFIX = re.compile(r"(?<=\w)\[(bot)\]", re.IGNORECASE)
_DISGUISES = str.maketrans("\ue000\ue001\ue002\ue003", "{}[]")
# What comes along with text copied from a web page or a chat. The parser would blame something else.
_NO_BREAK_LAYOUT = r" *+(?:- *+)?(?:[\w/.@-]++(?: *+: *+|(?=\xa0+:)))?\xa0"
_PASTED = {
    _NO_BREAK_LAYOUT: "this line is laid out with no-break spaces; use ordinary ones",
    "```": "this is a Markdown code fence; remove the lines that begin with ```",
}
_QUOTATION = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_YAML_SIGN = re.compile(r"'(?:[:,\]}]|<[a-z ]+>)'")

Report = Callable[[int, str], None]


class _Loader(yaml.BaseLoader):
    """Every scalar stays text: `no`, `1.10` and `0123` are what was typed."""

    def check_plain(self) -> bool:
        return bool(self.peek() == "@" or super().check_plain())


def text_of(node: yaml.ScalarNode) -> str:
    return str(node.value).translate(_DISGUISES)


def is_lone_word(key: yaml.Node, value: yaml.Node) -> bool:
    """Whether the key is a word without a colon between braces, which YAML gives an empty value."""
    colon = "" if value.value else (key.end_mark.buffer or "")[key.end_mark.index :].lstrip()[:1]
    return colon in (",", "}")


def compose(text: str, report: Report) -> yaml.Node | None:
    """Returns the file's root, or None after reporting why it has none. An empty file is an empty mapping."""
    text = _PLACEHOLDER.sub(lambda match: f"\ue000{match[0][1:-1]}\ue001", text)
    text = _APP_SUFFIX.sub(lambda match: f"\ue002{match[1]}\ue003", text)
    lines = [line.rstrip() for line in text.split("\n")]
    text = "\n".join(lines)
    for number, line in enumerate(lines, 1):
        for pattern, message in _PASTED.items():
            if re.match(pattern, line):
                report(number, message)
                return None
    try:
        return _root(text, report)
    except yaml.MarkedYAMLError as error:
        assert error.problem_mark
        at = error.problem_mark.index
        number = text.count("\n", 0, at) + 1
        if text[at : at + 1] == "\t":
            report(number, "YAML does not allow a tab here; use spaces")
        else:
            report(*_explain(error, number, lines))
    except yaml.reader.ReaderError as error:
        number = text.count("\n", 0, error.position) + 1
        report(number, "this line holds a control character; remove it and save the file as UTF-8")
    except (RecursionError, ValueError, OverflowError):
        report(1, "this is nested too deeply or holds a bad \\ escape; write plain `key: value` lines")
    return None


def _root(text: str, report: Report) -> yaml.Node | None:
    documents: list[yaml.Node] = [node for node in yaml.compose_all(text, _Loader) if node.value != ""]
    if len(documents) > 1:
        report(documents[1].start_mark.line + 1, "a second YAML document begins here; remove the `---` line")
        return None
    return documents[0] if documents else yaml.MappingNode("tag:yaml.org,2002:map", [])


def _explain(error: yaml.MarkedYAMLError, line: int, lines: list[str]) -> tuple[int, str]:
    """Words a YAML error anew.

    The library's own text shows the line, and its quotations may be part of a secret.
    """
    if error.context_mark and re.search("simple key|quoted scalar|flow", error.context or ""):
        line = error.context_mark.line + 1
    # YAML notices a forgotten `: ` only on the next line that has one.
    earlier = [at for at in range(line - 1) if lines[at].strip()[:1] not in ("", "#")]
    if earlier and "mapping values" in (error.problem or ""):
        before = lines[earlier[-1]].partition(" #")[0]
        if not re.search(r":(?: |$)|^ *-", before):
            return earlier[-1] + 1, "this is not valid YAML; write `key: value`, with a space after the colon"
    cause = _QUOTATION.sub(lambda text: text[0] if _YAML_SIGN.match(text[0]) else "…", error.problem or "")
    fix = "check the indentation and the space after `:`, and put a value with punctuation in single quotes"
    return line, f"this is not valid YAML ({cause}); {fix}"
