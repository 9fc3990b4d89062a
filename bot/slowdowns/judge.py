"""Judging a pull request's runs against the base branch's."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from math import exp, isfinite, log
from statistics import median
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bot.slowdowns import noise
from bot.slowdowns.noise import Baseline, Flags, Floats
from bot.slowdowns.renames import with_same_names
from bot.slowdowns.report import WORDS, Report, Row, Shift, Verdict
from bot.slowdowns.run import HISTORY, LEAST_HISTORY, Better, Options, Run
from bot.slowdowns.series import Costs, Series
from bot.slowdowns.vanishing import vanished

_FEWEST_TOGETHER = 3
_SHARE_TOGETHER = 0.9


class _Finding(NamedTuple):
    verdict: Verdict
    base: float
    head: float
    limit: float  # the value beyond which a result was flagged


def judge(
    base: Sequence[Run],
    heads: Sequence[Run],
    confirm: int = 1,
    options: Options | None = None,
    earlier_bases: Sequence[Sequence[Run]] = (),
) -> Report:
    """Compares a run and its re-runs with the base's runs, both oldest first.

    A benchmark is `worse` once it is flagged in `confirm` + 1 runs in a row, whatever later runs show, and
    `suspect` while it is flagged in every run but these are too few.
    The latest run says what failed or is missing. `earlier_bases` holds the base's runs as the earlier
    heads saw them, in case it has moved since.
    """
    base = base[-HISTORY:]
    runs = {id(run): run for run in chain(*earlier_bases, base, heads)}
    renamed = dict(zip(runs, with_same_names(list(runs.values())), strict=True))
    base, heads, *earlier_bases = (
        [renamed[id(run)] for run in each] for each in (base, heads, *earlier_bases)
    )
    return _judge(base, heads, confirm, options or Options(), earlier_bases)


def _judge(
    base: Sequence[Run],
    heads: Sequence[Run],
    confirm: int,
    options: Options,
    earlier_bases: Sequence[Sequence[Run]] = (),
) -> Report:
    base = base[-HISTORY:]
    head = heads[-1]
    # The latest run that has a benchmark decides its unit and direction.
    source = {name: run for run in (*base[-1:], *heads) for name in run.values}
    source = dict.fromkeys((*head.failed, *head.skipped), head) | source
    series = Series.of([*base, *heads], source, options)
    past = series.values[: len(base)]
    now = series.values[len(base) :]
    history = (~np.isnan(past)).sum(axis=0)
    usual = noise.recent(past) if base else np.zeros(len(history))
    judged = np.flatnonzero((history >= LEAST_HISTORY) & ~np.isnan(now).all(axis=0)).tolist()
    flagged_then = {
        at: {row.name for row in _judge(then, [heads[at]], confirm, options).having("suspect", "worse")}
        for at, then in enumerate(earlier_bases)
        if list(then[-HISTORY:]) != list(base) and len(then) >= LEAST_HISTORY
    }
    with np.errstate(all="ignore"):
        findings = _findings(series.only(judged), len(base), confirm, flagged_then) if judged else {}
    columns = zip(series.names, series.units, series.better, usual.tolist(), history.tolist(), strict=True)
    rows = [
        _row(name, unit, better, findings.get(name), typical, runs, head, base)
        for name, unit, better, typical, runs in columns
    ]
    gone = vanished(base, head)
    rows = [
        replace(row, vanished=True) if row.name in gone and row.verdict == "missing" else row for row in rows
    ]
    order = {verdict: rank for rank, verdict in enumerate(WORDS)}
    rows.sort(key=lambda row: (order[row.verdict], not row.vanished, -row.factor, row.name))
    return Report(
        rows=tuple(rows),
        base_runs=len(base),
        head_runs=len(heads),
        unread_columns=head.unread_columns,
        unread_lines=tuple(head.unread_lines),
        base_unread_lines=len(base[-1].unread_lines) if base else 0,
        shift=_shift(rows),
    )


def _shift(rows: list[Row]) -> Shift | None:
    """Finds whether all or nearly all timings moved in one direction, by a like amount."""
    if not any(row.verdict in ("worse", "suspect", "better") for row in rows):
        return None
    moves = [move for move in map(_slowing, rows) if move is not None]
    if len(moves) < _FEWEST_TOGETHER:
        return None
    usual = median(moves)
    if not noise.SMALLEST_CHANGE <= abs(usual) < 100:
        return None
    moved = sum(1 / 3 <= move / usual <= 3 for move in moves)
    return Shift(moved, len(moves), exp(usual)) if moved >= _SHARE_TOGETHER * len(moves) else None


def _slowing(row: Row) -> float | None:
    """Returns the logarithm of how much slower a time or a rate has become. None for any other row."""
    if row.base is None or row.head is None or min(row.base, row.head) <= 0 or row.better is None:
        return None
    if row.unit not in ("s", "") and not row.unit.endswith("/s"):
        return None
    rise = log(row.head) - log(row.base)
    return rise if row.better == "lower" else -rise


def _findings(
    series: Series, base_runs: int, confirm: int, flagged_then: dict[int, set[str]]
) -> dict[str, _Finding]:
    past = series.values[:base_runs]
    now = series.values[base_runs:]
    cost = Costs(series, past)
    baseline = Baseline.of(cost.of(past), cost.logarithmic, cost.timed)
    costs = cost.of(now)
    ordinary = noise.sigmas_for(len(series.names))
    limits = np.array([baseline.limits(run, ordinary if confirm else noise.STRICT_SIGMAS) for run in costs])
    flagged = costs > limits
    for at, names in flagged_then.items():
        flagged[at] = [name in names for name in series.names]
    # No re-run is spent on an improvement, so a single run must show it beyond doubt.
    mirror = baseline.mirrored()
    sigmas = ordinary if len(costs) > 1 else noise.STRICT_SIGMAS
    improved = np.all([-run > mirror.limits(-run, sigmas) for run in costs], axis=0)
    worse, shown = _confirmed(flagged, cost.sign * now, confirm)
    suspect = (flagged | np.isnan(now)).all(axis=0)  # a run that lacks it clears nothing
    verdicts = np.select(
        [~cost.directed & (worse | suspect | improved), worse, suspect, improved],
        ["unjudged", "worse", "suspect", "better"],
        "same",
    )
    base = np.where(baseline.stepped(ordinary), noise.without_gaps(past)[-1], noise.recent(past))
    columns = np.arange(len(series.names))
    fields = verdicts, base, now[shown, columns], cost.values(limits[shown, columns])
    return dict(zip(series.names, map(_Finding, *(field.tolist() for field in fields)), strict=True))


def _confirmed(flagged: Flags, badness: Floats, confirm: int) -> tuple[Flags, NDArray[np.intp]]:
    """Returns which benchmarks were flagged often enough in a row, and the run to show for each.

    That is the mildest of the runs that first confirmed it, so that re-runs change nothing; else the latest.
    """
    confirmed = np.zeros(flagged.shape[1], bool)
    shown = np.full(flagged.shape[1], len(flagged) - 1)
    for start in range(len(flagged) - confirm):
        runs = slice(start, start + confirm + 1)
        fresh = flagged[runs].all(axis=0) & ~confirmed
        shown[fresh] = start + badness[runs, fresh].argmin(axis=0)
        confirmed |= fresh
    return confirmed, shown


def _row(
    name: str,
    unit: str,
    better: Better | None,
    finding: _Finding | None,
    usual: float,
    history: int,
    head: Run,
    base: Sequence[Run],
) -> Row:
    before = finding.base if finding else head.before.get(name, usual if history else None)
    after = head.values.get(name)
    detectable = None
    verdict: Verdict
    if finding and (finding.verdict == "worse" or (after is not None and isfinite(finding.head))):
        verdict = finding.verdict
        after = finding.head
        note = "it moved, but which way is better is not known" if verdict == "unjudged" else ""
        if (reach := _change(before, finding.limit)) is not None:
            detectable = abs(reach)
    elif name in head.failed:
        also = "fails on the base too" if base and name in base[-1].failed else ""
        verdict = "failed"
        note = "; ".join(filter(None, (head.failed[name], also)))
    elif after is None:
        skipped = ": ".join(filter(None, ("skipped", head.skipped.get(name))))
        verdict = "missing"
        note = skipped if name in head.skipped else "no result"
    elif after == 0 and unit == "s":
        return Row(
            name, before, after, unit, better, "unjudged", history=history, note="no time was measured"
        )
    elif before is not None:
        verdict = "unjudged"
        note = f"{history} of {LEAST_HISTORY} base runs" if history else ""
    else:
        redefined = any(name in run.values for run in base[-1:])
        verdict = "new"
        note = "the base has another unit or version, or no time" if redefined else ""
    return Row(name, before, after, unit, better, verdict, _change(before, after), detectable, history, note)


def _change(before: float | None, after: float | None) -> float | None:
    if before is None or after is None:
        return None
    if not before:
        return None if after else 0.0
    change = (after - before) / abs(before)
    return change if isfinite(change) else None
