"""The text of a first configuration, and of what the operator has to do with it."""

import json
import re
import shlex
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from bot.parser.wordlists import fold
from bot.setup import needs
from bot.setup.discovery import Pipeline

# Stand-ins for what the operator did not give. `doctor` knows them.
EXAMPLE_BOT_URL = "https://bot.example.org"
EXAMPLE_JENKINS_URL = "https://jenkins.example.org"
EXAMPLE_REPOSITORY = "your-org/your-repository"
EXAMPLE_PIPELINE = "your-folder/build"

SECRETS_FILE = "secrets.env"
DATABASE_FILE = "database.env"
CALLBACK_FILE = "jobs/callback.groovy"
_GENERATED = ("GITHUB_WEBHOOK_SECRET", "JENKINS_CALLBACK_SECRET", "DASHBOARD_PASSWORD")


@dataclass(frozen=True)
class Plan:
    repository: str
    bot_name: str
    public_url: str
    start: str
    umbrella: str | None
    teams: Sequence[str]
    admins: Sequence[str]
    shadow: bool
    quote_logs: bool
    github_url: str
    app_id: int | None
    private_key: str
    github_ca_bundle: str | None
    jenkins_url: str
    jenkins_user: str
    jenkins_ca_bundle: str | None
    database: str
    compose: bool

    @property
    def has_postgresql(self) -> bool:
        return self.compose or self.database.startswith("postgresql")


@dataclass(frozen=True)
class File:
    path: Path
    text: str
    secret: bool = False


def plan_files(
    plan: Plan, pipelines: Sequence[Pipeline], config: Path, new_secret: Callable[[], str]
) -> list[File]:
    folder = config.parent
    jobs = [
        File(folder / "jobs" / f"{name}.yaml", _render("job.yaml", plan=plan, name=name, pipeline=pipeline))
        for name, pipeline in zip(job_names([each.path for each in pipelines]), pipelines, strict=True)
    ]
    callback = (files("bot.setup") / "templates/callback.groovy").read_text("utf-8")
    address = re.sub(r"['\\]", r"\\\g<0>", plan.public_url)
    planned = [
        File(config, _align_comments(_render("config.yaml", plan=plan))),
        *(File(job.path, _align_comments(job.text)) for job in jobs),
        File(folder / CALLBACK_FILE, callback.replace(EXAMPLE_BOT_URL, address)),
        File(folder / SECRETS_FILE, _secrets(plan, new_secret), secret=True),
    ]
    if plan.compose:
        planned.append(File(folder / DATABASE_FILE, _compose_database(new_secret()), secret=True))
    return planned


def next_steps(plan: Plan, config: Path) -> str:
    secrets = config.parent / SECRETS_FILE
    return _render(
        "steps.txt",
        plan=plan,
        needs=needs,
        permissions=needs.permission_labels(needs.permissions(teams=bool(plan.teams))),
        secrets=secrets,
        source=shlex.quote(str(secrets) if secrets.is_absolute() else f"./{secrets}"),
        callback=config.parent / CALLBACK_FILE,
        config="" if config == Path("config.yaml") else f" --config {shlex.quote(str(config))}",
    )


def job_names(paths: Sequence[str]) -> list[str]:
    """Returns a name for each pipeline that a command can tell from the others."""
    short = [_typeable(path.rpartition("/")[2]) for path in paths]
    uses = Counter(map(fold, short))
    names = []
    taken = {"all", "failed"}
    for path, name in zip(paths, short, strict=True):
        if uses[fold(name)] > 1 or name in taken:
            name = _typeable("-".join(path.split("/")[-2:]))
        stem = name
        number = 1
        while fold(name) in taken:
            number += 1
            name = f"{stem}-{number}"
        taken.add(fold(name))
        names.append(name)
    return names


def _typeable(name: str) -> str:
    return re.sub(r"[^\w.+]+", "-", name.lower())[:60].lstrip("-_.+").rstrip("-_.") or "job"


def _secrets(plan: Plan, new_secret: Callable[[], str]) -> str:
    # Left as comments, because an empty value would blank one that the environment already has.
    tokens = ["JENKINS_TOKEN"] if plan.app_id else ["GITHUB_TOKEN", "JENKINS_TOKEN"]
    lines = [
        "# Keep this file out of version control. Fill in each token, and remove the # before its name.",
        *(f"#{name}=" for name in tokens),
        *(f"{name}={new_secret()}" for name in _GENERATED),
    ]
    if plan.has_postgresql and not plan.compose:
        lines.append(f"DATABASE_URL={shlex.quote(plan.database)}")
    return "\n".join(lines) + "\n"


def _compose_database(password: str) -> str:
    return (
        f"POSTGRES_PASSWORD={password}\nDATABASE_URL=postgresql://mxnet_bot:{password}@database/mxnet_bot\n"
    )


def _scalar(value: str) -> str:
    """Writes a value so that the loader reads it back the same."""
    if re.fullmatch(r"\w[\w./-]*(?:://[\w./:-]*\w)?", value) and value.lower() != "null":
        return value
    return json.dumps(value.replace("${", "$${"), ensure_ascii=False).replace(" #", r" \x23")


def _optional(key: str, value: str | None, example: str) -> str:
    return f"{key}: {_scalar(value)}" if value else f"# {key}: {example}"


def _align_comments(text: str) -> str:
    return re.sub(r"(?m)^(.*?\S)  # ", lambda line: f"{line[1]:46}  # ", text)


def _render(template: str, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader("bot.setup"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["yaml"] = _scalar
    return environment.get_template(template).render(optional=_optional, **values)
