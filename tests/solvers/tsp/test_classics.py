import numpy as np
import pytest

from greedyq.problems.common.cities import Cities
from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.base import Options
from greedyq.solvers.comparison.run import compare
from support.instances import uniform_cities
from support.problems import score
from support.solvers import run_timed

TSP = PROBLEMS["tsp"]


def test_the_tour_constructions_match_their_definitions():
    cities = uniform_cities(1100)  # enough for more than one call of each kernel
    distance = np.hypot(*(cities.table[:, None] - cities.table).T)
    visited = [0]
    while len(visited) < cities.size:
        row = distance[visited[-1]].copy()
        row[visited] = np.inf
        visited.append(int(row.argmin()))
    assert run_timed(TSP, cities, "nearest_neighbor").solution.tolist() == visited

    tour, to_tour = [0], distance[0]
    while len(tour) < cities.size:
        city, following = int(to_tour.argmax()), np.roll(tour, -1)
        to_tour = np.minimum(to_tour, distance[city])
        tour.insert(1 + np.argmin(distance[tour, city] + distance[city, following] - distance[tour, following]), city)
    assert run_timed(TSP, cities, "farthest_insertion").objective == pytest.approx(score("tsp", cities, tour))


def test_two_opt_improves_on_greedy():
    cities = uniform_cities(2500)
    assert run_timed(TSP, cities, "two_opt").objective < 0.94 * run_timed(TSP, cities, "greedy").objective


def test_lin_kernighan_is_not_weakened_by_one_far_city():
    cities = uniform_cities(150)
    cities.table[0] = 50
    best = run_timed(TSP, cities, "greedy_search", 1).objective
    assert run_timed(TSP, cities, "lin_kernighan", 0.5).objective < best + 0.2
    assert run_timed(TSP, Cities("euclidean", cities.table, closed=False), "lin_kernighan").status == "skipped"


def test_a_quadratic_heuristic_is_skipped_with_a_reason():
    result = run_timed(TSP, uniform_cities(50_000), "farthest_insertion", 0.01)
    assert result.status == "skipped"
    assert "50,000 cities" in result.reason


def test_alpha_greedy_is_a_strong_baseline():
    tsp, rng = PROBLEMS["tsp"], np.random.default_rng(0)
    options = Options(600, work_limit=20_000, prove=False)
    runs = [compare(tsp, tsp.classic(rng, 75), ["alpha_greedy", "greedy_search"], options).results for _ in range(20)]
    assert np.mean([rule.objective / search.objective for rule, search in runs]) < 1.025
