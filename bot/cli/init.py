"""`mxnet-bot init`."""

import os
import secrets
import sys
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

import click
from pydantic import TypeAdapter, ValidationError

from bot.cli.options import config_option
from bot.cli.output import BadUsage, json_option, print_json
from bot.config.environment import substitute
from bot.jenkins.http import JenkinsError, JenkinsHttp
from bot.settings import values
from bot.settings.jobpaths import path_in
from bot.settings.schema import GitHubSettings, JenkinsSettings, Settings
from bot.setup import scaffold
from bot.setup.discovery import Discovery, NothingFound, Pipeline, discover
from bot.setup.scaffold import Plan
from bot.setup.writing import in_the_way, write_all
from bot.text import plain

_DEFAULT_DATABASE = Settings.model_fields["database"].default
_QUOTE_LOGS_QUESTION = (
    "May everybody who can read the repository also read Jenkins' logs? If so, comments will quote them"
)


class Checked(click.ParamType[Any]):
    """An option that obeys the rules of the setting which it becomes."""

    def __init__(self, name: str, kind: Any) -> None:
        self.name = name
        self._adapter: TypeAdapter[Any] = TypeAdapter(kind)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._adapter.validate_python(value)
        except ValidationError as error:
            self.fail(error.errors()[0]["msg"].removeprefix("Value error, "), param, ctx)


_REPOSITORY = Checked("owner/name", values.RepositoryName)
_URL = Checked("url", values.BaseUrl)
_PIPELINE = Checked("path", values.JenkinsPath)
_FILE = Checked("file", values.Text)


@click.command()
@config_option
@click.option("--repository", "--repo", type=_REPOSITORY, help="The GitHub repository.")
@click.option("--jenkins-url", type=_URL, help="Jenkins' address, with its context path.")
@click.option("--jenkins-user", type=Checked("name", values.Text), help="[default: the bot's name]")
@click.option(
    "--folder",
    "--jenkins-folder",
    help="Discover the pipelines in this Jenkins folder (/ for all), with the API token in JENKINS_TOKEN.",
)
@click.option("--pipeline", "pipelines", type=_PIPELINE, multiple=True, help="A multibranch project to add.")
@click.option("--umbrella", type=_PIPELINE, help="A pipeline that only starts the others.")
@click.option(
    "--start",
    type=click.Choice(["jenkins", "bot", "comment"]),
    default="jenkins",
    show_default=True,
    help="Who starts builds after a push.",
)
@click.option(
    "--bot-name", type=Checked("login", values.BotName), default="mxnet-bot", help="The login people mention."
)
@click.option("--public-url", type=_URL, default=scaffold.EXAMPLE_BOT_URL, help="The bot's own address.")
@click.option("--team", "teams", type=Checked("org/team", values.Team), multiple=True, help="Of committers.")
@click.option("--admin", "admins", type=Checked("login", values.Login), multiple=True, help="A CI admin.")
@click.option(
    "--github-url",
    type=Checked("url", values.ApiUrl),
    default=GitHubSettings.model_fields["api_url"].default,
    help="For Enterprise Server, https://HOST/api/v3.",
)
@click.option("--app-id", type=click.IntRange(min=1), help="Run as this GitHub App, not with a token.")
@click.option("--private-key", type=_FILE, help="The App's key. [default: github-app.pem beside the config]")
@click.option("--github-ca-bundle", type=_FILE, help="PEM certificates of a private authority.")
@click.option("--jenkins-ca-bundle", type=_FILE, help="The same for Jenkins.")
@click.option(
    "--database", type=Checked("url", values.DatabaseUrl), default=_DEFAULT_DATABASE, show_default=True
)
@click.option("--compose", is_flag=True, help="Use the PostgreSQL of compose.yaml, with a new password.")
@click.option("--shadow", is_flag=True, help="Begin in shadow mode, which writes nothing.")
@click.option(
    "--quote-logs/--no-quote-logs",
    default=None,
    help="Let comments quote logs, as all who can read the repository may read Jenkins too. [default: no]",
)
@json_option
def init(
    config_path: Path, folder: str | None, pipelines: tuple[str, ...], as_json: bool, **options: Any
) -> None:
    """Write a first configuration, its job files and new secrets.

    Overwrites nothing. On a terminal it asks for the repository, for Jenkins and who may read its logs;
    elsewhere, what no option gives is written as an example to replace.
    """
    _refuse_to_overwrite([config_path, config_path.parent / scaffold.SECRETS_FILE])
    asking = _is_terminal() and not as_json
    if asking:
        folder = _ask(options, folder, bool(pipelines))
    if folder is not None and not options["jenkins_url"]:
        raise BadUsage("--folder needs --jenkins-url")
    plan = _plan(options, config_path.parent)
    found = Discovery() if folder is None else _discover(plan, folder, config_path.parent, asking)
    chosen = _with_named(found.pipelines, pipelines, plan.umbrella)
    files = scaffold.plan_files(plan, chosen, config_path, lambda: secrets.token_hex(32))
    _refuse_to_overwrite(file.path for file in files)
    try:
        write_all(files)
    except OSError as error:
        raise click.ClickException(
            plain(f"cannot write {error.filename or 'the files'} ({error.strerror}); nothing was kept", 500)
        ) from error
    notes = [plain(note, 500) for note in (*found.notes, *_examples_left(plan, chosen))]
    steps = scaffold.next_steps(plan, config_path)
    if as_json:
        print_json({"files": [str(file.path) for file in files], "notes": notes, "next_steps": steps})
    else:
        wrote = [plain(f"Wrote {file.path}{' (mode 600)' * file.secret}", 500) for file in files]
        click.echo("\n".join([*wrote, *notes, "", steps]), nl=False)


