"""Sets aside the nodes that can always be placed at no cost, where every edge of theirs wants to be cut."""

import numpy as np

from greedyq.problems.graph import Adjacency, induce
from greedyq.problems.kernels.arrays import Flags, Indices, wide
from greedyq.problems.kernels.jit import kernel
from greedyq.solvers.common.groups.network import Network


class Core:
    """What remains after repeatedly removing a node with fewer neighbours than there are groups."""

    def __init__(self, whole: Network, groups: int) -> None:
        self._whole = whole
        self._groups = groups
        kept, self._peeled = _peel(whole, groups)
        arcs = np.arange(len(whole.neighbors), dtype=np.int32)
        self.nodes, rest = induce(Adjacency(whole.offsets.view(np.int32), whole.neighbors.view(np.int32), arcs), kept)
        self.network = Network(
            offsets=rest.offsets.view(np.uint32),
            neighbors=rest.neighbors.view(np.uint32),
            weights=whole.weights[rest.edge_ids],
            sizes=whole.sizes[self.nodes],
            pinned=whole.pinned,
        )

    def lift(self, labels: Indices) -> Indices:
        """Extend the core's labels to the whole network, so that every edge of a removed node is cut."""
        whole = np.full(len(self._whole.sizes), self._groups, np.int32)
        whole[self.nodes] = labels
        _put_back(self._whole, self._groups, self._peeled, whole)
        return whole


@kernel
def _peel(network: Network, groups: int) -> tuple[Flags, Indices]:
    """Return which nodes are kept, and the others in the order of their removal. O(nodes + arcs)."""
    size = len(network.sizes)
    degrees = np.zeros(size, np.int64)
    kept = np.ones(size, np.bool_)
    order = np.empty(size, np.int32)
    count = 0
    for node in range(size):
        degrees[node] = groups * (node < network.pinned)
        for arc in range(network.offsets[node], network.offsets[node + 1]):
            degrees[node] += 1 if network.weights[arc] <= 0 else groups + 1  # an edge that pulls keeps both its ends
        if degrees[node] < groups:
            kept[node] = False
            order[count] = node
            count += 1
    done = 0
    while done < count:
        for arc in range(network.offsets[order[done]], network.offsets[order[done] + 1]):
            other = network.neighbors[arc]
            degrees[other] -= 1
            if kept[other] and degrees[other] < groups:
                kept[other] = False
                order[count] = other
                count += 1
        done += 1
    return kept, order[:count]


@kernel
def _put_back(network: Network, groups: int, peeled: Indices, labels: Indices) -> None:
    seen_from = np.full(groups + 1, -1, np.int32)
    for at in range(len(peeled) - 1, -1, -1):
        node = wide(peeled[at])
        for arc in range(network.offsets[node], network.offsets[node + 1]):
            seen_from[labels[network.neighbors[arc]]] = node
        labels[node] = 0
        while seen_from[labels[node]] == node:
            labels[node] += 1
