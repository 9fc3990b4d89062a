import json
import shlex
from functools import partial
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from bot.cli import options, waiting
from bot.cli.main import cli
from bot.store import notes
from tests.databases import QuickDatabase


class Admin:
    """Types commands. While one waits for the server, the world's time passes."""

    def __init__(self, world):
        self.world, self.server_runs = world, True

    def __call__(self, line, exit_code=0, answer=None):
        with self.world.database.write() as connection:
            notes.write(connection, notes.SERVER + "1", True, self.world.clock.now + 60 * self.server_runs)
        arguments = [*shlex.split(line), "--config", str(self.world.config_path)]
        self.world.clock.now += 0.001
        result = CliRunner().invoke(
            cli, arguments, input=answer, env={"MXNET_BOT_OPERATOR": "ops"}, catch_exceptions=False
        )
        assert result.exit_code == exit_code, result.output
        return result

    def text(self, line, exit_code=0, answer=None):
        """The output, with the tables' padding removed."""
        output = self(line, exit_code, answer).output
        return "\n".join(" ".join(row.split()) for row in output.splitlines())

    def json(self, line, exit_code=0):
        return json.loads(self(f"{line} --json", exit_code).stdout)


@pytest.fixture
def admin(world, monkeypatch):
    monkeypatch.setattr(options, "Database", partial(QuickDatabase, clock=world.clock))
    monkeypatch.setattr(waiting, "time", SimpleNamespace(monotonic=world.clock, sleep=world.wait))
    return Admin(world)
