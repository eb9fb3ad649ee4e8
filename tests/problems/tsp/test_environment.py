import numpy as np
import pytest

from greedyq.models.decoding import PickRule, construct, prior_scores
from greedyq.problems.common.cities import Cities
from greedyq.problems.registry import PROBLEMS


@pytest.mark.parametrize(
    "points",
    [
        np.zeros((400, 2)),
        np.column_stack([np.arange(400.0), np.arange(400.0)]),
        np.random.default_rng(0).integers(3, size=(400, 2)).astype(float),
        np.column_stack([np.random.default_rng(0).random((400, 2)), np.zeros(400)]),
        np.concatenate([np.random.default_rng(0).random((399, 2)), [[1e9, 1e9]]]),
    ],
    ids=["one place", "a line", "nine places", "flat in 3D", "a far outlier"],
)
def test_degenerate_points_survive_the_triangulation(points):
    cities, tsp = Cities("euclidean", points), PROBLEMS["tsp"]
    by_prior, by_greedy = tsp.environment(cities), tsp.environment(cities)
    construct([by_prior], prior_scores, PickRule(0.1))
    by_greedy.complete()
    assert tsp.objective(cities, by_prior.solution()) <= 1.3 * tsp.objective(cities, by_greedy.solution())
