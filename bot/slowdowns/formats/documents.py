"""Results in JSON. Each format is known by fields that only it has."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import product
from math import isnan, prod
from statistics import median
from typing import Any

from bot.slowdowns.formats.unknown import unknown_format
from bot.slowdowns.names import full_name
from bot.slowdowns.results import Results
from bot.slowdowns.run import Better
from bot.tabular.table import BadInput
from bot.text import Quoted, plain

MAX_JSON_VALUES = 5_000_000  # parsed, each takes some 20 times the space

Reader = Callable[[Any, Results], None]

_BENCHER_MEASURES: dict[str, tuple[str, Better]] = {
    "latency": ("ns", "lower"),
    "throughput": ("ops/s", "higher"),
    "build-time": ("s", "lower"),
    "file-size": ("B", "lower"),
    "instructions": ("instructions", "lower"),
    "estimated-cycles": ("cycles", "lower"),
}
_OPPERF_METRICS = {
    "avg_time_forward_": ("forward", "ms"),
    "avg_time_backward_": ("backward", "ms"),
    "p50_time_": ("p50", "ms"),
    "max_storage_mem_alloc_": ("memory", "kB"),
}
_NVBENCH_METRICS = {
    "nv/cold/time/gpu/mean": "GPU Time",
    "nv/cold/time/cpu/mean": "CPU Time",
    "nv/cpu_only/time/cpu/mean": "CPU Time",
    "nv/batch/time/gpu/mean": "Batch GPU",
}
_PYPERF_UNITS = {"second": "s", "byte": "B", "integer": ""}
_NAMED_VALUE_FIELDS = {"name", "value", "unit", "range", "extra"}
_ASV_UNITS = {"time": "s", "timeraw": "s", "mem": "B", "peakmem": "B"}
_ASV_KIND = re.compile(r"(timeraw|time|peakmem|mem)(?:_|(?-i:[A-Z]))", re.I)


def parse(text: str) -> Any:
    """Returns the document, or None if other text follows it, as in a log that begins with a line of JSON."""
    if len(text) > MAX_JSON_VALUES and sum(map(text.count, ",[{")) > MAX_JSON_VALUES:
        raise BadInput(f"more than {MAX_JSON_VALUES:,} JSON values; leave out the raw samples")
    try:
        return json.loads(text)
    except RecursionError:
        raise BadInput("JSON that is nested too deeply") from None
    except ValueError as error:
        if isinstance(error, json.JSONDecodeError) and error.msg == "Extra data":
            return None
        raise BadInput(f"broken or cut-off JSON: {plain(str(error))}") from None


def is_asv_description(document: Any) -> bool:
    """Whether this is asv's `benchmarks.json` or `machine.json`, which lie beside its results."""
    if not isinstance(document, dict) or not isinstance(document.get("version"), int):
        return False
    is_machine = "machine" in document and all(isinstance(each, str | int) for each in document.values())
    return is_machine or _has(_first(document.values()), "param_names")


def read(document: Any, results: Results, asv_descriptions: dict[str, Any]) -> None:
    tool, reader = _recognise(document, asv_descriptions)
    try:
        reader(document, results)
    except KeyError as error:
        raise BadInput(f"looks like {tool}, but an entry has no ", Quoted(plain(str(error), 40))) from None
    except (TypeError, AttributeError, IndexError, OverflowError, RecursionError) as error:
        raise BadInput(
            f"looks like {tool}, but a field has the wrong type: ", Quoted(plain(str(error)))
        ) from None


def _first(items: Any) -> Any:
    return next(iter(items), None) if isinstance(items, Iterable) else None


def _has(entry: Any, *keys: str) -> bool:
    return isinstance(entry, dict) and all(key in entry for key in keys)


