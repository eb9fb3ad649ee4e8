"""Lower bounds for the TSP: exact dynamic programming on few cities, and otherwise the Held-Karp 1-tree bound."""

import math
from itertools import pairwise

import numpy as np

from greedyq.problems.common.cities import Cities, Metric, legs_of
from greedyq.problems.kernels.jit import kernel
from greedyq.problems.tsp.circuit import Circuit
from greedyq.solvers.base import Bounds, SkippedError, SolverContext
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.fixed_point import IntWeights, fixed_point
from greedyq.solvers.tsp.costs import STEP_WORK, Ascent, costs_of
from greedyq.solvers.tsp.edge_graph import near_edges
from greedyq.solvers.tsp.one_tree import OneTrees, one_tree_seconds

_ALWAYS_DP_CITIES = 10  # up to this many cities, dynamic programming runs whatever the budget
_MAX_DP_CITIES = 18  # up to this many cities, it runs if the budget allows
_DP_SECONDS_PER_TRANSITION = 1e-9  # there are 2^n * n^2 transitions for n cities
_MAX_ASCENT_STEPS = 3000
_SECONDS_PER_WORK = 1e-6
_ASCENT_SECONDS_PER_CALL = 0.005  # the target time between deadline checks
_GRACE_SECONDS = 0.02  # how far the first 1-tree's time estimate may exceed the time limit


def bounds(context: SolverContext[Cities], budget: Budget) -> Bounds:
    cities, size = context.instance, context.instance.size
    if size <= _ALWAYS_DP_CITIES or (
        size <= _MAX_DP_CITIES and 2**size * size**2 * _DP_SECONDS_PER_TRANSITION < budget.seconds
    ):
        yield _exact(cities), "dynamic programming"
        return
    context.require(one_tree_seconds(cities) - _GRACE_SECONDS, "a bound")
    circuit = Circuit(cities)
    costs = costs_of(circuit)
    trees, integral = OneTrees(circuit, costs), _has_integer_costs(cities)

    def certified(terms: np.ndarray) -> tuple[float, str]:
        """The bound from a 1-tree's edge weights, minus a margin for floating-point rounding, and its name."""
        parts = np.concatenate([terms, -2 * costs.nodes[:, 0], circuit.shifts])
        value = math.fsum(parts) - 2e-15 * np.abs(parts).sum()
        return float(math.ceil(value) if integral else value), "Held-Karp"

    if (tree := trees.minimum(context.cutoff)) is None:
        raise SkippedError("the first 1-tree took longer than the time limit")
    edges, weights = tree
    yield certified(weights)
    if not budget.fits(circuit.nearest_seconds + 2 * trees.seconds):
        return
    # The ascent uses only candidate edges, for speed. The bound is valid because its 1-tree considers all the edges.
    edge_sets = [edges, near_edges(circuit, budget)]
    if context.start is not None and context.start.solution is not None:
        edge_sets.append(legs_of(circuit.rank[circuit.encode(context.start.solution)]))
    ascent = Ascent(circuit, costs, np.concatenate(edge_sets))
    step_seconds = _SECONDS_PER_WORK * STEP_WORK * len(ascent.edges)
    rounds = int(np.clip(0.3 * budget.seconds / trees.seconds, 1, 8))
    steps = int(min(_MAX_ASCENT_STEPS, 20 * size, 0.6 * budget.seconds / step_seconds)) // rounds
    steps_per_call = int(np.clip(_ASCENT_SECONDS_PER_CALL / step_seconds, 3, max(3, steps)))
    for first, last in pairwise(np.geomspace(0.5, min(0.05, 1 / (1 + steps * rounds)), rounds + 1)):
        for step_sizes in pairwise(np.geomspace(first, last, max(1, steps // steps_per_call) + 1)):
            if not budget.fits(trees.seconds + steps_per_call * step_seconds):
                break
            ascent.run(steps_per_call, *step_sizes)
        if (tree := trees.minimum(context.cutoff)) is None:
            return
        edges, weights = tree
        yield certified(weights)
        ascent.add(edges)


def _has_integer_costs(cities: Cities) -> bool:
    if cities.code in (Metric.MATRIX, Metric.MANHATTAN):
        return bool((np.rint(cities.table) == cities.table).all())
    return cities.code >= Metric.EUC


def _exact(cities: Cities) -> float:
    order = cities.input_order()
    scale = fixed_point(cities.matrix(order), np.floor)
    free_start = not cities.closed and cities.start is None
    return scale.real(_shortest(scale.integers, free_start, cities.closed, cities.end is not None))


@kernel
def _shortest(costs: IntWeights, free_start: bool, closed: bool, fixed_end: bool) -> int:
    """The optimal cost, by the Bellman-Held-Karp dynamic program over subsets of cities. O(2^n * n^2).

    `min_cost[visited, last]` is the cost of the cheapest path through the set `visited` that ends at `last`. It starts
    at city 0 unless `free_start`. With `fixed_end`, the full path must end at the last city.
    """
    size, unreached = len(costs), 2**62
    min_cost = np.full((1 << size, size), unreached, np.int64)
    for first in range(size if free_start else 1):
        min_cost[1 << first, first] = 0
    for visited in range(1, 1 << size):
        for last in range(size):
            if min_cost[visited, last] == unreached:
                continue
            for city in range(size):
                if not visited >> city & 1:
                    onward = visited | 1 << city
                    min_cost[onward, city] = min(min_cost[onward, city], min_cost[visited, last] + costs[last, city])
    best = unreached
    for last in range(size - 1 if fixed_end else 0, size):
        if min_cost[-1, last] != unreached:
            best = min(best, min_cost[-1, last] + closed * costs[last, 0])
    return best
