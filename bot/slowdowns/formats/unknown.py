"""The one message for a file of no known format, with advice where the tool that wrote it shows."""

import re

from bot.tabular.table import BadInput

_READABLE = (
    "The bot reads the JSON of Google Benchmark, pytest-benchmark, pyperf, asv, JMH, hyperfine, nvbench, "
    'opperf and Bencher, or [{"name": ..., "value": ..., "unit": ...}]; the output of go test, cargo bench, '
    "criterion and Google Benchmark; and CSV, TSV or Markdown tables with a header"
)
_SAMPLE_SIZE = 200_000
# What only one tool prints, what that is, and how to make it write something that is read.
_TOOLS = [
    (r"^Name \(time in \w+\) ", "pytest-benchmark's printed table", "use --benchmark-json=FILE"),
    (r"^ +Time \((?:mean ± σ|abs ≡)\):", "hyperfine's printed results", "use --export-json FILE"),
    (r"^# JMH |^Benchmark .* Mode +(?:Cnt|Samples) +Score", "JMH's printed results", "use -rf json"),
    (r"(?:Mean|Median) \+- (?:std dev|MAD): ", "pyperf's printed results", "use -o FILE.json"),
    (r"^\[ ?\d+\.\d\d%\] ·", "asv's printed results", "archive the JSON files in its results folder"),
    (r'^\{"Time":"[^"]+","Action":"', "the events of go test", "leave out -json"),
    (r'^\{"reason":"', "cargo's JSON messages", "leave out --message-format"),
    (r"^Benchmark,Device,Device Name,", "nvbench's CSV", "use --json FILE"),
    (r" ops/sec ±[\d.]+% \(\d+ runs? sampled\)", "output of Benchmark.js", ""),
    (r"^ +user +system +total +real$", "output of Ruby's Benchmark", ""),
    (r"^benchmark name +samples +iterations", "output of Catch2", ""),
    (r'\A\s*+[\[{]\s*+["{]', "more than one JSON document", "keep one in each file, and nothing after it"),
]


def advice_for(text: str) -> str:
    """Names the tool that wrote a text which is not read. Empty if it shows no such tool's marks."""
    sample = text[:_SAMPLE_SIZE] + text[_SAMPLE_SIZE:][-_SAMPLE_SIZE:]
    for mark, tool, advice in _TOOLS:
        if re.search(mark, sample, re.M):
            return f"It looks like {tool}" + (f": {advice}" if advice else "")
    return ""


def unknown_format(advice: str = "") -> BadInput:
    return BadInput(". ".join(filter(None, ("its format is not known", advice, _READABLE))))
