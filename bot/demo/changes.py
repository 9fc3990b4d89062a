"""The playground's jobs and tests, and the kinds of change that a visitor can push."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from bot.demo.numbers import BENCHMARKS
from bot.demo.stage import Options


class Job(NamedTuple):
    seconds: float  # long enough to watch, and to cancel the slowest
    tests: int
    options: Options


class Failure(NamedTuple):
    """A test that fails in one job."""

    job: str
    test: str
    error: str

    @property
    def line(self) -> str:
        return f"FAILED {self.test} - {self.error}\n"


JOBS = {
    "sanity": Job(2, 12, {}),
    "centos-cpu": Job(5, 148, BENCHMARKS),
    "unix-cpu": Job(6, 212, {}),
    "unix-gpu": Job(12, 96, {}),
}
BASE_FILES = {"requirements.txt": "numpy==1.26.4\n", "src/conv.cc": "// pads every side\n"}
BAD_PADDING = Failure("unix-cpu", "test_conv.py::test_padding", "AssertionError: shapes (2, 3) != (2, 4)")
FLAKE = Failure("unix-gpu", "test_random.py::test_dropout", "AssertionError: mean 0.53 is not close to 0.5")
# Every build of a master that has this file fails, and so does every build that merges it.
BREAKING_FILE = "src/fast_pool.cc"
BREAKAGE = Failure("unix-cpu", "test_pool.py::test_max", f"IndexError: {BREAKING_FILE}:41: out of range")


@dataclass(frozen=True)
class Change:
    """A commit, and what it does to its builds."""

    message: str
    files: Mapping[str, str] = field(default_factory=dict)  # the others go back to `BASE_FILES`
    fails: Failure | None = None  # in every build
    flakes: Failure | None = None  # in the first build only
    hangs: str = ""  # a job
    slows: Mapping[str, float] = field(default_factory=dict)  # benchmarks, each by a factor
    label: str = ""  # of the button that pushes it
    expect: str = ""  # what the visitor should look out for


OPENING = Change("Pad convolutions", {"src/conv.cc": "// pads each side\n"})
CHANGES = {
    "good": Change(
        "Pad convolutions evenly",
        {"src/conv.cc": "// pads every side evenly\n"},
        label="A good change",
        expect="It undoes the others, and every check passes.",
    ),
    "failing": Change(
        "Skip the padding of the last column",
        {"src/conv.cc": "// pads three sides\n"},
        fails=BAD_PADDING,
        label="A failing test",
        expect="The bot names the test and quotes the log.",
    ),
    "flaky": Change(
        "Explain the padding in a comment",
        {"src/conv.cc": "// pads every side, so that the shape stays\n"},
        flakes=FLAKE,
        label="A flaky test",
        expect="The bot knows that it is chance. A re-run passes.",
    ),
    "hanging": Change(
        "Wait for the kernel without a time-out",
        {"src/conv.cc": "// waits for ever\n"},
        hangs="unix-gpu",
        label="A hanging build",
        expect="The bot stops it and runs it once more.",
    ),
    "slower": Change(
        "Copy the input before each convolution",
        {"src/conv.cc": "// pads a copy\n"},
        slows={"conv2d": 1.6},
        label="A slower kernel",
        expect="A second run confirms it, and a check fails.",
    ),
    "downgrading": Change(
        "Pin an older numpy",
        {"requirements.txt": "numpy==1.21.0\n"},
        label="A downgrade",
        expect="A check fails until a committer allows it.",
    ),
}
