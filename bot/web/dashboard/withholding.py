"""Keeps the text of logs off a public dashboard. Every value that a page is given passes through here."""

from collections.abc import Collection
from dataclasses import replace
from typing import TypeGuard

from bot.model import withholding
from bot.model.orders import JobRow
from bot.model.quarantine import public_name
from bot.settings.schema import Settings
from bot.store.branch_reports import BranchReport, Range
from bot.store.flaky_reports import FailureReport, QuarantineReport
from bot.store.history import BuildReport, Flaky
from bot.store.reports import Incident, JobReport, Page, PullReport, TimelineEntry
from bot.web.dashboard.query import Paged


def withheld_repositories(settings: Settings) -> set[str]:
    """Returns the repositories whose logs the dashboard's visitors may not read."""
    if settings.dashboard.password is not None:
        return set()
    return {name for name, repository in settings.repositories.items() if not repository.quote_logs}


def without_log_text(value: object, withheld: Collection[str]) -> object:
    """Returns the value as a visitor may see it. One that names no repository counts as withheld."""
    if not withheld or (hasattr(value, "repository") and value.repository not in withheld):
        return value
    match value:
        case dict():
            return {key: without_log_text(each, withheld) for key, each in value.items()}
        case list():
            return [without_log_text(each, withheld) for each in _numbered_tests(value, withheld)]
        case Page() | Paged():
            return replace(value, items=without_log_text(value.items, withheld))  # type: ignore[arg-type]
        case BuildReport() if value.diagnosis:
            return replace(value, diagnosis=withholding.public_diagnosis(value.diagnosis))
        case FailureReport():
            agent = value.failure.agent if value.is_agent_from_jenkins else ""
            error = withholding.public_error(value.failure.error)
            return replace(
                value,
                test=withholding.without_parameters(value.test) or withholding.UNNAMED_TEST,
                failure=replace(value.failure, agent=agent, error=error, beside=()),
            )
        case QuarantineReport():
            return replace(value, quarantine=replace(value.quarantine, test=public_name(value.quarantine)))
        case BranchReport():
            return replace(value, ranges=[_public_range(each) for each in value.ranges])
        case PullReport():
            return replace(value, jobs={job: _public_row(row) for job, row in value.jobs.items()})
        case JobReport():
            return replace(
                value, row=_public_row(value.row), reason=withholding.public_sentence(value.reason)
            )
        case Incident() | TimelineEntry():
            return replace(value, text=withholding.public_sentence(value.text))
    return value


def _public_range(found: Range) -> Range:
    return replace(found, failures=tuple(map(withholding.public_base_failure, found.failures)))


def _public_row(row: JobRow) -> JobRow:
    return replace(row, description=withholding.public_sentence(row.description))


def _numbered_tests(items: list[object], withheld: Collection[str]) -> list[object]:
    """Names the flaky tests of a list together, so that the cases of one test can be told apart."""
    names = withholding.public_test_names([each.name for each in items if _is_withheld_test(each, withheld)])
    return [
        replace(each, name=names[each.name]) if _is_withheld_test(each, withheld) else each for each in items
    ]


def _is_withheld_test(item: object, withheld: Collection[str]) -> TypeGuard[Flaky]:
    return isinstance(item, Flaky) and item.builds is None and item.repository in withheld
