"""Two made-up months of a project: what is wrong when, and what each build therefore prints."""

import random
from dataclasses import dataclass, field

from bot.sandbox.jenkins import Case, Step

HOUR = 3600
DAY = 86400
WORKING_DAYS = 22  # of a month
AGENTS = ("agent-1", "agent-2", "agent-3")
# The first publishes a JUnit report and runs to its end. The second has none, and stops at a failure.
REPORTING, SILENT = JOBS = ("unit", "gpu")
TESTS = {
    REPORTING: [f"tests.test_part{number // 10}.test_case{number}" for number in range(60)],
    SILENT: [f"tests/test_part{number // 10}.py::test_case{number}" for number in range(100, 500)],
}
# The chance of each flaky test to fail in a build.
_RATES = (0.1, 0.04, 0.02, 0.01, 0.007, 0.005)
FLAKY = {job: dict(zip(TESTS[job][5::10], _RATES, strict=False)) for job in JOBS}
REGRESSIONS = 0.3  # of pull requests
IN_A_FLAKY_TEST = 0.1  # of the regressions that break a test
LIKE_A_FLAKE = 1 / 3  # of the same: its error reads like a flake's
INTERMITTENT = 0.1  # of the same: it fails every other build
LOST_DOWNLOADS = 0.005  # of builds

_TOLERANCE = "AssertionError: error 1.{0} exceeds the tolerance"
_OTHER_ERRORS = ("NameError: name 'axis' is not defined", "AssertionError: shapes ({0},) and (3,) differ")
_NOISE = "+ ./ci/run\nerror: optional cache is not mounted\nrunning {0} checks in /build/{0}\n"
_CLEANUP = "collecting reports\nwarning: failed to remove /tmp/scratch{0}\n"
_DOWNLOAD = "curl: (6) Could not resolve host: files.example.org\n"
_NOUNS = ("tensor", "stride", "kernel", "buffer", "graph", "shard", "layout", "cursor", "lattice", "handle")


@dataclass(frozen=True)
class Fault:
    """What goes wrong in a build. In its text, `{0}` is a number that differs from build to build."""

    text: str  # a test's error, or else lines of the log
    test: str = ""
    chance: float = 1


@dataclass(frozen=True)
class Trouble:
    day: int  # it begins in office hours, on this working day of each month
    hours: float
    text: str
    test: int | None = None  # which of each job's tests it breaks
    agent: str = ""

    def fault(self, job: str) -> Fault:
        return Fault(self.text, "" if self.test is None else TESTS[job][self.test])


# Several of these are in words that no rule knows. One breaks a flaky test, with the flakes' own error.
BROKEN_MASTERS = (
    Trouble(3, 5, _OTHER_ERRORS[0], test=17),
    Trouble(10, 26, "src/pool.cc:88:7: error: 'resize_hint' was not declared in this scope\n"),
    Trouble(12, 6, _TOLERANCE, test=15),
    Trouble(17, 6, "!! schema drift: table ledger lacks column owner (pass {0})\n"),
)
BAD_AGENTS = (
    Trouble(6, 48, "RuntimeError: the device returned garbage", test=2, agent="agent-2"),
    Trouble(14, 48, "scratch volume went read-only at block {0}, giving up\n", agent="agent-3"),
)
OUTAGE = Trouble(20, 3, "licence broker declined seat {0} for the toolchain\n")


@dataclass(frozen=True)
class Run:
    """How a build goes."""

    whose: str  # the failure is; empty for a pass
    step: Step
    errors: dict[str, str]  # of its failed tests
    report: list[Case] | None
    fatal: tuple[str, ...]  # the texts of the faults that ended it before its tests


