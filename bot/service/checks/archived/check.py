"""A check that compares what the head's builds archived: its status, its comment and what `allow` accepts."""

from abc import abstractmethod
from collections.abc import Sequence

from bot.core.checks.check import AllowWords, Finding, Section
from bot.core.plan.rules import may_rerun
from bot.core.track.job_state import JobState, derive
from bot.core.turn import Situation
from bot.jenkins.http import JenkinsError
from bot.model.checks import CheckRecord
from bot.model.comments import StandingComment
from bot.model.pulls import State, Status
from bot.service.checks.archived.comparing import Comparing
from bot.service.checks.archived.outcome import OUTCOME, Item, Outcome
from bot.service.checks.archived.selection import SELECTION, Selection, builds_of, is_owed, takes_part
from bot.service.checks.computing import Computed, ComputedCheck, Question
from bot.settings.schema import Job, Repository, Settings
from bot.store.work import TryLater
from bot.text import code, status_description

TRIES_BEFORE_ERROR = 3  # where Jenkins answers with an error; an outage is waited out
_LISTED = 10


class ArchiveCheck(ComputedCheck[Outcome]):
    """A check of archived numbers. Its name is also its status's context and its key in a job file."""

    codec = OUTCOME
    allow: AllowWords
    is_slow = True
    shared_comment = "(numbers)"
    waits_for_all = False  # whether it compares nothing while any build is owed

    @abstractmethod
    def comparing(self, question: Question) -> Comparing:
        """Returns a comparison that has not begun."""

    def needs(self, jobs: Sequence[Job]) -> set[str]:
        """Returns the jobs whose builds it reads."""
        return {job.name for job in jobs if getattr(job, self.name)}

    def confirmations(self, job: Job) -> int:
        """Returns how many re-runs of the job a suspicion may cost."""
        return 0

    def applies(self, settings: Settings, repository: Repository) -> bool:
        return bool(self.needs(list(repository.jobs.values())))

    def context(self, settings: Settings) -> str:
        return self.name

    def subject(self, turn: Situation) -> str | None:
        states = self._states(turn)
        parts = [state for state in states if takes_part(state)]
        jobs = tuple(builds_of(state, self._rules(state.job)) for state in parts)
        needs_more_builds = self.waits_for_all or not any(job.builds for job in jobs)
        if not states or (needs_more_builds and any(map(is_owed, parts))):
            return None
        selection = Selection(
            head=turn.pull.head,
            base=turn.pull.base,
            jobs=jobs,
            left_out=tuple(state.job.name for state in states if not takes_part(state)),
            has_acceptances_ahead=any(each.is_from_ahead for each in self.acceptances(turn)),
        )
        return SELECTION.dump(selection)

    def compute(self, question: Question) -> Computed[Outcome]:
        comparing = self.comparing(question)
        jobs = question.project.config.jobs
        for part in comparing.selection.jobs:
            if part.job not in jobs or part.rules != self._rules(jobs[part.job]):
                pause = question.bot.settings.watchdog.interval
                raise TryLater("a job file has changed since the question", pause)
        try:
            return comparing.compute()
        except JenkinsError as error:
            is_refusal = error.status in (400, 401, 403)
            # An error would eject a merge group's pull request, so there the queue's timeout is the limit.
            may_pass = question.failures < TRIES_BEFORE_ERROR or question.memory.merge_group is not None
            if error.is_outage or (may_pass and not is_refusal):
                raise
            outcome = comparing.unread(f"Cannot read the archived files: {error}")
            return Computed(outcome, provisional="" if question.is_last_try else str(error))

    def in_doubt(self, turn: Situation) -> bool:
        states = [state for state in self._states(turn) if takes_part(state) and not state.override]
        return turn.look.pull is not None and not all(turn.readable(state.job) for state in states)

    def reruns(self, turn: Situation, result: Outcome) -> dict[str, str]:
        suspected = {item.job for item in self._unaccepted(turn, result) if item.standing == "suspect"}
        if not suspected:
            return {}
        return {
            state.job.name: self.allow.noun
            for state in self._states(turn)
            if state.job.name in suspected and may_rerun(state) and not is_owed(state)
            if state.confirmations(turn.pull.head) < self.confirmations(state.job)
        }

    def status(self, turn: Situation, record: CheckRecord[Outcome]) -> Status | None:
        states = self._states(turn)
        if not states:
            return None
        state: State = "pending"
        if owed := [each.job.name for each in states if takes_part(each) and is_owed(each)]:
            text = f"Waiting for {', '.join(owed)}"
        elif record.result is not None:
            state, text = self._verdict(turn, record.result)
        elif record.delayed:
            text = "Delayed: the archived files cannot be read yet; trying again"
        else:
            text = "Comparing the archived files"
        return Status(state, status_description(text), turn.pull.url)

    def section(self, turn: Situation, result: Outcome) -> Section | None:
        comment = turn.memory.standing_comments.get(self.comment_name, StandingComment())
        waiting = self.findings(turn, result)
        if not (result.notable or waiting or self.name in comment.sections):
            return None
        parts = [result.text or f"**{self.name.capitalize()}:** nothing to report any more."]
        parts += self._accepted_lines(turn)
        if waiting:
            command = f"`@{turn.settings.bot_name} allow {self.allow.noun}`"
            parts.append(f"If this is intended, a committer can accept it with {command}, all or by [name].")
        return Section("\n\n".join(parts), result.text, waiting)

    def findings(self, turn: Situation, result: Outcome, names: Sequence[str] = ()) -> list[Finding]:
        typed = {name.casefold() for name in (*names, " ".join(names))}  # one name may contain spaces
        return [
            Finding(item.identity, item.names[0], item.headline, item.size)
            for item in self._waiting(turn, result)
            if not names or any(name.casefold() in typed for name in (*item.names, item.job))
        ]

    def identities(self, result: Outcome) -> set[str]:
        return {item.identity for item in result.items}

    def jobs_at_fault(self, turn: Situation, result: Outcome) -> list[str]:
        has_other_problems = len(result.problems) > len(result.of_broken_builds)
        if has_other_problems or self._unaccepted(turn, result):
            return []
        return list(dict.fromkeys(result.of_broken_builds))

    def _rules(self, job: Job) -> str:
        """Names the job's pipeline and its settings for this check."""
        return f"{job.source} {job.digest({self.name})}"

    def _states(self, turn: Situation) -> list[JobState]:
        """Returns the states of the jobs that configure the check, and of those that they refer to."""
        states = derive(turn)
        needed = self.needs([state.job for state in states.values() if takes_part(state)])
        return [state for name, state in states.items() if name in needed or getattr(state.job, self.name)]

    def _unaccepted(self, turn: Situation, result: Outcome) -> list[Item]:
        """Returns the result's items that no acceptance covers."""
        acceptances = self.acceptances(turn)
        return [item for item in result.items if not item.is_covered(acceptances)]

    def _waiting(self, turn: Situation, result: Outcome) -> list[Item]:
        """Returns the items that wait for a person. A suspicion does so only if no re-run will decide it."""
        items = self._unaccepted(turn, result)
        undecided = set()
        if any(item.standing == "suspect" for item in items) and result.subject == self.subject(turn):
            settled = {state.job.name for state in self._states(turn) if not is_owed(state)}
            undecided = settled - self.reruns(turn, result).keys()
        return [item for item in items if item.standing != "suspect" or item.job in undecided]

    def _accepted_lines(self, turn: Situation) -> list[str]:
        """Returns a sentence for each of the last people who have accepted something."""
        names_by_login: dict[str, dict[str, None]] = {}
        for each in self.acceptances(turn):
            names_by_login.setdefault(each.login, {})[code(each.name, 40)] = None
        lines = []
        for login, names in list(names_by_login.items())[-_LISTED:]:
            listed = ", ".join(list(names)[:_LISTED])
            more = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
            lines.append(f"Accepted by {code(login)}, at the size shown then: {listed}{more}.")
        return lines

    def _verdict(self, turn: Situation, result: Outcome) -> tuple[State, str]:
        """Returns the state and the description of the status, once no build is owed."""
        if result.awaited:
            job, commit = result.awaited[0]
            return "pending", f"Waiting for {job} to build {commit[:7]} on {turn.pull.base}"
        if result.delay:
            return "pending", result.delay
        items = self._unaccepted(turn, result)
        if any(item.standing in ("confirmed", "present") for item in items):
            return "failure", result.summary
        if result.problems:
            return "error", "; ".join(result.problems)
        if unverified := dict.fromkeys(item.job for item in items if item.standing == "unverified"):
            return "error", f"Cannot judge {', '.join(unverified)}: results of {turn.pull.base} are missing"
        if items and not self.reruns(turn, result):
            return "pending", f"Suspect. Decide it with: @{turn.settings.bot_name} run ci [{items[0].job}]"
        if items:
            return "pending", result.summary
        if not result.items:
            return "success", result.summary
        used = [each for each in self.acceptances(turn) if any(i.is_covered([each]) for i in result.items)]
        logins = ", ".join(sorted({each.login for each in used}))
        names = ", ".join(dict.fromkeys(item.names[0] for item in result.items[:_LISTED]))
        return "success", f"Accepted by {logins}: {names}"
