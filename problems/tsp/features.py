"""The features that the policy observes: path ends are the nodes, and joins between them are the actions."""

import numpy as np

from greedyq.problems.environment import ObservationSpec
from greedyq.problems.graph import adjacency_of
from greedyq.problems.kernels.arrays import Features, Flags, Indices, Reals
from greedyq.problems.kernels.jit import helper, kernel
from greedyq.problems.tsp.held_karp import FORCED, Relaxation

_NODE_FEATURES, _CHANNELS, _ACTION_FEATURES = 12, 4, 11
OBSERVATION_SPECS = ObservationSpec(1, 10, 3, 9), ObservationSpec(2, _NODE_FEATURES, _CHANNELS, _ACTION_FEATURES)

_JOINS_PER_END = 5  # candidate edges that each end offers as actions
_SCALE_NEIGHBORS = 4  # cheapest edges averaged for a node's local scale


@kernel
def with_paths(edges: Indices, costs: Reals, mate: Indices) -> tuple[Indices, Reals]:
    """Add to the candidate edges a forced edge between the two ends of each path. Return the edges and their costs.

    The forced edge replaces any candidate between the same ends. The edges stay sorted by first node. O(edges).
    """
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


@helper
def _best_edges_per_node(size: int, edges: Indices, costs: Reals, keys: Reals, count: int) -> Indices:
    """[nodes, count]: each node's unforced edges of smallest key, sorted and padded with -1. O(edges * count)."""
    best_edges = np.full((size, count), -1, np.int32)
    for edge in range(len(edges)):
        if costs[edge] == FORCED:
            continue
        for end in range(2):
            node, slot = edges[edge, end], count
            while slot > 0 and (best_edges[node, slot - 1] < 0 or keys[best_edges[node, slot - 1]] > keys[edge]):
                if slot < count:
                    best_edges[node, slot] = best_edges[node, slot - 1]
                slot -= 1
            if slot < count:
                best_edges[node, slot] = edge
    return best_edges


@kernel
def local_scale(edges: Indices, costs: Reals, virtual: Flags) -> Reals:
    """[nodes]: the mean cost of each node's 4 cheapest edges, ignoring forced edges and those at virtual nodes.

    A node for which that cost is 0 gets the mean over all nodes. O(edges).
    """
    real_costs = costs.copy()
    for edge in range(len(edges)):
        if virtual[edges[edge, 0]]:
            real_costs[edge] = FORCED
    cheapest = _best_edges_per_node(len(virtual), edges, real_costs, costs, _SCALE_NEIGHBORS)
    scale = np.zeros(len(virtual))
    for node in range(len(virtual)):
        count = 0
        while count < _SCALE_NEIGHBORS and cheapest[node, count] >= 0:
            scale[node] += costs[cheapest[node, count]]
            count += 1
        scale[node] /= max(count, 1)
    typical = max(scale.mean(), 1e-6)
    for node in range(len(scale)):
        scale[node] = scale[node] if scale[node] > 1e-12 else typical
    return scale


@helper
def _squash(ratio: float) -> float:
    return ratio / (1.0 + abs(ratio))


@kernel
def compute_features(
    edges: Indices, costs: Reals, mate: Indices, path_gap: Reals, scale: Reals, penalty: Reals, relaxed: Relaxation
) -> tuple[Features, Features, Indices, Indices, Features, Indices, Features, Features, Features]:
    """Compute an `Observation`'s fields from `node_features` to `action_error_logit`. O(edges).

    A candidate edge becomes an action if it is among the 5 best at either end, ranked by low alpha-nearness and high
    usage in the 1-trees. `fill_merged_path_features` fills in the last two action features.
    """
    size = len(mate)
    edge_scale = np.empty(len(edges))
    for edge in range(len(edges)):
        edge_scale[edge] = (scale[edges[edge, 0]] + scale[edges[edge, 1]] + max(costs[edge], 0.0)) / 3.0
    best = _best_edges_per_node(
        size, edges, costs, relaxed.alpha - (0.3 * relaxed.usage + 1e-3) * edge_scale, _JOINS_PER_END
    )
    offered = np.zeros(len(edges), np.bool_)
    for choice in best.ravel():
        if choice >= 0:
            offered[choice] = True
    features, next_alpha = _describe_ends(edges, costs, mate, path_gap, scale, penalty, relaxed, best)
    offsets, neighbors, couplings = _couplings(size, edges, costs, offered, edge_scale, relaxed)
    joins = np.flatnonzero(offered)
    action_features, error_logit = (
        np.empty((len(joins), _ACTION_FEATURES), np.float32),
        np.empty(len(joins), np.float32),
    )
    for action in range(len(joins)):
        edge = joins[action]
        one, other, unit = edges[edge, 0], edges[edge, 1], edge_scale[edge]
        alpha, usage = relaxed.alpha[edge], relaxed.usage[edge]
        action_features[action, 0] = 2.0 * usage
        action_features[action, 1] = 2.0 * _squash(4.0 * alpha / unit)
        action_features[action, 2] = min(alpha / unit, 4.0)
        action_features[action, 3] = usage > 0.999
        action_features[action, 4] = 2.0 * (costs[edge] / unit - 1.0)
        action_features[action, 5] = 2.0 * _squash(3.0 * (min(next_alpha[one], next_alpha[other]) - alpha) / unit)
        action_features[action, 6] = 2.0 * _squash(3.0 * (max(next_alpha[one], next_alpha[other]) - alpha) / unit)
        action_features[action, 7] = 2.0 * abs(scale[one] - scale[other]) / (scale[one] + scale[other])
        action_features[action, 8] = 2.0 * _squash(abs(penalty[one] - penalty[other]) / unit)
        error_logit[action] = _error_logit(action_features[action], features[one, 9] + features[other, 9])
    node_scale, action_scale = scale.astype(np.float32), edge_scale[joins].astype(np.float32)
    return features, node_scale, offsets, neighbors, couplings, edges[joins], action_features, action_scale, error_logit


