"""The labels that show a pull request's state."""

from typing import Annotated, Literal, get_args

from pydantic import BeforeValidator, TypeAdapter, ValidationError

from bot.settings.values import Text

State = Literal[
    "work-in-progress",
    "awaiting-approval",
    "awaiting-testing",
    "awaiting-review",
    "awaiting-response",
    "awaiting-merge",
]
LONGEST_LABEL = 50


def _names(value: object) -> object:
    """Reads the labels from `true`, `false`, or new names for some states, with or without `pr-`."""
    names: dict[str, object] = {state: f"pr-{state}" for state in get_args(State)}
    if not isinstance(value, dict):
        try:
            return names if TypeAdapter(bool).validate_python(value) else {}
        except ValidationError:
            raise ValueError(
                "write true, false, or lines such as `pr-awaiting-review: needs review`"
            ) from None
    renamed = {str(key).strip().lower().removeprefix("pr-"): name for key, name in value.items()}
    if renamed.keys() - names.keys():
        raise ValueError(f"the labels that can be renamed are {', '.join(map(str, names.values()))}")
    names |= renamed
    spellings = {state: str(name).strip().lower() for state, name in names.items()}
    # A wait for approval is a kind of wait for the tests, so it need not have a label of its own.
    distinct = [name for state, name in spellings.items() if state != "awaiting-approval"]
    if len(set(distinct)) < len(distinct) or max(map(len, spellings.values())) > LONGEST_LABEL:
        raise ValueError(f"give each state a label of its own, of at most {LONGEST_LABEL} characters")
    if spellings["awaiting-approval"] in distinct:
        names["awaiting-approval"] = names["awaiting-testing"]
    return names


StateLabels = Annotated[dict[State, Text], BeforeValidator(_names)]
