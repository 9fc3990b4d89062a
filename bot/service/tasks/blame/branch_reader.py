"""What the rules for a broken base need from GitHub. Each thing is asked for once, and only when needed."""

from collections.abc import Iterable, Sequence

from bot.github.first_parents import first_parents, with_pull
from bot.github.http import GitHubError
from bot.github.repository import GitHubRepository
from bot.github.source import RangeSource
from bot.model.breakages import BranchCommit, Comparison


class BranchReader:
    """Reads one base branch. Where GitHub refuses, the answer is unknown; any other error is raised."""

    def __init__(self, repository: GitHubRepository, branch: str, known: Iterable[Comparison]) -> None:
        self._repository = repository
        self._branch = branch
        self._known = {(each.old, each.new): each for each in known}
        self.used: dict[tuple[str, str], Comparison] = {}

    def commits(self, known: Sequence[BranchCommit], built: Iterable[str]) -> list[BranchCommit]:
        """Returns the branch's first parents. If GitHub refuses, those that were built stand in."""
        try:
            return first_parents(self._repository, self._branch, [each for each in known if each.made_at])
        except GitHubError as error:
            if not error.is_refusal:
                raise
        listed = {each.commit for each in known}
        return [*known, *(BranchCommit(commit) for commit in dict.fromkeys(built) if commit not in listed)]

    def with_pulls(self, commits: Sequence[BranchCommit], wanted: set[str]) -> list[BranchCommit]:
        """Adds their pull requests to the wanted commits."""
        found = list(commits)
        try:
            for place, commit in enumerate(commits):
                if commit.commit in wanted and commit.pull is None and commit.parent:
                    found[place] = with_pull(self._repository, self._branch, commit)
        except GitHubError as error:
            if not error.is_refusal:
                raise
        return found

    def changed_paths(self, old: str, new: str) -> frozenset[str] | None:
        """Returns the paths that `new` changes since it left `old`, or None unless one request shows all."""
        if (old, new) not in self._known:
            self._known[old, new] = Comparison(old, new, self._compare(old, new))
        self.used[old, new] = self._known[old, new]
        paths = self._known[old, new].paths
        return None if paths is None else frozenset(paths)

    def _compare(self, old: str, new: str) -> tuple[str, ...] | None:
        try:
            files = RangeSource(self._repository, old, new).listed_files()
        except GitHubError as error:
            if not error.is_refusal:
                raise
            return None
        if files is None:
            return None
        return tuple(path for file in files for path in (file.path, file.old_path) if path)
