"""What every solver of every problem must do."""

from copy import deepcopy
from functools import cache

import numpy as np
import pytest

from greedyq.problems.graph import Graph
from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.base import Options
from greedyq.solvers.comparison.run import compare
from greedyq.solvers.registry import solvers_for
from support.problems import every_problem, optimum, profile, score, tiny
from support.solvers import run_timed


@every_problem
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
        results = {name: run_timed(problem, instance, name, 120 if ends else 0.005) for name, ends in names.items()}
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


@every_problem
def test_out_of_time_learned_is_marked_and_ortools_is_skipped(problem):
    instance = problem.generate(np.random.default_rng(0), problem.families[0], 500)
    learned, ortools = (run_timed(problem, instance, name, 1e-6) for name in ("learned", "ortools"))
    assert learned.status == "time_limit"
    assert learned.objective == pytest.approx(score(problem.name, instance, learned.solution.tolist()))
    assert ortools.status == "skipped"
    assert "needs a time_limit of at least" in ortools.reason


@cache
def large_edges():
    """About 300,000 random edges, and the generator that drew them."""
    rng = np.random.default_rng(0)
    pairs = np.unique(np.sort(rng.integers(150_000, size=(300_000, 2))), axis=0)
    return pairs[np.ptp(pairs, axis=1) > 0], rng


@pytest.mark.parametrize("limit", [1e-6, 0.05])
@every_problem
def test_with_too_little_time_every_solver_answers_or_is_skipped(problem, limit):
    edges, rng = deepcopy(large_edges())
    large = profile(problem.name).large(Graph.of(150_000, edges), rng)
    results = {r.solver: r for r in compare(problem, large, list(solvers_for(problem.name)), Options(limit)).results}
    assert results["learned"].status == "time_limit"
    assert all(results[name].objective is not None for name in ("greedy", "learned_search", "greedy_search"))
    assert all(result.objective is not None or result.status == "skipped" for result in results.values())


@pytest.mark.parametrize("name", ["dominating_set", "qubo"])
def test_with_no_time_to_reduce_an_instance_no_solver_begins_to(name, monkeypatch):
    problem = PROBLEMS[name]
    instance = problem.instance_type(**vars(Graph.of(1_500_000, large_edges()[0])))
    monkeypatch.setattr(type(problem), "reduce", None)
    results = compare(problem, instance, ["greedy", "learned_search", "ortools"], Options(1e-3, prove=False)).results
    assert [result.status for result in results] == ["time_limit", "time_limit", "skipped"]
