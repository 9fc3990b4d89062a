"""The harness, made unreliable. One thread draws every accident in turn, so a seed repeats exactly."""

from concurrent.futures import Executor, Future
from contextlib import contextmanager
from dataclasses import dataclass
from threading import RLock, current_thread, main_thread
from types import SimpleNamespace
from unittest.mock import patch

from requests.adapters import HTTPAdapter

from bot.jenkins import shared
from bot.service import worker
from bot.store import pulls
from tests import shortcut
from tests.world import Crash, World

MOST_TASKS_AT_ONE_TIME = 500


class Restless(Exception):
    pass


class ShuffledPool(Executor):
    """Stands in for the bot's threads: what was submitted runs in any order once a result is needed."""

    def __init__(self, random):
        self.random, self.waiting = random, []

    def submit(self, function, /, *arguments):
        future = _Deferred(self)
        self.waiting.append((future, function, arguments))
        return future

    def run_all(self):
        while self.waiting:
            future, function, arguments = self.waiting.pop(self.random.randrange(len(self.waiting)))
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(function(*arguments))
                except Exception as error:
                    future.set_exception(error)


class _Deferred(Future):
    def __init__(self, pool):
        super().__init__()
        self.pool = pool

    def result(self, timeout=None):
        self.pool.run_all()
        return super().result(0)

    def exception(self, timeout=None):
        self.pool.run_all()
        return super().exception(0)


@dataclass
class Task:
    kind: str
    number: int
    began_at: float
    read_pull: bool = False


