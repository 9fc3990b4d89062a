"""What a comment says in its author's own voice: its Markdown without quotes, code and hidden parts."""

import html
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock

OMITTED = "\ufffc"  # stands for code or a quote; a code span with only one word is followed by that word
LINKED = "\ufff9"  # follows the `]` of a link, in place of its address
BULLET = "•"
_BLOCK_END = "\f"
_SAME_BLOCK = "\v"
_MAX_STEPS = 40_000
# A line that begins with a letter continues the block of another such line, so the parser can skip it.
_PLAIN_LINE = re.compile(r"^([^\W\d_][^\n>]*+)\n(?=[^\W\d_])", re.MULTILINE)


class TooIntricate(Exception):
    """Reading this Markdown would delay the web request."""


def _count_step(state: StateBlock, _start: int, _end: int, _silent: bool) -> bool:
    """Bounds the work, which is quadratic for some mixes of quotes. As a rule it matches nothing."""
    state.env["steps"] += 1
    if state.env["steps"] + 2 * len(state.tokens) > _MAX_STEPS:
        raise TooIntricate
    return False


# The library's inline rules are quadratic on unclosed markup, so `_Inline` reads what is inside a block.
_BLOCKS = MarkdownIt("commonmark").disable(["inline", "text_join"])
_BLOCKS.block.ruler.before(
    "table", "count_step", _count_step, {"alt": ["paragraph", "reference", "blockquote", "list"]}
)

_MARKUP = re.compile(
    r"\\(?P<escaped>[!-/:-@\[-`{-~])"
    r"|(?P<ticks>`+)"
    # Quotes and fences that Markdown misses: escaped by a mail client, or inside an HTML block.
    r"|(?<![^\n\f])(?P<lines> {0,3}(?:>|&gt;)[^\n\f]*|~~~[^\f]*?(?:\n~~~+|(?=\f)|\Z))"
    r"|(?P<comment><!--)"
    r"|<(?P<closing>/?)(?P<tag>[a-zA-Z][a-zA-Z0-9]*+)"
    r"""(?P<attributes>[\s/](?:="[^"\f]*+"|='[^'\f]*+'|[^<>\f])*+)?>"""
    r"|(?P<address><(?:https?://|mailto:)[^\s<>]*+>)"
    r"|(?P<image>!\[(?:[^\[\]\f]|\[[^\[\]\f]*+\])*+\]\([^()\f]*+\))"
    r"|(?P<target>\]\((?:[^\s()]|\([^\s()]*+\))*+(?: +\"[^\"\n\f]*+\")?\))"
    r"|(?P<struck>~~[^\s~][^~\f]*+~~)"
    r"|(?P<entity>&#?\w{1,10};)"
)
# One word, or a test's name with its parameters.
_ONE_WORD = re.compile(r"@?[\w./:+-]+|\w[\w/-]*+[.:][\w./:$+-]++\[[^\[\]@\n]*+\]")
_SILENT_TAGS = {"code", "pre", "blockquote", "tt", "kbd", "samp", "del", "s", "strike"}
_LINE_TAGS = {"br", "p", "div", "li", "tr", "hr", "details", "summary", "h1", "h2", "h3", "h4", "h5", "h6"}
_MAIL_CLASS = re.compile(r"email-(?:hidden|quoted|signature)-|gmail_quote|yahoo_quoted")

_MAIL_HEADER = re.compile(
    r"^[ *]{0,8}(?:"
    r"-{2,40}\s?(?:original(?: message)?|forwarded message|replied message|ursprüngliche nachricht"
    r"|message d'origine|mensaje original|原始邮件|回复的原邮件)\s?-{2}"
    r"|(?:from|von|de|da|van|от|发件人|寄件者|差出人|보낸 사람)[ *]{0,3}[:：].{0,300}\n(?:.{0,300}\n){0,2}?"
    r"[ *]{0,8}(?:sent|date|subject|gesendet|envoyé|enviad[oa](?: el| em)?|inviato|verzonden|отправлено"
    r"|发送时间|寄件日期|送信日時|보낸 날짜)[ *]{0,3}[:：]"
    # "On <date>, <sender> wrote:", unless a marked quote follows: the author may write on below that.
    r"|on (?=.{0,40}\d)(?=.{0,200}(?:@|\d:\d\d|\d{4}))"
    rf".{{1,200}}(?:\n.{{0,80}})?\bwrote:(?!\s*{OMITTED}\n)"
    r")",
    re.IGNORECASE | re.MULTILINE,
)


