"""A turn boiled down to what others may query: the grid, pull requests with the same head, bulk requeues."""

from collections.abc import Mapping
from dataclasses import replace

from bot.core.render.job_status import Verdict
from bot.core.render.status_writes import ComputedStatus
from bot.core.track.job_state import JobState, derive
from bot.core.turn import Situation
from bot.model.job_memory import JobMemory
from bot.model.orders import JobRow
from bot.model.pulls import Status


def job_rows(
    turn: Situation, verdicts: Mapping[str, Verdict], computed: Mapping[str, ComputedStatus]
) -> dict[str, JobRow]:
    """Returns the row of each job and check that has anything for others to query."""
    states = derive(turn)
    rows = {}
    for job in turn.watched:
        memory = turn.memory.job(job.name)
        newest = max((attempt.started_at for attempt in memory.attempts), default=0)
        row = JobRow(live=bool(memory.live), last_build_at=newest, changed_at=turn.now)
        if verdict := verdicts.get(job.name):
            row = _with_verdict(turn, states[job.name], verdict, row)
        if row != JobRow():
            rows[job.name] = row
    for key, each in computed.items():
        rows[key] = _row(each.status, JobRow(changed_at=turn.now, check_name=each.name))
    return rows


def _with_verdict(turn: Situation, state: JobState, verdict: Verdict, row: JobRow) -> JobRow:
    """Adds a job's status to its row, with its hold, its stall and the cause of its failure."""
    attempt = verdict.attempt
    row = replace(_row(verdict.status, row), hold=state.held.reason if state.held else "")
    if put_off := state.memory.put_off:
        since = put_off.wanted.since if put_off.wanted else put_off.since
        row = replace(row, hold="missing", changed_at=since or turn.now)
    if turn.pull.is_open:
        row = replace(row, stall=verdict.stall, failed=state.failed and not state.memory.wanted)
    if row.state == "success" and attempt is None:
        row = replace(row, skipped=state.override is None, overridden=state.override is not None)
    if row.stall:
        row = replace(row, stalled_since=turn.now, waiting_for=verdict.waiting_for)
        row = replace(row, waiting_since=verdict.waiting_since)
    if attempt and state.diagnosis:
        row = replace(row, cause=state.diagnosis.cause)
    if verdict.awaits_approval:
        return replace(row, awaits_approval=True, changed_at=turn.memory.due_since or turn.now)
    if state.held:
        return replace(row, changed_at=_owed_since(state.memory))
    if attempt and attempt.number and attempt.phase == "finished":
        return replace(row, changed_at=attempt.finished_at)
    return row


def _row(status: Status, row: JobRow) -> JobRow:
    """Copies a status into a row."""
    return replace(row, state=status.state, description=status.description, url=status.url)


def backlog(turn: Situation) -> list[float]:
    """Returns since when each start has been owed that an outage or the drain cap holds."""
    held = [
        state for state in derive(turn).values() if state.held and state.held.reason in ("outage", "drain")
    ]
    return [_owed_since(state.memory) for state in held]


def owed_since(turn: Situation) -> float:
    """Returns since when the pull request's oldest start has been owed, which is its place in a backlog."""
    return min(
        (_owed_since(job) for job in turn.memory.jobs.values() if job.hold or job.wanted), default=turn.now
    )


def _owed_since(memory: JobMemory) -> float:
    """Returns when the job's start was asked for or first held."""
    if memory.wanted:
        return memory.wanted.since
    return memory.hold.since if memory.hold else 0
