"""A source as one check sees it: nothing read twice, within limits, and with the operator's exceptions."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import islice

from bot.dependencies import urls
from bot.dependencies.readers.documents import Unreadable
from bot.dependencies.report import Finding
from bot.dependencies.source import ChangedFile, Side, Source, TooLarge
from bot.settings.globs import matches_loosely
from bot.settings.schema import DependencySettings
from bot.text import plain

_MEGABYTE = 2**20
_MOST_MEGABYTES = 128  # in one check
_MOST_EARLIER_VERSIONS = 10  # of one file
_MOST_EARLIER_READS = 100  # in one check; on GitHub each costs two requests
_NAME_AFFIX = re.compile(r"^incubator-|[-.](c|cpp|cxx|js)$")


class Project:
    def __init__(self, source: Source, settings: DependencySettings) -> None:
        self.source = source
        self.settings = settings
        self._contents: dict[tuple[str, str], bytes | None] = {}
        self._pointers: dict[tuple[str, str], str | None] = {}
        self._bytes_read = 0
        self._earlier_reads = 0

    @cached_property
    def url(self) -> str:
        return self.source.url()

    @cached_property
    def names(self) -> set[str]:
        """Returns what the project calls itself. Without a remote it has no name: a folder's says little."""
        name = urls.identity(self.url).rpartition("/")[2]
        return {name, _NAME_AFFIX.sub("", name)} if urls.https_url(self.url) else set()

    def read(self, side: Side, path: str, megabytes: int = 1) -> bytes | None:
        key = (self.source.commit(side), path)
        if key not in self._contents:
            if self._bytes_read > _MOST_MEGABYTES * _MEGABYTE:
                raise Unreadable(f"the changed manifests are larger than {_MOST_MEGABYTES} MB together")
            try:
                self._contents[key] = self.source.read(side, path, megabytes * _MEGABYTE)
            except TooLarge as error:
                raise Unreadable(f"it is larger than {megabytes} MB") from error
            self._bytes_read += len(self._contents[key] or b"")
        return self._contents[key]

    def earlier_versions(self, side: Side, path: str, megabytes: int) -> Iterator[tuple[str, bytes]]:
        """Yields a file's last few versions before that side, the newest first, each with its commit."""
        most = min(_MOST_EARLIER_VERSIONS, _MOST_EARLIER_READS - self._earlier_reads)
        for commit, content in islice(self.source.earlier_versions(side, path, megabytes * _MEGABYTE), most):
            self._earlier_reads += 1
            self._bytes_read += len(content)
            yield commit, content

    def pointer(self, side: Side, path: str) -> str | None:
        key = (self.source.commit(side), path)
        if key not in self._pointers:
            self._pointers[key] = self.source.pointer(side, path)
        return self._pointers[key]

    def ignores_path(self, path: str) -> bool:
        return matches_loosely(path, self.settings.ignore_paths)

    def ignores_name(self, name: str) -> bool:
        return any(fnmatchcase(_fold(name), _fold(pattern)) for pattern in self.settings.ignore_names)


def _fold(name: str) -> str:
    return name.lower().replace("_", "-")


def unreadable(file: ChangedFile, reason: str) -> Finding:
    return Finding(file.path, file.path, "", file.blob, "unknown", "file", plain(reason), "unreadable")
