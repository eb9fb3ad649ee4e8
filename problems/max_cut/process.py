"""Max cut as a decision process on the nodes that have no side yet."""

import heapq

import numpy as np

from greedyq.problems.arrays import Features, Flags, Indices, Reals, indices, kernel
from greedyq.problems.graph import Adjacency, Graph, induce, reverse_arcs
from greedyq.problems.process import Observation, Process, Signature

_NODE_FEATURES, _CHANNELS = 12, 2
_TINY = 1e-30
_SWEEPS, _COLDNESS = 8, 1.5


class CutProcess(Process):
    """State: the free nodes, each with the field that its placed neighbours put on it.

    Actions: put a free node that has a placed neighbour on the side that its field prefers, or on the other.
    Reward: weight cut minus weight left uncut among the edges that this settles, in units of the largest weight.

    A cut equals its mirror image, so the heaviest node of each component is placed at the start, at no loss.
    """

    signature = Signature(version=1, node_features=_NODE_FEATURES, channels=_CHANNELS, action_features=2)
    restraint = 0.003
    mutable = ("side", "field", "reached")

    def __init__(self, graph: Graph) -> None:
        self.adjacency = graph.adjacency
        self.weights = graph.weights / (np.abs(graph.weights).max(initial=0.0) or 1.0)
        self.side = np.zeros(graph.size, np.int32)  # +1, -1, or 0 while free
        self.field = np.zeros(graph.size)  # the reward for side +1
        self.reached = np.zeros(graph.size, np.bool_)  # whether a neighbour is placed
        self._strength = np.bincount(graph.edges.ravel(), np.abs(self.weights).repeat(2), graph.size)
        self._anchor(radius=graph.size)

    def _anchor(self, radius: int) -> None:
        order = indices(np.argsort(-self._strength, kind="stable"))
        self.apply(_anchors(self.adjacency, order, radius))

    @property
    def done(self) -> bool:
        return bool(self.side.all())

    def observe(self) -> Observation:
        nodes, rest = induce(self.adjacency, self.side == 0)
        field = self.field[nodes]
        features, couplings, scale, felt = _describe(rest, reverse_arcs(rest), self.weights, field, _SWEEPS, _COLDNESS)
        action_nodes, action_features, action_scale, doubt, moves = _list_actions(nodes, self.reached, felt, scale)
        return Observation(
            features,
            scale,
            rest.offsets,
            rest.neighbors,
            couplings,
            action_nodes,
            action_features,
            action_scale,
            doubt,
            moves,
            base_value=0.7 * float(scale.sum()),
        )

    def apply(self, moves: Indices) -> float:
        return _apply(self.adjacency, self.weights, self.side, self.field, self.reached, moves)

    def complete(self) -> None:
        _largest_field_rule(self.adjacency, self.weights, self.side, self.field)

    def solution(self) -> Indices:
        return indices(np.flatnonzero(self.side > 0))


@kernel
def _anchors(adjacency: Adjacency, order: Indices, radius: int) -> Indices:
    """Moves that place nodes, by preference in `order`, until every node is within `radius` hops of one."""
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
def _largest_field_rule(adjacency: Adjacency, weights: Reals, side: Indices, field: Reals) -> None:
    """Place the node with the strongest field on the side it prefers, and repeat. O(edges log nodes)."""
    heap = [(-abs(field[node]), node) for node in np.flatnonzero(side == 0)]
    heapq.heapify(heap)
    while heap:
        key, node = heapq.heappop(heap)
        if side[node] != 0 or key != -abs(field[node]):
            continue
        side[node] = 1 if field[node] >= 0 else -1
        for arc in range(adjacency.offsets[node], adjacency.offsets[node + 1]):
            other = adjacency.neighbors[arc]
            if side[other] == 0:
                field[other] -= side[node] * weights[adjacency.edge_ids[arc]]
                heapq.heappush(heap, (-abs(field[other]), np.int64(other)))


@kernel
def _cavity_fields(
    rest: Adjacency, reverse: Indices, weight: Reals, field: Reals, scale: Reals, sweeps: int, coldness: float
) -> Reals:
    """Each node's field with its free neighbours' influence, after a few damped sweeps of the cavity equations.

    A node's temperature is in proportion to its scale. O(sweeps * arcs).
    """
    offsets = rest.offsets
    influence = np.zeros(len(reverse), np.float32)  # on a node, of the neighbour's leaning in that node's absence
    total = np.empty(len(field))
    for _ in range(sweeps):
        for node in range(len(field)):
            felt, softness = field[node], (scale[node] / coldness) ** 2
            for arc in range(offsets[node], offsets[node + 1]):
                felt += influence[arc]
            total[node] = felt
            for arc in range(offsets[node], offsets[node + 1]):
                back, cavity = np.uint32(reverse[arc]), felt - influence[arc]
                influence[back] = 0.3 * influence[back] - 0.7 * weight[arc] * cavity / np.sqrt(softness + cavity**2)
    return total


