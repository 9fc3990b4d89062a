"""A running bot: the web server and the workers, in one process."""

import threading
from typing import Any

from waitress import wasyncore
from waitress.server import create_server

from bot.service.dispatcher import Dispatcher
from bot.service.runtime.context import Bot
from bot.settings.schema import Settings
from bot.store.database import Database
from bot.web.app import create_app
from bot.web.webhooks import LARGEST_BODY

WEB_THREADS = 8
MOST_CONNECTIONS = 500


class Server:
    """Raises OSError or ValueError if it cannot listen there."""

    def __init__(self, settings: Settings, database: Database, host: str, port: int) -> None:
        self.bot = Bot(settings, database)
        self._dispatcher = Dispatcher(self.bot)
        self.app = create_app(self.bot, self._dispatcher.is_healthy)
        self._sockets: dict[int, Any] = {}
        self._web = create_server(
            self.app,
            self._sockets,
            host=host,
            port=port,
            threads=WEB_THREADS,
            connection_limit=MOST_CONNECTIONS,
            max_request_body_size=LARGEST_BODY + 1,
            asyncore_use_poll=True,
            ident="mxnet-bot",
        )
        listeners = [each for each in self._sockets.values() if each.accepting]
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{listeners[0].effective_port}"
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._serve, name="web", daemon=True)

    def __enter__(self) -> "Server":
        self._dispatcher.start()
        self._dispatcher.await_first_sweep()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._web.task_dispatcher.shutdown()
        self._stopping.set()
        self._thread.join()
        wasyncore.close_all(self._sockets)
        self._dispatcher.stop()
        self.bot.close()

    def _serve(self) -> None:
        """Serves until it is closed. Waitress' own `run` ends only with a signal in the main thread."""
        while not self._stopping.is_set():
            wasyncore.loop(timeout=0.5, use_poll=True, map=self._sockets, count=1)
