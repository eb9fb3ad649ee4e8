"""A lower bound for the TSP: dynamic programming on a few cities, and otherwise Held and Karp's 1-tree."""

import math
from itertools import pairwise

import numpy as np

from greedyq.problems.kernels.jit import kernel
from greedyq.problems.tsp.circuit import Circuit
from greedyq.problems.tsp.cities import Cities, Metric, legs_of
from greedyq.solvers.base import Bounds, SolverContext
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.fixed_point import IntWeights, fixed_point
from greedyq.solvers.tsp.costs import STEP_WORK, Ascent, costs_of
from greedyq.solvers.tsp.one_tree import OneTrees

_ALWAYS_PROGRAMMED, _MOST_PROGRAMMED = 10, 18  # cities
_PROGRAM_SECONDS = 1e-9  # for each subset and pair of cities
_MOST_STEPS = 3000


def bounds(context: SolverContext[Cities], budget: Budget) -> Bounds:
    cities, size = context.instance, context.instance.size
    if size <= _ALWAYS_PROGRAMMED or (
        size <= _MOST_PROGRAMMED and 2**size * size**2 * _PROGRAM_SECONDS < budget.seconds
    ):
        yield _exact(cities), "dynamic programming"
        return
    circuit = Circuit(cities)
    costs = costs_of(circuit)
    trees, whole = OneTrees(circuit, costs), _whole_costs(cities)
    context.require(trees.seconds - 0.02, "a bound")

    def certified(terms: np.ndarray) -> tuple[float, str]:
        """Less a margin for the rounding of each term."""
        parts = np.concatenate([terms, -2 * costs.nodes[:, 0], circuit.shifts])
        value = math.fsum(parts) - 2e-15 * np.abs(parts).sum()
        return float(math.ceil(value) if whole else value), "Held-Karp"

    edges, weights = trees.least()
    yield certified(weights)
    if not budget.fits(circuit.nearest_seconds + 2 * trees.seconds):
        return
    # The penalties come from a sparse graph, and the bound from the cheapest 1-tree among all the edges.
    pieces = [edges, circuit.candidates(circuit.order, bridged=circuit.candidates_seconds < 0.3 * budget.seconds)]
    if context.start is not None and context.start.solution is not None:
        pieces.append(legs_of(circuit.rank[circuit.encode(context.start.solution)]))
    ascent = Ascent(circuit, costs, np.concatenate(pieces))
    step_seconds = 1e-6 * STEP_WORK * len(ascent.edges)
    rounds = int(np.clip(0.3 * budget.seconds / trees.seconds, 1, 8))
    steps = int(min(_MOST_STEPS, 20 * size, 0.6 * budget.seconds / step_seconds)) // rounds
    stride = int(np.clip(0.005 / step_seconds, 3, max(3, steps)))
    for first, last in pairwise(np.geomspace(0.5, min(0.05, 1 / (1 + steps * rounds)), rounds + 1)):
        for lengths in pairwise(np.geomspace(first, last, max(1, steps // stride) + 1)):
            if not budget.fits(trees.seconds + stride * step_seconds):
                break
            ascent.climb(stride, *lengths)
        edges, weights = trees.least()
        yield certified(weights)
        ascent.add(edges)


def _whole_costs(cities: Cities) -> bool:
    if cities.code in (Metric.MATRIX, Metric.MANHATTAN):
        return bool((np.rint(cities.table) == cities.table).all())
    return cities.code >= Metric.EUC


def _exact(cities: Cities) -> float:
    order = cities.in_turn()
    scale = fixed_point(cities.matrix(order), np.floor)
    free_start = not cities.closed and cities.start is None
    return scale.real(_shortest(scale.integers, free_start, cities.closed, cities.end is not None))


@kernel
def _shortest(costs: IntWeights, free_start: bool, closed: bool, fixed_end: bool) -> int:
    """Bellman's recurrence, for a tour from the first city, or a path that may have to end at the last."""
    size, none = len(costs), 2**62
    least = np.full((1 << size, size), none, np.int64)
    for first in range(size if free_start else 1):
        least[1 << first, first] = 0
    for visited in range(1, 1 << size):
        for last in range(size):
            if least[visited, last] == none:
                continue
            for city in range(size):
                if not visited >> city & 1:
                    onward = visited | 1 << city
                    least[onward, city] = min(least[onward, city], least[visited, last] + costs[last, city])
    best = none
    for last in range(size - 1 if fixed_end else 0, size):
        if least[-1, last] != none:
            best = min(best, least[-1, last] + closed * costs[last, 0])
    return best
