"""A pull request, or a branch's move, as the checks read it: without a clone."""

import base64
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple
from urllib.parse import quote

from bot.dependencies.source import ChangedFile, Changes, Side, TooLarge
from bot.github import shapes
from bot.github.history import find_merge_base
from bot.github.http import GitHubError, RateLimited, parsing_response
from bot.github.repository import GitHubRepository, unless_absent
from bot.github.shapes import Json
from bot.model.checks import BaseMove
from bot.model.pulls import PullRequest

MOST_LISTED_FILES = 3000
MOST_COMPARED_FILES = 300
MOST_COMPARED_COMMITS = 100
EARLIER_POINTERS = 10  # each costs a request
_SUBMODULE = "160000"


@dataclass(frozen=True)
class _Comparison:
    merge_base: str
    base: str
    files: tuple[ChangedFile, ...] | None  # None where GitHub cannot list them all
    commits: tuple[str, ...] | None = None  # likewise: those that the head has and the base lacks


class _TreeEntry(NamedTuple):
    mode: str
    blob: str


class _Tree(NamedTuple):
    entries: dict[str, _TreeEntry]  # by path, without directories
    truncated: bool


class RangeSource:
    """Reads what `head` would bring to `base`, which may be a branch."""

    def __init__(self, repository: GitHubRepository, base: str, head: str) -> None:
        self._repository = repository
        self._base = base
        self._head = head

    def changes(self) -> Changes:
        files = self._comparison.files
        return self._tree_changes() if files is None else Changes(files)

    def listed_files(self) -> tuple[ChangedFile, ...] | None:
        """Returns the changed files, or None unless a single request shows them all."""
        return self._listing.files if self._listing else None

    def commits(self) -> tuple[str, ...] | None:
        return self._comparison.commits

    def url(self) -> str:
        return self._repository.get(
            "", lambda found: shapes.text(found.get("clone_url") or found["html_url"])
        )

    def commit(self, side: Side) -> str:
        if side == "head":
            return self._head
        return self._comparison.base if side == "base" else self._comparison.merge_base

    def read(self, side: Side, path: str, limit: int) -> bytes | None:
        return self._read(self.commit(side), path, limit)

    def earlier_versions(self, side: Side, path: str, limit: int) -> Iterator[tuple[str, bytes]]:
        commit: str | None = self.commit(side)
        while commit and (commit := self._before_last_change(commit, path)):
            try:
                content = self._read(commit, path, limit)
            except TooLarge:
                return
            if content is None:
                return
            yield commit, content

    def _before_last_change(self, tip: str, path: str) -> str | None:
        """Returns the first parent of the last commit that changed the path."""

        def parents(commits: list[Json]) -> list[str]:
            return _commit_ids(commits[0]["parents"]) if commits else []

        query = {"sha": tip, "path": path, "per_page": "1"}
        found = unless_absent(lambda: self._repository.get("/commits", parents, query))
        return found[0] if found else None

    def _read(self, commit: str, path: str, limit: int) -> bytes | None:
        entry = self._entry(commit, path)
        with parsing_response():
            if entry is None or entry["type"] != "file":
                return None
            if entry["size"] > limit:
                raise TooLarge(path)
            if entry.get("encoding") == "base64":
                return base64.b64decode(entry["content"])
            # The content of a file over 1 MB is left out.
            return self._repository.get(
                f"/git/blobs/{entry['sha']}", lambda blob: base64.b64decode(blob["content"])
            )

    def pointer(self, side: Side, path: str) -> str | None:
        return self._pointer(self.commit(side), path)

    def earlier_pointers(self, path: str) -> frozenset[str]:
        query = {"sha": self.commit("base"), "path": path, "per_page": str(EARLIER_POINTERS)}
        commits = unless_absent(lambda: self._repository.get("/commits", _commit_ids, query)) or []
        return frozenset(
            filter(None, (self._pointer(commit, path) for commit in commits[1:EARLIER_POINTERS]))
        )

    @cached_property
    def _comparison(self) -> _Comparison:
        if self._listing:
            return self._listing
        merge_base, tip = find_merge_base(self._repository, self._base, self._head)
        return _Comparison(merge_base, tip, files=None)

    @cached_property
    def _listing(self) -> _Comparison | None:
        """GitHub's own comparison, or None if it cannot produce one."""

        def parse(found: Json) -> _Comparison:
            merge_base = shapes.commit(found["merge_base_commit"]["sha"])
            tip = shapes.commit(found["base_commit"]["sha"])
            files = tuple(map(_changed_file, found.get("files") or ()))
            is_whole = found.get("files") is not None and len(files) < MOST_COMPARED_FILES
            commits = tuple(commit[:12] for commit in _commit_ids(found.get("commits") or []))
            all_commits = commits if len(commits) == found.get("total_commits") else None
            return _Comparison(merge_base, tip, files if is_whole else None, all_commits)

        try:
            return self._repository.get(
                f"/compare/{quote(self._base)}...{self._head}", parse, {"per_page": MOST_COMPARED_COMMITS}
            )
        except GitHubError as error:
            if not _may_be_the_diffs_fault(error):
                raise
        return None

    def _entry(self, commit: str, path: str) -> Json | None:
        """Returns what GitHub says of a path, or None if it is absent or a directory."""
        found = unless_absent(
            lambda: self._repository.get(f"/contents/{quote(path)}", lambda it: it, {"ref": commit})
        )
        return found if isinstance(found, dict) else None

    def _pointer(self, commit: str, path: str) -> str | None:
        entry = self._entry(commit, path)
        return entry.get("sha") if entry and entry.get("type") == "submodule" else None

    def _tree_changes(self) -> Changes:
        """Works out the changed files from the whole trees of the merge base and the head."""
        old = self._tree(self.commit("merge_base"))
        new = self._tree(self._head)
        files = []
        for path, entry in old.entries.items():
            if path not in new.entries:
                files.append(ChangedFile(path, "removed", None, entry.mode == _SUBMODULE))
        for path, entry in new.entries.items():
            if path not in old.entries:
                files.append(ChangedFile(path, "added", None, entry.mode == _SUBMODULE, entry.blob))
            elif entry != old.entries[path]:
                files.append(ChangedFile(path, "modified", None, entry.mode == _SUBMODULE, entry.blob))
        truncated = old.truncated or new.truncated or len(files) >= MOST_LISTED_FILES
        return Changes(tuple(files[:MOST_LISTED_FILES]), truncated)

    def _tree(self, commit: str) -> _Tree:
        def parse(found: Json) -> _Tree:
            files = (entry for entry in found["tree"] if entry["type"] != "tree")
            entries = {file["path"]: _TreeEntry(file["mode"], file["sha"]) for file in files}
            return _Tree(entries, found["truncated"])

        return self._repository.get(f"/git/trees/{commit}", parse, {"recursive": 1})


