"""Max cut as a Markov decision process on the nodes that have no side yet."""

import math

import numpy as np

from greedyq.problems.common.belief_propagation import MessageCache
from greedyq.problems.environment import Environment, Observation, PartialSolution
from greedyq.problems.graph import Adjacency, Graph, components, extent, induce
from greedyq.problems.kernels.arrays import Flags, Indices, Reals, indices
from greedyq.problems.kernels.clock import now
from greedyq.problems.kernels.heap import ABSENT, heap_of, pop, update
from greedyq.problems.kernels.jit import kernel
from greedyq.problems.max_cut import features
from greedyq.problems.max_cut.belief_propagation import SCHEDULES

# Every node is within max(_NODES_TIMES_RADIUS // nodes, _MIN_RADIUS) hops of an anchor.
_NODES_TIMES_RADIUS = 2**19
_MIN_RADIUS = 6
_STEPS_PER_CLOCK = 16  # greedy steps between two checks of the deadline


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
        self._weighted_degree = _weighted_degrees(graph.size, graph.edges, self.weights)
        self._component, self._component_count = components(graph.size, graph.edges)
        self.apply(_first_anchors(self._component, self._component_count, self._weighted_degree))
        self._radius = max(_NODES_TIMES_RADIUS // graph.size, _MIN_RADIUS)

    @property
    def done(self) -> bool:
        return bool(self.side.all())

    def _observe(self) -> Observation:
        if self._radius < len(self.side):
            order = indices(np.argsort(-self._weighted_degree, kind="stable"))
            self.apply(_anchors(self.adjacency, order, self._radius))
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
        mirror = np.ones(self._component_count, np.int32)
        mirror[self._component[anchors]] = side[anchors] * self.side[anchors]
        self.side = side * mirror[self._component]

    def partial_solution(self) -> PartialSolution:
        return PartialSolution(self.side.copy(), frozenset(), *extent(self.adjacency, self.side == 0))


@kernel
def _weighted_degrees(size: int, edges: Indices, weights: Reals) -> Reals:
    ends, degrees = edges.view(np.uint32), np.zeros(size)
    for edge in range(len(ends)):
        degrees[ends[edge, 0]] += abs(weights[edge])
        degrees[ends[edge, 1]] += abs(weights[edge])
    return degrees


@kernel
def _first_anchors(component: Indices, count: int, weighted_degree: Reals) -> Indices:
    """Return moves that place each component's first node of largest weighted degree on side +1."""
    moves, largest = np.ones((count, 2), np.int32), np.full(count, -1.0)
    for node in range(len(component)):
        if weighted_degree[node] > largest[component[node]]:
            moves[component[node], 0], largest[component[node]] = node, weighted_degree[node]
    return moves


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
    offsets, neighbors = adjacency.offsets.view(np.uint32), adjacency.neighbors.view(np.uint32)
    keys, free, count = np.empty(len(side)), np.empty(len(side), np.bool_), 0
    for node in range(len(side)):
        free[node] = side[node] == 0
        keys[node], count = -abs(field[node]) if free[node] else ABSENT, count + free[node]
    queue, all_equal = heap_of(keys), True  # equal weights spare a cache miss for each arc
    for edge in range(len(weights)):
        all_equal &= weights[edge] == weights[0]
    for step in range(count):
        if step % _STEPS_PER_CLOCK == 0 and now() >= deadline:
            return
        node = pop(queue)
        side[node], free[node] = 1 if field[node] >= 0 else -1, False
        for arc in range(offsets[node], offsets[node + 1]):
            other = neighbors[arc]
            if free[other]:
                field[other] -= side[node] * weights[0 if all_equal else adjacency.edge_ids[arc]]
                update(queue, other, -abs(field[other]))
