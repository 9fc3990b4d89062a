"""Fetching from an upstream: without credentials, hooks or the machine's git settings, and within limits."""

import contextlib
import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urljoin

_INHERITED = re.compile(r"PATH|(https?|all|no)_proxy|GIT_SSL_CA(INFO|PATH)|SSL_CERT_(FILE|DIR)", re.I)
_NO_SUCH_COMMIT = re.compile(
    r"not our ref|unadvertised object|couldn't find remote ref|no such remote ref|Cannot obtain needed"
)
_REFUSED = re.compile(
    r"repository .{0,500}not found|could not read Username|Authentication failed|error: 4(0[0134]|10|51)"
    r"|not appear to be a git repository|is this a git repository|transport .{0,20} not allowed",
    re.I,
)
_REDIRECTED = re.compile(r"error: 30[12378]")
_ADVERTISEMENT = "/info/refs?service=git-upload-pack"


class Unavailable(Exception):
    """This upstream cannot be read, and waiting will not help. The message holds no secret."""


class Outage(Unavailable):
    """This upstream cannot be read just now."""


class TooBig(Unavailable):
    pass


class NoSuchCommit(Unavailable):
    pass


class Redirected(Unavailable):
    pass


@dataclass(frozen=True)
class Limits:
    deadline: float  # on the monotonic clock
    megabytes: int


def fetch(directory: Path, url: str, refspecs: Sequence[str], limits: Limits, lock: int) -> None:
    """Fetches an upstream's commits into the folder.

    Git inherits `lock`, so the folder stays locked even if this process dies before git does.
    """
    options = ["--quiet", "--filter=tree:0", "--prune", "--no-tags", "--no-recurse-submodules"]
    with (
        tempfile.TemporaryFile(dir=directory) as errors,
        subprocess.Popen(
            ["git", "--git-dir", str(directory), "fetch", *options, "--", "origin", *refspecs],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            env=_environment(directory, url),
            start_new_session=True,
            pass_fds=[lock],
        ) as process,
    ):
        try:
            _watch(process, directory, errors.fileno(), limits)
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
        if process.returncode:
            errors.seek(0)
            raise _failure(errors.read(20_000).decode(errors="replace"))


def _environment(directory: Path, url: str) -> dict[str, str]:
    # Given here and not in the clone's own settings, because a mirror's URL may hold a password.
    settings = {
        "remote.origin.url": url,
        "remote.origin.promisor": "true",
        "remote.origin.partialclonefilter": "tree:0",
        "core.hooksPath": os.devnull,
        "http.followRedirects": "false",
        "http.lowSpeedLimit": "1",
        "http.lowSpeedTime": "60",
        "gc.auto": "0",
        "maintenance.auto": "false",
    }
    environment = {name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)}
    for index, (key, value) in enumerate(settings.items()):
        environment |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return environment | {
        "GIT_CONFIG_COUNT": str(len(settings)),
        "GIT_CONFIG_NOSYSTEM": "1",
        "HOME": str(directory),  # no .gitconfig and no .netrc
        "GIT_ALLOW_PROTOCOL": url.partition("://")[0],
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_NO_LAZY_FETCH": "1",
        "LC_ALL": "C",
    }


def _watch(process: subprocess.Popen[bytes], directory: Path, errors: int, limits: Limits) -> None:
    while process.returncode is None:
        if time.monotonic() > limits.deadline:
            raise Outage("the upstream did not answer in time")
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(0.1)
        if _size(directory) + os.fstat(errors).st_size > limits.megabytes * 2**20:
            raise TooBig(f"the upstream's history is larger than {limits.megabytes} MB")


def _size(directory: Path) -> int:
    total = 0
    for folder, _, names in os.walk(directory):
        for name in names:
            with contextlib.suppress(FileNotFoundError):  # git renames files as it goes
                total += Path(folder, name).stat().st_size
    return total


def _failure(message: str) -> Unavailable:
    if _NO_SUCH_COMMIT.search(message):
        return NoSuchCommit()
    if _REDIRECTED.search(message):
        return Redirected("the upstream redirects to an address that is not allowed")
    if _REFUSED.search(message):
        return Unavailable("the upstream is private or gone; it needs a mirror")
    return Outage("the upstream could not be reached")


def redirect_target(url: str) -> str:
    """Returns where a moved repository went. Git can only follow every redirect or none, so this asks."""
    import requests  # slow to import, and few upstreams have moved

    asked = url.rstrip("/") + _ADVERTISEMENT
    try:
        with requests.get(
            asked,
            headers={"User-Agent": "git/2"},
            auth=lambda request: request,  # keeps .netrc out
            verify=os.environ.get("GIT_SSL_CAINFO") or True,
            allow_redirects=False,
            stream=True,
            timeout=10,
        ) as response:
            return urljoin(asked, response.headers.get("Location", "")).partition("/info/refs")[0]
    except (requests.RequestException, ValueError) as error:
        raise Outage("the upstream could not be reached") from error
