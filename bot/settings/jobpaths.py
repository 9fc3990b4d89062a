"""How jobs, pull requests and builds are named in Jenkins."""

import re
from collections.abc import Mapping
from functools import cache
from urllib.parse import quote, unquote

from bot.settings.schema import JenkinsSettings, Job, Repository

UMBRELLA = "(umbrella)"  # its name in the timeline, which no job file can have

_FIELDS = {"number": r"[0-9]{1,9}", "commit": r"(?-i:[0-9a-f]{40,64})", "base": r".+"}
_FIELD = re.compile(r"\{(number|commit|base)\}")
_BUILD_URL = re.compile(r"(?:^|/)((?:job/[^/]+/)+)([0-9]{1,9})(?:/|$)")
_BLUE_OCEAN_URL = re.compile(r"/blue/organizations/[^/]+/([^/]+)/detail/([^/]+)/([0-9]{1,9})(?:/|$)")


class Umbrella(Job):
    """The pipeline that starts the others. It is watched and stopped like a job, but has no status."""

    @property
    def is_umbrella(self) -> bool:
        return True


def watched_jobs(repository: Repository) -> list[Job]:
    """Returns the umbrella, if there is one, and then every job."""
    jobs = list(repository.jobs.values())
    if not repository.umbrella:
        return jobs
    # The umbrella starts the other pipelines' children, so its own are named like theirs.
    model = next((job for job in jobs if job.type == "multibranch"), jobs[0])
    changes = {"name": UMBRELLA, "pipeline": repository.umbrella, "type": "multibranch", "branches": ()}
    return [Umbrella.model_construct(None, **(dict(model) | changes)), *jobs]


def job_path(job: Job, number: int) -> str:
    """Returns the full name of the Jenkins job that builds this pull request."""
    if job.type == "plain":
        return job.pipeline
    return f"{job.pipeline}/{job.child.replace('{number}', str(number))}"


def names_its_base(job: Job) -> bool:
    """Whether the job's builds say which base branch they are for."""
    return job.type != "plain" or any("{base}" in value for value in job.parameters.values())


def branch_path(job: Job, branch: str) -> str:
    """Returns the job that builds a branch. Jenkins escapes these characters in a child's name."""
    return f"{job.pipeline}/" + re.sub(r"[#%/?\[\]\\]", lambda match: f"%{ord(match[0]):02X}", branch)


def url_path(path: str) -> str:
    return "".join(f"job/{quote(segment, safe='')}/" for segment in path.split("/"))


def page_url(jenkins: JenkinsSettings, path: str, build: int | None = None) -> str:
    return f"{jenkins.public_url or jenkins.url}/{url_path(path)}" + (f"{build}/" if build else "")


def path_in(url: str) -> str:
    """Returns the job that a URL names.

    Hosts and context paths differ behind proxies, so only `job/` steps count.
    """
    match = re.search(r"(?:^|/)((?:job/[^/]+/)+)", url + "/")
    return "/".join(unquote(name) for name in match[1].split("/")[1::2]) if match else ""


def build_in(url: str) -> tuple[str, int] | None:
    """Returns the job and build number that a URL names."""
    url = re.split(r"[?#]", url[:2000])[0]
    if match := _BLUE_OCEAN_URL.search(url):
        pipeline = unquote(match[1])
        child = unquote(match[2])
        return pipeline if pipeline.rpartition("/")[2] == child else f"{pipeline}/{child}", int(match[3])
    match = _BUILD_URL.search(url)
    return (path_in(match[1]), int(match[2])) if match else None


def pull_number(job: Job, child: str) -> int | None:
    match = _pattern(job.child).fullmatch(child)
    return int(match["number"]) if match else None


def fill_parameters(job: Job, number: int, commit: str, base: str) -> dict[str, str]:
    values = {"number": str(number), "commit": commit, "base": base}
    return {name: _FIELD.sub(lambda match: values[match[1]], text) for name, text in job.parameters.items()}


def read_parameters(job: Job, parameters: Mapping[str, str]) -> dict[str, str] | None:
    """Returns the number, commit and perhaps base in a plain build's parameters, or None without both."""
    found: dict[str, str] = {}
    for name, template in job.parameters.items():
        match = _pattern(template).fullmatch(parameters.get(name, ""))
        for field, value in match.groupdict().items() if match else ():
            if found.setdefault(field, value) != value:
                return None
    return found if "number" in found and "commit" in found else None


@cache
def _pattern(template: str) -> re.Pattern[str]:
    pattern = ""
    for index, part in enumerate(_FIELD.split(template)):
        if index % 2 == 0:
            pattern += re.escape(part)
        else:
            pattern += f"(?P={part})" if f"(?P<{part}>" in pattern else f"(?P<{part}>{_FIELDS[part]})"
    return re.compile(pattern, re.IGNORECASE)
