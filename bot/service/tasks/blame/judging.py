"""Judging whose each failure is, and judging it again whenever more is known. It asks no service."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

from sqlalchemy import Connection, Row

from bot.core.blame import elsewhere
from bot.core.blame.advice import blame_digest
from bot.core.blame.elsewhere import WINDOW, FailedBuild
from bot.core.blame.flakes import MOST_WEIGHED, WITNESS_COUNTS_FOR, are_only_flakes, flaky_tests
from bot.core.blame.inheritance import compare_with_base
from bot.core.blame.line import Line
from bot.core.blame.parts import parts
from bot.model.diagnosis import BadAgent, BaseComparison, Diagnosis
from bot.model.history import TestFailure
from bot.service.runtime.context import Bot
from bot.store import agents, bases, breakages, builds, incidents, schema, work
from bot.store.bases import JobBranch
from bot.store.encoding import DIAGNOSIS
from bot.store.failures import job_history, of_tests
from bot.store.repositories import Project
from bot.store.work import Key, Lease

SHARED_FAILURE = "shared failure"
# A failure that is no longer shown still counts as evidence for so long, and is therefore kept up to date.
RECENT = 6 * WINDOW
CHECK_EVERY = 300

Failure = tuple[Row[Any], Diagnosis]
_IS_DIAGNOSED = schema.builds.c.diagnosis != ""


def judge_again(bot: Bot, lease: Lease) -> float | None:
    """Judges failures again, stores and wakes those that changed, and keeps outbreaks' incidents.

    Returns when to look again while an outbreak lasts, or else None.
    """
    if (project := bot.project(lease.key.repository_id)) is None:
        return None
    now = bot.now()
    seen_at = schema.builds.c.seen_at
    with bot.database.read() as connection:
        recent = builds.failures(connection, project.id, _IS_DIAGNOSED, seen_at > now - RECENT)
        # A build that the bot did not see end has no `seen_at`, and keeps its first judgement.
        older = builds.open_failures(
            connection, project.id, _IS_DIAGNOSED, seen_at > 0, seen_at <= now - RECENT
        )
        stored = [(row, DIAGNOSIS.load(row.diagnosis)) for row in recent + older]
        judged = _judge(connection, project, stored, settled_before=now - RECENT + WINDOW)
    changed = [
        (row, new) for (row, old), (_, new) in zip(stored, judged, strict=True) if _news(old) != _news(new)
    ]
    with bot.database.write() as connection:
        work.lock_several(connection)
        work.renew_lease(connection, lease, now)
        for row, diagnosis in changed:
            builds.store_diagnosis(connection, row.id, diagnosis)
            # The failure of a former head matters only if that head has returned since it was read.
            wake = work.wake if row.is_current else work.remind
            wake(connection, Key("pull", project.id, row.number), now)
        fresh = [(row, diagnosis) for row, diagnosis in judged if row.seen_at > now - WINDOW]
        return now + CHECK_EVERY if _follow_outbreaks(connection, project, fresh, now) else None


def judge_one(connection: Connection, project: Project, build_id: int, diagnosis: Diagnosis) -> Diagnosis:
    """Judges whose failure one build is, before its diagnosis is stored."""
    found = builds.failures(connection, project.id, schema.builds.c.id == build_id)
    if not found:
        return diagnosis
    around = (
        _IS_DIAGNOSED,
        schema.builds.c.seen_at > found[0].seen_at - WINDOW,
        schema.builds.c.id != build_id,
    )
    others = [
        (row, DIAGNOSIS.load(row.diagnosis)) for row in builds.failures(connection, project.id, *around)
    ]
    [(_, judged)] = _judge(connection, project, [(found[0], diagnosis)], others)
    return judged


def _news(diagnosis: Diagnosis) -> object:
    """Returns the part of a diagnosis whose change is worth waking the pull request for."""
    return blame_digest(diagnosis), diagnosis.bad_agent, diagnosis.only_flakes, diagnosis.base.is_exact


def _judge(
    connection: Connection,
    project: Project,
    failures: Sequence[Failure],
    others: Sequence[Failure] = (),
    settled_before: float = 0,
) -> list[Failure]:
    """Compares each failure with the base branch, the flakes, the bad agents and the other failures."""
    history = cache(partial(bases.history, connection))
    known_agents = agents.known(connection)
    tests = {name for _, diagnosis in failures for name in diagnosis.explanation.tests[:MOST_WEIGHED]}
    since = min((row.started_at for row, _ in failures), default=0) - WITNESS_COUNTS_FOR
    past = of_tests(connection, project.id, tests, since)
    history_of_job = cache(partial(job_history, connection, project.id))
    failures_of_base = cache(partial(breakages.failures, connection, project.id))

    @cache
    def line_of(branch: str) -> Line:
        """Returns the branch's commits in order. They matter only where it has had failures."""
        return Line(breakages.commits(connection, project.id, branch) if failures_of_base(branch) else ())

    def alone(row: Row[Any], diagnosis: Diagnosis) -> Diagnosis:
        """Judges one failure by the base branch, the flakes and its agent."""
        explanation = diagnosis.explanation
        job = project.config.jobs.get(row.job)
        base = BaseComparison("unknown")
        if job and job.type != "plain":
            builds_of_base = history(JobBranch(project.id, job.pipeline, row.base))
            broken = [each for each in failures_of_base(row.base) if each.job == row.job]
            line = line_of(row.base)
            base = compare_with_base(
                explanation, row.base_commit, row.started_at, builds_of_base, broken, line
            )
        agent = known_agents.get(row.bad_agent)
        ours = TestFailure(
            build_id=row.id,
            number=row.number,
            job=row.job,
            base=row.base,
            head=row.commit,
            url=row.url,
            started_at=row.started_at,
            result=row.result,
        )
        flaky = flaky_tests(explanation, ours, past, partial(history_of_job, row.job))
        bad_agent = None
        if agent and not base.is_whole:
            bad_agent = BadAgent(agent.name, agent.state in agents.IN_USE)
        return replace(
            diagnosis,
            base=base,
            flaky=flaky,
            only_flakes=diagnosis.touched == () and are_only_flakes(explanation, flaky, past),
            bad_agent=bad_agent,
        )

    judged = [(row, alone(row, diagnosis)) for row, diagnosis in failures]
    hits = elsewhere.by_part(_hits([*judged, *others]))

    def among_others(row: Row[Any], diagnosis: Diagnosis) -> Diagnosis:
        """Adds to one failure the other pull requests that failed alike."""
        if not (own := _hits([(row, diagnosis)])):
            return replace(diagnosis, elsewhere=(), all_elsewhere=False)
        seen, is_whole = elsewhere.sightings(own[0], hits)
        if row.seen_at < settled_before and not seen:
            return diagnosis  # the others may have left the view
        return replace(diagnosis, elsewhere=seen, all_elsewhere=is_whole)

    return [(row, among_others(row, diagnosis)) for row, diagnosis in judged]


