"""The `benchmarks` check: is the pull request slower than the base branch, again and again?"""

from contextlib import suppress
from dataclasses import replace

from bot.core.checks.check import AllowWords
from bot.jenkins.artifacts import BadArchive
from bot.jenkins.http import JenkinsError
from bot.jenkins.steps import read_placement
from bot.service.checks.archived.base_search import BaseSearch
from bot.service.checks.archived.check import ArchiveCheck
from bot.service.checks.archived.comparing import TABLES_SIZE, Comparing
from bot.service.checks.archived.files import Missing
from bot.service.checks.archived.outcome import Item, Standing, identity
from bot.service.checks.archived.selection import JobBuilds, SelectedBuild
from bot.service.checks.benchmarks.runs import KIND, base_runs, options_of, read, reading_rules
from bot.service.checks.computing import Question
from bot.settings import schema
from bot.settings.schema import Job
from bot.slowdowns.comment import cells, markdown
from bot.slowdowns.report import Report, Row
from bot.slowdowns.run import LEAST_HISTORY, Run
from bot.store.archives import ArchivedBuild
from bot.text import code, plain

# Where the base's runs are lost, a result that is this much worse waits for a person.
UNVERIFIED_FACTOR = 1.25
_MOST_AGENTS = 5
_GRAVEST_FIRST = ("failure", "pending", "success")
_STANDINGS: dict[str, Standing] = {
    "worse": "confirmed",
    "failed": "present",
    "missing": "present",
    "unjudged": "unverified",
    "suspect": "suspect",
}


class Benchmarks(ArchiveCheck):
    """Fails for a benchmark that is slower, has failed or has vanished."""

    name = KIND
    allow = AllowWords(
        "slowdown",
        help="accepts a slower, failed or vanished benchmark, or all without a list",
        action="allow a slowdown",
        item="slowdown",
    )

    def comparing(self, question: Question) -> Comparing:
        return _BenchmarksComparing(question)

    def confirmations(self, job: Job) -> int:
        return job.benchmarks.confirm if job.benchmarks else 0


class _BenchmarksComparing(Comparing):
    kind = KIND

    def rules(self, job: Job) -> str:
        assert job.benchmarks
        return reading_rules(job.benchmarks)

    def compare(self) -> None:
        """Judges each job's runs against the base, and adds the summaries and tables, the gravest first."""
        reports = {}
        for part in self.selection.jobs:
            job = self.jobs[part.job]
            assert job.benchmarks
            if runs := self._head_runs(job, job.benchmarks, part):
                reports[part.job] = self._judge(job, job.benchmarks, part, runs)
        names = sorted(reports, key=lambda name: _GRAVEST_FIRST.index(reports[name].state))
        several = len(self.selection.jobs) > 1
        self.summaries[:0] = [(f"{name}: " if several else "") + reports[name].description for name in names]
        with_items = {item.job for item in self.items}
        shown = [name for name in names if reports[name].worth_a_comment or name in with_items]
        for name in shown:
            title = f"Benchmarks of {code(name)}" if several else "Benchmarks"
            report = reports[name] if self.may_quote else reports[name].without_quotations()
            self.tables.append(markdown(report, TABLES_SIZE // len(shown), title).rstrip())

    def _head_runs(self, job: Job, settings: schema.Benchmarks, part: JobBuilds) -> dict[SelectedBuild, Run]:
        """Reads the head's runs, and records it if the last is unreadable or an earlier one is missing."""
        runs = {}
        for build in part.builds:
            try:
                runs[build] = read(self.bot, self.archived(job, build), settings)
            except BadArchive as error:
                if build is part.builds[-1]:
                    self.cannot_read(part, build, error)
                elif isinstance(error, Missing):
                    self.missing.append(error)
        return runs

    def _judge(
        self, job: Job, settings: schema.Benchmarks, part: JobBuilds, runs: dict[SelectedBuild, Run]
    ) -> Report:
        """Compares each of the job's runs with the base that it merged, and records what blocks the merge."""
        from bot.slowdowns.judge import judge  # only now, since it loads numpy

        known: dict[ArchivedBuild, Run] = {}
        searches = [self.search_base(job, build) for build in runs]
        found = [base_runs(search, settings, known) for search in searches]
        self.missing += [missing for each in found for missing in each.missing]
        bases = [list(each.runs.values()) for each in found]
        heads = list(runs.values())
        options = options_of(settings)
        report = judge(bases[-1], heads, settings.confirm, options, bases[:-1])
        if part.broken or part.overridden_by:
            # No re-run follows, and what a broken build lacks has not vanished.
            kept = [row for row in report.rows if row.verdict not in ("suspect", "missing")]
            report = replace(report, rows=tuple(kept))
        rows = [row for row in report.rows if row.fails or row.verdict == "suspect"]
        latest = settings.confirm + 1
        if len(heads) > latest:  # the latest runs may confirm more than was first found, and perhaps accepted
            again = judge(bases[-1], heads[-latest:], settings.confirm, options, bases[-latest:-1])
            rows += again.having("worse")
        self.items += [_item(job.name, self.selection.base, row) for row in rows]
        self._add_unverified(job, report, searches[-1])

        build = list(runs)[-1]
        self.describe_builds(job, build, searches[-1], next(reversed(found[-1].runs), None))
        self.notable |= report.worth_a_comment
        return replace(report, agents=self._agents(job, build)) if report.shift else report

    def _add_unverified(self, job: Job, report: Report, search: BaseSearch) -> None:
        """Records what cannot be judged because the base's runs are lost, as opposed to not yet made."""
        if not report.base_runs and not search.shows_what_is_new:
            self.add_lost_base(job)
        if report.base_runs < LEAST_HISTORY and search.has_losses:
            rows = [row for row in report.having("unjudged") if row.history and _is_much_worse(row)]
            self.items += [_item(job.name, self.selection.base, row) for row in rows]

    def _agents(self, job: Job, build: SelectedBuild) -> tuple[str, ...]:
        """Returns the agents that a build ran on, as far as Jenkins tells them."""
        with suppress(JenkinsError):
            placement = read_placement(self.bot.jenkins, self.archived(job, build).key.path, build.number)
            if placement.source == "jenkins" or self.may_quote:
                return placement.agents[:_MOST_AGENTS]
        return ()


def _is_much_worse(row: Row) -> bool:
    """Whether a result is so much worse than the base's that noise is unlikely to explain it."""
    if row.base is None or row.head is None or row.better is None:
        return False
    is_worse = row.head > row.base if row.better == "lower" else row.head < row.base
    return is_worse and row.factor >= UNVERIFIED_FACTOR


def _item(job: str, base: str, row: Row) -> Item:
    """Makes a finding of a row that has failed, has vanished or looks slower."""
    name = plain(row.name, 300)
    standing = _STANDINGS[row.verdict]
    if row.verdict in ("failed", "missing"):
        kind = "vanished" if row.vanished else "failed"
        return Item(job, (name,), f"{code(name)} {kind}", identity(job, base, row.name, kind), 0, standing)
    _, before, after, change, _, verdict = cells(row)
    headline = f"{code(name)} {verdict}, {change} ({code(f'{before} -> {after}')})"
    if standing == "unverified":
        headline += f", with only {row.history} of {LEAST_HISTORY} base runs left"
    # Growth from zero has no ratio, so its size is the value itself.
    is_from_zero = row.change is None
    size = abs(row.head or 0) if is_from_zero else min(row.factor - 1, 1e300)
    return Item(
        job, (name,), headline, identity(job, base, row.name, (row.unit, is_from_zero)), size, standing
    )
