import math

import pytest

from bot.tabular.reading import read_tables
from bot.tabular.table import BadInput

CLEAN = "name,time\nadd,1.5\nmul,1234.25\n"


def only(text):
    (table,) = read_tables(text)
    return table


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "name;time\nadd;1,5\nmul;1234,25\n",
        "name;time\nadd;1,5\nmul;1.234,25\n",
        "name;time\nadd;1,5\nmul;1 234,25\n",
        "name\ttime\nadd\t1,5\nmul\t1234,25",
        'name,time\nadd,"1,5"\nmul,"1234,25"\n',
        'name, time\nadd, 1.5\nmul, "1,234.25"\n',
        "name   time\nadd    1.5\nmul 1234.25\n",
        "Results, March\nRun on 2 cores, idle\nname;time\nadd;1,5\nmul;1234,25\n",
        "Results,\n,\nname,time\nadd,1.5\n,\n\nmul,1234.25\n\nMeasured by hand,\n",
        "Results, March\n" + CLEAN + "\nMeasured by hand, twice, on Monday\n",
        "Results of the third run\nname time\nadd 1.5\nmul 1234.25\n",
        "Author,someone\n\n" + CLEAN,
        "# made by bench.py, 2\n" + CLEAN,
        "sep=;\nname;time\nadd;1,5\nmul;1234,25\n",
        "name,time,\nadd,1.5,\nmul,1234.25,\n",
        "name,time\nadd,1.5\nname,time\nmul,1234.25\n",
        "Text\n\n| name | time |\n|:--|--:|\n| `add` | **1.5** |\n| mul | 1,234.25 |\n\nMore text",
        "name | time\n-- | --\nadd | 1,5\nmul | 1234,25|\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text):
    table = only(text)
    assert table.header == ["name", "time"]
    assert [row[0] for row in table.rows] == ["add", "mul"]
    assert table.numbers(1) == [1.5, 1234.25]


@pytest.mark.parametrize("text", ["1.5,-2\n3e2,4\n", "1,5;-2\n3E+02;4\n", "Title\n1.5 -2\n300 4\n"])
def test_a_table_needs_no_header(text):
    table = only(text)
    assert (table.header, table.numbers(0), table.numbers(1)) == ([], [1.5, 300], [-2, 4])


@pytest.mark.parametrize(
    "text", ["1.5\n2\n", "loss\n1.5\n2\n", "loss (mean)\n1.5\n2\n", "Run 3\nloss\n1.5\n2\n"]
)
def test_one_column(text):
    assert only(text).numbers(0) == [1.5, 2]


def test_what_is_a_number():
    table = only("a;b\n1;NaN\n2;-inf\n3;\n4;3,5 ms\n5;2024-01-02\n6;1.2.3\n7;−2,5\n8;nanometre\n")
    first, *rest = table.numbers(1)
    assert math.isnan(first)
    assert rest == [-math.inf, None, None, None, None, -2.5, None]
    assert table.quantities(1)[3] == (3.5, "ms")


def test_a_first_row_without_numbers_is_no_header():
    assert only("name,time\nadd,FAILED\nmul,2\ndiv,\n").rows == [["add", "FAILED"], ["mul", "2"], ["div", ""]]


@pytest.mark.parametrize(
    ("other", "expected"), [("2.5", 1234), ('"2,5"', 1.234), ('"1,000,000"', 1234), ('"0,125"', 1.234)]
)
def test_other_numbers_settle_a_doubtful_comma(other, expected):
    assert only(f'name,time\na,"1,234"\nb,{other}\n').numbers(1)[0] == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('name,time\na,"1,234"\nb,7\n', "line 2: 1,234 could hold a decimal mark or a thousands separator"),
        ("name,time\na,1\nb,2\nc,1,5\n", "line 4 has 3 cells where the table has 2"),
        ("name,time\na,1,5\nb,2,5\n", "line 2 has 3 cells where the table has 2"),
        ("", "no table"),
        ("just words\n", "no table"),
        ("counts\n1,5\n2,7\n3,1\n", "the comma in 1,5 could separate columns or be a decimal mark"),
        ("counts\n1,50\n2,70\n3,100\n", "the comma in 1,50 could separate"),
        ("counts\n\n1,50\n2,70\n\nMeasured by hand\n", "the comma in 1,50 could separate"),
        ("1,05\n2,7\n", "the comma in 1,05 could separate"),
        ("name time\nadd 1,05\nmul 2,5\n", "the comma in add 1,05 could separate"),
        ("a|b\n-|-\nx|y|1\n", "line 3 has 3 cells where the table has 2"),
        ("a|b|c\n-|-\nx|y|1\n", "line 2 needs one cell of dashes for each heading"),
    ],
)
def test_what_cannot_be_read_names_the_cause(text, cause):
    with pytest.raises(BadInput, match=cause):
        only(text).numbers(1)


def test_rows_are_limited():
    with pytest.raises(BadInput, match="more than 1,000 rows"):
        read_tables("1,2\n" * 2000, max_rows=1000)


@pytest.mark.parametrize("text", ["1," * 300, "a|" * 50 + "\n-|-\n" + "1|\n" * 50, "1 2 3\n" * 50])
def test_cells_are_limited(text):
    with pytest.raises(BadInput, match="cells"):
        read_tables(text, max_cells=100)


def test_markdown_tables_keep_their_headings():
    tables = read_tables("# CPU\na|b\n-|-\nx\\|y|1\n\n## GPU\n\na|b\n-|-\nx|2\n")
    assert [(table.title, table.rows) for table in tables] == [("CPU", [["x|y", "1"]]), ("GPU", [["x", "2"]])]


def test_two_columns_of_integers():
    assert only("1,5\n2,70\n").rows == only("Counts\na,b\n1,5\n2,70\n").rows == [["1", "5"], ["2", "70"]]


def test_a_heading_may_look_like_a_number():
    table = only("Name,Count,50%,66%,75%\n/items,200,40,42,44\n")
    assert (table.header, table.numbers(2)) == (["Name", "Count", "50%", "66%", "75%"], [40])
