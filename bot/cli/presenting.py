"""How the operators' commands show times, pull requests and notes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, is_dataclass
from datetime import UTC, datetime

import click

from bot.cli.output import print_json, print_table
from bot.model.orders import JobRow
from bot.settings.schema import LocalSettings
from bot.store.incidents import ALL_JOBS
from bot.store.reports import JobReport, Pause, present_reason
from bot.text import duration, plain

NO_SERVER = "No server is running."
_LINK = re.compile(r"\[([^\[\]]*)\]\((\S*)\)")


def print_report(value: object) -> None:
    """Prints the value as JSON, with dataclasses as objects and times in ISO 8601."""
    print_json(_for_scripts(value))


def print_jobs(settings: LocalSettings, jobs: Sequence[JobReport], now: float) -> None:
    rows = (
        (
            pull_label(settings, job.repository, job.number),
            job.job,
            ago(job.since, now),
            job.reason,
        )
        for job in jobs
    )
    print_table(("PR", "Job", "Since", "Why"), rows)


def print_job_states(jobs: Mapping[str, JobRow], noun: str = "Job") -> None:
    rows = ((row.check_name or job, row.state, present_reason(row), row.url) for job, row in jobs.items())
    print_table((noun, "State", "Description", "Link"), rows)


def job_as_json(job: JobReport) -> dict[str, object]:
    return {name: value for name, value in vars(job).items() if name != "row"} | vars(job.row)


def pause_line(pause: Pause, now: float) -> str:
    job = "all jobs" if pause.job == ALL_JOBS else pause.job
    ending = f": {pause.reason}" if pause.reason else "."
    return f"Paused: {job}, by {pause.actor} {ago(pause.at, now)}{ending}"


def remark(text: str, as_json: bool = False) -> None:
    """Prints a line for the operator. Beside JSON it goes to standard error."""
    click.echo(plain(text, 1000), err=as_json)


def detail(text: str) -> None:
    """Prints an indented line that belongs to the remark above it."""
    click.echo("  " + plain(text, 1000))


def heading(text: str, shown: int = 0, total: int = 0) -> None:
    more = f" ({shown} of {total}; see --limit and --all)" if shown < total else ""
    click.echo("\n" + click.style(text, bold=True) + more)


def pull_label(settings: LocalSettings, repository: str, number: int) -> str:
    """Names a pull request as the commands take it."""
    return f"#{number}" if list(settings.repositories) == [repository] else f"{repository}#{number}"


def moment(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%d %H:%M:%S")


def ago(at: float, now: float) -> str:
    return f"{duration(now - at)} ago" if now - at >= 1 else "just now"


def without_markdown(note: str) -> str:
    """Turns a reply that was worded for GitHub into plain text."""
    return _LINK.sub(r"\1 (\2)", note).replace("`", "")


def _for_scripts(value: object, key: str = "") -> object:
    if is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    if isinstance(value, dict):
        return {name: _for_scripts(each, name) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_for_scripts(each) for each in value]
    if isinstance(value, int | float) and key.rpartition("_")[2] in ("at", "since"):
        return moment(value).replace(" ", "T") + "Z" if value else None
    return value
