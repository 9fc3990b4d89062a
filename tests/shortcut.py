"""Saves a world the sockets and threads between the bot and the stand-ins, and work that `requests` repeats.

PyGithub, python-jenkins and the bot's bounds still handle every request. While a stand-in has a fault or a
delay, requests take the real way; so do all in the tests of the adapters and the server, and in chaos.
"""

import io
import time
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from unittest import mock
from urllib.parse import parse_qsl

import requests
from requests.adapters import HTTPAdapter
from requests.structures import CaseInsensitiveDict

from bot.sandbox.wire import Request


class Inline(Executor):
    """Runs each call at once, on the caller's thread."""

    def __init__(self, *_):
        pass

    def submit(self, function, /, *arguments, **options):
        future = Future()
        try:
            future.set_result(function(*arguments, **options))
        except Exception as error:
            future.set_exception(error)
        return future


class Body(io.BytesIO):
    def stream(self, size, decode_content=True):
        return iter(lambda: self.read(size), b"")


def without_threads():
    return mock.patch("bot.service.runtime.context.ThreadPoolExecutor", Inline)


@contextmanager
def without_sockets(*servers):
    """Has `requests` hand these stand-ins their requests directly."""
    over_socket = HTTPAdapter.send
    prepare = requests.Session.prepare_request
    prepared = {}

    def send(adapter, request, *arguments, **options):
        for server in servers:
            is_well = not (server.faults or server.down or server.latency)
            if is_well and request.url.startswith(f"{server.origin}/"):
                return exchange([server], request)
        return over_socket(adapter, request, *arguments, **options)

    def prepare_once(session, request):
        if request.method != "GET" or session.cookies:
            return prepare(session, request)
        key = (session, request.url, repr(request.params), repr(request.headers))
        if key not in prepared:
            prepared[key] = prepare(session, request)
        return prepared[key]

    with (
        mock.patch.object(HTTPAdapter, "send", send),
        mock.patch.object(requests.Session, "prepare_request", prepare_once),
    ):
        yield


def exchange(servers, request):
    """Returns the answer of the stand-in that a request is for, or raises as a dropped connection does."""
    (server,) = (each for each in servers if request.url.startswith(f"{each.origin}/"))
    path, _, query = request.url.removeprefix(server.origin).partition("?")
    headers = dict(request.headers.lower_items())
    headers["host"] = server.origin.removeprefix("http://")
    headers.pop("accept-encoding", None)  # nothing here unpacks an answer
    body = request.body.encode() if isinstance(request.body, str) else request.body or b""
    parameters = dict(parse_qsl(query, keep_blank_values=True))
    answer = server.answer(Request(request.method, path, parameters, headers, body, time.perf_counter()))
    if answer is None:
        raise requests.ConnectionError("Connection aborted", request=request)
    response = requests.Response()
    response.status_code = answer.status
    response.url = request.url
    response.request = request
    response.headers = CaseInsensitiveDict({**answer.headers, "Content-Length": str(len(answer.body))})
    response.raw = Body(b"" if request.method == "HEAD" else answer.body)
    response.encoding = "utf-8"
    return response
