"""Claiming due work and running it on threads. Each lane has its own, so no backlog delays a command."""

import logging
import threading
import time
import uuid
from contextlib import suppress
from typing import NamedTuple

from sqlalchemy import Connection

from bot.github.rate_limits import BackOff
from bot.service import worker
from bot.service.checks.listing import CHECKS
from bot.service.runtime.clock_check import correct_clock
from bot.service.runtime.context import Bot
from bot.store import notes, times, work
from bot.store.database import StoreError
from bot.store.work import Kind, Lease, LeaseLost, Priority

POLL_SECONDS = 0.5  # how soon another process's work is seen on SQLite
HEARTBEAT_SECONDS = 5
START_SECONDS = 20  # busy replicas can keep a newcomer from the locks for a while
STOP_SECONDS = 8
FIRST_SWEEP_SECONDS = 5  # well within the time that GitHub gives a webhook


class Lane(NamedTuple):
    """Kinds of work of one priority, and the number of threads that they have to themselves."""

    kinds: tuple[Kind, ...]
    priority: Priority
    workers: int


COMMANDS = Lane(("pull",), Priority.COMMAND, 8)
LANES = (
    COMMANDS,
    Lane(("pull", "discover"), Priority.EVENT, 6),
    Lane(("pull",), Priority.BACKGROUND, 6),
    Lane(("sweep",), Priority.BACKGROUND, 2),
    Lane(("discover", "monitor", "quarantine", "freeze"), Priority.BACKGROUND, 2),
    Lane(("alert",), Priority.BACKGROUND, 1),  # one, so that they arrive in order
    Lane(("diagnose", "inspect"), Priority.BACKGROUND, 2),
    Lane(("base", "agents"), Priority.BACKGROUND, 2),
    Lane(("blame", "flakes"), Priority.BACKGROUND, 1),
    Lane(("breakages",), Priority.BACKGROUND, 1),
    Lane(("branch", *(check.name for check in CHECKS if not check.is_slow)), Priority.BACKGROUND, 4),
    Lane(("upkeep", *(check.name for check in CHECKS if check.is_slow)), Priority.BACKGROUND, 3),
)

log = logging.getLogger(__name__)


