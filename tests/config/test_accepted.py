"""Files as people really save them."""

import pytest

from bot.config.load import load_section, load_settings
from tests.config.support import CONFIG, ENVIRON, JOB, with_token

FULL = CONFIG + "    admins: [ann, bob]\n    committer_teams: [acme/core]\nwatchdog:\n  retries: 2\n"
FULL += "  silent_for: 30m\nshadow: true\n"
PEM = "-----BEGIN PRIVATE KEY-----\nAAAA\nBBBB\n-----END PRIVATE KEY-----"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_any_encoding_and_line_end(load, encoding, newline):
    job = JOB + "context: vérification\n"
    saved = load(FULL.replace("\n", newline), {"linux.yaml": job.replace("\n", newline)}, encoding=encoding)
    assert saved == load(FULL, {"linux.yaml": job})


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ("retries: 2", "retries: '2'"),
        ("30m", "30 min"),
        ("30m", "0.5 Hours"),
        ("30m", "29m60s"),
        ("[ann, bob]", "[@Ann, '@BOB']"),
        ("[ann, bob]", "ann, bob"),
        ("[acme/core]", "'@Acme/Core'"),
        ("[acme/core]", "[core]"),
        ("acme/widgets", "@Acme/Widgets"),
        ("example.org", "example.org/"),
        ("jobs: jobs", "jobs: ./jobs/"),
        ("true", "Yes"),
        ("shadow:", "alerts:\ncaps: {}\ntriage:\n  rules:\ndependencies:\nshadow:"),
        ("\n", " \t\n"),
        ("github:", "---\ngithub:"),
        ("  retries: 2", "  <<: {retries: 2, silent_for: 1h}"),
    ],
)
def test_another_spelling_gives_the_same_result(load, clean, typed):
    assert clean in FULL
    assert load(FULL.replace(clean, typed)) == load(FULL)


def test_yml_files(load, tmp_path):
    clean = load()
    load(jobs={"linux.yml": JOB, ".linux.yaml": "[", "notes.txt": "["})
    (tmp_path / "config.yaml").rename(tmp_path / "config.yml")
    assert load_settings(tmp_path / "config.yaml", ENVIRON) == clean


def test_a_secret_file_that_ends_in_a_newline(load, tmp_path):
    (tmp_path / "token").write_bytes(b"from-a-file\r\n")
    settings = load(with_token("token: ${OTHER}"), environ={"OTHER_FILE": str(tmp_path / "token")})
    assert settings.github.token.get_secret_value() == "from-a-file"


@pytest.mark.parametrize("secret", ["0123", "no", "null", "a: b # c", "${JENKINS_TOKEN}", "[x"])
def test_a_variable_is_text_and_never_yaml(load, secret):
    assert load(environ={"GITHUB_TOKEN": secret}).github.token.get_secret_value() == secret


@pytest.mark.parametrize("key", [PEM, PEM.replace("\n", "\\n"), PEM.replace("\n", " "), "app.pem"])
def test_an_app_key_as_text_or_file(load, tmp_path, key):
    (tmp_path / "app.pem").write_text(PEM + "\n")
    github = load(with_token("app_id: '7'\n  private_key: ${KEY}"), environ={"KEY": key}).github
    assert (github.app_id, github.private_key.get_secret_value()) == (7, PEM)


def test_paths_are_relative_to_the_file(load, tmp_path):
    (tmp_path / "ca.pem").touch()
    mirrors = "dependencies:\n  mirrors:\n    https://example.org/a: a.git\n"
    settings = load(with_token("token: t\n  ca_bundle: ca.pem") + mirrors)
    assert settings.database == f"sqlite:///{tmp_path}/mxnet-bot.db"
    assert settings.github.ca_bundle == tmp_path / "ca.pem"
    assert settings.dependencies.cache == tmp_path / "upstreams"
    assert settings.dependencies.mirrors == {"https://example.org/a": str(tmp_path / "a.git")}


@pytest.mark.parametrize("rest", ["u:p%40@db:5432/bot", "u@azure:p@db/bot", "/bot?host=/run", "u@[::1]/bot"])
def test_postgresql_addresses(load, rest):
    assert load(f"{CONFIG}database: postgres://{rest}\n").database == f"postgresql://{rest}"


def test_several_repositories_all_follow_the_top_level_shadow(load, tmp_path):
    (tmp_path / "more").mkdir()
    (tmp_path / "more/mac.yaml").write_text("pipeline: gadgets/mac")
    repositories = load(CONFIG + "  acme/gadgets:\n    jobs: more\nshadow: true\n").repositories
    assert {name: (list(each.jobs), each.shadow) for name, each in repositories.items()} == {
        "acme/widgets": (["linux"], True),
        "acme/gadgets": (["mac"], True),
    }


def test_jobs_follow_their_needs_and_inherit_limits(load):
    files = {"a.yaml": "pipeline: a\nneeds: Z_Z\nretries: 0", "z-z.yaml": "pipeline: z"}
    jobs = load(FULL, files).repositories["acme/widgets"].jobs
    assert (list(jobs), jobs["a"].needs) == (["z-z", "a"], ("z-z",))
    assert [(job.watchdog.retries, job.watchdog.silent_for) for job in jobs.values()] == [
        (2, 1800),
        (0, 1800),
    ]


@pytest.mark.parametrize("branches", ["[1.10, release/*]", "1.10, release/*", "\n- 1.10\n- release/*"])
def test_base_branch_limits(load, branches):
    job = load(jobs={"a.yaml": f"{JOB}branches: {branches}"}).repositories["acme/widgets"].jobs["a"]
    bases = ["1.10", "1.1", "release/2/x", "main"]
    assert [base for base in bases if job.applies_to(base)] == ["1.10", "release/2/x"]


def test_parameters_with_number_and_commit_make_a_plain_job(load):
    text = JOB + "parameters:\n  PR: {number}\n  SHA: {commit}\n  DEBUG: no\n"
    job = load(jobs={"a.yaml": text}).repositories["acme/widgets"].jobs["a"]
    assert (job.type, job.parameters) == ("plain", {"PR": "{number}", "SHA": "{commit}", "DEBUG": "no"})


def test_one_section_loads_without_credentials(tmp_path):
    path = tmp_path / "config.yaml"
    path.write_text(CONFIG + "dependencies:\n  ignore_paths: old docs, vendor\n")
    assert load_section(path, "dependencies", {}).ignore_paths == ("old docs", "vendor")
    assert load_section(path, "triage", {}).rules == ()


@pytest.mark.parametrize(
    "written",
    ["[Dependabot[bot], @Alice]", "dependabot[bot], @alice", "\n    - 'dependabot[bot]'\n    - @alice"],
)
def test_logins_are_read_as_people_type_them(load, written):
    (repository,) = load(f"{CONFIG}    trusted_authors: {written}\n").repositories.values()
    assert repository.trusted_authors == ("dependabot[bot]", "alice")