@kernel
def _describe(
    rest: Adjacency, reverse: Indices, weights: Reals, field: Reals, sweeps: int, coldness: float
) -> tuple[Features, Features, Features, Indices]:
    """Node features, couplings, scales, and the side that each node leans to. O(arcs).

    Everything is relative to the leanings, so mirroring the placed nodes changes nothing.
    """
    offsets, neighbors = rest.offsets, rest.neighbors
    size = len(field)
    weight = weights[rest.edge_ids]
    squares = np.zeros(size)
    for node in range(size):
        for arc in range(offsets[node], offsets[node + 1]):
            squares[node] += weight[arc] ** 2
    scale = np.sqrt(squares + field**2) + _TINY
    bias = field / scale
    felt = _cavity_fields(rest, reverse, weight, field, scale, sweeps, coldness)
    leaning = np.empty(size, np.int32)
    pull = np.zeros(size)
    for node in range(size):
        for arc in range(offsets[node], offsets[node + 1]):
            pull[node] -= weight[arc] * bias[neighbors[arc]]
        leaning[node] = 1 if felt[node] >= 0 else -1
    features = np.empty((size, _NODE_FEATURES), np.float32)
    couplings = np.empty((len(neighbors), _CHANNELS), np.float32)
    for node in range(size):
        total, largest, relative = _TINY, 0.0, 0.0
        for arc in range(offsets[node], offsets[node + 1]):
            other = neighbors[arc]
            total += abs(weight[arc])
            largest = max(largest, abs(weight[arc]))
            relative += (weight[arc] / scale[other]) ** 2
            couplings[arc, 0] = (weight[arc] / scale[node]) ** 2
            couplings[arc, 1] = -weight[arc] * leaning[node] * leaning[other] / scale[node]
        strength = abs(field[node])
        features[node, 0] = 2.0 * leaning[node] * bias[node]
        features[node, 1] = 2.0 * np.sqrt(squares[node]) / scale[node] - 1.0
        features[node, 2] = 2.0 * strength / (strength + total)
        features[node, 3] = strength >= total
        features[node, 4] = strength == 0
        features[node, 5] = 2.0 * largest / scale[node]
        features[node, 6] = 2.0 * np.sqrt(squares[node]) / total
        features[node, 7] = np.arcsinh(2.0 * leaning[node] * pull[node] / scale[node])
        features[node, 8] = 4.0 * relative / (1.0 + relative) - 2.0
        features[node, 9] = 2.0 * np.arcsinh(abs(felt[node]) / scale[node]) - 1.0
        features[node, 11] = 2.0 * (felt[node] + field[node]) * felt[node] / np.hypot(scale[node] / coldness, felt[node]) / scale[node] / 2 - 1.5
        features[node, 10] = 2.0 * scale[node] / (scale[node] + 4.0 * abs(felt[node]))
    return features, couplings, scale.astype(np.float32), felt


@kernel
def _list_actions(
    nodes: Indices, reached: Flags, felt: Reals, scale: Features
) -> tuple[Indices, Features, Features, Features, Indices]:
    """With its leaning and against it, for each node that has a placed neighbour."""
    rows = np.flatnonzero(reached[nodes])
    count = 2 * len(rows)
    action_nodes = np.empty((count, 2), np.int32)
    features = np.zeros((count, 2), np.float32)
    action_scale, doubt = np.empty(count, np.float32), np.empty(count, np.float32)
    moves = np.empty((count, 2), np.int32)
    for action in range(count):
        row, against = rows[action // 2], action % 2
        action_nodes[action, 0] = action_nodes[action, 1] = row
        features[action, against] = 1.0
        action_scale[action] = scale[row]
        side = (1 if felt[row] >= 0 else -1) * (1 - 2 * against)
        doubt[action] = -2.5 * side * felt[row] / scale[row]
        moves[action, 0], moves[action, 1] = nodes[row], side
    return action_nodes, features, action_scale, doubt, moves
