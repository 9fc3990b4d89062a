"""The kinds of value that settings have, each brought to one spelling.

No message here repeats the value: it could be a secret under the wrong key.
"""

import re
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, SecretStr

_UNITS = {
    spelling: seconds
    for seconds, spellings in (
        (0.001, "ms msec millisecond milliseconds"),
        (1, "s sec secs second seconds"),
        (60, "m min mins minute minutes"),
        (3600, "h hr hrs hour hours"),
        (86400, "d day days"),
        (604800, "w week weeks"),
    )
    for spelling in spellings.split()
}
_AMOUNT = r"(\d{1,12}(?:\.\d+)?|\.\d+)\s*([a-z]++)\s*"
_LONGEST = 100 * 365 * 86400
_LOGIN = r"[a-z0-9_][a-z0-9_.-]*"


def parse_duration(value: object) -> float:
    """Returns the seconds in `30s`, `30 min` or `1h30m`."""
    text = str(value).strip().lower()
    parts = re.findall(_AMOUNT, text) if re.fullmatch(f"(?:{_AMOUNT})+", text) else []
    if not parts or any(unit not in _UNITS for _, unit in parts):
        raise ValueError("this is not a duration; write it with a unit, such as 30s, 5m or 4h")
    return sum(float(amount) * _UNITS[unit] for amount, unit in parts)


def _seconds(value: object) -> float:
    # A file's values are all text, so only code can pass a bare number.
    seconds = value if isinstance(value, int | float) else parse_duration(value)
    if not 0 < seconds <= _LONGEST:
        raise ValueError("a duration must be above zero and under 100 years; write one such as 30s or 4h")
    return seconds


def as_list(value: object) -> object:
    """Reads `a, b` without brackets as a list too. Its entries may contain spaces."""
    return value.strip(", ").split(",") if isinstance(value, str) else value


def as_words(value: object) -> object:
    """Reads `a, b` without brackets as a list too, and splits it at spaces as well."""
    return value.replace(",", " ").split() or [""] if isinstance(value, str) else value


