"""Finding on GitHub what no webhook announced. GitHub never redelivers by itself."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field

from bot.github.http import GitHubError, RateLimited
from bot.model.comments import answer_marker
from bot.model.pulls import Comment, PullRequest
from bot.service import intake
from bot.service.runtime.context import Bot
from bot.service.tasks.sweep_queue import follow_queue
from bot.store import incidents, notes, pulls, repositories, work
from bot.store.repositories import Project
from bot.store.work import Key, Lease, TryLater

OVERLAP_SECONDS = 60  # GitHub's lists can show a change late
RECHECKED_FOR = 3600
FULL_ROUND_EVERY = 20
OUTAGE = "GitHub outage"

log = logging.getLogger(__name__)


@dataclass
class Progress:
    """How far the sweep has read, on GitHub's clock. Stored as JSON.

    The first two times move only with a change, so that an idle round's requests are free.
    """

    pulls_at: float
    comments_at: float
    swept_at: float
    rounds: int = 0
    before_install: list[int] = field(default_factory=list)  # comments from the second of the installation


def sweep(bot: Bot, lease: Lease) -> float | None:
    """Sweeps one repository on GitHub, keeps an incident open while that fails, and returns the next time."""
    name = lease.key.subject
    interval = bot.settings.watchdog.interval
    project = next((each for each in bot.projects() if each.config.name == name), None)
    if project is None:
        return None
    try:
        _round(bot, lease, project)
    except GitHubError as error:
        if lease.failures:
            general = error.status is None or error.status >= 500 or isinstance(error, RateLimited)
            text, key = (
                (f"{error}; requests and results are held", "") if general else (f"{name}: {error}", name)
            )
            with bot.database.write() as connection:
                incidents.begin(connection, OUTAGE, text, bot.now(), key)
        raise TryLater(error, interval) from error
    if lease.failures:
        with bot.database.write() as connection:
            for key in (OUTAGE, name):
                incidents.end(connection, key, bot.now())
    return bot.now() + interval


def _round(bot: Bot, lease: Lease, project: Project) -> None:
    """Finds the pushes, comments, reviews and merge groups since the last round, and wakes their work.

    It also wakes each base branch's task and, every other round, the pull request that has gone unchecked the
    longest. Its progress is kept in a note.
    """
    note = f"sweep of {project.config.name}"
    with bot.database.read() as connection:
        saved = notes.read(connection, note)
    progress = Progress(**saved) if saved else None
    full = progress is None or bool(lease.wakes) or progress.rounds % FULL_ROUND_EVERY == 0
    if full:
        project = _identify(bot, project, announce=bool(lease.wakes))
    github = bot.repository(project)
    since = project.installation.since
    if progress is None or not project.installation.surveyed:
        progress = Progress(since, int(since), since)
    if not project.installation.surveyed:
        found = _survey(bot, project, progress, note)
    else:
        found = github.recent_pulls(progress.pulls_at - OVERLAP_SECONDS)
        found = _with_all_open(bot, project, found) if full else found
    listed_at = bot.github.latest_date or bot.now()
    follow_queue(bot, project)
    _follow_pulls(bot, project, found)
    comments, newest = github.comments_since(progress.comments_at - OVERLAP_SECONDS, bot.settings.bot_names)
    earliest = max(int(since), min(progress.swept_at, listed_at) - RECHECKED_FOR)
    for comment in sorted(intake.unrecorded(bot, comments), key=lambda comment: comment.id):
        if comment.created_at >= earliest and comment.id not in progress.before_install:
            _take_missed(bot, project, comment)
    _follow_reviews(bot, project, found)  # last, since it takes a request for each pull request
    progress.pulls_at = max([progress.pulls_at, *(pull.updated_at for pull in found)])
    progress.comments_at = max(progress.comments_at, newest)
    progress.swept_at = listed_at
    progress.rounds += 1
    with bot.database.write() as connection:
        due = []
        # A status that somebody overwrote without a webhook is found by looking at each in turn.
        if progress.rounds % 2 == 0 and (number := pulls.longest_unchecked(connection, project.id)):
            due.append(Key("pull", project.id, number))
        branches = pulls.base_branches(connection, project.id) | {project.default_branch}
        due += [Key("branch", project.id, subject=branch) for branch in sorted(branches) if branch]
        work.wake_all(connection, due, bot.now())
        work.renew_lease(connection, lease, bot.now())
        notes.write(connection, note, vars(progress))


def _identify(bot: Bot, project: Project, announce: bool) -> Project:
    """Refreshes the repository's id and name and the bot's account, and warns of teams that it cannot see."""
    github = bot.repository(project)
    name = project.config.name
    identity = github.identity(project.id)
    with bot.database.write() as connection:
        if not repositories.identify(connection, bot.settings.repositories, name, identity):
            raise GitHubError(f"it is configured twice, under two names of {identity.full_name}", 409)
    project = bot.project(identity.id) or project
    bot.account_id(project)
    for team in project.config.committer_teams if announce else ():
        try:
            visible = github.sees_team(team)
        except GitHubError:
            visible = False
        if not visible:
            log.warning("GitHub does not show me the team %s; run `mxnet-bot doctor`", team)
    return project


def _survey(bot: Bot, project: Project, progress: Progress, note: str) -> list[PullRequest]:
    """Records the pull requests and comments from before the bot, so that nothing is started for them.

    Returns all open pull requests.
    """
    github = bot.repository(project)
    since = project.installation.since
    comments, _ = github.comments_since(int(since) - 1, bot.settings.bot_names)
    progress.before_install = [comment.id for comment in comments if comment.created_at <= since]
    found = github.open_pulls()
    with bot.database.write() as connection:
        pulls.add_from_before_the_bot(
            connection, project.id, [pull for pull in found if pull.created_at <= since], since
        )
        repositories.mark_surveyed(connection, project.id)
        notes.write(connection, note, vars(progress))
    return found


def _with_all_open(bot: Bot, project: Project, recent: list[PullRequest]) -> list[PullRequest]:
    """Adds every open pull request to the recent ones, and wakes those that GitHub no longer lists.

    A list that changed between two of its pages can leave one out, and a deleted one is in none.
    """
    found = {pull.number: pull for pull in (*recent, *bot.repository(project).open_pulls())}
    with bot.database.write() as connection:
        gone = [number for number in pulls.open_numbers(connection, project.id) if number not in found]
        work.wake_all(connection, [Key("pull", project.id, number) for number in gone], bot.now())
    return list(found.values())


def _follow_pulls(bot: Bot, project: Project, found: Sequence[PullRequest]) -> None:
    """Wakes the pull requests that differ from what is stored, and hints at misplaced commands."""
    with bot.database.read() as connection:
        rows = pulls.listed(connection, project.id, [pull.number for pull in found])
        changed = []
        for pull in found:
            row = rows.get(pull.number)
            if pulls.differs(row, pull) or (
                row and pulls.has_other_layer_below(connection, project.id, row, pull)
            ):
                changed.append(pull)
    if changed:
        with bot.database.write() as connection:
            work.wake_all(connection, [Key("pull", project.id, pull.number) for pull in changed], bot.now())
    for pull in changed:
        if pull.number not in rows and pull.created_at >= int(project.installation.since):
            intake.take_description(bot, project, pull)


def _take_missed(bot: Bot, project: Project, comment: Comment) -> None:
    """Stores the command of a comment whose webhook never came, unless the bot has answered it.

    After a restore from a back-up, only the bot's own reaction or reply shows that a command has run.
    """
    if not intake.commands_in(bot, project, comment.body):
        return
    github = bot.repository(project)
    account = bot.account_id(project)
    try:
        reacted = comment.kind == "comment" and github.has_reacted(comment.id, account)
        answered: object = reacted or github.find_comment(
            comment.number, account, answer_marker(comment.kind, comment.id)
        )
    except GitHubError as error:
        if not error.is_refusal:
            raise
        answered = False
    if answered:
        intake.record_as_answered(bot, project, comment)
    else:
        intake.take_comment(bot, project, comment, swept=True)


def _follow_reviews(bot: Bot, project: Project, found: Sequence[PullRequest]) -> None:
    """Stores the commands in the reviews of each pull request updated since they were last read."""
    with bot.database.read() as connection:
        rows = pulls.listed(connection, project.id, [pull.number for pull in found])
    for pull in found:
        read_up_to = rows[pull.number].reviews_at if pull.number in rows else 0
        if (pull.is_open or pull.number in rows) and pull.updated_at > read_up_to:
            _read_reviews(bot, project, pull, read_up_to)


def _read_reviews(bot: Bot, project: Project, pull: PullRequest, read_up_to: float) -> None:
    """Stores the commands in a pull request's unread reviews, and how far they have been read.

    It also wakes the pull request if it has reviews and state labels are on.
    """
    # GitHub counts whole seconds, and the present one may bring another review.
    settled = (pull.seen_at or bot.now()) - 2
    try:
        reviews = bot.repository(project).reviews(pull.number)
    except GitHubError as error:
        if error.status is None or isinstance(error, RateLimited):
            raise
        # They stay unread until a later round, and delay no other pull request.
        log.warning("The reviews of pull request %d could not be read: %s", pull.number, error)
        return
    if reviews:
        intake.take_review(bot, project, pull.number)
    for review in intake.unrecorded(bot, reviews):
        if _is_unread(review, read_up_to, project.installation.since):
            _take_missed(bot, project, review)
    with bot.database.write() as connection:
        pulls.put(connection, project.id, pull.number, reviews_at=min(pull.updated_at, settled))


def _is_unread(review: Comment, read_up_to: float, installed_at: float) -> bool:
    """Whether the review is no older than the installation and the last reading, and newer than one."""
    at = review.created_at
    return at >= max(int(installed_at), read_up_to) and at > min(installed_at, read_up_to)
