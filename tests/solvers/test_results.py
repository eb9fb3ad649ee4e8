from greedyq.problems.graph import Graph
from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.results import Comparison, Result
from support.solvers import run_timed

COVER = PROBLEMS["vertex_cover"]
CUT = PROBLEMS["max_cut"]
TSP = PROBLEMS["tsp"]


def verdict_of(problem, results):
    return Comparison(problem, [r.solver for r in results], {r.solver: r for r in results}).verdict


def test_large_integer_weights_that_differ_by_one_are_distinguished():
    graph = Graph.of(2, [[0, 1]], node_weights=[10**14 + 1, 10**14])
    assert run_timed(COVER, graph, "ortools").solution.tolist() == [1]
    verdict = verdict_of(COVER, [Result("a", "ok", 0, 1e14 + 1), Result("b", "time_limit", 0, 1e14 + 2, bound=1e14)])
    assert (verdict.optimal, verdict.bound) == (False, 1e14)


def test_the_verdict_names_ties_gaps_and_the_tightest_sound_bound():
    results = [
        Result("a", "ok", 0, 8.0, bound=14.0),
        Result("b", "ok", 0, 10.0, bound=12.0),
        Result("c", "ok", 0, 9.0, bound=9.5),
        Result("d", "ok", 0, 10.0),
        Result("e", "skipped", 0),
    ]
    verdict = verdict_of(CUT, results)
    assert [winner.solver for winner in verdict.winners] == ["b", "d"]
    assert (verdict.bound, verdict.optimal, verdict.gap(8.0), verdict.gap(10.0)) == (12.0, False, 0.2, 0.0)
    zero = verdict_of(COVER, [Result("a", "ok", 0, 0.0)])
    assert (zero.gap(0.0), zero.gap(1.0)) == (0.0, None)
    assert verdict_of(CUT, results[-1:]) is None


def test_a_difference_of_rounding_alone_is_a_tie():
    verdict = verdict_of(TSP, [Result("a", "ok", 0, 0.1 + 0.2), Result("b", "ok", 0, 0.3)])
    assert ([winner.solver for winner in verdict.winners], verdict.gap(0.3)) == (["a", "b"], 0.0)
