"""`mxnet-bot audit`: who asked for what."""

from pathlib import Path

import click

from bot.cli import arguments
from bot.cli.options import config_option, local_settings_from, open_database
from bot.cli.output import json_option, print_table
from bot.cli.presenting import moment, print_report, pull_label, remark
from bot.service.admin import orders
from bot.store.audit import Scope, entries
from bot.text import plain


@click.command()
@click.argument("pull", metavar="[PR]", required=False)
@click.option("--actor", metavar="NAME", default="", help="Only this GitHub login or operator.")
@arguments.duration_option("--since", help="Only what is this recent, such as 2h.")
@arguments.limit_options(50)
@config_option
@json_option
def audit(
    pull: str | None,
    actor: str,
    since: float | None,
    limit: int,
    everything: bool,
    config_path: Path,
    as_json: bool,
) -> None:
    """Show who asked for what, and the outcome.

    It covers commands in comments, operators' requests, pauses, quarantines and accepted downgrades.
    """
    settings = local_settings_from(config_path)
    target = None if pull is None else arguments.target(settings, pull)
    with open_database(settings) as database:
        scope = Scope(
            0 if since is None else database.now() - since,
            plain(actor).removeprefix("@"),
            (orders.known_id(database, settings, target.repository.name), target.number) if target else None,
        )
        with database.read() as connection:
            found = entries(connection, scope, None if everything else limit + 1)
    shown = found if everything else found[-limit:]
    if as_json:
        return print_report({"entries": shown, "more": len(shown) < len(found)})
    if not shown:
        return remark("Nothing of the kind is on record.")
    rows = (
        (
            moment(entry.at),
            pull_label(settings, entry.repository, entry.number) if entry.number else entry.repository,
            entry.actor,
            entry.action,
            entry.outcome or "waiting",
        )
        for entry in shown
    )
    print_table(("Time (UTC)", "PR", "Who", "What", "Outcome"), rows)
    if len(shown) < len(found):
        remark("There are older entries; see --limit and --all.")
    return None
