"""The bound that any dual values prove, with an allowance for rounding, and the variables that it fixes."""

import math
import sys
from typing import NamedTuple

import numpy as np

from greedyq.problems.kernels.arrays import Flags, Reals


class Domain(NamedTuple):
    """The values that each variable may still take."""

    lower: Flags
    upper: Flags

    @classmethod
    def free(cls, size: int) -> "Domain":
        return cls(np.zeros(size, np.bool_), np.ones(size, np.bool_))

    def with_value(self, variable: int, value: bool) -> "Domain":
        domain = Domain(self.lower.copy(), self.upper.copy())
        domain.lower[variable] = domain.upper[variable] = value
        return domain


class Lagrangian(NamedTuple):
    """Every feasible `x` costs at least `constant + reduced @ x` (Neumaier and Shcherbina, 2004)."""

    constant: float
    reduced: Reals

    @classmethod
    def of(cls, costs: Reals, charged: Reals, magnitude: Reals, terms: np.ndarray, paid: Reals) -> "Lagrangian":
        """Allow for rounding in the reduced costs `costs - charged`, and in the rows' products `paid`.

        Each entry of `charged` must be a sum of at most `terms` products, whose absolute values add up to `magnitude`.
        """
        error = sys.float_info.epsilon * (terms + 3) * (costs + magnitude)
        return cls(_sum_from_below(paid), costs - charged - error)

    def bound(self, domain: Domain) -> float:
        at_one = domain.lower | (domain.upper & (self.reduced < 0))
        return _sum_from_below(np.append(self.reduced[at_one], self.constant))

    def narrowed(self, domain: Domain, cutoff: float) -> Domain:
        """Fix each variable whose other value would raise the bound above the cutoff."""
        bound = self.bound(domain)
        room = cutoff - bound + 2 * sys.float_info.epsilon * (abs(cutoff) + abs(bound))
        fixed = (domain.lower != domain.upper) & (np.abs(self.reduced) > room)
        return Domain(domain.lower | (fixed & (self.reduced < 0)), domain.upper & ~(fixed & (self.reduced > 0)))


def _sum_from_below(terms: Reals) -> float:
    """At most the true sum, even if each term has been rounded once."""
    return math.fsum(terms.tolist()) - 2 * sys.float_info.epsilon * float(np.abs(terms).sum())
