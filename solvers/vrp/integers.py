"""An instance in whole numbers, as other libraries need it. A plan that is feasible in them is feasible as it was."""

import numpy as np
from numpy.typing import NDArray

from greedyq.problems.kernels.arrays import Reals, indices
from greedyq.problems.vrp.fleet import Fleet
from greedyq.solvers.base import SkippedError, SolverContext

Integers = NDArray[np.int64]

_MAX_NODES = 4000
_LARGEST = 10**5  # fractional numbers are scaled until the largest is about this
_LARGEST_WHOLE = 10**9  # whole numbers up to this stay as they are
_NOISE = 1e-14  # a number this close to a whole one, as a fraction of it, counts as whole


class IntegerFleet:
    """Needs are rounded up, and limits down. No limit is infinite."""

    def __init__(self, fleet: Fleet) -> None:
        nodes = indices(np.arange(fleet.size))
        costs = fleet.cities.matrix(nodes)
        unit = _scale(costs, fleet.fixed_costs)
        self.costs = np.rint(unit * costs).astype(np.int64)
        self.fixed_costs = np.rint(unit * fleet.fixed_costs).astype(np.int64)
        # Leaving a stop out costs more than any way of serving it, short of rebuilding many routes.
        self.penalty = int(10 * (self.costs.max() + self.fixed_costs.max()) + 1)

        capacities = np.minimum(fleet.capacities, 2 * fleet.demands.sum(axis=0))
        units = [_scale(*kind) for kind in zip(fleet.demands.T, capacities.T, strict=True)]
        self.demands = _up(fleet.demands * units)
        self.capacities = _down(capacities * units)

        times = fleet.time_matrix(nodes) if fleet.timed else np.zeros_like(costs)
        limits = fleet.windows, fleet.shifts, fleet.max_durations
        latest = max(limit.max(where=np.isfinite(limit), initial=0) for limit in limits)
        unit = _scale(times, fleet.service_times, *limits)
        self.times = _up(unit * times)
        self.service_times = _up(unit * fleet.service_times)
        self.horizon = int(unit * latest + self.times.max(axis=1).sum() + self.service_times.sum() + self.times.max())
        self.windows = self._intervals(unit * fleet.windows)
        self.shifts = self._intervals(unit * fleet.shifts)
        self.max_durations = _down(np.minimum(unit * fleet.max_durations, self.horizon))
        self.counts = np.minimum(fleet.counts, len(fleet.stops))

    def _intervals(self, intervals: Reals) -> Integers:
        """One that holds no whole number becomes the last one before it. A vehicle that is there by then can wait."""
        latest = _down(np.minimum(intervals[:, 1], self.horizon))
        return np.column_stack([np.minimum(_up(intervals[:, 0]), latest), latest])


def require_room(context: SolverContext[Fleet], seconds_per_entry: float) -> None:
    """Raise SkippedError unless there is the memory and the time for a library's full matrices."""
    size = context.instance.size
    if not len(context.instance.stops):
        raise SkippedError("there are no stops")
    if size > _MAX_NODES:
        raise SkippedError(f"the cost matrix would not fit in memory beyond {_MAX_NODES:,} nodes")
    context.require(seconds_per_entry * size**2, f"a matrix of {size:,} nodes")


def _scale(*arrays: Reals) -> float:
    """A power of ten, so that short decimals stay exact."""
    values = np.concatenate([array[np.isfinite(array)] for array in arrays])
    largest = values.max(initial=0)
    if largest <= _LARGEST_WHOLE and (values == np.rint(values)).all():
        return 1.0
    return 10.0 ** np.ceil(np.log10(_LARGEST / max(largest, 1e-290)))


def _up(values: Reals) -> Integers:
    return np.ceil(values * (1 - _NOISE)).astype(np.int64)


def _down(values: Reals) -> Integers:
    return np.floor(values * (1 + _NOISE)).astype(np.int64)
