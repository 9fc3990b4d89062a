"""Explaining a failed build from what Jenkins says, from its logs, and by contrast with green logs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from bot.settings.schema import TriageRule
from bot.triage import excerpt
from bot.triage.agent_waits import AgentWaits
from bot.triage.baseline import Baseline, DigestWriter, match_hash
from bot.triage.branches import MOST_BRANCHES, combine
from bot.triage.console import from_console, from_verdict, is_jenkins_own
from bot.triage.evidence import blamable_kinds, from_jenkins, is_unfinished, quoted, start_of
from bot.triage.parallel import fail_fast, failed_branches
from bot.triage.purpose import purpose
from bot.triage.quoting import Quoter
from bot.triage.reader import READ_LIMIT, Block, LogReader
from bot.triage.result import BuildEvidence, Explanation, FailedStep
from bot.triage.rule import Kind, Rule, custom_rule, matches
from bot.triage.scan import Scan, scan
from bot.triage.seeds import Seeds
from bot.triage.steps import failed_steps
from bot.triage.verdict import NO_CAUSE, judge

_NO_EVIDENCE = BuildEvidence()
_INTERRUPTED = r"FlowInterruptedException|script returned exit code 143"


def digest(chunks: Iterable[bytes], read_limit: int = READ_LIMIT) -> bytes:
    """Turns a green log into a baseline for `explain`: hashes and no text, at most `DIGEST_LIMIT` bytes."""
    writer = DigestWriter()

    def blocks() -> Iterator[Block]:
        for block in LogReader(chunks, read_limit):
            writer.read(block.text)
            yield block

    findings = scan(blocks()).findings
    return writer.finish(match_hash(f.line, f.names) for f in findings if f.rule.names_a_cause)


def explain(
    chunks: Iterable[bytes],
    evidence: BuildEvidence = _NO_EVIDENCE,
    rules: Sequence[TriageRule] = (),
    secrets: Sequence[str] = (),
    read_limit: int = READ_LIMIT,
    *,
    baseline: Sequence[bytes] = (),
    steps: Sequence[FailedStep] = (),
) -> Explanation:
    """Reads at most `read_limit` bytes of each log. Pass logs whole: one that is cut short looks finished.

    `chunks` is the console. `baseline` holds digests of the job's green logs, and raises BadDigest if
    one is none. `steps` holds all the steps that failed the build, in order, where Jenkins offers them.
    """
    quote = Quoter(secrets)
    custom = [custom_rule(rule) for rule in rules]
    green = Baseline(baseline) if baseline else None
    seeds = Seeds()
    waits = AgentWaits()
    log = _read(chunks, evidence.stage_error, custom, green, read_limit, seeds, waits)
    blamable = blamable_kinds(evidence, log)
    own_logs = [
        (step, _read(step.chunks, step.error, custom, green, read_limit, seeds, AgentWaits()))
        for step in steps[:MOST_BRANCHES]
    ]
    own_logs = _without_aborted(own_logs, log)
    if own_logs:
        # A failure that was not read may be one that would happen again.
        failed = sum(len(group.names) for group in failed_branches(log))
        complete = failed <= len(steps) <= MOST_BRANCHES
        read = _from_steps(own_logs, log, blamable if complete else frozenset(), quote)
        result = from_jenkins(evidence, read, log, blamable, quote)
    else:
        result = _from_console_alone(evidence, log, blamable, quote)
    if result.reason == NO_CAUSE and log.cut_off:
        result = replace(result, reason="the log is too long to read to its end")
    elif result.reason == NO_CAUSE and is_unfinished(log):
        result = replace(result, reason="the log stops before the build's end")
    elif result.reason == NO_CAUSE and len(result.branches) < 2:
        result = _by_purpose(result, own_logs[0][1] if own_logs else log)
    if waits.met_time_limit and result.cause == "timeout" and not (result.tests or result.situation):
        result = replace(result, situation="no_agent")
    agents = [*(quoted(step.agent, quote) for step in steps), *excerpt.agents(log, quote)]
    result = replace(result, agents=excerpt.distinct(agents, excerpt.AGENTS))
    if result.cause == "test":
        unmasked = (seed for seed in seeds.found() if quote(seed.encode()) == seed)
        result = replace(result, seeds=tuple(unmasked))
    return replace(result, jenkins_names=_jenkins_names(evidence, steps, quote))


def _jenkins_names(evidence: BuildEvidence, steps: Sequence[FailedStep], quote: Quoter) -> tuple[str, ...]:
    names = [evidence.stage]
    for step in steps[:MOST_BRANCHES]:
        names += [step.stage, step.branch, step.agent]
    return tuple(dict.fromkeys(quoted(name, quote) for name in names if name))


def _by_purpose(result: Explanation, log: Scan) -> Explanation:
    """Takes the cause from what the failed command is for.

    It is tried last, so that it hides no abort, lost agent or other cause that is known.
    """
    found = purpose(next(failed_steps(log)))
    if found is None:
        return result
    cause, reason = found
    branches = tuple(replace(branch, cause=cause, reason=reason) for branch in result.branches)
    return replace(result, cause=cause, reason=reason, branches=branches)


def _read(
    chunks: Iterable[bytes],
    error: str | None,
    custom: Sequence[Rule],
    green: Baseline | None,
    limit: int,
    seeds: Seeds,
    waits: AgentWaits,
) -> Scan:
    reader = LogReader(chunks, limit)
    log = scan(chain(waits.watch(seeds.watch(reader)), LogReader([start_of(error, 4000)])), custom, green)
    log.cut_off = reader.cut_off
    return log


def _from_console_alone(
    evidence: BuildEvidence, log: Scan, blamable: frozenset[Kind], quote: Quoter
) -> Explanation:
    result = from_jenkins(evidence, from_console(log, blamable, quote), log, blamable, quote)
    stage = quoted(evidence.stage, quote) or result.stage
    if result.cause == "infrastructure" and result.stage not in (None, stage):
        # It was printed in a stage that passed, or in one that ran after the failure.
        result = from_jenkins(evidence, from_console(log, frozenset(), quote), log, frozenset(), quote)
    if result.branches and (fail_fast(log) or len(result.branches) > 1 or not stage):
        # Jenkins' first red stage may be one that failFast stopped, or not the one that gave the class.
        name = result.branches[0].name
        stage = stage if stage and stage.casefold() == name.casefold() else name
    return replace(result, stage=stage)


def _without_aborted(own_logs: list[tuple[FailedStep, Scan]], console: Scan) -> list[tuple[FailedStep, Scan]]:
    """Drops the steps that were only stopped.

    An interrupted step was stopped by failFast, unless the console gives another reason.
    """
    stopped = any(f.rule.stops_the_build and f.rule.kind is not Kind.INTERRUPT for f in console.findings)
    left = [(step, log) for step, log in own_logs if not step.aborted]
    by_themselves = [(step, log) for step, log in left if not _was_interrupted(step, log)]
    return left if stopped and not fail_fast(console) else by_themselves or left


def _was_interrupted(step: FailedStep, log: Scan) -> bool:
    return bool(log.of_kind(Kind.INTERRUPT)) or matches(_INTERRUPTED, start_of(step.error, 200))


def _from_steps(
    own_logs: Sequence[tuple[FailedStep, Scan]], console: Scan, blamable: frozenset[Kind], quote: Quoter
) -> Explanation:
    """Explains a failure from its steps' own logs.

    The console still has to tell of time limits, aborts and lost agents.
    """
    overall = judge(console, blamable)
    whole = from_verdict(console, overall, quote)
    from_outside = whole.cause == "timeout" or whole.situation is not None
    parts: list[tuple[str | None, Explanation]] = []
    for step, log in own_logs:
        verdict = judge(log, blamable & blamable_kinds(_NO_EVIDENCE, log))
        part = from_verdict(log, verdict, quote)
        interrupted = _was_interrupted(step, log)
        # A step that has its own exit code did not fail through a lost agent.
        lost = is_jenkins_own(overall) and (interrupted or not log.of_kind(Kind.STEP_FAILED))
        if interrupted and whole.cause == "timeout" and part.cause != "infrastructure":
            lines = excerpt.distinct([whole.key_lines[0], *part.key_lines], excerpt.KEY_LINES)
            part = replace(part, cause="timeout", reason=whole.reason, key_lines=lines, signatures=())
        elif part.cause == "unknown" and (lost or not part.key_lines or (interrupted and from_outside)):
            part = whole if whole.cause != "infrastructure" or lost or len(own_logs) == 1 else part
        agent = quoted(step.agent, quote) or (whole.agent if len(own_logs) == 1 else None)
        stage = quoted(step.stage or step.branch, quote) or whole.stage
        part = replace(part, stage=stage, agent=agent, situation=whole.situation or part.situation)
        part = replace(part, log_url=step.url)
        parts.append((quoted(step.branch, quote), part))
    return combine(parts)
