"""The rules for a broken base alone, on the made-up months of many seeds.

python -m benchmarks.month_breakages FIRST LAST

It plays no GitHub, Jenkins or database, and finds no bad agent.
"""

import heapq
import random
from dataclasses import dataclass, field, replace

import click

from benchmarks.month_score import REAL, MasterBuild, Score, Watch, show_scores
from benchmarks.month_truth import AGENTS, DAY, HOUR, JOBS, WORKING_DAYS, Run, Truth
from bot.core.blame.breakages import follow_failures
from bot.core.blame.flakes import WITNESS_COUNTS_FOR, touched_tests
from bot.core.blame.history import JobHistory
from bot.core.blame.line import Line
from bot.core.blame.ranges import JobEvidence
from bot.core.blame.witnesses import sequel_of_test
from bot.github.first_parents import MOST_COMMITS
from bot.model.breakages import BaseFailure, BranchCommit
from bot.model.history import BASE, FailedTest, RecordedBuild, TestFailure
from bot.triage.result import COMPILE, Explanation

PULLS = 300  # a month
MOVES_EVERY = HOUR / 2
BUILD_TAKES = HOUR / 2
REPAIRS_ELSEWHERE = 0.1  # of the repairs: they change no file that the culprit changed


@dataclass(frozen=True, order=True)
class Start:
    """A build that is to begin."""

    at: float
    number: int  # of the pull request, or BASE
    job: str
    head: str = ""
    tries: int = field(default=0, compare=False)


