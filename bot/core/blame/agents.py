"""Telling a bad agent from bad changes, and whether one can be spared."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import dropwhile

from bot.core.blame.elsewhere import WINDOW
from bot.model.agents import Computer, PlacedBuild

FAILURES = 5
AUTHORS = 3
PASS_COUNTS_FOR = 86400  # before the first failure
MOST_EARLIER_PASSES = 5


@dataclass(frozen=True)
class Suspicion:
    """An agent's failures in a row, oldest first."""

    agent: str
    failures: Sequence[PlacedBuild]
    to_look_up: Sequence[
        PlacedBuild
    ]  # passes whose agents might clear it, or show that the job passes elsewhere
    witnesses: Sequence[PlacedBuild]  # passes elsewhere

    @property
    def is_proven(self) -> bool:
        """Whether the job passes on other agents, and no pass is left that might have run on this one."""
        return bool(self.witnesses) and not self.to_look_up

    @property
    def is_verified(self) -> bool:
        """Whether the suspicion stands on Jenkins' own word, without any line of a log."""
        verified = [run for run in self.failures if run.is_verified]
        return _are_enough(verified) and any(run.is_verified for run in self.witnesses)

    @property
    def victims(self) -> Sequence[PlacedBuild]:
        """Returns the failures that the agent caused.

        Where most fail alike, an earlier failure of another kind was from before the agent broke. A change
        that does not compile would fail anywhere, unless that is how this agent fails.
        """
        ((cause, count),) = Counter(run.cause for run in self.failures).most_common(1)
        is_usual = count > len(self.failures) / 2
        common = _common_symptoms(self.failures)

        def is_unusual(run: PlacedBuild) -> bool:
            return not common & run.symptoms if common else is_usual and run.cause != cause

        since = dropwhile(is_unusual, self.failures)
        return [run for run in since if not (run.cause == "build" != cause and is_unusual(run))]


def suspicions(runs: Sequence[PlacedBuild], cleared: Mapping[str, float]) -> Iterator[Suspicion]:
    """Yields each agent's failures in a row, where there are enough to suspect it.

    It looks in each job and across jobs, since a dead GPU fails only some. `runs` come oldest first.
    `cleared` says when an agent's last incident ended, so that its failures up to then count no more.
    """
    failed = [run for run in runs if not run.passed and run.agents]
    for agent, count in Counter(run.agents[0] for run in failed).items():
        jobs = sorted({run.job for run in failed if agent in run.agents}) if count >= FAILURES else []
        by_job: list[Sequence[PlacedBuild]] = [[run for run in runs if run.job == job] for job in jobs]
        for in_scope in [*by_job, runs] if len(jobs) > 1 else by_job:
            streak = _streak(agent, [run for run in in_scope if run.seen_at > cleared.get(agent, 0)])
            if _are_enough(streak):
                yield _weigh(agent, streak, in_scope)


def _streak(agent: str, runs: Sequence[PlacedBuild]) -> list[PlacedBuild]:
    """Returns the agent's latest failures in a row.

    A pass on an unknown agent resets them, since it may have run on this one, unless most of the failures
    share a symptom.
    """
    failures: list[PlacedBuild] = []
    surely_in_a_row: list[PlacedBuild] = []
    for run in runs:
        if agent in run.agents:
            failures = [] if run.passed else [*failures, run]
            surely_in_a_row = [] if run.passed else [*surely_in_a_row, run]
        elif run.passed and run.is_looked_up and not run.agents:
            surely_in_a_row = []
    return failures if _common_symptoms(failures) else surely_in_a_row


def _common_symptoms(failures: Sequence[PlacedBuild]) -> set[str]:
    """Returns the symptoms that more than half of the failures have."""
    counts = Counter(symptom for run in failures for symptom in run.symptoms)
    return {symptom for symptom, count in counts.items() if count > len(failures) / 2}


def _are_enough(failures: Sequence[PlacedBuild]) -> bool:
    """Whether there are enough failures, by enough authors, to suspect the agent."""
    return len(failures) >= FAILURES and len({run.author for run in failures}) >= AUTHORS


def _weigh(agent: str, streak: Sequence[PlacedBuild], runs: Sequence[PlacedBuild]) -> Suspicion:
    """Finds the passes that speak against an agent with these failures, and those still to look up."""
    first = streak[0].ended_at
    last = streak[-1].ended_at
    jobs = {run.job for run in streak}
    symptoms = {symptom for run in streak for symptom in run.symptoms}
    passes = [run for run in reversed(runs) if run.passed and run.ended_at > first - PASS_COUNTS_FOR]
    candidates = [run for run in passes if run.job in jobs]
    if any(agent not in r.agents and r.symptoms & symptoms and r.ended_at > first - WINDOW for r in runs):
        # Other agents fail alike, as in an outage. Only a pass in the midst of it speaks against this one.
        candidates = [run for run in candidates if run.started_at >= first and run.ended_at <= last]
    witnesses = [run for run in candidates if run.agents and agent not in run.agents]
    unknown = [run for run in passes if run.ended_at >= first and not run.is_looked_up]
    if not witnesses:
        earlier = [run for run in candidates if run.ended_at < first][:MOST_EARLIER_PASSES]
        unknown += [run for run in earlier if not run.is_looked_up]
    return Suspicion(agent, streak, unknown, witnesses)


def passes_since(runs: Sequence[PlacedBuild], jobs: Collection[str], failed_at: float) -> list[PlacedBuild]:
    """Returns the passes of these jobs that began at `failed_at` or later, in the reverse order of `runs`.

    Only those can show that an agent which failed the jobs is well again.
    """
    return [run for run in reversed(runs) if run.passed and run.job in jobs and run.started_at >= failed_at]


def last_of_its_label(agent: str, computers: Mapping[str, Computer]) -> str | None:
    """Returns a label that no other agent could serve, or None if the agent can be spared."""
    others = [each for name, each in computers.items() if name != agent and each.takes_builds]
    alone = computers[agent].labels.difference([agent], *(other.labels for other in others))
    return min(alone, default=None if others else agent)
