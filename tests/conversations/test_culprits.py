"""Which change broke the base branch, and who is told of it."""

import re

import pytest

from bot.sandbox.jenkins import Case, Script
from bot.service.admin import quarantining
from bot.service.loop import writes
from bot.service.tasks.blame.branch_reader import BranchReader
from tests.conversations.blame import (
    GPU,
    base_failures,
    end,
    failed_tests,
    on_master,
    open_failures,
    ran,
    rerun,
    said,
    started,
)
from tests.store.test_upgrades import restore
from tests.world import HOUR, MINUTE

BROKEN = failed_tests("test_a")
UNCOMPILED = "src/pool.cc:88:7: error: 'resize_hint' was not declared in this scope\n"
NOTIFYING = {"notify_culprit": True}


@pytest.fixture
def green(world, alerts):
    """A world whose master has passed, and in which culprits are told."""
    on_master(world.start(GPU, repository=NOTIFYING, alerts={"webhook_url": alerts.url}))
    return world


def land(world, author="ann", how=None, **options):
    pull = world.open_pull(author, **options)
    world.github.merge(pull, **{how: True} if how else {})
    world.settle()
    return pull


def ranges(world):
    """Returns each open failure's suspects, by the end of its name. An unconfirmed one has None."""
    return {
        each.name.rpartition("test_")[2]: [s.pull for s in each.suspects] if each.confirmed else None
        for each in open_failures(world)
    }


def with_report(world, **results):
    """Builds master, with a JUnit report in which the tests given as False fail."""
    cases = [
        Case("org.Net", f"test_{name}", "PASSED" if passed else "FAILED", None if passed else "expected 2")
        for name, passed in results.items()
    ]
    world.jenkins.finish(world.jenkins.start_build("ci/gpu/master"), "UNSTABLE", tests=cases)
    world.wait(MINUTE + 5)


def told(world, pull):
    return [comment.body for comment in world.comments(pull, "culprit")]


@pytest.mark.both_databases
def test_nobody_is_named_until_a_second_build_confirms_the_failure(green, alerts):
    culprit = land(green)
    red = on_master(green, BROKEN)
    assert ranges(green) == {"a": None} and alerts.texts == told(green, culprit) == []
    victim = ran(green, BROKEN, "bob")
    (alert,) = alerts.texts
    assert "Culprit: #1 by ann. 1 pull request is held up. Failing: tests/test_net.py::test_a" in alert
    (comment,) = told(green, culprit)
    assert "@ann" in comment and red.path in comment and green.build(victim, "gpu").path in comment
    on_master(green, BROKEN)
    green.restart().wait(MINUTE)
    assert len(alerts.texts) == 1 and told(green, culprit) == [comment]


def test_a_crash_after_the_culprits_comment_does_not_double_it(green):
    culprit = land(green)
    with green.crashing(writes.PostReply, "record"):
        on_master(green, UNCOMPILED)
    assert len(told(green, culprit)) == 1
    green.wait(5 * MINUTE)
    assert len(told(green, culprit)) == 1


@pytest.mark.parametrize("after_effect", [False, True])
def test_a_culprits_comment_without_an_answer_is_posted_once(green, after_effect):
    culprit = land(green)
    green.github.fail("POST", "/comments$", after_effect=after_effect)
    on_master(green, UNCOMPILED)
    green.wait(5 * MINUTE)
    assert any(each.status == 502 for each in green.github.requests)
    assert len(told(green, culprit)) == 1


def test_a_build_that_fails_while_the_branch_is_being_read_confirms_the_failure(world, alerts, monkeypatch):
    on_master(world.start(GPU, script=Script(callbacks="notification"), alerts={"webhook_url": alerts.url}))
    land(world)
    victim = started(world, "bob")
    master = world.jenkins.start_build("ci/gpu/master")
    world.wait(MINUTE + 5)
    with_pulls = BranchReader.with_pulls

    def fail_meanwhile(*arguments):
        monkeypatch.undo()
        world.jenkins.finish(world.build(victim, "gpu"), "FAILURE", log=BROKEN)
        world.wait(5)
        assert "also fails on master" in said(world, victim)
        return with_pulls(*arguments)

    monkeypatch.setattr(BranchReader, "with_pulls", fail_meanwhile)
    end(world, master, BROKEN)
    assert ["Culprit: #1 by ann." in text for text in alerts.texts] == [True]


