"""What a group of the merge queue shows. Any red ejects its pull request, so only a final one is shown."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from bot.core.checks.check import Check
from bot.core.plan.rules import will_be_rerun
from bot.core.render.concerns import Concern, job_concern
from bot.core.render.failures import DETAILS_BUDGET, explanation_of
from bot.core.render.job_status import Verdict
from bot.core.track.job_state import JobState, derive
from bot.core.turn import Situation
from bot.model.concerns import Step, Whose
from bot.model.orders import JobRow
from bot.model.pulls import RED, MergeGroup, Status
from bot.text import code, status_description

MOST_NAMED = 10
_WAITS_FOR_THE_BASE = (Step.AWAIT_REPAIR, Step.AWAIT_REPAIR_AND_RERUN, Step.REBASE_AFTER_REPAIR)
TIMEOUT_ROW = "(timeout)"  # no job can have this name


def without_early_reds(turn: Situation, verdicts: dict[str, Verdict]) -> dict[str, Verdict]:
    """Turns a merge group's reds to pending while their jobs may yet be re-run."""
    if turn.memory.merge_group is None or not turn.pull.is_open:
        return verdicts
    states = derive(turn)
    return {name: _unless_early(states[name], verdict) for name, verdict in verdicts.items()}


def failure_report(turn: Situation, checks: Sequence[Check[Any]], verdicts: Mapping[str, Verdict]) -> str:
    """Words the comment for the group's pull request. It is empty while nothing has failed for good."""
    group = turn.memory.merge_group
    assert group is not None
    if group.end == "pull closed":
        return ""
    concerns = [
        job_concern(turn, state, red)
        for name, state in derive(turn).items()
        if (red := _final_red(turn, state, verdicts.get(name)))
    ]
    of_checks = _red_check_sections(turn, checks, has_red_job=bool(concerns))
    if not (concerns or of_checks):
        return _timeout_report(turn, group)
    opening = f"CI did not pass in the merge queue, on {turn.pull.head[:7]}."
    is_excused = not of_checks and all(each.whose in (Whose.OTHERS, Whose.NOBODY) for each in concerns)
    if group.ahead and not is_excused:
        named = ", ".join(f"#{number}" for number in group.ahead[:MOST_NAMED])
        more = " and more" if group.ahead[MOST_NAMED:] else ""
        opening += f" That commit also holds {named}{more}, which may be the cause."
    of_jobs = [explanation_of(turn, concern) for concern in concerns]
    shown: list[str] = []
    for section in of_jobs + of_checks:
        if sum(map(len, shown)) < DETAILS_BUDGET:
            shown.append(section)
    return "\n\n".join([f"{_answer(concerns, has_red_check=bool(of_checks))} {opening}", *shown])


def _red_check_sections(turn: Situation, checks: Sequence[Check[Any]], has_red_job: bool) -> list[str]:
    """Words each red check with its findings, unless a failed job's section explains it."""
    sections = []
    for check in checks:
        record = check.record(turn)
        status = check.status(turn, record) if record else None
        if record is None or status is None or status.state not in RED:
            continue
        if has_red_job and record.result is not None and check.jobs_at_fault(turn, record.result):
            continue
        findings = [] if record.result is None else check.findings(turn, record.result)
        names = "".join(f"\n- {code(each.name)}" for each in findings[:MOST_NAMED])
        sections.append(f"#### {code(check.context(turn.settings))}\n\n{code(status.description)}{names}")
    return sections


def _answer(concerns: Sequence[Concern], has_red_check: bool) -> str:
    """Words whether a group's failure is the author's to fix, and what to do."""
    again = "add this pull request to the merge queue again"
    owners = {concern.whose for concern in concerns}
    if owners & {Whose.AUTHOR, Whose.PROBABLY_AUTHOR}:
        return f"**You probably have something to fix: push a fix, then {again}.**"
    if has_red_check or Whose.UNKNOWN in owners:
        return f"**You may have something to fix: read what failed before you {again}.**"
    if any(concern.step in _WAITS_FOR_THE_BASE for concern in concerns):
        return f"**Nothing here is yours to fix: once the base branch is repaired, {again}.**"
    return f"**Nothing here is yours to fix: {again}, if GitHub has removed it.**"


