"""The pages in headless Chromium, served on loopback."""

import pytest
from playwright.sync_api import expect
from werkzeug.middleware.dispatcher import DispatcherMiddleware

from bot.web.dashboard.rendering import REFRESH_SECONDS
from tests.browser import FAINT_TEXT, PHONE
from tests.dashboard.sample import JOBS, PAGES

MANY_JOBS = " ".join(f"integration_tests_{number}" for number in range(30))


def let_it_refresh(page):
    page.clock.run_for(REFRESH_SECONDS * 1000)


@pytest.mark.parametrize(
    ("width", "scheme", "jobs"),
    [(1280, "light", JOBS), (768, "light", JOBS), (340, "dark", JOBS), (340, "light", MANY_JOBS)],
    ids=["desktop", "tablet", "dark phone", "many jobs"],
)
def test_pages_fit_are_legible_and_load_nothing_foreign(make_site, visit, width, scheme, jobs):
    site = make_site(jobs=jobs)
    site.fill(12, 150)
    site.fill_merge_queue(12)
    site.fill_branch(9)
    site.add("pulls", site.pull(13, title="W" * 256))
    site.add("incidents", {"open_key": "jenkins", "text": "x" * 400, "started_at": site.clock()})
    site.add("pauses", {"job": "*", "actor": "operator", "at": site.clock()})
    page = visit(site.app, viewport={"width": width, "height": 800}, color_scheme=scheme)
    complaints, hosts = [], set()
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.on("request", lambda request: hosts.add(request.url.split("/")[2].partition(":")[0]))
    for path in (*PAGES, "/pulls/acme/widgets/13"):
        assert page.goto(path).ok
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path
        assert page.evaluate(FAINT_TEXT) == [], path
    red = page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
    assert (int(red) < 128) == (scheme == "dark")
    assert (complaints, hosts) == ([], {"127.0.0.1"})


def test_it_refreshes_behind_a_password_and_keeps_the_readers_place(make_site, visit):
    site = make_site(dashboard={"password": "secret"})
    site.fill(40, 1)
    page = visit(site.app, http_credentials={"username": "anybody", "password": "secret"})
    page.goto("/")
    link = page.locator(".grid a[href$='/5']")
    link.focus()
    site.add("pulls", site.pull(41, title="Just arrived"))
    let_it_refresh(page)
    expect(page.get_by_text("Just arrived")).to_be_attached()
    expect(link).to_be_focused()
    expect(link).to_be_in_viewport()


def test_it_says_when_it_is_out_of_date_and_spares_what_is_being_typed(site, visit):
    page = visit(site.app)
    page.goto("/")
    page.get_by_role("searchbox").fill("half a wo")
    for old, new, stale in (("pulls", "gone", True), ("gone", "pulls", False)):
        with site.database.write() as connection:
            connection.exec_driver_sql(f"ALTER TABLE {old} RENAME TO {new}")
        let_it_refresh(page)
        expect(page.get_by_role("alert")).to_be_visible(visible=stale)
    expect(page.get_by_role("searchbox")).to_have_value("half a wo")


def test_neither_typing_nor_a_selection_nor_going_back_stops_the_refresh(site, visit):
    site.fill(5, 1)
    page = visit(site.app)
    page.goto("/")
    page.get_by_role("searchbox").fill("softmax")
    page.get_by_role("searchbox").press("Enter")
    expect(page.get_by_text("0 pull requests found")).to_be_visible()
    page.go_back()
    page.get_by_role("searchbox").fill("half a wo")
    page.locator(".grid bdi").last.select_text()
    selected = page.evaluate("getSelection().toString()")
    site.add("incidents", {"open_key": "jenkins", "text": "Jenkins is down", "started_at": site.clock()})
    with site.database.write() as connection:
        connection.exec_driver_sql("UPDATE pulls SET updated_at = updated_at + 9999 WHERE number < 3")
    let_it_refresh(page)
    expect(page.get_by_text("Jenkins is down")).to_be_visible()
    expect(page.locator(".grid .number")).to_have_text(["#2", "#1", "#5", "#4", "#3"])
    assert page.evaluate("getSelection().toString()") == selected != ""
    expect(page.get_by_role("searchbox")).to_have_value("half a wo")
    page.get_by_label("Pause refresh").check()
    expect(page.get_by_text("Refreshing is paused")).to_be_visible()


