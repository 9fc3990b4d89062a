"""Saving a turn under its lease, with everything that follows from what is saved."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from sqlalchemy import Connection

from bot.core.track import siblings
from bot.core.turn import Turn
from bot.model.orders import Event, JobRow
from bot.service.runtime.context import Bot
from bot.store import freezes, incidents, pulls, turns, work
from bot.store.turns import Stored
from bot.store.work import Key, Lease, LeaseLost, Priority

log = logging.getLogger(__name__)


class LeasedTurn:
    """A turn together with the lease and the stored rows that are needed to save it."""

    def __init__(self, bot: Bot, lease: Lease, stored: Stored, turn: Turn) -> None:
        self.bot = bot
        self.lease = lease
        self.stored = stored
        self.turn = turn
        self._open_head = _open_head(turn)
        self._was_judged = turn.memory.is_judged
        self._had_shared_statuses = turn.memory.has_shared_statuses

    def require_lease(self) -> None:
        """Raises `LeaseLost` if the lease has run out, so that a frozen process sends no stale write."""
        if self.bot.now() >= self.lease.until:
            raise LeaseLost

    def meet_siblings(self) -> None:
        """Loads the other open pull requests that share its head into the turn's records."""
        if self.turn.memory.pull is not None:
            with self.bot.database.read() as connection:
                others, reported = turns.others_on(connection, self.stored, self.turn.memory)
            self.turn.records = replace(self.turn.records, siblings=others, reported_by_others=reported)

    def read_base(self) -> None:
        """Loads what is broken on the base branch into the turn's records, if the turn has a use for it.

        It comes after the look, which may have shown another base.
        """
        turn = self.turn
        pull = turn.memory.pull
        if pull is None or not pull.is_open:
            return
        jobs = turn.memory.jobs.values()
        has_commanded_run = any(
            job.wanted or any(each.origin == "command" for each in job.live) for job in jobs
        )
        if turn.repository.freeze_on_broken_base or has_commanded_run:
            with self.bot.database.read() as connection:
                base = freezes.broken_base(connection, self.stored.project.id, pull.base)
            turn.records = replace(turn.records, broken_base=base)

    @contextmanager
    def saving(self, rows: Mapping[str, JobRow] | None = None) -> Iterator[Connection]:
        """Renews the lease, yields the transaction, and then saves. Wakes siblings and queues alerts."""
        turn = self.turn
        stored = self.stored
        with self.bot.database.write() as connection:
            # A pass wakes tasks that in their turn wake pull requests. And of two pull requests that
            # come to one head, the second must wait until it can see the first.
            if turn.out.ended or self._open_head != _open_head(turn):
                work.lock_several(connection)
            self._wake_siblings(connection, rows)
            work.renew_lease(connection, self.lease, self.bot.now())
            yield connection
            events = turn.out.events
            turns.save(connection, stored, turn)
            if rows is not None:
                turns.save_rows(connection, stored, rows, turn.pull.head)
            self._raise_alarms(connection, events)
        for event in events:
            log.info(event.text, extra={"details": {"kind": event.kind, "job": event.job, "by": event.actor}})

    def save(self, rows: Mapping[str, JobRow] | None = None) -> None:
        """Saves the turn and any rows given, renews the lease, wakes siblings and queues alerts."""
        with self.saving(rows):
            pass

    def _wake_siblings(self, connection: Connection, rows: Mapping[str, JobRow] | None) -> None:
        """Wakes the pull requests that share or shared its head, if this save changes their statuses.

        One that is new on a shared head is woken too, since the others could not find it during its turn.
        """
        pull = self.turn.memory.pull
        project = self.stored.project
        if pull is None:
            return
        open_head = _open_head(self.turn)
        heads = {self._open_head} - {open_head, ""}
        has_arrived = self._open_head != open_head
        if rows is not None:
            known = (self._open_head, self.stored.rows, self.stored.looked_head)
            is_news = known != (open_head, rows, pull.head)
            is_news |= self._was_judged != self.turn.memory.is_judged
            is_news |= self._had_shared_statuses != self.turn.memory.has_shared_statuses
            is_news |= any(not sibling.is_judged for sibling in siblings.awaited(self.turn))
            heads |= {open_head} if is_news and open_head else set()
            self._open_head = open_head
        numbers = {number for head in heads for number in pulls.with_head(connection, project.id, head)}
        numbers.discard(pull.number)
        if numbers and has_arrived and open_head in heads:
            numbers.add(pull.number)
        keys = [Key("pull", project.id, number) for number in sorted(numbers)]
        work.wake_all(connection, keys, self.bot.now(), Priority.EVENT)

    def _raise_alarms(self, connection: Connection, events: list[Event]) -> None:
        """Turns the events that operators must hear of into alerts, and many stalls into an incident."""
        now = self.bot.now()
        name = f"{self.stored.project.full_name}#{self.stored.number}"
        if branch := self.stored.records.queue_branch:
            name += f" ({branch})"
        for event in events:
            if event.kind in ("unstoppable", "alert"):
                incidents.alert(connection, f"{name} {event.job}: {event.text}", now, self.stored.project.id)
        if any(event.kind == "stall" for event in events) and self.bot.is_mass_stall(connection):
            text = "many builds have stalled or vanished together, so automatic re-runs are paused"
            incidents.begin(connection, incidents.MASS_STALL, text, now)


def _open_head(turn: Turn) -> str:
    """Returns the pull request's head as the turn knows it, or "" if it is not known to be open."""
    pull = turn.memory.pull
    return pull.head if pull and pull.is_open else ""
