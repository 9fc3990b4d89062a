"""The templates' environment: how text, times, links and job states are written."""

import re
from collections import Counter
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote, urlencode

from flask import Flask, current_app, request, url_for
from jinja2 import Environment, PackageLoader, StrictUndefined

from bot.model.orders import JobRow
from bot.model.pulls import queued_pull
from bot.store.reports import PullReport, present_reason
from bot.text import duration, plain
from bot.web.dashboard.failed_parts import failed_parts

REFRESH_SECONDS = 15
STATE_LABELS = {
    "passed": "Passed",
    "failed": "Failed",
    "error": "Error",
    "live": "Queued or running",
    "waiting": "Not started",
    "held": "Held",
    "stalled": "Stalled",
    "approval": "Awaiting approval",
    "skipped": "Skipped",
    "overridden": "Overridden",
}
_FINAL_STATES = {"success": "passed", "failure": "failed", "error": "error"}
_LONGEST_TEXT = 2000


def render(template: str, **values: object) -> str:
    return environment.get_template(template).render(values)


def address(page: str, /, **arguments: Any) -> str:
    """Returns a page's address. It keeps the chosen repository, unless it is given another or None."""
    kept = {} if page in ("static", "metrics") else {"repository": argument("repository") or None}
    return _relative(f"dashboard.{page}", **kept | arguments)


def argument(name: str) -> str:
    return request.args.get(name, "")


def changed_address(**changes: object) -> str:
    """Returns this page's address with other arguments. Unless they name a page, lists start again."""
    is_paging = any(name.endswith("page") for name in changes)
    kept = {name: value for name, value in request.args.items() if is_paging or not name.endswith("page")}
    query = urlencode({name: value for name, value in (kept | changes).items() if value})
    return f"./{quote(request.path.rpartition('/')[2])}?{query}".removesuffix("?")


def pull_address(repository: str, number: int) -> str:
    owner, _, name = repository.partition("/")
    return address("pull", owner=owner, name=name, number=number)


def address_of_test(repository: str, test: str) -> str:
    owner, _, name = repository.partition("/")
    return address("test", owner=owner, name=name, test=test)


def add_link(app: Flask, label: str, endpoint: str) -> None:
    """Puts a page of the application in the dashboard's menu."""
    app.config.setdefault("DASHBOARD_MENU", {})[endpoint] = label


def menu() -> list[tuple[str, str, bool]]:
    """Returns each link's label and address, and whether it is this page."""
    repository = argument("repository") or None
    return [
        (label, _relative(endpoint, repository=repository), endpoint == request.endpoint)
        for endpoint, label in current_app.config["DASHBOARD_MENU"].items()
    ]


def _relative(endpoint: str, **arguments: Any) -> str:
    """Returns a relative address, so that a proxy may serve the dashboard under any path."""
    path = url_for(endpoint, **arguments).removeprefix(request.script_root)
    return ("../" * (request.path.count("/") - 1) or "./") + path.lstrip("/")


def web_url(url: str) -> str:
    """Returns the address if it is safe to link, and otherwise ""."""
    return url if re.match(r"(?i)https?://[^/\s]", url) else ""


def shown_state(row: JobRow) -> str:
    """Returns the key of `STATE_LABELS` that a job is shown with."""
    if row.stall:
        return "stalled"
    if row.skipped:
        return "skipped"
    if row.overridden:
        return "overridden"
    if row.awaits_approval:
        return "approval"
    if row.state in _FINAL_STATES:
        return _FINAL_STATES[row.state]
    if row.hold:
        return "held"
    return "live" if row.live else "waiting"


def tally(pull: PullReport) -> str:
    """Words how many of its jobs are in each state."""
    states = Counter(shown_state(row) for row in pull.jobs.values() if not row.check_name)
    return ", ".join(
        f"{states[each]} {label.lower()}" for each, label in STATE_LABELS.items() if states[each]
    )


def ago(seconds: float) -> str:
    seconds -= seconds % (3600 if seconds >= 3 * 3600 else 60)
    return "just now" if seconds < 60 else f"{duration(seconds)} ago"


def span(seconds: float) -> str:
    return "under 1 s" if seconds < 1 else duration(seconds)


def utc(at: float, form: str = "%Y-%m-%d %H:%M:%S UTC") -> str:
    return datetime.fromtimestamp(at, UTC).strftime(form)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _as_text(value: object) -> object:
    """Removes control and direction characters from a printed string, since escaping leaves them."""
    is_suspect = type(value) is str and not value.isprintable()
    return plain(str(value), _LONGEST_TEXT) if is_suspect else value


environment = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_as_text,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
environment.filters |= {
    each.__name__: each
    for each in (web_url, shown_state, present_reason, queued_pull, tally, ago, span, utc, counted)
}
environment.globals |= {
    each.__name__: each for each in (address, argument, changed_address, pull_address, address_of_test, menu)
}
environment.globals |= {"failed_parts": failed_parts}
environment.globals |= {"STATE_LABELS": STATE_LABELS, "REFRESH_SECONDS": REFRESH_SECONDS}
