"""The forgiven forms, and their look-alikes. `@bot` stands for the mention."""

import pytest

from bot.model.commands import Command
from bot.parser.parsing import mentions, parse
from bot.service.checks.listing import COMMANDS
from bot.settings.schema import Job
from tests.parsing.support import outcome, read


def table(*rows):
    return pytest.mark.parametrize(
        ("body", "expected"), [(b.replace("@bot", "@mxnet-bot"), e) for b, e in rows]
    )


def each(expected, *bodies):
    return table(*((body, expected) for body in bodies))


@each(
    "run edge",
    "@MXNet-Bot RUN CI [EDGE]",
    "@bot: run ci: [edge]",
    "@bot\nrun\nci\n[\nedge\n]",
    "@bot\r\n\r\nrun ci\r\n\r\n[edge]",
    "@bot\trun\tci\tedge",
    "@bot run ci\nedge",
    "@bot run ci<br>[edge]",
    "@bot&nbsp;run ci [edge]",
    "\ufeff@bot run ci [edge]\u200b",
    "＠mxnet-bot，run\u3000ci【edge】。",
    "请@bot run ci ［edge］",
    "**@bot run ci [edge]**",
    "_@bot run ci [edge]_",
    "__@bot__ *run ci* _edge_",
    "@bot run ci [**edge**]",
    "@bot run ci [`edge`]",
    "@bot run ci \\[edge\\]",
    "@bot run ci ['edge']",
    "@bot run ci [[edge]]",
    "@bot run ci (edge)",
    "@bot run ci edge]",
    "@bot run ci [mxnet-validation/edge]",
    "@bot[bot] run ci [edge]",
    "@bot <https://github.com/mxnet-bot> run ci [edge]",
    "@bot<https://github.com/mxnet-bot> run ci [edge]",
    "[@bot](https://github.com/mxnet-bot) run ci [edge]",
    '<a href="https://github.com/mxnet-bot">@bot</a> run ci [edge]',
    "- @bot run ci [edge]",
    "1. rebased\n2. @bot run ci [edge]\n3. review",
    "- [x] @bot run ci [edge] to be sure",
    "## @bot run ci [edge]",
    "@bot run ci [edge]\n---",
    "<details><summary>Again</summary>\n\n@bot run ci [edge]\n</details>",
    "<p>@bot run ci [edge]</p>",
    "@bot please run ci [edge]",
    "@bot could you please run ci [edge]?",
    "@bot run ci edge please",
    "@bot run ci edge, thanks!",
    "@bot run ci edge.",
    "@bot run ci edge :pray:",
    "@bot run ci edge because the agent died",
    "@bot run ci edge (the agent died)",
    "@bot run ci edge - network trouble",
    "@bot run ci edge. Clang is fine.",
    "@bot run ci edge\nclang is fine",
    "@bot run ci edge\nclang",
    "@bot run ci [edge\nclang is fine, see a[0]",
    "@bot run ci [edge] clang is fine",
    "@bot run ci [edge](https://ci.example.org/1)",
    "@bot run ci [edge] [clang](https://ci.example.org/1) is fine",
    "@bot run ci [edge] [log](https://ci.example.org/a_(b))",
    "@bot run ci [edge]\n[clang] failed for a good reason",
    "@bot run ci [edge]\n\n[image: screenshot]",
    "@bot run ci [edge]\n\n[edge]: https://ci.example.org/1",
    "@bot run ci [edge]\nrun ci [all] took too long last time",
    "@bot run ci [edge] help would be welcome",
    "[clang] and [website] passed, but [edge] did not.\n@bot run ci [edge]",
    "Flaky. @bot run ci [edge] The agent died.",
    "Flaky, @bot run ci [edge]. The agent died.",
    "flaky again @bot run ci [edge] please, thanks a lot! :+1:",
    "flaky again @bot run ci [edge] cc @committer",
    "Hi @bot run ci [edge] as the agent died",
    "Thanks @bot! @bot run ci [edge] once more",
    "a stray ` here\n\n@bot run ci [edge]\n\nand ` here",
    "`<!--` @bot run ci [edge]\n\n`-->`",
    "<code>x</code>\n@bot run ci [edge]",
    "<!-- a note -->\n@bot run ci [edge]",
    "On Tue, 5 May 2020, committer <c@example.org> wrote:\n> It failed.\n\n@bot run ci [edge]",
    "```\nFrom: a\nSent: b\n```\n@bot run ci [edge]",
    "@bot run ci [edge]\n\n________________________________\nFrom: a\nSent: b\n\n@bot run ci [all]",
    '<div class="email-quoted-reply"><div>@bot run ci [all]</div></div>\n\n@bot run ci [edge]',
)
def test_one_job(body, expected):
    assert outcome(body) == expected


