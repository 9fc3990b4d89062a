"""From what needs attention to its cause, in a browser, while the real bot works on the test's clock."""

import re

import pytest
from playwright.sync_api import expect

from bot.web.dashboard.rendering import REFRESH_SECONDS
from tests.browser import FAINT_TEXT, PHONE
from tests.conversations import archiving, queueing
from tests.conversations.blame import failed_tests, on_master, ran
from tests.world import MINUTE

PUBLIC = {"public": True}


@pytest.fixture
def on_a_phone(world, visit):
    """Opens the first page. Any complaint of the browser, as about the security policy, fails the test."""
    complaints = []

    def start():
        page = visit(world.client.application, viewport=PHONE)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.goto("/")
        return page

    yield start
    assert complaints == []


def open_link(page, name, within="body"):
    page.locator(within).get_by_role("link", name=name, exact=True).first.click()
    page.wait_for_load_state()
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert page.evaluate(FAINT_TEXT) == []


def test_from_a_broken_master_to_its_culprit_a_victim_and_the_merge_queue(world, on_a_phone):
    on_master(queueing.start(world, dashboard=PUBLIC))
    world.github.merge(world.open_pull("ann", title="Faster convolutions"))
    on_master(world, failed_tests("test_conv"))
    victim = ran(world, failed_tests("test_conv", "test_own"), "bob")
    page = on_a_phone()
    open_link(page, "Attention")
    open_link(page, "master", "#red-branches")
    expect(page.locator(".suspects")).to_contain_text(re.compile(r"Culprit\s+#1 by ann"))
    expect(page.get_by_role("link", name="gpu: Broken")).to_be_visible()
    open_link(page, "Attention")
    open_link(page, "#2", "#failures")
    expect(page.locator(".parts p")).to_have_text([re.compile("test_own new"), re.compile("test_conv also")])

    group = queueing.enqueue(world, victim)
    queueing.finish(world, group, "FAILURE", log=queueing.TEST_FAILED)
    world.github.dequeue(victim)
    world.wait(MINUTE)
    page.clock.run_for(REFRESH_SECONDS * 1000)
    expect(page.locator("#merge-queue")).to_contain_text("test_padding")
    open_link(page, "Pull requests")
    expect(page.get_by_role("link", name="Failed in the merge queue")).to_be_visible()


def test_from_a_slowdown_to_its_plot_and_on_to_the_branch_alone(world, on_a_phone):
    archiving.with_history(world, dashboard=PUBLIC)
    pull = archiving.open_pull(world, title="Safer pooling")
    for _ in range(2):
        archiving.finish(world, pull, archiving.timings(pool=2))
    page = on_a_phone()
    open_link(page, "#1 Safer pooling")
    open_link(page, "Plots")
    expect(page.locator("figure h3").first).to_have_text("pool confirmed worse")
    expect(page.get_by_label("Legend")).to_contain_text("Run of #1: confirmed worse")
    page.get_by_label("Pull request", exact=True).select_option("")
    page.get_by_role("button", name="Find").click()
    expect(page.get_by_label("Legend")).not_to_contain_text("#1")
