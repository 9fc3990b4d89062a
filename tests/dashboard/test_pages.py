import re

import pytest

from tests.dashboard.sample import (
    ERROR,
    FAILED,
    HELD,
    PAGES,
    PASSED,
    QUEUED,
    REPOSITORY,
    RUNNING,
    SILENT,
    WAITING,
    diagnosis,
    follow,
    listed,
    words,
)

PULL = "/pulls/acme/widgets/1"


def test_a_new_bot_has_something_to_say_on_every_page(site):
    site.add("pulls", site.pull(1, is_open=False))
    said = (
        "No pull request is open",
        "Nothing is stalled",
        "No build has",
        "No finished build",
        "No test has",
        "nothing to report",
        "Nothing needs attention",
        "has seen no build of a base branch",
    )
    for path, sentence in zip(PAGES, said, strict=True):
        assert sentence in words(site.get(path))


def test_each_state_has_a_shape_and_a_name(site):
    states = (PASSED, FAILED, ERROR, RUNNING, WAITING, HELD, SILENT)
    site.add("pulls", site.pull(1))
    site.add("pull_jobs", *(site.job(1, job, state) for job, state in zip(site.jobs, states, strict=False)))
    cells = re.findall(r'aria-label="[\w-]+: ([^"]+)"><svg[^>]*><use href="#(\w+)"', site.get("/").text)
    names, shapes = zip(*cells, strict=True)
    assert names == ("Passed", "Failed", "Error", "Queued or running", "Not started", "Held", "Stalled")
    assert len(set(shapes)) == len(states)


def test_the_former_heads_green_is_not_shown_after_a_push(site):
    site.add("pulls", site.pull(1, head="new"))
    site.add("pull_jobs", site.job(1, "sanity", PASSED))
    assert "Passed in" not in site.get("/").text + site.get(PULL).text


def test_the_grid_is_paged_newest_first(site):
    site.add("pulls", *(site.pull(number, updated_at=number) for number in range(1, 61)))
    assert listed(site.get("/")) == list(range(60, 10, -1))
    assert 'rel="next" href="./?page=2"' in site.get("/").text
    assert listed(site.get("/?page=2")) == listed(site.get("/?page=9")) == list(range(10, 0, -1))


@pytest.mark.parametrize(
    ("path", "status", "reason"),
    [
        ("/?page=0", 400, "whole number"),
        ("/?page=two", 400, "whole number"),
        ("/?page=" + "9" * 30, 400, "whole number"),
        ("/?state=purple", 400, "Choose from: failed"),
        ("/?job=edgy", 400, "no job called edgy"),
        ("/jobs?days=9", 400, "Choose from: 1, 7, 30"),
        ("/builds?since=" + "9" * 12, 400, "whole number"),
        ("/no/such/page", 404, "not found"),
        ("/assets/gone.css", 404, "not found"),
        ("/jobs?repository=acme/other", 404, "does not serve acme/other"),
        ("/pulls/acme/other/1", 404, "does not serve acme/other"),
        ("/pulls/ACME/Widgets/2", 404, "no record of acme/widgets#2"),
        ("/pulls/acme/widgets/" + "9" * 30, 404, "not found"),
    ],
)
def test_a_bad_address_is_explained_and_leads_back(site, path, status, reason):
    response = site.get(path)
    assert response.status_code == status and reason in response.text
    page = site.get(path, headers={"Accept": "text/html"})
    assert "Content-Security-Policy" in page.headers
    assert "No pull request is open" in words(follow(site, page, "Back to the pull requests"))


@pytest.mark.both_databases
def test_stalls_held_starts_and_incidents_say_why(site):
    now = site.clock()
    site.add("pulls", site.pull(1))
    site.add("pull_jobs", site.job(1, "unix-gpu", QUEUED), site.job(1, "edge", HELD))
    site.add(
        "incidents", {"kind": "outage", "text": "Down", "started_at": now - 7200, "ended_at": now - 6000}
    )
    page = words(site.get("/stalls"))
    assert "#1 unix-gpu waiting Stalled, waiting over 30 min: no GPU agent is online 15 min ago" in page
    assert "#1 edge drain Delayed: waiting its turn" in page
    assert "Down Lasted 20 min 2 h ago" in page


