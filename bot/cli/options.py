"""What the commands that work from a configuration share."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import click

from bot.cli.output import BadUsage
from bot.config.load import load_local_settings, load_settings
from bot.config.problems import ConfigError
from bot.settings.schema import LocalSettings, Settings
from bot.store import times
from bot.store.database import Database, StoreError
from bot.store.upgrade import NewerSchema, upgrade

config_option = click.option(
    "--config",
    "config_path",
    type=click.Path(path_type=Path),
    default="config.yaml",
    show_default=True,
    help="The configuration file.",
)


def settings_from(path: Path) -> Settings:
    try:
        return load_settings(path)
    except ConfigError as error:
        raise BadUsage(str(error)) from error


def local_settings_from(path: Path) -> LocalSettings:
    """Reads the configuration for a command that asks neither GitHub nor Jenkins, and needs no secret."""
    try:
        return load_local_settings(path)
    except ConfigError as error:
        raise BadUsage(str(error)) from error


@contextmanager
def open_database(settings: LocalSettings) -> Iterator[Database]:
    """Opens the database, and brings its schema up to date."""
    try:
        with closing(Database(settings.database)) as database:
            upgrade(database)
            database.synchronise_clock()
            with database.read() as connection:
                times.follow_servers(connection, database.clock)
            yield database
    except NewerSchema as error:
        raise BadUsage(str(error)) from error
    except StoreError as error:
        raise click.ClickException(f"the database cannot be used: {error}") from error
