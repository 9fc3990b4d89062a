"""`mxnet-bot serve`."""

import logging
import signal
import threading
from pathlib import Path

import click

from bot.cli.options import config_option, open_database, settings_from
from bot.service.runtime import server_log
from bot.web.server import Server

log = logging.getLogger(__name__)


@click.command()
@config_option
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8080, show_default=True)
def serve(config_path: Path, host: str, port: int) -> None:
    """Run the webhook server and its workers."""
    stop = threading.Event()
    for name in (signal.SIGTERM, signal.SIGINT):
        signal.signal(name, lambda *_: stop.set())
    settings = settings_from(config_path)
    server_log.configure(settings)
    with open_database(settings) as database:
        try:
            server = Server(settings, database, host, port)
        except (OSError, ValueError) as error:
            advice = "choose another address with --host or --port"
            raise click.ClickException(f"cannot listen on {host}:{port}: {error}; {advice}") from error
        with server:
            log.info("Listening on %s", server.url)
            while not stop.wait(1):  # a signal that reaches another thread does not end a wait
                pass
            log.info("Stopping")
