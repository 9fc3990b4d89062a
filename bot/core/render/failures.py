"""The part of the summary that says why each job failed, whose failure it is, and what to do about it."""

import html
from collections.abc import Iterator, Sequence

from bot.core import messages, quarantine
from bot.core.render.answer import advice, judgement
from bot.core.render.concerns import CAUSES, Concern, new_parts
from bot.core.render.past import stall_words
from bot.core.track.job_state import JobState
from bot.core.turn import Situation
from bot.model.concerns import Step, Whose
from bot.model.diagnosis import Diagnosis, Doubt, Flake, FlakyTest
from bot.model.history import BASE
from bot.settings.schema import Job
from bot.text import code, code_block, link
from bot.triage.result import BranchFailure, Explanation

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
_SHARED_LINES = {
    Step.RESOLVE_CONFLICT: "A conflict with {base} stopped {names}.",
    Step.RUN_AFTER_ALL: "Cancelled or aborted: {names}.",
    Step.RENEW: "Passed too long ago, and {base} has moved since: {names}.",
}


def failure_sections(turn: Situation, concerns: Sequence[Concern]) -> list[str]:
    """Words what is not green: the author's failures first, and last, folded, those of others."""
    sections = [_shared_line(turn, concerns, Step.RESOLVE_CONFLICT)]
    folded: list[str] = []
    for concern in concerns:
        if concern.step in _SHARED_LINES:
            continue
        has_room = sum(len(each) for each in sections + folded) < DETAILS_BUDGET
        details = f"{explanation_of(turn, concern)}\n\n{advice(turn, [concern])}"
        section = details if has_room else f"{judgement(concern)}."
        if concern.whose == Whose.OTHERS:
            folded.append(section)
        else:
            sections.append(section)
    if folded:
        names = [f"<code>{html.escape(each.name)}</code>" for each in concerns if each.whose == Whose.OTHERS]
        title = f"Failed, but not yours to fix: {', '.join(names)}"
        sections.append(messages.folded(title, "\n\n".join(folded)))
    sections += [_shared_line(turn, concerns, step) for step in (Step.RUN_AFTER_ALL, Step.RENEW)]
    return [section for section in sections if section]


def _shared_line(turn: Situation, concerns: Sequence[Concern], step: Step) -> str:
    """Words in one line all the jobs that have this next step. It is empty if none has."""
    alike = [concern for concern in concerns if concern.step == step]
    if not alike:
        return ""
    names = ", ".join(link(code(concern.name), concern.status.url) for concern in alike)
    line = _SHARED_LINES[step].format(names=names, base=messages.branch(turn.pull.base))
    is_said_in_the_opening = alike == list(concerns) and step != Step.RESOLVE_CONFLICT
    return line if is_said_in_the_opening else f"{line} {advice(turn, alike)}"


def explanation_of(turn: Situation, concern: Concern) -> str:
    """Words why one job or check failed, under a heading that says whose failure it is."""
    heading = f"#### {judgement(concern)}"
    state = concern.state
    if state is None or state.diagnosis is None or state.memory.problem:
        return f"{heading}\n\n{_without_diagnosis(concern)}"
    diagnosis = state.diagnosis
    explanation = diagnosis.explanation
    key_lines = list(_key_lines(explanation))
    base_name = messages.branch(turn.pull.base)
    quarantined = quarantine.objection_line(turn, state.ruling)
    stage = f"It failed in stage {code(explanation.stage, 80)}." if explanation.stage else ""
    where = " ".join(filter(None, [stage, _log_link(explanation, state), _seeds(explanation)]))
    paragraphs = [
        heading,
        *key_lines,
        quarantined or _tests(diagnosis, base_name, "\n".join(key_lines)),
        where,
        " ".join(_evidence(diagnosis, state.job, base_name)),
    ]
    return messages.paragraphs(paragraphs)


def _without_diagnosis(concern: Concern) -> str:
    """Words a failure of which no log has been read: a stall, a check, or a job that did not start."""
    state = concern.state
    attempt = state.current if state and not state.memory.problem else None
    if state and attempt and (stall := stall_words(state.job, attempt)):
        return f"The build {stall}, so I stopped it." if attempt.stop else "Jenkins no longer has this build."
    return f"Its status says {code(concern.status.description)}.{about_findings(concern)}"


def about_findings(concern: Concern) -> str:
    """Names what a check has found, in a sentence with a leading space, unless its status does."""
    if all(name in concern.status.description for name in concern.findings):
        return ""
    names = [code(name, 100) for name in concern.findings]
    return f" That is about {messages.joined(names, MOST_TESTS_NAMED)}."


def _log_link(explanation: Explanation, state: JobState) -> str:
    """Words the link to the failed step's log, or else to the whole build's, or else returns ""."""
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


