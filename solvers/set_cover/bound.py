"""Lagrangian lower bounds for set cover, from the element prices of the linear relaxation."""

import math
import sys

import numpy as np

from greedyq.problems.graph import Adjacency
from greedyq.problems.kernels.arrays import Reals
from greedyq.problems.set_cover.environment import unit_costs
from greedyq.problems.set_cover.relaxation import fair_prices, opening, reduced_costs, relax
from greedyq.problems.set_cover.sets import Sets
from greedyq.solvers.base import Bounds, SolverContext
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.fixed_point import fixed_point

_MAX_ROUNDS = 300  # each round yields one bound
_STEPS_PER_ROUND = 50  # iterations of `relax`

# The terms of `relaxing_seconds`. Changing one changes seeded answers. A pair is a set and one of its elements.
_CALL_SECONDS = 2e-4
_SETUP_SECONDS_PER_PAIR = 2e-8
_STEP_SECONDS_PER_PAIR = 4e-9
_ACTIVE_PAIRS_PER_ELEMENT = 30  # `relax` iterates on the promising sets only, so a step may not visit every pair


def bounds(context: SolverContext[Sets], budget: Budget) -> Bounds:
    """Yield a bound from the initial prices, and another after each round, until the prices converge or time runs out.

    Any non-negative prices give a valid bound, so the relaxation need not have converged.
    """
    sets, scale = context.instance, fixed_point(context.instance.costs, np.floor)
    graph, integers = sets.graph.adjacency, scale.integers.astype(float)
    cost = unit_costs(integers)
    fair = fair_prices(graph, cost)
    values = opening(fair, sets.size)
    for _ in range(_MAX_ROUNDS):
        yield scale.real(_lagrangian(graph, integers, values * integers.mean())), "linear relaxation"
        if not budget.fits(relaxing_seconds(sets, _STEPS_PER_ROUND)):
            break
        before = values.copy()
        relax(graph, cost, fair, values, _STEPS_PER_ROUND)
        if (np.abs(values - before) <= 1e-14 * before).all():
            break


def relaxing_seconds(sets: Sets, steps: int) -> float:
    """A generous estimate of the time that one call of `relax` takes.

    `SetCoverSearch` counts this estimate as work, so retuning it changes seeded answers under a `work_limit`.
    """
    active_pairs = min(sets.edge_count, _ACTIVE_PAIRS_PER_ELEMENT * sets.element_count)
    return _CALL_SECONDS + _SETUP_SECONDS_PER_PAIR * sets.edge_count + _STEP_SECONDS_PER_PAIR * steps * active_pairs


def _lagrangian(graph: Adjacency, integers: Reals, values: Reals) -> int:
    """The Lagrangian bound: the sum of the element prices, plus the sum of the negative reduced costs.

    A bound on the floating-point error is subtracted. The costs are integers, so the result can then be rounded up.
    """
    reduced = reduced_costs(graph, integers, values)
    price_sum, negative_sum = math.fsum(values[len(integers) :]), math.fsum(np.minimum(reduced, 0))
    terms = np.diff(graph.offsets[: len(integers) + 1]) + 4
    set_error = 2 * sys.float_info.epsilon * terms * (integers + np.abs(reduced))
    error = set_error[reduced < set_error].sum() + 4 * sys.float_info.epsilon * (price_sum - negative_sum)
    return max(0, math.ceil(price_sum + negative_sum - error))
