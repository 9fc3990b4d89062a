"""The query of who is waiting for a committer's approval."""

from collections import defaultdict
from dataclasses import dataclass

from sqlalchemy import Connection, func, select

from bot.store import reports
from bot.store.reports import Condition, Names, Page
from bot.store.schema import pull_jobs, pulls


@dataclass(frozen=True)
class WaitingPull:
    """An open pull request with jobs that do not start until a committer approves its head."""

    repository: str
    number: int
    title: str
    author: str
    url: str
    head: str
    draft: bool
    jobs: tuple[str, ...]
    since: float  # a push during the wait does not renew it


def waiting(
    connection: Connection, names: Names, limit: int | None, *conditions: Condition, offset: int = 0
) -> Page[WaitingPull]:
    """Returns a page of the pull requests that wait for approval, the longest wait first."""
    key = pull_jobs.c["repository_id", "number"]
    waits = (
        select(*key, func.min(pull_jobs.c.changed_at).label("since"))
        .where(pull_jobs.c.awaits_approval)
        .group_by(*key)
        .subquery()
    )
    is_same_pull = (pulls.c.repository_id == waits.c.repository_id) & (pulls.c.number == waits.c.number)
    query = (
        select(waits, *pulls.c["title", "author", "url", "head", "draft"])
        .join_from(waits, pulls, is_same_pull)
        .where(pulls.c.is_open, pulls.c.looked_head == pulls.c.head, reports.among(pulls, names), *conditions)
        .order_by(waits.c.since, waits.c.repository_id, waits.c.number)
    )
    page = reports.read_page(connection, query, limit, offset, lambda row: row)
    jobs = _waiting_jobs(connection) if page.items else {}
    items = [
        WaitingPull(
            repository=names[row.repository_id],
            number=row.number,
            title=row.title,
            author=row.author,
            url=row.url,
            head=row.head,
            draft=row.draft,
            jobs=tuple(jobs.get((row.repository_id, row.number), ())),
            since=row.since,
        )
        for row in page.items
    ]
    return Page(items, page.total)


def _waiting_jobs(connection: Connection) -> dict[tuple[int, int], list[str]]:
    """Returns the names of the jobs that wait for approval, by pull request."""
    query = select(*pull_jobs.primary_key).where(pull_jobs.c.awaits_approval).order_by(pull_jobs.c.job)
    jobs = defaultdict[tuple[int, int], list[str]](list)
    for row in connection.execute(query):
        jobs[row.repository_id, row.number].append(row.job)
    return jobs
