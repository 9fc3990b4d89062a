"""A base branch's failures as the history shows them now, joined to those that were known before."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.core.blame.confirming import is_confirmed
from bot.core.blame.line import ChangedPaths, Line
from bot.core.blame.ranges import JobEvidence, Streak, streaks
from bot.core.blame.suspects import suspects
from bot.core.blame.symptoms import error_in, is_alike
from bot.model.breakages import BaseFailure, Probe, Repair
from bot.model.history import RecordedBuild

REPAIRED_KEPT_FOR = 14 * 86400

Failures = Sequence[BaseFailure]
Found = Sequence[tuple[JobEvidence, Streak]]


def follow_failures(
    known: Failures, jobs: Sequence[JobEvidence], line: Line, changed: ChangedPaths, now: float
) -> list[BaseFailure]:
    """Returns the branch's open failures, and the confirmed ones that ended lately."""
    unsettled = [each for each in known if not each.is_settled]
    found = [(job, streak) for job in jobs for streak in streaks(job, line, changed, unsettled)]
    failures = [each for each in known if each.is_settled]
    unmatched = list(unsettled)
    for job, streak in found:
        earlier = next((each for each in unmatched if _is_continued(each, job, streak)), None)
        stays_confirmed = earlier is not None and _stays_confirmed(earlier, streak, line)
        failure = _new_failure(job, streak, now)
        if stays_confirmed or _is_confirmed_across_jobs(streak, found):
            ranked, has_more = suspects(streak, job.builds, line, changed)
            failure = replace(failure, confirmed=True, suspects=ranked, more_suspects=has_more)
        # A failure that has lost its confirmation is ended below, and the streak begins anew.
        if earlier and (failure.confirmed or not earlier.confirmed):
            unmatched.remove(earlier)
            failure = _carried_on(failure, earlier)
        failures.append(failure)
    failures += [_vanished(each, line, now) for each in unmatched]
    kept = [each for each in failures if _is_worth_keeping(each, now)]
    kept.sort(key=lambda each: (each.since, each.job, each.name))
    return list(_numbered(kept, known, now))


def _is_worth_keeping(failure: BaseFailure, now: float) -> bool:
    """Whether the failure is open, or was confirmed and has ended lately."""
    if failure.repair is None:
        return True
    return failure.confirmed and failure.repair.seen_at > now - REPAIRED_KEPT_FOR


def _is_continued(earlier: BaseFailure, job: JobEvidence, streak: Streak) -> bool:
    """Whether the streak is the same failure as one that was known: they have a build in common."""
    if (earlier.job, earlier.kind, earlier.name) != (job.job, *streak.symptom):
        return False
    builds = {streak.newest.id, *(build.id for build in streak.failed)}
    return any(probe.build_id in builds for probe in earlier.failed)


def _stays_confirmed(earlier: BaseFailure, streak: Streak, line: Line) -> bool:
    """Whether the builds that confirmed a failure still count. One whose commit is gone refutes nothing."""
    builds = {build.id for build in streak.failed}
    return earlier.confirmed and all(
        probe.build_id in builds for probe in earlier.failed if probe.commit in line
    )


def _is_confirmed_across_jobs(streak: Streak, found: Found) -> bool:
    """Whether enough builds show the failure, counting other jobs' on the same commit of the branch."""
    in_other_jobs = [other.newest for _, other in found if _backs_up(other, streak)]
    return is_confirmed([*streak.failed, *in_other_jobs], streak.other_causes)


def _backs_up(other: Streak, streak: Streak) -> bool:
    """Whether two streaks are open, and show one test or error failing alike on one commit."""
    if other is streak or other.passed_after or streak.passed_after:
        return False
    if streak.symptom.kind == "job" or other.symptom != streak.symptom:
        return False
    return other.newest.head == streak.newest.head and is_alike(other.newest, streak.newest, streak.symptom)


def _probe(build: RecordedBuild) -> Probe:
    return Probe(build.id, build.number, build.base_commit, build.url, build.started_at)


def _new_failure(job: JobEvidence, streak: Streak, now: float) -> BaseFailure:
    """Returns a streak as a failure that is new and unconfirmed."""
    explanation = streak.newest.explanation
    return BaseFailure(
        job=job.job,
        kind=streak.symptom.kind,
        name=streak.symptom.name,
        cause=explanation.cause if explanation else "test",
        reason=explanation.reason if explanation else "",
        error=error_in(streak.newest, streak.symptom),
        url=streak.newest.url,
        failed=tuple(map(_probe, streak.failed)),
        first_bad=streak.first_bad,
        passed=_probe(streak.passed_before) if streak.passed_before else None,
        repair=Repair("passed", _probe(streak.passed_after), now) if streak.passed_after else None,
        since=now,
    )


def _carried_on(failure: BaseFailure, earlier: BaseFailure) -> BaseFailure:
    """Gives a failure the times, the number and the announcement that it had before."""
    repair = failure.repair
    if repair and earlier.repair:
        repair = replace(repair, seen_at=earlier.repair.seen_at)
    return replace(
        failure,
        repair=repair,
        breakage=earlier.breakage,
        since=earlier.since,
        is_announced=earlier.is_announced,
        was_reopened=earlier.was_reopened or (failure.is_open and not earlier.is_open),
    )


def _vanished(failure: BaseFailure, line: Line, now: float) -> BaseFailure:
    """Ends a failure that the history no longer shows."""
    if failure.repair:
        return failure
    if any(probe.commit not in line for probe in failure.failed):
        return replace(failure, repair=Repair("rewritten", seen_at=now))
    return replace(failure, repair=Repair("retracted", seen_at=now), suspects=(), more_suspects=False)


def _numbered(failures: Failures, known: Failures, now: float) -> Iterator[BaseFailure]:
    """Adds each newly confirmed failure to a breakage with its name or its first bad commit, or to a new one.

    Numbers start from the time, so that they keep growing after old failures are forgotten.
    """
    last = max([int(now), *(each.breakage for each in known)])
    numbered = [each for each in failures if each.breakage and each.is_open]
    for failure in failures:
        if failure.confirmed and not failure.breakage:
            related = (
                other.breakage
                for other in numbered
                if other.first_bad == failure.first_bad or other.name == failure.name
            )
            failure = replace(failure, breakage=next(related, last + 1))
            last = max(last, failure.breakage)
            numbered.append(failure)
        yield failure
