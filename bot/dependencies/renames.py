"""Git pairs renamed files by likeness, which mixes up near twins such as py2.yml and py3.yml."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from posixpath import basename

from bot.dependencies.source import ChangedFile


def corrected(files: Sequence[ChangedFile]) -> Iterator[ChangedFile]:
    """Yields the same files, except that a name that merely changed its folder outweighs git's guess."""
    arrived = {basename(file.path) for file in files if file.old_path or file.status == "added"}
    departed = defaultdict(list)
    for file in files:
        if path := file.path if file.status == "removed" else file.old_path:
            departed[basename(path)].append(path)
    for file in files:
        name = basename(file.path)
        if not file.old_path or basename(file.old_path) == name or basename(file.old_path) not in arrived:
            yield file
        elif len(departed[name]) == 1:
            yield replace(file, old_path=departed[name][0])
        else:
            yield replace(file, old_path=None, status="added")
