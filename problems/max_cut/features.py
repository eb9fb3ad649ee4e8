"""The policy's observation for max cut: features of the nodes that have no side yet."""

import numpy as np

from greedyq.problems.common.belief_propagation import LANE_FEATURES, compare_lanes
from greedyq.problems.environment import Observation, ObservationSpec
from greedyq.problems.graph import Adjacency, reverse_arcs
from greedyq.problems.kernels.arrays import Features, Flags, Indices, Reals
from greedyq.problems.kernels.jit import kernel
from greedyq.problems.max_cut.belief_propagation import sweep

_NODE_FEATURES, _CHANNELS = 13 + LANE_FEATURES, 3
OBSERVATION_SPECS = ObservationSpec(1, 12, 2, 2), ObservationSpec(2, _NODE_FEATURES, _CHANNELS, 2)

_BETA = 1.5  # the inverse temperature of the magnetization in feature 11
# Feature 12 encodes the number of free nodes, and is 0 at this number. On much larger graphs no single lane of belief
# propagation is right everywhere.
_SIZE_MIDPOINT = 200
_TINY = 1e-30  # prevents division by zero


def observe(
    nodes: Indices,
    residual: Adjacency,
    weight: Reals,
    field: Reals,
    reached: Flags,
    messages: Features,
    settings: Features,
    sweeps: int,
) -> Observation:
    """Build the observation of `residual`, the subgraph induced by the free `nodes`.

    `field` and `reached` have an entry for each of those nodes, and `weight` and `messages` for each arc. `messages` is
    updated in place.
    """
    squares = _sums_of_squares(residual, weight)
    scale = np.sqrt(squares + field**2) + _TINY
    local_field, magnetization, gain = sweep(
        residual, reverse_arcs(residual), weight, field, scale, messages, settings, sweeps
    )
    features, couplings = _node_features(residual, weight, field, local_field, squares, scale)
    compare_lanes(residual, magnetization, gain, scale, features, couplings)
    return Observation(
        features,
        scale.astype(np.float32),
        residual.offsets,
        residual.neighbors,
        couplings,
        *_list_actions(nodes, reached, local_field, scale),
        base_value=0.7 * float(scale.sum()),  # roughly the reward of a spin glass's ground state
    )


@kernel
def _sums_of_squares(residual: Adjacency, weight: Reals) -> Reals:
    squares = np.zeros(len(residual.offsets) - 1)
    for node in range(len(squares)):
        for arc in range(residual.offsets[node], residual.offsets[node + 1]):
            squares[node] += weight[arc] ** 2
    return squares


@kernel
def _node_features(
    residual: Adjacency, weight: Reals, field: Reals, local_field: Reals, squares: Reals, scale: Reals
) -> tuple[Features, Features]:
    """Compute node features 0 to 12, and coupling channels 0 (squared weight) and 1 (signed weight). O(arcs).

    Signs are relative to the sign of each node's local field, so swapping the two sides changes nothing.
    """
    offsets, neighbors = residual.offsets, residual.neighbors
    # Each arc reads these three values of its neighbour, so they are stored together to save cache misses.
    packed = np.empty((len(field), 3), np.float32)
    for node in range(len(field)):
        packed[node, 0], packed[node, 1] = 1.0 if local_field[node] >= 0 else -1.0, field[node] / scale[node]
        packed[node, 2] = 1.0 / scale[node]
    features = np.empty((len(field), _NODE_FEATURES), np.float32)
    couplings = np.empty((len(neighbors), _CHANNELS), np.float32)
    for node in range(len(field)):
        side, unit, strength, confidence = packed[node, 0], scale[node], abs(field[node]), abs(local_field[node])
        total, largest, relative, neighbor_field = _TINY, 0.0, 0.0, 0.0
        for arc in range(np.uint32(offsets[node]), np.uint32(offsets[node + 1])):
            other, share = np.uint32(neighbors[arc]), weight[arc] / unit
            total += abs(weight[arc])
            largest = max(largest, abs(share))
            neighbor_field -= share * packed[other, 1]
            relative += (weight[arc] * packed[other, 2]) ** 2
            couplings[arc, 0], couplings[arc, 1] = share**2, -share * side * packed[other, 0]
        features[node, 0] = 2.0 * side * field[node] / unit
        features[node, 1] = 2.0 * np.sqrt(squares[node]) / unit - 1.0
        features[node, 2] = 2.0 * strength / (strength + total)
        features[node, 3] = strength >= total
        features[node, 4] = strength == 0
        features[node, 5] = 2.0 * largest
        features[node, 6] = 2.0 * np.sqrt(squares[node]) / total
        features[node, 7] = np.arcsinh(2.0 * side * neighbor_field)
        features[node, 8] = 4.0 * relative / (1.0 + relative) - 2.0
        features[node, 9] = 2.0 * np.arcsinh(confidence / unit) - 1.0
        features[node, 10] = 2.0 * unit / (unit + 4.0 * confidence)
        magnetization = local_field[node] / np.sqrt((unit / _BETA) ** 2 + confidence**2)
        features[node, 11] = (local_field[node] + field[node]) * magnetization / unit - 1.5
        features[node, 12] = 4.0 * _SIZE_MIDPOINT / (_SIZE_MIDPOINT + len(field)) - 2.0
    return features, couplings


@kernel
def _list_actions(
    nodes: Indices, reached: Flags, local_field: Reals, scale: Reals
) -> tuple[Indices, Features, Features, Features, Features, Indices]:
    """List two actions for each node with a placed neighbour: the side that its local field favours, then the other."""
    rows = np.flatnonzero(reached)
    count = 2 * len(rows)
    action_nodes, moves = np.empty((count, 2), np.int32), np.empty((count, 2), np.int32)
    features = np.zeros((count, 2), np.float32)
    action_scale, error_logit = np.empty(count, np.float32), np.empty(count, np.float32)
    for action in range(count):
        row, against = rows[action // 2], action % 2
        side = (1 if local_field[row] >= 0 else -1) * (1 - 2 * against)
        action_nodes[action, 0] = action_nodes[action, 1] = row
        features[action, against] = 1.0
        action_scale[action], error_logit[action] = scale[row], -4.0 * side * local_field[row] / scale[row]
        moves[action, 0], moves[action, 1] = nodes[row], side
    return action_nodes, features, action_scale, error_logit, np.zeros_like(error_logit), moves
