"""What the policy sees of the path ends that are left."""

import numpy as np

from greedyq.problems.environment import ObservationSpec
from greedyq.problems.graph import adjacency_of
from greedyq.problems.kernels.arrays import Features, Flags, Indices, Reals
from greedyq.problems.kernels.jit import kernel
from greedyq.problems.tsp.held_karp import FORCED, Relaxation

_NODE_FEATURES, _CHANNELS, _ACTION_FEATURES = 12, 4, 11
OBSERVATION_SPECS = ObservationSpec(1, 10, 3, 9), ObservationSpec(2, _NODE_FEATURES, _CHANNELS, _ACTION_FEATURES)

_CHOICES = 5  # joins offered at each end
_SCALE_NEIGHBORS = 4


@kernel
def with_paths(edges: Indices, costs: Reals, mate: Indices) -> tuple[Indices, Reals]:
    """The candidates with each path as a forced edge between its ends, still in order of their first node."""
    merged = np.empty((len(edges) + len(mate), 2), np.int32)
    merged_costs = np.empty(len(merged))
    count = edge = 0
    for node in range(len(mate)):
        if mate[node] > node:
            merged[count, 0], merged[count, 1], merged_costs[count] = node, mate[node], FORCED
            count += 1
        while edge < len(edges) and edges[edge, 0] == node:
            if edges[edge, 1] != mate[node]:
                merged[count, 0], merged[count, 1], merged_costs[count] = node, edges[edge, 1], costs[edge]
                count += 1
            edge += 1
    return merged[:count], merged_costs[:count]


@kernel
def _least_at_nodes(size: int, edges: Indices, costs: Reals, keys: Reals, count: int) -> Indices:
    """For each node its `count` free edges of least key, in order, padded with -1. O(edges * count)."""
    least = np.full((size, count), -1, np.int32)
    for edge in range(len(edges)):
        if costs[edge] == FORCED:
            continue
        for end in range(2):
            node, slot = edges[edge, end], count
            while slot > 0 and (least[node, slot - 1] < 0 or keys[least[node, slot - 1]] > keys[edge]):
                if slot < count:
                    least[node, slot] = least[node, slot - 1]
                slot -= 1
            if slot < count:
                least[node, slot] = edge
    return least


@kernel
def local_scale(edges: Indices, costs: Reals, virtual: Flags) -> Reals:
    """The mean cost of each node's cheapest few real edges, or the mean scale where that is 0."""
    real_costs = costs.copy()
    for edge in range(len(edges)):
        if virtual[edges[edge, 0]]:
            real_costs[edge] = FORCED
    cheapest = _least_at_nodes(len(virtual), edges, real_costs, costs, _SCALE_NEIGHBORS)
    scale = np.zeros(len(virtual))
    for node in range(len(virtual)):
        count = 0
        while count < _SCALE_NEIGHBORS and cheapest[node, count] >= 0:
            scale[node] += costs[cheapest[node, count]]
            count += 1
        scale[node] /= max(count, 1)
    return np.where(scale > 1e-12, scale, max(scale.mean(), 1e-6))


@kernel
def _squash(ratio: float) -> float:
    return ratio / (1.0 + abs(ratio))


@kernel
def describe(
    edges: Indices, costs: Reals, mate: Indices, path_gap: Reals, scale: Reals, penalty: Reals, relaxed: Relaxation
) -> tuple[Features, Features, Indices, Indices, Features, Indices, Features, Features, Features]:
    """An observation's fields from `node_features` to `action_error_logit`. O(edges).

    A join is offered if it is among the best few of either end, by alpha and usage.
    """
    size = len(mate)
    edge_scale = np.empty(len(edges))
    for edge in range(len(edges)):
        edge_scale[edge] = (scale[edges[edge, 0]] + scale[edges[edge, 1]] + max(costs[edge], 0.0)) / 3.0
    best = _least_at_nodes(size, edges, costs, relaxed.alpha - (0.3 * relaxed.usage + 1e-3) * edge_scale, _CHOICES)
    offered = np.zeros(len(edges), np.bool_)
    for choice in best.ravel():
        if choice >= 0:
            offered[choice] = True
    features, fallback = _describe_ends(edges, costs, mate, path_gap, scale, penalty, relaxed, best)
    offsets, neighbors, couplings = _couple(size, edges, costs, offered, edge_scale, relaxed)
    joins = np.flatnonzero(offered)
    action_features, doubt = np.empty((len(joins), _ACTION_FEATURES), np.float32), np.empty(len(joins), np.float32)
    for action in range(len(joins)):
        edge = joins[action]
        one, other, unit = edges[edge, 0], edges[edge, 1], edge_scale[edge]
        alpha, usage = relaxed.alpha[edge], relaxed.usage[edge]
        action_features[action, 0] = 2.0 * usage
        action_features[action, 1] = 2.0 * _squash(4.0 * alpha / unit)
        action_features[action, 2] = min(alpha / unit, 4.0)
        action_features[action, 3] = usage > 0.999
        action_features[action, 4] = 2.0 * (costs[edge] / unit - 1.0)
        action_features[action, 5] = 2.0 * _squash(3.0 * (min(fallback[one], fallback[other]) - alpha) / unit)
        action_features[action, 6] = 2.0 * _squash(3.0 * (max(fallback[one], fallback[other]) - alpha) / unit)
        action_features[action, 7] = 2.0 * abs(scale[one] - scale[other]) / (scale[one] + scale[other])
        action_features[action, 8] = 2.0 * _squash(abs(penalty[one] - penalty[other]) / unit)
        doubt[action] = _doubt(action_features[action], features[one, 9] + features[other, 9])
    node_scale, action_scale = scale.astype(np.float32), edge_scale[joins].astype(np.float32)
    return features, node_scale, offsets, neighbors, couplings, edges[joins], action_features, action_scale, doubt