def _tests(diagnosis: Diagnosis, base_name: str, quoted: str) -> str:
    """Lists the failing tests with what is known of each, the pull request's own first.

    It is empty if the lines that are `quoted` name them all, and there is nothing to add.
    """
    shared = diagnosis.base.shared
    flaky = {test.name: test for test in diagnosis.flaky}
    tests = sorted(diagnosis.explanation.tests, key=lambda name: (name in shared, name in flaky))
    remarks = {}
    for name in tests:
        if name in shared:
            remarks[name] = "" if diagnosis.inherited else f" is broken on {base_name} too"
        elif name in diagnosis.base.differently:
            remarks[name] = f" fails on {base_name} too, but with another error"
        elif name in flaky and not diagnosis.bad_agent:
            remarks[name] = _flake_history(flaky[name], diagnosis.touched)
        else:
            remarks[name] = f" is new: it does not fail on {base_name}" if shared else ""
    if not any(remarks.values()) and all(name in quoted for name in tests):
        return ""
    lines = ["Failing tests:", *(f"- {code(name)}{remarks[name]}" for name in tests[:MOST_TESTS_NAMED])]
    if len(tests) > MOST_TESTS_NAMED:
        lines.append(f"- and {len(tests) - MOST_TESTS_NAMED} more")
    return "\n".join(lines)


def _seeds(explanation: Explanation) -> str:
    """Words the random seeds that the log gives for repeating the failure, if it gives any."""
    if not explanation.seeds:
        return ""
    noun = "Random seeds" if explanation.seeds[1:] else "Random seed"
    return f"{noun}: {', '.join(map(code, explanation.seeds))}."


def _flake_history(test: FlakyTest, touched: Sequence[str] | None) -> str:
    """Words how a test has fared in other builds, with links to them, and whether it counts as flaky."""
    facts = []
    if test.failed_on:
        pulls = "1 other pull request" if test.failed_on == 1 else f"{test.failed_on} other pull requests"
        passed = f", and passed on re-run in {test.passed_on}" if test.passed_on else ""
        facts.append(f"failed on {pulls} this week{passed}")
    if test.flakes > test.passed_on:
        facts.append(f"has flaked {'once' if test.flakes == 1 else f'{test.flakes} times'} in 30 days")
    known = f"{'; it '.join(facts)} ({'; '.join(map(_flake_example, test.latest))})"
    if touched and test.name in touched:
        return f" {known}, but this pull request changes its file"
    if not test.is_known:
        return f" {known}"
    if test.doubt:
        return f" is often flaky, but {DOUBTS[test.doubt]}. It {known}"
    if touched is None:
        return f" is often flaky, but I cannot tell whether this change touches its file. It {known}"
    return f" is flaky: it {known}"


def _flake_example(flake: Flake) -> str:
    """Words one failure of a test elsewhere, linked to its build and to the pass that followed."""
    where = "on a base branch" if flake.number == BASE else f"in pull request {flake.number}"
    passed = f", then {link('passed', flake.passed_url)}" if flake.passed_url else ""
    return f"{link('failed', flake.failed_url)}{passed} {where}"


def _evidence(diagnosis: Diagnosis, job: Job, base_name: str) -> Iterator[str]:
    """Yields the sentences that say whether an agent, the base or something general is to blame."""
    is_plain_flake = diagnosis.only_flakes and not diagnosis.base.shared
    is_worth_comparing = diagnosis.inherited or not (diagnosis.cause == "infrastructure" or is_plain_flake)
    if diagnosis.bad_agent and not diagnosis.inherited:
        name = f"{code(diagnosis.bad_agent.name, 80)}, " if diagnosis.bad_agent.name else ""
        yield f"It ran on {name}a bad agent: builds keep failing there, and pass elsewhere."
    elif is_worth_comparing and job.type == "plain":
        yield f"I cannot compare it with {base_name}, since this job builds only pull requests."
    elif is_worth_comparing:
        yield _against_base(diagnosis, base_name)
    if diagnosis.elsewhere:
        # Links to builds, since a reference to a pull request would show in its conversation.
        others = ", ".join(link(f"pull request {each.number}", each.url) for each in diagnosis.elsewhere)
        subject = "The same failure" if diagnosis.all_elsewhere else "Part of this failure"
        yield f"{subject} hit unrelated changes at about the same time: {others}."


def _against_base(diagnosis: Diagnosis, base_name: str) -> str:
    """Words how the failure compares with the base branch's build."""
    base = diagnosis.base
    build = (
        f"{link('build', base.url)} of {base_name} at the merged commit"
        if base.is_exact or base.outcome == "pending"
        else f"{link('nearest build', base.url)} of {base_name}"
    )
    if diagnosis.inherited:
        doubt = "" if base.is_exact else ", going by its nearest build"
        repair = f" It has {link('passed since', base.repaired)}." if base.repaired else ""
        return f"This {link(f'also fails on {base_name}', base.url)}{doubt}.{repair}"
    if base.added_errors:
        added = ", ".join(code(line, 160) for line in base.added_errors)
        return f"The {build} has only part of this failure. This build's log adds {added}."
    if base.outcome == "same":
        errors = [part for part in base.shared if part not in diagnosis.explanation.tests]
        named = ", ".join(code(error, 120) for error in errors[:MOST_TESTS_NAMED])
        rest = "The rest is new." if new_parts(diagnosis) else "More may be new."
        return f"The {build} has only part of this failure{f': {named}' if named else ''}. {rest}"
    if base.differently:
        return f"The {build} failed too, but in another way."
    if base.both_timed_out:
        return f"The {build} ran out of time too, so the cause may be there and not in this change."
    return {
        "green": f"The {build} passed.",
        "different": f"The {build} failed too, but not visibly in the same way.",
        "pending": f"The {build} has not ended; I will compare the two when it has.",
    }.get(base.outcome, f"Whether {base_name} has this failure is unknown: no build of it tells yet.")
