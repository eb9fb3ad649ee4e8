"""The classic heuristics for maximum coverage."""

import numpy as np

from greedyq.problems.kernels.arrays import indices
from greedyq.problems.max_coverage.coverage import Coverage
from greedyq.solvers.base import Answer, SolverContext

_GREEDY_SETUPS = 2.5  # its time on a large instance, for `SolverContext.allows`


def lazy_greedy(context: SolverContext[Coverage]) -> Answer:
    """With costs, either rule alone can be arbitrarily bad, but the better one cannot (Leskovec et al., 2007)."""
    if not context.allows(_GREEDY_SETUPS):
        return context.unsolved()
    coverage = context.instance
    affordable = coverage.prices[coverage.prices <= coverage.capacity]
    rules = (True, False) if len(affordable) and np.ptp(affordable) else (False,)
    found = [coverage.greedy(coverage.prices, coverage.capacity, per_price) for per_price in rules]
    return Answer(indices(max(found, key=lambda picks_and_gains: picks_and_gains[1].sum())[0]))


def top_degree(context: SolverContext[Coverage]) -> Answer:
    coverage = context.instance
    return Answer(coverage.filled(coverage.ranked(coverage.totals(coverage.values))))
