"""What the rules for a broken base need from GitHub. Each thing is asked for once, and only when needed."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile

from bot.github.first_parents import first_parents, with_pull
from bot.github.http import GitHubError
from bot.github.repository import GitHubRepository
from bot.github.source import RangeSource
from bot.model.breakages import BranchCommit, Comparison


class BranchReader:
    """Reads one base branch. Where GitHub refuses, the answer is unknown.

    Any other error is raised, unless it `tolerates_errors`, so that an alert is delayed no longer.
    """

    def __init__(
        self, repository: GitHubRepository, branch: str, known: Iterable[Comparison], tolerates_errors: bool
    ) -> None:
        self._repository = repository
        self._branch = branch
        self._known = {(each.old, each.new): each for each in known}
        self._tolerates_errors = tolerates_errors
        self.used: dict[tuple[str, str], Comparison] = {}  # the comparisons that were asked for
        self.has_failed = False  # it has tolerated an error, and asks for no more pull requests or paths

    @contextmanager
    def _asking(self) -> Iterator[None]:
        """Ends the block quietly if GitHub refuses, or if it fails and errors are tolerated."""
        try:
            yield
        except GitHubError as error:
            if not (error.is_refusal or self._tolerates_errors):
                raise
            self.has_failed = not error.is_refusal

    def commits(self, known: Sequence[BranchCommit], built: Sequence[str]) -> list[BranchCommit]:
        """Returns the branch's first parents. If GitHub does not list them, the built ones stand in."""
        with self._asking():
            return first_parents(self._repository, self._branch, [each for each in known if each.is_listed])
        old = {each.commit for each in known}
        fresh = list(takewhile(lambda commit: commit not in old, reversed(built)))
        return [*known, *map(BranchCommit, dict.fromkeys(reversed(fresh)))]

    def with_pulls(self, commits: Sequence[BranchCommit], wanted: set[str]) -> list[BranchCommit]:
        """Adds their pull requests to the wanted commits."""
        found = list(commits)
        with self._asking():
            for place, commit in enumerate(commits):
                is_unknown = commit.pull is None and commit.is_listed
                if is_unknown and commit.commit in wanted and not self.has_failed:
                    found[place] = with_pull(self._repository, self._branch, commit)
        return found

    def changed_paths(self, old: str, new: str) -> frozenset[str] | None:
        """Returns the paths that `new` changes since it left `old`, or None unless one request shows all."""
        if (old, new) not in self._known:
            paths = None if self.has_failed else self._compare(old, new)
            if self.has_failed:
                return None
            self._known[old, new] = Comparison(old, new, paths)
        self.used[old, new] = self._known[old, new]
        paths = self._known[old, new].paths
        return None if paths is None else frozenset(paths)

    def _compare(self, old: str, new: str) -> tuple[str, ...] | None:
        """Asks GitHub which paths differ between two commits. Returns None if it gives no list."""
        with self._asking():
            if (files := RangeSource(self._repository, old, new).listed_files()) is not None:
                return tuple(path for file in files for path in file.paths)
        return None
