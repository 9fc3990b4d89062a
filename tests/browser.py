"""Headless Chromium, and the demo's running bot for it to visit."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from bot.demo.playground import Playground
from bot.demo.stage import Stage

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = ("gpu", "quic", "background-networking", "component-update", "sync")
PHONE = {"width": 360, "height": 700}
# The text whose contrast with what is behind it falls short of WCAG's 4.5.
FAINT_TEXT = """() => {
  const light = (colour) => {
    const [r, g, b] = colour.match(/[\\d.]+/g).map((part) => ((part / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (node) => {
    const colour = getComputedStyle(node).backgroundColor;
    return colour.startsWith("rgba") ? behind(node.parentElement) : colour;
  };
  return [...document.querySelectorAll("body *")].filter((node) => {
    const ratio = light(getComputedStyle(node).color) / light(behind(node));
    return Math.max(ratio, 1 / ratio) < 4.5;
  }).map((node) => node.outerHTML.slice(0, 80));
}"""

expect.set_options(timeout=120_000)  # only a failure waits that long, however busy the machine is


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("there is no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=CHROMIUM, args=[f"--disable-{flag}" for flag in FLAGS]
        )


@pytest.fixture
def stage(database_url, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Stage(database=database_url) as stage:
        yield stage


@pytest.fixture
def playground(stage):
    """Open, with builds that take next to no time."""
    playground = Playground(stage)
    playground.project.pace = 0.02
    stage.open()
    return playground


@pytest.fixture
def visitor(browser, stage, playground):
    """On the playground, whose first commit has passed. No script may fail or break the security policy."""
    page = browser.new_page(base_url=stage.url)
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: "Content Security" in message.text and errors.append(message.text))
    page.set_default_timeout(120_000)
    page.goto("/playground")
    expect(page.locator(".checks").get_by_role("img", name="success")).to_have_count(6)
    yield page
    page.close()
    assert errors == []


def push(page, label):
    page.wait_for_load_state()  # counting does not wait for the page
    commits = page.locator(".commit").count()
    page.get_by_role("button", name=label).click()
    expect(page.locator(".commit")).to_have_count(commits + 1)


def comment(page, role, text):
    page.wait_for_load_state()
    comments = page.get_by_label(f"Comment by {role}").count()
    page.get_by_role("textbox").fill(text)
    page.get_by_role("combobox", name="As").select_option(role)
    page.get_by_role("button", name="Comment").click()
    expect(page.get_by_label(f"Comment by {role}")).to_have_count(comments + 1)
