"""Saves a world the sockets and threads between the bot and the stand-ins, which are a fifth of its time.

The client libraries and the bot's bounds still handle every request. While a stand-in has a fault or a
delay, requests take the real way; so do all in the tests of the adapters and the server, and in chaos.
"""

import io
import time
from concurrent.futures import Executor, Future
from unittest import mock
from urllib.parse import parse_qsl

from requests.adapters import HTTPAdapter
from urllib3 import HTTPResponse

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


def without_threads():
    return mock.patch("bot.service.runtime.context.ThreadPoolExecutor", Inline)


def without_sockets(*servers):
    """Returns a context in which `requests` hands these stand-ins their requests directly."""
    over_socket = HTTPAdapter.send

    def send(adapter, request, *arguments, **options):
        for server in servers:
            is_well = not (server.faults or server.down or server.latency)
            if is_well and request.url.startswith(f"{server.origin}/"):
                return adapter.build_response(request, _exchange(server, request))
        return over_socket(adapter, request, *arguments, **options)

    return mock.patch.object(HTTPAdapter, "send", send)


def _exchange(server, request):
    path, _, query = request.path_url.partition("?")
    headers = {name.lower(): value for name, value in request.headers.items()}
    headers["host"] = server.origin.removeprefix("http://")
    body = request.body.encode() if isinstance(request.body, str) else request.body or b""
    parameters = dict(parse_qsl(query, keep_blank_values=True))
    answer = server.answer(Request(request.method, path, parameters, headers, body, time.perf_counter()))
    return HTTPResponse(
        io.BytesIO(b"" if request.method == "HEAD" else answer.body),
        {**answer.headers, "Content-Length": str(len(answer.body))},
        answer.status,
        preload_content=False,
        decode_content=False,
        request_method=request.method,
    )
