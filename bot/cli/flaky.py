"""`mxnet-bot flaky`: the tests and jobs that fail by chance."""

from pathlib import Path
from typing import get_args

import click

from bot.cli import arguments
from bot.cli.options import config_option, local_settings_from, open_database
from bot.cli.output import json_option, print_table
from bot.cli.presenting import ago, heading, moment, print_report, remark
from bot.cli.quarantine import QUIET, as_object, print_quarantines
from bot.service.admin import orders
from bot.store import flaky_reports, history, reports
from bot.store.history import Flaky, Ranking
from bot.text import duration


@click.command()
@arguments.duration_option("--since", default="30d", help="The period to cover.")
@click.option(
    "--by",
    type=click.Choice(get_args(Ranking), case_sensitive=False),
    default="hours",
    show_default=True,
    help="Rank by the build hours that flaky failures cost, or by their number.",
)
@arguments.repo_option
@arguments.limit_options(20)
@config_option
@json_option
def flaky(
    since: float,
    by: Ranking,
    repos: tuple[str, ...],
    limit: int,
    everything: bool,
    config_path: Path,
    as_json: bool,
) -> None:
    """Rank the tests and jobs that fail by chance.

    A test is listed from the first time that it failed by chance. It is known flaky, and so may excuse a
    failure, after two such failures that are 12 hours apart and at most 30 days old.
    """
    settings = arguments.narrowed(local_settings_from(config_path), repos)
    most = None if everything else limit
    with open_database(settings) as database:
        now = database.now()
        projects = orders.projects(database, settings)
        names = reports.names_of(projects)
        with database.read() as connection:
            tests = history.flaky_tests(connection, names, now - since, most, by, now=now)
            tests, quarantines = flaky_reports.with_quarantines(connection, projects, tests, now)
            jobs = history.flaky_jobs(connection, names, now - since, most, by)
    if as_json:
        return print_report({"tests": tests, "jobs": jobs, "quarantines": list(map(as_object, quarantines))})
    if tests or jobs:
        remark(f"What failed by chance in the last {duration(since)}, on pull requests and base branches.")
    else:
        remark(f"No test or job has failed by chance in the last {duration(since)}.")
        remark("A test is listed once it has failed and then passed without a change, as after `requeue`.")
    for noun, ranking in (("Test", tests), ("Job", jobs)):
        if ranking:
            cut = len(ranking) == most
            heading(f"Flaky {noun.lower()}s" + (f" (the first {most}; see --limit and --all)" if cut else ""))
            rows = (_row(each, len(settings.repositories) > 1, now) for each in ranking)
            headings = (noun, "Flaky failures", "Pull requests", "Build hours", "Last")
            print_table((*headings, "Known flaky", "Remarks") if ranking is tests else headings, rows)
    if quarantines:
        heading("Quarantined")
        print_quarantines(settings, quarantines, now)
    return None


def _row(each: Flaky, with_repository: bool, now: float) -> tuple[object, ...]:
    name = f"{each.repository}: {each.name}" if with_repository else each.name
    flakes = each.flakes if each.builds is None else f"{each.flakes} of {each.builds} builds"
    cells = (name, flakes, each.pulls, f"{each.hours:.1f}", ago(each.last_at, now))
    if each.known is None:
        return cells
    remarks = [f"quarantined until {moment(each.quarantine_ends_at)}"] if each.quarantine_ends_at else []
    remarks += [QUIET] if each.quiet else []
    return (*cells, "yes" if each.known else "not yet", "; ".join(remarks))
