"""Between which commits each failure of a base branch began, whether it is confirmed, and when it ended.

Every build probes a commit of the branch: its own, or the one that its pull request merged.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from bot.core.blame.confirming import QUARANTINED_CHANCE, Doubts, is_confirmed
from bot.core.blame.line import ChangedPaths, Line
from bot.core.blame.sameness import compare_errors
from bot.core.blame.symptoms import (
    Symptom,
    error_in,
    has_failed,
    has_passed,
    is_alike,
    is_compile_error,
    named_paths,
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
    doubts: Doubts
    passed_before: RecordedBuild | None
    passed_after: RecordedBuild | None
    is_relapse: bool = False  # it was confirmed before, and only pull requests have passed since

    @property
    def first_bad(self) -> str:
        """Returns the first commit that is surely bad. A flaky test's first failure may have been chance."""
        return self.failed[1 if self.doubts.chance and self.failed[1:] else 0].base_commit


def streaks(
    evidence: JobEvidence, line: Line, changed: ChangedPaths, unsettled: Sequence[BaseFailure]
) -> Iterator[Streak]:
    """Yields the streaks that no build of the branch has ended, and those of the unsettled failures."""
    followed = _build_ids(unsettled)
    builds = [build for build in evidence.builds if build.base_commit in line]
    builds.sort(key=lambda build: (line.place(build.base_commit), build.started_at))
    of_branch = [build for build in builds if build.number == BASE]
    last_green = max((place for place, build in enumerate(of_branch) if build.passed), default=-1)
    red = [build for place, build in enumerate(of_branch) if place > last_green or build.id in followed]
    for symptom, example in {symptom: build for build in red for symptom in symptoms(build)}.items():
        known = [each for each in unsettled if (each.kind, each.name) == symptom]
        yield from _Search(evidence, line, changed, symptom, example, builds, known).streaks(followed)


def _build_ids(failures: Iterable[BaseFailure]) -> set[int]:
    return {probe.build_id for each in failures for probe in each.failed}


