"""A project, its GitHub and its Jenkins, and the real bot between them, on a clock that tests move."""

import copy
import logging
from contextlib import ExitStack, contextmanager

import yaml
from sqlalchemy import select

from bot.clock import ManualClock
from bot.config.load import load_settings
from bot.sandbox.github import FakeGitHub
from bot.sandbox.jenkins import FakeJenkins
from bot.service import worker
from bot.service.dispatcher import LANES
from bot.service.runtime.context import Bot
from bot.store import schema, work
from bot.store.upgrade import upgrade
from bot.web.app import create_app
from tests import shortcut
from tests.databases import QuickDatabase

MINUTE, HOUR = 60, 3600
JOBS = {"lint": {}, "unit": {}, "gpu": {}}
# Jenkins handles every webhook 5 s late. Most stories leave that wait out, except after a change of base.
PROMPT_EVENTS = ("opened", "synchronize", "closed", "reopened", "push")


class Crash(BaseException):
    """Ends a task on the spot, as the death of its process would."""


def merged(base, changes):
    result = copy.deepcopy(base)
    for key, value in changes.items():
        both = isinstance(value, dict) and isinstance(result.get(key), dict)
        result[key] = merged(result[key], value) if both else value
    return result


class World:
    """Call `start`, then tell the story. Each verb lets the bot do all that is due before it returns."""

    def __init__(self, folder, database_url, over_sockets=False):
        self.folder, self.database_url = folder, database_url
        self.config_path = folder / "config.yaml"
        self.clock = ManualClock()
        self._stack = ExitStack()
        self.github = self._stack.enter_context(FakeGitHub(self.clock))
        self.jenkins = self._stack.enter_context(FakeJenkins(self.github, prefix="/jenkins"))
        if not over_sockets:
            self._stack.enter_context(shortcut.without_sockets(self.github, self.jenkins))
            self._stack.enter_context(shortcut.without_threads())
        self.jenkins.prompt_events = set(PROMPT_EVENTS)
        self.repo = self.github.add_repository("org/project")
        self.github.grant(self.repo, "committer", "write")
        self.webhooks = self.callbacks = True  # whether they arrive
        self.bot = None
        self.hurried = False  # whether a long wait may leave out some of its idle rounds

    def start(self, jobs=None, *, script=None, build_on_push=False, repository=None, **config):
        """`jobs` maps names to job files; `repository` and `config` are merged into config.yaml."""
        (self.folder / "jobs").mkdir(exist_ok=True)
        for name, job in (jobs or JOBS).items():
            self._write_job(name, job, script, build_on_push)
        self.github.take_deliveries()
        self.clock.now += 2
        github, jenkins = self.github, self.jenkins
        self.config = {
            "database": self.database_url,
            "github": {"api_url": github.url, "token": github.token, "webhook_secret": github.webhook_secret},
            "jenkins": {
                "url": jenkins.url,
                "user": jenkins.user,
                "token": jenkins.token,
                "callback_secret": jenkins.callback_secret,
            },
            "repositories": {"org/project": {"jobs": "jobs", "start": "comment", **(repository or {})}},
        }
        return self.restart(**config)

    def restart(self, **config):
        """A new process on the same database."""
        self._stop_bot()
        self.config = merged(self.config, config)
        self.config_path.write_text(yaml.safe_dump(self.config))
        self.settings = load_settings(self.config_path, {})
        self.database = QuickDatabase(self.settings.database, self.clock)
        upgrade(self.database)
        self.bot = Bot(self.settings, self.database)
        self.client = create_app(self.bot, lambda: True).test_client()
        worker.install(self.bot)
        self.settle()
        return self

    def edit_jobs(self, **changes):
        """Writes these job files anew, removes those given as None, and restarts."""
        for name, job in changes.items():
            if job is None:
                (self.folder / "jobs" / f"{name}.yaml").unlink()
            else:
                self._write_job(name, job)
        return self.restart()

    def _write_job(self, name, job, script=None, build_on_push=False):
        job = {"pipeline": f"ci/{name}", **job}
        (self.folder / "jobs" / f"{name}.yaml").write_text(yaml.safe_dump(job))
        if not self.jenkins.find(job["pipeline"]):
            self.jenkins.add_multibranch(
                job["pipeline"], self.repo, copy.copy(script), build_on_push=build_on_push
            )

    def close(self):
        self._stop_bot()
        self._stack.close()

    def _stop_bot(self):
        if self.bot:
            self.bot.close()
            self.database.close()

    # The bot's time

    def deliver(self, delivery):
        route = "github" if "X-GitHub-Event" in delivery.headers else "jenkins"
        self.clock.now += 0.001
        return self.client.post(
            f"/webhooks/{route}", data=delivery.body, headers=delivery.headers
        ).status_code

    def deliver_all(self):
        for server, arrives in ((self.github, self.webhooks), (self.jenkins, self.callbacks)):
            for delivery in server.take_deliveries():
                assert not arrives or self.deliver(delivery) == 200

    def claim(self):
        """The most urgent piece of work that is due, if any."""
        with self.database.read() as connection:
            ready = work.ready_times(connection)
        for lane in LANES:
            if any(ready.get((kind, lane.priority), float("inf")) <= self.clock.now for kind in lane.kinds):
                with self.database.write() as connection:
                    return work.claim(connection, lane.kinds, lane.priority, 1, self.clock.now)[0]
        return None

    def settle(self):
        for _ in range(5000):
            self.deliver_all()
            if (lease := self.claim()) is None:
                return
            self.clock.now += 0.001
            worker.perform(self.bot, lease)
        raise AssertionError("the bot never comes to rest")

    def wait(self, seconds):
        """The clock jumps from each thing that is due, in the bot or the sandbox, to the next."""
        start = self.clock.now
        end = start + seconds
        self.settle()
        stride = 0
        while self.clock.now < end:
            self.clock.now = max(min(self.clock.now + stride, end), self.next_due(end))
            before = self._eventful_requests()
            self.settle()
            if self.hurried:
                is_idle = self._eventful_requests() == before
                stride = self._stride(self.clock.now - start, seconds, is_idle)

    def _stride(self, waited, seconds, is_idle):
        """Returns the least that the clock moves next, in a hurried wait of so many seconds."""
        if not is_idle:
            return min(waited / 4, seconds / 10)
        if self.jenkins.builds(live=True):  # the watchdog times a build by how often it has looked
            return max(min(waited / 4, seconds / 10), self.settings.watchdog.interval)
        return max(min(2 * waited, seconds / 3), self.settings.watchdog.interval)

    def next_due(self, latest):
        """Returns when the bot or the sandbox next has something to do."""
        with self.database.read() as connection:
            return min([*work.ready_times(connection).values(), self.github.timeline.next_event(), latest])

    def writes(self):
        """Counts the requests that would change something on GitHub or Jenkins."""
        return sum(each.method != "GET" for each in (*self.github.requests, *self.jenkins.requests))

    def _eventful_requests(self):
        """Counts the requests to GitHub and Jenkins that were writes, or met trouble."""
        requests = (*self.github.requests, *self.jenkins.requests)
        return sum(each.method != "GET" or each.status not in (200, 304, 404) for each in requests)

    @contextmanager
    def crashing(self, module, name):
        """The bot dies when it next calls this function, and is started again after the block."""
        original, calls = getattr(module, name), []

        def die(*arguments, **options):
            calls.append(name)
            raise Crash

        setattr(module, name, die)
        try:
            yield
        except Crash:
            pass
        finally:
            setattr(module, name, original)
        assert calls, f"{name} was never called"
        self.clock.now += work.LEASE_SECONDS
        self.restart()

    # What people do

    def open_pull(self, author="author", **options):
        pull = self.github.open_pull(self.repo, author, **options)
        self.settle()
        return pull

    def say(self, pull, text, by="author"):
        """`text` follows the mention."""
        comment = self.github.comment(pull, by, f"@mxnet-bot {text}")
        self.settle()
        return comment

    def decide(self, pull, text, by="committer"):
        """A decision counts only from a later second than the push that it covers."""
        self.wait(1)
        return self.say(pull, text, by)

    def push(self, pull, files=None, **options):
        head = self.github.push(pull, files, **options)
        self.settle()
        return head

    def finish(self, pull, job, result="SUCCESS", **details):
        """Ends the job's newest build, and waits until a poll has seen it."""
        build = self.build(pull, job)
        self.jenkins.finish(build, result, **details)
        self.wait(self.settings.watchdog.interval + 1)
        return build

    # What people see

    def path(self, pull, job):
        return f"ci/{job}/PR-{pull.number}"

    def builds(self, pull, job, live=False):
        return self.jenkins.builds(self.path(pull, job), live=live)

    def build(self, pull, job):
        return self.jenkins.last_build(self.path(pull, job))

    def running(self, pull):
        """The jobs with a live build, once for each."""
        builds = self.jenkins.builds(live=True)
        return sorted(build.job.parent.name for build in builds if build.job.name == f"PR-{pull.number}")

    def status(self, pull, job, sha=None):
        context = job if job == "dependencies" else f"ci/jenkins/ci/{job}"
        return self.github.statuses(pull, sha).get(context)

    def states(self, pull, sha=None):
        """Of the jobs that have a status."""
        statuses = self.github.statuses(pull, sha).items()
        return {name.rpartition("/")[2]: status.state for name, status in statuses if name != "dependencies"}

    def comments(self, pull, kind):
        """The bot's comments with this marker: reply, summary, (dependencies) or landed."""
        return [each for each in self.github.comments(pull, "ci-bot") if f"mxnet-bot:{kind}" in each.body]

    def replies(self, pull):
        return [comment.body for comment in self.comments(pull, "reply")]

    def summary(self, pull):
        (comment,) = self.comments(pull, "summary")
        return comment

    def triggers(self):
        posts = (request.path for request in self.jenkins.requests if request.method == "POST")
        return [path for path in posts if path.endswith(("/build", "/buildWithParameters"))]

    def github_writes(self):
        return [request for request in self.github.requests if request.method != "GET"]

    def rows(self, table):
        with self.database.read() as connection:
            columns = schema.metadata.tables[table]
            return connection.execute(select(columns).order_by(*columns.primary_key)).all()


class UnexpectedErrors(logging.Handler):
    """A task survives any exception, so a test would not see one otherwise."""

    def __init__(self):
        super().__init__()
        self.seen = []

    def emit(self, record):
        if record.exc_info:
            self.seen.append(self.format(record))
