"""Scores what was said about a broken master in the second month, beside a rule that goes by colour."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import mean, median

from benchmarks.figures import share, show
from benchmarks.month_truth import HOUR, JOBS, WORKING_DAYS, Trouble, Truth
from bot.model.breakages import BaseFailure

REAL = "broken master"


@dataclass(frozen=True)
class MasterBuild:
    job: str
    commit: str
    whose: str  # its failure is; empty for a pass
    ended_at: float


@dataclass
class Alert:
    """One breakage that a rule announced."""

    at: float
    whose: str
    trouble: Trouble | None  # if it is real
    suspects: list[list[str]] = field(default_factory=list)  # commits, each time that they changed
    named: set[str] = field(default_factory=set)  # those that were the only suspect at some time


@dataclass
class Score:
    """One rule's results, which add up over seeds."""

    breakages: int = 0
    alerts: Counter[str] = field(default_factory=Counter)  # by whose failure it was
    held_culprit: int = 0  # of the real alerts, at all times
    named_culprit: int = 0
    named_innocent: int = 0  # of all alerts
    suspects: list[int] = field(default_factory=list)  # of each real alert, when it was sent
    hours_to_alert: list[float] = field(default_factory=list)  # of each breakage that was announced
    hours_to_rerun: list[float] = field(default_factory=list)  # from each repair, for each job


class Watch:
    """Keeps what happened on master in one seed's months, and what the bot's rule said of it."""

    def __init__(self, truth: Truth) -> None:
        self.truth = truth
        self.commits: dict[str, float] = {}  # when each was pushed, in order
        self.builds: list[MasterBuild] = []
        self.whose: dict[str, str] = {}  # of every red build, by its address
        self.alerts: dict[int, Alert] = {}  # by breakage
        self.repair_seen_at: dict[tuple[Trouble, str], float] = {}  # by job too
        self._second_month = truth.working_day(WORKING_DAYS)

    def observe(self, failures: Sequence[BaseFailure], now: float) -> None:
        """Takes note of the branch's failures as they stand now."""
        for failure in failures:
            if not failure.confirmed or failure.since < self._second_month:
                continue
            trouble = self._trouble_of(failure)
            whose = REAL if trouble else self._other_cause(failure)
            if failure.repair:
                if trouble and now >= self._span(trouble)[1]:
                    self.repair_seen_at.setdefault((trouble, failure.job), now)
                continue
            alert = self.alerts.setdefault(failure.breakage, Alert(now, whose, trouble))
            commits = [commit for suspect in failure.suspects for commit in suspect.commits]
            if trouble == alert.trouble and commits not in alert.suspects:
                alert.suspects.append(commits)
            if failure.culprit:
                alert.named.update(commits)

    def _trouble_of(self, failure: BaseFailure) -> Trouble | None:
        """Returns the real breakage that the failure shows, if it does."""
        for probe in failure.failed:
            if self.whose[probe.url] == REAL:
                trouble = self.truth.broken[probe.commit]
                if trouble.fault(failure.job).test == (failure.name if failure.kind == "test" else ""):
                    return trouble
        return None

    def _other_cause(self, failure: BaseFailure) -> str:
        """Returns whose most of its builds' failures were. A test that fails beside a breakage is a flake."""
        ((whose, _),) = Counter(self.whose[probe.url] for probe in failure.failed).most_common(1)
        return "flaky test" if whose == REAL else whose

    def add_to(self, ours: Score, by_colour: Score) -> None:
        """Adds this seed's results to both rules' scores."""
        self._score(list(self.alerts.values()), ours)
        self._score(self._alerts_by_colour(), by_colour)
        for trouble in self._troubles():
            repaired_at = self._span(trouble)[1]
            for job in JOBS:
                passes = (b.ended_at for b in self.builds if b.job == job and not b.whose)
                green_at = next((at for at in passes if at > repaired_at), None)
                if green_at and (seen_at := self.repair_seen_at.get((trouble, job))):
                    ours.hours_to_rerun.append((seen_at - repaired_at) / HOUR)
                    by_colour.hours_to_rerun.append((green_at - repaired_at) / HOUR)

    def _troubles(self) -> set[Trouble]:
        return set(self.truth.broken.values())

    def _bad_commits(self, trouble: Trouble) -> list[str]:
        return [
            commit
            for commit, at in self.commits.items()
            if at >= self._second_month and self.truth.broken.get(commit) == trouble
        ]

    def _span(self, trouble: Trouble) -> tuple[float, float]:
        """Returns when the second month's bad merge came, and when its repair did."""
        begin = self.truth.beginnings(trouble)[1]
        return self.commits[self._bad_commits(trouble)[0]], begin + trouble.hours * HOUR

    def _alerts_by_colour(self) -> list[Alert]:
        """Alerts when a job turns red, unless another did on that commit. It suspects all since a pass."""
        order = list(self.commits)
        last_good: dict[str, str] = {}
        first_bad: dict[str, str] = {}
        alerts = []
        for build in self.builds:
            if not build.whose:
                last_good[build.job] = build.commit
                first_bad.pop(build.job, None)
            elif build.whose != "lost download" and build.job not in first_bad:
                is_news = build.commit not in first_bad.values() and build.ended_at >= self._second_month
                first_bad[build.job] = build.commit
                if is_news:
                    suspects = order[order.index(last_good[build.job]) + 1 : order.index(build.commit) + 1]
                    trouble = self.truth.broken[build.commit] if build.whose == REAL else None
                    named = set() if suspects[1:] else set(suspects)
                    alerts.append(Alert(build.ended_at, build.whose, trouble, [suspects], named))
        return alerts

    def _score(self, alerts: Sequence[Alert], score: Score) -> None:
        culprits = {trouble: self._bad_commits(trouble)[0] for trouble in self._troubles()}
        score.breakages += len(culprits)
        for trouble in culprits:
            if times := [alert.at for alert in alerts if alert.trouble == trouble]:
                score.hours_to_alert.append((min(times) - self._span(trouble)[0]) / HOUR)
        for alert in alerts:
            score.alerts[alert.whose] += 1
            score.named_innocent += bool(alert.named - set(culprits.values()))
            if alert.trouble:
                score.held_culprit += all(culprits[alert.trouble] in each for each in alert.suspects)
                score.named_culprit += culprits[alert.trouble] in alert.named
                score.suspects.append(len(alert.suspects[0]))


def show_scores(ours: Score, by_colour: Score) -> None:
    """Prints both rules' figures."""
    for title, score in (("the bot's rule", ours), ("an alert whenever a job turns red", by_colour)):
        print(title)
        alerts = score.alerts.total()
        real = score.alerts[REAL]
        show("  real breakages announced", share(len(score.hours_to_alert), score.breakages))
        for whose in sorted({"flaky test", *score.alerts}):
            show(f"  alerts for: {whose}", share(score.alerts[whose], alerts))
        show("  the suspects hold the culprit throughout", share(score.held_culprit, real))
        show("  the culprit is named alone", share(score.named_culprit, real))
        show("  an innocent change is named alone", share(score.named_innocent, alerts))
        show("  suspects in the alert", _average(score.suspects))
        show("  hours from the bad merge to the alert", _average(score.hours_to_alert))
        show("  hours from the repair until re-runs are due", _average(score.hours_to_rerun))


def _average(values: Sequence[float]) -> str:
    return f"mean {mean(values):.1f}, median {median(values):.1f}" if values else "none"
