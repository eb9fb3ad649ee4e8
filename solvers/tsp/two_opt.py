"""`two_opt`: Croes's move, with neighbour lists and don't-look bits (Bentley, 1992)."""

import numpy as np

from greedyq.problems.graph import Adjacency, adjacency_of
from greedyq.problems.kernels.arrays import Flags, Indices, Reals, indices
from greedyq.problems.kernels.jit import kernel
from greedyq.problems.tsp.cities import Cities, cost
from greedyq.problems.tsp.environment import TspEnvironment
from greedyq.solvers.base import Answer, SkippedError, SolverContext

_NEIGHBORS = 10
_CITIES_PER_CALL = 1000  # between looks at the clock


def solve(context: SolverContext[Cities]) -> Answer:
    cities = context.instance
    if not cities.symmetric or not cities.closed:
        raise SkippedError("the move reverses part of a round trip, so it needs one, with symmetric costs")
    context.require(
        15 * context.problem.time_estimate(cities).setup - 0.05,
        f"a first tour and the neighbours of {cities.size:,} cities",
    )
    environment = TspEnvironment(cities)
    environment.complete()
    tour, order = environment.solution(), environment.circuit.order
    near = Adjacency(*adjacency_of(cities.size, environment.circuit.nearest(order, _NEIGHBORS)))
    position, awake = indices(np.argsort(tour)), np.ones(cities.size, np.bool_)
    while awake.any() and context.remaining > 0:
        _improve(cities.code, cities.table, near, tour, position, awake, order[awake[order]][:_CITIES_PER_CALL])
    return Answer(cities.from_start(tour), cut_short=bool(awake.any()))


@kernel
def _improve(
    metric: int, table: Reals, near: Adjacency, tour: Indices, position: Indices, awake: Flags, cities: Indices
) -> None:
    """Make the best move at each city. One without a move sleeps until a move touches it."""
    size = len(tour)
    for city in cities:
        awake[city] = False
        most, partner, direction = 0.0, -1, 0
        for step in (1, -1):
            beside = tour[(position[city] + step) % size]
            for other in near.neighbors[near.offsets[city] : near.offsets[city + 1]]:
                beyond = tour[(position[other] + step) % size]
                if other == beside or beyond == city:
                    continue
                removed = cost(metric, table, city, beside) + cost(metric, table, other, beyond)
                gain = removed - cost(metric, table, city, other) - cost(metric, table, beside, beyond)
                if gain > max(most, 1e-12 * abs(removed)):
                    most, partner, direction = gain, other, step
        if partner >= 0:
            for end in (position[city], position[partner]):
                awake[tour[end]] = awake[tour[(end + direction) % size]] = True
            shift = int(direction > 0)
            _reverse(tour, position, position[city] + shift, position[partner] + shift)


@kernel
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
