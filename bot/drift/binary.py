"""Reading .npy, .npz and safetensors. Headers are checked against the bytes present; nothing is unpickled."""

import io
import itertools
import json
import math
import shutil
import tempfile
import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

import ml_dtypes
import numpy as np
from numpy.lib import format as npy
from safetensors import SafetensorError, safe_open

from bot.drift.arrays import TEXT, Array, Opening, Take, Unreadable, Values, by_name, taking_from
from bot.drift.limits import MAX_INDEX_BYTES, MAX_INFLATED_BYTES
from bot.text import Quoted, plain

PIECE_BYTES = 4 * 2**20  # how much of an array is copied into memory at a time

_NPY_HEADER_BYTES = 10_016  # numpy's own limit, and what precedes the header
_MAX_ITEM_BYTES = 2**16
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError)
_SAFETENSORS_TYPES: dict[str, Any] = {
    "BOOL": "?",
    "BF16": ml_dtypes.bfloat16,
    "C64": "<c8",
    **{f"F{bits}": f"<f{bits // 8}" for bits in (16, 32, 64)},
    **{f"{kind}{bits}": f"<{kind.lower()}{bits // 8}" for kind in "IU" for bits in (8, 16, 32, 64)},
}


@dataclass(frozen=True)
class _Header:
    shape: tuple[int, ...]
    fortran: bool
    dtype: np.dtype[Any]
    length: int

    def array(self, by_row: Opening, as_stored: Opening) -> Array:
        name = TEXT if self.dtype.kind in "US" else self.dtype.name
        if not self.fortran or sum(length > 1 for length in self.shape) < 2:
            return Array(name, self.shape, self.dtype.itemsize, as_stored)
        is_large = math.prod(self.shape) * self.dtype.itemsize > PIECE_BYTES
        return Array(name, self.shape, self.dtype.itemsize, by_row, by_column=as_stored if is_large else None)


def read_npy(path: Path) -> dict[str, Array]:
    """Returns the file's one array, which numpy maps into memory when it is read."""
    with path.open("rb") as file:
        header = _checked_header(file, path.stat().st_size)

    def by_row() -> AbstractContextManager[Take]:
        return nullcontext(_in_row_order(_mapped(path)))

    def as_stored() -> AbstractContextManager[Take]:
        take = taking_from([_mapped(path).ravel("K")])
        return nullcontext(lambda count: _comparable(take(count)))

    return {"": header.array(by_row, as_stored)}


def read_npz(path: Path, stack: ExitStack) -> dict[str, Array]:
    """Opens an .npz file. Its arrays can be read until the stack is closed."""
    with _zip_errors():
        archive = stack.enter_context(zipfile.ZipFile(stack.enter_context(_SmallReads(io.FileIO(path)))))
    members = by_name(
        (member.filename.removesuffix(".npy"), member)
        for member in archive.infolist()
        if member.file_size or not member.filename.endswith("/")
    )
    packed = [member for member in members.values() if member.compress_type != zipfile.ZIP_STORED]
    if any(member.compress_type != zipfile.ZIP_DEFLATED for member in packed):
        # zipfile unpacks the other kinds without a bound on memory.
        raise Unreadable("it is compressed in a way that numpy does not write; use numpy.savez_compressed")
    if (size := sum(member.file_size for member in packed)) > MAX_INFLATED_BYTES:
        raise Unreadable(
            f"it unpacks to {size:,} bytes, over the limit of {MAX_INFLATED_BYTES >> 30} GiB; use numpy.savez"
        )
    if any(member.filename.endswith(".pkl") for member in members.values()):
        raise Unreadable("it holds a pickle, which is never loaded; save it as .npz or safetensors")
    arrays = {}
    for name, member in members.items():
        try:
            arrays[name] = _member(archive, member)
        except Unreadable as error:
            raise Unreadable(Quoted(plain(name, 80)), ": ", error) from None
    return arrays


def _member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Array:
    """Returns an array of an archive. It is streamed, since numpy would unpack all of it into memory."""
    with _open_member(archive, member) as stream:
        header = _checked_header(stream, member.file_size)

    @contextmanager
    def by_row() -> Iterator[Take]:
        with tempfile.NamedTemporaryFile() as unpacked:
            with _open_member(archive, member) as stream:
                shutil.copyfileobj(stream, unpacked)
            unpacked.flush()
            yield _in_row_order(_mapped(Path(unpacked.name)))

    @contextmanager
    def as_stored() -> Iterator[Take]:
        with _open_member(archive, member) as stream:
            stream.read(header.length)
            yield partial(_take, stream, header.dtype)

    return header.array(by_row, as_stored)


def read_safetensors(path: Path, stack: ExitStack) -> dict[str, Array]:
    """Returns a file's tensors. They can be read until the stack is closed."""
    with path.open("rb") as file:
        length = int.from_bytes(file.read(8), "little")
        if length > MAX_INDEX_BYTES:
            raise Unreadable(
                f"its header claims {length:,} bytes, over the limit of {MAX_INDEX_BYTES >> 20} MiB"
            )
        try:
            tensors = stack.enter_context(safe_open(path, framework="numpy"))
            json.loads(file.read(length), object_pairs_hook=by_name)  # the library allows a repeated name
        except (SafetensorError, ValueError) as error:
            raise Unreadable("it is damaged or cut short: ", Quoted(plain(str(error)))) from None
    return by_name((name, _tensor(tensors, name)) for name in tensors.offset_keys())


