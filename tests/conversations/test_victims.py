"""Pull requests whose failure is, or only looks like, that of their base branch."""

from tests.conversations.blame import GPU, QUOTING, failed_tests, on_master, ran, said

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
