"""What follows from a diagnosis: the status' words, and whether the bot re-runs the job."""

from bot.model.diagnosis import BlameDigest, Diagnosis
from bot.settings.schema import Repository
from bot.text import STATUS_DESCRIPTION_LIMIT

BASE_FIX = "base fix"
FLAKY = "flaky"
INFRASTRUCTURE = "infrastructure"
MOST_REFUNDS = 5  # so that an agent which nobody repairs cannot cost builds for ever


def retry_reason(diagnosis: Diagnosis | None, repository: Repository) -> str:
    """Returns why the failure deserves an automatic re-run, or "" if it does not."""
    if diagnosis is None:
        return ""
    is_flaky = repository.retry_flaky and diagnosis.only_flakes
    if diagnosis.inherited and not (is_flaky and diagnosis.base.repaired):
        return BASE_FIX if repository.retry_after_base_fix and diagnosis.base.repaired else ""
    if diagnosis.cause == "infrastructure":
        return INFRASTRUCTURE
    return FLAKY if is_flaky else ""


def blame_phrase(diagnosis: Diagnosis, branch: str) -> str:
    """Says whose failure it is, if none of it is the change's own. Otherwise returns ""."""
    if diagnosis.inherited:
        return f"also fails on {branch[:40]}"
    if diagnosis.bad_agent:
        return f"bad agent {diagnosis.bad_agent.name[:40]}".rstrip()
    if diagnosis.only_flakes:
        return "known to be flaky"
    return "also hits other pull requests" if diagnosis.all_elsewhere else ""


def description(diagnosis: Diagnosis, branch: str, follow_up: str) -> str:
    """Words a failure for its status, and shortens the detail where all of it does not fit."""
    explanation = diagnosis.explanation
    cause = diagnosis.cause
    label = {"timeout": "Timeout", "unknown": "Failed"}.get(cause, f"{cause.capitalize()} failure")
    ending = (f"; {whose}" if (whose := blame_phrase(diagnosis, branch)) else "") + follow_up
    if cause == "unknown":
        return label + ending
    room = max(10, min(95, STATUS_DESCRIPTION_LIMIT - len(label) - len(ending) - 2))
    if tests := explanation.tests if explanation.cause == "test" else ():
        more = f" and {len(tests) - 1} more" if tests[1:] else ""
        named = min(tests, key=lambda test: test in diagnosis.base.shared)  # the change's own, if it has one
        return f"{label}: {named[-max(1, min(80, room - len(more))) :]}{more}{ending}"
    return f"{label}: {explanation.reason[:room]}{ending}"


def blame_digest(diagnosis: Diagnosis) -> BlameDigest:
    """Reduces a diagnosis to the facts that decide whose failure it is."""
    return BlameDigest(
        base_outcome=diagnosis.base.outcome,
        shared_with_base=len(diagnosis.base.shared),
        inherited=diagnosis.inherited,
        base_repaired=bool(diagnosis.base.repaired),
        known_flakes=sum(test.is_known and not test.doubt for test in diagnosis.flaky),
        bad_agent=bool(diagnosis.bad_agent),
        seen_elsewhere=bool(diagnosis.elsewhere),
        all_elsewhere=diagnosis.all_elsewhere,
    )
