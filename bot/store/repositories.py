"""The configured repositories: their ids on GitHub, and since when the bot has worked for them."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass

from sqlalchemy import Connection, case, delete, insert, select, update

from bot.model.facts import Installation
from bot.model.pulls import Identity
from bot.settings.jobpaths import watched_jobs
from bot.settings.schema import Repository
from bot.store import breakages, notes, pulls, work
from bot.store.database import lock, upsert
from bot.store.schema import builds, pauses, repositories

_ALL = select(repositories)


@dataclass(frozen=True)
class Project:
    """A configured repository, with what the database knows of it."""

    config: Repository
    id: int  # 0 until GitHub has named it
    full_name: str
    default_branch: str
    installation: Installation


def projects(connection: Connection, configured: Mapping[str, Repository]) -> list[Project]:
    """Returns the configured repositories that have been installed."""
    return [
        Project(
            configured[row.name],
            row.id or 0,
            row.full_name or row.name,
            row.default_branch,
            Installation(row.since, json.loads(row.jobs_since), row.surveyed, row.state_labels_since),
        )
        for row in connection.execute(_ALL)
        if row.name in configured
    ]


def with_id(connection: Connection, configured: Mapping[str, Repository], github_id: int) -> Project | None:
    """Returns the repository with this id on GitHub, or None once it has left the configuration."""
    return next((each for each in projects(connection, configured) if each.id == github_id), None)


def install(connection: Connection, configured: Mapping[str, Repository], now: float) -> None:
    """Records since when the bot serves each repository and job. Leaving shadow mode begins anew."""
    lock(connection, "repositories")
    rows = {row.name: row for row in connection.execute(_ALL)}
    for name, repository in configured.items():
        row = rows.get(name)
        afresh = row is None or (row.shadow and not repository.shadow)
        known = {} if row is None or afresh else json.loads(row.jobs_since)
        known = _follow_edits(connection, repository, row.id if row else None, known)
        jobs_since = {name: known.get(name, now) for name in _sources(repository)}
        values: dict[str, object] = {"jobs_since": json.dumps(jobs_since), "shadow": repository.shadow}
        labels_since = 0 if row is None or afresh else row.state_labels_since
        values["state_labels_since"] = (labels_since or now) if repository.state_labels else 0
        values |= {"since": now, "surveyed": False} if afresh else {}
        if row is None:
            connection.execute(insert(repositories).values(name=name, **values))
            continue
        connection.execute(update(repositories).where(repositories.c.name == name).values(values))
        if afresh and row.id:
            pulls.forget_shadow(connection, row.id)


def _sources(repository: Repository) -> dict[str, str]:
    """Returns where each job's builds come from, by the job's name."""
    return {job.name: job.source for job in watched_jobs(repository)}


def _follow_edits(
    connection: Connection, repository: Repository, github_id: int | None, jobs_since: Mapping[str, float]
) -> dict[str, float]:
    """Moves a renamed job's history and pause to its new name, and returns the jobs' times.

    A job with another pipeline counts as new.
    """
    note = f"jobs of {repository.name}"
    sources = _sources(repository)
    earlier: dict[str, str] = notes.read(connection, note) or sources
    notes.write(connection, note, sources)
    names = {source: name for name, source in sources.items()}
    moves = {old: names[source] for old, source in earlier.items() if source in names}
    if renames := {old: new for old, new in moves.items() if old != new}:
        renamed = (builds.c.repository_id == github_id, builds.c.job.in_(renames))
        connection.execute(update(builds).where(*renamed).values(job=case(renames, value=builds.c.job)))
        breakages.rename_jobs(connection, github_id or 0, renames)
        for pause in connection.execute(select(pauses).where(pauses.c.job.in_(renames))).all():
            statement = upsert(connection.dialect.name, pauses).on_conflict_do_nothing()
            connection.execute(statement, pause._asdict() | {"job": renames[pause.job]})
    return {new: jobs_since[old] for old, new in moves.items() if old in jobs_since}


def wake_after_edits(connection: Connection, project: Project, configuration: str, now: float) -> None:
    """Wakes every open pull request if the configuration has changed, which can take evidence away."""
    note = f"configuration of {project.config.name}"
    digest = hashlib.sha256(configuration.encode()).hexdigest()
    if notes.read(connection, note) not in (None, digest):
        numbers = pulls.looked_at(connection, project.id)
        work.wake_all(connection, [work.Key("pull", project.id, number) for number in numbers], now)
    notes.write(connection, note, digest)


def identify(
    connection: Connection, configured: Mapping[str, Repository], name: str, identity: Identity
) -> bool:
    """Stores a repository's id and name on GitHub. Returns False if another configured name has that id.

    A name that has left the configuration hands over its past.
    """
    lock(connection, "repositories")
    rows = {row.name: row for row in connection.execute(_ALL)}
    values: dict[str, object] = asdict(identity)
    former = next((row for row in rows.values() if row.id == identity.id and row.name != name), None)
    if former and former.name in configured:
        return False
    if former:
        connection.execute(delete(repositories).where(repositories.c.name == former.name))
        if former.shadow and not rows[name].shadow:
            pulls.forget_shadow(connection, identity.id)
        else:
            earlier = json.loads(former.jobs_since)
            jobs_since = {job: earlier.get(job, at) for job, at in json.loads(rows[name].jobs_since).items()}
            values |= {
                "since": former.since,
                "surveyed": former.surveyed,
                "jobs_since": json.dumps(jobs_since),
            }
            if former.state_labels_since and rows[name].state_labels_since:
                values["state_labels_since"] = former.state_labels_since
    elif rows[name].id not in (None, identity.id):
        values["surveyed"] = False
    connection.execute(update(repositories).where(repositories.c.name == name).values(values))
    return True


def mark_surveyed(connection: Connection, github_id: int) -> None:
    """Records that the pull requests from before the bot have all been stored."""
    connection.execute(update(repositories).where(repositories.c.id == github_id).values(surveyed=True))
