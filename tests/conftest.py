import gc
import logging
import os
from pathlib import Path

import pytest

from tests import postgresql
from tests.databases import migrate, migrated_file
from tests.world import UnexpectedErrors, World

TESTS = Path(__file__).parent
# `--quick` keeps these tests of the whole bot, on SQLite, and most that need no bot, browser or server.
QUICK_STORIES = ("test_wording.py",)
SLOW_FILES = {
    "test_bad_input.py",
    "test_github_schema.py",
    "test_masking.py",
    "test_properties.py",
    "test_upstreams.py",
}
SLOW_FIXTURES = {"browser", "postgresql_server", "stage"}
SLOW_FOLDERS = {"adapters", "dashboard", "demo", "server", "simulation"}


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="a first run, without the slow tests")


def pytest_generate_tests(metafunc):
    """Runs the tests of the store and the admin commands, and those that are marked, on PostgreSQL too."""
    test = metafunc.definition
    wanted = {"store", "admin"}.intersection(test.path.relative_to(TESTS).parts)
    if "database_url" in metafunc.fixturenames and (wanted or test.get_closest_marker("both_databases")):
        metafunc.parametrize("database_url", ["sqlite", "postgresql"], indirect=True)


def pytest_collection_modifyitems(config, items):
    if config.getoption("--quick"):
        config.hook.pytest_deselected(items=[item for item in items if is_slow(item)])
        items[:] = [item for item in items if not is_slow(item)]


def pytest_collection_finish():
    """Spares the garbage collector the modules and the tests themselves, which is a tenth of a run."""
    gc.freeze()
    gc.set_threshold(20_000)


def is_slow(item):
    is_story = "world" in item.fixturenames and item.path.name not in QUICK_STORIES
    needs_more = "postgresql" in item.name or SLOW_FIXTURES.intersection(item.fixturenames)
    return is_story or needs_more or item.path.parent.name in SLOW_FOLDERS or item.path.name in SLOW_FILES


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"NO_SKIPS is set: {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session")
def postgresql_server():
    if postgresql.programs() is None:
        pytest.skip("PostgreSQL is not installed")
    with postgresql.PostgreSQL() as server:
        yield server


@pytest.fixture(scope="session")
def postgresql_template(postgresql_server):
    """The name of a migrated database."""
    url = postgresql_server.new_database()
    migrate(url)
    return url.rpartition("/")[2]


@pytest.fixture
def database_url(request, tmp_path):
    """The address of a database that is migrated, and empty."""
    if getattr(request, "param", "sqlite") == "sqlite":
        (tmp_path / "bot.db").write_bytes(migrated_file())
        return f"sqlite:///{tmp_path}/bot.db"
    server = request.getfixturevalue("postgresql_server")
    url = server.new_database(request.getfixturevalue("postgresql_template"))
    request.addfinalizer(lambda: server.drop_database(url))
    return url


@pytest.fixture
def world(request, tmp_path, database_url):
    errors = UnexpectedErrors()
    world = World(tmp_path, database_url, over_sockets=request.path.parent.name in ("adapters", "server"))
    world.hurried = True
    logging.getLogger().addHandler(errors)
    yield world
    logging.getLogger().removeHandler(errors)
    world.close()
    assert not errors.seen, errors.seen[0]
