"""An operator's journeys through the dashboard, in a browser and over the running bot."""

import re

from playwright.sync_api import expect

from tests.browser import push


def open_link(page, name):
    page.get_by_role("link", name=name, exact=isinstance(name, str)).first.click()


def test_from_the_failed_pull_requests_to_a_log_and_back_to_the_playground(visitor):
    push(visitor, "A failing test")
    expect(visitor.locator("#check-unix-cpu")).to_contain_text("test_padding")
    open_link(visitor, "Dashboard")
    visitor.get_by_label("State").select_option("failed")
    visitor.get_by_label("Cause").select_option("test")
    visitor.get_by_role("button", name="Find").click()
    expect(visitor).to_have_url(re.compile("state=failed.*cause=test"))
    open_link(visitor, "#100 Try the bot here")
    expect(visitor.locator("#builds")).to_contain_text("shapes (2, 3) != (2, 4)")

    open_link(visitor, "Jobs")
    expect(visitor.locator(".compared tbody tr").first).to_contain_text(re.compile(r"unix-cpu\s+50%"))
    visitor.locator(".plot rect.bad").click()
    expect(visitor.locator("samp")).to_contain_text("Finished: FAILURE")
    visitor.go_back()
    open_link(visitor, "1 failed")
    expect(visitor.locator(".rows li")).to_have_count(1)
    open_link(visitor, "Playground")
    expect(visitor.get_by_text("Some checks did not pass")).to_be_visible()


def test_a_hanging_change_is_stopped_and_counts_against_its_job(stage, visitor):
    push(visitor, "A hanging build")
    expect(visitor.locator("#check-unix-gpu")).to_contain_text("again after a silent build")
    open_link(visitor, "Dashboard")
    visitor.get_by_role("searchbox").fill(f"{stage.url}/jenkins/job/playground/job/unix-gpu/job/PR-100/2/")
    visitor.keyboard.press("Enter")
    expect(visitor.locator("#timeline")).to_contain_text("Stalled, silent for 3 s")
    open_link(visitor, "Jobs")
    open_link(visitor, "silent")
    expect(visitor.locator(".rows")).to_contain_text("Stopped as silent")
    open_link(visitor, re.compile("Build 2"))
    expect(visitor.locator("samp")).to_contain_text("Finished: ABORTED")
