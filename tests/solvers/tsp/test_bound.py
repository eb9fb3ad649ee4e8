import numba
import numpy as np
import pytest
from scipy.sparse.csgraph import minimum_spanning_tree

from greedyq.problems.common.cities import Cities, Metric
from greedyq.problems.registry import PROBLEMS
from greedyq.problems.tsp.circuit import Circuit
from greedyq.solvers.base import Options
from greedyq.solvers.comparison.run import compare
from greedyq.solvers.tsp.costs import costs_of
from greedyq.solvers.tsp.one_tree import OneTrees, _lower_bound
from support.solvers import bounds

TSP = PROBLEMS["tsp"]
lower_bound = numba.njit(lambda *arguments: _lower_bound(*arguments))  # an inlined helper cannot be called from Python


@pytest.mark.parametrize("metric", [metric.name.lower() for metric in Metric])
@pytest.mark.parametrize("sites", [300, 7])
def test_the_one_tree_is_minimal_over_all_edges(metric, sites):
    rng = np.random.default_rng(0)
    table = rng.normal(0, 4, (300, 2 if metric in ("geo", "haversine") else 3)) + rng.choice([-40, 0, 40], (300, 1))
    table = table[np.arange(300) % sites]
    if metric == "matrix":
        table = (matrix := rng.random((300, 300))) + matrix.T
    circuit = Circuit(Cities(metric, table))
    costs = costs_of(circuit)
    costs.nodes[:, 0] = penalty = rng.normal(0, 0.02 * circuit.unit, 300)
    full = circuit.shifted_cities.matrix(circuit.order) + penalty + penalty[:, None]
    lift = 1 - full.min()
    spanning = minimum_spanning_tree(np.triu(full[1:, 1:] + lift, 1)).sum() - 298 * lift
    assert OneTrees(circuit, costs).minimum()[1].sum() == pytest.approx(spanning + np.sort(full[0, 1:])[:2].sum())


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "haversine", "euc", "max", "att", "geo"])
def test_a_box_at_one_site_bounds_its_cost_exactly(metric):
    """Otherwise a search for the nearest node would look at every node of the site, which takes quadratic time."""
    circuit = Circuit(Cities(metric, np.array([[1.3, 2.1], [47.7, 31.9]]).repeat(200, axis=0)))
    trees = OneTrees(circuit, costs := costs_of(circuit))
    trees.minimum()
    last_leaf, cost = len(trees._boxes.low) - 1, circuit.shifted_cities.costs(circuit.order[None, [1, -1]].copy())[0]
    assert cost > 1
    assert lower_bound(costs, trees._boxes, 1, last_leaf) == cost


def test_the_one_tree_gives_up_at_its_deadline():
    circuit = Circuit(TSP.classic(np.random.default_rng(0), 600))
    assert OneTrees(circuit, costs_of(circuit)).minimum(deadline=0.0) is None


def test_held_karp_comes_close_to_a_good_tour():
    cities = TSP.classic(np.random.default_rng(0), 300)
    (tour,) = compare(TSP, cities, ["greedy_search"], Options(600, work_limit=200_000, prove=False)).results
    assert 0.98 * tour.objective < max(bounds(TSP, cities)["Held-Karp"]) < tour.objective
