"""Turning what requesters are to be told into replies."""

from bot.core import messages
from bot.core.commands.spec import requester_of
from bot.core.render.concerns import Results
from bot.core.render.job_table import job_table
from bot.core.turn import Turn
from bot.model.comments import CORRECTIONS, OnceAHead, Reply, answer_marker, signed
from bot.model.job_memory import Requester

# These waits are short, and the requester gets a reply if one ends without a build.
TOLD_WHEN_THEY_END = ("missing", "indexed", "new base", "wasted try")


def queue_replies(turn: Turn, results: Results) -> None:
    """Joins all that each request is to be told in this turn into one reply, and queues it."""
    memory = turn.memory
    answered = {each.id: each for each in turn.records.requests if each.id in turn.out.outcomes}
    for requester in dict.fromkeys(part.requester for part in memory.reply_parts):
        parts = [part for part in memory.reply_parts if part.requester == requester]
        texts = [job_table(turn, results) if part.is_job_table else part.text for part in parts]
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

    Each counts as sent once, so that GitHub is searched for it before it is posted. A correction comes
    last, and takes the place of a comment that has not been posted yet.
    """
    announcements = turn.records.announcements
    for name in sorted(announcements, key=lambda name: name in CORRECTIONS):
        key = CORRECTIONS.get(name, name)
        body = signed(announcements[name], key)
        reply = Reply(key, body, "", sent_at=turn.now, corrects=True, only_corrects=name in CORRECTIONS)
        turn.memory.replies = [*(each for each in turn.memory.replies if each.key != key), reply]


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
        turn.queue_comment("queue", report)
