"""When the summary and the checks' comments are to be edited."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from bot.core.blame.advice import FLAKY, blame_digest
from bot.core.checks.check import Check, Section
from bot.core.commands.listing import commands_with
from bot.core.plan.rules import retry_cause, will_be_rerun
from bot.core.render.concerns import CheckResult, Results
from bot.core.render.expectations import expected_failures
from bot.core.render.job_status import Verdict
from bot.core.render.progress import checks_being_computed, is_diagnosis_near, is_finished
from bot.core.render.summary import summary, welcome
from bot.core.track.job_state import JobState, derive
from bot.core.track.stalls import stall_case
from bot.core.turn import Situation
from bot.model.checks import ShownFinding, ShownSection
from bot.model.comments import ShownCheck, ShownResult, ShownTable, signed
from bot.model.concerns import ShownAdvice

SUMMARY = "summary"
MOST_FINDINGS_KEPT = 20  # more than the summary names


@dataclass(frozen=True)
class CommentEdit:
    """The new text of a standing comment, and what to remember of it once it is written."""

    name: str
    body: str
    topics: list[str] = field(default_factory=list)
    table: ShownTable | None = None
    sections: dict[str, ShownSection] = field(default_factory=dict)


def comment_edits(
    turn: Situation, checks: Sequence[Check[Any]], results: Results
) -> tuple[list[CommentEdit], bool]:
    """Returns the comments to write now, and whether an edit of the summary is owed but must wait."""
    if not turn.pull.is_open or turn.memory.merge_group:
        return [], False
    standing = turn.memory.known_comment(SUMMARY)
    topics = _topics(turn, results.verdicts)
    table = _table(turn, results)

    owes_welcome = turn.memory.welcome and standing.written_at is None
    has_news = not set(topics) <= set(standing.topics)
    is_outdated = standing.table is not None and not standing.table.is_true_of(table)
    is_owed = owes_welcome or has_news or is_outdated
    has_rested = (
        standing.written_at is None or turn.now - standing.written_at >= turn.settings.watchdog.interval
    )

    edits = list(_check_comments(turn, checks))
    if not is_owed or not has_rested or _should_wait(turn, standing.table):
        return edits, is_owed
    specs = commands_with(checks)
    if not (topics or standing.table):
        return [CommentEdit(SUMMARY, signed(welcome(turn, specs), SUMMARY)), *edits], False
    body = summary(turn, results, specs, standing.table)
    return [CommentEdit(SUMMARY, signed(body, SUMMARY), topics, table), *edits], False


def _check_comments(turn: Situation, checks: Sequence[Check[Any]]) -> Iterator[CommentEdit]:
    """Yields an edit for each of the checks' comments whose facts or findings have changed."""
    for name in dict.fromkeys(check.comment_name for check in checks):
        standing = turn.memory.known_comment(name)
        texts = []
        shown = {}
        for check in (each for each in checks if each.comment_name == name):
            record = check.record(turn)
            if record is None or record.latest is None:
                continue
            if section := check.section(turn, record.latest):
                texts.append(section.text)
                shown[check.name] = _as_shown(section, standing.sections.get(check.name, ShownSection()))
        if shown and shown != standing.sections:
            yield CommentEdit(name, signed("\n\n---\n\n".join(texts), name), sections=shown)


def _as_shown(section: Section, before: ShownSection) -> ShownSection:
    """Returns what to remember of a section. A finding that the comment has already keeps its time."""
    digest = hashlib.sha256(json.dumps(section.facts).encode()).hexdigest()[:16]
    findings = [
        ShownFinding(each.identity, each.size, before.since(each.identity, each.size))
        for each in section.findings
    ]
    return ShownSection(digest, tuple(findings))


