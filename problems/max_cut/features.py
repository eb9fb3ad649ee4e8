"""What the policy sees of the nodes that have no side yet."""

import numpy as np

from greedyq.problems.common.belief_propagation import LANE_FEATURES, compare_lanes
from greedyq.problems.environment import Observation, ObservationSpec
from greedyq.problems.graph import Adjacency, reverse_arcs
from greedyq.problems.kernels.arrays import Features, Flags, Indices, Reals
from greedyq.problems.kernels.jit import kernel
from greedyq.problems.max_cut.belief_propagation import sweep

_NODE_FEATURES, _CHANNELS = 13 + LANE_FEATURES, 3
OBSERVATION_SPECS = ObservationSpec(1, 12, 2, 2), ObservationSpec(2, _NODE_FEATURES, _CHANNELS, 2)

_BETA = 1.5
_FEW = 200  # nodes; on far more, no one lane is right everywhere
_TINY = 1e-30


def observe(
    nodes: Indices,
    rest: Adjacency,
    weight: Reals,
    field: Reals,
    reached: Flags,
    heard: Features,
    settings: Features,
    sweeps: int,
) -> Observation:
    """`rest` is the graph among `nodes`. `weight` and `heard` are for each of its arcs, and `heard` is updated."""
    squares = _sums_of_squares(rest, weight)
    scale = np.sqrt(squares + field**2) + _TINY
    felt, magnetization, gain = sweep(rest, reverse_arcs(rest), weight, field, scale, heard, settings, sweeps)
    features, couplings = _describe(rest, weight, field, felt, squares, scale)
    compare_lanes(rest, magnetization, gain, scale, features, couplings)
    return Observation(
        features,
        scale.astype(np.float32),
        rest.offsets,
        rest.neighbors,
        couplings,
        *_list_actions(nodes, reached, felt, scale),
        base_value=0.7 * float(scale.sum()),  # about a spin glass's ground state
    )


@kernel
def _sums_of_squares(rest: Adjacency, weight: Reals) -> Reals:
    squares = np.zeros(len(rest.offsets) - 1)
    for node in range(len(squares)):
        for arc in range(rest.offsets[node], rest.offsets[node + 1]):
            squares[node] += weight[arc] ** 2
    return squares


@kernel
def _describe(
    rest: Adjacency, weight: Reals, field: Reals, felt: Reals, squares: Reals, scale: Reals
) -> tuple[Features, Features]:
    """Node features, and couplings by squared and by signed weight. O(arcs).

    Everything is relative to the side that each node leans to, so mirroring the placed nodes changes nothing.
    """
    offsets, neighbors = rest.offsets, rest.neighbors
    seen = np.empty((len(field), 3), np.float32)  # together, since an arc reads all three of a distant node
    for node in range(len(field)):
        seen[node, 0], seen[node, 1] = 1.0 if felt[node] >= 0 else -1.0, field[node] / scale[node]
        seen[node, 2] = 1.0 / scale[node]
    features = np.empty((len(field), _NODE_FEATURES), np.float32)
    couplings = np.empty((len(neighbors), _CHANNELS), np.float32)
    for node in range(len(field)):
        side, unit, strength, belief = seen[node, 0], scale[node], abs(field[node]), abs(felt[node])
        total, largest, relative, pull = _TINY, 0.0, 0.0, 0.0
        for arc in range(np.uint32(offsets[node]), np.uint32(offsets[node + 1])):
            other, share = np.uint32(neighbors[arc]), weight[arc] / unit
            total += abs(weight[arc])
            largest = max(largest, abs(share))
            pull -= share * seen[other, 1]
            relative += (weight[arc] * seen[other, 2]) ** 2
            couplings[arc, 0], couplings[arc, 1] = share**2, -share * side * seen[other, 0]
        features[node, 0] = 2.0 * side * field[node] / unit
        features[node, 1] = 2.0 * np.sqrt(squares[node]) / unit - 1.0
        features[node, 2] = 2.0 * strength / (strength + total)
        features[node, 3] = strength >= total
        features[node, 4] = strength == 0
        features[node, 5] = 2.0 * largest
        features[node, 6] = 2.0 * np.sqrt(squares[node]) / total
        features[node, 7] = np.arcsinh(2.0 * side * pull)
        features[node, 8] = 4.0 * relative / (1.0 + relative) - 2.0
        features[node, 9] = 2.0 * np.arcsinh(belief / unit) - 1.0
        features[node, 10] = 2.0 * unit / (unit + 4.0 * belief)
        magnetization = felt[node] / np.sqrt((unit / _BETA) ** 2 + belief**2)
        features[node, 11] = (felt[node] + field[node]) * magnetization / unit - 1.5
        features[node, 12] = 4.0 * _FEW / (_FEW + len(field)) - 2.0
    return features, couplings


@kernel
def _list_actions(
    nodes: Indices, reached: Flags, felt: Reals, scale: Reals
) -> tuple[Indices, Features, Features, Features, Features, Indices]:
    """With its leaning and against it, for each node that has a placed neighbour."""
    rows = np.flatnonzero(reached)
    count = 2 * len(rows)
    action_nodes, moves = np.empty((count, 2), np.int32), np.empty((count, 2), np.int32)
    features = np.zeros((count, 2), np.float32)
    action_scale, error_logit = np.empty(count, np.float32), np.empty(count, np.float32)
    for action in range(count):
        row, against = rows[action // 2], action % 2
        side = (1 if felt[row] >= 0 else -1) * (1 - 2 * against)
        action_nodes[action, 0] = action_nodes[action, 1] = row
        features[action, against] = 1.0
        action_scale[action], error_logit[action] = scale[row], -4.0 * side * felt[row] / scale[row]
        moves[action, 0], moves[action, 1] = nodes[row], side
    return action_nodes, features, action_scale, error_logit, np.zeros_like(error_logit), moves
