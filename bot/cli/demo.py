"""`mxnet-bot demo`."""

import logging
import os
import signal
from contextlib import ExitStack, closing, suppress

import click

from bot.cli.output import json_option, print_json
from bot.demo import story, terminal
from bot.demo.playground import PATH, SUGGESTIONS, Playground
from bot.demo.scene import DidNotHappen
from bot.demo.sets import Sets
from bot.demo.stage import Stage
from bot.dependencies.git import GitError
from bot.text import plain

COLOURS = {"bot": "green", "alert": "green", "Jenkins": "blue"}


@click.command()
@click.option(
    "--serve", "stay", is_flag=True, help="Also open a playground, for pushes and comments of your own."
)
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="On loopback; by default a free one.")
@json_option
def demo(stay: bool, port: int, as_json: bool) -> None:
    """Watch the real bot work against a stand-in GitHub and Jenkins."""
    os.environ["no_proxy"] = "127.0.0.1"
    for name in ("waitress", "bot.service.tasks.alerts"):  # the demo shows alerts where they arrive
        logging.getLogger(name).setLevel(logging.ERROR)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as stack:
        try:
            stage = stack.enter_context(Stage(port))
            sets = Sets(stage)
            playground = Playground(stage) if stay else None
            stage.open()
        except (OSError, GitError) as error:
            raise click.ClickException(f"cannot set the demo up: {error}") from error
        if playground:
            _host(sets, playground, as_json)
            return
        try:
            _tell_story(sets, as_json)
        except DidNotHappen as error:
            raise click.ClickException(f"the story did not happen. {error}") from error


def _tell_story(sets: Sets, as_json: bool) -> None:
    if as_json:
        return print_json({"story": [line._asdict() for line in story.play(sets)]})
    chapter = ""
    with closing(story.play(sets)) as lines:
        for line in lines:
            if line.chapter != chapter:
                chapter = line.chapter
                click.secho(f"\n{chapter}", bold=True)
            _tell(line.speaker, line.text)
    return click.echo("\nAll of it happened, against stand-ins for GitHub and Jenkins.")


def _host(sets: Sets, playground: Playground, as_json: bool) -> None:
    """Serves the playground from before the story until Ctrl-C, whatever becomes of the story."""
    stage = sets.stage
    with suppress(KeyboardInterrupt):
        click.echo(f"The playground is open already: {stage.url}{PATH}", err=as_json)
        try:
            playground.await_learning()  # the bot reads six old builds a minute, and the story adds more
            _tell_story(sets, as_json)
        except DidNotHappen as error:
            click.echo(f"\nThe story was cut short, but the playground stays open: {error}", err=True)
        click.echo(f"\nPlayground: {stage.url}{PATH}")
        click.echo(f"Dashboard:  {stage.url}/")
        click.echo(f"Admin CLI:  mxnet-bot status --config {stage.config_path}")
        click.echo(f"Or type a comment here, such as `@mxnet-bot {SUGGESTIONS[0]}`. Ctrl-C ends the demo.")
        terminal.converse(stage, playground, _tell)


def _tell(speaker: str, text: str) -> None:
    click.echo(f"{click.style(speaker.rjust(10), fg=COLOURS.get(speaker, 'yellow'))}  {plain(text, 300)}")
