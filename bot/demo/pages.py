"""The pages that GitHub and Jenkins would have: a pull request, and a build's log."""

import re
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NoReturn

from flask import Blueprint, abort, redirect, url_for
from flask.typing import ResponseReturnValue
from jinja2 import ChoiceLoader, PackageLoader
from markupsafe import Markup

from bot.demo.markup import as_html
from bot.demo.stage import GITHUB_PAGES, JENKINS_PAGES, Stage, short_name
from bot.sandbox.github import Comment, Commit, Pull, Status
from bot.sandbox.jenkins import Job
from bot.text import without_escapes
from bot.web.dashboard import rendering

MARKS = {"success": "passed", "failure": "failed", "error": "error", "pending": "live"}
_JOB_PAGE = re.compile(r"((?:job/[^/]+/)+)(?:([0-9]{1,9})/)?.*")

_environment = rendering.environment.overlay(
    loader=ChoiceLoader([PackageLoader(__package__), PackageLoader(rendering.__package__)])
)


@dataclass(frozen=True)
class Post:
    """A comment, as it was when the page was asked for."""

    id: int
    time: float
    login: str
    html: Markup
    edited: bool
    reactions: list[str]


def register(blueprint: Blueprint, stage: Stage, playground: Callable[[], Pull]) -> None:
    """Adds the pages. `playground` gives the pull request that has the playground for its page."""

    @blueprint.get(f"{GITHUB_PAGES}/<owner>/<name>/pull/<int:number>")
    def pull(owner: str, name: str, number: int) -> ResponseReturnValue:
        repository = stage.github.names.get(f"{owner}/{name}".lower())
        if repository is None or number not in repository.pulls:
            abort(404, "The demo has no such pull request.")
        found = repository.pulls[number]
        return redirect(url_for(".page")) if found is playground() else pull_page(stage, found, "thread.html")

    @blueprint.get(f"{GITHUB_PAGES}/<path:path>")
    def other(path: str) -> NoReturn:
        abort(404, "This link would lead to GitHub. Its stand-in has pages only for pull requests.")

    @blueprint.get(f"{JENKINS_PAGES}/<path:path>")
    def log(path: str) -> str:
        with stage.jenkins.lock:
            return _log_page(stage, path)


def pull_page(stage: Stage, pull: Pull, template: str, **values: object) -> str:
    """Shows a pull request's commits, comments and statuses in this template."""
    github = stage.github
    with github.lock:
        base, head = pull.ends()
        commits = sorted(head.ancestry() - base.ancestry(), key=lambda commit: commit.order)
        posts = [as_post(stage, comment) for comment in github.comments(pull)]
        statuses = _statuses(stage, pull)
        routine = {name for name, status in statuses.items() if stage.is_routine(pull.repository, status)}
    entries: list[Commit | Post] = [*commits, *posts]
    return _render(
        stage,
        template,
        pull=pull,
        commits=commits,
        entries=sorted(entries, key=lambda entry: entry.time),
        statuses=statuses,
        routine=routine,
        overall=_overall(statuses.values()),
        **values,
    )


def as_post(stage: Stage, comment: Comment) -> Post:
    """Returns the comment as a page shows it now."""
    html = as_html(comment.body, comment.user is stage.github.bot)
    reactions = stage.github.reactions(comment)
    return Post(comment.id, comment.created_at, comment.user.login, html, comment.edits > 0, reactions)


def _statuses(stage: Stage, pull: Pull) -> dict[str, Status]:
    """Returns the head's statuses by their short names: the jobs', and then the checks'."""
    named = {short_name(status): status for status in stage.github.statuses(pull).values()}
    checks = {name for name in named if not stage.is_job(pull.repository, name)}
    return {name: named[name] for name in sorted(named.keys() - checks) + sorted(checks)}


def _overall(statuses: Iterable[Status]) -> tuple[str, str]:
    """Returns the mark for all statuses together, and the words beside it."""
    states = {status.state for status in statuses}
    if states & {"failure", "error"}:
        return "failed", "Some checks did not pass"
    if states == {"success"}:
        return "passed", "All checks have passed"
    return ("live", "Some checks are not finished") if states else ("waiting", "No check has begun")


def _log_page(stage: Stage, path: str) -> str:
    """Shows a build's log. A job's own address shows its newest build."""
    match = _JOB_PAGE.fullmatch(f"{path}/")
    job = match and stage.jenkins.find("/".join(match[1].split("/")[1::2]))
    if not match or not isinstance(job, Job) or (match[2] and int(match[2]) not in job.builds):
        abort(404, "The demo's Jenkins has no such build.")
    build = job.builds.get(int(match[2] or job.next_number - 1))
    text = build.log_until(stage.jenkins.timeline.now()).decode(errors="replace") if build else ""
    return _render(stage, "log.html", job=job, build=build, lines=without_escapes(text).splitlines())


def page_of(pull: Pull) -> str:
    """Returns the address of the pull request's page."""
    repository = pull.repository
    return url_for("playground.pull", owner=repository.owner.login, name=repository.name, number=pull.number)


def _render(stage: Stage, template: str, **values: object) -> str:
    common = {"now": time.time(), "bot_name": stage.github.bot.login, "url_for": url_for, "page_of": page_of}
    return _environment.get_template(template).render(common | values, MARKS=MARKS, REFRESH_SECONDS=1)
