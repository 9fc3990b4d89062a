"""Each packed or renamed part of a released memory keeps its meaning in the upgrade."""

import json
from contextlib import closing

import pytest

from bot.model.comments import OnceAHead, ReplyPart, ShownResult
from bot.model.diagnosis import BlameDigest
from bot.model.job_memory import Requester
from bot.store import notes, requests
from bot.store.database import Database
from bot.store.encoding import DIAGNOSIS, MEMORY
from bot.store.upgrade import upgrade
from tests.store.test_upgrades import restore

ASKER = {"request_id": 3, "login": "author", "commented": True}
PULL = {"number": 7, "title": "", "author": "author", "head": "abc", "base": "master", "url": ""}
PULL |= {"is_open": True, "draft": False, "created_at": 1, "updated_at": 2}
REPOSITORY = {"name": "org/project", "id": 1, "jobs_since": '{"unit": 100.0, "(state labels)": 150.0}'}


@pytest.fixture
def upgraded(database_url):
    """Upgrades a database of version 0005 with these rows, and returns a connection to it."""
    with closing(Database(database_url)) as database, database.read() as connection:

        def upgraded(**tables):
            restore(database_url, "0005", {"repositories": [REPOSITORY], **tables})
            upgrade(database)
            return connection

        yield upgraded


def memory_after(upgraded, **old):
    row = {"repository_id": 1, "number": 7, "memory": json.dumps({"pull": PULL, **old})}
    stored = upgraded(pulls=[row]).exec_driver_sql("SELECT memory FROM pulls").scalar()
    memory = MEMORY.load(stored)
    assert json.loads(MEMORY.dump(memory)) == json.loads(stored), "a field was lost"
    return memory


def attempt(number, **more):
    url = f"https://ci.example/job/ci/job/Unit/job/PR-7/{number}/"
    first = {"id": number, "phase": "finished", "origin": "foreign", "seen_at": 120, "commit": "abc"}
    return first | {"number": number, "url": url} | more


def test_what_was_told_and_is_still_to_be_told(upgraded):
    results = {"(head)": "old", "(base)": "master", "unit": "failure 2", "gpu": "success 0"}
    results["unit (blame)"] = "same 2 True False 1 False True False"
    memory = memory_after(
        upgraded,
        told=["failure", "spared paths gpu", "correction"],
        notes=[{"asker": ASKER, "text": "<status table>"}, {"asker": ASKER, "text": "No."}],
        stickies={"summary": {"id": 5, "results": results}},
        checks={"ci/unit": {"ours": True}},
        group={"pull": 4},
        stirred_at=9,
        rebased=True,
        due_since=130,
    )
    author = Requester(3, "author", True)
    table = memory.standing_comments["summary"].table
    assert memory.told == [OnceAHead.QUEUE_FAILURE, OnceAHead.CORRECTION]
    assert memory.spared == {"gpu": "paths"}
    assert memory.reply_parts == [ReplyPart(author, is_job_table=True), ReplyPart(author, "No.")]
    assert (table.head, table.base) == ("old", "master")
    assert table.results == {"unit": ShownResult("failure", 2), "gpu": ShownResult("success")}
    assert table.blame == {"unit": BlameDigest("same", 2, True, False, 1, False, True, False)}
    assert (memory.base_changed, memory.base_since, memory.last_activity_at) == (True, 130, 9)
    assert memory.contexts["ci/unit"].ours and memory.merge_group.pull == 4


def test_jobs_and_their_attempts(upgraded):
    attempts = [
        attempt(1, started_at=90, end_note="ERROR: Not mergeable"),
        attempt(2, started_at=90, since_install=True, actor="author", log_size=139),
        attempt(3, started_at=110, waiting_for="Jenkins is about to shut down"),
    ]
    wanted = {"asker": ASKER, "head": "abc", "carries_over": True, "since": 5}
    jobs = {
        "unit": {"attempts": attempts, "want": wanted, "rehearsed": "after attempt 1", "void_before": 8},
        "gpu": {"source": "ci/gpu/pr-{number}", "cancellation": {"asker": ASKER}},
        "(was) ci/old/pr-{number}": {"source": "ci/old/pr-{number}"},
    }
    memory = memory_after(upgraded, jobs=jobs)
    unit = memory.job("unit")
    first, second, third = unit.attempts
    assert [job.path for job in memory.every_job] == ["ci/unit/pr-7", "ci/gpu/pr-7", "ci/old/pr-7"]
    assert list(memory.jobs) == ["unit", "gpu"]
    assert [each.predates_bot for each in unit.attempts] == [True, False, False]
    assert first.end.has_conflict and third.wait.is_paused
    assert (second.trigger.actor, second.watch.log_size) == ("author", 139)
    assert (unit.wanted.requester.login, unit.shadow_start, unit.base_changed_at) == (
        "author",
        "after attempt 1",
        8,
    )
    assert memory.job("gpu").cancellation.requester.login == "author"


def test_rows_beside_the_memory(upgraded):
    pull = {"repository_id": 1, "number": 7}
    flaky = [{"name": "test_a", "flakes": 3, "pulls": 3}]
    diagnosis = json.dumps({"explanation": {"cause": "test", "reason": "tests failed"}, "flaky": flaky})
    connection = upgraded(
        pulls=[pull | {"rebased_at": 12}],
        pull_jobs=[pull | {"job": name} for name in ("(dependencies)", "(umbrella)", "unit")],
        requests=[pull | {"key": "comment 1", "source": "comment", "commands": "[]", "written_at": 44}],
        builds=[pull | {"diagnosis": diagnosis}],
        work=[pull | {"kind": "review", "subject": ""}],
        notes=[{"key": "newest builds", "value": '{"1 ci/unit": 95.0}'}],
    )

    def column(name, table):
        return sorted(connection.exec_driver_sql(f"SELECT {name} FROM {table}").scalars())

    (request,) = requests.unanswered(connection, 1, 7)
    assert (request.swept, request.created_at) == (True, 44)
    assert column("base_changed_at", "pulls") == [12]
    assert column("check_name", "pull_jobs") == ["", "", "dependencies"]
    assert column("state_labels_since", "repositories") == [150]
    assert column("kind", "work") == ["blame"]
    assert DIAGNOSIS.load(column("diagnosis", "builds")[0]).flaky == ()
    assert notes.read(connection, "builds before the bot") == {"org/project ci/unit 100.0": 95}
