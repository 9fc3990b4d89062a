"""The English that surrounds commands, and telling a slip of the finger from another word."""

import re

from bot.parser.markdown import OMITTED

# A word ends in a letter, so that a full stop after a name is not part of it.
WORD = re.compile(rf"{OMITTED}?(?!\._++(?!\w))[@./]*+\w(?:[\w./:@+=#%~-]*(?:[^\W_]|\+))?_*")

COURTESIES = frozenset(
    {"please", "pls", "plz", "kindly", "thanks", "thank", "you", "thx", "ty", "tia", "cheers", "hi", "hey"}
    | {"hello", "ok", "okay", "again", "now", "too", "also", "and", "then", "cc", "谢谢", "请"}
)
# Words at which a list without brackets turns into prose. Any other word could be a mistyped name or a
# condition ("all except", "edge when"), and is not guessed at.
PROSE_OPENERS = frozenset(
    {"because", "since", "as", "due", "so", "it", "its", "i", "we", "they", "this", "that", "the", "which"}
    | {"looks", "seems", "flaky", "see", "one", "once", "sorry", "hopefully", "let", "there", "why"}
)
# Any word could name a dependency, so a list of them without brackets ends at these as well.
FUNCTION_WORDS = frozenset(
    {"to", "from", "for", "in", "on", "at", "by", "with", "until", "if", "when", "but", "not", "except"}
    | {"is", "was", "are", "will", "would", "can", "should", "a", "an", "or", "only", "here", "like"}
)
# What other bots are told, and this one has no command for.
FOREIGN_VERBS = frozenset(
    {"merge", "rebase", "revert", "r+", "assign", "close", "reopen", "skip", "review", "backport"}
    | {"cherry-pick", "recreate"}
)
# One letter from a verb, but a statement about the bot: "@bot runs the tests".
STATEMENTS = frozenset(
    {"runs", "ran", "helps", "held", "cancels", "allows", "states", "fun"}
    | {"approves", "approved", "overrides", "overrode"}
)


def fold(word: str) -> str:
    """Returns the form in which words are compared."""
    return word.strip("_").lower().replace("_", "-")


def one_slip_apart(typed: str, word: str) -> bool:
    """Equal but for one added, missing or wrong letter, or two swapped ones."""
    if abs(len(typed) - len(word)) > 1:
        return False
    same = next((at for at, (a, b) in enumerate(zip(typed, word, strict=False)) if a != b), None)
    if same is None:
        return True
    typed = typed[same:]
    word = word[same:]
    return typed[1:] in (word, word[1:]) or typed == word[1:] or typed == word[1::-1] + word[2:]


_PROSE = re.compile(
    r"(?<!\w)[:@][\w+/-]++:?|\[x\]|(?:a lot|very much|so much|in advance)\b"
    rf"|(?P<word>[^\W_]+|{OMITTED})",
    re.IGNORECASE,
)


def has_prose(text: str) -> bool:
    """Whether there is more than punctuation, emoji, mentions and good manners."""
    return any(match["word"] and match["word"].lower() not in COURTESIES for match in _PROSE.finditer(text))
