"""The output of `go test -bench`."""

import re
from dataclasses import dataclass, field

from bot.slowdowns.names import full_name
from bot.slowdowns.results import Results
from bot.slowdowns.run import Better
from bot.tabular.table import BadInput

_NUMBER = r"(?:[-+]?\d++(?:\.\d++)?(?:[eE][-+]?\d++)?|NaN|[-+]Inf)"
_MAX_RESULTS = 500_000
_MAX_SETTINGS = 20
_MAX_PARTS = 10_000
_NAME = re.compile(r"Benchmark(?![a-z])\S*+")
_FIGURES = re.compile(rf"\s*+\d++((?:\s++{_NUMBER}\s++[^\s\d]\S*+)++)")
_OUTCOME = re.compile(r"--- (FAIL|SKIP): (Benchmark\S*)")
_SETTING = re.compile(r"([a-z][a-z0-9_-]*+):\s++(.+)")
_MEASUREMENT = re.compile(
    r"\d++\.\d++(?: ?[^\d.].*)?|\d++ ?[nµum]?s"
)  # which a benchmark may log as `key: value`
_UNIT = re.compile(r"Unit (\S+) .*\bbetter=(lower|higher)")
_PACKAGE_FAILURE = r"FAIL\t\S++(?:\t[\d.]++s| \[)"
MARK = re.compile(
    rf"Benchmark(?![a-z\s])\S*+{_FIGURES.pattern}$|{_PACKAGE_FAILURE}|goos: |--- (?:FAIL|SKIP): Benchmark"
)


def read(lines: list[str]) -> list[Results]:
    """Returns the results under each set of `key: value` lines, labelled by the settings that differ."""
    reader = _Reader()
    for number, line in enumerate(lines, 1):
        reader.take(number, line)
    reader.report_unfinished()
    everywhere = frozenset.intersection(*reader.parts) if reader.parts else frozenset()
    for settings, part in reader.parts.items():
        part.label = ", ".join(sorted(settings - everywhere)) or "the first part"
    return list(reader.parts.values()) or [Results()]


@dataclass
class _Reader:
    parts: dict[frozenset[str], Results] = field(default_factory=dict)
    settings: dict[str, str] = field(default_factory=dict)
    directions: dict[str, Better] = field(default_factory=dict)
    package: str = ""
    running: str = ""  # a benchmark's own output may come between its name and its figures
    unfinished: tuple[int, str] | None = None  # a line with a name and more, whose figures may yet follow
    failure_shown: bool = False  # in this package
    count: int = 0

    def take(self, number: int, line: str) -> None:
        if named := _NAME.match(line):
            self.report_unfinished()
            self.unfinished = (number, line) if named[0] not in (line, "Benchmark") else None
            self.running = named[0]
            line = line[named.end() :]
        if self.running and (figures := _FIGURES.fullmatch(line)):
            self._add(figures[1].split())
            self.running = ""
        elif outcome := _OUTCOME.search(line):
            if outcome[1] == "SKIP":
                self._part().skip(self._name(outcome[2]))
                self.running = ""
            else:
                self._fail(outcome[2], "")
        elif line.lstrip().startswith(("panic: ", "fatal error: ")):
            if self.running or not self.failure_shown:
                self._fail(self.running or "go test", line)
        elif line.startswith("FAIL\t"):
            if not self.failure_shown:  # such as a package that did not build
                self._part().fail(line.split()[1], line)
            self.failure_shown = False
        elif unit := _UNIT.match(line):
            self.directions[unit[1]] = "lower" if unit[2] == "lower" else "higher"
        elif not named and (setting := _SETTING.fullmatch(line)):
            self._set(setting[1], setting[2])
        elif " ns/op" in line and not self.running:
            self._part().cannot_read(number, line)

    def report_unfinished(self) -> None:
        if self.running and self.unfinished:
            self._part().cannot_read(*self.unfinished)

    def _add(self, cells: list[str]) -> None:
        self.count += len(cells) // 2
        if self.count > _MAX_RESULTS:
            raise BadInput(f"more than {_MAX_RESULTS:,} results")
        part = self._part()
        for value, unit in zip(cells[::2], cells[1::2], strict=True):
            metric = "" if unit in ("ns/op", "sec/op") else unit
            part.add(self._name(self.running, metric), float(value), unit, self.directions.get(unit))

    def _fail(self, name: str, message: str) -> None:
        self._part().fail(self._name(name), message)
        self.running = ""
        self.failure_shown = True

    def _set(self, key: str, value: str) -> None:
        if key == "pkg":
            self.package = value
        elif not (self.running or _MEASUREMENT.fullmatch(value)) and len(self.settings) < _MAX_SETTINGS:
            self.settings[key] = f"{key}={value}"

    def _name(self, name: str, metric: str = "") -> str:
        """Keeps the ending such as `-8`: one line cannot tell a number of CPUs from a parameter."""
        return full_name(name, {"pkg": self.package} if self.package else None, metric)

    def _part(self) -> Results:
        settings = frozenset(self.settings.values())
        if settings not in self.parts:
            if len(self.parts) == _MAX_PARTS:
                raise BadInput(f"more than {_MAX_PARTS:,} changes of `key: value` lines between results")
            self.parts[settings] = Results()
        return self.parts[settings]
