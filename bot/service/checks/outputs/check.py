"""The `outputs` check: do a job's numbers differ from the base's, another platform's, or its own?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

from bot.core.checks.check import AllowWords
from bot.drift import comment as wording
from bot.drift.judge import Pair, fingerprint, judge
from bot.drift.limits import Limits
from bot.drift.report import Comparison, Finding, Report
from bot.jenkins.artifacts import BadArchive
from bot.service.checks.archived.base_search import BaseSearch
from bot.service.checks.archived.check import ArchiveCheck
from bot.service.checks.archived.comparing import TABLES_SIZE, Comparing
from bot.service.checks.archived.files import Missing
from bot.service.checks.archived.outcome import Item, identity
from bot.service.checks.archived.selection import JobBuilds, SelectedBuild
from bot.service.checks.computing import Question
from bot.service.checks.outputs.base_outputs import BaseOutputs, gather
from bot.service.checks.outputs.downloads import Downloads, Files, scratch_folder
from bot.settings.schema import Job
from bot.store.archives import ArchivedBuild
from bot.text import code, plain

MOST_EARLIER_ATTEMPTS = 3
MOST_DAMAGED_BUILDS = 3  # of the base, that are passed over for an undamaged one


class Outputs(ArchiveCheck):
    """Fails for an output that differs by more than rounding."""

    name = "outputs"
    allow = AllowWords(
        "drift",
        help="accepts an output that differs, or all without a list",
        action="allow drift",
        item="drift",
    )
    waits_for_all = True  # the odd one can be told only among all, and large files are not fetched twice

    def comparing(self, question: Question) -> Comparing:
        return _OutputsComparing(question)

    def needs(self, jobs: Sequence[Job]) -> set[str]:
        return {name for job in jobs if job.outputs for name in (job.name, job.outputs.reference) if name}


@dataclass(frozen=True)
class _Platform:
    """A job's outputs on the head, and on the base branch."""

    job: Job
    part: JobBuilds
    build: SelectedBuild
    head: Files
    base: Files
    base_again: Files  # from another build of the same commit, if there is one
    against_base: Comparison


