"""A reduction rule for max cut: contracts the edges whose state in some optimal cut is known."""

import numpy as np

from greedyq.problems.graph import Adjacency, Graph
from greedyq.problems.kernels.arrays import Flags, Indices, Reals, indices, wide
from greedyq.problems.kernels.clock import now
from greedyq.problems.kernels.jit import inner, kernel
from greedyq.solvers.max_cut.contraction import contracted

_MAX_ROUNDS = 12
_MAX_NODES_PER_CONTRACTION = 16  # a round that would remove fewer than one node in this many is not worth its time
# Unless the heaviest edge weighs this many times the median. The search cannot flip both ends of such an edge at once.
_HEAVY_EDGE_FACTOR = 30
_MAX_SAMPLED_WEIGHTS = 500  # for that median


class Reduction:
    """Reduces a graph to its `core`. An optimal cut of the core lifts to an optimal cut of the graph.

    If an edge weighs at least as much as all the other edges of one of its ends together, in magnitude, then some
    optimal cut cuts it if it is positive, and leaves it uncut if it is negative (Lange, Andres and Swoboda, 2019). So
    its two ends can be merged. That removes all nodes of degree 1 or 2, and so every tree.
    """

    def __init__(self, graph: Graph, deadline: float) -> None:
        self.core, weighty = graph, graph.weights != 0
        if not weighty.all():
            self.core = Graph(graph.edges[weighty], graph.weights[weighty], graph.node_weights)
        self._merged_into, self._opposite = indices(np.arange(graph.size)), np.zeros(graph.size, np.bool_)
        for _ in range(_MAX_ROUNDS):
            if not self.core.edge_count:
                break
            began = now()
            group, opposite, count = _dominant_edge_groups(self.core.adjacency, self.core.weights)
            removed = self.core.size - count
            if not removed or (removed * _MAX_NODES_PER_CONTRACTION < self.core.size and not _has_heavy(self.core)):
                break
            self.core = contracted(self.core, group, opposite, count)
            self._opposite ^= opposite[self._merged_into]
            self._merged_into = group[self._merged_into]
            if 4 * now() - 3 * began > deadline:  # the search needs about three such rounds' time to start
                break

    def project(self, side: Flags) -> Flags:
        """Map a cut of the graph to a cut of the core. Each core node follows one of the nodes merged into it."""
        projected = np.zeros(self.core.size, np.bool_)
        projected[self._merged_into] = side ^ self._opposite
        return projected

    def lift(self, side: Flags) -> Flags:
        """Map a cut of the core to a cut of the graph."""
        return side[self._merged_into] ^ self._opposite


def _has_heavy(graph: Graph) -> bool:
    magnitudes = np.abs(graph.weights)
    sample = np.sort(magnitudes[:: len(magnitudes) // _MAX_SAMPLED_WEIGHTS + 1])
    return bool(magnitudes.max() / _HEAVY_EDGE_FACTOR > sample[len(sample) // 2])


@inner
def _find(parent: Indices, flipped: Flags, node: int) -> tuple[int, bool]:
    """Return the node's root in a union-find forest, and whether they are on opposite sides. Halves the path."""
    opposite = False
    while parent[node] != node:
        flipped[node] ^= flipped[parent[node]]
        parent[node] = parent[parent[node]]
        opposite ^= flipped[node]
        node = parent[node]
    return node, opposite


@kernel
def _dominant_edge_groups(adjacency: Adjacency, weights: Reals) -> tuple[Indices, Flags, int]:
    """Join each node to the other end of its dominant edge, if it has one. All isolated nodes form one group.

    Returns each node's group, whether it is on the opposite side from its group, and the number of groups.
    """
    offsets, edge_ids = adjacency.offsets.view(np.uint32), adjacency.edge_ids.view(np.uint32)
    size, isolated = len(offsets) - 1, -1
    parent, flipped = np.arange(size).astype(np.int32), np.zeros(size, np.bool_)
    for node in range(size):
        total = heaviest = 0.0
        for arc in range(offsets[node], offsets[node + 1]):
            total += abs(weights[edge_ids[arc]])
            heaviest = max(heaviest, abs(weights[edge_ids[arc]]))
        if offsets[node] == offsets[node + 1]:
            parent[node] = isolated = node if isolated < 0 else isolated
        elif heaviest >= total - heaviest:
            arc = wide(offsets[node])
            while abs(weights[edge_ids[arc]]) < heaviest:
                arc += 1
            root, opposite = _find(parent, flipped, node)
            other_root, other_opposite = _find(parent, flipped, wide(adjacency.neighbors[arc]))
            if root != other_root:
                parent[root], flipped[root] = other_root, opposite ^ other_opposite ^ (weights[edge_ids[arc]] > 0)
    number, count = np.empty(size, np.int32), 0
    for node in range(size):
        number[node] = count
        count += parent[node] == node
    group, sides = np.empty(size, np.int32), np.empty(size, np.bool_)
    for node in range(size):
        root, sides[node] = _find(parent, flipped, node)
        group[node] = number[root]
    return group, sides, count
