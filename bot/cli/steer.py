"""`mxnet-bot requeue`, `cancel`, `pause` and `resume`."""

import sys
from pathlib import Path
from typing import get_args

import click

from bot.cli import arguments, bulk
from bot.cli.arguments import Target, actor_option, duration_option, repo_option
from bot.cli.options import config_option, local_settings_from, open_database, settings_from
from bot.cli.output import BadUsage, json_option
from bot.cli.presenting import (
    NO_SERVER,
    pause_line,
    print_job_states,
    print_report,
    pull_label,
    remark,
    without_markdown,
)
from bot.cli.waiting import wait_until
from bot.model.commands import Command, Outcome
from bot.service.admin import orders, pausing
from bot.service.admin.orders import NotStored, Order, Result
from bot.service.admin.selection import Selection
from bot.settings.schema import Settings
from bot.store.database import Database
from bot.store.reports import Pause
from bot.text import plain
from bot.triage.result import Cause

_REFUSALS = {
    "closed": "This pull request is closed, so nothing was done.",
    "not a pull request": "That is an issue, not a pull request.",
    Outcome.NO_SUCH_PULL_REQUEST: "GitHub has no pull request with this number.",
}
LONGEST_REASON = 200
job_option = click.option(
    "--job", "only_jobs", multiple=True, metavar="JOB", help="Only this job; may be repeated."
)
dry_run_option = click.option("--dry-run", is_flag=True, help="Show what would be asked for, and stop.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask before acting on many pull requests.")
wait_option = duration_option("--wait", default="5s", help="How long to wait for the server's answer.")


@click.command()
@click.argument("pull", metavar="[PR]", required=False)
@click.argument("jobs", metavar="[JOB]...", nargs=-1)
@click.option("--failed", is_flag=True, help="The failed jobs of every open pull request.")
@click.option("--stalled", is_flag=True, help="The stalled jobs of every open pull request.")
@click.option(
    "--new-job",
    "new_jobs",
    multiple=True,
    metavar="JOB",
    help="A job that was added after the pull requests' last push; may be repeated.",
)
@job_option
@repo_option
@click.option(
    "--cause",
    "causes",
    multiple=True,
    type=click.Choice(get_args(Cause), case_sensitive=False),
    help="Only failures with this cause; may be repeated.",
)
@click.option(
    "--test", "tests", multiple=True, metavar="NAME", help="Only where this test failed; may be repeated."
)
@click.option("--inherited", is_flag=True, help="Only what failed wholly through a broken base branch.")
@click.option(
    "--agent",
    "agents",
    multiple=True,
    metavar="NAME",
    help="Only what failed on this agent; may be repeated.",
)
@duration_option("--since", help="Only what failed or stalled this recently, such as 2h.")
@click.option("--force", is_flag=True, help="Replace a build that is queued or running.")
@dry_run_option
@yes_option
@wait_option
@actor_option
@config_option
@json_option
def requeue(
    pull: str | None,
    jobs: tuple[str, ...],
    failed: bool,
    stalled: bool,
    new_jobs: tuple[str, ...],
    only_jobs: tuple[str, ...],
    repos: tuple[str, ...],
    causes: tuple[str, ...],
    tests: tuple[str, ...],
    inherited: bool,
    agents: tuple[str, ...],
    since: float | None,
    force: bool,
    dry_run: bool,
    yes: bool,
    wait: float,
    actor: str,
    config_path: Path,
    as_json: bool,
) -> None:
    """Run jobs again, on one pull request or on many.

    With PR, it starts the JOBs, or `all`, or by default the failed ones. Without PR, --failed,
    --stalled or --new-job chooses among all open pull requests; you see the choice and confirm it.
    """
    by_failure = bool(causes or tests or inherited or agents)
    if new_jobs:
        if pull is not None or since is not None or failed or stalled or by_failure or only_jobs or force:
            raise BadUsage("--new-job chooses by itself among all pull requests; only --repo narrows it")
        settings = arguments.narrowed(settings_from(config_path), repos)
        selection = Selection(jobs=arguments.job_names(settings.repositories.values(), new_jobs, ()))
        with open_database(settings) as database:
            action = bulk.RequeueNewJobs(database, settings, selection, as_json, force=False)
            return action.run(actor, dry_run, yes, wait)
    if pull is None and not (failed or stalled or by_failure):
        choices = "--new-job, --test, --inherited, --agent, --failed, --stalled or --cause"
        raise BadUsage(f"name a pull request, or choose among all with {choices}")
    if pull is not None and (stalled or by_failure or since is not None or (failed and (jobs or only_jobs))):
        raise BadUsage("give either a pull request and its jobs, or the options that choose among all")
    settings = settings_from(config_path)
    if pull is not None:
        target = arguments.target(settings, pull, repos)
        command = _command("run", target, jobs + only_jobs, force)
        return ask(settings, target, command, actor, wait, as_json, dry_run)
    settings = arguments.narrowed(settings, repos)
    names = arguments.jobs_or_all(settings, only_jobs)
    with open_database(settings) as database:
        earliest = 0 if since is None else database.now() - since
        selection = Selection(
            failed=failed or not stalled,
            stalled=stalled,
            jobs=names,
            causes=causes,
            since=earliest,
            tests=tests,
            inherited=inherited,
            agents=agents,
        )
        return bulk.Requeue(database, settings, selection, as_json, force).run(actor, dry_run, yes, wait)


