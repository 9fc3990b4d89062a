"""Operators' actions. They only store a request and wake the loop, which does the rest as for a comment."""

import uuid
from collections.abc import Collection, Sequence
from contextlib import closing
from dataclasses import dataclass, field

from bot.model.commands import Command, Outcome
from bot.model.facts import Request
from bot.model.orders import Event, JobRow
from bot.settings.schema import LocalSettings, Settings
from bot.store import audit, notes, reports, repositories, requests, turns, work
from bot.store.database import Database
from bot.store.repositories import Project
from bot.store.work import Key, Priority

SUCCESSES = (Outcome.ACCEPTED, Outcome.NOTHING_FAILED, Outcome.NOT_NEEDED)
_RECENT_EVENTS = 200


class NotStored(Exception):
    """The action could not be stored."""


@dataclass(frozen=True)
class Order:
    """An operator's command for one pull request."""

    repository_id: int
    number: int
    command: Command


@dataclass(frozen=True)
class Receipt:
    """What is needed to find out later what came of an order."""

    order: Order
    actor: str
    request_id: int
    event_id: int  # what came of it is later in the timeline


@dataclass(frozen=True)
class Result:
    """What came of an order, for the operator to read."""

    outcome: Outcome | None = None  # None while the request waits
    failed: bool = False
    notes: list[str] = field(default_factory=list)  # in Markdown: what a commenter would have been told
    jobs: dict[str, JobRow] = field(default_factory=dict)


def projects(database: Database, settings: LocalSettings) -> list[Project]:
    """Returns the configured repositories, as the database knows them."""
    with database.read() as connection:
        return repositories.projects(connection, settings.repositories)


def known_id(database: Database, settings: LocalSettings, name: str) -> int:
    """Returns a repository's id, or 0 if GitHub has never been asked."""
    return next((each.id for each in projects(database, settings) if each.config.name == name), 0)


def identify(database: Database, settings: Settings, name: str) -> int:
    """Returns a repository's id. If none is stored, asks GitHub and installs the repository."""
    if known := known_id(database, settings, name):
        return known
    # The client library is slow to import, and hardly ever needed.
    from bot.github.http import GitHubError, GitHubHttp
    from bot.github.repository import GitHubRepository

    try:
        with closing(GitHubHttp(settings.github, database.now)) as http:
            found = GitHubRepository(http, name).identity()
    except GitHubError as error:
        raise NotStored(f"{name} is new to the bot, and GitHub could not name it: {error}") from error
    configured = settings.repositories
    with database.write() as connection:
        repositories.install(connection, {name: configured[name]}, database.now())
        if not repositories.identify(connection, configured, name, found):
            raise NotStored(f"{name} is another name for {found.full_name}, which is configured too")
    return found.id


def running_servers(database: Database) -> int:
    """Counts the servers whose heartbeat is recent."""
    with database.read() as connection:
        return notes.running_servers(connection, database.now())


def submit(database: Database, actor: str, orders: Sequence[Order], bulk: bool = False) -> list[Receipt]:
    """Stores all orders as requests, or none, and wakes their pull requests. Bulk starts are paced."""
    receipts = []
    with database.write() as connection:
        now = database.now()
        if len(orders) > 1:
            work.lock_several(connection)
        for order in orders:
            pull = (order.repository_id, order.number)
            work.wake(connection, Key("pull", *pull), now, Priority.BACKGROUND if bulk else Priority.COMMAND)
            request = Request(0, "operator", actor, (order.command,), now, bulk=bulk)
            request_id = requests.add(connection, f"operator {uuid.uuid4().hex}", *pull, request)
            assert request_id is not None
            text = f"Asked for {order.command}" + (" (bulk)" if bulk else "")
            turns.add_events(connection, *pull, [Event("request", text, actor=actor)], now)
            receipts.append(Receipt(order, actor, request_id, audit.last_event_id(connection, *pull)))
    return receipts


def outcomes(database: Database, receipts: Collection[Receipt]) -> dict[int, Outcome]:
    """Returns the outcome of each order that has one, by its request's id."""
    with database.read() as connection:
        return audit.outcomes(connection, [receipt.request_id for receipt in receipts])


def is_settled(database: Database, receipt: Receipt) -> bool:
    """Whether the order has an outcome and its turn is over, so that Jenkins has been asked too."""
    with database.read() as connection:
        answered = bool(audit.outcomes(connection, [receipt.request_id]))
        return answered and not audit.is_in_a_turn(
            connection, receipt.order.repository_id, receipt.order.number
        )


def result(database: Database, receipt: Receipt) -> Result:
    """Gathers an order's outcome, what a commenter would have been told, and the jobs that it touched."""
    order = receipt.order
    command = receipt.order.command
    with database.read() as connection:
        outcome = audit.outcomes(connection, [receipt.request_id]).get(receipt.request_id)
        timeline = reports.timeline(connection, order.repository_id, order.number, _RECENT_EVENTS)
        pull = reports.pull(connection, {order.repository_id: ""}, order.repository_id, order.number)
    if outcome is None:
        return Result()
    events = [event for event in timeline.items if event.id > receipt.event_id]
    rows = pull.jobs if pull and outcome is Outcome.ACCEPTED else {}
    touched = {event.job for event in events if event.actor == receipt.actor or event.kind == "problem"}
    concerned = set(command.names) or touched | {job for job, row in rows.items() if row.hold}
    has_problem = any(event.kind == "problem" and event.job in concerned for event in events)
    return Result(
        outcome=outcome,
        failed=outcome not in SUCCESSES or has_problem,
        notes=[event.text for event in events if event.kind == "note" and event.actor == receipt.actor],
        jobs={job: row for job, row in rows.items() if job in concerned},
    )
