"""Labels, and the reviews that they follow. `LabelMemory` is stored as JSON: see memory.py."""

from dataclasses import dataclass, field

from bot.model.job_memory import Requester


@dataclass(frozen=True)
class LabelFacts:
    """What a label command needs to know of an issue or a pull request."""

    author: str
    present: tuple[str, ...]
    available: tuple[str, ...]  # the repository's


@dataclass(frozen=True)
class Opinion:
    """A reviewer's latest approval or request for changes."""

    approves: bool
    review_id: int
    submitted_at: float
    by_committer: bool


@dataclass(frozen=True)
class LabelEdit:
    remove: tuple[str, ...]
    add: tuple[str, ...]
    requester: Requester | None = None  # None for the state label


@dataclass
class LabelMemory:
    edits: list[LabelEdit] = field(
        default_factory=list
    )  # that commands asked for, and that are still to be sent
    opinions: dict[str, Opinion] | None = None  # by login; None until the reviews have been read
    state: str = ""  # as last derived
    is_shown: bool = False  # False for a pull request on which nothing has happened since they were turned on
    has_awaited_approval: bool = False  # that has been its state, now or earlier
    refused: str = ""  # the state whose label GitHub would not take, or shadow mode only logged
