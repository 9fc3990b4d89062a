"""Who may see the dashboard and the metrics."""

from bot.settings.schema import Dashboard
from bot.web.authorization import header_has


def is_closed(settings: Dashboard) -> bool:
    """Whether nobody may see the dashboard, as by default."""
    return settings.password is None and not settings.public


def admits(settings: Dashboard, authorization: str) -> bool:
    """Whether the request may see the dashboard. A password is asked for even where `public` is set."""
    if settings.password is None:
        return settings.public
    return header_has(authorization, settings.password)
