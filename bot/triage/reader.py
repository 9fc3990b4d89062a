"""Turning a stream of log bytes into clean blocks of whole lines, in constant memory."""

import re
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from bot.text import decode_stream, without_escapes

READ_LIMIT = 1 << 30
PROCESSOR_SECONDS = 60  # text made of the rules' own words is matched many times slower than a real log
BLOCK_SIZE = 1 << 16
CUT = b"\x1f"  # marks where a line was broken, perhaps inside a secret
_OVERLAP = 1024  # of a broken line is repeated, so that a message across the break is seen whole

_CONTROLS = bytes(byte for byte in range(31) if byte not in b"\t\n")
# Each file that a build prints may begin with its own. That of UTF-16 is two invalid bytes in UTF-8.
_BYTE_ORDER_MARKS = ("\ufeff", "\ufffd\ufffd")
_TIMESTAMPS = re.compile(
    rb"\n(?=[\[\dA-S])(?:\[?+(?:\d{4}-\d\d-\d\d[T ]|[A-S][a-u][b-y] [ \d]\d )?+\d\d:\d\d:\d\d(?:[.,]\d++)?+"
    rb"(?:Z|[+-]\d\d:?\d\d)?+\]?+(?: |(?=\n)))++"
)


@dataclass(frozen=True)
class Block:
    """The same lines twice. Each line ends with a line feed."""

    text: bytes
    stamped: bytes  # with the timestamps left in


class LogReader:
    """Stops, and sets `cut_off`, after `limit` bytes or when its thread has worked for PROCESSOR_SECONDS."""

    def __init__(
        self, chunks: Iterable[bytes], limit: int = READ_LIMIT, clock: Callable[[], float] = time.thread_time
    ) -> None:
        self._clock = clock
        self._chunks = chunks
        self._limit = limit
        self.cut_off = False

    def __iter__(self) -> Iterator[Block]:
        texts: list[bytes] = []
        stamps: list[bytes] = []
        size = 0
        for lines in _whole_lines(decode_stream(self._pieces())):
            stamped = _cleaned(lines)
            stamps.append(stamped)
            texts.append(_without_timestamps(stamped))
            size += len(stamped)
            if size >= BLOCK_SIZE // 2:
                yield Block(b"".join(texts), b"".join(stamps))
                texts = []
                stamps = []
                size = 0
        if size:
            yield Block(b"".join(texts), b"".join(stamps))

    def _pieces(self) -> Iterator[bytes]:
        """Pieces of one size, so that the result does not depend on how the log arrived."""
        pending = bytearray()
        room = self._limit
        deadline = self._clock() + PROCESSOR_SECONDS
        for chunk in self._chunks:
            view = memoryview(chunk)[:room]
            for start in range(0, len(view), BLOCK_SIZE):
                if len(pending) + len(view) - start >= BLOCK_SIZE and self._clock() > deadline:
                    self.cut_off = True
                    yield bytes(pending)
                    return
                pending += view[start : start + BLOCK_SIZE]
                if len(pending) >= BLOCK_SIZE:
                    yield bytes(pending[:BLOCK_SIZE])
                    del pending[:BLOCK_SIZE]
            room -= len(chunk)
            if room < 0:
                self.cut_off = True
                break
        yield bytes(pending)


def _cleaned(lines: str) -> bytes:
    """Returns the lines that are not empty, as UTF-8 without escapes, controls or trailing spaces."""
    text = without_escapes(lines)
    for mark in _BYTE_ORDER_MARKS:
        text = text.replace(f"\n{mark}", "\n").removeprefix(mark)
    kept = filter(None, map(bytes.rstrip, text.encode().translate(None, _CONTROLS).split(b"\n")))
    return b"\n".join([*kept, b""])


def _without_timestamps(text: bytes) -> bytes:
    return _TIMESTAMPS.sub(b"\n", b"\n" + text)[1:]


def _whole_lines(pieces: Iterable[str]) -> Iterator[str]:
    """Regroups the pieces so that each ends a line. A line that is longer than a block is broken."""
    cut = CUT.decode()
    rest = ""
    for piece in pieces:
        # Where a tool has printed UTF-16 into the log, its ASCII is readable once the zeros are gone.
        text = rest + piece.replace("\0", "").replace("\r", "\n")
        lines, newline, rest = text.rpartition("\n")
        if newline:
            yield lines + newline
        if len(rest) > BLOCK_SIZE:
            yield f"{rest}{cut}\n"
            rest = cut + rest[-_OVERLAP:]
    if rest:
        yield f"{rest}\n"
