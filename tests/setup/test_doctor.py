import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from bot.github import webhooks
from bot.sandbox.github import FakeGitHub
from bot.sandbox.wire import html_response, json_response
from bot.setup.needs import EVENTS
from bot.store.database import Database
from bot.store.upgrade import upgrade
from tests.setup.support import checks, doctor, files_here, only_failure, run, states, with_tls

PERMISSIONS, WEBHOOK, TEAM = "permissions on acme/widgets", "webhook of acme/widgets", "team acme/core"


def test_a_sound_set_up_passes_and_nothing_changes(config, github, jenkins):
    assert states(config) == {}
    assert set(files_here()) == {"config.yaml", "jobs/linux.yaml"}
    assert not Path("upstreams").exists()
    assert {request.method for request in github.requests + jenkins.requests} == {"GET"}
    assert all(request.path.endswith("/api/json") for request in jenkins.requests)


@pytest.mark.parametrize(
    ("start", "job", "warns"),
    [
        ("jenkins", "ignore_paths: [docs]", True),
        ("jenkins", "paths: [src]", True),
        ("jenkins", "paths: [src]\noptional: true", False),
        ("bot", "ignore_paths: [docs]", False),
    ],
)
def test_paths_that_save_no_build_get_a_warning(config, start, job, warns):
    Path("jobs/linux.yaml").write_text(f"pipeline: ci/linux\n{job}")
    config["repositories"]["acme/widgets"]["start"] = start
    assert states(config) == ({"paths in acme/widgets": "warning"} if warns else {})


def test_write_access_is_looked_up_where_the_repository_does_not_show_it(config, github, repo):
    bare = json_response({"id": repo.id, "full_name": "acme/widgets", "private": False, "archived": False})
    github.fail("GET", "/repos/acme/widgets$", bare, times=None)
    assert checks(config)[PERMISSIONS]["state"] == "ok"


def test_each_check_is_one_line_and_shows_no_secret(config, github):
    github.fail("GET", "/teams/", json_response({"message": f"no\n\x1b[31m{github.token}"}, 403), times=None)
    *lines, _, totals = doctor(config).output.splitlines()
    assert len(lines) == len(checks(config))
    assert (
        "FAILED           team acme/core: GitHub answers 403 no ***. Fix: give the bot the scope read:org"
        in lines
    )
    assert totals == "13 ok, 1 failed, 1 could not check"


def test_a_bad_configuration_exits_2_and_asks_nobody(config, github):
    config["github"]["tokn"] = config["github"].pop("token")
    result = doctor(config, "--json")
    assert (result.exit_code, github.requests) == (2, [])
    assert "did you mean `token`" in json.loads(result.stdout)["checks"][0]["detail"]
    assert run("doctor", "--config", "absent.yaml").exit_code == 2


def test_two_repositories_may_not_share_a_plain_job(config, github, jenkins):
    github.add_repository("acme/gadgets")
    jenkins.add_job("ci/legacy", {"PR": "", "SHA": ""})
    Path("jobs/linux.yaml").write_text("pipeline: ci/legacy\nparameters: {PR: '{number}', SHA: '{commit}'}")
    config["repositories"]["acme/gadgets"] = {"jobs": "jobs"}
    result = doctor(config, "--json")
    assert result.exit_code == 2 and "its own pipelines" in result.stdout


@pytest.mark.parametrize("role", ["pipeline", "umbrella"])
def test_a_project_that_builds_another_repository(config, github, jenkins, role):
    jenkins.add_organization("acme", [github.add_repository("acme/gadgets")])
    if role == "umbrella":
        config["repositories"]["acme/widgets"]["umbrella"] = "acme/gadgets"
    else:
        Path("jobs/linux.yaml").write_text("pipeline: acme/gadgets")
    assert "it builds acme/gadgets, not acme/widgets" in only_failure(config, f"{role} acme/gadgets")


def test_a_project_may_know_the_repository_by_a_former_name(config, github, repo):
    github.rename(repo, "acme/gadgets")
    config["repositories"] = {"acme/gadgets": {"jobs": "jobs"}}
    assert states(config) == {}
    github.fail("GET", "/repos/acme/widgets$", 500, times=None)
    assert states(config) == {"pipeline ci/linux": "unknown"}


def test_a_project_with_two_sources_mixes_up_their_pull_requests(config, github, jenkins):
    github.add_repository("acme/gadgets")
    jenkins.project("ci/linux").sources.append("acme/gadgets")
    assert states(config) == {"pipeline ci/linux": "warning"}


