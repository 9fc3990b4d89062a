"""Tracks each `run ci` request until a build starts or the request is dropped."""

from dataclasses import replace

from bot.core import messages
from bot.core.approval import Approval, approval_for
from bot.core.plan.stopping import is_untouched
from bot.core.track.job_state import JobState, counts, derive, needs_a_run
from bot.core.turn import Turn
from bot.model.attempts import Attempt
from bot.model.job_memory import JobMemory, WantedStart
from bot.settings.jobpaths import job_path, page_url
from bot.settings.schema import Job
from bot.text import code


def settle_wanted_starts(turn: Turn) -> None:
    """Drops fulfilled or impossible wanted starts, saying why, and carries others over a push."""
    for name, memory in turn.memory.jobs.items():
        wanted = memory.wanted
        job = turn.repository.jobs.get(name)
        if wanted is None:
            continue
        if any(_fulfils(attempt, wanted) for attempt in memory.attempts):
            memory.drop_wanted_start()
        elif not turn.pull.is_open:
            memory.drop_wanted_start()
            turn.log("request", "Not started: the pull request was closed", job, wanted.requester.login)
        elif job is None or not job.applies_to(turn.pull.base):
            memory.drop_wanted_start()
            turn.tell(wanted.requester, messages.not_for_base([name], turn.pull.base, turn.jobs))
        elif wanted.head != turn.pull.head:
            _follow_push(turn, job, memory, wanted)
        if memory.wanted and job and approval_for(turn, job) is Approval.MISSING:
            memory.drop_wanted_start()
            turn.tell(wanted.requester, messages.unapproved(turn.settings, turn.repository, [name]))


def weigh_wanted_starts(turn: Turn) -> None:
    """Drops each new wanted start, meets it with a live build, or marks builds to stop for it."""
    for state in derive(turn).values():
        wanted = state.memory.wanted
        maybe_lost = any(attempt.watch.missing_since is not None for attempt in state.contenders)
        if wanted and wanted.met_from is None and turn.readable(state.job) and not maybe_lost:
            if wanted.only_if_failed:
                _settle_condition(turn, state.job, wanted)
            if state.memory.wanted:
                _weigh(turn, state, state.memory.wanted)


def give_up(turn: Turn, job: Job, problem: str) -> None:
    """Reports that the job could not be started, and drops the start that is owed on this head."""
    _report_not_started(turn, job, problem, messages.not_started(job, problem))
    turn.memory.job(job.name).give_up_start(problem)


def put_off(turn: Turn, job: Job, problem: str) -> None:
    """Reports that Jenkins lacks the job, and keeps the start until the job appears."""
    _report_not_started(turn, job, problem, messages.put_off(job, problem))
    turn.memory.job(job.name).put_off_start(problem)


def _report_not_started(turn: Turn, job: Job, problem: str, reply: str) -> None:
    """Logs the problem, and gives this reply to whoever asked for the start."""
    if wanted := turn.memory.job(job.name).wanted:
        turn.tell(wanted.requester, reply)
    turn.log("problem", f"Not started: {problem}", job)


def follow_problems(turn: Turn) -> None:
    """Forgets why a job could not be started, once the job has appeared or somebody else has built it."""
    for job in turn.jobs:
        memory = turn.memory.job(job.name)
        facts = turn.readable(job)
        if not memory.problem or facts is None:
            continue
        if memory.put_off and facts.exists and facts.buildable:
            memory.forget_problem()
            memory.hold_start("missing", turn.now)
            turn.out.progressed = True
        elif _has_been_built_since(turn, memory):
            memory.forget_problem()


def _has_been_built_since(turn: Turn, memory: JobMemory) -> bool:
    """Whether the head has had a build that counts since the job's start was given up."""
    newer = (attempt for attempt in memory.attempts if attempt.id >= memory.tries_from)
    return any(attempt.confirmed and counts(attempt, turn.pull.head) for attempt in newer)


