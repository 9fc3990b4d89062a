"""What each page reads, and the list of pages. Every list comes a page at a time."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import get_args

from flask import abort
from flask.typing import ResponseReturnValue
from sqlalchemy import true

from bot.model.job_memory import HoldReason
from bot.model.withholding import UNNAMED_TEST, without_parameters
from bot.store import flaky_reports, history, reports
from bot.store.schema import builds, pull_jobs
from bot.triage.result import Cause
from bot.web.dashboard import comparison, grid, query
from bot.web.dashboard.attention import attention
from bot.web.dashboard.benchmarks import benchmarks
from bot.web.dashboard.branches import branches
from bot.web.dashboard.metrics import LASTING_STALLS
from bot.web.dashboard.pull_request import pull_request
from bot.web.dashboard.rendering import utc
from bot.web.dashboard.view import View
from bot.web.dashboard.withholding import withheld_repositories

DAY = 86400
PERIODS = {"1": "Day", "7": "Week", "30": "30 days"}
RECENT_DAYS = 7
RECENT_BUILDS = 2000
FLAKY_DAYS = 30
FLAKY_BUILDS = 500
MOST_AGENTS = 30
STALLED_BUILDS_PER_PAGE = 10
LATEST_TIME = 2**35


def stalls(view: View) -> str:
    """Shows the stalled jobs, the held starts, the builds that ended as stalled, and the incidents."""
    connection = view.connection
    names = view.names
    causes = (*LASTING_STALLS, *get_args(HoldReason))
    job = query.choice("job", view.jobs)
    cause = query.choice("cause", causes)
    only = [pull_jobs.c.job == job] if job else []
    only += [(pull_jobs.c.stall == cause) | (pull_jobs.c.hold == cause)] if cause else []
    of_builds: list[reports.Condition] = [history.STALLED]
    of_builds += [builds.c.job == job] if job else []
    of_builds += [builds.c.stopped == cause] if cause else []
    return view.render(
        "stalls.html",
        ended=query.paged(
            lambda limit, at: history.builds_where(connection, names, limit, *of_builds, offset=at),
            "build_page",
            STALLED_BUILDS_PER_PAGE,
        ),
        jobs=view.jobs,
        causes=causes,
        is_filtered=bool(only),
        stalls=query.paged(lambda limit, at: reports.stalls(connection, names, limit, *only, offset=at)),
        held=query.paged(
            lambda limit, at: reports.held_starts(connection, names, limit, *only, offset=at), "held_page"
        ),
        incidents=query.paged(
            lambda limit, at: reports.incidents(connection, limit, offset=at), "incident_page"
        ),
    )


def jobs(view: View) -> str:
    """Compares the jobs with the period before.

    Unless a period is chosen, it covers a bounded number of builds, to stay quick in a large project.
    """
    if days := query.choice("days", PERIODS):
        since = int(view.now) - int(days) * DAY
    else:
        since = history.horizon(view.connection, view.names, view.now - RECENT_DAYS * DAY, RECENT_BUILDS)
    found = history.builds_since(view.connection, view.names, since - (view.now - since))
    order = query.choice("order", comparison.ORDERS) or next(iter(comparison.ORDERS))
    ranking = comparison.ranking(view.chosen, found, since, order)
    return view.render("jobs.html", ranking=ranking, order=order, since=since, days=days, periods=PERIODS)


def past_builds(view: View) -> str:
    """Lists the finished builds that meet the address's filters."""
    causes = (*get_args(Cause), *history.STALL_CAUSES)
    test = query.text("test")
    since = query.whole_number("since", LATEST_TIME)
    number = query.whole_number("number")
    flaky = query.choice("flaky", ["yes"])
    stalled = query.choice("stalled", ["yes"])
    job = query.text("job")
    outcome = query.choice("outcome", history.OUTCOMES)
    cause = query.choice("cause", causes)
    filters: list[tuple[object, reports.Condition]] = [
        (job, builds.c.job == job),
        (outcome, history.OUTCOME.in_([outcome])),
        (cause, history.CAUSE.in_([cause])),
        (test, _failed_in(view, test)),
        (since, builds.c.started_at >= since),
        (number, history.of_pull_or_its_groups(view.connection, view.names, number) if number else true()),
        (stalled, history.STALLED),
        (flaky, builds.c.flaky),
    ]
    only = [condition for given, condition in filters if given]
    return view.render(
        "builds.html",
        builds=query.paged(
            lambda limit, at: history.builds_where(view.connection, view.names, limit, *only, offset=at)
        ),
        jobs=list(dict.fromkeys(filter(None, [*view.jobs, job]))),  # the history outlasts a job's file
        outcomes=history.OUTCOMES,
        causes=causes,
        narrowed={"test": test, "since": since, "number": number, "flaky": flaky, "stalled": stalled},
    )