def _is_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stdout.isatty())


def _refuse_to_overwrite(paths: Iterable[Path]) -> None:
    if existing := in_the_way(paths):
        raise click.ClickException(
            plain(f"nothing was written, because this exists already: {', '.join(map(str, existing))}", 500)
            + "\nChoose another folder with --config FOLDER/config.yaml."
        )


def _ask(options: dict[str, Any], folder: str | None, has_pipelines: bool) -> str | None:
    if not options["repository"]:
        options["repository"] = click.prompt("GitHub repository (owner/name)", type=_REPOSITORY)
    if not options["jenkins_url"]:
        options["jenkins_url"] = click.prompt("Jenkins' address", type=_URL)
    if not options["jenkins_user"]:
        options["jenkins_user"] = click.prompt("The bot's user in Jenkins", default=options["bot_name"])
    if options["quote_logs"] is None:
        options["quote_logs"] = click.confirm(_QUOTE_LOGS_QUESTION, default=False)
    if folder is None and not has_pipelines:
        question = "Jenkins folder that holds the pipelines (/ for all, nothing to name them later)"
        return click.prompt(question, default="", show_default=False) or None
    return folder


def _plan(options: dict[str, Any], home: Path) -> Plan:
    if options["private_key"] and not options["app_id"]:
        raise BadUsage("--private-key needs --app-id")
    if options["compose"] and options["database"] != _DEFAULT_DATABASE:
        raise BadUsage("--compose brings its own database; leave out --database")
    for name in ("private_key", "github_ca_bundle", "jenkins_ca_bundle"):
        if options[name]:
            options[name] = _from_configuration(name, Path(options[name]), home)
    defaults = {
        "repository": scaffold.EXAMPLE_REPOSITORY,
        "jenkins_url": scaffold.EXAMPLE_JENKINS_URL,
        "jenkins_user": options["bot_name"],
        "private_key": "github-app.pem",
        "quote_logs": False,
    }
    return Plan(**options | {name: value for name, value in defaults.items() if not options[name]})


def _from_configuration(option: str, file: Path, home: Path) -> str:
    """Returns the path as the configuration gives it.

    One that lies beside it is relative, so that the folder can be moved or mounted.
    """
    if not os.path.isfile(file):  # noqa: PTH113 (Path's raises on a name that is too long)
        raise BadUsage(f"--{option.replace('_', '-')} must name an existing file")
    file = file.resolve()
    home = home.resolve()
    return str(file.relative_to(home) if file.is_relative_to(home) else file)


def _discover(plan: Plan, folder: str, home: Path, asking: bool) -> Discovery:
    path = _folder_path(folder)
    token, faults = substitute("${JENKINS_TOKEN}", os.environ)
    if faults and not asking:
        raise BadUsage(f"--folder needs the API token of {plain(plan.jenkins_user)}: {faults[0]}")
    if faults:
        token = click.prompt(f"API token of {plan.jenkins_user} (not saved)", hide_input=True)
    settings = JenkinsSettings(
        url=plan.jenkins_url,
        user=plan.jenkins_user,
        token=Checked("token", values.Token).convert(token, None, None),
        ca_bundle=home / plan.jenkins_ca_bundle if plan.jenkins_ca_bundle else None,
    )
    repository = None if plan.repository == scaffold.EXAMPLE_REPOSITORY else plan.repository
    try:
        with closing(JenkinsHttp(settings)) as http:
            return discover(http, path, repository, plan.umbrella)
    except JenkinsError as error:
        look_at = "--jenkins-url and --jenkins-ca-bundle"
        if error.status in (401, 403):
            look_at = f"--jenkins-user ({plan.jenkins_user}), JENKINS_TOKEN and the user's Read permissions"
        raise click.ClickException(plain(f"{error}; check {look_at}. Nothing was written.", 500)) from error
    except NothingFound as error:
        raise click.ClickException(plain(f"nothing was written: {error}", 1000)) from error


def _folder_path(folder: str) -> str:
    """Returns a Jenkins folder's path, also where its address was pasted."""
    if "://" in folder:
        folder = path_in(folder)
    return _PIPELINE.convert(folder, None, None) if folder.strip("/ ") else ""


def _with_named(found: list[Pipeline], named: Iterable[str], umbrella: str | None) -> list[Pipeline]:
    chosen: dict[str, Pipeline] = {}
    for pipeline in (*found, *map(Pipeline, named)):
        chosen.setdefault(pipeline.path.lower(), pipeline)
    chosen.pop((umbrella or "").lower(), None)
    return list(chosen.values()) or [Pipeline(scaffold.EXAMPLE_PIPELINE)]


def _examples_left(plan: Plan, pipelines: list[Pipeline]) -> list[str]:
    examples = (scaffold.EXAMPLE_REPOSITORY, scaffold.EXAMPLE_JENKINS_URL, scaffold.EXAMPLE_PIPELINE)
    left = [each for each in (plan.repository, plan.jenkins_url, pipelines[0].path) if each in examples]
    return [f"Replace these examples in the files: {', '.join(left)}"] if left else []
