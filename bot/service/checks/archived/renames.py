"""Following the default branch through a rename, so that its builds keep counting."""

from sqlalchemy import Connection

from bot.service.runtime.context import Bot
from bot.store import notes
from bot.store.repositories import Project

_MOST_NAMES = 3  # each costs a request to Jenkins


def former_names(connection: Connection, repository_id: int, branch: str) -> list[str]:
    """Returns the names that this branch had before, newest first. Only the default branch has any."""
    names: list[str] = notes.read(connection, _note(repository_id)) or []
    return names[1:] if names[:1] == [branch] else []


def follow_rename(bot: Bot, project: Project, branch: str) -> None:
    """Records it if this branch has become the default. It takes over from a default branch that is gone."""
    with bot.database.read() as connection:
        recorded: list[str] | None = notes.read(connection, _note(project.id))
    names = recorded or [project.default_branch]
    if branch != names[0]:
        github = bot.repository(project)
        # The project's own record of its default branch can be minutes old.
        if github.identity(project.id).default_branch == branch:
            is_renamed = bool(names[0]) and not github.has_branch(names[0])
            former = [name for name in names if name != branch] if is_renamed else []
            names = [branch, *former][:_MOST_NAMES]
    if names != recorded:
        with bot.database.write() as connection:
            notes.write(connection, _note(project.id), names)


def _note(repository_id: int) -> str:
    """Returns the key of the note with the names that the default branch has had."""
    return f"names of the default branch of {repository_id}"
