"""What each job's status should say."""

from dataclasses import dataclass, replace

from bot.core import messages, quarantine
from bot.core.approval import Approval
from bot.core.blame import advice
from bot.core.plan.rules import retry_cause
from bot.core.track import siblings
from bot.core.track.job_state import JobState, derive, is_stale, umbrella_attempts
from bot.core.track.stalls import is_paused, stall_case
from bot.core.turn import Situation
from bot.model.attempts import Attempt
from bot.model.pulls import State, Status
from bot.settings.jobpaths import job_path, page_url
from bot.text import duration, status_description

RESULT_STATES: dict[str | None, State] = {"SUCCESS": "success", "FAILURE": "failure", "UNSTABLE": "failure"}
SHORTEST_WAIT_TOLD = 60  # seconds


@dataclass(frozen=True)
class Verdict:
    """What a job's status should say."""

    status: Status
    attempt: Attempt | None = None  # the one that it reports
    stall: str = ""
    news: bool = False  # it says something that only the bot knows, so a foreign status cannot stand in
    placeholder: bool = False  # there is no build to report yet
    waiting_for: str = ""  # Jenkins' present reason, where the stall is a wait
    waiting_since: float = 0  # and when that wait began
    awaits_approval: bool = False  # only a committer can get it started


def job_verdicts(turn: Situation) -> dict[str, Verdict]:
    """Returns the verdict of each job that has anything to say, whether or not the bot publishes it."""
    unverified = {
        job.name
        for request in turn.waiting_requests
        for command in request.commands
        if command.verb == "run" and command.scope in ("named", "all")
        for job in filter(command.covers, turn.jobs)
    }
    verdicts = {name: _verdict(turn, state, name in unverified) for name, state in derive(turn).items()}
    return {name: verdict for name, verdict in verdicts.items() if verdict}


def result_status(turn: Situation, state: JobState, attempt: Attempt) -> Status:
    """Returns the status of an attempt that is over."""
    if attempt.passed:
        return _status("success", _passed(attempt), attempt.url)
    base = turn.pull.base
    reason = attempt.end.reason if turn.repository.quote_logs else attempt.end.public_reason
    follow_up = _follow_up(state) if attempt is state.current else ""
    if stall_case(attempt):
        return _status("error", f"{messages.stall_evidence(attempt, state.job)}{follow_up}", attempt.url)
    if attempt.stop:
        return _status("error", messages.stopped(attempt.stop), attempt.url)
    if attempt.number is not None and not attempt.confirmed:
        return _status(
            "error", f"Jenkins built no commit: {reason or 'its log says why'}{follow_up}", attempt.url
        )
    result = RESULT_STATES.get(attempt.result, "error")
    diagnosis = state.diagnosis if attempt is state.current else None
    if diagnosis and (diagnosis.cause != "unknown" or advice.blame_phrase(diagnosis, base)):
        text = advice.description(diagnosis, base, follow_up)
    elif result == "failure":
        text = "Unstable" if attempt.result == "UNSTABLE" else "Failed"
    else:
        text = "Not built" if attempt.result == "NOT_BUILT" else "Aborted"
        text += f": {reason}" if reason else ""
    return _status(result, text, attempt.url)


def _passed(attempt: Attempt) -> str:
    """Says how long a passed build ran, and how long it waited for an agent if that is worth telling."""
    waited = attempt.waited_for_agent
    if waited < SHORTEST_WAIT_TOLD:
        return f"Passed in {duration(attempt.end.duration)}"
    return f"Passed in {duration(attempt.end.duration - waited)}, and waited {duration(waited)} for an agent"


def _status(state: State, description: str, url: str) -> Status:
    """Builds a status, with its description cut to what GitHub takes."""
    return Status(state, status_description(description), url)


