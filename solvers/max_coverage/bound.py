"""An upper bound for maximum coverage, from the dual of its linear relaxation.

Split each element's value into a share that every set with that element is paid, and a rest that is counted anyway.
No solution is worth more than all the rests plus the best fractional knapsack of the payments. Subgradient steps on
the shares bring that down towards the value of the linear program.
"""

import math

import numpy as np

from greedyq.problems.answers import membership
from greedyq.problems.kernels.arrays import Reals
from greedyq.problems.max_coverage.coverage import Coverage
from greedyq.solvers.base import Bounds, SolverContext
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.fixed_point import fixed_point
from greedyq.solvers.max_coverage.classics import lazy_greedy

_ROUNDING_PER_TERM = 4e-16  # relative; every sum here has positive terms only
_PATIENCE = 20  # the step is halved after this many steps without a better bound
_MIN_STEP = 1e-3


def bounds(context: SolverContext[Coverage], budget: Budget) -> Bounds:
    coverage, scale = context.instance, fixed_point(context.instance.values, np.ceil)
    units = scale.integers * (coverage.times_covered(coverage.prices <= coverage.capacity) > 0)
    yield scale.real(units.sum()), "all that can be covered"
    values, (sets, elements) = units.astype(np.float64), coverage.members.T
    margin = 1 + _ROUNDING_PER_TERM * (len(values) + coverage.size + 4)
    known = None if context.start is None else context.start.solution
    times = coverage.times_covered(membership(coverage.size, lazy_greedy(context).solution if known is None else known))
    # At the optimum of the dual, an uncovered element pays all of its value, and one that is covered twice pays none.
    shares, target = values * np.choose(np.minimum(times, 2), (1, 0.5, 0)), values[times > 0].sum()
    best, step, stalled = math.inf, 1.0, 0
    while step > _MIN_STEP:
        payments = coverage.totals(shares)
        taken = _fractional_knapsack(coverage, payments)
        bound = (values - shares).sum() + (payments * taken).sum()
        best, stalled = min(best, bound), 0 if bound < best else stalled + 1
        yield scale.real(math.floor(bound * margin)), "linear relaxation"
        slopes = np.bincount(elements, taken.take(sets), len(values)) - 1
        slopes[((slopes > 0) & (shares == 0)) | ((slopes < 0) & (shares == values))] = 0
        direction = slopes * values  # so that each share moves in proportion to its range
        if not (length := (direction * slopes).sum()) or bound <= target:
            return
        if stalled == _PATIENCE:
            step, stalled = step / 2, 0
        shares = np.clip(shares - step * (bound - target) / length * direction, 0, values)


def _fractional_knapsack(coverage: Coverage, payments: Reals) -> Reals:
    """Return the fraction of each set that collects most payment within the budget."""
    order, taken = coverage.ranked(payments), np.zeros(coverage.size)
    prices = coverage.prices[order].astype(np.float64)
    taken[order] = np.where(prices > 0, (coverage.capacity - prices.cumsum() + prices) / np.maximum(prices, 1), 1)
    return taken.clip(0, 1)
