import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from greedyq.problems.common.cities import Cities
from greedyq.problems.generators import POINTS
from greedyq.problems.tsp.circuit import Circuit
from greedyq.solvers.tsp.quadrants import _neighbors, quadrant_edges


@pytest.mark.parametrize("size", [2, 13, 400])
def test_the_neighbours_are_those_that_comparing_every_pair_finds(size):
    points = POINTS["clustered"](np.random.default_rng(size), size)
    for point, found in enumerate(_neighbors(points)):
        offsets = points - points[point]
        others = np.argsort(np.hypot(*offsets.T))[1:]
        quadrant = (offsets[others] < 0) @ [1, 2]
        nearest_in = [[*others[quadrant == number], -1][0] for number in range(4)]
        assert found.tolist() == [*others[:5], *[-1] * (6 - size), *nearest_in]


@pytest.mark.parametrize("metric", ["euclidean", "haversine"])
def test_distant_clusters_are_linked(metric):
    rng = np.random.default_rng(0)
    points = rng.uniform(-60, 60, (12, 2)).repeat(50, axis=0) + rng.normal(0, 0.01, (600, 2))
    edges = quadrant_edges(Circuit(Cities(metric, points)))
    assert connected_components(coo_array((np.ones(len(edges)), edges.T), (600, 600)), directed=False)[0] == 1


def test_neighbours_are_found_across_the_date_line():
    points = np.random.default_rng(0).uniform([-5, 175], [5, 185], (500, 2))
    circuit = Circuit(cities := Cities("haversine", points - [0, 360] * (points[:, 1:] > 180)))
    nearest = cities.matrix(circuit.order).argsort(axis=1)[:, 1]
    assert set(enumerate(nearest.tolist())) <= set(map(tuple, quadrant_edges(circuit).tolist()))