def _tensor(tensors: Any, name: str) -> Array:
    view = tensors.get_slice(name)
    if view.get_dtype() not in _SAFETENSORS_TYPES:
        raise Unreadable(
            Quoted(plain(name, 80)), f" has the type {view.get_dtype()}; save it as F16 or wider"
        )
    dtype = np.dtype(_SAFETENSORS_TYPES[view.get_dtype()])
    shape = _shape(view.get_shape())

    def opened() -> AbstractContextManager[Take]:
        pieces = (view[box] if box else tensors.get_tensor(name) for box in _boxes(shape, dtype.itemsize))
        return nullcontext(taking_from(_comparable(piece.reshape(-1)) for piece in pieces))

    return Array(dtype.name, shape, dtype.itemsize, opened)


def _mapped(path: Path) -> Values:
    try:
        return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))
    except (ValueError, TypeError, OverflowError) as error:
        raise Unreadable("it is damaged: ", Quoted(plain(str(error)))) from None


def _in_row_order(values: Values) -> Take:
    # A piece is first copied as it lies, so that the file is read in long runs.
    pieces = (values[box].copy("K").ravel() for box in _boxes(values.shape, values.itemsize))
    return taking_from(map(_comparable, pieces))


def _boxes(shape: tuple[int, ...], itemsize: int) -> Iterator[tuple[slice, ...]]:
    """Cuts an array into pieces that follow each other in row order. A small array has one, with no cut."""
    most = max(1, PIECE_BYTES // itemsize)
    if math.prod(shape) <= most:
        yield ()
        return
    axis = next(axis for axis in range(len(shape)) if math.prod(shape[axis + 1 :]) <= most)
    step = most // math.prod(shape[axis + 1 :])
    for outer in itertools.product(*map(range, shape[:axis])):
        for start in range(0, shape[axis], step):
            yield *(slice(at, at + 1) for at in outer), slice(start, min(start + step, shape[axis]))


def _checked_header(stream: IO[bytes], file_size: int) -> _Header:
    head = io.BytesIO(stream.read(_NPY_HEADER_BYTES))
    shape, fortran, dtype = _npy_header(head)
    claimed = math.prod(shape) * dtype.itemsize
    present = file_size - head.tell()
    if claimed > present:
        raise Unreadable(f"it is cut short: its header claims {claimed:,} bytes, and {present:,} follow")
    if claimed < present:
        raise Unreadable(f"{present - claimed:,} bytes follow the array; use numpy.savez for several arrays")
    return _Header(shape, fortran, dtype, head.tell())


def _npy_header(head: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    try:
        major, _ = npy.read_magic(head)
        read = npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0
        shape, fortran, dtype = read(head)
    except (
        ValueError,
        TypeError,
        LookupError,
        SyntaxError,
        RecursionError,
        MemoryError,
        tokenize.TokenError,
    ):
        raise Unreadable("it has no valid .npy header") from None
    if dtype.hasobject:
        raise Unreadable("it holds Python objects as a pickle, which is never loaded; save plain numbers")
    if dtype.kind == "V" and not dtype.names:
        raise Unreadable(
            f"its header gives no type, only {dtype.str[1:]}, as for bfloat16; use safetensors or float32"
        )
    widest = {"b": 1, "i": 8, "u": 8, "f": 8, "c": 16, "U": _MAX_ITEM_BYTES, "S": _MAX_ITEM_BYTES}
    if not 0 < dtype.itemsize <= widest.get(dtype.kind, 0):
        raise Unreadable(
            "the type ", Quoted(plain(str(dtype), 80)), " cannot be compared; save plain numbers"
        )
    return _shape(shape), fortran, dtype


def _shape(lengths: Any) -> tuple[int, ...]:
    if len(lengths) > 32 or not all(0 <= length < 2**53 for length in lengths):
        raise Unreadable("its header gives an impossible shape")
    return tuple(map(int, lengths))


def _take(stream: IO[bytes], dtype: np.dtype[Any], count: int) -> Values:
    data = stream.read(count * dtype.itemsize)
    if len(data) != count * dtype.itemsize:
        raise Unreadable("it is cut short")
    return _comparable(np.frombuffer(data, dtype))


def _comparable(values: Values) -> Values:
    """Returns the values in a type and byte order that numpy computes in quickly and safely."""
    dtype = values.dtype
    if dtype.kind == "b":
        return values.view(np.uint8).astype(bool)  # any byte but 0 is true
    if dtype.kind == "U" and values.view(f"{dtype.str[0]}u4").max(initial=0) > 0x10FFFF:
        raise Unreadable("its text is not Unicode")
    if dtype.type in (np.float16, ml_dtypes.bfloat16):
        return values.astype(np.float32)
    return values.astype(dtype.newbyteorder("="), copy=False)


@contextmanager
def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
    with _zip_errors(), archive.open(member) as stream:
        yield stream


@contextmanager
def _zip_errors() -> Iterator[None]:
    try:
        yield
    except _ZIP_ERRORS as error:
        raise Unreadable("the archive is damaged or cut short: ", Quoted(plain(str(error)))) from None


class _SmallReads(io.BufferedReader):
    """Stops zipfile from loading a directory of whatever size an archive claims."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is not None and size > MAX_INDEX_BYTES:
            raise Unreadable(f"its list of members is over the limit of {MAX_INDEX_BYTES >> 20} MiB")
        return super().read(size)
