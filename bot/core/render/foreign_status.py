"""Whether the status that GitHub shows for a job may stay, although the bot did not write it.

A status is judged by its state and by the build that it links, never by its wording.
"""

from enum import Enum, auto

from bot.core.render.job_status import Verdict
from bot.core.track.job_state import JobState
from bot.core.turn import Situation
from bot.model.attempts import Attempt
from bot.model.pulls import Status
from bot.settings.jobpaths import build_in, job_path, path_in


class _Link(Enum):
    """What a status links to."""

    REPORTED_BUILD = auto()  # the one that the verdict is about
    SUPERSEDED_BUILD = auto()
    FORGOTTEN_BUILD = auto()  # of this job and pull request, but neither Jenkins nor the bot has it
    BUILD_OF_ANOTHER_PULL = auto()  # in this pipeline, for a pull request with the same head
    PAGE_OF_PIPELINE = auto()
    ELSEWHERE = auto()


def may_stay(turn: Situation, state: JobState, verdict: Verdict, shown: Status) -> bool:
    """Whether a status that somebody else has posted can stand in for the verdict."""
    agrees = shown.state == verdict.status.state
    has_siblings = bool(turn.records.siblings)
    link = _link_of(turn, state, verdict, shown)
    if link is _Link.REPORTED_BUILD:
        is_running = verdict.attempt is not None and verdict.attempt.live
        return (agrees or is_running) and not verdict.news
    if link is _Link.SUPERSEDED_BUILD:
        return False
    if link is _Link.BUILD_OF_ANOTHER_PULL:
        return agrees and has_siblings
    if verdict.placeholder:
        return _may_stay_without_a_build(turn, link, shown, agrees)
    if link is _Link.FORGOTTEN_BUILD:
        return _links_a_later_build(shown, verdict.attempt)
    return agrees and (has_siblings or not verdict.news)


def linked_attempt(turn: Situation, state: JobState, shown: Status) -> Attempt | None:
    """Returns the attempt whose build the status links, if the bot knows it."""
    path, number = build_in(shown.url) or ("", 0)
    if path.lower() != job_path(state.job, turn.pull.number).lower():
        return None
    return next((each for each in reversed(state.memory.attempts) if each.number == number), None)


def _link_of(turn: Situation, state: JobState, verdict: Verdict, shown: Status) -> _Link:
    """Classifies what the shown status links to: which kind of build, the pipeline's page, or neither."""
    if attempt := linked_attempt(turn, state, shown):
        return _Link.REPORTED_BUILD if attempt is verdict.attempt else _Link.SUPERSEDED_BUILD
    path, number = build_in(shown.url) or (path_in(shown.url), 0)
    if not f"{path}/".lower().startswith(f"{state.job.pipeline}/".lower()):
        return _Link.ELSEWHERE
    if not number:
        return _Link.PAGE_OF_PIPELINE
    # All pull requests share a plain job, so a build that the bot does not know was another's.
    is_own_job = state.job.type != "plain" and path.lower() == job_path(state.job, turn.pull.number).lower()
    return _Link.FORGOTTEN_BUILD if is_own_job else _Link.BUILD_OF_ANOTHER_PULL


def _may_stay_without_a_build(turn: Situation, link: _Link, shown: Status, agrees: bool) -> bool:
    """Whether the status may stay while the bot knows of no build for the head."""
    if shown.state == "success":
        names_this_job = link is _Link.FORGOTTEN_BUILD
        base_never_changed = not turn.memory.base_since
        return names_this_job and base_never_changed
    may_be_a_result = link is not _Link.PAGE_OF_PIPELINE and not turn.memory.base_changed
    return agrees or may_be_a_result


def _links_a_later_build(shown: Status, attempt: Attempt | None) -> bool:
    """Whether the status links to a build with a higher number than the attempt's."""
    _, number = build_in(shown.url) or ("", 0)
    return attempt is not None and attempt.number is not None and number > attempt.number
