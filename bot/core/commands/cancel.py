"""`cancel ci`."""

from bot.core import approval
from bot.core.commands.permissions import DECIDERS
from bot.core.commands.selection import claim_jobs, objection_to_base
from bot.core.commands.spec import Call, CommandSpec
from bot.core.track.job_state import derive
from bot.model.commands import Outcome
from bot.parser.syntax import Syntax
from bot.settings.jobpaths import UMBRELLA

NOTHING_TO_CANCEL = "None of those jobs is queued or running, so there was nothing to cancel."
ALWAYS_HAS_ENDED = "That ends `approve ci always`: later pushes need approval again."


def _cancel(call: Call) -> Outcome:
    """Cancels the named jobs, or replies why not. A decider's cancel also takes back their approval."""
    turn = call.turn
    if objection := objection_to_base(call):
        call.tell(objection)
        return Outcome.NOT_FOR_BASE
    if call.is_by_a_decider and approval.withdraw_from_later_pushes(turn, call.request, call.saw_the_head):
        call.tell(ALWAYS_HAS_ENDED)
    states = derive(turn)
    jobs = [job for job in turn.jobs if call.command.covers(job)]
    if jobs and not (jobs := claim_jobs(call, jobs)):
        return Outcome.OVERRULED
    names = [job.name for job in jobs]
    if len(jobs) == len(turn.jobs) and turn.repository.umbrella:
        names.append(UMBRELLA)
    affected = any(
        states[job.name].expected or states[job.name].undecided or not turn.readable(job) for job in jobs
    )
    for name in names:
        memory = turn.memory.job(name)
        if memory.live or memory.wanted or memory.hold or memory.put_off:
            affected = memory.commanded = True
        memory.cancel(call.requester, turn.now)
    if call.is_by_a_decider:
        approval.withdraw(turn, call.request, jobs)
    if not affected:
        call.tell(NOTHING_TO_CANCEL)
    return Outcome.ACCEPTED


CANCEL = CommandSpec(
    Syntax("cancel", ("cancel ci",), "jobs", ("stop", "abort", "kill", "cancel-ci")),
    help={"cancel ci [job, job]": "stops those jobs; `[all]` stops every one"},
    handle=_cancel,
    roles=lambda repository: repository.allow,
    privileged=lambda repository: DECIDERS if approval.is_turned_on(repository) else (),
    who="the roles in `allow`",
    action="run or cancel CI here",
)
