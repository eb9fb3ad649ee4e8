"""Costs that mean "never" must not hide the differences between the others."""

from dataclasses import replace

import numpy as np
import pytest

from greedyq.problems.graph import Graph
from greedyq.problems.registry import PROBLEMS
from greedyq.problems.set_cover.sets import Sets
from greedyq.problems.tsp.cities import Cities
from greedyq.solvers.compare import compare
from greedyq.solvers.explain import explain
from greedyq.solvers.solver import Options

OPTIONS = Options(600, work_limit=500_000)


def forbidding(name, never):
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
    high, prohibitive = (compare(PROBLEMS[name], forbidding(name, cost), solvers, OPTIONS) for cost in (1e6, never))
    assert prohibitive.verdict.optimal
    for ours, theirs in zip(prohibitive.results, high.results, strict=True):
        assert ours.objective <= theirs.objective * (1.02 if ours.solver == "learned" else 1)
    story = explain(PROBLEMS[name], forbidding(name, never), None)[0]
    assert story.objective == prohibitive.results[0].objective


def test_an_answer_that_pays_a_prohibitive_cost_is_charged_in_full():
    star = np.full((5, 5), 1e30)
    star[0], star[:, 0] = 1, 1  # a star, so a tour needs three of the others
    np.fill_diagonal(star, 0)
    found = compare(PROBLEMS["tsp"], Cities("matrix", star), ["learned", "greedy_search", "ortools"], OPTIONS)
    assert [result.objective for result in found.results] == [pytest.approx(3e30)] * 3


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
def test_the_optimum_stays_whether_or_not_huge_costs_can_be_avoided(name, instance, optimum):
    found = compare(PROBLEMS[name], instance, ["greedy_search", "ortools"], OPTIONS)
    assert [result.objective for result in found.results] == [optimum] * 2
    assert found.verdict.optimal