def test_a_compile_error_needs_no_second_build_and_its_text_is_withheld(green, alerts):
    culprit = land(green, files={"src/pool.cc": "1"})
    on_master(green, UNCOMPILED)
    (comment,) = told(green, culprit)
    assert "resize_hint" in alerts.texts[0] and "resize_hint" not in comment and "`src/pool.cc`" in comment


def test_the_culprit_gets_no_comment_unless_that_is_configured(world):
    on_master(world.start(GPU))
    culprit = land(world)
    on_master(world, UNCOMPILED)
    assert open_failures(world)[0].culprit.pull == 1 and told(world, culprit) == []


def test_builds_from_before_the_bot_followed_the_branch_cause_no_comment(world):
    world.jenkins.add_multibranch("ci/gpu", world.repo)
    world.jenkins.finish(world.jenkins.start_build("ci/gpu/master"))
    culprit = world.github.open_pull(world.repo, "ann")
    world.github.merge(culprit)
    world.clock.now += MINUTE
    world.jenkins.finish(world.jenkins.start_build("ci/gpu/master"), "FAILURE", log=UNCOMPILED)
    world.start(GPU, repository=NOTIFYING).wait(5 * MINUTE)
    assert open_failures(world)[0].culprit.pull == 1 and told(world, culprit) == []


@pytest.mark.parametrize(
    ("log", "options"),
    [
        (BROKEN, {"files": {"tests/test_net.py": "1"}}),
        ("FAILED tests/test_net.py::test_a - NameError: name 'axis' is not defined\n", {}),
    ],
    ids=["it changes the test", "it fails in another way"],
)
def test_a_pull_request_with_a_failure_of_its_own_confirms_nothing(green, log, options):
    land(green)
    on_master(green, BROKEN)
    ran(green, log, "bob", **options)
    assert ranges(green) == {"a": None}


def test_a_flake_before_the_real_breakage_is_not_blamed(green, alerts):
    innocent = land(green)
    with_report(green, flaky=False, a=True)
    culprit = land(green, "bob")
    for _ in range(2):
        with_report(green, flaky=True, a=False)
    assert ranges(green) == {"a": [culprit.number]} and len(alerts.texts) == 1
    assert told(green, innocent) == [] and len(told(green, culprit)) == 1


def test_a_test_that_did_not_run_has_not_passed(green, alerts):
    land(green)
    on_master(green, failed_tests("test_first"))
    land(green, "bob")
    for _ in range(2):
        on_master(green, BROKEN)
    assert ranges(green) == {"first": None, "a": [2, 1]}
    assert "Suspects: #2 by bob, #1 by ann." in alerts.texts[0]


def test_a_known_flake_breaks_nothing_until_chance_is_ruled_out(green, alerts):
    for _ in range(2):
        on_master(green, BROKEN)
        on_master(green)
        green.clock.now += 13 * HOUR
    land(green)
    for _ in range(5):
        on_master(green, BROKEN)
    assert ranges(green) == {"a": None} and alerts.texts == []
    on_master(green, BROKEN)
    assert ranges(green) == {"a": [1]}


def test_a_quarantined_test_is_taken_for_flaky_and_its_scattered_failures_do_not_add_up(green):
    (project,) = green.bot.projects()
    decision = {"actor": "operator", "reason": "flaky", "length": 24 * HOUR}
    quarantining.begin(green.database, project.config, project.id, ["tests/test_net.py::test_a"], **decision)
    land(green)
    for _ in range(5):
        on_master(green, BROKEN)
        on_master(green, failed_tests("test_b"))
    assert ranges(green) == {"a": None, "b": [1]}


def test_a_breakage_is_confirmed_as_soon_as_its_tests_quarantine_ends(green, alerts):
    (project,) = green.bot.projects()
    decision = {"actor": "operator", "reason": "flaky", "length": HOUR}
    quarantining.begin(green.database, project.config, project.id, ["tests/test_net.py::test_a"], **decision)
    land(green)
    for _ in range(2):
        on_master(green, BROKEN)
    assert ranges(green) == {"a": None}
    green.wait(HOUR)
    assert ranges(green) == {"a": [1]} and "#1" in alerts.texts[-1]


