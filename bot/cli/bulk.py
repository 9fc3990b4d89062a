"""`requeue`, `cancel` and `override` across pull requests: the preview, the question, and the hand-over."""

import sys
from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import dataclass
from typing import ClassVar

import click

from bot.cli.output import BadUsage
from bot.cli.presenting import NO_SERVER, job_as_json, print_jobs, print_report, remark, without_markdown
from bot.cli.waiting import progress, wait_until
from bot.core.messages import count
from bot.core.naming_tests import hint_for
from bot.model.commands import Command, Scope
from bot.service.admin import orders
from bot.service.admin.new_jobs import select_unbuilt
from bot.service.admin.orders import NotStored, Order, Receipt
from bot.service.admin.selection import Selection, select_jobs, tests_seen_to_fail
from bot.settings.schema import Settings
from bot.store.database import Database
from bot.store.reports import JobReport

# Pull requests to a transaction: webhooks wait while one is open.
BATCH = 50
CATCH_UP_SECONDS = 60
WAITING = "waiting"


@dataclass(frozen=True)
class Bulk(ABC):
    """An action on the selected jobs of all open pull requests."""

    verb: ClassVar[str]
    done: ClassVar[str]
    preview_rows: ClassVar[int | None] = 30

    database: Database
    settings: Settings
    selection: Selection
    as_json: bool

    @abstractmethod
    def command(self, jobs: list[JobReport]) -> Command:
        """Returns the command for the selected jobs of one pull request."""

    @abstractmethod
    def caveat(self, jobs: list[JobReport]) -> str:
        """Returns what to know before confirming, if anything."""

    def run(self, actor: str, dry_run: bool, yes: bool, wait: float) -> None:
        """Selects the jobs, shows them, asks, stores the requests, and reports what came of them."""
        jobs = self._select()
        if not self.as_json:
            self._preview(jobs, None if dry_run else self.preview_rows)
        if self.selection.tests:
            self._point_out_unknown_tests()
        can_ask = at_a_terminal() and not self.as_json
        refused = bool(jobs) and not (dry_run or yes or can_ask)
        if dry_run or refused or not jobs:
            self._report(jobs, Counter())
            if refused:
                raise BadUsage(f"nothing was {self.done}, because nobody can be asked to confirm; add --yes")
            return
        if not yes:
            click.confirm(f"{self.verb.capitalize()} {_extent(jobs)}?", abort=True)
            jobs = self._still_selected(jobs)
        outcomes = self._await_outcomes(self._store(actor, jobs), wait)
        self._report(jobs, outcomes)
        sys.exit(1 if outcomes.keys() - {*orders.SUCCESSES, WAITING} else 0)

    def _select(self) -> list[JobReport]:
        return select_jobs(self.database, self.settings, self.selection)

    def _still_selected(self, confirmed: list[JobReport]) -> list[JobReport]:
        """Returns those of the confirmed jobs that would be selected again.

        A prompt can stay open for hours, and nobody has confirmed what has been pushed or cured since.
        """
        current = set(map(self._identity, self._select()))
        jobs = [job for job in confirmed if self._identity(job) in current]
        if len(jobs) < len(confirmed):
            remark(f"Left out {count(len(confirmed) - len(jobs), 'job')} that changed since the preview.")
        return jobs

    def _identity(self, job: JobReport) -> tuple[object, ...]:
        """Returns what must not change between the preview and the confirmation."""
        return job.repository, job.number, job.head, job.job

    def _preview(self, jobs: list[JobReport], limit: int | None) -> None:
        if not jobs:
            return remark(f"No job matches, so there is nothing to {self.verb}.")
        shown = jobs[:limit]
        print_jobs(self.settings, shown, self.database.now())
        if len(shown) < len(jobs):
            remark(f"... and {len(jobs) - len(shown)} more; --dry-run lists them all.")
        remark(f"Selected {_extent(jobs)}.")
        if caveat := self.caveat(jobs):
            remark(caveat)
        return None

    def _point_out_unknown_tests(self) -> None:
        known = tests_seen_to_fail(self.database, self.settings)
        for name in self.selection.tests:
            if hint := hint_for(name, known, may_quote=True):
                remark(f"{name}: {without_markdown(hint)}", self.as_json)

    def _store(self, actor: str, jobs: list[JobReport]) -> list[Receipt]:
        """Stores one request for each pull request, a batch at a time."""
        ids = {each.config.name: each.id for each in orders.projects(self.database, self.settings)}
        by_pull: dict[tuple[int, int], list[JobReport]] = {}
        for job in jobs:
            by_pull.setdefault((ids[job.repository], job.number), []).append(job)
        planned = [Order(*pull, self.command(chosen)) for pull, chosen in by_pull.items()]
        receipts: list[Receipt] = []
        try:
            with progress("Storing requests", len(planned)) as advance:
                for start in range(0, len(planned), BATCH):
                    receipts += orders.submit(self.database, actor, planned[start : start + BATCH], bulk=True)
                    advance(len(receipts))
        finally:
            if len(receipts) < len(planned):
                stored = f"{len(receipts)} of {count(len(planned), 'request')}"
                click.echo(f"Stopped after storing {stored}. Repeating the command is safe.", err=True)
        return receipts

    def _await_outcomes(self, receipts: list[Receipt], wait: float) -> Counter[str]:
        """Waits for the server to answer, and counts the requests by outcome."""
        answered: dict[int, str] = {}
        with progress("Taken up by the server", len(receipts)) as advance:

            def are_all_answered() -> bool:
                waiting = [receipt for receipt in receipts if receipt.request_id not in answered]
                answered.update(orders.outcomes(self.database, waiting))
                advance(len(answered))
                return len(answered) == len(receipts)

            wait_until(are_all_answered, wait if orders.running_servers(self.database) else 0)
        return Counter(answered.get(receipt.request_id, WAITING) for receipt in receipts)

    def _report(self, jobs: list[JobReport], outcomes: Counter[str]) -> None:
        servers = orders.running_servers(self.database)
        if self.as_json:
            listed = [job_as_json(job) for job in jobs]
            print_report({"jobs": listed, "stored": bool(outcomes), "outcomes": outcomes, "servers": servers})
        elif outcomes:
            tally = ", ".join(f"{number} {outcome}" for outcome, number in outcomes.most_common())
            remark(f"Stored {count(outcomes.total(), 'request')}, one for each pull request: {tally}.")
        if outcomes and not servers:
            remark(f"{NO_SERVER} The requests are stored and will run when one starts.", self.as_json)
        elif not servers:
            remark(f"{NO_SERVER} The jobs' states may be out of date.", self.as_json)
        for name in sorted({job.repository for job in jobs}):
            if self.settings.repositories[name].shadow:
                remark(f"{name} is in shadow mode: nothing is sent to Jenkins.", self.as_json)


