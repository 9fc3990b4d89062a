"""Telling operators and the culprit what is new about a base branch's breakages."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection

from bot.core.blame.breakage_news import breakage_news, caused_by, follow_namings
from bot.core.blame.line import Line
from bot.core.blame.parts import parts
from bot.core.render import breakages as wording
from bot.model.breakages import BaseFailure, Naming
from bot.model.comments import CULPRIT, CULPRIT_CLEARED
from bot.model.orders import Event
from bot.store import announcements, builds, incidents, turns
from bot.store.breakages import FollowedBranch
from bot.store.encoding import explanation_in
from bot.store.repositories import Project

Failures = Sequence[BaseFailure]


def announce_news(
    connection: Connection, project: Project, branch: str, followed: FollowedBranch, now: float
) -> FollowedBranch:
    """Queues the alerts and comments that are due, and returns the branch with those marked as told."""
    where = f"{branch} of {project.full_name}"
    news = breakage_news(followed.failures, Line(followed.commits))
    remaining = len({each.name for each in news.failures if each.breaks_branch})
    alerts = [wording.repaired_alert(where, failures, remaining) for failures in news.repaired]
    for failures in news.broken:
        pulls_hit = _count_pulls_hit(connection, project, branch, failures)
        alerts.append(wording.broken_alert(where, failures, pulls_hit))
    just_announced = {failures[0].breakage for failures in news.broken}
    earlier_namings = {naming.suspect.label: naming for naming in followed.namings}
    followed_since = max(followed.since, project.installation.since)
    namings = []
    for naming in follow_namings(followed.namings, news.failures):
        earlier = earlier_namings.get(naming.suspect.label)
        caused = caused_by(naming.suspect, news.failures)
        if earlier is None and naming.breakage not in just_announced:
            alerts.append(wording.culprit_alert(where, naming.suspect, caused))
        if earlier and naming.is_cleared and not earlier.is_cleared:
            alerts.append(wording.cleared_alert(where, naming.suspect))
            if naming.has_comment:
                _comment(connection, project, naming, wording.cleared_comment(branch), now)
        if project.config.notify_culprit and _is_owed_a_comment(naming, caused, followed_since):
            text = wording.culprit_comment(branch, naming.suspect, caused, project.config.quote_logs)
            _comment(connection, project, naming, text, now)
            naming = replace(naming, has_comment=True)
        namings.append(naming)
    for text in alerts:
        incidents.alert(connection, text, now, project.id)
    return replace(followed, failures=list(news.failures), namings=namings)


def _is_owed_a_comment(naming: Naming, caused: Failures, followed_since: float) -> bool:
    """Whether a culprit is owed a comment. Builds from before an upgrade or in shadow mode cause none."""
    if naming.has_comment or naming.is_cleared or not naming.suspect.pull:
        return False
    return any(probe.started_at >= followed_since for each in caused if each.is_open for probe in each.failed)


def _comment(connection: Connection, project: Project, naming: Naming, text: str, now: float) -> None:
    """Queues the culprit's one comment, or its correction, and logs that."""
    number = naming.suspect.pull
    event = "Cleared of breaking its base" if naming.is_cleared else "Named as having broken its base"
    turns.add_events(connection, project.id, number, [Event("culprit", event)], now)
    key = CULPRIT_CLEARED if naming.is_cleared else CULPRIT
    announcements.add(connection, project.id, number, key, text, now)


def _count_pulls_hit(connection: Connection, project: Project, branch: str, failures: Failures) -> int:
    """Counts the open pull requests whose status shows one of these failures."""
    names = {(each.job, each.name) for each in failures}
    jobs = {each.job for each in failures}
    numbers = set()
    for row in builds.open_failures_against(connection, project.id, branch, jobs):
        explanation = explanation_in(row.diagnosis)
        if explanation and any((row.job, name) in names for name in parts(explanation)):
            numbers.add(row.number)
    return len(numbers)
