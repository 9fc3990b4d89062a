"""Writing new files: all of them or none, and never over another."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from bot.setup.scaffold import File


def in_the_way(paths: Iterable[Path]) -> list[Path]:
    """Returns those of the paths that exist.

    A `.yml` counts for its `.yaml`, which would hide it or clash with it.
    """
    spellings = (
        spelling
        for path in paths
        for spelling in ((path, path.with_suffix(".yml")) if path.suffix == ".yaml" else (path,))
    )
    return [path for path in spellings if os.path.lexists(path)]


def write_all(files: Sequence[File]) -> None:
    written: list[Path] = []
    try:
        for file in files:
            file.path.parent.mkdir(parents=True, exist_ok=True)
            mode = 0o600 if file.secret else 0o666
            descriptor = os.open(file.path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
            written.append(file.path)
            with os.fdopen(descriptor, "w", encoding="utf-8", newline="\n") as stream:
                stream.write(file.text)
    except BaseException:
        for path in written:
            with suppress(OSError):
                path.unlink()
        raise
