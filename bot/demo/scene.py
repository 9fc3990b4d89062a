"""One pull request's chapter: what people do, and what the sandbox then shows the bot to have done."""

import threading
import time
from collections.abc import Callable
from typing import TypeVar

from bot.demo.markup import as_lines
from bot.demo.stage import Stage, job_of, short_name
from bot.sandbox.github import Pull, Status
from bot.sandbox.jenkins import Build

PATIENCE_SECONDS = 120  # for each step, most of which take a second on an idle machine

Found = TypeVar("Found")


class DidNotHappen(Exception):
    """The bot did not do in time what the story expects."""


class Scene:
    """Watches one pull request. `tell` is given the speaker and the text of each line."""

    def __init__(self, stage: Stage, pull: Pull, tell: Callable[[str, str], None]) -> None:
        self.stage = stage
        self.pull = pull
        self.tell = tell
        self.called_off = threading.Event()
        self._first_head = pull.head
        self._told: set[object] = set()

    def comment(self, login: str, text: str) -> None:
        """Posts a comment, and tells of it."""
        self.tell(login, text)
        self.stage.comment(self.pull, login, text)

    def until(self, what: str, happened: Callable[[], Found]) -> Found:
        """Tells what goes on until this has happened, or raises `DidNotHappen`."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            with self.stage.github.lock:
                done = happened()
                self.report()
            if done:
                return done
            if self.called_off.wait(0.1) or time.monotonic() > deadline:
                raise DidNotHappen(f"waited in vain for {what}")

    def builds(self, job: str = "") -> list[Build]:
        """Returns the pull request's builds of this job, or of all."""
        of_repository = self.stage.jenkins.builds(self.pull.repository.name)
        ours = (build for build in of_repository if build.job.pull is self.pull)
        return [build for build in ours if job in ("", job_of(build))]

    def shows(self, job: str, state: str, text: str = "") -> bool:
        """Whether the job's status has this state, and this text in its description."""
        return any(
            context.endswith(job) and status.state == state and text in (status.description or "")
            for context, status in self.stage.github.statuses(self.pull).items()
        )

    def quote(self, first: str, last: str = "<details>", on: Pull | None = None) -> None:
        """Waits for a comment of the bot that has `first`, and shows it from there to before `last`."""

        def find() -> str:
            comments = self.stage.github.comments(on or self.pull, "mxnet-bot")
            return next((comment.body for comment in comments if first in comment.body), "")

        body = self.until(f"a comment that says '{first}'", find)
        for line in as_lines(body[body.index(first) :].partition(last)[0]):
            self.tell("bot", f"| {line}")

    def alert(self, text: str) -> None:
        """Waits for an alert about this repository that has the text, and shows it."""

        def find() -> str:
            alerts = self.stage.chat.alerts_about(self.pull.repository.full_name)
            return next((alert.text for alert in alerts if text in alert.text), "")

        self.tell("alert", self.until(f"an alert that says '{text}'", find))

    def report(self) -> None:
        """Tells, in order, of the builds and statuses that are new since the last time."""
        news: list[tuple[float, object, str, str]] = []
        for build in self.builds():
            name = f"{job_of(build)} #{build.number}"
            news.append((build.started_at, (build, "start"), "Jenkins", f"{name} starts"))
            if build.ended_at is not None:
                news.append((build.ended_at, (build, "end"), "Jenkins", f"{name} ends: {build.result}"))
        for status in self.pull.repository.statuses.get(self.pull.head, ()):
            if not self._is_routine(status):
                line = f"{short_name(status)} is {status.state}: {status.description}"
                news.append((status.created_at, status.id, "bot", line))
        for _, key, speaker, line in sorted(news, key=lambda each: each[0]):
            if key not in self._told:
                self._told.add(key)
                self.tell(speaker, line)

    def _is_routine(self, status: Status) -> bool:
        """Whether the status is not worth a line. Unchanged dependencies are news only after a push."""
        if status.description == "No dependency changes":
            return self.pull.head == self._first_head
        return self.stage.is_routine(self.pull.repository, status)
