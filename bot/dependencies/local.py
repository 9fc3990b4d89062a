"""A project read from a local repository, bare or not. Nothing is checked out."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bot.dependencies.git import Git, GitError
from bot.dependencies.source import ChangedFile, Changes, Side, TooLarge

_SUBMODULE = "160000"
_RAW_DIFF = ("--raw", "--no-abbrev", "--ignore-submodules=none")
_MOST_EARLIER_POINTERS = 200


class _Entry(NamedTuple):
    mode: str
    object_id: str


class LocalSource:
    """Raises `GitError` where the repository, a revision or their common history is not there."""

    def __init__(self, directory: Path, base: str, head: str, *, offline: bool = True) -> None:
        self._git = Git(directory, search_parents=True, network=not offline)
        self._directory = Path(self._git.run("rev-parse", "--absolute-git-dir").removesuffix("\n"))
        self._git = Git(self._directory, network=not offline)  # so that paths count from the top
        base_id = self._resolve(base)
        head_id = self._resolve(head)
        merge_base = self._git.attempt("merge-base", base_id, head_id)
        if not merge_base:
            raise GitError(
                f"{base} and {head} have no common history; in a shallow clone, run `git fetch --unshallow`"
            )
        self._commits: dict[Side, str] = {"merge_base": merge_base, "base": base_id, "head": head_id}
        self._entries: dict[tuple[str, str], _Entry] = {}

    def _resolve(self, revision: str) -> str:
        found = self._git.attempt("rev-parse", "--verify", "-q", "--end-of-options", f"{revision}^{{commit}}")
        if not found:
            raise GitError(f"{revision!r} is not a commit in this repository")
        return found

    def url(self) -> str:
        # In a fork's checkout, `upstream` is by custom the base repository.
        for remote in ("upstream", "origin"):
            if url := self._git.attempt("config", "--get", f"remote.{remote}.url"):
                return url
        return str(self._directory.parent if self._directory.name == ".git" else self._directory)

    def commit(self, side: Side) -> str:
        return self._commits[side]

    def changes(self) -> Changes:
        before = self._commits["merge_base"]
        after = self._commits["head"]
        diff = ("diff-tree", "-r", "-z", *_RAW_DIFF)
        try:
            listing = self._git.run(*diff, "-M", before, after)
        except GitError:  # a partial clone may lack a file's content, which only inexact renames need
            listing = self._git.run(*diff, "-M100%", before, after)
        fields = iter(listing.split("\0")[:-1])
        files = []
        for header in fields:
            old_mode, new_mode, old_id, new_id, letter = header[1:].split()
            old_path = next(fields)
            path = next(fields) if letter.startswith("R") else old_path
            self._entries[before, old_path] = _Entry(old_mode, old_id)
            self._entries[after, path] = _Entry(new_mode, new_id)
            files.append(
                ChangedFile(
                    path,
                    "added" if letter == "A" else "removed" if letter == "D" else "modified",
                    old_path if old_path != path else None,
                    _SUBMODULE in (old_mode, new_mode),
                    new_id,
                )
            )
        return Changes(tuple(files))

    def _entry(self, commit: str, path: str) -> _Entry:
        key = (commit, path)
        if key not in self._entries:
            self._entries[key] = _Entry("", "")
            for line in self._git.run("ls-tree", "-z", "--full-tree", commit, "--", path).split("\0"):
                header, _, found = line.partition("\t")
                if found == path:
                    mode, _, object_id = header.split()
                    self._entries[key] = _Entry(mode, object_id)
        return self._entries[key]

    def read(self, side: Side, path: str, limit: int) -> bytes | None:
        return self._read(self._commits[side], path, limit)

    def earlier_versions(self, side: Side, path: str, limit: int) -> Iterator[tuple[str, bytes]]:
        commit = self._commits[side]
        while True:
            try:
                last_change = self._git.run(
                    "rev-list", "-1", "--first-parent", "--parents", commit, "--", path
                )
                parents = last_change.split()[1:]
                content = self._read(parents[0], path, limit) if parents else None
            except (GitError, TooLarge):  # such as in a partial clone that cannot fetch
                return
            if content is None:
                return
            commit = parents[0]
            yield commit, content

    def _read(self, commit: str, path: str, limit: int) -> bytes | None:
        entry = self._entry(commit, path)
        if not entry.mode.startswith("100"):
            return None
        content = self._git.blob(entry.object_id, limit + 1)
        if len(content) > limit:
            raise TooLarge(path)
        return content

    def pointer(self, side: Side, path: str) -> str | None:
        entry = self._entry(self._commits[side], path)
        return entry.object_id if entry.mode == _SUBMODULE else None

    def earlier_pointers(self, path: str) -> frozenset[str]:
        walk = ("--first-parent", "-m", f"-n{_MOST_EARLIER_POINTERS}", "--format=", "--no-renames")
        log = self._git.attempt("log", *walk, *_RAW_DIFF, self._commits["base"], "--", path) or ""
        return frozenset(
            pointer for line in log.splitlines() if line.startswith(":") for pointer in line.split()[2:4]
        )
