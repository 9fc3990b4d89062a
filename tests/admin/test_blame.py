"""Red base branches in `status` and on the dashboard, and requeueing by whose failure it is."""

from tests.conversations.blame import GPU, failed_tests, on_master, ran, rerun


def test_a_red_base_is_shown_until_it_is_repaired(world, admin):
    good = on_master(world.start(GPU, dashboard={"public": True}, repository={"quote_logs": True})).head
    bad = world.github.merge(world.open_pull())
    on_master(world, failed_tests("test_<b>"))
    (red,) = admin.json("status")["branches"]
    assert [(each["confirmed"], each["suspects"]) for each in red["failures"]] == [(False, [])]
    assert "Unconfirmed" in admin.text("status") and "#1" not in admin.text("status")
    on_master(world, failed_tests("test_<b>"))
    (red,) = admin.json("status")["branches"]
    expected = {"name": "tests/test_net.py::test_<b>", "confirmed": True, "last_good": good, "first_bad": bad}
    assert red["failures"][0].items() >= (expected | {"suspects": [1]}).items()
    assert "Culprit: #1 by author" in admin.text("status")
    assert (red["branch"], red["job"], red["tests"]) == ("master", "gpu", ["tests/test_net.py::test_<b>"])
    assert (red["last_good"], red["first_bad"], red["pulls"]) == (good, bad, [1])
    assert "master of org/project is red in gpu" in admin.text("status")
    assert "\n  tests/test_net.py::test_<b> since " in admin("status").output
    page = world.client.get("/").text
    assert "test_&lt;b&gt;" in page and "/pulls/org/project/1" in page
    on_master(world)
    assert admin.json("status")["branches"] == [] and "Broken base" not in world.client.get("/").text


def test_requeue_chooses_by_test_base_or_agent(world, admin):
    on_master(world.start(GPU), failed_tests("test_a"))
    ran(world, failed_tests("test_a"))
    ran(world, failed_tests("test_a", "test_b"), agent="other")
    rerun(world, ran(world, failed_tests("test_a"), agent="other"), failed_tests("test_c"))

    def chosen(options):
        return sorted(job["number"] for job in admin.json(f"requeue {options} --dry-run")["jobs"])

    assert chosen("--inherited") == [1] and chosen("--agent other") == [2]
    assert chosen("--test tests/test_net.py::test_a") == [1, 2] and chosen("--test nothing") == []
    assert "either a pull request" in admin.text("requeue 1 --inherited", 2)
    admin("requeue --inherited --yes")
    assert [build.job.name for build in world.jenkins.builds(live=True)] == ["PR-1"]


def test_requeue_takes_a_test_by_any_name_that_a_quarantine_takes(world, admin):
    on_master(world.start(GPU))
    ran(world, failed_tests("test_a[fp16]"))
    ran(world, failed_tests("test_a[fp32]"))
    ran(world, failed_tests("test_ab"))

    def chosen(name):
        return sorted(job["number"] for job in admin.json(f"requeue --test {name} --dry-run")["jobs"])

    assert chosen("tests/test_net.py::test_a") == [1, 2]
    assert chosen("tests.test_net.test_a") == [1, 2]
    assert chosen("tests.test_net.test_a[fp32]") == [2]
    assert chosen("tests.test_net") == []


def test_requeue_suggests_a_name_for_a_test_that_it_does_not_know(world, admin):
    on_master(world.start(GPU))
    ran(world, failed_tests("test_conv"))
    answer = admin.text("requeue --test test_conv --dry-run")
    assert "No job matches" in answer
    assert "Did you mean tests/test_net.py::test_conv?" in answer
    assert "never seen" not in admin.text("requeue --test tests.test_net.test_conv --dry-run")
