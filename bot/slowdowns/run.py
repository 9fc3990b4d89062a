"""The results of one build, and the choices that a user can make about them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, TypeVar

from bot.slowdowns.names import matches

Better = Literal["lower", "higher"]
T = TypeVar("T")

HISTORY = 30  # how many of the base's runs count
LEAST_HISTORY = 10
RECENT = 10  # the latest of them, which say what is usual now


@dataclass(frozen=True)
class UnreadLine:
    """A line that looks like a result of its format, but cannot be read."""

    number: int
    text: str
    file: str = ""


@dataclass(frozen=True)
class Run:
    """Finite values by benchmark name. The other mappings hold only the exceptions, to keep it small."""

    values: dict[str, float] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)  # all but seconds
    better: dict[str, Better] = field(default_factory=dict)  # where the file says more than the unit does
    versions: dict[str, str] = field(default_factory=dict)  # results of other versions do not compare
    failed: dict[str, str] = field(default_factory=dict)  # with the tool's message
    skipped: dict[str, str] = field(default_factory=dict)
    ignored: list[str] = field(default_factory=list)  # not run, and may be tests rather than benchmarks
    before: dict[str, float] = field(default_factory=dict)  # from a table with both sides
    unread_columns: tuple[str, ...] = ()  # numbers of unknown meaning
    unread_lines: list[UnreadLine] = field(default_factory=list)
    # The names that each file or table holds, before any gains its place. Release 1.1 stored none.
    places: dict[str, list[str]] = field(default_factory=dict)

    def unit(self, name: str) -> str:
        return self.units.get(name, "s")

    def names(self) -> set[str]:
        return {*self.values, *self.failed, *self.skipped}

    def renamed(self, new_names: Mapping[str, str]) -> "Run":
        """Returns this run with some of its benchmarks under other names."""
        if not new_names:
            return self

        def moved(mapping: dict[str, T]) -> dict[str, T]:
            return {new_names.get(name, name): value for name, value in mapping.items()}

        return replace(
            self,
            values=moved(self.values),
            units=moved(self.units),
            better=moved(self.better),
            versions=moved(self.versions),
            failed=moved(self.failed),
            skipped=moved(self.skipped),
            before=moved(self.before),
        )


@dataclass(frozen=True)
class Options:
    """The first three hold benchmark names, in which `*` and `?` are wildcards. The rest concern tables."""

    lower_is_better: tuple[str, ...] = ()
    higher_is_better: tuple[str, ...] = ()  # wins where both match
    ignore: tuple[str, ...] = ()
    key: tuple[str, ...] = ()  # the columns that name a row
    value: tuple[str, ...] = ()  # the columns that hold results
    before: str = ""  # with `after`: two columns to compare with each other
    after: str = ""
    unit: str = ""  # of columns that state none

    def __post_init__(self) -> None:
        if bool(self.before) != bool(self.after) or (self.after and self.value):
            raise ValueError("`before` and `after` go together, in place of `value`")


def direction(name: str, run: Run, options: Options) -> Better | None:
    """Returns which way is better: as configured, else as the file says, else as the unit implies."""
    if matches(name, options.higher_is_better, run.values):
        return "higher"
    if matches(name, options.lower_is_better, run.values):
        return "lower"
    return run.better.get(name) or unit_direction(run.unit(name))


def unit_direction(unit: str) -> Better | None:
    """Returns which way is better for this unit, if it implies that.

    A size alone implies nothing: free memory and used memory have the same unit.
    """
    if unit.endswith("/s"):
        return "higher"
    return "lower" if unit in ("s", "cycles", "instructions") or unit.endswith(("/op", "/iter")) else None
