"""The files in samples/ were written by the tools themselves; the machines' descriptions are left out."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from bot.slowdowns import read, results
from bot.slowdowns.formats import documents
from bot.slowdowns.read import read_run
from bot.slowdowns.run import Options, Run, direction
from bot.slowdowns.units import normalise
from bot.tabular.table import BadInput

SAMPLES = Path(__file__).parent / "samples"


def sample(*names):
    return read_run((name, (SAMPLES / name).read_bytes()) for name in names)


def parse(content, **options):
    text = content if isinstance(content, str) else json.dumps(content)
    return read_run([("file", text.encode())], Options(**options))


def described(run):
    return {
        name: (pytest.approx(value, rel=1e-5, abs=0), run.unit(name), direction(name, run, Options()))
        for name, value in run.values.items()
    }


def seconds(**values):
    return {name: (value, "s", "lower") for name, value in values.items()}


@pytest.mark.parametrize(
    ("file", "count", "name", "value", "unit"),
    [
        ("google.json", 3, "BM_copy/1024", 142.4528e-9, "s"),
        ("google.json", 3, "BM_sleep/real_time", 6.671139e-3, "s"),
        ("google-aggregates.json", 3, "BM_copy/1024", 110.2358e-9, "s"),
        ("google.csv", 2, "BM_copy/1024", 90.7455e-9, "s"),
        ("pytest.json", 4, "test_ops.py::test_sum[100-int]", 9.478e-7, "s"),
        ("hyperfine.json", 1, "fine", 0.008495531, "s"),
        ("hyperfine.csv", 2, "sleep 0.01 (parameter_n=0.01)", 0.026731765, "s"),
        ("hyperfine.md", 2, "sleep 0.03", 0.0365, "s"),
        ("asv.json", 5, "ops.Sum.time_sum(1000, 'list')", 6.5163e-6, "s"),
        ("asv.json", 5, "ops.peakmem_list", 43859968, "B"),
        ("opperf.json", 14, "dot (lhs=[64, 64], rhs=[64, 64]) [forward]", 0.0462e-3, "s"),
        ("opperf.json", 14, "dot (lhs=[64, 64], rhs=[64, 64]) [memory]", 16384, "B"),
        ("opperf.md", 5, "dot {'lhs': (64, 64), 'rhs': (64, 64)} [p50]", 1.116353e-3, "s"),
    ],
)
def test_what_the_tools_wrote(file, count, name, value, unit):
    run = sample(file)
    assert len(run.values) == count
    assert described(run)[name] == (value, unit, "lower")


@pytest.mark.parametrize(
    ("file", "failed", "skipped"),
    [
        ("google.json", {"BM_error": "no GPU"}, {"BM_skip": "needs AVX-512"}),
        ("google.csv", {"BM_error": "no GPU"}, {}),
        ("hyperfine.json", {"broken": "exit code 1"}, {}),
        ("asv.json", {"ops.time_fails": ""}, {"ops.Sum.time_sum(10, 'tuple')": ""}),
    ],
)
def test_failures_and_skips_are_not_results(file, failed, skipped):
    run = sample(file)
    assert (run.failed, run.skipped) == (failed, skipped)
    assert not run.values.keys() & {*failed, *skipped}


@pytest.mark.parametrize(
    "path", sorted(set(SAMPLES.iterdir()) - {SAMPLES / "asv-benchmarks.json"}), ids=lambda p: p.name
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_read_the_same(path, encoding):
    saved = path.read_text(encoding="utf-8").replace("\n", "\r\n").encode(encoding)
    assert read_run([(path.name, saved)]) == sample(path.name)


def test_asv_takes_units_from_the_file_beside_it():
    assert sample("asv.json", "asv-benchmarks.json").unit("ops.track_accuracy") == "top-1"


def test_a_run_can_be_stored():
    run, adapter = sample("asv.json", "opperf.json", "google.json"), TypeAdapter(Run)
    assert adapter.validate_json(adapter.dump_json(run)) == run


def test_jmh():
    entry = {"benchmark": "a.B.get", "params": {"n": "4"}}
    run = parse(
        [
            entry | {"mode": "thrpt", "primaryMetric": {"score": 2.5, "scoreUnit": "ops/ms"}},
            entry | {"mode": "avgt", "primaryMetric": {"score": 400, "scoreUnit": "us/op"}},
            entry | {"mode": "ss", "primaryMetric": {"score": "NaN", "scoreUnit": "us/op"}},
        ]
    )
    assert described(run) == {
        "a.B.get (n=4, mode=thrpt)": (2500, "ops/s", "higher"),
        "a.B.get (n=4, mode=avgt)": (4e-4, "s", "lower"),
    }
    assert list(run.failed) == ["a.B.get (n=4, mode=ss)"]


def test_pyperf():
    runs = [{"warmups": [[8, 0.9]]}, {"values": [0.021, 0.022]}, {"values": [0.05]}]
    suite = [
        {"metadata": {"name": "startup"}, "runs": runs},
        {"metadata": {"name": "heap", "unit": "byte"}, "runs": [{"values": [4096]}]},
    ]
    run = parse({"version": "1.0", "metadata": {"unit": "second"}, "benchmarks": suite})
    assert described(run) == {"startup": (0.022, "s", "lower"), "heap": (4096, "B", "lower")}
    alone = parse({"version": "1.0", "metadata": {"name": "timeit"}, "benchmarks": [{"runs": runs}]})
    assert described(alone) == seconds(timeit=0.022)


def test_nvbench():
    summaries = [
        {"tag": tag, "data": [{"name": "value", "type": "float64", "value": value}]}
        for tag, value in (("nv/cold/time/gpu/mean", "1.5e-05"), ("nv/cold/time/gpu/stdev/relative", "0.1"))
    ]
    states = [
        {"name": "Device=0 N=2^10", "summaries": summaries, "is_skipped": False},
        {"name": "Device=0 N=2^20", "summaries": None, "is_skipped": True, "skip_reason": "too large"},
        {"name": "Device=0 N=2^30", "is_skipped": True, "skip_reason": "Unexpected error: bad_alloc"},
    ]
    run = parse({"devices": [], "benchmarks": [{"name": "copy", "states": states}]})
    assert described(run) == {"copy (Device=0 N=2^10) [GPU Time]": (1.5e-5, "s", "lower")}
    assert run.skipped == {"copy (Device=0 N=2^20)": "too large"}
    assert list(run.failed) == ["copy (Device=0 N=2^30)"]


def test_nvbench_markdown():
    run = parse(
        "## copy\n\n### [0] Tesla T4\n\n| N | Samples | CPU Time | Noise | GPU Time | Noise | Elem/s |\n"
        "|-|-|-|-|-|-|-|\n| 2^10 = 1024 | 7000x | 30.000 us | 5.1% | 10.000 us | 1.2% | 102.400M |\n"
    )
    assert described(run) == {
        "copy, device 0 (N=2^10 = 1024) [CPU Time]": (30e-6, "s", "lower"),
        "copy, device 0 (N=2^10 = 1024) [GPU Time]": (10e-6, "s", "lower"),
        "copy, device 0 (N=2^10 = 1024) [Elem/s]": (102.4e6, "Elem/s", "higher"),
    }


def test_benchmarkdotnet():
    run = parse(
        "| Method | Job | N | Mean | Error | StdDev | Median | Ratio | RatioSD | Allocated |\n"
        "|-|-|-|-|-|-|-|-|-|-|\n"
        "| Parse | Job-QWERTY | 5 | 1,030.5 ns | 1.0 ns | 3.0 ns | 998.0 ns | baseline | | - |\n"
        "| Write | Job-QWERTY | 5 | NA | NA | NA | NA | ? | ? | NA |\n"
    )
    assert described(run) == {
        "Parse (N=5)": (1030.5e-9, "s", "lower"),
        "Parse (N=5) [Allocated]": (0, "B", "lower"),
    }
    assert list(run.failed) == ["Write (N=5)"]


def test_hyperfine_tells_results_apart_by_their_parameters():
    entries = [{"command": "./serve 128", "mean": 1 / n, "parameters": {"threads": str(n)}} for n in (1, 2)]
    assert parse({"results": entries}).values == {
        "./serve 128 (threads=1)": 1,
        "./serve 128 (threads=2)": 0.5,
    }


def test_named_values_and_bencher():
    run = parse([{"name": "a", "value": 7, "unit": "req/s"}, {"name": "b", "value": "2", "unit": "MiB"}])
    assert described(run) == {"a": (7, "req/s", "higher"), "b": (2 * 2**20, "B", None)}
    run = parse({"a": {"latency": {"value": 30}, "throughput": {"value": 5}, "Blocks": {"value": 0}}})
    assert described(run) == {
        "a": (30e-9, "s", "lower"),
        "a [throughput]": (5, "ops/s", "higher"),
        "a [Blocks]": (0, "", None),
    }


GO = """goos: linux
Unit hits better=higher
pkg: x/one
BenchmarkGet-8   \t 100\t 10.0 ns/op\t 2.5 MB/s\t 0 allocs/op\t 3 hits
BenchmarkGet-8   \t 100\t 90.0 ns/op\t 2.5 MB/s\t 0 allocs/op\t 3 hits
BenchmarkGet-8   \t 100\t 12.0 ns/op\t 2.5 MB/s\t 0 allocs/op\t 3 hits
BenchmarkPut-8   \t--- FAIL: BenchmarkPut-8
--- SKIP: BenchmarkBig
FAIL\tx/one\t1.2s
FAIL\tx/broken [build failed]
pkg: x/two
BenchmarkGet-8   \tconnecting
     100\t 50 ns/op