def _verdict(turn: Situation, state: JobState, unverified: bool) -> Verdict | None:
    """Returns one job's verdict. The first case that applies decides.

    `unverified` means that a command for the job waits for its requester's permission.
    """
    memory = state.memory
    current = state.current
    page = page_url(turn.settings.jenkins, job_path(state.job, turn.pull.number))
    if is_stale(turn, state):
        age = f"Over {duration(turn.repository.stale_after or 0)} old, and the base has moved"
        renewal = f"@{turn.settings.bot_name} run ci [{state.job.name}]"
        return Verdict(_status("pending", f"{age}. Renew it with: {renewal}", page), news=True)
    if state.override:
        text = f"Overridden by {state.override.login}: {state.override.reason}"
        return Verdict(_status("success", text, turn.pull.url), news=True)
    if current and _is_under_way(state, current):
        return _live(state, current, current.url or page)
    if state.is_start_owed:
        text = (
            messages.hold_reason(memory.hold)
            if memory.hold
            else "Starts as soon as the earlier build is over"
        )
        return Verdict(_status("pending", text, page), news=True)
    if memory.problem:
        return Verdict(_status("error", f"Not started: {memory.problem}", page), news=True)
    if unverified and not state.undecided:
        return Verdict(_status("pending", messages.PERMISSION_DELAYED, page), placeholder=True)
    if current and not current.live:
        return _ended(turn, state, current, page)
    return _unstarted(turn, state, page)


def _is_under_way(state: JobState, attempt: Attempt) -> bool:
    """Whether the attempt is live, and says more about the job than a start that is still owed."""
    trigger_has_failed = attempt.phase == "sent" and state.memory.hold is not None
    makes_way_for_another = state.memory.wanted is not None and attempt.stop is not None
    return attempt.live and not trigger_has_failed and not makes_way_for_another


def _ended(turn: Situation, state: JobState, attempt: Attempt, page: str) -> Verdict:
    """Returns the verdict of a job whose newest attempt is over. Only here does a build give a green."""
    if state.ruling and state.passed_by_quarantine:
        # It links no build: a green that does is taken for a passed build's, which needs no upkeep.
        status = _status("success", quarantine.description(turn, state.ruling), turn.pull.url)
        return Verdict(status, attempt, news=True)
    if _may_yet_pass(turn, state, attempt):
        text = "Unstable; checking whether only quarantined tests failed"
        return Verdict(_status("pending", text, attempt.url or page), attempt, news=True)
    status = result_status(turn, state, attempt)
    if attempt.end.unreported:
        status = _status(status.state, f"{status.description}; unreported, so the bot posted it", status.url)
    stall = stall_case(attempt)
    is_blamed_on_others = bool(state.diagnosis and advice.blame_phrase(state.diagnosis, turn.pull.base))
    status = replace(status, url=status.url or page)
    return Verdict(status, attempt, stall, news=bool(stall or state.ruling) or is_blamed_on_others)


def _may_yet_pass(turn: Situation, state: JobState, attempt: Attempt) -> bool:
    """Whether the attempt is unstable, and it is still being found out if a quarantine makes it pass."""
    if state.awaits_inspection:
        return True
    is_unread = attempt.result == "UNSTABLE" and state.awaits_diagnosis and turn.pull.is_open
    return is_unread and bool(quarantine.in_force(turn.records.quarantines, turn.repository, turn.now))


def _live(state: JobState, attempt: Attempt, url: str) -> Verdict:
    """Returns the pending verdict of a job whose attempt is queued, running or stopping."""
    stall = stall_case(attempt)
    if attempt.stop and attempt.stop.abandoned:
        text = "Jenkins does not stop this build; an operator has to"
    elif stall == "waiting":
        text = messages.stall_evidence(attempt, state.job)
    elif stall:
        text = messages.stall_evidence(attempt, state.job, stopping=True) + _follow_up(state)
    elif attempt.stop:
        text = f"{messages.stopped(attempt.stop)}; the build is stopping"
    elif is_paused(attempt):
        text = f"Paused by quiet-down: {attempt.wait.waiting_for}"
    else:
        text = ("Running" if attempt.phase == "running" else "Queued") + messages.origin(attempt)
    news = bool(stall or attempt.stop) or is_paused(attempt)
    verdict = Verdict(_status("pending", text, url), attempt, stall, news)
    if stall != "waiting":
        return verdict
    reason = attempt.wait.waiting_for or attempt.wait.long_wait
    return replace(verdict, waiting_for=reason, waiting_since=attempt.wait.age_from or 0)


