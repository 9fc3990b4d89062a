"""A newcomer's journeys through the playground, in a browser and over the running bot."""

import re
from pathlib import Path

import requests
from playwright.sync_api import expect

from bot.demo.markup import as_html, as_lines
from tests.browser import FAINT_TEXT, PHONE, comment, push

README = Path(__file__).parents[2] / "README.md"


def check(page, name):
    return page.locator(f"#check-{name}")


def result(page):
    return page.get_by_role("region", name="Result")


def bot_says(page, text):
    expect(page.get_by_label("Comment by mxnet-bot").filter(has_text=text).last).to_be_visible()


def test_a_test_fails_its_log_is_read_and_a_push_repairs_it(visitor):
    push(visitor, "A failing test")
    expect(check(visitor, "unix-cpu")).to_contain_text("test_padding")
    expect(check(visitor, "unix-cpu").locator(".mark")).to_have_class("mark failed")
    bot_says(visitor, "shapes (2, 3) != (2, 4)")
    visitor.get_by_role("link", name="Log of unix-cpu").click()
    expect(visitor.locator("samp")).to_contain_text(re.compile("Skip the padding.*FAILED.*Finished: FAILURE"))
    visitor.get_by_role("link", name="Back to the pull request").click()
    push(visitor, "A good change")
    expect(visitor.get_by_text("All checks have passed")).to_be_visible()


def test_the_first_suggestion_starts_builds_and_the_chosen_role_is_kept(stage, playground, visitor):
    playground.project.pace = 100
    visitor.locator(".suggestions button").first.click()
    expect(visitor.get_by_role("textbox")).to_have_value(re.search("@mxnet-bot .*", README.read_text())[0])
    visitor.get_by_role("button", name="Comment").click()
    for job in ("centos-cpu", "unix-gpu"):
        expect(result(visitor).get_by_label(f"{job}: pending")).to_be_visible()
    comment(visitor, "stranger", "@mxnet-bot run ci [sanity]")
    expect(result(visitor)).to_contain_text("@stranger Sorry")
    expect(visitor.get_by_role("textbox")).to_be_empty()
    expect(visitor.get_by_role("combobox")).to_have_value("stranger")
    visitor.get_by_role("combobox").select_option("committer")
    visitor.get_by_role("link", name="Log of unix-gpu").click()
    visitor.get_by_role("link", name="Back to the pull request").click()
    expect(visitor.get_by_role("combobox")).to_have_value("committer")
    comment(visitor, "admin", "@mxnet-bot cancel ci [all]")
    expect(check(visitor, "unix-gpu")).to_contain_text("Cancelled by admin")
    assert len(stage.jenkins.builds("playground/sanity/PR-100")) == 1


def test_a_flaky_test_is_known_from_masters_history_and_passes_when_it_runs_again(visitor):
    push(visitor, "A flaky test")
    expect(check(visitor, "unix-gpu")).to_contain_text("known to be flaky")
    comment(visitor, "author", "@mxnet-bot run ci [failed]")
    expect(visitor.get_by_text("All checks have passed")).to_be_visible()
    visitor.goto("/flaky")
    expect(visitor.get_by_role("link", name="test_dropout")).to_be_visible()


def test_a_broken_master_is_blamed_on_its_culprit_and_repaired(stage, playground, visitor):
    playground.await_learning()
    visitor.get_by_role("button", name="Break master").click()
    expect(check(visitor, "unix-cpu")).to_contain_text("also fails on master")
    expect(result(visitor)).to_contain_text(re.compile("Nothing .* is yours to fix"))
    expect(result(visitor)).to_contain_text("Culprit: #102 by bob")
    visitor.get_by_role("link", name="Read the comment on #102").click()
    bot_says(visitor, "git revert")
    visitor.get_by_role("link", name="Back to the playground").click()
    visitor.get_by_role("link", name="master on the dashboard").click()
    expect(visitor.locator("main")).to_contain_text("test_pool.py::test_max")
    visitor.get_by_role("link", name="Playground", exact=True).click()
    visitor.get_by_role("button", name="Repair master").click()
    expect(result(visitor)).to_contain_text("is repaired")
    expect(visitor.get_by_text("All checks have passed")).to_be_visible()
    results = [build.result for build in stage.jenkins.builds("playground/unix-cpu/PR-100")]
    assert results == ["SUCCESS", "FAILURE", "SUCCESS"]
    assert stage.github.comments(playground.pull.repository.pulls[101]) == []


def test_a_double_click_acts_once_and_a_new_pull_request_starts_afresh(playground, visitor):
    button = visitor.get_by_role("button", name="A failing test")
    button.hover()
    for click_count in (1, 2):  # with a refresh between the two
        visitor.mouse.down(click_count=click_count)
        visitor.mouse.up(click_count=click_count)
        expect(result(visitor)).to_contain_text("You pushed")
    expect(check(visitor, "unix-cpu")).to_contain_text("test_padding")
    expect(visitor.locator(".commit")).to_have_count(2)
    visitor.get_by_role("button", name="New pull request").dblclick()
    expect(visitor.get_by_role("heading", level=1)).to_contain_text("#101")
    expect(visitor.get_by_text("All checks have passed")).to_be_visible()
    expect(visitor.locator(".commit")).to_have_count(1)
    assert playground.pull.number == 101
    visitor.goto("/github/example/playground/pull/100")
    expect(visitor.locator(".state")).to_have_text("Closed")


