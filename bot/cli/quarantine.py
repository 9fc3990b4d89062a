"""`mxnet-bot quarantine` and `unquarantine`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

from bot.cli import arguments
from bot.cli.options import config_option, local_settings_from, open_database, settings_from
from bot.cli.output import BadUsage, json_option, print_table
from bot.cli.presenting import NO_SERVER, ago, moment, print_report, remark, without_markdown
from bot.core.naming_tests import hint_for, why_no_name
from bot.model.quarantine import LONGEST, USUAL_LENGTH, Quarantine
from bot.parser.arguments import LONGEST_REASON
from bot.parser.parsing import MAX_NAME_LENGTH
from bot.service.admin import orders, quarantining
from bot.settings.schema import LocalSettings, Repository, Settings
from bot.store import builds, flaky_reports, notes
from bot.store.database import Database
from bot.store.flaky_reports import QuarantineReport
from bot.text import duration, plain

QUIET = "no failure for 14 days"


@click.command()
@click.argument("tests", metavar="[TEST]...", nargs=-1)
@click.option("--reason", metavar="TEXT", help="Why; pull requests show it.")
@arguments.duration_option("--for", "length", help="How long it lasts, up to 90d.  [default: 14d]")
@arguments.repo_option
@arguments.actor_option
@config_option
@json_option
def quarantine(
    tests: tuple[str, ...],
    reason: str | None,
    length: float | None,
    repos: tuple[str, ...],
    actor: str,
    config_path: Path,
    as_json: bool,
) -> None:
    """Quarantine tests, or with no TEST list those that are.

    A complete build that failed only in quarantined tests counts as passed. Any other is re-run.
    Name a test as the bot prints it. A name without parameters covers all of its cases.
    """
    if not tests:
        if reason is not None or length is not None:
            raise BadUsage("name the tests to quarantine")
        return _list(arguments.narrowed(local_settings_from(config_path), repos), as_json)
    settings = arguments.narrowed(settings_from(config_path), repos)
    names = _names(tests)
    if not (reason := plain(reason or "", LONGEST_REASON)):
        raise BadUsage("say why, with --reason")
    length = USUAL_LENGTH if length is None else length
    if not 0 < length <= LONGEST:
        raise BadUsage(f"a quarantine lasts for more than no time, and for at most {duration(LONGEST)}")
    with _changing(settings, as_json) as (database, repository, repository_id):
        made = quarantining.begin(
            database, repository, repository_id, names, actor=actor, reason=reason, length=length
        )
        with database.read() as connection:
            known = builds.known_tests(connection, repository_id)
        if as_json:
            print_report({"quarantines": [_as_json(repository.name, each) for each in made]})
        for each in made:
            hint = without_markdown(hint_for(each.test, known, may_quote=True))
            remark(f"Quarantined {each.test} until {moment(each.ends_at)} UTC. {hint}", as_json)
    return None


@click.command()
@click.argument("tests", metavar="TEST...", nargs=-1, required=True)
@arguments.repo_option
@arguments.actor_option
@config_option
@json_option
def unquarantine(
    tests: tuple[str, ...], repos: tuple[str, ...], actor: str, config_path: Path, as_json: bool
) -> None:
    """End the quarantine of tests, and withdraw each green that rests on it."""
    settings = arguments.narrowed(settings_from(config_path), repos)
    names = _names(tests)
    with _changing(settings, as_json) as (database, repository, repository_id):
        ended = quarantining.end(database, repository, repository_id, names, actor)
        if as_json:
            print_report({"ended": [_as_json(repository.name, each) for each in ended]})
        for each in ended:
            remark(f"Ended the quarantine of {each.test}.", as_json)


def _names(typed: Sequence[str]) -> list[str]:
    """Returns each name as one plain line, and refuses what can be no test's."""
    if any(len(name) > MAX_NAME_LENGTH for name in typed):
        raise BadUsage(f"a test's name has at most {MAX_NAME_LENGTH} characters; leave out its parameters")
    names = [plain(name, MAX_NAME_LENGTH) for name in typed]
    if not all(names):
        raise BadUsage("a test's name is empty")
    if problem := next(filter(None, map(why_no_name, names)), ""):
        raise BadUsage(without_markdown(problem))
    return names


@contextmanager
def _changing(settings: Settings, as_json: bool) -> Iterator[tuple[Database, Repository, int]]:
    """Yields the database and the one repository that is meant, and afterwards warns if no server runs."""
    if len(settings.repositories) > 1:
        raise BadUsage(f"name one repository with --repo: {' or '.join(settings.repositories)}")
    (repository,) = settings.repositories.values()
    with open_database(settings) as database:
        try:
            yield database, repository, orders.identify(database, settings, repository.name)
        except (quarantining.Refused, orders.NotStored) as error:
            raise click.ClickException(str(error)) from error
        with database.read() as connection:
            if not notes.running_servers(connection, database.now()):
                remark(f"{NO_SERVER} Statuses follow when one starts.", as_json)


def _list(settings: LocalSettings, as_json: bool) -> None:
    with open_database(settings) as database:
        now = database.now()
        projects = orders.projects(database, settings)
        with database.read() as connection:
            _, found = flaky_reports.with_quarantines(connection, projects, (), now)
    if as_json:
        print_report({"quarantines": list(map(as_object, found))})
    elif found:
        print_quarantines(settings, found, now)
    else:
        remark("No test is quarantined.")


def print_quarantines(settings: LocalSettings, found: Sequence[QuarantineReport], now: float) -> None:
    rows = []
    for report in found:
        each = report.quarantine
        name = f"{report.repository}: {each.test}" if len(settings.repositories) > 1 else each.test
        last = ago(report.last_failed_at, now) if report.last_failed_at else "none on record"
        last += f"; {QUIET}" if report.quiet else ""
        rows.append((name, moment(each.ends_at), last, each.actor, each.reason))
    print_table(("Test", "Ends (UTC)", "Last failure", "By", "Reason"), rows)


def as_object(report: QuarantineReport) -> dict[str, object]:
    """Returns a quarantine for the JSON of a list."""
    failures = {"last_failed_at": report.last_failed_at, "quiet": report.quiet}
    return _as_json(report.repository, report.quarantine) | failures


def _as_json(repository: str, each: Quarantine) -> dict[str, object]:
    return {
        "repository": repository,
        "test": each.test,
        "actor": each.actor,
        "reason": each.reason,
        "decided_at": each.decided_at,
        "ends_at": each.ends_at,
    }