@kernel
def describe_outcome(joins: Indices, mate: Indices, gap: Reals, unit: Features, features: Features) -> None:
    """Fill each join's last features: the `gap` between the ends of the path that it makes, and their join's usage.

    Those two could no longer be joined. `joins` are in order of their first node.
    """
    starts = np.searchsorted(joins[:, 0], np.arange(len(mate) + 1))
    for action in range(len(joins)):
        one, other = mate[joins[action, 0]], mate[joins[action, 1]]
        features[action, 9], features[action, 10] = 2.0 * _squash(0.5 * gap[action] / unit[action]), 0.0
        for rival in range(starts[min(one, other)], starts[min(one, other) + 1]):
            if rival != action and joins[rival, 1] == max(one, other):
                features[action, 10] = 0.3 + features[rival, 0]


@kernel
def _doubt(join: Features, path_gaps: float) -> float:
    """Trust a join that the 1-trees use, that is short, whose ends lack alternatives, and whose paths lead away."""
    usage, alpha, length, margins = join[0], join[1], join[4], 0.2 * join[5] + 0.6 * join[6]
    return 0.5 - 0.9 * usage + 0.6 * alpha + 1.5 * length - margins - 0.3 * path_gaps


@kernel
def _describe_ends(
    edges: Indices,
    costs: Reals,
    mate: Indices,
    path_gap: Reals,
    scale: Reals,
    penalty: Reals,
    relaxed: Relaxation,
    best: Indices,
) -> tuple[Features, Reals]:
    """Node features, and the alpha of the first edge that each node would turn to if it lost one that it needs."""
    size = len(mate)
    features, fallback = np.empty((size, _NODE_FEATURES), np.float32), np.empty(size)
    mean_scale = scale.mean()
    for node in range(size):
        needs, unit = 2 if mate[node] == node else 1, scale[node]
        degree = doubt = length = penalty_around = scale_around = 0.0
        choices = 0
        while choices < _CHOICES and best[node, choices] >= 0:
            edge = best[node, choices]
            other, usage = edges[edge, 0] + edges[edge, 1] - node, relaxed.usage[edge]
            degree += usage
            doubt += usage * (1.0 - usage)
            length += usage * costs[edge]
            penalty_around += penalty[other] - penalty[node]
            scale_around += scale[other]
            choices += 1
        fallback[node] = relaxed.alpha[best[node, needs]] if needs < choices else 10.0 * unit
        further = relaxed.alpha[best[node, needs + 1]] if needs + 1 < choices else 10.0 * unit
        features[node, 0] = 2.0 * needs - 3.0
        features[node, 1] = min(relaxed.excess[node], 2.0)
        features[node, 2] = 3.0 * _squash(2.0 * (degree - needs))
        features[node, 3] = 3.0 * doubt
        features[node, 4] = 4.0 * _squash(length / (needs * unit)) - 2.0
        features[node, 5] = 3.0 * _squash(penalty_around / (max(choices, 1) * unit))
        features[node, 6] = 6.0 * _squash(scale_around / (max(choices, 1) * unit)) - 3.0
        features[node, 7] = 2.0 * _squash(3.0 * fallback[node] / unit)
        features[node, 8] = 2.0 * _squash(2.0 * further / unit)
        features[node, 9] = 2.0 * _squash(0.5 * path_gap[node] / unit)
        features[node, 10] = 4.0 * _squash(unit / mean_scale) - 2.0
        features[node, 11] = 3.0 * max(0.0, 1.0 - np.log(size) / 5.0)
    return features, fallback


@kernel
def _couple(
    size: int, edges: Indices, costs: Reals, offered: Flags, edge_scale: Reals, relaxed: Relaxation
) -> tuple[Indices, Indices, Features]:
    """Arcs along the offered joins and the paths. Channels: closeness by alpha, usage, the path's other end, doubt."""
    heard = np.flatnonzero(offered | (costs == FORCED))
    offsets, neighbors, rows = adjacency_of(size, edges[heard])
    couplings = np.zeros((len(neighbors), _CHANNELS), np.float32)
    for node in range(size):
        total = 1e-6
        for arc in range(offsets[node], offsets[node + 1]):
            edge = heard[rows[arc]]
            if costs[edge] == FORCED:
                couplings[arc, 2] = 1.0
            else:
                couplings[arc, 0] = 1.0 / (1.0 + 3.0 * relaxed.alpha[edge] / edge_scale[edge]) ** 2
                couplings[arc, 1] = 0.7 * relaxed.usage[edge]
                couplings[arc, 3] = 2.0 * relaxed.usage[edge] * (1.0 - relaxed.usage[edge])
                total += couplings[arc, 0]
        for arc in range(offsets[node], offsets[node + 1]):
            couplings[arc, 0] /= total
    return offsets, neighbors, couplings