class _Search:
    """Finds the streaks of one symptom in one job."""

    def __init__(
        self,
        evidence: JobEvidence,
        line: Line,
        changed: ChangedPaths,
        symptom: Symptom,
        example: RecordedBuild,
        builds: Builds,
        known: Sequence[BaseFailure],
    ) -> None:
        self._confirming = _build_ids(each for each in known if each.confirmed)
        self._reopened = _build_ids(each for each in known if each.was_reopened)
        self._evidence = evidence
        self._line = line
        self._changed = changed
        self._symptom = symptom
        self._is_of_compiler = bool(example.explanation and is_compile_error(symptom, example.explanation))
        self._failed = {build.id for build in builds if has_failed(build, symptom)}
        self._other_reds = [
            build.started_at
            for build in builds
            if build.number == BASE and build.id not in self._failed and symptoms(build)
        ]
        self._telling = [
            build
            for build in builds
            if build.id in self._failed or has_passed(build, symptom, self._is_of_compiler)
        ]

    def streaks(self, followed: Collection[int]) -> Iterator[Streak]:
        """Splits the builds at each pass of the branch itself, since no failure reaches across that."""
        good = None
        stretch: list[RecordedBuild] = []
        failed_before: set[str] = set()
        for build in self._telling:
            if build.number != BASE or build.id in self._failed:
                stretch.append(build)
                continue
            if any(each.id in followed for each in stretch):
                yield from self._within(self._unrelated(stretch, failed_before), good, build)
            failed_before.update(each.head for each in stretch if each.id in self._failed)
            good = build
            stretch = []
        yield from self._within(self._unrelated(stretch, failed_before), good, None)

    def _unrelated(self, stretch: Builds, failed_before: Collection[str]) -> Builds:
        """Leaves out the builds whose pull request may itself have caused or repaired the failure."""
        reds = [build for build in stretch if build.number == BASE]
        bad_commits = {build.base_commit for build in reds}
        repairs = {b.head for b in stretch if b.id not in self._failed and b.base_commit in bad_commits}

        def counts(build: RecordedBuild) -> bool:
            if build.id not in self._failed:
                return build.head not in repairs
            if build.head in failed_before or self._was_merged_into(build, reds[0]):
                return False
            return any(is_alike(build, red, self._symptom) for red in reds)

        return [build for build in stretch if build.number == BASE or counts(build)] if reds else []

    def _was_merged_into(self, build: RecordedBuild, red: RecordedBuild) -> bool:
        """Whether the red build of the branch has this build's pull request in it."""
        return any(each.pull == build.number for each in self._line.between(build.base_commit, red.head))

    def _within(
        self, stretch: Builds, good: RecordedBuild | None, repaired: RecordedBuild | None
    ) -> Iterator[Streak]:
        """Yields the streaks between two passes of the branch. Pull requests' passes can part them."""
        start = 0
        is_relapse = False
        while red := next((build for build in stretch[start:] if build.number == BASE), None):
            place = stretch.index(red)
            before = self._last_pass(stretch[:place], red, good)
            failed = [*self._leading_up(stretch[:place], good), red]
            streak = self._look_ahead(failed, stretch[place + 1 :], before, is_relapse)
            streak = replace(streak, is_relapse=is_relapse)
            yield replace(streak, passed_after=repaired) if repaired else streak
            if streak.passed_after is None:
                return
            start = stretch.index(streak.passed_after)
            is_relapse |= is_confirmed(streak.failed, streak.doubts)

    def _leading_up(self, before: Builds, good: RecordedBuild | None) -> Builds:
        """Returns the failures at the end of these builds, on later commits than any pass."""
        passed = next((build for build in reversed(before) if build.id not in self._failed), good)
        place = self._line.place(passed.base_commit) if passed else -1
        return [build for build in before if self._line.place(build.base_commit) > place]

    def _last_pass(
        self, before: Builds, red: RecordedBuild, good: RecordedBuild | None
    ) -> RecordedBuild | None:
        """Returns the last of these builds whose pass clears its commit, or else the branch's own pass.

        One pull request alone that passes after a failure may be its repair, whatever files it changes.
        """
        runs = [(failed, [*run]) for failed, run in groupby(before, lambda build: build.id in self._failed)]
        for place, (failed, run) in reversed([*enumerate(runs)]):
            if failed or good is None or (place and len({build.number for build in run}) == 1):
                continue
            for at, build in reversed([*enumerate(run)][-MOST_PASSES_WEIGHED:]):
                if self._is_bystander(build, run[at + 1 :], red, good, build.base_commit):
                    return build
        return good

    def _look_ahead(
        self, failed: list[RecordedBuild], after: Builds, good: RecordedBuild | None, is_relapse: bool
    ) -> Streak:
        """Adds the failures that follow, until pull requests' passes end them.

        Once a failure is confirmed, the pass of one pull request stands only until it shows again. Where
        their passes have misled like that, only the branch's own pass ends it.
        """
        red = failed[-1]
        first_bad = failed[0].base_commit
        amid: set[int] = set()  # the pull requests that passed between the failures
        since: dict[int, RecordedBuild] = {}  # and those that have since the last
        proof = None
        for build in after:
            if build.id in self._failed:
                failed.append(build)
                amid.update(since)
                since = {}
                proof = None
                continue
            if build.number in since or build.base_commit == failed[-1].base_commit:
                continue
            others = [*since.values()][-MOST_PASSES_WEIGHED:]
            since[build.number] = build
            if any(each.id in self._reopened for each in failed):
                continue
            streak = self._streak(failed, good, len(amid))
            if not is_confirmed(streak.failed, streak.doubts):
                if others or self._is_bystander(build, [], red, good, first_bad):
                    return replace(streak, passed_after=build)
            elif not is_relapse and self._is_bystander(build, others, red, good, first_bad):
                if proof:
                    break
                proof = build
        return replace(self._streak(failed, good, len(amid)), passed_after=proof)

    def _is_bystander(
        self, build: RecordedBuild, others: Builds, red: RecordedBuild, good: RecordedBuild | None, bad: str
    ) -> bool:
        """Whether a pull request that passed is neither a repair nor a revert of what came up to `bad`.

        Those change a file that the failure names, or one that the commits in question changed. Nor are two
        pull requests both the repair if they have no file in common: `others` are those that passed too.
        """
        if (own := self._unnamed_paths(build, red)) is None:
            return False
        if good is None or good.base_commit == bad:
            return True
        for other in (each for each in others if each.number != build.number):
            if (paths := self._unnamed_paths(other, red)) is not None and own.isdisjoint(paths):
                return True
        suspected = self._changed(good.base_commit, bad)
        return suspected is not None and own.isdisjoint(suspected)

    def _unnamed_paths(self, build: RecordedBuild, red: RecordedBuild) -> frozenset[str] | None:
        """Returns a pull request's changed paths, or None if they are unknown or the failure names one."""
        paths = self._changed(build.base_commit, build.head)
        return None if paths is None or named_paths(red, self._symptom, paths) else paths

    def _streak(self, failed: Builds, good: RecordedBuild | None, passes_amid: int) -> Streak:
        """Describes these failures by the way in which most of them failed.

        Those that have confirmed it stay, since a repair that only changes the error clears nobody.
        """
        reds = [build for build in failed if build.number == BASE]
        examples = {error_in(red, self._symptom): red for red in reds[::-1][:MOST_MANNERS]}
        groups = ([b for b in failed if is_alike(b, red, self._symptom)] for red in examples.values())
        alike = max(groups, key=len)
        chance = self._chance(error_in(alike[-1], self._symptom), failed)
        gaps = passes_amid + sum(failed[0].started_at < at < failed[-1].started_at for at in self._other_reds)
        doubts = Doubts(self._is_of_compiler, chance, self._evidence.has_several_agents, gaps)
        if not is_confirmed(alike, doubts) and is_confirmed(reds[1:], doubts) and len(examples) > 2:
            alike = list(failed)  # its message is never the same twice
        kept = self._confirming | {build.id for build in alike}
        alike = [build for build in failed if build.id in kept]
        return Streak(self._symptom, reds[-1], alike, doubts, good, None)

    def _chance(self, error: str, failed: Builds) -> float:
        """Returns how often the test fails in this way by chance, or 0 unless it is known to."""
        own = {build.id for build in failed}
        witnesses = self._evidence.witnesses.get(self._symptom.name, ())
        alike = sum(compare_errors(w.error, error) == "same" and w.build_id not in own for w in witnesses)
        seen = alike / max(alike, self._evidence.recent_builds) if alike > 1 else 0
        return max(seen, QUARANTINED_CHANCE) if self._symptom.name in self._evidence.quarantined else seen
