import numpy as np
import pytest
from scipy.optimize import linprog

from greedyq.problems.kernels.arrays import indices
from greedyq.problems.max_coverage.coverage import Coverage
from greedyq.problems.registry import PROBLEMS
from support.solvers import bounds, run_search, run_timed

COVERAGE = PROBLEMS["max_coverage"]


def instance(seed, highest_price, size=40, count=80):
    rng = np.random.default_rng(seed)
    members, prices = indices(np.argwhere(rng.random((size, count)) < 0.07)), rng.integers(1, highest_price + 1, size)
    return Coverage(prices, 5 * highest_price, 1.0, members, rng.integers(1, 9, count).astype(float))


@pytest.mark.parametrize("highest_price", [1, 9])
def test_the_search_reaches_the_optimum_where_lazy_greedy_does_not(highest_price):
    instances = [instance(seed, highest_price) for seed in range(5)]
    exact, greedy = ([run_timed(COVERAGE, one, name).objective for one in instances] for name in ("ortools", "greedy"))
    assert [run_search(COVERAGE, one).objective for one in instances] == exact != greedy


def test_lazy_greedy_is_the_plain_greedy_algorithm():
    coverage = instance(0, 1)
    picks, gains = coverage.greedy(coverage.prices, 20, per_price=False)
    values = [COVERAGE.objective(coverage, picks[:count]) for count in range(6)]
    for count in range(5):
        others = np.setdiff1d(range(coverage.size), picks[:count])
        best = max(COVERAGE.objective(coverage, indices([*picks[:count], other])) for other in others)
        assert values[count + 1] == best == values[count] + gains[count]


@pytest.mark.parametrize("highest_price", [1, 9])
def test_the_bound_comes_within_one_percent_of_the_linear_program(highest_price):
    coverage = instance(0, highest_price)
    incidence = np.zeros((80, 40))
    incidence[tuple(coverage.members.T[::-1])] = 1
    rows = np.block([[-incidence, np.eye(80)], [coverage.prices, np.zeros(80)]])
    exact = -linprog(np.append(np.zeros(40), -coverage.values), rows, [0] * 80 + [coverage.capacity], bounds=(0, 1)).fun
    assert int(exact) <= min(bounds(COVERAGE, coverage)["linear relaxation"]) <= 1.01 * exact
