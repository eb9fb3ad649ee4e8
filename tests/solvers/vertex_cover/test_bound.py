from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from scipy.optimize import linprog

from greedyq.problems.registry import PROBLEMS
from support.instances import from_networkx
from support.solvers import bounds

COVER = PROBLEMS["vertex_cover"]


def test_the_cover_bound_is_the_lp_where_nothing_reduces():
    rng = np.random.default_rng(0)
    for seed in range(10):
        graph = replace(from_networkx(nx.random_regular_graph(6, 60, seed)), node_weights=rng.uniform(1, 4, 60))
        rows = np.zeros((graph.edge_count, 60))
        np.put_along_axis(rows, graph.edges, -1, axis=1)
        relaxed = linprog(graph.node_weights, rows, -np.ones(len(rows))).fun
        assert max(bounds(COVER, graph)["reductions and the LP"]) == pytest.approx(relaxed)
