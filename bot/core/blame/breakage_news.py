"""What has changed about a base branch's failures that somebody should be told, each thing once."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from bot.core.blame.line import Line
from bot.model.breakages import BaseFailure, Naming, Suspect

Failures = Sequence[BaseFailure]


@dataclass(frozen=True)
class News:
    """What to tell, and what to store once it is told."""

    failures: Failures  # all of them, with `is_announced` as it is after these alerts
    broken: list[Failures]  # the failures of each breakage that has begun
    repaired: list[Failures]  # and of each that has been repaired


def breakage_news(failures: Failures, line: Line) -> News:
    """Returns the breakages that have begun or been repaired since the last alert."""
    announced = {each.breakage for each in failures if each.is_announced and each.is_open}
    fresh = [each for each in failures if each.breaks_branch and not each.is_announced]
    over = [
        each
        for each in failures
        if each.repair and each.is_announced and not _awaits_other_job(each, failures, line)
    ]
    updated = [
        replace(each, is_announced=not each.is_announced) if each in fresh or each in over else each
        for each in failures
    ]
    broken = _by_breakage(each for each in fresh if each.breakage not in announced)
    return News(updated, broken, _by_breakage(over))


def _awaits_other_job(repaired: BaseFailure, failures: Failures, line: Line) -> bool:
    """Whether another job still has the same failure, or has not yet been built with the repair."""
    proof = repaired.repair.proof if repaired.repair else None
    for other in failures:
        if not other.breaks_branch or other.breakage != repaired.breakage or other.job == repaired.job:
            continue
        lacks_the_repair = proof is not None and line.place(other.last_bad) < line.place(proof.commit)
        if other.name == repaired.name or lacks_the_repair:
            return True
    return False


def _by_breakage(failures: Iterable[BaseFailure]) -> list[Failures]:
    """Returns a list of these failures for each breakage."""
    found = defaultdict[int, list[BaseFailure]](list)
    for failure in failures:
        found[failure.breakage].append(failure)
    return list(found.values())


def caused_by(suspect: Suspect, failures: Failures) -> list[BaseFailure]:
    """Returns the failures of which it is the only suspect."""
    return [each for each in failures if each.culprit and each.culprit.label == suspect.label]


def follow_namings(namings: Sequence[Naming], failures: Failures) -> list[Naming]:
    """Adds the new culprits, marks those that are cleared, and forgets those whose breakage is forgotten.

    A change is named once and cleared once at most, however the evidence swings.
    """
    breakages = {each.breakage for each in failures}
    kept = {
        naming.suspect.label: replace(naming, is_cleared=naming.is_cleared or _is_cleared(naming, failures))
        for naming in namings
        if naming.breakage in breakages
    }
    for failure in failures:
        if failure.breaks_branch and failure.culprit:
            kept.setdefault(failure.culprit.label, Naming(failure.culprit, failure.breakage))
    return list(kept.values())


def _is_cleared(naming: Naming, failures: Failures) -> bool:
    """Whether a named change is no longer the culprit of anything.

    A failure can last so long that its last pass leaves the history. That clears nobody.
    """
    has_lost_range = any(each.breakage == naming.breakage and each.passed is None for each in failures)
    return not caused_by(naming.suspect, failures) and not has_lost_range
