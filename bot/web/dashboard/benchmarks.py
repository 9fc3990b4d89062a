"""The page that plots a job's benchmarks on a base branch."""

from collections.abc import Iterable, Sequence
from math import log

from werkzeug.exceptions import NotFound

from bot.service.checks.archived.history import branch_keys, in_commit_order
from bot.service.checks.benchmarks.check import Benchmarks
from bot.service.checks.benchmarks.runs import KIND, options_of, reading_rules, unpack
from bot.settings.jobpaths import job_path, page_url
from bot.settings.schema import Job
from bot.slowdowns.names import matches
from bot.slowdowns.renames import with_same_names
from bot.slowdowns.run import Options, Run
from bot.store import archives, reports
from bot.store.archives import ArchivedBuild, ArchiveKey
from bot.store.pulls import base_branches
from bot.store.reports import PullReport
from bot.store.repositories import Project
from bot.store.schema import pull_jobs
from bot.text import plain
from bot.web.dashboard import query
from bot.web.dashboard.benchmark_verdicts import JobVerdicts, read_verdicts
from bot.web.dashboard.view import View

PLOTS_PER_PAGE = 12
MOST_VALUES = 300_000  # that a page reads: a large suite gets a shorter history
MOST_BRANCHES = 12  # to choose from; the address can name any
MOST_PULLS = 50  # likewise, of the red ones and of the others
_CHECK_ROW = Benchmarks().row


def benchmarks(view: View) -> str:
    """Plots one job on one branch. With `number`, that pull request's runs stand beside its base branch."""
    found = [(each, job) for each in view.chosen for job in each.config.jobs.values() if job.benchmarks]
    if not found:
        jobs = ((each.config.name, job) for each in view.projects for job in each.config.jobs.values())
        elsewhere = sorted({name for name, job in jobs if job.benchmarks})
        return view.render("no_benchmarks.html", elsewhere=elsewhere)
    wanted = query.choice("job", list(dict.fromkeys(job.name for _, job in found)))
    candidates = [(each, job) for each, job in found if wanted in ("", job.name)]
    project, pull = _pull(view, [each for each, _ in candidates])
    verdicts = read_verdicts(view.connection, project.id, pull) if pull else {}
    job = min(
        (job for each, job in candidates if each is project),
        key=lambda job: (verdicts.get(job.name, JobVerdicts()).gravest, job.name not in verdicts),
    )
    assert job.benchmarks
    rules = reading_rules(job.benchmarks)
    branches = _branches(view, project, job)
    branch = pull.base if pull else query.text("branch") or next(iter(branches), "")
    base = _runs(view, branch_keys(view.connection, project, job, branch, KIND, rules).values())
    own = {}
    if pull:
        own = _runs(view, [ArchiveKey(project.id, KIND, job_path(job, pull.number), rules)], pull.head)
    return view.render(
        "benchmarks.html",
        choices=[(each.config.name, other.name) for each, other in found],
        chosen=(project.config.name, job.name),
        branches=list(dict.fromkeys([*branches, branch])),
        branch=branch,
        pulls=_pulls_to_choose(view, project, pull),
        pull=pull,
        check=pull.jobs.get(_CHECK_ROW) if pull else None,
        runs=len(base),
        own_runs=len(own),
        build_page=lambda build: page_url(view.settings.jenkins, build.key.path, build.number),
        web=view.web_address(project),
        **_plots(base, own, verdicts.get(job.name, JobVerdicts()), options_of(job.benchmarks)),
    )


def _pull(view: View, projects: Sequence[Project]) -> tuple[Project, PullReport | None]:
    """Returns the pull request that the address names, and the first of these repositories to have it."""
    if not (number := query.whole_number("number")):
        return projects[0], None
    for project in projects:
        if pull := reports.pull(view.connection, reports.names_of([project]), project.id, number):
            return project, pull
    raise NotFound(f"The bot has no record of {projects[0].config.name}#{number}.")