BenchmarkCrash-8 \tpanic: nil map
FAIL\tx/two\t0.1s
"""


def test_go():
    run = parse(GO)
    assert described(run) == {
        "BenchmarkGet-8 (pkg=x/one)": (12e-9, "s", "lower"),
        "BenchmarkGet-8 (pkg=x/one) [MB/s]": (2.5e6, "B/s", "higher"),
        "BenchmarkGet-8 (pkg=x/one) [allocs/op]": (0, "allocs/op", "lower"),
        "BenchmarkGet-8 (pkg=x/one) [hits]": (3, "hits", "higher"),
        "BenchmarkGet-8 (pkg=x/two)": (50e-9, "s", "lower"),
    }
    assert set(run.failed) == {"BenchmarkPut-8 (pkg=x/one)", "x/broken", "BenchmarkCrash-8 (pkg=x/two)"}
    assert set(run.skipped) == {"BenchmarkBig (pkg=x/one)"}


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("BenchmarkA 1 2 ns/op\nBenchmarkA-4 1 1 ns/op", ["BenchmarkA", "BenchmarkA-4"]),
        ("BenchmarkA/n-1-8 1 2 ns/op\nBenchmarkA/n-2-8 1 1 ns/op", ["BenchmarkA/n-1-8", "BenchmarkA/n-2-8"]),
        (
            "gc: on\nBenchmarkA 1 2 ns/op\ngc: off\nBenchmarkA 1 1 ns/op",
            ["BenchmarkA in gc=on", "BenchmarkA in gc=off"],
        ),
        ("took: 1.5s\nBenchmarkA 1 2 ns/op\ntook: 1.6s\nBenchmarkA 1 1 ns/op", ["BenchmarkA"]),
    ],
)
def test_go_keeps_different_benchmarks_apart(text, names):
    assert list(parse(text).values) == names


def test_cargo_and_criterion():
    run = parse(
        "test unit ... ignored\ntest sum  ... bench:  1,234,567.50 ns/iter (+/- 1,000)\ntest bad ... FAILED\n"
        "test chatty ... loading\nbench:  40 ns/iter (+/- 1)\n"
        "\x1b[32mshort\x1b[0m   time:   [1.0 ps 2.0 ps 3.0 ps]\n  change:\n   time:   [-1.0% +0.1% +2.0%]\n"
        "Benchmarking long: Warming up for 3.0 s\nlong\n      time:   [999.0 ns 1.5 µs 2.0 µs]\n"
        "Benchmarking dies: Warming up for 3.0 sthread 'main' panicked at x.rs\n"
    )
    assert described(run) == seconds(sum=1.2345675e-3, chatty=40e-9, short=2e-12, long=1.5e-6)
    assert set(run.failed) == {"bad", "dies"}


def test_google_benchmarks_console():
    run = parse(
        "Benchmark   Time   CPU   Iterations\n-----\nBM_a   90.5 ns   14 ns   200\nBM_a_mean  1 ns  1 ns  3\n"
        "BM_b   ERROR OCCURRED: 'no GPU'\n"
    )
    assert (described(run), list(run.failed)) == (seconds(BM_a=90.5e-9), ["BM_b"])


@pytest.mark.parametrize(
    "text",
    [
        "name,time_ms\nadd,1.5\nmul,20\n",
        "Nightly, on 2 cores\n\nBenchmark;Time (ms)\nadd;1,5\nmul;20\n",
        "name,value,unit\nadd,1500,us\nmul,0.02,s\n",
        "name,iterations,min_ms,mean_ms,median_ms,stddev_ms\nadd,9,1,2,1.5,1\nmul,8,1,2,20,1\n",
        "date,name,run,seconds\n2024-01-02,add,1,0.001\n2024-01-02,add,2,0.002\n2024-01-02,mul,1,0.02\n",
        "| op | time |\n|-|-|\n| add | 1.5 ms ± 0.1 ms |\n| mul | 20 ± 2 ms |\n",
        "add,1.5ms\nmul,20ms\n",
        "name,time \uff08ms\uff09\nadd,1.5\nmul,20\n",
        "name,time\n,[ms]\nadd,1.5\nmul,20\n",
        "name,build,ms\n\x1b[32madd\x1b[0m,first,1.5\nmul,second,20\n",
        'Warning: CPU scaling\n```json\n[{"name": "add", "value": 1.5, "unit": "ms"},\n'
        '{"name": "mul", "value": 0.02, "unit": "sec."}]\n```\n',
    ],
)
def test_anyones_table(text):
    assert described(parse(text)) == seconds(add=1.5e-3, mul=0.02)


def test_numbers_name_rows_where_nothing_else_does():
    assert list(parse("op,n,ms\ndot,1,2\ndot,2,4\n").values) == ["dot (n=1)", "dot (n=2)"]
    assert list(parse("m,n,time_ms\n1,1,2\n1,2,4\n").values) == ["m=1, n=1", "m=1, n=2"]


def test_each_known_column_is_a_benchmark_and_others_are_mentioned():
    run = parse("model,latency (ms),images_per_second,foo\nresnet,2,500,1\n")
    assert described(run) == {
        "resnet [latency (ms)]": (0.002, "s", "lower"),
        "resnet [images_per_second]": (500, "images/s", "higher"),
    }
    assert run.unread_columns == ("foo",)


def test_fewer_failures_are_better_even_as_a_rate():
    run = parse("Name,Requests/s,Failures/s,50%\n/items,5.5,0.5,40\n")
    assert [better for _, _, better in described(run).values()] == ["higher", "lower"]


def test_cells_without_a_result():
    run = parse("name,ms,status\na,1,ok\nb,FAILED,\nc,NaN,\nd,,\ne,0.1,error\nf,0.1,skipped\ng,n/a,\n")
    assert (set(run.values), set(run.failed), set(run.skipped)) == ({"a"}, {"b", "c", "e"}, {"f", "g"})


SIDES = "bs | master | fused | master/fused\n-- | -- | -- | --\n32 | 4 | 2 | 2.0\n64 | 9 | 3 | 3.0\n"


def test_options_settle_an_ambiguous_table():
    with pytest.raises(
        BadInput, match=r"ambiguous.*bs, master, fused.*--key and --value.*--before and --after"
    ):
        parse(SIDES)
    assert parse(SIDES, key=("bs",), value=("Fused",)).values == {"bs=32": 2, "bs=64": 3}
    run = parse(SIDES, before="master", after="fused", unit="s")
    assert (run.before, run.values) == ({"bs=32": 4, "bs=64": 9}, {"bs=32": 2, "bs=64": 3})
    with pytest.raises(BadInput, match="no column is called 'fast'; there are bs, master"):
        parse(SIDES, value=("fast",))


@pytest.mark.parametrize(
    "text",
    [
        "op,alpha,ms\ndot,1,2\ndot,2,4\n",
        "op,bytes,ms\ndot,16,2\ndot,32,4\n",
        "op,ms,flavour\ndot,2,plain\ndot,4,fused\n",
        "|op|ms|\n|-|-|\n|dot|2|\n|dot|4|\n",
    ],
)
def test_rows_that_may_be_different_benchmarks_are_not_merged(text):
    with pytest.raises(BadInput, match="ambiguous which columns name a benchmark"):
        parse(text)


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        ("encode x 48,500 ops/sec ±0.50% (90 runs sampled)\n", "Benchmark.js"),
        ("       user     system      total        real\nmap  0.79  0.00  0.79 (  0.795)\n", "Ruby"),
        ("Name (time in us)   Min   Max\ntest_a   1,200.5 (1.0)   1,300.5 (1.0)\n", "--benchmark-json"),
        ("Benchmark 1: ls\n  Time (mean ± \u03c3):   1.5 ms ± 0.1 ms\n", "--export-json"),
        ("Benchmark  Mode  Cnt  Score  Error  Units\na.b  avgt  5  1.5 ± 0.1  ns/op\n", "-rf json"),
        ("benchmark name   samples   iterations   est run time\nSort   100   20   4.1 ms\n", "Catch2"),
        ('{"Time":"2026-01-02T03:04:05Z","Action":"start"}\n' * 2, "leave out -json"),
        ("name ms\nadd 1.5\nmul 20\n", ""),
        ("Starting\nLoaded 3 models, 2 on the GPU\nWarming up\nDone\nBye\n", ""),
        ({"context": {}, "benchmarks": [{"name": "a", "metrics": {}}]}, ""),
        ({"metrics": {"latency": {"value": 3, "unit": "ms"}}}, ""),
        ([{"name": "a", "mean": 3}], ""),
    ],
    ids=lambda value: str(value)[:30],
)
def test_other_formats_get_one_message(content, advice):
    with pytest.raises(BadInput, match=rf"its format is not known\. .*{advice}.*The bot reads the JSON of"):
        parse(content)


def test_a_measurement_is_not_taken_for_a_name():
    text = "commit;memory;ms\nabc;1500;2\ndef;1400;3\n"
    with pytest.raises(BadInput, match="ambiguous which columns name a benchmark"):
        parse(text)
    assert list(parse(text, key=("commit",)).values) == ["abc", "def"]


def test_before_and_after_need_no_option():
    run = parse("name,before (s),after (ms)\na,2,500\n")
    assert (run.before, run.values) == ({"a": 2}, {"a": 0.5})


def test_one_name_in_two_files_or_tables_stays_two_benchmarks():
    run = read_run([("cpu.csv", b"name,ms\na,1\nb,1\n"), ("gpu.csv", b"name,ms\na,2\n")])
    assert set(run.values) == {"a in cpu.csv", "b", "a in gpu.csv"}
    run = parse("# CPU\nop|ms\n-|-\na|1\n\n# GPU\nop|ms\n-|-\na|2\n")
    assert set(run.values) == {"a in CPU", "a in GPU"}


@pytest.mark.parametrize(
    ("unit", "expected"),
    [
        ("ns/iter", (1e-9, "s")),
        ("Milliseconds", (1e-3, "s")),
        ("iter/sec", (1, "iter/s")),
        ("KiB/ms", (1024e3, "B/s")),
        ("Mb/s", (1, "Mb/s")),
        ("widgets", (1, "widgets")),
    ],
)
def test_units(unit, expected):
    assert normalise(unit) == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "file: the file is empty"),
        ("[]", "no benchmark results"),
        ("name,ms,ms\na,1,2\n", "ambiguous which columns hold the results"),
        ("\x80\x04\0pickle", "not text in UTF-8"),
        ("<html>Sign in</html>", "file: its format is not known. The bot reads"),
        ('{"benchmarks": [{"name": "a", "real', "cut-off JSON"),
        ("[" * 100_000, "nested too deeply"),
        ({"weather": "fine"}, "format is not known"),
        (
            {"benchmarks": [{"name": "a", "run_type": "iteration"}]},
            "Google Benchmark, but an entry has no 'real_time'",
        ),
        ([{"name": "a", "value": "fast"}], "the result of a is not a number"),
        ("load took 1,500 ms\nsave took 2,100 ms\n", "format is not known"),
        ("add,1.5\nmul,2.5\n", "has no header"),
        ({"results": [{"command": "ls", "mean": 1}] * 2}, "2 results are called ls"),
        ([{"name": "a", "value": 1, "size": size} for size in (1, 2)], "differ in 'size'"),
        ([{"name": 5, "value": 1}], "name must be text"),
        ([{"name": "a" * 1001, "value": 1}], "more than 1,000 characters"),
        ([{"name": "a", "value": 1, "unit": "s"}, {"name": "a", "value": 1, "unit": "B"}], "in both"),
        ({"result_columns": ["result", "params"], "results": {"a": [[1], [["1"] * 99] * 99]}}, "combination"),
        ("name,ms\n" + "a,1\n" * 101_000, "more than 100,000 rows"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_names_its_cause(content, cause):
    with pytest.raises(BadInput, match=cause):
        parse(content)


@pytest.mark.parametrize(
    ("module", "limit", "cause"),
    [
        (read, "MAX_FILES", "more than 2 files"),
        (read, "MAX_BYTES", "MB in one run"),
        (read, "MAX_TEXT_BYTES", "MB that is not JSON"),
        (results, "MAX_BENCHMARKS", "more than 2 benchmarks"),
        (documents, "MAX_JSON_VALUES", "more than 2 JSON values"),
    ],
)
def test_limits(monkeypatch, module, limit, cause):
    monkeypatch.setattr(module, limit, 2)
    with pytest.raises(BadInput, match=cause):
        read_run([("a", b'[{"name": "a", "value": 1}]'), ("b", b"name,ms\nb,1"), ("c", b"name,ms\nc,1")])


def test_names_can_be_printed_and_stored():
    assert list(parse([{"name": "a\0\x1b\ud800é", "value": 1}]).values) == ["a\\x00\\x1b\\ud800é"]


def replaced(document, choose, junk):
    if not document or not isinstance(document, dict | list) or not choose(st.integers(0, 5)):
        return junk
    key = choose(st.sampled_from(list(document) if isinstance(document, dict) else range(len(document))))
    document[key] = replaced(document[key], choose, junk)
    return document


@settings(max_examples=200, deadline=None)
@given(
    st.sampled_from(sorted(SAMPLES.glob("*.json"))),
    st.sampled_from([None, True, -1, 10**400, float("inf"), "", "x", [], [[]], {}, {"a": None}]),
    st.data(),
)
def test_a_damaged_document_is_read_or_refused(path, junk, data):
    try:
        run = parse(json.dumps(replaced(json.loads(path.read_text()), data.draw, junk)))
    except BadInput as error:
        assert "\n" not in str(error)
    else:
        adapter = TypeAdapter(Run)
        assert adapter.validate_json(adapter.dump_json(run)) == run
