"""Which changes may have caused a failure of a base branch, the likeliest first."""

import re
from collections.abc import Sequence
from itertools import groupby

from bot.core.blame.confirming import may_be_one_agent
from bot.core.blame.line import ChangedPaths, Line
from bot.core.blame.ranges import Builds, Streak
from bot.core.blame.symptoms import Symptom, has_failed, has_related_path, is_alike, named_paths, symptoms
from bot.model.breakages import BranchCommit, Suspect
from bot.model.history import RecordedBuild

MOST_RANKED = 30  # each costs a request to GitHub


def suspects(
    streak: Streak, builds: Builds, line: Line, changed: ChangedPaths
) -> tuple[tuple[Suspect, ...], bool]:
    """Returns the changes in a failure's range, ranked, and whether there may be others."""
    if streak.passed_before is None:
        return (), True
    if streak.passed_after and streak.passed_after.base_commit == streak.failed[-1].base_commit:
        return (), False  # no commit repaired it, so none broke it
    commits = line.between(streak.passed_before.base_commit, streak.first_bad)
    looked_up = [each for each in commits if each.pull is not None and each.parent]
    ranked = _ranked(looked_up, streak, builds, changed)
    last_red = streak.newest.base_commit
    left = [each for each in ranked if not _is_reverted(each, line.between(each.commits[-1], last_red))]
    has_unknown_commits = len(looked_up) < len(commits)
    revert_did_not_help = len(left) < len(ranked)
    may_be_others = (
        has_unknown_commits
        or revert_did_not_help
        or streak.is_relapse
        or may_be_one_agent(streak.failed, streak.other_causes)
        or _began_earlier(streak, streak.passed_before, builds, line)
        or (len(left) == 1 and _may_be_an_outage(streak, left[0]))
    )
    return tuple(left), may_be_others


def _ranked(
    commits: Sequence[BranchCommit], streak: Streak, builds: Builds, changed: ChangedPaths
) -> list[Suspect]:
    """Returns a suspect for each change in these commits: the likeliest first, and of equals the newest."""
    changes = [list(change) for _, change in groupby(commits, lambda each: each.pull or each.commit)]
    hints = {}
    for place, change in enumerate(reversed(changes)):
        paths: frozenset[str] = frozenset()
        if place < MOST_RANKED:
            paths = changed(change[0].parent, change[-1].commit) or frozenset()
        suspect = _suspect(change, streak, builds, paths)
        hints[suspect] = _hints_against(suspect, streak.symptom, paths)
    return sorted(hints, key=lambda suspect: hints[suspect], reverse=True)


def _began_earlier(streak: Streak, good: RecordedBuild, builds: Builds, line: Line) -> bool:
    """Whether an unrelated pull request has since failed alike on a commit from before the range.

    A new version of a tool, or a server that is gone, fails there too. A known flake says nothing.
    """
    if streak.other_causes.chance:
        return False
    merged = {each.pull for each in line.between(good.base_commit, streak.first_bad)}
    return any(
        build.started_at > good.started_at
        and build.number not in merged
        and 0 <= line.place(build.base_commit) <= line.place(good.base_commit)
        and has_failed(build, streak.symptom)
        and is_alike(build, streak.newest, streak.symptom)
        for build in builds
    )


def _may_be_an_outage(streak: Streak, suspect: Suspect) -> bool:
    """Whether nothing but its time ties the failure to the suspect, or to any code at all."""
    is_in_the_code = streak.symptom.kind == "test" or streak.other_causes.is_compile_error
    return not (is_in_the_code or suspect.named_files or suspect.failed_url)


def _is_reverted(suspect: Suspect, later: Sequence[BranchCommit]) -> bool:
    """Whether one of the later commits has the title that git and GitHub give to a revert of it."""
    title = re.compile(rf'Revert "{re.escape(suspect.title)}(?: \(#\d+\))?"')
    return any(title.match(each.title) for each in later)


def _suspect(
    change: Sequence[BranchCommit], streak: Streak, builds: Builds, paths: frozenset[str]
) -> Suspect:
    """Describes the commits of one pull request, or one that was pushed directly."""
    tip = change[-1]
    last = next((build for build in reversed(builds) if tip.pull and build.number == tip.pull), None)
    failed_alike = last and streak.symptom in symptoms(last) and is_alike(last, streak.newest, streak.symptom)
    return Suspect(
        pull=tip.pull or 0,
        author=tip.author,
        title=tip.title,
        commits=tuple(each.commit for each in change),
        is_merge=tip.is_merge,
        named_files=tuple(named_paths(streak.newest, streak.symptom, paths)),
        failed_url=last.url if last and failed_alike else "",
    )


def _hints_against(suspect: Suspect, symptom: Symptom, paths: frozenset[str]) -> tuple[bool, ...]:
    """Returns the hints against a suspect, the weightiest first."""
    return bool(suspect.failed_url), bool(suspect.named_files), has_related_path(symptom, paths)
