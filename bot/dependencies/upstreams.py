"""One cached treeless clone per upstream, shared between threads and processes."""

import contextlib
import fcntl
import hashlib
import shutil
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from bot.dependencies import fetching, urls
from bot.dependencies.fetching import Limits, NoSuchCommit, Outage, Redirected, TooBig, Unavailable
from bot.dependencies.git import Git, GitError
from bot.dependencies.history import History
from bot.settings.schema import DependencySettings

_BRANCHES_AND_TAGS = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
_REFRESH_AFTER = 24 * 3600  # a commit that is already here may have been tagged since
_MOST_REDIRECTS = 3


class Upstreams:
    def __init__(self, settings: DependencySettings, *, offline: bool = False) -> None:
        self._settings = settings
        self._offline = offline
        self._mirrors = {urls.identity(url): location for url, location in settings.mirrors.items()}

    def is_allowed(self, url: str) -> bool:
        """Whether this upstream may be read although the base branch does not name it."""
        return urls.identity(url) in self._mirrors or urls.is_allowed(url, self._settings.allowed_upstreams)

    @contextlib.contextmanager
    def open(self, url: str, commits: Sequence[str]) -> Iterator[History]:
        """Opens the upstream's history, with those of `commits` that it has. Raises `Unavailable`."""
        mirror = self._mirrors.get(urls.identity(url))
        if mirror and is_local(mirror):
            try:
                yield History(Path(mirror))
            except GitError as error:
                raise Unavailable("its mirror is not a readable git repository") from error
            return
        address = mirror if mirror and "://" in mirror else urls.https_url(mirror or url)
        if not address:
            raise Unavailable("its URL cannot be read over https; it needs a mirror")
        directory = (
            self._settings.cache.absolute() / hashlib.sha256(urls.identity(address).encode()).hexdigest()
        )
        limits = Limits(time.monotonic() + self._settings.clone_timeout, self._settings.clone_megabytes)
        try:
            directory.parent.mkdir(parents=True, exist_ok=True)
            # Held for queries too: halfway through a fetch, the commits are there and their tags are not.
            with directory.with_suffix(".lock").open("w") as lock:
                _acquire(lock.fileno(), limits.deadline)
                clone = _Clone(directory, address, lock.fileno(), limits, self._settings.allowed_upstreams)
                try:
                    yield self._prepare(clone, commits)
                except (GitError, TooBig):
                    shutil.rmtree(directory, ignore_errors=True)
                    raise
        except (OSError, GitError) as error:
            raise Outage("the cache of upstreams could not be used") from error

    def _prepare(self, clone: "_Clone", commits: Sequence[str]) -> History:
        age = clone.age()
        complete = age is not None and all(map(History(clone.directory).has, commits))
        if self._offline and not clone.address.startswith("file://"):
            if not complete:
                raise Unavailable("offline, and neither a mirror nor the cache holds both commits")
        elif not complete:
            clone.update(commits)
        elif age is not None and age > _REFRESH_AFTER:
            try:
                clone.update(commits)
            except TooBig:
                raise
            except Unavailable:
                pass  # slow or gone: the cache still answers
        return History(clone.directory)


def _acquire(lock: int, deadline: float) -> None:
    """Takes the lock, or raises `Outage` at the deadline.

    Without a deadline, checks queued behind a hanging upstream would wait out each other's time-outs.
    """
    while True:
        try:
            return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() > deadline:
                raise Outage("another check is still fetching the upstream") from None
            time.sleep(0.02)


def is_local(location: str) -> bool:
    return "://" not in location and not urls.https_url(location)


class _Clone:
    """A folder of the cache, whose lock the caller holds."""

    def __init__(
        self, directory: Path, address: str, lock: int, limits: Limits, allowed: Sequence[str]
    ) -> None:
        self.directory = directory
        self.address = address
        self._lock = lock
        self._allowed = allowed
        self._limits = limits
        self._stamp = directory / "fetched"

    def age(self) -> float | None:
        """Seconds since the last whole fetch; None if there was none, or a crash interrupted one."""
        return time.time() - self._stamp.stat().st_mtime if self._stamp.exists() else None

    def update(self, commits: Sequence[str]) -> None:
        if not self._stamp.exists():
            shutil.rmtree(self.directory, ignore_errors=True)
            self.directory.mkdir()
            object_format = "sha256" if len(commits[0]) == 64 else "sha1"
            Git(self.directory).run("init", "-q", "--bare", "--template=", f"--object-format={object_format}")
        self._fetch(_BRANCHES_AND_TAGS)
        history = History(self.directory)
        for commit in commits:
            if not history.has(commit):  # it may still be under an upstream pull request's ref
                with contextlib.suppress(NoSuchCommit):
                    self._fetch([f"+{commit}:refs/pinned/{commit}"])

    def _fetch(self, refspecs: Sequence[str]) -> None:
        aside = self._stamp.with_name("fetching")
        packs = self._pack_files()
        if self._stamp.exists():
            self._stamp.rename(aside)
        try:
            self._follow(refspecs)
        except Unavailable:
            if aside.exists() and self._pack_files() == packs and not any(self.directory.rglob("*.lock")):
                aside.rename(self._stamp)  # nothing arrived, so the clone is as good as before
            raise
        self._stamp.touch()

    def _pack_files(self) -> set[Path]:
        return set(self.directory.glob("objects/pack/*"))

    def _follow(self, refspecs: Sequence[str]) -> None:
        for _ in range(_MOST_REDIRECTS + 1):
            try:
                return fetching.fetch(self.directory, self.address, refspecs, self._limits, self._lock)
            except Redirected:
                target = fetching.redirect_target(self.address)
                same_site = target.split("/")[:3] == self.address.split("/")[:3]
                if not (
                    same_site or (target.startswith("https://") and urls.is_allowed(target, self._allowed))
                ):
                    raise
                self.address = target
        raise Unavailable("the upstream redirects too often")
