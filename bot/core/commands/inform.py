"""`status`, `help`, and the hint that an unclear command gets."""

from collections.abc import Sequence

from bot.core import messages
from bot.core.commands.spec import Call, CommandSpec
from bot.core.turn import Situation
from bot.model.commands import Outcome
from bot.model.comments import ReplyPart
from bot.parser.namelists import SPECIAL_LISTS
from bot.parser.parsing import HINT_NAMES, MAX_COMMANDS
from bot.parser.syntax import Syntax
from bot.parser.wordlists import fold
from bot.text import code

_MISTAKES = {
    "no-jobs": "That command needs a list, so I did nothing.",
    "no-reason": "That command needs a reason on the same line, so I did nothing.",
    "conditional": "That command takes no condition, exception or question, so I did nothing.",
    "unknown-verb": "I did not understand that command, so I did nothing.",
    "mid-sentence": "A command in the middle of a sentence reads as an explanation, so I did nothing.",
    "in-description": "I take commands from comments, not from the description, so I did nothing.",
    "edited": "That comment has been edited, so I cannot tell what it first asked, and did nothing.",
    "too-long": "That comment is too long for me to read, so I did nothing.",
}


def manual(turn: Situation, specs: Sequence[CommandSpec]) -> str:
    """Words the table of the commands that this repository offers, and the list of its jobs."""
    settings = turn.settings
    repository = turn.repository
    rows = [
        f"| `@{settings.bot_name} {form}` | {effect} |"
        for spec in specs
        if spec.is_offered(settings, repository)
        for form, effect in spec.help.items()
    ]
    table = "\n".join(["| Comment | Effect |", "|---|---|", *rows])
    allowed = f"CI can be run and cancelled by {messages.who(repository, repository.allow)}."
    jobs = messages.job_list(turn.jobs, turn.pull.base)
    return f"These are my commands:\n\n{table}\n\n{jobs}\n\n{allowed}"


def _status(call: Call) -> Outcome:
    """Replies with the table of jobs."""
    call.turn.add_to_reply(ReplyPart(call.requester, is_job_table=True))
    return Outcome.ANSWERED


def _help(call: Call) -> Outcome:
    """Replies with the list of commands."""
    call.tell(manual(call.turn, call.specs))
    return Outcome.ANSWERED


def _hint(call: Call) -> Outcome:
    """Replies to a command that could not be understood."""
    call.tell(_hint_text(call))
    return Outcome.HINT


def _hint_text(call: Call) -> str:
    """Words what was wrong with a command, and what to write instead."""
    turn = call.turn
    command = call.command
    if command.mistake == "too-many":
        limits = f"{MAX_COMMANDS} in a comment, {turn.settings.caps.commands_per_pull} an hour here"
        return f"That is too many commands (I take {limits}), so I did nothing."
    text = _MISTAKES.get(command.mistake or "unknown-verb") or _unknown_jobs(command.names)
    jobs = turn.jobs if turn.memory.pull else []  # an issue has none
    unusable = turn.repository.jobs.keys() - {job.name for job in jobs}
    unusable |= {
        spec.syntax.phrase for spec in call.specs if not spec.is_offered(turn.settings, turn.repository)
    }
    guesses = command.corrections or tuple(filter(None, [command.suggestion]))
    example = command.example
    if unusable.intersection(guesses):
        example = ""
    elif guesses and command.mistake in ("unknown-job", "unknown-verb"):
        text += f" Did you mean {messages.joined([code(guess) for guess in guesses], HINT_NAMES)}?"
    typed = messages.typed(turn.settings, example or "help")
    advice = f"Post a new comment (I do not act on edits), such as {typed}."
    return f"{text}\n\n{advice} {messages.job_list(jobs)}".rstrip()


def _unknown_jobs(words: Sequence[str]) -> str:
    """Words what is wrong with these words in a list of jobs."""
    special = [word for word in words if fold(word) in SPECIAL_LISTS]
    unknown = [word for word in words if word not in special]
    faults = [f"I know no job called {messages.listing(unknown)}"] if unknown else []
    faults += [f"{messages.listing(special)} cannot stand for jobs in that list"] if special else []
    return f"{', and '.join(faults)}, so I did nothing."


STATUS = CommandSpec(
    Syntax("status", ("status",)), {"status": "shows how each job and check stands"}, _status
)
HELP = CommandSpec(
    Syntax("help", ("help",), guesses=("usage", "commands")), {"help": "lists the commands and jobs"}, _help
)
HINT = CommandSpec(Syntax("hint", ()), {}, _hint)