def _table(turn: Situation, results: Results) -> ShownTable:
    """Returns all that a summary would say now that can stop being true."""
    of_jobs = {
        name: ShownResult(verdict.status.state, verdict.attempt.id if verdict.attempt else 0)
        for name, verdict in results.verdicts.items()
        if verdict.status.state != "pending"
    }
    blame = {name: blame_digest(state.diagnosis) for name, state in derive(turn).items() if state.diagnosis}
    advice = {
        concern.name: ShownAdvice(concern.whose, concern.step, concern.state.ruling is not None)
        for concern in results.concerns
        if concern.state
    }
    checks = {check.name: _shown_check(check) for check in results.checks if check.status.state != "pending"}
    expected = {
        job: sorted({failure.breakage for failure in failures})
        for job, failures in expected_failures(turn).items()
    }
    return ShownTable(
        head=turn.pull.head,
        base=turn.pull.base,
        results=of_jobs,
        blame=blame,
        advice=advice,
        checks=checks,
        has_nothing_to_fix=not results.needs_author,
        is_final=is_finished(turn),
        expected=expected,
    )


def _shown_check(check: CheckResult) -> ShownCheck:
    """Returns what the summary shows of a check that has a result."""
    is_plain_pass = check.status.state == "success" and not check.is_accepted
    description = "" if is_plain_pass else check.status.description
    return ShownCheck(check.status.state, description, check.findings[:MOST_FINDINGS_KEPT])


def _topics(turn: Situation, verdicts: Mapping[str, Verdict]) -> list[str]:
    """Returns a label for each stall, failure, override and diagnosis, and for the last job's end.

    A new label causes an edit of the summary. The labels are stored, so rewording one would cause edits too.
    """
    states = [state for state in derive(turn).values() if state.is_managed]
    topics = []
    for state in states:
        name = state.job.name
        rerun_ids = _rerun_as_flaky(state)
        for attempt in state.attempts:
            if case := stall_case(attempt) or (attempt.origin if attempt.origin == "never started" else ""):
                topics.append(f"{name} {attempt.id} {case}")
            if not attempt.live and not attempt.passed and not attempt.stop and attempt.id not in rerun_ids:
                topics.append(f"{name} {attempt.id} failed")
        if state.ruling and state.ruling.objection and state.current:
            topics.append(f"{name} {state.current.id} not passed by quarantine")
        if state.override:
            topics.append(f"{name} overridden at {state.override.at}")
        if state.diagnosis and state.current and state.current.id not in rerun_ids:
            topics.append(f"{name} {state.current.id} explained")
        if name in verdicts and verdicts[name].stall and not state.attempts:
            topics.append(f"{name} {turn.pull.head} {verdicts[name].stall}")
    topics += [f"{name} {turn.pull.head} meets a breakage" for name in expected_failures(turn)]
    if is_finished(turn):
        results = [f"{state.job.name} {state.current.id}" for state in states if state.current]
        topics.append("finished " + " ".join(results))
    return topics


def _rerun_as_flaky(state: JobState) -> set[int]:
    """Returns the ids of the job's failed attempts that the bot has re-run as flaky, or is about to."""
    ids = {failed.id for failed, rerun in pairwise(state.attempts) if rerun.trigger.retry_of == FLAKY}
    if state.current and will_be_rerun(state) and retry_cause(state) == FLAKY:
        ids.add(state.current.id)
    return ids


def _should_wait(turn: Situation, shown: ShownTable | None) -> bool:
    """Whether something that the summary would have to be edited for again is about to be known."""
    computing = checks_being_computed(turn)
    shows_such_a_check = shown is not None and not computing.isdisjoint(shown.checks)
    if shows_such_a_check or (computing and is_finished(turn)):
        return True
    return any(
        is_diagnosis_near(turn, state) or _is_about_to_fail(turn, state) for state in derive(turn).values()
    )


def _is_about_to_fail(turn: Situation, state: JobState) -> bool:
    """Whether the bot has just begun to stop a stalled build that will get no re-run."""
    attempt = state.current
    if attempt is None or attempt.stop is None or not attempt.live or will_be_rerun(state):
        return False
    return bool(stall_case(attempt)) and turn.now - attempt.stop.at < turn.settings.watchdog.interval
