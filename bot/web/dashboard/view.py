"""What every page is given, and what heads every page."""

from dataclasses import dataclass

from sqlalchemy import Connection, select

from bot.service.checks.listing import CHECKS
from bot.settings.schema import Settings
from bot.store import branch_reports, incidents, reports
from bot.store.branch_reports import BranchReport
from bot.store.repositories import Project
from bot.store.schema import pulls
from bot.web.dashboard import query
from bot.web.dashboard.rendering import render
from bot.web.dashboard.withholding import withheld_repositories, without_log_text


@dataclass(frozen=True)
class View:
    connection: Connection
    settings: Settings
    now: float
    projects: list[Project]  # all that the bot serves
    chosen: list[Project]  # the one that the address names, or all

    @property
    def names(self) -> reports.Names:
        return reports.names_of(self.chosen)

    @property
    def jobs(self) -> list[str]:
        return list(dict.fromkeys(job for project in self.chosen for job in project.config.jobs))

    def columns(self, project: Project) -> dict[str, str]:
        """Returns the heading of each job and then of each check, by the key of its row."""
        checks = (each for each in CHECKS if each.applies(self.settings, project.config))
        jobs = {name: name for name in project.config.jobs}
        return jobs | {each.row: each.name for each in checks if each.context(self.settings)}

    def broken_branches(self) -> list[BranchReport]:
        """Returns the base branches that have a confirmed failure."""
        return [each for each in branch_reports.branches(self.connection, self.chosen) if each.broken_jobs]

    def web_address(self, project: Project) -> str:
        """Returns the repository's address on GitHub, which the bot knows only from its pull requests."""
        urls = select(pulls.c.url).where(pulls.c.repository_id == project.id, pulls.c.url.contains("/pull/"))
        return str(self.connection.execute(urls.limit(1)).scalar() or "").rpartition("/pull/")[0]

    def render(self, template: str, **values: object) -> str:
        repositories = self.settings.repositories
        values["open_incidents"] = reports.incidents(self.connection, query.PAGE_SIZE, only_open=True)
        withheld = withheld_repositories(self.settings)
        shown = {name: without_log_text(value, withheld) for name, value in values.items()}
        return render(
            template,
            bot_name=self.settings.bot_name,
            now=self.now,
            repositories=sorted(repositories),
            several=len(repositories) > 1,
            repository=self.chosen[0].config.name if len(self.chosen) == 1 else None,
            shadowed=[name for name, repository in repositories.items() if repository.shadow],
            pauses=reports.pauses(self.connection),
            all_jobs=incidents.ALL_JOBS,
            **shown,
        )