def _hits(failures: Sequence[Failure]) -> list[FailedBuild]:
    """Returns the failures that neither the base, a bad agent nor the merge queue accounts for."""

    def without_inherited(diagnosis: Diagnosis) -> frozenset[str]:
        return frozenset(parts(diagnosis.explanation)) - set(diagnosis.base.shared)

    return [
        FailedBuild(
            number=row.number,
            author=row.author,
            head=row.commit,
            url=row.url,
            ended_at=row.started_at + row.duration,
            explanation=diagnosis.explanation,
            parts=own,
        )
        for row, diagnosis in failures
        if not row.is_merge_group and not diagnosis.bad_agent and (own := without_inherited(diagnosis))
    ]


def _follow_outbreaks(connection: Connection, project: Project, fresh: Sequence[Failure], now: float) -> bool:
    """Keeps one incident open for each failure that is going round. Returns whether there is any."""
    prefix = f"{SHARED_FAILURE} {project.id} "
    hits = elsewhere.by_part(_hits(fresh))
    keys = {part: prefix + hashlib.sha256(part.encode()).hexdigest()[:16] for part in hits}
    announced = {key for key in incidents.open_keys(connection, SHARED_FAILURE) if key.startswith(prefix)}
    found = elsewhere.outbreaks(hits, [part for part in hits if keys[part] in announced])
    for key in announced - {keys[part] for part in found}:
        incidents.end(connection, key, now, project.id)
    for part, alike in found.items():
        numbers = ", ".join(f"#{number}" for number in sorted({hit.number for hit in alike})[:10])
        text = f"The same failure hits {project.full_name} {numbers}: {part[:160]} ({alike[0].url})"
        if keys[part] not in announced:
            incidents.begin(connection, SHARED_FAILURE, text, now, keys[part], project.id)
    return bool(found)
