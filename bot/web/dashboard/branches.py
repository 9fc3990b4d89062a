"""The page of a base branch: what is broken there, since when, and its recent commits by job."""

from bot.store import branch_reports
from bot.web.dashboard import query
from bot.web.dashboard.view import View


def branches(view: View) -> str:
    """Shows the branch that the address names, or else the first that is broken, or else the first."""
    followed = branch_reports.branches(view.connection, view.chosen)
    wanted = query.text("branch")
    candidates = [each for each in followed if wanted in ("", each.name)]
    if not candidates:
        return view.render("branches.html", followed=followed, branch=None)
    branch = next((each for each in candidates if each.broken_jobs), candidates[0])
    project = next(each for each in view.chosen if each.config.name == branch.repository)
    jobs = [job for job in project.config.jobs_for(branch.name) if job.type != "plain"]
    commits = branch_reports.recent_commits(view.connection, project, branch.name, jobs, view.now)
    cells = (cell for commit in commits for cell in commit.cells.values())
    return view.render(
        "branches.html",
        followed=followed,
        branch=branch,
        jobs=[job.name for job in jobs],
        commits=commits,
        flaky_builds={cell.url for cell in cells if cell.mark == "flaky"},
        web=view.web_address(project),
    )
