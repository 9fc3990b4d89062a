"""Recomputes the checks that a push to the base branch invalidates."""

from bot.github.source import base_move, branch_tip
from bot.service.checks.dependencies.landed import announce_landed
from bot.service.runtime.context import Bot
from bot.store import breakages, checks, notes, pulls, work
from bot.store.repositories import Project
from bot.store.work import Key, Lease


def follow_branch(bot: Bot, lease: Lease) -> None:
    """Stores a base branch's tip, announces landed downgrades, and wakes what the move makes stale."""
    project = bot.project(lease.key.repository_id)
    branch = lease.key.subject
    if project is None or (tip := branch_tip(bot.repository(project), branch)) is None:
        return
    _invalidate_results(bot, project, branch, tip)
    tip_key = notes.branch_tip(project.id, branch)
    with bot.database.read() as connection:
        old = notes.read(connection, tip_key)
    if tip == old:
        return
    if old and bot.settings.dependencies.enabled:
        announce_landed(bot, lease, project, old, tip)
    with bot.database.write() as connection:
        work.lock_several(connection)
        now = bot.now()
        if stale_after := project.config.stale_after:
            jobs = project.config.jobs
            aged = pulls.green_since_before(connection, project.id, branch, jobs, now - stale_after)
            work.wake_all(connection, [Key("pull", project.id, number) for number in aged], now)
        work.renew_lease(connection, lease, now)
        notes.write(connection, tip_key, tip)
        if (project.id, branch) in breakages.branches(connection, [project.id]):
            breakages.ask_to_follow(connection, project.id, branch, now)
        if old:
            notes.write(connection, notes.branch_move(project.id, branch), now)
    _invalidate_results(bot, project, branch, tip)  # one may have been stored meanwhile


def _invalidate_results(bot: Bot, project: Project, branch: str, tip: str) -> None:
    """Wakes the checks that the branch's move has invalidated, and moves the others to the new tip.

    Each result names the tip that it rests on, so no webhook needs to have arrived.
    """
    with bot.database.read() as connection:
        resting = checks.resting_on_other_tips(connection, project.id, branch, tip)
    for old in sorted({basis.tip for basis in resting.values()}):
        move = base_move(bot.repository(project), old, tip)
        alike = {key: basis for key, basis in resting.items() if basis.tip == old}
        invalid = {key for key, basis in alike.items() if move.invalidates(basis)}
        with bot.database.write() as connection:
            work.wake_all(connection, sorted(invalid), bot.now())
            checks.carry_over(connection, {key: alike[key] for key in alike.keys() - invalid}, tip)
