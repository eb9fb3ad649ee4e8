"""Maximum flow between the nodes of a graph, which gives the LP bound and the best cover of a bipartite graph."""

import numpy as np

from greedyq.problems.graph import Adjacency
from greedyq.problems.kernels.arrays import Flags, Indices
from greedyq.problems.kernels.clock import now
from greedyq.problems.kernels.jit import kernel
from greedyq.solvers.common.fixed_point import IntWeights


@kernel
def augment(
    adjacency: Adjacency, reverse: Indices, supply: IntWeights, demand: IntWeights, flow: IntWeights, deadline: float
) -> tuple[int, Flags]:
    """Run one phase of augmenting paths that share no inner node (Pothen and Fan, 1990). O(arcs).

    Each node sends its `supply` to its neighbours' `demand`. A path alternates between going forward along any arc and
    backward along an arc that carries flow. After the deadline only paths of one arc are used.

    Returns the flow added, and the senders that it reached. If it added none, those are one side of a minimum cut.
    """
    offsets, neighbors, _ = adjacency
    size, pushed, late = len(supply), 0, False
    out_cursor, back_cursor, seen = offsets.copy(), offsets.copy(), supply > 0
    senders, forward, backward = (
        np.empty(size + 1, np.int64),
        np.empty(size + 1, np.int64),
        np.empty(size + 1, np.int64),
    )
    for root in range(size):
        late = late or (root % 16 == 0 and now() > deadline)
        depth, senders[0], fresh = 0, root, True
        while supply[root] and depth >= 0:
            node, sink = senders[depth], -1
            if fresh:
                for arc in range(offsets[node], offsets[node + 1]):
                    if demand[neighbors[arc]]:
                        sink = arc
                        break
            fresh = False
            if sink >= 0:
                amount = min(supply[root], demand[neighbors[sink]])
                for step in range(depth):
                    amount = min(amount, flow[backward[step]])
                for step in range(depth):
                    flow[forward[step]] += amount
                    flow[backward[step]] -= amount
                flow[sink] += amount
                demand[neighbors[sink]] -= amount
                supply[root] -= amount
                pushed, depth, fresh = pushed + amount, 0, True
            elif late or out_cursor[node] == offsets[node + 1]:
                depth -= 1
            else:
                head = neighbors[out_cursor[node]]
                arc = back_cursor[head]
                if arc == offsets[head + 1]:
                    out_cursor[node] += 1
                    continue
                back_cursor[head] += 1
                if flow[reverse[arc]] and not seen[neighbors[arc]]:
                    forward[depth], backward[depth] = out_cursor[node], reverse[arc]
                    depth += 1
                    senders[depth], seen[neighbors[arc]], fresh = neighbors[arc], True, True
    return pushed, seen
