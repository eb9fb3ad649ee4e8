"""Weights as whole numbers, so that a bound is computed without rounding."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from greedyq.problems.kernels.arrays import Reals

IntWeights = NDArray[np.int64]

_TOTAL_BITS = 59  # of the weights' sum, which leaves room to double it


class FixedPoint(NamedTuple):
    integers: IntWeights
    unit: Fraction

    def real(self, whole: int) -> float:
        """The nearest float. Objectives are rounded the same way, so a bound stays on its side of them."""
        return float(int(whole) * self.unit)


def fixed_point(weights: Reals, rounding: Callable[[Reals], Reals]) -> FixedPoint:
    """The weights in the largest unit that is exact, or else in a fine one, rounded by `np.floor` or `np.ceil`.

    Rounding down keeps a lower bound valid, and rounding up an upper bound.
    """
    exponent = _TOTAL_BITS - math.frexp(np.abs(weights).sum())[1]
    integers = rounding(np.ldexp(weights, exponent)).astype(np.int64)
    common = int(np.gcd.reduce(integers, axis=None, initial=0)) or 1
    return FixedPoint(integers // common, common / Fraction(2) ** exponent)
