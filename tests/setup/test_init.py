import json
import shlex
import stat
from pathlib import Path

import pytest

from bot.config.load import load_settings
from bot.sandbox.jenkins import FakeJenkins
from bot.setup.scaffold import job_names
from tests.setup.support import files_here, run, with_tls

ROOT = Path(__file__).parents[2]


def variables(file="secrets.env"):
    return dict(word.split("=", 1) for word in shlex.split(Path(file).read_text(), comments=True))


def written(config="config.yaml"):
    environ = {"GITHUB_TOKEN": "github", "JENKINS_TOKEN": "jenkins"}
    for file in Path(config).parent.glob("*.env"):
        environ |= variables(file)
    return load_settings(Path(config), environ)


def jobs():
    (repository,) = written().repositories.values()
    return repository.jobs


@pytest.fixture
def discover(jenkins):
    def discover(folder, *more, token=jenkins.token):
        options = ["--jenkins-url", jenkins.url, "--jenkins-user", jenkins.user, "--folder", folder]
        return run("init", *options, *more, env={"JENKINS_TOKEN": token})

    return discover


def test_with_no_option_and_no_terminal_it_writes_an_example_that_loads():
    result = run("init")
    assert result.exit_code == 0
    assert list(jobs()) == ["build"]
    assert written().repositories["your-org/your-repository"].admins == ()
    for expected in ("Replace these examples", "/webhooks/github", "Pull request reviews", "Job/Cancel"):
        assert expected in result.output


def test_it_says_where_alerts_go_and_its_example_for_them_loads():
    assert "alerts.webhook_url" in run("init").output
    config = Path("config.yaml")
    text = config.read_text().replace("# alerts:", "alerts:").replace("#   webhook_url:", "  webhook_url:")
    config.write_text(text.replace("${ALERTS_WEBHOOK_URL}", "https://chat.example.org/hook"))
    assert written().alerts.webhook_url.get_secret_value() == "https://chat.example.org/hook"


def test_secrets_are_new_private_and_in_no_other_place():
    output = run("init").output + run("init", "--config", "other/config.yaml").output
    secrets = [*variables().values(), *variables("other/secrets.env").values()]
    assert len(set(secrets)) == 6
    assert min(map(len, secrets)) >= 32
    assert stat.S_IMODE(Path("secrets.env").stat().st_mode) == 0o600
    elsewhere = output + str([text for name, text in files_here().items() if not name.endswith(".env")])
    assert not [secret for secret in secrets if secret in elsewhere]


def test_every_option_reaches_the_configuration(github, bundle):
    Path("key.pem").write_text(github.add_app().private_key)
    options = """--config etc/bot.yaml --repository @Acme/Widgets --jenkins-url https://ci.test/jenkins/
        --jenkins-user robot --pipeline ci/linux --pipeline CI/Linux --pipeline ci/full --umbrella ci/full
        --start bot --bot-name @CI-Bot --team acme/core --admin null --admin 123 --shadow --app-id 7
        --private-key key.pem --github-url https://git.test/api/v3 --public-url https://bot.test/
        --github-ca-bundle ca.pem --jenkins-ca-bundle ca.pem --json"""
    report = json.loads(run("init", *options.split()).stdout)
    settings = written("etc/bot.yaml")
    repository = settings.repositories["acme/widgets"]
    assert (settings.bot_name, settings.shadow, settings.github.app_id) == ("ci-bot", True, 7)
    assert (settings.jenkins.url, settings.jenkins.user) == ("https://ci.test/jenkins", "robot")
    assert settings.github.api_url == "https://git.test/api/v3"
    assert settings.github.ca_bundle == settings.jenkins.ca_bundle == bundle
    assert (list(repository.jobs), repository.umbrella, repository.start) == (["linux"], "ci/full", "bot")
    assert (repository.committer_teams, repository.admins) == (("acme/core",), ("null", "123"))
    assert "https://bot.test/webhooks/jenkins" in Path("etc/jobs/callback.groovy").read_text()
    assert set(report["files"]) == set(files_here()) - {"key.pem", "ca.pem"}
    assert "organization Members: read" in report["next_steps"]
    assert "doctor --config etc/bot.yaml" in report["next_steps"]


