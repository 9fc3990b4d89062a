"""`mxnet-bot usage`: where the build hours went."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from bot.cli import arguments
from bot.cli.options import config_option, local_settings_from, open_database
from bot.cli.output import json_option, print_table
from bot.cli.presenting import heading, print_report, pull_label, remark
from bot.service.admin import orders
from bot.store import reports
from bot.store.usage import Cost, costs, savings
from bot.text import duration

_SAVED_BY = {"paths": "Paths", "approval": "Approval", "outdated": "Stopping outdated builds"}


@click.command()
@arguments.duration_option("--since", default="30d", help="The period to cover.")
@arguments.repo_option
@arguments.limit_options(20)
@config_option
@json_option
def usage(
    since: float, repos: tuple[str, ...], limit: int, everything: bool, config_path: Path, as_json: bool
) -> None:
    """Show build hours by job, pull request and cause, and an estimate of the hours saved."""
    settings = arguments.narrowed(local_settings_from(config_path), repos)
    most = None if everything else limit
    with open_database(settings) as database:
        start = database.now() - since
        names = reports.names_of(orders.projects(database, settings))
        with database.read() as connection:
            spent = costs(connection, names, start)
            saved = savings(connection, names, start)
    jobs = _totals(spent, "repository", "job")
    pulls = _totals(spent, "repository", "number")
    causes = _totals(spent, "cause")
    hours = sum(cost.hours for cost in spent)
    if as_json:
        lists = {"jobs": jobs[:most], "pulls": pulls[:most], "causes": causes}
        return print_report({"builds": len(spent), "hours": hours, **lists, "saved": saved})
    remark(f"Finished builds of the last {duration(since)}: {len(spent)}, which took {hours:.1f} hours.")
    several = len(settings.repositories) > 1
    _show("Job", jobs, most, [f"{row['repository']}: " * several + row["job"] for row in jobs])
    _show(
        "Pull request", pulls, most, [pull_label(settings, row["repository"], row["number"]) for row in pulls]
    )
    _show("Cause", causes, None, [row["cause"] for row in causes])
    heading("Saved, going by each job's median build")
    rows = ((_SAVED_BY[cause], each.builds, f"{each.hours:.1f}") for cause, each in saved.items())
    return print_table(("By", "Builds", "Hours"), rows)


def _totals(spent: Sequence[Cost], *keys: str) -> list[dict[str, Any]]:
    """Adds up the costs, and returns the most costly first."""
    hours = defaultdict(list)
    for cost in spent:
        hours[tuple(getattr(cost, key) for key in keys)].append(cost.hours)
    ranked = sorted(hours.items(), key=lambda item: (-sum(item[1]), item[0]))
    return [
        dict(zip(keys, values, strict=True), builds=len(each), hours=sum(each)) for values, each in ranked
    ]


def _show(noun: str, totals: list[dict[str, Any]], most: int | None, labels: list[str]) -> None:
    if totals:
        cut = f" (the first {most}; see --limit and --all)" if totals[:most] != totals else ""
        heading(f"By {noun.lower()}{cut}")
        rows = [
            (label, row["builds"], f"{row['hours']:.1f}") for label, row in zip(labels, totals, strict=True)
        ]
        print_table((noun, "Builds", "Hours"), rows[:most])
