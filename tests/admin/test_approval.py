"""`status` lists the pull requests that wait for approval."""

from tests.world import MINUTE

JOBS = {"lint": {"needs_approval": False}, "unit": {}, "gpu": {}}


def start(world):
    return world.start(JOBS, repository={"start": "bot", "approval": "outsiders"})


def waiting(admin):
    return [each["number"] for each in admin.json("status")["awaiting_approval"]]


def test_status_lists_who_waits_the_longest_wait_first(world, admin):
    first = start(world).open_pull(title="Faster nets")
    world.finish(first, "lint")
    world.wait(10 * MINUTE)
    second = world.open_pull("newcomer")
    world.open_pull("committer")
    world.push(first)
    said = admin.text("status").partition("Waiting for approval")[2]
    assert "#1 author Faster nets 11 min ago gpu, unit\n#2 newcomer" in said
    report = admin.json("status --limit 1")
    [listed] = report["awaiting_approval"]
    assert (listed["number"], listed["head"], listed["jobs"]) == (first.number, first.head, ["gpu", "unit"])
    assert report["totals"]["awaiting_approval"] == 2 and waiting(admin) == [first.number, second.number]


def test_a_wait_ends_with_an_approval_a_cancel_or_the_pull_request(world, admin):
    start(world)
    approved, cancelled, closed = (world.open_pull() for _ in range(3))
    world.decide(approved, "approve ci")
    world.say(cancelled, "cancel ci [all]", by="committer")
    world.github.close(closed)
    world.settle()
    assert waiting(admin) == [] and "approval" not in admin.text("status")
    world.push(approved)
    assert waiting(admin) == [approved.number]


def test_nobody_is_listed_while_the_authors_trust_is_unknown(world, admin):
    start(world).github.fail("GET", "/permission", 502, times=None)
    world.open_pull("committer")
    assert waiting(admin) == []
