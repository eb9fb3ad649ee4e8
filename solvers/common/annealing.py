"""Divides a search's budget into annealing runs."""

from collections.abc import Iterator
from typing import NamedTuple

from greedyq.solvers.budget import Budget

_END = 0.985  # of the budget; the last cooling ends here, to leave time to collect its answer
_GROWTH = 6
_MOST_VISITS = 30_000  # between looks at the clock


class Segment(NamedTuple):
    """Some visits to nodes, during which a cooling goes from `first` to `last`: 0 is its start and 1 its end."""

    visits: int
    first: float
    last: float


def anneal_runs(budget: Budget, nodes: int, degree: float, longest: float) -> Iterator[tuple[float, Iterator[Segment]]]:
    """Ever longer coolings, each with the number of sweeps that it is expected to have, up to `longest`.

    The short ones give an answer early. The last takes all that is left, and hurries if it falls behind.
    """
    sweeps, cost = 4.0, 0.0
    stride = max(100, min(_MOST_VISITS, int(100 * _MOST_VISITS / (degree + 1))))
    while True:
        began = budget.used
        affordable = (_END - began) / cost if cost else longest * _GROWTH
        final = affordable < min(3 * sweeps, 1.5 * longest)
        if final:
            sweeps = max(affordable, 2.0)
        yield sweeps, _segments(budget, sweeps * nodes * (2 if final else 1), stride)
        cost = max(budget.used - began, 1e-12) / sweeps
        sweeps = min(sweeps * _GROWTH, longest)


def _segments(budget: Budget, visits: float, stride: int) -> Iterator[Segment]:
    began, progress = budget.used, 0.0
    while progress < 1:
        count = int(min(stride, visits * (1 - progress) + 1))
        reached = min(1.0, progress + count / visits)
        yield Segment(count, progress, reached)
        progress = max(reached, (budget.used - began) / (_END - began) if began < _END else 0.0)
