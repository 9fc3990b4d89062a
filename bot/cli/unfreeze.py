"""`mxnet-bot unfreeze`."""

from pathlib import Path

import click

from bot.cli import arguments
from bot.cli.arguments import actor_option, repo_option
from bot.cli.options import config_option, local_settings_from, open_database
from bot.cli.output import BadUsage, json_option
from bot.cli.presenting import NO_SERVER, print_report, remark
from bot.service.admin import orders, unfreezing
from bot.store.freezes import frozen_branches


@click.command()
@click.argument("branch", metavar="[BRANCH]", required=False)
@repo_option
@actor_option
@config_option
@json_option
def unfreeze(
    branch: str | None, repos: tuple[str, ...], actor: str, config_path: Path, as_json: bool
) -> None:
    """End the freeze of BRANCH before it is repaired; by default of every frozen branch.

    Pull requests that have passed turn green again. A new breakage freezes the branch anew.
    """
    if branch is not None and not branch.strip():
        raise BadUsage("the branch's name is empty")
    settings = arguments.narrowed(local_settings_from(config_path), repos)
    with open_database(settings) as database:
        projects = orders.projects(database, settings)
        ended = [
            each for project in projects for each in unfreezing.unfreeze(database, actor, project, branch)
        ]
        with database.read() as connection:
            frozen = [each for project in projects for each in frozen_branches(connection, project)]
        servers = orders.running_servers(database)
    if as_json:
        print_report({"changed": bool(ended), "unfrozen": ended, "servers": servers})
    elif ended:
        for each in ended:
            jobs = ", ".join(each.jobs)
            remark(f"Unfroze {each.branch} of {each.repository}, which is still broken in {jobs}.")
    elif branch and frozen:
        others = ", ".join(f"{each.branch} of {each.repository}" for each in frozen)
        remark(f"Nothing changed: {branch} is not frozen. Frozen: {others}.")
    else:
        remark("Nothing changed: no branch is frozen.")
    if ended and not servers:
        remark(f"{NO_SERVER} This is stored and takes effect when one starts.", as_json)
