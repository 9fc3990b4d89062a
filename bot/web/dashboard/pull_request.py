"""The page of one pull request: its jobs, its merge group, its finished builds and its timeline."""

from flask import abort

from bot.core.render.overall import OVERALL
from bot.store import history, merge_groups, queue_reports, reports
from bot.store.history import BuildReport
from bot.store.pulls import of_pull
from bot.store.reports import PullReport
from bot.store.repositories import Project
from bot.store.schema import builds
from bot.web.dashboard import query
from bot.web.dashboard.view import View

EVENTS_PER_PAGE = 300


def pull_request(view: View, owner: str, name: str, number: int) -> str:
    """Shows a pull request, open or closed, or a merge group under its own number."""
    project = query.repositories(view.projects, f"{owner}/{name}")[0]
    connection = view.connection
    names = reports.names_of([project])
    pull = reports.pull(connection, names, project.id, number)
    if pull is None:
        abort(404, f"The bot has no record of {project.config.name}#{number}.")
    group = queue_reports.groups_of(connection, names, [pull]).get((pull.repository, number))
    its_own = history.of_pull_or_its_groups(connection, names, number)
    return view.render(
        "pull.html",
        pull=pull,
        made_for=merge_groups.pull_of(connection, project.id, number),
        jobs=[job for job in (*view.columns(project), OVERALL) if job in pull.jobs],
        failures=_failures(view, project, pull),
        group=group,
        group_failures=_failures(view, project, group) if group else {},
        builds=query.paged(
            lambda limit, at: history.builds_where(connection, names, limit, its_own, offset=at), "build_page"
        ),
        timeline=query.paged(
            lambda limit, at: reports.timeline(connection, project.id, number, limit, at),
            size=EVENTS_PER_PAGE,
        ),
    )


def _failures(view: View, project: Project, pull: PullReport) -> dict[str, BuildReport]:
    """Returns each job's newest diagnosed build of the head."""
    of_head = (of_pull(builds, project.id, pull.number), builds.c.commit == pull.head)
    names = reports.names_of([project])
    found = history.builds_where(view.connection, names, query.PAGE_SIZE, *of_head, builds.c.diagnosis != "")
    return {each.past.job: each for each in reversed(found.items)}
