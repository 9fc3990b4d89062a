"""The wording of replies and status descriptions.

A command is only ever written inside a code span, so nothing that the bot says can trigger it.
"""

import re
from collections.abc import Collection, Iterable, Sequence

from bot.model.attempts import Attempt, StopIntent
from bot.model.job_memory import Hold
from bot.settings.jobpaths import job_path
from bot.settings.schema import Job, Repository, Role, Settings
from bot.text import code, duration, link

PERMISSION_DELAYED = "Delayed: GitHub cannot say yet whether the commenter may run CI"
SUPERSEDED = "Superseded by a newer commit or base"
JOB_DISABLED = "the job is disabled in Jenkins"
LONGEST_COMMAND = 2000  # characters; one that is cut short could not be copied
MOST_ADMINS_NAMED = 10

_HOLDS = {
    "outage": "Delayed: Jenkins cannot be reached; starts when it is back",
    "job error": "Delayed: Jenkins answers with an error for this job; trying again",
    "missing": "Delayed: Jenkins has no job for this pull request yet",
    "indexed": "Delayed: Jenkins has no job for this pull request yet",
    "paused": "Delayed: an operator has paused this job",
    "incident": "Delayed: automatic re-runs are paused while many builds stall",
    "agent": "Delayed: the re-run waits while a bad agent takes builds",
    "drain": "Delayed: waiting its turn in a backlog",
    "new base": "Starts as soon as Jenkins has heard of the new base",
    "wasted try": "Delayed: Jenkins built another commit or base; trying again",
}
_RETRIES = {
    "infrastructure": "an infrastructure failure",
    "flaky": "a flaky failure",
    "quarantine": "a quarantined test's failure",
    "base fix": "the base's repair",
}
_STOPS = {
    "closed": "Stopped: the pull request was closed",
    "replaced": "Stopped to make way for a new build",
    "moved": "Stopped: the head moved after it was asked for",
    "outdated": "Stopped: superseded by a newer commit or base",
    "unapproved": "Stopped: no committer has approved this commit",
    "duplicate": "Stopped as a duplicate",
    "restarting": "Stopped: it kept starting builds that had to be stopped",
}


def reply(login: str, body: str) -> str:
    """Addresses a reply to the requester, who is in the conversation already."""
    mention = f"@{login}" if re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]*", login) else code(login)
    return f"{mention} {body}"


def count(number: int, noun: str) -> str:
    """Words a number with its noun, such as "2 runs"."""
    return f"{number} {noun}{'' if number == 1 else 's'}"


def branch(name: str) -> str:
    """Writes a branch's name, as code unless it is a plain word."""
    return name if name.isascii() and name.isalpha() else code(name)


def typed(settings: Settings, command: str) -> str:
    """Writes a command as somebody would type it, in a code span."""
    return code(f"@{settings.bot_name} {command}", LONGEST_COMMAND)


def joined(items: Sequence[str], most: int | None = None) -> str:
    """Joins items as a sentence does: "a, b and c". Those after the first `most` are only counted."""
    if most is not None and len(items) > most:
        return first_few(items, most)
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def first_few(items: Sequence[str], most: int) -> str:
    """Lists the first few items with commas, and counts the rest: "a, b and 3 more"."""
    rest = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest


def paragraphs(texts: Iterable[str]) -> str:
    """Joins the texts that are not empty as paragraphs."""
    return "\n\n".join(filter(None, texts))


def folded(title: str, text: str) -> str:
    """Hides Markdown behind a title that opens it. The title is HTML."""
    return f"<details><summary>{title}</summary>\n\n{text}\n\n</details>"


def who(repository: Repository, roles: Collection[Role], thread: str = "pull request") -> str:
    """Words the people who have one of these roles."""
    teams = "".join(f" or in {code(team)}" for team in repository.committer_teams)
    names = {
        "author": f"the {thread}'s author",
        "committer": f"committers (with write access{teams})",
        "admin": "the CI admins" if repository.admins else "",
    }
    listed = [name for role, name in names.items() if role in roles and name]
    return joined(listed) or "the people who run this project's CI"


def whom_to_ask(repository: Repository, roles: Collection[Role], thread: str = "pull request") -> str:
    """Words those people for a refusal, with the admins' logins. They are code, so nobody is mentioned."""
    admins = [code(login) for login in repository.admins] if "admin" in roles else []
    return who(repository, roles, thread) + (f" ({joined(admins, MOST_ADMINS_NAMED)})" if admins else "")


