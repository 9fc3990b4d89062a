"""The loop: one turn for one pull request. Observe, decide, act, and say when to look again.

GitHub's quota is small, so a turn that only the time has brought about first polls Jenkins alone. If the
poll finds anything to do, its conclusions are dropped and the turn is taken again with a full look.
"""

from dataclasses import dataclass

from bot.core import approval
from bot.core.decide import conclude, decide, decide_blindly, take_in
from bot.core.plan import gate
from bot.core.schedule import FIRST_PAUSE, active_jobs, next_look, record_look
from bot.core.track.configuration import follow_configuration
from bot.core.turn import Turn
from bot.github.http import GitHubError, RateLimited
from bot.model.builds import JobFacts
from bot.model.commands import Outcome
from bot.model.facts import Look
from bot.service.checks.computing import compute_at_once
from bot.service.checks.listing import CHECKS, CODECS
from bot.service.loop import observe
from bot.service.loop.jenkins_look import Shared, is_probing
from bot.service.loop.leased_turn import LeasedTurn
from bot.service.loop.publish import can_write_any, postpone, require_quota
from bot.service.loop.shadow import outlet_for
from bot.service.runtime import limits
from bot.service.runtime.context import Bot
from bot.store import budgets, pulls, repositories, requests, turns, work
from bot.store.turns import Stored
from bot.store.work import Key, Lease, Priority, TryLater


@dataclass(frozen=True)
class _Poll:
    """What came of a look at Jenkins alone."""

    is_enough: bool
    next_at: float | None = None  # where it is enough
    found_orders: bool = False  # a start, stop or scan


def reconcile(bot: Bot, lease: Lease) -> float | None:
    """Takes one turn for the leased pull request. Returns when the next is due, or None if it can rest."""
    with bot.database.read() as connection:
        project = repositories.with_id(connection, bot.settings.repositories, lease.key.repository_id)
        if project is None:
            return None
        stored = turns.load(connection, project, lease.key.number, CODECS)
    poll = _Poll(is_enough=False) if lease.wakes else _poll(_begin(bot, lease, stored))
    if poll.is_enough:
        return poll.next_at
    shares_queue = _may_share_queue(lease, stored) and not poll.found_orders
    try:
        leased = _look_and_decide(bot, lease, stored, "queue" if shares_queue else "nothing")
        if shares_queue and _needs_fresh_queue(leased.turn):
            leased = _look_and_decide(bot, lease, stored, "nothing")
    except observe.NoSuchPull:
        _end_requests(_begin(bot, lease, stored), Outcome.NO_SUCH_PULL_REQUEST)
        return None
    except GitHubError as error:
        must_watch = _stop_unapproved_builds(_begin(bot, lease, stored))
        if must_watch and isinstance(error, RateLimited):  # the next look must not wait for the limit's end
            pause = min(error.until - bot.now(), bot.settings.watchdog.interval)
            raise TryLater(error, max(FIRST_PAUSE, pause)) from error
        raise
    return _carry_out(leased)


def _begin(bot: Bot, lease: Lease, stored: Stored) -> LeasedTurn:
    """Returns a new turn on what is stored, before anything has been read from outside.

    The turn's memory is brought in line with any edits of the job files.
    """
    turn = Turn(
        settings=bot.settings,
        repository=stored.project.config,
        records=stored.records,
        look=Look(bot.now()),
        memory=stored.recall(),
        checks=dict(stored.check_records),
        waiting_requests=list(stored.records.requests),
    )
    follow_configuration(turn)
    return LeasedTurn(bot, lease, stored, turn)


def _may_share_queue(lease: Lease, stored: Stored) -> bool:
    """Whether a recent reading of Jenkins' queue will do. A multibranch job itself shows its next item."""
    in_background = lease.priority == Priority.BACKGROUND and not stored.records.requests
    return in_background and all(job.type == "multibranch" for job in stored.project.config.jobs.values())


def _needs_fresh_queue(turn: Turn) -> bool:
    """Whether the turn would act, or has missed a job. Neither may rest on a shared reading."""
    has_orders = bool(turn.out.starts or turn.out.stops or turn.out.scans)
    missed_a_job = not turn.look.is_issue and not all(map(turn.readable, turn.watched))
    return has_orders or missed_a_job


def _look_and_decide(bot: Bot, lease: Lease, stored: Stored, shared: Shared) -> LeasedTurn:
    """Begins a turn, reads GitHub and Jenkins in full, and decides what to start and stop."""
    leased = _begin(bot, lease, stored)
    require_quota(leased)
    leased.turn.look = observe.full_look(bot, lease, stored, leased.turn.memory, shared)
    _recall_former_head(leased)
    _update_and_decide(leased)
    return leased


