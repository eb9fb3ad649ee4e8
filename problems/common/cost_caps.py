"""Costs such as 1e30 that mean "never". Beside one, rounding would erase the differences between the others."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from greedyq.problems.kernels.arrays import Flags, Reals

_CAP = 1000  # times the cost of a whole solution


def capped(costs: Reals, enough: Callable[[], float]) -> Reals:
    """The same array if no cost is prohibitive. They are from 0 up, and some solution costs at most `enough()`."""
    dearest, least = costs.max(initial=0), costs.min(where=costs > 0, initial=np.inf)
    if dearest <= _CAP * least or dearest <= (cap := _CAP * max(enough(), least)):
        return costs
    return np.minimum(costs, cap)


def capped_legs(matrix: Reals, closed: bool) -> Reals:
    """The same array unless its dearest cost is prohibitive, and a tour may be able to do without it.

    Nobody knows cheaply that a tour can. So only that one cost is lowered, and it stays above any sum of the others:
    tours then rank as before, whether they pay it or not.
    """
    never, factor = matrix.max(), _CAP * len(matrix)
    if never <= _CAP * factor * matrix[0].max(where=matrix[0] < never, initial=0):
        return matrix
    usual = matrix < never
    cap = factor * np.abs(matrix).max(where=usual, initial=0)
    return np.minimum(matrix, cap) if 0 < _CAP * cap < never and _may_hold_a_tour(usual, closed) else matrix


def _may_hold_a_tour(legs: Flags, closed: bool) -> bool:
    """False only where none exists. A bound on lowered costs would then be far below every answer."""
    if connected_components(csr_array(legs), connection="strong" if closed else "weak")[0] > 1:
        return False
    dead_ends = np.count_nonzero((legs | legs.T).sum(axis=1) <= 2)  # a city counts itself
    return bool(dead_ends <= (0 if closed else 2))
