"""Costs that mean "never" must not hide the differences between the others."""

from dataclasses import replace
from fractions import Fraction
from itertools import combinations, permutations

import numpy as np
import pytest

from greedyq.problems.common.cities import Cities
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import indices
from greedyq.problems.registry import PROBLEMS
from greedyq.problems.set_cover.sets import Sets
from greedyq.problems.tsp.circuit import Circuit
from greedyq.solvers.base import Options
from greedyq.solvers.comparison.explain import explain
from greedyq.solvers.comparison.run import compare

OPTIONS = Options(600, work_limit=500_000)


def with_prohibitive_cost(name, never):
    """A fixed instance in which one node or set, or two legs, cost `never`."""
    rng = np.random.default_rng(0)
    if name == "tsp":
        points = 1000 * rng.random((25, 2))
        matrix = np.hypot(*(points[:, None] - points).T).round()
        matrix[[0, 1, 5, 9], [1, 0, 9, 5]] = never
        return Cities("matrix", matrix)
    costs = np.append(rng.integers(1, 50, 59), never)
    return replace(PROBLEMS[name].classic(rng, 60), **{"costs" if name == "set_cover" else "node_weights": costs})


@pytest.mark.parametrize("name", ["vertex_cover", "set_cover", "tsp"])
@pytest.mark.parametrize("never", [1e15, 1e20, 1e99])
def test_every_solver_does_as_well_as_with_a_merely_high_cost(name, never):
    solvers = ["learned", "greedy", "greedy_search", "ortools"]
    high, prohibitive = (
        compare(PROBLEMS[name], with_prohibitive_cost(name, cost), solvers, OPTIONS) for cost in (1e6, never)
    )
    assert prohibitive.verdict.optimal
    for ours, theirs in zip(prohibitive.results, high.results, strict=True):
        assert ours.objective <= theirs.objective * (1.02 if ours.solver == "learned" else 1)
    story = explain(PROBLEMS[name], with_prohibitive_cost(name, never), None)[0]
    assert story.objective == prohibitive.results[0].objective


def test_an_answer_that_pays_a_prohibitive_cost_is_charged_in_full():
    star = np.full((5, 5), 1e30)
    star[0], star[:, 0] = 1, 1  # a star, so a tour needs three legs that cost 1e30
    np.fill_diagonal(star, 0)
    found = compare(PROBLEMS["tsp"], Cities("matrix", star), ["learned", "greedy_search", "ortools"], OPTIONS)
    assert [result.objective for result in found.results] == [pytest.approx(3e30)] * 3
    assert found.verdict.optimal


def test_a_high_cost_is_not_mistaken_for_a_prohibitive_one():
    high, never = 1e10, 1e30
    matrix = np.full((5, 5), high)
    matrix[0], matrix[:, 0], matrix[[1, 2, 3, 4], [2, 1, 4, 3]] = 1, 1, never
    np.fill_diagonal(matrix, 0)
    found = compare(PROBLEMS["tsp"], Cities("matrix", matrix), ["learned_search", "ortools"], OPTIONS)
    assert [result.objective for result in found.results] == [3 * high + 2] * 2
    assert found.verdict.optimal


def test_stops_at_one_address_do_not_make_the_other_legs_prohibitive():
    points = (1e5 * np.random.default_rng(0).random((15, 2))).repeat(2, axis=0)
    matrix = np.maximum(np.hypot(*(points[:, None] - points).T).round(), 1e-6)
    matrix[:, 0] = 0
    np.fill_diagonal(matrix, 0)
    found = compare(PROBLEMS["tsp"], Cities("matrix", matrix), ["learned_search", "ortools"], OPTIONS)
    assert [result.objective for result in found.results] == [pytest.approx(325_136)] * 2


def test_capping_a_matrix_keeps_the_ranking_of_all_tours():
    rng, lowered = np.random.default_rng(0), 0
    for _ in range(300):
        matrix = rng.choice(rng.choice([-5, 0, 1e-6, 1, 7, 1e4, 1e10, 1e30], 4), (5, 5))
        np.fill_diagonal(matrix, 0)
        original = Cities("matrix", matrix, closed=bool(rng.integers(2)))
        if (capped := PROBLEMS["tsp"].cap_costs(original)) is not original:
            lowered += 1
            legs = [original.legs(indices(tour)) for tour in permutations(range(5))]
            theirs, ours = ([sum(map(Fraction, one.costs(tour))) for tour in legs] for one in (original, capped))
            assert sorted(range(120), key=ours.__getitem__) == sorted(range(120), key=theirs.__getitem__)
    assert lowered > 50


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("smallest", [1e-300, 1e-30, 1])
def test_the_scaled_costs_stay_finite_however_cheap_the_input_order_is(smallest):
    matrix = np.random.default_rng(0).uniform(1e99, 1e100, (7, 7))
    matrix[np.arange(7), np.roll(np.arange(7), -1)] = smallest * np.arange(1, 8)
    np.fill_diagonal(matrix, 0)
    cities = Cities("matrix", np.minimum(matrix, matrix.T))
    assert Circuit(cities).costs(indices(list(permutations(range(7), 2)))).max() < np.finfo(np.float32).max
    found = compare(PROBLEMS["tsp"], cities, ["learned", "alpha_greedy", "greedy_search"], OPTIONS)
    assert [result.objective for result in found.results] == [pytest.approx(28 * smallest, abs=0, rel=1e-9)] * 3


@pytest.mark.parametrize(
    ("name", "instance", "optimum"),
    [
        ("vertex_cover", Graph.of(2, [[0, 1]], node_weights=[3e30, 2e30]), 2e30),
        ("vertex_cover", Graph.of(3, [[0, 1], [1, 2]], node_weights=[0, 1e30, 0]), 0),
        ("set_cover", Sets.of([(0, 0), (1, 0), (2, 1)], [3e30, 2e30, 1]), 2e30),
        ("set_cover", Sets.of([(0, 0), (1, 0), (2, 0)], [50, 1, 1e99]), 1),
        (
            "tsp",
            Cities(
                "matrix", np.array([[0, 1, 3e30, 1e30], [1, 0, 1e30, 3e30], [3e30, 1e30, 0, 1], [1e30, 3e30, 1, 0]])
            ),
            2e30,
        ),
    ],
)
def test_the_optimum_is_kept_whether_or_not_huge_costs_can_be_avoided(name, instance, optimum):
    found = compare(PROBLEMS[name], instance, ["greedy_search", "ortools"], OPTIONS)
    assert [result.objective for result in found.results] == [optimum] * 2
    assert found.verdict.optimal


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_subnormal_costs_do_not_overflow_a_scale_factor():
    ring = np.abs(np.arange(8) - np.arange(8)[:, None])
    cities = Cities("matrix", np.minimum(ring, 8 - ring) * 5e-324)
    assert compare(PROBLEMS["tsp"], cities, ["lin_kernighan"], Options(1)).results[0].objective == 8 * 5e-324
    graph = Graph.of(12, list(combinations(range(12), 2)), [1] + [1e-320] * 65)
    cut = compare(PROBLEMS["max_cut"], graph, ["greedy_search"], replace(OPTIONS, prove=False))
    assert cut.results[0].objective == 1
