"""Builds' outputs as temporary files. Small ones are kept in the database; large ones are fetched anew."""

import fcntl
import io
import json
import os
import shutil
import tempfile
import time
import zipfile
from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from bot.jenkins import artifacts
from bot.service.checks.archived import files
from bot.service.runtime.context import Bot
from bot.store.archives import ArchivedBuild

Files = dict[str, Path]

MOST_BYTES = 4 << 30  # of one build
MOST_KEPT_BYTES = 8 << 20  # likewise
_NAMES = "names"
_PREFIX = "mxnet-bot-outputs-"
_LOCKED_WITHIN = 60  # seconds after a folder is made


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Makes a temporary folder, after removing those that a killed process left behind."""
    for old in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if old.stat().st_mtime < time.time() - _LOCKED_WITHIN:
                with _locked(old):
                    shutil.rmtree(old)
    with tempfile.TemporaryDirectory(prefix=_PREFIX) as name, _locked(Path(name)):
        yield Path(name)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Locks a folder, or raises `OSError` if a living process has locked it."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


class Downloads:
    """The files of builds, in one folder. They are numbered, so no name that a build chose becomes a path."""

    def __init__(self, bot: Bot, folder: Path) -> None:
        self._bot = bot
        self._paths = (folder / str(number) for number in count())
        self._known: dict[ArchivedBuild, Files] = {}

    def of(self, build: ArchivedBuild, globs: Sequence[str], each_glob: bool = False) -> Files:
        """Returns a build's outputs as temporary files, from the database or Jenkins. Stores small ones."""
        if build not in self._known:
            data = files.recall(self._bot, build)
            self._known[build] = self._unpack(data) if data else self._download(build, globs, each_glob)
        return self._known[build]

    def some_of(self, build: ArchivedBuild, globs: Sequence[str], wanted: Set[str]) -> Files:
        """Returns the wanted outputs that a build has. If there are any, it fetches all, as `of` does."""
        if build not in self._known and not files.recall(self._bot, build):
            with files.tracking_absence(self._bot, build):
                if wanted.isdisjoint(files.matching(self._bot, build, globs, each_glob=False)):
                    return {}
                self._known[build] = self._fetch(build, globs, each_glob=False)
        return {name: path for name, path in self.of(build, globs).items() if name in wanted}

    def discard(self, build: ArchivedBuild) -> None:
        """Deletes a build's temporary files."""
        for path in self._known.pop(build, {}).values():
            path.unlink()

    def _download(self, build: ArchivedBuild, globs: Sequence[str], each_glob: bool) -> Files:
        """Fetches a build's outputs, and keeps track of whether they are missing."""
        with files.tracking_absence(self._bot, build):
            return self._fetch(build, globs, each_glob)

    def _fetch(self, build: ArchivedBuild, globs: Sequence[str], each_glob: bool) -> Files:
        """Downloads a build's outputs, and keeps them in the database if they are small."""
        found = {}
        size = 0
        limit = f"{MOST_BYTES >> 30} GiB"
        for name in files.matching(self._bot, build, globs, each_glob):
            room = MOST_BYTES - size
            chunks = artifacts.read_file(self._bot.jenkins, build.key.path, build.number, name, room, limit)
            found[name] = self._write(chunks)
            size += found[name].stat().st_size
        if size <= MOST_KEPT_BYTES:
            files.keep(self._bot, build, _pack(found))
        return found

    def _unpack(self, data: bytes) -> Files:
        """Writes the files of an archive from the database to disk, and returns their paths by name."""
        with zipfile.ZipFile(io.BytesIO(data)) as packed:
            names = json.loads(packed.read(_NAMES))
            return {name: self._write([packed.read(str(at))]) for at, name in enumerate(names)}

    def _write(self, chunks: Iterable[bytes]) -> Path:
        """Writes the chunks to a new file, and returns its path."""
        path = next(self._paths)
        with path.open("wb") as file:
            file.writelines(chunks)
        return path


def _pack(found: Files) -> bytes:
    """Packs the files and their names into one archive for the database."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as packed:
        packed.writestr(_NAMES, json.dumps(list(found)))
        for at, path in enumerate(found.values()):
            packed.writestr(str(at), path.read_bytes())
    return buffer.getvalue()
