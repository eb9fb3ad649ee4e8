"""What the tests that run on every problem with a policy need to know about each one.

A problem registered as NAME needs one file in this folder, NAME.py, that defines `PROFILE = Profile(...)`. No shared
test file changes. `set_cover.py` is a short example.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module

import numpy as np
import pytest

from greedyq.problems.registry import TRAINED

every_problem = pytest.mark.parametrize("problem", TRAINED.values(), ids=list(TRAINED))


@dataclass(frozen=True, kw_only=True)
class Profile:
    """A brute-force reference that shares no code with the product, and the sizes and thresholds for one problem."""

    # (rng) -> an instance small enough to enumerate. The draws should cover every variant and degenerate case.
    tiny: Callable
    # (instance, solution) -> the objective, or None if the solution is infeasible.
    score: Callable
    # (instance) -> all the solutions to try, feasible or not.
    candidates: Callable
    # `min` or `max`.
    best: Callable
    # The instance's field that the objective is proportional to.
    cost_field: str

    # A size at which a comparison of all the solvers proves the optimum within seconds.
    easy_size: int
    # A size at which our bounds are within `bound_gap` of what CP-SAT finds in two seconds.
    bound_size: int
    # A size at which 50,000 units of search match what CP-SAT finds in one second.
    search_size: int
    # The shipped policy beats greedy by at least this fraction at size 300.
    policy_margin: float

    # A family on which the search improves on greedy. None stands for the problem's `classic` instances.
    hard_family: str | None = None
    # (graph, rng) -> an instance too large to solve in 50 ms. `graph` is a random graph with 150,000 nodes.
    large: Callable = lambda graph, rng: graph
    # The relative gap that our bounds stay under at `bound_size`.
    bound_gap: float = 0.35
    # On how many of 100 tiny instances the bound proves the greedy solution optimal.
    greedy_proofs: range = range(41, 100)
    # Of 250 tiny instances, the bound equals the optimum on more than this many: with exact bounds, and without.
    tight_bounds: tuple[int, int] = (170, 170)
    # Values for module constants, by dotted path, that turn off exact bounds so that tiny instances test the others.
    without_exact_bounds: dict = field(default_factory=dict)
    # The relative rounding error by which a bound may pass the brute-force optimum.
    bound_tolerance: float = 0
    # False if the environment offers only a shortlist of the legal moves.
    offers_every_move: bool = True
    # True if making a solution's moves in another order can leave some of them unnecessary.
    reordering_can_improve: bool = False


def profile(name):
    return import_module(f"{__name__}.{name}").PROFILE


def tiny(name, rng):
    return profile(name).tiny(rng)


def score(name, instance, solution):
    return profile(name).score(instance, solution)


def optimum(name, instance):
    """The optimal objective, by brute force."""
    reference = profile(name)
    values = (reference.score(instance, candidate) for candidate in reference.candidates(instance))
    return reference.best(value for value in values if value is not None)


def hard(problem, size=400):
    """A fixed instance on which the search improves on greedy."""
    rng, family = np.random.default_rng(1), profile(problem.name).hard_family
    return problem.generate(rng, family, size) if family else problem.classic(rng, size)
