"""The classic local search for max cut."""

import numpy as np

from greedyq.problems.answers import membership
from greedyq.problems.graph import Adjacency, Graph
from greedyq.problems.kernels.arrays import Flags, Reals, indices
from greedyq.problems.kernels.clock import now
from greedyq.problems.kernels.jit import kernel
from greedyq.solvers.base import Answer, SolverContext
from greedyq.solvers.common import greedy

_FLIP_SETUPS = 1.5  # the time of one sweep and its set-up, for `SolverContext.allows`


def single_flip(context: SolverContext[Graph]) -> Answer:
    graph = context.instance
    if not context.allows(_FLIP_SETUPS):
        return context.unsolved()
    side = membership(graph.size, greedy.solve(context).solution)
    arc_weights = graph.weights[graph.adjacency.edge_ids]
    improving = True
    while improving and now() < greedy.finish_by(context):
        improving = _sweep(graph.adjacency, arc_weights, side)
    return Answer(indices(np.flatnonzero(side)), cut_short=improving)


@kernel
def _sweep(adjacency: Adjacency, arc_weights: Reals, side: Flags) -> bool:
    """Flip each node whose gain exceeds the rounding error, in index order. Returns whether any flipped. O(arcs)."""
    moved = False
    for node in range(len(side)):
        gain = total = 0.0
        for arc in range(adjacency.offsets[node], adjacency.offsets[node + 1]):
            weight = arc_weights[arc]
            gain += weight if side[adjacency.neighbors[arc]] == side[node] else -weight
            total += abs(weight)
        if gain > 1e-12 * total:
            side[node], moved = not side[node], True
    return moved
