"""Builds' benchmark results: downloaded once, then kept in the database."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields

from bot.jenkins import artifacts
from bot.jenkins.artifacts import BadArchive
from bot.service.checks.archived import files
from bot.service.checks.archived.base_search import BaseSearch
from bot.service.checks.archived.files import Missing
from bot.service.runtime.context import Bot
from bot.settings.schema import Benchmarks
from bot.slowdowns.read import MAX_BYTES, read_run
from bot.slowdowns.run import HISTORY, LEAST_HISTORY, Options, Run
from bot.store.archives import ArchivedBuild
from bot.store.encoding import Codec
from bot.tabular.table import BadInput

KIND = "benchmarks"
_RUN = Codec(Run)


def options_of(settings: Benchmarks) -> Options:
    """Returns a job file's settings in the form that the engine takes."""
    return Options(**{each.name: getattr(settings, each.name) for each in fields(Options)})


def reading_rules(settings: Benchmarks) -> str:
    """Returns a digest of the settings by which files are read. Editing any other costs no history."""
    return settings.digest({"files", "key", "value", "before", "after", "unit"})


def unpack(data: bytes) -> Run:
    """Decodes a run as the database keeps it."""
    return _RUN.load(zlib.decompress(data).decode())


def read(bot: Bot, build: ArchivedBuild, settings: Benchmarks, each_glob: bool = True) -> Run:
    """Returns a build's results from the database, or reads them from Jenkins and stores them."""
    if data := files.recall(bot, build):
        return unpack(data)
    with files.tracking_absence(bot, build):
        names = files.matching(bot, build, settings.files, each_glob)
        try:
            run = read_run(_contents(bot, build, names), options_of(settings))
        except BadInput as error:
            raise BadArchive(error) from None
    files.keep(bot, build, zlib.compress(_RUN.dump(run).encode()))
    return run


@dataclass(frozen=True)
class BaseRuns:
    """The base branch's runs that one build is compared with."""

    runs: dict[ArchivedBuild, Run]  # the nearest is last
    missing: list[Missing]  # the builds without which the verdict could be another


def base_runs(search: BaseSearch, settings: Benchmarks, known: dict[ArchivedBuild, Run]) -> BaseRuns:
    """Reads the runs up to the search's commit, and as many later ones as a verdict still takes.

    It adds them to `known`, which saves unpacking them for the next search.
    """

    def reader(build: ArchivedBuild) -> Run:
        if build not in known:
            known[build] = read(search.bot, build, settings, each_glob=False)
        return known[build]

    found: dict[ArchivedBuild, Run] = {}
    missing: list[Missing] = []
    for builds, wanted in ((search.earlier, HISTORY), (search.later, LEAST_HISTORY)):
        for build in builds:
            if len(found) >= wanted:
                break
            run = search.read(build, reader)
            if run is not None:
                found[build] = run
            elif len(found) < LEAST_HISTORY:  # only the latest runs set the level
                missing = list(search.missing)
    return BaseRuns(dict(reversed(found.items())), missing)


def _contents(bot: Bot, build: ArchivedBuild, names: Sequence[str]) -> Iterator[tuple[str, bytes]]:
    """Downloads the named files one by one, within one limit on their total size."""
    room = MAX_BYTES
    limit = f"{MAX_BYTES // 1_000_000} MB"
    for name in names:
        data = b"".join(artifacts.read_file(bot.jenkins, build.key.path, build.number, name, room, limit))
        room -= len(data)
        yield name, data
