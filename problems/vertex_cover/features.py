"""What the policy sees of the uncovered edges."""

import numpy as np

from greedyq.problems.common.belief_propagation import LANE_FEATURES, compare_lanes
from greedyq.problems.environment import Observation, ObservationSpec
from greedyq.problems.graph import Adjacency, reverse_arcs
from greedyq.problems.kernels.arrays import Features, Indices, Reals
from greedyq.problems.kernels.jit import kernel
from greedyq.problems.vertex_cover.belief_propagation import conclude, fugacities, sweep
from greedyq.problems.vertex_cover.cliques import Wiring, wire

TAKE, LEAVE = 0, 1

_NODE_FEATURES, _CHANNELS = 15 + LANE_FEATURES, 3
OBSERVATION_SPECS = (
    ObservationSpec(1, 12, 2, 2),
    *(ObservationSpec(version, _NODE_FEATURES, _CHANNELS, 2) for version in (2, 3)),
)

_PROBES = 8  # for each arc, in the look for shared neighbours


def observe(
    nodes: Indices, rest: Adjacency, cost: Reals, clique: Indices, heard: Features, settings: Features, sweeps: int
) -> Observation:
    """`rest` is the graph among `nodes`, and `cost` their weights. `heard` is for each arc, and is updated."""
    reverse = reverse_arcs(rest)
    wiring = Wiring(*wire(rest, reverse, clique))
    chances = sweep(rest, reverse, wiring, fugacities(cost, settings), heard, settings, sweeps)
    odds, covered, magnetization, gain = conclude(rest, cost, heard, *chances)
    log_odds = np.log(odds)
    features, couplings = _describe(rest, cost, odds, log_odds, covered)
    _describe_triangles(rest, cost, features)
    compare_lanes(rest, magnetization, gain, cost, features, couplings)
    return Observation(
        features,
        cost.astype(np.float32),
        rest.offsets,
        rest.neighbors,
        couplings,
        *_list_actions(nodes, cost, log_odds),
        base_value=-float(cost.sum()),
    )


@kernel
def _describe(
    rest: Adjacency, cost: Reals, odds: Reals, log_odds: Reals, covered: Features
) -> tuple[Features, Features]:
    """Node features, and couplings that are even and by the neighbour's wish to stay out. O(arcs).

    `chance` is a node's share of the weight of its closed neighbourhood: the probability that it is left
    out when nodes are visited in a random order (Caro and Wei).
    """
    offsets, neighbors = rest.offsets, rest.neighbors
    around, heaviest = np.zeros(len(cost)), np.zeros(len(cost))
    for node in range(len(cost)):
        for arc in range(np.uint32(offsets[node]), np.uint32(offsets[node + 1])):
            around[node] += cost[np.uint32(neighbors[arc])]
            heaviest[node] = max(heaviest[node], cost[np.uint32(neighbors[arc])])
    chance = cost / (cost + around)
    features = np.empty((len(cost), _NODE_FEATURES), np.float32)
    couplings = np.empty((len(neighbors), _CHANNELS), np.float32)
    for node in range(len(cost)):
        degree = offsets[node + 1] - offsets[node]
        pressure = likeliest = rivalry = 0.0
        for arc in range(np.uint32(offsets[node]), np.uint32(offsets[node + 1])):
            pressure += chance[np.uint32(neighbors[arc])]
            likeliest = max(likeliest, chance[np.uint32(neighbors[arc])])
            rivalry += 1.0 - covered[arc]
        for arc in range(np.uint32(offsets[node]), np.uint32(offsets[node + 1])):
            couplings[arc, 0], couplings[arc, 1] = 1.0 / degree, 2.0 * (1.0 - covered[arc]) / (1.0 + rivalry)
        contrast = np.log(chance[node] * degree / pressure)
        features[node, 0] = min(np.log(degree), 5.0) / 2.0 - 1.0
        features[node, 1] = 2.0 / degree
        features[node, 2] = degree == 1
        features[node, 3] = 3.0 * chance[node]
        features[node, 4] = cost[node] >= around[node]
        features[node, 5] = 4.0 * pressure / (1.0 + pressure) - 2.0
        features[node, 6] = 3.0 * likeliest
        features[node, 7] = 2.0 * contrast / (1.0 + abs(contrast))
        features[node, 8] = 3.0 * contrast / (1.0 / np.sqrt(degree) + abs(contrast))
        features[node, 9] = 2.0 * (cost[node] - heaviest[node]) / (cost[node] + heaviest[node])
        features[node, 10] = 4.0 * odds[node] / (1.0 + odds[node]) - 1.0
        features[node, 11] = np.arcsinh(max(log_odds[node], -12.0) / 2.0)
    return features, couplings


@kernel
def _describe_triangles(rest: Adjacency, cost: Reals, features: Features) -> None:
    """What passing messages cannot see: how many neighbours a node shares with those next to it. O(arcs).

    A node overshadows a neighbour that is no lighter and has no other neighbours than the node's own.
    """
    offsets, neighbors = rest.offsets, rest.neighbors
    beside = np.full(len(cost), -1, np.int32)
    features[:, 12:15] = 0.0
    for node in range(len(cost)):
        degree, beside[node] = offsets[node + 1] - offsets[node], node
        for arc in range(np.uint32(offsets[node]), np.uint32(offsets[node + 1])):
            beside[np.uint32(neighbors[arc])] = node
        shared = missed = 0
        for arc in range(np.uint32(offsets[node]), np.uint32(offsets[node + 1])):
            other = neighbors[arc]
            probe, stop = offsets[other], offsets[other + 1]
            if (stop - probe, other) > (degree, node) or shared > _PROBES * degree:
                continue
            while probe < stop and beside[np.uint32(neighbors[probe])] == node:
                shared += neighbors[probe] != node
                probe += 1
            missed += probe < stop
            if probe == stop and cost[other] >= cost[node]:
                features[node, 12], features[other, 13] = 2.0, 2.0
        features[node, 14] = 3.0 * shared / (shared + missed + 1.0)


@kernel
def _list_actions(
    nodes: Indices, cost: Reals, log_odds: Reals
) -> tuple[Indices, Features, Features, Features, Features, Indices]:
    """TAKE and LEAVE for each node. A belief counts half for TAKE, which settles less."""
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
            scale[action], error_logit[action] = cost[row], 0.5 * belief if choice == TAKE else -belief
            moves[action, 0], moves[action, 1] = nodes[row], choice
    return action_nodes, features, scale, error_logit, np.zeros_like(error_logit), moves