def own_words(body: str) -> str:
    """Returns the comment as plain lines. Emphasis marks stay. May raise TooIntricate."""
    text = _Inline(_BLOCK_END.join(_blocks(body))).read().replace(_BLOCK_END, "\n")
    quoted_mail = _MAIL_HEADER.search(text)
    return text[: quoted_mail.start()] if quoted_mail else text


def _blocks(body: str) -> Iterator[str]:
    body = re.sub(r"\r\n?", "\n", re.sub(f"[{_BLOCK_END}{_SAME_BLOCK}]", " ", body.lstrip("\ufeff")))
    body = _PLAIN_LINE.sub(lambda line: line[1] + _SAME_BLOCK, body)
    quotes = 0
    bullet = ""
    for token in _BLOCKS.parse(body, {"steps": 0}):
        if token.type in ("blockquote_open", "blockquote_close"):
            quotes += token.nesting
            if not quotes:
                yield OMITTED
        elif quotes:
            continue
        elif token.type == "list_item_open":
            bullet = f"{BULLET} "
        elif token.type in ("fence", "code_block"):
            yield OMITTED
        elif token.type in ("inline", "html_block"):
            text = token.content.replace(_SAME_BLOCK, "\n")
            if token.type == "html_block" and text.rfind("<!--") > text.rfind("-->"):
                yield text + "-->"
                return  # GitHub shows nothing after a comment that is never closed
            yield bullet + text
            bullet = ""


class _Inline:
    """One pass over the blocks' text. An HTML element or comment may span blocks; a code span may not."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._position = 0
        self._last_comment_end = text.rfind("-->")
        self._silent_tag = ""
        self._silent_depth = 0
        self._places: dict[str, list[int]] = defaultdict(list)
        for match in re.finditer(f"`+|{_BLOCK_END}", text):
            self._places[match[0]].append(match.start())

    def read(self) -> str:
        parts = []
        while match := _MARKUP.search(self._text, self._position):
            before = self._text[self._position : match.start()]
            silent = self._silent_depth
            self._position = match.end()
            replacement = self._replace(match)
            if not silent:
                parts += [before, replacement]
        return "".join(parts) + ("" if self._silent_depth else self._text[self._position :])

    def _replace(self, match: re.Match[str]) -> str:
        if match["tag"]:
            return self._tag(match["tag"].lower(), bool(match["closing"]), match["attributes"] or "")
        if match["ticks"]:
            return self._code_span(match["ticks"])
        if match["comment"]:
            return self._comment(match.start())
        if match["entity"]:
            # People write &#64; so as not to mention anybody.
            return html.unescape(match[0]).replace("@", OMITTED)
        if match["lines"]:
            return OMITTED
        if match["target"]:
            return "]" + LINKED
        return match["escaped"] or (" " if match["address"] else OMITTED + " ")

    def _next(self, mark: str) -> int:
        places = self._places[mark]
        index = bisect_left(places, self._position)
        return places[index] if index < len(places) else len(self._text)

    def _code_span(self, ticks: str) -> str:
        end = self._next(ticks)
        if end >= self._next(_BLOCK_END):
            return ticks
        content = self._text[self._position : end].strip()
        self._position = end + len(ticks)
        return f" {OMITTED}{content if _ONE_WORD.fullmatch(content) else ''} "

    def _comment(self, start: int) -> str:
        if self._last_comment_end < start + 2:
            return "<!--"
        self._position = self._text.index("-->", start + 2) + 3
        return " "

    def _tag(self, name: str, closing: bool, attributes: str) -> str:
        if self._silent_depth:
            if name == self._silent_tag:
                self._silent_depth += -1 if closing else 1
            return ""
        if not closing and (name in _SILENT_TAGS or _MAIL_CLASS.search(attributes)):
            self._silent_tag = name
            self._silent_depth = 1
            return f"{OMITTED}\n" if name in ("pre", "blockquote", "div") else f" {OMITTED} "
        return "\n" if name in _LINE_TAGS else ""
