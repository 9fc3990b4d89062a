"""Writing a turn's statuses and comments to GitHub, within the budgets and the most urgent first."""

import logging
import math
from collections.abc import Sequence
from functools import partial

from sqlalchemy import Connection

from bot.core.decide import Rendering
from bot.core.render.ranks import shows_deciding_green, status_rank
from bot.core.schedule import after_pause
from bot.core.track import statuses
from bot.core.turn import Turn
from bot.github.http import GitHubError, RateLimited
from bot.model.comments import Reply
from bot.model.ranks import Rank
from bot.service.loop.labelling import EditLabels
from bot.service.loop.leased_turn import LeasedTurn
from bot.service.loop.write_queue import WriteQueue
from bot.service.loop.writes import EditComment, PostReply, React, ReactConfused, SetStatus, Write
from bot.service.runtime import limits
from bot.service.runtime.write_limits import is_nearly_spent
from bot.store import budgets, owed_writes, pulls

AT_ONCE = 4  # GitHub asks for writes in series; a few at a time stays far from its limits

log = logging.getLogger(__name__)


def planned(turn: Turn, rendering: Rendering) -> list[Write]:
    """Lists all that the turn has to write, the most urgent first."""
    rows = rendering.rows or {}
    writes = [
        *(SetStatus(turn, each, status_rank(turn, each, rows.get(each.job))) for each in rendering.statuses),
        *(React(turn, comment_id) for comment_id in turn.memory.reactions),
        *(ReactConfused(turn, comment_id) for comment_id in turn.memory.confused_reactions),
        *(EditLabels(turn, edit) for edit in (*turn.memory.labels.edits[:1], rendering.label) if edit),
        *(PostReply(turn, reply) for reply in turn.memory.replies if not reply.links),
        *(EditComment(turn, write) for write in rendering.comments),
        # A comment has to be posted before a reply can link to it.
        *(PostReply(turn, reply) for reply in turn.memory.replies if reply.links),
    ]
    return sorted(writes, key=lambda write: write.rank)


def can_write_any(connection: Connection, leased: LeasedTurn, rendering: Rendering) -> bool:
    """Whether one of the turn's writes could go now. Shadow mode only records them, so it never waits."""
    writes = planned(leased.turn, rendering)
    if not writes or leased.turn.repository.shadow:
        return bool(writes)
    return bool(WriteQueue(connection, leased, writes).admitted)


def postpone(leased: LeasedTurn, rendering: Rendering) -> float | None:
    """Saves a turn that writes nothing, with its place in the queue. Returns what `publish` does."""
    with leased.saving(rendering.rows) as connection:
        queue = WriteQueue(connection, leased, planned(leased.turn, rendering))
        queue.record(connection, queue.admitted)
        return leased.bot.now() if queue.admitted else queue.next_try(connection)


def publish(leased: LeasedTurn, rendering: Rendering, new_replies: Sequence[Reply]) -> float | None:
    """Saves the turn and sends the writes whose turn it is.

    Returns when to try the others at the latest, or None if nothing is left to write.
    """
    turn = leased.turn
    with leased.saving(rendering.rows) as connection:
        drop_replies_over_the_caps(connection, leased, new_replies)
        writes = planned(turn, rendering)
        statuses.schedule_retry(turn)
        if writes:
            budgets.lock_all(connection)
        queue = WriteQueue(connection, leased, writes)
        queue.spend(connection)
        queue.record(connection, queue.admitted)
        next_try = queue.next_try(connection)
        for write in queue.admitted:
            write.intend()
    if not queue.admitted:
        return next_try
    written, refused = _send_all(leased, queue.admitted)
    unwritten = [write for write in queue.admitted if write not in written]
    failed = [write for write in unwritten if write not in refused]
    statuses.schedule_retry(turn)
    with leased.saving() as connection:
        queue.give_back(connection, unwritten)
        queue.record(connection, failed)
    if failed:
        return min(after_pause(turn, in_debt=True), next_try or math.inf)
    return next_try


