"""Reading a page's address: its repository, its filters and its place in a long list."""

import math
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Generic

from flask import abort, request

from bot.store.reports import Item, Page
from bot.store.repositories import Project
from bot.text import plain

PAGE_SIZE = 50
LARGEST_NUMBER = 2**31 - 1


@dataclass(frozen=True)
class Paged(Generic[Item]):
    items: list[Item]
    total: int
    parameter: str  # the one that has its page number
    number: int
    last: int


def text(name: str) -> str:
    return plain(request.args.get(name, ""), 500)


def choice(name: str, options: Collection[str]) -> str:
    """Returns the argument, which must be one of the options, or "" if none is given."""
    if (chosen := text(name)) and chosen not in options:
        abort(400, f"There is no {name} called {chosen}. Choose from: {', '.join(options)}.")
    return chosen


def whole_number(name: str, largest: int = LARGEST_NUMBER) -> int:
    """Returns the argument as a positive number, or 0 if none is given."""
    written = text(name)
    if written and not (re.fullmatch("[1-9][0-9]{0,11}", written) and int(written) <= largest):
        abort(400, f"`{name}` must be a whole number from 1 to {largest}.")
    return int(written or 0)


def answers_to(project: Project, name: str) -> bool:
    """Whether this is the repository's configured or present name. The empty name means any."""
    return name.lower() in ("", project.config.name, project.full_name.lower())


def repositories(projects: Sequence[Project], name: str) -> list[Project]:
    """Returns the repository of that name, or all of them, sorted by name."""
    found = [each for each in projects if answers_to(each, name)]
    if name and not found:
        abort(404, f"The bot does not serve {plain(name)}.")
    return sorted(found, key=lambda each: each.config.name)


def paged(
    read: Callable[[int, int], Page[Item]], parameter: str = "page", size: int = PAGE_SIZE
) -> Paged[Item]:
    """Reads the page that the address names, or the last one, since a list can shrink.

    `read` takes a limit and an offset.
    """
    number = whole_number(parameter, 999_999) or 1
    page = read(size, (number - 1) * size)
    last = max(1, math.ceil(page.total / size))
    if number > last:
        number = last
        page = read(size, (last - 1) * size)
    return Paged(page.items, page.total, parameter, number, last)


def slices(items: list[Item]) -> Callable[[int, int], Page[Item]]:
    """Returns the `read` that `paged` needs for a list that is at hand."""
    return lambda limit, offset: Page(items[offset : offset + limit], len(items))
