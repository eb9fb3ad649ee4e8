"""Divides a search's budget into annealing runs."""

from collections.abc import Iterator
from typing import NamedTuple

from greedyq.solvers.budget import Budget

_END_FRACTION = 0.985  # the last run ends at this fraction of the budget, which leaves time to collect its answer
_GROWTH = 6  # each run has this many times the sweeps of the previous run
_MAX_SEGMENT_VISITS = 30_000  # node visits between checks of the clock


class Segment(NamedTuple):
    """A part of an annealing run: the node visits between two checks of the clock."""

    visits: int
    first: float  # the run's progress before these visits, from 0 at its start to 1 at its end
    last: float  # the run's progress after them


def anneal_runs(budget: Budget, nodes: int, degree: float, longest: float) -> Iterator[tuple[float, Iterator[Segment]]]:
    """Yield annealing runs of growing length, each as its expected number of sweeps and its segments.

    The short runs give an early answer. Runs stop growing at `longest` sweeps. The final run uses the rest of the
    budget, and cools faster if it falls behind. `degree` is the graph's mean degree.
    """
    sweeps, budget_per_sweep = 4.0, 0.0
    segment_visits = max(100, min(_MAX_SEGMENT_VISITS, int(100 * _MAX_SEGMENT_VISITS / (degree + 1))))
    while True:
        began = budget.used
        affordable = (_END_FRACTION - began) / budget_per_sweep if budget_per_sweep else longest * _GROWTH
        final = affordable < min(3 * sweeps, 1.5 * longest)
        if final:
            sweeps = max(affordable, 2.0)
        # The final run is given twice its expected visits, so that the budget decides when it ends.
        yield sweeps, _segments(budget, sweeps * nodes * (2 if final else 1), segment_visits)
        budget_per_sweep = max(budget.used - began, 1e-12) / sweeps
        sweeps = min(sweeps * _GROWTH, longest)


def _segments(budget: Budget, visits: float, segment_visits: int) -> Iterator[Segment]:
    """Split a run into segments. Its progress is the larger of the shares of its visits and of its budget used."""
    began, progress = budget.used, 0.0
    while progress < 1:
        count = int(min(segment_visits, visits * (1 - progress) + 1))
        reached = min(1.0, progress + count / visits)
        yield Segment(count, progress, reached)
        progress = max(reached, (budget.used - began) / (_END_FRACTION - began) if began < _END_FRACTION else 0.0)
