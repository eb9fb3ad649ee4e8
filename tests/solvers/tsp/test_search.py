from dataclasses import replace
from itertools import takewhile

import numpy as np
import pytest
from scipy.sparse.csgraph import shortest_path

from greedyq.problems.common.cities import Cities
from greedyq.problems.kernels.clock import now
from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.budget import Budget
from greedyq.solvers.tsp.costs import costs_of, tour_length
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


def family(name, size, seed=0):
    rng = np.random.default_rng(seed)
    if name == "fixed_ends":
        return Cities("euclidean", rng.random((size, 2)), 3, 7, False)
    if name == "one_way_path":
        return replace(TSP.generate(rng, "one_way", size), start=2, closed=False)
    if name == "globe":
        return Cities("haversine", rng.uniform([-80, -180], [80, 180], (size, 2)))
    return TSP.generate(rng, name, size)


FAMILIES = "uniform", "grid", "rows", "path", "matrix", "one_way", "fixed_ends", "one_way_path", "globe"


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("name", FAMILIES)
def test_every_member_stays_a_tour_of_its_recorded_length(name, threads):
    cities, budget = family(name, 320), Budget(now() + 600, 40_000, threads)
    search, means = TspSearch(cities, cities.input_order(), 0, budget), []
    for _ in takewhile(lambda _: budget.used < 0.95, search.steps()):
        if search._evolution and (population := search._evolution.population):
            means.append(population.length.mean())
    assert search.threads == threads
    assert means[-1] < means[0]
    costs, nodes = costs_of(search._circuit), np.arange(search._circuit.size)
    for member, order in enumerate(population.order):
        assert (population.position[member, order] == nodes).all()
        around = np.sort(np.column_stack([np.roll(order, 1), np.roll(order, -1)]))
        assert (np.sort(population.links[member, order]) == around).all()
        assert (population.neighbors[:, 2 * member : 2 * member + 2] == population.links[member]).all()
        assert population.length[member] == pytest.approx(tour_length(costs, order))
        true_length = TSP.objective(cities, search._decode(order))
        assert true_length == pytest.approx(population.length[member] + search._circuit.shifts.sum())


def test_the_search_finds_the_shortest_tour_of_a_lattice():
    lattice = np.random.default_rng(0).permutation(np.indices((30, 30)).reshape(2, -1).T.astype(float))
    assert run_search(TSP, Cities("euclidean", lattice), work=150_000).objective == pytest.approx(900)


@pytest.mark.parametrize("route", [{}, {"start": 5}, {"closed": False}, {"start": 5, "end": 6, "closed": False}])
def test_repeated_points_cost_no_more_than_their_sites(route):
    sites = np.random.default_rng(0).random((60, 2))
    once = run_search(TSP, Cities("euclidean", sites, **route), work=30_000)
    repeated = run_search(TSP, Cities("euclidean", np.tile(sites, (12, 1)), **route), work=30_000)
    assert repeated.objective == pytest.approx(once.objective)


def test_a_paths_two_ends_may_be_at_one_site():
    sites = np.random.default_rng(0).random((40, 2))
    path = run_search(TSP, Cities("euclidean", np.tile(sites, (2, 1)), 3, 43, False), work=30_000)
    assert path.objective == pytest.approx(run_search(TSP, Cities("euclidean", sites), work=30_000).objective)


def distances(points):
    return np.hypot(*(points[:, None] - points).T)


@pytest.mark.parametrize("route", [{}, {"start": 5, "closed": False}, {"start": 5, "end": 6, "closed": False}])
def test_repeated_stops_of_a_one_way_matrix_cost_no_more_than_their_sites(route):
    rng = np.random.default_rng(0)
    roads = shortest_path(distances(rng.random((30, 2))) * rng.uniform(1, 1.2, (30, 30)))
    once = run_search(TSP, Cities("matrix", roads, **route), work=30_000)
    repeated = run_search(TSP, Cities("matrix", np.tile(roads, (9, 9)), **route), work=30_000)
    assert repeated.objective == pytest.approx(once.objective)


def test_a_hub_that_is_listed_several_times_is_visited_between_the_others():
    matrix = np.full((8, 8), 100.0)
    matrix[:4], matrix[:, :4], matrix[:4, :4] = 1, 1, 0
    np.fill_diagonal(matrix, 0)
    search = TspSearch(cities := Cities("matrix", matrix), cities.input_order(), 0, budget := Budget(now() + 600, 5000))
    next(None for _ in search.steps() if budget.used >= 1)
    assert TSP.objective(cities, search.best()) == 8


@pytest.mark.parametrize("seed", range(4))
def test_legs_that_cost_almost_nothing_leave_the_tours_whole(seed):
    sites = distances(1e5 * np.random.default_rng(seed).random((15, 2))).round()
    sites[:, 0] = 0
    matrix = np.maximum(sites.repeat(4, axis=0).repeat(4, axis=1), 1e-6)
    np.fill_diagonal(matrix, 0)
    assert sorted(run_search(TSP, Cities("matrix", matrix), work=100_000).solution) == list(range(60))


def test_one_way_costs_between_clusters_give_as_short_a_tour_as_symmetric_ones():
    rng = np.random.default_rng(0)
    matrix = distances(rng.random((15, 2)).repeat(20, axis=0) + rng.normal(0, 0.01, (300, 2)))
    one_way = matrix * rng.uniform(1, 1.001, matrix.shape)
    found, symmetric = (run_search(TSP, Cities("matrix", costs), work=150_000) for costs in (one_way, matrix))
    assert found.objective < 1.02 * symmetric.objective
