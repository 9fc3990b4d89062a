"""`override`: a person makes jobs count as passed."""

from bot.core import messages
from bot.core.commands.selection import claim_jobs, objection_to_base
from bot.core.commands.spec import Call, CommandSpec
from bot.core.track.job_state import derive
from bot.model.commands import Outcome
from bot.model.consents import Override
from bot.parser.syntax import Syntax
from bot.settings.schema import Job
from bot.text import code

ROUNDING = 2  # GitHub counts whole seconds, in the comment's time and in its answer's


def _override(call: Call) -> Outcome:
    """Makes the named jobs count as passed and drops their wanted starts, or replies why not."""
    turn = call.turn
    login = call.request.actor
    reason = call.command.reason
    if objection := objection_to_base(call):
        call.tell(objection)
        return Outcome.NOT_FOR_BASE
    turn.memory.checks_wanted = True
    jobs = list(filter(call.command.covers, turn.jobs))
    if rebuilt := [job.name for job in jobs if _has_newer_build(call, job)]:
        doubt = f"{messages.listing(rebuilt)} may have been started again since you wrote"
        call.tell(f"{doubt}, so I did nothing. Please look at it and ask again.")
        return Outcome.BUILT_AGAIN
    if call.command.inherited_builds and (refusal := _refuse_unless_inherited(call, jobs)):
        return refusal
    if jobs and not (jobs := claim_jobs(call, jobs)):
        return Outcome.OVERRULED
    for job in jobs:
        memory = turn.memory.job(job.name)
        memory.drop_wanted_start()
        memory.drop_put_off_start()
        turn.memory.consents.overrides[job.name] = Override(
            login, reason, turn.now, turn.pull.base, memory.next_id, call.request.source == "operator"
        )
        turn.log("override", f"Overrode {job.name} on {turn.pull.head[:7]}: {reason}", job, login)
    return Outcome.ACCEPTED


def _refuse_unless_inherited(call: Call, jobs: list[Job]) -> Outcome | None:
    """Refuses an `override --inherited` unless each job still has the failure that the operator was shown."""
    states = derive(call.turn)
    for job in jobs:
        state = states[job.name]
        is_shown = state.current is not None and state.current.url in call.command.inherited_builds
        if not is_shown or state.is_start_owed:
            call.tell(
                f"{code(job.name)} has been run or asked for again since the preview, so I did nothing."
            )
            return Outcome.BUILT_AGAIN
        if not (state.diagnosis and state.diagnosis.inherited):
            call.tell(f"The failure of {code(job.name)} no longer counts as inherited, so I did nothing.")
            return Outcome.NOT_INHERITED
    return None


def _has_newer_build(call: Call, job: Job) -> bool:
    """Whether a build has appeared while the comment was on its way. Each clock measures only an age."""
    turn = call.turn
    written_at = call.request.created_at
    if written_at is None:
        return False
    age = turn.pull.seen_at - written_at - ROUNDING
    return any(
        turn.now - attempt.seen_at < age and not attempt.predates_bot
        for attempt in turn.memory.job(job.name).attempts
    )


OVERRIDE = CommandSpec(
    Syntax("override", ("override",), "jobs and reason"),
    help={"override [job, job] REASON": "makes those jobs count as passed, until a push or a new build"},
    handle=_override,
    roles=lambda repository: repository.override,
    who="the roles in `override`",
    action="override a job",
    is_decision=True,
    is_offered=lambda settings, repository: bool(repository.override),
)
