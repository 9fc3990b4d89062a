"""The `benchmarks` check: suspicion, confirmation, acceptance, and which base it is held against."""

import json
import zlib

import pytest

from bot.sandbox.jenkins import Step
from bot.service.checks.benchmarks.runs import unpack
from bot.store import incidents
from bot.store.schema import archives
from tests.conversations import queueing
from tests.conversations.archiving import (
    BENCHMARKS,
    NAMES,
    build_base,
    comment,
    downloads,
    finish,
    move_base,
    open_pull,
    shown,
    timings,
    with_history,
)
from tests.world import MINUTE

AGENT_LOST = queueing.AGENT_LOST
SLOW = timings(conv=2)
STRICT = {"benchmarks": {"files": "bench/*.json", "confirm": 0}}


def test_an_innocent_pull_request_is_green_in_silence_until_something_changes(world):
    with_history(world, 33, repository={"overall_context": "ci/all"})
    assert len(downloads(world)) == 30
    pull = open_pull(world)
    assert shown(world, pull) == "pending: Waiting for perf"
    finish(world, pull, timings())
    assert shown(world, pull) == "success: 6 unchanged"
    assert shown(world, pull, "ci/all").startswith("success")
    assert (comment(world, pull), len(downloads(world)), len(world.triggers())) == ("", 31, 1)
    assert "outputs" not in world.github.statuses(pull)

    world.edit_jobs(perf={"benchmarks": ["bench/*.json", "more/*.csv"]})
    assert shown(world, pull) == "error: perf build 1: no archived file matches more/*.csv"
    assert shown(world, pull, "ci/all") == "failure: Not passed: benchmarks"
    world.edit_jobs(perf=BENCHMARKS)
    assert shown(world, pull).startswith("success")
    world.jenkins.trigger(world.path(pull, "perf"))
    world.wait(MINUTE)
    assert shown(world, pull) == "pending: Waiting for perf"
    finish(world, pull, timings())
    world.github.push_branch(world.repo, "release", {"a": "b"})
    world.github.change_base(pull, "release")
    world.wait(10)
    assert shown(world, pull) == "pending: Waiting for perf"
    finish(world, pull, SLOW)
    assert shown(world, pull) == "success: 6 new; too little history (0 of 10 base runs)"


def test_a_suspicion_that_does_not_repeat_costs_one_build_and_no_retry(world):
    with_history(world, job=BENCHMARKS | {"retries": 0})
    pull = open_pull(world)
    finish(world, pull, SLOW)
    assert shown(world, pull).startswith("pending")
    assert world.status(pull, "perf").description == "Running again to confirm a suspected slowdown"
    finish(world, pull, timings())
    assert (shown(world, pull), comment(world, pull)) == ("success: 6 unchanged", "")
    assert len(world.triggers()) == 2


@pytest.mark.both_databases
def test_a_confirmed_slowdown_outlasts_reruns_and_its_evidence_but_not_a_push(world):
    with_history(world)
    pull = open_pull(world)
    finish(world, pull, SLOW)
    finish(world, pull, SLOW)
    assert shown(world, pull) == "failure: 1 worse, 5 unchanged"
    assert "| `conv` | 10 ms | 19.87 ms |" in comment(world, pull) and "allow slowdown" in comment(
        world, pull
    )
    assert len(world.triggers()) == 2

    with world.database.write() as connection:
        connection.exec_driver_sql("DELETE FROM archives")
    for build in world.builds(pull, "perf"):
        build.artifacts.clear()
    move_base(world)
    world.say(pull, "run ci [perf]")
    world.wait(10)
    finish(world, pull, timings())
    world.wait(4 * MINUTE)
    assert shown(world, pull).startswith("failure: Found in an earlier build: conv")
    assert "`conv` worse" in comment(world, pull)

    world.push(pull)
    world.wait(10)
    finish(world, pull, timings())
    assert shown(world, pull).startswith("success: 6 unchanged; against")  # the base's tip was never built
    assert comment(world, pull).endswith("nothing to report any more.")


