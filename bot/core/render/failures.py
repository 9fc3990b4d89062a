"""The part of the summary that says why each job failed, whose failure it is, and what to do about it."""

from collections.abc import Iterator, Mapping, Sequence

from bot.core import messages, quarantine
from bot.core.blame.advice import BASE_FIX
from bot.core.blame.parts import parts
from bot.core.plan.rules import retry_cause
from bot.core.render.job_status import Verdict
from bot.core.track.job_state import JobState, derive
from bot.core.turn import Situation
from bot.model.diagnosis import Diagnosis, Doubt, Flake, FlakyTest
from bot.model.history import BASE
from bot.model.pulls import Status
from bot.text import code, code_block, link
from bot.triage.result import BranchFailure, Explanation

CAUSES = {
    "infrastructure": "the infrastructure failed",
    "test": "a test failed",
    "build": "the build failed",
    "timeout": "timeout",
    "unknown": "cause unknown",
}
DOUBTS: dict[Doubt, str] = {
    "new error": "its flakes never failed in this way",
    "same commit": "it failed in another run of this commit too",
    "repeated": "it also failed in this pull request's previous build",
    "broken": "it fails in other builds at about this base commit, so it may be broken there",
    "no history": "I do not have the builds around this one",
}
MOST_TESTS_NAMED = 8
MOST_LINES_QUOTED = 6
MOST_BRANCHES_SHOWN = 6
DETAILS_BUDGET = 35_000  # characters; GitHub takes 65,536 in a comment


def failure_sections(turn: Situation, verdicts: Mapping[str, Verdict]) -> list[str]:
    """Words the summary's section for each failed job. Conflicts and cancellations share a line."""
    failed = [s for s in derive(turn).values() if s.is_managed and s.failed and not s.memory.wanted]
    conflicted = [state for state in failed if _has_conflict(state)]
    stopped = [state for state in failed if state not in conflicted and _was_called_off(state)]
    sections = []
    base = messages.branch(turn.pull.base)
    if conflicted:
        sections.append(
            f"A conflict with {base} stopped {_links(conflicted, verdicts)}: merge or rebase {base}."
        )
    if stopped:
        command = f"run ci [{stopped[0].job.name if len(stopped) == 1 else 'failed'}]"
        again = (
            f"To run {'them' if stopped[1:] else 'it'} after all: {messages.typed(turn.settings, command)}"
        )
        sections.append(f"Cancelled or aborted: {_links(stopped, verdicts)}. {again}.")
    for state in failed:
        if state not in conflicted and state not in stopped and sum(map(len, sections)) < DETAILS_BUDGET:
            explanation = explanation_of(turn, state, verdicts[state.job.name].status)
            sections.append(f"{explanation}\n\n{_advice(turn, state)}")
    return sections


def _has_conflict(state: JobState) -> bool:
    """Whether the job failed because the pull request does not merge."""
    if state.diagnosis:
        return state.diagnosis.explanation.situation == "merge_conflict"
    return state.current is not None and state.current.end.has_conflict


def _was_called_off(state: JobState) -> bool:
    """Whether a person or a newer build ended the job before anything had failed."""
    if (attempt := state.current) is None or state.memory.problem:
        return False
    if attempt.stop:
        return attempt.stopped_as("cancelled")
    if state.diagnosis:
        return state.diagnosis.cause == "unknown" and state.diagnosis.explanation.situation is not None
    left_the_queue = attempt.number is None and attempt.result == "ABORTED"
    return left_the_queue or any(kind.endswith("UserInterruption") for kind, _ in attempt.end.abort_causes)


def _links(states: Sequence[JobState], verdicts: Mapping[str, Verdict]) -> str:
    """Writes the jobs' names, each linked to its build."""
    return ", ".join(link(code(state.job.name), verdicts[state.job.name].status.url) for state in states)


def explanation_of(turn: Situation, state: JobState, status: Status) -> str:
    """Words why one job failed and whose failure it is, under a heading."""
    title = f"#### {link(code(state.job.name), status.url)}"
    diagnosis = state.diagnosis
    if diagnosis is None:
        return f"{title}\n\n{code(status.description)}"
    explanation = diagnosis.explanation
    stage = f" in stage {code(explanation.stage, 80)}" if explanation.stage else ""
    paragraphs = [
        f"{title}: {CAUSES[diagnosis.cause]}{stage}",
        *_key_lines(explanation),
        _tests(diagnosis, messages.branch(turn.pull.base)),
        _seeds(explanation),
        quarantine.objection_line(turn, state.ruling),
        _log_link(explanation, state),
        " ".join(_whose(diagnosis, messages.branch(turn.pull.base))),
    ]
    return "\n\n".join(filter(None, paragraphs))


