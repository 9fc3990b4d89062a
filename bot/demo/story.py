"""The chapters. Each has a pull request of its own, so they are played at once and told in turn."""

import queue
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

from bot.demo import numbers
from bot.demo.changes import BAD_PADDING, BREAKAGE, CHANGES
from bot.demo.scene import DidNotHappen, Scene
from bot.demo.sets import SUBMODULE, Sets
from bot.sandbox.github import Pull
from bot.sandbox.jenkins import Outcome

LOST_AGENT = (
    "Cannot contact gpu-agent-7: java.lang.InterruptedException\n"
    'hudson.remoting.ChannelClosedException: Channel "gpu-agent-7": Remote call on gpu-agent-7 failed.\n'
)


class Line(NamedTuple):
    chapter: str
    speaker: str
    text: str


class Chapter(NamedTuple):
    title: str
    act: Callable[[Scene, Sets], None]
    pull: Pull


Lines = queue.SimpleQueue[Line | None]  # None follows a chapter's last


def comment_starts_builds(scene: Scene, sets: Sets) -> None:
    jobs = ["centos-cpu", "unix-gpu", "windows-gpu"]
    scene.quote("Thanks", "\n")
    scene.comment("stranger", "@mxnet-bot run ci [all]")
    scene.quote("@stranger Sorry", "\n")
    scene.comment("author", f"@mxnet-bot run ci [{', '.join(jobs)}]")
    scene.until("three green statuses", lambda: all(scene.shows(job, "success") for job in jobs))
    scene.until("exactly three builds", lambda: len(scene.builds()) == len(jobs))


def hung_build(scene: Scene, sets: Sets) -> None:
    sets.plan(scene.pull, "unix-cpu", Outcome(3600), Outcome(1))
    scene.comment("author", "@mxnet-bot run ci [unix-cpu]")
    scene.until("a build", scene.builds)
    scene.stage.jenkins.hang(scene.builds()[0])
    scene.tell("Jenkins", "unix-cpu #1 hangs, and its log stands still")
    scene.until("a re-run that passes", lambda: scene.shows("unix-cpu", "success"))


def push_that_started_nothing(scene: Scene, sets: Sets) -> None:
    scene.tell("Jenkins", "should start `pages` by itself, but misses the push")
    scene.until("a build that the bot starts", lambda: scene.shows("pages", "success"))


def failures(scene: Scene, sets: Sets) -> None:
    sets.plan(scene.pull, "unix-gpu", Outcome(1, "FAILURE", LOST_AGENT), Outcome(1))
    sets.plan(scene.pull, "unix-cpu", Outcome(2, "FAILURE", BAD_PADDING.line))
    scene.comment("author", "@mxnet-bot run ci [unix-cpu, unix-gpu]")
    scene.until("a re-run after the lost agent", lambda: scene.shows("unix-gpu", "success"))
    scene.until("the failing test's name", lambda: scene.shows("unix-cpu", "failure", "test_padding"))
    scene.quote("FAILED", "\n")
    scene.until("no re-run of the failing test", lambda: len(scene.builds("unix-cpu")) == 1)


def downgrade(scene: Scene, sets: Sets) -> None:
    scene.tell("author", f"commits from a stale checkout, which moves {SUBMODULE} back")
    scene.until("a failed dependency check", lambda: scene.shows("dependencies", "failure", "v1.1.2"))
    scene.quote("**Downgrade:**")
    scene.tell("author", "repairs it and pushes")
    scene.stage.github.push(scene.pull, sets.pinned("v1.2.2") | {"op.cc": "//"})
    scene.until("a green dependency check", lambda: scene.shows("dependencies", "success"))
    scene.quote("Resolved", "\n")


def slowdown(scene: Scene, sets: Sets) -> None:
    scene.until("a confirmed slowdown", lambda: scene.shows("benchmarks", "failure", "1 worse"))
    scene.until("exactly one re-run", lambda: len(scene.builds("cpu")) == 2)
    scene.quote("| Benchmark")
    scene.comment("committer", "@mxnet-bot allow slowdown [conv2d]")
    scene.until("the acceptance", lambda: scene.shows("benchmarks", "success", "committer"))


