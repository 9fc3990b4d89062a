"""The playground's pull request, in the terminal."""

import sys
import threading
import time
from collections.abc import Callable
from typing import NoReturn

from bot.demo.markup import as_lines
from bot.demo.playground import Playground
from bot.demo.scene import Scene
from bot.demo.stage import Stage


def converse(stage: Stage, playground: Playground, tell: Callable[[str, str], None]) -> NoReturn:
    """Posts each typed line as the author's comment, and tells what follows, until it is interrupted."""
    github = stage.github
    scene = Scene(stage, playground.pull, lambda *_: None)
    with github.lock:
        scene.report()  # what happened during the story is old news
        told = {comment.id for comment in github.comments(scene.pull)}
    scene.tell = tell
    threading.Thread(target=_read_lines, args=(stage, playground), daemon=True).start()
    while True:
        time.sleep(0.1)
        if scene.pull is not playground.pull:
            scene = Scene(stage, playground.pull, tell)
            tell("author", f"opens #{scene.pull.number}")
        with github.lock:
            scene.report()
            comments = github.comments(scene.pull, github.bot.login)
        for comment in comments:
            if comment.id not in told:
                told.add(comment.id)
                for line in as_lines(comment.body):
                    tell("bot", f"| {line}")


def _read_lines(stage: Stage, playground: Playground) -> None:
    # Unbuffered: a thread that holds the buffer's lock at exit would abort the interpreter.
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as terminal:
        for line in filter(bytes.strip, terminal):
            stage.comment(playground.pull, "author", line.decode(errors="replace").strip())
