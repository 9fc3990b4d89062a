"""The page that gathers all that needs a person, with the most urgent first."""

from bot.core.render.overall import OVERALL
from bot.store import approvals, history, queue_reports, reports
from bot.store.schema import builds, pull_jobs
from bot.web.dashboard.view import View

ROWS_SHOWN = 5  # of each list
STALLED_BUILDS_FOR = 86400
_JOB = pull_jobs.c


def attention(view: View) -> str:
    """Shows the start of each list, with a link to the whole of it."""
    connection = view.connection
    names = view.names
    in_trouble = queue_reports.with_a_group_job(_JOB.state.in_(("failure", "error")))
    ejected = reports.open_pulls(connection, names, ROWS_SHOWN, in_trouble)
    since = int(view.now) - STALLED_BUILDS_FOR
    recent_stalls = (history.STALLED, builds.c.started_at >= since)

    def jobs_in(state: str) -> reports.Page[reports.JobReport]:
        only = (_JOB.state == state, _JOB.job != OVERALL, ~reports.IS_STALLED)
        return reports.jobs_where(connection, names, ROWS_SHOWN, *only, with_groups=False, newest_first=True)

    return view.render(
        "attention.html",
        branches=view.broken_branches(),
        ejected=ejected,
        groups=queue_reports.groups_of(connection, names, ejected.items),
        stalls=reports.stalls(connection, names, ROWS_SHOWN),
        held=reports.held_starts(connection, names, ROWS_SHOWN),
        unapproved=approvals.waiting(connection, names, ROWS_SHOWN),
        errors=jobs_in("error"),
        failures=jobs_in("failure"),
        stalled_builds=history.builds_where(connection, names, ROWS_SHOWN, *recent_stalls),
        since=since,
    )
