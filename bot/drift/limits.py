"""How far an output may move, and how large it may be."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase

# On the scaled error. A type that is not here is compared exactly.
BY_TYPE = {
    "bfloat16": 3e-2,
    "float16": 2e-2,
    "float32": 3e-5,
    "float64": 1e-12,
    "complex64": 3e-5,
    "complex128": 1e-12,
}
LARGEST_ERROR = 1e300  # stands for any greater one, since JSON has no infinity

# Of one side of a comparison.
MAX_FILES = 10_000
MAX_ARRAYS = 50_000
MAX_BYTES = 16 * 2**30  # unpacked
MAX_TEXT_TOTAL = 256 * 2**20
# Of one file.
MAX_INFLATED_BYTES = 2 * 2**30
MAX_INDEX_BYTES = 16 * 2**20  # a zip directory or a safetensors header
MAX_TEXT_BYTES = 64 * 2**20
MAX_TEXT_VALUES = 4_000_000
MAX_NAME_LENGTH = 500


def full_name(file: str, array: str) -> str:
    """Names an array in its file, such as `out/model.npz:logits`."""
    return ":".join(part for part in (file, array) if part)


@dataclass(frozen=True)
class Limits:
    """Exceptions by name. A name is a glob for a file, an array in any file, or `file:array`."""

    by_name: dict[str, float] = field(default_factory=dict)
    ignore: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name, limit in self.by_name.items():
            if not 0 <= limit <= LARGEST_ERROR:
                raise ValueError(f"the limit for {name} must be a finite number, 0 or more")

    def ignores(self, file: str, array: str = "") -> bool:
        return any(_matches(pattern, file, array) for pattern in self.ignore)

    def limit(self, file: str, array: str, default: float) -> float:
        """Returns the limit for the output's name, else for the longest matching glob, else the default.

        What is compared exactly needs its own name: a glob meant for logits must not excuse token ids.
        """
        for name in (full_name(file, array), array or _last_part(file)):
            if name in self.by_name:
                return self.by_name[name]
        matching = [pattern for pattern in self.by_name if _matches(pattern, file, array)]
        return self.by_name[max(matching, key=len)] if matching and default else default


def _last_part(file: str) -> str:
    return file.rpartition("/")[2]


def _matches(pattern: str, file: str, array: str) -> bool:
    short = _last_part(file)
    names = (full_name(file, array), full_name(short, array), file, short, array)
    return any(name == pattern or fnmatchcase(name, pattern) for name in names if name)
