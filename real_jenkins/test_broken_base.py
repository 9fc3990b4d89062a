"""A breakage of master, from the merge that causes it to the re-run after its repair."""

from real_jenkins.project import wait_for

# The test fails once a merge has changed the expected answer.
CHECK = """
if [ "$(cat answer.txt)" != 42 ]; then
    echo "FAILED tests/test_answer.py::test_answer - AssertionError: $(cat answer.txt) != 42"
    exit 1
fi
echo 'All is well'
"""


def test_a_breakage_is_traced_to_its_merge_and_its_repair_runs_the_victim_again(project):
    github = project.github
    project.add_repository("stage('Test') { sh 'sh check.sh' }", {"check.sh": CHECK, "answer.txt": "42\n"})
    project.add_multibranch("unit", builds_pulls=False)
    project.configure(
        {"unit": {}},
        start="comment",
        overall_context="all",
        freeze_on_broken_base=True,
        retry_after_base_fix=True,
    )
    project.serve()
    bystander = github.open_pull(project.repository, "bystander", files={"notes.txt": "Notes\n"})
    project.command(bystander, "run ci [unit]", by="bystander")
    project.wait_for_status(bystander, "all", "success")

    culprit = github.open_pull(project.repository, "carol", files={"answer.txt": "41\n"})
    github.merge(culprit)
    project.wait_for_results("unit/master", ["SUCCESS", "FAILURE"])
    victim = github.open_pull(project.repository, files={"guide.txt": "Guide\n"})
    project.command(victim, "run ci [unit]")

    project.wait_for_status(victim, "unit", "failure", "also fails on master")
    project.wait_for_comment(victim, "test_answer")
    (alert,) = wait_for("the alert", project.alerts.texts)
    assert "test_answer" in alert and f"#{culprit.number}" in alert and "carol" in alert
    project.wait_for_status(bystander, "all", "pending", "Frozen until master is repaired")

    repair = github.open_pull(project.repository, "carol", files={"answer.txt": "42\n"})
    project.command(repair, "run ci [unit]", by="carol")
    project.wait_for_status(repair, "all", "success")
    assert github.statuses(bystander)["all"].state == "pending"
    github.merge(repair)

    project.wait_for_status(victim, "all", "success")
    project.wait_for_status(bystander, "all", "success")
    assert project.jenkins.results(f"unit/PR-{victim.number}") == ["FAILURE", "SUCCESS"]
    assert project.jenkins.results(f"unit/PR-{bystander.number}") == ["SUCCESS"]
    assert "repaired" in project.alerts.texts()[-1]
