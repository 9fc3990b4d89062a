"""Why an archived file is refused is public, but the file's own text only with `quote_logs`."""

import pytest

from bot.drift.engine import compare
from bot.slowdowns.read import read_run
from bot.tabular.table import BadInput
from tests.conversations.archiving import build_base, comment, finish, open_pull, shown

SOUND = {"benchmarks": '[{"name": "a", "unit": "s", "value": 1}]', "outputs": "[1.0, 2.0]"}
REFUSED = {"benchmarks": '[{"name": "a", "unit": "s", "value": "hunter2"}]', "outputs": "[1.0 hunter2 2.0]"}


@pytest.mark.parametrize("quote_logs", [True, False])
@pytest.mark.parametrize("check", ["benchmarks", "outputs"])
def test_the_heads_file_is_quoted_only_if_logs_may_be(world, check, quote_logs):
    world.start({"perf": {check: "*.txt"}}, repository={"start": "bot", "quote_logs": quote_logs})
    build_base(world, "perf", {"a.txt": SOUND[check]})
    pull = open_pull(world)
    finish(world, pull, {"a.txt": REFUSED[check]})
    for text in (shown(world, pull, check), comment(world, pull)):
        assert "a.txt" in text and "is not a number" in text
    assert any(b"hunter2" in request.body for request in world.github_writes()) == quote_logs


def test_nor_is_the_bases(world):
    world.start({"perf": {"outputs": "*.txt"}}, repository={"start": "bot"})
    build_base(world, "perf", {"a.txt": REFUSED["outputs"]})
    pull = open_pull(world)
    finish(world, pull, {"a.txt": SOUND["outputs"]})
    assert "Passed over" in comment(world, pull) and "hunter2" not in comment(world, pull)


@pytest.mark.parametrize(
    "text",
    [
        '[{"name": "a", "unit": "hunter2", "value": 1}, {"name": "a", "unit": "s", "value": 1}]',
        '{"context": {}, "benchmarks": [{"name": "a", "real_time": "hunter2", "time_unit": "ns"}]}',
        "name,hunter2,other\na,1,2\nb,3,4\n",
        "hunter2,seconds\na,1\n,2\n",
        "|a|seconds|\n|-|-|\n|x|1|\n\n|name|hunter2|other|\n|-|-|-|\n|a|1|2|\n|b|3|4|\n",
    ],
)
def test_a_refusal_of_benchmarks_can_be_worded_without_the_files_text(text):
    with pytest.raises(BadInput) as refusal:
        read_run([("a.txt", text.encode())])
    assert "hunter2" in str(refusal.value) and "hunter2" not in refusal.value.worded(may_quote=False)


@pytest.mark.parametrize("text", ["a,b\n1.5,2.5\nhunter2,3.5\n", "x = [[1.0 2.0]\n [hunter2 3.0]]"])
def test_a_refusal_of_outputs_can_be_worded_without_the_files_text(tmp_path, text):
    (file := tmp_path / "a.txt").write_text(text)
    for may_quote in (True, False):
        (problem,) = compare({}, {"a.txt": file}, may_quote=may_quote).problems
        assert ("hunter2" in problem.reason) == may_quote