def test_a_database_password_stays_out_of_the_configuration():
    url = "postgresql://bot:hunter2@db.test/bot?sslmode=require&application_name=bot"
    assert "hunter2" not in run("init", "--database", url).output + Path("config.yaml").read_text()
    assert written().database == url


def test_compose_gets_one_password_for_both_containers():
    run("init", "--compose")
    password = variables("database.env")["POSTGRES_PASSWORD"]
    assert written().database == f"postgresql://mxnet_bot:{password}@database/mxnet_bot"
    assert stat.S_IMODE(Path("database.env").stat().st_mode) == 0o600


@pytest.mark.parametrize("name", ["config.yaml", "config.yml", "secrets.env", "jobs/build.yml", "jobs"])
def test_one_file_in_the_way_stops_everything(name):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("mine")
    result = run("init")
    assert result.exit_code == 1
    assert name in result.output
    assert files_here() == {name: b"mine"}


def test_a_dangling_link_is_not_written_through():
    Path("secrets.env").symlink_to("elsewhere")
    assert run("init").exit_code == 1
    assert files_here() == {}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--repository widgets", "owner/name"),
        ("--jenkins-url https://me:hunter2@ci.test", "credentials"),
        ("--database mysql://me:hunter2@db.test/bot", "not supported"),
        ("--folder ci", "needs --jenkins-url"),
        ("--pipeline ../x", "full name"),
        ("--app-id 7 --private-key absent.pem", "existing file"),
        ("--compose --database sqlite:///x.db", "leave out"),
    ],
)
def test_bad_options_are_refused(options, cause):
    result = run("init", *options.split())
    assert (result.exit_code, files_here()) == (2, {})
    assert cause in result.output
    assert "hunter2" not in result.output


def test_a_folder_is_searched_for_what_can_build_pull_requests(discover, jenkins, repo):
    jenkins.add_multibranch("ci/linux", repo)
    jenkins.add_multibranch("ci/gpu/cuda", repo, suffix="-merge")
    jenkins.add_multibranch("ci/old", repo).disabled = True
    jenkins.add_multibranch("elsewhere/docs", repo)
    jenkins.add_job("ci/legacy", {"ghprbPullId": "", "sha1": "", "VERBOSE": "0"})
    jenkins.add_job("ci/nightly")
    result = discover("ci")
    found = jobs()
    assert {name: job.pipeline for name, job in found.items()} == {
        "linux": "ci/linux",
        "cuda": "ci/gpu/cuda",
        "legacy": "ci/legacy",
    }
    assert (found["linux"].child, found["cuda"].child) == ("PR-{number}", "PR-{number}-merge")
    assert found["legacy"].parameters == {"ghprbPullId": "{number}", "sha1": "{commit}"}
    assert "Skipped ci/old" in result.output
    assert "Skipped ci/nightly" in result.output
    assert {request.method for request in jenkins.requests} == {"GET"}
    assert jenkins.token not in str(files_here())


@pytest.mark.parametrize("folder", ["/", "ci/", "ci/linux", "{url}/job/ci/"])
def test_ways_to_name_the_folder(folder, discover, jenkins, repo):
    jenkins.add_multibranch("ci/linux", repo)
    discover(folder.format(url=jenkins.url))
    assert jobs()["linux"].pipeline == "ci/linux"


def test_an_umbrella_is_pointed_out_and_gets_no_job_file_once_named(discover, jenkins, repo):
    jenkins.quiet_period = 0
    jenkins.add_multibranch("ci/sanity", repo)
    jenkins.add_umbrella("ci/full", repo, "ci/sanity", [])
    jenkins.start_build("ci/full/PR-1")
    assert "ci/full starts other pipelines" in discover("ci", "--config", "first/config.yaml").output
    assert "starts other pipelines." not in discover("ci", "--umbrella", "ci/full").output
    assert list(jobs()) == ["sanity"]


