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
        """From the merge base to the head. Where no dependency is among them, nothing else is called."""

    def url(self) -> str:
        """The base repository's address, against which relative submodule URLs resolve."""

    def commit(self, side: Side) -> str:
        """The full id."""

    def read(self, side: Side, path: str, limit: int) -> bytes | None:
        """None where no regular file is at that path. Raises `TooLarge` beyond `limit` bytes."""

    def pointer(self, side: Side, path: str) -> str | None:
        """The commit that the tree records for a submodule; None where no submodule is at that path."""

    def earlier_pointers(self, path: str) -> frozenset[str]:
        """The pointers that the path has had on the base branch, as far back as is cheap to look."""

    def earlier_versions(self, side: Side, path: str, limit: int) -> Iterator[tuple[str, bytes]]:
        """What the file held before each change on that side, the newest first, with a commit that has it.

        It ends where the file is absent or over `limit` bytes, or where the history is not at hand.
        """
