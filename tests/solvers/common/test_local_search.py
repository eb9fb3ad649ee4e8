"""Every problem's local search. Work limits make the results independent of the machine's speed."""

import networkx as nx
import numpy as np
import pytest

from greedyq.problems.common.cities import Cities
from greedyq.problems.graph import Graph
from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.base import Callback, Options
from greedyq.solvers.comparison.run import compare
from support.problems import every_problem, hard, optimum, profile, tiny
from support.solvers import run_search

COVER = PROBLEMS["vertex_cover"]
CUT = PROBLEMS["max_cut"]
TSP = PROBLEMS["tsp"]


@every_problem
def test_tiny_instances_of_every_variant_reach_their_optimum(problem):
    rng = np.random.default_rng(4)
    for _ in range(150):
        instance = tiny(problem.name, rng)
        assert run_search(problem, instance, work=4000).objective == pytest.approx(
            optimum(problem.name, instance), rel=1e-6, abs=0
        )


@every_problem
def test_every_family_reaches_what_cp_sat_finds(problem):
    rng = np.random.default_rng(5)
    for family in dict.fromkeys(problem.families):
        instance = problem.generate(rng, family, profile(problem.name).search_size)
        (exact,) = compare(problem, instance, ["ortools"], Options(1, prove=False)).results
        for solver in ("learned_search", "greedy_search"):
            assert problem.sign * (run_search(problem, instance, solver).objective - exact.objective) <= 1e-9


def test_planted_optima_are_found():
    rng = np.random.default_rng(0)
    grid = np.array([(x, y) for x in range(30) for y in range(20)], float)
    # The optimal tour of the grid has length 600.
    assert run_search(TSP, Cities("euclidean", rng.permutation(grid)), work=300_000).objective < 602

    torus, side = nx.convert_node_labels_to_integers(nx.grid_2d_graph(20, 20, True)), rng.choice([-1, 1], 400)
    edges = np.array(torus.edges)
    signs = -side[edges].prod(axis=1)
    assert run_search(CUT, Graph.of(400, edges, signs)).objective == (signs > 0).sum()

    pairs = np.unique(np.sort(rng.integers(200, size=(2500, 2))), axis=0)
    cliques = [(one, other) for one in range(200) for other in range(one - one % 10, one)]
    edges = np.unique(np.sort([*cliques, *pairs[(pairs % 10).any(axis=1) & (np.ptp(pairs, axis=1) > 0)]]), axis=0)
    assert run_search(COVER, Graph.of(200, rng.permutation(200)[edges]), work=300_000).objective == 180


@every_problem
@pytest.mark.parametrize("solver", ["learned_search", "greedy_search", "ortools"])
def test_a_seed_and_a_work_limit_fix_the_answer(problem, solver):
    instance = hard(problem, 120 if solver == "ortools" else 1500)
    first, again, other = (
        run_search(problem, instance, solver, 30_000, seed=seed).solution.tolist() for seed in (7, 7, 8)
    )
    assert first == again
    assert first != other or solver != "greedy_search"  # the others may never improve on their first solution


@every_problem
def test_a_trace_improves_up_to_the_result_and_a_warm_start_is_never_lost(problem):
    instance = hard(problem)
    result = run_search(problem, instance, work=200_000)
    seconds, objectives = np.array(result.trace).T
    assert 1 < len(seconds) <= 20
    assert (np.diff(seconds) >= 0).all()
    assert (problem.sign * np.diff(objectives) < 0).all()
    assert (objectives[0], objectives[-1]) == (run_search(problem, instance, "greedy").objective, result.objective)
    for solver in ("learned_search", "greedy_search", "ortools"):
        warm = run_search(problem, instance, solver, 1, initial_solution=result.solution)
        assert problem.sign * (warm.objective - result.objective) <= 0


@every_problem
@pytest.mark.parametrize("solver", ["learned_search", "ortools"])
def test_a_stop_keeps_the_best_answer_so_far(problem, solver):
    class AfterOne(Callback):
        seen = None

        def improved(self, result):
            self.seen = result

        def stopped(self):
            return self.seen is not None

    callback = AfterOne()
    (result,) = compare(problem, hard(problem, 200), [solver], Options(3600, prove=False), callback).results
    assert result.status == "time_limit"
    assert problem.sign * (result.objective - callback.seen.objective) <= 0
