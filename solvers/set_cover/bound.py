"""Lower bounds for set cover."""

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

_MOST_ROUNDS, _STEPS = 300, 50


def bounds(context: SolverContext[Sets], budget: Budget) -> Bounds:
    """Any prices give a bound, so it holds however far the relaxation has come."""
    sets, scale = context.instance, fixed_point(context.instance.costs, np.floor)
    graph, integers = sets.graph.adjacency, scale.integers.astype(float)
    cost = unit_costs(integers)
    fair = fair_prices(graph, cost)
    values = opening(fair, sets.size)
    for _ in range(_MOST_ROUNDS):
        yield scale.real(_lagrangian(graph, integers, values * integers.mean())), "linear relaxation"
        if not budget.fits(relaxing_seconds(sets, _STEPS)):
            break
        before = values.copy()
        relax(graph, cost, fair, values, _STEPS)
        if (np.abs(values - before) <= 1e-14 * before).all():
            break


def relaxing_seconds(sets: Sets, steps: int) -> float:
    """A generous estimate for one call of `relax`."""
    return 2e-4 + 2e-8 * sets.edge_count + 4e-9 * steps * min(sets.edge_count, 30 * sets.element_count)


def _lagrangian(graph: Adjacency, integers: Reals, values: Reals) -> int:
    """The prices, less what each set would gain at them, less all that rounding could have added."""
    reduced = reduced_costs(graph, integers, values)
    paid, gained = math.fsum(values[len(integers) :]), math.fsum(np.minimum(reduced, 0))
    terms = np.diff(graph.offsets[: len(integers) + 1]) + 4
    doubt = 2 * sys.float_info.epsilon * terms * (integers + np.abs(reduced))
    error = doubt[reduced < doubt].sum() + 4 * sys.float_info.epsilon * (paid - gained)
    return max(0, math.ceil(paid + gained - error))