def test_a_confirmation_passes_the_gate_and_can_be_cancelled(world):
    with_history(world)
    pull = open_pull(world)
    with world.database.write() as connection:
        incidents.put_pauses(connection, ["perf"], "operator", world.clock.now, "")
    finish(world, pull, SLOW)
    assert shown(world, pull) == "pending: 1 suspect, 5 unchanged; a re-run will decide"
    assert (len(world.triggers()), comment(world, pull)) == (1, "")
    world.decide(pull, "allow slowdown")
    assert "No slowdown here" in world.replies(pull)[-1]
    with world.database.write() as connection:
        incidents.end_pauses(connection, ["perf"])
    world.wait(MINUTE)
    assert len(world.triggers()) == 2
    world.say(pull, "cancel ci [all]")
    world.wait(5 * MINUTE)
    assert shown(world, pull).startswith("error: perf did not run to its end")
    assert len(world.triggers()) == 2


def test_an_acceptance_covers_what_was_shown_at_that_size(world):
    with_history(world, job=STRICT)
    pull = open_pull(world)
    finish(world, pull, timings(conv=2, pool=2))
    world.decide(pull, "allow slowdown", by="author")
    world.decide(pull, "allow slowdown [conv]")
    assert shown(world, pull).startswith("failure")
    world.decide(pull, "allow slowdown")
    assert shown(world, pull) == "success: Accepted by committer: conv, pool"
    assert "Accepted by `committer`" in comment(world, pull) and "allow slowdown" not in comment(world, pull)

    world.say(pull, "run ci [perf]")
    world.wait(10)
    finish(world, pull, timings(conv=4, pool=2))
    assert shown(world, pull).startswith("failure") and "`conv` worse, 3.97× higher" in comment(world, pull)
    for artifacts, state in (
        (timings(conv=2.1), "success"),
        (timings(conv=3), "failure"),
        (timings(relu=2), "failure"),
    ):
        world.push(pull)
        world.wait(10)
        finish(world, pull, artifacts)
        assert shown(world, pull).startswith(state)
        assert "Accepted by `committer`" in comment(world, pull)


def test_an_acceptance_that_was_written_before_the_finding_covers_nothing(world):
    with_history(world, job=STRICT)
    pull = open_pull(world)
    world.github.comment(pull, "committer", "@mxnet-bot allow slowdown")
    (late,) = world.github.take_deliveries()
    world.clock.now += 2
    world.jenkins.finish(world.build(pull, "perf"), artifacts=SLOW)
    world.github.set_status(world.repo, pull.head, "ci/jenkins/ci/perf", "success")
    world.settle()
    assert shown(world, pull).startswith("failure")
    world.deliver(late)
    world.settle()
    assert shown(world, pull).startswith("failure")
    assert "did not show yet" in world.replies(pull)[-1]


@pytest.mark.parametrize("merged_commit_was_built", [True, False])
def test_a_later_base_excuses_nothing(world, merged_commit_was_built):
    with_history(world, job=STRICT)
    if not merged_commit_was_built:
        move_base(world)
    pull = open_pull(world)
    build_base(world, "perf", SLOW)
    finish(world, pull, SLOW)
    assert shown(world, pull).startswith("failure")
    assert ("has no results" in comment(world, pull)) != merged_commit_was_built


def test_a_step_that_the_base_is_still_building_is_waited_for(world):
    with_history(world)
    base = build_base(world, "perf", None)
    slow, innocent = open_pull(world), open_pull(world)
    finish(world, innocent, timings())
    assert shown(world, innocent).startswith("success")
    finish(world, slow, SLOW)
    assert shown(world, slow).startswith("pending: Waiting for perf to build")
    world.jenkins.finish(base, artifacts=SLOW)
    world.wait(6 * MINUTE)
    assert (shown(world, slow), comment(world, slow)) == ("success: 6 unchanged", "")
    assert len(world.triggers()) == 2


def test_each_run_is_held_against_the_base_that_it_merged(world):
    with_history(world, job={"benchmarks": {"files": "bench/*.json"}})
    build_base(world, "perf", SLOW)
    pull = open_pull(world)
    finish(world, pull, SLOW)
    build_base(world, "perf", timings())
    world.say(pull, "run ci [perf]")
    world.wait(10)
    finish(world, pull, SLOW)
    assert shown(world, pull).startswith("success")  # only the second run was flagged


def test_failed_builds_and_pull_requests_stay_out_of_the_history(world):
    with_history(world, job=STRICT)
    finish(world, open_pull(world), SLOW)
    build_base(world, "perf", SLOW, "FAILURE")
    build_base(world, "perf", {"bench/times.json": "{broken"})
    pull = open_pull(world)
    finish(world, pull, SLOW)
    assert shown(world, pull).startswith("failure")


