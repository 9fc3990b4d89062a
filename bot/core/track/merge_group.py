"""Following a group of the merge queue, where that differs from following a pull request."""

from dataclasses import dataclass, replace

from bot.core.track.job_state import derive
from bot.core.turn import Turn
from bot.model.pulls import RED, MergeGroupEnd, PullRequest, Removal, Status

LONGEST_TIMEOUT = 6 * 3600  # that GitHub allows a queue
LONGEST_STAY = 2 * LONGEST_TIMEOUT  # a group that has passed may wait as long again for others to merge with


@dataclass(frozen=True)
class QueueFacts:
    """What tells whether a group is still queued. Its branch does not: GitHub may leave that for months."""

    has_branch: bool
    is_merged: bool  # its branch is still there, and the base branch has its commit
    pull_is_closed: bool
    made_at: float | None  # of its commit, on GitHub's clock
    age: float
    is_replaced: bool = False  # its pull request has a newer group
    removal: Removal | None = None  # the latest of its pull request

    @property
    def was_removed(self) -> bool:
        """Whether that removal is about this group, and not about an earlier stay in the queue."""
        return self.removal is not None and self.made_at is not None and self.made_at < self.removal.at


def end_of(facts: QueueFacts, is_new: bool) -> MergeGroupEnd | None:
    """Says why a group is over, or None if it is still queued. `is_new` means that the bot first sees it."""
    if facts.pull_is_closed:
        return "pull closed"
    is_too_old = facts.age > (LONGEST_TIMEOUT if is_new else LONGEST_STAY)
    if facts.is_merged:
        return "merged"
    if facts.removal and facts.was_removed:
        return "timed out" if facts.removal.for_time else "other"
    if facts.is_replaced:
        return "replaced"
    return None if facts.has_branch and not is_too_old else "other"


def follow_merge_group(turn: Turn, known: PullRequest | None) -> None:
    """Brings a group's memory up to date. `known` is the group as it was before this look."""
    memory = turn.memory
    group = turn.look.merge_group
    if group is None:
        return
    # A pull request ahead has no findings once it is merged, while the group's own result may be older.
    from_ahead = [each for each in memory.acceptances if each.is_from_ahead]
    memory.acceptances = list(dict.fromkeys([*from_ahead, *turn.look.acceptances]))
    # GitHub waits for every job, also one that was configured after the group was made.
    memory.due_since = max(memory.due_since or turn.now, *turn.records.installation.jobs_since.values())
    statuses = turn.look.statuses
    if known and not known.is_open and turn.pull.is_open:
        group = replace(group, reds={}, pending={}, last_reds={})
        memory.told = []
        memory.spared = {}
        for job in memory.every_job:
            for attempt in job.attempts:
                attempt.void |= not attempt.live and not attempt.passed  # queuing it again asks for a new try
    elif known and known.is_open and statuses is not None:
        # Not later than this, since stopping a build can make its pipeline post a red.
        shown = {job.name: statuses.get(job.context.lower()) for job in turn.jobs}
        reds = {name: status for name, status in shown.items() if status and status.state in RED}
        pending = {context: status for context, status in statuses.items() if status.state == "pending"}
        pending.pop((turn.repository.overall_context or "").lower(), None)
        last_reds = {context: status for context, status in statuses.items() if status.state in RED}
        group = replace(group, reds=group.reds | reds, pending=pending, last_reds=last_reds)
    memory.merge_group = group
    _look_again_for_late_builds(turn, known)


def _look_again_for_late_builds(turn: Turn, known: PullRequest | None) -> None:
    """Asks for one more look if the group has ended before Jenkins started a build. No sweep finds that."""
    head = turn.pull.head
    has_just_ended = not turn.pull.is_open and (known is None or known.is_open or known.head != head)
    if not has_just_ended or turn.repository.start != "jenkins":
        return
    waits = [
        job.watchdog.start_within
        for job in turn.jobs
        if not any(attempt.commit == head for attempt in turn.memory.job(job.name).attempts)
    ]
    if waits:
        turn.memory.verify_at = turn.now + max(waits)


def forget_survived_reds(turn: Turn) -> None:
    """Forgets the red of each job that has passed while the group is still queued: it ejected nobody."""
    group = turn.memory.merge_group
    if group is None or not group.reds or turn.look.merge_group is None or not turn.pull.is_open:
        return
    passed = {name for name, state in derive(turn).items() if state.passed}
    reds = {name: status for name, status in group.reds.items() if name not in passed}
    turn.memory.merge_group = replace(group, reds=reds)


def follow_covered_reds(turn: Turn, known: PullRequest | None) -> None:
    """Adds the failures whose status a later build covered before the look that finds the group over."""
    group = turn.memory.merge_group
    if group is None or known is None or not known.is_open or turn.pull.is_open:
        return
    reds = {}
    for job, attempt in turn.out.ended:
        is_of_the_group = attempt.confirmed and attempt.commit == turn.pull.head
        is_covered = attempt is not turn.memory.job(job.name).attempts[-1]
        if is_of_the_group and is_covered and attempt.result in ("FAILURE", "UNSTABLE") and not attempt.stop:
            reds[job.name] = Status("failure", "Failed", attempt.url)
    turn.memory.merge_group = replace(group, reds=reds | group.reds)
