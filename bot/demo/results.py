"""What has come of a visitor's last action, which the playground shows where they acted."""

from dataclasses import dataclass, replace
from typing import Literal

from bot.demo.markup import as_html, opening
from bot.demo.pages import Post, as_post
from bot.demo.stage import Stage
from bot.sandbox.github import Comment, Pull


@dataclass(frozen=True)
class Action:
    place: Literal["push", "comment"]  # the id of its form
    time: float
    comment: Comment | None = None


@dataclass(frozen=True)
class Result:
    place: str
    comment: Post | None  # the visitor's
    answers: list[Post]  # the bot's comments that are new since, whole
    edits: list[Post]  # the openings of those that it has edited since


def result_of(stage: Stage, pull: Pull, action: Action) -> Result:
    """Collects what the bot has written on the pull request since the action."""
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
    return Result(action.place, action.comment and as_post(stage, action.comment), answers, edits)