def _recognise(document: Any, asv_descriptions: dict[str, Any]) -> tuple[str, Reader]:
    if isinstance(document, list):
        if _has(_first(document), "primaryMetric"):
            return "JMH", _jmh
        if not document or _has(document[0], "name", "value"):
            return "github-action-benchmark's JSON", _named_values
        raise unknown_format()
    if _has(document, "result_columns", "results"):
        return "asv", lambda document, results: _asv(document, results, asv_descriptions)
    if _has(document, "commit_hash", "requirements", "results"):
        raise unknown_format("It looks like asv's former format: run `asv update`")
    result = _first(document.get("results"))
    if _has(result, "command", "mean") or _has(result, "command", "median"):
        return "hyperfine", _hyperfine
    benchmark = _first(document.get("benchmarks"))
    if _has(benchmark, "stats") and _has(benchmark["stats"], "median"):
        return "pytest-benchmark", _pytest
    if _has(benchmark, "runs") and isinstance(benchmark["runs"], list) and document.get("version") == "1.0":
        return "pyperf", _pyperf
    if _has(benchmark, "name", "states"):
        return "nvbench", _nvbench
    if document.get("benchmarks") == [] or any(
        _has(benchmark, "name", mark) for mark in ("real_time", "run_type", "error_occurred")
    ):
        return "Google Benchmark", lambda document, results: google(document["benchmarks"], results)
    entry = _first(filter(None, document.values()))
    if isinstance(entry, list) and _has(entry[0], "inputs") and "avg_time_" in "".join(entry[0]):
        return "opperf", _opperf
    measure = _first(entry.values()) if isinstance(entry, dict) else None
    if measure and _has(measure, "value") and measure.keys() <= {"value", "lower_value", "upper_value"}:
        return "Bencher's JSON", _bencher
    raise unknown_format()


def google(rows: Iterable[dict[str, Any]], results: Results) -> None:
    """Reads Google Benchmark's wall times: the repetitions' median, or else the tool's own aggregate."""
    names = []
    times = []
    units = []
    medians = []
    for row in rows:
        name = row.get("run_name") or row["name"]
        kind = row.get("run_type")
        if row.get("error_occurred"):
            results.fail(name, row.get("error_message"))
        elif row.get("skipped"):
            results.skip(name, row.get("skip_message"))
        elif not kind and name.endswith(("_mean", "_median", "_stddev", "_cv", "_BigO", "_RMS")):
            if name.endswith("_median"):
                medians.append((name.removesuffix("_median"), row))
        elif kind != "aggregate":
            names.append(name)
            times.append(row["real_time"])
            units.append(row.get("time_unit", "ns"))
        elif row.get("aggregate_name") == "median":
            medians.append((name, row))
    results.add_all(names, times, units)
    for name, row in medians:
        if name not in results.run.values:
            results.add(name, row["real_time"], row.get("time_unit", "ns"))


def _pytest(document: Any, results: Results) -> None:
    entries = document["benchmarks"]
    names = [entry.get("fullname") or entry["name"] for entry in entries]
    results.add_all(names, [entry["stats"]["median"] for entry in entries], ["s"] * len(entries))


def _jmh(document: Any, results: Results) -> None:
    for entry in document:
        parameters = dict(sorted((entry.get("params") or {}).items())) | {"mode": entry["mode"]}
        if entry.get("threads", 1) != 1:
            parameters["threads"] = entry["threads"]
        metric = entry["primaryMetric"]
        results.add(full_name(entry["benchmark"], parameters), metric["score"], metric["scoreUnit"])


def _pyperf(document: Any, results: Results) -> None:
    """Reads the median of all processes' values. What the benchmarks share stands in the file's metadata."""
    for entry in document["benchmarks"]:
        metadata = document.get("metadata", {}) | entry.get("metadata", {})
        values = [value for run in entry["runs"] for value in run.get("values", ())]
        unit = metadata.get("unit", "second")
        if values:
            results.add(metadata["name"], median(values), _PYPERF_UNITS.get(unit, unit), "lower")
        else:
            results.fail(metadata["name"], "it has only warm-ups")


