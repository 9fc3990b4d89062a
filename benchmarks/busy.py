"""Three busy hours on default settings, against GitHub's real limits. The clock is simulated."""

import logging
import math
import random
import tempfile
import time
from collections import Counter
from concurrent.futures import Executor, Future
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import click
import yaml
from requests.adapters import HTTPAdapter

from benchmarks.figures import show
from benchmarks.project import GATE, ROOT
from bot.sandbox.github import Pull
from bot.sandbox.jenkins import Build, Script
from bot.sandbox.jenkins.state import Outcome
from bot.store import work
from tests import shortcut
from tests.world import HOUR, MINUTE, World

PUSHES_AN_HOUR = 60
BURST = 40  # more pushes, within ten minutes
RERUNS_AN_HOUR = 6  # of one job of a green pull request
RETARGETED = 28
NEW_PULL_SHARE = 0.4
OVERTAKING_SHARE = 0.2  # of the other pushes, which may come while builds still run
FAILING_SHARE = 0.02  # of the builds
AUTHORS = 30
TICK = 5  # the clock's smallest step, which can only add to a delay
OVERALL = str(GATE["overall_context"])
FAILED_TEST = "FAILED tests/test_net.py::test_{} - assert 1 == 2\n===== 1 failed, 3 passed in 2.01s =====\n"


