"""A database from any release opens, whole, in this one."""

import json
from contextlib import closing

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from sqlalchemy import MetaData, insert, text

from bot.store import schema
from bot.store.database import Database
from bot.store.encoding import DIAGNOSIS, MEMORY
from bot.store.upgrade import MIGRATIONS, NewerSchema, known_versions, upgrade
from tests.store.snapshot import FOLDER, play
from tests.world import MINUTE


def restore(url, version, tables):
    config, old = Config(), MetaData()
    config.set_main_option("script_location", str(MIGRATIONS))
    with closing(Database(url)) as database, database.write() as connection:
        old.reflect(connection)
        old.drop_all(connection)
        config.attributes["connection"] = connection
        command.upgrade(config, version)
        old.clear()
        old.reflect(connection)
        for name, rows in tables.items():
            for row in rows:
                connection.execute(insert(old.tables[name]), row)
            if rows and not database.is_sqlite and name != "repositories" and "id" in rows[0]:
                connection.execute(text(f"SELECT setval('{name}_id_seq', max(id)) FROM {name}"))


@pytest.mark.parametrize("version", sorted(path.stem for path in FOLDER.glob("*.json")))
def test_work_in_flight_is_finished_after_an_upgrade(world, version):
    tables = json.loads((FOLDER / f"{version}.json").read_text())
    pull = play(world)  # for GitHub and Jenkins to be as they were
    world.database.close()
    restore(world.database_url, version, tables)
    upgrade(world.database)
    tables.pop("red_jobs", None)  # which follow from the builds
    tables["builds"] += tables.pop("base_builds", [])
    assert all(len(world.rows(name)) >= len(rows) for name, rows in tables.items())
    (row,) = world.rows("pulls")
    assert json.loads(MEMORY.dump(MEMORY.load(row.memory))) == json.loads(row.memory)
    assert MEMORY.load(row.memory).job("gpu").wanted.requester.login == "author"
    world.jenkins.down = False
    world.restart().wait(2 * MINUTE)
    assert world.running(pull) == ["gpu", "lint", "unit"] and len(world.jenkins.history) == 4
    world.push(pull)
    assert world.status(pull, "dependencies").state == "success" and world.summary(pull)


def test_an_upgrade_lists_who_waits_for_approval_and_relabels_nobody(world):
    as_it_was = {"pr-awaiting-approval": "pr-awaiting-testing"}
    pull = world.start(
        repository={"start": "bot", "approval": "outsiders", "state_labels": as_it_was}
    ).open_pull()
    world.wait(MINUTE)
    tables = {
        name: [row._asdict() for row in world.rows(name)] for name in ("repositories", "pulls", "pull_jobs")
    }
    tables["pulls"][0]["memory"] = tables["pulls"][0]["memory"].replace(
        "awaiting-approval", "awaiting-testing"
    )
    for row in tables["pull_jobs"]:
        del row["awaits_approval"]
    world.database.close()
    restore(world.database_url, "0008", tables)
    upgrade(world.database)
    assert [row.job for row in world.rows("pull_jobs") if row.awaits_approval] == ["gpu", "lint", "unit"]
    world.restart(repositories={"org/project": {"state_labels": True}})
    world.say(pull, "status")
    world.wait(10 * MINUTE)
    assert list(world.github.labels(pull)) == ["pr-awaiting-testing"]
    world.push(pull)
    assert list(world.github.labels(pull)) == ["pr-awaiting-approval"]


def test_the_newest_schema_has_a_snapshot_for_later_releases():
    assert (FOLDER / f"{known_versions()[-1]}.json").exists()


def test_the_migrations_arrive_at_the_schema(database):
    with database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []


def test_a_database_from_a_newer_release_is_refused_untouched(database):
    with database.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(NewerSchema, match="9999"):
        upgrade(database)
    with database.read() as connection:
        assert connection.execute(text("SELECT version_num FROM alembic_version")).scalar() == "9999"


def test_old_rows_are_pruned_but_not_what_an_open_pull_request_needs(world):
    merged, still_open = world.start(keep_history="10d").open_pull(), world.open_pull()
    for pull in (merged, still_open):
        world.say(pull, "run ci [lint]")
        world.finish(pull, "lint")
    world.github.merge(merged)
    world.wait(2 * MINUTE)
    world.clock.now += 11 * 86400
    world.wait(2 * MINUTE)
    assert {row.number for table in ("pulls", "pull_jobs", "builds") for row in world.rows(table)} == {2}
    assert world.rows("requests") == world.rows("events") == [] and len(world.triggers()) == 2


