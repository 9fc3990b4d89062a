"""`mxnet-bot unfreeze`."""

from tests.conversations.blame import on_master
from tests.conversations.test_freeze import (
    COMPILE_ERROR,
    FROZEN,
    break_master,
    is_green,
    overall,
    passed,
    repair_master,
    start,
)


def test_it_lasts_until_a_new_breakage(world, admin):
    pull = passed(start(world))
    break_master(world)
    assert "master of org/project is frozen" in admin.text("status")
    assert "Unfroze master of org/project, which is still broken in gpu." in admin.text("unfreeze")
    world.wait(1)
    assert is_green(world, pull) and "operator:ops unfreeze master, which is broken in gpu" in admin.text(
        "audit"
    )
    assert admin.json("status")["frozen"] == []
    on_master(world.restart(), COMPILE_ERROR)
    assert is_green(world, pull)
    repair_master(world)
    break_master(world)
    assert overall(world, pull) == FROZEN and len(world.triggers()) == 1


def test_a_second_breakage_freezes_a_branch_that_is_still_broken(world, admin):
    pull = passed(start(world, {"gpu": {}, "unit": {}}))
    break_master(world, "unit", log=COMPILE_ERROR.replace("gear", "lever"))
    report = admin.json("unfreeze master --repo org/project")
    assert [(each["branch"], each["jobs"]) for each in report["unfrozen"]] == [("master", ["unit"])]
    break_master(world, "gpu")
    assert overall(world, pull) == FROZEN


def test_it_covers_no_other_branch_and_no_later_breakage(world, admin):
    pull = passed(start(world))
    assert "no branch is frozen" in admin.text("unfreeze")
    break_master(world)
    assert admin.json("unfreeze stable")["changed"] is False
    assert "main is not frozen. Frozen: master of org/project." in admin.text("unfreeze main")
    admin("unfreeze ''", 2)
    admin("unfreeze --repo org/other", 2)
    world.wait(1)
    assert overall(world, pull) == FROZEN and "unfreeze" not in admin.text("audit")
