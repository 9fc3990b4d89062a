"""Recognising a file of outputs from its content."""

import json
import re
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Literal

from bot.drift import binary, documents, prints, tables
from bot.drift.arrays import Array, NotAnOutput, Unreadable
from bot.drift.limits import MAX_TEXT_BYTES, MAX_TEXT_VALUES
from bot.tabular.table import BadInput
from bot.text import NotText, decode

Format = Literal["npy", "npz", "safetensors", "text"]

_TOKEN = re.compile(r"[^\s,;\[\]{}]+|[\[{]")
_JSON_OBJECT = re.compile(r'[\s\[]*+\{\s*["}]')
# Comments, a Markdown fence, and a title above an object.
_AROUND_JSON = re.compile(r'^(?:#|//|```).*|\A[^\W\d][^\n\d\[{]*+\n\s*+(?=\{\s*")', re.M)
_BINARY = re.compile(rb"[\1-\6\x0e-\x1a\x1c-\x1f]|\0{8}")
_FENCE = re.compile(r"^```.*", re.M)
_COMMENT = re.compile(r"^#.*", re.M)
_PRINTED_SCALAR = re.compile(r"\b(?:array|tensor|np\.\w{1,12})\(|^\{'")


def format_of(path: Path) -> Format:
    with path.open("rb") as file:
        head = file.read(9)
    if head.startswith(b"\x93NUMPY"):
        return "npy"
    if head.startswith((b"PK\3\4", b"PK\5\6")):
        return "npz"
    return "safetensors" if head.endswith(b"\0\0\0{") else "text"


def read(path: Path, stack: ExitStack) -> dict[str, Array]:
    """Reads a file's arrays by name. They can be read until the stack is closed."""
    match format_of(path):
        case "npy":
            return binary.read_npy(path)
        case "npz":
            return binary.read_npz(path, stack)
        case "safetensors":
            return binary.read_safetensors(path, stack)
        case "text":
            return _read_text(_text(path))


def _text(path: Path) -> str:
    if (size := path.stat().st_size) > MAX_TEXT_BYTES:
        raise Unreadable(
            f"it has {size:,} bytes, over the limit of {MAX_TEXT_BYTES >> 20} MiB for text; use numpy.save"
        )
    data = path.read_bytes()
    if re.match(rb"\x80[\2-\5]", data):
        raise Unreadable("it is a pickle, which is never loaded; save it as .npz or safetensors")
    try:
        text = decode(data)
    except NotText as error:
        # Text in another encoding may hold outputs, so it must not be passed over as a picture is.
        if _BINARY.search(data):
            raise NotAnOutput("it is not .npy, .npz, safetensors or text") from None
        raise Unreadable(str(error)) from None
    if not text.strip():
        raise NotAnOutput("it is empty")
    if len(text) > MAX_TEXT_VALUES and any(islice(_TOKEN.finditer(text), MAX_TEXT_VALUES, None)):
        raise Unreadable(f"it is over the limit of {MAX_TEXT_VALUES:,} values for text; use numpy.save")
    return text


def _read_text(text: str) -> dict[str, Array]:
    document = _AROUND_JSON.sub(lambda found: "\n" * found[0].count("\n"), text)  # keeps line numbers
    if document.lstrip().startswith(("{", "[")):
        try:
            return documents.read_json(document)
        except ValueError as error:
            if _JSON_OBJECT.match(document):
                reason = error if isinstance(error, json.JSONDecodeError) else "an integer is too long"
                raise Unreadable(f"it is not valid JSON: {reason}") from None
    if not re.search(r"\d|\b(?:nan|inf|true|false)\b|\[\]", text, re.I):
        raise NotAnOutput("it holds no numbers")
    try:
        return prints.read_printed(text) if _is_printed(text) else tables.read_csv(_FENCE.sub("", text))
    except BadInput as error:
        raise Unreadable(error) from None


def _is_printed(text: str) -> bool:
    text = _COMMENT.sub("", text)
    if prints.ARRAY.search(text) or prints.find_tail(text) or _PRINTED_SCALAR.search(text):
        return True
    # A table's title may read `Seed: 3` too, but its rows do not.
    return 2 * len(prints.LABELLED_NUMBER.findall(text)) >= len(re.findall(r"^[^\d\n]*+\d", text, re.M)) > 0
