"""What merging would do to the version pins in each changed file."""

import posixpath
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice

from bot.dependencies import formats, moves, renames, repairs, transfers
from bot.dependencies.bindings import Bindings, depends_on_bindings, rejudged
from bot.dependencies.formats import Reader
from bot.dependencies.moves import Move
from bot.dependencies.pins import Pin
from bot.dependencies.project import Project, unreadable
from bot.dependencies.readers import deployment, variables
from bot.dependencies.readers.documents import Unreadable, searchable_text
from bot.dependencies.report import Finding
from bot.dependencies.source import ChangedFile, Side
from bot.settings.globs import matches_loosely
from bot.settings.schema import DependencySettings
from bot.text import plain

_MOST_MOVES = 5000  # in one file
_MOST_FINDINGS = 20_000  # in one check
_MOST_SECONDS = 60  # of this thread's processor time, which neither a busy machine nor a slow source uses up
_MOST_RESTORED = 20
_ANY_YAML = {deployment.read_environment, deployment.read_manifests}  # only their folders differ
_SPENT = "the manifests before it took all that one check may spend"


def reader_for(path: str, settings: DependencySettings) -> Reader | None:
    patterns = [pattern for pattern in settings.patterns if matches_loosely(path, [pattern.files])]
    return formats.for_path(path, patterns)


def _is_alike(one: Reader, other: Reader) -> bool:
    if {one.function, other.function} == _ANY_YAML:
        return True
    return one.function == other.function and one.tool == other.tool


def _formats(file: ChangedFile, settings: DependencySettings) -> Iterator[tuple[ChangedFile, Reader]]:
    """Yields the file with its reader. A rename to another format is one file removed and another added."""
    reader = reader_for(file.path, settings)
    old_reader = reader_for(file.old_path, settings) if file.old_path else None
    if file.old_path and reader and old_reader and not _is_alike(old_reader, reader):
        yield ChangedFile(file.old_path, "removed"), old_reader
        yield replace(file, status="added", old_path=None), reader
    elif reader:
        yield file, reader


def check_manifests(project: Project, files: Sequence[ChangedFile]) -> Iterator[Finding]:
    manifests = _Manifests(project, list(renames.corrected(files)))
    readable: list[_Manifest] = []
    count = 0
    for manifest in manifests.all:
        try:
            if manifest.file.status != "removed" and (count > _MOST_FINDINGS or manifests.is_overdue()):
                raise Unreadable(_SPENT)
            findings = manifest.findings()
            readable.append(manifest)
        except Unreadable as error:
            findings = [unreadable(manifest.file, str(error))]
        count += len(findings)
        yield from findings
    yield from manifests.transferred(readable)


class _Manifests:
    """The changed files together, for what passes between them."""

    def __init__(self, project: Project, files: Sequence[ChangedFile]) -> None:
        self.project = project
        self.all = [_Manifest(self, *each) for file in files for each in _formats(file, project.settings)]
        self.renamed: set[str] = set()  # removed files that turn out to live on under another name
        self._deadline = time.thread_time() + _MOST_SECONDS
        self._bindings: dict[Side, Bindings] = {}

    def is_overdue(self) -> bool:
        return time.thread_time() > self._deadline

    def bindings(self, side: Side) -> Bindings:
        if side not in self._bindings:
            timely = (manifest for manifest in self.all if not self.is_overdue())
            self._bindings[side] = Bindings(pin for manifest in timely for pin in manifest.declared(side))
        return self._bindings[side]

    def transferred(self, manifests: Sequence["_Manifest"]) -> Iterator[Finding]:
        arrivals = [side for manifest in manifests if (side := manifest.arrivals()).pins]
        if not arrivals or len(manifests) < 2:
            return
        by_path = {manifest.file.path: manifest for manifest in manifests}
        departures = []
        for manifest in manifests:
            if self.is_overdue():
                yield unreadable(manifest.file, _SPENT)
                return
            departures.append(manifest.departures())
        for source, destination, move in islice(transfers.follow(departures, arrivals), _MOST_FINDINGS):
            yield from by_path[destination].received(move, source)


