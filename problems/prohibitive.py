"""Costs such as 1e30 that mean "never". Beside one, rounding would erase the differences between the others."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from greedyq.problems.arrays import Reals

_CAP = 1000  # times the cost of a whole solution
_FAR = 1e9  # times the cheapest leg from a typical city
_SAMPLED_CITIES = 16


def capped(costs: Reals, enough: Callable[[], float]) -> Reals:
    """The same array if no cost is prohibitive. They are from 0 up, and some solution costs at most `enough()`."""
    dearest, least = costs.max(initial=0), costs.min(where=costs > 0, initial=np.inf)
    if dearest <= _CAP * least or dearest <= (cap := _CAP * max(enough(), least)):
        return costs
    return np.minimum(costs, cap)


def capped_legs(matrix: Reals) -> Reals:
    """The same array if no leg is prohibitive, or if the others do not connect the cities."""
    rows = np.abs(matrix[:_SAMPLED_CITIES])
    far = _FAR * np.sort(rows.min(axis=1, where=rows > 0, initial=np.inf))[len(rows) // 2]
    if matrix.max() <= far:
        return matrix
    usual = matrix <= far
    if connected_components(csr_array(usual), directed=False)[0] > 1:
        return matrix
    return np.minimum(matrix, _CAP * len(matrix) * (np.abs(matrix[usual]).max() or far))
