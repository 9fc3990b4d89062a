"""What merging would do to each submodule."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.dependencies import direction, gitmodules
from bot.dependencies.fetching import Outage, Unavailable
from bot.dependencies.gitmodules import Module
from bot.dependencies.history import Commit, Distance
from bot.dependencies.project import Project, unreadable
from bot.dependencies.readers.documents import Unreadable
from bot.dependencies.report import Finding
from bot.dependencies.source import ChangedFile, Side
from bot.dependencies.upstreams import Upstreams

_COMMIT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_SIDES: tuple[Side, ...] = ("merge_base", "base", "head")
_MOST_MODULES = 2000


class SubmoduleCheck:
    def __init__(self, project: Project, files: Sequence[ChangedFile], upstreams: Upstreams) -> None:
        self._project = project
        self._files = {file.path: file for file in files}
        self._upstreams = upstreams
        self._problem = ""
        self._modules = {side: self._read_modules(side) for side in _SIDES}
        self.touched: set[str] = set()

    def _read_modules(self, side: Side) -> dict[str, Module]:
        if side == "head" and gitmodules.PATH not in self._files:
            side = "merge_base"
        try:
            content = self._project.read(side, gitmodules.PATH)
            modules = gitmodules.parse(content, self._project.url) if content else {}
            if len(modules) > _MOST_MODULES:
                raise Unreadable(f"it lists more than {_MOST_MODULES} submodules")
        except Unreadable as error:
            self._problem = str(error)
            return {}
        return modules

    def findings(self) -> Iterator[Finding]:
        if self._problem:
            yield unreadable(self._files.get(gitmodules.PATH, ChangedFile(gitmodules.PATH)), self._problem)
        for path in self._candidates():
            if not self._project.ignores_path(path) and self._pointer("head", path):
                yield from self._check(self._modules["head"].get(path, Module(path, path)))

    def _candidates(self) -> list[str]:
        before = self._modules["merge_base"]
        after = self._modules["head"]
        hinted = {file.path for file in self._files.values() if file.maybe_submodule or file.path in after}
        edited = {path for path in before | after if before.get(path) != after.get(path)}
        return sorted(hinted | edited)

    def _pointer(self, side: Side, path: str) -> str:
        pointer = self._project.pointer(side, path) or ""
        return pointer if _COMMIT_ID.fullmatch(pointer) else ""

    def _counterpart(self, module: Module, own_side: Side, side: Side, old_path: str | None) -> Module | None:
        """Returns the same submodule at another commit: at the same path, or else renamed."""
        there = self._modules[side]
        gone = [other for other in there.values() if other.path not in self._modules[own_side]]
        same_name = [other.path for other in gone if other.name == module.name]
        same_upstream = [other.path for other in gone if module.url and other.upstream == module.upstream]
        namesakes = [other.path for other in gone if module.url and other.repository == module.repository]
        for path in (module.path, old_path, *same_name, *same_upstream, *namesakes):
            if path and self._pointer(side, path):
                return there.get(path, Module(path, path))
        return None

    def _check(self, head: Module) -> Iterator[Finding]:
        changed = self._files.get(head.path)
        forked = self._counterpart(head, "head", "merge_base", changed.old_path if changed else None)
        base = self._counterpart(forked or head, "merge_base" if forked else "head", "base", None)
        self.touched |= {module.path for module in (head, forked, base) if module}
        if not base:
            return
        if any(map(self._project.ignores_name, (base.name, base.path, base.path.rpartition("/")[2]))):
            return
        old = self._pointer("base", base.path)
        new = self._pointer("head", head.path)
        at_fork = self._pointer("merge_base", forked.path) if forked else ""
        move = Finding(head.path, head.path, old, new, "unknown", "submodule", "", old_url=base.url)
        move = replace(move, old_file=base.path if base.path != head.path else "")
        redirected = head.upstream not in (base.upstream, (forked or base).upstream)
        if redirected and base.url and (head.url or not self._problem):
            evidence = f".gitmodules names {'another' if head.url else 'no'} repository for it"
            change = replace(move, name=head.name, new_url=head.url, written_url=base.written_url)
            yield replace(change, verdict="source-changed", evidence=evidence)
        if new not in (old, at_fork):
            also = head.url if redirected and self._may_contact(head) else None
            if finding := self._judge(replace(move, base_moved=old != at_fork), also):
                suspect = finding.verdict == "downgrade" or finding.problem == "not-found"
                returns = suspect and new in self._project.source.earlier_pointers(base.path)
                yield replace(finding, returns_to_earlier=returns)

    def _may_contact(self, module: Module) -> bool:
        named = any(module.upstream == other.upstream for other in self._modules["base"].values())
        return named or self._upstreams.is_allowed(module.url)

    def _judge(self, move: Finding, other_url: str | None) -> Finding | None:
        """Asks the base branch's upstream, and the new one only for what that cannot answer."""
        found: dict[str, Commit] = {}
        distance: Distance | None = None
        failures: list[Unavailable] = []
        for url in filter(None, (move.old_url, other_url)):
            try:
                with self._upstreams.open(url, (move.old, move.new)) as history:
                    here = {each: commit for each in (move.old, move.new) if (commit := history.commit(each))}
                    distance = history.distance(move.old, move.new) if len(here) == 2 else None
            except Unavailable as failure:
                failures.append(failure)
                continue
            found |= here
            if distance:
                break
        if len(found) == 2:
            return direction.judge(move, found[move.old], found[move.new], distance)
        if outages := [failure for failure in failures if isinstance(failure, Outage)]:
            return replace(move, problem="outage", evidence=str(outages[0]))
        missing = " or ".join(each[:10] for each in (move.old, move.new) if each not in found)
        evidence = f"the upstream has no commit {missing}" if move.old_url else "the base names no URL for it"
        return replace(move, problem="not-found", evidence=str(failures[0]) if failures else evidence)
