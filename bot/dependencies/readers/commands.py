"""The pins in one shell command: what it installs, clones, downloads or runs in."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from bot.dependencies import ranges, versions
from bot.dependencies.pins import Pin
from bot.dependencies.readers import conda, npm, references, requirements

_LONGEST_WORD = 500
_PIP = re.compile(r"pip[\d.x]*|uvx?|poetry|pipenv|easy_install|\$\{?\w*pip\w*\}?", re.I)
_CONDA = {"conda", "mamba", "micromamba"}
_CONDA_VARIABLE = re.compile(r"\$\{?(conda|mamba)(_exe|_bin|_cmd)?\}?")
_RPM = {"yum", "dnf", "microdnf"}
_SYSTEM = {"apt", "apt-get", "apk", "aptitude", "zypper"} | _RPM
_NODE = {"npm", "npx", "yarn", "pnpm", "corepack", "bun", "labextension"}
_OTHERS = {"go", "cargo", "brew"}
_RUNTIMES = {
    "pyenv": "python",
    "nvm": "node",
    "rvm": "ruby",
    "rbenv": "ruby",
    "emsdk": "emscripten",
    "rustup": "rust",
}
_DOWNLOADERS = {"curl", "wget", "aria2c", "download", "add"}
_PRINTERS = {"echo", "printf"}
_EDITORS = {"sed", "grep", "egrep", "awk", "perl", "test", "[", "[["}
_REMOVERS = {"remove", "purge", "uninstall", "unlink", "rmi"}
_EXACT_REQUIREMENT = re.compile(r"[A-Za-z][\w.-]*+(\[[\w,-]*+\])?[=~]=\d++\.")
_SYSTEM_PACKAGE = re.compile(r"([a-z][a-z\d.+-]*+)=(?:\d+:)?(\d[\w.+~-]*?)[-.]?\*?")
_RPM_PACKAGE = re.compile(r"([a-z][\w+-]*?)-(\d++\.\d[\w.+~-]*+)")
# Elsewhere a number in a package's name is no version (libxml2, lib32z1).
_TOOLCHAIN = re.compile(
    r"((?:gcc|g\+\+|gfortran|clang|clang-tidy|clang-format|llvm|openjdk|golang|devtoolset|gcc-toolset)(?=-)"
    r"|(?:python|libboost)(?=\d\.))-?(\d++(?:\.\d++)?)(?:-all)?(?:-dev|-jdk|-jre|-go|-gcc)?(?:-headless)?"
)
_CUDA_PACKAGE = re.compile(r"(cuda(?:-[a-z]++)*+)-(\d\d?)-(\d)")
_HOST_AND_PORT = re.compile(r"[\w.-]++:\d{4,5}")
_AT_VERSION = re.compile(r"(@?\w[\w./-]*+)@([v^~]?\d[\w.+-]*+|[a-f][0-9a-f]{6,39}|latest|next|main|master)")
_REVISION = re.compile(r"([\w/-]{0,40}?\d++[._]\d|[0-9a-f]{7})\S*|main|master|develop")
_SURELY_AN_IMAGE = re.compile(
    r"\w[\w.-]*+/[^:]++:(v\d|\d++\.\d)|(ubuntu|debian|centos|fedora|alpine|python|golang):\d\d?\b"
)


def read(words: Sequence[str]) -> Iterator[Pin]:
    words = [word for word in words if len(word) <= _LONGEST_WORD]
    programs = {word.rpartition("/")[2].lower().removesuffix(".exe") for word in words}
    if programs & (_EDITORS | _REMOVERS) and not programs & {"install", "clone", "run"}:
        return
    installers = programs & (_CONDA | _SYSTEM | _NODE | _OTHERS)
    if any(program.startswith(("apt-install", "apt_install")) for program in programs):  # a wrapper
        installers.add("apt")
    if any(map(_CONDA_VARIABLE.fullmatch, programs)):
        installers.add("conda")
    if any(map(_PIP.fullmatch, programs)):
        installers.add("pip")
    for word in words:
        if "://" in word:
            if references.is_download(word) or programs & _DOWNLOADERS:
                yield from references.in_url(word)
        elif re.search(r"[\d@]", word) and not word.startswith("-"):
            yield from _package(word, installers)
    yield from _images(words, programs)
    yield from _version_option(words, programs)


def is_message(words: Sequence[str]) -> bool:
    return bool(words) and words[0] in _PRINTERS | _EDITORS


def _package(word: str, programs: set[str]) -> list[Pin]:
    if programs & _CONDA and re.match(r"[a-z][^=<>]*+[=<>]", word):
        return conda.parse(word)
    if programs & _SYSTEM and (match := _SYSTEM_PACKAGE.fullmatch(word) or _TOOLCHAIN.fullmatch(word)):
        return [Pin(match[1], match[2], ranges.floating(match[2]))]
    if programs & _SYSTEM and (match := _CUDA_PACKAGE.fullmatch(word)):
        return [Pin(match[1], version := f"{match[2]}.{match[3]}", ranges.floating(version))]
    if programs & _RPM and (match := _RPM_PACKAGE.fullmatch(word)):
        return [Pin(match[1], match[2], ranges.floating(match[2]))]
    if programs & (_NODE | _OTHERS) and (match := _AT_VERSION.fullmatch(word)):
        return [npm.pin(match[1], match[2])]
    if _EXACT_REQUIREMENT.match(word):
        return requirements.parse(word)
    if re.match(r"[A-Za-z][^=<>]*+([=~<>!]=|[<>] ?\d)", word) and "pip" in programs:
        return requirements.parse(word)
    return []


def _images(words: Sequence[str], programs: set[str]) -> Iterator[Pin]:
    if programs & {"tag", "push", "manifest"}:  # the project's own image
        return
    runs = bool(programs & {"docker", "podman"} and programs & {"run", "pull"}) or "from" in programs
    for before, word in zip(["", *words], words, strict=False):
        building = before in ("-t", "--tag") and not runs
        if ":" in word and not building and (_SURELY_AN_IMAGE.match(word) or runs):
            is_mapping = before in ("-p", "--publish", "-v", "--volume", "-u", "--user", "--add-host")
            if not is_mapping and not _HOST_AND_PORT.fullmatch(word) and word[0].isalpha():
                images = references.in_image(word, guessed=True)
                yield from (pin for pin in images if versions.parse(pin.version) or pin.version == "latest")


def _version_option(words: Sequence[str], programs: set[str]) -> Iterator[Pin]:
    """Yields the pin in `cargo install NAME --version V`, `pyenv install V`, and the like."""
    runtime = next((name for manager, name in _RUNTIMES.items() if manager in programs), "")
    for verb, version in pairwise(words):
        if runtime and verb in ("install", "default") and re.match(r"v?\d", version):
            yield Pin(runtime, version, ranges.floating(version))
    if (version := option(words, "--default-toolchain"))[:1].isdigit():
        yield Pin("rust", version, ranges.floating(version))
    if "install" in words and programs & {"cargo", "gem", "choco"}:
        version = option(words, "--version", "--vers", "-v").removesuffix(".*")
        names = [word for word in words[words.index("install") + 1 :] if word[:1].isalpha()]
        if names and version[:1].isdigit():
            yield Pin(names[0], version, ranges.floating(version))


def option(words: Sequence[str], *names: str) -> str:
    for word, following in zip(words, [*words[1:], ""], strict=False):
        name, equals, value = word.partition("=")
        if name in names:
            return value if equals else following
    return ""


class Checkouts:
    """`git checkout TAG` belongs to the clone before it."""

    def __init__(self) -> None:
        self._repository = ""

    def read(self, words: Sequence[str]) -> list[Pin]:
        if "git" not in words:
            return []
        if "clone" in words:
            urls = (word for word in words if "://" in word or word.startswith("git@"))
            self._repository = next(urls, "")[:_LONGEST_WORD]
            tag = option(words, "--branch", "-b")
        elif "checkout" in words or "reset" in words:
            tag = next(filter(_REVISION.fullmatch, words), "").removeprefix("tags/")
        else:
            return []
        return references.in_tag(self._repository, tag) if self._repository else []
