"""Bringing the beginning or the end of a freeze to the pull requests of a base branch."""

from bot.service.runtime.context import Bot
from bot.store import freezes, work
from bot.store.work import Key, Lease

APART = 0.001  # seconds between the pull requests' turns, which keeps them in order


def follow_freeze(bot: Bot, lease: Lease) -> None:
    """Has each pull request work out its overall status again.

    They are only reminded, so that each reads GitHub once its write can go, and not at all if it has none.
    """
    project = bot.project(lease.key.repository_id)
    if project is None or not project.config.freeze_on_broken_base:
        return
    with bot.database.write() as connection:
        work.lock_several(connection)
        now = bot.now()
        numbers = freezes.pulls_at_stake(connection, project.id, branch=lease.key.subject)
        for place, number in enumerate(numbers):
            work.remind(connection, Key("pull", project.id, number), now + place * APART)