def test_failures_on_one_of_several_agents_confirm_nothing(green):
    ran(green, failed_tests("test_own"), "cy", agent="agent-2")
    land(green)
    for _ in range(2):
        on_master(green, BROKEN)
    assert ranges(green) == {"a": None}
    on_master(green, BROKEN, agent="agent-2")
    assert ranges(green) == {"a": [2]}


def test_a_lost_agent_neither_breaks_nor_repairs_the_base(green):
    lost = "java.io.IOException: No space left on device\n"
    land(green)
    on_master(green, lost)
    assert ranges(green) == {}
    land(green)
    for log in (BROKEN, lost, BROKEN, lost):
        on_master(green, log)
    assert ranges(green) == {"a": [2, 1]}


def test_overlapping_breakages_have_their_own_culprits_and_repairs(green, alerts):
    first = land(green)
    for _ in range(2):
        with_report(green, a=False, b=True)
    second = land(green, "bob")
    for _ in range(2):
        with_report(green, a=False, b=False)
    assert ranges(green) == {"a": [first.number], "b": [second.number]}
    assert "test_a" in told(green, first)[0] and "test_a" not in told(green, second)[0]
    land(green)
    with_report(green, a=True, b=False)
    assert ranges(green) == {"b": [second.number]}
    land(green)
    on_master(green)
    expected = ("Culprit: #1", "Culprit: #2", "is partly repaired", "is repaired")
    assert all(words in text for words, text in zip(expected, alerts.texts, strict=True))
    assert "Correction" not in told(green, first)[0] + told(green, second)[0]


def test_pull_requests_builds_narrow_the_range_from_both_sides(green):
    land(green)
    ran(green, author="cy")
    culprit = land(green, "bob")
    ran(green, BROKEN, "dee")
    land(green)
    assert ranges(green) == {}
    on_master(green, BROKEN)
    assert ranges(green) == {"a": [culprit.number]}


def test_a_build_that_ends_later_leaves_one_suspect(green, alerts):
    land(green)
    probe = started(green, "cy")
    green.wait(10)
    culprit = land(green, "bob")
    on_master(green, UNCOMPILED)
    assert "Suspects" in alerts.texts[0] and told(green, culprit) == []
    end(green, green.build(probe, "gpu"))
    assert "One suspect is left" in alerts.texts[1] and len(told(green, culprit)) == 1


@pytest.mark.parametrize("file", ["src/kernel.cc", "tests/test_net.py"], ids=["a revert", "a repair"])
def test_what_passes_on_the_broken_base_clears_nobody_and_repairs_nothing(green, file):
    culprit = land(green, files={"src/kernel.cc": "1"})
    ran(green, author="cy", files={file: "2"})
    innocent = land(green, "bob")
    for _ in range(2):
        on_master(green, BROKEN)
    land(green)
    ran(green, author="dee", files={file: "3"})
    assert ranges(green) == {"a": [innocent.number, culprit.number]}


def test_suspects_are_ranked_by_their_own_builds_and_by_the_files_that_the_failure_names(green):
    failed_itself = ran(green, BROKEN)
    green.github.merge(failed_itself)
    named = land(green, files={"tests/test_net.py": "1"})
    related = land(green, files={"src/net.cc": "1"})
    other = land(green)
    for _ in range(2):
        on_master(green, BROKEN)
    assert ranges(green) == {"a": [pull.number for pull in (failed_itself, named, related, other)]}


def test_an_unrelated_pass_on_a_later_commit_shows_the_repair_until_the_failure_returns(green, alerts):
    land(green)
    on_master(green, UNCOMPILED)
    land(green)
    bystander = ran(green, author="cy")
    (repaired,) = base_failures(green)
    assert repaired.repair.proof.number == bystander.number and "in the build of #3" in alerts.texts[1]
    land(green)
    on_master(green, UNCOMPILED)
    (reopened,) = base_failures(green)
    assert reopened.breaks_branch and reopened.breakage == repaired.breakage
    land(green)
    on_master(green)
    land(green)
    on_master(green, UNCOMPILED)
    assert [each.breakage > repaired.breakage for each in open_failures(green)] == [True]


