"""`learned_search` and `greedy_search` for the problems that anneal replicas."""

import threading

import numpy as np
import pytest

from greedyq.models.rule_checkpoint import parse_model, shipped_rule
from greedyq.problems.graph import Graph
from support.instances import unseen
from support.problems import hard, optimum, tiny
from support.replicas import every_replica_problem, write_bad_rule
from support.solvers import run_search

every_search = pytest.mark.parametrize("solver", ["learned_search", "greedy_search"])
one_or_two_threads = pytest.mark.parametrize("threads", [1, 2])


@every_replica_problem
def test_the_learned_search_reaches_the_optimum_of_tiny_graphs(problem):
    rng = np.random.default_rng(6)
    for _ in range(150):
        graph = tiny(problem.name, rng)
        found = run_search(problem, graph, "learned_search", 4000).objective
        assert found == pytest.approx(optimum(problem.name, graph), rel=1e-6, abs=0)


@every_replica_problem
@every_search
@one_or_two_threads
def test_no_budget_gives_a_worse_answer_than_greedy_or_than_the_users_own(problem, solver, threads):
    for graph in unseen(problem, 300):
        greedy, good = run_search(problem, graph, "greedy"), run_search(problem, graph, work=60_000, seed=1)
        for work in (1, 300, 12_000):
            cold = run_search(problem, graph, solver, work, threads=threads)
            warm = run_search(problem, graph, solver, work, threads=threads, initial_solution=good.solution)
            assert problem.sign * (cold.objective - greedy.objective) <= 0
            assert problem.sign * (warm.objective - good.objective) <= 0


@every_replica_problem
@every_search
@pytest.mark.parametrize("size", [2000, 60_000], ids=["a population each", "shared sweeps"])
def test_two_threads_improve_on_greedy_and_end_with_the_search(problem, solver, size):
    pairs = np.sort(np.random.default_rng(0).integers(size, size=(4 * size, 2)))
    graph, before = Graph.of(size, np.unique(pairs[pairs[:, 0] < pairs[:, 1]], axis=0)), set(threading.enumerate())
    result = run_search(problem, graph, solver, 100_000, threads=2)
    assert result.threads == 2
    assert problem.sign * (result.objective - run_search(problem, graph, "greedy").objective) < 0
    assert set(threading.enumerate()) <= before


@every_replica_problem
@every_search
@pytest.mark.parametrize("work", [500, 40_000], ids=["one replica", "sixteen and recombination"])
def test_a_work_limit_repeats_every_family_on_one_thread(problem, solver, work):
    for graph in unseen(problem, 800):
        first, again = (run_search(problem, graph, solver, work, seed=3) for _ in range(2))
        assert first.solution.tolist() == again.solution.tolist()
        assert first.settings["work"] == again.settings["work"]


@every_replica_problem
def test_only_the_learned_search_uses_the_rule_and_it_names_it(problem, tmp_path):
    graph = hard(problem, 1500)
    bad = parse_model(write_bad_rule(tmp_path / "rule", problem.name).read_bytes(), "mine")
    shipped, mine = (run_search(problem, graph, "learned_search", rule=rule) for rule in (None, bad))
    assert (shipped.model, mine.model) == (shipped_rule(problem.name).name, bad.name)
    assert problem.sign * (shipped.objective - mine.objective) < 0
    assert problem.sign * (mine.objective - run_search(problem, graph, "greedy").objective) <= 0
    plain, given = (run_search(problem, graph, rule=rule) for rule in (None, bad))
    assert (given.model, given.solution.tolist()) == (None, plain.solution.tolist())


@every_replica_problem
@pytest.mark.parametrize("solver", ["learned_search", "greedy_search"])
def test_a_dense_graph_is_swept_as_a_matrix(problem, solver, monkeypatch):
    rng = np.random.default_rng(0)
    edges = np.argwhere(np.triu(rng.random((600, 600)) < 0.7, 1))
    graph = Graph.of(600, edges, rng.normal(size=len(edges)), rng.uniform(0.5, 1, 600))
    by_matrix = run_search(problem, graph, solver, 10_000)
    monkeypatch.setattr("greedyq.solvers.common.replicas.search._MIN_MATRIX_NODES", 601)
    by_edges = run_search(problem, graph, solver, 10_000)
    assert by_matrix.objective == problem.objective(graph, by_matrix.solution)
    assert by_matrix.settings["work"] != by_edges.settings["work"]
    assert by_matrix.objective == pytest.approx(by_edges.objective, rel=0.015)