@pytest.mark.parametrize(
    ("statement", "state", "detail"),
    [
        ("SELECT 1", "ok", ", schema 0"),
        ("DROP TABLE alembic_version", "ok", "will create its tables"),
        ("UPDATE alembic_version SET version_num = '9999'", "failed", "newer release"),
    ],
)
def test_a_database_is_left_byte_for_byte(statement, state, detail, config):
    with closing(Database("sqlite:///mxnet-bot.db")) as database:
        upgrade(database)
    with closing(sqlite3.connect("mxnet-bot.db", isolation_level=None)) as connection:
        connection.execute(statement)
    before = files_here()
    check = checks(config)["database"]
    assert check["state"] == state
    assert detail in check["detail"]
    assert {name: data for name, data in files_here().items() if name != "config.yaml"} == before


def test_a_running_servers_database_is_read_with_its_log(config):
    with closing(Database("sqlite:///mxnet-bot.db")) as database:
        upgrade(database)
        assert ", schema 0" in checks(config)["database"]["detail"]


def test_databases_that_cannot_work(config, closed_url):
    Path("mxnet-bot.db").write_text("not a database at all" * 10)
    assert "not a database" in only_failure(config, "database")
    config["database"] = "sqlite:///absent/bot.db"
    assert "absent is missing" in only_failure(config, "database")
    config["database"] = closed_url.replace("http://", "postgresql://bot:hunter2-hunter2@") + "/bot"
    assert "hunter2" not in only_failure(config, "database")


