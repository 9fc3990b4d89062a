"""The freeze: while a base branch is confirmed broken, only its repair gets a green overall status."""

from bot.core.track.job_state import JobState, derive
from bot.core.turn import Situation
from bot.model.breakages import BaseFailure
from bot.model.facts import BrokenBase
from bot.model.pulls import Status
from bot.settings.schema import Repository
from bot.text import status_description

MOST_JOBS_NAMED = 3
OPENING = "Frozen until"


def freezing_failures(repository: Repository, branch: str, base: BrokenBase) -> list[BaseFailure]:
    """Returns the failures that freeze a branch. A job that no merge needs freezes nothing."""
    if not repository.freeze_on_broken_base:
        return []
    needed = {job.name for job in repository.jobs_for(branch) if not job.optional}
    return [each for each in base.failures if each.job in needed and each.breakage > base.unfrozen_through]


def frozen_status(turn: Situation) -> Status | None:
    """Returns the overall status that stands in for a green while the pull request is frozen, or None.

    It names only jobs, so that it stays true, and needs no further write, while the range is narrowed.
    """
    failures = freezing_failures(turn.repository, turn.pull.base, turn.records.broken_base)
    if not failures:
        return None
    states = derive(turn)
    jobs = sorted({each.job for each in failures if not _gets_past(turn, states[each.job], each)})
    if not jobs:
        return None
    named = ", ".join(jobs[:MOST_JOBS_NAMED]) + (" and more" if jobs[MOST_JOBS_NAMED:] else "")
    text = f"{OPENING} {turn.pull.base[:40]} is repaired: it is broken in {named}"
    return Status("pending", status_description(text), turn.pull.url)


def is_frozen_status(shown: Status | None) -> bool:
    """Whether GitHub shows a freeze. It may be left on the commit from one that has long ended."""
    return shown is not None and shown.description.startswith(OPENING)


def _gets_past(turn: Situation, state: JobState, failure: BaseFailure) -> bool:
    """Whether the job is overridden, or has passed on a commit of the base that has this failure."""
    if state.override:
        return True
    if not state.passed or state.current is None:
        return False
    return turn.records.broken_base.has_failure(failure, state.current.base_commit, state.current.started_at)
