"""The comments of `notify_author`: one at the first failure that needs the author, and one at the end."""

from collections.abc import Sequence
from dataclasses import replace

from bot.core import messages
from bot.core.plan.rules import will_be_rerun
from bot.core.render.answer import advice, judgement, opening
from bot.core.render.comments import SUMMARY
from bot.core.render.concerns import Concern, Results, needs_author
from bot.core.render.failures import about_findings
from bot.core.render.progress import checks_being_computed, is_diagnosis_near, is_finished
from bot.core.track.job_state import derive
from bot.core.turn import Situation, Turn
from bot.model.comments import OnceAHead, Reply
from bot.model.concerns import Step, Whose
from bot.model.pulls import RED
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
    own = [each for each in results.concerns if each.needs_author and not _is_too_early(turn, each)]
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
    of_checks = [concern for concern in concerns if concern.step == Step.FIX_OR_ACCEPT]
    about_checks = advice(turn, of_checks) if of_checks else ""
    body = messages.paragraphs([text, _list_of(turn, concerns), about_checks])
    if not memory.notified:
        body = messages.reply(turn.pull.author, body)
    if any(concern.needs_author for concern in concerns):
        memory.notified = {concern.name: concern.whose for concern in concerns}
    notice = turn.queue_comment(kind, body)
    notice.links = {each.name: each.comment_name for each in concerns[:MOST_LISTED] if each.comment_name}


def _list_of(turn: Situation, concerns: Sequence[Concern]) -> str:
    """Words a line for each concern. A check's name links to the pull request, until the notice is sent."""
    listed = concerns[:MOST_LISTED]
    lines = [f"- {judgement(each, turn.pull.url)}{_detail(each)}.{about_findings(each)}" for each in listed]
    if len(concerns) > MOST_LISTED:
        lines.append(f"- The summary has {len(concerns) - MOST_LISTED} more.")
    return "\n".join(lines)


def with_links(turn: Situation, reply: Reply) -> str:
    """Returns a reply's text, in which each check links to its comment if that has been posted.

    A check's comment is often written in the same turn as the notice, and has no address before that.
    """
    body = reply.body
    for context, comment_name in reply.links.items():
        if comment_id := turn.memory.known_comment(comment_name).id:
            to_pull_request = link(code(context), turn.pull.url)
            to_comment = link(code(context), f"{turn.pull.url}#issuecomment-{comment_id}")
            body = body.replace(to_pull_request, to_comment)
    return body


def _detail(concern: Concern) -> str:
    """Words the first failed test, the reason or the finding, if any is known, to follow a cause."""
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
        if will_be_rerun(state) or is_diagnosis_near(turn, state) or (needs_approval and has_no_result):
            return False
    last_end = max((state.current.finished_at for state in states if state.current), default=0)
    return is_finished(turn) and not checks_being_computed(turn) and turn.now - last_end <= NEWS_FOR


def _is_too_early(turn: Situation, concern: Concern) -> bool:
    """Whether it is too early to say whose this failure is."""
    return concern.state is not None and is_diagnosis_near(turn, concern.state)


def _is_news(turn: Situation, concern: Concern) -> bool:
    """Whether the pull request does not show yet that this failure needs its author.

    So neither an upgrade nor turning the setting on announces what was there before.
    """
    if concern.state is None:
        shown = turn.memory.known_context(concern.name).shown
        return shown is None or shown.state not in RED
    attempt = concern.state.current
    if attempt is None or not concern.state.is_managed:
        return False
    table = turn.memory.known_comment(SUMMARY).table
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
