"""Recording what webhooks, callbacks and sweeps announce. Nothing here asks GitHub or Jenkins."""

from urllib.parse import unquote

from sqlalchemy import Connection

from bot.core import approval
from bot.core.render.overall import OVERALL
from bot.github.webhooks import (
    BranchMoved,
    Commented,
    Dequeued,
    Edited,
    News,
    PullChanged,
    QueueChanged,
    Renamed,
    ReviewDismissed,
    StatusPosted,
)
from bot.model.commands import Command, Outcome
from bot.model.comments import MARKER_PREFIX
from bot.model.facts import Request
from bot.model.pulls import Comment, Identity, PullRequest, Status
from bot.parser.parsing import mentions, parse
from bot.service.checks.listing import CHECKS, COMMANDS
from bot.service.runtime.context import Bot
from bot.service.runtime.limits import HOUR
from bot.settings.jobpaths import pull_number, watched_jobs
from bot.store import merge_groups, notes, pulls, repositories, requests, work
from bot.store.repositories import Project
from bot.store.work import Key, Priority

EDITS_REMEMBERED_FOR = 7 * 86400


def take_news(bot: Bot, identity: Identity, news: News) -> None:
    """Records what one GitHub webhook says, and wakes the work that it concerns."""
    project = _recognise(bot, identity)
    if project is None:
        return
    match news:
        case Commented(comment, head):
            take_comment(bot, project, comment, head)
            if comment.kind == "review":
                take_review(bot, project, comment.number)
        case ReviewDismissed(number):
            take_review(bot, project, number)
        case Edited():
            _take_edit(bot, project, news)
        case PullChanged():
            _take_pull_change(bot, project, news)
        case StatusPosted():
            _take_status(bot, project, news)
        case BranchMoved():
            _take_branch_move(bot, project, news)
        case QueueChanged():
            _take_queue_change(bot, project, news)
        case Dequeued(number, removal):
            with bot.database.write() as connection:
                merge_groups.record_removal(connection, project.id, number, removal, bot.now())
        case Renamed():
            with bot.database.write() as connection:
                work.wake(connection, Key("sweep", subject=project.config.name), bot.now())


def take_comment(
    bot: Bot, project: Project, comment: Comment, head: str | None = None, swept: bool = False
) -> None:
    """Stores a comment's commands as a request and wakes the loop. Skips the bot's own comments."""
    commands = commands_in(bot, project, comment.body)
    if commands and not _is_own(bot, comment):
        with bot.database.write() as connection:
            _record(bot, project, comment, commands, head, swept, connection)


def take_review(bot: Bot, project: Project, number: int) -> None:
    """Wakes a pull request whose reviews have changed, if state labels depend on them."""
    if project.config.state_labels:
        _wake(bot, [Key("pull", project.id, number)])


def commands_in(bot: Bot, project: Project, text: str) -> tuple[Command, ...]:
    """Parses a comment's text into commands for this repository."""
    jobs = list(project.config.jobs.values())
    syntaxes = [spec.syntax for spec in COMMANDS]
    return tuple(parse(text, bot.settings.bot_names, jobs, syntaxes))


def take_description(bot: Bot, project: Project, pull: PullRequest) -> None:
    """Requests a hint, once, and wakes the pull request, if its description contains a command."""
    meant = [command for command in commands_in(bot, project, pull.body) if command.verb != "hint"]
    if meant:
        hint = Command("hint", mistake="in-description", example=str(meant[0]))
        request = Request(0, "comment", pull.author, (hint,), bot.now())
        with bot.database.write() as connection:
            if requests.add(
                connection, f"description {project.id} {pull.number}", project.id, pull.number, request
            ):
                work.wake(connection, Key("pull", project.id, pull.number), bot.now(), Priority.EVENT)


def record_as_answered(bot: Bot, project: Project, comment: Comment) -> None:
    """Stores a comment's request as ended, since GitHub shows that the bot has answered it."""
    commands = commands_in(bot, project, comment.body)
    request = Request(0, comment.kind, comment.author, commands, bot.now(), comment_id=comment.id)
    with bot.database.write() as connection:
        if added := requests.add(connection, _key(comment), project.id, comment.number, request):
            requests.end(connection, added, Outcome.ANSWERED_EARLIER)


