"""The shape of a line: its words, without numbers, paths and ids.

Like logjuicer's tokenizer and Drain's templates, but for a block of lines at once, which a long log needs.
"""

import re
from zlib import crc32

_VARIABLE = b"0123456789/\\"
_SEPARATORS = b"\t.=,:;()[]{}<>\"'|"
_SIMPLER = bytes.maketrans(_VARIABLE + _SEPARATORS, b"0" * len(_VARIABLE) + b" " * len(_SEPARATORS))
_VARIABLE_WORD = re.compile(rb" [!-/1-\xff]*+0[!-\xff]*+")


def lasting_words(text: bytes) -> bytes:
    """Returns the same lines, without punctuation and without any word that has a digit or a slash."""
    return _VARIABLE_WORD.sub(b"", b" " + text.translate(_SIMPLER).replace(b"\n", b"\n "))


def shapes(words: bytes) -> list[int]:
    """Returns a hash for each line of what `lasting_words` returned."""
    return list(map(crc32, words.translate(None, b" ").split(b"\n")))


def shape(line: bytes) -> int:
    return shapes(lasting_words(line))[0]
