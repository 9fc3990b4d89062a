"""Reading a group of the merge queue as a pull request that is open while the group is queued."""

from contextlib import suppress
from dataclasses import replace

from sqlalchemy import Connection

from bot.core.track.merge_group import LONGEST_TIMEOUT, QueueFacts, end_of
from bot.github import merging, shapes
from bot.github.http import GitHubError
from bot.github.repository import GitHubRepository
from bot.model.checks import Acceptance
from bot.model.memory import Memory
from bot.model.pulls import UNKNOWN_COMMIT, MergeGroup, PullRequest, QueueEntry, queued_pull
from bot.service.checks.listing import CHECKS, CODECS
from bot.service.runtime.context import Bot
from bot.store import checks, merge_groups, pulls, work
from bot.store.turns import Stored


def read_merge_group(
    bot: Bot, stored: Stored, memory: Memory, may_lag: bool
) -> tuple[PullRequest, MergeGroup] | None:
    """Reads the group, and records a new one or a left-over branch.

    It returns None for a group that is long over when it is first seen.
    While GitHub's API `may_lag` behind its webhooks, a new group that it does not show raises `GitHubError`.
    """
    github = bot.repository(stored.project)
    branch = stored.records.queue_branch
    entries = merging.queue_entries(github)
    listed = next((each for each in entries if each.branch == branch), None)
    known = (memory.pull, memory.merge_group) if memory.pull and memory.merge_group else None
    earlier = memory.pull if known else None
    if listed:
        entry = listed
    elif earlier and earlier.head == UNKNOWN_COMMIT:
        return known
    elif earlier:
        entry = QueueEntry(branch, earlier.head, earlier.base, queued_pull(branch))
    elif may_lag:
        raise GitHubError("GitHub does not show this merge group", 404)
    else:
        return _gone_at_first_sight(bot, stored)
    own = github.pull(entry.number) if entry.number else None
    is_new = earlier is None or earlier.head != entry.head
    facts = _facts(bot, stored, entry, entries, own)
    end = end_of(facts, is_new)
    if end and listed:
        with bot.database.write() as connection:
            merge_groups.record_left_over(connection, stored.project.id, entry, bot.now())
    if is_new and not end:
        return _first_seen(bot, stored, entry, entries, own)
    was_followed = earlier is not None and earlier.is_open
    if is_new and not was_followed and _is_recent(stored, facts):
        # Jenkins may be building it. Nothing is known of how it went, so its end is not explained.
        return _as_ended(*_first_seen(bot, stored, entry, entries, own))
    if known is None:
        return None
    pull, group = known
    if end == "other" and pull.is_open and not is_new and _outlasted_timeout(github, entry, facts):
        end = "probably timed out"
    return replace(pull, is_open=end is None), replace(group, end=end)


def acceptances(bot: Bot, repository_id: int, group: MergeGroup) -> tuple[Acceptance, ...]:
    """Returns what has been accepted on the group's own pull request, and on those ahead of it."""
    found: list[Acceptance] = []
    with bot.database.read() as connection:
        for number in group.ahead:
            in_use = _acceptances_in_use(connection, repository_id, number)
            found += [replace(each, is_from_ahead=True) for each in in_use]
        if group.pull:
            found += pulls.memory_of(connection, repository_id, group.pull).acceptances
    return tuple(found)


def _acceptances_in_use(connection: Connection, repository_id: int, number: int) -> list[Acceptance]:
    """Returns a pull request's acceptances, without those of findings that were repaired since.

    One with a size stays, because it covers nothing behind. It only has the groups compared with each other.
    """
    made = pulls.memory_of(connection, repository_id, number).acceptances
    records = checks.load(connection, repository_id, number, CODECS) if made else {}
    identities = set()
    for check in CHECKS:
        record = records.get(check.name)
        if record and record.latest is not None:
            identities |= check.identities(record.latest)
    return [each for each in made if each.size or each.identity in identities]


def _facts(
    bot: Bot, stored: Stored, entry: QueueEntry, entries: list[QueueEntry], own: PullRequest | None
) -> QueueFacts:
    """Reads from GitHub and the database what tells whether the group is still queued."""
    github = bot.repository(stored.project)
    with bot.database.read() as connection:
        removal = merge_groups.removal_of(connection, stored.project.id, entry)
        was_left_over = merge_groups.is_left_over(connection, stored.project.id, entry)
    is_listed = entry in entries and not was_left_over
    age = merging.commit_age(github, entry.head)
    rivals = [each for each in entries if entry.number and each.number == entry.number and each != entry]
    rival_ages = [merging.commit_age(github, rival.head) for rival in rivals]
    return QueueFacts(
        has_branch=is_listed,
        # The branch outlives the merge for a moment, in which the group would seem to change nothing.
        is_merged=is_listed and merging.is_merged(github, entry),
        pull_is_closed=own is not None and not own.is_open,
        made_at=age.made_at if age else None,
        age=age.seconds if age else 0,
        is_replaced=age is not None and any(other.made_at > age.made_at for other in rival_ages if other),
        removal=removal,
    )


def _is_recent(stored: Stored, facts: QueueFacts) -> bool:
    """Whether the group was made in the bot's time, and no longer ago than a queue can wait for builds."""
    is_in_the_bots_time = facts.made_at is not None and facts.made_at > stored.records.installation.since
    return is_in_the_bots_time and facts.age <= LONGEST_TIMEOUT


def _outlasted_timeout(github: GitHubRepository, entry: QueueEntry, facts: QueueFacts) -> bool:
    """Whether the group is older than its queue's timeout, and GitHub gave no other reason for its end."""
    if facts.was_removed:
        return False
    with suppress(GitHubError):
        timeout = merging.branch_rules(github, entry.base).queue_timeout
        return timeout is not None and facts.age >= timeout
    return False


def _gone_at_first_sight(bot: Bot, stored: Stored) -> tuple[PullRequest, MergeGroup] | None:
    """Describes a group of which only the branch's name is left, so that its builds are stopped."""
    entry = shapes.queue_entry(stored.records.queue_branch, UNKNOWN_COMMIT)
    if entry is None:
        return None
    return _as_ended(*_first_seen(bot, stored, entry, [], None))


def _as_ended(pull: PullRequest, group: MergeGroup) -> tuple[PullRequest, MergeGroup]:
    """Returns the group as one that has left the queue for an unknown reason."""
    return replace(pull, is_open=False), replace(group, end="other")


def _first_seen(
    bot: Bot, stored: Stored, entry: QueueEntry, entries: list[QueueEntry], own: PullRequest | None
) -> tuple[PullRequest, MergeGroup]:
    """Describes a new merge group as a pull request, and puts its number on its pull request's timeline."""
    now = bot.now()
    ahead = merging.entries_ahead(bot.repository(stored.project), entry, entries)
    if own:
        with bot.database.write() as connection:
            work.lock_several(connection)
            merge_groups.record_newest(connection, stored.project.id, own, stored.number)
            merge_groups.show_number(connection, stored.project.id, own.number, stored.number, now)
    pull = PullRequest(
        number=stored.number,
        title=f"Merge queue: #{own.number} {own.title}" if own else entry.branch,
        author=own.author if own else "",
        head=entry.head,
        base=entry.base,
        is_open=True,
        draft=False,
        created_at=now,
        updated_at=now,
        url=own.url if own else "",
    )
    return pull, MergeGroup(entry.number, tuple(sorted(each.number for each in ahead if each.number)))