def _record(
    bot: Bot,
    project: Project,
    comment: Comment,
    commands: tuple[Command, ...],
    head: str | None,
    swept: bool,
    connection: Connection,
) -> None:
    """Stores the request once and wakes its pull request. An edited or excess one becomes a hint."""
    now = bot.now()
    caps = bot.settings.caps
    key = _key(comment)
    seen, recent, known_head = requests.precedents(
        connection, key, project.id, comment.number, comment.author, now - HOUR
    )
    if seen:
        return
    saw_edit = swept and notes.read(connection, _edit_note(comment))
    if saw_edit and not notes.read(connection, _edited_command_note(comment)):
        return  # it asked for nothing before the edit
    if saw_edit or (swept and comment.edited):
        commands = (_hint_for_edit(commands[0]),)
    if recent >= caps.commands_per_pull:
        commands = (Command("hint", mistake="too-many"),)
    unheard = recent >= caps.commands_per_pull + caps.replies_per_pull
    if not unheard:
        work.wake(connection, Key("pull", project.id, comment.number), now, Priority.COMMAND)
    request = Request(
        id=0,
        source=comment.kind,
        actor=comment.author,
        commands=commands,
        received_at=now,
        head=head or known_head,
        comment_id=comment.id,
        on_issue=comment.on_issue,
        swept=swept,
        created_at=comment.created_at,
    )
    added = requests.add(connection, key, project.id, comment.number, request)
    if added and unheard:
        requests.end(connection, added, Outcome.OVER_THE_CAP)


def _hint_for_edit(command: Command) -> Command:
    """Returns the hint that an edited command gets.

    It never runs, because anybody with write access can edit another's comment.
    """
    example = command.example if command.verb == "hint" else str(command)
    return Command("hint", mistake="edited", example=example)


def unrecorded(bot: Bot, comments: list[Comment]) -> list[Comment]:
    """Returns the comments that have no request yet. Most of what a sweep finds came by webhook."""
    with bot.database.read() as connection:
        return [comment for comment in comments if not requests.is_recorded(connection, _key(comment))]


def take_callback(bot: Bot, path: str) -> None:
    """Wakes the pull requests that a Jenkins job builds, and for a plain job the sweep of Jenkins.

    A callback does no more than that, since anybody who can edit a Jenkinsfile can send one.
    """
    parent, _, child = path.rpartition("/")
    due: list[Key] = []
    with bot.database.read() as connection:
        for project in repositories.projects(connection, bot.settings.repositories):
            for job in watched_jobs(project.config):
                if job.type == "plain" and job.pipeline.lower() == path.lower():
                    numbers = pulls.with_live_job(connection, project.id, job.name)
                    due += [*(Key("pull", project.id, number) for number in numbers), Key("discover")]
                elif job.pipeline.lower() == parent.lower() and (number := pull_number(job, child)):
                    due += [
                        Key("pull", project.id, n) for n in pulls.listed(connection, project.id, [number])
                    ]
                elif job.pipeline.lower() == parent.lower() and project.config.merge_queue:
                    group = merge_groups.number_of(connection, project.id, unquote(child))
                    due += [Key("pull", project.id, group)] if group else []
    _wake(bot, due)


def _recognise(bot: Bot, identity: Identity) -> Project | None:
    """Returns the configured repository that a webhook is about, or None.

    It goes by the id, which survives a rename. If GitHub has not been asked for that yet, the webhook's is
    stored.
    """
    if known := bot.recognised.get(identity.id):
        return known
    everything = bot.projects()
    if found := next((project for project in everything if project.id == identity.id), None):
        bot.recognised[identity.id] = found
        return found
    name = identity.full_name.lower()
    if not any(project.config.name == name and not project.id for project in everything):
        return None
    with bot.database.write() as connection:
        repositories.identify(connection, bot.settings.repositories, name, identity)
    return bot.project(identity.id)


def _is_own(bot: Bot, comment: Comment) -> bool:
    """Whether the bot wrote this comment."""
    return MARKER_PREFIX in comment.body and comment.author_id == bot.known_account_id()