@dataclass(frozen=True)
class Requeue(Bulk):
    verb = "requeue"
    done = "requeued"

    force: bool

    def run(self, actor: str, dry_run: bool, yes: bool, wait: float) -> None:
        covers_unread_failures = self.selection.failed and not self.selection.needs_diagnosis
        if covers_unread_failures and orders.running_servers(self.database):
            self._catch_up()
        super().run(actor, dry_run, yes, wait)

    def command(self, jobs: list[JobReport]) -> Command:
        """Returns `run`. The database may be behind, so the loop is told to skip what has been cured."""
        scope: Scope = "failed" if all(job.row.failed for job in jobs) else "named"
        return Command("run", scope, tuple(job.job for job in jobs), force=self.force)

    def caveat(self, jobs: list[JobReport]) -> str:
        pace = count(self.settings.watchdog.releases_per_minute, "build")
        text = f"The bot starts at most {pace} a minute, oldest first. `status` shows those that wait."
        if not self.force and (waiting := sum(job.row.stall == "waiting" and job.row.live for job in jobs)):
            text += f" Waiting in Jenkins, and left alone unless you add --force: {count(waiting, 'job')}."
        return text

    def _catch_up(self) -> None:
        """Has the server read the pull requests that failed before its installation, and waits for it."""
        # The client library is slow to import, and the other commands do without it.
        from bot.jenkins.http import JenkinsError
        from bot.service.admin.catch_up import still_unread, wake_unread_failures

        try:
            woken = wake_unread_failures(
                self.database, self.settings, self.selection.jobs, self.selection.since
            )
        except JenkinsError as error:
            return remark(
                f"{error}, so failures from before the bot's installation are left out.", self.as_json
            )
        with progress("Reading older pull requests", len(woken)) as advance:

            def are_all_read() -> bool:
                unread = still_unread(self.database, woken)
                advance(len(woken) - unread)
                return not unread

            wait_until(are_all_read, CATCH_UP_SECONDS)
        if left := still_unread(self.database, woken):
            remark(
                f"Left out {count(left, 'older pull request')} that the server has yet to read.", self.as_json
            )
        return None


@dataclass(frozen=True)
class RequeueNewJobs(Requeue):
    """Starts jobs on the pull requests whose head is older than they are."""

    def command(self, jobs: list[JobReport]) -> Command:
        return Command("run", "unbuilt", tuple(job.job for job in jobs))

    def caveat(self, jobs: list[JobReport]) -> str:
        exceptions = (
            "The server leaves out any that Jenkins has built, that paths skip, or that lack approval."
        )
        return f"{super().caveat(jobs)} {exceptions}"

    def _select(self) -> list[JobReport]:
        try:
            return select_unbuilt(self.database, self.settings, self.selection.jobs)
        except NotStored as error:
            raise click.ClickException(f"nothing was stored: {error}") from error


@dataclass(frozen=True)
class Cancel(Bulk):
    verb = "cancel"
    done = "cancelled"

    def command(self, jobs: list[JobReport]) -> Command:
        if self._takes_every_job:  # or the umbrella would go on starting the rest
            return Command("cancel", "all")
        return Command("cancel", names=tuple(job.job for job in jobs))

    def caveat(self, jobs: list[JobReport]) -> str:
        return "Their jobs that have yet to start are cancelled too." if self._takes_every_job else ""

    @property
    def _takes_every_job(self) -> bool:
        return self.selection == Selection(active=True)


@dataclass(frozen=True)
class Override(Bulk):
    """Overrides inherited failures. It is a decision about the very builds that the preview lists."""

    verb = "override"
    done = "overridden"
    preview_rows = None

    reason: str

    def command(self, jobs: list[JobReport]) -> Command:
        names = tuple(job.job for job in jobs)
        builds = tuple(job.row.url for job in jobs)
        return Command("override", names=names, reason=self.reason, inherited_builds=builds)

    def caveat(self, jobs: list[JobReport]) -> str:
        return "They will count as passed, although whatever follows the failure in them has not run."

    def _identity(self, job: JobReport) -> tuple[object, ...]:
        return *super()._identity(job), job.row.url


def at_a_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def _extent(jobs: list[JobReport]) -> str:
    pulls = {(job.repository, job.number) for job in jobs}
    return f"{count(len(jobs), 'job')} on {count(len(pulls), 'pull request')}"
