"""The comments of `notify_author`: one at the first failure that needs the author, and one at the end."""

from collections.abc import Sequence
from dataclasses import replace

from bot.core import messages
from bot.core.render.answer import advice, judgement, opening
from bot.core.render.comments import SUMMARY
from bot.core.render.concerns import Concern, Results, needs_author, will_be_rerun
from bot.core.render.failures import about_findings
from bot.core.render.progress import awaits_diagnosis, checks_being_computed, is_finished
from bot.core.track.job_state import derive
from bot.core.track.merge_group import RED
from bot.core.turn import Situation, Turn
from bot.model.comments import OnceAHead, Reply, StandingComment, signed
from bot.model.concerns import Step, Whose
from bot.model.memory import ContextMemory
from bot.text import code, link

NEWS_FOR = 3600  # so that turning the notices on does not announce what ended long ago
MOST_LISTED = 20


def notify_author(turn: Turn, results: Results) -> None:
    """Queues the notice that is due, if the setting is on. A head gets each of the two at most once."""
    if not (turn.repository.notify_author and turn.pull.is_open):
        return
    if OnceAHead.FINISHED not in turn.memory.told and _has_just_ended(turn):
        _tell_of_the_end(turn, results)
    elif not turn.memory.notified:
        _tell_of_the_first_failure(turn, results)


def _tell_of_the_first_failure(turn: Turn, results: Results) -> None:
    """Queues the mention of the author, if a failure that needs them has just become known."""
    own = [each for each in results.concerns if each.needs_author and not _awaits_diagnosis(turn, each)]
    if any(_is_news(turn, concern) for concern in own):
        answer = opening(turn, replace(results, concerns=own))
        _queue(turn, "failure", f"{answer} This is about commit {turn.pull.head[:7]}.", own)


def _tell_of_the_end(turn: Turn, results: Results) -> None:
    """Queues the notice that CI has finished, unless the author knows all that it would say."""
    turn.memory.told.append(OnceAHead.FINISHED)
    concerns = [concern for concern in results.concerns if not _was_cancelled_by_comment(concern)]
    is_all_known = {concern.name: concern.whose for concern in concerns} == turn.memory.notified
    if is_all_known and results.concerns:
        return
    ended = f"The jobs have finished on commit {turn.pull.head[:7]}."
    _queue(turn, "finished", f"{opening(turn, results)} {ended}", results.concerns)


def _queue(turn: Turn, kind: str, text: str, concerns: Sequence[Concern]) -> None:
    """Queues a notice that lists these concerns. It mentions the author unless an earlier failure did."""
    memory = turn.memory
    listed = concerns[:MOST_LISTED]
    lines = [f"- {judgement(each, turn.pull.url)}{_detail(each)}.{about_findings(each)}" for each in listed]
    if concerns[MOST_LISTED:]:
        lines.append(f"- The summary has {len(concerns) - MOST_LISTED} more.")
    of_checks = [concern for concern in concerns if concern.step == Step.FIX_OR_ACCEPT]
    pointer = advice(turn, of_checks) if of_checks else ""
    body = "\n\n".join(filter(None, [text, "\n".join(lines), pointer]))
    if not memory.notified:
        body = messages.reply(turn.pull.author, body)
    if any(concern.needs_author for concern in concerns):
        memory.notified = {concern.name: concern.whose for concern in concerns}
    key = f"{kind}-{turn.pull.head[:7]}-{turn.now:.0f}"
    links = {concern.name: concern.comment_name for concern in listed if concern.comment_name}
    memory.replies.append(Reply(key, signed(body, key), "", links=links))


def with_links(turn: Situation, reply: Reply) -> str:
    """Returns a reply's text, with each check's link led on from the pull request to the check's comment.

    A comment has no address until it is posted, so this is done as the reply is sent.
    """
    body = reply.body
    for check, comment_name in reply.links.items():
        if comment_id := turn.memory.standing_comments.get(comment_name, StandingComment()).id:
            url = turn.pull.url
            body = body.replace(link(code(check), url), link(code(check), f"{url}#issuecomment-{comment_id}"))
    return body


def _detail(concern: Concern) -> str:
    """Words the first failed test, the reason or the finding, to follow a failure's cause."""
    if concern.state is None or concern.step == Step.ASK_OPERATOR:
        return f" ({code(concern.status.description)})"
    diagnosis = concern.state.diagnosis
    if diagnosis is None or concern.whose == Whose.NOBODY or diagnosis.explanation.cause == "unknown":
        return ""
    explanation = diagnosis.explanation
    tests = sorted(explanation.tests, key=lambda name: name in diagnosis.base.shared)
    if explanation.cause == "test" and tests:
        return f" ({messages.joined([code(name) for name in tests], 1)})"
    return f" ({code(explanation.reason)})"


def _has_just_ended(turn: Situation) -> bool:
    """Whether all jobs have ended lately, and no re-run, diagnosis or comparison is still to come."""
    states = [state for state in derive(turn).values() if state.is_managed]
    for state in states:
        needs_approval = state.starts_automatically and state.awaits_approval
        has_no_result = not (state.attempts or state.skipped or state.override)
        if will_be_rerun(state) or awaits_diagnosis(turn, state) or (needs_approval and has_no_result):
            return False
    last_end = max((state.current.finished_at for state in states if state.current), default=0)
    return is_finished(turn) and not checks_being_computed(turn) and turn.now - last_end <= NEWS_FOR


def _awaits_diagnosis(turn: Situation, concern: Concern) -> bool:
    """Whether it is too early to say whose this failure is."""
    return concern.state is not None and awaits_diagnosis(turn, concern.state)


def _is_news(turn: Situation, concern: Concern) -> bool:
    """Whether the pull request does not show yet that this failure needs its author.

    So neither an upgrade nor turning the setting on announces what was there before.
    """
    if concern.state is None:
        shown = turn.memory.contexts.get(concern.name.lower(), ContextMemory()).shown
        return shown is None or shown.state not in RED
    attempt = concern.state.current
    if attempt is None or not concern.state.is_managed:
        return False
    table = turn.memory.standing_comments.get(SUMMARY, StandingComment()).table
    result = table.results.get(concern.name) if table else None
    if table is None or result is None or result.attempt_id != attempt.id:
        return turn.now - attempt.finished_at <= NEWS_FOR
    told = table.advice.get(concern.name)
    was_excused = told is not None and not needs_author(told.whose, told.step)
    return was_excused or result.state == "success"


def _was_cancelled_by_comment(concern: Concern) -> bool:
    """Whether somebody cancelled the job in the conversation, where the author has seen it."""
    cancellation = concern.state.memory.cancellation if concern.state else None
    was_written = cancellation is not None and cancellation.requester.commented
    return concern.step == Step.RUN_AFTER_ALL and was_written
