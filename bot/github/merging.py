"""What stands between a pull request and its base branch."""

from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote

from bot.github import shapes
from bot.github.http import GitHubError
from bot.github.repository import GitHubRepository, unless_absent
from bot.github.shapes import Json
from bot.github.source import RangeSource
from bot.model.pulls import BranchRules, QueueEntry, RequiredCheck


def queue_entries(repository: GitHubRepository) -> list[QueueEntry]:
    """Lists the merge queue's branches for every base branch, in no particular order."""

    def parse(ref: Json) -> QueueEntry | None:
        return shapes.queue_entry(ref["ref"], ref["object"]["sha"])

    listed = repository.each(f"/git/matching-refs/heads/{shapes.QUEUE_PREFIX}", parse, {}, remember=True)
    return [entry for entry in listed if entry]


class CommitAge(NamedTuple):
    made_at: float  # on GitHub's clock
    seconds: float


def commit_age(repository: GitHubRepository, commit: str) -> CommitAge | None:
    """Reads when a commit was made and how long ago that is, both by GitHub's own times.

    Returns None if GitHub does not show the commit.
    """

    def parse(commits: list[Json]) -> float:
        return shapes.seconds(commits[0]["commit"]["committer"]["date"])

    # This list leaves out the changed files, which the commit's own route would have to work out.
    path = f"{repository.path}/commits"
    query = {"sha": commit, "per_page": "1"}
    page = unless_absent(lambda: repository.http.page(repository.name, path, parse, query))
    return CommitAge(page.value, page.date - page.value) if page else None


def entries_ahead(
    repository: GitHubRepository, entry: QueueEntry, entries: list[QueueEntry]
) -> list[QueueEntry]:
    """Returns the entries whose commits this one contains.

    The history decides, because GitHub does not promise what a branch's name means.
    """
    others = [other for other in entries if other.base == entry.base and other.branch != entry.branch]
    commits = RangeSource(repository, entry.base, entry.head).commits() if others else ()
    if commits is None:
        return [
            other
            for other in others
            if RangeSource(repository, other.head, entry.head).commit("merge_base") == other.head
            if not is_merged(repository, other)
        ]
    return [other for other in others if other.head.startswith(commits)]


def is_merged(repository: GitHubRepository, entry: QueueEntry) -> bool:
    """Whether its base branch has its commit. False if GitHub cannot say."""
    path = f"/compare/{entry.head}...{quote(entry.base)}"
    with suppress(GitHubError):
        return entry.head == repository.get(path, lambda it: shapes.commit(it["merge_base_commit"]["sha"]))
    return False


def branch_rules(repository: GitHubRepository, branch: str) -> BranchRules:
    """Reads a branch's protection and its rulesets. Neither needs the Administration permission."""
    protected = repository.get(f"/branches/{quote(branch)}", _protection_checks)
    is_complete = protected is not None
    try:
        rules = list(repository.each(f"/rules/branches/{quote(branch)}", _rule, {}))
    except GitHubError as error:
        if not error.is_refusal:
            raise
        rules = []
        is_complete = is_complete and error.status == 404  # a server that has no rulesets
    checks = [*(protected or ()), *(check for rule in rules for check in rule.checks)]
    has_queue = any(rule.has_merge_queue for rule in rules)
    timeout = min((rule.queue_timeout for rule in rules if rule.queue_timeout), default=None)
    return BranchRules(tuple(dict.fromkeys(checks)), has_queue, is_complete, timeout)


def _protection_checks(branch: Json) -> list[RequiredCheck] | None:
    """Returns the required checks, or None if the branch is protected and GitHub does not say how."""
    if not (protection := branch.get("protection")):
        return None if branch.get("protected") else []
    required = protection.get("required_status_checks") or {}
    if required.get("enforcement_level") == "off":
        return []
    checks = required.get("checks") or [{"context": context} for context in required.get("contexts") or ()]
    return [_required(check["context"], check.get("app_id")) for check in checks]


def _rule(rule: Json) -> BranchRules:
    parameters = rule.get("parameters") or {}
    checks = parameters.get("required_status_checks") or ()
    minutes = parameters.get("check_response_timeout_minutes")
    return BranchRules(
        checks=tuple(_required(check["context"], check.get("integration_id")) for check in checks),
        has_merge_queue=rule["type"] == "merge_queue",
        is_complete=True,
        queue_timeout=60 * shapes.whole(minutes) if minutes else None,
    )


def _required(context: object, app_id: int | None) -> RequiredCheck:
    return RequiredCheck(shapes.text(context), app_id if app_id and app_id > 0 else None)  # -1 is any App
