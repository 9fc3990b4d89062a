"""Whether GitHub will tell the bot what happens."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote, urlsplit

from bot.github.http import GitHubError, GitHubHttp
from bot.github.repository import GitHubRepository
from bot.github.shapes import Json
from bot.setup.needs import ESSENTIAL_EVENTS, EVENTS, WEBHOOK_PATH
from bot.setup.results import Check, failed, ok, unknown, warning

_ADD = f"add a webhook for https://BOT{WEBHOOK_PATH} with github.webhook_secret and {', '.join(EVENTS)}"


@dataclass(frozen=True)
class Hook:
    url: str  # without credentials or a query
    events: Sequence[str]
    has_secret: bool
    active: bool = True
    last_status: int | None = None  # 0 where no answer came


def check_repository_hook(name: str, repository: GitHubRepository) -> Check:
    try:
        hooks = list(repository.each("/hooks", _listed_hook, {}))
    except GitHubError as error:
        if error.status not in (403, 404):
            raise
        fix = "see that Settings, Webhooks shows a successful delivery"
        return unknown(name, "only a repository's admins may list its webhooks", fix)
    if any(map(_is_the_bots, hooks)):
        return judge_hooks(name, hooks)
    if (inherited := _organization_hooks(repository)) is None:
        detail = "the repository has none for the bot, and only the organization's owners may list its own"
        return unknown(name, detail, f"see that the organization has one, or {_ADD}")
    return judge_hooks(name, inherited)


def check_app_hook(name: str, http: GitHubHttp, events: Sequence[str]) -> Check:
    try:
        config = http.get(None, "/app/hook/config", dict)
    except GitHubError as error:
        if error.status != 404:
            raise
        return failed(name, "the App has no webhook", _ADD)
    try:
        last = http.get(None, "/app/hook/deliveries", _newest_status, {"per_page": 1})
    except GitHubError:
        last = None
    return judge_hooks(name, [Hook(_address(config), events, bool(config.get("secret")), last_status=last)])


def judge_hooks(name: str, hooks: Sequence[Hook]) -> Check:
    """Judges the best of the webhooks, since one that works is enough."""
    checks = [_judge(name, hook) for hook in hooks if _is_the_bots(hook)]
    if not checks:
        return failed(name, f"no webhook that the bot can see has an address ending in {WEBHOOK_PATH}", _ADD)
    return min(checks, key=lambda check: ("ok", "warning", "failed").index(check.state))


def _judge(name: str, hook: Hook) -> Check:
    if not hook.active:
        return failed(name, f"the webhook for {hook.url} is switched off", "make it active")
    if not hook.has_secret or hook.last_status == 401:
        detail = "its last delivery was refused (401)" if hook.has_secret else "it has no secret"
        return failed(name, f"{hook.url}: {detail}", "set its secret to the value of github.webhook_secret")
    if lacking := [event for event in EVENTS if event not in hook.events and "*" not in hook.events]:
        verdict = failed if set(lacking) & set(ESSENTIAL_EVENTS) else warning
        labels = ", ".join(EVENTS[event] for event in lacking)
        return verdict(name, f"{hook.url} is not sent {', '.join(lacking)}", f"subscribe it to {labels}")
    if hook.last_status is None:
        return ok(name, f"{hook.url} has every event and a secret; no delivery shows yet that it matches")
    if not 200 <= hook.last_status < 300:
        detail = f"the last delivery to {hook.url} got {hook.last_status or 'no answer'}"
        return warning(name, detail, "start the bot, see that GitHub can reach it, and redeliver")
    return ok(name, f"{hook.url} has every event, and accepted the last delivery")


def _is_the_bots(hook: Hook) -> bool:
    return hook.url.endswith(WEBHOOK_PATH)


def _organization_hooks(repository: GitHubRepository) -> list[Hook] | None:
    """Returns the organization's webhooks, or None where the bot may not list them."""
    owner, kind = repository.get("", lambda it: (str(it["owner"]["login"]), it["owner"].get("type")))
    if kind == "User":
        return []
    path = f"/orgs/{quote(owner)}/hooks"
    try:
        return list(repository.http.items(repository.name, path, lambda page: [*map(_listed_hook, page)], {}))
    except GitHubError as error:
        if error.status in (403, 404):
            return None
        raise


def _listed_hook(document: Json) -> Hook:
    config = document["config"]
    last = document.get("last_response") or {}
    unused = last.get("status", "unused") == "unused"
    status = None if unused else int(last.get("code") or 0)
    return Hook(
        _address(config), list(document["events"]), bool(config.get("secret")), document["active"], status
    )


def _newest_status(deliveries: list[Json]) -> int | None:
    return int(deliveries[0]["status_code"]) if deliveries else None


def _address(config: Json) -> str:
    parts = urlsplit(config.get("url") or "")
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
