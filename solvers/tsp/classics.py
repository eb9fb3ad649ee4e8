"""The textbook tour constructions. Both take quadratic time and linear memory."""

from collections.abc import Callable

import numpy as np

from greedyq.problems.kernels.arrays import Indices, Reals
from greedyq.problems.kernels.clock import now
from greedyq.problems.kernels.jit import kernel
from greedyq.problems.tsp.cities import Cities, cost
from greedyq.solvers.base import Answer, SkippedError, SolverContext

_COSTS_PER_CALL = 300_000  # between looks at the clock


def nearest_neighbor(context: SolverContext[Cities]) -> Answer:
    cities = context.instance
    tour, fixed_end = cities.in_turn(), cities.end is not None
    free = tour[: cities.size - fixed_end]
    _in_steps(context, len(free), lambda first, last: _go_to_nearest(cities.code, cities.table, free, first, last))
    return Answer(tour)


def farthest_insertion(context: SolverContext[Cities]) -> Answer:
    cities = context.instance
    if not cities.closed:
        raise SkippedError("the rule builds round trips, not paths")
    tour, legs = cities.in_turn(), np.zeros(cities.size)
    distance = np.full(cities.size, np.inf)
    _in_steps(
        context, cities.size, lambda first, last: _insert(cities.code, cities.table, tour, legs, distance, first, last)
    )
    return Answer(tour)


def _in_steps(context: SolverContext[Cities], size: int, advance: Callable[[int, int], None]) -> None:
    """Place the cities from 1 to `size`, or give up as soon as the pace shows that time would run out."""
    context.require(1e-9 * size**2, f"a quadratic rule on {size:,} cities")
    stride, began = max(1, _COSTS_PER_CALL // context.instance.size), now()
    for first in range(1, size, stride):
        # Later steps have fewer cities to look at: on average half as many.
        if first > 1 and (now() - began) / first * (size - first) / 4 > context.cutoff - now():
            raise SkippedError(f"its time is quadratic, and {size:,} cities need a longer time_limit")
        advance(first, min(first + stride, size))


@kernel
def _go_to_nearest(metric: int, table: Reals, tour: Indices, first: int, last: int) -> None:
    """The cities before `first` are visited. Each step swaps the nearest of the rest into place."""
    for step in range(first, last):
        nearest, least = step, np.inf
        for slot in range(step, len(tour)):
            leg = cost(metric, table, tour[step - 1], tour[slot])
            if leg < least:
                nearest, least = slot, leg
        tour[step], tour[nearest] = tour[nearest], tour[step]


@kernel
def _insert(metric: int, table: Reals, tour: Indices, legs: Reals, distance: Reals, first: int, last: int) -> None:
    """Farthest insertion (Rosenkrantz, Stearns and Lewis, 1977).

    The cities before `first` form a round trip, and `legs[i]` is the cost of leaving its i-th. `distance` is
    each other city's from that trip, leaving out the city inserted last, which is marked by minus infinity.
    """
    newest = int(tour[0] if first == 1 else np.argmin(distance))
    for count in range(first, last):
        distance[newest] = 0.0
        farthest = count
        for slot in range(count, len(tour)):
            distance[tour[slot]] = min(distance[tour[slot]], cost(metric, table, newest, tour[slot]))
            if distance[tour[slot]] > distance[tour[farthest]]:
                farthest = slot
        newest, tour[farthest] = tour[farthest], tour[count]
        distance[newest] = -np.inf
        after, least = 0, np.inf
        for slot in range(count):
            following = tour[slot + 1 if slot + 1 < count else 0]
            detour = cost(metric, table, tour[slot], newest) + cost(metric, table, newest, following) - legs[slot]
            if detour < least:
                after, least = slot, detour
        for slot in range(count, after + 1, -1):
            tour[slot], legs[slot] = tour[slot - 1], legs[slot - 1]
        tour[after + 1] = newest
        legs[after] = cost(metric, table, tour[after], newest)
        legs[after + 1] = cost(metric, table, newest, tour[(after + 2) % (count + 1)])
