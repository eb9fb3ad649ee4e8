"""Lagrangian lower bounds for set cover, from the element prices of the linear relaxation."""

import numpy as np

from greedyq.problems.set_cover.sets import Sets
from greedyq.solvers.base import Bounds, SolverContext
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.fixed_point import fixed_point
from greedyq.solvers.set_cover.prices import STEPS_PER_ROUND, Relaxation
from greedyq.solvers.set_cover.subproblem import Subproblem

_MAX_ROUNDS = 500  # each round yields one bound

# The terms of `relaxing_seconds`. A pair is a set and one of its elements.
_CALL_SECONDS = 2e-4
_SETUP_SECONDS_PER_PAIR = 2e-8
_STEP_SECONDS_PER_PAIR = 4e-9
_ACTIVE_PAIRS_PER_ELEMENT = 30  # a round iterates on the promising sets only, so a step may not visit every pair


def bounds(context: SolverContext[Sets], budget: Budget) -> Bounds:
    """Yield a bound from the initial prices, and another after each round, until the prices converge or time runs out.

    Any non-negative prices give a valid bound, so the relaxation need not have converged.
    """
    sets, scale = context.instance, fixed_point(context.instance.costs, np.floor)
    relaxation = Relaxation(Subproblem.whole(sets.graph.adjacency, scale.integers))
    for _ in range(_MAX_ROUNDS):
        yield scale.real(relaxation.bound()), "linear relaxation"
        if not budget.fits(relaxing_seconds(sets, STEPS_PER_ROUND)):
            break
        before = relaxation.values.copy()
        relaxation.improve()
        if (np.abs(relaxation.values - before) <= 1e-14 * before).all():
            break


def relaxing_seconds(sets: Sets, steps: int) -> float:
    """A generous estimate of the time that one round of the relaxation takes, with `steps` iterations."""
    active_pairs = min(sets.edge_count, _ACTIVE_PAIRS_PER_ELEMENT * sets.element_count)
    return _CALL_SECONDS + _SETUP_SECONDS_PER_PAIR * sets.edge_count + _STEP_SECONDS_PER_PAIR * steps * active_pairs
