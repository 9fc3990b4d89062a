"""Stand-ins for GitHub, Jenkins and a chat, and the real server between them, all on loopback."""

import socket
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from http import HTTPStatus
from pathlib import Path
from typing import Self

import yaml
from flask import Flask

from bot.config.load import load_settings
from bot.core.blame.flakes import is_known_flaky
from bot.demo.chat import Chat
from bot.sandbox.deliveries import Delivery
from bot.sandbox.github import Comment, FakeGitHub, Pull, Repository, Status
from bot.sandbox.github.git import Changes
from bot.sandbox.jenkins import Build, FakeJenkins, Script
from bot.store import breakages, failures
from bot.store.database import Database
from bot.store.upgrade import upgrade
from bot.web.server import Server

Options = Mapping[str, object]

ADMIN = "admin"
# Where links to the stand-ins lead. They have no pages for people, so the playground serves those.
GITHUB_PAGES = "/github"
JENKINS_PAGES = "/jenkins"
# Seconds, where a real project has minutes.
WATCHDOG = {"interval": "1s", "start_within": "3s", "silent_for": "3s"}
DAY = 86400
OLDEST_DAYS = 30


class Stage:
    """Runs the stand-ins and, once it is opened, the bot. By default the database is temporary.

    Repositories, mirrors and extensions are added before it is opened.
    """

    def __init__(self, port: int = 0, database: str | None = None) -> None:
        self._port = port
        self._database_url = database
        self._stack = ExitStack()
        self._closed = threading.Event()
        self._seconds_back = 0.0
        self._repositories: dict[str, Options] = {}
        self.mirrors: dict[str, str] = {}
        self.extensions: list[Callable[[Flask], None]] = []  # each adds pages to the bot's server

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            temporary = tempfile.TemporaryDirectory(prefix="mxnet-bot-demo-", ignore_cleanup_errors=True)
            self.folder = Path(stack.enter_context(temporary))
            self.config_path = self.folder / "config.yaml"
            self.github = stack.enter_context(FakeGitHub(self._now, login="mxnet-bot"))
            self.jenkins = stack.enter_context(FakeJenkins(self.github, event_delay=0))
            self.chat = stack.enter_context(Chat(self.github.timeline))
            self._port = self._port or _free_port()  # the configuration has to name it
            self.url = f"http://127.0.0.1:{self._port}"
            self.github.shapes.web = self.url + GITHUB_PAGES
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._stack.close()

    def add_repository(
        self,
        name: str,
        jobs: Mapping[str, Options],
        script: Script,
        files: Changes | None = None,
        **settings: object,
    ) -> Repository:
        """Creates example/NAME on GitHub and its pipelines NAME/JOB in Jenkins, and configures the bot."""
        with self.days_ago(OLDEST_DAYS):
            repository = self.github.add_repository(f"example/{name}", files=files)
        self.github.grant(repository, "committer")
        (self.folder / name).mkdir()
        for job, options in jobs.items():
            pipeline = f"{name}/{job}"
            self.jenkins.add_multibranch(pipeline, repository, script)
            (self.folder / f"{pipeline}.yaml").write_text(yaml.safe_dump({"pipeline": pipeline, **options}))
        self._repositories[repository.full_name] = {"jobs": name, "quote_logs": True, **settings}
        return repository

    @contextmanager
    def days_ago(self, days: float) -> Iterator[None]:
        """Sets the stand-ins' clock back, so that what is done meanwhile becomes their history.

        Builds that are started meanwhile have ended afterwards. No webhook or callback tells of any of it.
        """
        with self.github.lock:
            self.github.advance()
            self.github.send_webhooks = False
            self.jenkins.send_callbacks = False
            self._seconds_back = days * DAY
            try:
                yield
            finally:
                self._seconds_back = 0
                self.github.advance()
                self.github.send_webhooks = True
                self.jenkins.send_callbacks = True

    def open(self) -> None:
        """Starts the bot. Raises OSError if it cannot listen."""
        self.config_path.write_text(yaml.safe_dump(self._configuration()))
        settings = load_settings(self.config_path, {})
        self._database = self._stack.enter_context(closing(Database(settings.database)))
        upgrade(self._database)
        server = Server(settings, self._database, "127.0.0.1", self._port)
        for extend in self.extensions:
            extend(server.app)
        self._stack.enter_context(server)
        threading.Thread(target=self._deliver, daemon=True).start()

    def is_job(self, repository: Repository, name: str) -> bool:
        """Whether the status of this name is a job's, and not a check's."""
        return self.jenkins.find(f"{repository.name}/{name}") is not None

    def is_routine(self, repository: Repository, status: Status) -> bool:
        """Whether the status says no more than its state does."""
        if self.is_job(repository, short_name(status)):
            return status.description in ("Queued", "Running", "Failed")
        return status.state == "pending"

    def follows_master(self, repository: Repository) -> bool:
        """Whether the bot has read master's history. It tells no culprit of a breakage from before that."""
        with self._database.read() as connection:
            return breakages.load(connection, repository.id, "master") is not None

    def knows_as_flaky(self, repository: Repository, test: str) -> bool:
        """Whether the bot has learnt that this test is flaky."""
        with self._database.read() as connection:
            found = failures.of_tests(connection, repository.id, [test], 0)
        return is_known_flaky(found.get(test, ()))

    def comment(self, pull: Pull, login: str, text: str) -> Comment:
        """Posts a comment in a later second than the last push or comment, which a decision must follow."""
        with self.github.lock:
            pushed_at = pull.repository.git.commits[pull.head].time
            latest = max([pushed_at, *(comment.updated_at for comment in pull.comments)])
        time.sleep(max(0, int(latest) + 1 - time.time()))
        return self.github.comment(pull, login, text)

    def _now(self) -> float:
        return time.time() - self._seconds_back

    def _configuration(self) -> dict[str, object]:
        github = self.github
        jenkins = self.jenkins
        configuration: dict[str, object] = {
            "github": {
                "api_url": github.url,
                "token": github.token,
                "webhook_secret": github.webhook_secret,
                "writes_per_minute": 300,
            },
            "jenkins": {
                "url": jenkins.url,
                "public_url": self.url + JENKINS_PAGES,
                "user": jenkins.user,
                "token": jenkins.token,
                "callback_secret": jenkins.callback_secret,
            },
            "repositories": self._repositories,
            "watchdog": WATCHDOG,
            "dependencies": {"mirrors": self.mirrors},
            "alerts": {"webhook_url": self.chat.url},
            "dashboard": {"public": True},
            "caps": dict.fromkeys(("replies", "replies_per_pull", "commands_per_pull"), 1000),
        }
        if self._database_url:
            configuration["database"] = self._database_url
        return configuration

    def _deliver(self) -> None:
        """Sends the stand-ins' webhooks and callbacks to the bot, until the stage is closed."""
        while not self._closed.wait(0.02):
            for route, sender in (("github", self.github), ("jenkins", self.jenkins)):
                sender.requests.clear()  # nothing here reads the log, and --serve can run for days
                for delivery in sender.take_deliveries():
                    self._send(delivery, f"{self.url}/webhooks/{route}")

    def _send(self, delivery: Delivery, url: str) -> None:
        """Sends a webhook or callback, and does so again while the bot is too busy to take it."""
        while not self._closed.is_set():
            with suppress(OSError):
                if delivery.post(url) != HTTPStatus.SERVICE_UNAVAILABLE:
                    return
            self._closed.wait(1)


def job_of(build: Build) -> str:
    """Returns the name that the bot has for the build's job."""
    return build.job.lineage[-2]


def short_name(status: Status) -> str:
    """Returns the name of the job or check that the status is of."""
    return status.context.rpartition("/")[2]


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])
