"""Whether a build was waiting for an agent when its time ran out."""

import re
from collections.abc import Iterable, Iterator

from bot.triage.reader import Block

_WAIT = b"Still waiting to schedule task"
_TIME_IS_UP = b"Cancelling nested steps due to timeout"
_EVENT = re.compile(rb"%b|%b|Running on \S[^\n]{0,200}? in \S" % (_WAIT, _TIME_IS_UP))


class AgentWaits:
    """Counts the `node` steps of a console that have said that they wait, and have not got an agent."""

    def __init__(self) -> None:
        self._waiting = 0
        self.met_time_limit = False

    def watch(self, blocks: Iterable[Block]) -> Iterator[Block]:
        """Passes the blocks on, and notes whether a step was waiting when a time limit was reached."""
        for block in blocks:
            if self._waiting or _WAIT in block.text:
                self._read(block.text)
            yield block

    def _read(self, text: bytes) -> None:
        for event in _EVENT.findall(text):
            if event == _WAIT:
                self._waiting += 1
            elif event == _TIME_IS_UP:
                self.met_time_limit |= self._waiting > 0
            else:
                self._waiting = max(0, self._waiting - 1)