def test_the_keyboard_reaches_the_pager_and_the_cells_and_never_hides_its_focus(site, visit):
    site.fill(60, 1)
    page = visit(site.app, viewport={"width": 1100, "height": 500})
    page.goto("/")
    page.get_by_role("button", name="Find").focus()
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Older").first).to_be_focused()
    for key in ("Tab", "Tab", "ArrowRight", "ArrowRight", "ArrowDown"):
        page.keyboard.press(key)
    expect(page.locator(".grid tbody tr").nth(2).locator("td a").nth(1)).to_be_focused()
    page.locator(".grid tbody th a").last.focus()
    on_top = """() => {
      const box = document.activeElement.getBoundingClientRect();
      return document.activeElement.contains(document.elementFromPoint(box.x + 3, box.y + 3));
    }"""
    for _ in range(12):
        page.keyboard.press("Shift+Tab")
        assert page.evaluate(on_top)


@pytest.mark.parametrize("jobs", [JOBS, MANY_JOBS], ids=["few jobs", "many jobs"])
def test_on_a_phone_results_begin_on_the_first_screen_and_can_be_tapped(make_site, visit, jobs):
    site = make_site(jobs=jobs, names=("acme/widgets", "acme/zippers"))
    site.fill(60, 1)
    page = visit(site.app, viewport=PHONE)
    for path in ("/", "/?state=failed"):
        page.goto(path)
        expect(page.locator(".grid tbody th").first).to_be_in_viewport(ratio=1)
    sizes = "links => links.flatMap((link) => [link.offsetWidth, link.offsetHeight])"
    assert min(page.locator(".grid a:visible").evaluate_all(sizes)) >= 44


def test_it_can_be_used_under_a_path(site, visit):
    site.fill(3, 30)
    page = visit(DispatcherMiddleware(None, {"/ci/bot": site.app}))
    page.goto("/ci/bot/")
    page.get_by_role("searchbox").fill("#2")
    page.get_by_role("button", name="Find").click()
    expect(page.get_by_role("heading", name="Timeline")).to_be_visible()
    expect(page.get_by_label("Pause refresh")).to_be_visible()
    page.get_by_role("link", name="Jobs", exact=True).click()
    expect(page).to_have_url("/ci/bot/jobs")


@pytest.mark.parametrize("jobs", [JOBS, MANY_JOBS], ids=["the page scrolls", "the grid scrolls"])
def test_a_row_that_moves_to_the_top_does_not_take_the_reader_along(make_site, visit, jobs):
    site = make_site(jobs=jobs)
    site.fill(45, 1)
    page = visit(site.app, viewport={"width": 1280, "height": 600})
    page.goto("/")
    read = page.locator("tr[id$='/10']")
    read.evaluate("row => row.scrollIntoView({block: 'center'})")
    before = read.bounding_box()["y"]
    with site.database.write() as connection:  # one from below, and those that a browser would follow
        connection.exec_driver_sql("UPDATE pulls SET updated_at = 9e9 WHERE number IN (1, 12, 13, 14)")
    let_it_refresh(page)
    expect(page.locator(".grid .number").first).to_have_text("#14")
    assert read.bounding_box()["y"] == pytest.approx(before, abs=2)


def test_on_a_phone_every_tab_shows_and_banners_leave_room_for_the_page(make_site, visit):
    site = make_site(shadow=True)
    site.fill(3, 1)
    outage = {"text": "Jenkins cannot be reached. " * 8, "started_at": site.clock()}
    site.add("incidents", *(outage | {"open_key": str(each)} for each in range(4)))
    site.add("pauses", {"job": "*", "actor": "operator", "at": site.clock()})
    page = visit(site.app, viewport=PHONE)
    page.goto("/")
    for tab in page.get_by_label("Pages").get_by_role("link").all():
        expect(tab).to_be_in_viewport(ratio=1)
    expect(page.locator(".grid tbody th").first).to_be_in_viewport(ratio=1)
    page.get_by_text("5 more").click()
    site.add("pulls", site.pull(4, title="Just arrived"))
    let_it_refresh(page)
    expect(page.get_by_text("Just arrived")).to_be_attached()
    expect(page.get_by_text("Shadow mode")).to_be_visible()
