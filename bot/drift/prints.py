"""Reading numbers as numpy, MXNet and PyTorch print them, among other text.

Each array, and each number outside one, is named by the words before it. People often paste only the end of
a long array, below a caption such as `MXNet 2.0 on RTX 3090:`, whose digits are no results.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate

from bot.drift.arrays import INTEGER, NUMBER, Array, Unreadable, by_name
from bot.drift.cells import REAL, TRUNCATED, Cell, array_of, parse
from bot.drift.limits import BY_TYPE
from bot.text import Quoted, plain

# A bracket that opens values, unlike those of `x[0]`, `[INFO]` or `[12:00:01]`.
ARRAY = re.compile(
    rf"(?<![\w\[])\[[\[\s]{{0,200}}+(?:\]|\.\.\.|(?:np\.\w+\()?[-+]?(?:{REAL}|true|false|none)(?:[\s,\])]|$|[-+]{REAL}j))",
    re.I,
)
LABELLED_NUMBER = re.compile(rf"^[^\W\d][^\n,;:=]{{0,200}}+[:=][ \t]*[-+]?{REAL}(?![\w.:/-])", re.I | re.M)
_NUMBER = re.compile(r"(?<![\w.])[-+]?(?:(?=[\d.])" + REAL + r"|(?:nan|inf(?:inity)?|true|false)\b)", re.I)
# Digits that are no results.
_NOISE = re.compile(
    r"\b\d{4}-\d\d-\d\d(?:T|\b)"  # a date
    r"|(?<![\d.])\d\d?:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z|[-+]\d\d:?\d\d)?"  # a time
    r"|(?<![\d.])\d{1,9}(?:\.\d{1,9}){2,}+"  # a version
    r"|\.[a-z]{1,4}:\d{1,6}:"  # a place in the source
    r"|\b0x[\da-f]+"  # an address
)
_ELLIPSIS = re.compile(r"\d\.?[ ,]{1,80}\.\.\.[ ,]{1,80}-?\d")
_BRACKET = re.compile(r"[\[\]]")
_SCALAR = re.compile(r"\bnp\.\w{1,12}\(([^()\n]{0,80})\)")
_WRAPPER = re.compile(r"\b(?:array|tensor|matrix|Tensor)\(")
_REMARK = re.compile(
    r"<NDArray [^<>\n]{0,200}>|\b(?:device|ctx|grad_fn|requires_grad)=\S{1,80}|@[cg]pu\(\d+\)"
)
# What follows an array's last bracket, up to the end of `array(...)`.
_ARGUMENTS = re.compile(r"(?:,\s{0,200}(?:shape|size|dtype)=(?:\([\d, ]{0,200}\)|[\w.<>'|]{1,30}))*")
_DTYPE = re.compile(r"dtype=(?:torch\.)?(\w+)")
_VALUE = rf"[-+]?(?:{REAL}|true|false)"
_VALUES = rf"[ \t]*+{_VALUE}(?:[ \t,]++{_VALUE})*+[ \t,]*+"
# Lines of nothing but values, and the closing bracket that may follow them.
_LINES_OF_VALUES = re.compile(rf"^{_VALUES}(?:\n++{_VALUES}(?=[\]\n]))*+\s*+(\])?", re.I | re.M)
_REST_OF_TAIL = re.compile(r"(?:[\s,.…]*+(?:\]|\[[^\[\]]*+))*+")
# A number that is more likely measured than a version or a model's name.
_RESULT = re.compile(
    r"[:=] *[-+]?\.?\d|\d\.\d{3}|\de[-+]?\d|(?<![\w.])(?:0?\.|-)\d|\.\d++[,;%]|\b(?:nan|inf|true|false)\b",
    re.I,
)
_PADDED_IMAGINARY = re.compile(rf"(?<=[\d.nf]) ++(?=[-+]{REAL}j)")


def read_printed(text: str) -> dict[str, Array]:
    seen: Counter[str] = Counter()

    def numbered(label: str) -> str:
        seen[label] += 1
        return label if seen[label] == 1 else f"{label}#{seen[label]}"

    return by_name((numbered(label), array) for label, array in _arrays(_SCALAR.sub(r"\1", text)))


def find_tail(text: str, start: int = 0, end: int = sys.maxsize) -> re.Match[str] | None:
    """Finds values that end in a closing bracket, with no opening bracket on their lines."""
    last_bracket = text.rfind("]", start, end)
    return next(
        (found for found in _LINES_OF_VALUES.finditer(text, start, last_bracket + 1) if found[1]), None
    )


def _arrays(text: str) -> Iterator[tuple[str, Array]]:
    at = 0
    opening = ARRAY.search(text)
    while True:
        if opening and opening.start() < at:
            opening = ARRAY.search(text, at)
        end = opening.start() if opening else len(text)
        tail = find_tail(text, at, end)
        start = tail.start() if tail else end
        prose = _without_noise(text[at:start])
        caption = ""
        if tail or opening:
            prose, caption = _split_caption(prose)
        after = 0
        for number in _NUMBER.finditer(prose):
            yield _label(prose[after : number.start()]), array_of([parse(number[0])], ())
            after = number.end()
        if not tail and not opening:
            return
        try:
            array, at = _tail(text, start, tail.end()) if tail else _whole(text, start)
        except Unreadable as error:
            line = text.count("\n", 0, start) + 1
            lack = ", which lacks its opening brackets" if tail else ""
            raise Unreadable(f"the array on line {line}{lack}: ", error) from None
        if arguments := _ARGUMENTS.match(text, at):
            array = _described(array, arguments[0])
            at = arguments.end()
        yield _label(caption or prose[after:]), replace(array, captioned=bool(caption))


def _without_noise(prose: str) -> str:
    for pattern in (_REMARK, _WRAPPER, _NOISE):
        prose = pattern.sub(" ", prose)
    if _ELLIPSIS.search(prose):
        raise Unreadable(TRUNCATED)
    return prose


def _split_caption(prose: str) -> tuple[str, str]:
    """Splits the text before an array into what may hold results, and the array's caption if it has one.

    A caption is the line above. It ends with a colon, is a Markdown heading or bold, or precedes a fence.
    """
    above, _, own_line = prose.rpartition("\n")
    rest, _, line = above.rstrip().rpartition("\n")
    is_fenced = line.lstrip().startswith("```")
    if is_fenced:
        rest, _, line = rest.rstrip().rpartition("\n")
    is_marked = is_fenced or line.startswith("#") or line.endswith((":", "：", "**"))
    has_words = re.search(r"[^\W\d]", line)
    if own_line.strip() or not is_marked or not has_words or _RESULT.search(line):
        return prose, ""
    return rest, line.strip("#*： ")


def _whole(text: str, start: int) -> tuple[Array, int]:
    """Returns the array that opens at `start`, and where it ends."""
    cells, shape, end = _bracketed(text, start, 0)
    return array_of(cells, shape), end


def _tail(text: str, start: int, after_bracket: int) -> tuple[Array, int]:
    """Returns the array whose opening brackets are missing at `start`, and where it ends."""
    rest = _REST_OF_TAIL.match(text, after_bracket)
    assert rest
    steps = (1 if bracket == "]" else -1 for bracket in _BRACKET.findall(rest[0]))
    missing = max(accumulate(steps, initial=1))
    cells, shape, end = _bracketed(text, start, missing)
    return array_of(cells, shape, table=True), end


def _label(before: str) -> str:
    """Returns the last words on the value's own line, or on a line above that ends with a colon."""
    before = before[-1000:]
    if before.rstrip().endswith((":", "=")):
        before = before.rstrip()
    line = before.rpartition("\n")[2].rpartition("]")[2]  # without a timestamp
    return plain(line, 1000).strip(" :=,;'\"{}()[")[-100:]


