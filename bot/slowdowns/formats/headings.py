"""What a column's heading says about the column, whatever else the table holds."""

import re
import unicodedata
from dataclasses import dataclass

from bot.slowdowns.run import Better
from bot.slowdowns.units import is_known, normalise

NO_CELL = re.compile(r"|[-–—?]+|n/?a", re.I)  # what stands where nothing applies
_UNIT = re.compile(r"[(\[](?P<enclosed>[^()\[\]]+)[)\]]|(?P<last>[^\s_,()\[\]]+)$")
_TIME_OVER_UNIT = re.compile(r"(time|latency|duration|elapsed)/([mnuμ]?s(?:ec)?)$", re.I)  # which is no rate


def words_in(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"[^\W_]+", text.lower()))


# Of several statistics of one quantity, the earliest here is read.
STATISTICS = ("median", "p50", "mean", "avg", "average", "", "min", "best", "p75", "p90", "p95", "p99", "max")
_RESULTS = words_in("value score result")
_LOWER = words_in(
    "time latency duration elapsed runtime cycles instructions allocs allocations allocated peak rss"
)
_HIGHER = words_in("throughput bandwidth accuracy ops")
_FAULTS = words_in("failures errors")  # fewer are better even as a rate
_SPREADS = words_in(
    "std stddev stdev sd dev deviation variance error err iqr mad cv ci range noise "
    "relative ratio ratiosd speedup change diff delta rank"
)
_COUNTS = words_in("iterations iters rounds samples runs")
_REPETITIONS = words_in("run rep repeat repetition trial iteration sample")
_DATES = words_in("date timestamp")
_REMARKS = words_in(
    "unit units status time commit sha build host machine note notes remark remarks comment message"
)
_NAMES = words_in(
    "name benchmark bench test case scenario workload op operator operation kernel function method model "
    "algorithm implementation impl library framework backend device variant mode type dtype precision"
)
_SIZES = words_in(
    "n m k size sizes batch batchsize bs threads thread workers processes gpus cores concurrency clients "
    "num input problem matrix array block seq sequence len length elements rows cols dim shape width height"
)


@dataclass(frozen=True)
class Heading:
    text: str
    words: frozenset[str]  # without the unit
    unit: str

    @classmethod
    def of(cls, text: str) -> "Heading":
        spelled = re.sub(r"[ _]per[ _]", "/", unicodedata.normalize("NFKC", text), flags=re.I)
        spelled = _TIME_OVER_UNIT.sub(r"\1 \2", spelled)
        label = spelled
        unit = ""
        for found in _UNIT.finditer(spelled):
            candidate = found["enclosed"] or found["last"]
            could_be_a_word = candidate.lower() == "min" or len(spelled) == 1
            if is_known(candidate) and (found["enclosed"] or not could_be_a_word):
                label = spelled[: found.start()] + spelled[found.end() :]
                unit = candidate
        return cls(text, words_in(label), unit)

    @property
    def better(self) -> Better | None:
        if self.words & _LOWER or words_in(self.text) & _FAULTS:
            return "lower"
        return "higher" if self.words & _HIGHER else None

    @property
    def statistic(self) -> str:
        return next((word for word in STATISTICS if word in self.words), "")

    @property
    def quantity(self) -> frozenset[str]:
        """Returns the words that say what is measured."""
        return self.words - {self.statistic}

    @property
    def without_statistic(self) -> str:
        text = self.text
        if self.statistic:
            text = re.sub(rf"(?<![^\W_]){self.statistic}(?![^\W_])[ _.-]*", "", text, count=1, flags=re.I)
        text = " ".join(text.replace("()", "").split()).strip("_-")
        return self.unit if text[1:-1] == self.unit else text

    @property
    def is_plain_time(self) -> bool:
        """Whether it is such as `time_ms`, `seconds` or `Mean`."""
        return self.quantity <= {"time"} and normalise(self.unit or "s")[1] == "s"

    @property
    def is_plain_value(self) -> bool:
        """Whether it is such as `value`, and leaves the unit to another column."""
        return self.quantity <= _RESULTS | {"time"} and not self.unit

    @property
    def announces_results(self) -> bool:
        return bool(self.unit or self.better or self.statistic or self.words & _RESULTS)

    @property
    def announces_names(self) -> bool:
        """Whether it is such as `name`, `dtype`, `batch_size` or `Param: x`."""
        if self.words & {"param", "parameter"}:
            return True
        return bool(self.words) and self.words <= _NAMES | _SIZES and not self.unit

    @property
    def counts_repetitions(self) -> bool:
        return bool(self.words & _REPETITIONS) and self.words <= _REPETITIONS | {"id", "index", "no"}

    @property
    def varies_by_run(self) -> bool:
        """Whether it announces a spread, a ratio or a date, which are neither names nor results."""
        return bool(self.words & (_SPREADS | _DATES)) or self.counts_repetitions

    @property
    def is_count(self) -> bool:
        return bool(self.words & _COUNTS)

    @property
    def is_remark(self) -> bool:
        return bool(self.words & _REMARKS)
