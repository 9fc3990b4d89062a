"""Making one explanation of the failures of several parallel branches."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, zip_longest

from bot.triage.excerpt import KEY_LINES, TESTS, distinct
from bot.triage.result import BranchFailure, Explanation
from bot.triage.seeds import MOST_SEEDS
from bot.triage.signatures import SIGNATURES

MOST_BRANCHES = 20
# A re-run helps only if it would mend every branch, so `infrastructure` comes last.
_PRECEDENCE = {"test": 0, "build": 0, "timeout": 0, "unknown": 1, "infrastructure": 2}


def combine(parts: Sequence[tuple[str | None, Explanation]]) -> Explanation:
    """Makes one explanation of those of the failed branches.

    `parts` holds each failed branch's name, if it has one, and explanation, in order of failure.
    """
    ordered = sorted(parts, key=lambda part: _PRECEDENCE[part[1].cause])
    explanations = [part for _, part in ordered]
    in_turn = chain.from_iterable(zip_longest(*(part.key_lines for part in explanations), fillvalue=""))
    shown = distinct(in_turn, KEY_LINES)
    nameless = [f"{name}: {part.reason}" for name, part in ordered if not (part.tests or part.signatures)]
    others = [*(nameless if parts[1:] else ()), *(key for part in explanations for key in part.other_errors)]
    return replace(
        explanations[0],
        key_lines=distinct((x for part in explanations for x in part.key_lines if x in shown), KEY_LINES),
        tests=distinct((name for part in explanations for name in part.tests), TESTS),
        signatures=distinct((key for part in explanations for key in part.signatures), SIGNATURES),
        other_errors=distinct(others, SIGNATURES),
        errors=tuple(dict.fromkeys(error for part in explanations for error in part.errors))[:TESTS],
        seeds=distinct((seed for part in explanations for seed in part.seeds), MOST_SEEDS),
        new_complaints=tuple(dict.fromkeys(key for part in explanations for key in part.new_complaints)),
        other_complaints=tuple(dict.fromkeys(key for part in explanations for key in part.other_complaints)),
        branches=tuple(
            BranchFailure(name, part.cause, part.reason, part.key_lines, part.tests, part.agent, part.log_url)
            for name, part in ordered[:MOST_BRANCHES]
            if name
        ),
    )
