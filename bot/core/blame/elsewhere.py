"""Failures that hit several unrelated pull requests within a short time."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from bot.core.blame.parts import is_fully_named, parts
from bot.core.blame.sameness import added_errors, compare_part
from bot.model.diagnosis import Sighting
from bot.triage.result import Explanation

WINDOW = 3600
SEVERAL = 3  # authors, each with another head
MOST_LINKED = 5


@dataclass(frozen=True)
class FailedBuild:
    """A failed build that neither the base nor a bad agent accounts for."""

    number: int
    author: str
    head: str
    url: str
    ended_at: float  # on Jenkins' clock
    explanation: Explanation
    parts: frozenset[str]  # those that the base does not have


Hits = Mapping[str, Sequence[FailedBuild]]  # by the part that failed


def by_part(hits: Iterable[FailedBuild]) -> Hits:
    """Groups failed builds by what failed in them, and keeps the parts that enough authors share."""
    found = defaultdict(list)
    for hit in hits:
        for part in hit.parts:
            found[part].append(hit)
    return {part: alike for part, alike in found.items() if _are_unrelated(alike)}


def sightings(ours: FailedBuild, hits: Hits) -> tuple[tuple[Sighting, ...], bool]:
    """Returns the other pull requests that failed like this one, and whether that covers all of it."""
    alike = {part: _alike(ours, part, hits) for part in sorted(ours.parts)}
    shared = {part: near for part, near in alike.items() if _are_unrelated(near)}
    urls = {hit.number: hit.url for near in shared.values() for hit in near if hit.number != ours.number}
    others = [hit.explanation for near in shared.values() for hit in near if hit.number != ours.number]
    is_whole = (
        shared.keys() == set(parts(ours.explanation))
        and is_fully_named(ours.explanation)
        and not added_errors(ours.explanation, *others)
    )
    return tuple(Sighting(*each) for each in sorted(urls.items())[:MOST_LINKED]), is_whole


def _alike(ours: FailedBuild, part: str, hits: Hits) -> list[FailedBuild]:
    """Returns the builds in which this part failed in the same way at about the same time, ours included."""
    near = (hit for hit in hits.get(part, ()) if abs(hit.ended_at - ours.ended_at) <= WINDOW)
    return [hit for hit in near if compare_part(part, ours.explanation, hit.explanation) == "same"]


def outbreaks(hits: Hits, announced: Collection[str]) -> dict[str, Sequence[FailedBuild]]:
    """Returns the shared failures that each merit an incident, preferring those already announced."""
    chosen: dict[str, Sequence[FailedBuild]] = {}
    covered: set[str] = set()
    for part in sorted(hits, key=lambda part: (part not in announced, -len(hits[part]), part)):
        if _are_unrelated([hit for hit in hits[part] if hit.url not in covered]):
            chosen[part] = hits[part]
            covered.update(hit.url for hit in hits[part])
    return chosen


def _are_unrelated(hits: Sequence[FailedBuild]) -> bool:
    """Whether these builds are of enough different authors and heads to be no one change's fault."""
    return min(len({hit.author for hit in hits}), len({hit.head for hit in hits})) >= SEVERAL
