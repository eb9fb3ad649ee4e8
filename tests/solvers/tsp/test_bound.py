import numpy as np
import pytest
from scipy.sparse.csgraph import minimum_spanning_tree

from greedyq.problems.registry import PROBLEMS
from greedyq.problems.tsp.circuit import Circuit
from greedyq.problems.tsp.cities import Cities, Metric
from greedyq.solvers.base import Options
from greedyq.solvers.comparison.run import compare
from greedyq.solvers.tsp.costs import costs_of
from greedyq.solvers.tsp.one_tree import OneTrees
from support.solvers import bounds

TSP = PROBLEMS["tsp"]


@pytest.mark.parametrize("metric", [metric.name.lower() for metric in Metric])
def test_the_one_tree_is_minimal_over_all_edges(metric):
    rng = np.random.default_rng(0)
    table = rng.normal(0, 4, (300, 2 if metric in ("geo", "haversine") else 3)) + rng.choice([-40, 0, 40], (300, 1))
    if metric == "matrix":
        table = (matrix := rng.random((300, 300))) + matrix.T
    circuit = Circuit(Cities(metric, table))
    costs = costs_of(circuit)
    costs.nodes[:, 0] = penalty = rng.normal(0, 0.02 * circuit.unit, 300)
    full = circuit.shifted_cities.matrix(circuit.order) + penalty + penalty[:, None]
    lift = 1 - full.min()
    spanning = minimum_spanning_tree(np.triu(full[1:, 1:] + lift, 1)).sum() - 298 * lift
    assert OneTrees(circuit, costs).minimum()[1].sum() == pytest.approx(spanning + np.sort(full[0, 1:])[:2].sum())


def test_held_karp_comes_close_to_a_good_tour():
    cities = TSP.classic(np.random.default_rng(0), 300)
    (tour,) = compare(TSP, cities, ["greedy_search"], Options(600, work_limit=200_000, prove=False)).results
    assert 0.98 * tour.objective < max(bounds(TSP, cities)["Held-Karp"]) < tour.objective