def _follow_up(state: JobState) -> str:
    """Words whether the job will be re-run, to end a description. Returns "" if nothing calls for one."""
    if not retry_cause(state):
        return ""
    if state.retries_left <= 0:
        return "; no automatic re-run left"
    hold = state.memory.hold
    if hold and hold.reason == "agent":
        return "; the re-run waits"
    return "; re-run paused" if hold and hold.reason in ("incident", "paused") else "; will be re-run"


def _unstarted(turn: Situation, state: JobState, page: str) -> Verdict | None:
    """Returns the verdict of a job that has no attempt, or None if there is nothing to say."""
    memory = state.memory
    if state.skipped:
        return Verdict(_status("success", f"Skipped: {state.skipped}", turn.pull.url), news=True)
    if memory.cancellation and (state.starts_automatically or memory.commanded):
        status = _status("error", f"Cancelled by {memory.cancellation.requester.login}", page)
        return Verdict(status, placeholder=not memory.commanded)
    if text := _why_undecided(turn, state):
        awaits_approval = state.approval is Approval.MISSING and not state.undecided
        return Verdict(_status("pending", text, page), placeholder=True, awaits_approval=awaits_approval)
    if text := _why_not_run(turn, state):
        return Verdict(_status("pending", text, page), placeholder=True)
    if not state.starts_automatically:
        return None
    wait = next((each.wait for each in umbrella_attempts(turn) if each.wait.long_wait), None)
    if wait and not state.unmet and not memory.hold:
        verdict = Verdict(_status("pending", f"Waiting: {wait.long_wait}", page), placeholder=True)
        return replace(verdict, stall="waiting", waiting_for=wait.long_wait, waiting_since=wait.age_from or 0)
    return Verdict(_status("pending", _what_it_waits_for(turn, state), page), placeholder=True)


def _why_undecided(turn: Situation, state: JobState) -> str:
    """Says what must be settled before a job that counts may start. It is empty if nothing must."""
    if not (state.is_managed and state.counts_overall and turn.pull.is_open):
        return ""
    if state.undecided:
        return "Checking whether the changed files concern it"
    if state.approval is Approval.UNKNOWN:
        return "Delayed: GitHub cannot say yet whether this author's builds need approval"
    return "Needs approval: waiting for a committer" if state.awaits_approval else ""


def _why_not_run(turn: Situation, state: JobState) -> str:
    """Says that a job has not run, where silence could let another build's status pass for its own.

    Returns "" elsewhere.
    """
    is_from_before_the_bot = state.counts_overall and not state.is_managed
    if is_from_before_the_bot and turn.wants_checks and siblings.on_other_bases(turn):
        pull = turn.pull
        return f"Not run for pull request {pull.number}, which has this head and the base {pull.base}"
    if state.starts_automatically or not _could_be_mistaken(turn, state):
        return ""
    return "Not run against this base branch yet" if turn.memory.base_changed else "Not started"


def _could_be_mistaken(turn: Situation, state: JobState) -> bool:
    """Whether GitHub shows, or may soon show, a status for this job from another head or base."""
    sibling_reports_it = any(state.job.name in (other.verdicts or ()) for other in turn.records.siblings)
    if state.is_managed and sibling_reports_it:
        return True
    known = turn.memory.contexts.get(state.job.context.lower())
    if known is None or known.shown is None:
        return False
    has_void_build = any(attempt.commit == turn.pull.head for attempt in state.memory.attempts)
    has_lost_its_build = known.reported and known.shown.state in ("success", "pending")
    return known.ours or turn.memory.base_changed or has_void_build or has_lost_its_build


def _what_it_waits_for(turn: Situation, state: JobState) -> str:
    """Says why a job that starts by itself has not started yet."""
    if state.memory.hold:
        return messages.hold_reason(state.memory.hold)
    if red := [need.job.name for need in state.unmet if need.failed and not need.memory.wanted]:
        return f"Held: needs {', '.join(red)}, which did not pass"
    if needs := [name for name in state.job.needs if turn.repository.jobs[name].applies_to(turn.pull.base)]:
        return f"Starts after {', '.join(needs)}"
    if turn.repository.start == "bot" or state.job.optional:
        return "Starts shortly"
    return "Waiting for Jenkins to start it"
