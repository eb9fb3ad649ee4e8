from itertools import combinations

from greedyq.problems.graph import Graph
from greedyq.problems.registry import PROBLEMS
from support.solvers import run_timed

CUT = PROBLEMS["max_cut"]


def test_an_unfinished_proof_is_not_called_optimal():
    result = run_timed(CUT, Graph.of(80, list(combinations(range(80), 2))[::3]), "ortools", 0.3)
    assert result.status == "time_limit"
    assert result.bound is None or result.bound > result.objective