def test_jobs_that_are_skipped_optional_failed_or_overridden(world):
    jobs = {"perf": BENCHMARKS | {"paths": ["src/**"]}, "extra": BENCHMARKS | {"optional": True}, "lint": {}}
    world.start(jobs, repository={"start": "bot", "override": "committer"})
    pull = open_pull(world, files={"README": "words"})
    assert shown(world, pull) == "success: Nothing to compare; not run: extra, perf"
    world.say(pull, "run ci [extra]")
    world.wait(10)
    assert shown(world, pull) == "pending: Waiting for extra"
    finish(world, pull, timings(), "extra", "FAILURE")
    assert shown(world, pull).startswith("error: extra did not run to its end")
    world.decide(pull, "override [extra] the machine is away")
    assert shown(world, pull).startswith("success") and "overridden by committer" in shown(world, pull)
    assert not comment(world, pull)


def test_a_failed_or_vanished_benchmark_fails_until_it_is_accepted(world):
    with_history(world)
    rows = json.loads(timings()["bench/times.json"])
    vanished = open_pull(world)
    failed = open_pull(world)
    finish(world, vanished, {"bench/times.json": json.dumps(rows[1:])})
    assert shown(world, vanished) == "failure: 1 missing, 5 unchanged"
    assert "`conv`" in comment(world, vanished)
    finish(world, failed, {"bench/times.json": json.dumps([rows[0] | {"value": float("nan")}, *rows[1:]])})
    assert shown(world, failed) == "failure: 1 failed, 5 unchanged"

    world.decide(vanished, "allow slowdown [conv]")
    assert shown(world, vanished) == "success: Accepted by committer: conv"
    world.push(vanished)
    world.wait(10)
    finish(world, vanished, SLOW)
    finish(world, vanished, SLOW)
    assert shown(world, vanished) == "failure: 1 worse, 5 unchanged"


@pytest.mark.parametrize("quote_logs", [True, False])
def test_a_crash_fails_and_an_unreadable_line_is_reported(world, quote_logs):
    passed = "test sum ... bench:       1,200 ns/iter (+/- 10)\n"
    world.start({"perf": {"benchmarks": "*.txt"}}, repository={"start": "bot", "quote_logs": quote_logs})
    build_base(world, "perf", {"cargo.txt": passed})
    pull = open_pull(world)
    broken = "test sort ... bench: hunter2 ns/iter (+/- 10)\nerror: bench failed, to rerun pass `hunter3`\n"
    finish(world, pull, {"cargo.txt": passed + broken})
    assert shown(world, pull).startswith("failure: 1 failed") and "1 line not read" in shown(world, pull)
    assert "cargo bench" in comment(world, pull) and "line 2" in comment(world, pull)
    assert ("hunter" in comment(world, pull)) == quote_logs
    world.decide(pull, "allow slowdown")
    assert shown(world, pull).startswith("success")


def test_history_that_was_stored_under_older_names_keeps_counting(world):
    def table(conv, wobble=0):
        return {"times.csv": f"n,op,seconds\n4,conv,{conv + wobble / 1000}\n4,pool,{1 - wobble / 1000}\n"}

    world.jenkins.add_multibranch("ci/perf", world.repo)
    builds = [build_base(world, "perf", table(1, at % 3)) for at in range(12)]
    world.start({"perf": {"benchmarks": {"files": "*.csv", "confirm": 0}}}, repository={"start": "bot"})
    world.wait(3 * MINUTE)
    with world.database.write() as connection:
        for row in connection.execute(archives.select()).all():
            values = unpack(row.data).values
            assert list(values) == ["n=4, op=conv", "n=4, op=pool"]
            # Release 1.1 left out a parameter that all rows share.
            old_run = json.dumps({"values": dict(zip(["conv", "pool"], values.values(), strict=True))})
            same_row = archives.update().where(archives.c.id == row.id)
            connection.execute(same_row.values(data=zlib.compress(old_run.encode())))
    for build in builds:
        world.jenkins.discard_artifacts(build)
    pull = open_pull(world)
    finish(world, pull, table(3))
    assert shown(world, pull) == "failure: 1 worse, 1 unchanged" and "`n=4, op=conv`" in comment(world, pull)


