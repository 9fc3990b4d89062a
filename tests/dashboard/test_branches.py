"""The page of a base branch, over the real bot."""

import re

import pytest

from tests.conversations.blame import GPU, failed_tests, on_master, ran, rerun
from tests.dashboard.sample import follow, words
from tests.world import HOUR, MINUTE

PUBLIC = {"public": True}
BROKEN = "FAILED tests/test_net.py::test_conv[hunter2] - KeyError: 'hunter2'\n"
FULL_DISK = "OSError: [Errno 28] No space left on device\n"


def land(world, author, title="A change"):
    pull = world.open_pull(author, title=title, files={f"{author}.py": title})
    world.github.merge(pull)
    return pull


def marks(world):
    """What the page shows of each commit that was built, newest first."""
    return re.findall(r'aria-label="gpu: ([^"]+)"', world.client.get("/branches").text)


@pytest.mark.both_databases
def test_a_flake_a_breakage_and_its_repair(world):
    on_master(world.start(GPU, repository={"quote_logs": True}, dashboard=PUBLIC))
    assert "No failure is open on master" in words(world.client.get("/branches"))
    land(world, "ann")
    on_master(world, failed_tests("test_chance"))
    on_master(world)
    land(world, "bob", "Tidy up")
    land(world, "cy", "Faster convolutions")
    on_master(world, BROKEN)
    page = words(world.client.get("/branches"))
    assert "Unconfirmed since" in page and "Suspects" not in page
    assert marks(world) == ["Failed, unconfirmed", "Flaky", "Passed"]
    assert "Broken base" not in words(world.client.get("/"))

    ran(world, BROKEN, "victim")
    response = follow(world.client, world.client.get("/"), "master")
    page = words(response)
    assert "master fails in gpu" in page and "test_conv[hunter2] in 2 builds" in page and "Frozen" not in page
    assert "#2 by bob: Tidy up" in page and "#3 by cy: Faster convolutions" in page
    assert re.search(r"#3 Faster convolutions suspect \w{7} · cy", page) and "/compare/" in response.text
    assert "test_conv[hunter2] in gpu. Suspects: #" in words(world.client.get("/attention"))

    land(world, "dee")
    on_master(world, FULL_DISK)
    land(world, "eve")
    on_master(world)
    assert marks(world) == ["Passed", "Aborted, or a machine&#39;s fault", "Broken", "Flaky", "Passed"]
    assert "No failure is open" in words(world.client.get("/branches"))
    assert "seen no build of release" in words(world.client.get("/branches?branch=release"))


def test_a_public_page_names_the_culprit_and_the_freeze_but_quotes_no_log(world):
    repository = {"overall_context": "all", "freeze_on_broken_base": True}
    on_master(world.start(GPU, repository=repository, dashboard=PUBLIC))
    land(world, "ann")
    on_master(world, BROKEN)
    on_master(world, BROKEN)
    world.wait(MINUTE)
    pages = {path: world.client.get(path) for path in ("/branches", "/", "/attention")}
    assert not any("hunter2" in each.text for each in pages.values())
    assert re.search("Frozen .* KeyError Culprit #1 by ann", words(pages["/branches"]))
    assert "master frozen tests/test_net.py::test_conv in gpu. Culprit: #1 by ann." in words(pages["/"])


def test_a_known_flake_is_set_apart_before_any_build_has_passed_again(world):
    flake = failed_tests("test_chance")
    on_master(world.start(GPU, dashboard=PUBLIC))
    for author in ("ann", "bob"):
        rerun(world, ran(world, flake, author))
        world.clock.now += 13 * HOUR
    land(world, "cy")
    on_master(world, flake)
    assert marks(world) == ["Flaky", "Passed"] and "test_chance flaky" in words(world.client.get("/branches"))


def test_a_hang_is_a_failure_unless_the_build_waited_for_an_agent(world):
    on_master(world.start(GPU, dashboard=PUBLIC))
    for author, log in (("ann", "Still waiting to schedule task\n"), ("bob", "+ make test\n")):
        land(world, author)
        build = world.jenkins.start_build("ci/gpu/master")
        world.wait(5)
        world.jenkins.write_log(build, log)
        world.jenkins.time_out(build)
        world.wait(2 * MINUTE)
    assert marks(world) == ["Failed, unconfirmed", "Aborted, or a machine&#39;s fault", "Passed"]
