"""A lower bound for vertex cover: what the reductions pay, plus a packing of the core's cliques and edges."""

import numpy as np

from greedyq.problems.graph import Adjacency, Graph, adjacency_of, reverse_arcs
from greedyq.problems.kernels.arrays import Indices, wide
from greedyq.problems.kernels.clock import now
from greedyq.problems.kernels.jit import kernel
from greedyq.solvers.base import Bounds, SolverContext
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.fixed_point import IntWeights
from greedyq.solvers.vertex_cover.reductions import Reduction


def bounds(context: SolverContext[Graph], budget: Budget) -> Bounds:
    """The LP's value is half a maximum flow through the graph's bipartite double (Nemhauser and Trotter, 1975).

    Every flow on the way to it is a bound too.
    """
    core = Reduction(context.instance, now() + budget.seconds / 3)
    if not len(core.edges):
        yield core.scale.real(core.paid), "reductions"
        return
    adjacency = Adjacency(*adjacency_of(len(core.weight), core.edges))
    reverse = reverse_arcs(adjacency)

    def flows(paid: int, weight: IntWeights, method: str) -> Bounds:
        supply, demand, flow = weight.copy(), weight.copy(), np.zeros(len(reverse), np.int64)
        total, pushed = 0, 1
        while pushed:
            total += (pushed := _push(adjacency, reverse, supply, demand, flow, budget.deadline))
            yield core.scale.real(core.paid + paid + (total + 1) // 2), method

    plain = flows(0, core.weight, "reductions and the LP")
    yield next(plain)
    left = core.weight.copy()
    if packed := _pack_cliques(adjacency, left, budget.deadline):
        yield from flows(packed, left, "reductions, cliques and the LP")
    yield from plain


@kernel
def _pack_cliques(adjacency: Adjacency, left: IntWeights, deadline: float) -> int:
    """A cover holds all but one node of a clique. Pays for cliques of three or more out of the weights `left`."""
    offsets, neighbors, _ = adjacency
    members_beside, members, paid = np.zeros(len(left), np.int32), np.empty(len(left), np.int32), 0
    by_degree = np.argsort(offsets[1:] - offsets[:-1])
    for node in by_degree:
        while left[node] and now() < deadline:
            count, newest = 0, wide(node)
            while newest >= 0:
                members[count] = newest
                count += 1
                for other in neighbors[offsets[newest] : offsets[newest + 1]]:
                    members_beside[other] += 1
                newest = _best_addition(adjacency, left, members_beside, node, count)
            least = left[node]
            for member in members[:count]:
                least = min(least, left[member])
                for other in neighbors[offsets[member] : offsets[member + 1]]:
                    members_beside[other] = 0
            if count < 3:
                break
            for member in members[:count]:
                left[member] -= least
            paid += (count - 1) * least
    return paid


@kernel
def _best_addition(adjacency: Adjacency, left: IntWeights, members_beside: Indices, root: int, count: int) -> int:
    """Of the first few nodes that could join the clique, the one that keeps most others able to; or -1."""
    offsets, neighbors, _ = adjacency
    best, most, tried = -1, -1, 0
    for node in neighbors[offsets[root] : offsets[root + 1]]:
        if members_beside[node] == count and left[node] and tried < 24:
            kept = 0
            for other in neighbors[offsets[node] : offsets[node + 1]]:
                kept += members_beside[other] == count and left[other] > 0
            tried += 1
            if kept > most:
                best, most = wide(node), kept
    return best


@kernel
def _push(
    adjacency: Adjacency, reverse: Indices, supply: IntWeights, demand: IntWeights, flow: IntWeights, deadline: float
) -> int:
    """One phase of augmenting paths that share no inner node (Pothen and Fan, 1990). Returns the flow added. O(arcs).

    Each node sends its `supply` to its neighbours' `demand`. A path goes out along any arc, and on through a node
    that already sends to the arc's head. Past the deadline it takes single arcs only.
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
    return pushed
