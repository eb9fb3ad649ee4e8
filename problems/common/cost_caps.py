"""Lowers prohibitive costs, such as 1e30, that users write to mean "never".

In a floating-point sum that includes such a cost, rounding would erase the differences between the ordinary costs.
"""

from collections.abc import Callable

import numpy as np

from greedyq.problems.errors import quoted
from greedyq.problems.kernels.arrays import Flags, Reals
from greedyq.problems.libraries import csgraph, sparse
from greedyq.problems.source import Source

_CAP_FACTOR = 1000  # a cost is capped at this many times the cost of a whole solution
_PROHIBITIVE_FACTOR = 1e12  # a cost of this many times the lowest is taken to mean "never"


def warn_of_prohibitive(source: Source) -> None:
    """Point to `exclude` if a node's cost seems to mean "never"."""
    costs = source.node_weights
    if costs is not None and costs.max() >= _PROHIBITIVE_FACTOR * costs.min(where=costs > 0, initial=np.inf):
        source.warnings.append(
            f"{quoted(source.label(int(costs.argmax())))} costs {costs.max():g}, and is still chosen if nothing else "
            "will do. To forbid it, list it in `exclude`."
        )


def capped(costs: Reals, enough: Callable[[], float]) -> Reals:
    """Cap non-negative costs at 1,000 times a solution's cost. Return `costs` itself if none is above the cap.

    `enough()` is an upper bound on the cost of some feasible solution. It is called only if the positive costs span a
    factor of more than 1,000.
    """
    largest, smallest = costs.max(initial=0), costs.min(where=costs > 0, initial=np.inf)
    if largest <= _CAP_FACTOR * smallest or largest <= (cap := _CAP_FACTOR * max(enough(), smallest)):
        return costs
    return np.minimum(costs, cap)


def capped_legs(matrix: Reals, closed: bool) -> Reals:
    """Lower a TSP matrix's largest cost if it is prohibitive and a tour might avoid it. Otherwise return `matrix`.

    Whether a tour can avoid it is the Hamiltonian cycle problem, so no cheap upper bound is available. Therefore only
    that one value is lowered, and it stays above any tour's sum of the other costs. Tours then rank as before, whether
    they include it or not.
    """
    largest, factor = matrix.max(), _CAP_FACTOR * len(matrix)
    # The first row alone rules out most matrices, without a mask of the whole matrix.
    if largest <= _CAP_FACTOR * factor * matrix[0].max(where=matrix[0] < largest, initial=0):
        return matrix
    ordinary = matrix < largest
    cap = factor * np.abs(matrix).max(where=ordinary, initial=0)
    return (
        np.minimum(matrix, cap) if 0 < _CAP_FACTOR * cap < largest and _may_contain_tour(ordinary, closed) else matrix
    )


def _may_contain_tour(legs: Flags, closed: bool) -> bool:
    """Test necessary conditions for a tour on the allowed legs [cities, cities]. False proves that there is none.

    Every tour then includes the prohibitive cost, and a bound from the lowered costs would be far below the optimum.
    """
    if csgraph.connected_components(sparse.csr_array(legs), connection="strong" if closed else "weak")[0] > 1:
        return False
    dead_ends = np.count_nonzero((legs | legs.T).sum(axis=1) <= 2)  # at most one neighbour, plus the diagonal
    return bool(dead_ends <= (0 if closed else 2))
