"""Which jobs the changed files do not concern. It posts no status: each such job shows "Skipped"."""

from collections.abc import Collection, Iterable

from bot.core.turn import Situation
from bot.dependencies.source import Changes
from bot.model.checks import SKIPS, Skips
from bot.service.checks.computing import Computed, ComputedCheck, Question
from bot.settings.globs import could_match_beneath, matches_any
from bot.settings.schema import Job, Repository, Settings
from bot.store.encoding import Codec


class Paths(ComputedCheck[Skips]):
    """Compares the changed files with each job's `paths` and `ignore_paths`."""

    name = SKIPS
    codec = Codec(Skips)

    def applies(self, settings: Settings, repository: Repository) -> bool:
        return any(job.paths or job.ignore_paths for job in repository.jobs.values())

    def context(self, settings: Settings) -> str:
        return ""

    def subject(self, turn: Situation) -> str:
        rules = (f"{job.name}:{job.digest({'paths', 'ignore_paths'})}" for job in turn.jobs)
        return " ".join([turn.pull.head, turn.pull.base, *rules])

    def compute(self, question: Question) -> Computed[Skips]:
        jobs = question.project.config.jobs.values()
        return Computed(skips(jobs, question.changes.changes()), question.basis())

    def compute_at_once(self, question: Question) -> Computed[Skips] | None:
        return None if question.changes.listed_files() is None else self.compute(question)


def skips(jobs: Iterable[Job], changes: Changes) -> Skips:
    """Returns the reason for each job that is skipped. A list that is cut short, or empty, skips nothing."""
    paths = {path for file in changes.files for path in file.paths}
    if not paths or changes.truncated:
        return Skips({})
    moved = [file for file in changes.files if file.maybe_submodule]
    submodules = {path for file in moved for path in file.paths}
    reasons = {job.name: _reason_to_skip(job, paths, submodules) for job in jobs}
    return Skips({name: reason for name, reason in reasons.items() if reason})


def _reason_to_skip(job: Job, paths: Collection[str], submodules: Collection[str]) -> str:
    """Returns why the changed paths do not concern the job, or nothing if they do."""

    def concerns_the_job(path: str) -> bool:
        # A submodule that moves can change any file inside it.
        return matches_any(path, job.paths) or (path in submodules and could_match_beneath(path, job.paths))

    relevant = [path for path in paths if not matches_any(path, job.ignore_paths)]
    if not relevant:
        return f"every changed file matches {', '.join(job.ignore_paths)}"
    if job.paths and not any(map(concerns_the_job, relevant)):
        but = ", apart from ignored ones," if any(map(concerns_the_job, paths)) else ""
        return f"no changed file{but} matches {', '.join(job.paths)}"
    return ""