def _recall_former_head(leased: LeasedTurn) -> None:
    """Loads what is known of a head's failures, if the look shows that this head has been pushed again."""
    turn = leased.turn
    pull = turn.look.pull
    if pull is not None and pull.head in turn.memory.former_heads:
        with leased.bot.database.read() as connection:
            turn.records = turns.with_failures_of(connection, leased.stored.project, turn.records, pull.head)


def _carry_out(leased: LeasedTurn) -> float | None:
    """Sends the turn's orders to Jenkins, concludes the turn, and sends its writes to GitHub.

    Returns the time of the next look, or None if the pull request can rest.
    """
    turn = leased.turn
    outlet = outlet_for(turn.repository)
    outlet.act(leased)
    leased.meet_siblings()
    leased.read_base()
    earlier_replies = len(turn.memory.replies)
    rendering = conclude(turn, CHECKS)
    next_write_at = outlet.publish(leased, rendering, turn.memory.replies[earlier_replies:])
    return next_look(turn, next_write_at, rendering.summary_waits)


def _end_requests(leased: LeasedTurn, outcome: Outcome) -> None:
    """Ends all of the pull request's waiting requests with this outcome."""
    with leased.saving() as connection:
        for request in leased.stored.records.requests:
            requests.end(connection, request.id, outcome)


def _stop_unapproved_builds(leased: LeasedTurn) -> bool:
    """Keeps unapproved commits from being built while GitHub cannot be read.

    Returns whether a build that may have to be stopped is still live, or may be.
    """
    turn = leased.turn
    if not approval.may_forbid_builds(turn.repository, turn.memory):
        return False
    turn.look = observe.blind_look(leased.bot, leased.lease, leased.stored, turn.memory)
    if turn.look.jobs:
        decide_blindly(turn)
        outlet_for(turn.repository).act(leased)
        leased.save()
    return any(job.live or job.unread for job in turn.memory.jobs.values())


def _poll(leased: LeasedTurn) -> _Poll:
    """Reads Jenkins alone, wakes an outage's backlog, and saves the turn if no full look is needed."""
    bot = leased.bot
    turn = leased.turn
    memory = turn.memory
    must_verify = memory.verify_at is not None and turn.now >= memory.verify_at
    if must_verify or memory.pull is None or turn.records.requests:
        return _Poll(is_enough=False)
    turn.look = observe.poll(bot, leased.lease, leased.stored, memory, active_jobs(turn))
    if _wake_backlog(leased):
        return _Poll(is_enough=True, next_at=turn.now)
    _update_and_decide(leased)
    leased.meet_siblings()
    leased.read_base()
    earlier_replies = len(memory.replies)
    with bot.database.read() as connection:
        if gate.paced_starts(turn):
            gate.hold_beyond(turn, limits.paced_starts_left(connection, turn))
        scans = [job for job in turn.out.scans if budgets.left(connection, limits.scans(job), turn.now)]
        if turn.out.starts or turn.out.stops or scans:
            return _Poll(is_enough=False, found_orders=True)
        rendering = conclude(turn, CHECKS)
        has_news = turn.out.progressed or len(memory.replies) > earlier_replies
        if has_news or can_write_any(connection, leased, rendering):
            return _Poll(is_enough=False)
    next_write_at = postpone(leased, rendering)
    return _Poll(is_enough=True, next_at=next_look(turn, next_write_at, rendering.summary_waits))


def _update_and_decide(leased: LeasedTurn) -> None:
    """Brings the memory up to date with the turn's look, and decides what to start and stop."""
    turn = leased.turn
    lease = leased.lease
    probed = is_probing(leased.bot, lease, turn.memory, turn.now)
    was_idle = not any(job.live for job in turn.memory.jobs.values())
    take_in(turn, CHECKS)
    if turn.look.pull is not None and not turn.records.requests:
        compute_at_once(CHECKS, leased.bot, leased.stored, turn)
    decide(turn, CHECKS)
    record_look(turn, polled=probed or was_idle, announced=lease.priority < Priority.BACKGROUND)


def _wake_backlog(leased: LeasedTurn) -> bool:
    """Wakes all pull requests that an outage held, oldest first, if Jenkins is back.

    Returns whether this one is among them, and must therefore wait its turn.
    """
    turn = leased.turn
    held = (name for name, job in turn.memory.jobs.items() if job.hold and job.hold.reason == "outage")
    if not any(isinstance(turn.look.jobs.get(name), JobFacts) for name in held):
        return False
    with leased.bot.database.write() as connection:
        work.lock_several(connection)
        backlog = {Key("pull", repo, number): at for repo, number, at in pulls.held(connection, "outage")}
        for key, since in backlog.items():
            work.wake(connection, key, since)
    return leased.lease.key in backlog