def test_a_downgrade_fails_until_a_committer_allows_it(visitor):
    push(visitor, "A downgrade")
    expect(check(visitor, "dependencies").get_by_role("img", name="failure")).to_be_visible()
    bot_says(visitor, "1.21.0")
    comment(visitor, "author", "@mxnet-bot allow downgrade")
    bot_says(visitor, "@author Sorry")
    visitor.get_by_role("button", name="allow downgrade").click()
    visitor.get_by_role("combobox").select_option("committer")
    visitor.get_by_role("textbox").press("Control+Enter")
    expect(visitor.get_by_text("All checks have passed")).to_be_visible()


def test_a_slowdown_is_confirmed_plotted_and_allowed(visitor):
    push(visitor, "A slower kernel")
    expect(check(visitor, "benchmarks")).to_contain_text("1 worse")
    bot_says(visitor, "conv2d")
    expect(visitor.locator(".thread td.right").first).to_have_css("text-align", "right")
    comment(visitor, "committer", "@mxnet-bot allow slowdown")
    expect(visitor.get_by_text("All checks have passed")).to_be_visible()
    visitor.goto("/pulls/example/playground/100")
    visitor.get_by_role("link", name="Plots").click()
    expect(visitor.get_by_role("figure").first).to_contain_text("conv2d")
    expect(visitor.locator("figure circle.accepted")).to_have_count(2)
    visitor.set_viewport_size(PHONE)
    visitor.wait_for_load_state()  # of the style sheet
    assert visitor.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_a_refresh_spares_what_the_visitor_is_doing(stage, playground, visitor):
    comment(visitor, "stranger", "<details><b>mine</b>\nsecond line")
    mine = visitor.get_by_label("Comment by stranger").locator(".markdown")
    expect(mine).to_have_text("<details><b>mine</b> second line")
    visitor.get_by_role("textbox").fill("half a tho")
    visitor.locator("summary").first.click()
    mine.select_text()
    stage.github.comment(playground.pull, "committer", "Looks fine")
    expect(visitor.get_by_text("Looks fine")).to_be_visible()
    assert "second line" in visitor.evaluate("getSelection().toString()")
    expect(visitor.locator("details").first).to_have_attribute("open", "")
    expect(visitor.get_by_role("textbox")).to_have_value("half a tho")

    visitor.get_by_role("textbox").focus()
    stage.github.comment(playground.pull, "committer", "Thank you")
    expect(visitor.get_by_text("Thank you")).to_be_visible()
    expect(visitor.get_by_role("textbox")).to_be_focused()


def test_a_phone_shows_each_result_where_the_visitor_acted_and_is_legible_in_both_schemes(visitor):
    visitor.set_viewport_size(PHONE)
    push(visitor, "A failing test")
    expect(result(visitor).get_by_text("test_padding")).to_be_in_viewport()
    comment(visitor, "author", "@mxnet-bot help\n" + "w" * 200)
    expect(result(visitor).locator(".said").first).to_be_in_viewport()
    bot_says(visitor, "shapes (2, 3)")
    for scheme in ("light", "dark"):
        visitor.emulate_media(color_scheme=scheme)
        assert visitor.evaluate(FAINT_TEXT) == []
    assert visitor.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    lines_of_names = "cells => cells.map((cell) => cell.getClientRects().length)"
    assert set(visitor.locator(".checks strong").evaluate_all(lines_of_names)) == {1}
    visitor.get_by_role("link", name="Dashboard").click()
    expect(visitor.get_by_role("link", name="Playground", exact=True)).to_be_in_viewport(ratio=1)


def test_bad_input_is_explained_and_the_form_outranks_the_address(stage, playground):
    def answer(path, **form):
        response = requests.request("POST" if form else "GET", stage.url + path, data=form, timeout=60)
        return response.status_code, response.text

    assert answer("/playground", role="king", text="x") == (
        400,
        "The roles are author, committer, admin, stranger.\n",
    )
    assert answer("/playground", change="")[0] == 400
    assert answer("/playground", master="delete")[0] == 400
    for path in ("job/playground/", "job/playground/job/sanity/job/PR-100/99/", "nonsense"):
        assert answer(f"/jenkins/{path}") == (404, "The demo's Jenkins has no such build.\n")
    assert answer("/github/example/playground/pull/7")[0] == 404
    assert "pages only for pull requests" in answer("/github/example/playground/commit/abc")[1]
    assert "Comment by stranger" in answer("/playground?role=author", role="stranger", text="Hello")[1]


def test_without_scripts_a_form_that_is_sent_twice_counts_once_and_the_role_is_kept(stage, playground):
    with requests.Session() as session:
        for _ in range(2):
            session.post(f"{stage.url}/playground", {"turn": 0, "change": "good"}, timeout=60)
        session.post(f"{stage.url}/playground", {"turn": 1, "role": "admin", "text": "Hello"}, timeout=60)
        page = session.post(f"{stage.url}/playground", {"turn": 2, "change": "good"}, timeout=60).text
    assert page.count("Pad convolutions evenly\n") == 2
    assert "<option selected>admin" in page


def test_a_comment_is_written_in_a_later_second_than_the_push(stage, playground):
    pull = playground.pull
    stage.github.push(pull)
    pushed_at = pull.updated_at
    stage.comment(pull, "committer", "Fine")
    assert int(stage.github.comments(pull, "committer")[0].created_at) > int(pushed_at)


def test_only_the_bots_own_tags_are_markup():
    body = "<!-- mxnet-bot:summary -->\n<details><summary>More</summary>\n\n<img src=x> `<i>`\n\n</details>"
    html = as_html(body, by_bot=True)
    assert "<details><summary>More</summary>" in html and "&lt;img src=x> <code>&lt;i&gt;</code>" in html
    assert "mxnet-bot" not in html
    assert as_lines(body) == ["More", "<img src=x> `<i>`"]
    assert as_lines("Read [the log](http://ci/1) of `[a]`.") == ["Read the log of `[a]`."]
