"""What a request to GitHub comes to: a response, or an error that says whether to ask again."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any, Generic, TypeVar

from bot.github.shapes import WRONG_SHAPE

Value = TypeVar("Value")


class GitHubError(Exception):
    """A request to GitHub failed.

    `status` is None where no answer came. `doubtful` means that a write may have taken effect.
    """

    def __init__(self, message: str, status: int | None = None, doubtful: bool = False) -> None:
        super().__init__(message)
        self.status = status
        self.doubtful = doubtful

    @property
    def is_refusal(self) -> bool:
        """Whether asking again would not help, as in a locked conversation or for a deleted comment."""
        return self.status in (403, 404, 410, 422) and not isinstance(self, RateLimited)

    @property
    def is_unknown_commit(self) -> bool:
        """Whether GitHub cannot find the commit, which is usual for some seconds after a push to a fork."""
        return self.status == 422 and "no commit found" in str(self).lower()


class RateLimited(GitHubError):
    """The request met a rate limit, or was not sent because of one."""

    def __init__(self, until: float, status: int | None = None) -> None:
        super().__init__("GitHub's rate limit is in force", status)
        self.until = until


class UnusableKey(GitHubError):
    """The App's private key cannot sign a token."""


@dataclass(frozen=True)
class Response:
    status: int
    headers: Mapping[str, str]  # names in lower case
    text: str

    @property
    def has_next_page(self) -> bool:
        return 'rel="next"' in self.headers.get("link", "")

    @property
    def date(self) -> float:
        """Returns the time of the response on GitHub's clock, or 0 if it gives none."""
        try:
            return parsedate_to_datetime(self.headers.get("date", "")).timestamp()
        except (ValueError, OverflowError):
            return 0

    @property
    def error_message(self) -> str | None:
        """Returns an error's text, or None if it is not in GitHub's form, as when a proxy has answered."""
        try:
            document = self.json()
            details = re.findall(r"'message': '(.*?)'", str(document.get("errors")))
            return " ".join([document["message"], *details])
        except WRONG_SHAPE:
            return None

    def json(self) -> Any:
        return json.loads(self.text)


@dataclass(frozen=True)
class Page(Generic[Value]):
    value: Value
    has_next: bool
    date: float


@contextmanager
def parsing_response() -> Iterator[None]:
    """Turns the errors of reading a response of the wrong shape into a `GitHubError`."""
    try:
        yield
    except WRONG_SHAPE as error:
        raise GitHubError(
            f"GitHub's answer lacks what the bot needs ({error!r:.100})", doubtful=True
        ) from error
