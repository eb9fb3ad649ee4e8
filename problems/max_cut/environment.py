"""Max cut as a Markov decision process on the nodes that have no side yet."""

import heapq
import math

import numpy as np

from greedyq.problems.common.belief_propagation import MessageCache
from greedyq.problems.environment import Environment, Observation, PartialSolution
from greedyq.problems.graph import Adjacency, Graph, components, extent, induce
from greedyq.problems.kernels.arrays import Flags, Indices, Reals, indices
from greedyq.problems.kernels.clock import now
from greedyq.problems.kernels.jit import kernel
from greedyq.problems.max_cut import features
from greedyq.problems.max_cut.belief_propagation import SCHEDULES

# Every node is within max(_NODES_TIMES_RADIUS // nodes, _MIN_RADIUS) hops of an anchor.
_NODES_TIMES_RADIUS = 2**19
_MIN_RADIUS = 6


class MaxCutEnvironment(Environment):
    """Builds a cut by placing one node at a time on side +1 or -1.

    State: the side of each placed node. Each free node has a field, which is minus the sum of weight * side over its
    placed neighbours. The episode ends when every node is placed.
    Actions: choose a free node that has a placed neighbour, and place it on side +1 or -1. A move is (node, side).
    Reward: side * field. Among the edges from the node to placed nodes, that is the weight cut minus the weight left
    uncut, in units of the largest absolute weight.

    Swapping the two sides leaves a cut's weight unchanged. So in each component the node of largest absolute weighted
    degree, its anchor, starts on side +1 without loss of generality. The placed region takes a few passes to grow by
    one hop, so a large graph with a long diameter gets more anchors when it is first observed.
    """

    observation_specs = features.OBSERVATION_SPECS
    mutable = ("message_cache", "side", "field", "reached")

    def __init__(self, graph: Graph) -> None:
        self.adjacency, self.message_cache = graph.adjacency, MessageCache()
        self.weights = graph.weights / (np.abs(graph.weights).max(initial=0.0) or 1.0)
        self.side = np.zeros(graph.size, np.int32)  # [nodes]: +1, -1, or 0 while free
        self.field = np.zeros(graph.size)  # [nodes]: the reward for placing the node on side +1
        self.reached = np.zeros(graph.size, np.bool_)  # [nodes]: whether any neighbour is placed
        self._weighted_degree = np.bincount(graph.edges.ravel(), np.abs(self.weights).repeat(2), graph.size)
        self._anchor(radius=graph.size)
        self._radius = max(_NODES_TIMES_RADIUS // graph.size, _MIN_RADIUS)

    def _anchor(self, radius: int) -> None:
        order = indices(np.argsort(-self._weighted_degree, kind="stable"))
        self.apply(_anchors(self.adjacency, order, radius))

    @property
    def done(self) -> bool:
        return bool(self.side.all())

    def _observe(self) -> Observation:
        if self._radius < len(self.side):
            self._anchor(self._radius)
            self._radius = len(self.side)
        nodes, residual = induce(self.adjacency, self.side == 0)
        return features.observe(
            nodes,
            residual,
            self.weights[residual.edge_ids],
            self.field[nodes],
            self.reached[nodes],
            *self.message_cache.resume(residual, SCHEDULES[self.observation_spec.version]),
        )

    def apply(self, moves: Indices) -> float:
        return _apply(self.adjacency, self.weights, self.side, self.field, self.reached, moves)

    def complete(self, deadline: float = math.inf) -> bool:
        if now() < deadline:
            _largest_field_rule(self.adjacency, self.weights, self.side, self.field, deadline)
        in_time = self.done
        _place_in_index_order(self.adjacency, self.weights, self.side, self.field)
        return in_time

    def solution(self) -> Indices:
        return indices(np.flatnonzero(self.side > 0))

    def agrees(self, moves: Indices) -> Flags:
        return self.side[moves[:, 0]] == moves[:, 1]

    def adopt(self, solution: Indices) -> None:
        """Swap the sides within a component where necessary, so that its anchor stays on its side."""
        side, anchors = np.full_like(self.side, -1), np.flatnonzero(self.side)
        side[solution] = 1
        count, component = components(self.adjacency)
        mirror = np.ones(count, np.int32)
        mirror[component[anchors]] = side[anchors] * self.side[anchors]
        self.side = side * mirror[component]

    def partial_solution(self) -> PartialSolution:
        return PartialSolution(self.side.copy(), frozenset(), *extent(self.adjacency, self.side == 0))


@kernel
def _anchors(adjacency: Adjacency, order: Indices, radius: int) -> Indices:
    """Return moves that place anchors on side +1, so that every node is within `radius` hops of an anchor.

    Nodes are tried in `order`. A node becomes an anchor if no earlier anchor is within the radius.
    """
    size = len(order)
    hops = np.full(size, radius + 1, np.int32)
    queue = np.empty(size, np.int32)
    moves = np.ones((size, 2), np.int32)
    count = 0
    for anchor in order:
        if hops[anchor] <= radius:
            continue
        moves[count, 0] = anchor
        count += 1
        hops[anchor], queue[0] = 0, anchor
        head, tail = 0, 1
        while head < tail:
            node = queue[head]
            head += 1
            for other in adjacency.neighbors[adjacency.offsets[node] : adjacency.offsets[node + 1]]:
                if hops[other] > hops[node] + 1:
                    hops[other], queue[tail] = hops[node] + 1, other
                    tail += 1
    return moves[:count]


@kernel
def _apply(adjacency: Adjacency, weights: Reals, side: Indices, field: Reals, reached: Flags, moves: Indices) -> float:
    """Place each move's node if it is still free, update its neighbours' fields, and return the total reward."""
    reward = 0.0
    for move in range(len(moves)):
        node = moves[move, 0]
        if side[node] != 0:
            continue
        side[node] = moves[move, 1]
        reward += side[node] * field[node]
        for arc in range(adjacency.offsets[node], adjacency.offsets[node + 1]):
            field[adjacency.neighbors[arc]] -= side[node] * weights[adjacency.edge_ids[arc]]
            reached[adjacency.neighbors[arc]] = True
    return reward


@kernel
def _place_in_index_order(adjacency: Adjacency, weights: Reals, side: Indices, field: Reals) -> None:
    """Place each free node on the side given by the sign of its field. O(arcs)."""
    for node in range(len(side)):
        if side[node] == 0:
            side[node] = 1 if field[node] >= 0 else -1
            for arc in range(adjacency.offsets[node], adjacency.offsets[node + 1]):
                field[adjacency.neighbors[arc]] -= side[node] * weights[adjacency.edge_ids[arc]]


@kernel
def _largest_field_rule(adjacency: Adjacency, weights: Reals, side: Indices, field: Reals, deadline: float) -> None:
    """Repeatedly place the node of largest absolute field on the side given by the field's sign. O(edges log nodes)."""
    heap = [(-abs(field[node]), node) for node in np.flatnonzero(side == 0)]
    heapq.heapify(heap)
    free = len(heap)
    while free and now() < deadline:
        key, node = heapq.heappop(heap)
        if side[node] != 0 or key != -abs(field[node]):
            continue
        side[node], free = 1 if field[node] >= 0 else -1, free - 1
        for arc in range(adjacency.offsets[node], adjacency.offsets[node + 1]):
            other = adjacency.neighbors[arc]
            if side[other] == 0:
                field[other] -= side[node] * weights[adjacency.edge_ids[arc]]
                heapq.heappush(heap, (-abs(field[other]), np.int64(other)))
