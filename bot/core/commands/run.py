"""`run ci`."""

from bot.core import approval, messages
from bot.core.approval import Approval
from bot.core.commands.permissions import DECIDERS
from bot.core.commands.selection import claim_jobs, objection_to_base
from bot.core.commands.spec import Call, CommandSpec
from bot.core.track.job_state import JobState, derive, needs_a_run
from bot.model.commands import Command, Outcome
from bot.model.job_memory import WantedStart
from bot.parser.syntax import Syntax
from bot.settings.schema import Job

_GUESSES = (
    *("rerun", "re-run", "retest", "re-test", "retry", "rebuild", "restart", "retrigger", "re-trigger"),
    *("recheck", "test", "build", "trigger", "start", "try", "runci", "run-ci", "requeue", "redo"),
)


def _author_may_run(call: Call) -> bool | None:
    """Whether the pull request's author may run CI. If so, anybody's command outlasts a push."""
    return call.has_role(call.turn.pull.author, call.turn.repository.allow)


def _is_ready(call: Call) -> bool:
    """Whether the paths, the author's trust and the author's role are known, as far as they matter."""
    turn = call.turn
    states = [state for state in derive(turn).values() if call.command.covers(state.job)]
    paths_unknown = any(state.undecided and not _ignores_paths(call.command, state.job) for state in states)
    trust_unknown = any(state.approval is Approval.UNKNOWN for state in states)
    carry_over_unknown = call.head != turn.pull.head and _author_may_run(call) is None
    return not (paths_unknown or trust_unknown or carry_over_unknown)


def _ignores_paths(command: Command, job: Job) -> bool:
    """Whether the command asks for the job even if the changed files do not concern it."""
    return command.names_job(job) and command.scope != "unbuilt"


def _run(call: Call) -> Outcome:
    """Approves the head if the requester may, and records a wanted start per job, or replies why not."""
    turn = call.turn
    command = call.command
    if objection := objection_to_base(call):
        call.tell(objection)
        return Outcome.NOT_FOR_BASE
    if call.head != turn.pull.head and not _author_may_run(call):
        call.tell(messages.head_moved(call.head, turn.pull.head))
        return Outcome.HEAD_MOVED
    may_approve = call.is_by_a_decider and not call.request.bulk
    approves = (
        may_approve and call.saw_the_head and any(state.awaits_approval for state in derive(turn).values())
    )
    if approves:
        approval.approve(turn, call.request)
    chosen = [state for state in derive(turn).values() if _is_chosen(call, state)]
    if not chosen and approves:
        return Outcome.ACCEPTED
    if not chosen and command.scope == "unbuilt":
        return Outcome.NOT_NEEDED
    if not chosen:
        lack = "No job has failed" if command.scope == "failed" else "That leaves no job to run"
        call.tell(f"{lack} on {turn.pull.head[:7]}, so I started nothing.")
        return Outcome.NOTHING_FAILED if command.scope == "failed" else Outcome.NOTHING_TO_RUN
    if unapproved := [state.job.name for state in chosen if state.awaits_approval]:
        call.tell(
            messages.head_unseen(turn.pull.head)
            if may_approve
            else messages.unapproved(turn.settings, turn.repository, unapproved)
        )
    if len(unapproved) == len(chosen):
        return Outcome.NOT_APPROVED
    if not (jobs := claim_jobs(call, [state.job for state in chosen if not state.awaits_approval])):
        return Outcome.OVERRULED
    for job in jobs:
        _want(call, job)
    return Outcome.ACCEPTED


def _is_chosen(call: Call, state: JobState) -> bool:
    """Whether the command starts this job. One that is optional or skipped must be named."""
    turn = call.turn
    command = call.command
    if not command.covers(state.job):
        return False
    if command.scope == "unbuilt":
        is_decided = state.skipped or state.override or state.memory.cancellation
        return not (state.attempts or is_decided)
    if command.scope != "failed":
        return command.names_job(state.job) or not (state.job.optional or state.skipped)
    if not (state.counts_overall or command.names):
        return False
    may_have_failed = not turn.readable(state.job) and not state.override
    return may_have_failed or needs_a_run(turn, state)


def _want(call: Call, job: Job) -> None:
    """Records that the requester is owed a start of this job, joining one that is owed already."""
    turn = call.turn
    request = call.request
    memory = call.turn.memory.job(job.name)
    in_doubt = call.command.scope == "failed" and not turn.readable(job)
    if in_doubt and memory.wanted:
        return
    if job.optional:
        turn.memory.consents.name_job(job.name)
    # Joining a start that has passed the cap costs no further build.
    is_granted = memory.wanted is not None and (
        not memory.wanted.capped or memory.wanted.met_from is not None
    )
    since = min(request.received_at, memory.wanted.since) if memory.wanted else request.received_at
    force = call.command.force or bool(
        memory.wanted and memory.wanted.force and memory.wanted.met_from is None
    )
    memory.want_start(
        WantedStart(
            call.requester,
            turn.pull.head,
            bool(_author_may_run(call)),
            since,
            force,
            in_doubt,
            request.bulk,
            capped=not (call.is_by_a_decider or is_granted),
        )
    )


RUN = CommandSpec(
    Syntax("run", ("run ci",), "jobs", _GUESSES, takes_failed=True),
    help={
        "run ci [job, job]": "starts those jobs, or a group, on the head commit",
        "run ci [all]": "starts every job that is not optional or skipped; `except [job]` leaves some out",
        "run ci [failed]": "starts the jobs that did not pass",
    },
    handle=_run,
    roles=lambda repository: repository.allow,
    privileged=lambda repository: (
        DECIDERS if approval.is_turned_on(repository) or repository.runs_per_commit else ()
    ),
    who="the roles in `allow`",
    action="run or cancel CI here",
    needs_checks=True,
    is_ready=_is_ready,
)
