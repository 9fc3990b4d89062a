"""Reading `.gitmodules`, with git's own parser."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from bot.dependencies import urls
from bot.dependencies.git import Git, GitError
from bot.dependencies.readers.documents import Unreadable, manifest_text
from bot.dependencies.source import Source, TooLarge

PATH = ".gitmodules"


@dataclass(frozen=True)
class Module:
    name: str
    path: str
    url: str = ""  # resolved, and without credentials
    written_url: str = field(default="", compare=False)

    @cached_property
    def upstream(self) -> str:
        return urls.identity(self.url)

    @cached_property
    def repository(self) -> str:
        """Returns a name that is the same for an upstream and its forks."""
        return self.upstream.rpartition("/")[2]


def parse(content: bytes, project_url: str) -> dict[str, Module]:
    """Returns the submodules by path."""
    try:
        arguments = ("config", "--file", "-", "--no-includes", "--list", "-z")
        listing = Git(Path("/")).run(*arguments, stdin=manifest_text(content).encode())
    except GitError as error:
        if error.__cause__:
            raise
        raise Unreadable(str(error).removesuffix(" in standard input")) from error
    sections: dict[str, dict[str, str]] = {}
    for entry in listing.split("\0"):
        key, _, value = entry.partition("\n")
        if key.startswith("submodule."):
            name, _, setting = key.removeprefix("submodule.").rpartition(".")
            sections.setdefault(name, {})[setting] = value
    modules = {}
    for name, settings in sections.items():
        path = settings.get("path", "").rstrip("/")
        if len(path) < 4096 and not {"", ".", ".."} & set(path.split("/")):
            written = urls.without_credentials(settings.get("url", "")[:2000])
            modules[path] = Module(name, path, urls.resolve(written, project_url), written)
    return modules


def upstream_urls(source: Source) -> list[str]:
    """Returns the URLs that the base or the head gives its submodules."""
    found: set[str] = set()
    for side in ("base", "head"):
        with suppress(Unreadable, TooLarge):
            if content := source.read(side, PATH, 2**20):
                found.update(module.url for module in parse(content, source.url()).values())
    return sorted(found - {""})
