"""Checks of the configuration, the database and this machine. None of them writes."""

import os
import shutil
import sqlite3
import ssl
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from sqlalchemy import NullPool, create_engine, make_url, text
from sqlalchemy.exc import DBAPIError

from bot.settings.schema import Settings
from bot.setup.results import Check, failed, ok, unknown, warning
from bot.store.database import Database, StoreError
from bot.store.upgrade import NewerSchema, known_versions, stored_version

_POSTGRESQL_RIGHTS = """
SELECT current_setting('transaction_read_only') = 'on',
       coalesce(has_schema_privilege(current_schema(), 'CREATE'), false),
       (SELECT count(*) FROM pg_tables WHERE schemaname = current_schema()
        AND NOT has_table_privilege(format('%I.%I', schemaname, tablename), 'INSERT'))
"""


def check_configuration(settings: Settings) -> Check:
    served = (
        f"{name} ({len(each.jobs)} job{'s' * (len(each.jobs) != 1)}{', shadow mode' * each.shadow})"
        for name, each in settings.repositories.items()
    )
    return ok("configuration", ", ".join(served))


def check_paths(settings: Settings) -> Iterator[Check]:
    """Warns of `paths` and `ignore_paths` where Jenkins starts the builds, since they then save none."""
    for name, repository in settings.repositories.items():
        # The bot itself starts an optional job.
        jobs = [
            job for job in repository.jobs.values() if (job.paths or job.ignore_paths) and not job.optional
        ]
        if jobs and repository.start == "jenkins":
            listed = ", ".join(job.name for job in jobs)
            detail = f"`paths` and `ignore_paths` save nothing, since Jenkins itself starts {listed}"
            fix = "set `start: bot`, and stop Jenkins building pull requests by itself"
            yield warning(f"paths in {name}", detail, fix)


def check_database(settings: Settings) -> Check:
    url = make_url(settings.database)
    try:
        if url.get_backend_name() == "sqlite":
            return _check_sqlite(Path(url.database or ""))
        return _check_postgresql(settings.database)
    except NewerSchema as error:
        detail, _, fix = str(error).partition("; ")
        return failed("database", detail, fix)


def check_dependency_tools(settings: Settings) -> Iterator[Check]:
    if not settings.dependencies.enabled:
        return
    cache = settings.dependencies.cache
    existing = next(folder for folder in (cache, *cache.absolute().parents) if os.path.lexists(folder))
    if not shutil.which("git"):
        yield failed("git", "it is not on the PATH", "install git, or set dependencies.enabled: false")
    elif not _is_writable_folder(existing):
        yield failed("git", f"cannot write clones to {cache}", "set dependencies.cache to a writable folder")
    else:
        yield ok("git", f"installed; clones go to {cache}")


def bundle_problem(name: str, section: str, bundle: Path | None) -> Check | None:
    try:
        if bundle and not bundle.is_dir():
            ssl.create_default_context(cafile=bundle)
    except OSError:
        return failed(name, f"{bundle} holds no PEM certificate", f"name a PEM file in {section}.ca_bundle")
    return None


def connection_fix(problem: str, section: str, key: str) -> str:
    if "certificate" in problem:
        return f"set {section}.ca_bundle to its authority's certificates, and use a host name that it covers"
    return f"check {section}.{key}, the network and any proxy, and that the service is up"


def _is_writable_folder(path: Path) -> bool:
    return os.access(path, os.W_OK | os.X_OK) and path.is_dir()


def _schema(place: str, version: str | None) -> Check:
    if version is None:
        return ok("database", f"{place} is empty; the bot will create its tables")
    if version != known_versions()[-1]:
        return ok("database", f"{place} has schema {version}; the bot will upgrade it")
    return ok("database", f"{place}, schema {version}")


def _check_sqlite(file: Path) -> Check:
    if not _is_writable_folder(file.parent):
        detail = f"{file.parent} is missing, or this user cannot write to it"
        return failed("database", detail, "create the folder for the bot's user, or change `database`")
    if not file.exists():
        return ok("database", f"{file} does not exist yet; the bot will create it")
    if not os.access(file, os.R_OK | os.W_OK):
        return failed("database", f"this user cannot write to {file}", "make the bot's user its owner")
    # Even a read-only connection leaves -wal and -shm files behind, unless it is told that nobody writes.
    mode = "mode=ro" if Path(f"{file}-wal").exists() else "immutable=1"
    uri = f"{file.absolute().as_uri()}?{mode}"
    engine = create_engine("sqlite://", creator=lambda: sqlite3.connect(uri, uri=True), poolclass=NullPool)
    fix = "restore a back-up, or correct `database`"
    try:
        with engine.connect() as connection:
            version = stored_version(connection)
            if connection.execute(text("PRAGMA quick_check(1)")).scalar() != "ok":
                return failed("database", f"{file} is damaged", fix)
    except DBAPIError as error:
        if "locked" in str(error.orig):
            return unknown("database", f"{file} is locked by another program")
        return failed("database", f"{file}: {error.orig}", fix)
    return _schema(str(file), version)


def _check_postgresql(url: str) -> Check:
    try:
        with closing(Database(url)) as database, database.read() as connection:
            read_only, may_create, closed_tables = connection.execute(text(_POSTGRESQL_RIGHTS)).one()
            version = stored_version(connection)
    except NewerSchema:
        raise
    except StoreError as error:
        return failed("database", str(error), "check `database`, and that its user may log in and owns it")
    place = f"PostgreSQL database {database.url.database}"
    if read_only:
        return failed("database", f"{place} is read-only", "point `database` at the primary server")
    if (closed_tables and version) or (not may_create and version != known_versions()[-1]):
        detail = f"the bot's user may not create or change the tables in {place}"
        return failed("database", detail, "make that user the owner of the database and its tables")
    return _schema(place, version)