def not_for_base(names: Sequence[str], base: str, jobs: Sequence[Job]) -> str:
    """Says that these jobs do not run for this base branch."""
    subject = f"{listing(names)} does not run" if names else "No job runs"
    return f"{subject} on pull requests against {branch(base)}, so I did nothing. {job_list(jobs)}"


def head_moved(old: str, new: str) -> str:
    """Says that a push came before the request could be carried out."""
    return (
        f"The head moved from {old[:7]} to {new[:7]} before I could do that. Please look at it and ask again."
    )


def unapproved(settings: Settings, repository: Repository, names: Sequence[str]) -> str:
    """Says that these jobs were not started, for want of approval."""
    listed = listing(names) + (f" and {len(names) - 5} more" if names[5:] else "")
    people = whom_to_ask(repository, ("committer", "admin"))
    how = f"Only {people} can allow it, with {typed(settings, 'approve ci')}. I have not kept your request."
    return f"This commit is not approved, so I did not start {listed}. {how}"


def head_unseen(head: str) -> str:
    """Says that a decision may have been written before the present head was pushed."""
    doubt = f"The head is {head[:7]}, and I cannot tell that it was there before you wrote."
    return f"{doubt} Please look at it and ask again."


def left_alone(job: Job, phase: str, url: str) -> str:
    """Says that the job is queued or running already."""
    return f"{code(job.name)} is {link(f'already {phase}', url)} on this commit, so I left it alone."


def not_started(job: Job, problem: str) -> str:
    """Says that the bot could not start the job, and why."""
    return f"I could not start {code(job.name)}: {code(problem)}. An operator may have to look at it."


def put_off(job: Job, problem: str) -> str:
    """Says that the job is missing from Jenkins, and that the request is kept."""
    return f"{not_started(job, problem)} I keep your request, and start it when the job is there."


def not_stopped(job: Job, problem: str) -> str:
    """Says that the bot could not stop the job, and why."""
    return f"I could not stop {code(job.name)}: {code(problem)}. An operator has to look at it."


def job_missing(job: Job, number: int) -> str:
    """Says that Jenkins has no job for this pull request at the expected path."""
    return f"Jenkins has no job {job_path(job, number)}"


def delayed(reason: str) -> str:
    """Tells a requester that the request is delayed, and not lost."""
    return f"{reason}. I have your request and will carry it out; there is no need to repeat it."


def hold_reason(hold: Hold) -> str:
    """Words why a start is waiting, for a status."""
    return _HOLDS[hold.reason]


def stopped(intent: StopIntent) -> str:
    """Words why the bot stopped a build, for a status."""
    return _STOPS.get(intent.reason) or f"Cancelled by {intent.actor}"


def origin(attempt: Attempt) -> str:
    """Words why the bot started an attempt unasked, to follow "Running" or "Queued".

    Returns "" unless it is a confirmation, a re-run or the start of a job that never started.
    """
    if attempt.origin == "confirm":
        return f" again to confirm a suspected {attempt.trigger.retry_of}"
    if attempt.origin == "retry":
        return f" again after {_RETRIES.get(attempt.trigger.retry_of, f'a {attempt.trigger.retry_of} build')}"
    return "; it never started, so the bot started it" if attempt.origin == "never started" else ""


def stall_evidence(attempt: Attempt, job: Job, stopping: bool = False) -> str:
    """Words how the attempt has stalled, for a status."""
    action = "stopping it" if stopping else "stopped"
    if attempt.stopped_as("silent"):
        return f"Stalled, silent for {duration(job.watchdog.silent_for)}: {action}"
    if attempt.stopped_as("overdue"):
        return f"Stalled, overdue after its timeout of {duration(job.timeout or 0)}: {action}"
    if attempt.phase == "lost":
        return "Stalled, lost: Jenkins no longer has this build"
    return f"Stalled, waiting over {duration(job.watchdog.queued_for)}: {attempt.wait.long_wait}"


def listing(names: Sequence[str]) -> str:
    """Writes the first five names as code, with commas."""
    return ", ".join(code(name, 60) for name in names[:5])


def job_list(jobs: Sequence[Job], base: str = "") -> str:
    """Lists the jobs in a sentence, or returns "" if there are none.

    With `base` the sentence names that branch, and so stays true when the base changes.
    """
    title = f"Jobs for {branch(base)}" if base else "Jobs"
    return f"{title}: {', '.join(code(job.name) for job in jobs)}." if jobs else ""
