"""The four problems of groups, from a request to its response."""

from random import Random

import networkx as nx
import pytest

import greedyq
from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.base import Options, SolverContext, load
from greedyq.solvers.budget import Budget
from greedyq.solvers.registry import TOOLKITS, solvers_for
from support.groups import GROUP_PROBLEMS, as_networkx, divisions, request_for, score
from support.reading import Read

pytestmark = pytest.mark.filterwarnings("ignore::greedyq.InputWarning")
every_problem = pytest.mark.parametrize("problem", GROUP_PROBLEMS)


def exactly(value):
    return pytest.approx(value, rel=1e-9, abs=1e-9)


def objectives(problem, graph, options):
    """Of every feasible division, best first."""
    values = (score(problem, graph, options, groups) for groups in divisions(graph["nodes"]))
    return sorted((value for value in values if value is not None), reverse=GROUP_PROBLEMS[problem] is max)


def check_results(problem, graph, options, job):
    for result in job.results:
        if result.status == "skipped":
            assert not result.solver.endswith("_search"), (graph, options, result)
            continue
        assert result.reason is None, (graph, options, result)
        assert result.objective == exactly(score(problem, graph, options, result.solution)), (graph, options, result)
        if problem == "communities" and not {"groups", "fixed"} & set(options):
            assert all(nx.is_connected(as_networkx(graph).subgraph(group)) for group in result.solution)


@every_problem
def test_every_solver_against_brute_force(problem):
    random = Random(0)
    answered = 0
    for _ in range(40):
        graph, options = request_for(problem, random, random.randint(1, 7))
        request = options | {"solvers": list(solvers_for(problem)), "solutions": "all"}
        if not (values := objectives(problem, graph, options)):
            with pytest.raises(greedyq.InputError):
                greedyq.solve(graph, problem, **request)
            continue
        job = greedyq.solve(graph, problem, **request)
        check_results(problem, graph, options, job)
        for result in job.results:
            if result.solver.endswith("_search") or result.status == "optimal":
                assert result.objective == exactly(values[0]), (graph, options, result)
        assert job.optimal, (graph, options)
        assert job.bound == exactly(values[0])
        answered += 1
    assert answered > 20


@every_problem
def test_the_searches_reach_the_optimum_that_branch_and_bound_proves(problem):
    random = Random(1)
    answered = 0
    for _ in range(14):
        graph, options = request_for(problem, random, 14)
        try:
            instance = Read({"problem": problem, "graph": graph, **options}).instance
        except greedyq.InputError:
            continue
        context = SolverContext(PROBLEMS[problem], instance, Options(20))
        *_, (optimum, _) = load(TOOLKITS[problem].bounds)(context, Budget(context.deadline))
        request = options | {"solvers": ["learned_search", "greedy_search"], "solutions": "all", "time_limit": 20}
        job = greedyq.solve(graph, problem, **request, work_limit=40_000)
        check_results(problem, graph, options, job)
        assert job.objective == exactly(optimum), (graph, options)
        answered += 1
    assert answered > 6


@every_problem
def test_larger_answers_are_feasible_and_no_worse_than_greedy_on_one_thread_or_two(problem):
    random = Random(2)
    sign = PROBLEMS[problem].sign
    for index in range(10):
        graph, options = request_for(problem, random, 150, density=0.06)
        request = options | {"solvers": ["learned_search", "greedy"], "solutions": "all", "threads": 1 + index % 2}
        try:
            job = greedyq.solve(graph, problem, **request, work_limit=25_000, time_limit=20)
        except greedyq.InputError:
            continue
        check_results(problem, graph, options, job)
        found = {result.solver: result.objective for result in job.results}
        assert sign * (found["learned_search"] - found["greedy"]) <= 1e-12


@pytest.mark.parametrize("solver", ["learned_search", "greedy_search"])
def test_a_large_sparse_graph_gets_its_hidden_colouring_around_fixed_nodes(solver):
    graph = nx.gnm_random_graph(2000, 15_000, seed=0)
    graph.remove_edges_from([(one, other) for one, other in graph.edges if one % 4 == other % 4])
    options = {"fixed": {0: "a", 4: "a", 1: "b"}, "solvers": [solver, "greedy"], "time_limit": 60, "stop_at": 4}
    job = greedyq.solve(graph, "coloring", **options, work_limit=1_000_000)
    assert job.objective == 4
    assert (job.best.solver, job.results[0].learned) == (solver, solver == "learned_search")
    assert not any(graph.subgraph(group).size() for group in job.solution)


def test_metis_is_a_fair_baseline_on_a_small_weighted_graph():
    solvers = ["metis", "learned_search"]
    job = greedyq.solve(nx.les_miserables_graph(), "partition", groups=4, solvers=solvers, work_limit=30_000)
    assert max(result.objective for result in job.results) < 1.5 * job.objective


@every_problem
def test_a_work_limit_repeats_the_answer_and_a_warm_start_is_never_lost(problem):
    graph = nx.gnp_random_graph(120, 0.2, seed=0)
    options = {"groups": 3} if problem in ("max_k_cut", "partition") else {}
    options |= {"solvers": ["learned_search"], "time_limit": 20}
    first, second = (greedyq.solve(graph, problem, **options, work_limit=30_000) for _ in range(2))
    assert first.solution == second.solution
    assert first.results[0].learned == (problem == "max_k_cut")
    again = greedyq.solve(graph, problem, **options, initial_solution=first.solution, work_limit=10)
    assert PROBLEMS[problem].sign * (again.objective - first.objective) <= 0


@pytest.mark.parametrize("problem", ["max_k_cut", "partition", "communities"])
def test_alternatives_are_feasible_distinct_and_in_order(problem):
    graph = {"nodes": list(range(7)), "edges": [[node, (node + 1) % 7, node + 1] for node in range(7)]}
    options = {"resolution": 1} if problem == "communities" else {"groups": 3, "fixed": {0: "a", 1: "b"}}
    found = greedyq.solve(graph, problem, **options, solvers=["learned_search"], keep=3).alternatives
    values = [score(problem, graph, options, one.solution) for one in found]
    assert values == exactly([one.objective for one in found])
    assert values[0] == exactly(objectives(problem, graph, options)[0])
    assert len({str(one.solution) for one in found}) == 3
