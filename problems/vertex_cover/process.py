"""Vertex cover as a decision process on the uncovered edges."""

import heapq

import numpy as np

from greedyq.problems.arrays import Features, Flags, Indices, Reals, indices, kernel
from greedyq.problems.graph import Adjacency, Graph, induce, reverse_arcs
from greedyq.problems.process import Observation, Process, Signature

TAKE, LEAVE = 0, 1
_NODE_FEATURES, _CHANNELS = 12, 2
_LIGHTEST = 1e-9
_TK = 0.5
_SWEEPS, _COLDNESS = 8, 3.0


class CoverProcess(Process):
    """State: the uncovered edges.

    Actions: for each node on one, TAKE it into the cover, or LEAVE it out and take its neighbours.
    Reward: minus the weight taken, in units of the mean node weight. Nodes with self-loops start in the cover.
    """

    signature = Signature(version=1, node_features=_NODE_FEATURES, channels=_CHANNELS, action_features=2)
    restraint = 0.01
    mutable = ("taken", "degree")

    def __init__(self, graph: Graph) -> None:
        self.adjacency = graph.adjacency
        self.cost = np.maximum(graph.node_weights / (graph.node_weights.mean() or 1.0), _LIGHTEST)
        self.taken = np.zeros(graph.size, np.bool_)
        self.degree = np.diff(self.adjacency.offsets)  # uncovered edges at each node
        looped = graph.edges[graph.edges[:, 0] == graph.edges[:, 1], 0]
        self.apply(indices(np.column_stack([looped, np.full_like(looped, TAKE)])))
        self.taken[looped] = True

    @property
    def done(self) -> bool:
        return not self.degree.any()

    def observe(self) -> Observation:
        nodes, rest = induce(self.adjacency, self.degree > 0)
        cost = self.cost[nodes]
        odds, covered = _cavity_odds(rest, reverse_arcs(rest), cost, _SWEEPS, _COLDNESS)
        features, couplings = _describe(rest, cost, odds, covered)
        action_nodes, action_features, action_scale, doubt, moves = _list_actions(nodes, rest, cost, odds, _TK)
        return Observation(
            features,
            cost.astype(np.float32),
            rest.offsets,
            rest.neighbors,
            couplings,
            action_nodes,
            action_features,
            action_scale,
            doubt,
            moves,
            base_value=-float(cost.sum()),
        )

    def apply(self, moves: Indices) -> float:
        return -_apply(self.adjacency, self.cost, self.taken, self.degree, moves)

    def complete(self) -> None:
        _minimum_degree_rule(self.adjacency, self.cost, self.taken, self.degree)

    def solution(self) -> Indices:
        return indices(np.flatnonzero(self.taken))


@kernel
def take(adjacency: Adjacency, taken: Flags, degree: Indices, node: int) -> None:
    """Put a node in the cover, keeping `degree` the count of uncovered edges at each node."""
    taken[node] = True
    degree[node] = 0
    for arc in range(adjacency.offsets[node], adjacency.offsets[node + 1]):
        if degree[adjacency.neighbors[arc]] > 0:
            degree[adjacency.neighbors[arc]] -= 1


@kernel
def _apply(adjacency: Adjacency, cost: Reals, taken: Flags, degree: Indices, moves: Indices) -> float:
    spent = 0.0
    for move in range(len(moves)):
        node = moves[move, 0]
        if degree[node] == 0:
            continue
        if moves[move, 1] == TAKE:
            take(adjacency, taken, degree, node)
            spent += cost[node]
            continue
        for other in adjacency.neighbors[adjacency.offsets[node] : adjacency.offsets[node + 1]]:
            if not taken[other]:
                take(adjacency, taken, degree, other)
                spent += cost[other]
    return spent


@kernel
def _minimum_degree_rule(adjacency: Adjacency, cost: Reals, taken: Flags, degree: Indices) -> None:
    """Leave out the node whose neighbours cost least for its weight, and repeat. O(edges log nodes).

    A node's key only falls, so its first entry off the heap is the current one.
    """
    offsets, neighbors = adjacency.offsets, adjacency.neighbors
    around = np.zeros(len(cost))
    for node in np.flatnonzero(degree):
        for other in neighbors[offsets[node] : offsets[node + 1]]:
            around[node] += cost[other] * (degree[other] > 0)
    heap = [(around[node] / cost[node], node) for node in np.flatnonzero(degree)]
    heapq.heapify(heap)
    while heap:
        node = heapq.heappop(heap)[1]
        if degree[node] == 0:
            continue
        for other in neighbors[offsets[node] : offsets[node + 1]]:
            if taken[other]:
                continue
            take(adjacency, taken, degree, other)
            for beyond in neighbors[offsets[other] : offsets[other + 1]]:
                if degree[beyond] > 0:
                    around[beyond] -= cost[other]
                    heapq.heappush(heap, (around[beyond] / cost[beyond], np.int64(beyond)))


