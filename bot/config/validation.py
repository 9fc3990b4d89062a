"""Checking a document's values against the models, and wording what the models refuse."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any, TypeVar, get_args, get_origin

from pydantic import SecretStr, ValidationError

from bot.config.document import Document, Key
from bot.config.problems import nearest
from bot.settings.schema import Repository, Section

S = TypeVar("S", bound=Section)

_EXPECTED = {
    "missing": "this is required; add it",
    "bool": "write true or false",
    "int": "write a whole number",
    "float": "write a number, such as 1e-4",
    "string": "write one value, not a list or section; put text with brackets or `: ` in single quotes",
    "path": "write one path",
    "tuple": "write a list, such as [first, second], or one `- entry` a line",
    "dict": "write a section: indented `key: value` lines below this key",
    "model": "write a section: indented `key: value` lines below this key",
}


def tidy(document: Document, key: Key, model: type[Section], data: Any, filled: Collection[str] = ()) -> Any:
    """Returns `data` without empty values, and without unknown keys, which are reported.

    The loader itself supplies the keys in `filled`, so a file may not.
    """
    if not isinstance(data, dict):
        return data
    fields = {name: field for name, field in model.model_fields.items() if name not in filled}
    result: dict[str, Any] = {}
    for name, value in data.items():
        if name not in fields:
            report_unknown(document, (*key, name), fields)
            continue
        kinds = list(_kinds(fields[name].annotation))
        section = next((kind for kind in kinds if isinstance(kind, type) and issubclass(kind, Section)), None)
        if value is None and SecretStr in kinds:
            result[name] = ""  # refused: an empty password must not pass for no password
        elif section and (section is kinds[0] or (type(None) in kinds and isinstance(value, dict))):
            result[name] = tidy(document, (*key, name), section, value or {})
        elif section and get_origin(kinds[0]) is tuple and isinstance(value, list):
            result[name] = [tidy(document, (*key, name, at), section, item) for at, item in enumerate(value)]
        elif value is not None:
            result[name] = value
    return result


def _kinds(annotation: Any) -> Iterator[Any]:
    yield annotation
    for argument in get_args(annotation):
        yield from _kinds(argument)


def report_unknown(document: Document, key: Key, known: Collection[str]) -> None:
    if meant := nearest(str(key[-1]), known):
        document.add(key, f"unknown key; did you mean `{meant}`?")
        document.mistyped.add((*key[:-1], meant))
    else:
        document.add(key, f"unknown key; check its indentation, or use one of {', '.join(known)}")


def validate(document: Document, key: Key, model: type[S], data: Any) -> S | None:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        for detail in error.errors(include_input=False):
            at = (*key, *(step for step in detail["loc"] if step != "[key]"))
            if model is Repository and at == (*key, "name"):  # in the file, the name is the key itself
                at = key
            if detail["type"] == "missing" and at in document.mistyped:
                continue
            if not (at and isinstance(at[-1], int) and document.is_explained(at[:-1])):
                document.report(at, _wording(detail))
        return None


def _wording(detail: Mapping[str, Any]) -> str:
    kind = detail["type"]
    context = detail.get("ctx", {})
    if kind == "value_error":
        return str(context["error"])
    if kind == "literal_error":
        return f"write {context['expected']}"
    if kind.startswith("greater_than"):
        return f"this is too small; write {context['ge'] if 'ge' in context else context['gt'] + 1} or more"
    return _EXPECTED.get(kind.partition("_")[0], str(detail["msg"]))