@each(
    "run edge unix-gpu",
    "@bot run ci edge unix-gpu",
    "@bot run ci edge and unix-gpu please",
    "@bot run ci [edge and unix‑gpu]",
    "@bot run ci [edge; unix_gpu]",
    "@bot run ci [edge、unix-gpu]",
    "@bot run ci [edge,\nunix-gpu]",
    "@bot run ci [edge,\n\n    \nunix-gpu]",
    "@bot run ci [edge,\nunix-gpu",
    "@bot run ci [\n- edge\n- unix-gpu\n]",
    "@bot run ci:\n- edge\n- unix-gpu\n\nThe agent died.",
    "@bot run ci [edge][unix-gpu]",
    "@bot run ci [edge], and [unix-gpu]",
    "@bot run ci [edge]\n[unix-gpu]",
    "@bot run ci [edge] [unix-gpu",
    "@bot run ci [edge], unix-gpu",
    "@bot run ci edge [unix-gpu]",
    "@bot run ci `edge`, `unix-gpu`",
    "@bot run ci edge @bot run ci unix-gpu",
    "Flaky, @bot run ci [edge] and @bot run ci [unix-gpu]",
    "@bot run ci [edge]\nrun ci [unix-gpu]",
)
def test_two_jobs(body, expected):
    assert outcome(body) == expected


@table(
    ("@bot run ci [failed, edge]", "run <failed>; run edge"),
    ("@bot run ci [edge, all, failed]", "run <all>"),
    ("@bot cancel ci [all]\n@bot run ci [edge]", "cancel <all>; run edge"),
    ("@bot run ci edge\n@bot cancel ci edge\n@bot run ci edge", "run edge; cancel edge; run edge"),
    ("@bot cancel ci edge and then run ci clang", "cancel edge; run clang"),
    ("@bot status?\n@bot status\n@bot help me", "status; help"),
    ("@bot run ci [edge]\n@bot rerun\n@bot run ci", "run edge; unknown-verb"),
    ("@bot run ci [edge]\n@bot cancel ci [all]\n@bot run ci [nope]\n@bot status", "status; unknown-job"),
    ("@bot run ci [edge]\n" * 2000, "run edge"),
    ("@bot run ci [edge]\n@bot cancel ci [edge]\n" * 11, "too-many"),
)
def test_several_commands(body, expected):
    assert outcome(body) == expected


