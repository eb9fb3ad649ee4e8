"""QUBO: minimize x'Qx over variables that are 0 or 1."""

from typing import ClassVar

import numpy as np

from greedyq.problems.common.quadratic import QuadraticModel, QuadraticProblem
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import Reals
from greedyq.problems.qubo import FORMATS
from greedyq.problems.reduction import Fixed, Reduction, rounding_error


class Qubo(QuadraticProblem):
    name = "qubo"
    question = "Which variables should be 1, and which 0, to minimize x'Qx?"
    answer = "The variables at 1."
    low = 0
    ignores_isolated_nodes = True
    formats = FORMATS
    example: ClassVar = {"graph": {"matrix": [[-3, 2, 2], [0, -2, 2], [0, 0, -4]]}, "offset": 1}

    def reduce(self, instance: QuadraticModel, fixed: Fixed | None) -> Reduction:
        """An edge is cut if x + y - 2xy is 1. So a term qxy is an edge of q / 2, and the anchor makes up the rest."""
        linear, quadratic = _capped_penalties(instance, fixed)
        ends = instance.edges.ravel()
        to_anchor = -linear - np.bincount(ends, quadratic.repeat(2), instance.size) / 2
        # A term is in the sums of both its variables, here and again where a solver converts the cut back.
        roundings = 4 + 2 * int(np.bincount(ends).max(initial=0))
        error = rounding_error(np.concatenate([linear, quadratic]), roundings)
        return self.as_cut(Graph(instance.edges, quadratic / 2, to_anchor), fixed, instance.offset, -1, error)


def _capped_penalties(model: QuadraticModel, fixed: Fixed | None) -> tuple[Reals, Reals]:
    """Lower each positive coefficient to twice the most that one of its variables can gain by being 1.

    Such a term is still 0 in every local minimum, so the optimum stays. But a penalty of 1e30 no longer rounds the
    other coefficients away.
    """
    linear, quadratic = model.node_weights, model.weights
    magnitudes = np.abs(np.concatenate([linear, quadratic]))
    smallest = magnitudes.min(where=magnitudes > 0, initial=np.inf)
    rewards = 0.0 + np.bincount(model.edges.ravel(), np.maximum(-quadratic, 0).repeat(2), model.size)
    if fixed is not None:
        rewards[fixed.include] = np.inf  # such a variable cannot avoid a penalty
    gains = np.maximum(rewards - linear, smallest)[model.edges]
    return np.minimum(linear, 2 * np.maximum(rewards, smallest)), np.minimum(quadratic, 2 * np.minimum(*gains.T))
