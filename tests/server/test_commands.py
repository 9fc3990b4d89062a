"""`serve` and `demo`, as real processes."""

import json
import logging
import re
import signal
import socket
import subprocess
import sys
from contextlib import closing, contextmanager
from http.client import HTTPConnection

import pytest
import requests

from bot.service.runtime import server_log
from bot.web.webhooks import LARGEST_BODY


@contextmanager
def started(*arguments, program=("-m", "bot")):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([sys.executable, *program, *arguments], text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def awaited(process, pattern):
    return next(match for line in process.stdout if (match := re.search(pattern, line)))


def test_serve_answers_and_stops_cleanly(world):
    with started("serve", "--config", world.start().config_path, "--port", "0") as server:
        url = awaited(server, r"Listening on (\S+)")[1]
        assert requests.get(f"{url}/healthz", timeout=60).status_code == 200
        assert requests.get(url, timeout=60).status_code == 403
        with closing(HTTPConnection(url.removeprefix("http://"), timeout=60)) as sender:
            sender.request("POST", "/webhooks/github", b"", {"Content-Length": LARGEST_BODY + 1})
            assert sender.getresponse().status == 413  # before the body is sent
        server.send_signal(signal.SIGTERM)
        assert "Traceback" not in server.stdout.read() and server.wait() == 0


def test_a_configuration_error_names_the_file_and_the_key(tmp_path):
    (tmp_path / "config.yaml").write_text("bot_nmae: x\n")
    with started("serve", "--config", tmp_path / "config.yaml") as server:
        assert re.search(r"config.yaml:1: bot_nmae.*bot_name", server.stdout.read()) and server.wait() == 2


def test_a_port_that_is_taken(world):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        with started("serve", "--config", world.start().config_path, "--port", port) as server:
            assert re.search("cannot listen.*--port", server.stdout.read()) and server.wait() == 1


def test_the_demo_plays_and_then_answers_comments():
    with started("demo", "--serve") as demo:
        page = awaited(demo, r"The playground is open already: (\S+)")[1]
        assert awaited(demo, "All of it happened|.*cut short.*")[0] == "All of it happened"
        awaited(demo, "Ctrl-C")
        print("@mxnet-bot run ci [sanity]", file=demo.stdin, flush=True)
        awaited(demo, "sanity #2 starts")
        requests.post(page, {"role": "stranger", "text": "@mxnet-bot run ci [all]\n<b>x</b>"}, timeout=60)
        awaited(demo, "Sorry")
        thread = requests.get(f"{page}/thread", timeout=60).text
        assert "Sorry" in thread and "&lt;b&gt;x" in thread
        demo.send_signal(signal.SIGTERM)
        assert demo.wait() == 0


def test_the_playground_stays_open_when_the_story_runs_late():
    impatient = "import runpy, bot.demo.scene as s; s.PATIENCE_SECONDS = 0; runpy.run_module('bot')"
    with started("demo", "--serve", program=("-c", impatient)) as demo:
        awaited(demo, "cut short.*waited in vain")
        page = awaited(demo, r"Playground: (\S+)")[1]
        assert "Push a commit" in requests.get(page, timeout=60).text
        demo.send_signal(signal.SIGINT)
        assert "Traceback" not in demo.stdout.read() and demo.wait() == 0


@pytest.mark.parametrize("log_format", ["text", "json"])
def test_a_log_line_names_its_pull_request_and_holds_no_secret(world, log_format):
    formatter = server_log.Formatter(world.start(log_format=log_format).settings)
    record = logging.makeLogRecord({"msg": f"one\n\x1b[2Jtwo {world.github.token}", "levelname": "INFO"})
    with server_log.about({"pull": 7}):
        line = formatter.format(record)
    assert line.isprintable() and "one two ***" in line
    assert json.loads(line)["pull"] == 7 if log_format == "json" else line.endswith("pull=7")
