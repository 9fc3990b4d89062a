"""The comments `quarantine` and `unquarantine`, and the list that pipelines fetch."""

import pytest

from bot.model.quarantine import MOST_AT_ONCE
from bot.store import quarantines
from tests.conversations.quarantining import FLAKY, quarantine, start
from tests.world import MINUTE


def fetch(world, repository="org/project", secret=None):
    headers = {"Authorization": f"Bearer {secret or world.jenkins.callback_secret}"}
    return world.client.get(f"/quarantine/{repository}", headers=headers)


def listed(world):
    return fetch(world).text.splitlines()


@pytest.mark.parametrize(
    ("comment", "names"),
    [
        ("quarantine [a.b, c.d] slow disk", ["a.b", "c.d"]),
        ("please quarantine [t/a.py::b[1, [2]]]: slow disk", ["t/a.py::b[1, [2]]"]),
        ("quarantine [`t/a.py::b[1, 2]`, `c.d`] slow disk", ["c.d", "t/a.py::b[1, 2]"]),
        ("quarantine [Cart adds an item, A.b(int, int)] slow disk", ["A.b(int, int)", "Cart adds an item"]),
        ("quarantine [t/a.py::b, t.a.b] slow disk", ["t.a.b"]),
    ],
)
def test_names_are_taken_as_typed(world, comment, names):
    start(world, green=())
    world.say(world.open_pull(), comment, by="committer")
    assert listed(world) == names


@pytest.mark.parametrize(
    ("comment", "reply"),
    [
        ("quarantine [a.b]", "needs a reason"),
        ("quarantine [a.b] REASON", "needs a reason"),
        ("quarantine a.b slow disk", "needs a list"),
        ("quarantine [a.b, ] slow disk", "needs a list"),
        ("quarantine [a.b[1] slow disk", "needs a list"),
        ("quarantine [a.b] if it fails again", "takes no condition"),
        ("quarantine [a.b] maybe?", "takes no condition"),
        ("quarantine [a.b] [c.d] slow disk", "takes no condition"),
        ("quarantine [a.b (case 2)] slow disk", "write `a.b` for all cases"),
        ("quarantine [*] slow disk", "names no test"),
        ("quarantin [a.b] slow disk", "Did you mean `quarantine`?"),
        ("unquarantine [a.b]", "is not quarantined"),
    ],
)
def test_an_unclear_command_does_nothing_and_says_so(world, comment, reply):
    start(world, green=())
    issue = world.github.open_issue(world.repo, "reporter")
    world.say(issue, comment, by="committer")
    assert reply in world.replies(issue)[0]
    assert listed(world) == []


def test_only_the_roles_may_and_only_where_it_is_turned_on(world):
    start(world, green=())
    assert "only committers" in world.replies(quarantine(world, by="reporter"))[0]
    quarantine(world)
    assert "only committers" in world.replies(quarantine(world, verb="unquarantine", by="reporter"))[0]
    assert listed(world) == [FLAKY]
    world.restart(repositories={"org/project": {"quarantine": []}})
    pull = world.open_pull()
    world.say(pull, "quarantine [a.b] slow disk", by="committer")
    assert "not turned on" in world.replies(pull)[0]
    assert listed(world) == []


def test_a_case_cannot_leave_the_quarantine_of_its_whole_test(world):
    start(world, green=())
    quarantine(world, f"{FLAKY}, {FLAKY}[fp16]")
    issue = quarantine(world, f"{FLAKY}[fp32]", "unquarantine")
    assert "with all of its test's cases" in world.replies(issue)[0]
    quarantine(world, FLAKY, "unquarantine")
    assert listed(world) == []


def test_there_are_at_most_fifty_even_when_two_people_write_at_once(world, monkeypatch):
    start(world, green=())
    quarantine(world, ", ".join(f"t.test_{number}" for number in range(MOST_AT_ONCE - 1)))
    with world.database.read() as connection:
        stale = [quarantines.load(connection, world.repo.id)]
    quarantine(world, "t.last")
    load = quarantines.load
    monkeypatch.setattr(quarantines, "load", lambda *a, **k: stale.pop() if stale else load(*a, **k))

    assert "may have 50 quarantines" in world.replies(quarantine(world, "t.one_more"))[0]
    assert "may have 50" not in world.replies(quarantine(world, "t.last"))[0]
    assert len(listed(world)) == MOST_AT_ONCE


def test_a_comment_that_arrives_late_does_not_undo_a_later_end(world):
    start(world, green=())
    issue = quarantine(world)
    world.github.comment(issue, "committer", f"@mxnet-bot quarantine [{FLAKY}] still racing")
    late = world.github.take_deliveries()
    quarantine(world, verb="unquarantine")
    for delivery in late:
        world.deliver(delivery)
    world.wait(MINUTE)
    assert "since you wrote" in world.replies(issue)[-1]
    assert listed(world) == []


@pytest.mark.parametrize("name", [FLAKY, f"{FLAKY}[fp16]"])
def test_an_end_also_overrules_a_first_quarantine_that_arrives_late(world, name):
    issue = start(world, green=()).github.open_issue(world.repo, "reporter")
    world.github.comment(issue, "committer", f"@mxnet-bot quarantine [{name}] the wrong test")
    late = world.github.take_deliveries()
    world.clock.now += 2
    world.say(issue, f"unquarantine [{FLAKY}]", by="committer")
    for delivery in late:
        world.deliver(delivery)
    world.wait(MINUTE)
    assert listed(world) == [] and "since you wrote" in world.replies(issue)[-1]
    quarantine(world, name)
    assert listed(world) == [name]


def test_in_shadow_mode_a_comment_is_only_logged(world):
    start(world, green=(), shadow=True)
    quarantine(world)
    assert listed(world) == []
    assert f"Would quarantine {FLAKY}" in [row.text for row in world.rows("events")]


def test_the_list_takes_the_callback_secret(world):
    start(world, green=())
    quarantine(world)
    assert fetch(world, "Org/Project").data == f"{FLAKY}\n".encode()
    assert fetch(world).mimetype == "text/plain"
    assert fetch(world, secret="wrong").status_code == 401
    assert world.client.get("/quarantine/org/other").status_code == 401
    assert fetch(world, "org/other").status_code == 404