@kernel
def _cavity_odds(
    rest: Adjacency, reverse: Indices, cost: Reals, sweeps: int, coldness: float
) -> tuple[Reals, Features]:
    """A few damped sweeps of the cavity equations for the hard-core model. O(sweeps * arcs).

    Returns each node's odds of being left out, and for each arc the chance that the neighbour is in the cover
    in this node's absence.
    """
    offsets = rest.offsets
    fugacity = np.exp(coldness * np.minimum(cost, 5.0))
    odds, covered = np.empty(len(cost)), np.empty(len(reverse), np.float32)
    for arc in range(len(reverse)):
        other = rest.neighbors[arc]
        covered[arc] = 1.0 - 2.0 / (3.0 + offsets[other + 1] - offsets[other])
    for _ in range(sweeps):
        for node in range(len(cost)):
            product = fugacity[node]
            for arc in range(offsets[node], offsets[node + 1]):
                product = max(product * covered[arc], 1e-30)
            odds[node] = product
            for arc in range(offsets[node], offsets[node + 1]):
                back = np.uint32(reverse[arc])
                covered[back] = 0.4 * covered[back] + 0.6 * covered[arc] / (covered[arc] + product)
    return odds, covered


@kernel
def _describe(rest: Adjacency, cost: Reals, odds: Reals, covered: Features) -> tuple[Features, Features]:
    """Node features and couplings, from remaining degrees and weight ratios. O(arcs).

    `chance` is a node's share of the weight of its closed neighbourhood: the probability that it is left
    out when nodes are visited in a random order (Caro and Wei).
    """
    offsets, neighbors = rest.offsets, rest.neighbors
    size = len(cost)
    around = np.zeros(size)
    for node in range(size):
        for arc in range(offsets[node], offsets[node + 1]):
            around[node] += cost[neighbors[arc]]
    chance = cost / (cost + around)
    features = np.empty((size, _NODE_FEATURES), np.float32)
    couplings = np.empty((len(neighbors), _CHANNELS), np.float32)
    for node in range(size):
        degree = offsets[node + 1] - offsets[node]
        pressure = likeliest = heaviest = rivalry = 0.0
        for arc in range(offsets[node], offsets[node + 1]):
            pressure += chance[neighbors[arc]]
            likeliest = max(likeliest, chance[neighbors[arc]])
            heaviest = max(heaviest, cost[neighbors[arc]])
            rivalry += 1.0 - covered[arc]
        for arc in range(offsets[node], offsets[node + 1]):
            couplings[arc, 0] = 1.0 / degree
            couplings[arc, 1] = 2.0 * (1.0 - covered[arc]) / (1.0 + rivalry)
        contrast = np.log(chance[node] * degree / pressure)
        features[node, 0] = min(np.log(degree), 5.0) / 2.0 - 1.0
        features[node, 1] = 2.0 / degree
        features[node, 2] = degree == 1
        features[node, 3] = 3.0 * chance[node]
        features[node, 4] = cost[node] >= around[node]
        features[node, 5] = 4.0 * pressure / (1.0 + pressure) - 2.0
        features[node, 6] = 3.0 * likeliest
        features[node, 7] = 2.0 * contrast / (1.0 + abs(contrast))
        features[node, 8] = 3.0 * contrast / (degree**-0.5 + abs(contrast))
        features[node, 9] = 2.0 * (cost[node] - heaviest) / (cost[node] + heaviest)
        features[node, 10] = 4.0 * odds[node] / (1.0 + odds[node]) - 1.0
        features[node, 11] = np.arcsinh(max(np.log(odds[node]), -12.0) / 2.0)
    return features, couplings


@kernel
def _list_actions(nodes: Indices, rest: Adjacency, cost: Reals, odds: Reals, tk: float) -> tuple[Indices, Features, Features, Features, Indices]:
    """TAKE and LEAVE for each node. A mistake costs at most the node's weight, or its neighbours'."""
    count = 2 * len(nodes)
    action_nodes = np.empty((count, 2), np.int32)
    features = np.zeros((count, 2), np.float32)
    scale, doubt = np.empty(count, np.float32), np.empty(count, np.float32)
    moves = np.empty((count, 2), np.int32)
    for row in range(len(nodes)):
        heaviest, belief = 0.0, 2.0 * np.arcsinh(np.log(odds[row]) / 2.0)
        for arc in range(rest.offsets[row], rest.offsets[row + 1]):
            heaviest = max(heaviest, cost[rest.neighbors[arc]])
        for choice in (TAKE, LEAVE):
            action = 2 * row + choice
            action_nodes[action, 0] = action_nodes[action, 1] = row
            features[action, choice] = 1.0
            scale[action] = cost[row] if choice == TAKE else heaviest
            doubt[action] = tk * belief if choice == TAKE else -belief
            moves[action, 0], moves[action, 1] = nodes[row], choice
    return action_nodes, features, scale, doubt, moves
