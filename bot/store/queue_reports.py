"""Read-only queries that show each merge group with the pull request that it was made for.

A pull request's newest group is shown while it is queued. If a failure ejects it, the rows that failed stay
until the pull request is pushed or queued again.
"""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection, select, tuple_

from bot.store import reports
from bot.store.merge_groups import FIRST_NUMBER
from bot.store.reports import Condition, Names, PullReport
from bot.store.schema import pull_jobs, pulls

_GROUP = pulls.alias("merge_group")


def with_a_group_job(*conditions: Condition) -> Condition:
    """Returns the condition on pull requests that one job or check of their group meets all of these.

    The sums make SQLite read the jobs once, and not once for each group.
    """
    of_groups = select(*_GROUP.c["repository_id", "queued_pull", "queued_head"]).where(
        pull_jobs.c.number + 0 >= FIRST_NUMBER,
        _GROUP.c.repository_id == pull_jobs.c.repository_id + 0,
        _GROUP.c.number == pull_jobs.c.number + 0,
        _GROUP.c.looked_head == _GROUP.c.head,
        _GROUP.c.in_queue | pull_jobs.c.failed,
        *conditions,
    )
    return tuple_(pulls.c.repository_id, pulls.c.number, pulls.c.head).in_(of_groups)


def groups_of(
    connection: Connection, names: Names, shown: Sequence[PullReport]
) -> dict[tuple[str, int], PullReport]:
    """Returns the groups of those open pull requests that have one to show, by repository and number."""
    query = select(pulls.c.repository_id, pulls.c.number, _GROUP.c.number.label("group_number")).where(
        _GROUP.c.repository_id == pulls.c.repository_id,
        _GROUP.c.queued_pull == pulls.c.number,
        _GROUP.c.queued_head == pulls.c.head,
        pulls.c.is_open,
        pulls.c.repository_id.in_(names),
        pulls.c.number.in_({pull.number for pull in shown}),
    )
    links = connection.execute(query).all()
    if not links:
        return {}
    numbers = {(names[row.repository_id], row.group_number): row.number for row in links}
    keys = [(row.repository_id, row.group_number) for row in links]
    groups = {}
    for group in reports.pulls_by_key(connection, names, keys):
        jobs = {name: row for name, row in group.jobs.items() if group.is_open or row.failed}
        if group.is_open or jobs:
            groups[group.repository, numbers[group.repository, group.number]] = replace(group, jobs=jobs)
    return groups