def _described(array: Array, arguments: str) -> Array:
    if not array.size and (shape := re.search(r"\(([\d, ]*)\)", arguments)):
        lengths = tuple(map(int, re.findall(r"\d+", shape[1])))
        array = replace(array, shape=lengths) if 0 in lengths else array
    dtype = _DTYPE.search(arguments)
    if dtype and array.dtype == NUMBER and dtype[1] in BY_TYPE and "complex" not in dtype[1]:
        return replace(array, dtype=dtype[1])
    if dtype and array.dtype == INTEGER and "int" in dtype[1]:
        return replace(array, dtype=dtype[1])
    return array


def _bracketed(text: str, start: int, already_open: int) -> tuple[list[Cell], tuple[int, ...], int]:
    """Returns the values and shape of the array that begins at `start`, and where it ends."""
    cells: list[Cell] = []
    lengths: dict[int, int] = {}  # by depth
    counts = [0] * already_open  # of the entries so far in each open bracket
    depths = set()  # at which values stand
    after = start
    for bracket in _BRACKET.finditer(text, start):
        if len(counts) > 32:
            raise Unreadable("it is nested too deeply")
        if values := _values(text[after : bracket.start()]):
            cells += values
            counts[-1] += len(values)
            depths.add(len(counts))
        after = bracket.end()
        if bracket[0] == "[":
            counts.append(0)
            continue
        count = counts.pop()
        if lengths.setdefault(len(counts), count) != count or depths - {max(lengths) + 1}:
            raise Unreadable("its rows differ in length")
        if not counts:
            return cells, tuple(lengths[depth] for depth in sorted(lengths)), after
        counts[-1] += 1
    raise Unreadable("it is cut short: a bracket is never closed")


def _values(text: str) -> list[Cell]:
    if "..." in text or "…" in text:
        raise Unreadable(TRUNCATED)
    if "j" in text:
        text = _PADDED_IMAGINARY.sub("", text)
    if "," in text and re.search(r"\d,\d", text) and re.search(r"\d[ \t]+-?\d", text):
        raise Unreadable("its commas could be decimal marks; print numbers with a decimal point")
    values = list(map(parse, text.replace(",", " ").split()))
    for value in values:
        if isinstance(value, str):
            raise Unreadable(Quoted(repr(plain(value, 40))), " is not a number")
    return values
