"""Every link within the manual leads to a file, and to a heading if it names one."""

import re

import pytest
from markdown_it import MarkdownIt

from tests.config.support import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def links(page):
    spans = (span for token in tokens(page) for span in token.children or ())
    targets = (span.attrs.get("href") or span.attrs.get("src") for span in spans)
    return [target for target in targets if target and "://" not in target]


def anchors(page):
    """The names that GitHub gives the page's headings."""
    parsed = tokens(page)
    headings = (parsed[at + 1].content for at, token in enumerate(parsed) if token.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def is_whole(page, link):
    file, _, anchor = link.partition("#")
    target = page.parent / file if file else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_link_is_broken(page):
    assert [link for link in links(page) if not is_whole(page, link)] == []


def test_the_readme_leads_to_every_page():
    linked = {ROOT / link.partition("#")[0] for link in links(ROOT / "README.md")}
    assert set(PAGES) - linked <= {ROOT / "README.md"}
