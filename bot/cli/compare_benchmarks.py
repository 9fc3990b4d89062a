"""`mxnet-bot compare-benchmarks`: slowdowns against earlier runs, from files alone."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from bot.cli.output import BadUsage, json_option, print_json, print_table
from bot.slowdowns import comment
from bot.slowdowns.read import MAX_BYTES, read_run
from bot.slowdowns.report import Report
from bot.slowdowns.run import HISTORY, Options, Run
from bot.tabular.table import BadInput
from bot.text import plain

_RUN = click.Path(exists=True, path_type=Path)
_MOST_ROWS = 300


@click.command("compare-benchmarks")
@click.argument("base", nargs=-1, type=_RUN, metavar="[BASE_RUN]...")
@click.option(
    "--head", "heads", multiple=True, required=True, type=_RUN, metavar="RUN", help="Repeat it for re-runs."
)
@click.option(
    "--confirm",
    type=click.IntRange(min=0),
    default=1,
    show_default=True,
    help="Re-runs that must repeat a slowdown. With 0, one run decides, by a stricter limit.",
)
@click.option("--lower-is-better", multiple=True, metavar="NAME", help="Where the unit does not tell.")
@click.option("--higher-is-better", multiple=True, metavar="NAME", help="Wins where both match.")
@click.option("--ignore", multiple=True, metavar="NAME", help="Leave these benchmarks out.")
@click.option("--key", multiple=True, metavar="COLUMN", help="A column that names a table's rows.")
@click.option("--value", multiple=True, metavar="COLUMN", help="A column that holds results.")
@click.option("--before", default="", metavar="COLUMN", help="The old results in a table that has both.")
@click.option("--after", default="", metavar="COLUMN", help="The new results in that table.")
@click.option("--unit", default="", metavar="UNIT", help="Of columns that state none, such as ms.")
@click.option("--markdown", is_flag=True, help="Print Markdown for a comment.")
@json_option
def compare_benchmarks(
    base: tuple[Path, ...],
    heads: tuple[Path, ...],
    confirm: int,
    markdown: bool,
    as_json: bool,
    **choices: Any,
) -> None:
    """Find benchmarks that are worse in the head run than in the base runs, which come oldest first.

    A run is a file or a folder. A verdict takes 10 base runs, and the last 30 count. NAME may hold * and ?.
    Exits with 1 if a benchmark is worse, failed or vanished.
    """
    from bot.slowdowns.judge import judge  # here, so that --help does not load numpy

    if markdown and as_json:
        raise BadUsage("choose --json or --markdown")
    try:
        options = Options(**choices)
    except ValueError:
        raise BadUsage("--before and --after go together, in place of --value") from None
    head_runs = [load(path, options) for path in heads]
    report = judge([load(path, options) for path in base[-HISTORY:]], head_runs, confirm, options)
    if as_json:
        rows = [vars(row) for row in report.rows]
        summary = {"state": report.state, "description": report.description, "notes": comment.notes(report)}
        print_json(summary | {"rows": rows})
    elif markdown:
        click.echo(comment.markdown(report).encode(), nl=False)
    else:
        _print(report)
    sys.exit(1 if report.state == "failure" else 0)


def load(path: Path, options: Options) -> Run:
    """Reads the run in a file, or in all the files under a folder."""
    try:
        return read_run(_files(path), options)
    except BadInput as error:
        # A message about one file starts with its name.
        reason = str(error).removeprefix(f"{plain(path.name)}: ") if path.is_file() else error
        raise BadUsage(f"{plain(str(path), 500)}: {reason}") from None
    except OSError as error:
        raise BadUsage(f"cannot read {plain(str(error.filename or path), 500)}: {error.strerror}") from None


def _files(path: Path) -> Iterator[tuple[str, bytes]]:
    found = [(path.name, path)]
    if path.is_dir():
        found = [
            (file.relative_to(path).as_posix(), file) for file in sorted(path.rglob("*")) if file.is_file()
        ]
        found = [
            (name, file) for name, file in found if "/." not in f"/{name}" and file.stem.upper() != "README"
        ]
    for name, file in found:
        with file.open("rb") as stream:
            yield name, stream.read(MAX_BYTES + 1)


def _print(report: Report) -> None:
    if report.rows:
        rows = ((*comment.cells(row), row.note) for row in report.rows[:_MOST_ROWS])
        print_table((*comment.HEADINGS, "Note"), rows)
        click.echo()
    if len(report.rows) > _MOST_ROWS:
        click.echo(f"{len(report.rows) - _MOST_ROWS:,} more rows; --json lists all.")
    for note in comment.notes(report):
        click.echo(note)
    click.echo(f"{report.state}: {report.description}")