def _branches(view: View, project: Project, job: Job) -> list[str]:
    """Returns the job's main branches, and then those that open pull requests are against."""
    others = sorted(filter(job.applies_to, base_branches(view.connection, project.id) - {""}))
    return list(dict.fromkeys([*job.main_branches(project.default_branch), *others]))[:MOST_BRANCHES]


def _pulls_to_choose(view: View, project: Project, chosen: PullReport | None) -> dict[str, str]:
    """Returns a label for each of the newest open pull requests that have the check, the red ones first."""
    names = reports.names_of([project])
    labels = {}
    for is_red in (True, False):
        states = ("failure", "error") if is_red else ("success", "pending")
        has_check = reports.with_a_job(pull_jobs.c.job == _CHECK_ROW, pull_jobs.c.state.in_(states))
        for row in reports.titles(view.connection, names, has_check)[:MOST_PULLS]:
            labels[str(row.number)] = f"#{row.number}{' (red)' if is_red else ''} {row.title}"
    if chosen:
        labels.setdefault(str(chosen.number), f"#{chosen.number} {chosen.title}")
    return labels


def _runs(view: View, keys: Iterable[ArchiveKey], commit: str = "") -> dict[ArchivedBuild, Run]:
    """Returns the newest stored runs under these keys, of one commit or of all. The oldest is first."""
    builds = [build for key in keys for build in archives.builds(view.connection, key)]
    found: dict[ArchivedBuild, Run] = {}
    for build in reversed(in_commit_order(builds)):
        if commit in ("", build.commit) and (data := archives.find(view.connection, build)):
            found[build] = unpack(data)
            if len(found) * len(found[build].values) >= MOST_VALUES:
                break
    return dict(reversed(found.items()))


def _plots(
    base: dict[ArchivedBuild, Run], own: dict[ArchivedBuild, Run], verdicts: JobVerdicts, options: Options
) -> dict[str, object]:
    """Draws a page of plots: first the check's findings and what moved most, or else the latest steps."""
    # Only now, since they load numpy.
    from bot.slowdowns.trend import trends
    from bot.web.dashboard.trend_plots import trend_plot

    renamed = with_same_names([*base.values(), *own.values()])
    runs = renamed[: len(base)]
    own = dict(zip(own, renamed[len(base) :], strict=True))
    search = query.text("search").casefold()
    latest = {name: value for run in runs for name, value in run.values.items()}
    names = sorted(
        name for name in latest if search in name.casefold() and not matches(name, options.ignore, latest)
    )
    compared = [at for at, build in enumerate(base) if build.commit == verdicts.base_commit]
    compared_run = compared[-1] if compared else None
    if own:
        head = list(own.values())[-1].values
        then = latest if compared_run is None else latest | runs[compared_run].values
        names.sort(key=lambda name: -_distance(then[name], head.get(name)))
        names.sort(key=lambda name: verdicts.rank(plain(name, 300)))
    elif names:
        stepped = trends(runs, None, options, only_stepped=True)
        last_step = {
            name: max((step.run for step in trend.steps), default=0) for name, trend in stepped.items()
        }
        names.sort(key=lambda name: -last_step.get(name, 0))
    page = query.paged(query.slices(names), size=PLOTS_PER_PAGE)
    found = trends(runs, page.items, options) if page.items else {}
    plots = [
        trend_plot(name, found[name], list(base), _own_values(own, name, found[name].unit), compared_run)
        for name in page.items
        if name in found
    ]
    of_plots = {plot.name: verdicts.of(plain(plot.name, 300)).verdict for plot in plots} if own else {}
    return {"page": page, "plots": plots, "verdicts": of_plots}


def _own_values(own: dict[ArchivedBuild, Run], name: str, unit: str) -> list[tuple[ArchivedBuild, float]]:
    """Returns a benchmark's value in each of the pull request's runs that has it in this unit."""
    return [
        (build, run.values[name])
        for build, run in own.items()
        if name in run.values and run.unit(name) == unit
    ]


def _distance(base: float, head: float | None) -> float:
    """Returns how far apart two values are, on a logarithmic scale."""
    if head is None or head == base:
        return 0
    return abs(log(head) - log(base)) if min(head, base) > 0 else float("inf")
