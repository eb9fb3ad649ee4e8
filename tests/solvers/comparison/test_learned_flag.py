"""A result is `learned`, and names a model, exactly if trained weights ran."""

from dataclasses import replace

import networkx as nx
import pytest

import greedyq
from greedyq.models.backends.compiled.replicas import Replicas
from greedyq.models.decoding import prior_scores
from greedyq.models.rule_checkpoint import shipped_rule
from greedyq.problems.registry import PROBLEMS
from greedyq.service.jobs.migrations import with_learned
from greedyq.solvers.base import Callback, Options, SolverContext
from greedyq.solvers.common.learned import decode, policy_for
from greedyq.solvers.comparison.run import ComparisonRun, compare, run_step
from greedyq.solvers.registry import solvers_for
from greedyq.solvers.results import Result
from greedyq.solvers.types import FIRST_SEARCH, PROBE
from support.groups import GROUP_PROBLEMS
from support.problems import every_problem, hard
from support.replicas import every_replica_problem
from support.solvers import run_search

CUT = PROBLEMS["max_cut"]
DENSE = {"edges": list(nx.gnp_random_graph(250, 0.8, seed=0).edges)}
SPARSE = {"edges": list(nx.random_regular_graph(6, 200, seed=0).edges)}
TREE = {"edges": [[node // 2, node] for node in range(1, 60)]}
TERMS = {"edges": [[*edge, (-1) ** at * (1 + at % 3)] for at, edge in enumerate(SPARSE["edges"])]}
PLACES = {"points": [[at * 37 % 101, at * at % 103] for at in range(40)]}
REQUESTS = {
    "vertex_cover": (SPARSE, {}),
    "independent_set": (SPARSE, {}),
    "max_cut": (SPARSE, {}),
    "qubo": (TERMS, {}),
    "ising": (TERMS, {}),
    "clique": (DENSE, {}),
    "dominating_set": (SPARSE, {}),
    "set_cover": ({"sets": {f"s{at}": [at, (at + 1) % 50, at * 7 % 50] for at in range(50)}}, {}),
    "max_coverage": (SPARSE, {"budget": 20}),
    "influence": (SPARSE, {"budget": 3}),
    "tsp": (PLACES, {}),
    "vrp": (PLACES, {}),
    "communities": (SPARSE, {}),
    "coloring": ({"edges": list(nx.random_regular_graph(6, 1600, seed=0).edges)}, {}),
    "max_k_cut": (SPARSE, {"groups": 3}),
    "partition": (SPARSE, {"groups": 3}),
}
WITH_RULE = "vertex_cover", "independent_set", "max_cut", "qubo", "ising", "clique"


def solve(graph, problem, solvers, **options):
    return greedyq.solve(graph, problem, solvers=solvers, time_limit=600, work_limit=30_000, **options)


def as_if_stored_earlier(result):
    """The `learned` that the result would get, had a release without that field stored it."""
    return with_learned(result.model_dump(exclude={"learned"}))["learned"]


@pytest.mark.parametrize("fixed", [False, True], ids=["free", "fixed"])
@pytest.mark.parametrize("problem", PROBLEMS)
def test_only_the_policy_and_a_learned_rule_are_learned(problem, fixed):
    graph, options = REQUESTS[problem]
    has_rule = problem in (*WITH_RULE, "max_k_cut", "coloring")
    if fixed and problem in GROUP_PROBLEMS:
        options = options | {"fixed": {0: "a", 1: "b"}}
    elif fixed and graph is not PLACES:
        options = options | {"exclude": ["s0" if problem == "set_cover" else 0]}
    solvers = {name: solver for name, solver in solvers_for(problem).items() if solver.kind != "library"}
    job = solve(graph, problem, list(solvers), **options)
    for result in job.results:
        expected = result.solver == "learned" or (result.solver == "learned_search" and has_rule)
        assert result.learned == bool(result.model) == solvers[result.solver].learned == expected, result.solver
        assert as_if_stored_earlier(result) == (expected and problem != "clique")  # a clique's result never showed it
    assert "baseline (greedy_search)" not in job.summary
    assert ("learned rule" in job.summary) == has_rule


@pytest.mark.parametrize("problem", WITH_RULE)
def test_a_rule_is_not_named_where_exact_methods_leave_it_nothing(problem, monkeypatch):
    monkeypatch.delattr(Replicas, "sweep")  # so the search would fail if the rule ran
    graph = {"edges": [[*edge, 1] for edge in TREE["edges"]]} if problem in ("qubo", "ising") else TREE
    if problem == "qubo":
        graph = {"edges": [[node, node, (-1) ** node] for node in range(9)]}
    job = solve(graph, problem, ["learned_search"])
    assert (job.status, job.results[0].learned, job.results[0].model) == ("done", False, None)
    assert "learned rule" not in job.summary
    assert not as_if_stored_earlier(job.results[0].model_copy(update={"model": "named anyway"}))


@every_problem
def test_an_answer_that_greedy_built_is_not_credited_to_the_policy(problem, monkeypatch):
    real = problem.time_estimate
    monkeypatch.setattr(problem, "time_estimate", lambda instance: real(instance)._replace(policy_pass=1e9))
    found = compare(problem, hard(problem, 100), ["learned", "greedy"], Options(600, prove=False))
    policy = found.steps["learned"]
    assert (policy.status, policy.learned, policy.model) == ("time_limit", False, None)
    assert [winner.solver for winner in found.verdict.winners] == ["greedy", "learned"]


def test_the_command_does_not_credit_a_policy_that_had_no_time():
    job = greedyq.solve(SPARSE, "max_cut", solvers=["learned"], time_limit=1e-6)
    assert "found by a simple rule (the policy ran out of time)" in job.summary
    assert " by a simple rule (" in next(line for line in str(job).splitlines() if line.startswith("Best:"))
    assert str(job).splitlines()[3].split()[-1] == "no"


@pytest.mark.parametrize(("passes", "model"), [(1, None), (2, "mine")])
def test_a_policy_that_is_cut_short_is_named_once_it_has_made_a_move(passes, model):
    scored = []

    def scorer(observations):
        scored.append(observations)
        return prior_scores(observations)

    class StopAfterPasses(Callback):
        def stopped(self):
            return len(scored) >= passes

    context = SolverContext(CUT, hard(CUT), Options(600), callback=StopAfterPasses())
    (answer,) = decode([context], scorer, policy_for(CUT.name, "cpu").pick_rule, model="mine")
    assert (answer.cut_short, answer.model) == (True, model)


@every_replica_problem
def test_interim_answers_are_learned_from_the_first_sweep_on(problem, monkeypatch):
    monkeypatch.setattr("greedyq.solvers.base._OFFER_SPACING", 0)
    interims = []

    class Collect(Callback):
        improved = interims.append

    compare(problem, hard(problem), ["learned_search"], Options(600, work_limit=50_000, prove=False), Collect())
    assert (interims[0].learned, interims[0].model) == (False, None)
    assert (interims[-1].learned, interims[-1].model) == (True, shipped_rule(problem.name).name)


def test_a_search_stays_learned_if_only_its_earlier_part_had_time():
    graph = hard(CUT)
    first = replace(run_search(CUT, graph, "learned_search"), solver=FIRST_SEARCH)
    run = ComparisonRun(CUT, graph, ["learned_search"], Options(1e-6), steps={FIRST_SEARCH: first})
    result = run_step(run, "learned_search")
    assert ("work" in result.settings, result.learned, result.model) == (False, True, first.model)


def test_a_solver_that_has_no_time_left_keeps_the_answer_of_its_probe():
    graph = hard(CUT)
    greedy = run_search(CUT, graph, "greedy")
    probe = Result(PROBE, "time_limit", 0.1, greedy.objective, greedy.solution)
    run = ComparisonRun(CUT, graph, ["learned_search", "ortools"], Options(deadline=1e-9), steps={PROBE: probe})
    result = run_step(run, "ortools")
    assert (result.solver, result.status, result.objective) == ("ortools", "time_limit", probe.objective)
    assert "deadline" in result.settings["stopped"]