@pytest.mark.both_databases
def test_a_stall_and_a_hold_each_have_their_own_age_and_reason(site):
    now = site.clock()
    site.add("pulls", site.pull(1))
    site.add(
        "pull_jobs",
        site.job(
            1, "unix-gpu", QUEUED, changed_at=now, stalled_since=now - 7200, waiting_for="gpu-3 is offline"
        ),
        site.job(1, "edge", SILENT, hold="paused", changed_at=now - 300, stalled_since=now - 600),
    )
    stalled, held = words(site.get("/stalls")).split("Held starts")
    assert re.search("gpu-3 is offline 2 h ago .* silent for 45 min: stopped 10 min ago", stalled)
    assert "edge paused Delayed: an operator has paused this job 5 min ago" in held and "silent" not in held
    assert "gpu-3 is offline" in words(site.get(PULL))


@pytest.mark.both_databases
def test_incidents_pauses_and_shadow_mode_head_every_page(make_site):
    site = make_site(shadow=True)
    site.add("pulls", site.pull(1))
    site.add("incidents", {"open_key": "jenkins", "text": "Jenkins is down", "started_at": site.clock()})
    site.add("pauses", {"job": "*", "actor": "operator", "reason": "new disks", "at": site.clock()})
    for path in PAGES:
        page = words(site.get(path))
        assert (
            "Jenkins is down" in page
            and "all jobs are held: new disks By operator" in page
            and "Shadow mode" in page
        )


@pytest.mark.both_databases
def test_a_pull_request_shows_its_newest_failure_and_its_timeline(site):
    site.add("pulls", site.pull(1))
    site.add("pull_jobs", site.job(1, "edge", FAILED))
    site.add(
        "builds",
        site.build(1, "edge", build=2, started_at=20, diagnosis=diagnosis("test", "newer line")),
        site.build(1, "edge", build=1, started_at=10, diagnosis=diagnosis("test", "older line")),
    )
    site.add("events", *({"number": 1, "text": f"event {n}.", "at": n} for n in range(302)))
    response = site.get(PULL)
    page = words(response)
    present, past = page.split("Finished builds")
    assert "newer line" in present and "older line" not in present
    assert "older line" in past and 'PR-1/1/">Build 1' in response.text
    assert re.findall(r"event (\d+)\.", page) == [str(n) for n in range(301, 1, -1)]
    assert re.findall(r"event (\d+)\.", words(follow(site, response, "Older"))) == ["1", "0"]


def test_flaky_tests_are_ranked_over_a_bounded_number_of_builds(site):
    starts = {id: site.clock() - id for id in range(1, 511)}
    site.add(
        "builds",
        *(site.build(1 + id % 2, "edge", id=id, started_at=at, flaky=True) for id, at in starts.items()),
    )
    site.add(
        "failed_tests",
        *({"build_id": id, "name": "often" if id > 6 else "seldom", "flaky": True} for id in starts),
    )
    assert re.search(r"often 494 2 82.3 h .* seldom 6 2 1.0 h", words(site.get("/flaky")))


@pytest.mark.both_databases
def test_other_peoples_text_stays_text(site):
    text, now = '"><b>bold</b>\u202e\x1b[31m{{ 7 * 7 }}', site.clock()
    site.add("pulls", site.pull(1, title=text, author=text, base=text, url="javascript:void(0)"))
    site.add("pull_jobs", site.job(1, "edge", SILENT, description=text, cause="test", url="data:text/html,x"))
    site.add("builds", site.build(1, "edge", id=1, flaky=True, diagnosis=diagnosis("test", text)))
    site.add("failed_tests", {"build_id": 1, "name": text, "flaky": True})
    site.add("events", {"number": 1, "text": text, "actor": text})
    site.add("incidents", {"open_key": "key", "text": text, "started_at": now})
    for path in (*PAGES, f"/tests/{REPOSITORY}?test={text}", f"/?search={text}", f"/?repository={text}"):
        page = site.get(path, headers={"Accept": "text/html"}).text
        assert "&lt;b&gt;bold&lt;/b&gt; {{ 7 * 7 }}" in page
        assert not re.search('<b>|\u202e|\x1b|<a [^>]*href="(javascript|data):', page)
