"""The configuration, once read. Durations are seconds; logins and repository names are lower case."""

import hashlib
import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import unquote

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, SecretStr, model_validator

from bot.settings import values
from bot.settings.labels import State, StateLabels
from bot.settings.values import Duration as Duration
from bot.settings.values import parse_duration as parse_duration

Role = Literal["author", "committer", "admin"]
_ANY_CASE = BeforeValidator(values.lowered)
_WORDS = BeforeValidator(values.as_words)
_Roles = Annotated[tuple[Annotated[Role, _ANY_CASE], ...], _WORDS]
_Deciders = Annotated[tuple[Annotated[Literal["committer", "admin"], _ANY_CASE], ...], _WORDS]


class Section(BaseModel):
    # Built on first use, since `check-deps` and `explain` need one section at most.
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True, defer_build=True)

    def digest(self, keys: set[str]) -> str:
        """Changes when one of these keys does. Empty while all have their defaults."""
        written = self.model_dump_json(include=keys, exclude_defaults=True)
        return "" if written == "{}" else hashlib.sha256(written.encode()).hexdigest()[:16]


class GitHubSettings(Section):
    api_url: values.ApiUrl = "https://api.github.com"
    token: values.Token | None = None
    app_id: int | None = Field(default=None, gt=0)
    private_key: values.Secret | None = None  # PEM text; the loader reads it if given a path
    webhook_secret: values.Secret
    ca_bundle: Path | None = None
    timeout: Duration = 10
    writes_per_minute: int = Field(default=80, gt=0)
    comments_per_hour: int = Field(default=300, gt=0)


class JenkinsSettings(Section):
    url: values.BaseUrl
    public_url: values.BaseUrl | None = None  # for links, if people use another address than the bot
    user: values.Text
    token: values.Token
    callback_secret: values.Token | None = None  # it travels in a header
    ca_bundle: Path | None = None
    timeout: Duration = 10
    scan: bool = False


class JobLimits(Section):
    """The limits that a job may set for itself."""

    start_within: Duration = 300
    queued_for: Duration = 1800
    silent_for: Duration = 2700
    retries: int = Field(default=1, ge=0)


class Watchdog(JobLimits):
    interval: Duration = 30
    stop_grace: Duration | None = None  # between stop, term and kill; one interval unless set
    incident_builds: int = Field(default=10, gt=0)
    incident_window: Duration = 600
    releases_per_minute: int = Field(default=300, gt=0)
    delay_notice: Duration = 300
    give_up_after: Duration = 86400
    take_agents_offline: int = Field(default=0, ge=0)


class Archived(Section):
    """Files that a job's builds archive. A list of globs is short for `files`."""

    files: Annotated[tuple[values.Glob, ...], BeforeValidator(values.as_list)]
    ignore: values.Texts = ()

    @model_validator(mode="before")
    @classmethod
    def _from_globs(cls, written: object) -> object:
        section = written if isinstance(written, dict) else {"files": written}
        if not section.get("files"):
            raise ValueError(
                "this names no archived files; write globs such as ['out/*.json'], or add `files:`"
            )
        return section


class Benchmarks(Archived):
    confirm: int = Field(default=1, ge=0, le=10)
    lower_is_better: values.Texts = ()
    higher_is_better: values.Texts = ()
    key: values.Texts = ()
    value: values.Texts = ()
    before: str = ""
    after: str = ""
    unit: str = ""

    @model_validator(mode="after")
    def _has_both_sides(self) -> Self:
        if bool(self.before) != bool(self.after) or (self.after and self.value):
            raise ValueError("`before` and `after` go together, in place of `value`")
        return self


class Outputs(Archived):
    reference: values.Text | None = None  # a job
    limits: dict[values.Text, Annotated[float, Field(ge=0, le=1e300)]] = {}


class Job(Section):
    name: str  # the file's name
    pipeline: values.JenkinsPath
    context: values.Text  # the loader fills in ci/jenkins/<pipeline>
    needs: Annotated[tuple[values.Text, ...], _WORDS] = ()
    timeout: Duration | None = None
    branches: Annotated[tuple[values.Text, ...], _WORDS] = ()  # base branches, as globs; none means all
    type: Annotated[Literal["multibranch", "plain"], _ANY_CASE] = "multibranch"
    child: values.Child = "PR-{number}"
    parameters: dict[values.Text, values.Parameter] = {}  # values may hold {number}, {commit} and {base}
    watchdog: JobLimits = JobLimits()  # the loader fills in the global limits
    needs_approval: bool = True
    paths: Annotated[tuple[values.Glob, ...], BeforeValidator(values.as_list)] = ()
    ignore_paths: Annotated[tuple[values.Glob, ...], BeforeValidator(values.as_list)] = ()
    optional: bool = False
    optional_stages: values.Texts = ()  # a build is complete without them
    labels: values.Texts = ()
    groups: Annotated[tuple[values.Text, ...], _WORDS] = ()
    benchmarks: Benchmarks | None = None
    outputs: Outputs | None = None

    @property
    def is_umbrella(self) -> bool:
        return False

    @property
    def source(self) -> str:
        """Returns where its builds come from. This, and not its name, makes it the same job after an edit."""
        return (self.pipeline if self.type == "plain" else f"{self.pipeline}/{self.child}").lower()

    def applies_to(self, base: str) -> bool:
        return not self.branches or any(fnmatchcase(base, pattern) for pattern in self.branches)

    def main_branches(self, default: str) -> list[str]:
        """Returns the default branch, if it runs for that, and those in `branches` without a wildcard."""
        named = [each for each in self.branches if each != default and not set(each) & set("*?[")]
        return [default, *named] if default and self.applies_to(default) else named


