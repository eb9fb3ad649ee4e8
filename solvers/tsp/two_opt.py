"""The `two_opt` solver: Croes's 2-opt move, with neighbour lists and don't-look bits (Bentley, 1992)."""

import numpy as np

from greedyq.problems.common.cities import Cities, cost
from greedyq.problems.graph import Adjacency, adjacency_of
from greedyq.problems.kernels.arrays import Flags, Indices, Reals, indices
from greedyq.problems.kernels.jit import helper, kernel
from greedyq.problems.tsp.environment import TspEnvironment
from greedyq.solvers.base import Answer, SkippedError, SolverContext

_NEIGHBORS = 10  # nearest neighbours per city
_CITIES_PER_CALL = 1000  # cities examined between deadline checks
_SETUP_TIME_FACTOR = 15  # the time for the first tour and the neighbour lists, as a multiple of `TimeEstimate.setup`
_GRACE_SECONDS = 0.05  # how far that time may exceed the time limit


def solve(context: SolverContext[Cities]) -> Answer:
    cities = context.instance
    if not cities.symmetric or not cities.closed:
        raise SkippedError("2-opt reverses part of the tour, so it needs a round trip with symmetric costs")
    context.require(
        _SETUP_TIME_FACTOR * context.problem.time_estimate(cities).setup - _GRACE_SECONDS,
        f"a first tour and the neighbours of {cities.size:,} cities",
    )
    environment = TspEnvironment(cities)
    environment.complete()
    tour, order = environment.solution(), environment.circuit.order
    near = Adjacency(*adjacency_of(cities.size, environment.circuit.nearest(order, _NEIGHBORS)))
    position, active = indices(np.argsort(tour)), np.ones(cities.size, np.bool_)
    while active.any() and context.remaining > 0:
        _improve(cities.code, cities.table, near, tour, position, active, order[active[order]][:_CITIES_PER_CALL])
    return Answer(cities.from_start(tour), cut_short=bool(active.any()))


@kernel
def _improve(
    metric: int, table: Reals, near: Adjacency, tour: Indices, position: Indices, active: Flags, cities: Indices
) -> None:
    """Make the best improving 2-opt move, if there is one, at each of `cities`.

    `active` is the inverse of the don't-look bits: a city with no improving move stays inactive until a move changes
    one of its edges. `position` stays the inverse of `tour`. A city costs O(neighbours), and a move O(len(tour)).
    """
    size = len(tour)
    for city in cities:
        active[city] = False
        best_gain, partner, direction = 0.0, -1, 0
        for step in (1, -1):
            city_next = tour[(position[city] + step) % size]
            for other in near.neighbors[near.offsets[city] : near.offsets[city + 1]]:
                other_next = tour[(position[other] + step) % size]
                if other == city_next or other_next == city:
                    continue
                removed = cost(metric, table, city, city_next) + cost(metric, table, other, other_next)
                gain = removed - cost(metric, table, city, other) - cost(metric, table, city_next, other_next)
                if gain > max(best_gain, 1e-12 * abs(removed)):
                    best_gain, partner, direction = gain, other, step
        if partner >= 0:
            for end in (position[city], position[partner]):
                active[tour[end]] = active[tour[(end + direction) % size]] = True
            shift = int(direction > 0)
            _reverse(tour, position, position[city] + shift, position[partner] + shift)


@helper
def _reverse(tour: Indices, position: Indices, first: int, stop: int) -> None:
    """Reverse the cyclic range from `first` up to `stop`, or the rest of the tour if that is shorter."""
    size = len(tour)
    length = (stop - first) % size
    if 2 * length > size:
        first, length = stop, size - length
    for offset in range(length // 2):
        left, right = (first + offset) % size, (first + length - 1 - offset) % size
        tour[left], tour[right] = tour[right], tour[left]
        position[tour[left]], position[tour[right]] = left, right
