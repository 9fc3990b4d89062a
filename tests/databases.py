"""Databases that spare each test the migrations, the disk, the pool and the compiling of SQL."""

from collections import defaultdict
from contextlib import closing
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection, event

from bot.store.database import Database
from bot.store.upgrade import upgrade


class CompiledStatements(dict):
    """SQLAlchemy's cache, shared by all engines of one kind. A key begins with its engine's own dialect."""

    def get(self, key):
        return super().get(key[1:])

    def __setitem__(self, key, statement):
        super().__setitem__(key[1:], statement)


STATEMENTS = defaultdict(CompiledStatements)


def migrate(url):
    with closing(Database(url)) as database:
        upgrade(database)


@cache
def migrated_file():
    """Returns the bytes of an empty SQLite database with the current schema."""
    with TemporaryDirectory() as folder:
        migrate(f"sqlite:///{folder}/bot.db")
        return Path(folder, "bot.db").read_bytes()


class KeptConnection(Connection):
    """A connection that is rolled back after use, and then waits for the next user outside the pool."""

    def __init__(self, engine, idle):
        super().__init__(engine)
        self.idle = idle

    def __exit__(self, *_):
        self.rollback()
        self.idle.append(self)


class QuickDatabase(Database):
    """A file that SQLite does not have yet begins as a copy of a migrated one."""

    def __init__(self, url, clock, steady=None):
        super().__init__(url, clock, steady)
        self._idle = []
        self.engine.connect = self._connect
        self.engine.update_execution_options(compiled_cache=STATEMENTS[self.engine.name])
        if self.is_sqlite:
            # No test cuts the power, and waiting for the disk would be most of their time.
            event.listen(self.engine, "connect", lambda db, _: db.execute("PRAGMA synchronous = OFF"))
            if not (file := Path(self.url.database)).exists():
                file.write_bytes(migrated_file())

    def _connect(self):
        try:
            return self._idle.pop()
        except IndexError:
            return KeptConnection(self.engine, self._idle)

    def close(self):
        while self._idle:
            self._idle.pop().close()
        super().close()