def require_quota(leased: LeasedTurn) -> None:
    """Raises `RateLimited` if a full look would spend requests that are kept for taking back greens.

    It records that among the owed writes, so that operators see it.
    """
    turn = leased.turn
    quota = leased.bot.github.quota(leased.stored.project.full_name)
    if quota is None or not is_nearly_spent(quota):
        return
    if turn.records.requests or shows_deciding_green(turn) or _has_moved_to_a_used_commit(leased):
        return
    if not turn.repository.shadow:
        with leased.bot.database.write() as connection:
            owed_writes.record_unread(connection, leased.stored.project.id, leased.stored.number, turn.now)
    raise RateLimited(quota.resets_at)


def _has_moved_to_a_used_commit(leased: LeasedTurn) -> bool:
    """Whether a webhook has announced a head that may bring a green from before, or from a sibling."""
    memory = leased.turn.memory
    head = leased.stored.likely_head
    if not head or (memory.pull and memory.pull.head == head):
        return False
    with leased.bot.database.read() as connection:
        return head in memory.former_heads or bool(
            pulls.with_head(connection, leased.stored.project.id, head)
        )


def drop_replies_over_the_caps(connection: Connection, leased: LeasedTurn, replies: Sequence[Reply]) -> None:
    """Counts new replies against their addressee's caps, and replaces those past a cap with a reaction."""
    turn = leased.turn
    stored = leased.stored
    for reply in (each for each in replies if each.to):
        caps = limits.replies(turn.settings, reply.to, stored.project.id, stored.number)
        if not budgets.take(connection, 1, turn.now, *caps):
            turn.memory.replies.remove(reply)
            turn.log("capped", "No reply: the hour's replies to this user are spent", actor=reply.to)
            if reply.comment_id:
                turn.memory.confused_reactions.append(reply.comment_id)


def _send_all(leased: LeasedTurn, writes: Sequence[Write]) -> tuple[list[Write], list[Write]]:
    """Sends the writes and records their outcomes. Returns the written and the refused.

    It stops early if GitHub as a whole is in trouble.
    """
    pool = leased.bot.pool(leased.lease.priority)
    written: list[Write] = []
    refused: list[Write] = []
    refusals = []
    for batch in _batches(writes):
        errors = list(pool.map(partial(_send, leased), batch))
        for write, error in zip(batch, errors, strict=True):
            if error and not error.is_refusal:
                log.warning("%s; will try again to %.80s", error, write.description)
                continue
            (refused if error else written).append(write)
            if error and not error.is_unknown_commit:
                leased.turn.log("problem", f"{error}, so I could not {write.description}")
            if error and isinstance(write, SetStatus):
                refusals.append(statuses.Refusal(write.order, str(error), _refusal_kind(error)))
            else:
                write.record(written=error is None)
        if any(error and (isinstance(error, RateLimited) or error.status is None) for error in errors):
            break
    if refusals:
        statuses.record_refusals(leased.turn, refusals)
    return written, refused


def _refusal_kind(error: GitHubError) -> statuses.RefusalKind:
    """Classifies GitHub's refusal of a status, which decides how soon it is tried again."""
    if error.is_unknown_commit:
        return "unknown commit"
    return "invalid" if error.status == 422 else "forbidden"


def _batches(writes: Sequence[Write]) -> list[list[Write]]:
    """Groups the writes that are sent side by side."""
    batches: list[list[Write]] = [[]]
    for write in writes:
        if not _may_join(write, batches[-1]):
            batches.append([])
        batches[-1].append(write)
    return batches


def _may_join(write: Write, batch: Sequence[Write]) -> bool:
    """Whether the write may be sent side by side with this batch.

    Comments go one at a time, to appear in order. Nothing overtakes the withdrawal of an overall green.
    """
    is_second_comment = write.is_comment and any(other.is_comment for other in batch)
    follows_overall = any(other.rank == Rank.OVERALL_WITHDRAWAL for other in batch)
    return len(batch) < AT_ONCE and not is_second_comment and not follows_overall


def _send(leased: LeasedTurn, write: Write) -> GitHubError | None:
    """Sends one write while the lease lasts, and returns GitHub's error if there is one."""
    bot = leased.bot
    project = leased.stored.project
    leased.require_lease()
    try:
        write.send(bot.repository(project), partial(bot.account_id, project))
    except GitHubError as error:
        return error
    return None
