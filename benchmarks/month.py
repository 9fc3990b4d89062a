"""Whose failure the real bot says it is, over two simulated months: python -m benchmarks.month --help"""

import heapq
import logging
import random
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from itertools import count
from pathlib import Path
from statistics import mean
from unittest.mock import patch

import click
from sqlalchemy import Connection

from benchmarks.figures import share, show
from benchmarks.month_score import MasterBuild, Score, Watch, show_scores
from benchmarks.month_truth import AGENTS, BAD_AGENTS, DAY, FLAKY, HOUR, JOBS, WORKING_DAYS, Truth
from bot.core.blame.advice import blame_phrase
from bot.model.diagnosis import Diagnosis
from bot.sandbox.github import Pull
from bot.sandbox.github.state import Status
from bot.sandbox.jenkins import Agent, Build, Script
from bot.service import worker
from bot.service.admin import quarantining
from bot.service.tasks.blame import bad_agents, base_builds, diagnose, explaining
from bot.store import breakages, builds
from tests.world import MINUTE, World

PULLS = 300  # a month
AUTHORS = 40
SEED = 101  # the rules are tuned on seeds up to 100 only
TICK = 30 * MINUTE  # the bot's interval, the clock's smallest step, and how often master moves
BUILD_TAKES = 29 * MINUTE
MASTER_IS_BUILT_AT = (0, 4, 8)  # hours into each working day
LEAST_CALLED_FLAKY = 0.85
MOST_MISJUDGED = 0.01
MODES = ("learning", "quarantine", "neither")  # "quarantine" learns too
_PROMISES = ("will be re-run", "re-run waits")
_WORTH_A_WAIT = (*_PROMISES, "also fails on")


