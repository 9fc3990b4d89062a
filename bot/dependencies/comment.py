"""The comment on a pull request. Whatever came from a file or an upstream stands in a code span or block."""

import shlex
from collections.abc import Collection, Sequence

from bot.dependencies.report import Finding, Report
from bot.dependencies.status import blocking, headline, needs_retry, notes, state_of
from bot.text import code, code_block, plain

CLEARED = "### Dependencies\n\nResolved: no dependency moves backwards any more."
_MOST_DETAILED = 10
_MOST_LISTED = 20
_MOST_CHARACTERS = 30_000  # of details
_MOST_WITH_LIST = (
    45_000  # with the problems after them; other lists add under 15,000, and GitHub takes 65,536
)
_LONGEST_COMMAND = 600


def comment(
    report: Report, accepted: Collection[str] = (), *, bot_name: str, by: str = "a committer"
) -> str | None:
    """Returns the comment's text, or None where there is nothing to repair and nothing was accepted.

    On None, an earlier comment becomes `CLEARED`, unless the report `needs_retry`.
    """
    problems = blocking(report, accepted)
    allowed = [finding for finding in blocking(report) if finding.key in accepted]
    if not problems and not allowed:
        return None
    parts = ["### Dependencies", *_details(problems, report)]
    if problems:
        command = f"@{bot_name} allow downgrade"
        parts.append(
            f"If this is intended, a committer can accept it with {code(command)}, or one dependency with "
            f"{code(f'{command} [{problems[0].name}]')}. "
            "That holds for this move only, also after later pushes."
        )
    parts += _listing(f"Accepted by {by}:", allowed)
    if needs_retry(report):
        waiting = [finding for finding in report.findings if state_of(finding) == "pending"]
        parts += _listing("To be checked again:", waiting)
    parts += _listing("Also noted:", notes(report))
    return "\n\n".join(parts)


def listed(report: Report, accepted: Collection[str] = ()) -> list[Finding]:
    """Returns the unaccepted findings that the comment names. The rest appear once these are dealt with."""
    problems = blocking(report, accepted)
    detailed, lines = _fitting(problems, report)
    return problems[: len(detailed) + len(lines)]


def landed_comment(report: Report, branch: str, accepted: Collection[str] = ()) -> str | None:
    """Words the comment for a pull request that brought a downgrade onto `branch`, or returns None."""
    landed = [finding for finding in blocking(report, accepted) if finding.verdict == "downgrade"]
    if not landed:
        return None
    opening = f"This moved a dependency backwards on {code(branch)}. A new pull request can repair it."
    return "\n\n".join(["### Dependencies", opening, *_details(landed, report)])


def repair_commands(finding: Finding, report: Report) -> list[str]:
    """Returns the shell commands that repair a finding, or none where they would not be exact.

    They are to be run at the top of the branch's checkout.
    """
    if finding.verdict == "source-changed":
        configure = ["config", "-f", ".gitmodules"]
        steps = [[*configure, f"submodule.{finding.name}.url", finding.written_url or finding.old_url]]
        if not finding.new_url:  # the whole entry may be gone
            steps.append([*configure, f"submodule.{finding.name}.path", finding.file])
        steps.append(["commit", "-m", f"Restore the source of {finding.name}", ".gitmodules"])
    elif finding.kind == "submodule":
        steps = [
            ["update-index", "--cacheinfo", f"160000,{finding.old},{finding.file}"],
            ["commit", "-m", f"Restore {finding.name} to {finding.old_label}"],
        ]
    elif finding.kind == "pin" and not (finding.old_file or finding.base_moved or finding.was_malformed):
        path = f":(literal){finding.file}" if set(finding.file) & set(":*?[\\") else finding.file
        steps = [
            ["checkout", *([] if finding.whole_file else ["--patch"]), report.merge_base, "--", path],
            ["commit", "-m", f"Restore versions in {finding.file}"],
        ]
    else:
        return []
    commands = [shlex.join(["git", *step]) for step in steps]
    # A command that had to be altered for display would do something else.
    exact = all(plain(line, _LONGEST_COMMAND) == line and "<!--" not in line for line in commands)
    return commands if exact else []


