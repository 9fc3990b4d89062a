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
    telling = [build for build in history if build.tells_about_commit]
    of_merged = [build for build in telling if merged and build.commit == merged]
    is_exact = bool(of_merged)
    before = [build for build in telling if build.started_at <= started_at][-1:]
    after = [build for build in telling if build.started_at > started_at][:1] if merged else []
    nearest = _since_last_pass(of_merged, started_at) if is_exact else before + after
    awaited = _awaited_build(history, merged)
    undecided = BaseComparison("pending", awaited.url) if awaited else BaseComparison("unknown")
    if not nearest:
        return undecided

    compared = [(_compare(ours, build, is_exact), build) for build in reversed(nearest)]
    best, build = max(compared, key=lambda pair: _closeness(pair[0]))
    if not best.shared:
        is_enclosed = bool(before and after) and awaited is None
        return best if is_exact or not merged or is_enclosed else undecided

    proof = _proof_of_repair(best.shared, build, failures, line)
    if proof and not is_exact and proof.commit in line and line.place(merged) >= line.place(proof.commit):
        return undecided  # the nearest build is from before the repair, and the merged commit is not
    if not merged or any(failure.breaks_branch for failure in failures):
        return best  # another build would not contain the repair, or would meet the next breakage
    newest = telling[-1]
    if newest.passed and newest.started_at > build.started_at:
        return replace(best, repaired=newest.url)
    return replace(best, repaired=proof.url if proof else "")


def _since_last_pass(of_commit: Sequence[BaseBuild], started_at: float) -> list[BaseBuild]:
    """Returns one commit's builds, from its last pass that had ended by that time on.

    A failure that the commit had got over before our build began does not excuse ours.
    """
    passes = [build for build in of_commit if build.passed and build.started_at + build.duration < started_at]
    since = max((build.started_at for build in passes), default=0)
    return [build for build in of_commit if build.started_at >= since]


def _awaited_build(history: Sequence[BaseBuild], merged: str) -> BaseBuild | None:
    """Returns the newest build of the merged commit that is still running, or whose log is unread."""
    for build in reversed(history):
        if merged and build.commit == merged and (not build.result or is_unexplained(build)):
            return build
    return None


def _closeness(comparison: BaseComparison) -> tuple[bool, int, int]:
    """Returns a key that is greater the more a build of the base has in common with our failure."""
    return comparison.is_whole, len(comparison.shared), len(comparison.differently)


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
    has_only_shared_parts = bool(shared) and shared == parts(ours)
    added = added_errors(ours, theirs) if has_only_shared_parts else ()
    return BaseComparison(
        outcome="same" if shared else "different",
        url=build.url,
        shared=shared,
        is_whole=is_covered_by(ours, theirs),
        is_exact=is_exact,
        differently=tuple(part for part, likeness in on_both.items() if likeness == "different"),
        added_errors=added[:MOST_ADDED_ERRORS],
        both_timed_out=ours.cause == theirs.cause == "timeout",
    )
