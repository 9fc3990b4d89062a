"""How the engine reads a project. A source's own failures pass through the engine to its caller."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, Protocol

Side = Literal["merge_base", "base", "head"]


class TooLarge(Exception):
    """A file is over the limit that it was asked for with."""


@dataclass(frozen=True)
class ChangedFile:
    path: str
    status: Literal["added", "removed", "modified"] = "modified"
    old_path: str | None = None  # of a renamed file, which counts as modified
    maybe_submodule: bool = False  # a hint, which `Source.pointer` confirms
    blob: str = ""  # the id of the new content, if known: it limits the acceptance of an unreadable file

    @property
    def paths(self) -> tuple[str, ...]:
        """Returns its path, and its former one if it was renamed."""
        return (self.path, self.old_path) if self.old_path else (self.path,)


@dataclass(frozen=True)
class Changes:
    files: tuple[ChangedFile, ...]
    truncated: bool = False


class Source(Protocol):
    def changes(self) -> Changes:
        """Returns the files that differ between the merge base and the head.

        Where no dependency is among them, nothing else is called.
        """

    def url(self) -> str:
        """Returns the base repository's address, against which relative submodule URLs resolve."""

    def commit(self, side: Side) -> str:
        """Returns the full id of that side's commit."""

    def read(self, side: Side, path: str, limit: int) -> bytes | None:
        """Returns a file's content, or None if it is no regular file. Raises `TooLarge` beyond `limit`."""

    def pointer(self, side: Side, path: str) -> str | None:
        """Returns the commit that the tree records for a submodule, or None if none is at that path."""

    def earlier_pointers(self, path: str) -> frozenset[str]:
        """Returns the pointers that the path has had on the base branch, as far back as is cheap to look."""

    def earlier_versions(self, side: Side, path: str, limit: int) -> Iterator[tuple[str, bytes]]:
        """Yields what the file had before each change on that side, newest first, with a commit that has it.

        It ends where the file is absent or over `limit` bytes, or where the history is not at hand.
        """
