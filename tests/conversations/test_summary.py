"""The summary opens with the answer, and says nothing that goes stale."""

import re

import pytest

from tests import summaries
from tests.config.support import ROOT
from tests.conversations import archiving, quarantining
from tests.conversations.blame import GPU, QUOTING, end, failed_tests, on_master, ran
from tests.world import HOUR, MINUTE

AGENT_LOST = 'hudson.remoting.ChannelClosedException: Channel "agent-7": Remote call on agent-7 failed.\n'
COMPILE_ERROR = "src/a.cc:3:1: error: 'x' was not declared\n"
BROKEN = failed_tests("test_a")
BY_BOT = {"start": "bot"}
RUN_GPU = "write `@mxnet-bot run ci [gpu]`"


def read(world, pull):
    """Returns the summary once it has settled, and fails if a status contradicts it."""
    world.wait(MINUTE + 5)
    body = world.summary(pull).body
    assert list(summaries.contradictions(body, pull.head, world.github.statuses(pull))) == []
    return body


def answer(world, pull):
    return summaries.opening(read(world, pull)).strip("*")


@pytest.mark.parametrize(
    ("of_master", "log", "expected"),
    [
        (None, COMPILE_ERROR, "You have something to fix: push a fix for `gpu`."),
        (None, BROKEN, "You probably have something to fix: push a fix for `gpu`."),
        (
            BROKEN,
            failed_tests("test_a", "test_b"),
            "You probably have something to fix: push a fix for `gpu`.",
        ),
        (COMPILE_ERROR, BROKEN, "You may have something to fix: read why `gpu` failed."),
        (None, "widget lacks its flange\n", "You may have something to fix: read why `gpu` failed."),
        (
            BROKEN,
            BROKEN,
            "Nothing here is yours to fix, since master has the same failure: "
            f"wait for master to be repaired, then {RUN_GPU}.",
        ),
        (
            None,
            AGENT_LOST,
            f"Nothing here is yours to fix, since the infrastructure failed: {RUN_GPU} to try again.",
        ),
        (None, None, "Nothing here is yours to fix: every job that ran has passed."),
    ],
)
def test_the_answer_goes_as_far_as_the_evidence(world, of_master, log, expected):
    on_master(world.start(GPU, watchdog={"retries": 0}), of_master)
    assert answer(world, ran(world, log)) == expected


def test_own_failures_come_first_those_of_others_are_folded_and_passes_take_a_line(world):
    jobs = {"gpu": {}, "lint": {}, "unit": {}, "web": {}, "docs": {"paths": ["docs/**"]}}
    on_master(world.start(jobs, repository=BY_BOT | QUOTING), BROKEN)
    pull = world.open_pull()
    world.wait(5)
    for job, log in {"gpu": BROKEN, "unit": failed_tests("test_own"), "lint": None, "web": None}.items():
        end(world, world.build(pull, job), log)
    shown, _, rest = read(world, pull).partition("<details>")
    folded, _, rest = rest.partition("</details>")
    assert shown.count("test_own") == 1 and "gpu" not in shown and folded.count("test_a") == 1
    (passes,) = [line for line in rest.splitlines() if line.startswith("Passed")]
    assert all(f"`{name}`" in passes for name in ("lint", "web", "dependencies")) and "docs" not in passes
    assert "Skipped as not needed for the changed files: `docs`." in rest
    world.say(pull, "status")
    (table,) = world.replies(pull)
    assert "| ⏭️ skipped |" in table and "| `dependencies` | ✅ passed |" in table


def test_a_hung_build_is_not_excused(world):
    pull = world.start({"gpu": {"watchdog": {"silent_for": "5m"}}}, repository=BY_BOT).open_pull()
    world.wait(5)
    world.jenkins.hang(world.build(pull, "gpu"))
    while "Stalled" not in world.status(pull, "gpu").description:
        world.wait(30)
    assert "is known to be yours" in world.summary(pull).body
    assert "was silent for 5 min" in read(world, pull)


def test_a_red_check_is_the_answer_and_costs_no_edit_of_its_own(world):
    archiving.with_history(world)
    pull = archiving.open_pull(world)
    for _ in range(2):
        archiving.finish(world, pull, archiving.timings(conv=2))
    assert answer(world, pull).startswith("You have something to fix: deal with what `benchmarks` found")
    assert "about `conv`" in world.summary(pull).body and world.summary(pull).edits == 1
    world.decide(pull, "allow slowdown")
    assert answer(world, pull).startswith("Nothing here is yours to fix")
    assert "`benchmarks` counts as passed" in world.summary(pull).body


def test_a_check_that_turns_red_later_ends_the_all_clear(world):
    world.github.push_branch(world.repo, "master", {"requirements.txt": "numpy==1.24.0\n"})
    pull = world.start(GPU, repository=BY_BOT).open_pull(files={"requirements.txt": "numpy==1.25.0\n"})
    world.finish(pull, "gpu")
    world.github.push_branch(world.repo, "master", {"requirements.txt": "numpy==1.24.0\n# pinned\n"})
    assert answer(world, pull).startswith("Nothing here") and world.summary(pull).edits == 1
    world.github.push_branch(world.repo, "master", {"requirements.txt": "numpy==1.26.0\n"})
    assert "`dependencies` found" in answer(world, pull) and world.summary(pull).edits == 2


def test_jobs_that_pass_or_are_cancelled_meanwhile_need_no_edit(world):
    pull = world.start({"gpu": {}, "lint": {}, "unit": {}, "web": {}}, repository=BY_BOT).open_pull()
    end(world, world.build(pull, "gpu"), BROKEN)
    before = read(world, pull)
    world.finish(pull, "lint")
    world.say(pull, "cancel ci [unit]")
    assert read(world, pull) == before and "does not cover `lint`, `unit` and `web`" in before


