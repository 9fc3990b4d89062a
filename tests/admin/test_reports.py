"""`status`, `audit` and `flaky`."""

import pytest

from bot.text import duration
from tests.admin.support import LOST_AGENT, failed, failing_test, running
from tests.world import HOUR, MINUTE


def test_status_shows_what_is_stalled_and_why(world, admin):
    pull = running(world.start(watchdog={"queued_for": "5m"}), title="Faster nets")
    world.jenkins.wait_for_agent(world.build(pull, "gpu"), "No agent has the label gpu")
    world.finish(pull, "lint", "FAILURE")
    world.wait(7 * MINUTE)
    said = admin.text("status")
    assert "1 server running" in said and "1 open pull request, 1 stalled job" in said
    assert "Waiting in Jenkins: No agent has the label gpu" in said
    assert "Incident 1 began" in said
    assert "author Faster nets 2 pending, failed: lint" in said
    [stalled] = admin.json("status")["stalled"]
    assert (stalled["number"], stalled["job"], stalled["stall"]) == (pull.number, "gpu", "waiting")


def test_status_counts_jobs_apart_from_checks(world, admin):
    world.github.push_branch(world.repo, world.repo.default_branch, {"requirements.txt": "numpy==1.26.0\n"})
    for files in (None, {"requirements.txt": "numpy==1.20.0\n"}):
        pull = running(world if files else world.start(), files=files)
        for job in ("lint", "unit", "gpu"):
            world.finish(pull, job)
    said = admin.text("status")
    assert "A change 3 passed\n" in f"{said}\n" and "A change 3 passed; dependencies: failure" in said
    assert "\ndependencies failure" in admin.text(f"status {pull.number}").partition("Checks")[2]


def test_a_rerun_of_what_failed_in_an_outage_is_one_held_start(world, admin):
    pull = running(world.start())
    for job, result in (("lint", "SUCCESS"), ("unit", "FAILURE"), ("gpu", "SUCCESS")):
        world.finish(pull, job, result)
    world.jenkins.restart(downtime=HOUR)
    world.say(pull, "run ci [failed]")
    world.wait(MINUTE)
    said = admin.text("status")
    assert "1 held start" in said and "Passed in" not in said
    [held] = admin.json("status")["held"]
    assert held["job"] == "unit" and "Jenkins cannot be reached" in held["reason"]


def test_status_pages_and_leaves_out_closed_pull_requests(world, admin):
    world.start()
    pulls = []
    for _ in range(4):
        world.wait(5)
        pulls.append(world.open_pull())
    world.github.close(pulls.pop())
    world.settle()
    page = admin.json("status --limit 2")
    assert [pull["number"] for pull in page["pulls"]] == [pulls[2].number, pulls[1].number]
    assert page["totals"]["pulls"] == len(admin.json("status --limit 1 --all")["pulls"]) == 3
    assert "(2 of 3; see --limit and --all)" in admin.text("status --limit 2")


def test_a_pull_requests_timeline(world, admin):
    pull = failed(world.start())
    admin(f"requeue {pull.number}")
    report = admin.json(f"status {pull.number}")
    story = [(event["kind"], event["actor"]) for event in report["timeline"] if event["kind"] != "pull"]
    assert story[-3:] == [("result", ""), ("request", "operator:ops"), ("start", "operator:ops")]
    assert report["jobs"]["unit"]["state"] == "pending"
    assert report["timeline"][0]["at"].startswith("2027-01-15T08:00:")
    said = admin.text(f"status {pull.number} --limit 2")
    assert "operator:ops Asked for run ci [failed]" in said and "First seen" not in said


def test_an_unknown_pull_request_fails(world, admin):
    world.start()
    admin("requeue 99", 1)
    assert "knows no pull request #99" in admin.text("status 99", 1)


def test_titles_stay_text(world, admin):
    pull = world.start().open_pull(title="[red]a[/red] :smile: \x1b]0;title\x07\u202e\rb")
    for line in ("status", f"status {pull.number}"):
        said = admin(line).output
        assert "[red]a[/red] :smile:" in said
        assert not set(said) & set("\x1b\x07\u202e\r")


def test_reading_asks_no_service_and_warns_without_a_server(world, admin):
    pull = failed(world.start())
    admin.server_runs = False
    asked = len(world.github.requests), len(world.jenkins.requests)
    for line in ("status", f"status {pull.number}"):
        assert "No server is running" in admin.text(line)
        assert admin.json(line)["servers"] == 0
    assert (len(world.github.requests), len(world.jenkins.requests)) == asked