def test_the_agent_is_named_where_every_benchmark_moved_together(world):
    with_history(world, job=STRICT)
    pull = open_pull(world)
    world.jenkins.run_steps(world.build(pull, "perf"), Step(result="SUCCESS", agent="old-box"))
    finish(world, pull, timings(**dict.fromkeys(NAMES, 1.6)))
    assert "Every benchmark moved together" in comment(world, pull) and "`old-box`" in comment(world, pull)


def test_a_build_that_lost_its_agent_is_owed_and_spends_no_confirmation(world):
    with_history(world)
    pull = open_pull(world)
    world.finish(pull, "perf", "FAILURE", log=AGENT_LOST)
    world.wait(10)
    finish(world, pull, SLOW)
    finish(world, pull, SLOW)
    assert shown(world, pull).startswith("failure") and len(world.triggers()) == 3
    assert "error" not in {
        each.state for each in world.repo.statuses[pull.head] if each.context == "benchmarks"
    }


def test_a_suspicion_that_no_rerun_decides_waits_for_a_person(world):
    with_history(world)
    pull = open_pull(world)
    finish(world, pull, {"bench/times.json": json.dumps(json.loads(SLOW["bench/times.json"])[1:])})
    world.jenkins.trigger(world.path(pull, "perf"))
    world.wait(MINUTE)
    finish(world, pull, SLOW)  # the first run that has it
    finish(world, pull, {"log.txt": ""})
    assert shown(world, pull) == "error: perf build 3: no archived file matches bench/*.json"
    assert len(world.triggers()) == 2 and "suspect" in comment(world, pull)


def test_an_acceptance_holds_in_the_merge_queue(world):
    with_history(world, job=STRICT, repository={"merge_queue": True, "overall_context": "all"})
    pull = open_pull(world)
    finish(world, pull, SLOW)
    world.decide(pull, "allow slowdown")
    group = queueing.enqueue(world, pull)
    queueing.finish(world, group, job="perf", artifacts=SLOW)
    assert set(queueing.states(world, group).values()) == {"success"}
    other = queueing.enqueue(world)
    queueing.finish(world, other, job="perf", artifacts=timings(conv=2, pool=2))
    assert "worse" in queueing.explanations(world, other)[0]


def test_shadow_mode_only_records_the_rerun(world):
    with_history(world, shadow=True)
    pull = open_pull(world)
    world.jenkins.trigger(world.path(pull, "perf"))
    world.wait(MINUTE)
    finish(world, pull, SLOW)
    world.wait(5 * MINUTE)
    assert [row.text for row in world.rows("events")].count("Would start it (slowdown)") == 1
    assert not world.triggers() and not world.github_writes()


def test_ten_thousand_regressions_fit_and_are_accepted_together(world):
    def many(value):
        return {
            "bench/a.json": json.dumps(
                [{"name": f"op{n}", "unit": "ms", "value": value} for n in range(10_000)]
            )
        }

    world.start({"perf": STRICT}, repository={"start": "bot"})
    for _ in range(10):
        build_base(world, "perf", many(1))
    pull = open_pull(world)
    finish(world, pull, many(3))
    assert shown(world, pull) == "failure: 10,000 worse"
    assert len(comment(world, pull)) < 30_000 and "9,800 more" in comment(world, pull)
    assert max(len(row.result) for row in world.rows("checks")) < 70_000
    world.decide(pull, "allow slowdown")
    assert shown(world, pull).startswith("success")


def test_a_lasting_step_on_the_base_raises_one_alert(world, alerts):
    with_history(world, alerts={"webhook_url": alerts.url})
    before = world.jenkins.history[-1].head
    for at in range(8):
        first = build_base(world, "perf", timings(at, conv=2, pool=1.5))
        world.wait(3 * MINUTE)
        if at == 0:
            commits = f"{before[:7]}..{first.head[:7]}"
        assert len(alerts.texts) == (at >= 4)
    world.restart()
    (text,) = alerts.texts
    assert commits in text and "conv went from 10" in text and "1 more" in text
    assert not world.triggers()


def test_a_job_that_is_called_like_the_check_does_not_hide_it(world):
    world.start({"benchmarks": BENCHMARKS}, repository={"start": "bot", "overall_context": "ci/all"})
    pull = open_pull(world)
    finish(world, pull, {"log.txt": ""}, "benchmarks")
    assert shown(world, pull).startswith("error")
    assert shown(world, pull, "ci/all") == "failure: Not passed: benchmarks"