@click.command()
@click.argument("pull", metavar="[PR]", required=False)
@click.argument("jobs", metavar="[JOB]...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Every job of every open pull request.")
@click.option("--stalled", is_flag=True, help="Only the stalled jobs.")
@job_option
@repo_option
@dry_run_option
@yes_option
@wait_option
@actor_option
@config_option
@json_option
def cancel(
    pull: str | None,
    jobs: tuple[str, ...],
    everything: bool,
    stalled: bool,
    only_jobs: tuple[str, ...],
    repos: tuple[str, ...],
    dry_run: bool,
    yes: bool,
    wait: float,
    actor: str,
    config_path: Path,
    as_json: bool,
) -> None:
    """Stop builds, on one pull request or on many.

    With PR, it stops the JOBs; by default all. Without PR, --all, --stalled or --job chooses among
    the queued, running and held jobs of all open pull requests; you see the choice and confirm it.
    """
    if pull is None and not (everything or stalled or only_jobs):
        raise BadUsage("name a pull request, or choose among all with --all, --stalled or --job")
    if pull is not None and (everything or stalled):
        raise BadUsage("give either a pull request and its jobs, or --all and --stalled")
    settings = settings_from(config_path)
    if pull is not None:
        target = arguments.target(settings, pull, repos)
        command = _command("cancel", target, jobs + only_jobs)
        return ask(settings, target, command, actor, wait, as_json, dry_run)
    settings = arguments.narrowed(settings, repos)
    selection = Selection(stalled=stalled, jobs=arguments.jobs_or_all(settings, only_jobs), active=True)
    with open_database(settings) as database:
        return bulk.Cancel(database, settings, selection, as_json).run(actor, dry_run, yes, wait)


@click.command()
@click.argument("jobs", metavar="[JOB]...", nargs=-1)
@click.option("--reason", default="", help="Why; shown by `status` and on the dashboard.")
@actor_option
@config_option
@json_option
def pause(jobs: tuple[str, ...], reason: str, actor: str, config_path: Path, as_json: bool) -> None:
    """Hold the bot's starts of JOBs; by default all.

    Requests are kept until `resume`. Running builds go on, and Jenkins can still start its own.
    """
    if len(reason) > LONGEST_REASON:
        raise BadUsage(f"the reason has {len(reason)} characters; the most is {LONGEST_REASON}")
    settings = local_settings_from(config_path)
    names = arguments.jobs_or_all(settings, jobs)
    with open_database(settings) as database:
        changed, paused = pausing.pause(database, actor, names, plain(reason, LONGEST_REASON))
        effect = (
            "Requests are held until `resume`." if changed else "Nothing changed: that is paused already."
        )
        _show_pauses(database, effect, changed, paused, as_json)


