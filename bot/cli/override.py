"""`mxnet-bot override`."""

from pathlib import Path

import click

from bot.cli import arguments, bulk
from bot.cli.arguments import actor_option, repo_option
from bot.cli.options import config_option, open_database, settings_from
from bot.cli.output import BadUsage, json_option
from bot.cli.steer import ask, dry_run_option, job_option, wait_option, yes_option
from bot.model.commands import Command
from bot.service.admin.selection import Selection
from bot.text import plain


@click.command()
@click.argument("pull", metavar="[PR]", required=False)
@click.argument("jobs", metavar="[JOB]...", nargs=-1)
@click.option("--inherited", is_flag=True, help="Every job that failed wholly through a broken base branch.")
@click.option("--reason", required=True, help="Why; it is shown in the status and the summary.")
@job_option
@repo_option
@dry_run_option
@yes_option
@wait_option
@actor_option
@config_option
@json_option
def override(
    pull: str | None,
    jobs: tuple[str, ...],
    inherited: bool,
    reason: str,
    only_jobs: tuple[str, ...],
    repos: tuple[str, ...],
    dry_run: bool,
    yes: bool,
    wait: float,
    actor: str,
    config_path: Path,
    as_json: bool,
) -> None:
    """Make jobs count as passed, until a push, a new base or a new build.

    With PR, it overrides the JOBs. Without PR, --inherited chooses among all open pull requests;
    you see the choice and confirm it, and only the builds that you saw are overridden.
    """
    if pull is None and not inherited:
        raise BadUsage("name a pull request and its jobs, or choose among all with --inherited")
    if pull is not None and inherited:
        raise BadUsage("give either a pull request and its jobs, or --inherited")
    if pull is not None and not (jobs or only_jobs):
        raise BadUsage("name the jobs that should count as passed")
    if not (reason := plain(reason)):
        raise BadUsage("--reason is empty; say why these jobs should count as passed")
    settings = settings_from(config_path)
    if pull is not None:
        target = arguments.target(settings, pull, repos)
        names = arguments.job_names([target.repository], jobs + only_jobs, ())
        command = Command("override", names=names, reason=reason)
        return ask(settings, target, command, actor, wait, as_json, dry_run)
    settings = arguments.narrowed(settings, repos)
    selection = Selection(failed=True, jobs=arguments.jobs_or_all(settings, only_jobs), inherited=True)
    with open_database(settings) as database:
        return bulk.Override(database, settings, selection, as_json, reason).run(actor, dry_run, yes, wait)