def _key(comment: Comment) -> str:
    """Returns the key that keeps a comment from being stored twice."""
    return f"{comment.kind} {comment.id}"


def _edit_note(comment: Comment) -> str:
    """Returns the key of the note that says that this comment was edited."""
    return f"edited {comment.kind} {comment.id}"


def _edited_command_note(comment: Comment) -> str:
    """Returns the key of the note that says that this comment had a command before its edit."""
    return f"edited command in {comment.kind} {comment.id}"


def _take_edit(bot: Bot, project: Project, edit: Edited) -> None:
    """Remembers an edit for the sweep. The API shows none of a review, or within a comment's first second."""
    names = bot.settings.bot_names
    if mentions(edit.comment.body, names) and not _is_own(bot, edit.comment):
        expires_at = bot.now() + EDITS_REMEMBERED_FOR
        with bot.database.write() as connection:
            notes.write(connection, _edit_note(edit.comment), True, expires_at)
            if commands_in(bot, project, edit.earlier_body):
                notes.write(connection, _edited_command_note(edit.comment), True, expires_at)


def _take_pull_change(bot: Bot, project: Project, change: PullChanged) -> None:
    """Records a pull request's webhook and wakes it. A command in a new description gets a hint."""
    now = bot.now()
    pull = change.pull
    notices: dict[str, object] = {"opened": True} if change.opened else {}
    notices |= {"due_at": now} if change.makes_jobs_due else {}
    notices |= {"base_changed_at": now} if change.base_changed else {}
    with bot.database.write() as connection:
        work.wake(connection, Key("pull", project.id, pull.number), now, Priority.EVENT)
        pulls.record_webhook(connection, project.id, pull, now, notices)
        if change.opened and pull.author and approval.is_turned_on(project.config):
            pulls.keep_as_opened(connection, project.id, pull, now)
    if change.opened:
        take_description(bot, project, pull)


def _take_status(bot: Bot, project: Project, posted: StatusPosted) -> None:
    """Wakes the pull requests on whose head somebody else has set one of the bot's contexts."""
    contexts = {job.context.lower(): job.name for job in project.config.jobs.values()}
    contexts |= {check.context(bot.settings).lower(): check.row for check in CHECKS}
    contexts[(project.config.overall_context or "").lower()] = OVERALL
    name = contexts.get(posted.context)
    if name is None:
        return
    with bot.database.read() as connection:
        numbers = pulls.with_head(connection, project.id, posted.commit)
        rows = pulls.job_rows(connection, project.id, name, numbers)
    # The bot's own writes come back as webhooks.
    if not any(Status(row.state, row.description, row.url) == posted.status for row in rows.values()):
        _wake(bot, [Key("pull", project.id, number) for number in numbers])


def _take_branch_move(bot: Bot, project: Project, moved: BranchMoved) -> None:
    """Wakes a base branch's task after a push, and stores the former tip if none is known."""
    with bot.database.read() as connection:
        known = repositories.with_id(connection, bot.settings.repositories, project.id) or project
        is_base = moved.branch == known.default_branch or pulls.is_base_branch(
            connection, project.id, moved.branch
        )
    if is_base:
        with bot.database.write() as connection:
            work.wake(connection, Key("branch", project.id, subject=moved.branch), bot.now())
            if notes.read(connection, note := notes.branch_tip(project.id, moved.branch)) is None:
                notes.write(connection, note, moved.before)


def _take_queue_change(bot: Bot, project: Project, change: QueueChanged) -> None:
    """Wakes the merge group whose branch was made or deleted."""
    if project.config.merge_queue:
        with bot.database.write() as connection:
            if not change.is_gone or merge_groups.number_of(connection, project.id, change.entry.branch):
                merge_groups.wake(connection, project.id, [change.entry], bot.now())


def _wake(bot: Bot, keys: list[Key]) -> None:
    """Makes this work due now, at the priority of an event."""
    if keys:
        with bot.database.write() as connection:
            if len(keys) == 1:  # as nearly always, and it needs no lock that all replicas share
                work.wake(connection, keys[0], bot.now(), Priority.EVENT)
            else:
                work.wake_all(connection, keys, bot.now(), Priority.EVENT)
