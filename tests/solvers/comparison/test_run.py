import numpy as np
import pytest

from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import indices
from greedyq.problems.registry import PROBLEMS
from greedyq.solvers import base
from greedyq.solvers.base import Answer, Options
from greedyq.solvers.comparison import time_limits
from greedyq.solvers.comparison.run import compare
from greedyq.solvers.registry import solvers_for
from greedyq.solvers.types import PROBE
from support.problems import every_problem, optimum, profile, tiny

COVER = PROBLEMS["vertex_cover"]


@pytest.mark.parametrize(("solution", "cause"), [([0], "not covered"), ([1, 1], "repeats"), ([1, 9], "not exist")])
def test_an_invalid_solution_fails_only_its_own_solver(monkeypatch, solution, cause):
    def wrong_solver(context):
        return Answer(indices(solution))

    real = base.load
    monkeypatch.setattr(base, "load", lambda name: wrong_solver if name == "common.greedy:solve" else real(name))
    wrong, right = compare(COVER, Graph.of(3, [[0, 1], [1, 2]]), ["greedy", "node_greedy"], Options()).results
    assert (wrong.status, wrong.objective, right.objective) == ("failed", None, 1)
    assert cause in wrong.reason


@every_problem
def test_an_answer_called_optimal_is_optimal(problem):
    rng, proven = np.random.default_rng(2), 0
    for _ in range(100):
        instance = tiny(problem.name, rng)
        verdict = compare(problem, instance, ["greedy"], Options(60)).verdict
        assert not verdict.optimal or verdict.objective == pytest.approx(
            optimum(problem.name, instance), rel=1e-12, abs=0
        )
        proven += verdict.optimal
    assert proven in profile(problem.name).greedy_proofs


@every_problem
def test_an_easy_job_ends_long_before_its_limit(monkeypatch, problem):
    # A longer probe lets a busy machine prove as much as an idle one.
    monkeypatch.setitem(time_limits._SHORT_STEPS, PROBE, (0.2, 60))
    size = profile(problem.name).easy_size
    names = [name for name in solvers_for(problem.name) if name != "dwave"]
    found = compare(problem, problem.classic(np.random.default_rng(0), size), names, Options(100))
    assert found.verdict.optimal
    searched = [found.steps[name] for name in ("learned_search", "greedy_search")]
    assert all(result.status == "optimal" or "stopped" in result.settings for result in searched)
    assert {result.status for result in found.results} <= {"ok", "optimal", "time_limit", "skipped"}
    assert found.steps["learned_search"].objective is not None