def lowered(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _text(value: str) -> str:
    if not value.strip():
        raise ValueError("this is empty; give it a value or remove it")
    if not value.strip().isprintable():
        raise ValueError("this holds a line break or an invisible character; write it as one plain line")
    return value.strip()


def _secret(secret: SecretStr) -> SecretStr:
    value = secret.get_secret_value().strip()
    if not value:
        raise ValueError("this secret is empty; write ${NAME} and set NAME or NAME_FILE in the environment")
    if re.search("[\ud800-\udfff]", value):
        raise ValueError("this secret is not UTF-8 text; set it again")
    return SecretStr(value)


def _token(secret: SecretStr) -> SecretStr:
    value = secret.get_secret_value()
    if not (value.isascii() and value.isprintable()):
        raise ValueError("this holds a line break or a character that no token has; copy the token again")
    return secret


def _check_http(url: str) -> None:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or " " in url or not url.isprintable():
        raise ValueError("this is not a web address; write one such as https://host.example.org/path")


def _base_url(value: str) -> str:
    _check_http(value.strip())
    parts = urlsplit(value.strip())
    if "@" in parts.netloc:
        raise ValueError("the address holds credentials; remove them and use this section's own keys")
    if parts.query or parts.fragment:
        raise ValueError("the address has a ? or # part; remove it")
    return f"{parts.scheme}://{parts.netloc}{parts.path}".rstrip("/")


def _api_url(url: str) -> str:
    if urlsplit(url).hostname in ("github.com", "www.github.com"):
        raise ValueError("this is GitHub's web site; write https://api.github.com")
    return url


def _secret_url(secret: SecretStr) -> SecretStr:
    _check_http(secret.get_secret_value())
    return secret


def _database(value: str) -> str:
    value = value.strip()
    if re.match(r"sqlite://(?:/?$|/:memory:)", value):
        raise ValueError("a database in memory would lose requests; name a file: sqlite:///bot.db")
    if not re.match(r"sqlite:///.|postgres(?:ql(?:\+psycopg)?)?://", value):
        raise ValueError(
            "this database is not supported; write sqlite:///FILE or postgresql://USER@HOST/NAME"
        )
    # A stray @ would make the rest of the password the host's name, which connection errors print.
    server = r"(?:\[[^@/]+\]|[^@/:?]*)(?::\d{1,5})?"
    if value.startswith("postgres") and not re.match(
        rf"[\w+]+://(?:[^:/]*(?::[^@]*)?@)?{server}(?:$|\?|/[^@?]*(?:$|\?))", value
    ):
        raise ValueError("write postgresql://USER:PASSWORD@HOST:PORT/NAME, with %40 for an @ in the password")
    return re.sub("^postgres://", "postgresql://", value)


def github_name(value: str) -> str:
    return value.strip().removeprefix("@").strip("/").lower()


def _named(pattern: str, message: str) -> AfterValidator:
    def check(value: str) -> str:
        if not re.fullmatch(pattern, github_name(value)):
            raise ValueError(message)
        return github_name(value)

    return AfterValidator(check)


def _jenkins_path(value: str) -> str:
    path = _text(value).strip("/")
    if "://" in path or "\\" in path or any(step.strip() in ("", ".", "..") for step in path.split("/")):
        raise ValueError("write the job's full name in Jenkins, such as folder/job: no URL, `.` or `..`")
    if re.fullmatch(r"job/[^/]+(?:/job/[^/]+)+", path):
        raise ValueError("this is part of a URL; write the job's full name, without the `job/` steps")
    return path


def _check_fields(template: str, fields: tuple[str, ...]) -> None:
    if re.search("[{}]", re.sub("|".join(map(re.escape, fields)), "", template)):
        raise ValueError(f"this holds an unknown field or a stray brace; use only {', '.join(fields)}")


def _parameter(value: str) -> str:
    _check_fields(value, ("{number}", "{commit}", "{base}"))
    return value


def _child(value: str) -> str:
    _check_fields(value, ("{number}",))
    if "{number}" not in value or "/" in value:
        raise ValueError("this must be one name that holds {number}, such as PR-{number}-merge")
    return value


def _regex(value: str) -> str:
    try:
        matches_nothing = re.compile(value).search("")
    except (re.error, OverflowError, RecursionError) as error:
        cause = re.sub(r""" ?['"].*['"]""", "", str(error))
        raise ValueError(f"this is not a regular expression ({cause}); write it in single quotes") from None
    if matches_nothing:
        raise ValueError("this regular expression matches empty text; make it more specific")
    return value


def _glob(value: str) -> str:
    if value.startswith("!"):
        raise ValueError("a glob cannot be negated; put it under `ignore_paths`")
    if "\\" in value or "{" in value or "}" in value:
        raise ValueError("a glob has only *, **, ? and [...], with / between folders; write one per entry")
    ranges = re.findall(r"([^\]])-([^\]])", "".join(re.findall(r"\[!?([^\]]+\])", value)))
    if any(first > last for first, last in ranges):
        raise ValueError("the [...] in this glob is not a set of characters; write one such as [a-z]")
    return value.removeprefix("./").lstrip("/")


Duration = Annotated[float, BeforeValidator(_seconds)]
Text = Annotated[str, AfterValidator(_text)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(as_list)]
Glob = Annotated[Text, AfterValidator(_glob)]
Secret = Annotated[SecretStr, AfterValidator(_secret)]
Token = Annotated[Secret, AfterValidator(_token)]
SecretUrl = Annotated[Secret, AfterValidator(_secret_url)]
BaseUrl = Annotated[str, AfterValidator(_base_url)]
ApiUrl = Annotated[BaseUrl, AfterValidator(_api_url)]
DatabaseUrl = Annotated[str, AfterValidator(_database)]
Login = Annotated[str, _named(rf"{_LOGIN}(?:\[bot\])?", "this is not a GitHub login; write one per entry")]
BotName = Annotated[Login, AfterValidator(lambda login: login.removesuffix("[bot]"))]
Team = Annotated[str, _named(f"{_LOGIN}/{_LOGIN}", "write a team as organization/team, as in its address")]
RepositoryName = Annotated[
    str,
    _named(
        rf"{_LOGIN}/(?!\.\.?$)[a-z0-9_.-]+(?<!\.git)", "write a repository as owner/name, not as an address"
    ),
]
JenkinsPath = Annotated[str, AfterValidator(_jenkins_path)]
Parameter = Annotated[str, AfterValidator(_parameter)]
Child = Annotated[Text, AfterValidator(_child)]
Regex = Annotated[str, AfterValidator(_regex)]