class TipsSource(RangeSource):
    """Reads what a branch's move changed, even if the old tip is no ancestor of the new one."""

    @cached_property
    def _comparison(self) -> _Comparison:
        found = self._listing
        if found and found.merge_base == self._base:
            return found
        return _Comparison(self._base, self._base, files=None)


class PullSource(RangeSource):
    """Reads what a pull request changes against its base's present tip.

    GitHub's own list of its files may rest on an older tip, so that list is the last resort.
    """

    def __init__(self, repository: GitHubRepository, pull: PullRequest) -> None:
        super().__init__(repository, pull.base, pull.head)
        self._number = pull.number
        self._is_layer = bool(pull.layer_below)

    def changes(self) -> Changes:
        def parse(entry: Json) -> tuple[ChangedFile, bool]:
            ref = re.search(r"[?&]ref=([0-9a-f]{40,64})$", entry.get("contents_url") or "")
            return _changed_file(entry), bool(ref and ref[1] != self._head and entry["status"] != "removed")

        compared = super().changes()
        if not compared.truncated or len(compared.files) >= MOST_LISTED_FILES:
            return compared
        if self._is_layer:  # GitHub's list leaves out what the layers below it change
            return compared
        files = self._repository.each(f"/pulls/{self._number}/files", parse, {})
        try:
            listed = list(islice(files, MOST_LISTED_FILES))
        except GitHubError as error:
            if not _may_be_the_diffs_fault(error):
                raise
            return compared
        # The list is that of whatever the head is now, which may not be the head that was asked about.
        if not listed or any(of_another_head for _, of_another_head in listed):
            return compared
        return Changes(tuple(file for file, _ in listed), truncated=len(listed) >= MOST_LISTED_FILES)


def base_move(repository: GitHubRepository, old: str, new: str) -> BaseMove:
    """Reads which paths and commits a branch's move brought. Either is None if it is not known in full."""
    source = RangeSource(repository, old, new)
    files = unless_absent(source.listed_files)
    if files is None or source.commit("merge_base") != old:
        return BaseMove(None, None)
    commits = source.commits()
    paths = {path for file in files for path in file.paths}
    return BaseMove(frozenset(paths), None if commits is None else frozenset(commits))


def branch_tip(repository: GitHubRepository, branch: str) -> str | None:
    """Returns the branch's commit, or None if there is no such branch. An unchanged answer costs no quota."""

    def parse(found: Json) -> str:
        return shapes.commit(found["commit"]["sha"])

    path = f"/branches/{quote(branch)}"
    page = unless_absent(lambda: repository.http.page(repository.name, repository.path + path, parse, {}))
    return page.value if page else None


def pull_that_changed(repository: GitHubRepository, tip: str, path: str) -> int | None:
    """Returns the merged pull request behind the last change to that path, if there was one."""

    def merged(pulls: list[Json]) -> list[int]:
        return [shapes.whole(pull["number"], 31) for pull in pulls if pull.get("merged_at")]

    query = {"sha": tip, "path": path, "per_page": "1"}
    commits = unless_absent(lambda: repository.get("/commits", _commit_ids, query))
    commit = commits[0] if commits else tip
    numbers = unless_absent(lambda: repository.get(f"/commits/{commit}/pulls", merged))
    return numbers[0] if numbers else None


def _may_be_the_diffs_fault(error: GitHubError) -> bool:
    """Whether a hard diff can end in this error: a 422, a server error, a time-out or too large an answer."""
    return not isinstance(error, RateLimited) and (error.doubtful or error.status in (406, 422))


def _commit_ids(commits: list[Json]) -> list[str]:
    return [shapes.commit(each["sha"]) for each in commits]


def _changed_file(entry: Json) -> ChangedFile:
    status = entry["status"]
    is_new = status in ("added", "copied")
    old_path = entry.get("previous_filename")
    shows_submodule = "Subproject commit " in (entry.get("patch") or "")[:200]
    return ChangedFile(
        path=shapes.text(entry["filename"]),
        status="removed" if status == "removed" else "added" if is_new else "modified",
        old_path=shapes.text(old_path) if old_path and status == "renamed" else None,
        maybe_submodule=shows_submodule or _may_hide_a_submodule(entry),
        blob=entry.get("sha") or "",
    )


def _may_hide_a_submodule(entry: Json) -> bool:
    """Whether a changed path has no patch and no blob, which is how a large diff shows a moved submodule."""
    return "patch" not in entry and entry["status"] == "modified" and not entry.get("blob_url", True)
