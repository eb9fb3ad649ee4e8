"""Builds what the kernels read from an instance, and converts between their numbers and the instance's."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from greedyq.problems.common.cities import Metric
from greedyq.problems.kernels.arrays import Indices, Reals, Unsigned, indices, reals
from greedyq.problems.kernels.jit import inner, kernel
from greedyq.problems.vrp.fleet import MAX_MATRIX_NODES, Fleet, loosened
from greedyq.problems.vrp.obstacles import Obstacle, obstacles
from greedyq.solvers.vrp.keys import INDEX_MASK, NO_KEY, key_of
from greedyq.solvers.vrp.network import NEIGHBORS, VEHICLE_TYPE, VISIT, Legs, Network, Records, empty_cache

_TOLERANCE_SHARE = 0.25
_WAIT_WEIGHT = 0.2  # of an unavoidable wait between two stops, in choosing neighbours
_KEYS_AT_ONCE = 2**16
_LANDMARKS = 4
_JITTER = 1e-9  # as a fraction of the points' extent. A k-d tree is slow on repeated points.
_FEWER_NEIGHBORS = 24  # between more points than the next number, to save time and memory
_MANY_POINTS = 20_000


class Encoding:
    """The instance must have a stop."""

    def __init__(self, fleet: Fleet) -> None:
        self.fleet = fleet
        points = _positions(fleet)[fleet.stops]
        points += np.random.default_rng(0).normal(0, _JITTER * (np.ptp(points) or 1.0), points.shape)
        tree = KDTree(points, balanced_tree=False)
        stops = fleet.stops[tree.indices]
        self.originals = indices(np.concatenate([stops, fleet.depots]))  # each place's number in the instance
        self.places = indices(np.append(np.argsort(self.originals), fleet.size))  # the inverse, and last `OPEN`'s
        self.legs = _legs(fleet, self.originals)
        self.counts = np.minimum(fleet.counts, len(stops))
        self.type_of = np.repeat(np.arange(len(self.counts)), self.counts)  # [vehicles]
        scarcity = fleet.demands.sum(axis=0) / (fleet.capacities.mean(axis=0) + np.finfo(float).eps)
        scarcest_first = np.argsort(-scarcity)
        self.capacities = reals(loosened(fleet.capacities[:, scarcest_first], _TOLERANCE_SHARE))
        self.demands = reals(fleet.demands[stops][:, scarcest_first])
        # With travel times in proportion to the costs, time is counted in units of cost, and one matrix serves both.
        time_unit = fleet.time_per_cost if fleet.durations is None else 1.0
        visits = self._visits(stops, time_unit)
        has_matrix = self.legs.metric == Metric.MATRIX
        self.network = Network(
            stops=len(stops),
            timed=fleet.timed,
            reversible=not fleet.timed and fleet.cities.symmetric,
            limited=bool(len(scarcity) > 1 or np.isfinite(fleet.max_durations).any()),
            visits=visits,
            demands=reals(self.demands[:, 1:]),
            types=self._types(time_unit),
            neighbors=_most_suited(self.legs, visits[: len(stops)], fleet.timed) if has_matrix else _nearest(tree),
        )
        self.servable = indices(np.sort(self.places[fleet.stops[obstacles(fleet) == Obstacle.NONE]]))
        # For each stop, the cheapest leg from any vehicle's start, and to any vehicle's end.
        self.outward_costs = fleet.depot_costs(stops, towards=False)
        self.return_costs = fleet.depot_costs(stops, towards=True)

    def inward(self, solution: Indices) -> Indices:
        """Renumber a plan's stops from the instance's numbers to places."""
        return np.where(solution < 0, solution, self.places[np.maximum(solution, 0)])

    def outward(self, solution: Indices) -> Indices:
        return np.where(solution < 0, solution, self.originals[np.maximum(solution, 0)])

    def _visits(self, stops: Indices, time_unit: float) -> Records:
        fleet = self.fleet
        visits = np.zeros(len(stops) + 2 * len(self.type_of), VISIT)
        windows = np.concatenate([fleet.windows[stops], fleet.shifts[self.type_of].repeat(2, axis=0)])
        visits["opens"] = windows[:, 0] / time_unit
        visits["closes"] = loosened(windows[:, 1], _TOLERANCE_SHARE) / time_unit
        visits["demand"][: len(stops)] = self.demands[:, 0]
        visits["service"][: len(stops)] = fleet.service_times[stops] / time_unit
        visits["service"][len(stops) :: 2] = fleet.service_times[fleet.starts[self.type_of]] / time_unit
        return visits

    def _types(self, time_unit: float) -> Records:
        types = np.zeros(len(self.counts), VEHICLE_TYPE)
        types["first"] = np.cumsum(self.counts) - self.counts
        types["count"] = self.counts
        types["start"] = self.places[self.fleet.starts]
        types["end"] = self.places[self.fleet.ends]
        types["fixed_cost"] = self.fleet.fixed_costs
        types["max_duration"] = loosened(self.fleet.max_durations, _TOLERANCE_SHARE) / time_unit
        return types


def _positions(fleet: Fleet) -> Reals:
    """Coordinates in which nearby nodes are close. For a matrix, they are the costs from a few far-apart nodes."""
    if (positions := fleet.cities.positions()) is not None:
        return positions
    rows = [fleet.table[0]]
    while len(rows) < _LANDMARKS:
        rows.append(fleet.table[np.min(rows, axis=0).argmax()])
    return np.column_stack(rows)


def _legs(fleet: Fleet, originals: Indices) -> Legs:
    size = fleet.size
    if not fleet.has_matrix and size > MAX_MATRIX_NODES:
        return Legs(np.zeros((1, 0, 0)), 0, 0, 0, fleet.cities.code, reals(fleet.table[originals]), empty_cache())
    cost_in = int(not fleet.cities.symmetric)
    has_times = fleet.durations is not None and fleet.timed
    time_out = cost_in + 1 if has_times else 0
    time_in = time_out + 1 if has_times else cost_in
    matrices = np.zeros((time_in + 1, size + 1, size + 1))
    matrices[0, :size, :size] = fleet.cities.matrix(originals)
    if cost_in:
        matrices[cost_in] = matrices[0].T
    if has_times:
        matrices[time_out, :size, :size] = fleet.time_matrix(originals)
        matrices[time_in] = matrices[time_out].T
    return Legs(matrices, cost_in, time_out, time_in, Metric.MATRIX.value, np.zeros((0, 2)), empty_cache(1))


def _nearest(tree: KDTree) -> Unsigned:
    width = min(_FEWER_NEIGHBORS if tree.n > _MANY_POINTS else NEIGHBORS, tree.n - 1)
    nearest = tree.query(tree.data[tree.indices], range(1, width + 2))[1][:, 1:]
    return np.ascontiguousarray(np.argsort(tree.indices)[nearest], np.uint32)


def _most_suited(legs: Legs, visits: Records, timed: bool) -> Unsigned:
    count = len(visits)
    width = min(NEIGHBORS, count - 1)
    neighbors = np.empty((count, width), np.uint32)
    rows = max(1, _KEYS_AT_ONCE // count)
    for first in range(0, count, rows):
        keys = _proximities(legs, visits, timed, first, min(first + rows, count))
        keys.partition(width)
        neighbors[first : first + rows] = np.sort(keys[:, :width]) & INDEX_MASK
    return neighbors


@kernel
def _proximities(legs: Legs, visits: Records, timed: bool, first: int, last: int) -> NDArray[np.int64]:
    """Keys [last - first, stops] for how well each stop suits as a neighbour of the stops from `first` up to `last`.

    It is the cost in the better direction, plus a penalty for any waiting or lateness (Vidal et al., 2013).
    """
    keys = np.empty((last - first, len(visits)), np.int64)
    matrices = legs.matrices
    for stop in range(first, last):
        for other in range(len(visits)):
            onward = matrices[0, stop, other]
            back = matrices[legs.cost_in, stop, other]
            if timed:
                onward += _mismatch(visits[stop], visits[other], matrices[legs.time_out, stop, other])
                back += _mismatch(visits[other], visits[stop], matrices[legs.time_in, stop, other])
            keys[stop - first, other] = key_of(min(onward, back), other)
        keys[stop - first, stop] = NO_KEY
    return keys


@inner
def _mismatch(earlier: Records, later: Records, travel: float) -> float:
    gap = earlier.service + travel
    return _WAIT_WEIGHT * max(later.opens - gap - earlier.closes, 0.0) + max(earlier.opens + gap - later.closes, 0.0)
