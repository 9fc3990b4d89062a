"""A stand-in for the operators' chat, to which the bot sends its alerts."""

import html
import json
from typing import NamedTuple

from bot.sandbox.server import StandIn
from bot.sandbox.timeline import Timeline
from bot.sandbox.wire import Request, Response


class Alert(NamedTuple):
    time: float
    text: str


class Chat(StandIn):
    """Keeps what is posted to it, as a Slack-compatible webhook would show it."""

    def __init__(self, timeline: Timeline) -> None:
        super().__init__(timeline, "")
        self._alerts: list[Alert] = []

    def handle(self, request: Request) -> Response:
        text = html.unescape(json.loads(request.body)["text"]).removeprefix("mxnet-bot: ")
        self._alerts.append(Alert(self.timeline.now(), text))
        return Response(200, b"ok")

    def alerts_about(self, subject: str) -> list[Alert]:
        """Returns the alerts that name this subject, oldest first."""
        with self.lock:
            return [alert for alert in self._alerts if subject in alert.text]