class ChaoticWorld(World):
    def __init__(self, folder, database_url, random, crowded):
        super().__init__(folder, database_url)
        self.random, self.crowded, self.began_at = random, crowded, self.clock.now
        self.lines = []  # the story so far
        self.unreliable = 0.0  # the share of deliveries that go wrong
        self.in_transit = []
        self.traps = []  # [kinds of step, how many to let pass, what happens then]
        self.tasks, self.done = [], []  # those under way, innermost last, and those that ended
        self.around_task = lambda task: None  # called with None before each, and with the task after it
        self.at_rest = lambda until: None  # called when nothing more will happen until then
        self.rested_at = self.clock.now  # when that was last so
        self.troubled_until = 0  # the last moment at which the bot was kept from its work
        self.misdelivered_at = 0  # when a webhook was last lost or held up
        self._restarting = False
        self._stack.enter_context(
            patch.object(HTTPAdapter, "send", lambda _, request, **options: self._call(request))
        )
        # Workers that meet in mid-task share one thread here, so none may wait for another.
        self._stack.enter_context(patch.object(shared, "threading", SimpleNamespace(Lock=RLock)))
        if crowded:
            self._stack.enter_context(patch.object(pulls, "longest_unchecked", return_value=None))

    def tell(self, text):
        self.lines.append((self.github.timeline.now(), "  " * len(self.tasks) + text))

    def note_trouble(self, seconds=0):
        self.troubled_until = max(self.troubled_until, self.clock.now + seconds)

    def calm(self):
        self.unreliable, self.traps = 0, []
        self.github.clear_faults()
        self.jenkins.clear_faults()

    # Steps: where the bot can die, and where the world can move under it

    def delay(self, seconds):
        """What GitHub has just announced."""
        for delivery in self.github.take_deliveries():
            self.in_transit.append((self.clock.now + seconds, delivery))
        self.tell(f"(its webhooks come {seconds} s late)")

    def trap(self, kinds, after, event):
        self.traps.append([kinds, after, event])

    @contextmanager
    def undisturbed(self):
        """For what an operator's own process does to the database."""
        traps, self.traps = self.traps, []
        yield
        self.traps = traps

    def _step(self, kind):
        if current_thread() is not main_thread():
            return  # the commit of a delivery, where dying is the same as losing the delivery
        for trap in [trap for trap in self.traps if self.tasks and kind in trap[0]]:
            trap[1] -= 1
            if trap[1] == -1:
                self.traps = [other for other in self.traps if other is not trap]
                trap[2](kind)

    def _call(self, request):
        kind = "read" if request.method == "GET" else "write"
        self._step(f"before a {kind}")
        response = None
        try:
            response = shortcut.exchange((self.github, self.jenkins), request)
        finally:
            if response is None or response.status_code in (403, 429) or response.status_code >= 500:
                self.note_trouble()
        if request.url.endswith(f"/pulls/{self.tasks[-1].number}") and response.status_code in (200, 304):
            self.tasks[-1].read_pull = True
        if self.tasks[-1].kind == "pull" or kind == "write" or self.random.random() < 0.2:
            self._step(f"after a {kind}")
        return response

    def restart(self, **config):
        self._restarting = True
        super().restart(**config)
        self._restarting = False
        write = self.database.write

        @contextmanager
        def interruptible_write():
            with write() as connection:
                yield connection
                self._step("before a commit")
            self._step("after a commit")

        self.database.write = interruptible_write
        self.bot.pool = lambda priority: ShuffledPool(self.random)
        self.settle()
        return self

    # The bot's time

    def deliver_all(self):
        now = self.clock.now
        for delivery in (*self.github.take_deliveries(), *self.jenkins.take_deliveries()):
            fate = self.random.choice(["lost", "lost", "late", "twice"])
            fate = fate if self.random.random() < self.unreliable else ""
            if fate == "lost" and not self._can_lose(delivery):
                fate = "late"
            if fate in ("lost", "late"):
                self.misdelivered_at = now
            if fate and delivery.event in ("pull_request", "issue_comment", "pull_request_review", "push"):
                sender = delivery.payload["sender"]["login"]
                self.tell(f"({delivery.event} {delivery.payload.get('action', '')} by {sender} comes {fate})")
            late = now + self.random.choice([0.5, 5, 50, 200]) * self.random.random()
            times = {"": [now], "lost": [], "late": [late], "twice": [now, late]}[fate]
            self.in_transit += [(at, delivery) for at in times]
        due = [delivery for at, delivery in self.in_transit if at <= now]
        self.in_transit = [(at, delivery) for at, delivery in self.in_transit if at > now]
        for delivery in due:
            answer = self.deliver(delivery)
            assert answer == 200, f"{delivery.event} is answered with {answer}"

    def _can_lose(self, delivery):
        if delivery.event == "status":
            return not self.crowded  # only the look at each pull request in turn would find it
        if delivery.event == "pull_request" and delivery.payload["action"] == "dequeued":
            # Nothing else tells of a timeout, or of the end of a group whose branch stays.
            return not self.github.leaves_queue_branches and delivery.payload["reason"] != "CI_TIMEOUT"
        return True

    def work_once(self):
        self.deliver_all()
        if (lease := self.claim()) is None:
            return False
        self.clock.now += 0.002
        self.jenkins.advance()
        self.around_task(None)
        task = Task(lease.key.kind, lease.key.number, self.clock.now)
        self.tasks.append(task)
        try:
            worker.perform(self.bot, lease)
        finally:
            self.tasks.pop()
        self.done.append(task)
        self.around_task(task)
        return True

    def settle(self):
        for _ in range(MOST_TASKS_AT_ONE_TIME):
            try:
                if self._restarting or not self.work_once():
                    return
            except Crash:
                self._lie_dead()
                self.restart()
                return
        raise Restless("the bot works without a pause")

    def _lie_dead(self):
        downtime = self.random.choice([0, 1, 30, 200])
        self.clock.now += downtime
        self.note_trouble()
        missed = [*self.github.take_deliveries(), *self.jenkins.take_deliveries()]
        self.in_transit += [(0, each) for each in missed if not (downtime and self._can_lose(each))]
        self.tell(f"the bot is back after {downtime} s")

    def wait(self, seconds):
        end = self.clock.now + seconds
        self.settle()
        while self.clock.now < end:
            until = max(self.clock.now, min([self.next_due(end), *(at for at, _ in self.in_transit)]))
            self.at_rest(until)
            self.rested_at, self.clock.now = self.clock.now, until
            self.settle()
