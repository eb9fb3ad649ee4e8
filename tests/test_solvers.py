from itertools import combinations

import numpy as np
import pytest
from instances import optimum, score, tiny

from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import indices
from greedyq.problems.registry import PROBLEMS
from greedyq.problems.tsp.cities import Cities
from greedyq.solvers import base
from greedyq.solvers.base import Answer, Options
from greedyq.solvers.comparison.run import compare
from greedyq.solvers.registry import solvers_for
from greedyq.solvers.results import Comparison, Result

COVER, CUT, TSP = PROBLEMS["vertex_cover"], PROBLEMS["max_cut"], PROBLEMS["tsp"]


def run(problem, instance, solver, time_limit=120):
    (result,) = compare(problem, instance, [solver], Options(time_limit, prove=False)).results
    assert result.status != "failed", result.reason
    return result


def judge(problem, results):
    return Comparison(problem, [r.solver for r in results], {r.solver: r for r in results}).verdict


def uniform(size, seed=0):
    return Cities("euclidean", np.random.default_rng(seed).random((size, 2)))


@pytest.mark.parametrize("problem", PROBLEMS.values(), ids=list(PROBLEMS))
def test_every_solver_against_brute_force(problem):
    rng, sign = np.random.default_rng(0), 1 if problem.sense == "min" else -1
    names = {
        name: name == "ortools" or solver.kind in ("policy", "rule")
        for name, solver in solvers_for(problem.name).items()
    }
    proofs = 0
    for _ in range(150):
        instance = tiny(problem.name, rng)
        best = optimum(problem.name, instance)
        results = {name: run(problem, instance, name, 120 if ends else 0.005) for name, ends in names.items()}
        assert {results[name].status for name in ("learned", "greedy")} == {"ok"}
        for result in results.values():
            if result.status == "skipped":
                assert result.reason
                assert result.objective is None
                continue
            rescored = score(problem.name, instance, result.solution.tolist())
            assert result.objective == pytest.approx(rescored, rel=1e-14, abs=0)
            if result.bound is not None:
                assert sign * result.bound <= sign * best + 1e-12 * abs(best)
            if result.status == "optimal":
                assert result.objective == pytest.approx(best, rel=1e-12, abs=0)
                proofs += 1
        assert results["ortools"].objective == pytest.approx(best, rel=1e-9, abs=0)
    assert proofs > 135


def test_large_whole_weights_that_differ_by_one_are_told_apart():
    graph = Graph.of(2, [[0, 1]], node_weights=[10**14 + 1, 10**14])
    assert run(COVER, graph, "ortools").solution.tolist() == [1]
    verdict = judge(COVER, [Result("a", "ok", 0, 1e14 + 1), Result("b", "time_limit", 0, 1e14 + 2, bound=1e14)])
    assert (verdict.optimal, verdict.bound) == (False, 1e14)


def test_the_verdict_names_ties_gaps_and_the_tightest_sound_bound():
    results = [
        Result("a", "ok", 0, 8.0, bound=14.0),
        Result("b", "ok", 0, 10.0, bound=12.0),
        Result("c", "ok", 0, 9.0, bound=9.5),
        Result("d", "ok", 0, 10.0),
        Result("e", "skipped", 0),
    ]
    verdict = judge(CUT, results)
    assert [winner.solver for winner in verdict.winners] == ["b", "d"]
    assert (verdict.bound, verdict.optimal, verdict.gap(8.0), verdict.gap(10.0)) == (12.0, False, 0.2, 0.0)
    zero = judge(COVER, [Result("a", "ok", 0, 0.0)])
    assert (zero.gap(0.0), zero.gap(1.0)) == (0.0, None)
    assert judge(CUT, results[-1:]) is None


@pytest.mark.parametrize(("solution", "cause"), [([0], "not covered"), ([1, 1], "repeats"), ([1, 9], "not exist")])
def test_a_wrong_solution_fails_its_solver_alone(monkeypatch, solution, cause):
    real = base.load
    wrongly = lambda context: Answer(indices(solution))  # noqa: E731
    monkeypatch.setattr(base, "load", lambda name: wrongly if name == "common.greedy:solve" else real(name))
    wrong, right = compare(COVER, Graph.of(3, [[0, 1], [1, 2]]), ["greedy", "node_greedy"], Options()).results
    assert (wrong.status, wrong.objective, right.objective) == ("failed", None, 1)
    assert cause in wrong.reason


@pytest.mark.parametrize("problem", PROBLEMS.values(), ids=list(PROBLEMS))
def test_out_of_time_learned_is_marked_and_ortools_is_skipped(problem):
    instance = problem.generate(np.random.default_rng(0), problem.families[0], 500)
    learned, ortools = (run(problem, instance, name, 1e-6) for name in ("learned", "ortools"))
    assert learned.status == "time_limit"
    assert learned.objective == pytest.approx(score(problem.name, instance, learned.solution.tolist()))
    assert ortools.status == "skipped"
    assert "needs a time_limit of at least" in ortools.reason


