"""The first page: open pull requests against their jobs, filtered or searched."""

from dataclasses import replace
from typing import NamedTuple, get_args

from flask import redirect
from sqlalchemy import exists
from werkzeug import Response

from bot.store import approvals, reports, schema
from bot.store.queue_reports import groups_of, with_a_group_job
from bot.store.reports import Condition, PullReport
from bot.store.schema import pull_jobs
from bot.triage.result import Cause
from bot.web.dashboard import query, search
from bot.web.dashboard.query import Paged
from bot.web.dashboard.rendering import pull_address
from bot.web.dashboard.view import View

STALLS_SHOWN = 3
_JOB = pull_jobs.c


class State(NamedTuple):
    """A choice of the filter `state`."""

    label: str
    condition: Condition  # on a job's row


STATES = {
    "failed": State("Failed or error", _JOB.state.in_(("failure", "error"))),
    "error": State("Error", _JOB.state == "error"),
    "live": State("Queued or running", _JOB.live),
    "waiting": State("Not started", (_JOB.state == "pending") & ~_JOB.live),
    "held": State("Held", reports.IS_HELD),
    "stalled": State("Stalled", reports.IS_STALLED),
    "approval": State("Awaiting approval", _JOB.awaits_approval),
    "passed": State("Passed", (_JOB.state == "success") & ~_JOB.skipped & ~_JOB.overridden),
    "skipped": State("Skipped", _JOB.skipped),
    "overridden": State("Overridden", _JOB.overridden),
    "queue": State("In the merge queue, or failed there", _JOB.state != ""),
}


def overview(view: View) -> str | Response:
    """Shows the grid, or redirects to the one pull request that the search names."""
    words = query.text("search")
    if words:  # it covers every repository, whichever is chosen
        view = replace(view, chosen=query.repositories(view.projects, ""))
    columns = {project.config.name: view.columns(project) for project in view.chosen}
    jobs = {key: heading for headings in columns.values() for key, heading in headings.items()}
    conditions = _conditions(
        query.choice("state", STATES), query.choice("job", jobs), query.choice("cause", get_args(Cause))
    )
    referred = _referred_to(view, words)
    if len(referred) == 1:
        return redirect(pull_address(referred[0].repository, referred[0].number))
    pulls = query.paged(query.slices(referred)) if referred else _listed(view, words, conditions)
    is_filtered = bool(words or conditions)
    return view.render(
        "overview.html",
        pulls=pulls,
        groups=groups_of(view.connection, view.names, pulls.items),
        columns=columns,
        search=words,
        is_filtered=is_filtered,
        states={name: state.label for name, state in STATES.items()},
        jobs=jobs,
        causes=get_args(Cause),
        unread=[each.config.name for each in view.chosen if not each.installation.surveyed],
        counts=None if is_filtered or pulls.number > 1 else _counts(view),
    )


def _conditions(state: str, job: str, cause: str) -> list[Condition]:
    """Returns the conditions on pull requests. One job of the head or its group must meet them all."""
    of_job = [STATES[state].condition] if state else []
    of_job += [_JOB.job == job, _JOB.state != ""] if job else []
    of_job += [_JOB.cause == cause] if cause else []
    if not of_job:
        return []
    if state == "queue":
        return [with_a_group_job(*of_job)]
    if state != "passed":
        return [reports.with_a_job(*of_job) | with_a_group_job(*of_job)]
    if job:
        return [reports.with_a_job(*of_job)]
    # A build has passed, all else is green too, and the merge queue has not failed it since.
    of_same_pull = (_JOB.repository_id == schema.pulls.c.repository_id, _JOB.number == schema.pulls.c.number)
    return [
        reports.with_a_job(*of_job, _JOB.check_name == ""),
        ~exists().where(*of_same_pull, _JOB.state.not_in(("success", ""))),
        ~with_a_group_job(STATES["failed"].condition),
    ]


def _referred_to(view: View, words: str) -> list[PullReport]:
    """Returns the pull requests, open or closed, that the search names by number."""
    if not (named := search.reference(words)):
        return []
    keys = [(each.id, named.number) for each in view.projects if query.answers_to(each, named.repository)]
    return reports.pulls_by_key(view.connection, view.names, keys)


def _listed(view: View, words: str, conditions: list[Condition]) -> Paged[PullReport]:
    """Returns a page of the open pull requests that match the words and meet the conditions."""
    connection = view.connection
    names = view.names
    if not words:
        return query.paged(
            lambda limit, offset: reports.open_pulls(connection, names, limit, *conditions, offset=offset)
        )
    wanted = search.Words(words)
    keys = [
        (row.repository_id, row.number)
        for row in reports.titles(connection, names, *conditions)
        if wanted.match(row.number, row.title, row.author)
    ]
    found = query.paged(query.slices(keys))
    pulls = reports.pulls_by_key(connection, names, found.items)
    return Paged(pulls, found.total, found.parameter, found.number, found.last)


def _counts(view: View) -> dict[str, object]:
    """Returns the figures that stand above the unfiltered grid."""
    connection = view.connection
    names = view.names
    uses_approval = any(project.config.approval != "nobody" for project in view.chosen)
    return {
        "live": reports.count_with_a_job(connection, names, _JOB.live),
        "unapproved": approvals.waiting(connection, names, 0).total if uses_approval else None,
        "branches": view.broken_branches(),
        "stalls": reports.stalls(connection, names, STALLS_SHOWN),
        "held": reports.held_starts(connection, names, 0).total,
    }
