"""Says of each failed test or error whose it is, from the diagnosis that the summary is made of too."""

from dataclasses import dataclass
from typing import Literal, get_args

from bot.model.diagnosis import Diagnosis

Owner = Literal["own", "unknown", "others"]  # in the order in which they are listed


@dataclass(frozen=True)
class FailedPart:
    """A failed test or an error, and whose it is."""

    name: str
    is_test: bool
    owner: Owner
    remark: str


def failed_parts(diagnosis: Diagnosis, branch: str) -> list[FailedPart]:
    """Lists the failed tests, the change's own first. Errors are listed where the base has only a part."""
    if diagnosis.cause == "infrastructure":
        return []
    tests = diagnosis.explanation.tests
    is_partly_inherited = bool(diagnosis.base.shared) and not diagnosis.inherited
    errors = (*diagnosis.explanation.signatures, *diagnosis.base.added_errors) if is_partly_inherited else ()
    found = []
    for name in (*tests, *errors):
        owner, remark = _judge(name, diagnosis, branch)
        found.append(FailedPart(name, name in tests, owner, remark))
    return sorted(found, key=lambda part: get_args(Owner).index(part.owner))


def _judge(name: str, diagnosis: Diagnosis, branch: str) -> tuple[Owner, str]:
    """Returns whose one test or error is, and the words for that. The first case that applies decides."""
    base = diagnosis.base
    history = next((test for test in diagnosis.flaky if test.name == name), None)
    if name in base.shared:
        return "others", f"also fails on {branch}"
    if name in base.differently:
        return "unknown", f"fails on {branch} with another error"
    is_untouched = diagnosis.touched is not None and name not in diagnosis.touched
    if history and history.is_known and not history.doubt and is_untouched:
        return "others", "known to be flaky"
    if diagnosis.all_elsewhere:
        return "others", "also hits other pull requests"
    if history:
        return "unknown", "has failed elsewhere too"
    if base.outcome == "green" or base.shared:
        owner: Owner = "unknown" if diagnosis.elsewhere else "own"
        return owner, f"new here: not on {branch}"
    return "unknown", ""