@dataclass
class Truth:
    seed: int
    start: float
    at_any_hour: bool = False  # troubles begin at any time of the working day, not in its second hour
    repairs: set[str] = field(default_factory=set)  # the heads that pass on a broken master
    regressions: dict[str, Fault] = field(default_factory=dict)  # by head
    broken: dict[str, Trouble] = field(default_factory=dict)  # by commit of master

    def working_day(self, day: int) -> float:
        return self.start + (day // 5 * 7 + day % 5) * DAY

    def beginnings(self, trouble: Trouble) -> list[float]:
        days = [month * WORKING_DAYS + trouble.day for month in (0, 1)]
        if not self.at_any_hour:
            return [self.working_day(day) + HOUR for day in days]
        return [self.working_day(day) + hash((self.seed, day)) % 16 * HOUR / 2 for day in days]

    def is_on(self, trouble: Trouble, now: float) -> bool:
        return any(0 <= now - begin < trouble.hours * HOUR for begin in self.beginnings(trouble))

    def add_commit(self, commit: str, now: float) -> None:
        """Notes whether a new commit of master is broken."""
        for trouble in BROKEN_MASTERS:
            if self.is_on(trouble, now):
                self.broken[commit] = trouble

    def merged_file(self, commit: str) -> str:
        """Returns the file that a commit of master changes, drawn like a pull request's."""
        chance = random.Random(f"{self.seed} {commit}")
        return self.change(chance, chance.choice(JOBS))[1]

    def change(self, chance: random.Random, job: str) -> tuple[Fault | None, str]:
        """Returns a pull request's regression, if it has one, and the file that it changes."""
        first, second = chance.sample(_NOUNS, 2)
        sound_tests = [test for test in TESTS[job] if test not in FLAKY[job]]
        test = chance.choice(list(FLAKY[job]) if chance.random() < IN_A_FLAKY_TEST else sound_tests)
        module = test.replace("/", ".").split(".")[1]
        file = f"tests/{module}.py" if chance.random() < 0.3 else f"src/{first}.cc"
        if chance.random() >= REGRESSIONS:
            return None, file
        kind = chance.random()
        if kind < 0.55:
            error = _TOLERANCE if chance.random() < LIKE_A_FLAKE else chance.choice(_OTHER_ERRORS)
            return Fault(error, test, 0.5 if chance.random() < INTERMITTENT else 1), file
        if kind < 0.8:
            return Fault(
                f"src/{first}.cc:12:3: error: '{second}_size' was not declared in this scope\n"
            ), file
        return Fault(f"!! the {first} disagrees with its {second} (pass {{0}})\n"), file

    def run(self, name: str, job: str, head: str, base: str, agents: list[str], now: float) -> Run:
        """Returns how a build goes. A build of the same name meets the same luck."""
        chance = random.Random(f"{self.seed} {name}")
        agent = chance.choice(agents)
        number = chance.randrange(10_000)
        faults = self._faults(chance, job, head, base, agent, now)
        fatal = [(whose, fault) for whose, fault in faults if not fault.test]
        if fatal:
            faults = fatal
        elif job == SILENT:
            faults = sorted(faults, key=lambda each: TESTS[job].index(each[1].test))[:1]
        whose = faults[0][0] if faults else ""
        errors = {fault.test: fault.text.format(number) for _, fault in reversed(faults) if fault.test}
        log = _NOISE + "".join(fault.text for _, fault in fatal)
        result = "FAILURE" if whose else "SUCCESS"
        report = None
        if job == SILENT:
            log += "".join(f"FAILED {test} - {error}\n" for test, error in errors.items())
        elif not fatal:
            result = "UNSTABLE" if whose else "SUCCESS"
            report = [_case(test, errors.get(test)) for test in TESTS[job]]
        log += "" if whose == "lost download" else _CLEANUP
        texts = tuple(fault.text for _, fault in fatal)
        return Run(whose, Step(log.format(number), result, agent), errors, report, texts)

    def _faults(
        self, chance: random.Random, job: str, head: str, base: str, agent: str, now: float
    ) -> list[tuple[str, Fault]]:
        """Returns all that goes wrong in a build, each with whose fault it is, the gravest first."""
        flakes = [Fault(_TOLERANCE, test) for test, rate in FLAKY[job].items() if chance.random() < rate]
        if self.is_on(OUTAGE, now):
            return [("outage", OUTAGE.fault(job))]
        for trouble in BAD_AGENTS:
            if trouble.agent == agent and self.is_on(trouble, now):
                return [("bad agent", trouble.fault(job))]
        if chance.random() < LOST_DOWNLOADS:
            return [("lost download", Fault(_DOWNLOAD))]
        faults = []
        if (regression := self.regressions.get(head)) and chance.random() < regression.chance:
            faults.append(("regression", regression))
        if base in self.broken and head not in self.repairs:
            faults.append(("broken master", self.broken[base].fault(job)))
        return faults + [("flaky test", flake) for flake in flakes]


def _case(test: str, error: str | None) -> Case:
    module, _, name = test.rpartition(".")
    return Case(module, name, "FAILED" if error else "PASSED", error)
