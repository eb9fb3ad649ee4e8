"""What a search may spend, in seconds or in work, and how annealing divides it."""

from collections.abc import Iterator
from typing import NamedTuple

from greedyq.problems.kernels.clock import now

_END = 0.985  # of the budget; the last cooling ends here, to leave time to collect its answer
_GRACE = 0.02
_GROWTH = 6
_MOST_VISITS = 30_000  # between looks at the clock


class Budget:
    """A unit of work is a fixed number of elementary steps, chosen to take about a microsecond.

    With a `work_limit` nothing but `late` and `fits` depends on the clock.
    """

    def __init__(self, deadline: float, work_limit: int | None = None) -> None:
        self.deadline, self._work_limit = deadline, work_limit
        self._started = now()
        self.work = 0.0

    @property
    def seconds(self) -> float:
        """Its whole size, to plan by."""
        return self.deadline - self._started if self._work_limit is None else self._work_limit / 1e6

    @property
    def used(self) -> float:
        """From 0 at the start to 1 when it is spent."""
        if self._work_limit is not None:
            return self.work / self._work_limit
        return (now() - self._started) / max(self.deadline - self._started, 1e-9)

    @property
    def late(self) -> bool:
        return now() >= self.deadline

    def fits(self, seconds: float) -> bool:
        """Whether there is time for a step that cannot be interrupted. A very short one always fits."""
        return now() + seconds < self.deadline + _GRACE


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
