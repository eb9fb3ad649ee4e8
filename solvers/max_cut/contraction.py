"""Merges groups of nodes whose sides are fixed relative to each other."""

import numpy as np

from greedyq.problems.graph import Graph, components
from greedyq.problems.kernels.arrays import Flags, Indices, Reals
from greedyq.problems.kernels.jit import kernel


def contracted(graph: Graph, group: Indices, opposite: Flags, count: int) -> Graph:
    """The graph with a node for each of the `count` groups. `opposite` marks the nodes on their group's far side.

    Each cut of it weighs the same as the matching cut of `graph`, up to a constant.
    """
    return Graph(*_contracted(graph.edges, graph.weights, group, opposite, count), np.ones(count))


def agreeing_groups(edges: Indices, cuts: Flags) -> tuple[Indices, int]:
    """Join the ends of each edge that is in all or in none of the cuts [at most 32, nodes].

    Returns each node's group, and the number of groups.
    """
    return components(cuts.shape[1], _agreeing_edges(edges, cuts))


@kernel
def _agreeing_edges(edges: Indices, cuts: Flags) -> Indices:
    size, ends = cuts.shape[1], edges.view(np.uint32)
    pattern = np.zeros(size, np.uint32)  # a bit for each cut: whether the node is on another side than in the first
    for row in range(1, len(cuts)):
        for node in range(size):
            pattern[node] = 2 * pattern[node] + (cuts[row, node] != cuts[0, node])
    agreeing, found = np.empty((len(ends) + 1, 2), np.int32), np.uint64(0)
    for edge in range(len(ends)):
        agreeing[found, 0], agreeing[found, 1] = ends[edge, 0], ends[edge, 1]
        found += np.uint64(pattern[ends[edge, 0]] == pattern[ends[edge, 1]])
    return agreeing[:found]


@kernel
def _contracted(edges: Indices, weights: Reals, group: Indices, opposite: Flags, count: int) -> tuple[Indices, Reals]:
    """Return the edges between the groups and their weights. Parallel edges are summed, and dropped at 0."""
    starts = np.zeros(count + 2, np.int32)
    for edge in range(len(edges)):
        starts[min(group[edges[edge, 0]], group[edges[edge, 1]]) + 2] += 1
    for low in range(count):
        starts[low + 2] += starts[low + 1]
    highs, signed = np.empty(len(edges), np.int32), np.empty(len(edges))
    for edge in range(len(edges)):
        one, other = edges[edge, 0], edges[edge, 1]
        low = min(group[one], group[other])
        highs[starts[low + 1]] = max(group[one], group[other])
        signed[starts[low + 1]] = weights[edge] * (1 - 2 * (opposite[one] ^ opposite[other]))
        starts[low + 1] += 1
    pairs, sums, totals, kept = np.empty_like(edges), np.empty(len(edges)), np.zeros(count), 0
    for low in range(count):
        for slot in range(starts[low], starts[low + 1]):
            totals[highs[slot]] += signed[slot]
        for slot in range(starts[low], starts[low + 1]):
            high = highs[slot]
            if high != low and totals[high] != 0:
                pairs[kept, 0], pairs[kept, 1], sums[kept] = low, high, totals[high]
                kept += 1
            totals[high] = 0
    return pairs[:kept], sums[:kept]
