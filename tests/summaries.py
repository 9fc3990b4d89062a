"""Reads a summary as a person would, and holds it against the statuses. It uses none of the bot's code."""

import re

RED = ("failure", "error")
# How a line begins that names jobs or checks, and what their statuses must then be.
CLAIMS = {
    r"Passed: (.*)": lambda status: status.state == "success" and not _is_decided(status),
    r"Skipped as not needed.*?: (.*)": lambda status: status.description.startswith("Skipped"),
    r"(\S+) counts as passed": lambda status: status.state == "success" and _is_decided(status),
    r"#### (\S+)": lambda status: status.state in RED,
    r"(.* is red only because .*)": lambda status: status.state in RED,
    r"Cancelled or aborted: (.*?)\.(?: |$)": lambda status: status.state in RED,
    r"A conflict with \S+ stopped (.*?)\.(?: |$)": lambda status: status.state in RED,
    r"Passed too long ago.*?: (.*?)\.(?: |$)": lambda status: "Renew it" in status.description,
}
PASSING_STATES = re.compile(r"Queued|Running|[Ww]aiting for|pending|Delayed|will be re-run")


def opening(body):
    """Returns the first line that a reader sees."""
    return body.splitlines()[1]


def contradictions(body, head, statuses):
    """Yields what a settled summary says that is not so. `statuses` are the head's, by context."""
    text = body.partition("<details><summary>Commands")[0].partition("These are my commands")[0]
    by_name = {context.rpartition("/")[2]: status for context, status in statuses.items()}
    if passing := PASSING_STATES.search(text):
        yield f"it says '{passing[0]}'"
    if not opening(body).startswith("**"):
        return
    if f"about commit {head[:7]}" not in text:
        yield f"it is not about {head[:7]}"
    for pattern, holds in CLAIMS.items():
        for line in re.finditer(f"^{pattern}", text, re.MULTILINE):
            for name in re.findall("`(.+?)`", line[1]):
                if name not in by_name or not holds(by_name[name]):
                    yield f"it says '{line[0][:60]}', but {name} shows {by_name.get(name)}"
    if opening(body).startswith("**Nothing"):
        for name, status in by_name.items():
            is_named = re.search(rf"`{name}`\]\(\S*\)(?: is not yours| may be| could not|[,.])", text)
            if status.state == "failure" and not is_named:
                yield f"it finds nothing to fix, but {name} has failed"


def _is_decided(status):
    """Whether a green rests on something else than a passed build or check."""
    return status.description.startswith(("Skipped", "Overridden", "Accepted", "Passed but for"))
