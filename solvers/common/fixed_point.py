"""Converts weights to integers, so that a bound can be computed without rounding error."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from greedyq.problems.kernels.arrays import Reals

IntWeights = NDArray[np.int64]

_TOTAL_BITS = 59  # the absolute weights sum to about 2**59 at most, which leaves room to double the sum in an int64


class FixedPoint(NamedTuple):
    """Weights as integer multiples of `unit`."""

    integers: IntWeights
    unit: Fraction

    def real(self, units: int) -> float:
        """Convert a number of units to the nearest float.

        Objectives are rounded to the nearest float too, so a valid bound cannot cross one.
        """
        return float(int(units) * self.unit)


def fixed_point(weights: Reals, rounding: Callable[[Reals], Reals]) -> FixedPoint:
    """Scale the weights by a power of two, round them to integers, and divide by their greatest common divisor.

    `rounding` matters only where the scaled weights are not already integers. Pass `np.floor` to keep a lower bound
    valid, or `np.ceil` to keep an upper bound valid.
    """
    exponent = _TOTAL_BITS - math.frexp(np.abs(weights).sum())[1]
    integers = rounding(np.ldexp(weights, exponent)).astype(np.int64)
    common = int(np.gcd.reduce(integers, axis=None, initial=0)) or 1
    return FixedPoint(integers // common, common / Fraction(2) ** exponent)