def remarks(finding: Finding) -> list[str]:
    """Sentences that hold nobody else's text."""
    found = []
    if finding.lost:
        found.append(f"It gains {finding.gained} and drops {finding.lost} upstream commits.")
    if finding.returns_to_earlier:
        found.append(
            "This returns to an older pointer that the project has already left: the mark of a stale "
            "checkout, committed without `git submodule update`."
        )
    if finding.off_branch:
        found.append("The new commit is on no upstream branch or tag.")
    return found


def _details(findings: Sequence[Finding], report: Report) -> list[str]:
    detailed, lines = _fitting(findings, report)
    if left_out := len(findings) - len(detailed) - len(lines):
        lines.append(f"- and {left_out} more")
    return [*detailed, "And:", "\n".join(lines)] if lines else detailed


def _fitting(findings: Sequence[Finding], report: Report) -> tuple[list[str], list[str]]:
    """Returns a section for each of the first findings, and a line for as many of the others as fit."""
    sections: list[str] = []
    shown: list[list[str]] = []
    for finding in findings[:_MOST_DETAILED]:
        commands = repair_commands(finding, report)
        section = "\n\n".join([*_description(finding), *_repair(finding, commands, commands in shown)])
        shown.append(commands)
        if sum(map(len, sections)) + len(section) > _MOST_CHARACTERS:
            break
        sections.append(section)
    lines = []
    room = _MOST_WITH_LIST - sum(map(len, sections))
    for finding in findings[len(sections) :]:
        line = f"- {code(headline(finding))}"
        room -= len(line) + 1
        if room < 0:
            break
        lines.append(line)
    return sections, lines


def _description(finding: Finding) -> list[str]:
    parts = [_opening(finding), " ".join([f"Evidence: {code(finding.evidence, 300)}.", *remarks(finding)])]
    if finding.base_moved:
        parts.append(
            f"The base branch is already at {code(finding.old_label)}; "
            "keep that when you resolve the conflict."
        )
    if finding.lost_commits:
        parts += ["The newest upstream work that is lost:", code_block(list(finding.lost_commits), 120)]
    return parts


def _repair(finding: Finding, commands: list[str], repeated: bool) -> list[str]:
    if not commands:
        return (
            [f"To repair it, set it back to {code(finding.old)}."] if finding.verdict == "downgrade" else []
        )
    if repeated:
        return ["The commands above for this file repair it too."]
    parts = ["To repair it, run this on your branch and push:", code_block(commands, _LONGEST_COMMAND)]
    if finding.kind == "pin" and not finding.whole_file:
        parts.append("Git asks about each change in the file: answer `y` where it restores a version.")
    elif finding.kind == "submodule" and finding.verdict != "source-changed":
        parts.append("Then run `git submodule update`, so that your next commit does not move it again.")
    return parts


def _opening(finding: Finding) -> str:
    name = code(finding.name)
    if finding.kind in ("file", "file-list"):
        return f"**Could not verify** {name}."
    if finding.verdict == "source-changed":
        old = code(finding.old_url)
        new = code(finding.new_url or "none")
        return f"**Changed source:** {name} moves from {old} to {new}."
    title = "Could not verify"
    if finding.verdict == "downgrade":
        title = "Probably a downgrade" if finding.probable else "Downgrade"
    place = "" if finding.file == finding.name else f" in {code(finding.file)}"
    old = _version(finding.old, finding.old_tag)
    new = _version(finding.new, finding.new_tag)
    return f"**{title}:** {name}{place} moves from {old} to {new}."


def _version(value: str, tag: str) -> str:
    return f"{code(tag)} ({code(value[:10])})" if tag else code(value)


def _listing(title: str, findings: Sequence[Finding]) -> list[str]:
    lines = [f"- {code(headline(finding))}" for finding in findings[:_MOST_LISTED]]
    if len(findings) > _MOST_LISTED:
        lines.append(f"- and {len(findings) - _MOST_LISTED} more")
    return [title, "\n".join(lines)] if lines else []
