import numpy as np

from greedyq.problems.registry import PROBLEMS
from support.problems import score
from support.solvers import run_timed

CUT = PROBLEMS["max_cut"]


def test_single_flip_ends_at_a_local_optimum():
    graph = CUT.generate(np.random.default_rng(0), "dense", 50)
    result = run_timed(CUT, graph, "single_flip")
    side = set(result.solution.tolist())
    assert max(score("max_cut", graph, side ^ {node}) for node in range(graph.size)) <= result.objective + 1e-9
