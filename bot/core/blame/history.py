"""Questions to one job's history: which builds came before and after a build, and which are near it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from bot.model.history import BASE, RecordedBuild

NEAREST = 4
BROKEN_FROM = 2  # failures among the nearest

Builds = Sequence[RecordedBuild]
Outcome = tuple[RecordedBuild, bool]  # a build, and whether a test passed on its code


class JobHistory:
    """One job's finished builds, of pull requests and base branches."""

    def __init__(self, builds: Iterable[RecordedBuild]) -> None:
        self.builds = sorted(builds, key=lambda build: (build.started_at, build.id))
        self.by_id = {build.id: build for build in self.builds}
        self._lines = defaultdict[tuple[int, str], list[RecordedBuild]](list)
        self._first_seen: dict[str, float] = {}
        self._of_same_code = defaultdict[tuple[object, ...], list[RecordedBuild]](list)
        for build in self.builds:
            self._lines[_line(build)].append(build)
            self._first_seen.setdefault(build.base_commit, build.started_at)
            self._of_same_code[_code(build)].append(build)
        self._by_base_commit = sorted(self.builds, key=self._position)
        self._places = {build.id: place for place, build in enumerate(self._by_base_commit)}

    def before(self, build: RecordedBuild) -> Builds:
        """Returns the earlier builds of the same pull request or base branch, newest first."""
        line = self._lines[_line(build)]
        return line[: line.index(build)][::-1]

    def after(self, build: RecordedBuild) -> Builds:
        """Returns the later builds of the same pull request or base branch, oldest first."""
        line = self._lines[_line(build)]
        return line[line.index(build) + 1 :]

    def is_broken_near(self, build: RecordedBuild, test: str) -> bool:
        """Whether the test failed in two of four others' builds in a row, next to or around this one."""
        nearest = self._nearest(build, test)
        rows = (nearest[start : start + NEAREST] for start in range(len(nearest)))
        return any(
            len({_source(other) for other, passed in row if not passed}) >= BROKEN_FROM for row in rows
        )

    def only_fails_on_base_commit(self, build: RecordedBuild, test: str) -> bool:
        """Whether others have run the test on this build's very base commit, and it passed for none."""
        nearest = self._nearest(build, test)
        on_its_commit = [passed for other, passed in nearest if other.base_commit == build.base_commit]
        return bool(build.base_commit and on_its_commit) and not any(on_its_commit)

    def _nearest(self, build: RecordedBuild, test: str) -> list[Outcome]:
        """Returns the test's outcomes in the nearest builds on both sides, in the order of base commits."""
        place = self._places[build.id]
        earlier = self._first_outcomes(build, test, reversed(self._by_base_commit[:place]))
        later = self._first_outcomes(build, test, self._by_base_commit[place + 1 :])
        return earlier[::-1] + later

    def _first_outcomes(
        self, build: RecordedBuild, test: str, others: Iterable[RecordedBuild]
    ) -> list[Outcome]:
        """Returns the test's outcome for the first few other pull requests and base commits among these.

        It stops at another commit on which the base branch passed the test: no breakage reaches across that.
        """
        found: dict[object, Outcome] = {}
        for other in others:
            is_own = _source(other) == _source(build) or other.head == build.head
            is_touched = test in other.failed_tests and other.failed_tests[test].touched
            if is_own or is_touched or other.base != build.base or other.outcome_of(test) is None:
                continue
            passed = any(each.outcome_of(test) for each in self._of_same_code[_code(other)])
            found.setdefault(_source(other), (other, passed))
            is_barrier = passed and other.number == BASE and other.head != build.base_commit
            if is_barrier or len(found) == NEAREST:
                break
        return list(found.values())

    def _position(self, build: RecordedBuild) -> float:
        """Returns when the build's base commit was first built on, which puts base commits in order."""
        return self._first_seen[build.base_commit] if build.base_commit else build.started_at


def first_telling(builds: Iterable[RecordedBuild], test: str) -> RecordedBuild | None:
    """Returns the first of these builds in which the test is known to have passed or failed."""
    return next((build for build in builds if build.outcome_of(test) is not None), None)


def is_same_code(one: RecordedBuild, other: RecordedBuild) -> bool:
    """Whether both builds are of one head on one base commit, or on one branch where none is merged."""
    return _code(one) == _code(other)


def _code(build: RecordedBuild) -> tuple[object, ...]:
    """Returns what identifies the code that a build tested: its pull request, head, base and base commit."""
    return build.number, build.head, build.base, build.base_commit


def _source(build: RecordedBuild) -> int | str:
    """Returns the build's pull request, or else its commit of the base branch. Each has one voice."""
    return build.head if build.number == BASE else build.number


def _line(build: RecordedBuild) -> tuple[int, str]:
    """Returns what tells one pull request's builds, or one base branch's, from the others."""
    return build.number, build.base if build.number == BASE else ""
