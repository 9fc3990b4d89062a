"""Which statuses to write: the difference between the verdicts and what GitHub shows, whoever wrote it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from bot.core import freeze, messages
from bot.core.render import foreign_status
from bot.core.render.concerns import CheckResult
from bot.core.render.job_status import Verdict, result_status
from bot.core.track import siblings
from bot.core.track.job_state import JobState, counts, derive
from bot.core.turn import Situation
from bot.model.orders import StatusWrite
from bot.model.pulls import Status
from bot.settings.jobpaths import build_in, job_path, page_url

SEVERITY = {"success": 0, "pending": 1, "error": 2, "failure": 3}


@dataclass(frozen=True)
class ComputedStatus:
    """A status that the bot works out itself, and that no pipeline posts."""

    name: str  # the check's, or "overall"
    context: str
    status: Status
    in_doubt: bool = False  # if so, a green is not written yet
    is_freeze: bool = False  # it would be green, but for a broken base branch


def check_statuses(checks: Sequence[CheckResult]) -> dict[str, ComputedStatus]:
    """Returns the status of each of these checks, by the check's row."""
    return {each.row: ComputedStatus(each.name, each.context, each.status, each.in_doubt) for each in checks}


def status_writes(
    turn: Situation, verdicts: Mapping[str, Verdict], computed: Mapping[str, ComputedStatus]
) -> list[StatusWrite]:
    """Returns the statuses that GitHub does not show yet."""
    if turn.memory.merge_group and not turn.pull.is_open:
        return []  # its commit is abandoned, or is now the base branch's
    states = derive(turn)
    return [
        *_job_writes(turn, states, verdicts),
        *_computed_writes(turn, computed),
        *_retired_writes(turn, computed),
        *_former_head_writes(turn, states),
    ]


def _computed_writes(turn: Situation, computed: Mapping[str, ComputedStatus]) -> Iterator[StatusWrite]:
    """Yields the statuses of the checks and the overall one. A green in doubt is not written."""
    for row, each in computed.items():
        of_siblings = siblings.statuses_of(turn, row)
        status = _worst([each.status, *of_siblings])
        known = turn.memory.known_context(each.context)
        if status.state == "success" and each.in_doubt:
            continue
        is_shown_already = known.shown is not None and known.shown.state == status.state and not known.ours
        tells_of_freeze = each.is_freeze or freeze.is_frozen_status(known.shown)
        must_say_why = tells_of_freeze and not of_siblings  # siblings would take turns to reword it
        if must_say_why or not is_shown_already:
            for write in _write(turn, each.context, row, status):
                yield replace(write, is_freeze=each.is_freeze and status == each.status)


def _write(turn: Situation, context: str, job: str, status: Status) -> list[StatusWrite]:
    """Returns the order to set this status, or none if GitHub shows it or has just refused it."""
    known = turn.memory.known_context(context)
    if not known.needs(status, turn.now):
        return []
    revokes = known.shown is not None and known.shown.state == "success" and status.state != "success"
    return [StatusWrite(turn.pull.head, context, status, job, revokes)]


def _worst(statuses: list[Status]) -> Status:
    """Returns the most severe status, and the first of equals."""
    return max(statuses, key=lambda status: SEVERITY[status.state])


def _job_writes(
    turn: Situation, states: Mapping[str, JobState], verdicts: Mapping[str, Verdict]
) -> Iterator[StatusWrite]:
    """Yields each job's status, unless there is a reason to leave GitHub's as it is."""
    for name, verdict in verdicts.items():
        state = states[name]
        of_siblings = siblings.statuses_of(turn, name)
        status = _worst([verdict.status, *of_siblings])
        if not _answers_for(turn, state, verdict):
            continue
        if not turn.pull.is_open and (of_siblings or verdict.placeholder):
            continue  # a closed pull request leaves the commit to the open ones, and awaits no build
        if status.state == "success" and _may_have_unseen_build(turn, state):
            continue
        if _shown_status_will_do(turn, state, verdict, of_siblings):
            continue
        yield from _write(turn, state.job.context, name, status)


