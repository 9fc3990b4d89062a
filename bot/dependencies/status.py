"""What a report means for the commit status, and what `allow downgrade` accepts."""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from bot.dependencies.report import Finding, Report
from bot.text import plain, status_description

State = Literal["failure", "error", "pending", "success"]
_WORST_FIRST: tuple[State, ...] = ("failure", "error", "pending")


class Status(NamedTuple):
    state: State
    description: str


def state_of(finding: Finding) -> State:
    if finding.verdict == "downgrade":
        return "success" if finding.transitive else "failure"
    if finding.verdict == "source-changed" or finding.problem in ("not-found", "unreadable", "truncated"):
        return "error"
    return "pending" if finding.problem == "outage" else "success"


def blocking(report: Report, accepted: Collection[str] = ()) -> list[Finding]:
    """Returns the findings that need a repair or an acceptance, downgrades first."""
    unaccepted = [finding for finding in report.findings if finding.key not in accepted]
    return [finding for state in ("failure", "error") for finding in unaccepted if state_of(finding) == state]


def needs_retry(report: Report) -> bool:
    """Whether an upstream could not be reached, so that this report is not the last word."""
    return any(finding.problem == "outage" for finding in report.findings)


def notes(report: Report) -> list[Finding]:
    """Returns the findings that are worth a mention and block nothing."""
    return [finding for finding in report.findings if state_of(finding) == "success" and _notable(finding)]


def _notable(finding: Finding) -> bool:
    return finding.verdict != "upgrade" or finding.off_branch


def commit_status(report: Report, accepted: Collection[str] = (), by: str = "") -> Status:
    """Returns the report's status. `accepted` has the `Finding.key` of each move that was allowed."""
    unaccepted = [finding for finding in report.findings if finding.key not in accepted]
    for state in _WORST_FIRST:
        if findings := [finding for finding in unaccepted if state_of(finding) == state]:
            return Status(state, _describe("", findings))
    if allowed := [finding for finding in report.findings if state_of(finding) != "success"]:
        return Status("success", _describe(f"Accepted by {by}: " if by else "Accepted: ", allowed))
    if noted := notes(report):
        return Status("success", _describe("Note: ", noted))
    return Status("success", "No dependency moves backwards" if report.touched else "No dependency changes")


def _describe(lead: str, findings: Sequence[Finding]) -> str:
    more = f" (and {len(findings) - 1} more)" if len(findings) > 1 else ""
    return status_description(plain(lead + headline(findings[0]), 120) + more)


def headline(finding: Finding) -> str:
    """Words a finding in one line of plain text."""
    name = plain(finding.name, 60)
    move = f"from {plain(finding.old_label, 40)} to {plain(finding.new_label, 40)}"
    if finding.verdict == "source-changed":
        return f"{name} changes its source to {plain(finding.new_url) or 'none'}"
    if finding.verdict != "unknown":
        how = ("probably " if finding.probable else "") + f"{finding.verdict}d"
        transitive = " (transitive)" if finding.transitive else ""
        off_branch = ", which is on no upstream branch or tag" if finding.off_branch else ""
        return f"{name}{transitive} is {how} {move}{off_branch}"
    if finding.problem == "unordered":
        return f"{name} moves {move}, which cannot be ordered"
    if finding.problem == "repaired":
        return f"{name} is repaired; {finding.evidence}"
    return f"Could not verify {name}: {finding.evidence}"


def select(report: Report, names: Sequence[str] = (), accepted: Collection[str] = ()) -> list[Finding]:
    """Returns what `allow downgrade` accepts: every blocking finding, or those that answer to `names`."""
    candidates = blocking(report, accepted)
    wanted = {_fold(name) for name in names}
    if not wanted or "all" in wanted:
        return candidates
    # A full name means that dependency alone, even where it is also the short name of another.
    short = wanted - {_fold(finding.name) for finding in blocking(report)}
    return [finding for finding in candidates if _fold(finding.name) in wanted or short & _aliases(finding)]


def _aliases(finding: Finding) -> set[str]:
    spellings = (finding.name, finding.file, finding.old_url.removesuffix(".git"))
    last_parts = (spelling.replace(":", "/").rpartition("/")[2] for spelling in spellings)
    return {_fold(alias) for alias in (finding.file, *last_parts) if alias}


def _fold(name: str) -> str:
    return name.strip("`'\" /").casefold().replace("_", "-")
