"""Reading what follows a command's phrase: one function for each kind of argument."""

import re
from collections.abc import Callable

from bot.model.commands import Command, Mistake
from bot.parser.markdown import LINKED, OMITTED
from bot.parser.namelists import SPECIAL_LISTS, JobNames, Names, Proofread, read_list, rest_of_line
from bot.parser.syntax import Argument, Syntax
from bot.parser.wordlists import fold, has_prose
from bot.text import plain

Reading = tuple[list[Command], int]  # and where the text after them begins

LONGEST_REASON = 200
_EXCEPT = re.compile(
    r"(?<![\w-])(?:(?P<plainly>except(?: +for)?|excluding)|but(?: +not)?|without|minus|not)(?![\w-])",
    re.IGNORECASE,
)
_LOOK_AHEAD = 2000
_BRACKETED = re.compile(r" *\[([^\[\]\n]*+)\]")
_FURTHER_BRACKETS = re.compile(rf"(?:[ ,&+]|(?:and|with)\b)*+\[([^\[\]\n]*+)\](?!{LINKED})", re.IGNORECASE)
# A benchmark's name may end in parameters, as `test_conv[3, float32]` does.
_WITH_PARAMETERS = re.compile(r"[^\s,\[\]]++(?:\[[^\[\]\n]*+\])?+")
_LIST_WITH_PARAMETERS = re.compile(rf" *\[((?:[ ,]*+{_WITH_PARAMETERS.pattern})++) *\]")
_CONDITION = re.compile(
    r"[ ,:;(-]*+(?:but +)?(?:only +)?(?:if|unless|once|when|after|later|except|excluding)(?![\w-])",
    re.IGNORECASE,
)
_OPENING = re.compile(r"[ :]*\[")
_LIST_MARK = re.compile(r"[\[\](),\n]")
_LIST_OR_QUESTION = re.compile(r" *\[|[^.,;!\n]{0,200}\?")


def example(syntax: Syntax, jobs: tuple[str, ...] = ()) -> str:
    """Returns the command as it could be written. Without named jobs, it is the form that costs least."""
    listed = ", ".join(jobs)
    if syntax.argument == "jobs":
        return f"{syntax.phrase} [{listed or ('failed' if syntax.takes_failed else 'all')}]"
    arguments = {"jobs and reason": f" [{listed or 'job'}] REASON", "labels": " [label]"}
    arguments |= {"tests": " [test]", "tests and reason": " [test] REASON"}
    return syntax.phrase + arguments.get(syntax.argument, "")


def _hint(mistake: Mistake, syntax: Syntax, jobs: tuple[str, ...] = ()) -> list[Command]:
    return [Command("hint", mistake=mistake, suggestion=syntax.phrase, example=example(syntax, jobs))]


def _nothing(syntax: Syntax, text: str, start: int, jobs: JobNames) -> Reading:
    """Reads a command that takes no argument."""
    if syntax.unconditional and (_CONDITION.match(text, start) or _LIST_OR_QUESTION.match(text, start)):
        return _hint("conditional", syntax), start
    return [Command(syntax.verb)], start


def _bracketed(text: str, start: int) -> tuple[list[str], int]:
    """Returns what is inside each of the brackets that stand together here, and where the last one ends."""
    lists = []
    listed = _BRACKETED.match(text, start)
    while listed:
        lists.append(listed[1])
        start = listed.end()
        listed = _FURTHER_BRACKETS.match(text, start)
    return lists, start


def _jobs(syntax: Syntax, text: str, start: int, jobs: JobNames) -> Reading:
    """Reads a list of jobs, and the exceptions after it."""
    words, exceptions, end = _lists_around_except(text, start, jobs)
    if not words or exceptions == []:
        return _hint("no-jobs", syntax), end
    listed = jobs.proofread(words, SPECIAL_LISTS if syntax.takes_failed else ("all",))
    left_out = jobs.proofread(exceptions or [])
    if listed.unknown or left_out.unknown:
        return _correction(syntax, listed, left_out), end
    return [_scoped(syntax.verb, name, jobs, jobs.expand(left_out.names)) for name in listed.names], end


def _lists_around_except(text: str, start: int, jobs: JobNames) -> tuple[list[str], list[str] | None, int]:
    """Returns the jobs, the exceptions (None if there is no `except`), and the end of both."""
    if marker := _EXCEPT.search(text, start, start + _LOOK_AHEAD):
        words, end = read_list(text[: marker.start()], start, jobs)
        gap = text[end : marker.start()]
        exceptions, after = read_list(text, marker.end(), jobs)
        # "[all] except the slow one" must not start everything; "[edge], except it may fail" is prose.
        many = any(jobs.stands_for_several(word) for word in words)
        if marker["plainly"]:
            meant = any(map(jobs.nearly_knows, exceptions)) or (many and "\n" not in gap)
        else:  # an everyday word: "[all] but not edge" is an exception, "[all] but edge is flaky" is prose
            meant = many and "\n" not in text[end:after] and _are_only_jobs(exceptions, text, after, jobs)
        if words and meant and not has_prose(gap):
            return words, exceptions, max(after, marker.end())
    words, end = read_list(text, start, jobs)
    return words, None, end


def _are_only_jobs(words: list[str], text: str, end: int, jobs: JobNames) -> bool:
    """Whether each word is, or nearly is, a job's name, and no prose follows on the line."""
    named = (jobs.nearly_knows(word) and fold(word) not in SPECIAL_LISTS for word in words)
    return bool(words) and all(named) and not has_prose(rest_of_line(text, end))