@each(
    "",
    "> quoted\n@bot run ci [all]",
    "- > @bot run ci [all]",
    "- item\n\n      @bot run ci [all]",
    "```\n@bot run ci [all]",
    "````\n```\n@bot run ci [all]\n```\n````",
    "`` ` @bot run ci [all] ``",
    "`a\n@bot run ci [all]\nb`",
    "`@bot` run ci [all]",
    "@bot `run ci [all]`",
    "@bot\n> run ci [all]",
    "<!-- @bot run ci [all] -->",
    "<!--\n\n@bot run ci [all]",
    "text <!--\n\n@bot run ci [all]\n\n-->",
    "[//]: # (@bot run ci [all])",
    "<CODE class='x'>@bot run ci [all]</CODE>",
    "<pre>\n\n@bot run ci [all]\n\n</pre>",
    "<blockquote><blockquote>a</blockquote>\n\n@bot run ci [all]\n\n</blockquote>",
    "<details>\n```\n@bot run ci [all]\n```\n</details>",
    "<details>\n~~~\n@bot run ci [all]\n~~~\n</details>",
    "<details>\n> @bot run ci [all]\n</details>",
    '<img alt="@bot run ci [all]">',
    '<img alt="a > b\n@bot run ci [all]">',
    "![@bot run ci [all]](https://example.org/a.png)",
    '[a](https://example.org "@bot run ci [all]")',
    "~~@bot run ci [all]~~",
    "Ok\n\n-----Original Message-----\n@bot run ci [all]",
    "Ok\n________________________________\nFrom: a <a@example.org>\nSent: Monday\nTo: b\n\n@bot run ci [all]",
    "Ok\n\n**From:** a\n**Date:** Monday\n\n@bot run ci [all]",
    "Ok\n\nVon: a\nGesendet: Montag\n\n@bot run ci [all]",
    "好\n\n------------------&nbsp;原始邮件&nbsp;------------------\n@bot run ci [all]",
    "Ok\n\n&gt; @bot run ci [all]",
    "Ok\n\nOn Tue, 5 May 2020, committer ***@***.***>\nwrote:\n\n@bot run ci [all]",
    "Ok\n\nOn 5/5/20 10:02, committer wrote:\n@bot run ci [all]",
    'Ok\n<div class="email-hidden-reply" style="display:none"><div>a</div>\n\n@bot run ci [all]\n</div>',
)
def test_quoted_or_hidden_text_gets_no_reply(body, expected):
    assert outcome(body) == expected


@each(
    "",
    "@bot",
    "thanks @bot",
    "@bot thanks!",
    "@bot hello",
    "@bot is down again",
    "@bot runs ci for us",
    "@bot helps a lot",
    "@bot failed to start anything",
    "@bot status is wrong here",
    "@bot's status looks wrong",
    "@bot didn't run ci for me",
    "I think the @bot test broke last week",
    "Thanks @bot! Status looks good.",
    "Thanks @bot\n\nTest failures are unrelated.",
    "@bot see [the log](https://ci.example.org/1)",
    "@bot [the log](https://ci.example.org/1) is empty",
    "@bot @committer run ci [all]",
    "@bot-dev run ci [all]",
    "@bot_dev run ci [all]",
    "@bot/team run ci [all]",
    "ci@bot run ci [all]",
    "https://example.org/@bot run ci [all]",
    "@\u200bmxnet-bot run ci [all], thanks @bot",
    "&#64;mxnet-bot run ci [all], thanks @bot",
)
def test_a_mention_that_is_no_attempt_is_ignored(body, expected):
    assert outcome(body) == expected


@each(
    "mid-sentence",
    "Just say @bot run ci [all] and wait.",
    "Just say @bot run ci [all]. It works.",
    "If it fails, @bot run ci [all] restarts it.",
    'Comment "@bot run ci [all]" to restart it',
    "Comment **@bot run ci [all]** to restart it",
    "Comment, e.g. @bot run ci [all] to restart it",
    "Say @bot run ci all to restart it",
    "Say @bot run ci [job1, job2] to restart them",
    "Say @bot cancel ci [all] and @bot run ci [all] to restart it",
    "Ask @bot help for more",
    "A committer can say @bot allow downgrade mkldnn to accept it",
    "A committer can say @bot allow downgrade mkldnn if need be",
    "| restart | @bot run ci [all] | anyone |",
)
def test_an_explanation_gets_a_hint(body, expected):
    assert outcome(body) == expected


