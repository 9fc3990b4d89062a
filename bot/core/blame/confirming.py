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
class OtherCauses:
    """What, apart from a broken branch, could make several builds fail alike."""

    is_compile_error: bool  # if so, nothing could
    chance: float  # how often the test fails in this way by chance
    has_several_agents: bool  # the job does, so one of them could be at fault
    gaps: int  # between the failures: the pull requests that passed, and the branch's builds that lack it


def is_confirmed(failed: Sequence[RecordedBuild], other_causes: OtherCauses) -> bool:
    """Whether these builds confirm the failure. A pull request counts once, however often it ran."""
    if other_causes.is_compile_error:
        return bool(failed)
    branch_builds = {build.id for build in failed if build.number == BASE}
    pulls = {build.number for build in failed if build.number != BASE}
    needed = _needed_against_chance(other_causes.chance)
    if may_be_one_agent(failed, other_causes):
        needed = max(needed, ONE_AGENT_CONFIRMED_BY)
    if needed > CONFIRMED_BY:  # chance or an agent would also explain the gaps
        needed += other_causes.gaps
    return len(branch_builds) + len(pulls) >= needed


def _needed_against_chance(chance: float) -> int:
    """Returns how many builds must show the failure of a test that fails this often by chance."""
    if not chance:
        return CONFIRMED_BY
    for count in FLAKY_CONFIRMED_BY:
        if chance ** (count - 1) <= BY_CHANCE:
            return count
    return FLAKY_CONFIRMED_BY[-1]


def may_be_one_agent(failed: Sequence[RecordedBuild], other_causes: OtherCauses) -> bool:
    """Whether all these builds failed on the same one of the job's several agents."""
    agents = {build.explanation.agent if build.explanation else None for build in failed}
    is_one_agent = len(agents) == 1 and None not in agents
    return is_one_agent and other_causes.has_several_agents and not other_causes.is_compile_error
