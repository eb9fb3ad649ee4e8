from itertools import combinations

import numpy as np

from greedyq.problems.graph import Graph
from greedyq.problems.kernels.clock import now
from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.vertex_cover.reductions import Reduction
from support.problems import optimum

COVER = PROBLEMS["vertex_cover"]


def test_reductions_keep_the_optimum_and_map_covers_both_ways():
    rng, folded = np.random.default_rng(0), 0
    for _ in range(150):
        size = int(rng.integers(6, 13))
        edges = [pair for pair in combinations(range(size), 2) if rng.random() < 3.3 / size]
        graph = Graph.of(size, edges, node_weights=rng.integers(rng.integers(1, 4), 4, size))
        core, best = Reduction(graph, now() + 600), optimum("vertex_cover", graph)
        rest = (
            optimum("vertex_cover", Graph.of(len(core.weight), core.edges, None, core.weight)) if len(core.edges) else 0
        )
        assert core.scale.real(core.offset + rest) == best
        start = rng.random(size) < 0.3
        start[graph.edges[~start[graph.edges].any(axis=1), 0]] = True
        lifted = np.flatnonzero(core.lift(core.project(start)))
        assert (
            best <= COVER.objective(graph, lifted) == core.scale.real(core.offset + core.weight @ core.project(start))
        )
        folded += not len(core.edges)
    assert folded > 75
