"""Quality against time: each solver's mean gap at several time limits, and the ratios of times at equal quality."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from greedyq.solvers.comparison.standings import ratio
from greedyq.solvers.results import Result, Verdict, ties


class Measurement(NamedTuple):
    """One solver's run on one instance."""

    instance: str
    time_limit: float
    seed: int
    result: Result


class Point(NamedTuple):
    """One solver's means over the instances, at one time limit."""

    time_limit: float
    seconds: float  # as measured, which may be more or less than the limit
    gap: float


Curve = list[Point]  # in the order of the time limits


def gaps(sign: int, runs: Sequence[Measurement], best_known: Mapping[str, float]) -> list[float | None]:
    """Each run's approximation ratio minus 1, or None if it has no answer or the ratio is undefined.

    The ratio is to the best objective of any run on that instance, or to the best known one if that is better.
    """
    best = dict(best_known)
    for run in runs:
        if (objective := run.result.objective) is not None:
            best[run.instance] = sign * min(sign * objective, sign * best.get(run.instance, objective))
    return [_gap(run.result.objective, best.get(run.instance)) for run in runs]


def _gap(objective: float | None, best: float | None) -> float | None:
    if objective is None or best is None:
        return None
    found = 1.0 if ties(objective, best) else ratio(Verdict([], best, None, None), objective)
    return None if found is None else found - 1


def curves(runs: Sequence[Measurement], run_gaps: Sequence[float | None]) -> dict[str, Curve]:
    """Each solver's curve. It has no point at a limit where a gap is missing, so all means cover the same instances."""
    groups: dict[str, dict[float, list[tuple[float, float | None]]]] = defaultdict(lambda: defaultdict(list))
    for run, gap in zip(runs, run_gaps, strict=True):
        groups[run.result.solver][run.time_limit].append((run.result.seconds, gap))
    return {
        solver: [
            Point(limit, fmean(seconds for seconds, _ in rows), fmean(gap or 0.0 for _, gap in rows))
            for limit, rows in sorted(by_limit.items())
            if all(gap is not None for _, gap in rows)
        ]
        for solver, by_limit in groups.items()
    }


def times_longer(curve: Curve, reference: Curve, gap: float) -> str:
    """Say how many times longer `curve` takes to reach a gap that `reference` reaches.

    The reference's time is that of its first point with such a gap. Nothing is extrapolated: a curve that starts at or
    below the gap, or that never reaches it, gives only a bound.
    """
    if not curve:
        return ""
    own = next(point.seconds for point in reference if point.gap <= gap)
    reached = next((at for at, point in enumerate(curve) if point.gap <= gap), None)
    if reached is None:
        longest = max(point.seconds for point in curve)
        return f"more than {_times(longest / own)}" if longest > own else "not reached"
    if reached == 0:
        return f"at most {_times(curve[0].seconds / own)}"
    return _times(_crossing(curve[reached - 1], curve[reached], gap) / own)


def _crossing(before: Point, after: Point, gap: float) -> float:
    """The seconds at which the gap is reached between two points, interpolated on the logarithm of the time.

    A search's gap falls roughly as a power of the time, so the gap's logarithm is used too, unless it falls to 0.
    """
    share = math.log(before.gap / gap, before.gap / after.gap) if after.gap > 0 else 1 - gap / before.gap
    return before.seconds * (after.seconds / before.seconds) ** share


def _times(factor: float) -> str:
    return f"{factor:,.0f}x" if factor >= 10 else f"{factor:.1f}x" if factor >= 1 else f"{factor:.2g}x"
