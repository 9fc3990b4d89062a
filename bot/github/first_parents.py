"""Reading a base branch's line of commits, and the pull request that brought each."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from bot.github import shapes
from bot.github.http import Query
from bot.github.repository import GitHubRepository
from bot.github.shapes import Json
from bot.model.breakages import BranchCommit
from bot.text import plain

MOST_COMMITS = 500  # that are listed at a time, and that are kept
USUAL_MOVE = 20  # commits; a page of that many covers it


def first_parents(
    repository: GitHubRepository, branch: str, known: Sequence[BranchCommit]
) -> list[BranchCommit]:
    """Returns the branch's first parents, oldest first. It reads only as far as one that is known."""
    places = {each.commit: place for place, each in enumerate(known)}
    query: Query = {"sha": branch, "per_page": USUAL_MOVE if known else 100}
    listed: dict[str, BranchCommit] = {}
    line: list[BranchCommit] = []  # newest first
    wanted = ""  # the commit that comes next in it
    # The list goes by date, and has the commits of merged branches in between.
    for each in islice(repository.each("/commits", _commit, query), MOST_COMMITS):
        listed[each.commit] = each
        if not line:
            wanted = each.commit  # the tip
        while wanted in listed and wanted not in places:
            line.append(listed[wanted])
            wanted = line[-1].parent
        if wanted in places:
            return [*known[: places[wanted] + 1], *reversed(line)][-MOST_COMMITS:]
    return line[::-1]


def with_pull(repository: GitHubRepository, branch: str, commit: BranchCommit) -> BranchCommit:
    """Adds the pull request that brought a commit to the branch, whether by merge, squash or rebase."""

    def parse(pull: Json) -> BranchCommit | None:
        found = shapes.pull_request(pull)
        if not found.merged or branch not in (found.base, found.layer_below):
            return None
        return replace(commit, pull=found.number, title=found.title, author=found.author)

    pulls = repository.each(f"/commits/{commit.commit}/pulls", parse, {})
    return next(filter(None, pulls), replace(commit, pull=0))


def _commit(listed: Json) -> BranchCommit:
    parents = [shapes.commit(each["sha"]) for each in listed["parents"]]
    details = listed["commit"]
    author = (listed.get("author") or {}).get("login") or (details.get("author") or {}).get("name")
    return BranchCommit(
        commit=shapes.commit(listed["sha"]),
        parent=parents[0] if parents else "",
        title=plain(shapes.text(details["message"]).partition("\n")[0], 256),
        author=plain(author or "", 100),
        made_at=shapes.seconds(details["committer"]["date"]),
        is_merge=len(parents) > 1,
    )