def test_passes_of_pull_requests_that_have_misled_once_do_not_make_the_alerts_flap(green, alerts):
    land(green)
    on_master(green, UNCOMPILED)
    for _ in range(3):
        land(green)
        ran(green, author="cy")
        on_master(green, UNCOMPILED)
    assert ["is broken" in text for text in alerts.texts] == [True, False, True]
    land(green)
    on_master(green)
    assert "is repaired" in alerts.texts[3]


def test_a_failure_that_returns_after_only_pull_requests_have_passed_names_nobody(green, alerts):
    land(green)
    on_master(green, UNCOMPILED)
    for _ in range(2):
        land(green)
        ran(green, author="cy")
        ran(green, author="dee")
        innocent = land(green, "bob")
        on_master(green, UNCOMPILED)
        assert told(green, innocent) == []
    assert len(alerts.texts) == 3 and "Suspects: #5 by bob, or something else" in alerts.texts[2]


def test_a_repair_that_only_changes_the_error_does_not_clear_the_culprit(green, alerts):
    culprit = land(green)
    for _ in range(2):
        on_master(green, BROKEN)
    comments = told(green, culprit)
    land(green)
    for _ in range(3):
        on_master(green, "FAILED tests/test_net.py::test_a - NameError: name 'axis' is not defined\n")
    assert ranges(green) == {"a": [1]} and told(green, culprit) == comments and len(alerts.texts) == 1


def test_nobody_is_named_for_what_also_fails_on_the_commit_before(green, alerts):
    probe = started(green, "cy")
    green.wait(10)
    innocent = land(green)
    end(green, green.build(probe, "gpu"), BROKEN)
    for _ in range(2):
        on_master(green, BROKEN)
    assert told(green, innocent) == [] and "Suspects: #2 by ann, or something else" in alerts.texts[0]


def test_a_comment_that_shadow_mode_held_back_is_not_corrected(world):
    on_master(world.start(GPU, repository=NOTIFYING | {"shadow": True}))
    named = land(world)
    for _ in range(2):
        on_master(world, BROKEN)
    world.restart(repositories={"org/project": {"shadow": False}}).wait(MINUTE)
    on_master(world)
    assert told(world, named) == []


def test_builds_from_the_time_in_shadow_mode_cause_no_comment(world):
    on_master(world.start(GPU, repository={"shadow": True}))
    culprit = land(world)
    on_master(world, UNCOMPILED)
    world.restart(repositories={"org/project": NOTIFYING | {"shadow": False}}).wait(MINUTE)
    land(world)
    assert told(world, culprit) == []
    on_master(world, UNCOMPILED)
    assert len(told(world, culprit)) == 1


def test_a_revert_repairs_the_base_and_the_comment_stands(green, alerts):
    culprit = land(green, title="Add a pool")
    on_master(green, UNCOMPILED)
    comments = told(green, culprit)
    land(green, title='Revert "Add a pool"')
    on_master(green)
    assert len(alerts.texts) == 2 and "is repaired" in alerts.texts[1] and told(green, culprit) == comments


def test_the_comment_is_corrected_when_a_revert_does_not_help(green, alerts):
    named = land(green, title="Add a pool")
    on_master(green, UNCOMPILED)
    land(green, title='Revert "Add a pool"')
    on_master(green, UNCOMPILED)
    (comment,) = told(green, named)
    assert "Correction" in comment and "git revert" not in comment and "no longer show" in alerts.texts[1]


@pytest.mark.both_databases
def test_the_comment_is_corrected_once_when_the_same_commit_passes(green, alerts):
    named = land(green)
    for _ in range(2):
        on_master(green, BROKEN)
    with green.crashing(writes.PostReply, "record"):
        on_master(green)
    green.wait(MINUTE)
    (comment,) = told(green, named)
    edits = [request for request in green.github_writes() if request.method == "PATCH"]
    assert "Correction" in comment and len(edits) == 1