class Replay:
    """One seed's two months."""

    def __init__(self, seed: int, is_harder: bool) -> None:
        self.truth = Truth(seed, 0, at_any_hour=is_harder)
        self.is_harder = is_harder
        self.noticed: set[str] = set()  # the culprits for which a repair has been opened
        self.witnesses: dict[str, dict[str, list[TestFailure]]] = {}  # by job and test
        self.chance = random.Random(seed)
        self.watch = Watch(self.truth)
        self.commits: list[BranchCommit] = []
        self.file_of: dict[str, str] = {}  # by head
        self.builds: dict[str, list[RecordedBuild]] = {job: [] for job in JOBS}
        self.failures: list[BaseFailure] = []

    def play(self) -> None:
        agenda = self._pulls()
        for day in map(self.truth.working_day, range(2 * WORKING_DAYS)):
            agenda += [Start(day + hours * HOUR, BASE, job) for hours in (0, 4, 8) for job in JOBS]
        heapq.heapify(agenda)
        while agenda:
            start = heapq.heappop(agenda)
            run = self._build(start)
            for repair in self._repair(start, run):
                heapq.heappush(agenda, repair)
            if start.number == BASE:
                self.witnesses.pop(start.job, None)
            if start.at >= self.truth.working_day(WORKING_DAYS):
                self._follow(start.at + BUILD_TAKES)
            # A victim waits once the base is seen to fail, so its re-runs are no evidence here.
            waits = run.whose == REAL and any(
                each.is_open and each.job == start.job for each in self.failures
            )
            if start.number != BASE and run.whose and not waits:
                is_fixed = run.whose == "regression" and (start.tries or start.number % 2)
                head = f"{start.head} fixed" if is_fixed else start.head
                self.file_of[head] = self.file_of[start.head]
                later = start.at + self.chance.uniform(1, 3) * HOUR
                heapq.heappush(agenda, replace(start, at=later, head=head, tries=start.tries + 1))

    def _pulls(self) -> list[Start]:
        starts = []
        for index in range(2 * PULLS):
            job = self.chance.choice(JOBS)
            head = f"head {index}"
            regression, self.file_of[head] = self.truth.change(self.chance, job)
            self.truth.regressions |= {head: regression} if regression else {}
            day = self.truth.working_day(index * WORKING_DAYS // PULLS)
            starts.append(Start(day + self.chance.uniform(0, 8 * HOUR), index + 1, job, head))
        return starts

    def _repair(self, start: Start, run: Run) -> list[Start]:
        """Opens a repair or a revert once somebody has noticed a breakage. It passes on the broken master."""
        trouble = self.truth.broken.get(self.commits[-1].commit)
        if trouble is None or not (run.whose == REAL or self.is_harder):
            return []
        begin = max(each for each in self.truth.beginnings(trouble) if each <= start.at)
        if (culprit := f"master {int(begin // MOVES_EVERY)}") in self.noticed:
            return []
        self.noticed.add(culprit)
        head = f"repair of {culprit}"
        is_elsewhere = self.chance.random() < REPAIRS_ELSEWHERE
        self.file_of[head] = "src/elsewhere.cc" if is_elsewhere else self.truth.merged_file(culprit)
        self.truth.repairs.add(head)
        noticed_at = begin if self.is_harder else start.at + BUILD_TAKES
        opened_at = max(start.at, noticed_at + self.chance.uniform(0.5, 3) * HOUR)
        return [Start(opened_at, 2 * PULLS + len(self.noticed), job, head) for job in JOBS]

    def _build(self, start: Start) -> Run:
        while (pushed_at := len(self.commits) * MOVES_EVERY) <= start.at:
            commit = f"master {len(self.commits)}"
            self.commits.append(BranchCommit(commit, f"master {len(self.commits) - 1}", commit, pull=0))
            self.truth.add_commit(commit, pushed_at)
            self.watch.commits[commit] = pushed_at
        base = self.commits[-1].commit
        build_id = sum(map(len, self.builds.values()))
        url = f"{start.job} {build_id}"
        run = self.truth.run(url, start.job, start.head, base, list(AGENTS), start.at)
        touched = touched_tests(list(run.errors), [self.file_of[start.head]] if start.head else [])
        build = RecordedBuild(
            *(build_id, start.number, start.head or base, "master", base, start.at, url, not run.whose),
            failed_tests={test: FailedTest(error, test in touched) for test, error in run.errors.items()},
            passed_tests=frozenset(f"{c.class_name}.{c.name}" for c in run.report or () if not c.details),
            explanation=_explanation(run),
        )
        self.builds[start.job].append(build)
        self.watch.whose[url] = run.whose
        if start.number == BASE:
            self.watch.builds.append(MasterBuild(start.job, base, run.whose, start.at + BUILD_TAKES))
        return run

    def _follow(self, now: float) -> None:
        unsettled = {each.job for each in self.failures if not each.is_settled}
        red = {build.job for build in self.watch.builds[-len(JOBS) :] if build.whose}
        if jobs := [self._evidence(job, now) for job in JOBS if job in unsettled | red]:
            line = Line(self.commits[-MOST_COMMITS:])
            self.failures = follow_failures(self.failures, jobs, line, self._changed, now)
            self.watch.observe(self.failures, now)

    def _evidence(self, job: str, now: float) -> JobEvidence:
        recent = [build for build in self.builds[job] if build.started_at >= now - WITNESS_COUNTS_FOR]
        if job not in self.witnesses:
            self.witnesses[job] = self._learn(job, recent, now)
        return JobEvidence(job, recent, self.witnesses[job], len(recent), has_several_agents=True)

    def _learn(self, job: str, recent: list[RecordedBuild], now: float) -> dict[str, list[TestFailure]]:
        """Returns the failures by chance of the tests that have lately failed on master."""
        history = JobHistory(recent)
        latest = [build for build in recent if build.number == BASE and build.started_at > now - 4 * DAY]
        return {
            test: [
                TestFailure(b.id, b.number, job, b.base, b.head, b.url, b.started_at, error=failure.error)
                for b in recent
                if (failure := b.failed_tests.get(test)) and sequel_of_test(history, b, test).is_witness
            ]
            for test in {test for build in latest for test in build.failed_tests}
        }

    def _changed(self, old: str, new: str) -> frozenset[str]:
        if new in self.file_of:
            return frozenset([self.file_of[new]])
        between = Line(self.commits[-MOST_COMMITS:]).between(old, new)
        return frozenset(self.truth.merged_file(each.commit) for each in between)


def _explanation(run: Run) -> Explanation | None:
    """Returns what the rules for logs make of a made-up build."""
    agent = run.step.agent
    if not run.whose:
        return None
    if run.whose == "lost download":
        return Explanation("infrastructure", "a download failed")
    if not run.fatal:
        return Explanation("test", "tests failed", tests=tuple(run.errors), agent=agent)
    if errors := tuple(text for text in run.fatal if ": error: " in text):
        return Explanation("build", COMPILE, signatures=errors, agent=agent)
    return Explanation("unknown", "cause unknown", signatures=("".join(run.fatal),), agent=agent)


@click.command()
@click.argument("first", default=101)
@click.argument("last", default=150)
@click.option("--harder", is_flag=True, help="Troubles begin at any hour, and repairs need no red build.")
def main(first: int, last: int, harder: bool) -> None:
    """Replay the seeds from FIRST to LAST. The rules are tuned on seeds up to 100 only."""
    ours = Score()
    by_colour = Score()
    for seed in range(first, last + 1):
        replay = Replay(seed, harder)
        replay.play()
        replay.watch.add_to(ours, by_colour)
    print(f"A simulation of the rules alone: the second months of seeds {first} to {last}")
    show_scores(ours, by_colour)


if __name__ == "__main__":
    main()
