"""An operator's decision to end a freeze before the branch is repaired."""

from bot.model.orders import Event
from bot.store import freezes, turns, work
from bot.store.database import Database
from bot.store.freezes import FrozenBranch
from bot.store.repositories import Project


def unfreeze(database: Database, actor: str, project: Project, branch: str | None) -> list[FrozenBranch]:
    """Ends the freeze of this branch, or of all, until a new breakage. Returns those that were frozen."""
    with database.write() as connection:
        work.lock_several(connection)
        now = database.now()
        chosen = [
            each for each in freezes.frozen_branches(connection, project) if branch in (None, each.branch)
        ]
        for frozen in chosen:
            freezes.unfreeze(connection, project.id, frozen)
            text = f"unfreeze {frozen.branch}, which is broken in {', '.join(frozen.jobs)}"
            turns.add_events(connection, project.id, 0, [Event("unfreeze", text, actor=actor)], now)
            work.wake(connection, freezes.key(project.id, frozen.branch), now)
    return chosen