def test_a_green_push_costs_two_edits(world):
    pull = world.start(repository=BY_BOT).open_pull()
    for edits in (1, 3):
        for job in ("gpu", "lint", "unit"):
            world.finish(pull, job)
        assert "has passed" in answer(world, pull) and world.summary(pull).edits == edits
        world.push(pull)
        assert answer(world, pull).startswith("Nothing so far")


def test_approval_outdates_nothing(world):
    jobs = {"lint": {"needs_approval": False}, "gpu": {}}
    pull = world.start(jobs, repository=BY_BOT | {"approval": "outsiders"}).open_pull()
    assert "`gpu` runs only with a committer's approval" in read(world, pull)
    world.finish(pull, "lint")
    before = read(world, pull)
    world.decide(pull, "approve ci")
    assert read(world, pull) == before and "approve ci" in before and world.running(pull) == ["gpu"]


def test_a_cancel_is_no_failure(world):
    pull = world.start(GPU, repository=BY_BOT).open_pull()
    world.wait(5)
    world.say(pull, "cancel ci [gpu]")
    assert answer(world, pull) == f"Nothing here is yours to fix: {RUN_GPU} to run what was cancelled."
    world.say(pull, "run ci [gpu]")
    assert "fail" not in read(world, pull).partition("<details>")[0]


def test_a_re_run_after_a_repair_is_told_in_a_sentence(world):
    on_master(world.start(GPU, repository={"retry_after_base_fix": True}), BROKEN)
    pull = ran(world, BROKEN)
    assert answer(world, pull).endswith("after which I will run `gpu` again.")
    world.github.push_branch(world.repo, "master", {"repair": "1"})
    on_master(world)
    body = read(world, pull)
    assert "failed as master did, and master was then repaired, so I ran it again." in body
    assert "base fix" not in body and "wait" not in body.lower()


def test_a_promised_re_run_is_taken_back_by_a_cancel(world):
    on_master(world.start(GPU, repository={"retry_after_base_fix": True}), BROKEN)
    pull = ran(world, BROKEN)
    world.say(pull, "cancel ci [gpu]")
    assert answer(world, pull).endswith(f"then {RUN_GPU}.")


def test_the_answer_follows_a_quarantine(world):
    quarantining.start(world, watchdog={"retries": 0})
    pull = quarantining.flaked(world, "FAILURE")
    assert answer(world, pull).startswith("You probably have")
    quarantining.quarantine(world)
    assert answer(world, pull).startswith("Nothing here is yours to fix, since only quarantined tests failed")
    quarantining.quarantine(world, verb="unquarantine")
    assert answer(world, pull).startswith("You probably have")


def test_an_old_pass_is_to_be_renewed(world):
    world.start(GPU, repository=BY_BOT | {"stale_after": "1h"})
    pull = world.open_pull()
    world.finish(pull, "gpu")
    world.github.push_branch(world.repo, "master", {"moved": "1"})
    world.clock.now += HOUR
    assert answer(world, pull).endswith(f"{RUN_GPU} to renew what passed too long ago.")
    world.say(pull, "run ci [gpu]")
    assert "renew" not in read(world, pull)


def test_an_author_who_may_not_run_ci_is_told_whom_to_ask(world):
    world.start(GPU, repository=BY_BOT | {"allow": ["committer"]}, watchdog={"retries": 0})
    pull = world.open_pull()
    end(world, world.build(pull, "gpu"), AGENT_LOST)
    assert f"have a committer {RUN_GPU}" in answer(world, pull)


def test_a_plain_job_is_not_told_to_await_a_build_of_the_base(world):
    parameters = {"PULL": "{number}", "SHA": "{commit}"}
    world.jenkins.add_job("ci/plain", dict.fromkeys(parameters, ""))
    pull = world.start({"plain": {"type": "plain", "parameters": parameters}}, repository=BY_BOT).open_pull()
    world.wait(5)
    end(world, world.jenkins.last_build("ci/plain"), BROKEN)
    body = read(world, pull)
    assert "this job builds only pull requests" in body and "yet" not in body


def test_the_manual_shows_what_the_bot_writes(world):
    jobs = {"gpu": {}, "lint": {}, "unit": {}, "docs": {"paths": ["docs/**"]}}
    on_master(world.start(jobs, repository=BY_BOT | {"notify_author": True}), BROKEN)
    on_master(world, job="unit")
    pull = world.open_pull("ann")
    world.wait(5)
    for job, log in {"unit": failed_tests("test_pool"), "gpu": BROKEN, "lint": None}.items():
        end(world, world.build(pull, job), log)
    written = "\n".join(comment.body for comment in world.github.comments(pull, "ci-bot"))
    written = re.sub(r"\[([^\[\]]+)\]\(\S+?\)", r"\1", written).replace(pull.head[:7], "42d1e2d")
    page = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    examples = page.partition("## The summary")[2].partition("## What is forgiven")[0]
    quoted = [line[2:] for line in examples.splitlines() if line.startswith("> ")]
    assert len(quoted) > 10 and [line for line in quoted if line not in written.splitlines()] == []


def test_a_check_that_lacks_a_failed_jobs_results_follows_that_job(world):
    archiving.with_history(world, repository={"notify_author": True, "state_labels": True})
    on_master(world, BROKEN, job="perf")
    pull = archiving.open_pull(world)
    end(world, world.build(pull, "perf"), BROKEN)
    world.wait(5 * MINUTE)
    assert answer(world, pull).startswith("Nothing here is yours to fix, since master has the same failure")
    assert "`benchmarks` is red only because `perf` did not run to the end." in world.summary(pull).body
    assert not world.comments(pull, "failure") and world.github.labels(pull) == ["pr-awaiting-testing"]