@table(
    ("@bot run ci", "no-jobs"),
    ("@bot run ci []", "no-jobs"),
    ("@bot run ci please", "no-jobs"),
    ("@bot run ci\nall tests were flaky", "no-jobs"),
    ("@bot run ci\n```\n[all]\n```", "no-jobs"),
    ("@bot cancel ci", "no-jobs"),
    ("@bot run ci all except egde", "unknown-job"),
    ("@bot run ci [all] except the slow one", "no-jobs"),
    ("@bot run ci edge, unix-gpi", "unknown-job"),
    ("@bot run ci [edge], unix-gpi", "unknown-job"),
    ("@bot run ci [edge] [unix-gpi]", "unknown-job"),
    ("@bot run ci [edge]\n[unix-gpi]", "unknown-job"),
    ("@bot run ci [edge, *]", "unknown-job"),
    ("@bot run ci [edge, `two words`]", "unknown-job"),
    ("@bot run ci [edge, $(reboot)]", "unknown-job"),
    ("@bot run ci [this log](https://ci.example.org/1)", "unknown-job"),
    ("@bot cancel ci [failed]", "unknown-job"),
    ("@bot run", "unknown-verb"),
    ("@bot run all", "unknown-verb"),
    ("@bot run cl [edge]", "unknown-verb"),
    ("@bot ci run [edge]", "unknown-verb"),
    ("@bot re-run ci [edge]", "unknown-verb"),
    ("@bot launch ci edge", "unknown-verb"),
    ("@bot don't run ci [edge]", "unknown-verb"),
    ("@bot cancle ci all", "unknown-verb"),
    ("@bot stauts", "unknown-verb"),
    ("@bot [edge]", "unknown-verb"),
    ("@bot edge", "unknown-verb"),
    ("@bot /retest", "unknown-verb"),
    ("@bot r+", "unknown-verb"),
    ("@bot merge", "unknown-verb"),
    ("@bot allow downgarde mkldnn", "unknown-verb"),
)
def test_a_failed_attempt_gets_a_hint(body, expected):
    assert outcome(body) == expected


@table(
    ("@bot allow downgrade [3rdparty/mkldnn]", "allow-downgrade 3rdparty/mkldnn"),
    ("@bot allow downgrade [org.x:y, @scope/pkg]", "allow-downgrade org.x:y @scope/pkg"),
    ("@bot allow downgrade org.x:y, @scope/pkg.", "allow-downgrade org.x:y @scope/pkg"),
    ("@bot allow downgrade `typing_extensions` please", "allow-downgrade typing_extensions"),
    ("@bot allow downgrade [_libgcc_mutex, PyYAML]", "allow-downgrade _libgcc_mutex PyYAML"),
    ("@bot allow downgrade _libgcc_mutex", "allow-downgrade _libgcc_mutex"),
    ("_@bot allow downgrade numpy_", "allow-downgrade numpy"),
    ("@bot allow downgrade [then, once]", "allow-downgrade then once"),
    ("@bot allow downgrade of numpy because scipy needs it", "allow-downgrade numpy"),
    ("@bot allow downgrade numpy to fix scipy", "allow-downgrade numpy"),
    ("@bot allow downgrade numpy but not scipy", "allow-downgrade numpy"),
    ("@bot allow downgrade numpy @committer", "allow-downgrade numpy"),
    ("@bot allow downgrade\nnumpy", "allow-downgrade numpy"),
    ("@bot allow downgrade [numpy] and run ci [edge]", "allow-downgrade numpy; run edge"),
    ("@bot allow slowdown [test_x[a-1], conv]", "allow-slowdown test_x[a-1] conv"),
    ("@bot allow slowdown [test_x[3, f32]] and run ci [edge]", "allow-slowdown test_x[3, f32]; run edge"),
    ("@bot allow downgrade", "allow-downgrade <all>"),
    ("@bot allow downgrade\n\nThe old release is the one that works.", "allow-downgrade <all>"),
    ("@bot allow downgrade [all]", "allow-downgrade <all>"),
    ("@bot allow downgrade []", "no-jobs"),
    ("@bot allow downgrade the numpy one", "no-jobs"),
    ("@bot allow downgrade [" + "x" * 400 + "]", "too-many"),
)
def test_allow_downgrade(body, expected):
    assert outcome(body) == expected


