"""The values that are stored as JSON."""

from typing import Generic, TypeVar

from pydantic import TypeAdapter

from bot.model.checks import Basis
from bot.model.commands import Command
from bot.model.diagnosis import Diagnosis
from bot.model.memory import Memory
from bot.model.pulls import PullRequest
from bot.triage.result import Explanation

Value = TypeVar("Value")


class Codec(Generic[Value]):
    """Turns values of one type into JSON and back. Fields that have their default are left out."""

    def __init__(self, kind: type[Value]) -> None:
        self._adapter = TypeAdapter(kind)

    def dump(self, value: Value) -> str:
        return self._adapter.dump_json(value, exclude_defaults=True).decode()

    def load(self, text: str) -> Value:
        return self._adapter.validate_json(text)


MEMORY = Codec(Memory)
PULL = Codec(PullRequest)
COMMANDS = Codec(tuple[Command, ...])
DIAGNOSIS = Codec(Diagnosis)
BASIS = Codec(Basis)


def explanation_in(diagnosis: str) -> Explanation | None:
    """Returns the explanation in a build's stored diagnosis, or None if it has none yet."""
    return DIAGNOSIS.load(diagnosis).explanation if diagnosis else None