class Months:
    """People act on what the status says: they wait, or re-run, or push a fix. Each needs one job."""

    def __init__(self, world: World, pulls: int, seed: int, mode: str) -> None:
        self.world = world
        self.truth = Truth(seed, world.clock.now + HOUR)
        self.second_month = self.truth.working_day(WORKING_DAYS)
        self.agenda: list[tuple[float, int, Callable[[], object]]] = []
        self.order = count()
        self.open: dict[int, Pull] = {}
        self.job_of: dict[int, str] = {}
        self.whose: dict[str, str] = {}  # of each red build of a pull request, by its address
        self.measured: set[str] = set()  # those of the second month
        self.answered: set[str] = set()
        self.built: Counter[str] = Counter()  # by head
        self.innocent_since: dict[int, float] = {}  # by pull request of the second month
        self.until_green: list[tuple[int, float]] = []  # the builds and hours of each of those
        self.wrong_greens = 0
        self.watch = Watch(self.truth)
        self._set_up()
        # Without learning, the first month leaves nothing behind.
        for day in range(WORKING_DAYS if mode == "neither" else 0, 2 * WORKING_DAYS):
            for hours in MASTER_IS_BUILT_AT:
                self.at(self.truth.working_day(day) + hours * HOUR, self._build_master)
        for index in range(pulls if mode == "neither" else 0, 2 * pulls):
            chance = random.Random(f"{seed} {index}")
            day = self.truth.working_day(index * WORKING_DAYS // pulls)
            self.at(day + chance.uniform(0, 8 * HOUR), partial(self._open, chance))
        for trouble in BAD_AGENTS:
            for begin in self.truth.beginnings(trouble):
                self.at(begin + trouble.hours * HOUR, partial(self._repair, trouble.agent))
        if mode == "quarantine":
            self.at(self.second_month - TICK, self._quarantine)

    def _set_up(self) -> None:
        jenkins = self.world.jenkins
        jenkins.agents = {name: Agent({"linux"}) for name in AGENTS}
        jenkins.accounts[jenkins.user].permissions.add("Disconnect")
        jenkins.quiet_period = 0
        self.world.start(
            {job: {} for job in JOBS},
            script=Script(on_start=self._began, log_every=10 * MINUTE),
            repository={"retry_flaky": True, "retry_after_base_fix": True},
            watchdog={"interval": f"{TICK}s", "start_within": "1h", "take_agents_offline": 1},
            dependencies={"enabled": False},
        )

    def at(self, moment: float, act: Callable[[], object]) -> None:
        heapq.heappush(self.agenda, (moment, next(self.order), act))

    def play(self) -> None:
        world = self.world
        while self.agenda or self.open or world.jenkins.builds(live=True):
            is_promised = any(_says(self._status(pull), _PROMISES) for pull in self.open.values())
            is_idle = self.agenda and not (is_promised or world.jenkins.builds(live=True))
            world.clock.now = max(world.clock.now + TICK, self.agenda[0][0] if is_idle else 0)
            if world.clock.now > self.truth.working_day(3 * WORKING_DAYS):
                raise SystemExit(f"These pull requests never passed: {sorted(self.open)}")
            self._move_master()
            while self.agenda and self.agenda[0][0] <= world.clock.now:
                heapq.heappop(self.agenda)[2]()
            world.settle()
            with world.database.read() as connection:
                self.watch.observe(breakages.failures(connection, world.repo.id, "master"), world.clock.now)
            for pull in list(self.open.values()):
                self._read_status(pull)
            world.jenkins.requests.clear()
            world.github.requests.clear()

    def _status(self, pull: Pull) -> Status | None:
        return self.world.status(pull, self.job_of[pull.number])

    def _began(self, build: Build) -> None:
        jenkins = self.world.jenkins
        head = build.head or ""
        job = next(job for job in JOBS if f"/{job}/" in build.path)
        agents = [name for name in AGENTS if not jenkins.agents[name].offline]
        run = self.truth.run(build.path, job, head, build.target or head, agents, build.started_at)
        self.watch.whose[jenkins.root_url + build.path] = run.whose
        if build.job.pull:
            self.built[head] += 1
        else:
            self.watch.builds.append(MasterBuild(job, head, run.whose, build.started_at + TICK))
        if build.job.pull and run.whose:
            self.whose[jenkins.root_url + build.path] = run.whose
            if build.started_at >= self.second_month:
                self.measured.add(jenkins.root_url + build.path)

        def end() -> None:
            jenkins.run_steps(build, run.step)
            jenkins.finish(build, run.step.result, tests=run.report)

        jenkins.during(build, BUILD_TAKES, end)

    def _open(self, chance: random.Random) -> None:
        github = self.world.github
        job = chance.choice(JOBS)
        regression, file = self.truth.change(chance, job)
        author = f"author{chance.randrange(AUTHORS)}"
        files = {file: f"{chance.random()}\n"}
        head = github.commit(self.world.repo, files, parents=["master"], author=author)
        pull = github.open_pull(self.world.repo, author, head=head)
        self.open[pull.number] = pull
        self.job_of[pull.number] = job
        if regression:
            self.truth.regressions[head] = regression
        elif self.world.clock.now >= self.second_month:
            self.innocent_since[pull.number] = self.world.clock.now
        self._run_ci(pull)

    def _run_ci(self, pull: Pull) -> None:
        self.world.github.comment(pull, "committer", f"@mxnet-bot run ci [{self.job_of[pull.number]}]")

    def _move_master(self) -> None:
        github = self.world.github
        count = len(self.watch.commits)
        files = {self.truth.merged_file(f"master {count}"): f"{count}\n"}
        commit = github.commit(self.world.repo, files, parents=["master"])
        self.watch.commits[commit] = self.world.clock.now
        self.truth.add_commit(commit, self.world.clock.now)
        github.push_branch(self.world.repo, "master", sha=commit)

    def _build_master(self) -> None:
        for job in JOBS:
            self.world.jenkins.start_build(f"ci/{job}/master")

    def _quarantine(self) -> None:
        """An operator quarantines each job's three flakiest tests for the second month."""
        (project,) = self.world.bot.projects()
        tests = [test for job in JOBS for test in list(FLAKY[job])[:3]]
        decision = {"actor": "operator", "reason": "flaky", "length": 40 * DAY}
        quarantining.begin(self.world.database, project.config, project.id, tests, **decision)

    def _close(self, pull: Pull) -> None:
        """Jenkins discards a closed pull request's builds at its next scan."""
        self.world.github.close(pull)
        next_scan = self.truth.start + ((self.world.clock.now - self.truth.start) // DAY + 1) * DAY
        for job in JOBS:
            self.at(next_scan, partial(self.world.jenkins.delete, self.world.path(pull, job)))

    def _repair(self, agent: str) -> None:
        self.world.jenkins.agents[agent].offline_reason = None

    def _read_status(self, pull: Pull) -> None:
        if (status := self._status(pull)) is None or status.state == "pending":
            return
        url = status.target_url or ""
        now = self.world.clock.now
        if status.state == "success":
            build = self.world.build(pull, self.job_of[pull.number])
            whose = self.whose.get(self.world.jenkins.root_url + build.path)
            by_quarantine = _says(status, ("quarantined by",))
            self.wrong_greens += whose == "regression" or (whose is not None and not by_quarantine)
            if pull.number in self.innocent_since:
                hours = (now - self.innocent_since[pull.number]) / HOUR
                self.until_green.append((self.built[pull.head], hours))
            del self.open[pull.number]
            self._close(pull)
        elif url not in self.answered and (not _says(status, _WORTH_A_WAIT) or not self.agenda):
            self.answered.add(url)
            delay = random.Random(url.partition("/job/")[2]).uniform(1, 3) * HOUR
            self.at(now + delay, partial(self._react, pull, url))

    def _react(self, pull: Pull, url: str) -> None:
        if (status := self._status(pull)) is None or status.target_url != url or pull.number not in self.open:
            return
        if _says(status, _WORTH_A_WAIT) and self.world.clock.now < self.truth.working_day(2 * WORKING_DAYS):
            self.answered.discard(url)
            return
        if self.whose.get(url) == "regression" and (self.built[pull.head] > 1 or pull.number % 2):
            self.world.github.push(pull, {"src/fix.cc": f"{pull.number}\n"})  # the others try a re-run first
            self.world.settle()
        self._run_ci(pull)


def _says(status: Status | None, phrases: tuple[str, ...]) -> bool:
    return status is not None and any(words in (status.description or "") for words in phrases)


def _without_learning(stack: ExitStack) -> None:
    """Leaves the log rules, and the retry of what they call infrastructure."""
    idle = dict.fromkeys(("blame", "flakes", "base", "breakages", "agents"), lambda *_: None)
    stack.enter_context(patch.dict(worker.TASKS, idle))
    stack.enter_context(patch.object(diagnose, "judge_one", lambda *arguments: arguments[-1]))
    for module, name in (
        (base_builds, "read_builds"),
        (bad_agents, "consider_failure"),
        (explaining, "green_digests"),
    ):
        stack.enter_context(patch.object(module, name, lambda *_: []))


def _record_verdicts(stack: ExitStack) -> dict[int, list[Diagnosis]]:
    """Returns a record that gets every diagnosis of each build, by the build's id."""
    verdicts = defaultdict(list)
    store = builds.store_diagnosis

    def record(connection: Connection, build_id: int, diagnosis: Diagnosis) -> None:
        verdicts[build_id].append(diagnosis)
        store(connection, build_id, diagnosis)

    stack.enter_context(patch.object(builds, "store_diagnosis", record))
    return verdicts


def _excuse(diagnosis: Diagnosis) -> str:
    return "infrastructure" if diagnosis.cause == "infrastructure" else blame_phrase(diagnosis, "master")


def _show_verdicts(months: Months, verdicts: dict[str, list[Diagnosis]], has_targets: bool) -> None:
    reds = defaultdict(list)
    for url in months.measured:
        reds[months.whose[url]].append(verdicts.get(url, []))
    regressions = reds.pop("regression", [])
    flaky = len(reds["flaky test"])
    called = sum(bool(said) and said[0].only_flakes for said in reds["flaky test"])
    target = f"at least {LEAST_CALLED_FLAKY:.0%}" if has_targets else ""
    show(
        "flaky reds called flaky at once", share(called, flaky), target, called >= LEAST_CALLED_FLAKY * flaky
    )
    excuses = Counter(next(filter(None, map(_excuse, said)), "") for said in regressions)
    wrong = len(regressions) - excuses.pop("", 0)
    target = f"at most {MOST_MISJUDGED:.0%}" if has_targets else ""
    is_met = wrong <= MOST_MISJUDGED * len(regressions)
    show("regressions' reds excused at any time", share(wrong, len(regressions)), target, is_met)
    for excuse, number in sorted(excuses.items()):
        show(f"  {excuse}", str(number))
    print("others' reds that end up saying so")
    for whose, alike in sorted(reds.items()):
        show(f"  {whose}", share(sum(bool(said and _excuse(said[-1])) for said in alike), len(alike)))


def measure(mode: str, pulls: int = PULLS, seed: int = SEED) -> None:
    began = time.process_time()
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        world = stack.enter_context(closing(World(Path(folder), f"sqlite:///{folder}/bot.db")))
        if mode == "neither":
            _without_learning(stack)
        by_id = _record_verdicts(stack)
        months = Months(world, pulls, seed, mode)
        # Every webhook arrives, so the sweep of GitHub would only cost time.
        stack.enter_context(patch.dict(worker.TASKS, sweep=lambda *_: None, monitor=lambda *_: None))
        months.play()
        verdicts = {row.url: by_id[row.id] for row in world.rows("builds")}
    took = time.process_time() - began
    print(f"A simulation ({mode}): month 2, {pulls} pull requests, seed {seed}, {took:.0f} s of CPU")
    _show_verdicts(months, verdicts, has_targets=mode == "learning")
    built, hours = zip(*months.until_green, strict=True)
    show("an innocent pull request, until green", f"{mean(built):.2f} builds, {mean(hours):.2f} h (means)")
    target = "" if mode == "quarantine" else "none"  # a person's decision lets a regression through
    show(
        "regressions and other reds shown as green", str(months.wrong_greens), target, not months.wrong_greens
    )
    if mode == "learning":
        scores = (Score(), Score())
        months.watch.add_to(*scores)
        show_scores(*scores)


def main(modes: tuple[str, ...] = (), pulls: int = PULLS, seed: int = SEED) -> None:
    logging.disable(logging.WARNING)  # the alerts
    for mode in modes or MODES:
        measure(mode, pulls, seed)


@click.command()
@click.argument("modes", nargs=-1, type=click.Choice(MODES))
@click.option("--pulls", default=PULLS, show_default=True, help="Pull requests a month.")
@click.option("--seed", default=SEED, show_default=True)
def command(modes: tuple[str, ...], pulls: int, seed: int) -> None:
    """Simulate two months in these modes, or in all."""
    main(modes, pulls, seed)


if __name__ == "__main__":
    command()
