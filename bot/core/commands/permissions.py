"""Who has which role. None means that a look-up is missing, which is neither a yes nor a no."""

from collections.abc import Collection, Mapping

from bot.settings.schema import Repository, Role

DECIDERS: tuple[Role, ...] = ("committer", "admin")


def has_role(
    login: str, roles: Collection[Role], repository: Repository, author: str, committers: Mapping[str, bool]
) -> bool | None:
    """Whether the login has one of these roles; None if that turns on a look-up that is missing."""
    login = login.lower()
    if ("author" in roles and login == author.lower()) or ("admin" in roles and login in repository.admins):
        return True
    return committers.get(login) if "committer" in roles else False