class Dispatcher:
    """Runs a server's share of the work, and keeps its leases alive."""

    def __init__(self, bot: Bot) -> None:
        self._bot = bot
        self._database = bot.database
        self._name = notes.SERVER + uuid.uuid4().hex
        self._running: dict[Lease, tuple[Lane, threading.Thread]] = {}
        self._stopping = threading.Event()
        self._stopped = threading.Event()
        self._can_store = True
        self._swept = {name: threading.Event() for name in bot.settings.repositories}
        self._threads = [
            threading.Thread(target=job, name=job.__name__, daemon=True) for job in (self._run, self._beat)
        ]

    def start(self) -> None:
        """Registers the server in the database, retrying while that is busy, and starts its threads."""
        alone = self._database.join_servers()
        deadline = time.monotonic() + START_SECONDS
        while True:
            try:
                self._join(alone)
                break
            except StoreError as error:
                if time.monotonic() > deadline:
                    raise
                log.warning("The database cannot be used: %s; will try again", error)
                time.sleep(1)
                self._database.is_jammed = False  # it can afford the full wait for a lock
        for thread in self._threads:
            thread.start()
        threading.Thread(target=self._database.listen, args=(self._stopping,), daemon=True).start()

    def await_first_sweep(self) -> None:
        """Waits briefly for each new repository's first sweep, since all before it counts as old."""
        deadline = time.monotonic() + FIRST_SWEEP_SECONDS
        for project in self._bot.projects():
            if not project.installation.surveyed:
                self._swept[project.config.name].wait(max(0, deadline - time.monotonic()))

    def is_healthy(self) -> bool:
        """Whether its threads are alive, and its last heartbeat could be stored."""
        return all(thread.is_alive() for thread in self._threads) and self._can_store

    def stop(self) -> None:
        """Stops claiming work, gives running tasks a moment to end, and unregisters the server."""
        self._stopping.set()
        self._database.work_arrived.set()
        self._threads[0].join()
        began = time.monotonic()
        for lease, (_, thread) in self._running.copy().items():
            patience = STOP_SECONDS if lease.key.kind in ("pull", "alert") else 1
            thread.join(max(0, began + patience - time.monotonic()))
        self._stopped.set()
        self._threads[1].join()
        with suppress(StoreError), self._database.write() as connection:
            notes.erase(connection, self._name)

    def _join(self, alone: bool) -> None:
        """Registers this server and its configuration. A server that is alone first frees all old leases."""
        correct_clock(self._bot)
        if alone:
            with self._database.write() as connection:
                work.expire_leases(connection)
        worker.install(self._bot)
        self._heartbeat()

    def _run(self) -> None:
        """Dispatches due work until the server stops."""
        while not self._stopping.is_set():
            self._database.work_arrived.clear()
            try:
                pause = self._dispatch()
            except StoreError as error:
                log.warning("The database cannot be used: %s", error)
                self._stopping.wait(1)
            else:
                if not self._room(COMMANDS):
                    self._stopping.wait(0.02)  # in a burst, looking after each delivery would slow the intake
                self._database.work_arrived.wait(pause)

    def _dispatch(self) -> float:
        """Starts the work that is due, and returns how long to wait before looking again."""
        with self._database.read() as connection:
            ready = work.ready_times(connection)
        now = self._bot.now()
        pause = POLL_SECONDS
        for lane in LANES:
            at = min(ready.get((kind, lane.priority), now + pause) for kind in lane.kinds)
            if at > now:
                pause = min(pause, at - now)
            elif (room := self._room(lane)) > 0:
                with self._database.write() as connection:
                    leases = work.claim(connection, lane.kinds, lane.priority, room, self._bot.now())
                for lease in leases:
                    thread = threading.Thread(target=self._work, args=(lease,), daemon=True)
                    self._running[lease] = lane, thread
                    thread.start()
        return pause

    def _room(self, lane: Lane) -> int:
        """Returns how many of the lane's threads are free."""
        return lane.workers - sum(running is lane for running, _ in self._running.copy().values())

    def _work(self, lease: Lease) -> None:
        """Performs one leased task, and then frees its place in the lane."""
        try:
            worker.perform(self._bot, lease)
        finally:
            del self._running[lease]
            if lease.key.kind == "sweep" and lease.key.subject in self._swept:
                self._swept[lease.key.subject].set()
            self._database.work_arrived.set()

    def _beat(self) -> None:
        """Sends heartbeats until the server has stopped."""
        while not self._stopped.wait(HEARTBEAT_SECONDS if self._can_store else 1):
            try:
                self._heartbeat()
                self._can_store = True
            except StoreError:
                self._can_store = False

    def _heartbeat(self) -> None:
        """Renews the leases, records that this server runs, and shares its time and GitHub's back-offs."""
        self._database.synchronise_clock()
        # Each in its own transaction: one that locked them all would queue every replica behind any save.
        for lease in self._running.copy():
            if lease.until - self._bot.now() <= work.LEASE_SECONDS - HEARTBEAT_SECONDS / 2:
                with suppress(LeaseLost), self._database.write() as connection:
                    work.renew_lease(connection, lease, self._bot.now())
        with self._database.write() as connection:
            times.share(connection, self._database.clock)
            now = self._bot.now()
            notes.write(connection, self._name, True, now + 3 * HEARTBEAT_SECONDS)
            share_back_offs(self._bot, connection)


def share_back_offs(bot: Bot, connection: Connection) -> None:
    """Adopts the rate limits that other replicas have met, and stores those that this one has."""
    stored = notes.read(connection, notes.GITHUB_BACK_OFFS) or {}
    shared = {quota: BackOff(*times) for quota, times in stored.items()}
    in_force = bot.github.rate_limits.merge(shared)
    if in_force and in_force != shared:
        expires_at = max(back_off.writes_until for back_off in in_force.values())
        notes.write(connection, notes.GITHUB_BACK_OFFS, in_force, expires_at)
