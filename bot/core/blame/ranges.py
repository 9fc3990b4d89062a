"""Between which commits each failure of a base branch began, whether it is confirmed, and when it ended.

Every build probes a commit of the branch: its own, or the one that its pull request merged.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from bot.core.blame.line import ChangedPaths, Line
from bot.core.blame.parts import manner
from bot.core.blame.symptoms import (
    Symptom,
    has_failed,
    has_passed,
    is_compile_error,
    manner_in,
    named_paths,
    symptoms,
)
from bot.model.history import BASE, RecordedBuild, TestFailure

CONFIRMED_BY = 2  # builds
# A test that fails by chance needs more: so many that chance would give them less often than this.
FLAKY_CONFIRMED_BY = range(3, 7)
BY_CHANCE = 0.002

Builds = Sequence[RecordedBuild]


@dataclass(frozen=True)
class JobEvidence:
    """All that is known of one job on one base branch."""

    job: str
    builds: Builds  # of the branch and of its pull requests, oldest first
    witnesses: dict[str, list[TestFailure]] = field(default_factory=dict)  # by test: its failures by chance
    recent_builds: int = 0  # how many builds there were in the time of those


@dataclass(frozen=True)
class Streak:
    """The failures of one symptom between two passes. At least one is of a build of the branch."""

    symptom: Symptom
    newest: RecordedBuild  # of the branch
    failed: Builds  # those that failed alike, in the order of their commits
    needed: int  # how many voices confirm it
    is_flaky: bool
    passed_before: RecordedBuild | None
    passed_after: RecordedBuild | None

    @property
    def voices(self) -> int:
        return _voices(self.failed)

    @property
    def first_bad(self) -> str:
        """Returns the first commit that is surely bad. A flaky test's first failure may have been chance."""
        return self.failed[1 if self.is_flaky and self.failed[1:] else 0].base_commit


