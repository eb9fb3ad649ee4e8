"""The policy's observation for vertex cover: features of the graph of uncovered edges."""

import numpy as np

from greedyq.problems.common.belief_propagation import LANE_FEATURES, compare_lanes
from greedyq.problems.environment import Observation, ObservationSpec
from greedyq.problems.graph import Adjacency, reverse_arcs
from greedyq.problems.kernels.arrays import Features, Indices, Reals
from greedyq.problems.kernels.jit import kernel
from greedyq.problems.vertex_cover.belief_propagation import fugacities, summarize, sweep
from greedyq.problems.vertex_cover.cliques import Wiring, wire

TAKE, LEAVE = 0, 1

_NODE_FEATURES, _CHANNELS = 15 + LANE_FEATURES, 3
OBSERVATION_SPECS = (
    ObservationSpec(1, 12, 2, 2),
    *(ObservationSpec(version, _NODE_FEATURES, _CHANNELS, 2) for version in (2, 3)),
)

_MAX_SHARED_PER_ARC = 8  # a node stops looking for common neighbours once it has found this many per arc


def observe(
    nodes: Indices,
    residual: Adjacency,
    weight: Reals,
    clique: Indices,
    messages: Features,
    settings: Features,
    sweeps: int,
) -> Observation:
    """Build the observation of `residual`, the subgraph induced by the `nodes` that have uncovered edges.

    `weight` and `clique` hold each of those nodes' weight and clique label. `messages` has a row for each arc, and is
    updated in place.
    """
    reverse = reverse_arcs(residual)
    wiring = Wiring(*wire(residual, reverse, clique))
    marginals = sweep(residual, reverse, wiring, fugacities(weight, settings), messages, settings, sweeps)
    odds, covered, magnetization, gain = summarize(residual, weight, messages, *marginals)
    log_odds = np.log(odds)
    features, couplings = _node_features(residual, weight, odds, log_odds, covered)
    _triangle_features(residual, weight, features)
    compare_lanes(residual, magnetization, gain, weight, features, couplings)
    return Observation(
        features,
        weight.astype(np.float32),
        residual.offsets,
        residual.neighbors,
        couplings,
        *_list_actions(nodes, weight, log_odds),
        base_value=-float(weight.sum()),
    )


@kernel
def _node_features(
    residual: Adjacency, weight: Reals, odds: Reals, log_odds: Reals, covered: Features
) -> tuple[Features, Features]:
    """Compute node features 0 to 11, and coupling channels 0 and 1. O(arcs).

    Channel 0 is uniform over a node's arcs. Channel 1 is proportional to 1 - `covered`, so it favours the neighbours
    that are likely to stay out of the cover.

    `chance` is a node's share of the weight of its closed neighbourhood: the probability that it comes before all its
    neighbours, and so is left out, when nodes are visited in a weighted random order (Caro and Wei).
    """
    offsets, neighbors = residual.offsets, residual.neighbors
    neighbor_cost, heaviest = np.zeros(len(weight)), np.zeros(len(weight))
    for node in range(len(weight)):
        for arc in range(np.uint32(offsets[node]), np.uint32(offsets[node + 1])):
            neighbor_cost[node] += weight[np.uint32(neighbors[arc])]
            heaviest[node] = max(heaviest[node], weight[np.uint32(neighbors[arc])])
    chance = weight / (weight + neighbor_cost)
    features = np.empty((len(weight), _NODE_FEATURES), np.float32)
    couplings = np.empty((len(neighbors), _CHANNELS), np.float32)
    for node in range(len(weight)):
        degree = offsets[node + 1] - offsets[node]
        chance_sum = chance_max = neighbors_out = 0.0
        for arc in range(np.uint32(offsets[node]), np.uint32(offsets[node + 1])):
            chance_sum += chance[np.uint32(neighbors[arc])]
            chance_max = max(chance_max, chance[np.uint32(neighbors[arc])])
            neighbors_out += 1.0 - covered[arc]
        for arc in range(np.uint32(offsets[node]), np.uint32(offsets[node + 1])):
            couplings[arc, 0], couplings[arc, 1] = 1.0 / degree, 2.0 * (1.0 - covered[arc]) / (1.0 + neighbors_out)
        log_ratio = np.log(chance[node] * degree / chance_sum)
        features[node, 0] = min(np.log(degree), 5.0) / 2.0 - 1.0
        features[node, 1] = 2.0 / degree
        features[node, 2] = degree == 1
        features[node, 3] = 3.0 * chance[node]
        features[node, 4] = weight[node] >= neighbor_cost[node]
        features[node, 5] = 4.0 * chance_sum / (1.0 + chance_sum) - 2.0
        features[node, 6] = 3.0 * chance_max
        features[node, 7] = 2.0 * log_ratio / (1.0 + abs(log_ratio))
        features[node, 8] = 3.0 * log_ratio / (1.0 / np.sqrt(degree) + abs(log_ratio))
        features[node, 9] = 2.0 * (weight[node] - heaviest[node]) / (weight[node] + heaviest[node])
        features[node, 10] = 4.0 * odds[node] / (1.0 + odds[node]) - 1.0
        features[node, 11] = np.arcsinh(max(log_odds[node], -12.0) / 2.0)
    return features, couplings