class _Manifest:
    def __init__(self, others: _Manifests, file: ChangedFile, reader: Reader) -> None:
        self.file = file
        self._others = others
        self._project = others.project
        self._reader = reader
        self._parsed: dict[bytes, list[Pin]] = {}
        self._judged: set[str] = set()  # the names that moved within the file
        self._repair: Finding | None = None  # the note, if the file was malformed before this change

    def _pins(self, side: Side, path: str) -> list[Pin] | None:
        content = self._project.read(side, path, self._reader.megabytes)
        if content is None:
            return None
        try:
            return self._parse(content)
        except Unreadable as error:
            if side == "head":
                raise
            pins = self._pins_for_malformed(side, path, content)
            if pins is None:
                raise Unreadable(f"before this change, {error}; no readable version was found") from error
            return pins

    def _parse(self, content: bytes) -> list[Pin]:
        if content not in self._parsed:
            self._parsed[content] = self._reader.pins(content, self._context)
        return self._parsed[content]

    def _pins_for_malformed(self, side: Side, path: str, malformed: bytes) -> list[Pin] | None:
        """Returns the pins that stand in for those of a malformed file on the base, and notes the repair."""
        for commit, content in self._project.earlier_versions(side, path, self._reader.megabytes):
            if self._others.is_overdue():
                raise Unreadable(_SPENT)
            with suppress(Unreadable):
                pins = self._parse(content)
                self._repair = repairs.note(self.file, f"it is compared with its version in {commit[:10]}")
                return pins
        repaired = self._project.read("head", self.file.path, self._reader.megabytes)
        if repaired and repairs.keeps_numbers(malformed, repaired):
            self._repair = repairs.note(self.file, "none of its numbers changes")
            return self._head
        return None

    @cached_property
    def _context(self) -> str:
        return "\n".join(searchable_text(content) for _, content in self._beside(self._reader.context))

    def _beside(self, names: Sequence[str]) -> Iterator[tuple[str, bytes]]:
        for name in names:
            path = posixpath.join(posixpath.dirname(self.file.path), name)
            with suppress(Unreadable):  # reported by itself, if this change is the cause
                if content := self._project.read("head", path):
                    yield path, content

    @cached_property
    def _head(self) -> list[Pin]:
        return [] if self.file.status == "removed" else self._pins("head", self.file.path) or []

    @cached_property
    def _forked(self) -> list[Pin]:
        return self._pins("merge_base", self._old_path) or []

    @cached_property
    def _base(self) -> list[Pin]:
        base = self._pins("base", self._old_path)
        if base is None and self._old_path != self.file.path:
            base = self._pins("base", self.file.path)
        # Where the base has moved the file away, git carries the change after it.
        return self._forked if base is None else base

    @cached_property
    def _removed(self) -> list[str]:
        """Returns the files of the same format that this change removes."""
        alike = (each for each in self._others.all if _is_alike(each._reader, self._reader))
        return [each.file.path for each in alike if each.file.status == "removed"]

    def findings(self) -> list[Finding]:
        if not self._head:
            return []
        found = [self._resolved(move) for move in moves.merged(self._forked, self._base, self._head)]
        if len(found) > _MOST_MOVES:
            raise Unreadable(f"it changes more than {_MOST_MOVES} versions")
        counted = [move for move in found if move and self._counts(move.new)]
        self._judged = {move.new.key for move in counted}
        whole_file = self._only_downgrades(counted, self._old_path)
        displaced = bool(counted) and self._is_displaced()
        findings = dict.fromkeys(
            self._finding(move, self._old_path, displaced or self._is_transitive(move)) for move in counted
        )
        if self._repair:
            return [*(replace(finding, was_malformed=True) for finding in findings), self._repair]
        return [replace(finding, whole_file=whole_file) for finding in findings]

    def _resolved(self, move: Move) -> Move | None:
        if not depends_on_bindings(move):
            return move
        return rejudged(move, self._others.bindings("base"), self._others.bindings("head"))

    def declared(self, side: Side) -> list[Pin]:
        """Returns the pins of a sound file that is no lock file."""
        with suppress(Unreadable):
            if not self._reader.is_lock:
                return self._head if side == "head" else self._base
        return []

    def arrivals(self) -> transfers.Exchange:
        is_new = self.file.status == "added" and self._old_path == self.file.path
        pins = []
        if self._head and (is_new or not self._reader.is_lock):
            pins = transfers.only_in(transfers.only_in(self._head, self._forked), self._base)
        return self._side(pins, is_new)

    def departures(self) -> transfers.Exchange:
        """Returns the pins that have left this file, as the base has them now."""
        is_gone = self.file.status == "removed"
        pins = []
        if self.file.path not in self._others.renamed and (is_gone or not self._reader.is_lock):
            with suppress(Unreadable):  # a file that pins nothing any more need not have been sound
                names = {pin.key for pin in transfers.only_in(self._forked, self._head)}
                pins = (
                    [pin for pin in self._base if pin.key in names and not pin.is_awaiting] if names else []
                )
        return self._side(pins, is_gone)

    def _side(self, pins: Sequence[Pin], whole_file: bool) -> transfers.Exchange:
        unjudged = [pin for pin in pins if pin.key not in self._judged]
        return transfers.Exchange(self.file.path, unjudged, whole_file, self._reader.is_lock)

    def received(self, move: Move, source: str) -> Iterator[Finding]:
        """Yields the finding for a pin that came here from another file."""
        if self._counts(move.new):
            finding = self._finding(move, source, self._is_transitive(move))
            yield replace(finding, evidence=f"{finding.evidence}, which {plain(source)} had")

    def _only_downgrades(self, found: Sequence[Move], old_path: str) -> bool:
        """Whether the file could be restored without losing any other change."""
        labels = {move.labels for move in found if move.verdict == "downgrade"}
        if not 0 < len(labels) <= _MOST_RESTORED or any(move.verdict != "downgrade" for move in found):
            return False
        before = self._project.read("merge_base", old_path, self._reader.megabytes) or b""
        after = self._project.read("head", self.file.path, self._reader.megabytes) or b""
        old_lines = searchable_text(before).split("\n")
        new_lines = searchable_text(after).split("\n")
        return len(old_lines) == len(new_lines) and all(
            old_line == new_line or any(new_line.replace(new, old, 1) == old_line for old, new in labels)
            for old_line, new_line in zip(old_lines, new_lines, strict=True)
        )

    @cached_property
    def _old_path(self) -> str:
        """Returns the path that the file had before the change.

        Git sees no rename in a short file whose versions changed; the same dependencies give it away.
        """
        if self.file.old_path:
            return self.file.old_path
        if self.file.status == "added" and self._head and len(self._removed) == 1:
            with suppress(Unreadable):
                former = self._pins("merge_base", self._removed[0]) or []
                if {pin.key for pin in former} == {pin.key for pin in self._head}:
                    self._others.renamed.add(self._removed[0])
                    return self._removed[0]
        return self.file.path

    def _is_displaced(self) -> bool:
        """Whether another package's lock file was moved here unchanged.

        The manifest beside it is still judged.
        """
        if not self._reader.manifests or self.file.status != "modified" or len(self._removed) != 1:
            return False
        former = self._project.read("merge_base", self._removed[0], self._reader.megabytes)
        return former == self._project.read("head", self.file.path, self._reader.megabytes)

    def _counts(self, pin: Pin) -> bool:
        own = pin.guessed and any(variables.is_named_after(pin.name, name) for name in self._project.names)
        return not own and not self._project.ignores_name(pin.name)

    @cached_property
    def _direct(self) -> set[str]:
        """Returns what the manifest beside a lock file asks for by name."""
        names: set[str] = set()
        for path, content in self._beside(self._reader.manifests):
            with suppress(Unreadable):
                names.update(pin.key for pin in (formats.for_path(path) or Reader()).pins(content))
        return names

    @cached_property
    def _copies(self) -> Counter[str]:
        return Counter(pin.key for pin in self._head)

    def _is_transitive(self, move: Move) -> bool:
        new = move.new
        # Were it the project's own copy that changed its major version, the manifest would say so.
        strangers = self._reader.manifests and self._copies[new.key] > 1 and move.old.scope != new.scope
        return bool(strangers) or new.nested or (new.transitive and new.key not in self._direct)

    def _finding(self, move: Move, old_path: str, transitive: bool) -> Finding:
        old, new = move.labels
        finding = Finding(
            file=self.file.path,
            name=move.new.name,
            old=old,
            new=new,
            verdict=move.verdict,
            kind="pin",
            evidence=move.evidence,
            transitive=transitive,
            base_moved=move.base_moved,
            old_file=old_path if old_path != self.file.path else "",
        )
        return replace(finding, problem="unordered") if move.verdict == "unknown" else finding