@pytest.mark.parametrize(("shared", "inherited"), [(["a"], False), (["a", "b"], True)])
def test_an_old_failure_stays_inherited_only_if_all_of_it_is(world, shared, inherited):
    explanation = {"cause": "test", "reason": "tests failed", "tests": ["a", "b"]}
    diagnosis = json.dumps({"explanation": explanation, "base": {"outcome": "same", "shared": shared}})
    build = {"repository_id": 1, "number": 1, "diagnosis": diagnosis, "inherited": True, "flaky": True}
    build["started_at"] = world.clock.now
    restore(world.database_url, "0002", {"builds": [build]})
    (row,) = world.start().rows("builds")
    assert (row.inherited, row.flaky, row.passed_url) == (inherited, True, "")


def test_the_separate_records_of_failures_become_one_history(world):
    def failure(**judgement):
        explanation = {"cause": "test", "reason": "tests failed", "tests": ["a.py::t"]}
        explanation["key_lines"] = ["FAILED a.py::t - ValueError: 3"]
        return json.dumps({"explanation": explanation, **judgement})

    latest = [{"number": 1, "failed_url": "red", "passed_url": "green"}]
    known = [{"name": "a.py::t", "flakes": 2, "pulls": 2, "latest": latest}]
    common = {"repository_id": 1, "build": 1, "started_at": world.clock.now, "result": "FAILURE"}
    of_pull = common | {"job": "renamed", "url": "http://j/job/ci/job/gpu/job/PR-1/1/"}
    flake = {"id": 1, "number": 1, "diagnosis": failure(touched=[]), "flaky": True, "passed_url": "green"}
    excused = {"id": 2, "number": 2, "diagnosis": failure(touched=[], flaky=known, only_flakes=True)}
    of_base = common | {"pipeline": "ci/gpu", "commit": "c", "diagnosis": failure(), "bad_agent": "x"}
    tables = {
        "builds": [of_pull | flake, of_pull | excused],
        "failed_tests": [{"build_id": build, "name": "a.py::t"} for build in (1, 2)],
        "base_builds": [
            of_base | {"branch": branch, "url": f"http://j/job/ci/job/gpu/job/{branch}/1/"}
            for branch in ("master", "v1")
        ],
    }
    restore(world.database_url, "0005", tables)
    builds = sorted(world.start().rows("builds"))
    assert [(row.number, row.job, row.base, row.base_commit, row.bad_agent) for row in builds[2:]] == [
        (0, "renamed", branch, "c", "x") for branch in ("master", "v1")
    ]
    assert sorted(map(tuple, world.rows("failed_tests"))) == [
        (1, "a.py::t", "ValueError: 3", False, False, "green", True),
        *((build, "a.py::t", "ValueError: 3", False, False, "", False) for build in (2, 3, 4)),
    ]
    unexcused, still_excused = (DIAGNOSIS.load(row.diagnosis) for row in builds[:2])
    assert unexcused.touched is None  # so what the new rule learns from old builds re-runs nothing
    assert still_excused.only_flakes and still_excused.touched == () and still_excused.flaky[0].is_known


def test_older_merge_groups_and_greens_without_a_build_are_marked(database_url):
    def group(number, in_queue):
        return {
            "number": number,
            "queue_branch": f"gh-readonly-queue/main/pr-7-{number}",
            "in_queue": in_queue,
        }

    said = {"a": "Skipped: no changed file matches", "b": "Overridden by ann: broken", "c": "Passed in 1 s"}
    tables = {
        "pulls": [{"number": 7, "head": "abc"}, group(900_000_001, False), group(900_000_002, True)],
        "pull_jobs": [
            {"number": 7, "job": job, "state": "success", "description": said[job]} for job in said
        ],
    }
    restore(
        database_url, "0009", {name: [{"repository_id": 1} | row for row in tables[name]] for name in tables}
    )
    with closing(Database(database_url)) as database:
        upgrade(database)
        with database.read() as connection:
            links = connection.execute(
                text("SELECT queued_pull, queued_head FROM pulls ORDER BY number")
            ).all()
            marks = connection.execute(schema.pull_jobs.select().order_by("job")).all()
    assert links == [(0, ""), (7, ""), (7, "abc")]
    assert [(row.skipped, row.overridden) for row in marks] == [(True, False), (False, True), (False, False)]
