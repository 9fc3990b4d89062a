"""Whether two builds failed in the same way. A test's name alone does not say so."""

from typing import Literal

from bot.core.blame.parts import is_fully_named, manner, parts
from bot.triage.result import Explanation

Likeness = Literal["same", "different", "unknown"]

# All that a test runner prints about a failure that has no message.
_BARE_FAILURE_WORDS = frozenset({"fail", "failed", "failure", "error", "not", "ok", "s", "ms", "sec"})
_UNFINISHED_ENDINGS = ("...", "…", ":")  # a message that ends so was cut, or has more lines


def compare_errors(one: str, other: str) -> Likeness:
    """Says whether two messages of one test tell of the same failure.

    Where a runner gives no message, the name is all there is, so two failures without one are the same.
    """
    words = _telling_words(one)
    other_words = _telling_words(other)
    if words == other_words:
        return "same"
    if not words or not other_words:
        return "unknown"
    is_cut_short = _is_start_of(one, other) or _is_start_of(other, one)
    return "same" if is_cut_short else "different"


def compare_part(part: str, ours: Explanation, theirs: Explanation) -> Likeness:
    """Says whether a test or signature of our failure failed in the same way in theirs.

    A test has a message for each parallel branch that ran it, and each of ours needs its like.
    """
    if part not in parts(theirs):
        return "different"
    their_errors = _errors_of(part, theirs)
    found = [{compare_errors(error, each) for each in their_errors} for error in _errors_of(part, ours)]
    if all("same" in likenesses for likenesses in found):
        return "same"
    return "different" if {"different"} in found else "unknown"


def added_errors(ours: Explanation, *theirs: Explanation) -> tuple[str, ...]:
    """Returns the errors in our log, beside its tests and signatures, that none of their logs has."""
    known: set[str] = set()
    for each in theirs:
        known.update(each.other_errors, each.new_complaints, each.other_complaints)
    return tuple(key for key in dict.fromkeys((*ours.other_errors, *ours.new_complaints)) if key not in known)


def is_covered_by(ours: Explanation, theirs: Explanation) -> bool:
    """Whether all that failed in our build failed in theirs too, and in the same way."""
    return (
        is_fully_named(ours)
        and all(compare_part(part, ours, theirs) == "same" for part in parts(ours))
        and not added_errors(ours, theirs)
        and (ours.cause != "timeout" or theirs.cause == "timeout")
    )


def _errors_of(part: str, explanation: Explanation) -> list[str]:
    """Returns a test's messages, or one empty message if it has none."""
    return [error for name, error in explanation.errors if name == part] or [""]


def _telling_words(error: str) -> tuple[str, ...]:
    """Returns a message's manner, or nothing if it only says that the test failed."""
    words = manner(error)
    return () if _BARE_FAILURE_WORDS.issuperset(word.lower() for word in words) else words


def _is_start_of(short: str, long: str) -> bool:
    """Whether the second message begins with the first, as where one is from a runner's short summary.

    The type of an error alone is too little, unless the runner shows that more would follow.
    """
    words = manner(short)
    return (len(words) > 1 or short.endswith(_UNFINISHED_ENDINGS)) and manner(long)[: len(words)] == words