def drifting_gpu(scene: Scene, sets: Sets) -> None:
    scene.until("the odd platform", lambda: scene.shows("outputs", "failure", "gpu-a10 is the odd one"))
    scene.quote("**Outputs.**")


def broken_master(scene: Scene, sets: Sets) -> None:
    scene.until("a first pass", lambda: scene.shows(BREAKAGE.job, "success"))
    scene.until("a reading of master", lambda: scene.stage.follows_master(scene.pull.repository))
    merged = sets.operators.break_master()
    for pull in merged:
        scene.tell("committer", f"merges #{pull.number} by {pull.user.login}: {pull.title}")
    scene.tell("author", "pushes a good change")
    sets.operators.push(scene.pull, CHANGES["good"])
    scene.until("master's failure", lambda: scene.shows(BREAKAGE.job, "failure", "also fails on master"))
    scene.quote("**Nothing", "\n")
    culprit = merged[-1]
    scene.alert(f"#{culprit.number}")
    scene.tell(culprit.user.login, f"reads on #{culprit.number}")
    scene.quote(f"@{culprit.user.login}", on=culprit)
    revert = sets.operators.repair_master()
    scene.tell("committer", f"merges #{revert.number} by {revert.user.login}: {revert.title}")
    scene.alert("repaired")
    scene.until("a re-run after the repair", lambda: scene.shows(BREAKAGE.job, "success"))


def _open_kernel_pull(sets: Sets, title: str, job: str, *archives: dict[str, str]) -> Pull:
    """Opens a pull request whose next builds of this job archive these files."""
    with sets.stage.github.lock:
        pull = sets.stage.github.open_pull(sets.kernels, title=title)
        sets.plan(pull, job, *(Outcome(1, artifacts=files) for files in archives))
    return pull


def _open_chapters(sets: Sets) -> list[Chapter]:
    """Opens each chapter's pull request."""
    github = sets.stage.github
    open_pull = partial(github.open_pull, sets.main)
    stale = open_pull(title="Add an operator", files=sets.pinned("v1.1.2"))
    slow = [numbers.timings(conv2d=1.6) | numbers.logits() for _ in range(2)]
    drifted = numbers.logits(2e-3)
    return [
        Chapter("A comment starts builds", comment_starts_builds, open_pull(title="Fuse two operators")),
        Chapter("A downgrade: DNNL v1.2.2 to v1.1.2", downgrade, stale),
        Chapter("A lost agent and a failing test", failures, open_pull(title="Pad convolutions")),
        Chapter("A broken master", broken_master, sets.operators.open_pull("Pad convolutions")),
        Chapter("A slowdown", slowdown, _open_kernel_pull(sets, "Copy before convolving", "cpu", *slow)),
        Chapter("A drifting GPU", drifting_gpu, _open_kernel_pull(sets, "Allow TF32", "gpu-a10", drifted)),
        Chapter("A push that started nothing", push_that_started_nothing, github.open_pull(sets.site)),
        Chapter("A hung build", hung_build, open_pull(title="Prefetch batches")),
    ]


def play(sets: Sets) -> Generator[Line, None, None]:
    """Yields the story's lines as they happen. Raises `DidNotHappen` where the bot fails its part."""
    sets.build_history()
    chapters = _open_chapters(sets)
    with ThreadPoolExecutor(len(chapters)) as pool, ExitStack() as scenes:
        playing = []
        for chapter in chapters:
            lines: Lines = queue.SimpleQueue()
            scene = Scene(sets.stage, chapter.pull, partial(_add_line, lines, chapter.title))
            scenes.callback(scene.called_off.set)  # or Ctrl-C would wait for the story's end
            playing.append((lines, pool.submit(_perform, chapter, scene, sets, lines)))
        for lines, outcome in playing:
            yield from iter(lines.get, None)
            outcome.result()


def _add_line(lines: Lines, chapter: str, speaker: str, text: str) -> None:
    lines.put(Line(chapter, speaker, text))


def _perform(chapter: Chapter, scene: Scene, sets: Sets, lines: Lines) -> None:
    try:
        scene.tell("author", f"opens {chapter.pull.repository.full_name}#{chapter.pull.number}")
        chapter.act(scene, sets)
    except DidNotHappen as missing:
        raise DidNotHappen(f"{chapter.title}: {missing}") from None
    finally:
        lines.put(None)
