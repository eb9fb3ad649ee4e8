"""The semidefinite bound for max cut, from a feasible point of its dual (Delorme and Poljak, 1993).

For any vector y and spins s, s'Ws >= sum(y) + n * (the smallest eigenvalue of W - diag(y)). The mixing method (Wang,
Chang and Kolter, 2017) finds a good y, but the bound is valid for any y.
"""

import math

import numpy as np
from scipy.linalg import eigvalsh
from threadpoolctl import ThreadpoolController

from greedyq.problems.graph import Adjacency, Graph
from greedyq.problems.kernels.arrays import Reals
from greedyq.problems.kernels.clock import now
from greedyq.problems.kernels.jit import kernel

_THREADS = ThreadpoolController()
_RANK = 16  # the dimension of each node's vector in the mixing method
_MAX_SWEEPS = 300
_MAX_NODES = 8000  # the dense matrix takes 512 MB at this size

_MIXING_SECONDS_PER_EDGE = 5e-7
_EIGENVALUE_SECONDS_PER_NODE_CUBED = 7e-11
_EIGENVALUE_SECONDS_PER_NODE_SQUARED = 2e-8


def seconds_for(graph: Graph) -> float:
    """Estimate the time that `dual_bound` needs. It is infinite if the graph is too large."""
    if graph.size > _MAX_NODES:
        return math.inf
    return _eigenvalue_seconds(graph.size) + _MIXING_SECONDS_PER_EDGE * graph.edge_count


def _eigenvalue_seconds(size: int) -> float:
    return _EIGENVALUE_SECONDS_PER_NODE_CUBED * size**3 + _EIGENVALUE_SECONDS_PER_NODE_SQUARED * size**2


def dual_bound(graph: Graph, weights: Reals, deadline: float) -> float:
    adjacency, size = graph.adjacency, graph.size
    vectors = np.random.default_rng(0).normal(size=(size, _RANK)) / np.sqrt(_RANK)
    dual = _mixing_method(adjacency, weights[adjacency.edge_ids], vectors, deadline - _eigenvalue_seconds(size))
    matrix = np.diag(-dual)
    matrix[*graph.edges.T] = matrix[*graph.edges.T[::-1]] = weights
    # LAPACK's eigenvalues are exact for a matrix within a few rounding errors of this one. The margin is much
    # larger than that error, so the bound stays valid.
    margin = 1e-14 * size * float(np.linalg.norm(matrix))
    with _THREADS.limit(limits=1):
        min_eigenvalue = eigvalsh(matrix.T, subset_by_index=(0, 0), overwrite_a=True, check_finite=False)[0] - margin
    return math.fsum(weights) / 2 - (math.fsum(dual) + size * min_eigenvalue) / 4


@kernel
def _mixing_method(adjacency: Adjacency, weights: Reals, vectors: Reals, deadline: float) -> Reals:
    """Repeatedly set each node's vector to the unit vector opposite the weighted sum of its neighbours' vectors.

    Returns y, which is minus the length of each node's sum. Each sweep costs O(arcs * _RANK).
    """
    dual, neighbor_sum = np.zeros(len(vectors)), np.empty(_RANK)
    for sweep in range(_MAX_SWEEPS):
        if sweep > 2 and now() > deadline:
            break
        for node in range(len(vectors)):
            neighbor_sum[:] = 0.0
            for arc in range(adjacency.offsets[node], adjacency.offsets[node + 1]):
                other, weight = np.uint32(adjacency.neighbors[arc]), weights[arc]
                for axis in range(_RANK):
                    neighbor_sum[axis] += weight * vectors[other, axis]
            squared = 0.0
            for axis in range(_RANK):
                squared += neighbor_sum[axis] ** 2
            dual[node] = -np.sqrt(squared)
            for axis in range(_RANK * (squared > 0)):
                vectors[node, axis] = neighbor_sum[axis] / dual[node]
    return dual
