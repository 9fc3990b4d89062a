"""Ranking a step's last lines where no rule names the cause. With a baseline, only new lines count."""

from bot.triage.baseline import Baseline
from bot.triage.rule import matches
from bot.triage.scan import COMMAND
from bot.triage.steps import Step
from bot.triage.wording import is_routine, is_vague, says_nothing, telling_words, weight

_UNFAMILIAR = 0.4  # of a line's words
_LAST_LINES = 12
_GAP = 2  # lines between two that still belong to one message


def ranked(step: Step, baseline: Baseline | None) -> list[bytes]:
    """Ranks the lines, the likeliest cause first. Those that say nothing are left out."""
    if baseline and step.new is not None:
        rest = sorted(step.new.values(), key=lambda line: _rank(line, baseline))[::-1]
        new = dict.fromkeys([*new_passage(step, baseline), *filter(weight, rest)])
        return [line for line in new if not says_nothing(line)]
    lines = [line for line in step.ending if weight(line) and not (says_nothing(line) or is_routine(line))]
    errors = [line for line in lines if weight(line) == 3]
    complaints = [line for line in lines if weight(line) >= 2]
    # The last error is as often an effect as the first is harmless, so both ends are shown.
    latest = _of_last_command(step.ending)[-_LAST_LINES:]
    best = [
        *_lead([line for line in latest if line in lines], lines),
        *complaints[:-3:-1],
        *errors[:-3:-1],
        *lines[-1:],
        *(errors or complaints)[:1],
        *lines[-2:],
    ]
    return list(dict.fromkeys([*best, *reversed(complaints), *reversed(lines)]))


def new_passage(step: Step, baseline: Baseline) -> list[bytes]:
    """Returns the run of new lines that most looks like the cause, its weightiest lines first."""
    runs: list[list[bytes]] = []
    previous = -_GAP - 2
    for number, line in (step.new or {}).items():
        if number - previous > _GAP + 1:
            runs.append([])
        previous = number
        # What an earlier stage printed without complaint may be new in every pull request.
        if weight(line) >= (2 if number < step.stage_start else 1) and telling_words(line):
            runs[-1].append(line)
    best = max(reversed(runs), key=lambda run: max((_rank(x, baseline) for x in run), default=()), default=[])
    unfamiliar = [line for line in best if _rank(line, baseline) > (1, False)] or best
    if len(unfamiliar) > 4:  # the start of a message and its end
        alarming = [line for line in unfamiliar if weight(line) > 1]
        unfamiliar = list(dict.fromkeys([*alarming[:2], *alarming[-2:], *unfamiliar[-3:], *unfamiliar[:2]]))[
            :5
        ]
    return sorted(unfamiliar, key=weight, reverse=True)


def _lead(latest: list[bytes], lines: list[bytes]) -> list[bytes]:
    """Returns the first error among the latest lines, or else the complaint that gives a reason."""
    errors = [line for line in latest if weight(line) == 3]
    complaints = [line for line in latest if weight(line) == 2]
    if errors or not complaints:
        return errors[:1]
    if reasons := [line for line in complaints if not is_vague(line)]:
        return reasons[:1]
    below = lines.index(complaints[-1]) + 1
    return lines[below : below + 1]


def _of_last_command(lines: list[bytes]) -> list[bytes]:
    """Returns what the last command that complained has printed."""
    end = max((index for index, line in enumerate(lines) if weight(line) > 1), default=0)
    start = max((index for index, line in enumerate(lines[:end]) if matches(COMMAND, line)), default=0)
    return lines[start : end + 1]


def _rank(line: bytes, baseline: Baseline) -> tuple[int, bool]:
    return weight(line), baseline.novelty(line) >= _UNFAMILIAR