def streaks(
    evidence: JobEvidence, line: Line, changed: ChangedPaths, followed: Collection[int]
) -> Iterator[Streak]:
    """Yields the streaks that no build of the branch has ended, and those with a build in `followed`."""
    builds = [build for build in evidence.builds if build.base_commit in line]
    builds.sort(key=lambda build: (line.place(build.base_commit), build.started_at))
    of_branch = [build for build in builds if build.number == BASE]
    last_green = max((place for place, build in enumerate(of_branch) if build.passed), default=-1)
    red = [build for place, build in enumerate(of_branch) if place > last_green or build.id in followed]
    for symptom, example in {symptom: build for build in red for symptom in symptoms(build)}.items():
        yield from _Search(evidence, line, changed, symptom, example, builds).streaks(followed)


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
    ) -> None:
        self._evidence = evidence
        self._line = line
        self._changed = changed
        self._symptom = symptom
        self._is_of_compiler = bool(example.explanation and is_compile_error(symptom, example.explanation))
        self._failed = {build.id for build in builds if has_failed(build, symptom)}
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
        manners = {manner_in(build, self._symptom) for build in reds}
        bad_commits = {build.base_commit for build in reds}
        repairs = {b.head for b in stretch if b.id not in self._failed and b.base_commit in bad_commits}

        def counts(build: RecordedBuild) -> bool:
            if build.id not in self._failed:
                return build.head not in repairs
            is_alike = manner_in(build, self._symptom) in manners and build.head not in failed_before
            return is_alike and not self._was_merged_into(build, reds[0])

        return [build for build in stretch if build.number == BASE or counts(build)] if reds else []

    def _was_merged_into(self, build: RecordedBuild, red: RecordedBuild) -> bool:
        """Whether the red build of the branch has this build's pull request in it."""
        return any(each.pull == build.number for each in self._line.between(build.base_commit, red.head))

    def _within(
        self, stretch: Builds, good: RecordedBuild | None, repaired: RecordedBuild | None
    ) -> Iterator[Streak]:
        """Yields the streaks between two passes of the branch. Pull requests' passes can part them."""
        while red := next((build for build in stretch if build.number == BASE), None):
            place = stretch.index(red)
            earlier, good = self._look_back(stretch[:place], red, good)
            failed, passed = self._look_ahead([*earlier, red], stretch[place + 1 :], good)
            yield self._streak(failed, good, repaired or passed)
            if passed is None:
                return
            stretch = stretch[stretch.index(passed) + 1 :]
            good = passed

    def _look_back(
        self, before: Builds, red: RecordedBuild, good: RecordedBuild | None
    ) -> tuple[Builds, RecordedBuild | None]:
        """Returns the failures that lead up to a red build of the branch, and the last pass before them."""
        passes = [place for place, build in enumerate(before) if build.id not in self._failed]
        last_passed = before[passes[-1]] if passes else good
        earlier = [
            build
            for build in before[passes[-1] + 1 if passes else 0 :]
            if last_passed is None or build.base_commit != last_passed.base_commit
        ]
        for place in reversed(passes):
            if good and self._is_bystander(before[place], red, good, before[place].base_commit):
                return earlier, before[place]
        return earlier, good

    def _look_ahead(
        self, failed: list[RecordedBuild], after: Builds, good: RecordedBuild | None
    ) -> tuple[Builds, RecordedBuild | None]:
        """Adds the failures that follow, and returns them with the pull request's pass that ended them.

        Once a failure is confirmed, the pass of one pull request stands only until it shows again.
        """
        red = failed[-1]
        first_bad = failed[0].base_commit
        passed = None
        for build in after:
            if build.id in self._failed:
                failed.append(build)
                passed = None
                continue
            is_later = build.base_commit != failed[-1].base_commit
            if not is_later or (passed and passed.number == build.number):
                continue
            if self._is_bystander(build, red, good, first_bad):
                streak = self._streak(failed, good, None)
                if passed or streak.voices < streak.needed:
                    return failed, passed or build
                passed = build
        return failed, passed

    def _is_bystander(
        self, build: RecordedBuild, red: RecordedBuild, good: RecordedBuild | None, bad: str
    ) -> bool:
        """Whether a pull request that passed is neither a repair nor a revert of what came up to `bad`.

        Those change a file that the failure names, or one that the commits in question changed.
        """
        own = self._changed(build.base_commit, build.head)
        if own is None or named_paths(red, self._symptom, own):
            return False
        if good is None or good.base_commit == bad:
            return True
        theirs = self._changed(good.base_commit, bad)
        return theirs is not None and own.isdisjoint(theirs)

    def _streak(self, failed: Builds, good: RecordedBuild | None, passed: RecordedBuild | None) -> Streak:
        """Describes these failures by the way in which most of them failed."""
        reds = [build for build in failed if build.number == BASE]
        counts = Counter(manner_in(build, self._symptom) for build in failed)
        usual = max((manner_in(build, self._symptom) for build in reversed(reds)), key=counts.__getitem__)
        alike = [build for build in failed if manner_in(build, self._symptom) == usual]
        chance = self._chance(usual, failed)
        needed = self._needed(chance, alike)
        if _voices(alike) < needed < len(reds):  # its message is never the same twice
            alike = list(failed)
        return Streak(self._symptom, reds[-1], alike, needed, chance > 0, good, passed)

    def _chance(self, usual: tuple[str, ...], failed: Builds) -> float:
        """Returns how often the test fails in this way by chance, or 0 if it has not done so twice."""
        own = {build.id for build in failed}
        witnesses = self._evidence.witnesses.get(self._symptom.name, ())
        alike = sum(manner(each.error) == usual and each.build_id not in own for each in witnesses)
        return alike / max(alike, self._evidence.recent_builds) if alike > 1 else 0

    def _needed(self, chance: float, alike: Builds) -> int:
        """Returns how many voices confirm the failure."""
        if self._is_of_compiler:
            return 1
        if chance:
            enough = (voices for voices in FLAKY_CONFIRMED_BY if chance ** (voices - 1) <= BY_CHANCE)
            return next(enough, FLAKY_CONFIRMED_BY[-1])
        return CONFIRMED_BY


def _voices(failed: Builds) -> int:
    """Counts each build of the branch, and each pull request once."""
    return len({(build.number, build.id if build.number == BASE else 0) for build in failed})
