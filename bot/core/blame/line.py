"""A base branch's commits in order, which says what lies between two builds."""

from collections.abc import Callable, Sequence

from bot.model.breakages import BranchCommit

# Gives the paths that a commit changes since it left another, or None where that is unknown.
ChangedPaths = Callable[[str, str], frozenset[str] | None]


class Line:
    """The first parents of a branch's tip. What a force push has removed is not among them."""

    def __init__(self, commits: Sequence[BranchCommit]) -> None:
        self._commits = commits
        self._places = {each.commit: place for place, each in enumerate(commits)}

    def __contains__(self, commit: str) -> bool:
        return commit in self._places

    def place(self, commit: str) -> int:
        """Returns a number that is greater for later commits, and -1 for one that is not on the line."""
        return self._places.get(commit, -1)

    def between(self, good: str, bad: str) -> Sequence[BranchCommit]:
        """Returns the commits after `good` up to `bad`, oldest first. There are none if either is unknown."""
        return self._commits[self.place(good) + 1 : self.place(bad) + 1] if good in self else ()
