"""Shapes that real benchmark files have, written again in small."""

import pytest

from bot.tabular.table import BadInput
from tests.slowdowns.test_formats import described, parse, seconds


@pytest.mark.parametrize("heading", ["Time(ms)", "time[ms]", "Time/ms", "time / ms", "Mean(ms)"])
def test_a_unit_is_read_however_it_joins_its_heading(heading):
    assert described(parse(f"queue,{heading}\nmutex,155\n")) == seconds(mutex=0.155)


@pytest.mark.parametrize(
    ("heading", "expected"),
    [
        ("Latency/us", (155e-6, "s", "lower")),
        ("Speed(MB/s)", (155e6, "B/s", "higher")),
        ("ops/ms", (155e3, "ops/s", "higher")),
    ],
)
def test_a_time_over_its_unit_is_no_rate(heading, expected):
    assert list(described(parse(f"queue,{heading}\nmutex,155\n")).values()) == [expected]


def test_a_name_that_cargo_prints_again_is_another_benchmark():
    line = "{}   time:   [1.0 us {} us 200.0 us]\n".format
    run = parse(line("sign", 103) + line("verify", 55) + "## with tables\n" + line("sign", 21))
    assert described(run) == seconds(**{"sign in run 1": 103e-6, "sign in run 2": 21e-6, "verify": 55e-6})


def test_benchmarkdotnet_when_everything_failed():
    run = parse("| Method | Mean | Error | Ratio |\n|-|-|-|-|\n| Connect | NA | NA | ? |\n")
    assert list(run.failed) == ["Connect"]


def test_benchmarkdotnets_settings_are_not_listed_as_unread():
    run = parse(
        "Method;AnalyzeLaunchVariance;Affinity;UnrollFactor;WarmupCount;Mean;Error;StdDev\n"
        "Div;False;1111;16;Default;37.87 us;0.15 us;0.14 us\n"
    )
    assert described(run) == seconds(Div=37.87e-6)
    assert run.unread_columns == ()


def test_a_table_of_failures_is_not_called_an_unknown_format():
    with pytest.raises(BadInput, match="file: no table of numbers found"):
        parse("name,time_ms\nadd,FAILED\nmul,FAILED\n")


def test_asvs_former_format_is_named():
    with pytest.raises(BadInput, match="former format: run `asv update`"):
        parse({"commit_hash": "22b9", "requirements": {}, "results": {"time_sum": 0.5}, "version": 1})


REPORT = "|op|atoms|ms|\n|-|-|-|\n|pca|50|5|\n|pca|200|8|\n\n|Metric|Target|\n|-|-|\n|Position|10|\n"


def test_a_complaint_says_which_of_several_tables_it_means():
    with pytest.raises(BadInput, match="file: the table at line 1: it is ambiguous which columns name"):
        parse(REPORT)


def test_a_table_without_the_named_columns_is_reported_and_the_others_are_read():
    run = parse(REPORT, key=("op", "atoms"))
    assert described(run) == seconds(**{"pca (atoms=50)": 5e-3, "pca (atoms=200)": 8e-3})
    assert [(line.number, line.text) for line in run.unread_lines] == [(6, "|Metric|Target|")]
    with pytest.raises(BadInput, match="no column is called 'size'; there are op, atoms, ms"):
        parse(REPORT, key=("size",))


def test_jenkins_hidden_notes_are_no_part_of_a_name():
    note = "\x1b[8mha:////4Lm+Zm9v\x1b[0m"
    assert described(parse(f"{note}test sum ... bench: 5 ns/iter (+/- 1)\n")) == seconds(sum=5e-9)


def test_a_row_without_a_parameter_renames_no_other():
    """pandas then writes the column's integers as floats."""
    before = parse("name,threads,ms\ndecode,4,1\n")
    after = parse("name,threads,ms\ndecode,4.0,1\nload,,2\nresize,2.05,3\n")
    assert list(before.values) == ["decode (threads=4)"]
    assert list(after.values) == ["decode (threads=4)", "load", "resize (threads=2.05)"]


def test_a_row_of_units_that_repeats_the_headings_renames_nothing():
    assert described(parse("name,time_ms\n,ms\nadd,1.5\nmul,20\n")) == seconds(add=1.5e-3, mul=0.02)


def test_a_nul_is_named_with_its_line():
    with pytest.raises(BadInput, match="line 3 holds a NUL"):
        parse("name,ms\nadd,1\nmul\0,2\n")


@pytest.mark.parametrize(
    "cell", ["12.5 *(+4%)*", "`12.5` *(-7%)*", "**12.5** ± 0.2", "**12.5** ms", "*12.5*"]
)
def test_a_result_is_read_when_a_part_of_its_cell_is_emphasised(cell):
    run = parse(f"|pool|4|\n|-|-|\n|a *b* c|{cell}|\n", key=("pool",), value=("4",), unit="ms")
    assert described(run) == seconds(**{"a *b* c": 12.5e-3})


def test_a_product_is_not_taken_for_emphasis():
    run = parse("|name|ms|\n|-|-|\n|add|5|\n|mul|2*3*4|\n")
    assert run.failed == {"mul": "2*3*4"}


def test_the_numbers_in_a_table_of_settings_are_not_read():
    settings = "|Setting|Chosen|\n|-|-|\n|Mode|all|\n|Host|gpu|\n|Tasks|1,000|\n"
    assert described(parse(f"{settings}\n|name|ms|\n|-|-|\n|add|5|\n")) == seconds(add=5e-3)