@kernel
def _triangle_features(residual: Adjacency, weight: Reals, features: Features) -> None:
    """Fill node features 12 to 14, which depend on common neighbours, something message passing cannot see. O(arcs).

    Feature 12 marks a node that dominates a neighbour, and feature 13 marks the dominated neighbour. A node dominates a
    neighbour that weighs at least as much and whose other neighbours are all adjacent to the node. Feature 14 estimates
    the clustering coefficient.
    """
    offsets, neighbors = residual.offsets, residual.neighbors
    adjacent_to = np.full(len(weight), -1, np.int32)
    features[:, 12:15] = 0.0
    for node in range(len(weight)):
        degree, adjacent_to[node] = offsets[node + 1] - offsets[node], node
        for arc in range(np.uint32(offsets[node]), np.uint32(offsets[node + 1])):
            adjacent_to[np.uint32(neighbors[arc])] = node
        shared = missed = 0
        for arc in range(np.uint32(offsets[node]), np.uint32(offsets[node + 1])):
            other = neighbors[arc]
            cursor, stop = offsets[other], offsets[other + 1]
            if (stop - cursor, other) > (degree, node) or shared > _MAX_SHARED_PER_ARC * degree:
                continue
            while cursor < stop and adjacent_to[np.uint32(neighbors[cursor])] == node:
                shared += neighbors[cursor] != node
                cursor += 1
            missed += cursor < stop
            if cursor == stop and weight[other] >= weight[node]:
                features[node, 12], features[other, 13] = 2.0, 2.0
        features[node, 14] = 3.0 * shared / (shared + missed + 1.0)


@kernel
def _list_actions(
    nodes: Indices, weight: Reals, log_odds: Reals
) -> tuple[Indices, Features, Features, Features, Features, Indices]:
    """List TAKE and LEAVE for each node. TAKE decides fewer nodes, so its error logit is scaled by half."""
    count = 2 * len(nodes)
    action_nodes, moves = np.empty((count, 2), np.int32), np.empty((count, 2), np.int32)
    features = np.zeros((count, 2), np.float32)
    scale, error_logit = np.empty(count, np.float32), np.empty(count, np.float32)
    for row in range(len(nodes)):
        belief = 4.0 * np.arcsinh(log_odds[row] / 2.0)
        for choice in (TAKE, LEAVE):
            action = 2 * row + choice
            action_nodes[action, 0] = action_nodes[action, 1] = row
            features[action, choice] = 1.0
            scale[action], error_logit[action] = weight[row], 0.5 * belief if choice == TAKE else -belief
            moves[action, 0], moves[action, 1] = nodes[row], choice
    return action_nodes, features, scale, error_logit, np.zeros_like(error_logit), moves
