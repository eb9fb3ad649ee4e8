import numpy as np

from greedyq.problems.kernels.clock import now
from greedyq.problems.registry import PROBLEMS
from greedyq.problems.tsp.cities import Cities
from greedyq.solvers.budget import Budget
from greedyq.solvers.tsp.search import TspSearch
from support.solvers import run_search

TSP = PROBLEMS["tsp"]


def test_a_prohibitive_leg_in_the_initial_tour_does_not_weaken_the_search():
    plain = TSP.classic(np.random.default_rng(0), 150)
    costs, start = plain.matrix(np.arange(150, dtype=np.int32)), np.arange(150, dtype=np.int32)
    costs[0, 1] = costs[1, 0] = 1e18
    search = TspSearch(cities := Cities("matrix", costs), start, 0, budget := Budget(now() + 600, 100_000))
    next(None for _ in search.steps() if budget.used >= 1)
    assert TSP.objective(cities, search.best()) < 1.01 * run_search(TSP, plain).objective
