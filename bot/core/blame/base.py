"""Which builds of a base branch have to be read."""

from collections.abc import Sequence
from itertools import takewhile

from bot.model.diagnosis import BaseBuild

# Each function takes one job's builds of one branch, oldest first.
History = Sequence[BaseBuild]


def since_last_green(history: History) -> list[BaseBuild]:
    """Returns the builds after the last green one, newest first."""
    return list(takewhile(lambda build: not build.passed, reversed(history)))


def to_explain(history: History, merged: Sequence[tuple[str, float]]) -> list[BaseBuild]:
    """Returns the red builds of the base whose logs must be read to judge the failed pull requests.

    The newest comes first. `merged` has the commit that each of those pull requests merged, and when its
    build began.
    """
    ended = [build for build in history if build.passed or build.failed]
    wanted = set(ended[-1:])
    for commit, started_at in merged:
        of_commit = [build for build in ended if commit and build.commit == commit]
        before = [build for build in ended if build.started_at <= started_at][-1:]
        after = [build for build in ended if build.started_at > started_at][:1]
        wanted.update(of_commit or before + after)
    return [build for build in reversed(ended) if build in wanted and is_unexplained(build)]


def to_learn_from(history: History) -> list[BaseBuild]:
    """Returns the unread builds that may show a flake, oldest first.

    Those are a red one between two green ones, and the newest green one, whose report may show retries.
    """
    ended = [build for build in history if build.passed or build.failed]
    lone_reds = [
        build
        for before, build, after in zip(ended, ended[1:], ended[2:], strict=False)
        if before.passed and after.passed and is_unexplained(build)
    ]
    newest_green = [build for build in ended if build.passed][-1:]
    return lone_reds + [build for build in newest_green if not build.tests_read]


def is_unexplained(build: BaseBuild) -> bool:
    """Whether the build failed and its log has not been read."""
    return build.failed and build.explanation is None
