"""What has come of a visitor's last action, which the playground shows where they acted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from bot.demo.markup import as_html, opening
from bot.demo.pages import Post, as_post
from bot.demo.stage import Stage
from bot.sandbox.github import Comment, Pull


@dataclass(frozen=True)
class Action:
    """What a visitor has done."""

    place: Literal["push", "master", "comment"]  # the id of its form
    time: float
    comment: Comment | None = None
    merged: Sequence[Pull] = ()  # into master


@dataclass(frozen=True)
class Result:
    """What has followed an action."""

    place: str
    comment: Post | None  # the visitor's
    answers: list[Post]  # the bot's comments that are new since, whole
    edits: list[Post]  # the openings of those that it has edited since
    merged: Sequence[Pull]
    commented_on: list[Pull]  # those of the merged pull requests on which the bot has commented
    alerts: list[str]


def result_of(stage: Stage, pull: Pull, action: Action) -> Result:
    """Collects what the bot has written since the action."""
    github = stage.github
    answers = []
    edits = []
    for comment in github.comments(pull, github.bot.login):
        if comment.updated_at < action.time:
            continue
        post = as_post(stage, comment)
        if action.comment and comment.created_at >= action.time:
            answers.append(post)
        else:
            edits.append(replace(post, html=as_html(opening(comment.body), by_bot=True)))
    alerts = stage.chat.alerts_about(pull.repository.full_name)
    return Result(
        place=action.place,
        comment=as_post(stage, action.comment) if action.comment else None,
        answers=answers,
        edits=edits,
        merged=action.merged,
        commented_on=[each for each in action.merged if github.comments(each, github.bot.login)],
        alerts=[alert.text for alert in alerts if alert.time >= action.time],
    )
