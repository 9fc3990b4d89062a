"""`mxnet-bot status`: all of CI, or one pull request."""

from collections import Counter, defaultdict
from pathlib import Path

import click

from bot.cli import arguments
from bot.cli.arguments import Target
from bot.cli.options import config_option, local_settings_from, open_database
from bot.cli.output import json_option, print_table
from bot.cli.presenting import (
    NO_SERVER,
    ago,
    detail,
    heading,
    job_as_json,
    moment,
    pause_line,
    print_job_states,
    print_jobs,
    print_report,
    pull_label,
    remark,
    without_markdown,
)
from bot.core.messages import count
from bot.model.orders import JobRow
from bot.service.admin import orders
from bot.settings.schema import LocalSettings
from bot.store import approvals, owed_writes, reports, requests
from bot.store.approvals import WaitingPull
from bot.store.database import Database
from bot.store.freezes import frozen_branches
from bot.store.owed_writes import Debt
from bot.store.red_branches import RedBranch, red_branches
from bot.store.reports import Page, PullReport, TimelineEntry

_TESTS_NAMED = 5
_STALE = f"{NO_SERVER} What follows may be out of date."


@click.command()
@click.argument("pull", metavar="[PR]", required=False)
@arguments.repo_option
@arguments.limit_options(50)
@config_option
@json_option
def status(
    pull: str | None, repos: tuple[str, ...], limit: int, everything: bool, config_path: Path, as_json: bool
) -> None:
    """Show what is stalled, held, waiting for approval and open.

    With PR, show that pull request's jobs and timeline. Only the database is read.
    """
    settings = local_settings_from(config_path)
    target = None if pull is None else arguments.target(settings, pull, repos)
    chosen = arguments.narrowed(settings, repos)
    with open_database(settings) as database:
        if target:
            _one_pull(database, settings, target, None if everything else limit, as_json)
        else:
            _overview(database, chosen, None if everything else limit, as_json)


def _overview(database: Database, settings: LocalSettings, limit: int | None, as_json: bool) -> None:
    """Prints the state of all repositories."""
    now = database.now()
    servers = orders.running_servers(database)
    projects = orders.projects(database, settings)
    names = reports.names_of(projects)
    shadow = [name for name, repository in settings.repositories.items() if repository.shadow]
    unreached = [name for name in settings.repositories if name not in names.values()]
    with database.read() as connection:
        pulls = reports.open_pulls(connection, names, limit)
        stalls = reports.stalls(connection, names, limit)
        held = reports.held_starts(connection, names, limit)
        unapproved = approvals.waiting(connection, names, limit)
        incidents = reports.incidents(connection, limit, only_open=True).items
        pauses = reports.pauses(connection)
        branches = red_branches(connection, names)
        frozen = [each for project in projects for each in frozen_branches(connection, project)]
        waiting = reports.waiting_requests(connection, names)
        owed = owed_writes.debt(connection, names)
    if as_json:
        return print_report(
            {
                "servers": servers,
                "shadow": shadow,
                "unreached": unreached,
                "paused": pauses,
                "incidents": incidents,
                "branches": branches,
                "frozen": frozen,
                "waiting_requests": waiting,
                "owed_writes": owed,
                "totals": {
                    "pulls": pulls.total,
                    "stalled": stalls.total,
                    "held": held.total,
                    "awaiting_approval": unapproved.total,
                },
                "stalled": [job_as_json(job) for job in stalls.items],
                "held": [job_as_json(job) for job in held.items],
                "awaiting_approval": unapproved.items,
                "pulls": pulls.items,
            }
        )
    remark(f"{count(servers, 'server')} running." if servers else _STALE)
    for name in unreached:
        remark(f"{name} has not been read from GitHub yet.")
    for name in shadow:
        remark(f"{name} is in shadow mode.")
    for pause in pauses:
        remark(pause_line(pause, now))
    for incident in incidents:
        remark(f"Incident {incident.id} began {ago(incident.started_at, now)}: {incident.text}")
    for red in branches:
        _print_red(red, now)
    for each in frozen:
        remark(f"{each.branch} of {each.repository} is frozen until its repair, or until `unfreeze`.")
    remark(
        f"{count(pulls.total, 'open pull request')}, {count(stalls.total, 'stalled job')}, "
        f"{count(held.total, 'held start')}, {count(waiting, 'waiting request')}."
    )
    _print_owed(owed, now)
    for title, page in (("Stalled", stalls), ("Held", held)):
        if page.items:
            heading(title, len(page.items), page.total)
            print_jobs(settings, page.items, now)
    _print_unapproved(settings, unapproved, now)
    return _print_pulls(settings, pulls)


def _print_unapproved(settings: LocalSettings, page: Page[WaitingPull], now: float) -> None:
    if page.items:
        heading("Waiting for approval", len(page.items), page.total)
        rows = (
            (
                pull_label(settings, pull.repository, pull.number),
                pull.author,
                pull.title + (" (draft)" if pull.draft else ""),
                ago(pull.since, now),
                ", ".join(pull.jobs),
            )
            for pull in page.items
        )
        print_table(("PR", "Author", "Title", "Since", "Jobs"), rows)