def test_an_unfinished_proof_is_not_called_optimal():
    result = run(CUT, Graph.of(80, list(combinations(range(80), 2))[::3]), "ortools", 0.3)
    assert result.status == "time_limit"
    assert result.bound is None or result.bound > result.objective


def test_routing_improves_on_its_start_with_tiny_distances():
    cities = Cities("euclidean", uniform(120).table * 1e-6)
    routed = run(TSP, cities, "ortools", 1.5)
    assert (routed.status, routed.bound) == ("ok", None)
    assert routed.objective < 0.97 * run(TSP, cities, "greedy").objective


def test_routing_is_set_up_to_come_close_in_few_moves():
    cities, options = uniform(500), Options(600, work_limit=2_500_000, prove=False)
    (routed,) = compare(TSP, cities, ["ortools"], options).results
    assert routed.objective < 1.06 * run(TSP, cities, "lin_kernighan", 0.3).objective


def test_routing_keeps_the_ends_of_a_one_way_path():
    costs = np.random.default_rng(0).random((70, 70)) * (1 - np.eye(70))
    tour = run(TSP, Cities("matrix", costs, start=5, end=9, closed=False), "ortools", 0.3).solution
    assert (tour[0], tour[-1], len(set(tour))) == (5, 9, 70)


def test_edge_greedy_takes_both_ends_of_the_heaviest_edge():
    # 0-1 has total degree 7. Once it is gone 4-5 leads, with 3, although 1-4 began with 6.
    edges = [[0, 1], [0, 2], [0, 3], [1, 4], [0, 7], [1, 8], [4, 5], [4, 6]]
    assert run(COVER, Graph.of(9, edges), "edge_greedy").solution.tolist() in ([0, 1, 4, 5], [0, 1, 4, 6])


def test_node_greedy_and_greedy_differ_where_the_hub_is_a_trap():
    spider = Graph.of(7, [[0, 1], [0, 2], [0, 3], [1, 4], [2, 5], [3, 6]])
    assert [run(COVER, spider, name).objective for name in ("node_greedy", "greedy")] == [4, 3]


def test_a_prohibitive_weight_does_not_flatten_the_others():
    graph = Graph.of(4, [[0, 1], [2, 3]], node_weights=[1, 100, 1e15, 1])
    assert run(COVER, graph, "greedy").objective == 2


def test_single_flip_ends_at_a_local_optimum():
    graph = CUT.generate(np.random.default_rng(0), "dense", 50)
    result = run(CUT, graph, "single_flip")
    side = set(result.solution.tolist())
    assert max(score("max_cut", graph, side ^ {node}) for node in range(graph.size)) <= result.objective + 1e-9


def test_the_tour_constructions_match_their_definitions():
    cities = uniform(1100)  # enough for more than one call of each kernel
    distance = np.hypot(*(cities.table[:, None] - cities.table).T)
    visited = [0]
    while len(visited) < cities.size:
        row = distance[visited[-1]].copy()
        row[visited] = np.inf
        visited.append(int(row.argmin()))
    assert run(TSP, cities, "nearest_neighbor").solution.tolist() == visited

    tour = [0]
    while len(tour) < cities.size:
        city, following = int(distance[tour].min(axis=0).argmax()), np.roll(tour, -1)
        tour.insert(1 + np.argmin(distance[tour, city] + distance[city, following] - distance[tour, following]), city)
    assert run(TSP, cities, "farthest_insertion").objective == pytest.approx(score("tsp", cities, tour))


def test_two_opt_improves_on_greedy():
    cities = uniform(2500)
    assert run(TSP, cities, "two_opt").objective < 0.94 * run(TSP, cities, "greedy").objective


def test_a_difference_of_rounding_alone_is_a_tie():
    verdict = judge(TSP, [Result("a", "ok", 0, 0.1 + 0.2), Result("b", "ok", 0, 0.3)])
    assert ([winner.solver for winner in verdict.winners], verdict.gap(0.3)) == (["a", "b"], 0.0)


def test_lin_kernighan_is_not_blunted_by_one_far_city():
    cities = uniform(150)
    cities.table[0] = 50
    best = run(TSP, cities, "greedy_search", 1).objective
    assert run(TSP, cities, "lin_kernighan", 0.5).objective < best + 0.2
    assert run(TSP, Cities("euclidean", cities.table, closed=False), "lin_kernighan").status == "skipped"


def test_a_quadratic_classic_gives_up_with_a_reason():
    result = run(TSP, uniform(50_000), "farthest_insertion", 0.01)
    assert result.status == "skipped"
    assert "50,000 cities" in result.reason
