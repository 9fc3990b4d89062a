"""What a comparison found, small enough to be read on every turn."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

from bot.model.checks import MARGIN, Acceptance
from bot.store.encoding import Codec

MOST_ITEMS = 200  # of one job; the rest are accepted as one

# From the gravest down:
# - `confirmed` by several builds, so that it stands for this commit and base whatever later builds show;
# - `present` in the latest build;
# - `unverified`, since the base's results are lost;
# - `suspect` until a re-run decides.
Standing = Literal["confirmed", "present", "unverified", "suspect"]


@dataclass(frozen=True)
class Item:
    """A finding that blocks the merge."""

    job: str
    names: tuple[str, ...]  # by which `allow` can name it; the first is shown
    headline: str  # Markdown
    identity: str  # the same for the same finding, whatever its size
    size: float = 0
    standing: Standing = "present"

    def is_covered(self, acceptances: Iterable[Acceptance]) -> bool:
        """Whether one of these accepts it at its size."""
        return any(each.covers(self.identity, self.size) for each in acceptances)


@dataclass(frozen=True)
class Outcome:
    """The stored result of a comparison."""

    summary: str = ""  # for the status
    text: str = ""  # for the comment; empty where all is well
    notable: bool = False  # whether it is worth starting a comment
    items: tuple[Item, ...] = ()
    problems: tuple[str, ...] = ()  # why something could not be compared
    subject: str = ""  # what was compared
    awaited: tuple[tuple[str, str], ...] = ()  # jobs and commits that the base branch is still building
    awaited_since: float = 0
    delay: str = ""  # why else there is no verdict yet, for the status
    commit_ahead: str = ""  # of the group ahead in the merge queue, once that has been looked for
    base_commits: dict[str, str] = field(default_factory=dict)  # that each job was compared with
    of_broken_builds: tuple[str, ...] = ()  # the job of each problem that follows from that job's failure

    @property
    def has_verdict(self) -> bool:
        """Whether the comparison is done, so that it neither awaits a build nor is delayed."""
        return not (self.awaited or self.delay)


OUTCOME = Codec(Outcome)


def identity(*parts: object) -> str:
    """Returns a short digest of the parts."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def without_duplicates(items: Iterable[Item]) -> list[Item]:
    """Keeps the first item of each identity, unless a later one is confirmed.

    A confirmed item is replaced only by a confirmed one that is over 25% larger.
    """
    found: dict[str, Item] = {}
    for item in items:
        known = found.setdefault(item.identity, item)
        is_larger = item.size > MARGIN * known.size
        if item.standing == "confirmed" and (known.standing != "confirmed" or is_larger):
            found[item.identity] = item
    return list(found.values())


def capped(items: Sequence[Item]) -> list[Item]:
    """Merges one job's items after the 200th into one, whose identity changes when any of them does."""
    rest = items[MOST_ITEMS:]
    if not rest:
        return list(items)
    name = f"{len(rest):,} more"
    whole = identity(*sorted(f" {item.identity} {item.size:.2e} {item.names[0][:100]}" for item in rest))
    standings = {item.standing for item in rest}
    gravest = next(each for each in get_args(Standing) if each in standings)
    return [*items[:MOST_ITEMS], Item(rest[0].job, (name,), name, whole, 0, gravest)]
