"""Pull requests whose failure is, or only looks like, that of their base branch."""

from tests.conversations.blame import GPU, QUOTING, end, failed_tests, on_master, ran, said, started
from tests.conversations.test_flakes import FLAKE, learn

BROKEN = failed_tests("test_a")


def land(world):
    world.github.merge(world.open_pull("merger"))


def test_the_same_test_with_an_error_of_its_own_is_not_told_to_wait(world):
    on_master(world.start(GPU, repository={"retry_after_base_fix": True}), BROKEN)
    pull = ran(world, "FAILED tests/test_net.py::test_a - NameError: name 'x' is not defined\n")
    body = world.summary(pull).body
    assert "also fails" not in body + said(world, pull) and "Wait for" not in body
    assert "with another error" in body
    land(world)
    on_master(world)
    assert len(world.triggers()) == 1


def test_an_error_that_no_rule_knows_is_named_and_not_excused(world):
    on_master(world.start(GPU, repository=QUOTING), BROKEN)
    pull = ran(world, "schemagen: widget table rejected\n" + BROKEN)
    body = world.summary(pull).body
    assert "also fails" not in body + said(world, pull) and "Wait for" not in body
    assert "schemagen: widget table rejected" in body


def label_writes(world):
    return [request for request in world.github_writes() if "/labels" in request.path]


def test_a_victim_of_the_base_awaits_testing_and_its_label_does_not_flicker(world):
    on_master(world.start(GPU, repository={"state_labels": True}), BROKEN)
    victim = ran(world, BROKEN)
    assert world.github.labels(victim) == ["pr-awaiting-testing"] and len(label_writes(world)) == 1
    partly = ran(world, failed_tests("test_a", "test_own"), "bob")
    assert world.github.labels(partly) == ["pr-work-in-progress"]


def test_the_label_follows_the_judgement(world):
    pull = ran(world.start(GPU, repository={"state_labels": True}), BROKEN)
    assert world.github.labels(pull) == ["pr-work-in-progress"]
    on_master(world, BROKEN)
    assert world.github.labels(pull) == ["pr-awaiting-testing"]


def test_a_victim_of_a_flake_awaits_testing(world):
    learn(world, state_labels=True)
    assert world.github.labels(ran(world, FLAKE, "cy")) == ["pr-awaiting-testing"]


def victim_of_a_confirmed_breakage(world):
    on_master(world.start(GPU, repository={"retry_after_base_fix": True}))
    world.github.push_branch(world.repo, "master", {"src/net.py": "broken\n"})
    on_master(world, BROKEN)
    return ran(world, BROKEN)


def push_the_repair(world):
    world.github.push_branch(world.repo, "master", {"src/net.py": "repaired\n"})


def test_another_pull_requests_pass_starts_the_re_run_before_master_is_built(world):
    victim = victim_of_a_confirmed_breakage(world)
    push_the_repair(world)
    world.jenkins.start_build("ci/gpu/master")
    world.wait(60)
    assert world.running(victim) == []
    ran(world, None, "bob")
    assert world.running(victim) == ["gpu"] and "after the base's repair" in said(world, victim)


def test_the_pass_of_a_repair_that_is_not_merged_starts_nothing(world):
    victim = victim_of_a_confirmed_breakage(world)
    land(world)
    ran(world, None, "bob", files={"src/net.py": "repaired\n"})
    assert world.running(victim) == []


def test_a_build_that_failed_before_the_broken_test_shows_no_repair(world):
    victim = victim_of_a_confirmed_breakage(world)
    land(world)
    ran(world, failed_tests("test_own"), "bob")
    assert world.running(victim) == []


def test_the_one_re_run_is_not_spent_on_the_next_breakage(world):
    victim = victim_of_a_confirmed_breakage(world)
    push_the_repair(world)
    build = world.jenkins.start_build("ci/gpu/master")
    land(world)
    on_master(world, "src/b.cc:3:5: error: 'x' was not declared in this scope\n")
    end(world, build)
    assert world.running(victim) == []
    land(world)
    on_master(world)
    assert world.running(victim) == ["gpu"]


def test_a_failure_on_top_of_the_repair_is_not_put_down_to_the_old_red_build(world):
    victim_of_a_confirmed_breakage(world)
    push_the_repair(world)
    ran(world, None, "bob")
    pull = ran(world, BROKEN, "cy", files={"tests/test_net.py": "stricter\n"})
    assert "also fails" not in said(world, pull) and len(world.builds(pull, "gpu")) == 1


def test_a_run_into_a_known_breakage_starts_and_is_told_what_to_expect(world):
    on_master(world.start(GPU))
    for _ in range(2):
        land(world)
        on_master(world, failed_tests("test_login[hunter2]"))
    pull = started(world)
    world.wait(35)
    body = world.summary(pull).body
    assert world.running(pull) == ["gpu"] and "Expect that job to fail here" in body
    assert "test_login" in body and "hunter2" not in body
    end(world, world.build(pull, "gpu"))
    assert "Expect" not in world.summary(pull).body


def test_nothing_is_expected_of_an_unconfirmed_failure_or_of_a_build_from_before_it(world):
    on_master(world.start(GPU))
    early = started(world)
    world.wait(10)
    land(world)
    on_master(world, BROKEN)
    late = started(world, "bob")
    world.wait(35)
    assert not any("Expect" in each.body for each in world.comments(late, "summary"))
    on_master(world, BROKEN)
    assert "Expect that job" in world.summary(late).body
    assert not any("Expect" in each.body for each in world.comments(early, "summary"))


def test_a_build_that_nobody_asked_for_gets_no_comment_on_the_breakage(world):
    on_master(
        world.start(GPU, repository={"start": "bot", "overall_context": "all", "freeze_on_broken_base": True})
    )
    land(world)
    on_master(world, "src/b.cc:3:5: error: 'x' was not declared in this scope\n")
    pull = world.open_pull()
    world.wait(60)
    assert world.running(pull) == ["gpu"]
    assert not any("Expect" in each.body for each in world.comments(pull, "summary"))


def test_a_victim_of_the_infrastructure_awaits_testing(world):
    world.start(GPU, repository={"state_labels": True}, watchdog={"retries": 0})
    pull = ran(world, "cp: error writing 'out/libwidget.so': No space left on device\n")
    assert world.states(pull) == {"gpu": "failure"} and world.github.labels(pull) == ["pr-awaiting-testing"]
