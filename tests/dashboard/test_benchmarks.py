"""The plots of benchmarks."""

import json
import re

import pytest

from tests.conversations.archiving import (
    BENCHMARKS,
    NAMES,
    build_base,
    finish,
    open_pull,
    shown,
    timings,
    with_history,
)
from tests.dashboard.sample import follow, words
from tests.world import MINUTE


def looks(page):
    """The benchmarks by the look of the pull request's dots."""
    found = {}
    for figure in page.split("<figure>")[1:]:
        (look,) = set(re.findall(r'<circle class="(\w+)"[^>]* r="4.5"', figure))
        found.setdefault(look, []).append(re.search("<bdi>(.*?)</bdi>", figure)[1])
    return {look: sorted(names) for look, names in found.items()}


def test_steps_come_first_with_their_commits_and_a_pull_request_stands_beside_them(world):
    with_history(world, dashboard={"public": True})
    before = world.jenkins.history[-1].head
    first, *_ = [build_base(world, "perf", timings(at, relu=2)) for at in range(6)]
    pull = open_pull(world)
    finish(world, pull, timings(relu=2, pool=3))
    world.jenkins.requests.clear()

    page = world.client.get("/benchmarks").text
    assert page.count("<figure>") == 6 and page.index("relu") < page.index("conv")
    drawn = page.partition("<figure>")[2]
    assert drawn.count('class="result"') == 6 * 18 and drawn.count('class="band"') == 7
    assert re.search(r"Worse: [^<]*</span>\s+on <time>Jan 15 08:00", drawn) and "Lasting step" in page
    assert f"/compare/{before}...{first.head}" in page and "Worse: " in page
    page = world.client.get(f"/benchmarks?number={pull.number}").text
    assert page.index("pool") < page.index("conv")
    assert looks(page) == {"doubt": ["pool"], "own": ["conv", "dense", "norm", "relu", "softmax"]}
    assert world.client.get("/benchmarks?search=SOFT").text.count("<figure>") == 1
    assert "No build of this branch" in world.client.get("/benchmarks?branch=other").text
    assert [world.client.get(f"/benchmarks?{each}").status_code for each in ("job=x", "number=9")] == [
        400,
        404,
    ]
    assert not world.jenkins.requests


@pytest.mark.both_databases
def test_odd_names_and_values_stay_text_and_numbers(world):
    with_history(world, 0, dashboard={"public": True})
    for at in range(12):
        values = {"<script>": 1, "zero": 0, "huge": (-1) ** at * 1.7e308}
        rows = [{"name": name, "unit": "things", "value": value} for name, value in values.items()]
        build_base(world, "perf", {"bench/a.json": json.dumps(rows)})
    world.wait(3 * MINUTE)
    page = world.client.get("/benchmarks").text
    assert page.count("<figure>") == 3 and "&lt;script&gt;" in page and "nan%" not in page


def test_the_plots_keep_the_checks_verdict_when_the_base_has_moved_on(world):
    with_history(world, dashboard={"public": True})
    pull = open_pull(world)
    for _ in range(2):
        finish(world, pull, timings(pool=2))
    assert shown(world, pull).startswith("failure: 1 worse")
    for at in range(6):
        build_base(world, "perf", timings(at, pool=2, conv=0.5))
    world.wait(3 * MINUTE)

    address = f"/benchmarks?number={pull.number}"
    response = world.client.get(address)
    innocent = sorted(set(NAMES) - {"pool"})
    assert response.text.count("Better: ") == 1 and looks(response.text) == {"bad": ["pool"], "own": innocent}
    assert "1 worse, 5 unchanged" in words(response) and "pool confirmed worse" in words(response)
    then, today, beside = re.findall(r'class="band" x="[^"]*" y="([^"]*)"', response.text)[:3]
    assert beside == then != today
    world.decide(pull, "allow slowdown")
    assert looks(world.client.get(address).text) == {"accepted": ["pool"], "own": innocent}
    world.push(pull)
    assert "No run of perf has been read" in words(world.client.get(address))


@pytest.mark.both_databases
def test_plots_open_the_worse_job_and_offer_branches_and_pull_requests(world):
    jobs = ("cpu", "gpu")
    for job in jobs:
        world.jenkins.add_multibranch(f"ci/{job}", world.repo)
    for at in range(10):
        for job in jobs:
            build_base(world, job, timings(at), move=job == "cpu")
    strict = {"benchmarks": {"files": BENCHMARKS["benchmarks"], "confirm": 0}}
    world.start(dict.fromkeys(jobs, strict), repository={"start": "bot"}, dashboard={"public": True})
    pull = open_pull(world, title="Slow pooling")
    finish(world, pull, timings(), job="cpu")
    finish(world, pull, timings(pool=3), job="gpu")
    world.github.push_branch(world.repo, "release", {"a": "b"})
    open_pull(world, base="release")

    plots = follow(world.client, world.client.get("/pulls/org/project/1"), "Plots")
    assert "Benchmarks gpu on master" in words(plots) and looks(plots.text)["bad"] == ["pool"]
    assert '<option value="1" selected>#1 (red) Slow pooling' in plots.text
    assert "bad" not in looks(follow(world.client, plots, "cpu").text)
    assert "Benchmarks gpu on release" in words(follow(world.client, plots, "release"))


def test_the_menu_leads_on_from_a_repository_without_benchmarks(world):
    world.github.add_repository("org/other")
    (world.folder / "other").mkdir()
    (world.folder / "other" / "docs.yaml").write_text("pipeline: ci/docs\n")
    with_history(world, 0, dashboard={"public": True}, repositories={"org/other": {"jobs": "other"}})
    page = follow(world.client, world.client.get("/?repository=org/other"), "Benchmarks")
    assert "No job of org/other has benchmarks" in words(page)
    assert "perf on master" in words(follow(world.client, page, "org/project"))