def _fulfils(attempt: Attempt, wanted: WantedStart) -> bool:
    """Whether this attempt is the build that the requester asked for."""
    if (
        wanted.met_from is None
        or attempt.commit != wanted.head
        or attempt.void
        or attempt.stopped_as("duplicate")
    ):
        return False
    if attempt.live:
        is_new = attempt.id >= wanted.met_from or (attempt.stop is None and not attempt.aborting)
        return attempt.phase == "running" and attempt.confirmed and is_new
    return attempt.id >= wanted.met_from


def _follow_push(turn: Turn, job: Job, memory: JobMemory, wanted: WantedStart) -> None:
    """Carries a wanted start to the new head, or drops it, says so and marks its builds to stop."""
    if wanted.carries_over:
        wanted.carry_over(turn.pull.head)
        if job.optional:
            turn.memory.consents.name_job(job.name)
        if any(_fulfils(attempt, wanted) for attempt in memory.attempts):
            memory.drop_wanted_start()  # what was queued for the old head has built the new one
        return
    memory.drop_wanted_start()
    turn.tell(wanted.requester, messages.head_moved(wanted.head, turn.pull.head))
    turn.log("request", "Not started: the head moved first", job, wanted.requester.login)
    for attempt in memory.live:
        if attempt.origin == "command" and attempt.trigger.asked_for == wanted.head:
            attempt.ask_to_stop("moved", turn.now)


def _spend_a_run(turn: Turn, job: Job, wanted: WantedStart) -> bool:
    """Counts the start against `runs_per_commit`. Returns False, and says so, if none is left."""
    memory = turn.memory
    most = turn.repository.runs_per_commit
    if most is None:
        return True
    memory.runs = {
        head: runs for head, runs in memory.runs.items() if head in (wanted.head, *memory.former_heads)
    }
    runs = memory.runs.setdefault(wanted.head, {})
    if runs.get(job.name, 0) < most:
        runs[job.name] = runs.get(job.name, 0) + 1
        return True
    limit = f"has had the {messages.count(most, 'run')} that can be asked for on this commit"
    deciders = [role for role in turn.repository.allow if role != "author"]
    people = messages.whom_to_ask(turn.repository, deciders)
    turn.tell(wanted.requester, f"{code(job.name)} {limit}. Only {people} can start it again.")
    turn.log("request", "Not started: `runs_per_commit` is reached", job, wanted.requester.login)
    return False


def _settle_condition(turn: Turn, job: Job, wanted: WantedStart) -> None:
    """Keeps a `run ci [failed]` from an outage only if the same command would start the job now."""
    memory = turn.memory.job(job.name)
    memory.drop_wanted_start()
    if needs_a_run(turn, derive(turn)[job.name]):
        memory.want_start(replace(wanted, only_if_failed=False))


def _weigh(turn: Turn, state: JobState, wanted: WantedStart) -> None:
    """Drops a new request, meets it with a healthy build and says so, or marks live builds to stop."""
    memory = state.memory
    needs_a_build = wanted.force or not any(attempt.healthy for attempt in state.contenders)
    if needs_a_build and wanted.capped and not _spend_a_run(turn, state.job, wanted):
        memory.drop_wanted_start()
        return
    memory.commanded = True
    memory.allow_new_tries()
    for attempt in state.attempts:
        if attempt.stopped_as("cancelled") and is_untouched(attempt, turn.now):
            attempt.withdraw_stop()
    healthy = [] if wanted.force else [attempt for attempt in state.contenders if attempt.healthy]
    wanted.await_attempt(healthy[0].id if healthy else memory.next_id)
    if not healthy:
        for attempt in state.attempts:
            if attempt.live and attempt.stop:
                attempt.stop.renew(f"request {wanted.requester.request_id}")
            elif attempt.live:
                attempt.ask_to_stop("replaced", turn.now, wanted.requester.login)
    elif healthy[0].phase != "sent":
        url = healthy[0].url or page_url(turn.settings.jenkins, job_path(state.job, turn.pull.number))
        turn.tell(wanted.requester, messages.left_alone(state.job, healthy[0].phase, url))
        turn.log(
            "request", f"Left alone: it is already {healthy[0].phase}", state.job, wanted.requester.login
        )
        if _fulfils(healthy[0], wanted):
            memory.drop_wanted_start()
