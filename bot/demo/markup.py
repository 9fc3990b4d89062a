"""Comments, as a page and a terminal show them."""

import re
from collections.abc import Sequence

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from markupsafe import Markup

_HIDDEN = re.compile(r"<!--.*?-->", re.DOTALL)
_LINK = re.compile(r"\[([^][]*)\]\(http[^)]*\)")
_TAG = r"/?(?:details|summary|b|code|sub|br)>"  # those that the bot writes
_ALIGNMENTS = {f"text-align:{side}": side for side in ("left", "center", "right")}


def as_html(body: str, by_bot: bool) -> Markup:
    """Renders a comment's Markdown. A visitor's HTML stays text."""
    return Markup((_BOTS if by_bot else _VISITORS).render(body))


def opening(body: str) -> str:
    """Returns the first paragraph of a comment by the bot."""
    return _HIDDEN.sub("", body).strip().partition("\n\n")[0]


def as_lines(body: str) -> list[str]:
    """Returns the lines of a comment by the bot, without its tags and its links' addresses."""
    text = re.sub(f"<{_TAG}", "", _HIDDEN.sub("", body))
    return list(filter(None, _LINK.sub(r"\1", text).splitlines()))


def _known_tags_only(renderer: object, tokens: Sequence[Token], index: int, *_: object) -> str:
    """Renders HTML with all tags escaped but those that the bot writes."""
    return re.sub(f"<(?!{_TAG})", "&lt;", _HIDDEN.sub("", tokens[index].content))


def _align_by_class(state: StateCore) -> None:
    """Gives a table's cells a class for their `style`, which the pages' security policy forbids."""
    for token in state.tokens:
        if style := token.attrs.pop("style", ""):
            token.attrSet("class", _ALIGNMENTS[str(style)])


_VISITORS = MarkdownIt("js-default", {"breaks": True}).disable("image")
_BOTS = MarkdownIt("js-default", {"breaks": True, "html": True}).disable("image")
_BOTS.add_render_rule("html_block", _known_tags_only)
_BOTS.add_render_rule("html_inline", _known_tags_only)
_BOTS.core.ruler.push("align_by_class", _align_by_class)
_VISITORS.core.ruler.push("align_by_class", _align_by_class)