def test_an_error_that_may_be_an_outage_has_no_culprit(green, alerts):
    innocent = land(green)
    for _ in range(2):
        on_master(green, "licence broker declined the seat for the toolchain\n")
    assert "Suspects: #1 by ann, or something else" in alerts.texts[0] and told(green, innocent) == []


@pytest.mark.parametrize("how", [None, "squash", "rebase"])
def test_the_command_reverts_all_of_the_pull_request_however_it_was_merged(green, how):
    culprit = green.open_pull("ann")
    green.push(culprit, {"src/second.cc": "1"})
    green.github.push_branch(green.repo, "master", {"README": "1"})
    on_master(green)
    tip = green.github.merge(culprit, **{how: True} if how else {})
    on_master(green, UNCOMPILED)
    commands = {None: f"-m 1 {tip}", "squash": tip, "rebase": f"{(culprit.rebased or [''])[0]}~1..{tip}"}
    assert f"\ngit revert {commands[how]}\n" in told(green, culprit)[0]


def test_a_direct_push_is_a_suspect_too(green, alerts):
    innocent = land(green)
    pushed = green.github.push_branch(green.repo, "master", {"src/pool.cc": "1"})
    on_master(green, UNCOMPILED)
    assert f"Suspects: {pushed[:7]} by committer, #1 by ann." in alerts.texts[0] and not told(green, innocent)


def test_a_force_push_takes_its_commits_out_of_the_evidence(green, alerts):
    good = green.repo.git.branches["master"]
    removed = land(green)
    on_master(green, UNCOMPILED)
    rewritten = green.github.force_push(green.repo, "master", {"src/other.cc": "1"}, onto=good)
    green.settle()
    assert ranges(green) == {} and "was force-pushed" in alerts.texts[1]
    on_master(green, UNCOMPILED)
    (failure,) = open_failures(green)
    assert (failure.last_good, failure.culprit.commits) == (good, (rewritten,))
    assert len(alerts.texts) == 3 and "Correction" not in told(green, removed)[0]


def test_a_breakage_is_announced_while_github_fails_and_its_culprit_is_named_afterwards(green, alerts):
    green.github.fail("GET", "/commits$", 500, times=None)
    culprit = land(green)
    on_master(green, UNCOMPILED)
    green.wait(2 * MINUTE)
    assert "No suspect is known" in alerts.texts[0] and told(green, culprit) == []
    green.github.faults.clear()
    green.wait(2 * MINUTE)
    assert "Culprit: #1" in alerts.texts[1] and len(told(green, culprit)) == 1


def test_an_open_failure_costs_no_request_while_nothing_moves(green):
    land(green)
    on_master(green, BROKEN)
    victim = ran(green, BROKEN, "bob")
    green.github.requests.clear()
    rerun(green, victim, BROKEN)
    asked = [each.path for each in green.github.requests if re.search(r"/commits(/\w+/pulls)?$", each.path)]
    assert ranges(green) == {"a": [1]} and asked == []


@pytest.mark.both_databases
def test_an_upgrade_finds_what_is_broken_and_posts_no_comment(world):
    on_master(world.start(GPU))
    culprit = land(world)
    on_master(world, UNCOMPILED)
    kept = ("repositories", "builds", "notes")
    tables = {name: [row._asdict() for row in world.rows(name)] for name in kept}
    world.database.close()
    restore(world.database_url, "0010", tables)
    world.restart(repositories={"org/project": NOTIFYING}).wait(MINUTE)
    assert open_failures(world)[0].culprit.pull == culprit.number and told(world, culprit) == []


def test_a_long_move_is_read_along_its_first_parents(green):
    pull = green.open_pull("ann")
    for number in range(25):
        green.github.push(pull, {"src/long.cc": str(number)})
    tips = [green.github.merge(pull)]
    tips += [green.github.push_branch(green.repo, "master", {"README": str(number)}) for number in range(35)]
    on_master(green, UNCOMPILED)
    (failure,) = open_failures(green)
    assert [suspect.commits for suspect in failure.suspects] == [(tip,) for tip in reversed(tips)]
    assert failure.suspects[-1].pull == pull.number and not failure.more_suspects
