"""Making log lines fit to show."""

import re
from collections.abc import Sequence
from urllib.parse import quote as percent_encode

from bot.triage.masking import MASK, mask
from bot.triage.reader import CUT

LINE_LIMIT = 240
_LINE_END = 100  # of a long line is kept, since a chain of causes ends with the first one
_LONG_WORD = re.compile(r"(?<![^ ])([^ ]{30})[^ ]{10,}([^ ]{40})(?![^ ])")
_LAST_COMPLAINT = re.compile(r"(?i).*[:>] (?=[^:]{0,40}\b(?:could not|cannot|unable|failed|error)\b)")
_CUT = CUT.decode()
# A cut may have taken the name from in front of a secret, so what comes soon after one goes too.
_AROUND_A_CUT = re.compile(rf"(?<![^ ])[^ {_CUT}]*+(?:{_CUT}[^{_CUT}]{{0,100}}[^ {_CUT}]*+)+")


class Quoter:
    """Lines come out short, printable, and without the given secrets or anything shaped like one."""

    def __init__(self, secrets: Sequence[str] = ()) -> None:
        parts = {part.strip() for secret in secrets for part in secret.splitlines()} - {""}
        forms = parts | {percent_encode(part, safe="", errors="replace") for part in parts}
        self._secrets = sorted(forms, key=len, reverse=True)

    def __call__(self, line: bytes, column: int = 0) -> str:
        """Masks and shortens a line.

        A long line keeps the message that starts at `column`, and its end. Long paths go first.
        """
        text = self.masked(line)
        if len(text) <= LINE_LIMIT:
            return text
        text, before = (_LONG_WORD.sub(r"\1…\2", part) for part in (text, self.masked(line[:column])))
        if len(text) <= LINE_LIMIT:
            return text
        if LINE_LIMIT // 4 <= len(before) < len(text) - _LINE_END:
            text = "…" + text[min(len(before) - 40, len(text) - LINE_LIMIT + 1) :]
        return text if len(text) <= LINE_LIMIT else _without_middle(text)

    def masked(self, line: bytes) -> str:
        pieces = [self._masked_piece(piece) for piece in line.split(CUT)]
        before_cuts = [self._without_half_a_secret(piece) for piece in pieces[:-1]]
        return _AROUND_A_CUT.sub("…", _CUT.join([*before_cuts, pieces[-1]])).strip()

    def _masked_piece(self, piece: bytes) -> str:
        text = piece.decode(errors="replace")
        if not text.isprintable():
            text = "".join(char if char.isprintable() else " " * char.isspace() for char in text)
        for secret in self._secrets:
            text = text.replace(secret, MASK)
        return mask(text)

    def _without_half_a_secret(self, text: str) -> str:
        starts = (secret[:size] for secret in self._secrets for size in range(len(secret), 3, -1))
        return text.removesuffix(max(filter(text.endswith, starts), key=len, default=""))


def _without_middle(text: str) -> str:
    """Shortens a line by cutting out its middle.

    The end that is kept reaches back to the line's last complaint, where there is room.
    """
    complaint = _LAST_COMPLAINT.match(text)
    reach = len(text) - complaint.end() if complaint else 0
    end = reach if _LINE_END < reach < LINE_LIMIT - 70 else _LINE_END
    return f"{text[: LINE_LIMIT - end - 1]}…{text[-end:]}"
