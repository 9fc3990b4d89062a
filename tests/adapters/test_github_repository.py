"""The typed reads and writes of one repository, against the stand-in."""

from contextlib import closing

import pytest

from bot.clock import ManualClock
from bot.github import first_parents, merging, shapes
from bot.github.history import find_merge_base
from bot.github.http import GitHubError, GitHubHttp
from bot.github.repository import GitHubRepository
from bot.model.pulls import BranchRules, QueueEntry, RequiredCheck
from bot.sandbox.github import Requirements
from bot.sandbox.wire import json_response
from bot.settings.schema import GitHubSettings


@pytest.fixture
def github(world):
    return world.github


@pytest.fixture
def repo(world):
    return world.repo


@pytest.fixture
def adapter(github):
    """Its clock is not GitHub's."""
    settings = GitHubSettings(api_url=github.url, token=github.token, webhook_secret="unused")
    with closing(GitHubHttp(settings, ManualClock(5))) as http:
        yield GitHubRepository(http, "org/project")


def test_a_pull_request_is_dated_by_the_answer_that_showed_it(world, github, repo, adapter):
    pull, opened = github.open_pull(repo), int(world.clock.now)
    seen = []
    for later in (10, 20):  # the second answers are 304s
        world.clock.now = opened + later + 0.9
        seen += [adapter.pull(1), *adapter.open_pulls(), *adapter.recent_pulls(0)]
    assert [each.seen_at - opened for each in seen] == [10, 10, 10, 20, 20, 20] and len(set(seen)) == 1
    assert shapes.pull_request(github.shapes.pull(pull)).seen_at == opened
    github.fail("GET", "/pulls/1", json_response(github.shapes.pull(pull), headers={"Date": "soon"}))
    assert adapter.pull(1).seen_at == 0


@pytest.mark.parametrize("reaction", ["+1", "confused"])
def test_only_its_own_reaction_counts(github, repo, adapter, reaction):
    comment = github.comment(github.open_pull(repo), "author", "hello")
    assert not adapter.has_reacted(comment.id, github.bot.id)
    adapter.react(comment.id, reaction)
    assert adapter.has_reacted(comment.id, github.bot.id)
    assert not adapter.has_reacted(comment.id, comment.user.id)
    github.delete_comment(comment)
    assert not adapter.has_reacted(comment.id, github.bot.id)


def grow(github, repo, tip, commits):
    for _ in range(commits):
        tip = github.commit(repo, {}, parents=[tip])
    return tip


def test_a_merge_base_is_found_far_back_and_through_merges(github, repo, adapter):
    fork = grow(github, repo, "master", 120)
    merged = grow(github, repo, fork, 130)
    head = github.commit(repo, {}, parents=[grow(github, repo, fork, 2), merged])
    side = grow(github, repo, fork, 1)
    repo.git.branches["master"] = tip = github.commit(
        repo, {}, parents=[grow(github, repo, merged, 150), side]
    )
    assert find_merge_base(adapter, "master", head) == (merged, tip)
    assert find_merge_base(adapter, "master", fork) == (fork, tip)


def test_two_merge_bases_are_not_guessed_between(github, repo, adapter):
    sides = [grow(github, repo, "master", 1) for _ in range(2)]
    with pytest.raises(GitHubError, match="no single merge base"):
        find_merge_base(adapter, *(github.commit(repo, {}, parents=sides) for _ in range(2)))


def test_a_proxys_404_is_no_absence(github, repo, adapter):
    assert adapter.pull(1) is None
    github.fail("GET", "/pulls/1", 404)
    with pytest.raises(GitHubError, match="not as its API"):
        adapter.pull(1)


@pytest.mark.parametrize("name", ["C++ API", "area/io", "why?", "100%25 #1", "\N{BUG} bug"])
def test_labels_of_any_name_on_pull_requests_and_issues(github, repo, adapter, name):
    github.create_label(repo, "gone").archived_at = 1
    for issue in (github.open_pull(repo), github.open_issue(repo)):
        adapter.add_labels(issue.number, [name, "kept"])
        assert adapter.labels_on(issue.number) == adapter.labels() == [name, "kept"]
        for _ in range(2):
            adapter.remove_label(issue.number, name)
        assert github.labels(issue) == ["kept"]
    assert adapter.pull(1).labels == ("kept",)


