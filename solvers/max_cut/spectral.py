"""The semidefinite bound for max cut, from a feasible point of its dual (Delorme and Poljak, 1993).

For any y and spins s, s'Ws >= sum(y) + n * (the least eigenvalue of W - diag(y)). A good y comes from the mixing
method (Wang, Chang and Kolter, 2017), but the bound holds for any.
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
_RANK = 16
_MOST_SWEEPS = 300
_MOST_NODES = 8000  # the matrix is dense: 512 MB


def seconds_for(graph: Graph) -> float:
    return _eigenvalue_seconds(graph.size) + 5e-7 * graph.edge_count if graph.size <= _MOST_NODES else math.inf


def _eigenvalue_seconds(size: int) -> float:
    return 7e-11 * size**3 + 2e-8 * size**2


def dual_bound(graph: Graph, weights: Reals, deadline: float) -> float:
    adjacency, size = graph.adjacency, graph.size
    vectors = np.random.default_rng(0).normal(size=(size, _RANK)) / np.sqrt(_RANK)
    dual = _mix(adjacency, weights[adjacency.edge_ids], vectors, deadline - _eigenvalue_seconds(size))
    matrix = np.diag(-dual)
    matrix[*graph.edges.T] = matrix[*graph.edges.T[::-1]] = weights
    # LAPACK's eigenvalues are exact for a matrix within a few roundings of this one. The margin is far wider.
    margin = 1e-14 * size * float(np.linalg.norm(matrix))
    with _THREADS.limit(limits=1):
        least = eigvalsh(matrix.T, subset_by_index=(0, 0), overwrite_a=True, check_finite=False)[0] - margin
    return math.fsum(weights) / 2 - (math.fsum(dual) + size * least) / 4


@kernel
def _mix(adjacency: Adjacency, weights: Reals, vectors: Reals, deadline: float) -> Reals:
    """Turn each node's unit vector against the weighted sum of its neighbours'. Returns minus those sums' lengths."""
    dual, pull = np.zeros(len(vectors)), np.empty(_RANK)
    for sweep in range(_MOST_SWEEPS):
        if sweep > 2 and now() > deadline:
            break
        for node in range(len(vectors)):
            pull[:] = 0.0
            for arc in range(adjacency.offsets[node], adjacency.offsets[node + 1]):
                other, weight = np.uint32(adjacency.neighbors[arc]), weights[arc]
                for axis in range(_RANK):
                    pull[axis] += weight * vectors[other, axis]
            squared = 0.0
            for axis in range(_RANK):
                squared += pull[axis] ** 2
            dual[node] = -np.sqrt(squared)
            for axis in range(_RANK * (squared > 0)):
                vectors[node, axis] = pull[axis] / dual[node]
    return dual
