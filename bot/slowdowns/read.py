"""Reading the files of one run. They come from a pull request, so nothing in them is trusted."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from bot.slowdowns.formats import documents, text
from bot.slowdowns.results import Results, finished, join
from bot.slowdowns.run import Options, Run
from bot.tabular.table import BadInput
from bot.text import NotText, decode, plain, without_escapes

MAX_FILES = 1_000
MAX_BYTES = 100_000_000  # of a whole run
MAX_TEXT_BYTES = 20_000_000  # of a run's files that are not JSON, which take longer to read
_JSON_BELOW = re.compile(r'^(\{\s*+"|\[\s*+\{\s*+")', re.M)
_JSON = re.compile(r'\s*+(\{\s*+("|\}|$)|\[\s*+([\[\]{"]|$))')  # but not a title or a time in brackets


def read_run(files: Iterable[tuple[str, bytes]], options: Options | None = None) -> Run:
    """Returns the results in these files, each given by name and content.

    Raises `BadInput` if any cannot be read.

    Names should be the same in every run, because they tell apart benchmarks that several files hold.
    """
    run = finished(join(_parts(files, options or Options())))
    if not run.names():
        unread = "".join(f"; cannot read line {line.number} of {line.file}" for line in run.unread_lines[:1])
        raise BadInput(f"no benchmark results found{unread}")
    return run


def _parts(files: Iterable[tuple[str, bytes]], options: Options) -> Iterator[Results]:
    size = 0
    text_size = 0
    descriptions: dict[str, Any] = {}
    asv_results = []  # read last, when their units are known
    for count, (name, data) in enumerate(files, 1):
        if count > MAX_FILES:
            raise BadInput(f"more than {MAX_FILES:,} files in one run")
        with _about(name):
            size += len(data)
            if size > MAX_BYTES:
                raise BadInput(f"more than {MAX_BYTES // 1_000_000} MB in one run")
            content = decode(data)
            if len(data) <= MAX_TEXT_BYTES:  # a larger file can only be JSON
                content = without_escapes(content)
            document = _json_in(content)
            if document is None:
                text_size += len(data)
                if text_size > MAX_TEXT_BYTES:
                    raise BadInput(f"more than {MAX_TEXT_BYTES // 1_000_000} MB that is not JSON in one run")
                yield join(text.read(content, options), plain(name))
            elif documents.is_asv_description(document):
                descriptions |= document
            elif "result_columns" in document:
                asv_results.append((name, document))
            else:
                yield _document(name, document, {})
    for name, document in asv_results:
        with _about(name):
            yield _document(name, document, descriptions)


@contextmanager
def _about(name: str) -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        raise BadInput(f"{plain(name)}: ", error) from None
    except NotText as error:
        raise BadInput(f"{plain(name)}: {error}") from None


def _json_in(content: str) -> Any:
    """Returns the document that a text is, or that it ends with below a title. None if there is none."""
    if _JSON.match(content):
        return documents.parse(content)
    if found := _JSON_BELOW.search(content, 0, 10_000):
        with suppress(BadInput):
            return documents.parse(content[found.start() :].rstrip("`\n"))
    return None


def _document(name: str, document: Any, asv_descriptions: dict[str, Any]) -> Results:
    results = Results(plain(name))
    documents.read(document, results, asv_descriptions)
    return results