def test_a_label_write_that_did_not_happen_is_an_error(github, repo, adapter):
    github.add_label(github.open_pull(repo), "bug")
    for status in (200, 404):
        github.fail("DELETE", "", json_response({"message": "Not Found"}, status))
        with pytest.raises(GitHubError):
            adapter.remove_label(1, "bug")
    github.fail("POST", "", json_response([]))
    with pytest.raises(GitHubError):
        adapter.add_labels(1, ["new"])
    with pytest.raises(GitHubError, match="no address"):
        adapter.remove_label(1, ".")


def test_reviews_keep_their_commit_and_a_dismissed_one_its_place(github, repo, adapter):
    pull = github.open_pull(repo)
    first, review = pull.head, github.review(pull, "one", None, "approved")
    github.push(pull)
    github.review(pull, "two", "No", "changes_requested")
    github.dismiss_review(pull, review)
    assert [(each.author, each.state, each.commit) for each in adapter.review_states(1)] == [
        ("one", "dismissed", first),
        ("two", "changes_requested", pull.head),
    ]


def test_only_a_merged_pull_request_of_their_own_counts(github, repo, adapter):
    github.merge(github.open_pull(repo, "Veteran", body="Fixes it"))
    github.close(github.open_pull(repo, "newcomer"))
    assert adapter.has_merged_pull("veteran") and not adapter.has_merged_pull("newcomer")
    assert [(adapter.pull(n).merged, adapter.pull(n).body) for n in (1, 2)] == [
        (True, "Fixes it"),
        (False, ""),
    ]


def test_who_posted_a_status(github, repo, adapter):
    head = github.open_pull(repo).head
    for by, is_person in (("jenkins[bot]", False), ("committer", True)):
        github.set_status(repo, head, "CI", "success", by=by)
        github.set_status(repo, head, "other", "pending", by="somebody")
        status, poster = adapter.status_poster(head, "ci")
        assert (status.state, poster.login, poster.is_person) == ("success", by, is_person)
    assert adapter.status_poster(head, "absent") is None


def test_the_merge_queue_and_what_it_merged(github, repo, adapter, monkeypatch):
    pulls = [github.open_pull(repo, base="release/1") for _ in range(3)]
    old, groups = pulls[0].base_sha, [github.enqueue(pull) for pull in pulls]
    assert [group.parent for group in groups] == [old, groups[0].head, groups[1].head]
    assert merging.queue_entries(adapter) == [
        QueueEntry(group.branch, group.head, "release/1", group.pull.number) for group in groups
    ]
    github.dequeue(pulls[1])
    assert github.group_of(pulls[2]).parent == groups[0].head
    tip = github.merge_group(pulls[2])
    line = first_parents.first_parents(adapter, "release/1", [])
    assert [each.commit for each in line[-3::2]] == [old, tip]
    assert [first_parents.with_pull(adapter, "release/1", each).pull for each in line[-3:]] == [0, 1, 3]
    assert merging.queue_entries(adapter) == []


def test_required_checks_come_from_protection_and_rulesets(github, repo, adapter):
    assert merging.branch_rules(adapter, "master") == BranchRules((), False, True)
    repo.protections["master"] = Requirements({"lint": -1, "unit": 7})
    repo.rulesets["master"] = [Requirements({"lint": None, "gpu": 8}), Requirements(merge_queue=True)]
    checks = RequiredCheck("lint"), RequiredCheck("unit", 7), RequiredCheck("gpu", 8)
    assert merging.branch_rules(adapter, "master") == BranchRules(checks, True, True, queue_timeout=3600)
    github.fail("GET", "/rules/", json_response({"message": "Forbidden"}, 403))
    assert merging.branch_rules(adapter, "master") == BranchRules(checks[:2], False, False)