def test_git_is_needed_only_for_the_dependency_check(config, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "install git" in only_failure(config, "git")
    assert states(config | {"dependencies": {"enabled": False}}) == {}


def test_an_outage_fails_the_connection_and_calls_nothing_else_wrong(config, jenkins, closed_url):
    config["github"]["api_url"], jenkins.down = closed_url, 503
    found = states(config)
    assert (found.pop("GitHub connection"), found.pop("Jenkins connection")) == ("failed", "failed")
    assert set(found.values()) == {"unknown"}
    assert {"GitHub credentials", "Jenkins credentials", TEAM, WEBHOOK, "pipeline ci/linux"} <= set(found)


def test_one_failing_request_is_not_a_missing_team_or_pipeline(config, github, jenkins):
    github.fail("GET", "/teams/")
    jenkins.fail("GET", "/job/linux/")
    assert states(config) == {TEAM: "unknown", "pipeline ci/linux": "unknown"}


def test_a_rate_limit_is_not_a_bad_token(config, github):
    github.exhaust_quota()
    assert set(states(config).values()) == {"unknown"}


@pytest.mark.parametrize(
    ("section", "key", "value", "name", "advice"),
    [
        ("github", "token", "wrong", "GitHub credentials", "github.token"),
        ("github", "api_url", "{github.origin}", "GitHub connection", "/api/v3"),
        ("github", "ca_bundle", "config.yaml", "GitHub connection", "no PEM certificate"),
        ("jenkins", "token", "wrong", "Jenkins credentials", "jenkins.token"),
        ("jenkins", "url", "{jenkins.origin}", "Jenkins connection", "context path"),
    ],
)
def test_one_wrong_setting_is_one_failure(section, key, value, name, advice, config, github, jenkins):
    config[section][key] = value.format(github=github, jenkins=jenkins)
    assert advice in only_failure(config, name)


def test_a_login_page_is_not_jenkins(config, jenkins):
    jenkins.fail("GET", "", html_response(200, "Sign in"), times=None)
    assert "is not Jenkins' API" in only_failure(config, "Jenkins connection")


def test_a_jenkins_user_without_read(config, jenkins):
    jenkins.accounts[jenkins.user].permissions.remove("Read")
    assert "Overall/Read" in only_failure(config, "Jenkins credentials")


def test_a_private_authority_is_suggested(config, authority, bundle):
    with with_tls(FakeGitHub(), authority) as private:
        config["github"]["api_url"] = private.url
        assert "github.ca_bundle" in only_failure(config, "GitHub connection")
        config["github"]["ca_bundle"] = str(bundle)
        assert checks(config)["GitHub credentials"]["state"] == "ok"


def test_what_a_token_may_do(config, github, repo):
    github.credentials[github.token].scopes = "read:org"
    assert "add the scope public_repo" in only_failure(config, PERMISSIONS)
    github.credentials[github.token].scopes = None
    assert states(config) == {PERMISSIONS: "unknown"}
    github.fail("GET", "/pulls", json_response({"message": "Resource not accessible"}, 403))
    assert "may not read pull requests" in only_failure(config, PERMISSIONS)
    github.grant(repo, "ci-bot", "read")
    assert states(config) == {PERMISSIONS: "failed", WEBHOOK: "unknown"}


def test_names_that_github_does_not_know_or_has_changed(config, github, repo):
    config["bot_name"] = "other"
    config["repositories"]["acme/widgets"]["committer_teams"] = ["acme/cor"]
    github.rename(repo, "acme/gadgets")
    expected = {
        "GitHub credentials": "warning",
        "repository acme/widgets": "warning",
        "team acme/cor": "failed",
    }
    assert states(config) == expected
    config["repositories"] = {"acme/absent": {"jobs": "jobs"}}
    assert "correct its name" in only_failure(config, "repository acme/absent")


@pytest.mark.parametrize(
    ("changes", "state", "detail"),
    [
        ({"events": ["*"], "last_status": 202}, "ok", "accepted the last delivery"),
        ({"url": "https://me:hunter2@bot.test/ci/webhooks/github?x=hunter2"}, "ok", "//bot.test/ci/"),
        ({"events": ["push"]}, "failed", "is not sent issue_comment, pull_request"),
        ({"events": ["issue_comment", "pull_request"]}, "warning", "is not sent pull_request_review"),
        ({"active": False}, "failed", "switched off"),
        ({"url": "https://ci.test/github-webhook/"}, "unknown", "organization"),
        ({"last_status": 401}, "failed", "refused"),
        ({"last_status": 502}, "warning", "got 502"),
    ],
)
def test_webhooks(changes, state, detail, config, repo):
    vars(repo.hooks[0]).update(changes)
    check = checks(config)[WEBHOOK]
    assert check["state"] == state
    assert detail in check["detail"]


def test_a_webhook_without_a_secret(config, github):
    github.webhook_secret = ""
    assert "no secret" in only_failure(config, WEBHOOK)


def test_an_organizations_webhook_will_do(config, repo):
    repo.owner.hooks.append(repo.hooks.pop())
    assert states(config) == {WEBHOOK: "unknown"}
    repo.owner.owners.add("ci-bot")
    assert states(config) == {}
    repo.owner.hooks.clear()
    assert "no webhook" in only_failure(config, WEBHOOK)


def test_a_personal_repository_has_no_other_webhooks(config, repo):
    repo.hooks.clear()
    repo.owner.type = "User"
    assert "no webhook" in only_failure(config, WEBHOOK)


def test_the_events_asked_for_are_those_that_are_read():
    assert set(webhooks.READERS) - {"merge_group"} == set(EVENTS)  # `push` tells the same as `merge_group`


def test_a_sound_app_passes(config, app):
    assert states(config) == {}
    assert checks(config)["GitHub credentials"]["detail"] == "signed in as ci-bot[bot]"


def test_what_an_app_lacks(config, app):
    app.installations[0].permissions["statuses"] = "read"
    assert "lacks Commit statuses: write;" in only_failure(config, PERMISSIONS)
    app.hook.events.remove("issue_comment")
    del app.installations[0].permissions["members"]
    assert states(config) == {PERMISSIONS: "failed", TEAM: "failed", WEBHOOK: "failed"}
    app.installations.clear()
    assert "not installed" in only_failure(config, "repository acme/widgets")


def test_an_apps_wrong_id_and_damaged_key(config, app):
    config["github"]["app_id"] = 1
    assert "github.app_id" in only_failure(config, "GitHub credentials")
    config["github"]["private_key"] = app.private_key[:100] + app.private_key[200:]
    assert "damaged" in only_failure(config, "GitHub credentials")


PLAIN = "\nparameters: {PR: '{number}', SHA: '{commit}'}"


@pytest.mark.parametrize(
    ("pipeline", "more", "advice"),
    [
        ("ci/linx", "", "did you mean ci/linux?"),
        ("ci", "", "this is a folder"),
        ("ci/merged", "", "child: PR-{number}-merge"),
        ("ci/merged", PLAIN, "remove `type`"),
        ("ci/off", "", "disabled"),
        ("ci/plain", "", "type: plain"),
        ("ci/plain", PLAIN, "no parameter SHA"),
    ],
)
def test_pipelines_that_cannot_work(pipeline, more, advice, config, jenkins, repo):
    jenkins.add_multibranch("ci/merged", repo, suffix="-merge")
    jenkins.add_multibranch("ci/off", repo).disabled = True
    jenkins.add_job("ci/plain", {"PR": ""})
    Path("jobs/other.yaml").write_text(f"pipeline: {pipeline}{more}")
    assert advice in only_failure(config, f"pipeline {pipeline}")


def test_a_plain_job_and_an_umbrella(config, jenkins):
    jenkins.add_job("ci/plain", {"PR": "", "SHA": ""})
    Path("jobs/other.yaml").write_text(f"pipeline: ci/plain{PLAIN}")
    config["repositories"]["acme/widgets"]["umbrella"] = "ci/absent"
    assert states(config) == {"umbrella ci/absent": "failed"}
