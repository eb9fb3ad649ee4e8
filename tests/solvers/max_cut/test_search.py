from dataclasses import replace

from greedyq.problems.registry import PROBLEMS
from support.problems import hard
from support.solvers import run_search

CUT = PROBLEMS["max_cut"]


def test_the_search_does_not_depend_on_the_scale_of_the_weights():
    graph = hard(CUT)
    small, large = (
        run_search(CUT, replace(graph, weights=graph.weights * 2.0**power)).solution for power in (-200, 200)
    )
    assert small.tolist() == large.tolist()
