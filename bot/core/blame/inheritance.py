"""Whether a pull request's failure comes from the base branch."""

from collections.abc import Sequence
from dataclasses import replace

from bot.core.blame.base import is_unexplained
from bot.core.blame.line import Line
from bot.core.blame.parts import parts
from bot.core.blame.sameness import added_errors, compare_part, is_covered_by
from bot.model.breakages import BaseFailure, Probe
from bot.model.diagnosis import BaseBuild, BaseComparison
from bot.triage.result import Explanation

MOST_ADDED_ERRORS = 3  # that a comparison keeps
_NO_COMMITS = Line(())


def compare_with_base(
    ours: Explanation,
    merged: str,
    started_at: float,
    history: Sequence[BaseBuild],
    failures: Sequence[BaseFailure] = (),
    line: Line = _NO_COMMITS,
) -> BaseComparison:
    """Compares a failure with the base branch's builds of the commit that it merged.

    `history` has the job's builds of that branch, oldest first. Until the merged commit has a build, the
    nearest ones before and after stand in. `failures` are the job's there, and `line` has the commits.
    """
    if ours.cause == "infrastructure" or ours.situation:
        return BaseComparison("unknown")
    verdicts = [build for build in history if build.tells_about_commit]
    own = [build for build in verdicts if merged and build.commit == merged]
    # A failure that the same commit had got over before ours began is not its fault.
    cured = max((b.started_at for b in own if b.passed and b.started_at + b.duration < started_at), default=0)
    before = [build for build in verdicts if build.started_at <= started_at][-1:]
    after = [build for build in verdicts if build.started_at > started_at][:1] if merged else []
    nearest = [build for build in own if build.started_at >= cured] or before + after
    compared = [(_compare(ours, build, bool(own)), build) for build in reversed(nearest)]
    awaited = [b for b in history if merged and b.commit == merged and (not b.result or is_unexplained(b))]
    undecided = BaseComparison("pending", awaited[-1].url) if awaited else BaseComparison("unknown")
    if not compared:
        return undecided
    best, build = max(
        compared, key=lambda pair: (pair[0].is_whole, len(pair[0].shared), len(pair[0].differently))
    )
    if not best.shared:
        return best if own or not merged or (before and after and not awaited) else undecided
    proof = _proof_of_repair(best.shared, build, failures, line)
    if proof and not own and line.place(merged) >= line.place(proof.commit) >= 0:
        return undecided  # the nearest build is from before the repair, and the merged commit is not
    if not merged or any(failure.breaks_branch for failure in failures):
        return best  # another build would not contain the repair, or would meet the next breakage
    newest = verdicts[-1]
    if newest.passed and newest.started_at > build.started_at:
        return replace(best, repaired=newest.url)
    return replace(best, repaired=proof.url if proof else "")


def _proof_of_repair(
    shared: Sequence[str], build: BaseBuild, failures: Sequence[BaseFailure], line: Line
) -> Probe | None:
    """Returns the pass that shows the last of these parts of a red build to be repaired, if all are."""
    named = [failure for failure in failures if failure.name in shared]
    if any(failure.is_open for failure in named):
        return None
    of_build = [each for each in named if any(probe.build_id == build.id for probe in each.failed)]
    proofs = [each.repair.proof for each in of_build if each.repair and each.repair.proof]
    return max(proofs, key=lambda proof: line.place(proof.commit), default=None)


def _compare(ours: Explanation, build: BaseBuild, is_exact: bool) -> BaseComparison:
    """Compares a failure with one build of the base branch."""
    if (theirs := build.explanation) is None:
        return BaseComparison("green", build.url, is_exact=is_exact)
    on_both = {part: compare_part(part, ours, theirs) for part in parts(ours) if part in parts(theirs)}
    shared = tuple(part for part, likeness in on_both.items() if likeness == "same")
    has_only_shared_parts = shared == parts(ours)
    return BaseComparison(
        outcome="same" if shared else "different",
        url=build.url,
        shared=shared,
        is_whole=is_covered_by(ours, theirs),
        is_exact=is_exact,
        differently=tuple(part for part, likeness in on_both.items() if likeness == "different"),
        added_errors=added_errors(ours, theirs)[:MOST_ADDED_ERRORS]
        if shared and has_only_shared_parts
        else (),
        both_timed_out=ours.cause == theirs.cause == "timeout",
    )
