"""Every command. The parser, the hints, the help and the permission look-ups all follow from this list."""

from collections.abc import Sequence
from typing import Any

from bot.core.checks.check import Check
from bot.core.commands.allow import allow_command
from bot.core.commands.approve import APPROVE, APPROVE_ALWAYS
from bot.core.commands.cancel import CANCEL
from bot.core.commands.inform import HELP, HINT, STATUS
from bot.core.commands.labels import LABEL_COMMANDS
from bot.core.commands.override import OVERRIDE
from bot.core.commands.quarantine import QUARANTINE, UNQUARANTINE
from bot.core.commands.run import RUN
from bot.core.commands.spec import CommandSpec

COMMANDS = (
    RUN,
    CANCEL,
    APPROVE,
    APPROVE_ALWAYS,
    OVERRIDE,
    QUARANTINE,
    UNQUARANTINE,
    *LABEL_COMMANDS,
    STATUS,
    HELP,
    HINT,
)


def commands_with(checks: Sequence[Check[Any]]) -> tuple[CommandSpec, ...]:
    """Returns every command, including the `allow` command of each check that has one."""
    return (*COMMANDS, *(allow_command(check, check.allow) for check in checks if check.allow))
