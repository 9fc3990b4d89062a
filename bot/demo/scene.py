"""One pull request's chapter: what people do, and what the sandbox then shows the bot to have done."""

import threading
import time
from collections.abc import Callable

from bot.demo.stage import Stage, job_of
from bot.sandbox.github import Pull
from bot.sandbox.jenkins import Build

PATIENCE_SECONDS = 120  # for each step, most of which take a second on an idle machine


class DidNotHappen(Exception):
    pass


class Scene:
    def __init__(self, stage: Stage, pull: Pull, tell: Callable[[str, str], None]) -> None:
        self.stage = stage
        self.pull = pull
        self.tell = tell
        self.called_off = threading.Event()
        self._first_head = pull.head
        self._told: set[object] = set()

    def comment(self, login: str, text: str) -> None:
        self.tell(login, text)
        self.stage.comment(self.pull, login, text)

    def until(self, what: str, happened: Callable[[], object]) -> None:
        """Tells what goes on until this has happened, or raises `DidNotHappen`."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            with self.stage.github.lock:
                done = happened()
                self.report()
            if done:
                return
            if self.called_off.wait(0.1) or time.monotonic() > deadline:
                raise DidNotHappen(what)

    def builds(self, job: str = "") -> list[Build]:
        of_repository = self.stage.jenkins.builds(self.pull.repository.name)
        ours = (build for build in of_repository if build.job.pull is self.pull)
        return [build for build in ours if job in ("", job_of(build))]

    def shows(self, job: str, state: str, text: str = "") -> bool:
        return any(
            context.endswith(job) and status.state == state and text in (status.description or "")
            for context, status in self.stage.github.statuses(self.pull).items()
        )

    def bot_comment(self, text: str) -> str:
        comments = self.stage.github.comments(self.pull, "mxnet-bot")
        return next((comment.body for comment in comments if text in comment.body), "")

    def quote(self, text: str, first: str, last: str) -> None:
        """Waits for a comment of the bot that holds `text`, and shows it from `first` to before `last`."""
        self.until(f"a comment that says '{text}'", lambda: self.bot_comment(text))
        passage = first + self.bot_comment(text).partition(first)[2].partition(last)[0]
        for line in filter(None, passage.splitlines()):
            self.tell("bot", f"| {line}")

    def report(self) -> None:
        """Tells, in order, of the builds and statuses that are new since the last time."""
        news: list[tuple[float, object, str, str]] = []
        for build in self.builds():
            name = f"{job_of(build)} #{build.number}"
            news.append((build.started_at, (build, "start"), "Jenkins", f"{name} starts"))
            if build.ended_at is not None:
                news.append((build.ended_at, (build, "end"), "Jenkins", f"{name} ends: {build.result}"))
        for status in self.pull.repository.statuses.get(self.pull.head, ()):
            line = f"{status.context.rpartition('/')[2]} is {status.state}: {status.description}"
            routine = status.description == "No dependency changes" and self.pull.head == self._first_head
            if not routine and status.description not in ("Queued", "Running"):
                news.append((status.created_at, status.id, "bot", line))
        for _, key, speaker, line in sorted(news, key=lambda each: each[0]):
            if key not in self._told:
                self._told.add(key)
                self.tell(speaker, line)
