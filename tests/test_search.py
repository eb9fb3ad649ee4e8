"""The searches, ended by work and not by the clock."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from instances import optimum, tiny

from greedyq.problems.graph import Graph
from greedyq.problems.kernels.clock import now
from greedyq.problems.registry import PROBLEMS
from greedyq.problems.tsp.cities import Cities
from greedyq.solvers.base import Callback, Options
from greedyq.solvers.budget import Budget
from greedyq.solvers.comparison.run import compare
from greedyq.solvers.registry import solvers_for
from greedyq.solvers.tsp.search import TspSearch

COVER, CUT, TSP, SETS = PROBLEMS.values()
every_problem = pytest.mark.parametrize("problem", PROBLEMS.values(), ids=list(PROBLEMS))


def run(problem, instance, solver="greedy_search", work=50_000, **options):
    (result,) = compare(problem, instance, [solver], Options(600, work_limit=work, prove=False, **options)).results
    assert result.status not in ("failed", "skipped"), result.reason
    return result


def hard(problem, size=400):
    rng = np.random.default_rng(1)
    return problem.classic(rng, size) if problem in (TSP, SETS) else problem.generate(rng, "dense", size)


@every_problem
def test_tiny_instances_of_every_variant_reach_their_optimum(problem):
    rng = np.random.default_rng(4)
    for _ in range(150):
        instance = tiny(problem.name, rng)
        assert run(problem, instance, work=4000).objective == pytest.approx(
            optimum(problem.name, instance), rel=1e-6, abs=0
        )


@every_problem
def test_every_family_reaches_what_cp_sat_finds(problem):
    rng = np.random.default_rng(5)
    for family in dict.fromkeys(problem.families):
        instance = problem.generate(rng, family, {COVER: 70, CUT: 30, TSP: 25, SETS: 60}[problem])
        (rival,) = compare(problem, instance, ["ortools"], Options(1, prove=False)).results
        for solver in ("learned_search", "greedy_search"):
            assert problem.sign * (run(problem, instance, solver).objective - rival.objective) <= 1e-9


def test_planted_optima_are_found():
    rng = np.random.default_rng(0)
    grid = np.array([(x, y) for x in range(30) for y in range(20)], float)
    assert run(TSP, Cities("euclidean", rng.permutation(grid)), work=300_000).objective < 602  # of 600

    torus, side = nx.convert_node_labels_to_integers(nx.grid_2d_graph(20, 20, True)), rng.choice([-1, 1], 400)
    edges = np.array(torus.edges)
    signs = -side[edges].prod(axis=1)
    assert run(CUT, Graph.of(400, edges, signs)).objective == (signs > 0).sum()

    pairs = np.unique(np.sort(rng.integers(200, size=(2500, 2))), axis=0)
    cliques = [(one, other) for one in range(200) for other in range(one - one % 10, one)]
    edges = np.unique(np.sort([*cliques, *pairs[(pairs % 10).any(axis=1) & (np.ptp(pairs, axis=1) > 0)]]), axis=0)
    assert run(COVER, Graph.of(200, rng.permutation(200)[edges]), work=300_000).objective == 180


@every_problem
@pytest.mark.parametrize("solver", ["learned_search", "greedy_search", "ortools"])
def test_a_seed_and_a_work_limit_fix_the_answer(problem, solver):
    instance = hard(problem, 120 if solver == "ortools" else 1500)
    first, again, other = (run(problem, instance, solver, 30_000, seed=seed).solution.tolist() for seed in (7, 7, 8))
    assert first == again
    assert first != other or solver != "greedy_search"  # the others may not get past their starts


@every_problem
def test_a_trace_improves_up_to_the_result_and_a_warm_start_is_never_lost(problem):
    instance = hard(problem)
    result = run(problem, instance, work=200_000)
    seconds, objectives = np.array(result.trace).T
    assert 1 < len(seconds) <= 20
    assert (np.diff(seconds) >= 0).all()
    assert (problem.sign * np.diff(objectives) < 0).all()
    assert (objectives[0], objectives[-1]) == (run(problem, instance, "greedy").objective, result.objective)
    for solver in ("learned_search", "greedy_search", "ortools"):
        warm = run(problem, instance, solver, 1, initial_solution=result.solution)
        assert problem.sign * (warm.objective - result.objective) <= 0


@pytest.mark.parametrize(("problem", "size"), [(COVER, 60), (CUT, 18), (TSP, 22), (SETS, 30)], ids=list(PROBLEMS))
def test_an_easy_job_ends_long_before_its_limit(monkeypatch, problem, size):
    monkeypatch.setattr("greedyq.solvers.comparison.run._LONGEST_PROBE", 60)  # so that a busy machine proves as much
    names = [name for name in solvers_for(problem.name) if name != "dwave"]
    found = compare(problem, problem.classic(np.random.default_rng(0), size), names, Options(100))
    assert found.verdict.optimal
    searched = [found.steps[name] for name in ("learned_search", "greedy_search")]
    assert all(result.status == "optimal" or "stopped" in result.settings for result in searched)
    assert {result.status for result in found.results} <= {"ok", "optimal", "time_limit", "skipped"}
    assert found.steps["learned_search"].objective is not None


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


@pytest.mark.parametrize("limit", [1e-6, 0.05])
@every_problem
def test_without_the_time_every_solver_still_answers_validly_or_says_why_not(problem, limit):
    rng = np.random.default_rng(0)
    pairs = np.unique(np.sort(rng.integers(150_000, size=(300_000, 2))), axis=0)
    large = (
        Cities("euclidean", rng.random((60_000, 2)), 5, 9, False)
        if problem is TSP
        else SETS.classic(rng, 50_000)
        if problem is SETS
        else Graph.of(150_000, pairs[np.ptp(pairs, axis=1) > 0])
    )
    results = {r.solver: r for r in compare(problem, large, list(solvers_for(problem.name)), Options(limit)).results}
    assert results["learned"].status == "time_limit"
    assert all(results[name].objective is not None for name in ("greedy", "learned_search", "greedy_search"))
    assert all(result.objective is not None or result.status == "skipped" for result in results.values())


@every_problem
def test_a_rule_past_its_deadline_still_finishes(problem):
    rng = np.random.default_rng(6)
    for _ in range(100):
        instance = tiny(problem.name, rng)
        environment = problem.environment(instance)
        environment.complete(deadline=0.0)
        for solution in (environment.solution(), problem.fallback(instance)):
            assert np.isfinite(problem.objective(instance, solution))


def test_a_prohibitive_leg_in_the_start_does_not_blunt_the_search():
    plain = TSP.classic(np.random.default_rng(0), 150)
    costs, start = plain.matrix(np.arange(150, dtype=np.int32)), np.arange(150, dtype=np.int32)
    costs[0, 1] = costs[1, 0] = 1e18
    search = TspSearch(cities := Cities("matrix", costs), start, 0, budget := Budget(now() + 600, 100_000))
    next(None for _ in search.steps() if budget.used >= 1)
    assert TSP.objective(cities, search.best()) < 1.01 * run(TSP, plain).objective


def test_the_search_on_cut_does_not_depend_on_the_unit():
    graph = hard(CUT)
    small, large = (run(CUT, replace(graph, weights=graph.weights * 2.0**power)).solution for power in (-200, 200))
    assert small.tolist() == large.tolist()
