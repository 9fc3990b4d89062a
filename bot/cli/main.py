"""The `mxnet-bot` command."""

import importlib
import io
import os
import sys

import click

from bot.text import plain

# Each command's module and its line in the help. They are imported on use, so that none pays for another.
COMMANDS = {
    "serve": ("serve", "Run the bot."),
    "demo": ("demo", "Watch the bot work against stand-ins for GitHub and Jenkins."),
    "init": ("init", "Write a configuration for your project."),
    "doctor": ("doctor", "Check the configuration, GitHub and Jenkins."),
    "status": ("status", "Show what needs attention, or one pull request."),
    "requeue": ("steer", "Run jobs again, on one pull request or many."),
    "cancel": ("steer", "Stop builds, on one pull request or many."),
    "override": ("override", "Make jobs count as passed, on one pull request or many."),
    "quarantine": ("quarantine", "Quarantine flaky tests, or list those that are."),
    "unquarantine": ("quarantine", "End a quarantine."),
    "pause": ("steer", "Hold new builds."),
    "resume": ("steer", "End a pause."),
    "unfreeze": ("unfreeze", "Let pull requests merge although their base is broken."),
    "audit": ("audit", "Show who asked for what."),
    "flaky": ("flaky", "Rank the flaky tests and jobs."),
    "usage": ("usage", "Show where the build hours went."),
    "check-deps": ("check_deps", "Find dependency downgrades in a local repository."),
    "compare-benchmarks": ("compare_benchmarks", "Find slowdowns in benchmark results."),
    "compare-outputs": ("compare_outputs", "Find numerical drift between arrays."),
    "explain": ("explain", "Say why a build failed, from its log."),
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f"bot.cli.{COMMANDS[cmd_name][0]}")
        command: click.Command = getattr(module, cmd_name.replace("-", "_"))
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, line) for name, (_, line) in COMMANDS.items()])


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="mxnet-bot")
def cli() -> None:
    """A CI bot for projects on GitHub and Jenkins. Try `mxnet-bot demo`."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every locale has µ or ñ
    try:
        cli(prog_name="mxnet-bot")
    except Exception as error:
        if os.environ.get("MXNET_BOT_DEBUG"):
            raise
        click.echo(f"Error: {type(error).__name__}: {plain(str(error), 500)}", err=True)
        click.echo("Set MXNET_BOT_DEBUG=1 to see where it happened.", err=True)
        sys.exit(1)