@click.command()
@click.argument("jobs", metavar="[JOB]...", nargs=-1)
@actor_option
@config_option
@json_option
def resume(jobs: tuple[str, ...], actor: str, config_path: Path, as_json: bool) -> None:
    """End the pause of JOBs; by default all."""
    settings = local_settings_from(config_path)
    names = arguments.jobs_or_all(settings, jobs)
    with open_database(settings) as database:
        changed, paused = pausing.resume(database, settings, actor, names)
        if changed:
            effect = f"Resumed {', '.join(names) or 'all jobs'}; what was held is released, oldest first."
        else:
            effect = f"Nothing changed: {'that was not' if names else 'no job was'} paused."
        _show_pauses(database, effect, changed, paused, as_json)


def _command(verb: str, target: Target, typed: tuple[str, ...], force: bool = False) -> Command:
    """Returns the command for the typed jobs. With none, `run` takes the failed ones and `cancel` all."""
    scopes = ("all", "failed") if verb == "run" else ("all",)
    names = arguments.job_names([target.repository], typed, scopes)
    if "all" in names or (not names and verb == "cancel"):
        return Command(verb, "all", force=force)
    if names in ((), ("failed",)):
        return Command(verb, "failed", force=force)
    if "failed" in names:
        raise BadUsage("give either `failed` or jobs by name")
    return Command(verb, names=names, force=force)


def ask(
    settings: Settings,
    target: Target,
    command: Command,
    actor: str,
    wait: float,
    as_json: bool,
    dry_run: bool = False,
) -> None:
    """Stores a command for one pull request, waits for the server's answer and prints it."""
    name = target.repository.name
    number = target.number
    subject = f"{command} on {pull_label(settings, name, number)}"
    report = {"repository": name, "number": number, "command": str(command), "stored": not dry_run}
    if dry_run:
        return print_report(report) if as_json else remark(f"Would ask for {subject}.")
    with open_database(settings) as database:
        try:
            order = Order(orders.identify(database, settings, name), number, command)
        except NotStored as error:
            raise click.ClickException(f"nothing was stored: {error}") from error
        [receipt] = orders.submit(database, actor, [order])
        if servers := orders.running_servers(database):
            wait_until(lambda: orders.is_settled(database, receipt), wait)
        result = orders.result(database, receipt)
    notes = _notes(target, result, servers)
    if as_json:
        print_report(report | vars(result) | {"notes": notes, "servers": servers})
    else:
        remark(f"{subject}: {'failed' if result.failed else result.outcome or 'stored'}")
        for note in notes:
            remark(note)
        if result.jobs:
            print_job_states(result.jobs)
    sys.exit(1 if result.failed else 0)


def _notes(target: Target, result: Result, servers: int) -> list[str]:
    """Returns what the operator is told beside the outcome."""
    if result.outcome in _REFUSALS:
        return [_REFUSALS[result.outcome]]
    notes = [without_markdown(note) for note in result.notes]
    if result.outcome is None and servers:
        notes.append("The server has not answered yet. The request is kept; `status PR` follows it.")
    elif result.outcome is None:
        notes.append(f"{NO_SERVER} The request is stored and will run when one starts.")
    if target.repository.shadow:
        notes.append(f"{target.repository.name} is in shadow mode: nothing is sent to Jenkins.")
    return notes


def _show_pauses(database: Database, effect: str, changed: bool, paused: list[Pause], as_json: bool) -> None:
    servers = orders.running_servers(database)
    if as_json:
        jobs = sorted(each.job for each in paused)
        return print_report({"changed": changed, "paused": jobs, "pauses": paused, "servers": servers})
    remark(effect)
    for each in paused:
        remark(pause_line(each, database.now()))
    if changed and not servers:
        remark(f"{NO_SERVER} This is stored and takes effect when one starts.")
    return None
