"""The first page: open pull requests against their jobs, filtered or searched."""

from dataclasses import replace
from typing import get_args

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
# By the address's `state`: its label, and the jobs that have it.
STATES: dict[str, tuple[str, Condition]] = {
    "failed": ("Failed or error", _JOB.state.in_(("failure", "error"))),
    "error": ("Error", _JOB.state == "error"),
    "live": ("Queued or running", _JOB.live),
    "waiting": ("Not started", (_JOB.state == "pending") & ~_JOB.live),
    "held": ("Held", reports.IS_HELD),
    "stalled": ("Stalled", reports.IS_STALLED),
    "approval": ("Awaiting approval", _JOB.awaits_approval),
    "passed": ("Passed", (_JOB.state == "success") & ~_JOB.skipped & ~_JOB.overridden),
    "skipped": ("Skipped", _JOB.skipped),
    "overridden": ("Overridden", _JOB.overridden),
    "queue": ("In the merge queue, or failed there", _JOB.state != ""),
}


def overview(view: View) -> str | Response:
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
        states={state: label for state, (label, _) in STATES.items()},
        jobs=jobs,
        causes=get_args(Cause),
        unread=[each.config.name for each in view.chosen if not each.installation.surveyed],
        counts=None if is_filtered or pulls.number > 1 else _counts(view),
    )


def _conditions(state: str, job: str, cause: str) -> list[Condition]:
    """Returns the conditions on pull requests. One job of the head or its group must meet them all."""
    of_job = [STATES[state][1]] if state else []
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
        ~with_a_group_job(STATES["failed"][1]),
    ]


def _referred_to(view: View, words: str) -> list[PullReport]:
    """The pull requests, open or closed, that the search names by number."""
    if not (named := search.reference(words)):
        return []
    keys = [(each.id, named.number) for each in view.projects if query.answers_to(each, named.repository)]
    return reports.pulls_by_key(view.connection, view.names, keys)


def _listed(view: View, words: str, conditions: list[Condition]) -> Paged[PullReport]:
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
