"""Every problem's bounds are valid: none cuts off the optimum."""

import numpy as np
import pytest

from greedyq.solvers.base import Options
from greedyq.solvers.comparison.run import compare
from support.problems import every_problem, optimum, profile, tiny
from support.solvers import bounds


@pytest.mark.parametrize("exact", [True, False])
@every_problem
def test_no_bound_cuts_off_the_optimum(monkeypatch, problem, exact):
    if not exact:
        for constant, value in profile(problem.name).without_exact_bounds.items():
            monkeypatch.setattr(constant, value)
    rng, tight = np.random.default_rng(int(exact)), 0
    for _ in range(250):
        instance = tiny(problem.name, rng)
        best = optimum(problem.name, instance)
        values = problem.sign * np.concatenate(list(bounds(problem, instance).values()))
        assert values.max() <= problem.sign * best + profile(problem.name).bound_tolerance * abs(best)
        tight += problem.sign * values.max() == pytest.approx(best, rel=1e-12, abs=0)
    assert tight > profile(problem.name).tight_bounds[0 if exact else 1]


@every_problem
def test_bounds_hold_against_cp_sat_on_larger_instances(problem):
    rng = np.random.default_rng(3)
    for family in dict.fromkeys(problem.families):
        instance = problem.generate(rng, family, profile(problem.name).bound_size)
        (proof,) = compare(problem, instance, ["ortools"], Options(2, prove=False)).results
        values = problem.sign * np.concatenate(list(bounds(problem, instance).values()))
        excess = (values.max() - problem.sign * proof.objective) / proof.objective
        assert -profile(problem.name).bound_gap < excess <= 1e-12