def _nvbench(document: Any, results: Results) -> None:
    for benchmark in document["benchmarks"]:
        for state in benchmark["states"]:
            name = f"{benchmark['name']} ({state['name']})" if state["name"] else benchmark["name"]
            if state.get("is_skipped"):
                reason = state.get("skip_reason", "")
                if reason.startswith("Unexpected error"):  # nvbench skips what throws
                    results.fail(name, reason)
                else:
                    results.skip(name, reason)
                continue
            for summary in state["summaries"] or ():
                if metric := _NVBENCH_METRICS.get(summary["tag"]):
                    data = {each["name"]: each["value"] for each in summary["data"]}
                    results.add(full_name(name, metric=metric), data["value"], "s")


def _hyperfine(document: Any, results: Results) -> None:
    entries = document["results"]
    names = [
        full_name(entry["command"], dict(sorted(entry.get("parameters", {}).items()))) for entry in entries
    ]
    for name, entry in zip(names, entries, strict=True):
        if codes := [code for code in entry.get("exit_codes", ()) if code not in (0, "0")]:
            results.fail(name, "killed by a signal" if codes[0] is None else f"exit code {codes[0]}")
        else:
            results.add(name, entry["median"] if "median" in entry else entry["mean"], "s")
    refuse_repeated_commands(names)


def refuse_repeated_commands(names: list[str]) -> None:
    """Raises `BadInput` if two results have one name.

    hyperfine lists a command twice only to measure two things, such as a cold and a warm cache.
    """
    for name, count in Counter(names).most_common(1):
        if count > 1:
            raise BadInput(
                f"{count:,} results are called ", Quoted(plain(name)), "; name them with hyperfine's -n"
            )


def _named_values(document: Any, results: Results) -> None:
    names = [entry["name"] for entry in document]
    values = [entry["value"] for entry in document]
    results.add_all(names, values, [entry.get("unit") or "" for entry in document])
    if len(set(names)) < len(names):
        others = {key for entry in document for key in entry} - _NAMED_VALUE_FIELDS
        for key in sorted(others):
            if len({(entry["name"], str(entry.get(key))) for entry in document}) > len(set(names)):
                raise BadInput(
                    "entries of one name differ in ",
                    Quoted(repr(plain(key, 40))),
                    "; put it into their names",
                )


def _bencher(document: Any, results: Results) -> None:
    for name, measures in document.items():
        for measure, metric in measures.items():
            unit, better = _BENCHER_MEASURES.get(measure.lower().replace(" ", "-"), ("", None))
            results.add(
                full_name(name, metric="" if unit == "ns" else measure), metric["value"], unit, better
            )


def _opperf(document: Any, results: Results) -> None:
    for operator, entries in document.items():
        for entry in entries:
            name = full_name(operator, dict(sorted(entry["inputs"].items())))
            found = [
                (metric, unit, value)
                for key, value in entry.items()
                for prefix, (metric, unit) in _OPPERF_METRICS.items()
                if key.startswith(prefix)
            ]
            if not found and f"avg_time_{operator}" in entry:
                found = [("mean", "ms", entry[f"avg_time_{operator}"])]
            for metric, unit, value in found:
                results.add(full_name(name, metric=metric), value, unit, "lower")


def _asv(document: Any, results: Results, descriptions: dict[str, Any]) -> None:
    for benchmark, cells in document["results"].items():
        row = dict(zip(document["result_columns"], cells, strict=False))  # a row leaves out its empty tail
        parameters = row.get("params") or []
        values = row.get("result")
        if values is None:
            results.fail(benchmark)
            continue
        if len(parameters) > 100 or len(values) != prod(map(len, parameters)):
            raise BadInput(
                Quoted(plain(benchmark)), " does not have one result for each combination of parameters"
            )
        # The name's prefix decides the kind, so a run reads the same with or without benchmarks.json.
        kind = _ASV_KIND.match(benchmark.rpartition(".")[2])
        unit = _ASV_UNITS[kind[1].lower()] if kind else descriptions.get(benchmark, {}).get("unit", "")
        for combination, value in zip(product(*parameters), values, strict=False):
            name = f"{benchmark}({', '.join(combination)})" if combination else benchmark
            if value is None:
                results.fail(name)
            elif isnan(value):
                results.skip(name)
            else:
                results.add(name, value, unit, "lower" if kind else None)
                if row.get("version"):
                    results.run.versions[name] = plain(str(row["version"])[:12])
