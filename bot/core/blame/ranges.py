"""Finds between which commits each failure of a base branch began, and when it ended.

Every build probes a commit of the branch: its own, or the one that its pull request merged. Here are one
test's results in the order of those commits, with the branch's own builds in capitals:

    PASS  pass  fail  FAIL  fail  FAIL  pass  PASS
         |------------- a stretch -----------|
               |------ a streak ------|

A build of the branch is taken at its word, so its passes cut the history into *stretches*. Pull requests'
builds then narrow the range in which a streak began, confirm the streak, and can end it before the branch is
built again. They count only as far as the pull request is not itself the cause or the repair.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from bot.core.blame.bystanders import BystanderRule
from bot.core.blame.confirming import QUARANTINED_CHANCE, OtherCauses, is_confirmed
from bot.core.blame.line import ChangedPaths, Line
from bot.core.blame.sameness import compare_errors
from bot.core.blame.symptoms import (
    Symptom,
    error_in,
    has_failed,
    has_passed,
    is_alike,
    is_compile_error,
    symptoms,
)
from bot.model.breakages import BaseFailure
from bot.model.history import BASE, RecordedBuild, TestFailure

MOST_PASSES_WEIGHED = 10  # of those in a row; each costs requests to GitHub
MOST_MANNERS = 5  # of the newest builds of the branch, with which the others are compared

Builds = Sequence[RecordedBuild]


@dataclass(frozen=True)
class JobEvidence:
    """All that is known of one job on one base branch."""

    job: str
    builds: Builds  # of the branch and of its pull requests, oldest first
    witnesses: dict[str, list[TestFailure]] = field(default_factory=dict)  # by test: its failures by chance
    recent_builds: int = 0  # how many builds there were in the time of those
    has_several_agents: bool = False
    quarantined: frozenset[str] = frozenset()  # of the tests that fail on the branch


@dataclass(frozen=True)
class Streak:
    """The failures of one symptom between two passes. At least one is of a build of the branch."""

    symptom: Symptom
    newest: RecordedBuild  # of the branch
    failed: Builds  # those that failed alike, in the order of their commits
    other_causes: OtherCauses
    passed_before: RecordedBuild | None
    passed_after: RecordedBuild | None = None
    is_relapse: bool = False  # it was confirmed before, and only pull requests have passed since

    @property
    def first_bad(self) -> str:
        """Returns the first commit that is surely bad. A flaky test's first failure may have been chance."""
        if self.other_causes.chance and len(self.failed) > 1:
            return self.failed[1].base_commit
        return self.failed[0].base_commit

    @property
    def is_confirmed(self) -> bool:
        """Whether this job's builds alone confirm the failure."""
        return is_confirmed(self.failed, self.other_causes)


def streaks(
    evidence: JobEvidence, line: Line, changed: ChangedPaths, unsettled: Sequence[BaseFailure]
) -> Iterator[Streak]:
    """Yields the streaks that no build of the branch has ended, and those of the unsettled failures."""
    followed_ids = _build_ids(unsettled)
    builds = [build for build in evidence.builds if build.base_commit in line]
    builds.sort(key=lambda build: (line.place(build.base_commit), build.started_at))
    for symptom, newest in _symptoms_to_follow(builds, followed_ids).items():
        known = [each for each in unsettled if (each.kind, each.name) == symptom]
        search = _Search(evidence, line, changed, symptom, newest, builds, known)
        yield from search.streaks(followed_ids)


def _symptoms_to_follow(builds: Builds, followed_ids: Collection[int]) -> dict[Symptom, RecordedBuild]:
    """Returns the symptoms since the last green or in a followed build, each with its newest build."""
    of_branch = _of_branch(builds)
    last_green = max((place for place, build in enumerate(of_branch) if build.passed), default=-1)
    reds = [build for place, build in enumerate(of_branch) if place > last_green or build.id in followed_ids]
    return {symptom: build for build in reds for symptom in symptoms(build)}


def _of_branch(builds: Builds) -> list[RecordedBuild]:
    """Returns the branch's own builds among these."""
    return [build for build in builds if build.number == BASE]


def _build_ids(failures: Iterable[BaseFailure]) -> set[int]:
    """Returns the ids of the builds that show these failures."""
    return {probe.build_id for each in failures for probe in each.failed}