def _correction(syntax: Syntax, listed: Proofread, left_out: Proofread) -> list[Command]:
    """Returns the hint for lists with unknown words. Its example corrects those and keeps the rest."""
    fallback = () if syntax.takes_failed else ("job",)  # since `all` would stop what nobody named
    corrected = example(syntax, tuple(dict.fromkeys(listed.names)) or fallback)
    exceptions = list(left_out.names)
    if not left_out.is_whole:
        exceptions.append("job")  # an exception that was dropped would start the job that was to be left out
    if exceptions:
        corrected += f" except [{', '.join(dict.fromkeys(exceptions))}]"
    unknown = (*listed.unknown, *left_out.unknown)
    corrections = (*listed.corrections, *left_out.corrections)
    return [Command("hint", names=unknown, mistake="unknown-job", corrections=corrections, example=corrected)]


def _scoped(verb: str, name: str, jobs: JobNames, excluded: tuple[str, ...]) -> Command:
    """Returns the command for one entry of a list: a job, a group, `all` or `failed`."""
    if name in SPECIAL_LISTS:
        return Command(verb, "all" if name == "all" else "failed", excluded=excluded)
    if name in jobs.groups:
        return Command(verb, groups=(name,), excluded=excluded)
    return Command(verb, names=(name,), excluded=excluded)


def _jobs_and_reason(syntax: Syntax, text: str, start: int, jobs: JobNames) -> Reading:
    """Reads jobs, and the rest of the line as a reason. Only brackets or known names make the list."""
    lists, end = _bracketed(text, start)
    words, end = (jobs.split(",".join(lists)), end) if lists else jobs.leading(text, start)
    if not words:
        return _hint("no-jobs", syntax), end
    listed = jobs.proofread(words)
    if listed.unknown:
        return _correction(syntax, listed, Proofread()), end
    if _CONDITION.match(text, end):
        return _hint("conditional", syntax, jobs.expand(words)), end
    reason, end = _reason(text, end)
    if not reason:
        return _hint("no-reason", syntax, jobs.expand(words)), end
    return [Command(syntax.verb, names=jobs.expand(words), reason=reason)], end


def _reason(text: str, start: int) -> tuple[str, int]:
    """Returns the rest of the line, or nothing if that is no reason, and where the line ends."""
    line = text[start:].partition("\n")[0]
    reason = line.replace(OMITTED, "").replace(LINKED, "").strip(" ,:;-")
    is_reason = has_prose(reason) and reason != "REASON"  # as copied from a hint
    return plain(reason, LONGEST_REASON) if is_reason else "", start + len(line)


def _tests(syntax: Syntax, text: str, start: int, jobs: JobNames) -> Reading:
    """Reads a list of tests, and a reason if one is needed. A name may contain any punctuation."""
    names, end = _nested_list(text, start)
    if not names or not all(names) or text.startswith(LINKED, end):
        return _hint("no-jobs", syntax), end
    if _CONDITION.match(text, end) or _LIST_OR_QUESTION.match(text, end):
        return _hint("conditional", syntax), end
    if syntax.argument == "tests":
        return [Command(syntax.verb, names=names)], end
    reason, end = _reason(text, end)
    return [Command(syntax.verb, names=names, reason=reason)] if reason else _hint("no-reason", syntax), end


def _nested_list(text: str, start: int) -> tuple[tuple[str, ...], int]:
    """Returns the items of the list that begins here, and its end. Nested commas divide nothing."""
    opening = _OPENING.match(text, start)
    if opening is None:
        return (), start
    items = []
    item_start = opening.end()
    depth = 0
    for mark in _LIST_MARK.finditer(text, item_start):
        if mark[0] == "\n":
            break
        if mark[0] in ",]" and not depth:
            items.append(plain(text[item_start : mark.start()].replace(OMITTED, ""), _LOOK_AHEAD))
            item_start = mark.end()
            if mark[0] == "]":
                return tuple(items), mark.end()
        elif mark[0] in "[(])":
            depth = max(0, depth + (1 if mark[0] in "[(" else -1))
    return (), start


def _findings(syntax: Syntax, text: str, start: int, jobs: JobNames) -> Reading:
    """Reads the names of findings. Without a list, the command is about all of them."""
    listed = _LIST_WITH_PARAMETERS.match(text, start)
    if listed and "[" in listed[1]:
        words = _WITH_PARAMETERS.findall(listed[1])
        end = listed.end()
    else:
        words, end = read_list(text, start, Names())
    names = [word.strip("_") if word.endswith("_") else word for word in words]
    names = [name.lstrip(OMITTED) for name in names]
    if not names and end == start and not has_prose(rest_of_line(text, start)):
        return [Command(syntax.verb, "all")], end
    if not names or not all(names):
        return _hint("no-jobs", syntax), end
    if "all" in map(fold, names) and len(names) == 1:
        return [Command(syntax.verb, "all")], end
    return [Command(syntax.verb, names=tuple(names))], end


def _labels(syntax: Syntax, text: str, start: int, jobs: JobNames) -> Reading:
    """Reads a list of labels. A label may contain spaces, so only commas divide them."""
    lists, end = _bracketed(text, start)
    parts = ",".join(lists).replace(OMITTED, "").split(",")
    names = tuple(filter(None, (" ".join(part.split()).strip("\"'") for part in parts)))
    return ([Command(syntax.verb, names=names)] if names else _hint("no-jobs", syntax)), end


READERS: dict[Argument, Callable[[Syntax, str, int, JobNames], Reading]] = {
    "none": _nothing,
    "jobs": _jobs,
    "jobs and reason": _jobs_and_reason,
    "findings": _findings,
    "labels": _labels,
    "tests": _tests,
    "tests and reason": _tests,
}
