"""The stages of a turn, in order. None does I/O: the same turn always gives the same decisions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bot.core.checks.check import Check, ask_for_checks
from bot.core.commands.listing import commands_with
from bot.core.commands.requests import handle_requests
from bot.core.notices import notify_author
from bot.core.plan.arbiter import arbitrate, pick_stops
from bot.core.plan.gate import pass_starts
from bot.core.plan.rules import BLIND_STOP_RULES
from bot.core.plan.wanted_starts import follow_problems, settle_wanted_starts, weigh_wanted_starts
from bot.core.render.comments import CommentEdit, comment_edits
from bot.core.render.concerns import Results, gather_results
from bot.core.render.job_status import job_verdicts
from bot.core.render.merge_group import failure_report, with_final_reds, without_early_reds
from bot.core.render.overall import with_overall
from bot.core.render.rows import job_rows
from bot.core.render.status_writes import ComputedStatus, check_statuses, status_writes
from bot.core.replies import (
    queue_announcements,
    queue_replies,
    tell_of_delay,
    tell_of_merge_group_failure,
)
from bot.core.state_labels import follow_state, state_label_edit
from bot.core.track.builds import track_jobs
from bot.core.track.consents import follow_consents
from bot.core.track.job_state import JobState, derive
from bot.core.track.merge_group import follow_covered_reds, follow_merge_group, forget_survived_reds
from bot.core.track.pull import follow_head_time, follow_pull
from bot.core.track.savings import record_savings
from bot.core.track.siblings import follow_siblings
from bot.core.track.stalls import find_long_waits, find_unreported
from bot.core.track.statuses import answer_for, drop_settled_heads, follow_statuses
from bot.core.turn import Situation, Turn
from bot.model.labels import LabelEdit
from bot.model.orders import JobRow, StatusWrite

Checks = Sequence[Check[Any]]


@dataclass(frozen=True)
class Rendering:
    """What a turn has to write to GitHub, and the rows that describe it."""

    statuses: Sequence[StatusWrite] = ()
    comments: Sequence[CommentEdit] = ()
    rows: dict[str, JobRow] | None = None
    label: LabelEdit | None = None
    summary_waits: bool = False  # an edit is owed, but not yet


def take_in(turn: Turn, checks: Checks) -> None:
    """Brings the memory up to date with what was seen. Nothing is decided yet."""
    known = turn.memory.pull
    follow_head_time(turn)
    follow_pull(turn)
    follow_merge_group(turn, known)
    if turn.memory.pull is not None:
        follow_statuses(
            turn, [turn.repository.overall_context or "", *(check.context(turn.settings) for check in checks)]
        )
        track_jobs(turn)
        follow_covered_reds(turn, known)
        forget_survived_reds(turn)
        follow_consents(turn, known)
        queue_announcements(turn)
        ask_for_checks(turn, checks)


def decide(turn: Turn, checks: Checks) -> None:
    """Handles the waiting requests, picks the starts and stops, and asks for diagnoses and checks."""
    if turn.look.is_issue:
        return handle_requests(turn, commands_with(checks))
    follow_problems(turn)
    settle_wanted_starts(turn)
    handle_requests(turn, commands_with(checks))
    weigh_wanted_starts(turn)
    find_long_waits(turn)
    find_unreported(turn)
    arbitrate(turn)
    pass_starts(turn)
    for state in derive(turn).values():
        _ask_for_diagnosis(turn, state)
        _ask_for_inspection(turn, state)
    return ask_for_checks(turn, checks)


def decide_blindly(turn: Turn) -> None:
    """Updates the memory while GitHub cannot be read, and picks only the stops that cannot wait."""
    follow_head_time(turn)
    follow_pull(turn)
    track_jobs(turn)
    queue_announcements(turn)  # saving the turn takes them out of the database
    pick_stops(turn, BLIND_STOP_RULES)
    turn.memory.verify_at = turn.now


def conclude(turn: Turn, checks: Checks) -> Rendering:
    """Updates checks, labels and replies after the triggers, and returns what to write on GitHub."""
    if turn.look.is_issue:
        queue_replies(turn, Results({}, [], []))
        return Rendering()
    follow_siblings(turn)
    ask_for_checks(turn, checks)  # a trigger, or its refusal, can change what a check is about
    verdicts = without_early_reds(turn, job_verdicts(turn))
    if turn.memory.merge_group:
        tell_of_merge_group_failure(turn, failure_report(turn, checks, verdicts))
    results = gather_results(turn, checks, verdicts)
    computed = with_overall(turn, verdicts, check_statuses(results.checks))
    answer_for(turn, [each.context for each in computed.values()])
    drop_settled_heads(turn)
    record_savings(turn)
    follow_state(turn, results)
    tell_of_delay(turn)
    notify_author(turn, results)
    queue_replies(turn, results)
    return render(turn, checks, results, computed)


def render(
    turn: Situation, checks: Checks, results: Results, computed: Mapping[str, ComputedStatus]
) -> Rendering:
    """Works out the statuses, comments, rows and label that the pull request should have."""
    verdicts = results.verdicts
    edits, summary_waits = comment_edits(turn, checks, results)
    return Rendering(
        statuses=status_writes(turn, verdicts, computed),
        comments=edits,
        rows=with_final_reds(turn, checks, verdicts, job_rows(turn, verdicts, computed)),
        label=state_label_edit(turn),
        summary_waits=summary_waits,
    )


def _ask_for_diagnosis(turn: Turn, state: JobState) -> None:
    """Asks for the log of a newly failed build to be read."""
    attempt = state.current
    matters = turn.pull.is_open or bool(turn.memory.merge_group and turn.memory.merge_group.reds)
    if attempt is None or attempt.end.triage_asked or not state.is_managed or not matters:
        return
    red = attempt.result in ("FAILURE", "UNSTABLE", "ABORTED") and not attempt.stop
    if red and attempt.phase == "finished" and attempt.number is not None and attempt.confirmed:
        attempt.end.triage_asked = True
        turn.out.to_diagnose.append((state.job, attempt))


def _ask_for_inspection(turn: Turn, state: JobState) -> None:
    """Asks whether an unstable build that failed only in quarantined tests is complete."""
    if state.current and state.awaits_inspection:
        turn.out.to_inspect.append((state.job, state.current))