def _answers_for(turn: Situation, state: JobState, verdict: Verdict) -> bool:
    """Whether the job's status is the bot's business. It is not on an untouched pull request from before."""
    known = turn.memory.known_context(state.job.context)
    is_asked_for = state.memory.wanted is not None
    may_be_asked_for = verdict.placeholder and bool(turn.waiting_requests)
    has_answered_before = known.ours or known.reported
    return state.is_managed or is_asked_for or may_be_asked_for or has_answered_before


def _may_have_unseen_build(turn: Situation, state: JobState) -> bool:
    """Whether a newer build could exist, because a full look could not read the job."""
    is_full_look = turn.look.pull is not None
    return is_full_look and not turn.readable(state.job) and not state.override


def _shown_status_will_do(
    turn: Situation, state: JobState, verdict: Verdict, of_siblings: Sequence[Status]
) -> bool:
    """Whether what GitHub shows may stay, although it is not word for word what the bot would write."""
    known = turn.memory.known_context(state.job.context)
    shown = known.shown
    if shown is None:
        return False
    worst_of_siblings = max((SEVERITY[status.state] for status in of_siblings), default=0)
    if worst_of_siblings > SEVERITY[verdict.status.state]:
        links_own_build = foreign_status.linked_attempt(turn, state, shown) is not None
        return SEVERITY[shown.state] == worst_of_siblings and not links_own_build
    hides_a_sibling = SEVERITY[shown.state] < worst_of_siblings
    return not hides_a_sibling and not known.ours and foreign_status.may_stay(turn, state, verdict, shown)


def _retired_writes(turn: Situation, computed: Mapping[str, ComputedStatus]) -> Iterator[StatusWrite]:
    """Yields an error for each context that no job or check reports any more.

    A merge group gets `pending` instead, since a red would eject its pull request.
    """
    if not turn.pull.is_open:
        return
    jobs = {job.context.lower(): job for job in turn.repository.jobs.values()}
    in_use = {job.context.lower() for job in turn.jobs} | {each.context.lower() for each in computed.values()}
    for context, known in turn.memory.contexts.items():
        job = jobs.get(context)
        shown = known.shown
        if context in in_use or shown is None or (job and siblings.statuses_of(turn, job.name)):
            continue
        was_answered_for = known.ours or known.reported
        # A passed build stays true of its commit, but not of another base. Any other green needs upkeep.
        is_passed_build = shown.state == "success" and build_in(shown.url) is not None
        is_still_true = is_passed_build and not turn.memory.base_changed
        if was_answered_for and not is_still_true:
            why = "to this base branch" if job else "here: it was removed, renamed or turned off"
            status = Status("pending" if turn.memory.merge_group else "error", f"No longer applies {why}")
            yield from _write(turn, job.context if job else context, "", status)


def _former_head_writes(turn: Situation, states: Mapping[str, JobState]) -> Iterator[StatusWrite]:
    """Yields the result of each build that a push overtook, for the commit that it built."""
    if turn.repository.shadow:
        return  # they stay owed, since no later look would find them on GitHub
    for commit, names in turn.memory.left_pending.items():
        for state in (states[name] for name in names):
            built = [attempt for attempt in state.memory.attempts if attempt.commit == commit]
            attempts = [attempt for attempt in built if counts(attempt, commit)] or built
            if not any(attempt.live for attempt in attempts):
                last = attempts[-1]
                superseded = Status("error", messages.SUPERSEDED, last.url)
                status = result_status(turn, state, last) if counts(last, commit) else superseded
                # Without a link, the next pull request on this commit would take it for a build's result.
                page = page_url(turn.settings.jenkins, job_path(state.job, turn.pull.number))
                status = replace(status, url=status.url or page)
                yield StatusWrite(commit, state.job.context, status, state.job.name)
