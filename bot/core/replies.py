"""Turning what requesters are to be told into replies."""

from collections.abc import Mapping

from bot.core import messages
from bot.core.commands.spec import requester_of
from bot.core.plan.rules import retry_cause
from bot.core.render.comments import awaits_diagnosis, is_finished
from bot.core.render.job_status import Verdict
from bot.core.render.summary import job_table
from bot.core.track.job_state import derive
from bot.core.turn import Turn
from bot.model.comments import OnceAHead, Reply, answer_marker, signed
from bot.model.job_memory import Requester
from bot.text import code

NEWS_FOR = 3600  # so that turning the notice on does not announce what ended long ago
# These waits are short, and the requester gets a reply if one ends without a build.
TOLD_WHEN_THEY_END = ("missing", "indexed", "new base", "wasted try")


def queue_replies(turn: Turn, verdicts: Mapping[str, Verdict]) -> None:
    """Joins all that each request is to be told in this turn into one reply, and queues it."""
    memory = turn.memory
    answered = {each.id: each for each in turn.records.requests if each.id in turn.out.outcomes}
    for requester in dict.fromkeys(part.requester for part in memory.reply_parts):
        parts = [part for part in memory.reply_parts if part.requester == requester]
        texts = [job_table(turn, verdicts) if part.is_job_table else part.text for part in parts]
        if not requester.commented:
            for text in texts:
                turn.log("note", text, actor=requester.login)
            continue
        text = "\n\n".join(texts)
        memory.replies_made += 1
        key = f"reply-{requester.request_id}-{memory.replies_made}-{turn.now:.0f}"
        body = signed(messages.reply(requester.login, text), key)
        if (request := answered.get(requester.request_id)) and request.comment_id:
            body = body.replace("\n", f"{answer_marker(request.source, request.comment_id)}\n", 1)
        memory.replies.append(Reply(key, body, requester.login, comment_id=requester.comment_id))
    memory.reply_parts = []


def queue_announcements(turn: Turn) -> None:
    """Queues the comments that tasks have left.

    Each counts as sent once, so that GitHub is searched for it before it is posted.
    """
    for key, text in turn.records.announcements.items():
        others = [reply for reply in turn.memory.replies if reply.key != key]
        turn.memory.replies = [*others, Reply(key, signed(text, key), "", sent_at=turn.now, corrects=True)]


def tell_of_delay(turn: Turn) -> None:
    """Tells a requester that the request is delayed, once for a spell of delay."""
    delays: list[tuple[float, Requester, str]] = [
        (request.received_at, requester_of(request), messages.PERMISSION_DELAYED)
        for request in turn.waiting_requests
    ]
    for memory in turn.memory.jobs.values():
        if memory.wanted and memory.hold and memory.hold.reason not in TOLD_WHEN_THEY_END:
            delays.append((memory.wanted.since, memory.wanted.requester, messages.hold_reason(memory.hold)))
    if not delays:
        turn.memory.delay_told = False
    for since, requester, reason in delays:
        overdue = turn.now - since >= turn.settings.watchdog.delay_notice
        if overdue and requester.commented and not turn.memory.delay_told:
            turn.memory.delay_told = True
            turn.tell(requester, messages.delayed(reason))


def tell_of_merge_group_failure(turn: Turn, report: str) -> None:
    """Queues the report of a merge group's failure, once for its commit."""
    if report and OnceAHead.QUEUE_FAILURE not in turn.memory.told:
        turn.memory.told.append(OnceAHead.QUEUE_FAILURE)
        key = f"queue-{turn.pull.head[:7]}-{turn.now:.0f}"
        turn.memory.replies.append(Reply(key, signed(report, key), ""))


def tell_of_the_end(turn: Turn, verdicts: Mapping[str, Verdict]) -> None:
    """Tells the author that CI has finished, once for a head, if `notify_author` is set."""
    memory = turn.memory
    if not (turn.repository.notify_author and turn.pull.is_open) or OnceAHead.FINISHED in memory.told:
        return
    states = [state for state in derive(turn).values() if state.is_managed]
    to_come = any(
        (retry_cause(s) and s.retries_left > 0)
        or (s.starts_automatically and s.awaits_approval and not s.attempts)
        for s in states
    )
    last_end = max((state.current.finished_at for state in states if state.current), default=0)
    if to_come or awaits_diagnosis(turn) or not is_finished(turn) or turn.now - last_end > NEWS_FOR:
        return
    memory.told.append(OnceAHead.FINISHED)
    red = [code(name) for name, verdict in verdicts.items() if verdict.status.state in ("failure", "error")]
    result = f"These did not pass: {', '.join(red)}." if red else "Every job that ran has passed."
    text = messages.reply(turn.pull.author, f"CI has finished on {turn.pull.head[:7]}. {result}")
    key = f"finished-{turn.pull.head[:7]}-{turn.now:.0f}"
    memory.replies.append(Reply(key, signed(text, key), ""))