def test_awkward_names_survive(discover, jenkins, repo):
    paths = [
        "ci/a/Unit",
        "ci/b/unit",
        "ci/all",
        "ci/C++  # 17: 'x'",
        "ci/${HOME}",
        "ci/测试",
        "ci/---",
        "ci/a_b",
    ]
    for path in [*paths, "ci/a-b"]:
        jenkins.add_multibranch(path, repo)
    discover("ci")
    assert {job.pipeline for job in jobs().values()} == {*paths, "ci/a-b"}


def test_job_names_are_short_unless_they_clash():
    assert job_names(["x/a/unit", "x/b/unit", "x/Unix GPU", "all"]) == [
        "a-unit",
        "b-unit",
        "unix-gpu",
        "all-2",
    ]


@pytest.mark.parametrize(
    ("folder", "token", "status", "cause"),
    [
        ("ci", None, 2, "JENKINS_TOKEN is not set"),
        ("ci", "wrong", 1, "rejects the bot's credentials"),
        ("absent", "sandbox-jenkins-token", 1, "no folder `absent`"),
        ("ci", "sandbox-jenkins-token", 1, "holds no pipeline"),
    ],
)
def test_a_failed_discovery_writes_nothing(folder, token, status, cause, discover, jenkins):
    jenkins.add_folder("ci")
    result = discover(folder, token=token)
    assert (result.exit_code, files_here()) == (status, {})
    assert cause in result.output


def test_discovery_under_a_private_authority(github, repo, authority, bundle):
    with with_tls(FakeJenkins(github), authority) as jenkins:
        jenkins.add_multibranch("linux", repo)
        command = ["init", "--jenkins-url", jenkins.url, "--bot-name", jenkins.user, "--folder", "/"]
        assert "not trusted" in run(*command, env={"JENKINS_TOKEN": jenkins.token}).output
        run(*command, "--jenkins-ca-bundle", bundle, env={"JENKINS_TOKEN": jenkins.token})
    assert list(jobs()) == ["linux"]
    assert "ca_bundle: ca.pem" in Path("config.yaml").read_text()


def test_on_a_terminal_it_asks(jenkins, repo, monkeypatch):
    monkeypatch.setattr("bot.cli.init._is_terminal", lambda: True)
    jenkins.add_multibranch("ci/linux", repo)
    answers = ["widgets", "acme/widgets", jenkins.url, jenkins.user, "yes", "ci", jenkins.token]
    assert jenkins.token not in run("init", input="\n".join(answers) + "\n").output
    assert list(written().repositories["acme/widgets"].jobs) == ["linux"]
    assert written().repositories["acme/widgets"].quote_logs


@pytest.mark.parametrize(
    ("flags", "is_on"), [([], False), (["--quote-logs"], True), (["--no-quote-logs"], False)]
)
def test_logs_are_quoted_only_on_request(flags, is_on):
    run("init", "--repository", "acme/widgets", *flags)
    assert written().repositories["acme/widgets"].quote_logs is is_on


def test_the_packaged_callback_is_the_shipped_one():
    run("init")
    assert Path("jobs/callback.groovy").read_text() == (ROOT / "jobs/callback.groovy").read_text()


def test_one_401_is_no_fault_of_the_token(discover, jenkins, repo):
    jenkins.add_multibranch("ci/linux", repo)
    jenkins.fail("GET", "/api/json", 401)
    assert discover("ci").exit_code == 0


def test_an_organization_folder_gives_only_this_repositorys_project(discover, github, jenkins, repo):
    jenkins.add_organization("acme", [github.add_repository("acme/gadgets"), repo])
    result = discover("acme", "--repository", "Acme/Widgets")
    assert [job.pipeline for job in jobs().values()] == ["acme/widgets"]
    assert "Skipped what builds other repositories: acme/gadgets." in result.output


@pytest.mark.parametrize(
    ("options", "cause"),
    [([], "choose one with --repository"), (["--repository", "acme/third"], "builds other repositories")],
)
def test_an_organization_folder_needs_one_of_its_repositories(
    discover, github, jenkins, repo, options, cause
):
    jenkins.add_organization("acme", [github.add_repository("acme/gadgets"), repo])
    result = discover("acme", *options)
    assert (result.exit_code, files_here()) == (1, {})
    assert cause in result.output
