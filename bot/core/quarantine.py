"""Quarantine: whether a build that failed only in quarantined tests counts as passed, or is re-run.

Everything in a turn that depends on a quarantine asks this module.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from bot.core import messages
from bot.core.blame.parts import is_fully_named
from bot.core.turn import Situation, Turn
from bot.model.attempts import Attempt
from bot.model.quarantine import Inspection, Quarantine, identity, name_covers, public_name
from bot.settings.schema import Job, Repository
from bot.text import STATUS_DESCRIPTION_LIMIT, code, link
from bot.triage.result import Explanation

QUARANTINE = "quarantine"  # the cause of a re-run
_SHORTEST_NAME = 20
_CHANGES_ITS_FILE = "this change includes the test's file"


@dataclass(frozen=True)
class Ruling:
    """What follows for a build in which every failed test is quarantined."""

    outcome: Literal["passed", "inspect", "re-run", "failed"]
    quarantines: tuple[Quarantine, ...]  # those that cover its failed tests
    objection: str = ""  # why it does not count as passed


def ruling_for(turn: Situation, job: Job, attempt: Attempt | None) -> Ruling | None:
    """Rules on a finished attempt. Returns None unless all that failed in it is quarantined."""
    if attempt is None or attempt.number is None or not _failed_by_itself(attempt):
        return None
    build = (job.name, attempt.number, attempt.started_at)
    active = in_force(turn.records.quarantines, turn.repository, turn.now)
    covering = _covering(active, turn.records.failed_tests.get(build, ()))
    if not covering:
        return None
    if turn.records.diagnoses[build].touched:
        return Ruling("failed", covering, _CHANGES_ITS_FILE)
    if attempt.result != "UNSTABLE":
        return Ruling("re-run", covering, "the build failed, so later steps may not have run")
    inspection = turn.records.inspections.get(build)
    if inspection is None:
        return Ruling("inspect", covering) if turn.pull.is_open else None
    if inspection.touched:
        return Ruling("failed", covering, _CHANGES_ITS_FILE)
    if objection := _why_incomplete(inspection, job):
        return Ruling("re-run", covering, objection)
    reported = _covering(active, inspection.failed)
    return Ruling("passed", reported) if reported else None


def in_force(quarantines: Iterable[Quarantine], repository: Repository, now: float) -> list[Quarantine]:
    """Returns those that have not ended. A comment's counts only while the setting allows such comments."""
    return [
        each for each in quarantines if now < each.ends_at and (each.by_operator or repository.quarantine)
    ]


def only_failed_tests(explanation: Explanation) -> tuple[str, ...]:
    """Returns the failed tests if their list is whole and nothing else failed, and otherwise none."""
    branches = explanation.branches if len(explanation.branches) > 1 else ()
    is_all = (
        explanation.cause == "test"
        and not explanation.situation
        and is_fully_named(explanation)
        and all(branch.cause == "test" for branch in branches)
    )
    return explanation.tests if is_all else ()


def named(quarantines: Iterable[Quarantine], test: str) -> Quarantine | None:
    """Returns the quarantine that has this very name, in either spelling."""
    return next((each for each in quarantines if identity(each.test) == identity(test)), None)


def ended_by(quarantines: Sequence[Quarantine], name: str) -> tuple[list[Quarantine], Quarantine | None]:
    """Returns the quarantines that ending this name ends, and a wider one that would still cover it."""
    ended = [each for each in quarantines if name_covers(name, each.test)]
    return ended, next((each for each in quarantines if each.covers(name) and each not in ended), None)


def record(turn: Turn, decision: Quarantine) -> None:
    """Makes a new or ended quarantine count for the rest of the turn, and has it stored."""
    if turn.repository.shadow:  # nobody would be told, and pipelines would still be served the list
        verb = "quarantine" if decision.ends_at > turn.now else "end the quarantine of"
        turn.log("shadow", f"Would {verb} {decision.test}", actor=decision.actor)
        return
    others = (each for each in turn.records.quarantines if identity(each.test) != identity(decision.test))
    turn.records = replace(turn.records, quarantines=(*others, decision))
    turn.out.quarantines.append(decision)


def shown_name(turn: Situation, quarantine: Quarantine) -> str:
    """Returns the name of a quarantined test as GitHub may show it."""
    return quarantine.test if turn.repository.quote_logs else public_name(quarantine)


def description(turn: Situation, ruling: Ruling) -> str:
    """Words the status of a build that counts as passed: the tests, and who quarantined them."""
    names = [shown_name(turn, each) for each in ruling.quarantines]
    people = list(dict.fromkeys(each.actor for each in ruling.quarantines))
    opening = f"Passed but for tests quarantined by {_as_many_as_fit(people, 50)}: "
    return opening + _as_many_as_fit(names, STATUS_DESCRIPTION_LIMIT - len(opening))


def summary_line(turn: Situation, job: Job, attempt: Attempt, ruling: Ruling) -> str:
    """Words for the summary why a build counts as passed."""
    return f"{link(code(job.name), attempt.url)} counts as passed. It failed only in {_listed(turn, ruling)}."


def objection_line(turn: Situation, ruling: Ruling | None) -> str:
    """Words for the summary why the quarantine does not make a build pass, or returns "" if there is none."""
    if ruling is None or not ruling.objection:
        return ""
    return f"It failed only in {_listed(turn, ruling)}. It does not count as passed: {ruling.objection}."


def _failed_by_itself(attempt: Attempt) -> bool:
    """Whether the attempt ran to a red result on a commit that Jenkins has named."""
    is_red = attempt.phase == "finished" and attempt.result in ("FAILURE", "UNSTABLE")
    return is_red and attempt.confirmed and attempt.stop is None


def _covering(quarantines: Sequence[Quarantine], tests: Iterable[str]) -> tuple[Quarantine, ...]:
    """Returns a quarantine for each test, or none at all if one test has none."""
    found = []
    for test in tests:
        covering = next((each for each in quarantines if each.covers(test)), None)
        if covering is None:
            return ()
        found.append(covering)
    return tuple(dict.fromkeys(found))


def _why_incomplete(inspection: Inspection, job: Job) -> str:
    """Says why the build is not known to be complete, or returns "" if it is."""
    if inspection.doubt:
        return inspection.doubt
    for names in inspection.stages_cut_short:
        if not set(names) & set(job.optional_stages):
            part = f"stage {code(names[-1], 80)}" if names else "the part outside any stage"
            return f"{part} was skipped, or ran fewer steps than on the base branch"
    return ""


def _listed(turn: Situation, ruling: Ruling) -> str:
    """Writes each quarantined test with who decided that, and why."""
    entries = [
        f"{code(shown_name(turn, each))} (quarantined by {code(each.actor)}: {code(each.reason)})"
        for each in ruling.quarantines
    ]
    return messages.first_few(entries, 10)


def _as_many_as_fit(names: Sequence[str], room: int) -> str:
    """Lists the names that fit, and counts the rest. If not even one does, its end is shown."""
    for count in range(len(names), 0, -1):
        more = f" and {len(names) - count} more" if names[count:] else ""
        if len(text := ", ".join(names[:count]) + more) <= room:
            return text
    return f"…{names[0][-max(_SHORTEST_NAME, room - len(more) - 1) :]}{more}"