class Hours:
    """People push, and sometimes re-run a job. At the end, many green pull requests get a new base."""

    def __init__(self, world: World, seed: int) -> None:
        self.world = world
        self.chance = random.Random(seed)
        self.pulls: list[Pull] = []
        self.pushes = 0
        self.overtaken_at: dict[str, float] = {}  # by commit
        self.outdated_greens: list[tuple[str, float]] = []  # the commit, and when its evidence went
        self.jobs = {path.stem: yaml.safe_load(path.read_text()) for path in sorted(ROOT.glob("jobs/*.yaml"))}
        world.github.rate_limit = 5000
        world.github.writes_per_minute = 80
        world.github.writes_per_hour = 500
        for index in range(AUTHORS):
            world.github.grant(world.repo, f"author{index}", "write")
        script = Script(outcome=self._outcome, callbacks="notification")
        world.start(self.jobs, script=script, repository=GATE | {"start": "bot"})

    def plan(self, seconds: float, burst_at: float | None = None) -> None:
        """Schedules the pushes and re-runs of the coming time, at random moments."""
        after = self.world.github.timeline.after
        for _ in range(round(PUSHES_AN_HOUR * seconds / HOUR)):
            after(self.chance.uniform(0, seconds), self._push)
        for _ in range(round(RERUNS_AN_HOUR * seconds / HOUR)):
            after(self.chance.uniform(0, seconds), self._rerun)
        for _ in range(BURST if burst_at is not None else 0):
            after((burst_at or 0) + self.chance.uniform(0, 10 * MINUTE), self._push)

    def play(self, seconds: float, tick: float = TICK) -> None:
        world = self.world
        end = world.clock.now + seconds
        while world.clock.now < end:
            world.settle()
            with world.database.read() as connection:
                due = min(*work.ready_times(connection).values(), world.github.timeline.next_event(), end)
            world.clock.now = max(world.clock.now + tick, due)
            world.jenkins.requests.clear()

    def retarget(self) -> list[tuple[str, float]]:
        """Returns the commits whose greens have lost their evidence, each with the time."""
        chosen = [pull for pull in self.pulls if self._state(pull) == "success"][:RETARGETED]
        for pull in chosen:
            self.world.github.change_base(pull, "v1.x")
        return [(pull.head, self.world.clock.now) for pull in chosen]

    def _outcome(self, build: Build) -> Outcome:
        is_first = not self.jobs[build.job.parent.name].get("needs")
        minutes = self.chance.uniform(1, 3) if is_first else self.chance.uniform(3, 20)
        if self.chance.random() < FAILING_SHARE:
            return Outcome(minutes * MINUTE, "FAILURE", FAILED_TEST.format(self.chance.randrange(10**6)))
        return Outcome(minutes * MINUTE)

    def _state(self, pull: Pull) -> str:
        status = self.world.github.statuses(pull).get(OVERALL)
        return status.state if status else "pending"

    def _push(self) -> None:
        github = self.world.github
        self.pushes += 1
        files = {f"src/change{self.pushes}.cc": "int x;\n"}
        may_overtake = self.chance.random() < OVERTAKING_SHARE
        candidates = [pull for pull in self.pulls if may_overtake or self._state(pull) != "pending"]
        if not candidates or self.chance.random() < NEW_PULL_SHARE:
            author = f"author{self.chance.randrange(AUTHORS)}"
            self.pulls.append(github.open_pull(self.world.repo, author, files=files))
            return
        pull = self.chance.choice(candidates)
        self.overtaken_at[pull.head] = github.timeline.now()
        github.push(pull, files)

    def _rerun(self) -> None:
        github = self.world.github
        if green := [pull for pull in self.pulls if self._state(pull) == "success"]:
            pull = self.chance.choice(green)
            github.comment(pull, "committer", "@mxnet-bot run ci [unix-cpu]")
            self.outdated_greens.append((pull.head, github.timeline.now()))

    def withdrawal_delays(self, greens: list[tuple[str, float]], context: str = OVERALL) -> list[float]:
        """Returns how long each green stood without evidence.

        That ends when it is taken back, a push replaces its commit, or a new build of its job passes.
        """
        delays = []
        for commit, since in greens:
            delay = self._delay(commit, context, since, ("pending", "failure"))
            overtaken_at = self.overtaken_at.get(commit, math.inf)
            passed_at = self._passed_again_at(commit, context, since)
            delays.append(min(delay, overtaken_at - since, passed_at - since))
        return delays

    def _passed_again_at(self, commit: str, context: str, since: float) -> float:
        ends = (
            build.ended_at
            for build in self.world.jenkins.history
            if build.head == commit and build.result == "SUCCESS" and _context(build) == context
        )
        return min((end for end in ends if end and end > since), default=math.inf)

    def result_delays(self, since: float, until: float) -> list[float]:
        """Covers the builds that ended in that time, unless a push overtook them within a minute."""
        delays = []
        for build in self.world.jenkins.history:
            ended_at = build.ended_at or 0
            overtaken_at = self.overtaken_at.get(build.head or "", math.inf)
            is_result = build.result in ("SUCCESS", "FAILURE") and build.job.pull is not None
            if is_result and since <= ended_at < min(until, overtaken_at - MINUTE):
                delay = self._delay(build.head or "", _context(build), ended_at, ("success", "failure"))
                delays.append(min(delay, overtaken_at - ended_at))
        return delays

    def first_comment_delays(self, until: float) -> list[float]:
        delays = []
        for pull in (each for each in self.pulls if each.created_at < until):
            times = [comment.created_at for comment in self.world.github.comments(pull, "ci-bot")]
            delays.append(min(times, default=self.world.clock.now) - pull.created_at)
        return delays

    def _delay(self, commit: str, context: str, since: float, states: tuple[str, ...]) -> float:
        """Returns the time until GitHub showed one of these states, or until now if it never has."""
        times = (
            status.created_at
            for status in self.world.repo.statuses.get(commit, [])
            if status.context == context and status.state in states and status.created_at >= since
        )
        return min(times, default=self.world.clock.now) - since


class _InTurn(Executor):
    """Takes the place of the bot's threads, which would only cost time here."""

    def submit(self, function: Any, /, *arguments: Any, **options: Any) -> Future[Any]:
        future: Future[Any] = Future()
        try:
            future.set_result(function(*arguments, **options))
        except Exception as error:
            future.set_exception(error)
        return future


