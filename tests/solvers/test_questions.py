"""Every problem that chooses a subset, from a request to its response, against brute force."""

from itertools import pairwise
from random import Random

import pytest

import greedyq
from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.registry import solvers_for
from support.questions import QUESTIONS, with_fixed_nodes


def exactly(value):
    return pytest.approx(value, rel=1e-12, abs=1e-12)


@pytest.mark.parametrize("problem", QUESTIONS)
def test_every_solver_against_brute_force_with_and_without_fixed_nodes(problem):
    random, sign, proofs = Random(0), PROBLEMS[problem].sign, 0
    solvers = [name for name in solvers_for(problem) if name not in ("dwave", "tabu", "edge_greedy")]  # may skip
    for index in range(24):
        question = QUESTIONS[problem](random)
        question = with_fixed_nodes(question, random) if index % 3 else question
        options = question.options | {"solvers": solvers, "solutions": "all", "work_limit": 5000}
        if not (objectives := question.objectives()):
            with pytest.raises(greedyq.InputError, match=r"^(in|ex)clude: "):
                greedyq.solve(question.graph, problem, **options)
            continue
        job = greedyq.solve(question.graph, problem, **options)
        for result in job.results:
            assert result.reason is None, (question, result)
            assert result.objective == exactly(question.score(set(result.solution))), (question, result)
            if result.solver.endswith("_search") or result.status == "optimal":
                assert result.objective == exactly(objectives[0]), (question, result)
        assert job.bound is None or sign * (job.bound - objectives[0]) <= 1e-12
        proofs += job.optimal
        if job.best.gains is not None:
            prefixes = [set(job.solution[:count]) for count in range(len(job.solution) + 1)]
            assert sum(job.best.gains) == exactly(job.objective)
            assert job.best.gains == sorted(job.best.gains, reverse=True)
            if not index % 3:
                values = list(map(question.score, prefixes))
                assert job.best.gains == exactly([b - a for a, b in pairwise(values)])
    assert proofs == 0 if problem == "influence" else proofs > 12


@pytest.mark.parametrize("problem", [name for name in QUESTIONS if name not in ("max_cut", "influence")])
def test_alternatives_obey_the_fixed_nodes_and_are_the_next_best(problem):
    random = Random(1)
    for _ in range(8):
        question = with_fixed_nodes(QUESTIONS[problem](random), random)
        if objectives := question.objectives():
            options = question.options | {"solvers": ["learned_search"], "work_limit": 5000, "keep": 3}
            found = greedyq.solve(question.graph, problem, **options).alternatives
            assert [question.score(set(one.solution)) for one in found] == exactly(objectives[:3]), question


@pytest.mark.parametrize("problem", QUESTIONS)
def test_a_warm_start_is_kept_and_stop_at_is_in_the_asked_terms(problem):
    random = Random(2)
    question = next(one for one in iter(lambda: QUESTIONS[problem](random), None) if len(one.nodes) == 8)
    options = question.options | {"solvers": ["learned_search"], "work_limit": 5000}
    first = greedyq.solve(question.graph, problem, **options, draw=True)
    again = greedyq.solve(question.graph, problem, **options, initial_solution=first.solution, stop_at=first.objective)
    assert first.drawing.nodes == question.nodes
    assert again.objective == first.objective
    assert "stop_at" in again.results[0].settings["stopped"]