def _log_link(explanation: Explanation, state: JobState) -> str:
    """Words the link to the failed step's log, or else to the whole build's."""
    if explanation.log_url and len(explanation.branches) < 2:
        return f"Read {link('the log of the failed step', explanation.log_url)}."
    if state.current and state.current.url:
        return f"Read {link('the log', f'{state.current.url}console')}."
    return ""


def _branch_name(branch: BranchFailure) -> str:
    """Writes the name of a parallel branch, linked to its log."""
    return link(code(branch.name, 80) if branch.name else "(name in the log)", branch.log_url)


def _key_lines(explanation: Explanation) -> Iterator[str]:
    """Yields the paragraphs with a failure's key lines, for each parallel branch if there are several."""
    branches = explanation.branches
    if len(branches) < 2:
        if explanation.key_lines:
            yield code_block(list(explanation.key_lines[:MOST_LINES_QUOTED]))
        return
    for branch in branches[:MOST_BRANCHES_SHOWN]:
        agent = f" on {code(branch.agent, 60)}" if branch.agent else ""
        yield f"Branch {_branch_name(branch)}{agent}: {CAUSES[branch.cause]}"
        if branch.key_lines:
            yield code_block(list(branch.key_lines[: MOST_LINES_QUOTED // 2]))
    if rest := branches[MOST_BRANCHES_SHOWN:]:
        yield "Also " + "; ".join(f"{_branch_name(branch)}: {CAUSES[branch.cause]}" for branch in rest) + "."


def _tests(diagnosis: Diagnosis, branch: str) -> str:
    """Lists the failing tests with what is known of each, the pull request's own first."""
    shared = diagnosis.base.shared
    flaky = {test.name: test for test in diagnosis.flaky}
    tests = sorted(diagnosis.explanation.tests, key=lambda name: (name in shared, name in flaky))
    lines = ["Failing tests:"] if tests else []
    for name in tests[:MOST_TESTS_NAMED]:
        if name in shared:
            remark = "" if diagnosis.inherited else f" is broken on {branch} too"
        elif name in diagnosis.base.differently:
            remark = f" fails on {branch} too, but with another error"
        elif name in flaky and not diagnosis.bad_agent:
            remark = _record(flaky[name], diagnosis.touched)
        else:
            remark = " is new" if shared else ""
        lines.append(f"- {code(name)}{remark}")
    if len(tests) > MOST_TESTS_NAMED:
        lines.append(f"- and {len(tests) - MOST_TESTS_NAMED} more")
    return "\n".join(lines)


def _seeds(explanation: Explanation) -> str:
    """Words the random seeds that the log gives for repeating the failure."""
    if not explanation.seeds:
        return ""
    noun = "Random seeds" if explanation.seeds[1:] else "Random seed"
    return f"{noun}: {', '.join(map(code, explanation.seeds))}."


def _record(test: FlakyTest, touched: Sequence[str] | None) -> str:
    """Words what is known of a test from other builds, with links to them, and the verdict if it has one."""
    facts = []
    if test.failed_on:
        pulls = "1 other pull request" if test.failed_on == 1 else f"{test.failed_on} other pull requests"
        passed = f", and passed on re-run in {test.passed_on}" if test.passed_on else ""
        facts.append(f"failed on {pulls} this week{passed}")
    if test.flakes > test.passed_on:
        facts.append(f"has flaked {'once' if test.flakes == 1 else f'{test.flakes} times'} in 30 days")
    known = f"{'; it '.join(facts)} ({'; '.join(map(_case, test.latest))})"
    if touched and test.name in touched:
        return f" {known}, but this pull request changes its file"
    if not test.is_known:
        return f" {known}"
    if test.doubt:
        return f" is often flaky, but {DOUBTS[test.doubt]}. It {known}"
    if touched is None:
        return f" is often flaky, but I cannot tell whether this change touches its file. It {known}"
    return f" is flaky: it {known}"


def _case(flake: Flake) -> str:
    """Words one failure of a test elsewhere, linked to its build and to the pass that followed."""
    where = "on a base branch" if flake.number == BASE else f"in pull request {flake.number}"
    passed = f", then {link('passed', flake.passed_url)}" if flake.passed_url else ""
    return f"{link('failed', flake.failed_url)}{passed} {where}"


def _whose(diagnosis: Diagnosis, branch: str) -> Iterator[str]:
    """Yields the sentences that say whether an agent, the base or something general is to blame."""
    if diagnosis.bad_agent and not diagnosis.inherited:
        name = f"{code(diagnosis.bad_agent.name, 80)}, " if diagnosis.bad_agent.name else ""
        yield f"It ran on {name}a bad agent: builds keep failing there, and pass elsewhere."
    elif diagnosis.cause != "infrastructure":
        yield _against_base(diagnosis, branch)
    if diagnosis.elsewhere:
        # Links to builds, since a reference to a pull request would show in its conversation.
        others = ", ".join(link(f"pull request {each.number}", each.url) for each in diagnosis.elsewhere)
        subject = "The same failure" if diagnosis.all_elsewhere else "Part of this failure"
        yield f"{subject} hit unrelated changes at about the same time: {others}."


def _against_base(diagnosis: Diagnosis, branch: str) -> str:
    """Words how the failure compares with the base branch's build."""
    base = diagnosis.base
    build = (
        f"{link('build', base.url)} of {branch} at the merged commit"
        if base.is_exact or base.outcome == "pending"
        else f"{link('nearest build', base.url)} of {branch}"
    )
    if diagnosis.inherited:
        doubt = "" if base.is_exact else ", going by its nearest build"
        repair = f" It has {link('passed since', base.repaired)}." if base.repaired else ""
        return f"This {link(f'also fails on {branch}', base.url)}{doubt}.{repair}"
    if base.added_errors:
        added = ", ".join(code(line, 160) for line in base.added_errors)
        return f"The {build} has only part of this failure. This build's log adds {added}."
    if base.outcome == "same":
        shared = ", ".join(code(part, 120) for part in base.shared[:MOST_TESTS_NAMED])
        rest = "The rest is new." if _new_parts(diagnosis) else "More may be new."
        return f"The {build} has only part of this failure: {shared}. {rest}"
    if base.differently:
        return f"The {build} failed too, but in another way."
    return {
        "green": f"The {build} passed.",
        "different": f"The {build} failed too, but not visibly in the same way.",
        "pending": f"The {build} has not ended; I will compare the two when it has.",
    }.get(base.outcome, f"Whether {branch} has this failure is unknown: no build of it tells yet.")


def _new_parts(diagnosis: Diagnosis) -> set[str]:
    """Returns the tests and diagnostics that do not fail on the base branch."""
    return set(parts(diagnosis.explanation)) - set(diagnosis.base.shared)


def _advice(turn: Situation, state: JobState) -> str:
    """Words what the author should do about a failed job."""
    diagnosis = state.diagnosis
    base = messages.branch(turn.pull.base)
    command = messages.typed(turn.settings, f"run ci [{state.job.name}]")
    if retry_cause(state) and state.retries_left > 0:
        waits = diagnosis and diagnosis.bad_agent and diagnosis.bad_agent.in_use
        return "I will re-run it" + (", when it is less likely to get that agent again." if waits else ".")
    if diagnosis is None or (diagnosis.cause == "infrastructure" and not diagnosis.inherited):
        return f"Re-run it with {command}."
    if diagnosis.inherited:
        if state.current and not state.current.base_commit:
            return f"Once {base} is repaired, merge or rebase it."
        if diagnosis.base.repaired:
            return f"{command} now builds it with the repair."
        has_run = any(attempt.trigger.retry_of == BASE_FIX for attempt in state.attempts)
        promise = turn.repository.retry_after_base_fix and not has_run
        return f"Wait for {base} to be repaired" + ("; I will then run it again." if promise else ".")
    if diagnosis.only_flakes or (state.ruling and state.ruling.outcome == "re-run"):
        return f"Re-run it with {command}."
    if diagnosis.all_elsewhere:
        return f"Once that is over, {command} runs it again."
    if (
        diagnosis.cause == "build"
        or diagnosis.base.differently
        or (diagnosis.base.shared and _new_parts(diagnosis))
    ):
        return "Push a fix."
    return f"Push a fix, or if your change cannot be the cause, write {command}."
