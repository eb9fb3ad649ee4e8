"""The classic tour constructions. Both take quadratic time and linear memory."""

from collections.abc import Callable

import numpy as np

from greedyq.problems.common.cities import Cities, cost
from greedyq.problems.kernels.arrays import Indices, Reals
from greedyq.problems.kernels.clock import now
from greedyq.problems.kernels.jit import kernel
from greedyq.solvers.base import Answer, SkippedError, SolverContext

_COSTS_PER_CALL = 300_000  # cost evaluations between deadline checks
_MIN_SECONDS_PER_PAIR = 1e-9  # of cities; an optimistic estimate, used to skip hopeless runs


def nearest_neighbor(context: SolverContext[Cities]) -> Answer:
    cities = context.instance
    tour, fixed_end = cities.input_order(), cities.end is not None
    free = tour[: cities.size - fixed_end]
    _place_in_batches(
        context, len(free), lambda first, last: _go_to_nearest(cities.code, cities.table, free, first, last)
    )
    return Answer(tour)


def farthest_insertion(context: SolverContext[Cities]) -> Answer:
    cities = context.instance
    if not cities.closed:
        raise SkippedError("this heuristic builds round trips, not paths")
    tour, legs = cities.input_order(), np.zeros(cities.size)
    distance = np.full(cities.size, np.inf)
    _place_in_batches(
        context, cities.size, lambda first, last: _insert(cities.code, cities.table, tour, legs, distance, first, last)
    )
    return Answer(tour)


def _place_in_batches(context: SolverContext[Cities], size: int, advance: Callable[[int, int], None]) -> None:
    """Call `advance(first, last)` on batches that cover steps 1 to `size` - 1.

    Raise `SkippedError` as soon as the time taken so far shows that the rest would not finish in time.
    """
    context.require(_MIN_SECONDS_PER_PAIR * size**2, f"a quadratic-time heuristic on {size:,} cities")
    batch_size, began = max(1, _COSTS_PER_CALL // context.instance.size), now()
    for first in range(1, size, batch_size):
        # Assume only a quarter of the time per step so far: later steps have fewer unplaced cities to scan.
        if first > 1 and (now() - began) / first * (size - first) / 4 > context.cutoff - now():
            raise SkippedError(f"the heuristic takes quadratic time, and {size:,} cities need a longer time_limit")
        advance(first, min(first + batch_size, size))


@kernel
def _go_to_nearest(metric: int, table: Reals, tour: Indices, first: int, last: int) -> None:
    """Run steps `first` to `last` - 1 of the nearest-neighbour heuristic. O(cities) per step.

    `tour[:first]` is the path so far. Each step swaps the nearest unvisited city into the next position.
    """
    for step in range(first, last):
        nearest, min_cost = step, np.inf
        for slot in range(step, len(tour)):
            leg = cost(metric, table, tour[step - 1], tour[slot])
            if leg < min_cost:
                nearest, min_cost = slot, leg
        tour[step], tour[nearest] = tour[nearest], tour[step]


@kernel
def _insert(metric: int, table: Reals, tour: Indices, legs: Reals, distance: Reals, first: int, last: int) -> None:
    """Run steps `first` to `last` - 1 of farthest insertion (Rosenkrantz, Stearns and Lewis, 1977).

    `tour[:first]` is the subtour so far, and `legs[i]` is the cost of the edge that leaves `tour[i]`. For a city
    outside the subtour, `distance` is its cost from the nearest subtour city, not yet counting the one inserted last.
    That last city is marked by a `distance` of minus infinity. O(cities) per step.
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
        after, min_cost = 0, np.inf
        for slot in range(count):
            following = tour[slot + 1 if slot + 1 < count else 0]
            detour = cost(metric, table, tour[slot], newest) + cost(metric, table, newest, following) - legs[slot]
            if detour < min_cost:
                after, min_cost = slot, detour
        for slot in range(count, after + 1, -1):
            tour[slot], legs[slot] = tour[slot - 1], legs[slot - 1]
        tour[after + 1] = newest
        legs[after] = cost(metric, table, tour[after], newest)
        legs[after + 1] = cost(metric, table, newest, tour[(after + 2) % (count + 1)])
