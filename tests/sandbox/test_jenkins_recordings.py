"""The stand-in and the bot's reader beside answers that were recorded from a real Jenkins 2.516.2."""

import json
from pathlib import Path

import pytest

from bot.jenkins import shapes
from bot.sandbox.jenkins import Script

JOB = "ci/unit/PR-1"
URL = "/job/ci/job/unit/job/PR-1"
EXACT = ("_class", "building", "result", "name", "quietingDown")


def recorded(name):
    return json.loads((Path(__file__).parent / "jenkins-2.516" / f"{name}.json").read_text())


def ask_as_recorded(web, path, name):
    method, address = recorded(name)["request"].split()
    return web.request(method, f"{path}?{address.partition('?')[2]}")


def outline(value, key=""):
    """Its structure and types, without the actions and properties that export nothing."""
    if isinstance(value, dict):
        return {name: outline(each, name) for name, each in value.items()}
    if isinstance(value, list):
        return [outline(each) for each in value if each.keys() - {"_class"}]
    return value if key in EXACT else type(value)


def states(job):
    """The outline of each build, less what started it and the recorded job's own parameters and input."""
    wanted = ("SCMRevisionAction", "InterruptedBuildAction")
    return [
        outline(build | {"actions": [a for a in build["actions"] if a.get("_class", "").endswith(wanted)]})
        for build in job["builds"]
    ]


def assert_builds_as_recorded(web, name):
    ours = ask_as_recorded(web, f"{URL}/api/json", name).json()
    assert ours.keys() == recorded(name)["json"].keys() and states(ours) == states(recorded(name)["json"])


@pytest.fixture(autouse=True)
def release(jenkins):
    jenkins.version = "2.516.2"


def test_a_build_that_is_being_aborted(jenkins, web):
    jenkins.add_job("rec", script=Script(stop_takes=60))
    jenkins.abort(jenkins.start_build("rec"))
    ours = ask_as_recorded(web, "/job/rec/1/api/json", "build-aborting").json()
    real = recorded("build-aborting")["json"]
    assert states({"builds": [ours]}) == states({"builds": [real]})
    assert shapes.build_from(real, "").aborting


def test_abort_previous(jenkins, project, web, clock):
    project.script.abort_previous, project.script.stop_takes = True, 10
    older, newer = jenkins.start_build(JOB), jenkins.start_build(JOB)
    assert (older.building, older.result) == (True, None)
    jenkins.abort(newer)
    clock.now += 11
    assert_builds_as_recorded(web, "job-abort-previous")
    for build in recorded("job-abort-previous")["json"]["builds"]:
        assert shapes.build_from(build | {"building": True, "result": None}, "").aborting


def test_a_timeout_step(jenkins, web):
    jenkins.time_out(jenkins.start_build(JOB))
    assert_builds_as_recorded(web, "job-timeout")
    (build,) = recorded("job-timeout")["json"]["builds"]
    assert not shapes.build_from(build | {"building": True, "result": None}, "").aborting


def test_a_replay_after_a_change_of_base_holds_two_revisions(jenkins, github, pull, web):
    jenkins.finish(jenkins.start_build(JOB))
    github.change_base(pull, "v1.x")
    jenkins.replay(jenkins.last_build(JOB))
    jenkins.finish(jenkins.last_build(JOB))
    assert_builds_as_recorded(web, "job-replay")
    assert shapes.build_from(recorded("job-replay")["json"]["builds"][0], "").base == "master"


def test_the_head_strategy_names_its_base(jenkins, project, web):
    project.merge = False
    jenkins.finish(jenkins.start_build(JOB))
    assert_builds_as_recorded(web, "job-head-strategy")


def test_quiet_down_pauses_a_pipeline(jenkins, web, clock):
    build = jenkins.start_build(JOB)
    jenkins.quiet_down()
    clock.now += 600
    assert ask_as_recorded(web, "/api/json", "root-quiet-down").json() == recorded("root-quiet-down")["json"]
    assert web.get(f"/{build.path}consoleText").text.endswith("Pausing (Preparing for shutdown)\n")


def test_the_log_stays_open_after_the_end(jenkins, project, web, clock):
    project.script.log_closes_after = 5
    jenkins.finish(jenkins.start_build(JOB))
    answer = web.get(f"{URL}/1/logText/progressiveText")
    assert answer.headers["X-More-Data"] == recorded("progressive-ended-log-open")["headers"]["X-More-Data"]
    assert not web.get(f"{URL}/1/api/json").json()["building"] and "Finished:" not in answer.text
    clock.now += 5
    assert "X-More-Data" not in web.get(f"{URL}/1/logText/progressiveText").headers


def test_parameters_for_a_job_without_any(web):
    real = recorded("trigger-wrong-route-parameters")
    answer = ask_as_recorded(web, f"{URL}/buildWithParameters", "trigger-wrong-route-parameters")
    assert answer.status_code == real["status"]
    assert [word for word in ("crumb", "not parameterized") if word in answer.text] == real["html_holds"]


def test_a_killed_build_can_keep_its_executor(jenkins, project, web):
    project.script.kill_leaks_executor = True
    jenkins.abort(jenkins.start_build(JOB), how="kill")
    ours = ask_as_recorded(web, "/computer/api/json", "computers").json()
    assert list(shapes.busy_executors(ours)) == [shapes.BusyExecutor("agent-1", JOB, 1)]
    real = shapes.busy_executors(recorded("computers")["json"])
    assert list(real) == [
        shapes.BusyExecutor("agent-a", "plain/rec", 1),
        shapes.BusyExecutor("agent-b", "mxnet-validation/sanity/PR-44", 1),
    ]
