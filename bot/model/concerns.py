"""Whose a result that is not green is, and what comes next. The values are stored: see memory.py."""

from dataclasses import dataclass
from enum import StrEnum


class Whose(StrEnum):
    """Who has to fix it, as far as the evidence goes."""

    AUTHOR = "author"
    PROBABLY_AUTHOR = "probably author"
    UNKNOWN = "unknown"
    OTHERS = "others"
    NOBODY = "nobody"  # nothing failed: the job was cancelled, or its pass is too old


class Step(StrEnum):
    """What is to be done about it."""

    FIX = "fix"
    FIX_OR_RERUN = "fix or re-run"
    RESOLVE_CONFLICT = "resolve conflict"
    FIX_OR_ACCEPT = "fix or accept"  # what a check has found
    READ_CHECK = "read check"  # that could not give a verdict
    RERUN = "re-run"
    RERUN_LATER = "re-run later"  # when other pull requests no longer fail alike
    RERUN_WITH_REPAIR = "re-run with repair"
    AWAIT_REPAIR = "await repair"  # of the base branch
    AWAIT_REPAIR_AND_RERUN = "await repair and re-run"  # by the bot
    REBASE_AFTER_REPAIR = "rebase after repair"
    AWAIT_RERUN = "await re-run"
    AWAIT_INSPECTION = "await inspection"  # which tells whether it passes by quarantine
    ASK_OPERATOR = "ask operator"
    RUN_AFTER_ALL = "run after all"
    RENEW = "renew"


@dataclass(frozen=True)
class ShownAdvice:
    """What the summary says about a job that is not green, besides its result."""

    whose: Whose
    step: Step
    is_quarantined: bool = False