def _failed_in(view: View, test: str) -> reports.Condition:
    """Returns the condition that this test failed in a build.

    Where parameters are withheld they are not compared either, so that nobody can guess at them.
    """
    if withheld_repositories(view.settings).isdisjoint(view.names.values()):
        return history.failed_in(test)
    return history.failed_in(without_parameters(test), with_any_parameters=True)


def flaky(view: View) -> str:
    """Ranks the flaky tests and jobs, and lists the quarantines."""
    connection = view.connection
    names = view.names
    since = history.horizon(connection, names, view.now - FLAKY_DAYS * DAY, FLAKY_BUILDS, builds.c.flaky)
    ranking = history.flaky_tests(connection, names, since, None, now=view.now)
    tests = query.paged(query.slices(ranking))
    shown, quarantines = flaky_reports.with_quarantines(connection, view.chosen, tests.items, view.now)
    return view.render(
        "flaky.html",
        since=since,
        tests=replace(tests, items=shown),
        quarantines=quarantines,
        jobs=query.paged(query.slices(history.flaky_jobs(connection, names, since, None)), "job_page"),
    )


def single_test(view: View, owner: str, name: str) -> str:
    """Shows one test. Where parameters are withheld, it shows all cases, so that nobody can guess at them."""
    project = query.repositories(view.projects, f"{owner}/{name}")[0]
    if not (test := query.text("test")):
        abort(400, "Name a test, with `?test=NAME`.")
    withheld = withheld_repositories(view.settings)
    if is_withheld := project.config.name in withheld:
        test = without_parameters(test) or UNNAMED_TEST
    since = view.now - FLAKY_DAYS * DAY
    report = flaky_reports.of_test(view.connection, project, test, since, view.now, whole=is_withheld)
    failures = [each.failure for each in report.failures]
    agents = [
        each.failure.agent if each.is_agent_from_jenkins or not is_withheld else ""
        for each in report.failures
    ]
    return view.render(
        "test.html",
        **vars(report) | {"failures": query.paged(query.slices(report.failures))},
        name=test,
        of=project.config.name,
        days=FLAKY_DAYS,
        by_day=list(Counter(utc(each.started_at, "%Y-%m-%d") for each in failures).items()),
        by_job=Counter(each.job for each in failures).most_common(),
        by_agent=Counter(agents).most_common(MOST_AGENTS),
    )


# By name: the route, the function that is given a `View` and the route's values, and the label in the menu.
PAGES: dict[str, tuple[str, Callable[..., ResponseReturnValue], str]] = {
    "overview": ("/", grid.overview, "Pull requests"),
    "attention": ("/attention", attention, "Attention"),
    "branches": ("/branches", branches, "Branches"),
    "stalls": ("/stalls", stalls, "Stalls"),
    "jobs": ("/jobs", jobs, "Jobs"),
    "builds": ("/builds", past_builds, "Builds"),
    "flaky": ("/flaky", flaky, "Flaky tests"),
    "test": ("/tests/<owner>/<name>", single_test, ""),
    "benchmarks": ("/benchmarks", benchmarks, ""),
    "pull": (f"/pulls/<owner>/<name>/<int(max={query.LARGEST_NUMBER}):number>", pull_request, ""),
}
