"""What a job's green logs hold, kept as hashes. Whatever is in there is no cause of a failure."""

import struct
from collections.abc import Iterable, Sequence
from itertools import filterfalse
from zlib import crc32

from bot.triage.shapes import lasting_words, shape, shapes

MOST_SHAPES = 48_000
MOST_WORDS = 14_000
MOST_MATCHES = 2_000
_HEADER = b"green log 1\n"
DIGEST_LIMIT = len(_HEADER) + 4 * (MOST_SHAPES + MOST_WORDS + MOST_MATCHES)  # bytes
# Seeds that keep these hashes apart from those of shapes.
_WORD = 1
_MATCH = 2


class BadDigest(ValueError):
    """The bytes are not a digest of this release."""


class Baseline:
    def __init__(self, digests: Iterable[bytes]) -> None:
        self._hashes = {shape(b"")}
        for digest in digests:
            size, rest = divmod(len(digest) - len(_HEADER), 4)
            if rest or not digest.startswith(_HEADER):
                raise BadDigest("the baseline is not the digest of a green log")
            self._hashes.update(struct.unpack_from(f"<{size}I", digest, len(_HEADER)))

    def holds(self, line: bytes) -> bool:
        return shape(line) in self._hashes

    def holds_match(self, line: bytes, names: Sequence[bytes]) -> bool:
        """Whether a rule matched it in a green log too: `0 failed` and `2 failed` share only a shape."""
        return match_hash(line, names) in self._hashes

    def new_lines(self, text: bytes) -> list[tuple[int, bytes]]:
        """Returns the index and the text of the last line of each unknown shape."""
        found = shapes(lasting_words(text))
        if self._hashes.issuperset(found):
            return []
        lines = text.split(b"\n")
        last = dict(zip(found, range(len(lines)), strict=True))
        return [(index, lines[index]) for index in sorted(map(last.__getitem__, last.keys() - self._hashes))]

    def novelty(self, line: bytes) -> float:
        """Returns the share of its words that no green log has.

        Low for a familiar line about something else.
        """
        words = [word for word in lasting_words(line).split() if len(word) > 2]
        return sum(crc32(word, _WORD) not in self._hashes for word in words) / max(1, len(words))


class DigestWriter:
    """Of too many shapes it keeps the first and the latest: a build's set-up, and its clean-up."""

    def __init__(self) -> None:
        self._first: set[int] = set()
        self._latest: dict[int, None] = {}
        self._words: set[int] = set()

    def read(self, text: bytes) -> None:
        words = lasting_words(text)
        fresh = list(filterfalse(self._first.__contains__, shapes(words)))
        if fresh and len(self._words) < MOST_WORDS:
            self._words.update(crc32(word, _WORD) for word in set(words.split()))
        room = max(0, MOST_SHAPES // 2 - len(self._first))
        self._first.update(fresh[:room])
        self._latest.update(dict.fromkeys(fresh[room:]))
        if len(self._latest) > 2 * MOST_SHAPES:
            self._latest = dict.fromkeys(self._kept_latest())

    def finish(self, matches: Iterable[int]) -> bytes:
        words = sorted(self._words)[:MOST_WORDS]
        matched = list(dict.fromkeys(matches))[:MOST_MATCHES]
        hashes = sorted({*self._first, *self._kept_latest(), *words, *matched})
        return _HEADER + struct.pack(f"<{len(hashes)}I", *hashes)

    def _kept_latest(self) -> list[int]:
        return list(self._latest)[-MOST_SHAPES // 2 :]


def match_hash(line: bytes, names: Sequence[bytes]) -> int:
    """Returns a hash of a matched line. A test's name counts with its digits and slashes."""
    return crc32(b"\n".join([b"%d" % shape(line), *names]), _MATCH)
