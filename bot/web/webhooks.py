"""The routes for GitHub and Jenkins. Each answers 2xx only once what matters is stored."""

import json
from typing import Any
from urllib.parse import parse_qs

from flask import Flask, Response, request

from bot.github import webhooks
from bot.github.shapes import WRONG_SHAPE
from bot.jenkins.callbacks import job_named
from bot.service import intake
from bot.service.admin import quarantining
from bot.service.runtime.context import Bot
from bot.settings.schema import Settings
from bot.web.authorization import header_has, is_secret

LARGEST_BODY = 25 * 2**20  # GitHub sends no more
LARGEST_CALLBACK = 2**20


def answer(status: int, text: str) -> Response:
    return Response(f"{text}\n", status, mimetype="text/plain")


def register(app: Flask, bot: Bot) -> None:
    """Adds the routes for webhooks, callbacks and the list of quarantined tests."""
    settings = bot.settings

    @app.post("/webhooks/github")
    def github() -> Response:
        body = request.get_data()
        signature = request.headers.get("X-Hub-Signature-256", "")
        if not webhooks.is_signed(body, signature, settings.github.webhook_secret.get_secret_value()):
            return answer(401, "X-Hub-Signature-256 is missing or wrong")
        if not (event := request.headers.get("X-GitHub-Event")):
            return answer(400, "X-GitHub-Event is missing")
        try:
            announced = webhooks.read(event, _json_object(_unwrapped(body)))
        except WRONG_SHAPE as error:
            return _malformed(error)
        if announced:
            intake.take_news(bot, *announced)
        return answer(200, "ok" if announced else "ignored")

    @app.post("/webhooks/jenkins")
    def jenkins() -> Response:
        if not _is_jenkins(settings):
            return answer(401, "the callback secret is missing or wrong")
        request.max_content_length = LARGEST_CALLBACK
        try:
            path = job_named(_json_object(request.get_data()))
        except WRONG_SHAPE as error:
            return _malformed(error)
        intake.take_callback(bot, path)
        return answer(200, "ok")

    @app.get("/quarantine/<owner>/<name>")
    def quarantined_tests(owner: str, name: str) -> Response:
        if not _is_jenkins(settings):
            return answer(401, "the callback secret is missing or wrong")
        wanted = f"{owner}/{name}".lower()
        named = (each for each in bot.projects() if wanted in (each.config.name, each.full_name.lower()))
        if (project := next(named, None)) is None:
            return answer(404, "no such repository is configured")
        with bot.database.read() as connection:
            active = quarantining.active(connection, project.config, project.id, bot.now())
        lines = "".join(f"{each.test}\n" for each in active)
        return Response(lines, 200, {"Cache-Control": "no-store"}, mimetype="text/plain")


def _is_jenkins(settings: Settings) -> bool:
    """Whether the request has the callback secret."""
    secret = settings.jenkins.callback_secret
    if secret is None:
        return False
    in_query = is_secret(request.args.get("token", "").encode(), secret)
    return in_query or header_has(request.headers.get("Authorization", ""), secret)


def _unwrapped(body: bytes) -> bytes | str:
    """Returns a webhook's JSON, which may have been sent as the form field `payload`."""
    if request.mimetype != "application/x-www-form-urlencoded" or body.lstrip().startswith(b"{"):
        return body
    return parse_qs(body.decode(), max_num_fields=10)["payload"][0]


def _json_object(text: bytes | str) -> dict[str, Any]:
    document = json.loads(text)
    if not isinstance(document, dict):
        raise ValueError("it is not a JSON object")
    return document


def _malformed(error: Exception) -> Response:
    if isinstance(error, RecursionError):
        return answer(400, "the body is malformed: it is nested too deeply")
    if isinstance(error, KeyError):
        return answer(400, f"the body is malformed: it lacks {error!s:.200}")
    return answer(400, f"the body is malformed: {error!s:.200}")
