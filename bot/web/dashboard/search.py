"""What the search box understands. Words are compared here, since SQL does not fold accents."""

import re
import unicodedata
from typing import NamedTuple

_NUMBER = r"([0-9]{1,9})"
_NAME = r"([\w.-]+/[\w.-]+)"
_SHORT = re.compile(rf"(?i)(?:{_NAME} ?#|#|PR[- ]?#?)?{_NUMBER}")
# Of GitHub, of this dashboard, and of Jenkins, which does not name the repository.
_ADDRESSES = [
    re.compile(rf"(?i)\S*?/{form}(?:[/?#]\S*)?")
    for form in (f"{_NAME}/pulls?/{_NUMBER}", f"pulls/{_NAME}/{_NUMBER}", rf"()PR-{_NUMBER}(?:-merge|-head)?")
]
_UNDECOMPOSED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})


class Reference(NamedTuple):
    repository: str  # empty for any
    number: int


def reference(search: str) -> Reference | None:
    """Reads a pull request from `250`, `#250`, `PR-250`, `owner/name#250` or an address."""
    match = next(filter(None, (form.fullmatch(search) for form in (_SHORT, *_ADDRESSES))), None)
    return match and Reference(match[1] or "", int(match[2]))


class Words:
    """Each must be part of the title or of the author's login, or be the pull request's number."""

    def __init__(self, search: str) -> None:
        self._words = [(word, reference(word)) for word in _fold(search).split()]

    def match(self, number: int, title: str, author: str) -> bool:
        text = _fold(f"{title} @{author}")
        return all(word in text or named == ("", number) for word, named in self._words)


def _fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text).casefold().translate(_UNDECOMPOSED)
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
