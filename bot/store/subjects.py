"""The subjects of work that name two things. They are stored, so their text must keep its form."""

from typing import NamedTuple


class JobBuild(NamedTuple):
    """One build of a pull request's job, which is to be diagnosed or inspected."""

    job: str
    number: int

    @property
    def subject(self) -> str:
        return f"{self.number} {self.job}"

    @classmethod
    def from_subject(cls, subject: str) -> "JobBuild":
        number, _, job = subject.partition(" ")
        return cls(job, int(number))


class BaseJob(NamedTuple):
    """A job on a base branch, whose builds are to be recorded."""

    branch: str
    job: str

    @property
    def subject(self) -> str:
        return f"{self.branch} {self.job}"

    @classmethod
    def from_subject(cls, subject: str) -> "BaseJob":
        branch, _, job = subject.partition(" ")  # no branch has a space in its name
        return cls(branch, job)