def with_final_reds(
    turn: Situation,
    checks: Sequence[Check[Any]],
    verdicts: Mapping[str, Verdict],
    rows: dict[str, JobRow],
) -> dict[str, JobRow]:
    """Marks as failed the rows that say why a group has left the queue, and adds those that are missing."""
    group = turn.memory.merge_group
    if group is None or turn.pull.is_open or group.end == "pull closed":
        return rows
    failed = {}
    for name, state in derive(turn).items():
        if red := _final_red(turn, state, verdicts.get(name)):
            row = rows.get(name, JobRow())
            failed[name] = replace(row, failed=True) if row.cause else _failed_row(turn, red, row)
    for check in checks:
        if red := group.last_reds.get(check.context(turn.settings).lower()):
            failed[check.row] = _failed_row(turn, red, JobRow(check_name=check.name))
    if _timeout_report(turn, group):
        doubt = "" if group.end == "timed out" else "probably "
        red = Status("error", f"It left the queue, {doubt}because CI took too long", turn.pull.url)
        failed[TIMEOUT_ROW] = _failed_row(turn, red, JobRow(check_name="timeout"))
    return rows | failed


def _failed_row(turn: Situation, red: Status, row: JobRow) -> JobRow:
    """Copies a red status into a row."""
    changed_at = row.changed_at or turn.now
    return replace(
        row, state=red.state, description=red.description, url=red.url, failed=True, changed_at=changed_at
    )


def _timeout_report(turn: Situation, group: MergeGroup) -> str:
    """Words an ejection for time. It is empty for any other end, and where a red came first."""
    commit = turn.pull.head[:7]
    if any(name in group.reds and not state.passed for name, state in derive(turn).items()):
        return ""
    if group.end == "timed out":
        opening = (
            f"GitHub removed this pull request from the merge queue, because CI on {commit} took too long."
        )
    elif group.end == "probably timed out" and group.pending:
        opening = f"This pull request left the merge queue, probably because CI on {commit} took too long."
    else:
        return ""
    if not group.pending:
        cause = (
            "No status there was pending, so the queue probably requires a check that nothing posts on it."
        )
        return f"{opening} {cause} An operator can find it with `mxnet-bot doctor`."
    lines = [
        f"- {code(context)}: {code(status.description or 'pending')}"
        for context, status in sorted(group.pending.items())
    ]
    if len(lines) > MOST_NAMED:
        lines[MOST_NAMED:] = [f"- and {len(lines) - MOST_NAMED} more"]
    advice = (
        "Add it again for another try. If this keeps happening, the queue's timeout is too short: "
        "`mxnet-bot doctor` compares it with the build times."
    )
    return "\n\n".join(
        [f"{opening} Nothing had failed, but these had not finished:", "\n".join(lines), advice]
    )


def _unless_early(state: JobState, verdict: Verdict) -> Verdict:
    """Returns the verdict, or a pending one if it is a red that may yet be re-run."""
    if verdict.status.state not in RED or verdict.attempt is None:
        return verdict
    if will_be_rerun(state):
        text = verdict.status.description
    elif state.awaits_diagnosis:
        text = status_description(f"{verdict.status.description}; finding out whether to re-run it")
    else:
        return verdict
    return replace(verdict, status=Status("pending", text, verdict.status.url), news=True)


def _final_red(turn: Situation, state: JobState, verdict: Verdict | None) -> Status | None:
    """Returns the job's red status in a merge group, or None if it has none that is final."""
    if turn.pull.is_open:
        return verdict.status if verdict and verdict.status.state in RED else None
    # A pipeline's own red can end the group before the bot has seen the build end.
    group = turn.memory.merge_group
    red = group.reds.get(state.job.name) if group else None
    if group is None or red is None or state.memory.live or state.awaits_diagnosis:
        return None
    if not state.passed:
        return red
    if group.end != "other":  # something else than this red has ended the group
        return None
    return replace(red, description=f"{red.description or 'Failed'}; a later build passed")