class Repository(Section):
    name: values.RepositoryName  # owner/repo, the key in config.yaml
    jobs: dict[str, Job]  # read from the folder that `jobs:` names; each job follows those it needs
    start: Annotated[Literal["jenkins", "bot", "comment"], _ANY_CASE] = "jenkins"
    umbrella: values.JenkinsPath | None = None
    drafts: bool = True
    allow: _Roles = ("author", "committer", "admin")
    committer_teams: Annotated[tuple[values.Team, ...], _WORDS] = ()
    admins: Annotated[tuple[values.Login, ...], _WORDS] = ()
    shadow: bool = False  # the loader also sets it from the top-level `shadow`
    approval: Annotated[Literal["nobody", "newcomers", "outsiders"], _ANY_CASE] = "nobody"
    trusted_authors: Annotated[tuple[values.Login, ...], _WORDS] = ()
    override: _Deciders = ()
    quarantine: _Deciders = ()
    overall_context: values.Text | None = None
    runs_per_commit: int | None = Field(default=None, gt=0)
    stale_after: Duration | None = None
    merge_queue: bool = False
    state_labels: StateLabels = {}  # each state's label; empty if they are off
    label_commands: _Roles = ()
    notify_author: bool = False
    retry_flaky: bool = False
    retry_after_base_fix: bool = False
    notify_culprit: bool = False
    freeze_on_broken_base: bool = False
    quote_logs: bool = False

    @property
    def state_labels_in_use(self) -> dict[State, str]:
        """Returns the label of each state that its pull requests can be in."""
        unused = "awaiting-approval" if self.approval == "nobody" else None
        return {state: name for state, name in self.state_labels.items() if state != unused}

    def jobs_for(self, base: str) -> list[Job]:
        return [job for job in self.jobs.values() if job.applies_to(base)]


class PinPattern(Section):
    """An operator's own way to find a pin: `regex` has a group `version`, and `name` unless one is given."""

    files: values.Text
    regex: values.Regex
    name: values.Text | None = None

    @model_validator(mode="after")
    def _finds_a_version_and_a_name(self) -> Self:
        groups = re.compile(self.regex).groupindex
        if "version" not in groups:
            raise ValueError("the regex does not capture the version; add a group (?P<version>...)")
        if "name" not in groups and not self.name:
            raise ValueError("the dependency has no name; add `name:`, or a group (?P<name>...) to the regex")
        return self


class DependencySettings(Section):
    enabled: bool = True
    context: values.Text = "dependencies"
    ignore_names: values.Texts = ()
    ignore_paths: values.Texts = ()
    patterns: tuple[PinPattern, ...] = ()
    mirrors: dict[values.Text, values.Text] = Field(default={}, repr=False)  # a URL may hold a password
    allowed_upstreams: values.Texts = ()
    cache: Path = Path("upstreams")
    clone_timeout: Duration = 120
    clone_megabytes: int = Field(default=500, gt=0)


class TriageRule(Section):
    cause: Annotated[Literal["infrastructure", "test", "build", "timeout"], _ANY_CASE]
    pattern: values.Regex
    reason: values.Text


class TriageSettings(Section):
    rules: tuple[TriageRule, ...] = ()


class Alerts(Section):
    webhook_url: values.SecretUrl | None = None


class Dashboard(Section):
    password: values.Secret | None = None
    public: bool = False


class Caps(Section):
    """Per user and hour."""

    replies_per_pull: int = Field(default=3, gt=0)
    replies: int = Field(default=10, gt=0)
    commands_per_pull: int = Field(default=30, gt=0)


class LocalSettings(Section):
    """What a command needs that works on the database alone. It holds no secret of another service."""

    bot_name: values.BotName = "mxnet-bot"
    bot_aliases: Annotated[tuple[values.BotName, ...], _WORDS] = ()
    database: values.DatabaseUrl = Field(default="sqlite:///mxnet-bot.db", repr=False)
    shadow: bool = False
    log_format: Annotated[Literal["text", "json"], _ANY_CASE] = "text"
    keep_history: Duration = 90 * 86400
    repositories: dict[str, Repository]
    watchdog: Watchdog = Watchdog()


class Settings(LocalSettings):
    github: GitHubSettings
    jenkins: JenkinsSettings
    dependencies: DependencySettings = DependencySettings()
    triage: TriageSettings = TriageSettings()
    alerts: Alerts = Alerts()
    dashboard: Dashboard = Dashboard()
    caps: Caps = Caps()

    @property
    def bot_names(self) -> tuple[str, ...]:
        """Returns all names that the bot answers to."""
        return (self.bot_name, *self.bot_aliases)

    def secrets(self) -> list[str]:
        """Returns every secret value, for masking."""
        sections = (self.github, self.jenkins, self.alerts, self.dashboard)
        secrets = [value for section in sections for _, value in section if isinstance(value, SecretStr)]
        urls = "\n".join([self.database, *self.dependencies.mirrors.values()])
        passwords = re.findall(r"(?m)^[\w+]+://[^:/\n]*:([^@\n]+)@", urls)
        passwords += re.findall(r"(?m)^https?://([^:/@\n]{20,})@", urls)  # a token in place of the user
        passwords += re.findall(r"[?&]password=([^&]+)", self.database)
        spellings = dict.fromkeys(form for password in passwords for form in (password, unquote(password)))
        return [secret.get_secret_value() for secret in secrets] + list(spellings)