class _Search:
    """Finds the streaks of one symptom in one job. To fail and to pass are said of that symptom alone."""

    def __init__(
        self,
        evidence: JobEvidence,
        line: Line,
        changed: ChangedPaths,
        symptom: Symptom,
        newest: RecordedBuild,
        builds: Builds,
        known: Sequence[BaseFailure],
    ) -> None:
        self._evidence = evidence
        self._line = line
        self._changed = changed
        self._symptom = symptom
        self._is_compile_error = bool(newest.explanation and is_compile_error(symptom, newest.explanation))
        self._confirming_ids = _build_ids(each for each in known if each.confirmed)
        self._reopened_ids = _build_ids(each for each in known if each.was_reopened)
        self._failed_ids = {build.id for build in builds if has_failed(build, symptom)}
        self._red_for_other_reasons = [
            build for build in _of_branch(builds) if not self._failed(build) and symptoms(build)
        ]
        self._failed_or_passed = [
            build
            for build in builds
            if self._failed(build) or has_passed(build, symptom, self._is_compile_error)
        ]

    def _failed(self, build: RecordedBuild) -> bool:
        return build.id in self._failed_ids

    def streaks(self, followed_ids: Collection[int]) -> Iterator[Streak]:
        """Yields the streaks of the last stretch, and of each earlier one that has a followed build."""
        good = None
        stretch: list[RecordedBuild] = []
        heads_failed_earlier: set[str] = set()
        for build in self._failed_or_passed:
            if build.number != BASE or self._failed(build):
                stretch.append(build)
                continue
            if any(each.id in followed_ids for each in stretch):
                for streak in self._streaks_in(self._without_involved(stretch, heads_failed_earlier), good):
                    yield replace(streak, passed_after=build)
            heads_failed_earlier.update(each.head for each in stretch if self._failed(each))
            good = build
            stretch = []
        yield from self._streaks_in(self._without_involved(stretch, heads_failed_earlier), good)

    def _without_involved(self, stretch: Builds, heads_failed_earlier: Collection[str]) -> Builds:
        """Leaves out the builds whose pull request may itself have caused or repaired the failure."""
        reds = _of_branch(stretch)
        if not reds:
            return []
        bad_commits = {red.base_commit for red in reds}
        passes = [build for build in stretch if not self._failed(build)]
        repairing_heads = {build.head for build in passes if build.base_commit in bad_commits}

        def is_involved(build: RecordedBuild) -> bool:
            if not self._failed(build):
                return build.head in repairing_heads
            if build.head in heads_failed_earlier or self._was_merged_into(build, reds[0]):
                return True
            return not any(is_alike(build, red, self._symptom) for red in reds)

        return [build for build in stretch if build.number == BASE or not is_involved(build)]

    def _was_merged_into(self, build: RecordedBuild, red: RecordedBuild) -> bool:
        """Whether the red build of the branch has this build's pull request in it."""
        return any(each.pull == build.number for each in self._line.between(build.base_commit, red.head))

    def _streaks_in(self, stretch: Builds, good: RecordedBuild | None) -> Iterator[Streak]:
        """Yields the streaks of a stretch that follows the branch's pass `good`.

        There are several if pull requests' passes have ended one, and the branch has then failed again.
        """
        start = 0
        is_relapse = False
        while reds := _of_branch(stretch[start:]):
            red = reds[0]
            place = stretch.index(red)
            before = stretch[:place]
            after = stretch[place + 1 :]
            passed_before = self._last_pass(before, red, good)
            first_failures = [*self._failures_at_the_end(before, good), red]
            streak = self._extend(first_failures, after, passed_before, is_relapse)
            yield replace(streak, is_relapse=is_relapse)
            if streak.passed_after is None:
                return
            start = stretch.index(streak.passed_after)
            is_relapse |= streak.is_confirmed

    def _failures_at_the_end(self, builds: Builds, good: RecordedBuild | None) -> Builds:
        """Returns the failures at the end of these builds, on later commits than any pass."""
        last_pass = next((build for build in reversed(builds) if not self._failed(build)), good)
        place = self._line.place(last_pass.base_commit) if last_pass else -1
        return [build for build in builds if self._line.place(build.base_commit) > place]

    def _last_pass(
        self, before: Builds, red: RecordedBuild, good: RecordedBuild | None
    ) -> RecordedBuild | None:
        """Returns the last bystander's pass among the builds before `red`, or else the branch's own pass."""
        if good is None:
            return None
        rule = BystanderRule(self._symptom, red, good, self._changed)
        for passes in reversed(self._passes_in_a_row(before)):
            for place in reversed(range(len(passes))[-MOST_PASSES_WEIGHED:]):
                build = passes[place]
                if rule.is_bystander(build, build.base_commit, other_passes=passes[place + 1 :]):
                    return build
        return good

    def _passes_in_a_row(self, builds: Builds) -> list[Builds]:
        """Returns each series of passes that no failure interrupts, oldest first.

        It leaves out one pull request alone after a failure: that may be the repair, whatever it changes.
        """
        found: list[Builds] = []
        for place, (are_failures, neighbours) in enumerate(groupby(builds, self._failed)):
            series = list(neighbours)
            is_alone_after_a_failure = place > 0 and len({build.number for build in series}) == 1
            if not are_failures and not is_alone_after_a_failure:
                found.append(series)
        return found

    def _extend(
        self, first_failures: Builds, after: Builds, passed_before: RecordedBuild | None, is_relapse: bool
    ) -> Streak:
        """Returns the streak that begins with these failures, and goes on until passes end it.

        An unconfirmed streak ends when a bystander passes, or any two pull requests do. A confirmed one ends
        when a bystander passes, but goes on if the failure shows again before a second bystander has passed.
        Where pull requests' passes have misled before, they end nothing.
        """
        failed = list(first_failures)
        first_bad = failed[0].base_commit
        rule = BystanderRule(self._symptom, failed[-1], passed_before, self._changed)
        pulls_passed_amid: set[int] = set()  # between two of the failures
        passes_since: dict[int, RecordedBuild] = {}  # each pull request's first since the last failure
        passed_after = None
        for build in after:
            if self._failed(build):
                failed.append(build)
                pulls_passed_amid.update(passes_since)
                passes_since = {}
                passed_after = None
                continue
            if build.number in passes_since or build.base_commit == failed[-1].base_commit:
                continue
            other_passes = list(passes_since.values())[-MOST_PASSES_WEIGHED:]
            passes_since[build.number] = build
            if any(each.id in self._reopened_ids for each in failed):
                continue
            streak = self._streak_of(failed, passed_before, len(pulls_passed_amid))
            if not streak.is_confirmed:
                if other_passes or rule.is_bystander(build, first_bad):
                    return replace(streak, passed_after=build)
            elif not is_relapse and rule.is_bystander(build, first_bad, other_passes):
                if passed_after:
                    break  # this is the second bystander
                passed_after = build
        streak = self._streak_of(failed, passed_before, len(pulls_passed_amid))
        return replace(streak, passed_after=passed_after)

    def _streak_of(self, failed: Builds, passed_before: RecordedBuild | None, passes_amid: int) -> Streak:
        """Makes a streak of those of these builds that failed in the commonest manner.

        Builds that have confirmed it before stay, since a repair that only changes the error clears nobody.
        """
        reds = _of_branch(failed)
        newest_reds = reds[::-1][:MOST_MANNERS]
        red_by_error = {error_in(red, self._symptom): red for red in newest_reds}
        alike = max((self._failed_like(red, failed) for red in red_by_error.values()), key=len)
        other_causes = OtherCauses(
            is_compile_error=self._is_compile_error,
            chance=self._chance(error_in(alike[-1], self._symptom), failed),
            has_several_agents=self._evidence.has_several_agents,
            gaps=passes_amid + self._other_reds_amid(failed),
        )
        message_varies = len(red_by_error) > 2
        if message_varies and not is_confirmed(alike, other_causes) and is_confirmed(reds[1:], other_causes):
            alike = failed  # the branch's own builds confirm it with one to spare, whatever the message
        kept_ids = self._confirming_ids | {build.id for build in alike}
        kept = [build for build in failed if build.id in kept_ids]
        return Streak(self._symptom, reds[-1], kept, other_causes, passed_before)

    def _failed_like(self, red: RecordedBuild, failed: Builds) -> Builds:
        """Returns those of the builds that failed in the same manner as this one."""
        return [build for build in failed if is_alike(build, red, self._symptom)]

    def _other_reds_amid(self, failed: Builds) -> int:
        """Counts the branch's builds between these failures that were red without this symptom."""
        first = failed[0].started_at
        last = failed[-1].started_at
        return sum(first < build.started_at < last for build in self._red_for_other_reasons)

    def _chance(self, error: str, failed: Builds) -> float:
        """Returns how often the test fails with this error by chance, or 0 unless it is known to."""
        test = self._symptom.name
        own_ids = {build.id for build in failed}
        witnesses = [each for each in self._evidence.witnesses.get(test, ()) if each.build_id not in own_ids]
        flakes = sum(compare_errors(witness.error, error) == "same" for witness in witnesses)
        chance = flakes / max(flakes, self._evidence.recent_builds) if flakes > 1 else 0
        return max(chance, QUARANTINED_CHANCE) if test in self._evidence.quarantined else chance
