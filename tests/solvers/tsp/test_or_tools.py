import numpy as np

from greedyq.problems.common.cities import Cities
from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.base import Options
from greedyq.solvers.comparison.run import compare
from support.instances import uniform_cities
from support.solvers import run_timed

TSP = PROBLEMS["tsp"]


def test_routing_improves_on_its_start_with_tiny_distances():
    cities = Cities("euclidean", uniform_cities(120).table * 1e-6)
    routed = run_timed(TSP, cities, "ortools", 1.5)
    assert (routed.status, routed.bound) == ("ok", None)
    assert routed.objective < 0.97 * run_timed(TSP, cities, "greedy").objective


def test_routing_comes_close_to_lin_kernighan_within_a_work_limit():
    cities, options = uniform_cities(500), Options(600, work_limit=2_500_000, prove=False)
    (routed,) = compare(TSP, cities, ["ortools"], options).results
    assert routed.objective < 1.06 * run_timed(TSP, cities, "lin_kernighan", 0.3).objective


def test_routing_keeps_the_ends_of_a_one_way_path():
    costs = np.random.default_rng(0).random((70, 70)) * (1 - np.eye(70))
    tour = run_timed(TSP, Cities("matrix", costs, start=5, end=9, closed=False), "ortools", 0.3).solution
    assert (tour[0], tour[-1], len(set(tour))) == (5, 9, 70)
