"""`mxnet-bot compare-outputs`: numerical drift between files or folders."""

import sys
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path

import click

from bot.cli.output import BadUsage, json_option, print_json, print_table
from bot.drift import comment
from bot.drift.judge import Pair, judge
from bot.drift.limits import MAX_FILES, Limits
from bot.drift.report import Comparison, Finding, Report
from bot.text import plain, visible

_SERVER_FIELDS = ("checksum", "against", "base_error", "excuse")
_SHOWN_ROWS = 40  # of those that agree; every other row is shown


@click.command("compare-outputs")
@click.argument("reference", type=click.Path(exists=True, path_type=Path))
@click.argument(
    "candidates",
    metavar="CANDIDATE...",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, path_type=Path),
)
@click.option(
    "--limit",
    "limit_options",
    multiple=True,
    metavar="NAME=ERROR",
    help="The limit for the files or arrays that match this glob.",
)
@click.option(
    "--ignore", multiple=True, metavar="NAME", help="Leave out the files or arrays that match this glob."
)
@click.option("--markdown", "as_markdown", is_flag=True, help="Print Markdown for pasting.")
@json_option
def compare_outputs(
    reference: Path,
    candidates: tuple[Path, ...],
    limit_options: tuple[str, ...],
    ignore: tuple[str, ...],
    as_markdown: bool,
    as_json: bool,
) -> None:
    """Compare the numbers in each CANDIDATE with those in REFERENCE. Each is a file or a folder.

    Reads .npy, .npz, safetensors, JSON, CSV and arrays as numpy prints them. Exits with 1 for drift,
    a mismatch or a missing output, and with 2 if something cannot be read.
    """
    if as_json and as_markdown:
        raise BadUsage("choose one of --json and --markdown")
    report = _report(reference, list(dict.fromkeys(candidates)), _limits(limit_options, ignore))
    if as_json:
        print_json(_as_json(report))
    elif as_markdown:
        click.echo(comment.markdown(report))
    else:
        _print(report)
    if report.problems:
        raise BadUsage(
            "\n".join(comment.problem_line(each, _whole) for each in report.problems[:_SHOWN_ROWS])
        )
    sys.exit(0 if report.state == "success" else 1)


def _limits(options: tuple[str, ...], ignore: tuple[str, ...]) -> Limits:
    try:
        pairs = (option.rsplit("=", 1) for option in options)
        return Limits({name: float(limit) for name, limit in pairs}, ignore)
    except ValueError:
        raise BadUsage(
            "--limit takes NAME=ERROR with an error of 0 or more, such as 'logits*=1e-3'"
        ) from None


def _report(reference: Path, candidates: list[Path], limits: Limits) -> Report:
    def pair(old: Path, new: Path) -> Pair:
        comparison = _compare(old, new, limits)
        return Pair(click.format_filename(new), "reference", click.format_filename(old), comparison)

    pairs = [pair(reference, candidate) for candidate in candidates]
    for each in pairs:
        if not each.comparison.findings and not each.comparison.problems:
            raise BadUsage(f"{_whole(each.reference)} holds no numbers to compare with")
    # Where all differ from the reference, it may be the odd one itself.
    differing = [{(f.file, f.array) for f in each.comparison.findings if not f.agrees} for each in pairs]
    peers = [pair(candidates[0], other) for other in candidates[1:]] if set.intersection(*differing) else []
    return judge(pairs, peers)


def _compare(old: Path, new: Path, limits: Limits) -> Comparison:
    from bot.drift.engine import compare  # here, so that --help does not pay for numpy

    for path in (old, new):
        if not path.is_dir() and not path.is_file():
            raise BadUsage(f"{_whole(str(path))} is not a regular file; save it to one first")
    if old.is_file() and new.is_file():
        return _without_file_names(compare({new.name: old}, {new.name: new}, limits))
    folders = old.is_dir() and new.is_dir()
    return compare(_files(old), _files(new), limits, shared_only=not folders, skip_other_files=folders)


def _without_file_names(comparison: Comparison) -> Comparison:
    """Drops the files' names, so that an array has one name across single files of any names."""
    return replace(
        comparison,
        findings=tuple(replace(each, file="") for each in comparison.findings),
        problems=tuple(replace(each, file="") for each in comparison.problems),
    )


def _files(path: Path) -> dict[str, Path]:
    if path.is_file():
        return {path.name: path}
    found = {}
    try:
        for file in _walk(path, frozenset()):
            found[file.relative_to(path).as_posix()] = file
            if len(found) > MAX_FILES:
                raise BadUsage(f"{_whole(str(path))} is over the limit of {MAX_FILES:,} files")
    except OSError as error:
        raise BadUsage(f"cannot read {_whole(str(error.filename))}: {error.strerror}") from None
    return found


def _walk(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    """Yields every file that is not hidden. Links are followed, except in a circle."""
    if (real := folder.resolve()) in above:
        return
    for path in folder.iterdir():
        if path.name.startswith("."):
            continue
        if path.is_dir():
            yield from _walk(path, above | {real})
        elif path.is_file() or not path.exists():  # a broken link is reported when it is read
            yield path


def _as_json(report: Report) -> dict[str, object]:
    return {
        "state": report.state,
        "description": comment.summary(report),
        "findings": list(map(_finding_as_json, report.findings)),
        "problems": list(map(asdict, report.problems)),
        "uncompared": list(map(asdict, report.uncompared)),
    }


def _finding_as_json(finding: Finding) -> dict[str, object]:
    fields = {key: value for key, value in asdict(finding).items() if key not in _SERVER_FIELDS}
    return {"source": finding.source, "name": finding.name, **fields}


def _print(report: Report) -> None:
    differing = sum(not finding.agrees for finding in report.findings)
    shown = report.findings[: differing + _SHOWN_ROWS]
    if shown:
        rows = [comment.HEADINGS, *map(comment.cells, shown)]
        # The reference is on the command line, and so is a lone candidate.
        left_out = {"Against"}
        if len({each.source for each in report.findings}) == 1:
            left_out.add("Of")
        elif not any(each.file or each.array for each in shown):
            left_out.add("Output")
        columns = [
            column for column in zip(*rows, strict=True) if column[0] not in left_out and any(column[1:])
        ]
        headings, *body = zip(*columns, strict=True)
        print_table(headings, body)
        click.echo()
    if hidden := len(report.findings) - len(shown):
        click.echo(f"{hidden:,} more agree; --json lists them.")
    for each in report.uncompared[:_SHOWN_ROWS]:
        click.echo(f"Not compared: {plain(visible(each.name))} of {plain(each.side)} ({each.why})")
    if not report.problems:
        click.echo(f"{report.state}: {comment.summary(report)}")


def _whole(text: str) -> str:
    return plain(text, 500)