class _OutputsComparing(Comparing):
    kind = Outputs.name
    always_waits = True  # against an older commit, undoing the base's last change would look like no change

    def rules(self, job: Job) -> str:
        return identity(*self._globs(job))

    def compare(self) -> None:
        with scratch_folder() as folder:
            self._downloads = Downloads(self.bot, folder)
            platforms = {}
            for part in self.selection.jobs:
                if platform := self._platform(part):
                    platforms[part.job] = platform
            pairs: list[Pair] = []
            for platform in platforms.values():
                if platform.job.outputs:
                    pairs += self._pairs(platform, platforms)
            between_jobs = [pair.comparison for pair in pairs if pair.against == "reference"]
            jobs_differ = any(not finding.agrees for each in between_jobs for finding in each.findings)
            if pairs:
                self._take(judge(pairs, list(_peers(platforms)) if jobs_differ else ()))

    def _globs(self, job: Job) -> list[str]:
        """Returns the job's globs. A reference without any takes those of the jobs that refer to it."""
        if job.outputs:
            return list(job.outputs.files)
        others = (each.outputs for each in self.jobs.values() if each.outputs)
        return sorted({glob for outputs in others if outputs.reference == job.name for glob in outputs.files})

    def _platform(self, part: JobBuilds) -> _Platform | None:
        """Compares the job's last complete build with the base, and records remarks and what is lacking.

        If there is none and the job is overridden, it takes what the failed build has archived.
        """
        usable = part.complete or (part.builds if part.overridden_by else ())
        if not usable:
            return None
        job = self.jobs[part.job]
        build = usable[-1]
        globs = self._globs(job)
        needs_each_glob = bool(job.outputs) and build.complete
        try:
            head = self._downloads.of(self.archived(job, build), globs, needs_each_glob)
        except BadArchive as error:
            self.cannot_read(part, build, error)
            return None

        search = self.search_base(job, build)
        base, comparison = self._against_base(job, head, search)
        if not build.complete:
            findings = tuple(each for each in comparison.findings if each.verdict != "missing")
            comparison = replace(comparison, findings=findings)
        self.describe_builds(job, build, search, base.nearest)
        for name, source in base.sources.items():
            if source != base.nearest:
                theirs = self.link_to(source, source.commit[:7])
                self.remarks.append(
                    f"{code(name)} of {code(job.name)} is compared with {theirs}, which has it."
                )
                self.summaries.append(f"partly against {source.commit[:7]}")
        unmatched = [each.name for each in comparison.uncompared if each.why == "new"]
        if unmatched and not search.shows_what_is_new:
            self.add_lost_base(job, unmatched)

        base_again = None
        if base.nearest and len(part.complete) > 1:
            twins = [each for each in search.nearest_first() if each.commit == base.nearest.commit]
            twins.remove(base.nearest)
            base_again = search.read(twins[0], partial(self._downloads.of, globs=globs)) if twins else None
        self.missing += search.missing
        return _Platform(job, part, build, head, base.files, base_again or {}, comparison)

    def _against_base(self, job: Job, head: Files, search: BaseSearch) -> tuple[BaseOutputs, Comparison]:
        """Compares the head's outputs with the base's, and records and passes over damaged base files."""
        limits = _limits(job)
        wanted = [name for name in head if not limits.ignores(name)]
        damaged: set[tuple[ArchivedBuild, str]] = set()
        for _ in range(MOST_DAMAGED_BUILDS + 1):
            base = gather(search, self._downloads, self._globs(job), wanted, damaged)
            if not job.outputs:  # it serves only as a reference
                return base, Comparison()
            comparison = _compare(base.files, head, limits, may_quote=self.may_quote)
            damage = [problem for problem in comparison.problems if problem.side == "reference"]
            if not damage or base.nearest is None:
                return base, comparison
            for problem in damage:
                source = base.sources.get(problem.file, base.nearest)
                damaged.add((source, problem.file if problem.file in base.sources else ""))
                search.has_damage = True
                what = f"{code(problem.file or 'the outputs')} of {code(job.name)}"
                where = self.link_to(source, source.commit[:7])
                self.remarks.append(f"Passed over {what} at {where}: {code(problem.reason)}")
        unreadable = {name for _, name in damaged}
        sound = {name: path for name, path in base.files.items() if unreadable.isdisjoint(("", name))}
        return replace(base, files=sound), _compare(sound, head, limits, may_quote=self.may_quote)

    def _pairs(self, ours: _Platform, platforms: dict[str, _Platform]) -> Iterator[Pair]:
        """Yields the job's comparisons: with the base, with its reference, and with its earlier builds."""
        job = ours.job
        limits = _limits(job)
        assert job.outputs
        yield Pair(job.name, "base", self.selection.base, ours.against_base)
        if theirs := platforms.get(job.outputs.reference or ""):
            on_base = _compare(theirs.base, ours.base, limits, shared_only=True)
            on_head = _compare(theirs.head, ours.head, limits, shared_only=True, may_quote=self.may_quote)
            yield Pair(job.name, "reference", theirs.job.name, on_head, on_base)
        elif job.outputs.reference:
            self.remarks.append(
                f"{code(job.outputs.reference)} has no outputs here to compare {code(job.name)} with."
            )
        earlier = [each for each in ours.part.complete[:-1] if each.base_commit == ours.build.base_commit]
        on_base = _compare(ours.base_again, ours.base, limits, shared_only=True)
        for build in earlier[-MOST_EARLIER_ATTEMPTS:]:
            archived = self.archived(job, build)
            try:
                before = self._downloads.of(archived, self._globs(job), each_glob=True)
            except Missing as error:
                self.missing.append(error)
                continue
            except BadArchive:  # the re-run may be what repaired it
                continue
            findings = _compare(before, ours.head, limits).findings
            self._downloads.discard(archived)
            yield Pair(job.name, "attempt", f"build {build.number}", Comparison(findings), on_base)

    def _take(self, report: Report) -> None:
        """Records the report's findings and problems, and words it."""
        overridden = {part.job: part.overridden_by for part in self.selection.jobs if part.overridden_by}
        excused = [problem.side for problem in report.problems if problem.side in overridden]
        self.summaries += [f"{job} is overridden by {overridden[job]}" for job in excused]
        report = replace(report, problems=tuple(p for p in report.problems if p.side not in overridden))
        self.problems += [plain(wording.problem_line(problem), 400) for problem in report.problems[:20]]
        self.items += [_item(self.selection.base, finding) for finding in report.findings if finding.blamed]
        self.notable |= wording.worth_saying(report)
        sound = replace(report, problems=())
        self.summaries.insert(0, wording.summary(sound))
        if sound.findings:
            self.tables.append(wording.markdown(sound, TABLES_SIZE))


def _limits(job: Job) -> Limits:
    """Returns the job's limits and what it ignores, or the defaults if it has no `outputs`."""
    return Limits(job.outputs.limits, job.outputs.ignore) if job.outputs else Limits()


def _compare(
    reference: Files, candidate: Files, limits: Limits, shared_only: bool = False, may_quote: bool = False
) -> Comparison:
    from bot.drift.engine import compare  # only now, since it loads numpy

    return compare(reference, candidate, limits, shared_only=shared_only, may_quote=may_quote)


def _peers(platforms: dict[str, _Platform]) -> Iterator[Pair]:
    """Compares the jobs that share a reference with each other."""
    for one, other in combinations(platforms.values(), 2):
        ours = one.job.outputs
        theirs = other.job.outputs
        if ours and theirs and ours.reference and ours.reference == theirs.reference:
            comparison = _compare(other.head, one.head, _limits(one.job), shared_only=True)
            yield Pair(one.job.name, "reference", other.job.name, comparison)


def _item(base: str, finding: Finding) -> Item:
    """Makes an item of a finding that is blamed on the pull request."""
    verdict, name, _, against, error, *_ = wording.cells(finding, code)
    short = finding.file.rpartition("/")[2]
    names = (
        finding.name,
        finding.file,
        short,
        finding.array,
        f"{short}:{finding.array}",
        short.rpartition(".")[0],
    )
    size = finding.error or 0
    if finding.verdict == "mismatch" and finding.worst is None and size <= (finding.limit or 0):
        size = 0  # the shape or type has changed, and the values differ only by rounding
    return Item(
        finding.source,
        tuple(dict.fromkeys(plain(each, 300) for each in names if each)),
        f"{name} {verdict} against {against}" + (f", error {error}" if error else ""),
        identity(base, *fingerprint(finding)),
        size,
        "confirmed" if finding.against == "attempt" else "present",
    )
