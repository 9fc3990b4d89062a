"""Which way a submodule moved: by ancestry, then version tags, then dates."""

from dataclasses import replace
from datetime import UTC, datetime

from bot.dependencies import versions
from bot.dependencies.history import Commit, Distance
from bot.dependencies.report import Finding

_MOST_TAGS = 20


def judge(move: Finding, old: Commit, new: Commit, distance: Distance | None) -> Finding | None:
    """Returns `move` with its verdict, or None if the code is the same.

    No `distance` links two repositories.
    """
    if old.tree == new.tree:
        return None
    old_tag, new_tag, tag_order = _compare_tags(old, new)
    move = replace(move, old_tag=old_tag, new_tag=new_tag, off_branch=not new.published)
    if distance:
        move = replace(move, gained=distance.gained, lost=distance.lost, lost_commits=distance.lost_commits)
        if not distance.lost:
            return replace(move, verdict="upgrade", evidence="the old commit is an ancestor of the new one")
        if not distance.gained:
            return replace(move, verdict="downgrade", evidence="the new commit is an ancestor of the old one")
    if tag_order:
        relation = "lower" if tag_order > 0 else "higher"
        evidence = f"the histories diverge, and tag {new_tag} is a {relation} version than {old_tag}"
        return replace(move, verdict="downgrade" if tag_order > 0 else "upgrade", evidence=evidence)
    if old.committed == new.committed:
        return replace(move, problem="unordered", evidence="the histories diverge and the dates are the same")
    older = new.committed < old.committed
    evidence = (
        f"the histories diverge, and the new commit ({_date(new)}) is "
        f"{'older' if older else 'newer'} than the old one ({_date(old)})"
    )
    return replace(move, verdict="downgrade" if older else "upgrade", evidence=evidence, probable=True)


def _compare_tags(old: Commit, new: Commit) -> tuple[str, str, int | None]:
    """Returns the highest pair of tags from one series, and their order."""
    old_tags = _version_tags(old)
    new_tags = _version_tags(new)
    for old_tag in old_tags:
        for new_tag in new_tags:
            if order := versions.compare(old_tag, new_tag):
                return old_tag, new_tag, order
    return next(iter(old_tags), ""), next(iter(new_tags), ""), None


def _version_tags(commit: Commit) -> list[str]:
    tags = [tag for tag in commit.tags[:_MOST_TAGS] if versions.is_release_tag(tag)]
    return sorted(tags, key=versions.sort_key("generic"), reverse=True)


def _date(commit: Commit) -> str:
    return datetime.fromtimestamp(commit.committed, UTC).strftime("%Y-%m-%d %H:%M")