def _context(build: Build) -> str:
    return f"ci/jenkins/{build.job.parent.full_name}"


def _show_longest(name: str, delays: list[float], most: float | None = None) -> None:
    longest = max(delays, default=0)
    target = f"at most {most} s" if most else ""
    show(name, f"{len(delays)}, the slowest in {longest:.0f} s", target, longest <= (most or 0))


def _show_results(name: str, delays: list[float], target: str = "") -> None:
    share = sum(delay <= MINUTE for delay in delays) / max(1, len(delays))
    figure = f"{share:.1%} of {len(delays)}; the slowest in {max(delays, default=0):.0f} s"
    show(name, figure, target, share >= 0.99)


def _show_requests(hours: Hours) -> None:
    counted = [request for request in hours.world.github.requests if request.status != 304]
    kinds = Counter(
        "reads" if each.method == "GET" else "statuses" if "/statuses/" in each.path else "other writes"
        for each in counted
    )
    parts = ", ".join(f"{amount / hours.pushes:.1f} {kind}" for kind, amount in kinds.most_common())
    show("counted requests per push", f"{len(counted) / hours.pushes:.1f}: {parts}")


def measure(length: float, burst_at: float, seed: int) -> None:
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        world = stack.enter_context(closing(World(Path(folder), f"sqlite:///{folder}/bot.db")))
        send = partial(shortcut.exchange, (world.github, world.jenkins))
        stack.enter_context(patch.object(HTTPAdapter, "send", lambda _, request, **options: send(request)))
        stack.enter_context(patch("bot.service.runtime.context.Bot.pool", lambda *_: _InTurn()))
        hours = Hours(world, seed)
        began = world.clock.now
        hours.plan(length, burst_at)
        hours.play(length)
        ended = world.clock.now
        print(f"{length / HOUR:g} hours: {hours.pushes} pushes to {len(hours.pulls)} pull requests")
        _show_requests(hours)
        incidents = world.rows("incidents")
        show("alerts", str(len(incidents)))
        for incident in incidents:
            print(f"  minute {(incident.started_at - began) / MINUTE:.0f}: {incident.text}")

        hours.plan(12 * MINUTE)
        hours.play(2 * MINUTE)  # for the last results
        retargeted_at = world.clock.now
        retargeted = hours.retarget()
        hours.play(MINUTE, tick=0.1)
        hours.play(9 * MINUTE)

        _show_longest(
            "overall greens withdrawn for a re-run", hours.withdrawal_delays(hours.outdated_greens), 10
        )
        _show_results("results shown within 60 s", hours.result_delays(began, ended), "at least 99%")
        _show_longest("first comments", hours.first_comment_delays(ended), 5 * MINUTE)
        print(f"Then {len(retargeted)} green pull requests are retargeted at once, while the pushes go on")
        _show_longest("overall greens withdrawn", hours.withdrawal_delays(retargeted), 10)
        contexts = [job.context for job in world.settings.repositories["org/project"].jobs.values()]
        delays = [delay for context in contexts for delay in hours.withdrawal_delays(retargeted, context)]
        _show_longest("jobs' greens withdrawn", delays)
        _show_results(
            "results behind them within 60 s", hours.result_delays(retargeted_at, ended + 11 * MINUTE)
        )
        limited = sum(request.status in (403, 429) for request in world.github.requests)
        show("rate limits met, in all", str(limited), "none", not limited)
    print(f"{time.process_time():.0f} s of CPU")


@click.command()
@click.option("--hours", default=3.0, show_default=True)
@click.option("--burst-at", default=80.0, show_default=True, help="The minute at which the burst begins.")
@click.option("--seed", default=1, show_default=True)
def main(hours: float, burst_at: float, seed: int) -> None:
    logging.disable(logging.WARNING)  # the alerts
    measure(hours * HOUR, burst_at * MINUTE, seed)


if __name__ == "__main__":
    main()
