"""`notify_author`: one mention at the first failure that needs the author, and news at the end."""

import json
import re

import pytest
from sqlalchemy import update

from bot.service.loop.writes import PostReply
from bot.store import schema
from tests.conversations import archiving
from tests.conversations.blame import end, failed_tests, on_master
from tests.world import MINUTE

NOTIFYING = {"start": "bot", "notify_author": True}
OWN = failed_tests("test_own[hunter2]")
INHERITED = failed_tests("test_a")


def notices(world, pull):
    found = world.comments(pull, "failure") + world.comments(pull, "finished")
    return [comment.body for comment in found]


def builds_end(world, pull, **logs):
    for job, log in logs.items():
        end(world, world.build(pull, job), log)


def test_the_first_failure_is_told_at_once_and_an_end_that_adds_nothing_is_not(world):
    pull = world.start(repository=NOTIFYING).open_pull()
    builds_end(world, pull, gpu=OWN)
    (notice,) = notices(world, pull)
    assert "@author You may have something to fix" in notice and "/job/gpu/job/PR-1/1/" in notice
    assert "a test failed (`tests/test_net.py::test_own`)" in notice and "hunter2" not in notice
    builds_end(world, pull, lint=None, unit=None)
    world.say(pull, "run ci [gpu]")
    builds_end(world, pull, gpu=OWN)
    assert notices(world, pull) == [notice]
    world.push(pull)
    world.wait(MINUTE)
    builds_end(world, pull, gpu=OWN)
    assert len(notices(world, pull)) == 2


def test_a_crash_after_a_notice_does_not_double_it(world):
    pull = world.start(repository=NOTIFYING).open_pull()
    with world.crashing(PostReply, "record"):
        builds_end(world, pull, gpu=OWN)
    assert len(notices(world, pull)) == 1
    world.wait(5 * MINUTE)
    assert len(notices(world, pull)) == 1


@pytest.mark.parametrize("after_effect", [False, True])
def test_a_notice_without_an_answer_is_posted_once(world, after_effect):
    pull = world.start(repository=NOTIFYING).open_pull()
    world.github.fail("POST", "/comments$", after_effect=after_effect)
    builds_end(world, pull, gpu=OWN)
    world.wait(5 * MINUTE)
    assert any(each.status == 502 for each in world.github.requests)
    assert len(notices(world, pull)) == 1


def test_the_end_says_whose_each_failure_is_without_a_second_mention(world):
    on_master(world.start(repository=NOTIFYING), INHERITED)
    on_master(world, job="unit")
    pull = world.open_pull()
    builds_end(world, pull, gpu=INHERITED)
    assert notices(world, pull) == []
    builds_end(world, pull, unit=OWN, lint=None)
    first, last = notices(world, pull)
    assert "@author" in first and "gpu" not in first and "@author" not in last
    assert "is probably yours to fix" in last and "is not yours to fix: master has the same failure" in last


@pytest.mark.parametrize(("log", "words"), [(None, "every job that ran has passed"), (OWN, "test_own")])
def test_the_last_job_brings_one_notice(world, log, words):
    pull = world.start(repository=NOTIFYING).open_pull()
    builds_end(world, pull, lint=None, unit=None, gpu=log)
    (notice,) = notices(world, pull)
    assert "@author" in notice and words in notice


def test_a_red_check_is_not_announced_as_a_pass(world):
    archiving.with_history(world, repository=NOTIFYING)
    pull = archiving.open_pull(world)
    for _ in range(2):
        archiving.finish(world, pull, archiving.timings(conv=2))
    (notice,) = notices(world, pull)
    assert "is yours to fix" in notice and "passed" not in notice
    (evidence,) = world.comments(pull, "(numbers)")
    assert re.search(rf"\[`benchmarks`\]\(\S+/pull/{pull.number}#issuecomment-{evidence.id}\)", notice)


def test_a_red_check_links_to_its_comment_although_both_are_new(world):
    world.github.push_branch(world.repo, "master", {"requirements.txt": "numpy==1.26.4\n"})
    pull = world.start(repository=NOTIFYING).open_pull(files={"requirements.txt": "numpy==1.24.0\n"})
    (notice,) = world.comments(pull, "failure")
    (evidence,) = world.comments(pull, "(dependencies)")
    assert f"/pull/{pull.number}#issuecomment-{evidence.id}) is yours to fix" in notice.body
    assert not notice.edits and not evidence.edits


def test_a_cancel_in_the_conversation_is_no_news(world):
    pull = world.start(repository=NOTIFYING).open_pull()
    world.wait(5)
    world.say(pull, "cancel ci [all]")
    world.wait(2 * MINUTE)
    assert notices(world, pull) == []


def test_turning_it_on_announces_no_failure_that_is_shown_already(world):
    world.github.push_branch(world.repo, "master", {"requirements.txt": "numpy==1.26.4\n"})
    pull = world.start(repository={"start": "bot"}).open_pull(files={"requirements.txt": "numpy==1.24.0\n"})
    builds_end(world, pull, gpu=OWN)
    world.restart(repositories={"org/project": NOTIFYING})
    builds_end(world, pull, lint=None)
    assert notices(world, pull) == [] and world.status(pull, "dependencies").state == "failure"


def test_an_upgrade_neither_edits_a_summary_nor_announces_what_it_shows(world):
    world.github.push_branch(world.repo, "master", {"requirements.txt": "numpy==1.26.4\n"})
    pull = world.start(repository={"start": "bot"}).open_pull(files={"requirements.txt": "numpy==1.24.0\n"})
    builds_end(world, pull, gpu=OWN)
    memory = json.loads(world.rows("pulls")[0].memory)
    summary = memory["standing_comments"]["summary"]
    summary["table"] = {key: summary["table"][key] for key in ("head", "base", "results", "blame")}
    with world.database.write() as connection:  # all that release 1.1.0 remembered of a summary
        connection.execute(update(schema.pulls).values(memory=json.dumps(memory)))
    edits = world.summary(pull).edits
    world.restart(repositories={"org/project": NOTIFYING})
    builds_end(world, pull, lint=None)
    assert notices(world, pull) == [] and world.summary(pull).edits == edits


def test_a_notice_does_not_wait_for_a_checks_comment_that_cannot_be_posted(world):
    world.github.push_branch(world.repo, "master", {"requirements.txt": "numpy==1.26.4\n"})
    world.start(repository=NOTIFYING)
    world.github.fail("GET", r"/issues/\d+/comments", times=None)  # a first comment is looked for
    pull = world.open_pull(files={"requirements.txt": "numpy==1.24.0\n"})
    (notice,) = notices(world, pull)
    assert f"/pull/{pull.number}) is yours to fix" in notice and not world.comments(pull, "(dependencies)")
