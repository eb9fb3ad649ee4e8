"""The roads under a drawn tour."""

from itertools import pairwise

import networkx as nx
import numpy as np
import pytest

import greedyq


def streets(side, placed):
    grid = nx.grid_2d_graph(side, side)
    nx.set_node_attributes(grid, {(x, y): {"x": 200.0 * x, "y": 100.0 * y} if placed else {} for x, y in grid})
    return nx.convert_node_labels_to_integers(grid)


@pytest.mark.parametrize(("side", "placed", "whole"), [(5, False, True), (5, True, True), (50, True, False)])
def test_the_walk_runs_along_drawn_roads(side, placed, whole):
    stops = [0, side - 1, side * side - 1]
    job = greedyq.solve(streets(side, placed), "tsp", visit=stops, solvers=["greedy"], draw=True)
    labels = job.drawing.nodes + job.drawing.elements
    roads = {frozenset((labels[one], labels[other])) for one, other in job.drawing.edges}
    assert set(map(frozenset, pairwise(job.best.walk))) <= roads
    assert (job.drawing.nodes, len(labels) == side * side) == (stops, whole)
    if placed:
        assert np.allclose(job.drawing.points[:3], [(0, 0), (0, 0.5), (1, 0.5)])
