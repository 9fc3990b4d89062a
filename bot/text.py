"""Other people's text: decoding it, and keeping it inert in comments, statuses and terminals."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Literal

import webencodings

STATUS_DESCRIPTION_LIMIT = 140
_ESCAPE_SEQUENCE = re.compile(
    r"\x1b\x1b*+(?:\[8mha:[^\x1b\n]*+"  # Jenkins' hidden note
    r"|\[[0-?]*+[ -/]*+[@-~]"  # a colour, or a move of the cursor
    r"|\][0-9]++;[^\x1b\x07\n]*+(?:\x07|\x1b\\)"  # a link or a window's title
    r"|[()]?[0-~]|)"
)
_INVISIBLE = {"Cc", "Cf", "Cs", "Zl", "Zp"}


class Quoted(str):
    """A piece of a file's own text, inside a message about that file."""


class QuotingError(Exception):
    """An error whose message is made of parts, so that it can be worded without the file's own text."""

    def __init__(self, *parts: "str | QuotingError") -> None:
        super().__init__(*parts)

    def __str__(self) -> str:
        return self.worded(may_quote=True)

    def worded(self, may_quote: bool) -> str:
        """Returns the message. Unless it `may_quote`, each `Quoted` part is left out."""
        texts = []
        for part in self.args:
            if isinstance(part, QuotingError):
                texts.append(part.worded(may_quote))
            elif isinstance(part, Quoted) and not may_quote:
                texts.append("[withheld]")
            else:
                texts.append(part)
        return "".join(texts)


class NotText(ValueError):
    """Bytes cannot be read as text. The message names the cause and quotes nothing of the file."""


def decode_stream(pieces: Iterable[bytes], errors: Literal["strict", "replace"] = "replace") -> Iterator[str]:
    """Decodes pieces of UTF-8, or of UTF-16 after its byte order mark. Line ends stay as they are."""
    text, _ = webencodings.iter_decode(pieces, "utf-8", errors)
    return text


def decode(data: bytes, errors: Literal["strict", "replace"] = "strict") -> str:
    """Returns a whole file's text, with `\\n` ending each line. Raises `NotText` if it is none.

    With `replace`, an invalid byte becomes U+FFFD. That suits files of which only ASCII parts are read.
    """
    try:
        text = "".join(decode_stream([data], errors))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise NotText(f"line {line} is not UTF-8 text; save the file as UTF-8") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise NotText(
            f"line {line} holds a NUL, so it is not text in UTF-8, or in UTF-16 with a byte order mark"
        )
    return text.replace("\r\n", "\n").replace("\r", "\n")


def without_escapes(text: str) -> str:
    """Removes a terminal's escape sequences, and the notes that Jenkins hides in a log."""
    return _ESCAPE_SEQUENCE.sub("", text)


def plain(text: str, limit: int = 200) -> str:
    """One short line without control, escape or direction characters."""
    text = without_escapes(text[: limit * 8])
    if not text.isprintable():
        text = "".join(" " if unicodedata.category(char) in _INVISIBLE else char for char in text)
    text = " ".join(text.split())
    return text if len(text) <= limit else text[: limit - 1] + "…"


def visible(text: str) -> str:
    """Spells out what a reader could not see: a no-break space as `\\xa0`, a needless space as `\\x20`."""
    text = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
    return re.sub(r"^ | $|(?<= ) ", r"\\x20", text)


def code(text: str, limit: int = 200) -> str:
    """A Markdown code span, in which no mention, link, tag or command is live. Safe in a table cell."""
    text = plain(text, limit).replace("`", "'").replace("|", "¦").replace("<!--", "<!- -")
    return f"`{text or ' '}`"


def code_block(lines: list[str], limit: int = 200) -> str:
    """A fenced Markdown block that none of its lines can close."""
    body = "\n".join(plain(line, limit).replace("<!--", "<!- -") for line in lines)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return f"{fence}text\n{body}\n{fence}"


def link(label: str, url: str) -> str:
    """A Markdown link. The label must be inert already."""
    if not url:
        return label
    safe = re.sub(r"[\s()<>|`\\\[\]]", lambda match: f"%{ord(match[0]):02X}", url)
    return f"[{label}]({safe})"


def status_description(text: str) -> str:
    """What GitHub accepts as a description: 140 characters, none of them four bytes long."""
    return plain("".join(char for char in text[:2000] if ord(char) <= 0xFFFF), STATUS_DESCRIPTION_LIMIT)


def duration(seconds: float) -> str:
    """A length of time as a person would say it: `1 min 30 s`, `45 min`, `2 h 10 min`, `2 d 12 h`."""
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 600:
        counts = divmod(round(seconds), 60)
        units = ("min", "s")
    elif seconds < 48 * 3600:
        counts = divmod(round(seconds / 60), 60)
        units = ("h", "min")
    else:
        counts = divmod(round(seconds / 3600), 24)
        units = ("d", "h")
    return " ".join(f"{count} {unit}" for count, unit in zip(counts, units, strict=True) if count)
