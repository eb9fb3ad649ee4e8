"""`keep`: the best distinct answers."""

import numpy as np
import pytest

from greedyq.problems.kernels.arrays import indices
from greedyq.solvers.base import Options, load
from greedyq.solvers.comparison.run import compare
from greedyq.solvers.registry import TOOLKITS
from greedyq.solvers.types import ALTERNATIVES
from support.problems import every_problem, hard, profile, score, tiny


def kept(problem, instance, solvers, keep, **options):
    """The objectives of the alternatives, after checking what must hold for any."""
    found = compare(problem, instance, solvers, Options(600, keep=keep, **options))
    assert {result.status for result in found.results} <= {"ok", "optimal"}
    objectives, solutions, _ = zip(*found.steps[ALTERNATIVES].alternatives, strict=True)
    assert solutions[0] is found.verdict.winners[0].solution
    assert objectives == pytest.approx([score(problem.name, instance, one.tolist()) for one in solutions], rel=1e-12)
    assert (problem.sign * np.diff(objectives) >= 0).all()
    assert len({problem.answer_kind.canonical(instance, one).tobytes() for one in solutions}) == len(solutions)
    return list(objectives)


@every_problem
def test_a_tiny_instance_gives_its_five_best_answers_or_all_that_it_has(problem):
    rng = np.random.default_rng(0)
    for _ in range(25):
        instance = tiny(problem.name, rng)
        every = {
            problem.answer_kind.canonical(instance, indices(list(one))).tobytes(): objective
            for one in profile(problem.name).candidates(instance)
            if (objective := score(problem.name, instance, one)) is not None
        }
        best = sorted(every.values(), reverse=problem.sense == "max")[:5]
        assert kept(problem, instance, ["greedy_search"], 5, work_limit=4000) == pytest.approx(best, rel=1e-6)


@every_problem
@pytest.mark.parametrize("solver", ["learned", "greedy", "learned_search"])
def test_any_solver_gives_as_many_answers_as_asked_and_they_are_near_the_best(problem, solver):
    objectives = kept(problem, hard(problem), [solver], 20, work_limit=30_000)
    assert len(objectives) == 20
    assert objectives[-1] == pytest.approx(objectives[0], rel=0.03)


@every_problem
def test_a_seed_and_a_work_limit_fix_the_alternatives(problem):
    first, again = (kept(problem, hard(problem), ["greedy_search"], 8, work_limit=30_000) for _ in range(2))
    assert first == again


@every_problem
def test_a_searchs_candidates_are_read_only_with_keep_and_are_checked(monkeypatch, problem):
    monkeypatch.setattr(load(TOOLKITS[problem.name].search), "candidates", lambda _: [indices([0, 0])])
    without, with_keep = (
        compare(problem, hard(problem), ["greedy_search"], Options(600, work_limit=1000, prove=False, keep=keep))
        for keep in (1, 2)
    )
    assert (without.results[0].status, ALTERNATIVES in without.steps) == ("ok", False)
    assert "repeats" in with_keep.results[0].reason