def _print_owed(owed: Debt, now: float) -> None:
    if owed.since is not None:
        oldest = ago(owed.since, now)
        remark(f"{count(owed.total, 'write')} owed to GitHub, the oldest from {oldest} ({owed.listed}).")


def _print_red(red: RedBranch, now: float) -> None:
    """Prints a line for the job, and one for each set of its failures that began together."""
    remark(f"{red.branch} of {red.repository} is red in {red.job}, seen {ago(red.since, now)}: {red.url}")
    by_verdict = defaultdict[str, list[str]](list)
    for failure in red.failures:
        by_verdict[f"since {failure.commits}. {failure.verdict}"].append(failure.name)
    for verdict, names in by_verdict.items():
        named = ", ".join(names[:_TESTS_NAMED]) + (" and more" if names[_TESTS_NAMED:] else "")
        detail(f"{named} {verdict}.")


def _print_pulls(settings: LocalSettings, page: Page[PullReport]) -> None:
    if page.items:
        heading("Open pull requests, last updated first", len(page.items), page.total)
        rows = (
            (pull_label(settings, pull.repository, pull.number), pull.author, pull.title, _tally(pull))
            for pull in page.items
        )
        print_table(("PR", "Author", "Title", "Jobs"), rows)


def _tally(pull: PullReport) -> str:
    """Counts its jobs, and names the checks that have not passed."""
    jobs, checks = _jobs_and_checks(pull)
    states = Counter(row.state for row in jobs.values())
    labels = {"success": "passed", "pending": "pending"}
    parts = [f"{states[state]} {label}" for state, label in labels.items() if states[state]]
    if red := [job for job, row in jobs.items() if row.state not in labels]:
        parts.append(f"failed: {', '.join(red)}")
    unsettled = (f"; {row.check_name}: {row.state}" for row in checks.values() if row.state != "success")
    return (", ".join(parts) or "none seen") + "".join(unsettled)


def _jobs_and_checks(pull: PullReport) -> tuple[dict[str, JobRow], dict[str, JobRow]]:
    jobs = {name: row for name, row in pull.jobs.items() if not row.check_name}
    return jobs, {name: row for name, row in pull.jobs.items() if name not in jobs}


def _one_pull(
    database: Database, settings: LocalSettings, target: Target, limit: int | None, as_json: bool
) -> None:
    """Prints one pull request's jobs, waiting requests and timeline."""
    name = target.repository.name
    number = target.number
    repository_id = orders.known_id(database, settings, name)
    servers = orders.running_servers(database)
    with database.read() as connection:
        pull = reports.pull(connection, {repository_id: name}, repository_id, number)
        timeline = reports.timeline(connection, repository_id, number, limit)
        owed = owed_writes.debt(connection, [repository_id], number)
        waiting = [
            {"at": request.received_at, "actor": request.actor, "command": str(command)}
            for request in requests.unanswered(connection, repository_id, number)
            for command in request.commands
        ]
    label = pull_label(settings, name, number)
    if pull is None and not waiting:
        raise click.ClickException(
            f"the bot knows no pull request {label}." + ("" if servers else f" {NO_SERVER}")
        )
    if as_json:
        known = vars(pull) if pull else {"repository": name, "number": number, "jobs": {}}
        history = {"timeline": timeline.items, "totals": {"timeline": timeline.total}}
        return print_report(
            known | {"servers": servers, "waiting_requests": waiting, "owed_writes": owed} | history
        )
    if not servers:
        remark(_STALE)
    if pull:
        _print_pull(label, pull)
    else:
        remark(f"{label} has not been read from GitHub yet.")
    _print_owed(owed, database.now())
    for request in waiting:
        remark(f"Waiting: {request['command']}, asked for by {request['actor']}.")
    return _print_timeline(timeline)


def _print_pull(label: str, pull: PullReport) -> None:
    open_state = "Draft" if pull.draft else "Open"
    state = open_state if pull.is_open else "Closed"
    remark(f"{label} {pull.title}")
    remark(f"{state}, by {pull.author}, at {pull.head[:7]} against {pull.base}. {pull.url}")
    jobs, checks = _jobs_and_checks(pull)
    if not jobs:
        remark("The bot has seen no job on this commit.")
    for noun, rows in (("Job", jobs), ("Check", checks)):
        if rows:
            heading(f"{noun}s")
            print_job_states(rows, noun)


def _print_timeline(timeline: Page[TimelineEntry]) -> None:
    if timeline.items:
        heading("Timeline", len(timeline.items), timeline.total)
        rows = (
            (
                moment(event.at),
                event.job,
                event.actor,
                without_markdown(event.text) if event.kind == "note" else event.text,
            )
            for event in timeline.items
        )
        print_table(("Time (UTC)", "Job", "Who", "What"), rows)