def test_the_audit_log(world, admin):
    pull, other = world.start().open_pull(), world.open_pull()
    world.say(pull, "run ci [unit]", by="stranger")
    world.wait(HOUR)
    world.say(other, "run ci [lint] and cancel ci [gpu]")
    admin("pause gpu --as Kim")
    admin(f"requeue {pull.number} unit --force")

    def log(options=""):
        entries = admin.json(f"audit {options}")["entries"]
        return [(entry["number"], entry["actor"], entry["action"], entry["outcome"]) for entry in entries]

    refused, commented, paused, forced = everything = [
        (pull.number, "stranger", "run ci [unit]", "refused"),
        (other.number, "author", "run ci [lint]; cancel ci [gpu]", "accepted"),
        (0, "operator:Kim", "pause [gpu]", "done"),
        (pull.number, "operator:ops", "run ci [unit] by force", "accepted"),
    ]
    assert log() == everything
    assert log(str(pull.number)) == [refused, forced]
    assert log("--actor kim") == [paused]
    assert log("--actor @Stranger") == [refused]
    assert log("--since 30m") == [commented, paused, forced]
    assert log("--limit 2") == [paused, forced]
    assert "There are older entries" in admin.text("audit --limit 3")
    assert "older" not in admin.text("audit --limit 4")


def test_an_accepted_downgrade_is_audited(world, admin):
    world.github.push_branch(world.repo, world.repo.default_branch, {"requirements.txt": "numpy==1.26.0\n"})
    pull = world.start().open_pull(files={"requirements.txt": "numpy==1.20.0\n"})
    world.decide(pull, "allow downgrade [numpy]")
    asked, accepted = admin.json("audit --actor committer")["entries"]
    assert (asked["action"], asked["outcome"]) == ("allow downgrade [numpy]", "accepted")
    assert "numpy" in accepted["action"] and "1.20.0" in accepted["action"]


@pytest.mark.parametrize(
    ("seconds", "said"),
    [
        (0.09, "90 ms"),
        (45, "45 s"),
        (59.7, "1 min"),
        (90, "1 min 30 s"),
        (599.9, "10 min"),
        (2710, "45 min"),
        (5400, "1 h 30 min"),
        (60 * HOUR, "2 d 12 h"),
        (720 * HOUR, "30 d"),
    ],
)
def test_a_duration_is_not_rounded_into_another(seconds, said):
    assert duration(seconds) == said


def flake(world, job, test, minutes):
    pull = running(world, job)
    world.wait(minutes * MINUTE)
    world.finish(pull, job, "FAILURE", log=failing_test(test))
    world.say(pull, "run ci [failed]")
    world.wait(10)
    world.finish(pull, job)


def test_flaky_ranks_by_failures_or_by_hours(world, admin):
    world.start(watchdog={"interval": "5m"})
    assert "No test or job has failed by chance" in admin.text("flaky")
    assert "once it has failed and then passed" in admin.text("flaky")
    flake(world, "gpu", "test_slow", 60)
    flake(world, "unit", "test_often", 6)
    flake(world, "unit", "test_often", 6)
    failed(world, "unit", failing_test("test_really_broken"))

    def ranked(kind, options=""):
        found = admin.json(f"flaky {options}")[kind]
        return [(each["name"].split("::")[-1], each["flakes"], round(each["hours"], 1)) for each in found]

    assert ranked("tests") == [("test_slow", 1, 1.0), ("test_often", 2, 0.2)]
    assert ranked("jobs", "--by hours") == [("gpu", 1, 1.0), ("unit", 2, 0.2)]
    assert ranked("jobs", "--since 1h") == ranked("jobs", "--by flakes --limit 1") == [("unit", 2, 0.2)]
    assert "unit 2 of 5 builds 2 0.2" in admin.text("flaky") and "not yet" in admin.text("flaky")
    world.clock.now += 13 * 60 * MINUTE
    flake(world, "unit", "test_often", 6)
    assert [each["known"] for each in admin.json("flaky")["tests"]] == [False, True]


def test_a_start_that_waits_for_its_job_keeps_its_age_and_says_what_its_status_says(world, admin):
    pull = world.start({"lint": {}}).open_pull()
    world.jenkins.delete(world.path(pull, "lint"))
    world.say(pull, "run ci [lint]")
    [before] = admin.json("status")["held"]
    world.wait(10 * MINUTE)
    [after] = admin.json("status")["held"]
    assert after["since"] == before["since"] and after["reason"] == world.status(pull, "lint").description
    assert after["reason"].startswith("Not started")


def test_the_timeline_says_what_a_re_run_follows(world, admin):
    pull = failed(world.start(), log=LOST_AGENT)
    world.wait(10)
    assert f"Triggered on {pull.head[:7]} again after an infrastructure" in admin.text(
        f"status {pull.number}"
    )
