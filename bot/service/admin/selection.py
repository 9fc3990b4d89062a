"""Choosing jobs across pull requests, for a bulk requeue or cancel."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import and_, false, or_

from bot.model.quarantine import name_covers
from bot.service.admin.orders import projects
from bot.settings.schema import LocalSettings
from bot.store import reports
from bot.store.builds import known_tests, shows
from bot.store.database import Database
from bot.store.history import failed_in_any
from bot.store.reports import Condition, JobReport
from bot.store.schema import builds, pull_jobs


@dataclass(frozen=True)
class Selection:
    """The jobs that are failed or stalled, if either is asked for, and meet all the rest."""

    failed: bool = False
    stalled: bool = False
    jobs: tuple[str, ...] = ()
    causes: tuple[str, ...] = ()
    since: float = 0
    active: bool = False  # queued, running or held
    tests: tuple[str, ...] = ()  # any of them failed; each is named as for a quarantine
    inherited: bool = False
    agents: tuple[str, ...] = ()  # one of them ran the failed step

    @property
    def needs_diagnosis(self) -> bool:
        """Whether it selects by something that is known only once a failure's log has been read."""
        return bool(self.causes or self.tests or self.inherited or self.agents)

    def conditions(self, known: Collection[str]) -> list[Condition]:
        """Returns the SQL conditions on a job's row. `known` are the tests that have been seen to fail."""
        cases = [test for test in known if any(name_covers(name, test) for name in self.tests)]
        job = pull_jobs.c
        troubled = or_(
            job.failed if self.failed else false(), reports.IS_STALLED if self.stalled else false()
        )
        filters = [
            (self.failed or self.stalled, troubled),
            (self.jobs, job.job.in_(self.jobs)),
            (self.causes, job.cause.in_(self.causes)),
            (self.since, self.since <= reports.SINCE),
            (self.active, job.live | reports.IS_HELD),
            (self.tests, shows(failed_in_any(cases))),
            (self.inherited, shows(builds.c.inherited)),
            (self.agents, shows(builds.c.agents.in_(self.agents))),
        ]
        return [condition for given, condition in filters if given]


def tests_seen_to_fail(database: Database, settings: LocalSettings) -> set[str]:
    """Returns the names of the tests that have failed in any configured repository."""
    configured_projects = projects(database, settings)
    with database.read() as connection:
        return {test for each in configured_projects for test in known_tests(connection, each.id)}


def select_jobs(database: Database, settings: LocalSettings, selection: Selection) -> list[JobReport]:
    """Returns the configured jobs of open pull requests that meet the selection, oldest first."""
    configured_projects = projects(database, settings)
    configured = (
        and_(pull_jobs.c.repository_id == each.id, pull_jobs.c.job.in_(each.config.jobs))
        for each in configured_projects
    )
    known = tests_seen_to_fail(database, settings) if selection.tests else set()
    conditions = [or_(false(), *configured), *selection.conditions(known)]
    with database.read() as connection:
        # A merge group is left to the queue: cancelling its build would eject its pull request.
        names = reports.names_of(configured_projects)
        return reports.jobs_where(connection, names, None, *conditions, with_groups=False).items
