"""REST routes for commits, comparisons, branches, contents, trees and blobs."""

from bot.sandbox.github.call import Call, check_diff, error, found, repository_routes
from bot.sandbox.github.git import Commit, below, children, diff, merge_base, oldest_first
from bot.sandbox.github.git_shapes import GitShapes
from bot.sandbox.github.state import Repository
from bot.sandbox.wire import Response, json_response

MAX_COMPARED_COMMITS = 250
MAX_COMPARED_FILES = 300
MAX_DIRECTORY = 1000
MAX_TREE = 100_000
MAX_FILE = 100 * 1024 * 1024
RELATIONS = {(False, False): "identical", (True, False): "ahead", (False, True): "behind"}

on = repository_routes.on


def _shapes(call: Call, repository: Repository) -> GitShapes:
    call.needs(repository, "read", "contents")
    return GitShapes(call.github.shapes, repository)


def _commit(repository: Repository, ref: str) -> Commit:
    if commit := repository.git.resolve(ref):
        return commit
    raise error(422, f"No commit found for SHA: {ref}")


def _raw(call: Call, data: bytes) -> Response | None:
    if len(data) > MAX_FILE:
        raise error(403, "This API returns blobs up to 100 MB in size.", errors=[{"code": "too_large"}])
    if ".raw" in call.request.headers.get("accept", ""):
        return Response(200, data, {"Content-Type": "application/vnd.github.raw"})
    return None


def _touches(commit: Commit, path: str) -> bool:
    """As in `git log -- path`, a merge that took one side's version does not count."""
    parents = [parent.files for parent in commit.parents] or [{}]
    own = (commit.files.get(path), below(commit.files, path))
    return all(own != (files.get(path), below(files, path)) for files in parents)


@on("GET", "/commits")
def commits(call: Call, repository: Repository) -> Response:
    shapes = _shapes(call, repository)
    path = call.query.get("path", "").strip("/")
    tip = found(repository.git.resolve(call.query.get("sha", repository.default_branch)))
    history = [commit for commit in oldest_first(tip.ancestry()) if not path or _touches(commit, path)]
    return call.listing(history[::-1], shapes.commit)


@on("GET", "/commits/([^/]+)/pulls")
def pulls_of_commit(call: Call, repository: Repository, ref: str) -> Response:
    """Only merged ones: open pull requests here come from forks, which GitHub is not known to search."""
    call.needs(repository, "read", "pull_requests")
    commit = _commit(repository, ref)
    merged = [(pull, *pull.ends()) for pull in repository.pulls.values() if pull.merge_commit]
    brought = [
        p
        for p, base, head in merged
        if commit.sha in (p.merge_commit, *p.rebased) or commit in head.ancestry() - base.ancestry()
    ]
    return call.listing(brought, call.github.shapes.listed_pull)


@on("GET", r"/compare/(.+?)\.\.\.(.+)")
def compare(call: Call, repository: Repository, base_ref: str, head_ref: str) -> Response:
    shapes = _shapes(call, repository)
    git = repository.git
    base = found(git.resolve(base_ref))
    head = found(git.resolve(head_ref))
    if (common := merge_base(base, head)) is None:
        raise error(404, f"No common ancestor between {base_ref} and {head_ref}.")
    check_diff(repository)
    ahead = oldest_first(head.ancestry() - base.ancestry())
    behind = base.ancestry() - head.ancestry()
    paged = "per_page" in call.query or call.query.get("page", "1") != "1"
    shown, headers = call.page(ahead) if paged else (ahead[-MAX_COMPARED_COMMITS:], {})
    page = f"{shapes.web}/compare/{base.sha}...{head.sha}"
    comparison = {
        "url": f"{shapes.api}/compare/{base_ref}...{head_ref}",
        "html_url": page,
        "permalink_url": page,
        "diff_url": f"{page}.diff",
        "patch_url": f"{page}.patch",
        "base_commit": shapes.commit(base),
        "merge_base_commit": shapes.commit(common),
        "status": RELATIONS.get((bool(ahead), bool(behind)), "diverged"),
        "ahead_by": len(ahead),
        "behind_by": len(behind),
        "total_commits": len(ahead),
        "commits": [shapes.commit(commit) for commit in shown],
    }
    if call.query.get("page", "1") == "1":
        comparison["files"] = [shapes.change(c, head.sha) for c in diff(common, head)[:MAX_COMPARED_FILES]]
    return json_response(comparison, headers=headers)


@on("GET", "/branches/(.+)")
def branch(call: Call, repository: Repository, name: str) -> Response:
    shapes = _shapes(call, repository)
    git = repository.git
    if name not in git.branches:
        raise error(404, "Branch not found")
    url = f"{shapes.api}/branches/{name}"
    protection = repository.protections.get(name)
    checks = protection.checks if protection else {}
    required = {
        "enforcement_level": "non_admins" if checks else "off",
        "contexts": list(checks),
        "checks": [{"context": context, "app_id": app} for context, app in checks.items()],
    }
    return json_response(
        {
            "name": name,
            "commit": shapes.commit(git.commits[git.branches[name]]),
            "protected": protection is not None or bool(repository.rulesets.get(name)),
            "protection": {"enabled": protection is not None, "required_status_checks": required},
            "protection_url": f"{url}/protection",
            "_links": {"self": url, "html": f"{shapes.web}/tree/{name}"},
        }
    )


@on("GET", "/contents(/.*)?")
def contents(call: Call, repository: Repository, path: str) -> Response:
    shapes = _shapes(call, repository)
    ref = call.query.get("ref", repository.default_branch)
    if (commit := repository.git.resolve(ref)) is None:
        raise error(404, f"No commit found for the ref {ref}")
    path = path.strip("/")
    if (entry := commit.files.get(path)) is not None:
        raw = _raw(call, entry) if isinstance(entry, bytes) else None
        return raw or json_response(shapes.content(path, entry, ref))
    listing = list(found(children(below(commit.files, path)) or None).items())[:MAX_DIRECTORY]
    return json_response([shapes.listed(f"{path}/{name}".lstrip("/"), child, ref) for name, child in listing])


@on("GET", "/git/trees/(.+)")
def tree(call: Call, repository: Repository, name: str) -> Response:
    shapes = _shapes(call, repository)
    git = repository.git
    ref, _, directory = name.partition(":")
    root = git.trees[ref] if ref in git.trees else found(git.resolve(ref)).files
    files = found(below(root, directory) or None) if directory else root
    entries = list(shapes.tree(files, recursive="recursive" in call.query))
    sha = git.tree_id(files)
    listing = {"tree": entries[:MAX_TREE], "truncated": len(entries) > MAX_TREE}
    return json_response({"sha": sha, "url": f"{shapes.api}/git/trees/{sha}", **listing})


@on("GET", "/git/blobs/([^/]+)")
def blob(call: Call, repository: Repository, sha: str) -> Response:
    shapes = _shapes(call, repository)
    data = found(repository.git.blobs.get(sha))
    return _raw(call, data) or json_response(shapes.blob(sha, data))