@table(
    ("@bot run ci [edge, unix-gpi]", (("unix-gpi",), "unix-gpu")),
    ("@bot run ci [unix gpu]", (("unix", "gpu"), "unix-gpu")),
    ("@bot run ci windows gpu", (("windows", "gpu"), "windows-gpu")),
    ("@bot run ci [misc]", (("misc",), "miscellaneous")),
    ("@bot run ci [ci/jenkins/mxnet-validation/egde]", (("ci/jenkins/mxnet-validation/egde",), "edge")),
    ("@bot run ci [macosx-x86_64]", (("macosx-x86_64",), None)),
    ("@bot rnu ci [edge]", (("rnu",), "run ci")),
    ("@bot stop", (("stop",), "cancel ci")),
    ("@bot assign [label]", (("assign",), None)),
)
def test_a_hint_names_the_word_and_the_closest_match(body, expected):
    [hint] = read(body)
    assert (hint.names, hint.suggestion) == expected


def test_other_projects_have_other_names():
    jobs = [
        Job(name="Py3.12_Linux", pipeline="ci/tests", context="Unit tests / Linux"),
        Job(name="c++", pipeline="ci/tests", context="native", child="PR-{number}-merge"),
    ]
    assert parse(
        "@Builder run ci py3.12-linux, C++.", ["builder"], jobs, [spec.syntax for spec in COMMANDS]
    ) == [Command("run", names=("Py3.12_Linux", "c++"))]
    assert outcome("@mxnet-bot run ci [unit tests / linux, native]", jobs) == "run Py3.12_Linux c++"
    assert outcome("@mxnet-bot run ci [ci/tests]", jobs) == "unknown-job"
    assert outcome("@mxnet-bot run ci [edge]", jobs) == "unknown-job"


def test_a_comment_longer_than_github_allows_is_not_read():
    longest = "@mxnet-bot run ci [edge]\n".ljust(65_536, "x")
    assert outcome(longest) == "run edge"
    assert outcome(longest + "x") == "too-long"
    assert outcome("x" * 70_000) == ""


def test_the_pre_check_looks_only_for_the_name():
    assert mentions("> @MXNET-BOT", ["mxnet-bot"])
    assert not mentions("mxnet-bot run ci [all]", ["mxnet-bot"])


@table(
    ("@bot run ci [edge, clagn, unix-gpi]", "run ci [edge, clang, unix-gpu]"),
    ("@bot run ci [edge, unix gpu, macosx]", "run ci [edge, unix-gpu]"),
    ("@bot run ci [egde, edge]", "run ci [edge]"),
    ("@bot run ci [al] except [edge, clagn]", "run ci [all] except [edge, clang]"),
    ("@bot run ci [all] except [edge, macosx]", "run ci [all] except [edge, job]"),
    ("@bot cancel ci [edge, website] and run ci [clagn]", "cancel ci [edge, website] and run ci [clang]"),
    ("@bot override [edge, clagn] no agents", "override [edge, clang] REASON"),
    ("@bot override [edge] no agents\n@bot run ci [clagn]", "run ci [clang] and override [edge] REASON"),
    ("@bot cancel ci [failed, edge]", "cancel ci [edge]"),
    ("@bot cancel ci [macosx]", "cancel ci [job]"),
)
def test_a_corrected_list_keeps_its_valid_names_and_fixes_every_typo(body, expected):
    [hint] = read(body)
    assert hint.example == expected


@pytest.mark.parametrize(
    "text",
    ["cancel ci [failed]", "cancel ci [faild]", "override [all] no agents", "run ci [all] except [all]"],
)
def test_a_hint_suggests_nothing_that_the_list_would_refuse(text):
    [hint] = read(f"@mxnet-bot {text}")
    assert hint.suggestion is None and hint.corrections == ()
