"""The cost of the best known solution, which decides when a bound rules out a part of the search."""

import math

import numpy as np

from greedyq.problems.kernels.arrays import Reals
from greedyq.solvers.common.fixed_point import fixed_point

_RELATIVE_TOLERANCE = 2e-13  # a fifth of what `results.ties` allows, which leaves room for converting the bound


class Cutoff:
    """If every cost is a multiple of one unit, as whole numbers are, a better solution is better by a whole unit."""

    def __init__(self, costs: Reals, cost: float) -> None:
        self.cost = cost  # of the best solution; lower it when a better one is found
        unit = float(fixed_point(costs, np.floor).unit)
        is_coarse = unit > _RELATIVE_TOLERANCE * cost or (unit >= 1 and cost < 2**52 * unit)
        self._unit = unit if is_coarse and not np.fmod(costs, unit).any() else 0.0

    @property
    def value(self) -> float:
        """A part of the search whose bound is above this holds no better solution."""
        return self.cost - (self._unit or _RELATIVE_TOLERANCE * self.cost)

    def overall_bound(self, bound: float) -> float:
        """The bound on all solutions, given one on those that have not been ruled out."""
        if bound > self.value:
            return self.cost if self._unit else self.value
        bound = max(bound, 0.0)
        return math.ceil(bound / self._unit) * self._unit if self._unit else bound