@kernel
def fill_merged_path_features(joins: Indices, mate: Indices, gap: Reals, unit: Features, features: Features) -> None:
    """Fill in action features 9 and 10, which describe the path that each join would create.

    Feature 9 measures `gap`, the cost between that path's two ends. The join rules out the edge between those ends,
    which would close a subtour. Feature 10 measures that edge's usage, and is 0 if the edge is not an action. `joins`
    must be sorted by first node.
    """
    starts = np.zeros(len(mate) + 1, np.int32)
    for action in range(len(joins)):
        starts[joins[action, 0] + 1] += 1
    for node in range(len(mate)):
        starts[node + 1] += starts[node]
    for action in range(len(joins)):
        one, other = mate[joins[action, 0]], mate[joins[action, 1]]
        features[action, 9], features[action, 10] = 2.0 * _squash(0.5 * gap[action] / unit[action]), 0.0
        for closing in range(starts[min(one, other)], starts[min(one, other) + 1]):
            if closing != action and joins[closing, 1] == max(one, other):
                features[action, 10] = 0.3 + features[closing, 0]


@helper
def _error_logit(join: Features, path_gaps: float) -> float:
    """The prior log-odds that a join is a mistake, from its action features.

    They are low if the 1-trees use the edge, it is short, its ends have no good alternatives, and the other ends of its
    two paths are far away.
    """
    usage, alpha, length, margins = join[0], join[1], join[4], 0.2 * join[5] + 0.6 * join[6]
    return 0.5 - 0.9 * usage + 0.6 * alpha + 1.5 * length - margins - 0.3 * path_gaps


@helper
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
    """Return the [nodes, 12] node features, and for each node the alpha-nearness of its best alternative edge.

    An end needs one more edge, and an isolated node needs two. The alternative is the next in `best` after those.
    """
    size = len(mate)
    features, next_alpha = np.empty((size, _NODE_FEATURES), np.float32), np.empty(size)
    mean_scale = scale.mean()
    for node in range(size):
        needs, unit = 2 if mate[node] == node else 1, scale[node]
        degree = usage_variance = length = penalty_around = scale_around = 0.0
        choices = 0
        while choices < _JOINS_PER_END and best[node, choices] >= 0:
            edge = best[node, choices]
            other, usage = edges[edge, 0] + edges[edge, 1] - node, relaxed.usage[edge]
            degree += usage
            usage_variance += usage * (1.0 - usage)
            length += usage * costs[edge]
            penalty_around += penalty[other] - penalty[node]
            scale_around += scale[other]
            choices += 1
        next_alpha[node] = relaxed.alpha[best[node, needs]] if needs < choices else 10.0 * unit
        second_next_alpha = relaxed.alpha[best[node, needs + 1]] if needs + 1 < choices else 10.0 * unit
        features[node, 0] = 2.0 * needs - 3.0
        features[node, 1] = min(relaxed.excess[node], 2.0)
        features[node, 2] = 3.0 * _squash(2.0 * (degree - needs))
        features[node, 3] = 3.0 * usage_variance
        features[node, 4] = 4.0 * _squash(length / (needs * unit)) - 2.0
        features[node, 5] = 3.0 * _squash(penalty_around / (max(choices, 1) * unit))
        features[node, 6] = 6.0 * _squash(scale_around / (max(choices, 1) * unit)) - 3.0
        features[node, 7] = 2.0 * _squash(3.0 * next_alpha[node] / unit)
        features[node, 8] = 2.0 * _squash(2.0 * second_next_alpha / unit)
        features[node, 9] = 2.0 * _squash(0.5 * path_gap[node] / unit)
        features[node, 10] = 4.0 * _squash(unit / mean_scale) - 2.0
        features[node, 11] = 3.0 * max(0.0, 1.0 - np.log(size) / 5.0)
    return features, next_alpha


@helper
def _couplings(
    size: int, edges: Indices, costs: Reals, offered: Flags, edge_scale: Reals, relaxed: Relaxation
) -> tuple[Indices, Indices, Features]:
    """Build the message-passing graph from the offered joins and the paths: its offsets, neighbours and couplings.

    The couplings have 4 channels: closeness by alpha-nearness, normalized at each node; usage in the 1-trees; a flag
    for the arc to the path's other end; and the variance of the usage. O(edges).
    """
    message_edges = np.flatnonzero(offered | (costs == FORCED))
    offsets, neighbors, rows = adjacency_of(size, edges[message_edges])
    couplings = np.zeros((len(neighbors), _CHANNELS), np.float32)
    for node in range(size):
        total = 1e-6
        for arc in range(offsets[node], offsets[node + 1]):
            edge = message_edges[rows[arc]]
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
