"""How many builds must show a failure of a base branch before anybody is alerted or named."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.model.history import BASE, RecordedBuild

CONFIRMED_BY = 2
# A test that fails by chance needs so many that chance would give them less often than this.
BY_CHANCE = 0.001
FLAKY_CONFIRMED_BY = range(3, 7)
QUARANTINED_CHANCE = 0.1  # at least, since a person has called the test flaky
ONE_AGENT_CONFIRMED_BY = 5  # by then the agent has been found out, if it is at fault


@dataclass(frozen=True)
class Doubts:
    """What else than a broken branch could make several builds fail alike."""

    is_compile_error: bool
    chance: float  # how often the test fails in this way by chance
    has_several_agents: bool  # the job does, so one of them could be at fault
    gaps: int  # between the failures: the pull requests that passed, and the branch's builds that lack it


def is_confirmed(failed: Sequence[RecordedBuild], doubts: Doubts) -> bool:
    """Whether these builds confirm the failure. A pull request counts once, however often it ran."""
    if doubts.is_compile_error:
        return bool(failed)
    voices = len({(build.number, build.id if build.number == BASE else 0) for build in failed})
    needed = CONFIRMED_BY
    if doubts.chance:
        enough = (count for count in FLAKY_CONFIRMED_BY if doubts.chance ** (count - 1) <= BY_CHANCE)
        needed = next(enough, FLAKY_CONFIRMED_BY[-1])
    if may_be_one_agent(failed, doubts):
        needed = max(needed, ONE_AGENT_CONFIRMED_BY)
    if needed > CONFIRMED_BY:  # chance or an agent would also explain the gaps
        needed += doubts.gaps
    return voices >= needed


def may_be_one_agent(failed: Sequence[RecordedBuild], doubts: Doubts) -> bool:
    """Whether all these builds failed on the same one of the job's several agents."""
    agents = {build.explanation.agent if build.explanation else None for build in failed}
    is_one = len(agents) == 1 and None not in agents
    return is_one and doubts.has_several_agents and not doubts.is_compile_error
