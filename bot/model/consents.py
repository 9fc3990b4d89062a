"""What people have asked for and allowed on the head commit. Stored as JSON: see memory.py."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Override:
    """A person's decision that a job counts as passed."""

    login: str
    reason: str
    at: float
    base: str
    until_attempt: int  # the attempt with this id, the job's next, ends it
    by_operator: bool = False


@dataclass
class Consents:
    """The approvals, overrides and optional jobs of the head commit. A push replaces nearly all of them."""

    author_trusted: bool | None = None  # whether the author's builds need no approval; None until known
    was_trusted: bool = False  # the answer before the push, while the new one is unknown
    approved_by: str = ""
    always_approved_by: str = ""  # who has approved later pushes too
    withdrawn: list[str] = field(default_factory=list)  # jobs that a committer has cancelled since
    withdrawn_at: float = 0  # on GitHub's clock
    asked_for: list[str] = field(default_factory=list)  # optional jobs, by a label
    named: list[str] = field(default_factory=list)  # optional jobs, by a command
    overrides: dict[str, Override] = field(default_factory=dict)  # by job

    def name_job(self, job: str) -> None:
        """Makes an optional job count, because a command has named it."""
        if job not in self.named:
            self.named.append(job)

    def rename_jobs(self, names: Mapping[str, str]) -> None:
        """Follows a renaming of jobs. `names` has each new name, by the old one."""
        for jobs in (self.withdrawn, self.asked_for, self.named):
            jobs[:] = dict.fromkeys(names.get(job, job) for job in jobs)
        self.overrides = {names.get(job, job): each for job, each in self.overrides.items()}
